//! Data that a library keeps between calls: in a database, on a request, or behind a setter.
//!
//! What is written to a table's field, every query of that table may read.
//! A table goes by the name that the code reaches it by. A write whose table the text does not show
//! counts for the same field of every table.

use super::Interpreter;
use super::calls::RECORD;
use super::contents::Leaf;
use super::memory::Write;
use crate::ir::*;
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::domain::*;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::Role;

const SOME_TABLE: &str = "";

impl<'a> Interpreter<'a, '_> {
    /// A record of the table that the current call is about.
    pub(super) fn stored_record(&mut self) -> Value<'a> {
        let record = self.allocate(RECORD, Kind::Unknown);
        let Some(name) = self.table_name(Spot { function: self.function, value: self.at }, 0) else { return record };
        for name in [name, SOME_TABLE] {
            let table = self.root_value(Base::Shared(table(name)));
            self.merge(&record, &table);
        }
        record
    }

    pub(super) fn store_record(&mut self, record: &Value<'a>) {
        let name = self.table_name(Spot { function: self.function, value: self.at }, 0);
        let table = table(name.unwrap_or(SOME_TABLE));
        let Op::Call(call) = self.body.op(self.at) else { return };
        let note = Note::Passed(self.body.calls[call].callee_span);
        let (mut parts, mut unlisted) = (Vec::new(), record.clone());
        for object in record.nodes().filter_map(|node| self.object(node)) {
            for (key, value) in object.fields.iter().filter(|field| !field.0.is_hidden()) {
                match *key {
                    Key::MERGED => unlisted.add(value),
                    key if key.is_name() => parts.push((key, self.data_in(value))),
                    _ => parts.extend(name.map(|_| (Key::ANY, self.data_in(value)))),
                }
            }
        }
        for &atom in unlisted.atoms().iter().filter(|atom| atom.is_live()) {
            let (value, node) = (Value::from(atom), atom.node());
            // What was read from the database and is only written back is no news.
            if node.is_some_and(|it| matches!(self.nodes[it].base, Base::Shared(Cell::Stored(_)))) {
                continue;
            }
            if name.is_some() {
                parts.push((if node.is_some() { Key::MERGED } else { Key::ANY }, value));
                continue;
            }
            let paths = self.live_paths(&Leaf { path: Path::new(), atom, except: Path::new() }, 1);
            for field in paths.into_iter().flatten().filter(|key| key.is_name()) {
                parts.push((field, self.read(&value, field)));
            }
        }
        // Each field is published alone, since a wide record as a whole would be widened.
        for (key, data) in parts {
            let data = self.noted(self.marked(data, Marks::TEXT), note);
            let path: Path = (key != Key::MERGED).then_some(key).into_iter().collect();
            for &atom in data.atoms().iter().filter(|atom| atom.is_live() && !atom.marks.contains(Marks::VAGUE)) {
                let paths = self.live_paths(&Leaf { path: path.clone(), atom, except: Path::new() }, 1);
                self.cells_written.extend(paths.into_iter().map(|path| (table, path)));
                self.add_edge(atom, Path::new(), (Holder::Cell(table), path.clone()), None);
            }
            self.is_widened |= data.atoms().iter().any(|atom| atom.marks.contains(Marks::VAGUE));
        }
    }

    /// The state of the call that returned the current callee, or else of the current call.
    pub(super) fn state_of_maker(&mut self) -> Value<'a> {
        let mut maker = Spot { function: self.function, value: self.at };
        if let Op::Call(call) = self.body.op(self.at)
            && let callee = self.code.origin(maker.with(self.body.calls[call].callee))
            && let Op::ReadElement { object, .. } = self.code.op(callee)
        {
            maker = self.code.origin(callee.with(object));
        }
        let (path, span) =
            (&self.code.program.files[maker.function.file].path, self.code.program[maker.function].span(maker.value));
        self.publish_globals();
        let shared = self.root_value(Base::Shared(Cell::Events));
        self.read(&shared, Key::name(&format!("{path}:{}", span.start)))
    }

    /// Carries out the `shares` of the rules that match a field's read, which gave `read`, or its write.
    pub(super) fn share_field(&mut self, op: Op, read: &mut Value<'a>) {
        let (Op::ReadField { name, .. } | Op::WriteField { name, .. }) = op else { return };
        let is_shared = |role: &Role| matches!(role, Role::Propagator(model) if !model.shares.is_empty());
        let Some((_, found, _)) = self.rules_at(self.at).find(|(.., role)| is_shared(role)) else { return };
        let key = Key::name(&format!("{} {}", self.code.rules[found.rule].id, &self.names[name]));
        let shared = self.root_value(Base::Shared(Cell::Events));
        if let Op::WriteField { value, .. } = op {
            let value = self.operand(value);
            let value = self.noted(value, Note::Stored(Some(name)));
            return self.write(&shared, key, &value, Write::Add);
        }
        let left = self.read(&shared, key);
        if self.holds_taint(&left) {
            read.add(&self.noted(left, Note::Loaded(Some(name))));
        }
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
        let mut matches = self.knowledge.matches.at(call.function, call.value);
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

fn table(name: &str) -> Cell {
    Cell::Stored(Key::name(&name.to_lowercase()))
}

fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
