//! What goes round a loop.
//!
//! At a loop's head, each phi and each part of an older object that the loop changes gets a *carrier*:
//! a node that the back edges feed. Objects from before the loop keep their identity as they go
//! round; those that a turn has made go round as data.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Builder;
use super::checks::{Check, Shown, Subject, SubjectId};
use super::control::State;
use crate::ir::*;
use crate::risk::graph::*;
use crate::risk::heap::{Change, ObjectId, Part, Slot, Value, Write};
use crate::risk::limits::{MAX_CARRIED_DEPTH, PASSES_BEFORE_WIDENING};
use crate::risk::marks::Marks;
use crate::risk::rules::Role;
use crate::risk::text::Facts;

#[derive(Default)]
pub(super) struct Loops<'a> {
    by_head: FxHashMap<BlockId, Loop<'a>>,
    passes: u32,
    has_grown: bool,
}

/// All but `entry`, `turns` and the carriers' nodes outlasts a pass, and only grows.
#[derive(Default)]
struct Loop<'a> {
    phis: BTreeMap<ValueId, Carried<'a>>,
    slots: BTreeMap<(ObjectId, Slot), Carried<'a>>,
    /// The checks that a turn may undo.
    undone: Vec<SubjectId>,
    /// A jump from below is the only way in.
    is_entered_late: bool,
    entry: Option<State<'a>>,
    /// The states in which the back edges have been taken.
    turns: Vec<State<'a>>,
}

#[derive(Default)]
struct Carried<'a> {
    /// The older objects, and what is known in every turn.
    objects: Value<'a>,
    has_data: bool,
    keys: ChangedKeys,
    node: Option<NodeId>,
}

impl Loops<'_> {
    pub(super) fn needs_another_pass(&mut self) -> bool {
        self.passes += 1;
        self.by_head.values_mut().for_each(|it| (it.entry, it.turns) = (None, Vec::new()));
        std::mem::take(&mut self.has_grown)
    }

    pub(super) fn is_entered_late(&self, head: BlockId) -> bool {
        self.by_head.get(&head).is_some_and(|it| it.is_entered_late)
    }

    fn widens(&self) -> bool {
        self.passes >= PASSES_BEFORE_WIDENING
    }
}

