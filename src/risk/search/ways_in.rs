//! Lists every way into each sink, from the ways between facts and with no search for each source.
//!
//! Data first *rises* from its source through returns. The function where it turns, to go down into a callee, into
//! shared state or into the sink, is its *outermost*. Data that is read from shared state rises and turns again, and
//! the last such turn is a way in of its own. It names no source, or the ways would be sources times readers.
//! For the same reason, data counts as read from shared state where a flooded region leaves it to the coarse solver.

use super::reach::{Reach, SetId};
use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct WayIn {
    /// Absent for data that is read from shared state.
    pub root: Option<u32>,
    pub outermost: DefinitionRef,
    /// Only tests supply the data, or a test passes it on.
    pub is_test: bool,
}

/// Each of the ways in leads to each of the sinks. Their product can be too large to list.
pub(in crate::risk) struct Bundle {
    pub ways_in: Vec<WayIn>,
    pub sinks: Vec<SinkId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Move {
    /// Inside a function, through a call and back, or out to a caller.
    Rise(PlaceId),
    Call(PlaceId),
    Share(PlaceId),
    Read(PlaceId),
    Arrive(SinkId),
}

/// What a turn leads to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Beyond {
    Sink(SinkId),
    Sinks(SetId),
}

/// How far a route has got towards being a given way in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Progress {
    /// Only a read of shared state can make it so.
    Astray,
    Rising,
    Turned,
}

impl Progress {
    pub(super) fn at_start(wanted: Option<WayIn>) -> Self {
        wanted.map_or(Self::Turned, |wanted| if wanted.root.is_some() { Self::Rising } else { Self::Astray })
    }
}

impl Search<'_, '_> {
    pub(in crate::risk) fn all_ways_in(&self) -> Vec<Bundle> {
        let starts_of = |root: usize| self.starts[root].iter().map(|start| start.1);
        let all_starts: Vec<PlaceId> = (0..self.starts.len()).flat_map(starts_of).collect();
        let from_roots = || {
            let turns = self.turns(&all_starts, true);
            let from_root = |root: usize| {
                let found = turns.leaving(starts_of(root)).into_iter();
                found.map(move |(outermost, beyond)| (self.way_from(root, outermost), beyond))
            };
            turns.bundles((0..self.starts.len()).into_par_iter().flat_map_iter(from_root).collect())
        };
        let product_starts =
            (0..self.starts.len()).filter(|&root| !self.is_test(self.source_of(root))).flat_map(starts_of);
        let from_shared_state = || {
            let mut is_seen: Table<PlaceId, bool> = vec![false; self.first_ways.len()].into();
            [(product_starts.collect(), false), (all_starts.clone(), true)].map(|(starts, is_from_test)| {
                let readers = self.readers(starts, &mut is_seen);
                let turns = self.turns(&readers, false);
                let way_in = |(outermost, beyond): (Option<_>, _)| {
                    Some((self.way_from_shared_state(outermost?, is_from_test), beyond))
                };
                turns.bundles(turns.leaving(readers.iter().copied()).into_iter().filter_map(way_in).collect())
            })
        };
        let (own, shared) = rayon::join(from_roots, from_shared_state);
        own.into_iter().chain(shared.into_iter().flatten()).collect()
    }

    fn source_of(&self, root: usize) -> DefinitionRef {
        self.analysis.sites.chunk(self.analysis.sites.roots[root][0])
    }

    fn is_test(&self, chunk: DefinitionRef) -> bool {
        self.analysis.library.code.program.files[chunk.file].is_test
    }

    fn way_from(&self, root: usize, outermost: Option<DefinitionRef>) -> WayIn {
        let source = self.source_of(root);
        let outermost = outermost.unwrap_or(source);
        WayIn { root: Some(root as u32), outermost, is_test: self.is_test(source) || self.is_test(outermost) }
    }

    fn way_from_shared_state(&self, outermost: DefinitionRef, is_from_test: bool) -> WayIn {
        WayIn { root: None, outermost, is_test: is_from_test || self.is_test(outermost) }
    }

    /// The one or two that a route is.
    pub(super) fn ways_in(&self, route: &Route, ways: &[&Way]) -> Vec<WayIn> {
        let turn_after = |first: usize| {
            let turn = ways[first..].iter().find(|way| !matches!(way.step, Move::Rise(_)));
            turn.map_or(route.arrival.last_edge.map(|(fact, _)| PlaceId(fact.0)), |way| Some(way.from))
                .and_then(|place| self.function_at(place))
        };
        let last_read = ways.iter().rposition(|way| matches!(way.step, Move::Read(_)));
        let is_from_test = self.is_test(self.source_of(route.root));
        let shared =
            last_read.and_then(|read| turn_after(read + 1)).map(|it| self.way_from_shared_state(it, is_from_test));
        [self.way_from(route.root, turn_after(0))].into_iter().chain(shared).collect()
    }

    /// Nothing, if a route that takes this way cannot be the wanted way in.
    pub(super) fn advance(&self, progress: Progress, way: &Way, wanted: WayIn) -> Option<Progress> {
        let step = way.step;
        let source = || wanted.root.map(|root| self.source_of(root as usize));
        let progress = match (progress, step) {
            (_, Move::Read(_)) if wanted.root.is_none() => Progress::Rising,
            (Progress::Astray | Progress::Turned, _) | (_, Move::Rise(_)) => progress,
            _ if self.function_at(way.from).or_else(source) == Some(wanted.outermost) => Progress::Turned,
            _ => Progress::Astray,
        };
        let is_lost = progress == Progress::Astray && (wanted.root.is_some() || matches!(step, Move::Arrive(_)));
        (!is_lost).then_some(progress)
    }

