//! Declarations of local variables, assignments and increments.

use super::expressions::{binary_operator, operator_of, without_parentheses};
use super::scopes::{Binding, Namespace};
use super::{Lowerer, name_of};
use crate::ir::*;
use crate::lang::syntax::Node;

/// The left side of an assignment, with its parts evaluated.
#[derive(Clone, Copy)]
enum Target<'a> {
    Name(&'a str),
    Field(ValueId, &'a str),
    Element { object: ValueId, key: ValueId },
}

impl<'a> Lowerer<'a> {
    /// `declarator` names the variable, and `declaration` gives its type.
    pub(super) fn local_variable(&mut self, declaration: Node<'a>, declarator: Node<'a>) -> VariableId {
        let name = name_of(declarator).0;
        let ty = self.declared_type(declaration.field("type"), declarator);
        let variable = self.declare_local(name, ty);
        if let Some(written) = declarator.field("value") {
            let value = self.initial_value(written, name);
            self.builder.store(variable, value, declarator.span());
            self.note_reflection(variable, written);
        }
        variable
    }

    pub(super) fn assignment(&mut self, assignment: Node<'a>) -> ValueId {
        let (Some(left), Some(right)) = (assignment.field("left"), assignment.field("right")) else {
            return self.part(assignment, "right");
        };
        let (target, at) = (self.target(left), assignment.span());
        let value = match (operator_of(assignment).trim_end_matches('='), target) {
            ("", Target::Name(name) | Target::Field(_, name)) => self.initial_value(right, name),
            ("", Target::Element { .. }) => self.expression(right),
            (operator, _) => {
                let (before, operand) = (self.read_target(target, left.span()), self.expression(right));
                if self.is_text(operand) {
                    self.concat(&[before, operand], at)
                } else {
                    self.builder.binary(binary_operator(operator), before, operand, at)
                }
            }
        };
        if let Some(variable) = self.write_target(target, value, at) {
            self.note_reflection(variable, if operator_of(assignment) == "=" { right } else { assignment });
        }
        // A variable has its declared type, whatever was put in it.
        match target {
            Target::Name(_) => self.read_target(target, at),
            _ => value,
        }
    }

    pub(super) fn update(&mut self, update: Node<'a>) -> ValueId {
        let (operand, at) = (update.children().next().unwrap_or(update), update.span());
        let target = self.target(operand);
        let (before, one) = (self.read_target(target, operand.span()), self.builder.constant(Constant::Integer(1), at));
        let operator = if update.child("++").is_some() { Binary::Add } else { Binary::Subtract };
        let after = self.builder.binary(operator, before, one, at);
        self.write_target(target, after, at);
        if operand.span().start == at.start { before } else { after }
    }

    fn target(&mut self, node: Node<'a>) -> Target<'a> {
        let node = without_parentheses(node);
        match node.kind() {
            "field_access" => Target::Field(self.field_owner(node), node.field("field").map_or("", Node::text)),
            "array_access" => Target::Element { object: self.part(node, "array"), key: self.part(node, "index") },
            _ => Target::Name(node.text()),
        }
    }

    fn read_target(&mut self, target: Target<'a>, at: Span) -> ValueId {
        match target {
            Target::Name(name) => self.read_name(name, at),
            Target::Field(object, name) => self.builder.read_field(object, name, at),
            Target::Element { object, key } => self.builder.emit(Op::ReadElement { object, key }, at),
        }
    }

    /// Returns the variable, if the target is one.
    fn write_target(&mut self, target: Target<'a>, mut value: ValueId, at: Span) -> Option<VariableId> {
        match target {
            Target::Name(name) => {
                let variable = match self.scopes.get(Namespace::Value, name) {
                    Some(&(Binding::Local(variable) | Binding::Parameter(variable, None))) => variable,
                    Some(&Binding::Parameter(variable, Some(ty))) => {
                        value = self.cast(value, ty, at);
                        variable
                    }
                    _ => {
                        let owner = self.owner_of(Namespace::Value, name, at);
                        return self.write_target(Target::Field(owner, name), value, at);
                    }
                };
                self.builder.store(variable, value, at);
                return Some(variable);
            }
            Target::Field(object, name) => self.builder.write_field(object, name, value, at),
            Target::Element { object, key } => _ = self.builder.emit(Op::WriteElement { object, key, value }, at),
        }
        None
    }
}
