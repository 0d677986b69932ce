//! Pug, rewritten line by line as a script.

use super::script::{RAW, Script};
use super::steps::{Imported, MacroImport, Parsed, span_of, split_string, split_word};

/// What the lines nested under a line are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nested {
    Pug,
    Text,
    Code,
    Ignored,
}

struct Open {
    indent: usize,
    nested: Nested,
    closer: &'static str,
}

struct Parser<'a> {
    text: &'a str,
    /// From the end of the line being read. Brackets can carry a line on into it.
    rest: &'a str,
    script: Script<'a>,
    open: Vec<Open>,
    imports: Vec<MacroImport>,
}

pub(super) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, rest: text, script: Script::new(text), open: Vec::new(), imports: Vec::new() };
    while !parser.rest.is_empty() {
        let (indent, line) = parser.next_line();
        if !line.is_empty() {
            parser.close_to(indent);
            parser.line(indent, line);
        }
    }
    parser.close_to(0);
    Parsed { imports: parser.imports, ..parser.script.parse() }
}

impl<'a> Parser<'a> {
    fn next_line(&mut self) -> (usize, &'a str) {
        let line;
        (line, self.rest) = self.rest.split_at(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1));
        (line.len() - line.trim_start().len(), line.trim())
    }

    fn close_to(&mut self, indent: usize) {
        while let Some(ended) = self.open.pop_if(|open| open.indent >= indent) {
            self.script.glue(ended.closer);
        }
    }

    fn line(&mut self, indent: usize, line: &'a str) {
        match self.open.last().map_or(Nested::Pug, |open| open.nested) {
            Nested::Pug => {
                let (nested, closer) = self.statement(indent, line);
                self.open.push(Open { indent, nested, closer });
            }
            Nested::Text => self.interpolations(line),
            Nested::Code => _ = self.script.source(line).glue("\n"),
            Nested::Ignored => {}
        }
    }

    fn has_nested_lines(&self, indent: usize) -> bool {
        let next = self.rest.lines().find(|line| !line.trim().is_empty());
        next.is_some_and(|line| line.len() - line.trim_start().len() > indent)
    }

    fn statement(&mut self, indent: usize, line: &'a str) -> (Nested, &'static str) {
        let (word, after) = split_word(line, "-");
        let argument = after.trim_start();
        match (line.as_bytes()[0], word) {
            (b'/' | b':', _) => return (Nested::Ignored, ""),
            (b'-', _) if line == "-" => return (Nested::Code, ""),
            (b'-', _) => {
                self.script.source(&line[1..]).glue("\n");
                if self.has_nested_lines(indent) {
                    self.script.glue("{");
                    return (Nested::Pug, "}\n");
                }
            }
            (b'|' | b'<', _) => self.interpolations(line),
            (b'+', _) => {
                let (name, after) = split_word(line[1..].trim_start(), "-");
                self.script.glue(";").identifier(name);
                self.arguments(after);
                self.script.glue(";");
            }
            (_, "if" | "unless" | "else" | "while" | "case" | "when" | "default") => {
                self.script.glue(";{");
                return (Nested::Pug, "}");
            }
            (_, "each" | "for") => {
                if let Some((names, items)) = argument.split_once(" in ").or_else(|| argument.split_once(" of ")) {
                    self.script.glue(";(").source(items).glue("\n).forEach((").source(names).glue(")=>{");
                    return (Nested::Pug, "});");
                }
            }
            (_, "mixin") if !argument.is_empty() => {
                let (name, after) = split_word(argument, "-");
                self.script.glue(";function ").identifier(name);
                self.arguments(after);
                self.script.glue("{");
                return (Nested::Pug, "}");
            }
            (_, "include" | "extends" | "extend") if after.starts_with(' ') => {
                self.script.include(argument);
                let span = span_of(line, self.text);
                self.imports.push(MacroImport { template: argument.to_owned(), item: Imported::All, span });
            }
            _ => return (self.element(line), ""),
        }
        (Nested::Pug, "")
    }

    /// Splits `(inside)after`, with any kind of bracket, reading more lines until it closes.
    fn bracketed(&mut self, from: &'a str) -> (&'a str, &'a str) {
        let (inside, after) = split_brackets(&self.text[span_of(from, self.text).start as usize..]);
        if inside.len() + 2 <= from.len() {
            return (inside, &from[inside.len() + 2..]);
        }
        self.rest = after;
        let line_length = after.find('\n').unwrap_or(after.len());
        self.next_line();
        (inside, after[..line_length].trim_end())
    }

    fn arguments(&mut self, from: &'a str) {
        self.script.glue("(");
        if from.trim_start().starts_with('(') {
            let (inside, _) = self.bracketed(from.trim_start());
            self.script.source(inside);
        }
        self.script.glue("\n)");
    }

    fn element(&mut self, mut rest: &'a str) -> Nested {
        loop {
            let head;
            (head, rest) = split_word(rest, "-.#:&");
            if rest.starts_with('(') {
                let inside;
                (inside, rest) = self.bracketed(rest);
                // Attributes that come from an object are not escaped.
                if head.ends_with("&attributes") { self.script.call(RAW, inside) } else { self.attributes(inside) }
            } else if head.ends_with(':') {
                rest = rest.trim_start();
            } else if let Some(code) = rest.strip_prefix("!=") {
                self.script.call(RAW, code);
                return Nested::Pug;
            } else if rest.is_empty() && head.ends_with('.') {
                return Nested::Text;
            } else {
                self.interpolations(if rest.starts_with('=') { &rest[..0] } else { rest });
                return Nested::Pug;
            }
        }
    }

    /// Finds each `name!=value`.
    fn attributes(&mut self, inside: &'a str) {
        let mut rest = inside;
        while !rest.is_empty() {
            let attribute;
            (attribute, rest) = split_attribute(rest);
            let (_, after) = split_string(attribute).unwrap_or_else(|| split_word(attribute, "-:@."));
            if let Some(value) = after.trim_start().strip_prefix("!=") {
                self.script.call(RAW, value);
            }
        }
    }

    /// Finds each `!{value}` and `#[tag!= value]`.
    fn interpolations(&mut self, line: &'a str) {
        let mut rest = line;
        while let Some(at) = rest.find(['!', '#', '\\']) {
            let (mark, after) = rest[at..].split_at(1);
            rest = after;
            match (mark, after.bytes().next()) {
                ("\\", Some(b'!' | b'#')) => rest = &after[1..],
                ("!", Some(b'{')) => {
                    let code;
                    (code, rest) = split_brackets(after);
                    self.script.call(RAW, code);
                }
                ("#", Some(b'[')) => {
                    if let Some(code) = split_word(&after[1..], "-.#").1.strip_prefix("!=") {
                        let inside;
                        (inside, rest) = split_brackets(after);
                        self.script.call(RAW, &code[..inside.len() + code.len() + 1 - after.len()]);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Splits at the first byte outside strings for which `ends` holds, given the brackets open before it.
fn split_where(text: &str, mut ends: impl FnMut(usize, usize) -> bool) -> (&str, &str) {
    let (mut at, mut depth) = (0, 0usize);
    while at < text.len() && !ends(at, depth) {
        match text.as_bytes()[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' | b'\'' | b'`' => at = text.len() - split_string(&text[at..]).map_or(0, |(_, after)| after.len()) - 1,
            _ => {}
        }
        at += 1;
    }
    text.split_at(at)
}

/// What lies between the bracket that `text` starts with and its partner, and what follows.
fn split_brackets(text: &str) -> (&str, &str) {
    let (inside, after) = split_where(&text[1..], |at, depth| depth == 0 && b")]}".contains(&text.as_bytes()[at + 1]));
    (inside, &after[after.len().min(1)..])
}

/// Attributes end at a comma, or at a space that no operator stands beside.
fn split_attribute(text: &str) -> (&str, &str) {
    const OPERATORS: &[u8] = b"=!+-*/%?:|&<>.";
    let text = text.trim_start_matches(|letter: char| letter == ',' || letter.is_whitespace());
    let bytes = text.as_bytes();
    split_where(text, |at, depth| {
        let is_gap = || {
            let is_operator = |byte: Option<&u8>| byte.is_some_and(|byte| OPERATORS.contains(byte));
            let is_first_space = bytes[at].is_ascii_whitespace() && !bytes[at - 1].is_ascii_whitespace();
            is_first_space && !is_operator(bytes.get(at - 1)) && !is_operator(bytes[at..].trim_ascii_start().first())
        };
        depth == 0 && at > 0 && (bytes[at] == b',' || is_gap())
    })
}
