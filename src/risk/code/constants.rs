//! The constant texts, characters and lists of them that checks compare with.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Code, Operands, Spot};
use crate::ir::*;
use crate::risk::limits::MAX_LITERAL_LENGTH;

pub(in crate::risk) const UNKNOWN_PART: &str = "{}";

type Texts<'a> = SmallVec<[&'a str; 4]>;

impl<'a> Code<'a> {
    /// A string or a character.
    pub(in crate::risk) fn constant_text(&self, spot: Spot) -> Option<&'a str> {
        let origin = self.origin(spot);
        match self.op(origin) {
            Op::Constant(Constant::String(_)) => self.text_of(origin),
            // Go and Rust count a character as a number.
            Op::Constant(Constant::Number) => match self.in_single_quotes(origin)? {
                "\\n" => Some("\n"),
                "\\r" => Some("\r"),
                "\\t" => Some("\t"),
                written => Some(written.strip_prefix('\\').unwrap_or(written)).filter(|it| it.len() == 1),
            },
            _ => None,
        }
    }

    /// A constant string or boolean, or a string that is joined from parts, with `{}` for each that is not constant.
    pub(in crate::risk) fn outline(&self, spot: Spot) -> Option<Cow<'a, str>> {
        if let Some(text) = self.text_of(self.origin(spot)) {
            return Some(text.into());
        }
        let spot = self.origin_through_helpers(spot);
        if let Op::Constant(Constant::Boolean(truth)) = self.op(self.origin(spot)) {
            return Some(truth.to_string().into());
        }
        let (mut pending, mut outline, mut has_text) = (vec![spot], String::new(), false);
        for _ in 0..MAX_LITERAL_LENGTH {
            let Some(part) = pending.pop().map(|part| self.origin(part)) else { break };
            match self.op(part) {
                Op::Concat(parts) => {
                    pending.extend(self.program[part.function].operands(parts).iter().rev().map(|&it| part.with(it)))
                }
                Op::Binary { operator: Binary::Add, left, right } => {
                    pending.extend([right, left].map(|it| part.with(it)))
                }
                _ => {
                    has_text |= self.text_of(part).is_some();
                    outline.push_str(self.text_of(part).unwrap_or(UNKNOWN_PART));
                }
            }
        }
        outline.extend(pending.iter().map(|_| UNKNOWN_PART));
        has_text.then_some(outline.into())
    }

    /// A text or a pattern; or the texts or keys of a literal, also of one that a collection is made from.
    pub(in crate::risk) fn constants_in(&self, spot: Spot) -> Texts<'a> {
        let mut origin = self.origin(spot);
        if let (Op::Call(_), [only]) =
            (self.op(origin), &Operands::of(&self.program[origin.function], origin.value).arguments[..])
        {
            let given = self.origin(origin.with(only.value));
            origin = if matches!(self.op(given), Op::Allocate(_)) { given } else { origin };
        }
        match self.op(origin) {
            Op::Allocate(Shape::Object | Shape::Map) => self.constant_keys(origin).unwrap_or_default(),
            Op::Allocate(_) => self.constant_texts(origin),
            _ => self.text_of(origin).into_iter().collect(),
        }
    }

    pub(in crate::risk) fn is_character_literal(&self, spot: Spot) -> bool {
        let origin = self.origin(spot);
        let is_typed = matches!(self.op(origin), Op::Constant(Constant::Number))
            || matches!(self.op(spot), Op::Cast { value, .. } if value == origin.value);
        is_typed && self.in_single_quotes(origin).is_some()
    }

    fn in_single_quotes(&self, spot: Spot) -> Option<&'a str> {
        let written = self.program[spot.function].span(spot.value).of(&self.program.facts(spot.function.file).text);
        written.trim_start_matches('b').strip_prefix('\'')?.strip_suffix('\'')
    }

    /// One constant, or those of a list that has nothing else: a literal, or a call such as `List.of("a", "b")`.
    pub(in crate::risk) fn constant_texts(&self, spot: Spot) -> Texts<'a> {
        let origin = self.origin(spot);
        let items = match self.op(origin) {
            Op::Allocate(_) => self.literal_items(origin),
            Op::Call(_) if self.makes_collection(origin) => {
                let operands = Operands::of(&self.program[origin.function], origin.value);
                operands.arguments.iter().map(|argument| origin.with(argument.value)).collect()
            }
            _ => SmallVec::from_slice(&[origin]),
        };
        items.into_iter().map(|item| self.constant_text(item)).collect::<Option<_>>().unwrap_or_default()
    }

    /// What a loop over a constant gives: a list's items, or a text's characters.
    pub(in crate::risk) fn constant_elements(&self, spot: Spot) -> Texts<'a> {
        match self.constant_text(spot) {
            Some(text) => text.split_inclusive(|_| true).collect(),
            None => self.constant_texts(spot),
        }
    }

    /// The keys of a literal table, also one that a call is given, or every other constant of a call's.
    pub(in crate::risk) fn constant_keys(&self, table: Spot) -> Option<Texts<'a>> {
        let (table, body) = (self.origin(table), &self.program[self.origin(table).function]);
        if let Op::Call(call) = self.op(table) {
            return match body.arguments(&body.calls[call]) {
                [only] => self.constant_keys(table.with(only.value)),
                pairs => pairs.iter().step_by(2).map(|it| self.constant_text(table.with(it.value))).collect(),
            };
        }
        let later = body.instructions.rows()[table.value.index()..].iter();
        let keys = later.take_while(|it| body.span(table.value).contains(it.span)).filter_map(|it| match it.op {
            Op::WriteElement { object, key, .. } if object == table.value => Some(self.constant_text(table.with(key))),
            Op::WriteField { object, name, .. } if object == table.value => {
                Some(Some(&self.names(table.function.file)[name]))
            }
            _ => None,
        });
        matches!(self.op(table), Op::Allocate(Shape::Map | Shape::Object)).then(|| keys.collect())?
    }

    /// What a loop takes this element from, by itself or by each of its keys.
    pub(in crate::risk) fn collection_of(&self, element: Spot) -> Option<ValueId> {
        match self.op(element) {
            Op::Unary { operator: Unary::Element, value } => Some(value),
            Op::ReadElement { object, key } => {
                (self.op(element.with(key)) == Op::Unary { operator: Unary::Key, value: object }).then_some(object)
            }
            _ => None,
        }
    }

    pub(super) fn literal_items(&self, list: Spot) -> SmallVec<[Spot; 2]> {
        let span = self.program[list.function].span(list.value);
        let mut items = self.items(list, None);
        items.retain(|item| span.contains(self.program[item.function].span(item.value)));
        items
    }

    fn makes_collection(&self, call: Spot) -> bool {
        let Op::Call(id) = self.op(call) else { return false };
        let callee = self.program[call.function].calls[id].callee_span.of(&self.program.facts(call.function.file).text);
        callee.ends_with(".of") || callee.ends_with("asList")
    }
}
