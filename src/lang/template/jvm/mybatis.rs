//! MyBatis' statements, in a mapper's XML or in an annotation. `#{...}` binds a value, and `${...}` splices it into the SQL.

use roxmltree::{Document, Node, ParsingOptions};

use super::expression::{Cursor, Syntax};
use super::split_interpolation;
use crate::ir::Span;
use crate::lang::template::steps::*;

/// What MyBatis-Plus' wrappers make of their conditions, whose values they have already bound.
const BOUND_SEGMENTS: [&str; 4] = ["customSqlSegment", "sqlSegment", "sqlSet", "sqlSelect"];
/// Each statement calls this with its text, so that the tables and columns that it uses can be read from the facts.
const STATEMENT: &str = "<statement>";
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_INCLUDES: usize = 256;
/// What one level of the XML parser's recursion may take.
const STACK_BYTES_PER_LEVEL: usize = 4096;

struct Parser<'a> {
    text: &'a str,
    namespace: &'a str,
    parsed: Parsed,
}

/// A stretch of an element's content.
enum Content<'a, 'd> {
    /// As it is written, with its entities and the marks of its CDATA sections.
    Text(&'a str),
    Element(Node<'d, 'a>),
}

fn with_document<T>(text: &str, read: impl FnOnce(Result<Document<'_>, roxmltree::Error>) -> T) -> T {
    let stack = (1 << 20) + text.matches('<').count() * STACK_BYTES_PER_LEVEL;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    stacker::maybe_grow(stack, stack, || read(Document::parse_with_options(text, options)))
}

fn new_parser<'a>(text: &'a str, namespace: &'a str) -> Parser<'a> {
    Parser { text, namespace, parsed: Parsed { output: Output::Sql, offered: Offered::Nothing, ..Parsed::default() } }
}

/// Any other XML has no parts.
pub(in crate::lang::template) fn parse(text: &str) -> Parsed {
    if !text.contains("<mapper") || !text.contains("namespace") {
        return new_parser(text, "").parsed;
    }
    with_document(text, |document| match document {
        Ok(document) => {
            let (root, text) = (document.root_element(), document.input_text());
            let mut parser = new_parser(text, written(root, "namespace").unwrap_or_default());
            root.children().filter(|_| root.has_tag_name("mapper")).for_each(|child| _ = parser.statement(child));
            parser.parsed
        }
        Err(error) => {
            Parsed { partial: Some(format!("it is no well-formed XML: {error}")), ..new_parser(text, "").parsed }
        }
    })
}

/// The steps of an annotation's statement.
pub(in crate::lang::template) fn inline_steps(sql: &str) -> Vec<Step> {
    let sql = sql.trim();
    with_document(sql, |document| {
        let mut parser = new_parser(document.as_ref().map_or(sql, |it| it.input_text()), "");
        match &document {
            Ok(script) => parser.body(script.root_element(), 0),
            Err(_) => parser.splices(sql),
        }
        parser.parsed.steps
    })
}

/// An attribute's value, as a slice of the text.
fn written<'a>(element: Node<'_, 'a>, name: &str) -> Option<&'a str> {
    element.document().input_text().get(element.attribute_node(name)?.range_value())
}

fn contents<'a, 'd>(element: Node<'d, 'a>) -> Vec<Content<'a, 'd>> {
    let (text, mut found) = (element.document().input_text(), Vec::new());
    let Some(mut from) = element.first_child().map(|first| first.range().start) else { return found };
    for child in element.children().filter(|child| !child.is_text()) {
        found.extend(text.get(from..child.range().start).map(Content::Text));
        found.extend(child.is_element().then_some(Content::Element(child)));
        from = child.range().end;
    }
    found.extend(text.get(from..element.range().end).map(Content::Text));
    found
}

impl<'a> Parser<'a> {
    fn statement(&mut self, element: Node<'_, 'a>) -> Option<()> {
        let kind = element.tag_name().name();
        let id =
            written(element, "id").filter(|_| matches!(kind, "select" | "insert" | "update" | "delete" | "sql"))?;
        let (name_span, range) = (span_of(id, self.text), element.range());
        if kind != "sql" {
            let mut sql = String::new();
            self.spell(element, &mut sql, &mut { MAX_INCLUDES }, 0);
            let callee = Kind::Global(STATEMENT.to_owned()).at(name_span);
            self.parsed.steps.push(Step::Evaluate(callee.call(vec![Kind::Text(sql).at(name_span)], name_span)));
        }
        self.body(element, 0);
        let (span, steps) = (Span::new(range.start as u32, range.end as u32), std::mem::take(&mut self.parsed.steps));
        self.parsed.parts.push(Part { name: format!("{}.{id}", self.namespace), name_span, span, steps });
        Some(())
    }

    fn cursor(&mut self, code: &'a str) -> Cursor<'a, '_> {
        Cursor::new(code, self.text, Syntax::Ognl, &mut self.parsed)
    }

    fn body(&mut self, element: Node<'_, 'a>, depth: usize) {
        for content in contents(element) {
            match content {
                _ if depth > MAX_DEPTH => self.parsed.note_too_deep(),
                Content::Text(text) => self.splices(text),
                Content::Element(inner) => _ = self.element(inner, depth + 1),
            }
        }
    }

    fn element(&mut self, element: Node<'_, 'a>, depth: usize) -> Option<()> {
        match element.tag_name().name() {
            "bind" => {
                let value = self.cursor(written(element, "value")?).expression();
                self.parsed.steps.push(Step::Assign(written(element, "name")?.to_owned(), value));
            }
            "foreach" => {
                let items = self.cursor(written(element, "collection")?).expression();
                self.parsed.steps.push(Step::Open);
                for (name, part) in [("index", Kind::Key as fn(_) -> _), ("item", Kind::Element)] {
                    let bind = |name: &str| Step::Bind(name.to_owned(), items.clone().wrap(part));
                    self.parsed.steps.extend(written(element, name).map(bind));
                }
                self.body(element, depth);
                self.parsed.steps.push(Step::Close);
            }
            "include" => {
                let id = written(element, "refid")?;
                let span = span_of(id, self.text);
                let mut property = |property: Node<'_, 'a>| {
                    let (name, value) = (written(property, "name")?, written(property, "value")?);
                    Some((Some(name.to_owned()), self.cursor(value).interpolated(value).at(span)))
                };
                let properties = Kind::Map(element.children().filter_map(&mut property).collect());
                let name = if id.contains('.') { id.to_owned() } else { format!("{}.{id}", self.namespace) };
                self.parsed.steps.push(Step::include(&name, vec![Kind::Context.at(span), properties.at(span)], span));
            }
            _ => self.body(element, depth),
        }
        Some(())
    }

    fn splices(&mut self, mut text: &'a str) {
        let mut is_quoted = false;
        while let Some((before, code, after)) = split_interpolation(text) {
            (text, is_quoted) = (after, is_quoted ^ (before.matches('\'').count() % 2 == 1));
            let value = self.cursor(code).expression();
            if !matches!(&value.kind, Kind::Field(_, name) if BOUND_SEGMENTS.contains(&&**name)) {
                let (span, place) = (value.span, if is_quoted { "select '" } else { "select " });
                let spliced = Kind::Joined(vec![Kind::Text(place.to_owned()).at(span), value]);
                self.parsed.steps.push(Step::Return(spliced.at(span)));
            }
        }
    }

    /// Writes the statement with every branch taken, each `#{...}` as it is, and `_` for each `${...}`.
    fn spell(&self, element: Node<'_, 'a>, sql: &mut String, includes: &mut usize, depth: usize) {
        let (kind, attribute) = (element.tag_name().name(), |name| element.attribute(name).unwrap_or_default());
        if depth > MAX_DEPTH || sql.len() > MAX_TEXT_BYTES || kind == "selectKey" {
            return;
        }
        let keyword = if matches!(kind, "set" | "where") { kind } else { "" };
        sql.extend([" ", keyword, attribute("prefix"), attribute("open"), " "]);
        if kind == "include" && *includes > 0 {
            *includes -= 1;
            let id =
                attribute("refid").strip_prefix(self.namespace).map_or(attribute("refid"), |it| it.trim_matches('.'));
            let mut fragments = element.document().root_element().children().filter(|it| it.has_tag_name("sql"));
            match fragments.find(|fragment| fragment.attribute("id") == Some(id)) {
                Some(fragment) => self.spell(fragment, sql, includes, depth + 1),
                None => sql.push('_'),
            }
        }
        for child in element.children() {
            if child.is_element() {
                self.spell(child, sql, includes, depth + 1);
            } else if let Some(mut text) = child.text().filter(|_| child.is_text()) {
                while let Some((before, _, after)) = split_interpolation(text) {
                    sql.extend([before, "_"]);
                    text = after;
                }
                sql.push_str(text);
            }
        }
        if !attribute("suffixOverrides").is_empty() || kind == "set" {
            sql.truncate(sql.trim_end().trim_end_matches(',').len());
        }
        sql.extend([" ", attribute("suffix"), attribute("close"), " "]);
    }
}
