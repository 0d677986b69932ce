//! Go's `html/template` and `text/template`.
//!
//! The first escapes each value for the place where it stands, so nothing here is a sink: data does harm in the
//! functions that a template calls, where it is made a `template.HTML`. The second has a sink at `Execute`.

use super::steps::*;
use crate::ir::Span;

/// The variable that holds the cursor.
const DOT: &str = ".";

struct Parser<'a> {
    text: &'a str,
    /// What is left of the current action.
    rest: &'a str,
    parsed: Parsed,
    /// For each action that awaits its `end`, whether it started a part.
    open: Vec<bool>,
    /// Innermost last.
    parts: Vec<Part>,
    included: Vec<&'a str>,
}

/// Whether a page has actions that only Go's templates have.
pub(super) fn is_used_in(text: &str) -> bool {
    // Not a number, a relative path, a script's spread, or its call of a method.
    let is_field = |text: &str| {
        text.strip_prefix('.').is_some_and(|name| {
            !name.starts_with(|it: char| matches!(it, '.' | '/' | '0'..='9'))
                && !split_word(name, ".").1.starts_with('(')
        })
    };
    text.split("{{").skip(1).any(|action| {
        let (word, after) = split_word(action.trim_start_matches('-').trim_start(), "");
        let operand = after.trim_start();
        match word {
            "" => is_field(after.strip_prefix('$').unwrap_or(after)),
            "define" | "template" | "block" => operand.starts_with(['"', '`']),
            "range" | "with" | "if" => after.starts_with(' ') && operand.starts_with(['.', '$']),
            _ => after.starts_with(' ') && is_field(operand),
        }
    })
}

pub(super) fn parse(text: &str) -> Parsed {
    let parsed = Parsed { steps: start(Span::default()), offered: Offered::Nothing, ..Parsed::default() };
    let mut parser = Parser { text, rest: text, parsed, open: Vec::new(), parts: Vec::new(), included: Vec::new() };
    let mut rest = text;
    while let Some(at) = rest.find("{{") {
        let tag = &rest[at..];
        let inside = tag[2..].strip_prefix('-').unwrap_or(&tag[2..]).trim_start();
        let is_comment = inside.starts_with("/*");
        let Some(length) = action_length(inside, is_comment) else { break };
        rest = &inside[length + 2..];
        let span = span_of(&tag[..tag.len() - rest.len()], text);
        parser.rest = inside[..length].trim_end_matches('-');
        let gives = if is_comment { Gives::Nothing } else { parser.action(span) };
        parser.parsed.tags.push(TemplateTag { span, gives });
    }
    while !parser.parts.is_empty() {
        parser.end_part(text.len() as u32);
    }
    // A page defines the parts that its layout runs, with the same data.
    let Parser { mut parsed, included, .. } = parser;
    for Part { name, name_span, .. } in parsed.parts.iter().filter(|part| !included.contains(&&*part.name)) {
        parsed.steps.push(Step::include(name, vec![Kind::Given.at(*name_span)], *name_span));
    }
    parsed
}

fn start(span: Span) -> Vec<Step> {
    [DOT, "$"].into_iter().map(|name| Step::Bind(name.to_owned(), Kind::Given.at(span))).collect()
}

/// Up to the closing braces, which do not count in a string or a comment.
fn action_length(inside: &str, is_comment: bool) -> Option<usize> {
    let mut rest = if is_comment { inside.split_once("*/")?.1 } else { inside };
    loop {
        rest = &rest[rest.find(['}', '"', '`'])?..];
        match split_string(rest) {
            Some((_, after)) => rest = after,
            None if rest.starts_with("}}") => return Some(inside.len() - rest.len()),
            None => rest = &rest[1..],
        }
    }
}

