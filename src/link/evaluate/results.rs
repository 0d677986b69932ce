//! Calls with several results, conversions that look like calls, and fields that go by position.

use super::Evaluator;
use super::elements::Position;
use crate::ir::*;
use crate::link::ExternalName;
use crate::link::cells::Cell;
use crate::link::environment::Environment;
use crate::link::value::{Held, Value, Values};
use crate::link::world::Side;

impl Evaluator<'_> {
    /// An outside call's first result has the call's own name, as if it were the only one.
    pub(super) fn nth_result(&mut self, call: ValueId, index: u8) -> Values {
        let position = Some(Position::Index(index.into()));
        let mut declared = Values::default();
        for held in self.concrete(call) {
            match held.value {
                Value::External(_) if index == 0 => declared.extend([held]),
                _ => declared.extend(self.elements(&[held], position)),
            }
        }
        let Op::Call(call) = self.body.op(call) else { return declared };
        if self.is_conclusive(&declared) {
            return declared;
        }
        let mut returned = Values::default();
        for callee in self.concrete(self.body.calls[call].callee) {
            if let Value::Function { function, .. } = callee.value {
                let lists: Values = self.read(Cell::Result(function)).iter().copied().collect();
                returned.extend_through(callee, &self.elements(&lists, position));
            }
        }
        self.prefer_declared(declared, &returned)
    }

    /// The receiver of an outside method that only hands it on.
    pub(super) fn handed_on(&mut self, call: &Call, callee: ExternalName) -> Option<Values> {
        let Op::ReadField { name, .. } = self.body.op(call.callee) else { return None };
        let name = &self.world.facts(self.function.file).names[name];
        let is_transparent = call.receiver.is_some() && self.dialect.rules.transparent_methods.contains(&name);
        is_transparent.then(|| self.world.external.parent(callee).map(Value::External).into())
    }

    /// Where fields and methods are apart, whether the current instruction can mean this member.
    pub(super) fn can_mean(&self, (member, declared_on): (MemberKind, Side), read_on: Side) -> bool {
        if !self.dialect.rules.fields_are_apart {
            return true;
        }
        if read_on == Side::Class {
            return declared_on == Side::Class || member.function().is_some();
        }
        let next = self.body.instructions.rows().get(self.at.index() + 1).map(|next| next.op);
        let is_called = matches!(next, Some(Op::Call(call))
            if self.body.calls[call].callee == self.at && self.body.calls[call].receiver.is_some());
        is_called == member.function().is_some()
    }

    /// The member of a tuple struct at an index.
    pub(super) fn numbered_field(&mut self, owner: Held, class: ClassRef, index: i32) -> Option<Values> {
        let name = self.world.key(class.file.with(self.world[class].members.get(index as usize)?.name));
        (name.text.parse() == Ok(index)).then(|| self.member(owner, name))
    }

    /// Calling a class that has no constructors gives its argument that type.
    pub(super) fn convert(&mut self, call: &Call, class: ClassRef) -> Values {
        let converted = Value::Instance { class, environment: Environment::EMPTY, is_exact: false };
        let actual = self.body.arguments(call).first().map(|it| self.concrete(it.value)).unwrap_or_default();
        self.prefer_declared(converted.into(), &actual)
    }

    /// The field that a literal of a closed class fills with its item at an index.
    pub(in crate::link) fn field_at(&self, owner: Held, key: ValueId) -> Option<InFile<Name>> {
        let (Value::Instance { class, .. }, Op::Constant(Constant::Integer(index))) = (owner.value, self.body.op(key))
        else {
            return None;
        };
        let declared = Some(&self.world[class]).filter(|declared| declared.role == ClassRole::Closed)?;
        let member = declared.members.get(usize::try_from(index).ok()?)?;
        matches!(member.kind, MemberKind::Field(_)).then_some(class.file.with(member.name))
    }
}
