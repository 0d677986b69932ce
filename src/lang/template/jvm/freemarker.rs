//! FreeMarker, which escapes nothing unless the file's extension, its header or the engine's settings say so.

use super::code_length;
use super::expression::{Cursor, Syntax};
use crate::ir::Span;
use crate::lang::template::steps::*;

struct Parser<'a> {
    text: &'a str,
    parsed: Parsed,
    /// Innermost last.
    macros: Vec<Macro>,
    /// What the header and each enclosing directive say about escaping.
    escaping: Vec<bool>,
    /// What the last `list` without variables goes through, for its `items`.
    listed: Option<Expr>,
}

pub(in crate::lang::template) fn parse(text: &str, has_output_format: bool) -> Parsed {
    // Without markup it is a letter or a setting, which no browser runs.
    let is_markup = text.split('<').skip(1).any(|tag| tag.starts_with(|it: char| it.is_ascii_alphabetic()));
    let escaping = if has_output_format || !is_markup { vec![true] } else { Vec::new() };
    let output = Output::Configurable { escapes_by_default: !escaping.is_empty() };
    let parsed = Parsed { output, offered: Offered::Attributes, ..Parsed::default() };
    let mut parser = Parser { text, parsed, macros: Vec::new(), escaping, listed: None };
    let mut rest = text;
    while let Some(at) = rest.find(['$', '<']) {
        let tag = &rest[at..];
        let openers = ["${", "<#--", "<#noparse", "<#", "</#", "<@", "</@"];
        let Some(opener) = openers.into_iter().find(|opener| tag.starts_with(opener)) else {
            rest = &tag[1..];
            continue;
        };
        let inside = &tag[opener.len()..];
        let (length, closer) = match opener {
            "${" => (code_length(inside, &['}']), "}"),
            "<#--" => (inside.find("-->"), "-->"),
            "<#noparse" => (inside.find("</#noparse>"), "</#noparse>"),
            _ => (code_length(inside, &['>']), ">"),
        };
        let Some(length) = length else { break };
        rest = &inside[length + closer.len()..];
        let (code, span) = (&inside[..length], span_of(&tag[..tag.len() - rest.len()], text));
        match opener {
            "${" => parser.print(code),
            "<#" => parser.directive(code.trim_end_matches('/'), span),
            "</#" => parser.end(code.trim(), span),
            "<@" => parser.call(code.trim_end_matches('/'), span),
            _ => {}
        }
        parser
            .parsed
            .tags
            .push(TemplateTag { span, gives: if opener == "${" { Gives::Value } else { Gives::Nothing } });
    }
    while !parser.macros.is_empty() {
        parser.end("macro", Span::new(text.len() as u32, text.len() as u32));
    }
    parser.parsed
}

impl<'a> Parser<'a> {
    fn push(&mut self, step: Step) {
        self.macros.last_mut().map_or(&mut self.parsed.steps, |open| &mut open.steps).push(step);
    }

    fn cursor(&mut self, code: &'a str) -> Cursor<'a, '_> {
        Cursor::new(code, self.text, Syntax::FreeMarker, &mut self.parsed)
    }

    fn print(&mut self, code: &'a str) {
        let value = self.cursor(code).expression();
        self.push(match self.escaping.last() {
            None => Step::Print(value),
            Some(true) => Step::Evaluate(value),
            Some(false) => Step::print_raw(value),
        });
    }

    fn call(&mut self, code: &'a str, span: Span) {
        let mut cursor = self.cursor(code);
        let call = Kind::Call(Box::new(cursor.postfix()), cursor.entries(";")).at(span);
        self.push(Step::Evaluate(call));
    }

    fn directive(&mut self, code: &'a str, span: Span) {
        let (name, code) = split_word(code, "");
        match &*name.to_ascii_lowercase() {
            "ftl" if code.contains("HTML") || code.contains("XML") => {
                self.escaping.push(!code.replace(' ', "").contains("esc=false"));
            }
            "escape" | "autoesc" => self.escaping.push(true),
            "noescape" | "noautoesc" => self.escaping.push(false),
            "outputformat" => self.escaping.push(code.contains("ML")),
            "if" => self.push(Step::Open),
            "else" | "elseif" => [Step::Close, Step::Open].into_iter().for_each(|step| self.push(step)),
            "list" | "items" => self.each(name == "list", code),
            "assign" | "local" | "global" => {
                for (name, value) in self.cursor(code).entries("in") {
                    name.into_iter().for_each(|name| self.push(Step::Assign(name, value.clone())));
                }
            }
            "include" => {
                let (template, contexts) = (self.cursor(code).expression(), vec![Kind::Context.at(span)]);
                self.push(Step::Include(Include { template, contexts, is_unescaped: false, span }));
            }
            "import" => {
                let mut cursor = self.cursor(code);
                if let (Kind::Text(template), true) = (cursor.expression().kind, cursor.eat("as")) {
                    let item = Imported::Template { alias: cursor.word().to_owned() };
                    self.parsed.imports.push(MacroImport { template, item, span });
                }
            }
            "macro" | "function" => {
                let head = self.cursor(code).macro_head(span);
                self.macros.push(head);
            }
            "return" if !self.macros.is_empty() => {
                let result = self.cursor(code).expression();
                self.push(Step::Return(result));
            }
            _ => {}
        }
    }

    fn each(&mut self, has_source: bool, code: &'a str) {
        let listed = self.listed.take();
        let mut cursor = self.cursor(code);
        let source = if has_source { Some(cursor.expression()) } else { listed };
        let names = cursor.eat("as").then(|| (cursor.word(), cursor.eat(",").then(|| cursor.word())));
        self.push(Step::Open);
        match (source, names) {
            (Some(source), Some((first, second))) => {
                second
                    .into_iter()
                    .for_each(|_| self.push(Step::Bind(first.to_owned(), source.clone().wrap(Kind::Key))));
                self.push(Step::Bind(second.unwrap_or(first).to_owned(), source.wrap(Kind::Element)));
            }
            (source, _) => self.listed = source,
        }
    }

    fn end(&mut self, name: &str, span: Span) {
        match &*name.to_ascii_lowercase() {
            "escape" | "autoesc" | "noescape" | "noautoesc" | "outputformat" => _ = self.escaping.pop(),
            "if" | "list" | "items" => self.push(Step::Close),
            "macro" | "function" => {
                let ended = self.macros.pop().map(|open| Macro { span: Span::new(open.span.start, span.end), ..open });
                self.parsed.macros.extend(ended);
            }
            _ => {}
        }
    }
}
