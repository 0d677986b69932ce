//! Searches the finished facts for the most convincing way from a source to each sink.
//!
//! Nothing here decides whether there is a flow: every sink that a fact gets to is a finding. The
//! search only ranks the ways, by confidence and then by length, and turns them into witnesses.

mod arcs;
mod conservative;
mod events;
mod fix_sites;
mod reach;
mod routes;
mod shared_state;
mod summaries;
mod suppressed;
mod ways_in;
mod witness;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::build::Library;
use super::limits::{CONSERVATIVE, WEAKENED};
use super::prune::Supergraph;
use super::rules::CategoryId;
use super::sites::{MatchRef, Sites};
use super::solve::{FactId, Solution, Verdict, Via};
use super::state::CallSiteRef;
use crate::ir::{DefinitionRef, FileId, Id, Span, Table, define_ids};
use arcs::{ArcIndex, Cost};
pub(super) use routes::{Route, Routes};
use ways_in::Move;
pub(super) use ways_in::{Bundle, WayIn};
pub(super) use witness::Witness;

define_ids! {
    /// One sink site and category.
    SinkId,
    /// A fact, or after all facts a chunk that a mere call path gets to.
    PlaceId,
    ListedId,
}

/// What the stages before have found.
#[derive(Clone, Copy)]
pub(super) struct Analysis<'a, 's> {
    pub library: &'s Library<'a>,
    pub sites: &'s Sites<'a>,
    pub graph: &'s Supergraph<'a>,
    pub solution: &'s Solution,
}

/// The part of the facts from which a sink can be reached.
pub(super) struct Search<'a, 's> {
    pub analysis: Analysis<'a, 's>,
    /// For each root, its facts.
    starts: Vec<Vec<(MatchRef, PlaceId)>>,
    /// In order of the place that they leave.
    ways: Vec<Way>,
    first_ways: Table<PlaceId, u32>,
    /// The destinations that are no facts.
    listed: Table<ListedId, Destination>,
    /// The best last arc to each fact that a summary stands for.
    inside: FxHashMap<FactId, summaries::Inside>,
    pub categories: Table<SinkId, CategoryId>,
    pub files: Table<SinkId, FileId>,
    sink_ids: FxHashMap<(FileId, Span, CategoryId), SinkId>,
}

#[derive(Clone, Copy)]
struct Way {
    from: PlaceId,
    to: Stored,
    step: Move,
    cost: Cost,
}

/// A [`Destination`] in little room, since there are millions of ways and nearly all lead to a fact.
#[derive(Clone, Copy)]
enum Stored {
    Fact(ArcIndex),
    Listed(ListedId),
}

#[derive(Clone, Copy)]
enum Destination {
    Fact(ArcIndex),
    /// No data is seen to go with this call.
    Chunk(PlaceId, CallSiteRef, DefinitionRef),
    Sink(Arrival),
}

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub id: SinkId,
    pub sink: MatchRef,
    pub verdict: Verdict,
    /// The fact and its edge into the sink. A mere call path has none.
    last_edge: Option<(FactId, u32)>,
    /// What the confidence of the way there is multiplied by.
    factor: f32,
}

impl Destination {
    fn arc(self) -> Option<ArcIndex> {
        if let Self::Fact(arc) = self { Some(arc) } else { None }
    }
}

impl Arrival {
    pub(super) fn is_conservative(&self) -> bool {
        self.last_edge.is_none()
    }
}

