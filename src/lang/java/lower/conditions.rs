//! Tests, patterns, and the expressions that branch on them.

use super::expressions::{operator_of, without_parentheses};
use super::{Lowerer, with_stack};
use crate::ir::*;
use crate::lang::syntax::Node;

impl<'a> Lowerer<'a> {
    /// Ends the current block with jumps to `then` where the test holds and `otherwise` where not.
    pub(super) fn condition(&mut self, test: Option<Node<'a>>, then: Label, otherwise: Label) {
        let Some(test) = test.map(without_parentheses) else { return self.builder.fork(then, otherwise) };
        with_stack(|| match operator_of(test) {
            "!" => self.condition(test.field("operand"), otherwise, then),
            operator @ ("&&" | "||") => {
                let next = self.builder.label();
                let (holds, fails) = if operator == "&&" { (next, otherwise) } else { (then, next) };
                self.condition(test.field("left"), holds, fails);
                self.builder.enter(next);
                self.condition(test.field("right"), then, otherwise);
            }
            _ if test.kind() == "true" => self.builder.goto(then),
            _ => {
                let value = self.expression(test);
                self.builder.branch(value, then, otherwise);
            }
        });
    }

    /// Goes on where the test holds.
    pub(super) fn require(&mut self, test: Option<Node<'a>>, otherwise: Label) {
        let then = self.builder.label();
        self.condition(test, then, otherwise);
        self.builder.enter(then);
    }

    pub(super) fn short_circuit(&mut self, operation: Node<'a>) -> ValueId {
        let (result, [next, end], at) = (self.builder.temporary(), self.labels(), operation.span());
        let left = self.part(operation, "left");
        self.builder.store(result, left, at);
        let (then, otherwise) = if operator_of(operation) == "&&" { (next, end) } else { (end, next) };
        self.builder.branch(left, then, otherwise);
        self.builder.enter(next);
        let right = self.part(operation, "right");
        self.builder.store(result, right, at);
        self.builder.enter(end);
        self.builder.load(result, at)
    }

    pub(super) fn conditional(&mut self, conditional: Node<'a>) -> ValueId {
        let (result, [then, otherwise, end], at) = (self.builder.temporary(), self.labels(), conditional.span());
        self.scoped(|this| {
            this.condition(conditional.field("condition"), then, otherwise);
            for (label, branch) in [(then, "consequence"), (otherwise, "alternative")] {
                this.builder.enter(label);
                let value = this.part(conditional, branch);
                this.builder.store(result, value, at);
                this.builder.goto(end);
            }
        });
        self.builder.enter(end);
        self.builder.load(result, at)
    }

    pub(super) fn instance_test(&mut self, test: Node<'a>) -> ValueId {
        let (value, at) = (self.part(test, "left"), test.span());
        match (test.field("pattern"), test.field("right")) {
            (Some(record), _) => self.bind_pattern(record, value),
            (_, Some(written)) => {
                let ty = self.ty(written);
                if let Some(name) = test.field("name") {
                    let variable = self.declare_local(name.text(), Some(ty));
                    self.builder.store(variable, value, name.span());
                }
            }
            (None, None) => {}
        }
        // The type has been recorded, and is all that anything needs of the class.
        let class = self.builder.emit(Op::Allocate(Shape::Object), at);
        self.builder.binary(Binary::InstanceOf, value, class, at)
    }

    /// Declares a pattern's variables. A record's components are named in another file, so each
    /// variable gets the whole record, with its own type.
    pub(super) fn bind_pattern(&mut self, pattern: Node<'a>, value: ValueId) {
        let mut parts = pattern.children().filter(|part| part.kind() != "modifiers");
        with_stack(|| match (pattern.kind(), parts.next(), parts.next()) {
            ("pattern", Some(inner), _) => self.bind_pattern(inner, value),
            ("record_pattern", Some(record), Some(components)) => {
                self.ty(record);
                components.children().for_each(|component| self.bind_pattern(component, value));
            }
            (_, Some(written), Some(name)) => {
                let ty = self
                    .declared_type(Some(written), name)
                    .unwrap_or_else(|| self.language_type("Object", vec![], name.span()));
                let variable = self.declare_local(name.text(), Some(ty));
                self.builder.store(variable, value, name.span());
            }
            _ => {}
        });
    }
}
