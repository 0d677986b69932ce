//! Calls with several results, conversions that look like calls, and fields that go by position.

use super::Evaluator;
use super::elements::Position;
use crate::ir::*;
use crate::link::environment::Environment;
use crate::link::value::{Held, Value, Values};

impl Evaluator<'_> {
    /// An outside call's first result has the call's own name, as if it were the only one.
    pub(super) fn nth_result(&mut self, call: ValueId, index: u8) -> Values {
        let (mut declared, mut returned) = (Values::default(), Values::default());
        for held in self.concrete(call) {
            let position = Some(Position::Index(index.into()));
            match held.value {
                Value::External(_) if index == 0 => declared.extend([held]),
                Value::Object(..) => returned.extend(self.elements(&[held], position)),
                _ => declared.extend(self.elements(&[held], position)),
            }
        }
        self.prefer_declared(declared, &returned)
    }

    /// Whether a value is a tuple of results, one of which may be a function.
    pub(super) fn is_open_tuple(&self, value: Value) -> bool {
        let Value::Structural { ty, .. } = value else { return false };
        let is_open = |&item: &TypeId| matches!(self.world[ty.file.with(item)], Type::Callable(_) | Type::Any);
        self.dialect.rules.is_statically_typed
            && matches!(&self.world[ty], Type::Tuple(items) if items.iter().any(is_open))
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
