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
//! Objects that hold one another would make very many facts at one vertex, and a framework in which
//! everything reaches everything very many in all. Past those [`counts`], a fact is *spilled*: nothing is
//! derived from it here, and the [`coarse`] solver follows it afterwards, which adds flows and loses none.
//!
//! The work goes in rounds, each of which derives all that follows in one step from the round before, and
//! the counts change only between rounds. So the result does not depend on the order of the work, nor on
//! code that shares no data with it.

mod calls;
mod coarse;
mod counts;
mod form;
mod paths;
mod steps;
mod verdict;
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
use counts::Counts;
use form::Form;
pub(super) use paths::{Path, PathId, Paths};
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

/// What tainted data is known to be, besides where it lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    marks: Marks,
    /// The categories that its source cannot cause. No decoding brings these back.
    harmless: Marks,
    /// The name that it lay under when a key that is not known picked it out. Under another such key it
    /// goes back to that name, so that copying an object field by field taints no sibling.
    picked_from: Option<Key>,
    wrapped: Option<Wrapped>,
    form: Form,
    pub certainty: Certainty,
}

/// How sure it is that all of a value is tainted, and not just a part of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Certainty {
    /// It is a source's value, or a part of that.
    Source,
    /// It was computed from tainted text.
    Computed,
    /// It was computed from an object that only holds tainted data, or a method found it among the fields
    /// of a computed value. That is no reason to taint what other functions share.
    Inferred,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Data {
    pub path: PathId,
    pub shape: ShapeId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub vertex: VertexId,
    entry: EntryId,
    pub data: Data,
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
    /// The functions in which the exact solver left a fact to the coarse one.
    pub spilling: FxHashSet<FunctionRef>,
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
    solution: Solution,
    fact_ids: HashTable<FactId>,
    shape_ids: FxHashMap<Shape, ShapeId>,
    entries: Entries,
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
    let (solution, fact_ids, shape_ids, entries, spilled, gates) = Default::default();
    let (is_tainted, counts) =
        (vec![false; graph.owners.len()].into(), Counts::new(graph, library.policy.max_exact_arcs));
    let mut solver = Solver {
        library,
        graph,
        solution,
        fact_ids,
        shape_ids,
        entries,
        counts,
        round: 0..0,
        is_tainted,
        spilled,
        gates,
    };
    solver.shape(Shape {
        marks: Marks::NONE,
        harmless: Marks::NONE,
        picked_from: None,
        wrapped: None,
        form: Form::Outside,
        certainty: Certainty::Source,
    });
    graph.sources.iter().for_each(|&(source, vertex)| solver.start(source, vertex));
    while solver.round.end < solver.solution.facts.len() {
        solver.round = solver.round.end..solver.solution.facts.len();
        for index in library.policy.in_order_of_work(solver.round.clone()) {
            if index % FACTS_PER_TICK == 0 && library.policy.is_out_of_time() {
                return None;
            }
            solver.derive_from(FactId::from_index(index));
            while let Some((caller, merged)) = solver.entries.pending.pop() {
                solver.enter_merged(caller, merged);
            }
        }
        solver.counts.end_round();
    }
    solver.solution.exact_facts = solver.solution.facts.len();
    solver.solution.flooded = solver.counts.flooded_regions().collect();
    if !solver.spilled.is_empty() {
        coarse::follow_spills(&mut solver)?;
    }
    Some(solver.solution)
}

impl Solver<'_, '_> {
    fn start(&mut self, source: MatchRef, vertex: VertexId) {
        let rule = &self.library.code.rules[self.library.matches[source.0][source.1 as usize].rule];
        let Role::Source(_, marks) = rule.role else { unreachable!("only a source has such a vertex") };
        let harmless = marks & Marks::ALL_CLEARED;
        let data = Data {
            path: PathId::WHOLE,
            shape: self.shape(Shape {
                marks: marks.without(harmless),
                harmless: harmless | self.library.matches.confinement(rule, source.0.file),
                picked_from: None,
                wrapped: None,
                form: Form::Outside,
                certainty: Certainty::Source,
            }),
        };
        let fact = self.fact(Fact { vertex, entry: EntryId::NONE, data });
        self.solution.starts.push((source, fact));
    }

    fn shape(&mut self, shape: Shape) -> ShapeId {
        *self.shape_ids.entry(shape).or_insert_with(|| self.solution.shapes.push(shape))
    }

    fn is_useful(&self, vertex: VertexId, data: Data) -> bool {
        self.graph.useful[vertex].meets(self.solution.paths[data.path].first)
    }

