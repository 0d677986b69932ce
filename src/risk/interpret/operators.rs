//! Operators, constant folding, and building text.

use super::Interpreter;

use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::code::Spot;
use crate::risk::domain::*;
use crate::risk::limits::MAX_FOLDED_TEXT;
use crate::risk::marks::Marks;

impl<'a> Interpreter<'a, '_> {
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
                let error = self.read(&value, Key::ERROR);
                self.may_throw();
                self.raise(error, false);
                value
            }
            (Unary::Element, _) => {
                let mut items = self.iterate(&value);
                if let Some(iterator) = self.implied_call(SiteKind::Operator, operand, &[]) {
                    items.absorb(self.iterate(&iterator));
                    items.absorb(self.own_data(&iterator));
                }
                items
            }
            (Unary::Result(index), _) => self.nth_result(operand, value, index),
            (Unary::Fresh, _) => self.fresh_place(operand, &value),
            (Unary::Key, _) => self.read(&value, Key::KEYS),
            (Unary::Slice, _) => self.slice(&value),
            (Unary::Rest(skipped), _) => self.rest(&value, skipped.into()),
        }
    }

    /// A number or boolean computed from the value.
    pub(super) fn converted(&mut self, value: &Value<'a>) -> Value<'a> {
        let clears = self.policy.cleared_by_conversion;
        if clears.contains(Marks::ALL_CLEARED) && !self.policy.explains {
            Value::default()
        } else {
            self.sanitized(value, clears)
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, left: ValueId, right: ValueId) -> Value<'a> {
        let (mut a, b) = (self.operand(left), self.operand(right));
        if let Some(folded) = fold(operator, a.known, b.known) {
            return folded.into();
        }
        match operator {
            Binary::Either if a.known == Known::Absent => b,
            Binary::Either if a.known.is_constant() && a.known != Known::Null => a,
            Binary::Nearer if self.meanings(self.at).eq(self.meanings(left)) => a,
            Binary::Nearer if self.meanings(self.at).eq(self.meanings(right)) => b,
            Binary::Either | Binary::Nearer => {
                a.join(&b);
                a
            }
            Binary::Decorated => a,
            Binary::Overwrite => self.overwrite(left, &a, &b),
            Binary::Add if !a.known.is_text() && !b.known.is_text() && (self.is_list(&a) || self.is_list(&b)) => {
                let list = self.allocate(0, Kind::List);
                [a, b].iter().for_each(|items| self.push_all(&list, items));
                list
            }
            Binary::Add => self.concatenate(&[left, right], a.known.is_text() || b.known.is_text()),
            Binary::Remainder if a.known.is_text() => {
                let count = if self.is_list(&b) { placeholders(a.known).count() } else { 0 };
                let mut parts: Vec<_> = (0..count as u32).map(|index| self.read(&b, Key::index(index))).collect();
                parts.push(b);
                let mut text = self.formatted(a.known, &parts[..count.max(1)]);
                text.include(&self.data_in(&a));
                self.noted(text, Note::Joined)
            }
            Binary::BitOr if a.nodes().chain(b.nodes()).any(|node| self.object(node).is_some()) => {
                let kind = a.nodes().next().map_or(Kind::Unknown, |node| self.nodes[node].kind);
                let union = self.allocate(0, kind);
                [a, b].iter().for_each(|part| self.merge(&union, part));
                union
            }
            Binary::Multiply | Binary::Divide | Binary::Remainder | Binary::BitOr => {
                let data = self.data_of(&[left, right]);
                self.noted(data, Note::Joined)
            }
            _ => {
                a.add(&b);
                self.converted(&a)
            }
        }
    }

    pub(super) fn concatenate(&mut self, parts: &[ValueId], mut is_text: bool) -> Value<'a> {
        let (mut text, mut so_far) = (Value::default(), Known::Text(""));
        let is_tainted = parts.iter().skip(1).any(|&part| self.values[part].is_live());
        for &id in parts {
            let mut part = self.operand(id);
            if is_tainted && !so_far.fixes_host() && part.known == Known::Nothing && self.is_base_url(id) {
                (part.known, is_text) = (Known::Located, true);
            }
            let form = if is_text { Marks::TEXT } else { Marks::NONE };
            let marks = if so_far.fixes_host() { form | Marks::AFTER_HOST } else { form };
            text.absorb(self.marked(self.data_in(&part), marks));
            text = self.bounded(text);
            so_far = self.followed_by(so_far, part.known);
        }
        self.noted(text, Note::Joined).with(if is_text { so_far } else { Known::Nothing })
    }

    /// A setting or field whose text, as it is written elsewhere, fixes a host.
    fn is_base_url(&self, value: ValueId) -> bool {
        let fixes_host = |text: &str| Known::Text(text).fixes_host();
        self.code.is_made_of(Spot { function: self.function, value }, &fixes_host, 0)
    }

    fn followed_by(&self, start: Known<'a>, end: Known<'a>) -> Known<'a> {
        match (start, end) {
            (Known::Text(""), _) if end.is_text() => end,
            (Known::Text(start), Known::Text(end)) if start.len() + end.len() <= MAX_FOLDED_TEXT => {
                let texts = self.knowledge.texts;
                Known::Text(&texts[texts.push([start, end].concat())])
            }
            (Known::Text(""), _) => Known::SomeText,
            _ if start.fixes_host() || end.fixes_host() || end == Known::Text("/") => Known::Located,
            _ => Known::SomeText,
        }
    }

    /// The text that putting `parts`, in order, into a format string gives.
    pub(super) fn formatted(&mut self, template: Known<'a>, parts: &[Value<'a>]) -> Value<'a> {
        let (mut text, mut so_far, mut pieces) = (Value::default(), Known::Text(""), placeholders(template));
        for part in parts {
            so_far = pieces.next().map_or(so_far, |piece| self.followed_by(so_far, piece));
            let marks = if so_far.fixes_host() { Marks::TEXT | Marks::AFTER_HOST } else { Marks::TEXT };
            text.absorb(self.marked(self.data_in(part), marks));
            so_far = self.followed_by(so_far, part.known);
        }
        text.with(if so_far.fixes_host() { Known::Located } else { Known::SomeText })
    }
}

/// The text before each placeholder of a format string, from the start of the one before.
fn placeholders(template: Known<'_>) -> impl Iterator<Item = Known<'_>> {
    let text = if let Known::Text(text) = template { text } else { "" };
    let pieces = text.split_inclusive(['%', '{']).filter_map(|piece| piece.strip_suffix(['%', '{']));
    pieces.map(Known::Text).chain((template == Known::Located).then_some(template))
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
