//! Runs the blocks, earliest first, so that each loop settles before the code after it is seen.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Interpreter;
use crate::ir::*;
use crate::risk::code::uncopied;
use crate::risk::domain::*;
use crate::risk::limits::{MAX_JOINED_FIELDS, MAX_LOOP_TURNS};

pub(super) struct Flow<'a> {
    blocks: Table<BlockId, Progress<'a>>,
    next: usize,
    /// What each handler may catch.
    pub caught: FxHashMap<BlockId, Value<'a>>,
    /// What leaves the function as an exception, and the state in which it does.
    pub thrown: Value<'a>,
    pub state_when_thrown: Option<State<'a>>,
    /// The states in which the current block may have thrown so far.
    interrupted: Option<State<'a>>,
    /// A call has ended the current block.
    pub has_stopped: bool,
    pub phi_blocks: FxHashMap<ValueId, BlockId>,
}

#[derive(Clone, Default)]
struct Progress<'a> {
    /// By predecessor. An edge that is never taken has none.
    incoming: SmallVec<[Option<State<'a>>; 2]>,
    /// For the head of a loop, the state that it last started in.
    entry: Option<State<'a>>,
    work: Work,
    turns: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    #[default]
    None,
    IfChanged,
    Run,
}

impl<'a> Flow<'a> {
    pub(super) fn new(body: &Function) -> Self {
        let mut blocks: Table<BlockId, Progress<'a>> = vec![Progress::default(); body.blocks.len()].into();
        blocks.rows_mut().iter_mut().take(1).for_each(|entry| entry.work = Work::Run);
        Self {
            blocks,
            next: 0,
            caught: FxHashMap::default(),
            thrown: Value::default(),
            state_when_thrown: None,
            interrupted: None,
            has_stopped: false,
            phi_blocks: FxHashMap::default(),
        }
    }

    pub(super) fn incoming(&self, block: BlockId) -> &[Option<State<'a>>] {
        &self.blocks[block].incoming
    }

