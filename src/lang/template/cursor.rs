//! What reading an expression takes in both Jinja's grammar and those of the JVM.

use super::steps::{Entry, Expr, Kind, MAX_DEPTH, Macro, span_of, split_word};
use crate::ir::Span;

pub(super) trait Grammar: Sized {
    /// Reads at least one character, unless there is none.
    fn expression(cursor: &mut Cursor<'_, Self>) -> Expr;

    fn note_too_deep(&mut self);
}

/// Reads the inside of one tag.
pub(super) struct Cursor<'a, G> {
    pub text: &'a str,
    /// A slice of `text`.
    pub rest: &'a str,
    pub depth: usize,
    pub grammar: G,
}

impl<'a, G: Grammar> Cursor<'a, G> {
    pub(super) fn is_done(&self) -> bool {
        self.rest.trim_start().is_empty()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start();
        let is_word = token.starts_with(char::is_alphabetic);
        let is_next = if is_word { split_word(rest, "").0 == token } else { rest.starts_with(token) };
        if is_next {
            self.rest = &rest[token.len()..];
        }
        is_next
    }

    pub(super) fn eat_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.eat(token))
    }

    /// Empty when no word comes next.
    pub(super) fn word(&mut self) -> &'a str {
        let word;
        (word, self.rest) = split_word(self.rest.trim_start(), "");
        word
    }

    pub(super) fn skip_character(&mut self) {
        self.rest = &self.rest[self.rest.chars().next().map_or(0, char::len_utf8)..];
    }

    pub(super) fn expression(&mut self) -> Expr {
        G::expression(self)
    }

    /// The `name=` before a value.
    pub(super) fn keyword(&mut self) -> Option<&'a str> {
        let (name, after) = split_word(self.rest.trim_start(), "");
        self.rest = after.trim_start().strip_prefix('=').filter(|rest| !name.is_empty() && !rest.starts_with('='))?;
        Some(name)
    }

    /// Values up to `closer` or the tag's end, with or without commas.
    pub(super) fn entries(&mut self, closer: &str) -> Vec<Entry> {
        let mut entries = Vec::new();
        while !self.is_done() && !self.eat(closer) {
            let (mut name, mut value) = (self.keyword().map(str::to_owned), self.expression());
            if self.eat(":") {
                name = if let Kind::Text(key) | Kind::Name(key) = value.kind { Some(key) } else { None };
                value = self.expression();
            }
            entries.push((name, value));
            self.eat(",");
        }
        entries
    }

    pub(super) fn values(&mut self, closer: &str) -> Vec<Expr> {
        self.entries(closer).into_iter().map(|(_, value)| value).collect()
    }

    /// `name(a, b=1)`, with or without the brackets. It has no steps yet.
    pub(super) fn macro_head(&mut self, span: Span) -> Macro {
        let name = self.word();
        self.eat("(");
        let parameter = |(keyword, value): Entry| match value.kind {
            Kind::Name(name) if keyword.is_none() => name,
            _ => keyword.unwrap_or_default(),
        };
        let parameters = self.entries(")").into_iter().map(parameter).collect();
        Macro { name: name.to_owned(), name_span: span_of(name, self.text), span, parameters, steps: Vec::new() }
    }

    pub(super) fn start(&self) -> u32 {
        span_of(self.rest.trim_start(), self.text).start
    }

    pub(super) fn since(&self, start: u32) -> Span {
        Span::new(start, span_of(self.rest, self.text).start.max(start))
    }

    /// Counts one more level of the tree, and gives up on the tag past the limit.
    pub(super) fn deepen(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.grammar.note_too_deep();
            self.rest = &self.rest[self.rest.len()..];
        }
    }
}
