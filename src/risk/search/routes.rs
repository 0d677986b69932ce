//! The most convincing route to each sink, from one root or from any.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use super::ways_in::Progress;
use super::*;
use crate::risk::limits::{
    EACH_FURTHER_SHARED_STEP, MAX_FACTS_FOR_FIX_SITES, MAX_FACTS_PAST_CAP, MAX_FACTS_PER_ROOT, NEAR_STEPS,
};

#[derive(Clone, Copy)]
pub(in crate::risk) struct Route {
    pub root: usize,
    pub source: MatchRef,
    pub arrival: Arrival,
    pub confidence: f32,
    label: Label,
    last: u32,
}

pub(in crate::risk) struct Routes {
    /// Best first.
    pub found: Vec<Route>,
    /// The search was given up while sinks could still be reached.
    pub is_unfinished: bool,
    visits: Vec<Visit>,
}

/// The least is the most convincing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    is_conservative: bool,
    is_from_test: bool,
    cost: Cost,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The visit before, and the way from it.
    previous: Option<(u32, u32)>,
    root: u32,
    source: MatchRef,
}

impl Route {
    /// An estimate: only a witness shows which steps leave a chunk.
    pub(in crate::risk) fn hops(&self) -> usize {
        self.label.cost.hops as usize
    }

    /// Whether data is seen to go all the way, in the product and with nothing coarse.
    pub(super) fn is_exact(&self) -> bool {
        let Label { is_conservative, is_from_test, cost } = self.label;
        !(is_conservative
            || is_from_test
            || cost.is_through_test
            || cost.is_coarse
            || self.arrival.verdict.is_sanitized)
    }

    pub(in crate::risk) fn rank(&self) -> impl Ord + use<> {
        let Verdict { is_sanitized, is_harmless } = self.arrival.verdict;
        let Label { is_conservative, is_from_test, cost } = self.label;
        (
            is_from_test || cost.is_through_test,
            is_conservative,
            is_sanitized || is_harmless,
            Reverse(self.confidence.to_bits()),
            cost,
            self.root,
        )
    }
}

impl Search<'_, '_> {
    /// The ways that a route takes, up to its last fact.
    pub(super) fn ways_of(&self, routes: &Routes, route: &Route) -> Vec<&Way> {
        let previous = |visit: u32| routes.visits[visit as usize].previous;
        let steps = std::iter::successors(previous(route.last), |&(visit, _)| previous(visit));
        let mut ways: Vec<&Way> = steps.map(|(_, way)| &self.ways[way as usize]).collect();
        ways.reverse();
        ways
    }

    pub(in crate::risk) fn best_routes(&self) -> Routes {
        self.routes(0..self.starts.len(), usize::MAX, usize::MAX, None, |_| false)
    }

    /// Past `max_routes` it goes on only for a while, to tell what is left out.
    pub(in crate::risk) fn routes_from(&self, root: usize, max_routes: usize) -> Routes {
        self.routes(root..root + 1, max_routes, MAX_FACTS_PER_ROOT, None, |_| false)
    }

    pub(super) fn routes_round(&self, root: usize, is_closed: &dyn Fn(&Way) -> bool) -> Routes {
        self.routes(root..root + 1, usize::MAX, MAX_FACTS_FOR_FIX_SITES, None, is_closed)
    }

    pub(in crate::risk) fn routes_by(&self, way_in: WayIn, roots: impl Iterator<Item = usize>) -> Routes {
        self.routes(roots, usize::MAX, usize::MAX, Some(way_in), |_| false)
    }

    fn routes(
        &self,
        roots: impl Iterator<Item = usize>,
        max_routes: usize,
        max_facts: usize,
        by: Option<WayIn>,
        is_closed: impl Fn(&Way) -> bool,
    ) -> Routes {
        let (mut visits, mut queue, files) = (Vec::new(), BinaryHeap::new(), &self.analysis.library.code.program.files);
        for (root, &(source, place)) in
            roots.flat_map(|root| self.starts[root].iter().map(move |start| (root as u32, start)))
        {
            let cost = Cost::new(self.analysis.sites.found(source).confidence, 0);
            let label = Label { is_conservative: false, is_from_test: files[source.0.file].is_test, cost };
            queue.push(Reverse((label, visits.len() as u32, (place, Progress::at_start(by)))));
            visits.push(Visit { previous: None, root, source });
        }
        let (mut labels, mut best) =
            (FxHashMap::<(PlaceId, Progress), Label>::default(), FxHashMap::<SinkId, Route>::default());
        let mut past_cap = 0;
        while let Some(Reverse((label, last, place))) = queue.pop().filter(|_| past_cap <= MAX_FACTS_PAST_CAP) {
            if labels.get(&place).is_some_and(|&known| known < label) {
                continue;
            }
            past_cap += usize::from(best.len() > max_routes || labels.len() > max_facts);
            let visit = visits[last as usize];
            for (index, way) in self.ways_from(place.0).filter(|(_, way)| !is_closed(way)) {
                let Some(progress) = by.map_or(Some(place.1), |by| self.advance(place.1, way, by)) else { continue };
                let mut label = Label { cost: label.cost.then(way.cost), ..label };
                let next = match self.destination(way) {
                    Destination::Fact(_) => way.step.next(true).expect("a fact is a place"),
                    Destination::Chunk(next, ..) => {
                        label.is_conservative = true;
                        next
                    }
                    Destination::Sink(arrival) => {
                        let nearness = NEAR_STEPS as f32 / label.cost.hops.max(NEAR_STEPS) as f32;
                        let directness = EACH_FURTHER_SHARED_STEP.powi(label.cost.reads.saturating_sub(1) as i32);
                        let confidence = label.cost.confidence() * arrival.factor * nearness * directness;
                        let route =
                            Route { root: visit.root as usize, source: visit.source, arrival, confidence, label, last };
                        let known = best.entry(arrival.id).or_insert(route);
                        *known = if route.rank() < known.rank() { route } else { *known };
                        continue;
                    }
                };
                let next = (next, progress);
                match labels.entry(next) {
                    Entry::Occupied(known) if *known.get() <= label => continue,
                    entry => _ = entry.insert_entry(label),
                }
                queue.push(Reverse((label, visits.len() as u32, next)));
                visits.push(Visit { previous: Some((last, index)), ..visit });
            }
        }
        let mut found: Vec<Route> = best.into_values().collect();
        found.sort_unstable_by_key(|route| (route.rank(), route.arrival.sink));
        Routes { found, is_unfinished: past_cap > MAX_FACTS_PAST_CAP, visits }
    }
}
