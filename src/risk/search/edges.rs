//! The edges that the analysis left, by the place that they start from.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::risk::domain::{Holder, Transfer, UnitId};
use crate::risk::limits::THROUGH_SHARED_STATE;
use crate::risk::solver::Knowledge;

pub(super) type Edges<'a> = FxHashMap<Holder, Vec<Way<'a>>>;

/// An edge, with what taking it costs.
pub(super) struct Way<'a> {
    pub unit: UnitId,
    pub index: u32,
    pub transfer: &'a Transfer,
    pub hops: u32,
    pub confidence: f32,
}

impl<'a> Way<'a> {
    fn new(knowledge: &'a Knowledge<'_>, unit: UnitId, index: u32) -> Option<Self> {
        let edge = &knowledge.units[unit].edges[index as usize];
        let trace = knowledge.units[unit].traces.as_ref()?.steps[edge.trace];
        let (hops, confidence) = match (edge.transfer.to.0, edge.crossing) {
            (_, Some(crossing)) => (1, crossing.confidence),
            (Holder::Cell(_) | Holder::Input(..), None) => (1, THROUGH_SHARED_STATE),
            _ => (0, 1.0),
        };
        let (hops, confidence) = (trace.hops.saturating_add(hops), trace.confidence.min(confidence));
        Some(Self { unit, index, transfer: &edge.transfer, hops, confidence })
    }
}

/// Leaves out the edges from which no sink can be reached, whatever the data's path and marks.
pub(super) fn edges_towards_sinks<'a>(knowledge: &'a Knowledge<'_>) -> Edges<'a> {
    let transfers = || {
        let units = knowledge.units.iter();
        units.flat_map(|(id, unit)| (0..).zip(&unit.edges).map(move |(index, edge)| (id, index, &edge.transfer)))
    };
    let mut origins = FxHashMap::<Holder, Vec<Holder>>::default();
    for (_, _, transfer) in transfers() {
        let origins = origins.entry(transfer.to.0).or_default();
        if origins.last() != Some(&transfer.from.0) {
            origins.push(transfer.from.0);
        }
    }
    let mut pending: Vec<Holder> = origins.keys().copied().filter(|it| matches!(it, Holder::Sink(..))).collect();
    let mut useful = FxHashSet::from_iter(pending.iter().copied());
    while let Some(holder) = pending.pop() {
        pending.extend(origins.get(&holder).into_iter().flatten().filter(|&&origin| useful.insert(origin)));
    }
    let mut edges = Edges::default();
    for (unit, index, transfer) in transfers().filter(|(_, _, transfer)| useful.contains(&transfer.to.0)) {
        edges.entry(transfer.from.0).or_default().extend(Way::new(knowledge, unit, index));
    }
    edges.par_iter_mut().for_each(|(_, ways)| ways.sort_unstable_by_key(|way| (way.unit, way.transfer)));
    edges
}
