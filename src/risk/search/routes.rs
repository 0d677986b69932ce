//! The shortest route from one root to each sink.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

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

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Queued { hops: u32 },
    Done,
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
        for &(state, source) in self.starts[root].iter().filter(|start| !self.arcs_of(start.0).is_empty()) {
            queue.push(Reverse((false, 0u32, visits.len(), state)));
            visits.push(Visit { previous: None, source, confidence: self.sites.found(source).confidence });
        }
        let (mut progress, mut best) = (FxHashMap::default(), FxHashMap::<SinkId, Route>::default());
        let mut work_past_cap = 0;
        'search: while let Some(Reverse((_, hops, index, state))) = queue.pop() {
            if progress.insert(state, Progress::Done) == Some(Progress::Done) {
                continue;
            }
            for arc in self.arcs_of(state) {
                let known = if let Target::State(next) = arc.to { progress.get(&next).copied() } else { None };
                if known == Some(Progress::Done) {
                    continue;
                }
                work_past_cap += usize::from(best.len() > max_routes || hops > max_hops);
                if work_past_cap > MAX_STATES_PAST_CAP {
                    break 'search;
                }
                let (Visit { source, confidence, .. }, last) = (visits[index], visits.len());
                let (hops, confidence) = (hops.saturating_add(arc.hops), confidence.min(arc.confidence));
                if matches!(known, Some(Progress::Queued { hops: fewest }) if fewest <= hops) {
                    continue;
                }
                visits.push(Visit { previous: Some((index, arc.via)), source, confidence });
                match arc.to {
                    Target::State(next) => {
                        progress.insert(next, Progress::Queued { hops });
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
