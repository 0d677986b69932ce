//! Operators and constant folding.

use super::Builder;
use super::checks::Subject;
use super::joins::placeholders;
use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::marks::Marks;
use crate::risk::text::Edit;

impl<'a> Builder<'a, '_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: ValueId) -> Value<'a> {
        let value = self.operand(operand);
        match (operator, value.known) {
            (Unary::Not, known) => {
                self.converted(&value).with(known.truth().map_or(Known::Nothing, |it| Known::Boolean(!it)))
            }
            (Unary::Negate, Known::Integer(number)) => {
                number.checked_neg().map_or(Known::Nothing, Known::Integer).into()
            }
            (Unary::Negate | Unary::ToNumber | Unary::TypeName, _) => self.converted(&value),
            (Unary::Await, _) => {
                let (error, thrown) = (self.heap.read(&value, Key::ERROR), self.thrown_node());
                self.heap.connect(&error, Step::Copy, Target::Node(thrown));
                self.may_throw();
                self.publish_cells();
                self.heap.epoch += 1;
                self.settle_proofs(operand);
                value
            }
            (Unary::Element, _) => {
                let mut items = self.heap.iterate(&value, self.loops_over_keys());
                if let Some(iterator) = self.implied_call(SiteKind::Operator, operand, &[]) {
                    items.include(&self.heap.iterate(&iterator, self.loops_over_keys()));
                }
                items
            }
            (Unary::Result(index), _) => self.nth_result(operand, value, index),
            (Unary::Fresh, _) => {
                let is_object = matches!(self.op(self.uncopied(operand)), Op::Allocate(_)) || self.is_instance(operand);
                self.heap.copy(&value, if is_object { Kind::Unknown } else { Kind::Scalar })
            }
            (Unary::Key, _) => self.heap.read(&value, Key::KEYS),
            (Unary::Slice, _) => self.heap.slice(&value),
            (Unary::Rest(skipped), _) => self.heap.rest(&value, skipped.into()),
        }
    }

    /// What a rule says of an outside call's result is said of the first.
    fn nth_result(&mut self, call: ValueId, results: Value<'a>, index: u8) -> Value<'a> {
        let mut written = self.own.calls.at(call).iter().filter(|it| matches!(it.kind, SiteKind::Written(_)));
        let is_known = matches!(self.op(call), Op::Call(call)
            if matches!(self.values[self.own.body.calls[call].callee].known, Known::Function(_)));
        if index > 0 || is_known || written.any(|link| self.code.followed(link).next().is_some()) {
            self.heap.read(&results, Key::index(index.into()))
        } else {
            results
        }
    }

    /// A number or boolean computed from the value.
    pub(super) fn converted(&mut self, value: &Value<'a>) -> Value<'a> {
        if self.conversions_carry_nothing() {
            Value::default()
        } else {
            self.sanitized(value, self.library.policy.cleared_by_conversion)
        }
    }

    pub(super) fn conversions_carry_nothing(&self) -> bool {
        self.library.policy.cleared_by_conversion.contains(Marks::ALL_CLEARED) && !self.library.policy.explains
    }

    pub(super) fn binary(&mut self, operator: Binary, left: ValueId, right: ValueId) -> Value<'a> {
        let known = [left, right].map(|operand| self.values[operand].known);
        if let Some(folded) = fold(operator, known[0], known[1]) {
            return folded.into();
        }
        let is_list = |operand: ValueId| self.heap.is_list(&self.values[operand]);
        match operator {
            Binary::Either if known[0] == Known::Absent => self.operand(right),
            Binary::Either if known[0].is_constant() && known[0] != Known::Null => self.operand(left),
            Binary::Nearer if self.meanings(self.at).eq(self.meanings(left)) => self.operand(left),
            Binary::Nearer if self.meanings(self.at).eq(self.meanings(right)) => self.operand(right),
            Binary::Either | Binary::Nearer => {
                let mut either = None;
                [left, right].into_iter().for_each(|operand| self.operand(operand).join_into(&mut either));
                either.unwrap_or_default()
            }
            Binary::Decorated => self.operand(left),
            Binary::Overwrite => self.overwrite(left, right),
            Binary::Add if !known.iter().any(|it| it.is_text()) && (is_list(left) || is_list(right)) => {
                let list = self.heap.new_list();
                [left, right].map(|it| self.operand(it)).iter().for_each(|items| self.heap.push_all(&list, items));
                list
            }
            Binary::Add => self.concatenate(&[left, right], known.iter().any(|it| it.is_text())),
            Binary::Remainder if known[0].is_text() || self.escapes_values() => {
                let format = self.wrapped_format(left).unwrap_or(known[0]);
                let count = if is_list(right) { placeholders(format).count() as u32 } else { 0 };
                let [template, values] = [left, right].map(|operand| self.operand(operand));
                let reported = self.check_formatting_operator(format, &values);
                let mut parts: Vec<_> = (0..count).map(|index| self.heap.read(&values, Key::index(index))).collect();
                parts.extend((count == 0).then_some(values));
                let parts: Vec<_> = parts.into_iter().map(|part| self.after_sanitizers(part)).collect();
                let text = self.formatted(&template.with(format), &parts);
                let text = self.heap.marked(text, reported);
                self.noted(text, Note::Joined)
            }
            Binary::BitOr if [left, right].iter().any(|&operand| self.heap.is_written(&self.values[operand])) => {
                let kind = self.values[left].objects().next().map_or(Kind::Unknown, |it| self.heap.object(it).kind);
                let union = self.heap.allocate(kind, None).into();
                [left, right].map(|it| self.operand(it)).iter().for_each(|part| self.heap.merge(&union, part));
                union
            }
            // Python joins paths so.
            Binary::Divide => {
                let [base, name] = [left, right].map(|operand| self.operand(operand));
                let mut path = self.edited(&name, Marks::NONE, Some(Edit::Resolves));
                path.include(&base);
                let path = self.heap.derived(&path, Extent::Deep);
                self.noted(path, Note::Joined)
            }
            Binary::Multiply | Binary::Remainder | Binary::BitOr => {
                let data = self.data_of(&[left, right]);
                self.noted(data, Note::Joined)
            }
            _ if self.conversions_carry_nothing() => Value::default(),
            _ => {
                let data = self.data_of(&[left, right]);
                self.converted(&data)
            }
        }
    }

    fn overwrite(&mut self, pointer: ValueId, value: ValueId) -> Value<'a> {
        let value = self.operand(value);
        self.forget_checks_of(pointer, &[]);
        self.checks.forget(Subject::Value(self.uncopied(pointer)));
        let place: Value<'a> =
            self.values[pointer].parts().iter().copied().filter(|it| it.object().is_some()).collect();
        self.heap.overwrite(&place, &value);
        if place.is_empty() { value.with(Known::Nothing) } else { place }
    }
}