    pub(super) fn move_to(&self, to: Destination) -> Move {
        let Analysis { solution, graph, .. } = self.analysis;
        let arc = match to {
            Destination::Fact(arc) => solution.arcs[arc.index()],
            Destination::Chunk(next, ..) => return Move::Call(next),
            Destination::Sink(arrival) => return Move::Arrive(arrival.id),
        };
        let next = PlaceId(arc.to.0);
        let is_spill = solution.is_coarse(arc.to) && !solution.is_coarse(arc.from);
        match arc.via {
            _ if is_spill && solution.flooded.contains(&graph.regions[solution.facts[arc.to].vertex]) => {
                Move::Read(next)
            }
            Via::Call(_) => Move::Call(next),
            Via::Read => Move::Read(next),
            Via::Edge(_) if graph.unit_of(solution.facts[arc.to].vertex).is_none() => Move::Share(next),
            Via::Edge(_) | Via::Summary(..) | Via::Through(_) | Via::Return(_) | Via::Merge => Move::Rise(next),
        }
    }

    fn moves_from(&self, place: PlaceId) -> impl Iterator<Item = Move> {
        self.ways_from(place).map(|(_, way)| way.step)
    }

    /// A cell, a dispatch and a mere call path have none.
    fn function_at(&self, place: PlaceId) -> Option<DefinitionRef> {
        let Analysis { library, solution, graph, .. } = self.analysis;
        let unit = graph.unit_of(solution.facts.rows().get(place.index())?.vertex)?;
        unit.function().map(|function| library.code.chunk_of(function))
    }

    /// The places where data from `pending` comes out of shared state, unless it gets there past a place seen before.
    fn readers(&self, mut pending: Vec<PlaceId>, is_seen: &mut Table<PlaceId, bool>) -> Vec<PlaceId> {
        let mut readers = Vec::new();
        while let Some(place) = pending.pop() {
            if !std::mem::replace(&mut is_seen[place], true) {
                for step in self.moves_from(place) {
                    pending.extend(step.next(true));
                    readers.extend(if let Move::Read(reader) = step { Some(reader) } else { None });
                }
            }
        }
        readers
    }

    fn turns(&self, starts: &[PlaceId], shares: bool) -> Turns {
        let (places, starts) = (self.first_ways.len(), starts.iter().copied());
        let next = |place| self.moves_from(place).filter_map(move |step| step.next(shares));
        let arrivals = |place| self.moves_from(place).filter_map(Move::sink);
        let sinks = Reach::new(places, starts.clone(), next, arrivals);
        let rises = |place| self.moves_from(place).filter(Move::is_rise).filter_map(|step| step.next(false));
        let beyond = |step: Move| {
            step.sink()
                .map(Beyond::Sink)
                .or_else(|| step.next(shares).and_then(|it| sinks.set_of(it)).map(Beyond::Sinks))
        };
        let turns_at = |place| {
            let turns = self.moves_from(place).filter(|step| !step.is_rise());
            turns.filter_map(&beyond).map(move |beyond| (self.function_at(place), beyond))
        };
        let turns = Reach::new(places, starts, rises, turns_at);
        Turns { sinks, turns }
    }
}

impl Move {
    /// Without `shares`, nothing goes into shared state.
    pub(super) fn next(self, shares: bool) -> Option<PlaceId> {
        match self {
            Self::Rise(next) | Self::Call(next) | Self::Read(next) => Some(next),
            Self::Share(cell) => shares.then_some(cell),
            Self::Arrive(_) => None,
        }
    }

    pub(super) fn sink(self) -> Option<SinkId> {
        if let Self::Arrive(sink) = self { Some(sink) } else { None }
    }

    fn is_rise(&self) -> bool {
        matches!(self, Self::Rise(_))
    }
}

struct Turns {
    sinks: Reach<SinkId>,
    turns: Reach<(Option<DefinitionRef>, Beyond)>,
}

impl Turns {
    /// Each function where data from these places turns, with what it then leads to.
    fn leaving(&self, starts: impl Iterator<Item = PlaceId>) -> Vec<(Option<DefinitionRef>, Vec<Beyond>)> {
        let turns = self.turns.labels(starts.filter_map(|start| self.turns.set_of(start)));
        turns.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|turn| turn.1).collect())).collect()
    }

    fn bundles(&self, found: Vec<(WayIn, Vec<Beyond>)>) -> Vec<Bundle> {
        let (mut places, mut groups) = (FxHashMap::<&[Beyond], usize>::default(), Vec::<(&[Beyond], Vec<_>)>::new());
        for (way_in, beyond) in &found {
            let place = *places.entry(beyond).or_insert_with(|| {
                groups.push((beyond, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(*way_in);
        }
        groups.into_par_iter().map(|(beyond, ways_in)| Bundle { ways_in, sinks: self.sinks_of(beyond) }).collect()
    }

    fn sinks_of(&self, beyond: &[Beyond]) -> Vec<SinkId> {
        let (mut sinks, mut sets) = (Vec::new(), Vec::new());
        beyond.iter().for_each(|&beyond| match beyond {
            Beyond::Sink(sink) => sinks.push(sink),
            Beyond::Sinks(set) => sets.push(set),
        });
        sinks.extend(self.sinks.labels(sets.into_iter()));
        sinks.sort();
        sinks.dedup();
        sinks
    }
}
