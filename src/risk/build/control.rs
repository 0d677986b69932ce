//! Runs the blocks that constants leave open, each after those that lead to it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use super::checks::Passed;
use crate::ir::*;
use crate::risk::graph::*;
use crate::risk::heap::{HeapState, Value};

/// All that differs from block to block.
#[derive(Clone, Default)]
pub(super) struct State<'a> {
    pub heap: HeapState<'a>,
    pub passed: Passed,
}

pub(super) struct Control<'a> {
    pub block: BlockId,
    order: Vec<BlockId>,
    /// From 1. A block that no edge leads to has 0.
    pub positions: Table<BlockId, u32>,
    /// By predecessor. An edge that is never taken, or that closes a loop, has no state.
    pub incoming: Table<BlockId, SmallVec<[Option<State<'a>>; 2]>>,
    pub phi_blocks: FxHashMap<ValueId, BlockId>,
    /// What each handler may catch.
    caught: FxHashMap<BlockId, NodeId>,
    /// The states in which the current block may have thrown so far.
    interrupted: Option<State<'a>>,
    /// A call has ended the current block.
    pub has_stopped: bool,
}

impl Control<'_> {
    pub(super) fn new(body: &Function) -> Self {
        let order = reverse_postorder(body);
        let mut positions: Table<BlockId, u32> = vec![0; body.blocks.len()].into();
        (1..).zip(&order).for_each(|(position, &block)| positions[block] = position);
        let incoming = vec![SmallVec::new(); body.blocks.len()].into();
        let (phi_blocks, caught) = Default::default();
        Self {
            block: BlockId::ENTRY,
            order,
            positions,
            incoming,
            phi_blocks,
            caught,
            interrupted: None,
            has_stopped: false,
        }
    }

    pub(super) fn restart(&mut self) {
        self.incoming.rows_mut().iter_mut().for_each(SmallVec::clear);
        self.caught.clear();
    }

    pub(super) fn dead_blocks(&self) -> Vec<BlockId> {
        self.incoming.iter().skip(1).filter(|(_, states)| states.is_empty()).map(|(id, _)| id).collect()
    }

    pub(super) fn closes_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.positions[from] >= self.positions[to]
    }
}