/// Only what every language agrees on is folded.
fn fold<'a>(operator: Binary, left: Known<'a>, right: Known<'a>) -> Option<Known<'a>> {
    let is_null = |known| matches!(known, Known::Null | Known::Absent);
    let equal = || match (left, right) {
        _ if !left.is_constant() || !right.is_constant() => None,
        _ if is_null(left) || is_null(right) => Some(is_null(left) && is_null(right)),
        _ => (std::mem::discriminant(&left) == std::mem::discriminant(&right)).then_some(left == right),
    };
    match (operator, left, right) {
        (Binary::Equal, ..) => equal().map(Known::Boolean),
        (Binary::NotEqual, ..) => equal().map(|equal| Known::Boolean(!equal)),
        (Binary::In, Known::Text(part), Known::Text(whole)) => Some(Known::Boolean(whole.contains(part))),
        (_, Known::Integer(a), Known::Integer(b)) => match operator {
            Binary::Add => a.checked_add(b).map(Known::Integer),
            Binary::Subtract => a.checked_sub(b).map(Known::Integer),
            Binary::Multiply => a.checked_mul(b).map(Known::Integer),
            Binary::Divide if a.checked_rem(b) == Some(0) => Some(Known::Integer(a / b)),
            Binary::Remainder if a >= 0 && b > 0 => Some(Known::Integer(a % b)),
            Binary::Less => Some(Known::Boolean(a < b)),
            Binary::LessOrEqual => Some(Known::Boolean(a <= b)),
            Binary::Greater => Some(Known::Boolean(a > b)),
            Binary::GreaterOrEqual => Some(Known::Boolean(a >= b)),
            _ => None,
        },
        _ => None,
    }
}
