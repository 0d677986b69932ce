//! Syntax trees in the shape of a tree-sitter grammar, from tree-sitter or from a [`quick`] parser.
//!
//! Each step through tree-sitter's own tree is a foreign call that searches hidden nodes. So the
//! tree is copied once, without recursion, into a flat vector, and comments are left out.

mod layout;
pub(super) mod quick;
#[cfg(test)]
pub(super) mod testing;
pub(super) mod tokens;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser};

use super::Refusal;
use super::conflicts::resolve_conflicts;
use crate::ir::{LineIndex, Span};
pub(super) use layout::{comments, layout};

/// A chain of operators or calls is as deep as it is long, and generated code has long ones.
const MAX_DEPTH: usize = 10_000;

/// The parser reports once in 100 steps, and real code takes about one step a byte. Counting steps
/// rather than time keeps a refusal the same on every machine.
const BYTES_PER_REPORT: usize = 10;
const FREE_REPORTS: usize = 1_000;

const ERROR: &str = "ERROR";

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// Meant for a `static LazyLock`.
pub(super) struct Grammar {
    language: Language,
    kinds: Vec<(Box<str>, bool)>,
    fields: Vec<FieldKey>,
}

pub(super) struct Tree<'a> {
    text: &'a str,
    /// Each node is followed by its descendants.
    nodes: Vec<Stored>,
    /// The first syntax error, for the user.
    pub error: Option<String>,
}

#[derive(Clone, Copy)]
struct Stored {
    kind: &'static str,
    is_named: bool,
    field: FieldKey,
    span: Span,
    /// The index after its last descendant.
    end: u32,
}

const _: () = assert!(size_of::<Stored>() <= 32);

/// Stands for a field's name, and costs nothing to work out from a literal. [`Grammar::new`] checks
/// that it tells a grammar's fields apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct FieldKey(u16);

impl FieldKey {
    const NONE: Self = Self(0);

    #[inline]
    fn of(name: &str) -> Self {
        const LARGEST_16_BIT_PRIME: u32 = 65_521;
        let bytes = name.as_bytes();
        let [first, .., last] = *bytes else { return Self::NONE };
        let sample = u32::from_le_bytes([first, bytes[bytes.len() / 2], last, bytes.len() as u8]);
        Self((sample % LARGEST_16_BIT_PRIME) as u16)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl Grammar {
    pub(super) fn new(language: impl Into<Language>) -> Self {
        let language = language.into();
        let kind = |id| (language.node_kind_for_id(id).unwrap_or_default().into(), language.node_kind_is_named(id));
        let field = |id| FieldKey::of(language.field_name_for_id(id).unwrap_or_default());
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let fields: Vec<FieldKey> = (0..=language.field_count() as u16).map(field).collect();
        assert!((0..fields.len()).all(|id| !fields[..id].contains(&fields[id])), "two fields have one key");
        Self { language, kinds, fields }
    }

    /// Of a merge conflict both sides are kept, or the first if they do not parse together.
    pub(super) fn parse<'a>(&'static self, text: &'a str) -> Result<Tree<'a>, Refusal> {
        self.parse_mending(text, |_| {})
    }

    /// After a syntax error, `mend` may overwrite bytes and add some at the end for a second try.
    pub(super) fn parse_mending<'a>(&'static self, text: &'a str, mend: fn(&mut Vec<u8>)) -> Result<Tree<'a>, Refusal> {
        let mended = with_line_feeds(text);
        let bytes = mended.as_bytes();
        let mut parsed = self.run_parser(bytes)?;
        let error = first_error(&parsed).map(|at| format!("syntax error on line {}", LineIndex::new(text).line(at)));
        if error.is_some() {
            let mut repaired = self.resolve_conflicts(&mended).into_bytes();
            mend(&mut repaired);
            if repaired != bytes {
                parsed = self.run_parser(&repaired)?;
            }
        }
        Ok(Tree { text, nodes: flatten(self, &parsed, text)?, error })
    }

    pub(super) fn resolve_conflicts(&self, text: &str) -> String {
        resolve_conflicts(text, |both| self.run_parser(both.as_bytes()).is_ok_and(|tree| !tree.root_node().has_error()))
    }

    fn run_parser(&self, bytes: &[u8]) -> Result<tree_sitter::Tree, Refusal> {
        let mut reports = 0..FREE_REPORTS + bytes.len() / BYTES_PER_REPORT;
        let mut count = |_: &ParseState| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        let mut read = |offset: usize, _| bytes.get(offset..).unwrap_or_default();
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.language).expect("the grammar fits this version of tree-sitter");
            parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut count)))
        });
        parsed.ok_or_else(|| Refusal("it takes far more steps to parse than real code does".to_owned()))
    }
}

/// The parsers end a line only at `\n`. Every byte keeps its position.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let has_lone_returns = memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'));
    if has_lone_returns { text.replace("\r\n", " \n").replace('\r', "\n").into() } else { text.into() }
}

