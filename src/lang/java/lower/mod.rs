//! Lowers a Java syntax tree to facts, in one pass.
//!
//! Broken source is normal input, so any part of a node may be missing.

mod annotations;
mod assignments;
mod calls;
mod classes;
mod conditions;
mod exceptions;
mod expressions;
mod functions;
mod generated;
mod imports;
mod initializers;
mod literals;
mod lombok;
mod names;
mod reflection;
mod scopes;
mod statements;
mod switches;
mod types;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::lang::Refusal;
use crate::lang::suppressions::with_suppressions;
use crate::lang::syntax::{Grammar, Node, Tree, layout};

pub(super) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java_orchard::LANGUAGE));

/// Each level lengthens the symbol of everything inside it.
const MAX_SCOPE_DEPTH: usize = 200;

struct Lowerer<'a> {
    builder: FileBuilder,
    /// A prelude holds many packages, and its classes go by their qualified names.
    is_prelude: bool,
    uses_lombok: bool,
    scopes: scopes::Scopes<'a>,
    /// The classes that enclose the code being lowered, innermost last.
    frames: Vec<classes::Frame<'a>>,
    /// What `break`, `continue` and `yield` can leave in the current function, innermost last.
    jumps: Vec<statements::Jump<'a>>,
    imports: imports::Imports,
    primitives: FxHashMap<&'a str, TypeId>,
    reflected: FxHashMap<VariableId, reflection::Reflected<'a>>,
    depth: usize,
    is_too_deep: bool,
}

pub(super) fn source(path: &str, text: &str) -> Result<FileFacts, Refusal> {
    let file = path.rsplit('/').next().unwrap_or(path);
    lower(text, false, file.strip_suffix(".java").unwrap_or(file))
}

pub(super) fn prelude(text: &str) -> Result<FileFacts, Refusal> {
    lower(text, true, "")
}

fn lower(text: &str, is_prelude: bool, stem: &str) -> Result<FileFacts, Refusal> {
    let tree = super::quick::parse(text).or_else(|_| GRAMMAR.parse_mending(text, super::repair::close_what_is_open))?;
    lower_tree(text, &tree, is_prelude, stem)
}

pub(super) fn lower_tree(text: &str, tree: &Tree<'_>, is_prelude: bool, stem: &str) -> Result<FileFacts, Refusal> {
    let mut lowerer = Lowerer {
        builder: FileBuilder::new(text),
        is_prelude,
        uses_lombok: memchr::memmem::find(text.as_bytes(), b"lombok.").is_some(),
        scopes: scopes::Scopes::default(),
        frames: Vec::new(),
        jumps: Vec::new(),
        imports: imports::Imports::default(),
        primitives: FxHashMap::default(),
        reflected: FxHashMap::default(),
        depth: 0,
        is_too_deep: false,
    };
    if is_prelude {
        lowerer.declare_primitives();
    }
    lowerer.compilation_unit(tree.root(), stem);
    if lowerer.is_too_deep {
        return Err(Refusal(format!("functions and classes nest more than {MAX_SCOPE_DEPTH} deep")));
    }
    lowerer.builder.facts.partial.clone_from(&tree.error);
    Ok(with_suppressions(lowerer.builder.finish(), || layout(text, tree.root())))
}

impl<'a> Lowerer<'a> {
    fn null(&mut self, span: Span) -> ValueId {
        self.builder.constant(Constant::Null, span)
    }

    fn cast(&mut self, value: ValueId, ty: TypeId, span: Span) -> ValueId {
        self.builder.emit(Op::Cast { value, ty }, span)
    }

    fn op(&self, value: ValueId) -> Op {
        self.builder.facts.functions[self.builder.current_function()].op(value)
    }

    fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| self.builder.label())
    }

    /// Takes one step into a class or function, unless too many enclose it.
    fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.is_too_deep |= self.depth == MAX_SCOPE_DEPTH;
        (!self.is_too_deep).then(|| {
            self.depth += 1;
            let result = with_stack(|| step(self));
            self.depth -= 1;
            result
        })
    }
}

/// Wraps each step of a recursion that the source can make very deep.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 4 << 20, step)
}

/// Where generated code that has no text of its own is put.
fn start_of(span: Span) -> Span {
    Span::new(span.start, span.start)
}

fn modifiers(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    declaration.child("modifiers").into_iter().flat_map(Node::children)
}

fn has_modifier(declaration: Node<'_>, word: &str) -> bool {
    modifiers(declaration).any(|modifier| modifier.text() == word)
}

/// A declaration's name and where it stands.
fn name_of(declaration: Node<'_>) -> (&str, Span) {
    let written = declaration.field("name").filter(|name| !name.text().is_empty());
    written.map_or(("<unnamed>", start_of(declaration.span())), |name| (name.text(), name.span()))
}

/// A node's children, with what the parser understood inside an error in that error's place.
fn understood(parent: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    for child in parent.children() {
        match child.kind() {
            "ERROR" | "enum_body_declarations" => found.extend(with_stack(|| understood(child))),
            _ => found.push(child),
        }
    }
    found
}
