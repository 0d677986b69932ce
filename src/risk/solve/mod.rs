//! Finds all the tainted data that can get from a source to a sink, as the least fixed point of these rules.
//!
//! A *fact* says that data of some [`Shape`] lies at an access path of a vertex. It names no source, so
//! many sources cost as much as one. Its *entry* is the fact by which the data came into the function
//! through an input, or nothing if it came from a source, a cell or a callee.
//!
//! - An edge inside a function makes a fact with the same entry.
//! - An argument makes a fact in the callee that is its own entry. All calls that hand over the same share it.
//! - A fact at an exit returns to the calls that made its entry or, without one, to every call.
//! - A jump into a cell drops the entry.
//!
//! Facts are only ever added, and there are finitely many. Every derivation is kept as an [`Arc`], and no
//! chain of arcs returns to a call other than the one that it came from.
//!
//! A *survey* goes first: the [`coarse`] solver follows all data, and a search back from the sinks keeps the places
//! that bear it out. Exact facts are derived only at those, which leaves out most fields of most objects.
//!
//! Objects that hold one another would make endless paths, so long ones end in [`folds`]. A framework in which
//! everything reaches everything would make very many facts in all. Past those [`counts`], a fact is *spilled*:
//! nothing is derived from it here, and the coarse solver follows it afterwards, which adds flows and loses none.
//!
//! The work goes in rounds, each of which derives all that follows in one step from the round before, and
//! the counts change only between rounds. So the result does not depend on the order of the work, nor on
//! code that shares no data with it.

mod calls;
mod coarse;
mod counts;
mod folds;
mod follow;
mod form;
mod paths;
mod shape;
mod steps;
mod verdict;
mod wider;
mod wrapped;

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::build::Library;
use super::graph::*;
use super::marks::Marks;
use super::prune::{CellId, LinkId, Owner, RegionId, Supergraph, Unit, UnitId, VertexId};
use super::rules::Role;
use super::sites::MatchRef;
use crate::ir::{FunctionRef, Id, Table, define_ids};
use calls::{Caller, Entries};
use coarse::Guide;
use counts::Counts;
use folds::Folds;
use form::Form;
pub(super) use paths::{Path, PathId, Paths};
pub(super) use shape::{Certainty, Shape};
use wrapped::Wrapped;

define_ids! { FactId, EntryId, ShapeId }

impl EntryId {
    const NONE: Self = Self(u32::MAX);
    /// None either, but the data does not return. See [`OwnData::Confined`].
    const CONFINED: Self = Self(u32::MAX - 1);
    /// The [`coarse`] solver's facts do not tell one input from another.
    const ANY_INPUT: Self = Self(u32::MAX - 2);

    fn is_input(self) -> bool {
        self < Self::CONFINED
    }
}

impl ShapeId {
    const PLAIN: Self = Self(0);
}

/// Facts between looks at the clock.
const FACTS_PER_TICK: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Data {
    pub path: PathId,
    pub shape: ShapeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fact {
    pub vertex: VertexId,
    entry: EntryId,
    pub data: Data,
}

impl Fact {
    /// It leaves out the shape, so that the facts which differ only in that are found together.
    fn place_hash(&self) -> u64 {
        FxBuildHasher.hash_one((self.vertex, self.entry, self.data.path))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub from: FactId,
    pub to: FactId,
    pub via: Via,
}

/// An edge is given by its place in the graph of the unit that the arc starts in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Via {
    Edge(u32),
    /// Into a callee, for good.
    Call(u32),
    /// Into a callee, and back from this fact at one of its exits.
    Summary(u32, FactId),
    /// Into a callee and back, by a way that the [`coarse`] solver has not kept.
    Through(u32),
    Return(LinkId),
    /// From a cell.
    Read,
    /// To a fact that stands for more than this one: all of an argument, or a coarse one.
    Merge,
}

#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub is_sanitized: bool,
    pub is_harmless: bool,
}

/// Data at a sink.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub from: FactId,
    pub edge: u32,
    pub sink: MatchRef,
    pub verdict: Verdict,
}

#[derive(Default)]
pub(super) struct Solution {
    pub facts: Table<FactId, Fact>,
    pub arcs: Vec<Arc>,
    pub starts: Vec<(MatchRef, FactId)>,
    pub hits: Vec<Hit>,
    pub paths: Paths,
    /// The functions in which the exact solver folded a path, or left a fact to the coarse one.
    pub coarsened: FxHashSet<FunctionRef>,
    pub shapes: Table<ShapeId, Shape>,
    /// The regions that had too many derivations to be solved exactly.
    pub flooded: FxHashSet<RegionId>,
    /// The ends of the arcs that lead to a wider fact, which other data has made, in place of their own.
    widened: FxHashSet<(FactId, FactId)>,
    /// The facts after these are the coarse solver's.
    exact_facts: usize,
}

