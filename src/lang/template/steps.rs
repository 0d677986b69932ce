//! What every dialect comes down to: where values go, and which are printed. Conditions are left out.

use super::places::Places;
use crate::ir::Span;

/// Deeper expressions are not followed, and leave the file partial.
pub(super) const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub(super) struct Parsed {
    pub steps: Vec<Step>,
    pub macros: Vec<Macro>,
    pub imports: Vec<MacroImport>,
    pub parts: Vec<Part>,
    /// In order.
    pub tags: Vec<TemplateTag>,
    pub places: Places,
    pub output: Output,
    pub offered: Offered,
    /// Why part of the template is missing.
    pub partial: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Output {
    /// The file alone says what is escaped.
    #[default]
    Html,
    /// Whoever renders the file says whether [`Step::Print`] escapes.
    Configurable { escapes_by_default: bool },
    /// A page that is served as it is.
    Static,
    /// Its parts are statements, and each returns what it splices into its text.
    Sql,
}

/// The variables that a framework adds to every context.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Offered {
    #[default]
    RequestAndMessages,
    /// Any name may be one that an earlier request has flashed.
    Attributes,
    Nothing,
}

/// A stretch of the text that the engine replaces.
#[derive(Clone, Copy)]
pub(super) struct TemplateTag {
    pub span: Span,
    pub gives: Gives,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    Nothing,
    Value,
    /// A path of the site.
    Address,
}

/// A piece that is run by its name, with a context of its own.
pub(super) struct Part {
    pub name: String,
    pub name_span: Span,
    pub span: Span,
    pub steps: Vec<Step>,
}

pub(super) struct Macro {
    pub name: String,
    pub name_span: Span,
    pub span: Span,
    pub parameters: Vec<String>,
    pub steps: Vec<Step>,
}

pub(super) struct MacroImport {
    pub template: String,
    pub item: Imported,
    pub span: Span,
}

pub(super) enum Imported {
    All,
    Template { alias: String },
    Macro { name: String, alias: String },
}

pub(super) enum Step {
    /// Prints a value, escaped if the renderer was set up to escape.
    Print(Expr),
    /// Prints a value escaped, or not at all.
    Evaluate(Expr),
    /// Gives a variable a value that outlasts the block.
    Assign(String, Expr),
    /// Makes a variable of the innermost block.
    Bind(String, Expr),
    /// Starts a block, which may run any number of times.
    Open,
    Close,
    Include(Include),
    /// May end the macro or part, with this result.
    Return(Expr),
}

impl Step {
    pub(super) fn include(name: &str, contexts: Vec<Expr>, span: Span) -> Self {
        Self::Include(Include { template: Kind::Text(name.to_owned()).at(span), contexts, is_unescaped: false, span })
    }

    pub(super) fn print_raw(value: Expr) -> Self {
        Self::Evaluate(value.wrap(Kind::Raw))
    }
}

pub(super) struct Include {
    pub template: Expr,
    /// Later ones hide earlier ones.
    pub contexts: Vec<Expr>,
    /// Whether the template runs with escaping turned off.
    pub is_unescaped: bool,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Expr {
    pub kind: Kind,
    pub span: Span,
}

/// Something with its name, if it has one: a keyword argument, or an entry of a map.
pub(super) type Entry = (Option<String>, Expr);

#[derive(Clone)]
pub(super) enum Kind {
    /// Holds no text of its inputs: a number, a comparison.
    Harmless,
    Text(String),
    Name(String),
    /// Every variable in scope, as one object.
    Context,
    /// The context as it was handed over, which may be no object.
    Given,
    /// Something of the engine's, which no variable hides.
    Global(String),
    Field(Box<Expr>, String),
    Index(Box<Expr>, i32),
    Element(Box<Expr>),
    Key(Box<Expr>),
    Either(Vec<Expr>),
    Joined(Vec<Expr>),
    List(Vec<Expr>),
    /// An entry without a name is spread.
    Map(Vec<Entry>),
    Call(Box<Expr>, Vec<Entry>),
    /// The callee of a filter.
    Filter(String),
    /// The value reaches the page unescaped.
    Raw(Box<Expr>),
}

/// Starts the name of what one dialect has built in, and that may be anything in another.
pub(super) const BUILT_IN: &str = "builtin_";

impl Kind {
    pub(super) fn built_in(name: &str) -> Self {
        Self::Global(format!("{BUILT_IN}{name}"))
    }

    pub(super) fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

impl Expr {
    pub(super) fn wrap(self, kind: impl FnOnce(Box<Self>) -> Kind) -> Self {
        let span = self.span;
        kind(Box::new(self)).at(span)
    }

    pub(super) fn field(self, name: &str, span: Span) -> Self {
        match name.parse() {
            _ if matches!(self.kind, Kind::Context) => Kind::Name(name.to_owned()).at(span),
            Ok(index) => Kind::Index(Box::new(self), index).at(span),
            Err(_) => Kind::Field(Box::new(self), name.to_owned()).at(span),
        }
    }

    pub(super) fn call(self, arguments: Vec<Self>, span: Span) -> Self {
        Kind::Call(Box::new(self), arguments.into_iter().map(|value| (None, value)).collect()).at(span)
    }

    /// `self[key]`.
    pub(super) fn subscript(self, key: &Self, span: Span) -> Self {
        match &key.kind {
            Kind::Text(name) => self.field(name, span),
            _ => Kind::Element(Box::new(self)).at(span),
        }
    }
}

impl Parsed {
    /// Every block is lowered as a loop, and the cost of analysing loops grows with their nesting.
    pub(super) fn block_depth(&self) -> usize {
        let deepest = |steps: &Vec<Step>| {
            let depths = steps.iter().scan(0usize, |depth, step| {
                match step {
                    Step::Open => *depth += 1,
                    Step::Close => *depth = depth.saturating_sub(1),
                    _ => {}
                }
                Some(*depth)
            });
            depths.max()
        };
        let inner = self.macros.iter().map(|it| &it.steps).chain(self.parts.iter().map(|it| &it.steps));
        inner.chain([&self.steps]).filter_map(deepest).max().unwrap_or(0)
    }

    pub(super) fn note_too_deep(&mut self) {
        self.partial.get_or_insert_with(|| format!("an expression is nested more than {MAX_DEPTH} deep"));
    }
}

/// Where `part`, a slice of `text`, lies in it.
pub(super) fn span_of(part: &str, text: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Span::new(start as u32, (start + part.len()) as u32)
}

/// Splits after the letters, digits, `_` and `extra` characters that `text` starts with.
pub(super) fn split_word<'a>(text: &'a str, extra: &str) -> (&'a str, &'a str) {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_' || extra.contains(letter);
    text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()))
}

/// Splits a quoted string, without its quotes, from what follows it.
pub(super) fn split_string(text: &str) -> Option<(&str, &str)> {
    let quote = text.bytes().next().filter(|quote| matches!(quote, b'"' | b'\'' | b'`'))?;
    let mut is_escaped = false;
    let length = text.bytes().skip(1).position(|byte| {
        let ends = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    Some(length.map_or((&text[1..], &text[text.len()..]), |length| (&text[1..=length], &text[length + 2..])))
}
