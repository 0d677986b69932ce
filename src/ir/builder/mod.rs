//! What front ends write facts with.
//!
//! A front end resolves each name to a variable and emits plain loads and stores. When the file is
//! finished the builder decides which variables are shared, turns the rest into SSA values, and
//! works out how definitions nest and what they are called.

mod body;
mod buffers;
mod fields;
mod outline;
mod ssa;
#[cfg(test)]
mod tests;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

use super::*;
use body::OpenBody;
pub(crate) use body::{Label, NewCall};

/// Source bytes for each distinct name, in typical code.
const BYTES_PER_NAME: usize = 64;

pub(crate) struct FileBuilder {
    /// Front ends push types, classes, imports and exports straight into these tables.
    pub facts: FileFacts,
    interned: HashTable<Name>,
    /// The functions being lowered, innermost last.
    open: Vec<OpenBody>,
    spare_buffers: Vec<buffers::Buffers>,
}

impl FileBuilder {
    /// Starts with the file's top level open, as definition 0 and function 0.
    pub(crate) fn new(text: &str) -> Self {
        let facts = FileFacts { text: text.to_owned(), ..FileFacts::default() };
        let interned = HashTable::with_capacity(text.len() / BYTES_PER_NAME);
        let mut builder = Self { facts, interned, open: Vec::new(), spare_buffers: Vec::new() };
        let whole = Span::new(0, text.len() as u32);
        let top_level = builder.define("<module>", DefinitionKind::Module, whole, Span::default());
        let function = builder.declare_function(top_level, Receiver::None);
        builder.open_body(function);
        builder
    }

    pub(crate) fn name(&mut self, text: &str) -> Name {
        let names = &mut self.facts.names;
        let hash = FxBuildHasher.hash_one(text);
        if let Some(&name) = self.interned.find(hash, |&name| &names[name] == text) {
            return name;
        }
        let name = names.push(text);
        self.interned.insert_unique(hash, name, |&name| FxBuildHasher.hash_one(&names[name]));
        name
    }

    /// Definitions may come in any order: their spans say how they nest.
    pub(crate) fn define(&mut self, name: &str, kind: DefinitionKind, span: Span, name_span: Span) -> DefinitionId {
        let name = self.name(name);
        self.facts.definitions.push(Definition {
            name,
            qualifier: None,
            overload: None,
            kind,
            span,
            name_span,
            parent: None,
            symbol: name,
            text_hash: [0; 32],
        })
    }

    pub(crate) fn variable(&mut self, name: &str, owner: FunctionId) -> VariableId {
        let name = Some(self.name(name));
        self.facts.variables.push(Variable { name, owner, ty: None, definition: None, is_shared: false })
    }

    /// A nameless variable of the current function, for a value that branches produce.
    pub(crate) fn temporary(&mut self) -> VariableId {
        let owner = self.current_function();
        self.facts.variables.push(Variable { name: None, owner, ty: None, definition: None, is_shared: false })
    }

    /// Adds a function inside the current one. It has no body until [`Self::open_body`].
    pub(crate) fn declare_function(&mut self, definition: DefinitionId, receiver: Receiver) -> FunctionId {
        self.facts.functions.push(Function {
            definition,
            parent: self.open.last().map(|body| body.function),
            receiver,
            signature: Signature::default(),
            overloads: Vec::new(),
            is_async: false,
            is_generator: false,
            is_private: false,
            is_internal: false,
            blocks: Table::default(),
            instructions: Table::default(),
            calls: Table::default(),
            operands: Vec::new(),
            arguments: Vec::new(),
            type_arguments: Vec::new(),
            predecessors: Vec::new(),
        })
    }

    /// Records that the call `call`, in the current function, decorates `subject`.
    pub(crate) fn decorate(&mut self, subject: Decorated, call: ValueId) {
        let function = self.current_function();
        self.facts.decorations.push(Decoration { subject, function, call });
    }

    pub(crate) fn finish(mut self) -> FileFacts {
        self.close_body();
        debug_assert!(self.open.is_empty(), "a front end left a function open");
        self.outline();
        ssa::convert(&mut self.facts);
        self.facts.shrink_to_fit();
        self.facts
    }
}
