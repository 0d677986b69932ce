//! The expressions of Jinja and of Django's templates, which one lenient grammar covers.

use crate::ir::Span;
use crate::lang::template::steps::{Entry, Expr, Kind, MAX_DEPTH, span_of, split_string, split_word};

const COMPARISONS: [&str; 9] = ["==", "!=", "<=", ">=", "<", ">", "in", "not", "is"];
const ARITHMETIC: [&str; 8] = ["**", "//", "~", "+", "-", "*", "/", "%"];

/// Reads the inside of one tag.
pub(super) struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
    pub is_too_deep: bool,
}

impl<'a> Cursor<'a> {
    /// `inside` is a slice of `text`.
    pub(super) fn new(inside: &'a str, text: &'a str) -> Self {
        Self { text, rest: inside, depth: 0, is_too_deep: false }
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.trim_start().is_empty()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start();
        let is_next = match token.starts_with(char::is_alphabetic) {
            true => split_word(rest, "").0 == token,
            false => rest.starts_with(token),
        };
        if is_next {
            self.rest = &rest[token.len()..];
        }
        is_next
    }

    fn eat_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.eat(token))
    }

    /// Empty when no word comes next.
    pub(super) fn word(&mut self) -> &'a str {
        let word;
        (word, self.rest) = split_word(self.rest.trim_start(), "");
        word
    }

    pub(super) fn string(&mut self) -> Option<&'a str> {
        let string;
        (string, self.rest) = split_string(self.rest.trim_start())?;
        Some(string)
    }

    /// `a, b` or `(a, b)`.
    pub(super) fn names(&mut self) -> Vec<&'a str> {
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") {
            self.eat("(");
            names.push(self.word());
            self.eat(")");
        }
        names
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

    fn start(&self) -> u32 {
        span_of(self.rest.trim_start(), self.text).start
    }

    fn since(&self, start: u32) -> Span {
        Span::new(start, span_of(self.rest, self.text).start.max(start))
    }

    /// Counts one more level of the tree, and gives up on the tag past the limit.
    fn deepen(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            (self.is_too_deep, self.rest) = (true, &self.rest[self.rest.len()..]);
        }
    }

    /// Reads at least one character, unless there is none.
    pub(super) fn expression(&mut self) -> Expr {
        let (start, depth) = (self.start(), self.depth);
        self.deepen();
        let mut choices = vec![self.comparison()];
        loop {
            if self.eat("if") {
                self.condition();
            } else if self.eat_any(&["or", "and", "else"]) {
                choices.push(self.comparison());
            } else {
                self.depth = depth;
                return self.combine(choices, Kind::Either, start);
            }
        }
    }

    fn condition(&mut self) {
        self.comparison();
        while self.eat_any(&["or", "and"]) {
            self.comparison();
        }
    }

    fn combine(&self, mut parts: Vec<Expr>, kind: fn(Vec<Expr>) -> Kind, start: u32) -> Expr {
        if parts.len() == 1 { parts.remove(0) } else { kind(parts).at(self.since(start)) }
    }

    fn comparison(&mut self) -> Expr {
        let start = self.start();
        let is_negated = self.eat("not");
        let mut value = self.sum();
        while self.eat_any(&COMPARISONS) {
            self.eat_any(&["in", "not"]);
            self.sum();
            value = Kind::Harmless.at(self.since(start));
        }
        if is_negated { Kind::Harmless.at(self.since(start)) } else { value }
    }

    fn sum(&mut self) -> Expr {
        let start = self.start();
        self.eat_any(&ARITHMETIC);
        let mut parts = vec![self.filtered()];
        while self.eat_any(&ARITHMETIC) {
            parts.push(self.filtered());
        }
        self.combine(parts, Kind::Joined, start)
    }

    pub(super) fn filtered(&mut self) -> Expr {
        let (start, depth) = (self.start(), self.depth);
        let (mut value, mut is_safe) = (self.postfix(), false);
        while self.eat("|") {
            self.deepen();
            let name = self.word();
            let mut arguments = vec![(None, value)];
            if self.eat("(") {
                arguments.extend(self.entries(")"));
            } else if self.rest.starts_with(':') && self.eat(":") {
                arguments.push((None, self.postfix()));
            }
            // `escape` leaves alone what is already marked safe.
            if matches!(name, "safe" | "safeseq") || (is_safe && matches!(name, "escape" | "e")) {
                (value, is_safe) = (arguments.swap_remove(0).1, true);
            } else {
                let filter = Kind::Filter(name.to_owned()).at(span_of(name, self.text));
                value = Kind::Call(Box::new(filter), arguments).at(self.since(start));
            }
        }
        self.depth = depth;
        if is_safe { Kind::Raw(Box::new(value)).at(self.since(start)) } else { value }
    }

    /// No space may come before a suffix: in Django's tags, spaces separate the arguments.
    fn postfix(&mut self) -> Expr {
        let start = self.start();
        let mut value = self.primary();
        while let Some(opener) = self.rest.bytes().next().filter(|byte| b".[(".contains(byte)) {
            self.rest = &self.rest[1..];
            self.deepen();
            value = match opener {
                b'.' => {
                    let name = self.word();
                    value.field(name, self.since(start))
                }
                b'(' => Kind::Call(Box::new(value), self.entries(")")).at(self.since(start)),
                _ => match &self.entries("]")[..] {
                    [(None, key)] => value.subscript(key, self.since(start)),
                    _ => value,
                },
            };
        }
        value
    }

    fn primary(&mut self) -> Expr {
        let start = self.start();
        let values = |entries: Vec<Entry>| entries.into_iter().map(|(_, value)| value).collect();
        let kind = if let Some(text) = self.string() {
            Kind::Text(text.to_owned())
        } else if self.eat("(") {
            let items = values(self.entries(")"));
            return self.combine(items, Kind::List, start);
        } else if self.eat("[") {
            Kind::List(values(self.entries("]")))
        } else if self.eat("{") {
            Kind::Map(self.entries("}"))
        } else {
            match self.word() {
                "" => {
                    self.rest = &self.rest[self.rest.chars().next().map_or(0, char::len_utf8)..];
                    Kind::Harmless
                }
                // A number is kept as text so that it can be a key.
                word if word.starts_with(|first: char| first.is_ascii_digit()) => Kind::Text(word.to_owned()),
                word => Kind::Name(word.to_owned()),
            }
        };
        kind.at(self.since(start))
    }
}
