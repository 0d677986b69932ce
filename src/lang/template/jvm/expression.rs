//! Expressions of Java, of the Jakarta and Spring expression languages, of OGNL, FreeMarker and Thymeleaf.

use super::{code_length, split_interpolation};
use crate::ir::Span;
use crate::lang::template::cursor::{self, Grammar};
use crate::lang::template::steps::*;

/// The variable that holds what `th:object` has selected.
pub(super) const SELECTION: &str = "*";

/// Those that give a boolean or a number. Each comes before those that it starts with.
const OPERATORS: [&str; 24] = [
    "==",
    "!=",
    "<=",
    ">=",
    "&&",
    "||",
    "<",
    ">",
    "-",
    "*",
    "/",
    "%",
    "and",
    "or",
    "eq",
    "ne",
    "lt",
    "le",
    "lte",
    "gt",
    "ge",
    "gte",
    "mod",
    "instanceof",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Java,
    Jsp,
    Ognl,
    FreeMarker,
    /// What stands in an attribute, around the `${...}`.
    Thymeleaf,
    /// Inside `${...}`, or with a selection inside `*{...}`.
    Spring {
        has_selection: bool,
    },
}

pub(super) struct Jvm<'p> {
    syntax: Syntax,
    parsed: &'p mut Parsed,
}

pub(super) type Cursor<'a, 'p> = cursor::Cursor<'a, Jvm<'p>>;

impl Grammar for Jvm<'_> {
    fn expression(cursor: &mut cursor::Cursor<'_, Self>) -> Expr {
        let (start, depth) = (cursor.start(), cursor.depth);
        cursor.deepen();
        let mut value = cursor.operation();
        if cursor.eat("?:") {
            value = Kind::Either(vec![value, cursor.expression()]).at(cursor.since(start));
        } else if cursor.eat("?") {
            let mut choices = vec![cursor.expression()];
            if cursor.eat(":") {
                choices.push(cursor.expression());
            }
            value = Kind::Either(choices).at(cursor.since(start));
        }
        cursor.depth = depth;
        value
    }

    fn note_too_deep(&mut self) {
        self.parsed.note_too_deep();
    }
}

impl<'a, 'p> Cursor<'a, 'p> {
    /// `code` is a slice of `text`. `parsed` learns of what is nested too deep.
    pub(super) fn new(code: &'a str, text: &'a str, syntax: Syntax, parsed: &'p mut Parsed) -> Self {
        Self { text, rest: code, depth: 0, grammar: Jvm { syntax, parsed } }
    }

    fn inner(&mut self, code: &'a str, syntax: Syntax) -> Cursor<'a, '_> {
        Cursor { depth: self.depth, ..Cursor::new(code, self.text, syntax, self.grammar.parsed) }
    }

    fn operation(&mut self) -> Expr {
        let (start, mut parts, mut is_text) = (self.start(), Vec::new(), true);
        loop {
            while self.eat_any(&["!", "-", "not", "empty"]) {
                is_text = false;
            }
            parts.push(self.postfix());
            if self.eat("+") {
                continue;
            }
            if self.rest.trim_start().starts_with("*{") || !self.eat_any(&OPERATORS) {
                break;
            }
            is_text = false;
        }
        match parts.len() {
            _ if !is_text => Kind::Harmless.at(self.since(start)),
            1 => parts.remove(0),
            _ => Kind::Joined(parts).at(self.since(start)),
        }
    }

    /// No space may come before a suffix but a dot: in FreeMarker's tags, spaces separate the arguments.
    pub(super) fn postfix(&mut self) -> Expr {
        let (start, depth, is_freemarker) = (self.start(), self.depth, self.grammar.syntax == Syntax::FreeMarker);
        let mut value = self.primary();
        loop {
            self.deepen();
            value = match self.rest.as_bytes() {
                [b'?', b'?', ..] if self.eat("??") => Kind::Harmless.at(self.since(start)),
                [b'?', ..] if is_freemarker && self.eat("?") => self.built_in(value, start),
                [b'!', b'=', ..] => break,
                [b'!', next @ ..] if is_freemarker && self.eat("!") => match next.first() {
                    None | Some(b' ' | b')' | b'?' | b',' | b'\n') => value,
                    Some(_) => Kind::Either(vec![value, self.operation()]).at(self.since(start)),
                },
                [b'(', ..] if self.eat("(") => value.call(self.values(")"), self.since(start)),
                [b'[', ..] if self.eat("[") => match &self.values("]")[..] {
                    [key] => value.subscript(key, self.since(start)),
                    _ => value,
                },
                [b'.', b'.', ..] => break,
                _ if self.eat("?.") || self.eat(".") => self.member(value, start),
                _ => break,
            };
        }
        self.depth = depth;
        value
    }

