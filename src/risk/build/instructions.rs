//! What each instruction does.

use super::Builder;
use super::checks::{Subject, variable_expression};
use super::contexts::in_context;
use crate::ir::*;
use crate::link::{Meaning, SiteKind, Typed};
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{Root, Value, Write};
use crate::risk::rules::Role;

impl<'a> Builder<'a, '_> {
    pub(super) fn evaluate(&mut self) -> Value<'a> {
        let op = self.op(self.at);
        self.conform_checked_objects();
        let mut value = self.operation(op);
        value = self.with_url_parts(value);
        if !self.reads_own_write(op) {
            self.share_field(op, &mut value);
        }
        self.use_stores(op, &mut value);
        let is_fetch = matches!(
            op,
            Op::Load { .. } | Op::Global(_) | Op::Import(_) | Op::ReadField { .. } | Op::ReadElement { .. }
        );
        if !is_fetch && !matches!(op, Op::Parameter(_) | Op::Unary { .. } | Op::Call(_)) {
            return value;
        }
        if matches!(op, Op::Parameter(_)) {
            value = self.with_provided(value);
        }
        value = self.after_sanitizers(value);
        value = self.with_sources(value);
        if !value.is_empty() && self.is_typed(Typed::Number) {
            return self.converted(&value).with(value.known);
        }
        if matches!(op, Op::Call(_))
            && value.objects().next().is_none()
            && !value.known.is_constant()
            && !value.known.is_text()
        {
            let data = self.heap.node_of(&value);
            value = Value::from(self.heap.allocate(Kind::Unknown, data)).with(value.known);
        }
        self.checked_again(value)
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
        let (file, body) = (self.own.function.file, self.own.body);
        match op {
            Op::Constant(constant) => self.constant(file.with(constant)).into(),
            Op::Parameter(index) => match in_context(self.context, Key::index(index)) {
                Known::SameAs(earlier) => self.heap.input(Input::Parameter(earlier)).into(),
                known if known.is_constant() => known.into(),
                known => Value::from(self.heap.input(Input::Parameter(index))).with(known),
            },
            Op::Receiver | Op::Super(_) => self.heap.input(Input::Receiver).into(),
            Op::Phi(_) => unreachable!("phis are set when a block is entered"),
            Op::Copy { variable, value } => self.assigned(variable, value),
            Op::Store { variable, value: id } => {
                let value = self.assigned(variable, id);
                self.checks.forget(Subject::Expression(variable_expression(variable)));
                self.store(file.with(variable), id, &value);
                value
            }
            Op::Load { variable, known: Some(known) } => self.load_known(file.with(variable), known),
            Op::Load { .. } | Op::Global(_) | Op::Import(_) => self.named_value().unwrap_or_default(),
            Op::Cast { value, .. } => self.operand(value),
            Op::Unary { operator, value } => self.unary(operator, value),
            Op::Binary { operator, left, right } => self.binary(operator, left, right),
            Op::Concat(parts) => {
                let text = self.concatenate(body.operands(parts), true);
                self.check_written(&text);
                text
            }
            Op::ReadField { object, .. } if self.is_typed(Typed::Embedded) => self.operand(object),
            Op::ReadField { object, name } => self.read_field(object, name),
            Op::ReadElement { object, key } => self.read_element(object, key),
            Op::WriteField { object, value, .. } | Op::WriteElement { object, value, .. }
                if self.typed_write(object, value) =>
            {
                Value::default()
            }
            Op::Allocate(Shape::List) => self.heap.new_list(),
            Op::Allocate(shape) => {
                self.heap.allocate(if shape == Shape::Map { Kind::Map } else { Kind::Unknown }, None).into()
            }
            Op::Closure(function) => self.closure(file.with(function)),
            Op::Class { class, .. } => {
                self.save_forms();
                self.heap.shared(Cell::Statics(file.with(class))).into()
            }
            Op::Call(call) => self.call(&body.calls[call]),
            Op::Catch => {
                let caught = self.caught_at(self.control.block);
                self.heap.allocate(Kind::Unknown, Some(caught)).into()
            }
            Op::Unknown(operands) => self.data_of(body.operands(operands)),
            Op::WriteField { .. } | Op::WriteElement { .. } | Op::Append { .. } | Op::Merge { .. } | Op::Yield(_) => {
                self.perform(op);
                Value::default()
            }
        }
    }

    pub(super) fn data_of(&mut self, operands: &[ValueId]) -> Value<'a> {
        let mut data = None;
        for &operand in operands {
            let value = self.operand(operand);
            self.heap.derive(&value, Extent::Deep, &mut data);
        }
        data.into()
    }

    fn assigned(&mut self, variable: VariableId, value: ValueId) -> Value<'a> {
        let (assigned, name) = (self.operand(value), self.code.program[self.own.function.file.with(variable)].name);
        let binds_input =
            matches!(self.op(value), Op::Parameter(_) | Op::Receiver | Op::Binary { operator: Binary::Either, .. });
        if binds_input || name.is_none() { assigned } else { self.noted(assigned, Note::Assigned(name)) }
    }

    fn read_field(&mut self, object: ValueId, name: Name) -> Value<'a> {
        if let Some(constant) = self.class_constant(object, name) {
            return self.constant(constant).into();
        }
        let (owner, key) = (self.operand(object), self.field_key(name));
        if self.is_enum_member(&owner) {
            return self.code.text_of(self.code.origin(self.spot(self.at))).map_or(Known::Nothing, Known::Text).into();
        }
        if let Some(known) = self.message_field(object, key) {
            return known.into();
        }
        if let Some(mut result) = self.implied_call(SiteKind::Getter, object, &[]) {
            // What a decoder has made in the object's place has such a field, and no getter.
            let has_no_such_key =
                self.code.rules.keeps_keys_apart(self.code.program.files[self.own.function.file].family);
            if !has_no_such_key || !self.has_sure_class(object) {
                let whole = self.heap.derived(&owner, Extent::Own);
                result.include(&self.heap.read(&whole, key));
            }
            // A getter that takes a name runs only where the object lacks the field.
            let mut getters = self.own.calls.at(self.at).iter().flat_map(|link| self.code.followed(link));
            if getters.any(|(getter, _)| !self.code.program[getter].signature.parameters.is_empty()) {
                result.include(&self.heap.read(&owner, key));
                result.known = Known::Nothing;
            }
            return result;
        }
        let mut value = self.heap.read(&owner, key);
        self.add_class_state(object, &owner, key, &mut value);
        self.add_cause(&owner, name, &mut value);
        let mut value = self.noted(value, Note::Read(Some(name)));
        if let Some(variable) = self.named_value() {
            value = if self.heap.is_namespace(&owner) || owner.is_empty() { Value::default() } else { value };
            value.include(&variable);
            value.known = variable.known;
        }
        value
    }

    /// Whether the value's class is given by more than what was seen to flow there.
    fn has_sure_class(&self, value: ValueId) -> bool {
        let (code, origin) = (self.code, self.uncopied(value));
        let is_declared = match self.op(origin) {
            Op::Receiver => true,
            Op::Parameter(index) => self.own.body.signature.parameters[index as usize].ty.is_some(),
            Op::Call(_) => {
                code.declared_callee(self.spot(origin)).is_some_and(|it| code.program[it].signature.result.is_some())
            }
            _ => false,
        };
        matches!(self.values[value].known, Known::Instance(_))
            || (is_declared && !self.meanings(value).any(|meaning| matches!(meaning, Meaning::External(_))))
    }

    /// Whether the field that is read is a constant of a type that is an object at run time. It is no object
    /// itself, so a callee that is handed it can put nothing in it for every other reader to find.
    fn is_enum_member(&self, owner: &Value<'a>) -> bool {
        let program = self.code.program;
        let is_type = |object| match self.heap.object(object).root {
            Root::Outer(Base::Shared(Cell::Variable(variable))) => program[variable]
                .definition
                .is_some_and(|it| program[variable.file.with(it)].kind == DefinitionKind::Type),
            _ => false,
        };
        let origin = || self.code.origin(Spot { function: self.own.function, value: self.at });
        owner.only_object().is_some_and(is_type) && matches!(self.code.op(origin()), Op::Constant(_))
    }

    fn read_element(&mut self, object: ValueId, key: ValueId) -> Value<'a> {
        let (owner, index) = (self.operand(object), self.values[key].known);
        if let Some(character) = owner.known.character_at(index) {
            return character.into();
        }
        if !self.checks.passed.is_unused() && !self.values[key].is_empty() {
            self.checks.before_lookups.insert(self.at, self.checks.passed.clone());
        }
        let value = self.heap.read(&owner, self.heap.key(&owner, index));
        let mut value = self.noted(value, Note::Read(None));
        if let Some(result) = self.implied_call(SiteKind::Operator, object, &[key]) {
            value.include(&result);
            value.known = Known::Nothing;
        }
        value
    }

    /// Carries out a write that its object's type makes something other than it looks. Returns whether it did.
    fn typed_write(&mut self, object: ValueId, value: ValueId) -> bool {
        let typed = self.meanings(self.at).find_map(|meaning| match meaning {
            Meaning::Typed(Typed::Field(name)) => Some(Some(name)),
            Meaning::Typed(Typed::Embedded) => Some(None),
            _ => None,
        });
        let Some(field) = typed else { return false };
        let (owner, value) = (self.operand(object), self.operand(value));
        let value = self.noted(value, Note::Stored(None));
        match field.map(|name| self.code.field_key(name.file, &self.code.names(name.file)[name.id])) {
            Some(key) => self.heap.write(&owner, key, &value, Write::Replace),
            None => self.heap.merge(&owner, &value),
        }
        true
    }

    fn perform(&mut self, op: Op) {
        match op {
            Op::WriteField { object, name, value: written } => {
                let (owner, value) = (self.operand(object), self.operand(written));
                self.check_written(&value);
                let (value, key) = (self.noted(value, Note::Stored(Some(name))), self.field_key(name));
                self.code
                    .variables(self.own.function, self.at)
                    .for_each(|variable| self.store(variable, written, &value));
                if self.implied_call(SiteKind::Setter, object, &[written]).is_none() && !self.is_host_setter(&owner) {
                    self.heap.write(&owner, key, &value, Write::Replace);
                    self.forget_checks_of(object, &[key]);
                }
            }
            Op::WriteElement { object, key, value } => {
                let (owner, key, value) = (self.operand(object), self.operand(key), self.operand(value));
                [&value, &key].into_iter().for_each(|written| self.check_written(written));
                for (index, _, role) in self.rules_at(self.at) {
                    if let Role::Sink(sink) = role
                        && let Some(rule) = &sink.looked_up
                    {
                        self.check_lookups(index, rule, &key);
                    }
                }
                let value = self.noted(value, Note::Stored(None));
                self.heap.write_element(&owner, &key, &value, Write::Replace);
                self.forget_checks_of(object, &[self.heap.key(&owner, key.known)]);
            }
            Op::Append { object, value } => {
                let list = self.operand(object);
                // `[first, ...rest]`, as opposed to a loop that appends each element.
                if let Op::Unary { operator: Unary::Element, value: items } = self.op(value)
                    && self.own.body.span(value) == self.span()
                    && self.heap.is_list(&self.values[items])
                {
                    let items = self.operand(items);
                    return self.heap.push_all(&list, &items);
                }
                let value = self.operand(value);
                let value = self.noted(value, Note::Stored(None));
                self.heap.push_any_number(&list, &value, Key::ELEMENT);
            }
            Op::Merge { object, from } => {
                let (object, from) = (self.operand(object), self.operand(from));
                self.heap.merge(&object, &from);
            }
            Op::Yield(value) => {
                let value = self.operand(value);
                let yielded = self.noted(value, Note::Yielded);
                self.give_result(&yielded);
                self.publish_cells();
            }
            _ => {}
        }
    }

    /// A sink's field of a global from outside, such as a page's location, acts on the data and does not keep it.
    fn is_host_setter(&self, owner: &Value<'a>) -> bool {
        let is_outside = |object| matches!(self.heap.object(object).root, Root::Outer(Base::Shared(Cell::Outside(..))));
        self.own.matches.at(self.at).iter().any(|found| self.code.rules[found.rule].sink().is_some())
            && owner.objects().any(is_outside)
    }

    fn check_written(&mut self, value: &Value<'a>) {
        for (index, ..) in
            self.rules_at(self.at).filter(|(.., role)| matches!(role, Role::Sink(it) if it.looked_up.is_none()))
        {
            self.reach_sink(index, value);
        }
    }
}
