//! Sinks that escape values and put them in a constant text, which is harmless only in some of its places.

use super::Builder;
use super::arguments::Actuals;
use super::joins::{landing, placeholders};
use crate::ir::*;
use crate::risk::code::{Operands, Spot};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_DERIVATION_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Role, Root, Sink};
use crate::risk::text::{Facts, Position};

/// A place for a value in a format string.
struct Slot<'a> {
    /// The text since the slot before.
    before: &'a str,
    /// As in `0.name` or `user[name]`; empty for the next value.
    path: &'a str,
}

impl<'a> Builder<'a, '_> {
    pub(super) fn check_formatting_call(&mut self, index: u32, sink: &Sink, actuals: &Actuals<'a>) {
        let Some(formats) = &sink.formats else { return };
        let texts = formats.text.iter().flat_map(|place| self.code.spots(place, self.spot(self.at)));
        let slots: Vec<Slot<'a>> = texts.flat_map(|text| self.slots_at(text)).collect();
        if slots.is_empty() {
            return;
        }
        if let Some(place) = &formats.values {
            let list = self.heap.new_list();
            for at in place.root.select(&actuals.arguments, self.own.names) {
                match actuals.arguments[at].kind {
                    ArgumentKind::Spread => self.heap.push_all(&list, &actuals.values[at]),
                    _ => self.heap.push(&list, &actuals.values[at]),
                }
            }
            let map = self.values_at(actuals, &Root::Keywords.into()).pop().unwrap_or_default();
            self.fill(index, sink, &slots, &list, &map);
        }
        for packed in formats.packed.iter().flat_map(|place| self.values_at(actuals, place)).collect::<Vec<_>>() {
            self.fill(index, sink, &slots, &packed, &packed);
        }
    }

    /// For `format % values`. Gives the categories that have been judged here.
    pub(super) fn check_formatting_operator(&mut self, format: Known<'a>, values: &Value<'a>) -> Marks {
        let (Known::Text(text), mut judged) = (format, Marks::NONE) else { return Marks::NONE };
        for (index, _, role) in self.rules_at(self.at) {
            let Role::Sink(sink) = role else { continue };
            let (slots, mut list) = (slots_in(text, '%'), values.clone());
            if slots.len() == 1 && !self.heap.is_list(values) {
                list = self.heap.new_list();
                self.heap.push(&list, values);
            }
            self.fill(index, sink, &slots, &list, values);
            judged = judged | Marks::cleared(sink.category);
        }
        judged
    }

    /// The text may be wrapped, as in `Markup(gettext("..."))`.
    fn slots_at(&self, written: Spot) -> Vec<Slot<'a>> {
        let code = self.code;
        let wrapped = |&call: &Spot| match Operands::of(&code.program[call.function], call.value).arguments[..] {
            [only] if matches!(code.op(call), Op::Call(_)) => Some(code.origin_through_helpers(call.with(only.value))),
            _ => None,
        };
        let inside = std::iter::successors(Some(code.origin_through_helpers(written)), wrapped);
        let text = inside.take(MAX_DERIVATION_DEPTH).last().unwrap_or(written);
        let known = (text.function == self.own.function).then(|| self.values[text.value].known);
        match (known, code.constant_text(text)) {
            (Some(Known::Text(text)), _) | (_, Some(text)) => slots_in(text, '{'),
            _ => {
                let mut pieces = code.constant_texts(text);
                pieces.pop();
                pieces.into_iter().map(|before| Slot { before, path: "" }).collect()
            }
        }
    }

    fn fill(&mut self, index: u32, sink: &Sink, slots: &[Slot<'a>], list: &Value<'a>, map: &Value<'a>) {
        let (mut text, mut position) = (None, Position::START);
        for (number, slot) in (0..).zip(slots) {
            let mut keys = slot.path.split(['.', '[', ']']);
            let mut value = match keys.next().unwrap_or_default() {
                "" => self.heap.read(list, Key::index(number)),
                first => self.heap.read(if first.parse::<u32>().is_ok() { list } else { map }, key_of(first)),
            };
            for key in keys.filter(|key| !key.is_empty()) {
                value = self.heap.read(&value, key_of(key));
            }
            position = position.after(slot.before);
            if !value.is_empty() {
                let escaped = self.sanitized(&value, Marks::TEXT | Facts::lacking(&sink.encodes).into());
                self.land(&escaped, landing(position, None), &mut text);
            }
            position = value.known.after(position);
        }
        let text = self.noted(text.into(), Note::Joined);
        self.reach_sink(index, &text);
    }
}

fn key_of(written: &str) -> Key {
    written.parse().map_or(Key::name(written), Key::index)
}

/// Those that start with `opener`.
fn slots_in(text: &str, opener: char) -> Vec<Slot<'_>> {
    let mut from = 0;
    let slot = |(start, end): (usize, usize)| {
        let inside = text[start..end].strip_prefix(opener)?;
        let path = match opener {
            '{' => inside.split([':', '!', '}']).next(),
            _ => inside.strip_prefix('(').and_then(|it| it.split(')').next()),
        };
        Some(Slot { before: &text[std::mem::replace(&mut from, end)..start], path: path.unwrap_or_default() })
    };
    placeholders(Known::Text(text)).filter_map(slot).collect()
}
