//! Builds text from parts, and notes where each part lands in it.

use super::Builder;
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_FOLDED_TEXT};
use crate::risk::marks::Marks;
use crate::risk::rules::Role;
use crate::risk::text::{Edit, Landing, Position, is_domain};

impl<'a> Builder<'a, '_> {
    pub(super) fn concatenate(&mut self, parts: &[ValueId], mut is_text: bool) -> Value<'a> {
        let (mut text, mut so_far) = (None, Known::Text(""));
        let last_with_data = parts.iter().rposition(|&part| !self.values[part].is_empty()).unwrap_or(0);
        for (index, &id) in parts.iter().enumerate() {
            let mut part = self.operand(id);
            if index < last_with_data && part.known == Known::Nothing && self.is_base_url(id) {
                (part.known, is_text) = (Known::SomeText(Position::AFTER_HOST), true);
            }
            let known = part.known;
            if !part.is_empty() {
                let next = parts.get(index + 1).copied().or_else(|| self.added_next());
                let next = next.and_then(|value| self.code.text_of(self.code.origin(self.spot(value))));
                let part = self.heap.marked(part, if is_text { Marks::TEXT } else { Marks::NONE });
                self.land(&part, landing(so_far.end(), next), &mut text);
            }
            so_far = self.followed_by(so_far, known);
        }
        self.noted(text.into(), Note::Joined).with(if is_text { so_far } else { Known::Nothing })
    }

    /// The text that putting `parts`, in order, into a format string gives.
    pub(super) fn formatted(&mut self, template: &Value<'a>, parts: &[Value<'a>]) -> Value<'a> {
        let (mut text, (landings, end)) = (None, landings(template.known, parts));
        self.heap.derive(template, Extent::Deep, &mut text);
        for (part, landing) in parts.iter().zip(landings) {
            let marked = self.heap.marked(part.clone(), Marks::TEXT);
            self.land(&marked, landing, &mut text);
        }
        Value::from(text).with(Known::SomeText(end))
    }

    /// Whether a sanitizer says that the current `%` escapes what it puts in.
    pub(super) fn escapes_values(&self) -> bool {
        self.rules_at(self.at).any(|(.., role)| matches!(role, Role::Sanitizer(_)))
    }

    /// The constant that the left side of such a `%` was made from.
    pub(super) fn wrapped_format(&self, left: ValueId) -> Option<Known<'a>> {
        let made = self.escapes_values().then(|| self.code.origin(self.spot(left)))?;
        let (Op::Call(call), body) = (self.code.op(made), &self.code.program[made.function]) else { return None };
        self.code.constant_text(made.with(body.arguments(&body.calls[call]).first()?.value)).map(Known::Text)
    }

    pub(super) fn land(&mut self, part: &Value<'a>, landing: Landing, text: &mut Option<NodeId>) {
        if landing.position == Position::START && !landing.is_subdomain && !landing.is_folder && !landing.is_stem {
            // What is not known to be text may be a list of objects.
            let is_text = part.parts().iter().all(|it| it.marks.contains(Marks::TEXT));
            return self.heap.derive(part, if is_text { Extent::Deep } else { Extent::Opaque }, text);
        }
        for feed in self.heap.feeds(part) {
            self.heap.graph.edit(feed, Step::Derive(Extent::Deep), Edit::Lands(landing), text);
        }
    }

    pub(super) fn spot(&self, value: ValueId) -> Spot {
        Spot { function: self.own.function, value }
    }

    /// In `a + b + c`, the `c` that follows the current `a + b`.
    fn added_next(&self) -> Option<ValueId> {
        let later = self.own.body.instructions.rows()[self.at.index()..].iter().take(MAX_DERIVATION_DEPTH);
        later.into_iter().find_map(|instruction| match instruction.op {
            Op::Binary { operator: Binary::Add, left, right } if left == self.at => Some(right),
            _ => None,
        })
    }

    /// A setting or field whose text, as it is written elsewhere, fixes a host.
    fn is_base_url(&self, value: ValueId) -> bool {
        self.code.is_made_of(self.spot(value), &|text| Position::START.after(text).fixes_host(), 0)
    }

    fn followed_by(&self, start: Known<'a>, end: Known<'a>) -> Known<'a> {
        match (start, end) {
            (Known::Text(""), _) if end.is_text() => end,
            (Known::Text(start), Known::Text(end)) if start.len() + end.len() <= MAX_FOLDED_TEXT => {
                let texts = self.library.texts;
                Known::Text(&texts[texts.push([start, end].concat())])
            }
            _ => Known::SomeText(end.after(start.end())),
        }
    }
}

