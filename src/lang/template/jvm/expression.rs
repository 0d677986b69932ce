//! Expressions of Java, of the Jakarta and Spring expression languages, of OGNL, FreeMarker and Thymeleaf.

use super::{code_length, split_interpolation};
use crate::ir::Span;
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

pub(super) struct Cursor<'a, 'p> {
    text: &'a str,
    rest: &'a str,
    syntax: Syntax,
    depth: usize,
    parsed: &'p mut Parsed,
}

impl<'a, 'p> Cursor<'a, 'p> {
    /// `code` is a slice of `text`. `parsed` learns of what is nested too deep.
    pub(super) fn new(code: &'a str, text: &'a str, syntax: Syntax, parsed: &'p mut Parsed) -> Self {
        Self { text, rest: code, syntax, depth: 0, parsed }
    }

    fn inner(&mut self, code: &'a str, syntax: Syntax) -> Cursor<'a, '_> {
        Cursor { text: self.text, rest: code, syntax, depth: self.depth, parsed: self.parsed }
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

    /// Empty when no word comes next.
    pub(super) fn word(&mut self) -> &'a str {
        let word;
        (word, self.rest) = split_word(self.rest.trim_start(), "");
        word
    }

    fn start(&self) -> u32 {
        span_of(self.rest.trim_start(), self.text).start
    }

    fn since(&self, start: u32) -> Span {
        Span::new(start, span_of(self.rest, self.text).start.max(start))
    }

    /// Counts one more level of the tree, and gives up on the code past the limit.
    fn deepen(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.parsed.note_too_deep();
            self.rest = &self.rest[self.rest.len()..];
        }
    }

    /// Values up to `closer` or the end, with or without commas, each perhaps after `name=` or `"name":`.
    pub(super) fn entries(&mut self, closer: &str) -> Vec<Entry> {
        let mut entries = Vec::new();
        while !self.rest.trim_start().is_empty() && !self.eat(closer) {
            let (word, after) = split_word(self.rest.trim_start(), "");
            let value = after.trim_start().strip_prefix('=').filter(|it| !word.is_empty() && !it.starts_with('='));
            self.rest = value.unwrap_or(self.rest);
            let (mut name, mut value) = (value.map(|_| word.to_owned()), self.expression());
            if self.eat(":") {
                name = if let Kind::Text(key) | Kind::Name(key) = value.kind { Some(key) } else { None };
                value = self.expression();
            }
            entries.push((name, value));
            self.eat(",");
        }
        entries
    }

    fn values(&mut self, closer: &str) -> Vec<Expr> {
        self.entries(closer).into_iter().map(|(_, value)| value).collect()
    }

    /// Reads at least one character, unless there is none.
    pub(super) fn expression(&mut self) -> Expr {
        let (start, depth) = (self.start(), self.depth);
        self.deepen();
        let mut value = self.operation();
        if self.eat("?:") {
            value = Kind::Either(vec![value, self.expression()]).at(self.since(start));
        } else if self.eat("?") {
            let mut choices = vec![self.expression()];
            if self.eat(":") {
                choices.push(self.expression());
            }
            value = Kind::Either(choices).at(self.since(start));
        }
        self.depth = depth;
        value
    }

    fn operation(&mut self) -> Expr {
        let (start, mut parts, mut is_text) = (self.start(), Vec::new(), true);
        loop {
            while ["!", "-", "not", "empty"].iter().any(|prefix| self.eat(prefix)) {
                is_text = false;
            }
            parts.push(self.postfix());
            if self.eat("+") {
                continue;
            }
            if self.rest.trim_start().starts_with("*{") || !OPERATORS.iter().any(|operator| self.eat(operator)) {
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
        let (start, depth, is_freemarker) = (self.start(), self.depth, self.syntax == Syntax::FreeMarker);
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
        let (is_page, is_request) = (is_named("pageContext"), is_named("request") && self.syntax != Syntax::Ognl);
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
            if self.syntax == Syntax::FreeMarker { self.interpolated(string) } else { Kind::Text(string.to_owned()) }
        } else if self.syntax == Syntax::Thymeleaf
            && let Some(kind) = self.thymeleaf()
        {
            kind
        } else if self.eat("(") {
            match self.values(")").into_iter().next() {
                _ if self.syntax == Syntax::Java && self.is_after_cast() => self.cast_operand(),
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
        match (word, self.syntax) {
            ("", _) => {
                self.rest = &self.rest[self.rest.chars().next().map_or(0, char::len_utf8)..];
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
        let syntax =
            if self.syntax == Syntax::Thymeleaf { Syntax::Spring { has_selection: false } } else { self.syntax };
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