fn first_error(parsed: &tree_sitter::Tree) -> Option<u32> {
    let mut node = Some(parsed.root_node()).filter(|root| root.has_error())?;
    let mut cursor = parsed.walk();
    for _ in 0..MAX_DEPTH {
        let Some(inner) = node.children(&mut cursor).find(|child| child.has_error()) else { break };
        node = inner;
    }
    Some(node.start_byte() as u32)
}

fn flatten(grammar: &'static Grammar, parsed: &tree_sitter::Tree, text: &str) -> Result<Vec<Stored>, Refusal> {
    let mut nodes = Vec::with_capacity(parsed.root_node().descendant_count());
    let mut open = Vec::new();
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        if !node.is_extra() || node.is_error() {
            let [start, end] = [node.start_byte(), node.end_byte()].map(|at| text.floor_char_boundary(at) as u32);
            let (index, field) = (nodes.len(), grammar.fields[cursor.field_id().map_or(0, |id| id.get().into())]);
            let (kind, is_named) =
                grammar.kinds.get(usize::from(node.kind_id())).map_or((ERROR, true), |it| (&it.0, it.1));
            nodes.push(Stored { kind, is_named, field, span: Span::new(start, end), end: index as u32 + 1 });
            if cursor.goto_first_child() {
                open.push(index);
                if open.len() > MAX_DEPTH {
                    return Err(Refusal(format!("its syntax nests more than {MAX_DEPTH} deep")));
                }
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else { return Ok(nodes) };
            nodes[parent].end = nodes.len() as u32;
            cursor.goto_parent();
        }
    }
}

impl Tree<'_> {
    pub(super) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    fn stored(self) -> &'a Stored {
        &self.tree.nodes[self.index as usize]
    }

    /// The grammar's name for it, which for a token is its text. What could not be parsed is an
    /// `ERROR`, which may stand anywhere and holds whatever was understood.
    pub(super) fn kind(self) -> &'static str {
        self.stored().kind
    }

    pub(super) fn is_error(self) -> bool {
        self.kind() == ERROR
    }

    /// Whether it is more than a keyword or punctuation.
    pub(super) fn is_named(self) -> bool {
        self.stored().is_named
    }

    /// Empty for a node that the parser made up to get past an error.
    pub(super) fn span(self) -> Span {
        self.stored().span
    }

    pub(super) fn text(self) -> &'a str {
        self.span().of(self.tree.text)
    }

    /// Its children, with keywords and punctuation. A quick parser keeps only those that lowering reads.
    pub(super) fn parts(self) -> impl Iterator<Item = Self> + Clone {
        let end = self.stored().end;
        let at = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |part| at(part.stored().end))
    }

    /// Its named children.
    pub(super) fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.parts().filter(|part| part.is_named())
    }

    /// Its first child, or token, of a kind.
    pub(super) fn child(self, kind: &str) -> Option<Self> {
        self.parts().find(|part| part.kind() == kind)
    }

    pub(super) fn fields(self, name: &str) -> impl Iterator<Item = Self> + Clone {
        let key = FieldKey::of(name);
        self.parts().filter(move |part| part.stored().field == key)
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        self.fields(name).next()
    }

    /// Everything inside it, in order.
    pub(super) fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        (self.index + 1..self.stored().end).map(move |index| Self { index, ..self })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;

    static JAVA: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java_orchard::LANGUAGE));

    fn class_names(tree: &Tree<'_>) -> Vec<String> {
        tree.root().children().filter_map(|class| Some(class.field("name")?.text().to_owned())).collect()
    }

    #[test]
    fn comments_are_left_out_however_lines_end() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("// one{end}class A {{}} /* two */ class B {{}}");
            let tree = JAVA.parse(&text).unwrap();
            assert_eq!((tree.root().children().count(), &tree.error), (2, &None));
            assert_eq!(class_names(&tree), ["A", "B"]);
        }
    }

    #[test]
    fn a_conflict_keeps_both_sides_or_else_its_first() {
        let tree = JAVA.parse("<<<<<<< a\nclass A {}\n||||||| b\nclass B {}\n=======\nclass C {}\n>>>>>>> c").unwrap();
        assert_eq!(class_names(&tree), ["A", "C"]);
        let tree = JAVA.parse("<<<<<<< ours\nclass A {}\n=======\nclass B {\n>>>>>>> theirs\nclass C {}").unwrap();
        assert_eq!(class_names(&tree), ["A", "C"]);
        assert_eq!(tree.error.as_deref(), Some("syntax error on line 1"));
    }

    #[test]
    fn absurd_nesting_is_refused() {
        let text = format!("class A {{ int x = {}1{}; }}", "(".repeat(50_000), ")".repeat(50_000));
        assert!(JAVA.parse(&text).is_err());
        assert!(JAVA.parse("class A {}").is_ok_and(|tree| tree.error.is_none()));
    }
}
