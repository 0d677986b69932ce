//! Data that a library keeps between calls: on a request, or behind a setter.

use super::Builder;
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::rules::Role;

impl<'a> Builder<'a, '_> {
    fn events_cell(&self) -> Cell {
        Cell::Events(self.code.service_of(self.own.function.file))
    }

    pub(super) fn events(&mut self) -> Value<'a> {
        self.heap.shared(self.events_cell()).into()
    }

    /// The state of the call that returned the current callee, or else of the current call.
    pub(super) fn state_of_maker(&mut self) -> Value<'a> {
        let mut maker = Spot { function: self.own.function, value: self.at };
        if let Op::Call(call) = self.op(self.at)
            && let callee = self.code.origin(maker.with(self.own.body.calls[call].callee))
            && let Op::ReadElement { object, .. } = self.code.op(callee)
        {
            maker = self.code.origin(callee.with(object));
        }
        let span = self.code.program[maker.function].span(maker.value);
        let states: Value<'a> = self.heap.shared(Cell::States(self.code.service_of(self.own.function.file))).into();
        self.heap.read(&states, Key::place(maker.function.file, span.start))
    }

    /// Carries out the `shares` of the rules that match a field's read, which gave `read`, or its write.
    pub(super) fn share_field(&mut self, op: Op, read: &mut Value<'a>) {
        let (Op::ReadField { name, .. } | Op::WriteField { name, .. }) = op else { return };
        let is_shared = |role: &Role| matches!(role, Role::Propagator(model) if !model.shares.is_empty());
        let Some((_, found, _)) = self.rules_at(self.at).find(|(.., role)| is_shared(role)) else { return };
        let key = Key::name(&format!("{} {}", self.code.rules[found.rule].id, &self.own.names[name]));
        if let Op::WriteField { value, .. } = op {
            let (events, value) = (self.events(), self.operand(value));
            let value = self.noted(value, Note::Stored(Some(name)));
            return self.heap.write(&events, key, &value, Write::Add);
        }
        let left = self.cell_value(self.events_cell(), key);
        read.include(&self.noted(left, Note::Loaded(Some(name))));
    }
}
