//! The tags of Jinja, Django and their relatives: Nunjucks, Swig, Twig and Tornado.

mod expression;

use super::steps::*;
use crate::ir::Span;
use expression::Cursor;

/// What turns trimming on or off at a tag's edge.
const TRIM_MARKS: [char; 2] = ['-', '+'];

struct Parser<'a> {
    text: &'a str,
    parsed: Parsed,
    /// Innermost last.
    macros: Vec<Macro>,
    /// What each enclosing `autoescape` tag says.
    escaping: Vec<bool>,
    /// The parent runs after the child's assignments.
    parent: Option<Include>,
}

/// Whether a page has a tag such as `{{ note.text|safe }}`, which no other dialect would.
pub(super) fn marks_a_name_safe(text: &str) -> bool {
    text.split("{{").skip(1).any(|tag| {
        let (name, after) = split_word(tag.trim_start_matches(TRIM_MARKS).trim_start(), ".");
        let filter = after.trim_start().strip_prefix('|').map(|it| split_word(it.trim_start(), "").0);
        name.starts_with(char::is_alphabetic) && filter == Some("safe")
    })
}

pub(super) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, parsed: Parsed::default(), macros: Vec::new(), escaping: Vec::new(), parent: None };
    let mut rest = text;
    // The tag that ends a stretch of plain text.
    let mut awaited = None;
    let mut unclosed = Vec::new();
    while let Some(at) = rest.find('{') {
        let tag = &rest[at..];
        rest = &tag[1..];
        let closer = match rest.bytes().next() {
            Some(b'%') => "%}",
            Some(b'{') if awaited.is_none() => "}}",
            Some(b'#') if awaited.is_none() => "#}",
            _ => continue,
        };
        // An opener that nothing closes is text, as in the style `@media print {#menu {display: none}}`.
        let found = if unclosed.contains(&closer) { None } else { tag[2..].split_once(closer) };
        let Some((inside, after)) = found else {
            unclosed.extend((!unclosed.contains(&closer)).then_some(closer));
            continue;
        };
        rest = after;
        let span = span_of(&tag[..tag.len() - after.len()], text);
        let mut cursor = Cursor::new(inside.trim_matches(TRIM_MARKS), text);
        match (closer, awaited) {
            (_, Some(end)) => awaited = awaited.filter(|_| cursor.word() != end),
            ("}}", _) => parser.print(cursor.expression()),
            ("%}", _) => awaited = parser.tag(&mut cursor, span),
            _ => {}
        }
        if cursor.grammar.is_too_deep {
            parser.parsed.note_too_deep();
        }
    }
    while !parser.macros.is_empty() {
        parser.end_macro(text.len() as u32);
    }
    parser.parsed.steps.extend(parser.parent.map(Step::Include));
    Parsed { output: Output::Configurable { escapes_by_default: true }, ..parser.parsed }
}