impl<'a> Builder<'a, '_> {
    /// Adds to the current block's phis and state what earlier passes saw coming round.
    pub(super) fn enter_loop(&mut self) {
        let head = self.control.block;
        let mut own = self.loops.by_head.remove(&head).unwrap_or_default();
        self.heap.epoch += 1;
        for (&phi, carried) in &mut own.phis {
            if self.loops.widens() {
                (carried.has_data, carried.objects.known) = (true, Known::Nothing);
            }
            let mut value = Some(std::mem::take(&mut self.values[phi]));
            self.carrier(carried).join_into(&mut value);
            self.values[phi] = value.unwrap_or_default();
        }
        for (&(object, slot), carried) in &mut own.slots {
            match slot {
                Slot::Length => self.heap.forget_length(object),
                Slot::Added => {
                    let node = *carried.node.insert(self.heap.graph.node());
                    self.heap.add_change(object, Change { node, keys: carried.keys });
                }
                Slot::Field(key) => {
                    let value = self.carrier(carried);
                    match key {
                        Key::ELEMENT => self.heap.push_any_number(&object.into(), &value, key),
                        _ => self.heap.write(&object.into(), key, &value, Write::Add),
                    }
                }
            }
        }
        own.undone.iter().for_each(|subject| *self.checks.passed.slot(subject.0) = None);
        own.entry = Some(self.state());
        self.loops.by_head.insert(head, own);
    }

    fn carrier(&mut self, carried: &mut Carried<'a>) -> Value<'a> {
        let mut value = carried.objects.clone();
        carried.node = carried.has_data.then(|| self.heap.graph.node());
        if carried.has_data {
            let is_text = value.known.is_text();
            value.include(&if is_text {
                carried.node.into()
            } else {
                self.heap.allocate(Kind::Unknown, carried.node).into()
            });
        }
        value
    }

    /// Takes the back edge that is the head's predecessor at `position`.
    pub(super) fn close_loop(&mut self, head: BlockId, position: usize) {
        self.publish_cells();
        let mut own = self.loops.by_head.remove(&head).unwrap_or_default();
        match own.entry.clone() {
            Some(entry) => {
                self.carry_phis(&mut own, head, position);
                self.carry_heap(&mut own, head, &entry);
                let known = own.undone.len();
                entry.passed.differences(&self.checks.passed, |subject, before, now| {
                    let is_undone = before.is_some_and(|before| now.is_none_or(|now| !now.implies(before)));
                    own.undone.extend(is_undone.then_some(SubjectId(subject)));
                });
                self.loops.has_grown |= own.undone.len() > known;
                own.turns.push(self.state());
            }
            None => (own.is_entered_late, self.loops.has_grown) = (true, true),
        }
        self.loops.by_head.insert(head, own);
    }

    fn carry_phis(&mut self, own: &mut Loop<'a>, head: BlockId, position: usize) {
        for (phi, inputs) in self.phis(head) {
            let (value, at_head) =
                (self.phi_input(inputs[position], self.control.block, head), self.values[phi].clone());
            let carried = own.phis.entry(phi).or_default();
            carried.objects.known = at_head.known.join(value.known);
            self.loops.has_grown |= carried.objects.known != at_head.known;
            self.carry(carried, &value, &at_head, head);
        }
    }

    fn carry_heap(&mut self, own: &mut Loop<'a>, head: BlockId, entry: &State<'a>) {
        let known = own.slots.len();
        for (object, slot) in self.heap.slots_changed_since(&entry.heap) {
            if self.heap.is_older_than(object, self.control.positions[head]) {
                own.slots.entry((object, slot)).or_default();
            }
        }
        self.loops.has_grown |= own.slots.len() > known;
        for (&(object, slot), carried) in &mut own.slots {
            match (slot, self.heap.added(object)) {
                (Slot::Field(key), _) => {
                    let (value, at_head) = (self.heap.written(object, key), entry.heap.written(object, key));
                    self.carry(carried, &value, &at_head, head);
                }
                (Slot::Added, Some(Change { node, keys })) => {
                    self.loops.has_grown |= carried.keys.union(keys) != carried.keys;
                    carried.keys = carried.keys.union(keys);
                    carried.node.into_iter().for_each(|to| self.heap.graph.connect(node, Step::Copy, Target::Node(to)));
                }
                _ => {}
            }
        }
    }

    fn carry(&mut self, carried: &mut Carried<'a>, value: &Value<'a>, at_head: &Value<'a>, head: BlockId) {
        let mut data = Value::default();
        for &part in value.parts() {
            let is_older = |object| self.heap.is_older_than(object, self.control.positions[head]);
            let is_there = at_head.parts().contains(&part) || carried.objects.parts().contains(&part);
            match part.object().map(|object| (is_older(object), self.heap.depth(object))) {
                None | Some((true, _)) if is_there => {}
                Some((true, ..=MAX_CARRIED_DEPTH)) if !self.loops.widens() => {
                    carried.objects.insert(Part { trail: None, ..part });
                    self.loops.has_grown = true;
                }
                _ => data.insert(part),
            }
        }
        match carried.node {
            Some(node) => self.heap.connect(&data, Step::Copy, Target::Node(node)),
            None if !data.is_empty() => (carried.has_data, self.loops.has_grown) = (true, true),
            None => {}
        }
    }

    /// A loop that goes on only after checking each element has checked the collection when it runs out.
    /// One over constants has also run at least once, so the checks that every turn passed hold.
    pub(super) fn learn_from_loop(&mut self, head: BlockId, state: &mut State<'a>) {
        let Some((element, collection)) = self.element_of_finished_loop(head) else { return };
        let Some((first, others)) = self.loops.by_head.get(&head).and_then(|it| it.turns.split_first()) else { return };
        let passed = others.iter().fold(first.passed.clone(), |all, it| all.intersection(&it.passed, Check::meet));
        if !self.code.constant_elements(self.spot(collection)).is_empty() {
            state.passed = passed;
        } else if let Some(check) = self
            .checks
            .among(&passed, Subject::Value(element))
            .filter(|check| check.marks.facts().contains(Facts::CHARACTER) || !self.is_looked_into(element, collection))
        {
            let (check, mut shown) = (check.clone().map(Marks::of_sequence), Shown::new());
            self.set_state(state.clone());
            self.clear_value(collection, &[], check, &mut shown);
            super::checks::learn(&mut state.passed, &shown);
        }
    }

    /// The element and the collection, if the current block is where a loop with this head runs out.
    fn element_of_finished_loop(&self, head: BlockId) -> Option<(ValueId, ValueId)> {
        let (Exit::Fork(turn, end) | Exit::Branch { then: turn, otherwise: end, .. }) = self.own.body.blocks[head].exit
        else {
            return None;
        };
        self.loops.by_head.get(&head).filter(|_| end == self.control.block)?;
        let counts = |index: ValueId| self.control.phi_blocks.get(&self.uncopied(index)) == Some(&head);
        self.own.body.blocks[turn].values().find_map(|at| {
            let by_index = || self.indexed(at).filter(|&(_, index)| counts(index)).map(|(text, _)| text);
            Some((at, self.code.collection_of(self.spot(at)).or_else(by_index)?))
        })
    }

    /// A loop may give only a map's keys, which say nothing of what is read by key or by a method.
    fn is_looked_into(&self, element: ValueId, collection: ValueId) -> bool {
        let collection = self.uncopied(collection);
        let is_of_text = |role: &Role| match role {
            Role::Propagator(model) => model.marks.is_some(),
            _ => matches!(role, Role::Guard(_) | Role::Edit(_)),
        };
        let looks_into = |at| match self.op(at) {
            Op::ReadElement { object, .. } => self.uncopied(object) == collection,
            Op::Call(call) => {
                self.own.body.calls[call].receiver.is_some_and(|it| self.uncopied(it) == collection)
                    && !self.rules_at(at).any(|(.., role)| is_of_text(role))
            }
            _ => false,
        };
        self.loops_over_keys()
            && matches!(self.op(element), Op::Unary { .. })
            && self.own.body.instructions.ids().any(looks_into)
    }
}
