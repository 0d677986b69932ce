//! A flow-sensitive pass over one function.
//!
//! Every value is a set of [`Atom`]s. An input is an object whose content is not known: reading its
//! field gives an atom for that access path, so the result holds for any caller. The heap and the
//! facts that checks have shown are kept for each block, and only branches that constants leave
//! open are taken.
//!
//! What flows back to callers becomes the summary's [`Effects`]. What flows on, into sinks, callees
//! and shared state, becomes [`Edge`]s, so a summary never grows with the code below it.

mod aliases;
mod apply;
mod by_instruction;
mod calls;
mod contents;
mod contexts;
mod control;
mod export;
mod gates;
mod guards;
mod instructions;
mod invoke;
mod lists;
mod loops;
mod memory;
mod models;
mod operators;
mod places;
mod stored;
mod thrift;
mod variables;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::code::Code;
use super::domain::*;
use super::marks::Marks;
use super::matching::{Match, Matched};
use super::policy::Policy;
use super::rules::Role;
use super::solver::Knowledge;
use crate::ir::*;
use by_instruction::ByInstruction;
pub(super) use contexts::Decisive;

pub(super) struct Outcome<'a> {
    pub summary: Summary<'a>,
    /// The effects hold tainted data that no caller supplied.
    pub emits: bool,
    /// Those of the edges.
    pub traces: Traces,
    pub edges: Vec<Edge>,
    pub demands: Vec<Demand<'a>>,
    /// Some demands are for units that do not exist yet, so their edges are missing.
    pub lacks_units: bool,
    /// Each with the summary that was used.
    pub callees: Vec<(UnitId, Option<SummaryId>)>,
    pub cells_read: Vec<Cell>,
    pub cells_written: Vec<(Cell, Path)>,
    pub dead_blocks: Vec<BlockId>,
    pub is_widened: bool,
    pub work: u64,
}

struct Interpreter<'a, 'k> {
    knowledge: &'k Knowledge<'a>,
    code: &'a Code<'a>,
    policy: Policy,
    unit: UnitId,
    function: FunctionRef,
    body: &'a Function,
    names: &'a Names,
    meanings: by_instruction::Meanings<'a>,
    calls: by_instruction::Calls<'a>,
    matches: by_instruction::Matches<'a>,

    at: ValueId,
    block: BlockId,
    state: State<'a>,
    values: Table<ValueId, Value<'a>>,
    nodes: Table<NodeId, Node>,
    roots: FxHashMap<Base, NodeId>,
    children: FxHashMap<(NodeId, Key), NodeId>,
    traces: Table<TraceId, Trace>,
    flow: control::Flow<'a>,
    checks: guards::Checks,
    yielded: Value<'a>,
    /// The outer objects that have been written, and the cells among them that were written since the last call.
    written: Vec<NodeId>,
    unpublished: Vec<NodeId>,
    returns: BTreeMap<BlockId, State<'a>>,

    edges: Vec<Edge>,
    demands: Vec<Demand<'a>>,
    lacks_units: bool,
    callees: Vec<(UnitId, Option<SummaryId>)>,
    cells_read: Vec<Cell>,
    cells_written: Vec<(Cell, Path)>,
    is_widened: bool,
    /// The same, for code that only reads the state.
    is_coarsened: std::cell::Cell<bool>,
    work: std::cell::Cell<u64>,
}

struct Recalled<T> {
    answer: T,
    work: u64,
}

/// Where every trace starts that does not start at an input.
const START: TraceId = TraceId(0);

pub(super) fn run<'a>(knowledge: &Knowledge<'a>, unit: UnitId) -> Outcome<'a> {
    let (code, function) = (knowledge.code, knowledge.units[unit].function);
    let body = &code.program[function];
    let mut interpreter = Interpreter {
        knowledge,
        code,
        policy: knowledge.policy,
        unit,
        function,
        body,
        names: code.names(function.file),
        meanings: ByInstruction::new(body, code.links[function].all_meanings(), |meaning| meaning.0),
        calls: ByInstruction::new(body, &code.links[function].calls, |call| call.at),
        matches: ByInstruction::new(body, &knowledge.matches[function], |found| found.at),
        at: ValueId(0),
        block: BlockId::ENTRY,
        state: State::default(),
        values: vec![Value::default(); body.instructions.len()].into(),
        nodes: Table::default(),
        roots: FxHashMap::default(),
        children: FxHashMap::default(),
        traces: vec![Trace { previous: None, event: Event::Start(None), hops: 0, confidence: 1.0 }].into(),
        flow: control::Flow::new(body),
        checks: guards::Checks::default(),
        yielded: Value::default(),
        written: Vec::new(),
        unpublished: Vec::new(),
        returns: BTreeMap::new(),
        edges: Vec::new(),
        demands: Vec::new(),
        lacks_units: false,
        callees: Vec::new(),
        cells_read: Vec::new(),
        cells_written: Vec::new(),
        is_widened: false,
        is_coarsened: false.into(),
        work: 0.into(),
    };
    interpreter.run_blocks();
    let (effects, emits) = interpreter.export();
    interpreter.finish(effects, emits)
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