    fn fact(&mut self, fact: Fact) -> FactId {
        let (facts, hash) = (&mut self.solution.facts, |fact: &Fact| FxBuildHasher.hash_one(fact));
        match self.fact_ids.entry(hash(&fact), |&id| facts[id] == fact, |&id| hash(&facts[id])) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                self.counts.add_fact(fact.vertex, self.solution.paths[fact.data.path].depth);
                *place.insert(facts.push(fact)).get()
            }
        }
    }

    /// At a crowded vertex, a value that an earlier round has tainted whole needs no fact for a part of it.
    fn wider_fact(&mut self, fact: Fact) -> Option<FactId> {
        if !self.counts.is_crowded(fact.vertex) || self.solution.paths[fact.data.path].is_hidden {
            return None;
        }
        let form = self.form_of_holder(fact.data);
        let own = Shape { wrapped: None, form, ..self.solution.shapes[fact.data.shape] };
        let plain = self.shape(Shape { form, ..self.solution.shapes[ShapeId::PLAIN] });
        let [own, surer] = [own.certainty, own.certainty.min(Certainty::Computed)]
            .map(|certainty| self.shape(Shape { certainty, ..own }));
        let wider = [EntryId::NONE, fact.entry].into_iter().flat_map(|entry| {
            [plain, surer, own].map(|shape| Fact { entry, data: Data { path: PathId::WHOLE, shape }, ..fact })
        });
        let find =
            |wider: Fact| self.fact_ids.find(FxBuildHasher.hash_one(wider), |&id| self.solution.facts[id] == wider);
        wider.filter_map(find).copied().find(|id| id.index() < self.round.end)
    }

    fn derive(&mut self, from: FactId, Fact { vertex, mut entry, data }: Fact, via: Via) {
        if !self.is_useful(vertex, data) {
            return;
        }
        self.counts.add_arc(vertex);
        if let Owner::Unit(unit) = self.graph.owners[vertex]
            && entry.is_input()
            && self.counts.merges_entries(unit)
        {
            entry = self.entries.merge(entry, unit);
        }
        let data = if self.counts.is_crowded(vertex) { self.picked_from(data, None) } else { data };
        let fact = Fact { vertex, entry, data };
        let to = self.wider_fact(fact).unwrap_or_else(|| self.fact(fact));
        if self.solution.facts[to] != fact {
            self.solution.widened.insert((from, to));
        }
        self.solution.arcs.push(Arc { from, to, via });
    }

    fn derive_from(&mut self, id: FactId) {
        let (graph, fact) = (self.graph, self.solution.facts[id]);
        match (self.solution.paths[fact.data.path].path, graph.owners[fact.vertex]) {
            (Path::Merged, _) => {}
            _ if self.counts.spills(fact.vertex, self.solution.paths[fact.data.path].depth) => {
                self.solution.spilling.extend(graph.unit_of(fact.vertex).and_then(Unit::function));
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

    fn follow(&mut self, id: FactId, fact: Fact, unit: &Unit<'_>, index: u32, edge: &Edge) {
        if matches!(edge.to, Target::Node(node) if self.graph.useful[unit.vertex(node)].is_empty()) {
            return;
        }
        let stepped = self.step(edge.step, fact.data, Some(unit.graph()));
        let Some(data) = stepped.and_then(|data| self.crossed(data, edge)) else { return };
        let data = self.formed(data, edge);
        match edge.to {
            Target::Node(node) => {
                let (next, via) = (Fact { vertex: unit.vertex(node), data, ..fact }, Via::Edge(index));
                match edge.step {
                    Step::IfTainted(reference) if !self.is_tainted[unit.vertex(reference)] => {
                        self.gates.entry(unit.vertex(reference)).or_default().push((id, next, via));
                    }
                    Step::Spread if data.path == PathId::WHOLE => {
                        for key in [Key::ANY, Key::KEYS] {
                            let data = Data { path: self.solution.paths.under(key, PathId::WHOLE), ..data };
                            self.derive(id, Fact { data, ..next }, via);
                        }
                    }
                    _ => self.derive(id, next, via),
                }
            }
            Target::Argument(call, input) => {
                self.enter(Caller { from: id, edge: index, link: unit.link(call) }, input, data)
            }
            Target::Exit(output) => self.leave(id, unit, output),
            Target::Jump(write, sharing) => {
                let is_shared = sharing == Sharing::Everything || !fact.entry.is_input();
                let Some(cell) = unit.cell(write).filter(|_| is_shared).map(|cell| &self.graph.cells[cell]) else {
                    return;
                };
                if !self.may_enter(cell.cell, data.shape) {
                    return;
                }
                let data = self.picked_from(data, None);
                if !cell.cell.is_keyed() || self.solution.paths[data.path].first.meets(KeyMask::NAMED) {
                    self.derive(id, Fact { vertex: cell.vertex, entry: EntryId::NONE, data }, Via::Edge(index));
                }
            }
            Target::Sink(_) => self.hit(id, unit, index, data),
        }
    }

    fn hit(&mut self, from: FactId, unit: &Unit<'_>, edge: u32, data: Data) {
        let (Target::Sink(number), Some(function)) = (unit.graph().edges[edge as usize].to, unit.function()) else {
            unreachable!("the edge leads to one of a function's sinks")
        };
        if self.library.matches.keeps_out(function.file, self.solution.shapes[data.shape].harmless) {
            return;
        }
        let rule = self.library.code.rules[self.library.matches[function][number as usize].rule].sink();
        let verdict = rule.filter(|_| !self.is_buried(data)).and_then(|rule| self.verdict(rule, data));
        self.solution.hits.extend(verdict.map(|verdict| Hit { from, edge, sink: (function, number), verdict }));
    }

    fn feed_readers(&mut self, id: FactId, cell: CellId) {
        let (readers, fact) = (&self.graph.cells[cell].readers, self.solution.facts[id]);
        let of = |key: Option<Key>| {
            let later = &readers[readers.partition_point(|reader| reader.0 < key)..];
            &later[..later.partition_point(|reader| reader.0 == key)]
        };
        let candidates = match self.solution.paths[fact.data.path].path {
            Path::Under(key, _) if !key.is_wildcard() => [None, Some(key), Some(Key::ANY), Some(Key::ELEMENT)].map(of),
            _ => [&readers[..], &[], &[], &[]],
        };
        for &(key, vertex) in candidates.into_iter().flatten() {
            let data = self.step(key.map_or(Step::Copy, Step::Load), fact.data, None);
            data.into_iter().for_each(|data| self.derive(id, Fact { vertex, data, ..fact }, Via::Read));
        }
    }
}