/// Later blocks are visited first, so that a loop's body comes before what follows the loop.
fn reverse_postorder(body: &Function) -> Vec<BlockId> {
    if body.blocks.len() <= 1 {
        return body.blocks.ids().collect();
    }
    let mut is_seen: Table<BlockId, bool> = vec![false; body.blocks.len()].into();
    let (mut order, mut path) = (Vec::with_capacity(body.blocks.len()), vec![BlockId::ENTRY]);
    is_seen[BlockId::ENTRY] = true;
    while let Some(&block) = path.last() {
        match body.blocks[block].successors().filter(|&next| !is_seen[next]).max() {
            Some(next) => {
                is_seen[next] = true;
                path.push(next);
            }
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    order
}

impl<'a> Builder<'a, '_> {
    pub(super) fn state(&self) -> State<'a> {
        State { heap: self.heap.state().clone(), passed: self.checks.passed.clone() }
    }

    pub(super) fn set_state(&mut self, state: State<'a>) {
        self.heap.set_state(state.heap);
        self.checks.passed = state.passed;
    }

    /// Makes `all` either what it was or `state`.
    pub(super) fn join_into(&mut self, state: State<'a>, all: Option<State<'a>>) -> State<'a> {
        let Some(earlier) = all else { return state };
        let passed = earlier.passed.intersection(&state.passed, |a, b| a.meet(b));
        State { heap: self.heap.join(&earlier.heap, &state.heap), passed }
    }

    pub(super) fn run_blocks(&mut self) {
        for index in 0..self.control.order.len() {
            let block = self.control.order[index];
            (self.control.block, self.heap.position) = (block, index as u32 + 1);
            if block == BlockId::ENTRY || !self.control.incoming[block].is_empty() || self.loops.is_entered_late(block)
            {
                self.enter_block();
                if block == BlockId::ENTRY {
                    self.learn_from_callers();
                }
                self.run_block();
            }
        }
    }

    pub(super) fn phis(&self, block: BlockId) -> impl Iterator<Item = (ValueId, &'a [ValueId])> + use<'a> {
        let body = self.own.body;
        body.blocks[block].values().map_while(move |at| match body.op(at) {
            Op::Phi(inputs) => Some((at, body.operands(inputs))),
            _ => None,
        })
    }

    /// Sets the state and the phis.
    fn enter_block(&mut self) {
        let (block, predecessors) = (self.control.block, self.own.body.predecessors(self.control.block));
        let mut incoming = std::mem::take(&mut self.control.incoming[block]);
        for (state, &from) in incoming.iter_mut().zip(predecessors) {
            state.iter_mut().for_each(|state| self.learn_from_loop(from, state));
        }
        for (at, inputs) in self.phis(block) {
            self.start_instruction(at);
            self.control.phi_blocks.insert(at, block);
            let mut choices = SmallVec::<[Value<'a>; 2]>::new();
            for ((&input, &from), state) in inputs.iter().zip(predecessors).zip(&incoming) {
                if let Some(state) = state {
                    self.set_state(state.clone());
                    choices.push(self.phi_input(input, from, block));
                }
            }
            self.note_choice(&choices);
            let mut joined = None;
            choices.into_iter().for_each(|choice| choice.join_into(&mut joined));
            self.values[at] = joined.unwrap_or_default();
        }
        let joined = incoming.iter().flatten().fold(None, |all, state| Some(self.join_into(state.clone(), all)));
        self.set_state(joined.unwrap_or_default());
        // Only their checks are asked for again, and each heap may hold a copy of a large object.
        incoming.iter_mut().flatten().for_each(|state| state.heap = HeapState::default());
        self.control.incoming[block] = incoming;
        if predecessors.iter().any(|&from| self.control.closes_loop(from, block)) {
            self.enter_loop();
        }
        for (at, _) in self.phis(block) {
            let value = std::mem::take(&mut self.values[at]);
            self.values[at] = self.heap.compact(value);
        }
    }

    pub(super) fn phi_input(&mut self, input: ValueId, from: BlockId, to: BlockId) -> Value<'a> {
        // `a && b` gives `a` only when that is empty.
        if self.truth_on_edge(input, from, to) == Some(false) {
            self.values[input].known.into()
        } else {
            self.operand(input)
        }
    }

    /// What taking an edge shows about the value that its branch tests.
    pub(super) fn truth_on_edge(&self, value: ValueId, from: BlockId, to: BlockId) -> Option<bool> {
        let Block { exit: Exit::Branch { condition, then, otherwise }, handler, .. } = self.own.body.blocks[from]
        else {
            return None;
        };
        (then != otherwise && self.uncopied(condition) == self.uncopied(value) && handler != Some(to))
            .then_some(to == then)
    }

    fn run_block(&mut self) {
        let block = &self.own.body.blocks[self.control.block];
        self.control.has_stopped = false;
        for at in block.values().skip(self.phis(self.control.block).count()) {
            self.start_instruction(at);
            let value = self.evaluate();
            self.values[at] = self.heap.compact(value);
            if self.control.has_stopped {
                break;
            }
        }
        let mut outgoing: SmallVec<[(BlockId, State<'a>); 3]> = SmallVec::new();
        match block.exit {
            _ if self.control.has_stopped => self.throw(&Value::default()),
            Exit::Goto(target) => outgoing.push((target, self.state())),
            Exit::Fork(first, second) => outgoing.extend([first, second].map(|target| (target, self.state()))),
            Exit::Branch { condition, then, otherwise } => {
                let known = self.values[condition].known.truth();
                for (target, truth) in [(then, true), (otherwise, false)] {
                    if known.is_none_or(|known| known == truth) {
                        outgoing.push((target, State { passed: self.passed_where(condition, truth), ..self.state() }));
                    }
                }
            }
            Exit::Return { value, span } => self.return_value(value, span),
            Exit::Throw { value, span } => {
                let value = self.as_thrown(value);
                let value = self.heap.noted(value, span, Note::Thrown);
                self.throw(&value);
            }
        }
        if let Some(handler) = block.handler {
            self.may_throw();
            outgoing.extend(self.control.interrupted.take().map(|state| (handler, state)));
        }
        outgoing.into_iter().for_each(|(target, state)| self.take_edge(target, state));
    }

    fn take_edge(&mut self, target: BlockId, state: State<'a>) {
        let predecessors = self.own.body.predecessors(target);
        let Ok(position) = predecessors.binary_search(&self.control.block) else { return };
        if self.control.closes_loop(self.control.block, target) {
            self.set_state(state);
            return self.close_loop(target, position);
        }
        self.control.incoming[target].resize(predecessors.len(), None);
        let earlier = self.control.incoming[target][position].take();
        self.control.incoming[target][position] = Some(self.join_into(state, earlier));
    }

    fn handler(&self) -> Option<BlockId> {
        self.own.body.blocks[self.control.block].handler
    }

    /// Lets the handler see the state as it is now.
    pub(super) fn may_throw(&mut self) {
        if self.handler().is_some() {
            let earlier = self.control.interrupted.take();
            self.control.interrupted = Some(self.join_into(self.state(), earlier));
        }
    }

    pub(super) fn caught_at(&mut self, handler: BlockId) -> NodeId {
        *self.control.caught.entry(handler).or_insert_with(|| self.heap.graph.node())
    }

    /// Where what is thrown here goes.
    pub(super) fn thrown_node(&mut self) -> NodeId {
        match self.handler() {
            Some(handler) => self.caught_at(handler),
            None => self.uncaught_node(),
        }
    }

    fn throw(&mut self, value: &Value<'a>) {
        let thrown = self.thrown_node();
        self.heap.connect(value, Step::Copy, Target::Node(thrown));
        if self.handler().is_none() {
            self.leave_by_throwing();
        }
    }
}
