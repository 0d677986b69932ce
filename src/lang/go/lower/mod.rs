//! Lowers a Go syntax tree to facts.
//!
//! One file does not show what a name from another file of its package is, so such a name is a
//! global, and whatever depends on its kind is left to the linker. Pointers are transparent: `&x`
//! and `*p` are the value itself, and only writing through a pointer is an instruction.

mod assignments;
mod builtins;
mod calls;
mod copies;
mod declarations;
mod deferred;
mod expressions;
mod functions;
mod literals;
mod scopes;
mod statements;
mod switches;
mod type_declarations;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{parse, quick};
use crate::ir::*;
use crate::lang::Refusal;
use crate::lang::suppressions::with_suppressions;
use crate::lang::syntax::{Node, layout};

pub(super) use builtins::is_builtin_function;

/// Each level lengthens the symbol of everything inside it.
const MAX_FUNCTION_DEPTH: usize = 200;

struct Lowerer<'a> {
    builder: FileBuilder,
    text: &'a str,
    scopes: scopes::Scopes<'a>,
    /// The functions being lowered, innermost last.
    frames: Vec<functions::Frame<'a>>,
    /// The names whose address the current declaration takes.
    addressed: FxHashSet<&'a str>,
    /// The names that it assigns a field of.
    modified: FxHashSet<&'a str>,
    copies: copies::Copies,
    /// What each type that the file declares is declared as.
    underlying: FxHashMap<VariableId, TypeId>,
    classes: FxHashMap<VariableId, ClassId>,
    /// The methods that this file adds to types of other files.
    extensions: FxHashMap<&'a str, ClassId>,
    import_paths: FxHashMap<VariableId, Name>,
    own_package: Option<ImportId>,
    type_depth: u32,
    is_too_deep: bool,
}

pub(super) fn lower(text: &str) -> Result<FileFacts, Refusal> {
    match quick::parse(text) {
        Ok(tree) => lower_tree(text, tree.root(), None),
        Err(_) => parse::parse(text, |root, error| lower_tree(text, root, error))?,
    }
}

pub(super) fn lower_tree(text: &str, root: Node<'_>, error: Option<String>) -> Result<FileFacts, Refusal> {
    let mut lowerer = Lowerer {
        builder: FileBuilder::new(text),
        text,
        scopes: scopes::Scopes::default(),
        frames: vec![functions::Frame::default()],
        addressed: FxHashSet::default(),
        modified: FxHashSet::default(),
        copies: copies::Copies::default(),
        underlying: FxHashMap::default(),
        classes: FxHashMap::default(),
        extensions: FxHashMap::default(),
        import_paths: FxHashMap::default(),
        own_package: None,
        type_depth: 0,
        is_too_deep: false,
    };
    lowerer.file(root);
    if lowerer.is_too_deep {
        return Err(Refusal(format!("functions nest more than {MAX_FUNCTION_DEPTH} deep")));
    }
    lowerer.builder.facts.partial = error.or(lowerer.builder.facts.partial.take());
    Ok(with_suppressions(lowerer.builder.finish(), || layout(text, root)))
}

impl<'a> Lowerer<'a> {
    /// The tree may be of a mended copy, so text is read from the file itself.
    fn text(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.span().start as usize..node.span().end as usize).unwrap_or_default()
    }

    fn null(&mut self, span: Span) -> ValueId {
        self.builder.constant(Constant::Null, span)
    }

    fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| self.builder.label())
    }

    fn define(&mut self, name: Node<'_>, kind: DefinitionKind, span: Span) -> DefinitionId {
        let text = self.text(name);
        self.builder.define(if text.is_empty() { "<unnamed>" } else { text }, kind, span, name.span())
    }
}

/// The named children of a field, such as the items of a list.
fn items<'a>(node: Node<'a>, field: &str) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
    node.field(field).into_iter().flat_map(Node::children)
}

/// The names that a declaration declares. The grammar counts the commas between them as names too.
fn names<'a>(node: Node<'a>) -> impl Iterator<Item = Node<'a>> + Clone {
    node.fields("name").filter(|name| name.is_named())
}

/// What stands inside any parentheses.
fn unwrapped(mut node: Node<'_>) -> Node<'_> {
    while matches!(node.kind(), "parenthesized_expression" | "parenthesized_type" | "type_elem" | "literal_element") {
        let mut children = node.children();
        match (children.next(), children.next()) {
            (Some(only), None) => node = only,
            _ => break,
        }
    }
    node
}

fn operator(node: Node<'_>) -> &'static str {
    node.field("operator").map_or("", Node::kind)
}

/// The two sides of `a.b`, which the grammar may have taken for a type.
fn selection(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match node.kind() {
        "selector_expression" => node.field("operand").zip(node.field("field")),
        "qualified_type" => node.field("package").zip(node.field("name")),
        _ => None,
    }
}

/// What `*a` points to, which the grammar may have taken for a type.
fn pointee(node: Node<'_>) -> Option<Node<'_>> {
    let is_star = node.kind() == "pointer_type" || (node.kind() == "unary_expression" && operator(node) == "*");
    node.children().next().filter(|_| is_star)
}

/// The parts of `a[b, c]`, which may be an index or an instantiation whatever the grammar took it for.
fn subscription(node: Node<'_>) -> Option<(Node<'_>, smallvec::SmallVec<[Node<'_>; 2]>)> {
    match node.kind() {
        "generic_type" => Some((node.field("type")?, items(node, "type_arguments").collect())),
        "index_expression" | "type_instantiation_expression" => {
            Some((node.children().next()?, node.children().skip(1).collect()))
        }
        _ => None,
    }
}

fn is_name(node: Node<'_>) -> bool {
    matches!(node.kind(), "identifier" | "type_identifier" | "package_identifier")
}

/// Wraps each step of a recursion that the source can make arbitrarily deep.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 4 << 20, step)
}
