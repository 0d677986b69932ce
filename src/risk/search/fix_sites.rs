//! Finds the other places where one root's data is joined into a sink's text, since a flow shows only one.

use rustc_hash::FxHashSet;

use super::events::Event;
use super::*;
use crate::risk::graph::Note;
use crate::risk::limits::{MAX_FIX_SITE_ROUNDS, MAX_WITNESS_DETOURS};
use crate::risk::state::{FixSite, WitnessKind};

impl Search<'_, '_> {
    /// Takes each known fix site for fixed, and looks for what still gets to the sinks of `flows`.
    pub(in crate::risk) fn other_fix_sites(&self, root: usize, flows: &[&(Route, Witness)]) -> Vec<(SinkId, FixSite)> {
        let is_join = |witness: &Witness| witness.points[witness.fix_site].kind != WitnessKind::Sink;
        let site = |witness: &Witness| (witness.points[witness.fix_site].chunk, witness.points[witness.fix_site].span);
        let flows = flows.iter().filter(|(route, witness)| route.is_exact() && is_join(witness));
        let mut latest: Vec<(SinkId, FixSite)> =
            flows.map(|(route, witness)| (route.arrival.id, site(witness))).collect();
        let (mut fixed, mut found) = (FxHashSet::default(), Vec::new());
        for _ in 0..MAX_FIX_SITE_ROUNDS {
            if latest.is_empty() {
                break;
            }
            fixed.extend(latest.iter().map(|(_, (chunk, span))| (chunk.file, *span)));
            let sinks: FxHashSet<SinkId> = latest.drain(..).map(|it| it.0).collect();
            let routes = self.routes_round(root, &|way| self.joins_at(way, &fixed));
            for route in routes.found.iter().filter(|route| route.is_exact() && sinks.contains(&route.arrival.id)) {
                let witness = self.witness(&routes, route, usize::MAX);
                let (chunk, span) = site(&witness);
                if !fixed.contains(&(chunk.file, span)) {
                    found.push((route.arrival.id, (chunk, span)));
                    latest.extend(is_join(&witness).then_some((route.arrival.id, (chunk, span))));
                }
            }
        }
        found
    }

    fn joins_at(&self, way: &Way, places: &FxHashSet<(FileId, Span)>) -> bool {
        let is_there = |fact: FactId, index: u32| {
            let (unit, edge) = self.analysis.edge(fact, index);
            let mut joins = unit.graph().notes(edge.trail).filter(|it| matches!(it.1, Note::Joined | Note::Passed(_)));
            unit.function().is_some_and(|function| joins.any(|(span, _)| places.contains(&(function.file, span))))
        };
        match self.destination(way) {
            Destination::Sink(arrival) => arrival.last_edge.is_some_and(|(fact, edge)| is_there(fact, edge)),
            Destination::Chunk(..) => true,
            Destination::Fact(_) => {
                let mut events = self.events(&[way], None, MAX_WITNESS_DETOURS).into_iter();
                way.cost.is_coarse
                    || events.any(|event| matches!(event, Event::Edge(fact, edge) if is_there(fact, edge)))
            }
        }
    }
}
