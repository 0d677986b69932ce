//! The expressions of Jinja and of Django's templates, which one lenient grammar covers.

use crate::lang::template::cursor::{self, Grammar};
use crate::lang::template::steps::{Expr, Kind, span_of, split_string};

const COMPARISONS: [&str; 9] = ["==", "!=", "<=", ">=", "<", ">", "in", "not", "is"];
const ARITHMETIC: [&str; 8] = ["**", "//", "~", "+", "-", "*", "/", "%"];

pub(super) struct Jinja {
    pub is_too_deep: bool,
}

pub(super) type Cursor<'a> = cursor::Cursor<'a, Jinja>;

impl Grammar for Jinja {
    fn expression(cursor: &mut cursor::Cursor<'_, Self>) -> Expr {
        let (start, depth) = (cursor.start(), cursor.depth);
        cursor.deepen();
        let mut choices = vec![cursor.comparison()];
        loop {
            if cursor.eat("if") {
                cursor.condition();
            } else if cursor.eat_any(&["or", "and", "else"]) {
                choices.push(cursor.comparison());
            } else {
                cursor.depth = depth;
                return cursor.combine(choices, Kind::Either, start);
            }
        }
    }

    fn note_too_deep(&mut self) {
        self.is_too_deep = true;
    }
}

impl<'a> Cursor<'a> {
    /// `inside` is a slice of `text`.
    pub(super) fn new(inside: &'a str, text: &'a str) -> Self {
        Self { text, rest: inside, depth: 0, grammar: Jinja { is_too_deep: false } }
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
        let kind = if let Some(text) = self.string() {
            Kind::Text(text.to_owned())
        } else if self.eat("(") {
            let items = self.values(")");
            return self.combine(items, Kind::List, start);
        } else if self.eat("[") {
            Kind::List(self.values("]"))
        } else if self.eat("{") {
            Kind::Map(self.entries("}"))
        } else {
            match self.word() {
                "" => {
                    self.skip_character();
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