impl Solution {
    /// Whether what follows from the arc may be true only of other data.
    pub(super) fn coarsens(&self, arc: Arc) -> bool {
        (self.is_coarse(arc.to) && !self.is_coarse(arc.from)) || self.widened.contains(&(arc.from, arc.to))
    }

    pub(super) fn is_coarse(&self, fact: FactId) -> bool {
        (self.exact_facts..self.facts.len()).contains(&fact.index())
    }
}

struct Solver<'a, 's> {
    library: &'s Library<'a>,
    graph: &'s Supergraph<'a>,
    guide: Option<Guide>,
    solution: Solution,
    fact_ids: HashTable<FactId>,
    shape_ids: FxHashMap<Shape, ShapeId>,
    entries: Entries,
    folds: Folds,
    counts: Counts<'s>,
    /// The facts that are being derived from.
    round: Range<usize>,
    is_tainted: Table<VertexId, bool>,
    /// The facts that are left to the coarse solver.
    spilled: Vec<FactId>,
    /// The arcs that wait for what a check compared with to be tainted.
    gates: FxHashMap<VertexId, Vec<(FactId, Fact, Via)>>,
}

/// Gives nothing if the time budget runs out.
pub(super) fn solve<'a>(library: &Library<'a>, graph: &Supergraph<'a>) -> Option<Solution> {
    let guide = if library.policy.surveys { Some(survey(library, graph)?) } else { None };
    let mut solver = Solver::new(library, graph, guide);
    solver.derive_exactly()?;
    if !solver.spilled.is_empty() {
        coarse::follow_spills(&mut solver)?;
    }
    Some(solver.solution)
}

/// Follows all data coarsely, to learn which exact facts are worth deriving.
fn survey<'a>(library: &Library<'a>, graph: &Supergraph<'a>) -> Option<Guide> {
    let mut solver = Solver::new(library, graph, None);
    solver.spilled = solver.solution.facts.ids().collect();
    coarse::survey(&mut solver)
}

impl<'a, 's> Solver<'a, 's> {
    /// It has the sources' facts.
    fn new(library: &'s Library<'a>, graph: &'s Supergraph<'a>, guide: Option<Guide>) -> Self {
        let (solution, fact_ids, shape_ids, entries, folds, spilled, gates) = Default::default();
        let (is_tainted, counts) =
            (vec![false; graph.owners.len()].into(), Counts::new(graph, library.policy.max_exact_arcs));
        let mut solver = Self {
            library,
            graph,
            guide,
            solution,
            fact_ids,
            shape_ids,
            entries,
            folds,
            counts,
            round: 0..0,
            is_tainted,
            spilled,
            gates,
        };
        solver.shape(Shape::of_source(Marks::NONE, Marks::NONE));
        graph.sources.iter().for_each(|&(source, vertex)| solver.start(source, vertex));
        solver
    }

    fn derive_exactly(&mut self) -> Option<()> {
        let policy = self.library.policy;
        while self.round.end < self.solution.facts.len() {
            self.round = self.round.end..self.solution.facts.len();
            for index in policy.in_order_of_work(self.round.clone()) {
                if index % FACTS_PER_TICK == 0 && policy.is_out_of_time() {
                    return None;
                }
                self.derive_from(FactId::from_index(index));
                self.finish_pending();
            }
            self.counts.end_round();
        }
        self.solution.exact_facts = self.solution.facts.len();
        self.solution.flooded = self.counts.flooded_regions().collect();
        Some(())
    }

    fn finish_pending(&mut self) {
        loop {
            if let Some((caller, merged)) = self.entries.pending.pop() {
                self.enter_merged(caller, merged);
            } else if let Some((from, fact, via)) = self.folds.pending.pop() {
                self.derive(from, fact, via);
            } else {
                return;
            }
        }
    }

    fn start(&mut self, source: MatchRef, vertex: VertexId) {
        let rule = &self.library.code.rules[self.library.matches[source.0][source.1 as usize].rule];
        let Role::Source(_, marks) = rule.role else { unreachable!("only a source has such a vertex") };
        let harmless = marks & Marks::ALL_CLEARED;
        let confinement = self.library.matches.confinement(rule, source.0.file);
        let shape = self.shape(Shape::of_source(marks.without(harmless), harmless | confinement));
        let data = Data { path: PathId::WHOLE, shape };
        let fact = self.fact(Fact { vertex, entry: EntryId::NONE, data });
        self.solution.starts.push((source, fact));
    }

