//! Lowers a Rust syntax tree to facts.
//!
//! References, smart pointers and futures are transparent. An `impl` block is an extension of its
//! type. One file does not show what a name from another is, so Rust's conventions of case decide:
//! a name that starts with a capital is a type, a variant or a constant.

mod attributes;
mod calls;
mod control;
mod expressions;
mod functions;
mod imports;
mod items;
mod json;
mod macros;
mod paths;
mod patterns;
mod types;
mod uses;

use ra_ap_parser::SyntaxKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::layout;
use super::tree::{self, Node};
use crate::ir::*;
use crate::lang::Refusal;
use crate::lang::suppressions::with_suppressions;

/// Each level lengthens the symbol of everything inside it.
const MAX_FUNCTION_DEPTH: usize = 200;

#[derive(Clone, Copy)]
enum Binding<'a> {
    Local(VariableId),
    /// A function, constant, static or macro of this file.
    Value(VariableId),
    Type(VariableId),
    /// A type parameter. One with a bound such as `Fn(A) -> B` stands for that bound.
    Parameter(VariableId, Option<Node<'a>>),
    /// What `use` or `mod` brings in, under its original name, and which other crate has it.
    Import(VariableId, &'a str, Option<&'a str>),
    /// An imported variant of this enum.
    Variant(VariableId, &'a str),
    /// An inline module, by its number.
    Module(usize),
}

/// Types and modules are named apart from values, and an import may be either.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Types,
    Values,
    Macros,
}

impl Space {
    fn of(item: Node<'_>) -> Self {
        match item.kind() {
            SyntaxKind::FN | SyntaxKind::CONST | SyntaxKind::STATIC => Self::Values,
            SyntaxKind::MACRO_RULES => Self::Macros,
            _ => Self::Types,
        }
    }
}

type Scope<'a> = FxHashMap<(Space, &'a str), Binding<'a>>;

/// The `impl` or `trait` being lowered.
#[derive(Clone, Copy)]
struct Owner<'a> {
    class: ClassId,
    node: Node<'a>,
    /// What `Self` is.
    ty: TypeId,
}

#[derive(Default)]
struct Frame<'a> {
    loops: Vec<control::Loop<'a>>,
    /// The expressions whose value the function returns.
    results: FxHashSet<Span>,
}

struct Lowerer<'a> {
    builder: FileBuilder,
    text: &'a str,
    scopes: Vec<Scope<'a>>,
    /// The names in each inline module. The file's own are number 0.
    modules: Vec<Scope<'a>>,
    /// The inline modules around the current item.
    module_path: Vec<(&'a str, usize)>,
    /// The number of each inline module, by where it starts.
    module_at: FxHashMap<u32, usize>,
    owner: Option<Owner<'a>>,
    frames: Vec<Frame<'a>>,
    /// The local names that the current function changes in place.
    borrowed: FxHashSet<&'a str>,
    /// The imports that paths make without a `use`, by module and item.
    path_roots: FxHashMap<(Name, Name), ImportId>,
    /// The file's own enums, whose variants a glob may import.
    enums: FxHashMap<VariableId, Node<'a>>,
    type_depth: u32,
    is_too_deep: bool,
}

pub(super) fn lower(text: &str) -> Result<FileFacts, Refusal> {
    let (nodes, error) = tree::parse(text)?;
    let mut lowerer = Lowerer {
        builder: FileBuilder::new(text),
        text,
        scopes: Vec::new(),
        modules: Vec::new(),
        module_path: Vec::new(),
        module_at: FxHashMap::default(),
        owner: None,
        frames: vec![Frame::default()],
        borrowed: FxHashSet::default(),
        path_roots: FxHashMap::default(),
        enums: FxHashMap::default(),
        type_depth: 0,
        is_too_deep: false,
    };
    if let Some(root) = Node::first_of(&nodes) {
        lowerer.file(root);
        lowerer.builder.facts.test_only = lowerer.test_only_items(root);
    }
    if lowerer.is_too_deep {
        return Err(Refusal(format!("functions nest more than {MAX_FUNCTION_DEPTH} deep")));
    }
    lowerer.builder.facts.partial = error;
    Ok(with_suppressions(lowerer.builder.finish(), || layout(text, Node::first_of(&nodes))))
}

impl<'a> Lowerer<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.span().start as usize..node.span().end as usize).unwrap_or_default()
    }

    /// The name that a node declares or refers to, without any `r#`.
    fn name_in(&self, node: Node<'_>) -> &'a str {
        let name = node.child(SyntaxKind::NAME).or_else(|| node.child(SyntaxKind::NAME_REF));
        name.map_or("", |name| self.text(name).trim_start_matches("r#"))
    }

    fn null(&mut self, span: Span) -> ValueId {
        self.builder.constant(Constant::Null, span)
    }

    fn cast(&mut self, value: ValueId, ty: TypeId, span: Span) -> ValueId {
        self.builder.emit(Op::Cast { value, ty }, span)
    }

    fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| self.builder.label())
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the top level has a frame")
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope::default());
        let result = lower(self);
        self.scopes.pop();
        result
    }

    fn bind(&mut self, space: Space, name: &'a str, binding: Binding<'a>) {
        self.scopes.last_mut().expect("a scope is open").insert((space, name), binding);
    }

    fn lookup(&self, space: Space, name: &'a str) -> Option<Binding<'a>> {
        self.scopes.iter().rev().filter(|scope| !scope.is_empty()).find_map(|scope| scope.get(&(space, name)).copied())
    }

    fn own_binding(&self, space: Space, name: &'a str) -> Option<Binding<'a>> {
        self.scopes.last()?.get(&(space, name)).copied()
    }

    fn variable(&mut self, name: &str) -> VariableId {
        self.builder.variable(name, self.builder.current_function())
    }
}

fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Wraps each step of a recursion that the source can make arbitrarily deep.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 4 << 20, step)
}
