//! Makes a function's flow graph and facts from its body, its links, its rule matches and its callees' facts.
//!
//! One pass goes through the blocks that constants leave open, each after those that lead to it. It
//! gives every SSA value a [`Value`], keeps the [`Heap`] and the checks that have been passed, and adds
//! an edge wherever data moves. What a loop carries round is learnt at its back edges, and the pass
//! is repeated until that is no news. Nothing here knows what is tainted.

mod arguments;
mod bases;
mod by_instruction;
mod callbacks;
mod calls;
mod captured_checks;
mod checks;
mod choices;
mod conditions;
mod contexts;
mod control;
mod dispatch;
mod effects;
mod errors;
mod exits;
mod formats;
mod instructions;
mod invoke;
mod joins;
mod library;
mod lookups;
mod loops;
mod messages;
mod models;
mod operators;
mod proofs;
mod receivers;
mod shaped_sinks;
mod singletons;
mod sources;
mod stored;
mod stores;
mod tables;
mod templates;
mod text_edits;
mod text_tests;
mod variables;
mod views;
mod writers;

use std::sync::Arc;

use super::code::Code;
use super::graph::*;
use super::heap::{Heap, Value};
use super::matching::{Match, Matched};
use super::rules::Role;
use crate::ir::*;
use crate::link::{Meaning, Typed};
use by_instruction::ByInstruction;
use library::Depth;
pub(super) use library::Library;
pub(super) use tables::declared_statement;

struct Built<'a> {
    graph: Arc<FlowGraph<'a>>,
    facts: FunctionFacts<'a>,
}

/// The function at hand, with what the earlier stages say about it.
struct Subject<'a> {
    function: FunctionRef,
    body: &'a Function,
    names: &'a Names,
    meanings: by_instruction::Meanings<'a>,
    calls: by_instruction::Calls<'a>,
    matches: by_instruction::Matches<'a>,
}

struct Builder<'a, 'l> {
    library: &'l Library<'a>,
    code: &'a Code<'a>,
    own: Subject<'a>,
    context: &'l [(Key, Known<'a>)],
    depth: Depth,
    checked_by_callers: Vec<lookups::ParameterLookup>,

    at: ValueId,
    values: Table<ValueId, Value<'a>>,
    heap: Heap<'a>,
    checks: checks::Checks<'a>,
    control: control::Control<'a>,
    loops: loops::Loops<'a>,
    exits: exits::Exits<'a>,
}

fn build_function<'a>(
    library: &Library<'a>,
    function: FunctionRef,
    context: &[(Key, Known<'a>)],
    depth: Depth,
) -> Built<'a> {
    let mut builder = new_builder(library, function, context, depth);
    builder.run();
    builder.finish()
}

fn new_builder<'a, 'l>(
    library: &'l Library<'a>,
    function: FunctionRef,
    context: &'l [(Key, Known<'a>)],
    depth: Depth,
) -> Builder<'a, 'l> {
    let (code, body) = (library.code, &library.code.program[function]);
    let own = Subject {
        function,
        body,
        names: code.names(function.file),
        meanings: ByInstruction::new(body, code.links[function].all_meanings(), |meaning| meaning.0),
        calls: ByInstruction::new(body, &code.links[function].calls, |call| call.at),
        matches: ByInstruction::new(body, &library.matches[function], |found| found.at),
    };
    Builder {
        library,
        code,
        own,
        context,
        depth,
        checked_by_callers: Vec::new(),
        at: ValueId(0),
        values: vec![Value::default(); body.instructions.len()].into(),
        heap: Heap::new(
            library.policy,
            Some((function, &code.program.facts(function.file).variables)),
            body.instructions.len(),
        ),
        checks: checks::Checks::default(),
        control: control::Control::new(body),
        loops: loops::Loops::default(),
        exits: exits::Exits::default(),
    }
}

impl<'a> Builder<'a, '_> {
    fn run(&mut self) {
        self.run_blocks();
        while self.loops.needs_another_pass() {
            self.restart();
            self.run_blocks();
        }
    }

    fn finish(mut self) -> Built<'a> {
        let facts = self.leave();
        let graph = match self.depth {
            Depth::Full => FlowGraph { dead_blocks: self.control.dead_blocks(), ..self.heap.graph.finish() },
            Depth::Shallow => FlowGraph::default(),
        };
        Built { graph: Arc::new(graph), facts }
    }

    fn restart(&mut self) {
        self.values.rows_mut().fill(Value::default());
        self.heap.restart();
        self.checks.restart();
        self.control.restart();
        self.exits = exits::Exits::default();
    }

    fn start_instruction(&mut self, at: ValueId) {
        self.at = at;
        self.heap.start_instruction(at);
    }

    /// The rules that match an instruction, each with its place among the function's matches.
    fn rules_at(&self, at: ValueId) -> impl Iterator<Item = (u32, &'a Match, &'a Role)> + Clone + use<'a> {
        let (rules, matches) = (self.code.rules, self.own.matches.numbered(at));
        let matches = matches.filter(|(_, found)| found.part == Matched::Instruction);
        matches.map(move |(index, found)| (index, found, &rules[found.rule].role))
    }

    fn meanings(&self, value: ValueId) -> impl Iterator<Item = Meaning> + Clone + use<'a> {
        self.own.meanings.at(value).iter().map(|&(_, meaning)| meaning)
    }

    fn is_typed(&self, typed: Typed) -> bool {
        self.meanings(self.at).any(|meaning| meaning == Meaning::Typed(typed))
    }

    fn is_instance(&self, value: ValueId) -> bool {
        self.meanings(value).any(|meaning| matches!(meaning, Meaning::Instance(_)))
    }

    fn field_key(&self, name: Name) -> Key {
        self.code.field_key(self.own.function.file, &self.own.names[name])
    }

    fn loops_over_keys(&self) -> bool {
        self.code.rules.loops_over_keys(self.code.program.files[self.own.function.file].family)
    }

    fn op(&self, value: ValueId) -> Op {
        self.own.body.op(value)
    }

    fn uncopied(&self, value: ValueId) -> ValueId {
        super::code::uncopied(self.own.body, value)
    }

    fn span(&self) -> Span {
        self.own.body.span(self.at)
    }

    fn noted(&mut self, value: Value<'a>, note: Note) -> Value<'a> {
        self.heap.noted(value, self.span(), note)
    }
}