pub(super) fn landing(position: Position, next: Option<&str>) -> Landing {
    let is_folder = next.is_some_and(|next| next.starts_with('/') && next.ends_with('/'));
    let is_name = |it: char| it.is_alphanumeric() || matches!(it, '-' | '_');
    let is_stem = next.is_some_and(|next| next.trim_start_matches('.').starts_with(is_name));
    Landing { position, is_subdomain: next.is_some_and(starts_with_domain), is_folder, is_stem }
}

/// Where each part lands in a format string, and where that ends.
pub(super) fn landings(template: Known<'_>, parts: &[Value<'_>]) -> (Vec<Landing>, Position) {
    let mut pieces = pieces(template).into_iter().peekable();
    let mut at = match template {
        Known::Text(_) => Position::START,
        known if known.end().fixes_host() => Position::AFTER_HOST,
        _ => Position::SOMEWHERE,
    };
    // Names and numbers can put the parts in any order, and then only the host's place is clear.
    let is_in_order = is_in_order(template, parts.len());
    let each = parts.iter().map(|part| {
        let start = pieces.next().map_or(at, |piece| at.after(piece));
        at = part.known.after(start);
        landing(if is_in_order { start } else { start.without_quotes() }, pieces.peek().copied())
    });
    (each.collect(), pieces.fold(at, Position::after))
}

fn starts_with_domain(text: &str) -> bool {
    let name = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '.' | '-')).next();
    name.is_some_and(is_domain)
}

/// The spans of the placeholders in a format string: `%s`, `%(name)s`, `{}` and `{name}`.
pub(super) fn placeholders(template: Known<'_>) -> impl Iterator<Item = (usize, usize)> {
    let (text, mut at) = (if let Known::Text(text) = template { text } else { "" }, 0);
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find(['%', '{'])?;
            let (opener, rest) = text[start..].split_at(1);
            let length = match opener {
                _ if rest.starts_with(opener) => None,
                "{" => rest.find('}').filter(|&end| !rest[..end].contains([' ', '"', '\n', '{'])),
                _ if rest.starts_with('(') => {
                    rest.find(')').map(|end| end + 1).filter(|&end| rest.is_char_boundary(end + 1))
                }
                _ => rest
                    .find(|it: char| !matches!(it, '0'..='9' | '.' | '-' | '+' | '#' | '$' | '[' | ']'))
                    .filter(|&end| rest.as_bytes()[end].is_ascii_alphabetic()),
            };
            at = start + length.map_or(1 + usize::from(rest.starts_with(opener)), |length| length + 2);
            if length.is_some() {
                return Some((start, at));
            }
        }
    })
}

/// The text before, between and after the placeholders.
fn pieces(template: Known<'_>) -> Vec<&str> {
    let Known::Text(text) = template else { return Vec::new() };
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (start, end) in placeholders(template) {
        pieces.push(&text[std::mem::replace(&mut from, end)..start]);
    }
    pieces.push(&text[from..]);
    pieces
}

fn is_in_order(template: Known<'_>, parts: usize) -> bool {
    let Known::Text(text) = template else { return true };
    let names: Vec<&str> = placeholders(template).map(|(start, end)| &text[start..end]).collect();
    let is_next = |(index, name): (usize, &&str)| match name.strip_prefix('{') {
        Some(name) => name.starts_with(['}', ':', '!']) || name.starts_with(&index.to_string()),
        None => !name.contains(['(', '$', '[']),
    };
    names.len() == parts && (parts == 1 || names.iter().enumerate().all(is_next))
}
