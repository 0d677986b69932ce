//! Thymeleaf, whose directives are attributes. Each fragment is a part, named `::fragment`.

use super::code_length;
use super::expression::{Cursor, SELECTION, Syntax};
use crate::ir::Span;
use crate::lang::html::{self, HtmlTag};
use crate::lang::template::places::LINK;
use crate::lang::template::steps::*;

const VOID_ELEMENTS: [&str; 11] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"];

struct Parser<'a> {
    text: &'a str,
    parsed: Parsed,
    /// The open elements, and the fragments among them. Innermost last.
    elements: Vec<Element>,
    fragments: Vec<Part>,
}

struct Element {
    name: String,
    is_block: bool,
    is_fragment: bool,
    /// Whether `[[...]]` and `[(...)]` count inside it.
    inlines: bool,
}

pub(in crate::lang::template) fn is_used_in(text: &str) -> bool {
    let is_attribute = |(at, _): (usize, &str)| {
        let is_named = text[at + 3..].starts_with(|it: char| it.is_ascii_lowercase());
        is_named && text[..at].ends_with([' ', '\t', '\n', '<'])
    };
    ["xmlns:th=", " data-th-", "[[${", "[(${"].iter().any(|mark| text.contains(mark))
        || text.match_indices("th:").any(is_attribute)
}

pub(in crate::lang::template) fn parse(text: &str) -> Parsed {
    let parsed = Parsed { offered: Offered::Attributes, ..Parsed::default() };
    let (mut parser, mut from) = (Parser { text, parsed, elements: Vec::new(), fragments: Vec::new() }, 0);
    for tag in html::tags(text) {
        let span = span_of(tag.source, text);
        parser.inlined(text.get(from..span.start as usize).unwrap_or(&text[..0]));
        from = span.end as usize;
        if !tag.is_end {
            parser.start(&tag, span);
        }
        // Elements whose end tags are left out end with the one around them.
        let is_ended = tag.is_end || tag.closes_itself || VOID_ELEMENTS.contains(&&*tag.name);
        let near = parser.elements.iter().rev().take(MAX_DEPTH).position(|element| element.name == tag.name);
        (0..near.filter(|_| is_ended).map_or(0, |inner| inner + 1)).for_each(|_| parser.end(span.end));
    }
    parser.inlined(&text[from..]);
    (0..parser.elements.len()).for_each(|_| parser.end(text.len() as u32));
    parser.parsed
}

fn directive(attribute: &str) -> Option<&str> {
    ["th:", "data-th-", "layout:"].iter().find_map(|prefix| attribute.strip_prefix(prefix))
}

/// The variable through which a fragment gets an argument that has no name.
fn positional(fragment: &str, index: usize) -> String {
    format!("{fragment}({index})")
}

impl<'a> Parser<'a> {
    fn push(&mut self, step: Step) {
        self.fragments.last_mut().map_or(&mut self.parsed.steps, |open| &mut open.steps).push(step);
    }

    fn cursor(&mut self, code: &'a str) -> Cursor<'a, '_> {
        Cursor::new(code, self.text, Syntax::Thymeleaf, &mut self.parsed)
    }

