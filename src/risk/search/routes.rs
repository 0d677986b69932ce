//! The shortest route from one root to each sink.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Arrival, Graph, SinkId, Target, Via};
use crate::risk::domain::Holder;
use crate::risk::limits::MAX_STATES_PAST_CAP;
use crate::risk::sites::MatchRef;

#[derive(Clone, Copy)]
pub(in crate::risk) struct Route {
    pub sink: SinkId,
    pub source: MatchRef,
    pub arrival: Arrival,
    pub confidence: f32,
    /// An estimate: only a witness shows which steps leave a chunk.
    pub hops: u32,
    last: usize,
}

pub(in crate::risk) struct Routes {
    /// Best first.
    pub found: Vec<Route>,
    /// The search was given up while sinks could still be reached.
    pub is_unfinished: bool,
    visits: Vec<Visit>,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The visit before, and the arc from it.
    previous: Option<(usize, Via)>,
    source: MatchRef,
    confidence: f32,
}

impl Route {
    fn rank(&self) -> (bool, bool, u32, Reverse<u32>) {
        let is_stopped = self.arrival.is_sanitized || self.arrival.is_harmless;
        (self.arrival.is_conservative, is_stopped, self.hops, Reverse(self.confidence.to_bits()))
    }
}

impl Routes {
    pub(super) fn arcs(&self, route: &Route) -> Vec<Via> {
        let steps = std::iter::successors(self.visits[route.last].previous, |&(visit, _)| self.visits[visit].previous);
        let mut arcs: Vec<Via> = steps.map(|(_, via)| via).collect();
        arcs.reverse();
        arcs
    }
}

impl Graph<'_> {
    /// Past `max_routes` or `max_hops` it goes on only for a while, to tell what is left out.
    pub(in crate::risk) fn routes_from(&self, root: usize, max_routes: usize, max_hops: u32) -> Routes {
        let (mut visits, mut queue) = (Vec::new(), BinaryHeap::new());
        for &(state, source) in self.starts[root].iter().filter(|start| self.states[start.0].leads_to_sink) {
            queue.push(Reverse((false, 0u32, visits.len(), state)));
            visits.push(Visit { previous: None, source, confidence: self.sites.found(source).confidence });
        }
        let (mut seen, mut best) = (FxHashSet::default(), FxHashMap::<SinkId, Route>::default());
        let mut work_past_cap = 0;
        'search: while let Some(Reverse((_, hops, index, state))) = queue.pop() {
            if !seen.insert(state) {
                continue;
            }
            for arc in self.arcs_of(state) {
                if matches!(arc.to, Target::State(next) if !self.states[next].leads_to_sink || seen.contains(&next)) {
                    continue;
                }
                work_past_cap += usize::from(best.len() > max_routes || hops > max_hops);
                if work_past_cap > MAX_STATES_PAST_CAP {
                    break 'search;
                }
                let (Visit { source, confidence, .. }, last) = (visits[index], visits.len());
                let (hops, confidence) = (hops.saturating_add(arc.hops), confidence.min(arc.confidence));
                visits.push(Visit { previous: Some((index, arc.via)), source, confidence });
                match arc.to {
                    Target::State(next) => {
                        queue.push(Reverse((
                            matches!(self.states[next].state.holder, Holder::Chunk(_)),
                            hops,
                            last,
                            next,
                        )));
                    }
                    Target::Sink(sink, arrival) => {
                        let route =
                            Route { sink, source, arrival, confidence: confidence * arrival.factor, hops, last };
                        let known = best.entry(sink).or_insert(route);
                        if route.rank() < known.rank() {
                            *known = route;
                        }
                    }
                }
            }
        }
        let mut found: Vec<Route> = best.into_values().collect();
        found.sort_unstable_by_key(|route| (route.rank(), route.arrival.sink));
        Routes { found, is_unfinished: work_past_cap > MAX_STATES_PAST_CAP, visits }
    }
}
