//! Data that a library keeps between calls: in a database, on a request, or behind a setter.
//!
//! What is written to a table's field, every query of that table may read.
//! A table goes by the name that the code reaches it by. A write whose table the text does not show
//! counts for the same field of every table.

use super::Builder;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Operands, Spot, plain_name, uncopied};
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::rules::Role;

const SOME_TABLE: &str = "";

impl<'a> Builder<'a, '_> {
    fn table(&self, name: &str) -> Cell {
        Cell::Table(self.code.service_of(self.own.function.file), Key::name(&plain_name(name)))
    }

    fn events_cell(&self) -> Cell {
        Cell::Events(self.code.service_of(self.own.function.file))
    }

    pub(super) fn events(&mut self) -> Value<'a> {
        self.heap.shared(self.events_cell()).into()
    }

    fn current_table(&self) -> Option<&'a str> {
        self.table_name(Spot { function: self.own.function, value: self.at }, 0)
    }

    /// A record of the table that the current call is about.
    pub(super) fn stored_record(&mut self) -> Value<'a> {
        let mut record = None;
        for name in self.current_table().into_iter().flat_map(|name| [name, SOME_TABLE]) {
            let table = self.heap.graph.cell(CellRead { cell: self.table(name), key: None });
            self.heap.graph.feed(table, Step::Copy, &mut record);
        }
        self.heap.allocate(Kind::Unknown, record).into()
    }

    pub(super) fn store_record(&mut self, record: &Value<'a>) {
        let name = self.current_table().or_else(|| self.receivers_model());
        let jump = self.heap.graph.jump(self.table(name.unwrap_or(SOME_TABLE)), Sharing::Everything);
        self.heap.connect(record, Step::Record { has_table: name.is_some() }, jump);
    }

    /// The class that the current call's receiver is an instance of, by its type or else by what it is called.
    fn receivers_model(&self) -> Option<&'a str> {
        let (code, body) = (self.code, self.own.body);
        let Op::Call(call) = self.op(self.at) else { return None };
        // With an argument, the receiver is a repository and not the record.
        let has_argument = body.arguments(&body.calls[call]).iter().any(|it| it.kind == ArgumentKind::Positional);
        let receiver = body.calls[call].receiver.filter(|_| !has_argument)?;
        let mut classes = self.meanings(receiver).filter_map(|meaning| match meaning {
            Meaning::Instance(class) => Some(class),
            _ => None,
        });
        let name = match (classes.next(), classes.next(), self.op(receiver)) {
            (Some(class), None, _) => code.class_name(class),
            (None, _, Op::Copy { variable, .. } | Op::Load { variable, .. }) => {
                code.program[self.own.function.file.with(variable)].name.map(|name| &self.own.names[name])
            }
            _ => None,
        };
        name.filter(|name| code.names_leaf_class(name))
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
        let (span, events) = (self.code.program[maker.function].span(maker.value), self.events());
        self.heap.read(&events, Key::place(maker.function.file, span.start))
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

    /// `users` for `db.collection("users").find()`, and `User` for `await User.findOne()` or `new User()`.
    fn table_name(&self, spot: Spot, depth: usize) -> Option<&'a str> {
        let (code, origin) = (self.code, self.code.origin(spot));
        let body = &code.program[origin.function];
        let inner = |value| self.table_name(origin.with(value), depth + 1);
        let name = self.written_name(spot);
        if depth > MAX_LOOKUP_DEPTH {
            return None;
        }
        if let Some(argument) = self.table_argument(origin) {
            return code.text_of(code.origin(origin.with(argument))).or_else(|| inner(argument));
        }
        match body.op(origin.value) {
            _ if name.is_some_and(is_class_name) => name,
            Op::Call(call) => {
                let call = &body.calls[call];
                let class = self.written_name(origin.with(call.callee)).filter(|name| is_class_name(name));
                class.or_else(|| inner(call.receiver?))
            }
            Op::Phi(inputs) => body.operands(inputs).iter().filter(|&&it| it < origin.value).find_map(|&it| inner(it)),
            Op::ReadField { object, .. } => {
                self.written_name(origin.with(object)).filter(|name| is_class_name(name)).or(self.written_name(origin))
            }
            Op::ReadElement { key, .. } => code.text_of(code.origin(origin.with(key))),
            Op::Parameter(_) => None,
            _ => name,
        }
    }

    fn table_argument(&self, call: Spot) -> Option<ValueId> {
        let mut matches = self.library.matches.at(call.function, call.value);
        let place = matches.find_map(|(_, found)| self.code.rules[found.rule].propagator()?.table.as_ref())?;
        let operands = Operands::of(&self.code.program[call.function], call.value);
        operands.select(&place.root, self.code.names(call.function.file)).first().copied()
    }

    fn written_name(&self, spot: Spot) -> Option<&'a str> {
        let (facts, body) = (self.code.program.facts(spot.function.file), &self.code.program[spot.function]);
        let name = |value| match body.op(value) {
            Op::ReadField { name, .. } | Op::Global(name) => Some(name),
            Op::Load { variable, .. } => facts.variables[variable].name,
            _ => None,
        };
        name(uncopied(body, spot.value)).or_else(|| name(spot.value)).map(|name| &facts.names[name])
    }
}

fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