impl<'a> Parser<'a> {
    fn push(&mut self, step: Step) {
        self.parts.last_mut().map_or(&mut self.parsed.steps, |open| &mut open.steps).push(step);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn action(&mut self, span: Span) -> Gives {
        let (keyword, after) = split_word(self.rest, "");
        let whole = std::mem::replace(&mut self.rest, after);
        match keyword {
            "if" | "with" | "range" => {
                self.open.push(false);
                self.branch(keyword);
            }
            "else" => {
                self.push(Step::Close);
                let keyword;
                (keyword, self.rest) = split_word(after.trim_start(), "");
                self.branch(keyword);
            }
            "end" if self.open.pop() == Some(true) => self.end_part(span.end),
            "end" => self.push(Step::Close),
            "define" | "block" | "template" => _ = self.named(keyword, span),
            "break" | "continue" => {}
            _ => {
                self.rest = whole;
                let (names, is_new) = self.variables();
                let value = self.pipeline(0);
                self.push(match names.first() {
                    None => Step::Evaluate(value),
                    Some(&name) if is_new => Step::Bind(name.to_owned(), value),
                    Some(&name) => Step::Assign(name.to_owned(), value),
                });
                return if names.is_empty() { Gives::Value } else { Gives::Nothing };
            }
        }
        Gives::Nothing
    }

    fn branch(&mut self, keyword: &str) {
        let (mut names, _) = self.variables();
        let subject = self.pipeline(0);
        self.push(Step::Open);
        if keyword == "range" && names.len() > 1 {
            self.push(Step::Bind(names.remove(0).to_owned(), subject.clone().wrap(Kind::Key)));
        }
        let value = if keyword == "range" { subject.wrap(Kind::Element) } else { subject };
        names.extend(matches!(keyword, "range" | "with").then_some(DOT));
        names.into_iter().for_each(|name| self.push(Step::Bind(name.to_owned(), value.clone())));
    }

    fn named(&mut self, keyword: &str, span: Span) -> Option<()> {
        let name;
        (name, self.rest) = split_string(self.rest.trim_start())?;
        if keyword != "define" {
            let data = self.pipeline(0);
            self.included.push(name);
            self.push(Step::include(name, vec![data], span));
        }
        if keyword != "template" {
            self.open.push(true);
            let name_span = span_of(name, self.text);
            self.parts.push(Part { name: name.to_owned(), name_span, span, steps: start(name_span) });
        }
        Some(())
    }

    fn end_part(&mut self, end: u32) {
        let ended = self.parts.pop().map(|open| Part { span: Span::new(open.span.start, end), ..open });
        self.parsed.parts.extend(ended);
    }

    /// Those before `:=` or `=`, and whether they are declared there.
    fn variables(&mut self) -> (Vec<&'a str>, bool) {
        let (whole, mut names) = (self.rest, Vec::new());
        while self.rest.trim_start().starts_with('$') && (names.is_empty() || whole.contains(',')) && names.len() < 2 {
            let name;
            (name, self.rest) = split_word(self.rest.trim_start(), "$");
            names.push(name);
            self.eat(",");
        }
        let is_new = self.eat(":=");
        if is_new || self.eat("=") {
            return (names, is_new);
        }
        self.rest = whole;
        (Vec::new(), false)
    }

    fn since(&self, start: u32) -> Span {
        Span::new(start, span_of(self.rest, self.text).start.max(start))
    }

    /// Each command gets the result of the one before as its last argument.
    fn pipeline(&mut self, mut depth: usize) -> Expr {
        let start = span_of(self.rest.trim_start(), self.text).start;
        let mut piped = None;
        loop {
            depth += 1;
            let mut operands = Vec::new();
            while let Some(operand) = self.operand(depth) {
                operands.push(operand);
            }
            operands.extend(piped);
            let value = command(operands, self.since(start));
            if !self.eat("|") {
                return value;
            }
            piped = Some(value);
        }
    }

    /// A function's name comes back as a global.
    fn operand(&mut self, mut depth: usize) -> Option<Expr> {
        self.rest = self.rest.trim_start();
        let (first, start) = (self.rest.chars().next()?, span_of(self.rest, self.text).start);
        let (word, after) = split_word(self.rest, "$");
        let kind = match first {
            _ if depth > MAX_DEPTH => return self.give_up(),
            '|' | ')' => return None,
            '"' | '`' | '\'' => {
                let text;
                (text, self.rest) = split_string(self.rest)?;
                Kind::Text(text.to_owned())
            }
            '(' => {
                self.rest = &self.rest[1..];
                let inner = self.pipeline(depth);
                self.eat(")");
                inner.kind
            }
            '.' => Kind::Name(DOT.to_owned()),
            _ => {
                self.rest = if word.is_empty() { &self.rest[first.len_utf8()..] } else { after };
                match first {
                    '$' => Kind::Name(word.to_owned()),
                    // A number is kept as text so that it can be a key.
                    '0'..='9' => Kind::Text(word.to_owned()),
                    _ if matches!(word, "" | "true" | "false" | "nil") => Kind::Harmless,
                    _ if matches!(word, "html" | "js" | "urlquery") => Kind::built_in(word),
                    _ => Kind::Global(word.to_owned()),
                }
            }
        };
        let mut value = kind.at(self.since(start));
        while let Some((name, after)) = self.rest.strip_prefix('.').map(|rest| split_word(rest, "")) {
            (self.rest, depth) = (after, depth + 1);
            let span = self.since(start);
            value = match name {
                _ if depth > MAX_DEPTH => return self.give_up(),
                "" => Expr { span, ..value },
                _ => value.field(name, span),
            };
        }
        Some(value)
    }

    fn give_up(&mut self) -> Option<Expr> {
        self.parsed.note_too_deep();
        self.rest = &self.rest[self.rest.len()..];
        None
    }
}

fn command(mut operands: Vec<Expr>, span: Span) -> Expr {
    if operands.is_empty() {
        return Kind::Harmless.at(span);
    }
    let head = operands.remove(0);
    // A function that is an argument is called with none.
    let called = |it: Expr| if matches!(it.kind, Kind::Global(_)) { it.clone().call(Vec::new(), it.span) } else { it };
    let mut arguments: Vec<Expr> = operands.into_iter().map(called).collect();
    let function = match &head.kind {
        Kind::Global(name) => name.as_str(),
        _ if arguments.is_empty() => return head,
        _ => "",
    };
    match function {
        "not" | "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "len" => Kind::Harmless.at(span),
        "and" | "or" => Kind::Either(arguments).at(span),
        "print" | "printf" | "println" => Kind::Joined(arguments).at(span),
        "index" if (1..MAX_DEPTH).contains(&arguments.len()) => {
            let collection = arguments.remove(0);
            arguments.iter().fold(collection, |value, key| value.subscript(key, span))
        }
        "dict" | "Dict" => {
            let entry = |pair: &[Expr]| match pair {
                [Expr { kind: Kind::Text(key), .. }, value] => Some((Some(key.clone()), value.clone())),
                _ => None,
            };
            Kind::Map(arguments.chunks(2).filter_map(entry).collect()).at(span)
        }
        _ => head.call(arguments, span),
    }
}
