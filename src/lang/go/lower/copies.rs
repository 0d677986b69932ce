//! Assigning a struct copies it. Types leave pointers out, so what is no pointer is followed here.
//!
//! Only a struct or a pointer to one has fields to assign, and a copy matters only where one is assigned.

use rustc_hash::FxHashSet;

use super::{Lowerer, pointee, unwrapped};
use crate::ir::*;
use crate::lang::syntax::Node;

#[derive(Default)]
pub(super) struct Copies {
    pointer_types: FxHashSet<TypeId>,
    /// Those that are known to hold no pointer.
    variables: FxHashSet<VariableId>,
    /// The same for the right sides of assignments.
    values: FxHashSet<(FunctionId, ValueId)>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn note_pointer_type(&mut self, ty: TypeId) {
        self.copies.pointer_types.insert(ty);
    }

    pub(super) fn note_plain_value(&mut self, value: ValueId) {
        self.copies.values.insert((self.builder.current_function(), value));
    }

    /// Takes note of a variable's declared type, or else of its first value.
    pub(super) fn note_declaration(&mut self, variable: VariableId, ty: Option<TypeId>, value: ValueId) {
        let is_plain = match ty {
            Some(ty) => !self.copies.pointer_types.contains(&ty),
            None => self.copies.values.contains(&(self.builder.current_function(), value)),
        };
        self.copies.variables.extend(is_plain.then_some(variable));
    }

    /// What `target` gets when `written`, whose value is `value`, is assigned to it.
    pub(super) fn assigned(&mut self, target: Node<'a>, written: Node<'a>, mut value: ValueId) -> ValueId {
        let written = unwrapped(written);
        let is_shared = pointee(written).is_some()
            || self.binding_of(written).is_some_and(|binding| self.copies.variables.contains(&binding.variable));
        let source = pointee(written).unwrap_or(written);
        if is_shared && [target, source].iter().any(|&place| self.modified.contains(self.text(place))) {
            value = self.builder.unary(Unary::Fresh, value, written.span());
        }
        if is_shared || written.kind() == "composite_literal" {
            self.note_plain_value(value);
        }
        value
    }
}