    fn shape(&mut self, shape: Shape) -> ShapeId {
        *self.shape_ids.entry(shape).or_insert_with(|| self.solution.shapes.push(shape))
    }

    fn is_useful(&self, vertex: VertexId, data: Data) -> bool {
        let (paths, shape) = (&self.solution.paths, self.solution.shapes[data.shape]);
        self.useful_keys(vertex).meets(paths[data.path].first)
            && self.guide.as_ref().is_none_or(|guide| guide.admits(vertex, paths, data.path, shape))
    }

    fn useful_keys(&self, vertex: VertexId) -> KeyMask {
        self.graph.useful[vertex] & self.guide.as_ref().map_or(KeyMask::ALL, |guide| guide.first_keys[vertex])
    }

    fn fact(&mut self, fact: Fact) -> FactId {
        let facts = &mut self.solution.facts;
        match self.fact_ids.entry(fact.place_hash(), |&id| facts[id] == fact, |&id| facts[id].place_hash()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                self.counts.add_fact(fact.vertex, self.solution.paths[fact.data.path].depth);
                *place.insert(facts.push(fact)).get()
            }
        }
    }

    fn derive(&mut self, from: FactId, Fact { vertex, mut entry, data }: Fact, via: Via) {
        if let Some(fold) = self.solution.paths.as_fold(data.path) {
            if !self.useful_keys(vertex).is_empty() {
                self.unfold(fold, (from, Fact { vertex, entry, data }, via));
            }
            return;
        }
        if !self.is_useful(vertex, data) {
            return;
        }
        self.counts.add_arc(vertex, &self.solution.shapes[data.shape]);
        if let Owner::Unit(unit) = self.graph.owners[vertex]
            && entry.is_input()
            && self.counts.merges_entries(unit)
        {
            entry = self.entries.merge(entry, unit);
        }
        let data = if self.counts.is_crowded(vertex) { self.picked_from(data, None) } else { data };
        let fact = Fact { vertex, entry, data };
        let kept = Fact { data: self.folded(vertex, data), ..fact };
        let to = self.wider_fact(kept).unwrap_or_else(|| self.fact(kept));
        if self.solution.facts[to] != fact {
            self.solution.widened.insert((from, to));
        }
        self.solution.arcs.push(Arc { from, to, via });
    }

    fn derive_from(&mut self, id: FactId) {
        let (graph, fact) = (self.graph, self.solution.facts[id]);
        match (self.solution.paths[fact.data.path].path, graph.owners[fact.vertex]) {
            (Path::Merged, _) => {}
            _ if self.counts.is_flooded(fact.vertex, &self.solution.shapes[fact.data.shape]) => {
                self.note_coarsening(fact.vertex);
                self.spilled.push(id);
            }
            (_, Owner::Cell(cell)) => self.feed_readers(id, cell),
            (_, Owner::Unit(unit)) => {
                // What was derived before the entries were merged goes on as one fact.
                if fact.entry.is_input()
                    && self.counts.merges_entries(unit)
                    && self.entries.merge(fact.entry, unit) != fact.entry
                {
                    return self.derive(id, fact, Via::Merge);
                }
                self.open_gate(fact);
                let unit = &graph.units[unit];
                unit.graph()
                    .edges_from(unit.node(fact.vertex))
                    .for_each(|(index, edge)| self.follow(id, fact, unit, index, edge));
            }
        }
    }

    fn note_coarsening(&mut self, vertex: VertexId) {
        self.solution.coarsened.extend(self.graph.unit_of(vertex).and_then(Unit::function));
    }

    fn open_gate(&mut self, Fact { vertex, data, .. }: Fact) {
        if self.becomes_tainted(vertex, data) {
            let waiting = self.gates.remove(&vertex).into_iter().flatten();
            waiting.for_each(|(from, fact, via)| self.derive(from, fact, via));
        }
    }

    /// Returns whether this is the first data there that spoils a comparison.
    fn becomes_tainted(&mut self, vertex: VertexId, data: Data) -> bool {
        let is_first = !self.is_tainted[vertex] && self.is_readable(data) && self.spoils_comparison(data);
        self.is_tainted[vertex] |= is_first;
        is_first
    }
}
