//! Any instruction seen as a call, which is how rules speak of its parts.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::uncopied;
use crate::ir::*;
use crate::link::Binding;
use crate::risk::rules::Root;

pub(in crate::risk) struct Operands<'a> {
    pub receiver: Option<ValueId>,
    pub arguments: Cow<'a, [Argument]>,
}

impl<'a> Operands<'a> {
    pub(in crate::risk) fn of(function: &'a Function, at: ValueId) -> Self {
        let positional = |receiver, values: &[ValueId]| {
            let argument = |&value| Argument { kind: ArgumentKind::Positional, value, span: function.span(value) };
            Self { receiver, arguments: values.iter().map(argument).collect() }
        };
        match function.op(at) {
            Op::Call(call) => {
                let call = &function.calls[call];
                Self { receiver: call.receiver, arguments: function.arguments(call).into() }
            }
            Op::ReadField { object, .. } => positional(Some(object), &[]),
            Op::ReadElement { object, key } => positional(Some(object), &[key]),
            Op::WriteField { object, value, .. } => positional(Some(object), &[value]),
            Op::WriteElement { object, key, value } => positional(Some(object), &[value, key]),
            Op::Concat(parts) => positional(None, function.operands(parts)),
            Op::Binary { operator: Binary::In, left, right } => positional(Some(right), &[left]),
            _ => positional(None, Self::of_type_test(function, at).as_ref().map_or(&[], |pair| pair)),
        }
    }

    /// As the function that `f.call(receiver, ...)` runs sees them.
    pub(in crate::risk) fn lined_up(self, binding: Binding) -> Self {
        let Some((first, rest)) = self.arguments.split_first().filter(|_| binding.receiver_is_first_argument) else {
            return self;
        };
        let unpacked = |&it: &Argument| {
            if binding.arguments_are_packed { Argument { kind: ArgumentKind::Spread, ..it } } else { it }
        };
        Self { receiver: Some(first.value), arguments: rest.iter().map(unpacked).collect() }
    }

    /// Those of the later call that `partial(object.method, ...)` stands for.
    pub(in crate::risk) fn deferred(self, function: &Function) -> Self {
        let Some((callee, rest)) = self.arguments.split_first() else { return self };
        let receiver = match function.op(uncopied(function, callee.value)) {
            Op::ReadField { object, .. } => Some(object),
            _ => None,
        };
        Self { receiver, arguments: rest.to_vec().into() }
    }

    /// For `typeof value == name`, the value and the name.
    pub(in crate::risk) fn of_type_test(function: &Function, at: ValueId) -> Option<[ValueId; 2]> {
        let Op::Binary { operator: Binary::Equal | Binary::NotEqual, left, right } = function.op(at) else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find_map(|(tested, name)| {
            match function.op(uncopied(function, tested)) {
                Op::Unary { operator: Unary::TypeName, value } => Some([value, name]),
                _ => None,
            }
        })
    }

    /// The values that are, or hold, a root.
    pub(in crate::risk) fn select(&self, root: &Root, names: &Names) -> SmallVec<[ValueId; 2]> {
        match root {
            Root::Receiver => self.receiver.into_iter().collect(),
            _ => root.select(&self.arguments, names).map(|index| self.arguments[index].value).collect(),
        }
    }
}