    fn arguments(&mut self) -> Option<Vec<Expr>> {
        (self.rest.starts_with('(') && self.eat("(")).then(|| self.values(")"))
    }

    /// A getter reads the field that it is named after.
    fn member(&mut self, mut object: Expr, start: u32) -> Expr {
        let name = self.word();
        let (callee_span, arguments) = (self.since(start), self.arguments());
        let span = self.since(start);
        let is_named = |wanted: &str| matches!(&object.kind, Kind::Name(it) | Kind::Global(it) if it == wanted);
        let (is_page, is_request) =
            (is_named("pageContext"), is_named("request") && self.grammar.syntax != Syntax::Ognl);
        let Some(arguments) = arguments else {
            return if is_page && name == "request" { request(span) } else { object.field(name, span) };
        };
        match (name, &arguments[..]) {
            ("getAttribute", [key]) if is_request || is_page => Kind::Context.at(span).subscript(key, span),
            ("getSession", _) if is_request => Kind::Name("session".to_owned()).at(span),
            ("get" | "getAttribute", [key]) => object.subscript(key, span),
            ("size" | "length" | "isEmpty" | "equals" | "contains" | "indexOf", _) => Kind::Harmless.at(span),
            (_, [])
                if !is_request
                    && !matches!(object.kind, Kind::Global(_))
                    && let Some(field) = property(name) =>
            {
                object.field(&field, span)
            }
            _ => {
                object = if is_request { request(object.span) } else { object };
                Kind::Field(Box::new(object), name.to_owned()).at(callee_span).call(arguments, span)
            }
        }
    }

    /// FreeMarker's `value?name(arguments)`.
    fn built_in(&mut self, value: Expr, start: u32) -> Expr {
        let name = self.word();
        let (arguments, span) = (self.arguments(), self.since(start));
        match (name, arguments) {
            ("no_esc" | "noEsc", _) => Kind::Raw(Box::new(value)).at(span),
            ("then" | "string", Some(choices)) => Kind::Either(choices).at(span),
            ("keys", _) => Kind::List(vec![value.wrap(Kind::Key)]).at(span),
            ("values" | "sort" | "sort_by" | "reverse" | "filter", _) => value,
            ("first" | "last", _) => Kind::Element(Box::new(value)).at(span),
            (_, arguments) => {
                let arguments = [value].into_iter().chain(arguments.into_iter().flatten()).collect();
                let name_span = span_of(name, self.text);
                Kind::Global("freemarker".to_owned()).at(name_span).field(name, name_span).call(arguments, span)
            }
        }
    }

    fn primary(&mut self) -> Expr {
        let start = self.start();
        self.rest = self.rest.trim_start();
        let kind = if let Some((string, after)) = split_string(self.rest) {
            self.rest = after;
            if self.grammar.syntax == Syntax::FreeMarker {
                self.interpolated(string)
            } else {
                Kind::Text(string.to_owned())
            }
        } else if self.grammar.syntax == Syntax::Thymeleaf
            && let Some(kind) = self.thymeleaf()
        {
            kind
        } else if self.eat("(") {
            match self.values(")").into_iter().next() {
                _ if self.grammar.syntax == Syntax::Java && self.is_after_cast() => self.cast_operand(),
                inner => inner.map_or(Kind::Harmless, |inner| inner.kind),
            }
        } else if self.eat("[") {
            Kind::List(self.values("]"))
        } else if self.eat("{") {
            Kind::Map(self.entries("}"))
        } else if self.eat("#") || self.eat("@") {
            match self.word() {
                "request" | "httpServletRequest" => Kind::Global("request".to_owned()),
                "session" | "httpSession" => Kind::Name("session".to_owned()),
                "ctx" | "vars" | "root" => Kind::Context,
                utility @ ("numbers" | "dates" | "temporals" | "calendars" | "uris") => Kind::built_in(utility),
                utility => Kind::Global(utility.to_owned()),
            }
        } else {
            self.name(start)
        };
        kind.at(self.since(start))
    }