impl<'a> Interpreter<'a, '_> {
    fn finish(mut self, mut effects: Effects<'a>, emits: bool) -> Outcome<'a> {
        let (work, mut edges) = (self.work(), self.shortest_edges());
        let of_edges = Traces::leading_to(self.function, &self.traces, edges.iter_mut().map(|edge| &mut edge.trace));
        let of_effects = Traces::leading_to(self.function, &self.traces, effects.traces_mut());
        Outcome {
            work,
            summary: Summary { effects, traces: of_effects },
            emits,
            dead_blocks: if self.policy.explains { self.flow.dead_blocks() } else { Vec::new() },
            traces: of_edges,
            edges,
            demands: self.demands,
            lacks_units: self.lacks_units,
            callees: sorted(self.callees),
            cells_read: sorted(self.cells_read),
            cells_written: sorted(self.cells_written),
            is_widened: self.is_widened || self.is_coarsened.get(),
        }
    }

    /// One for each transfer.
    fn shortest_edges(&mut self) -> Vec<Edge> {
        let edges = std::mem::take(&mut self.edges);
        let mut shortest = FxHashMap::with_capacity_and_hasher(edges.len(), Default::default());
        let mut is_kept = vec![false; edges.len()];
        for (index, edge) in edges.iter().enumerate() {
            let best = shortest.entry(&edge.transfer).or_insert(index);
            if *best == index || self.traces[edge.trace].hops < self.traces[edges[*best].trace].hops {
                (is_kept[*best], is_kept[index], *best) = (false, true, index);
            }
        }
        let mut kept = Vec::with_capacity(shortest.len());
        kept.extend(edges.into_iter().zip(is_kept).filter_map(|(edge, is_kept)| is_kept.then_some(edge)));
        kept
    }

    /// The rules that match an instruction, each with its place among the function's matches.
    fn rules_at(&self, at: ValueId) -> impl Iterator<Item = (u32, &'a Match, &'a Role)> + Clone + use<'a> {
        let (rules, matches) = (self.code.rules, self.matches.numbered(at));
        let matches = matches.filter(|(_, found)| found.part == Matched::Instruction);
        matches.map(move |(index, found)| (index, found, &rules[found.rule].role))
    }

    fn spend(&self, atoms: usize) {
        self.work.set(self.work.get() + atoms as u64);
    }

    /// Recalling is charged what computing cost, so that the bounds on work do not depend on what is remembered.
    fn recall<'m, T>(&self, memory: &'m mut Option<Recalled<T>>, compute: impl FnOnce() -> T) -> &'m T {
        let before = self.work.get();
        let known = memory.get_or_insert_with(|| Recalled { answer: compute(), work: self.work.get() - before });
        self.work.set(before + known.work);
        &known.answer
    }

    /// A count, not a time, so that what it decides is the same in every run.
    fn work(&self) -> u64 {
        self.work.get() + (self.values.len() + self.traces.len() + self.edges.len()) as u64
    }

    fn span(&self) -> Span {
        self.body.span(self.at)
    }

    fn trace(&mut self, previous: TraceId, event: Event) -> TraceId {
        let Trace { mut hops, mut confidence, .. } = self.traces[previous];
        let of_callee = |summary: SummaryId, trace: TraceId| self.knowledge.summaries[summary].traces.steps[trace];
        match event {
            Event::Through(crossing, summary, inner) => {
                confidence =
                    confidence.min(crossing.confidence).min(inner.map_or(1.0, |it| of_callee(summary, it).confidence));
            }
            Event::Back(crossing, inner) => {
                let inner = inner.map(|(summary, trace)| of_callee(summary, trace));
                confidence = confidence.min(crossing.confidence).min(inner.map_or(1.0, |it| it.confidence));
                hops = hops.saturating_add(inner.map_or(0, |it| it.hops)).saturating_add(1);
            }
            Event::Start(_) | Event::At(..) => {}
        }
        self.traces.push(Trace { previous: Some(previous), event, hops, confidence })
    }

    fn noted_at(&mut self, mut value: Value<'a>, span: Span, note: Note) -> Value<'a> {
        value.traces_mut().for_each(|trace| *trace = self.trace(*trace, Event::At(span, note)));
        value
    }

    fn noted(&mut self, value: Value<'a>, note: Note) -> Value<'a> {
        self.noted_at(value, self.span(), note)
    }

    fn marked(&self, value: Value<'a>, marks: Marks) -> Value<'a> {
        if marks == Marks::NONE {
            return value;
        }
        value.atoms().iter().filter_map(|&atom| self.with_marks(atom, marks)).collect::<Value<'a>>().with(value.known)
    }

    /// An object keeps its identity even when nothing in it can do harm.
    #[inline]
    fn with_marks(&self, atom: Atom, marks: Marks) -> Option<Atom> {
        if marks == Marks::NONE {
            return Some(atom);
        }
        let atom = Atom { marks: self.policy.then(atom.marks, marks), ..atom };
        (atom.node().is_some() || self.policy.follows(atom.marks)).then_some(atom)
    }

    /// Records that an atom's data gets to `to`.
    fn add_edge(&mut self, atom: Atom, except: Path, to: (Holder, Path), crossing: Option<Crossing>) {
        let from = match atom.origin {
            Origin::Node(node) => match self.nodes[node].base {
                Base::Shared(cell) => (Holder::Cell(cell), self.nodes[node].path.clone()),
                base => (Holder::Input(self.unit, base), self.nodes[node].path.clone()),
            },
            Origin::Source(index) => (Holder::Source(self.function, index), Path::new()),
            Origin::Outlet(unit, index) => (Holder::Outlet(unit, index), Path::new()),
            Origin::Pending => return,
        };
        if let Some(trace) = atom.trace {
            self.edges.push(Edge {
                transfer: Transfer { from, to, mode: atom.mode, marks: atom.marks, except },
                trace,
                crossing,
            });
        }
    }
}
