//! Lowers a Python syntax tree to facts, in one pass.
//!
//! Class bodies and comprehensions have scopes of their own but no function: they run inline, as
//! part of the function around them.

mod annotations;
mod assignments;
mod bindings;
mod calls;
mod classes;
mod collections;
mod conditions;
mod decorators;
mod exports;
mod expressions;
mod functions;
mod imports;
mod known;
mod patterns;
mod records;
mod scopes;
mod statements;
mod type_declarations;

use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::layout;
use super::parse;
use crate::ir::*;
use crate::lang::Refusal;
use crate::lang::suppressions::with_suppressions;

/// Each level lengthens the symbol of everything inside it.
const MAX_SCOPE_DEPTH: usize = 200;

/// Dropping a syntax tree recurses, and a chain such as `1+1+1` deepens it every two bytes.
const STACK_BYTES_PER_SOURCE_BYTE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Source,
    /// Functions have no bodies.
    Stub,
    /// A stub that uses the names of `typing` without importing them.
    Prelude,
}

struct Lowerer<'a> {
    builder: FileBuilder,
    text: &'a str,
    dialect: Dialect,
    /// Without one, no expression binds a name, and finding a scope's names can skip them all.
    has_walrus: bool,
    is_too_deep: bool,
    scopes: Vec<scopes::Scope>,
    /// The loops of the current function, innermost last.
    loops: Vec<statements::Loop>,
    /// The error that the innermost `except` of the current function has caught.
    handled: Option<ValueId>,
    module: exports::ModuleNames,
    origins: known::Origins,
    overloads: Vec<functions::Overload>,
    /// What the variables that `def` binds in class bodies hold.
    methods: FxHashMap<VariableId, FunctionId>,
    classes: FxHashMap<VariableId, ClassId>,
    records: FxHashMap<ClassId, records::Record>,
    type_variables: FxHashSet<VariableId>,
}

pub(super) fn lower(text: &str, dialect: Dialect) -> Result<FileFacts, Refusal> {
    let stack = (1 << 20) + text.len() * STACK_BYTES_PER_SOURCE_BYTE;
    stacker::maybe_grow(stack, stack, || {
        let syntax = parse::parse(text)?;
        let mut lowerer = Lowerer::new(text, dialect);
        lowerer.open_module(syntax.parsed.suite());
        lowerer.scope_body(syntax.parsed.suite());
        if lowerer.is_too_deep {
            return Err(Refusal(format!("functions and classes nest more than {MAX_SCOPE_DEPTH} deep")));
        }
        lowerer.export_module_names();
        lowerer.builder.facts.partial = syntax.error;
        Ok(with_suppressions(lowerer.builder.finish(), || layout(text, syntax.parsed.tokens())))
    })
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            builder: FileBuilder::new(text),
            text,
            dialect,
            has_walrus: memchr::memmem::find(text.as_bytes(), b":=").is_some(),
            is_too_deep: false,
            scopes: Vec::new(),
            loops: Vec::new(),
            handled: None,
            module: exports::ModuleNames::default(),
            origins: known::Origins::new(dialect == Dialect::Prelude),
            overloads: Vec::new(),
            methods: FxHashMap::default(),
            classes: FxHashMap::default(),
            records: FxHashMap::default(),
            type_variables: FxHashSet::default(),
        }
    }

    fn null(&mut self, span: Span) -> ValueId {
        self.builder.constant(Constant::Null, span)
    }

    fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| self.builder.label())
    }

    /// After a syntax error, a name may be empty or lie outside its statement.
    fn define(&mut self, name: &str, kind: DefinitionKind, span: Span, name_span: Span) -> DefinitionId {
        let name_span = if span.contains(name_span) { name_span } else { Span::new(span.start, span.start) };
        self.builder.define(if name.is_empty() { "<unnamed>" } else { name }, kind, span, name_span)
    }
}

fn span(node: &impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

/// Wraps each step of a recursion that the source can make arbitrarily deep.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 4 << 20, step)
}
