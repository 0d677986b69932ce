//! What each name means at the point being lowered.

use rustc_hash::FxHashMap;

use super::{Lowerer, is_name};
use crate::ir::*;
use crate::lang::go::modules::OWN_PACKAGE;
use crate::lang::syntax::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Value,
    /// A variable whose address is taken. It keeps one place for life, and assignments overwrite that.
    Place,
    Function,
    Type,
    Package,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub variable: VariableId,
    pub kind: Kind,
    /// A parameter's type, which what is assigned to it takes on.
    pub parameter_type: Option<TypeId>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    visible: FxHashMap<&'a str, Binding>,
    /// Each name declared in an open scope, with what it hides.
    hidden: Vec<(&'a str, Option<Binding>)>,
    /// Where each open scope starts in `hidden`, and its first variable.
    starts: Vec<(usize, VariableId)>,
}

impl<'a> Scopes<'a> {
    pub(super) fn get(&self, name: &str) -> Option<Binding> {
        self.visible.get(name).copied()
    }

    /// Only a name that the innermost scope declares.
    pub(super) fn get_innermost(&self, name: &str) -> Option<Binding> {
        self.get(name).filter(|binding| self.starts.last().is_none_or(|&(_, first)| binding.variable >= first))
    }

    pub(super) fn depth(&self) -> usize {
        self.starts.len()
    }

    pub(super) fn bind(&mut self, name: &'a str, binding: Binding) {
        if name != "_" {
            let hidden = self.visible.insert(name, binding);
            self.hidden.push((name, hidden));
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.scopes.hidden.len();
        self.scopes.starts.push((start, self.builder.facts.variables.next_id()));
        let result = lower(self);
        self.scopes.starts.pop();
        for (name, hidden) in self.scopes.hidden.drain(start..).rev() {
            match hidden {
                Some(binding) => self.scopes.visible.insert(name, binding),
                None => self.scopes.visible.remove(name),
            };
        }
        result
    }

    pub(super) fn declare(&mut self, name: &'a str, kind: Kind) -> Binding {
        let variable = self.builder.variable(name, self.builder.current_function());
        let binding = Binding { variable, kind, parameter_type: None };
        self.scopes.bind(name, binding);
        binding
    }

    /// Declares a local variable with its first value.
    pub(super) fn initialize(&mut self, name: Node<'a>, ty: Option<TypeId>, mut value: ValueId, span: Span) -> Binding {
        let name = self.text(name);
        let kind = if self.addressed.contains(name) { Kind::Place } else { Kind::Value };
        let binding = self.declare(name, kind);
        self.note_declaration(binding.variable, ty, value);
        if kind == Kind::Place {
            value = self.builder.unary(Unary::Fresh, value, span);
        }
        self.builder.facts.variables[binding.variable].ty = ty;
        self.builder.store(binding.variable, value, span);
        binding
    }

    pub(super) fn binding_of(&self, node: Node<'_>) -> Option<Binding> {
        is_name(node).then(|| self.scopes.get(self.text(node))).flatten()
    }

    pub(super) fn kind_of(&self, node: Node<'_>) -> Option<Kind> {
        self.binding_of(node).map(|binding| binding.kind)
    }

    /// The node's text, if it is a name that the file does not declare.
    pub(super) fn undeclared(&self, node: Node<'_>) -> Option<&'a str> {
        Some(self.text(node)).filter(|name| is_name(node) && self.scopes.get(name).is_none())
    }

    pub(super) fn read(&mut self, name: Node<'_>) -> ValueId {
        match self.scopes.get(self.text(name)) {
            Some(binding) => self.builder.load(binding.variable, name.span()),
            None => {
                let global = self.builder.name(self.text(name));
                self.builder.emit(Op::Global(global), name.span())
            }
        }
    }

    pub(super) fn write(&mut self, name: Node<'_>, value: ValueId, span: Span) {
        let name = self.text(name);
        match self.scopes.get(name) {
            Some(binding) => self.assign(binding, value, span),
            None if name == "_" => {}
            None => {
                let (specifier, item) = (self.builder.name(OWN_PACKAGE), ImportItem::Module);
                let imports = &mut self.builder.facts.imports;
                let import = Import { specifier, item, variable: None, span };
                let import = *self.own_package.get_or_insert_with(|| imports.push(import));
                let package = self.builder.emit(Op::Import(import), span);
                self.builder.write_field(package, name, value, span);
            }
        }
    }

    pub(super) fn assign(&mut self, binding: Binding, mut value: ValueId, span: Span) {
        if binding.kind == Kind::Place {
            let place = self.builder.load(binding.variable, span);
            value = self.builder.binary(Binary::Overwrite, place, value, span);
        }
        if let Some(ty) = binding.parameter_type {
            value = self.builder.emit(Op::Cast { value, ty }, span);
        }
        self.builder.store(binding.variable, value, span);
    }
}