impl<'a, 's> Search<'a, 's> {
    /// With `is_local`, no way leaves a function for good.
    pub(super) fn new(analysis: Analysis<'a, 's>, is_local: bool, with_call_paths: bool) -> Self {
        let Analysis { solution, sites, .. } = analysis;
        let incoming = arcs::Incoming::new(solution);
        let is_open = |via: Via| !(is_local && matches!(via, Via::Call(_) | Via::Return(_)));
        let useful = incoming.leading_to(solution.hits.iter().map(|hit| hit.from), |arc| is_open(arc.via), |_| None);
        let inside = summaries::best_ways_inside(analysis, &incoming, &useful, |_| true);
        let mut by_source = FxHashMap::<MatchRef, Vec<PlaceId>>::default();
        solution.starts.iter().for_each(|&(source, fact)| by_source.entry(source).or_default().push(PlaceId(fact.0)));
        let places =
            |&source: &MatchRef| by_source.get(&source).into_iter().flatten().map(move |&place| (source, place));
        let starts = sites.roots.iter().map(|root| root.iter().flat_map(places).collect()).collect();
        let (ways, listed, categories, files, sink_ids) = Default::default();
        let mut search =
            Self { analysis, starts, ways, first_ways: Table::default(), listed, inside, categories, files, sink_ids };
        let way = |index: ArcIndex| Way {
            from: PlaceId(solution.arcs[index.index()].from.0),
            to: Stored::Fact(index),
            step: search.move_to(Destination::Fact(index)),
            cost: analysis.cost(index, &search.inside),
        };
        let mut ways = Vec::with_capacity(useful.len() + solution.hits.len());
        ways.par_extend(useful.into_par_iter().map(way));
        search.ways = ways;
        for hit in &solution.hits {
            search.add_arrival(PlaceId(hit.from.0), hit.sink, hit.verdict, Some((hit.from, hit.edge)));
        }
        let places = if with_call_paths { search.add_call_paths() } else { solution.facts.len() };
        search.ways.par_sort_by_key(|way| way.from);
        Self { first_ways: first_ways(&search.ways, places), ..search }
    }

    fn add_arrival(&mut self, from: PlaceId, sink: MatchRef, verdict: Verdict, last_edge: Option<(FactId, u32)>) {
        let found = self.analysis.sites.found(sink);
        let category = self.analysis.library.code.rules[found.rule].sink().expect("it is a sink").category;
        let id = *self.sink_ids.entry((sink.0.file, found.span, category)).or_insert_with(|| {
            self.files.push(sink.0.file);
            self.categories.push(category)
        });
        let doubt = match last_edge {
            None => CONSERVATIVE,
            Some(_) if verdict.is_sanitized => WEAKENED,
            Some(_) => 1.0,
        };
        let arrival = Arrival { id, sink, verdict, last_edge, factor: found.confidence * doubt };
        self.add_way(from, Destination::Sink(arrival), Cost::NONE);
    }

    fn add_way(&mut self, from: PlaceId, to: Destination, cost: Cost) {
        let step = self.move_to(to);
        self.ways.push(Way { from, to: Stored::Listed(self.listed.push(to)), step, cost });
    }

    fn destination(&self, way: &Way) -> Destination {
        match way.to {
            Stored::Fact(arc) => Destination::Fact(arc),
            Stored::Listed(id) => self.listed[id],
        }
    }

    /// For each sink that the coarse solver's data gets to, its match.
    pub(super) fn coarse_arrivals(&self) -> Table<SinkId, Option<MatchRef>> {
        let mut sinks: Table<SinkId, _> = vec![None; self.categories.len()].into();
        for way in self.ways.iter().filter(|way| self.analysis.solution.is_coarse(FactId(way.from.0))) {
            if let Destination::Sink(arrival) = self.destination(way) {
                sinks[arrival.id] = sinks[arrival.id].max(Some(arrival.sink));
            }
        }
        sinks
    }

    /// Each with its place among all ways.
    fn ways_from(&self, place: PlaceId) -> impl Iterator<Item = (u32, &Way)> {
        let (start, end) = (self.first_ways[place], self.first_ways[PlaceId(place.0 + 1)]);
        (start..).zip(&self.ways[start as usize..end as usize])
    }
}

/// Where the ways of each place start, and where the last one's end.
fn first_ways(ways: &[Way], places: usize) -> Table<PlaceId, u32> {
    let mut firsts = Vec::with_capacity(places + 1);
    (0..).zip(ways).for_each(|(index, way)| firsts.resize(way.from.index() + 1, index));
    firsts.resize(places + 1, ways.len() as u32);
    firsts.into()
}