impl Parser<'_> {
    fn push(&mut self, step: Step) {
        self.macros.last_mut().map_or(&mut self.parsed.steps, |open| &mut open.steps).push(step);
    }

    fn print(&mut self, value: Expr) {
        self.push(match self.escaping.last() {
            None => Step::Print(value),
            Some(true) => Step::Evaluate(value),
            Some(false) => Step::Evaluate(value.wrap(Kind::Raw)),
        });
    }

    /// Returns the tag to skip to, if what follows is plain text.
    fn tag(&mut self, cursor: &mut Cursor<'_>, span: Span) -> Option<&'static str> {
        match cursor.word() {
            "load" | "url" | "static" | "trans" | "translate" | "csrf_token" => {}
            "comment" => return Some("endcomment"),
            "verbatim" => return Some("endverbatim"),
            "raw" if cursor.is_done() => return Some("endraw"),
            "raw" => self.push(Step::Evaluate(cursor.expression().wrap(Kind::Raw))),
            "autoescape" => self.escaping.push(!matches!(cursor.word(), "off" | "false" | "False" | "None")),
            "endautoescape" => _ = self.escaping.pop(),
            "if" | "block" => self.push(Step::Open),
            "elif" | "elseif" | "else" | "empty" => [Step::Close, Step::Open].into_iter().for_each(|it| self.push(it)),
            "for" => self.each(cursor),
            "with" | "blocktrans" | "blocktranslate" => self.with(cursor),
            "end" | "endif" | "endblock" | "endfor" | "endwith" | "endblocktrans" | "endblocktranslate" => {
                self.push(Step::Close);
            }
            "set" => self.set(cursor, span),
            "include" => {
                let include = self.include(cursor, span);
                self.push(Step::Include(include));
            }
            "extends" => self.parent = Some(self.include(cursor, span)),
            "import" | "from" => _ = self.import(cursor, span),
            "macro" => self.macros.push(cursor.macro_head(span)),
            "endmacro" => self.end_macro(span.end),
            "call" | "do" => self.push(Step::Evaluate(cursor.expression())),
            "firstof" | "cycle" => cursor.entries("as").into_iter().for_each(|(_, value)| self.print(value)),
            name if !name.is_empty() && !cursor.is_done() => self.custom(name, cursor, span),
            _ => {}
        }
        None
    }

    /// A tag of the repo's own is a function, whose result is printed or, after `as`, assigned.
    fn custom(&mut self, name: &str, cursor: &mut Cursor<'_>, span: Span) {
        let callee = Kind::Global("tags".to_owned()).at(span).field(name, span_of(name, self.text));
        let call = Kind::Call(Box::new(callee), cursor.entries("as")).at(span);
        let step = match cursor.word() {
            "" => Step::Evaluate(call),
            variable => Step::Assign(variable.to_owned(), call),
        };
        self.push(step);
    }

    fn each(&mut self, cursor: &mut Cursor<'_>) {
        let names = cursor.names();
        cursor.eat("in");
        let source = cursor.filtered();
        let (collection, view) = split_view(&source);
        let item = collection.clone().wrap(if view == "keys" { Kind::Key } else { Kind::Element });
        self.push(Step::Open);
        for (index, name) in (0..).zip(&names) {
            let value = match (view, index) {
                _ if names.len() == 1 => item.clone(),
                ("items", 0) => collection.clone().wrap(Kind::Key),
                ("items", _) => item.clone(),
                _ => item.clone().wrap(|item| Kind::Index(item, index)),
            };
            self.push(Step::Bind((*name).to_owned(), value));
        }
    }

    /// `with a=b c=d`, `with a = b, c = d` or `with b as a`.
    fn with(&mut self, cursor: &mut Cursor<'_>) {
        self.push(Step::Open);
        while !cursor.is_done() {
            let (keyword, value) = (cursor.keyword(), cursor.expression());
            if let Some(name) = keyword.or_else(|| cursor.eat("as").then(|| cursor.word())) {
                self.push(Step::Bind(name.to_owned(), value));
            }
            cursor.eat(",");
        }
    }

    /// What a `set` block holds counts as printed where it stands.
    fn set(&mut self, cursor: &mut Cursor<'_>, span: Span) {
        let names = cursor.names();
        if cursor.eat("=") {
            let value = cursor.expression();
            names.iter().for_each(|&name| self.push(Step::Assign(name.to_owned(), value.clone())));
        } else if cursor.is_done() {
            self.push(Step::Assign(names[0].to_owned(), Kind::Harmless.at(span)));
        }
    }

    fn include(&mut self, cursor: &mut Cursor<'_>, span: Span) -> Include {
        let template = cursor.expression();
        let (words, bindings): (Vec<_>, Vec<_>) = cursor.entries("%").into_iter().partition(|(name, _)| name.is_none());
        let isolates =
            |(_, word): &Entry| matches!(&word.kind, Kind::Name(word) if word == "only" || word == "without");
        let inherited = (!words.iter().any(isolates)).then_some(Kind::Context);
        let contexts = inherited.into_iter().chain([Kind::Map(bindings)]).map(|kind| kind.at(span)).collect();
        Include { template, contexts, is_unescaped: self.escaping.last() == Some(&false), span }
    }

    fn import(&mut self, cursor: &mut Cursor<'_>, span: Span) -> Option<()> {
        let template = cursor.string()?;
        let mut add = |item| self.parsed.imports.push(MacroImport { template: template.to_owned(), item, span });
        if cursor.eat("as") {
            add(Imported::Template { alias: cursor.word().to_owned() });
        }
        while cursor.eat("import") || cursor.eat(",") {
            let name = cursor.word();
            let alias = if cursor.eat("as") { cursor.word() } else { name };
            add(Imported::Macro { name: name.to_owned(), alias: alias.to_owned() });
        }
        Some(())
    }

    fn end_macro(&mut self, end: u32) {
        let ended = self.macros.pop().map(|open| Macro { span: Span::new(open.span.start, end), ..open });
        self.parsed.macros.extend(ended);
    }
}

/// Splits `rows.items` or `rows.items()` into the map and the view of it.
fn split_view(source: &Expr) -> (&Expr, &str) {
    let (read, is_called) = if let Kind::Call(callee, _) = &source.kind { (&**callee, true) } else { (source, false) };
    match &read.kind {
        Kind::Field(map, view)
            if matches!(view.as_str(), "items" | "keys" | "values") || (view == "all" && !is_called) =>
        {
            (map, view)
        }
        _ => (source, ""),
    }
}
