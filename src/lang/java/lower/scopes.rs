//! What each simple name means at the point being lowered.

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::types::TypeName;
use crate::ir::*;
use crate::lang::syntax::Node;

/// One name may be a variable, a method and a type at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    Value,
    Method,
    Type,
}

#[derive(Clone)]
pub(super) enum Binding<'a> {
    Local(VariableId),
    /// Its type is in the signature, so the variable has none.
    Parameter(VariableId, Option<TypeId>),
    /// A field or method of the enclosing class at this depth.
    Member {
        depth: usize,
        is_static: bool,
    },
    /// A final field that holds this literal.
    Constant(Node<'a>, TypeId),
    /// A member of this type, by a static import.
    Imported(TypeName),
    Type(TypeName),
}

type Key<'a> = (Namespace, &'a str);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    visible: FxHashMap<Key<'a>, Binding<'a>>,
    /// Each binding made, with the one that it hid.
    hidden: Vec<(Key<'a>, Option<Binding<'a>>)>,
}

impl<'a> Scopes<'a> {
    pub(super) fn bind(&mut self, namespace: Namespace, name: &'a str, binding: Binding<'a>) {
        self.hidden.push(((namespace, name), self.visible.insert((namespace, name), binding)));
    }

    pub(super) fn get(&self, namespace: Namespace, name: &'a str) -> Option<&Binding<'a>> {
        self.visible.get(&(namespace, name))
    }

    pub(super) fn mark(&self) -> usize {
        self.hidden.len()
    }

    /// What has been bound since the mark.
    pub(super) fn since(&self, mark: usize) -> Vec<(Key<'a>, Binding<'a>)> {
        self.hidden[mark..].iter().map(|(key, _)| (*key, self.visible[key].clone())).collect()
    }

    pub(super) fn unwind(&mut self, mark: usize) {
        for (key, before) in self.hidden.drain(mark..).rev() {
            match before {
                Some(binding) => self.visible.insert(key, binding),
                None => self.visible.remove(&key),
            };
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn scoped<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scopes.mark();
        let result = step(self);
        self.scopes.unwind(mark);
        result
    }

    pub(super) fn declare_local(&mut self, name: &'a str, ty: Option<TypeId>) -> VariableId {
        let variable = self.builder.variable(name, self.builder.current_function());
        self.builder.facts.variables[variable].ty = ty;
        self.scopes.bind(Namespace::Value, name, Binding::Local(variable));
        variable
    }

    pub(super) fn bind_type(&mut self, name: &'a str, variable: VariableId) {
        self.scopes.bind(Namespace::Type, name, Binding::Type(TypeRoot::Variable(variable).into()));
    }
}