    fn is_after_cast(&self) -> bool {
        let rest = self.rest.trim_start();
        rest.starts_with(|it: char| it.is_alphabetic() || it == '(') && !rest.starts_with("instanceof")
    }

    fn cast_operand(&mut self) -> Kind {
        self.deepen();
        self.postfix().kind
    }

    fn name(&mut self, start: u32) -> Kind {
        let word = self.word();
        let span = self.since(start);
        let function = self.rest.strip_prefix(':').map(|rest| split_word(rest, "")).filter(|it| it.1.starts_with('('));
        match (word, self.grammar.syntax) {
            ("", _) => {
                self.skip_character();
                Kind::Harmless
            }
            ("true" | "false" | "null", _) => Kind::Harmless,
            // A number is kept as text so that it can be a key.
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => Kind::Text(word.to_owned()),
            (_, Syntax::Thymeleaf) => Kind::Text(word.to_owned()),
            ("new", _) => Kind::Global(self.word().to_owned()),
            (_, Syntax::Jsp) if let Some((name, after)) = function => {
                self.rest = after;
                Kind::Global(name.to_owned())
            }
            ("param", Syntax::Spring { has_selection: false })
            | ("param" | "paramValues" | "header" | "headerValues" | "cookie", Syntax::Jsp) => {
                request(span).field(word, span).kind
            }
            ("RequestParameters", Syntax::FreeMarker) => request(span).field("param", span).kind,
            ("requestScope" | "pageScope", Syntax::Jsp) | ("Request", Syntax::FreeMarker) => Kind::Context,
            ("sessionScope", Syntax::Jsp) | ("Session", Syntax::FreeMarker) => Kind::Name("session".to_owned()),
            (_, Syntax::Java) if word.starts_with(char::is_uppercase) || word == "response" => {
                Kind::Global(word.to_owned())
            }
            (_, Syntax::Spring { has_selection: true }) => {
                Kind::Name(SELECTION.to_owned()).at(span).field(word, span).kind
            }
            _ => Kind::Name(word.to_owned()),
        }
    }

    /// Text with `${...}` in it.
    pub(super) fn interpolated(&mut self, mut text: &'a str) -> Kind {
        let syntax = if self.grammar.syntax == Syntax::Thymeleaf {
            Syntax::Spring { has_selection: false }
        } else {
            self.grammar.syntax
        };
        let (whole, mut parts) = (text, Vec::new());
        while let Some((before, code, after)) = split_interpolation(text) {
            parts.extend((!before.is_empty()).then(|| Kind::Text(before.to_owned()).at(span_of(before, self.text))));
            parts.push(self.inner(code, syntax).expression());
            text = after;
        }
        match parts.len() {
            0 => Kind::Text(whole.to_owned()),
            1 if text.is_empty() => parts.remove(0).kind,
            _ => Kind::Joined(parts),
        }
    }

    /// Thymeleaf's own forms: a variable, a selection, a message, a link, a fragment, or text between bars.
    fn thymeleaf(&mut self) -> Option<Kind> {
        if let Some((text, after)) = self.rest.strip_prefix('|').and_then(|rest| rest.split_once('|')) {
            self.rest = after;
            return Some(self.interpolated(text));
        }
        let &[mark @ (b'$' | b'*' | b'#' | b'@' | b'~'), b'{', ..] = self.rest.as_bytes() else { return None };
        let rest = &self.rest[2..];
        let (code, after) = rest.split_at(code_length(rest, &['}']).unwrap_or(rest.len()));
        self.rest = after.strip_prefix('}').unwrap_or(after);
        Some(match mark {
            b'$' | b'*' => {
                let code = code.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(code);
                self.inner(code, Syntax::Spring { has_selection: mark == b'*' }).expression().kind
            }
            // A message puts its arguments in its text.
            b'#' => match code.split_once('(') {
                Some((_, arguments)) => Kind::Joined(self.inner(arguments, Syntax::Thymeleaf).values(")")),
                None => Kind::Harmless,
            },
            _ => Kind::Harmless,
        })
    }
}

fn request(span: Span) -> Expr {
    Kind::Global("request".to_owned()).at(span)
}

/// `title` for `getTitle`.
fn property(getter: &str) -> Option<String> {
    let mut letters = getter.strip_prefix("get")?.chars();
    let first = letters.next().filter(|first| first.is_uppercase())?;
    Some(first.to_lowercase().chain(letters).collect())
}