    pub(super) fn dead_blocks(&self) -> Vec<BlockId> {
        self.blocks.iter().skip(1).filter(|(_, progress)| progress.incoming.is_empty()).map(|(id, _)| id).collect()
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn run_blocks(&mut self) {
        while self.flow.next < self.body.blocks.len() {
            self.block = BlockId::from_index(self.flow.next);
            self.flow.next += 1;
            let work = std::mem::take(&mut self.flow.blocks[self.block].work);
            if work != Work::None && (self.enter_block() || work == Work::Run) {
                self.run_block();
            }
        }
    }

    /// Sets the state and the phis. Returns whether they differ from the last time.
    fn enter_block(&mut self) -> bool {
        let (id, predecessors) = (self.block, self.body.predecessors(self.block));
        let mut incoming = self.flow.blocks[id].incoming.clone();
        for (state, &from) in incoming.iter_mut().zip(predecessors) {
            if state.as_ref().is_some_and(|state| self.learn_from_loop(from, state)) {
                *state = Some(self.state.clone());
                self.flow.blocks[id].incoming[predecessors.partition_point(|&it| it < from)] = state.clone();
            }
        }
        let before = self.flow.blocks[id].entry.take();
        let mut has_changed = false;
        for at in self.body.blocks[id].values() {
            let Op::Phi(inputs) = self.body.op(at) else { break };
            self.at = at;
            self.flow.phi_blocks.insert(at, id);
            let mut joined = before.is_some().then(|| self.values[at].clone());
            for ((&input, &from), state) in self.body.operands(inputs).iter().zip(predecessors).zip(&incoming) {
                let Some(state) = state else { continue };
                self.state = state.clone();
                // `a && b` gives `a` only when that is empty.
                let is_falsy = self.truth_on_edge(input, from, id) == Some(false);
                let value = if is_falsy { self.values[input].known.into() } else { self.operand(input) };
                value.join_into(&mut joined);
                joined = joined.map(|joined| self.bounded(joined));
            }
            let joined = joined.unwrap_or_default();
            if joined.is_live() {
                self.note_gate(self.body.operands(inputs));
            }
            has_changed |= joined != self.values[at];
            self.values[at] = joined;
        }
        let states = before.iter().chain(incoming.iter().flatten()).cloned();
        self.state = states.reduce(|all, state| self.join_states(&all, &state)).unwrap_or_default();
        if predecessors.last().is_some_and(|&last| last >= id) {
            has_changed |= before.is_none_or(|before| before != self.state);
            self.flow.blocks[id].entry = Some(self.state.clone());
        }
        has_changed
    }

    /// What taking an edge shows about the value that its branch tests.
    pub(super) fn truth_on_edge(&self, value: ValueId, from: BlockId, to: BlockId) -> Option<bool> {
        let Exit::Branch { condition, then, otherwise } = self.body.blocks[from].exit else { return None };
        let is_tested = then != otherwise && uncopied(self.body, condition) == uncopied(self.body, value);
        (is_tested && self.body.blocks[from].handler != Some(to)).then_some(to == then)
    }

    fn run_block(&mut self) {
        let block = &self.body.blocks[self.block];
        self.flow.has_stopped = false;
        for at in block.values().filter(|&at| !matches!(self.body.op(at), Op::Phi(_))) {
            self.at = at;
            let value = self.evaluate();
            self.values[at] = self.bounded(value);
            if self.flow.has_stopped {
                break;
            }
        }
        let mut outgoing: SmallVec<[(BlockId, State<'a>); 3]> = SmallVec::new();
        match block.exit {
            _ if self.flow.has_stopped => self.raise(Value::default(), true),
            Exit::Goto(target) => outgoing.push((target, self.state.clone())),
            Exit::Fork(first, second) => outgoing.extend([first, second].map(|target| (target, self.state.clone()))),
            Exit::Branch { condition, then, otherwise } => {
                let known = self.values[condition].known.truth();
                for (target, truth) in [(then, true), (otherwise, false)] {
                    if known.is_none_or(|known| known == truth) {
                        outgoing.push((target, self.state_where(condition, truth)));
                    }
                }
            }
            Exit::Return { .. } => _ = self.returns.insert(self.block, self.state.clone()),
            Exit::Throw { value, span } => {
                let value = self.operand(value);
                let value = self.noted_at(value, span, Note::Thrown);
                self.raise(value, true);
            }
        }
        if let Some(handler) = block.handler {
            self.may_throw();
            outgoing.extend(self.flow.interrupted.take().map(|state| (handler, state)));
        }
        while let Some((target, mut state)) = outgoing.pop() {
            while let Some(same) = outgoing.iter().position(|other| other.0 == target) {
                state = self.join_states(&outgoing.remove(same).1, &state);
            }
            self.take_edge(target, state);
        }
    }

    fn take_edge(&mut self, target: BlockId, state: State<'a>) {
        let predecessors = self.body.predecessors(target);
        let Ok(position) = predecessors.binary_search(&self.block) else { return };
        let progress = &mut self.flow.blocks[target];
        progress.incoming.resize(predecessors.len(), None);
        let is_new = progress.incoming[position].replace(state).is_none();
        if target > self.block || (is_new && progress.entry.is_none()) {
            progress.work = Work::Run;
            progress.turns = 0;
        } else if progress.turns < MAX_LOOP_TURNS {
            progress.work = progress.work.max(Work::IfChanged);
            progress.turns += 1;
        } else {
            self.is_widened = true;
            return;
        }
        self.flow.next = self.flow.next.min(target.index());
    }

    /// Lets the handler see the state as it is now.
    pub(super) fn may_throw(&mut self) {
        if self.body.blocks[self.block].handler.is_some() {
            let (earlier, state) = (self.flow.interrupted.take(), self.state.clone());
            self.flow.interrupted = Some(earlier.map_or(state.clone(), |earlier| self.join_states(&earlier, &state)));
        }
    }

    pub(super) fn raise(&mut self, value: Value<'a>, is_certain: bool) {
        if !is_certain && !self.holds_taint(&value) {
            return;
        }
        if let Some(handler) = self.body.blocks[self.block].handler {
            let mut caught = self.flow.caught.remove(&handler).unwrap_or_default();
            caught.add(&value);
            let caught = self.bounded(caught);
            self.flow.caught.insert(handler, caught);
            return self.may_throw();
        }
        if self.holds_taint(&value) {
            let mut thrown = std::mem::take(&mut self.flow.thrown);
            thrown.add(&value);
            self.flow.thrown = self.bounded(thrown);
        }
        let (earlier, state) = (self.flow.state_when_thrown.take(), self.state.clone());
        self.flow.state_when_thrown = Some(earlier.map_or(state.clone(), |earlier| self.join_states(&earlier, &state)));
    }

    pub(super) fn join_states(&mut self, a: &State<'a>, b: &State<'a>) -> State<'a> {
        let facts = a.facts.intersection(&b.facts, |a, b| Fact { marks: a.marks & b.marks, ..*b });
        let heap = a.heap.join(&b.heap, |node, a, b| match (a, b) {
            // An object of the function's own making is simply not there on the other path.
            (Some(only), None) | (None, Some(only)) if !self.nodes[NodeId(node)].base.is_outer() => Some(only.clone()),
            _ => {
                let nothing = Object::default();
                Some(Rc::new(self.join_objects(NodeId(node), a.map_or(&nothing, |a| a), b.map_or(&nothing, |b| b))))
            }
        });
        State { heap, facts }
    }

    fn join_objects(&mut self, node: NodeId, a: &Object<'a>, b: &Object<'a>) -> Object<'a> {
        let keys = super::sorted(a.fields.iter().chain(&b.fields).map(|field| field.0).collect());
        let join = |key| {
            let mut value = Value::default();
            for side in [a, b] {
                match side.get(key) {
                    Some(written) => value.add(written),
                    None if key.accumulates() => {}
                    None => value.absorb(self.unwritten(node, Some(side), key, None, 0)),
                }
            }
            self.spend(1 + value.atoms().len());
            (key, self.bounded(value))
        };
        let length = a.length.filter(|_| a.length == b.length);
        let mut joined = Object { fields: keys.into_iter().map(join).collect(), length };
        if joined.fields.len() > MAX_JOINED_FIELDS {
            self.merge_fields_not_in(a, &mut joined);
        }
        joined
    }

    /// The fields that are new since `earlier` may now be any, as when a full object is written to.
    fn merge_fields_not_in(&mut self, earlier: &Object<'a>, object: &mut Object<'a>) {
        let is_new = |&mut (key, _): &mut (Key, _)| key.is_element() && (key == Key::ANY || earlier.get(key).is_none());
        let mut any = Value::default();
        object.fields.extract_if(.., is_new).for_each(|(_, value)| any.absorb(value));
        self.is_widened |= any.is_live();
        (*object.slot(Key::ANY), object.length) = (self.bounded(any), None);
    }
}
