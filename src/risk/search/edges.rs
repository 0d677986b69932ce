//! The edges that the analysis left, by the place that they start from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::risk::domain::{Holder, UnitId};
use crate::risk::solver::Knowledge;

pub(super) type Edges = FxHashMap<Holder, Vec<(UnitId, u32)>>;

/// Leaves out the edges from which no sink can be reached, whatever the data's path and marks.
pub(super) fn edges_towards_sinks(knowledge: &Knowledge<'_>) -> Edges {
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
        edges.entry(transfer.from.0).or_default().push((unit, index));
    }
    edges
}