    fn start(&mut self, tag: &HtmlTag<'a>, span: Span) {
        let directives: Vec<(&str, &'a str)> =
            tag.attributes.iter().filter_map(|(name, value)| Some((directive(name)?, *value))).collect();
        let find = |wanted: &str| directives.iter().find(|it| it.0 == wanted).map(|it| it.1);
        let fragment = tag.attribute("th:fragment").or(tag.attribute("data-th-fragment"));
        fragment.into_iter().for_each(|signature| self.start_fragment(signature, span));
        let is_block = ["each", "object", "with"].into_iter().any(|name| find(name).is_some());
        if is_block {
            self.push(Step::Open);
        }
        if let Some((names, items)) = find("each").and_then(|it| it.split_once(':')) {
            let items = self.cursor(items).expression();
            self.push(Step::Bind(split_word(names.trim_start(), "").0.to_owned(), items.wrap(Kind::Element)));
        }
        if let Some(object) = find("object").map(|code| self.cursor(code).expression()) {
            self.push(Step::Bind(SELECTION.to_owned(), object));
        }
        for (name, value) in find("with").map(|code| self.cursor(code).entries(";")).unwrap_or_default() {
            name.into_iter().for_each(|name| self.push(Step::Bind(name, value.clone())));
        }
        directives.iter().for_each(|&(name, code)| self.attribute(&tag.name, name, code));
        let inlines = find("inline").map_or(self.elements.last().is_none_or(|it| it.inlines), |mode| mode != "none");
        self.elements.push(Element { name: tag.name.clone(), is_block, is_fragment: fragment.is_some(), inlines });
    }

    fn end(&mut self, end: u32) {
        let Some(element) = self.elements.pop() else { return };
        if element.is_block {
            self.push(Step::Close);
        }
        let ended = self.fragments.pop_if(|_| element.is_fragment);
        self.parsed.parts.extend(ended.map(|open| Part { span: Span::new(open.span.start, end), ..open }));
    }

    /// A fragment also runs where it stands.
    fn start_fragment(&mut self, signature: &'a str, span: Span) {
        let (name, parameters) = split_word(signature.trim_start(), "-");
        let (name_span, part) = (span_of(name, self.text), format!("::{name}"));
        self.push(Step::include(&part, vec![Kind::Context.at(name_span)], name_span));
        let parameters = parameters.split([',', '(', ')']).map(str::trim).filter(|it| !it.is_empty());
        let bind = |(index, parameter): (usize, &str)| {
            let given = [parameter.to_owned(), positional(name, index)].map(|it| Kind::Name(it).at(name_span));
            Step::Bind(parameter.to_owned(), Kind::Either(given.into()).at(name_span))
        };
        self.fragments.push(Part { name: part, name_span, span, steps: parameters.enumerate().map(bind).collect() });
    }

    fn attribute(&mut self, element: &str, name: &str, code: &'a str) {
        let span = span_of(code, self.text);
        // What stands between double underscores is computed first, and its text is then read as an expression.
        for inner in code.split("__").skip(1).step_by(2).filter(|inner| inner.starts_with(['$', '*'])) {
            let value = self.cursor(inner).expression();
            let callee = Kind::Global("page".to_owned()).at(span).field("evaluate", span);
            self.push(Step::Evaluate(callee.call(vec![value], span)));
        }
        match name {
            "utext" | "srcdoc" => {
                let value = self.cursor(code).expression();
                self.push(Step::print_raw(value));
            }
            "href" | "src" | "action" | "formaction"
                if !["img", "link", "video", "source", "input"].contains(&element) =>
            {
                let value = self.cursor(code).expression();
                self.parsed.places.push((span, LINK));
                self.push(Step::Evaluate(value));
            }
            "insert" | "replace" | "include" | "decorate" | "decorator" => self.include(code, span),
            _ => {}
        }
    }

    /// `~{file :: fragment(arguments)}`, where all but one name may be left out.
    fn include(&mut self, code: &'a str, span: Span) {
        let code = code.trim();
        let code = code.strip_prefix("~{").and_then(|it| it.strip_suffix('}')).unwrap_or(code);
        let (name, arguments) = code.split_once('(').unwrap_or((code, &code[..0]));
        let name = name.replace([' ', '\''], "");
        let fragment = name.rsplit("::").next().unwrap_or_default();
        let named =
            |(index, (name, value)): (usize, Entry)| (name.or_else(|| Some(positional(fragment, index))), value);
        let arguments = self.cursor(arguments).entries(")").into_iter().enumerate().map(named).collect();
        self.push(Step::include(&name, vec![Kind::Context.at(span), Kind::Map(arguments).at(span)], span));
    }

    /// The text between two tags: `[[...]]` is escaped for where it stands, and `[(...)]` is not.
    fn inlined(&mut self, text: &'a str) {
        let mut rest = if self.elements.last().is_none_or(|element| element.inlines) { text } else { "" };
        while let Some(at) = rest.find('[') {
            let (before, tag) = rest.split_at(at);
            rest = &tag[1..];
            let [_, bracket @ (b'[' | b'('), b'$' | b'*' | b'#' | b'@' | b'|', ..] = *tag.as_bytes() else { continue };
            let Some(length) = code_length(&tag[2..], &[if bracket == b'[' { ']' } else { ')' }]) else { return };
            let Some(after) = tag[length + 3..].strip_prefix(']') else { continue };
            let (value, mut start) = (self.cursor(&tag[2..length + 2]).expression(), span_of(tag, self.text).start);
            self.push(if bracket == b'[' { Step::Evaluate(value) } else { Step::print_raw(value) });
            rest = after;
            // In a script's comment it replaces the comment, and the value after it.
            if let Some(default) = after.strip_prefix("*/").filter(|_| before.ends_with("/*")) {
                start -= 2;
                rest = &default[code_length(default, &[';', ',', ')', '}', '\n']).unwrap_or(default.len())..];
            }
            let span = Span::new(start, span_of(rest, self.text).start);
            self.parsed.tags.push(TemplateTag { span, gives: Gives::Value });
        }
    }
}
