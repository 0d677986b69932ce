//! What each instruction does.

use super::memory::Write;
use super::{Interpreter, START};
use crate::ir::*;
use crate::link::{SiteKind, Typed};
use crate::risk::domain::*;
use crate::risk::marks::Marks;
use crate::risk::rules::{Accepts, Role, Sink};

impl<'a> Interpreter<'a, '_> {
    pub(super) fn evaluate(&mut self) -> Value<'a> {
        let op = self.body.op(self.at);
        let mut value = self.operation(op);
        self.share_field(op, &mut value);
        if !matches!(
            op,
            Op::Parameter(_)
                | Op::Load { .. }
                | Op::Global(_)
                | Op::Import(_)
                | Op::ReadField { .. }
                | Op::ReadElement { .. }
                | Op::Unary { .. }
                | Op::Call(_)
        ) {
            return value;
        }
        let mut source = None;
        for (index, found, role) in self.rules_at(self.at) {
            match role {
                Role::Source(rule, _) if !rule.fills.is_empty() => {
                    let data = Atom {
                        origin: Origin::Source(index),
                        mode: Mode::Deep,
                        marks: Marks::NONE,
                        trace: Some(START),
                    };
                    self.fill(&rule.fills, &data.into());
                }
                Role::Sanitizer(sanitizer) => value = self.sanitized(&value, sanitizer.clears.without(found.spares)),
                Role::Source(..) if source.is_none_or(|(_, best)| found.confidence > best) => {
                    source = Some((index, found.confidence))
                }
                _ => {}
            }
        }
        if let Some((index, _)) = source {
            value.insert(Atom {
                origin: Origin::Source(index),
                mode: Mode::Deep,
                marks: Marks::NONE,
                trace: Some(START),
            });
            value.known = Known::Nothing;
        }
        if value.is_live() && self.typed() == Some(Typed::Number) {
            value = self.converted(&value).with(value.known);
        }
        if matches!(op, Op::Call(_))
            && value.nodes().next().is_none()
            && !value.known.is_constant()
            && !value.known.is_text()
        {
            let is_made = matches!(op, Op::Call(call) if self.body.calls[call].kind == CallKind::New);
            let object =
                if is_made { self.root_value(Base::Site(self.at, 0)) } else { self.allocate(0, Kind::Unknown) };
            value.include(&object);
        }
        self.checked_again(value)
    }

    pub(super) fn sanitized(&mut self, value: &Value<'a>, clears: Marks) -> Value<'a> {
        let data = self.marked(self.data_in(value), clears);
        self.noted(data, Note::Sanitized(clears))
    }

    pub(super) fn constant(&self, constant: InFile<Constant>) -> Known<'a> {
        match constant.id {
            Constant::Null => Known::Null,
            Constant::Boolean(truth) => Known::Boolean(truth),
            Constant::Integer(number) => Known::Integer(number.into()),
            Constant::String(text) => Known::Text(&self.code.names(constant.file)[text]),
            Constant::Number | Constant::Pattern(_) => Known::Nothing,
        }
    }

    fn operation(&mut self, op: Op) -> Value<'a> {
        let file = self.function.file;
        match op {
            Op::Constant(constant) => self.constant(file.with(constant)).into(),
            Op::Parameter(index) => match self.in_context(Base::Parameter(index)) {
                Known::SameAs(earlier) => self.root_value(Base::Parameter(earlier)),
                known => self.root_value(Base::Parameter(index)).with(known),
            },
            Op::Receiver | Op::Super(_) => self.root_value(Base::Receiver),
            Op::Phi(_) => unreachable!("phis are set when a block is entered"),
            Op::Copy { variable, value } => self.assigned(variable, value),
            Op::Store { variable, value } => {
                let value = self.assigned(variable, value);
                self.forget_checks_on(Self::variable_expression(variable));
                self.store(file.with(variable), &value);
                value
            }
            Op::Load { variable, known: Some(known) } => self.load_known(variable, known),
            Op::Load { .. } | Op::Global(_) | Op::Import(_) => self.named_value().unwrap_or_default(),
            Op::Cast { value, .. } => self.operand(value),
            Op::Unary { operator, value } => self.unary(operator, value),
            Op::Binary { operator, left, right } => self.binary(operator, left, right),
            Op::Concat(parts) => {
                let text = self.concatenate(self.body.operands(parts), true);
                self.check_written(&text);
                text
            }
            Op::ReadField { object, .. } if self.typed() == Some(Typed::Embedded) => self.operand(object),
            Op::ReadField { object, name } => self.read_field(object, name),
            Op::ReadElement { object, key } => self.read_element(object, key),
            Op::WriteField { object, value, .. } | Op::WriteElement { object, value, .. }
                if self.typed_write(object, value) =>
            {
                Value::default()
            }
            Op::Allocate(shape) => self.allocate(0, shape.into()),
            Op::Closure(function) => self.closure(function),
            Op::Class { class, .. } => self.root_value(Base::Shared(Cell::Class(file.with(class)))),
            Op::Call(call) => self.call(&self.body.calls[call]),
            Op::Catch => self.flow.caught.get(&self.block).cloned().unwrap_or_default(),
            Op::Unknown(operands) => self.data_of(self.body.operands(operands)),
            Op::WriteField { .. } | Op::WriteElement { .. } | Op::Append { .. } | Op::Merge { .. } | Op::Yield(_) => {
                self.perform(op);
                Value::default()
            }
        }
    }

    pub(super) fn data_of(&mut self, operands: &[ValueId]) -> Value<'a> {
        let mut data = Value::default();
        for &operand in operands {
            let value = self.operand(operand);
            data.absorb(self.data_in(&value));
            data = self.bounded(data);
        }
        data
    }

    fn assigned(&mut self, variable: VariableId, value: ValueId) -> Value<'a> {
        let (assigned, name) = (self.operand(value), self.code.program[self.function.file.with(variable)].name);
        let binds_input = matches!(
            self.body.op(value),
            Op::Parameter(_) | Op::Receiver | Op::Binary { operator: Binary::Either, .. }
        );
        if binds_input || name.is_none() { assigned } else { self.noted(assigned, Note::Assigned(name)) }
    }

    fn read_field(&mut self, object: ValueId, name: Name) -> Value<'a> {
        let (owner, key) = (self.operand(object), Key::name(&self.names[name]));
        let mut value = self.read(&owner, key);
        self.add_class_state(object, key, &mut value);
        let mut value = self.noted_if_stored(value, &owner, Note::Read(Some(name)));
        if let Some(constant) = self.class_constant(object, name).filter(|_| !value.is_live()) {
            return self.constant(constant).into();
        }
        if let Some(variable) = self.named_value() {
            value.include(&variable);
            value.known = variable.known;
        }
        self.implied_call(SiteKind::Getter, object, &[]).map_or(value, |mut result| {
            result.absorb(self.own_data(&owner));
            result
        })
    }

    fn read_element(&mut self, object: ValueId, key: ValueId) -> Value<'a> {
        let (owner, index) = (self.operand(object), self.values[key].known);
        if let Some(character) = owner.known.character_at(index) {
            return character.into();
        }
        let mut value = self.read(&owner, self.key(&owner, index));
        self.add_class_state(object, self.key(&owner, index), &mut value);
        let mut value = self.noted_if_stored(value, &owner, Note::Read(None));
        self.implied_call(SiteKind::Operator, object, &[key]).into_iter().for_each(|result| value.add(&result));
        value
    }

    /// Taking a part of data that is tainted all through is no step worth showing.
    fn noted_if_stored(&mut self, value: Value<'a>, owner: &Value<'a>, note: Note) -> Value<'a> {
        if value.atoms().iter().all(|atom| !atom.is_live() || owner.atoms().contains(atom)) {
            value
        } else {
            self.noted(value, note)
        }
    }

    fn perform(&mut self, op: Op) {
        match op {
            Op::WriteField { object, name, value: written } => {
                let (owner, value) = (self.operand(object), self.operand(written));
                self.check_written(&value);
                let (value, key) = (self.noted(value, Note::Stored(Some(name))), Key::name(&self.names[name]));
                self.code.variables(self.function, self.at).for_each(|variable| self.store(variable, &value));
                if self.implied_call(SiteKind::Setter, object, &[written]).is_none() {
                    self.write(&owner, key, &value, Write::Replace);
                    self.overwrite_checks(object, key, &value);
                }
            }
            Op::WriteElement { object, key, value } => {
                let (owner, key, value) = (self.operand(object), self.operand(key), self.operand(value));
                [&value, &key].into_iter().for_each(|written| self.check_written(written));
                let value = self.noted(value, Note::Stored(None));
                self.write_element(&owner, &key, &value, Write::Replace);
                self.overwrite_checks(object, self.key(&owner, key.known), &value);
            }
            Op::Append { object, value } => {
                let list = self.operand(object);
                // `[first, ...rest]`, as opposed to a loop that appends each element.
                if let Op::Unary { operator: Unary::Element, value: items } = self.body.op(value)
                    && self.body.span(value) == self.span()
                {
                    let items = self.operand(items);
                    if self.is_list(&items) {
                        return self.push_all(&list, &items);
                    }
                }
                let value = self.operand(value);
                let value = self.noted(value, Note::Stored(None));
                self.push_any_number(&list, &value);
            }
            Op::Merge { object, from } => {
                let (object, from) = (self.operand(object), self.operand(from));
                self.merge(&object, &from);
            }
            Op::Yield(value) => {
                let value = self.operand(value);
                let mut yielded = self.noted(value, Note::Yielded);
                yielded.add(&self.yielded);
                self.yielded = self.bounded(yielded);
            }
            _ => {}
        }
    }

    fn check_written(&mut self, value: &Value<'a>) {
        for (index, _, role) in self.rules_at(self.at) {
            if let Role::Sink(sink) = role {
                self.reach_sink(index, sink, value);
            }
        }
    }

    pub(super) fn reach_sink(&mut self, index: u32, sink: &Sink, value: &Value<'a>) {
        let data = match sink.accepts {
            Accepts::Anything | Accepts::Object => self.data_outside(value, &sink.except_fields),
            Accepts::Text | Accepts::Start => self.own_data(value),
        };
        for &atom in data.atoms() {
            self.add_edge(atom, Path::new(), (Holder::Sink(self.function, index), Path::new()), None);
        }
    }
}
