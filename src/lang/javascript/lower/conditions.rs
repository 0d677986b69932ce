//! Tests, and the expressions that branch on them.

use oxc_ast::ast::{self, BinaryOperator, Expression, LogicalOperator, UnaryOperator};

use super::naming::dotted_path;
use super::scopes::Space;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    /// Ends the current block with jumps to `then` where the test holds and `otherwise` where not.
    pub(super) fn condition(&mut self, test: &Expression<'_>, then: Label, otherwise: Label) {
        with_stack(|| match test.without_parentheses() {
            Expression::UnaryExpression(negation) if negation.operator == UnaryOperator::LogicalNot => {
                self.condition(&negation.argument, otherwise, then);
            }
            Expression::LogicalExpression(both) if both.operator != LogicalOperator::Coalesce => {
                let next = self.builder.label();
                match both.operator {
                    LogicalOperator::And => self.condition(&both.left, next, otherwise),
                    _ => self.condition(&both.left, then, next),
                }
                self.builder.enter(next);
                self.condition(&both.right, then, otherwise);
            }
            _ => {
                let value = self.expression(test);
                let Some((variable, ty)) = self.instance_test(test).or_else(|| self.guard_test(test)) else {
                    return self.builder.branch(value, then, otherwise);
                };
                let narrowed = self.builder.label();
                self.builder.branch(value, narrowed, otherwise);
                self.builder.enter(narrowed);
                self.builder.narrow(variable, ty, span(test));
                self.builder.goto(then);
            }
        });
    }

    /// Goes on where the test holds.
    pub(super) fn require(&mut self, test: &Expression<'_>, otherwise: Label) {
        let then = self.builder.label();
        self.condition(test, then, otherwise);
        self.builder.enter(then);
    }

    /// What `name instanceof Class` proves.
    fn instance_test(&mut self, test: &Expression<'_>) -> Option<(VariableId, TypeId)> {
        let Expression::BinaryExpression(test) = test.without_parentheses() else { return None };
        let (BinaryOperator::Instanceof, Expression::Identifier(subject)) = (test.operator, &test.left) else {
            return None;
        };
        let variable = self.own_variable(&subject.name)?;
        let path = self.type_path(&dotted_path(&test.right)?, Space::Value, span(&test.right));
        // A declared `T[]` says more than a bare `Array` does.
        let is_own = matches!(path.root, TypeRoot::Variable(_));
        is_own.then(|| (variable, self.add_type(Type::Named { path, arguments: Vec::new() })))
    }

    /// What `isUser(name)` proves, should the function turn out to be a type guard.
    fn guard_test(&mut self, test: &Expression<'_>) -> Option<(VariableId, TypeId)> {
        let Expression::CallExpression(call) = test.without_parentheses() else { return None };
        let (true, [ast::Argument::Identifier(subject)]) = (self.is_typescript, &call.arguments[..]) else {
            return None;
        };
        let variable = self.own_variable(&subject.name)?;
        let path = self.type_path(&dotted_path(&call.callee)?, Space::Value, span(&call.callee));
        matches!(path.root, TypeRoot::Variable(_)).then(|| (variable, self.add_type(Type::ProvenBy(path))))
    }

    fn own_variable(&mut self, name: &str) -> Option<VariableId> {
        let variable = self.lookup(name, Space::Value)?;
        (self.builder.facts.variables[variable].owner == self.builder.current_function()).then_some(variable)
    }

    pub(super) fn logical(&mut self, operation: &ast::LogicalExpression<'_>) -> ValueId {
        let at = span(operation);
        if operation.operator == LogicalOperator::And && is_test(&operation.left) {
            let refused = |this: &mut Self| this.builder.constant(Constant::Boolean(false), span(&operation.left));
            return self.choice(&operation.left, |this| this.expression(&operation.right), refused, at);
        }
        let left = self.expression(&operation.left);
        self.short_circuit(operation.operator, left, |this| this.expression(&operation.right), at)
    }

    pub(super) fn short_circuit(
        &mut self,
        operator: LogicalOperator,
        left: ValueId,
        right: impl FnOnce(&mut Self) -> ValueId,
        at: Span,
    ) -> ValueId {
        let (result, [next, end]) = (self.builder.temporary(), self.labels());
        self.builder.store(result, left, at);
        match operator {
            LogicalOperator::And => self.builder.branch(left, next, end),
            LogicalOperator::Or => self.builder.branch(left, end, next),
            LogicalOperator::Coalesce => {
                let null = self.null(at);
                let is_missing = self.builder.binary(Binary::Equal, left, null, at);
                self.builder.branch(is_missing, next, end);
            }
        }
        self.builder.enter(next);
        let right = right(self);
        self.builder.store(result, right, at);
        self.builder.enter(end);
        self.builder.load(result, at)
    }

    pub(super) fn choice(
        &mut self,
        test: &Expression<'_>,
        consequent: impl FnOnce(&mut Self) -> ValueId,
        alternate: impl FnOnce(&mut Self) -> ValueId,
        at: Span,
    ) -> ValueId {
        let (result, [otherwise, end]) = (self.builder.temporary(), self.labels());
        self.require(test, otherwise);
        let value = consequent(self);
        self.builder.store(result, value, at);
        self.builder.goto(end);
        self.builder.enter(otherwise);
        let value = alternate(self);
        self.builder.store(result, value, at);
        self.builder.enter(end);
        self.builder.load(result, at)
    }
}

/// Whether the value before `&&` only matters as a test. What `a && b` gives when it is falsy holds
/// no data, and branching on its parts keeps their guards and narrowing for what follows.
fn is_test(expression: &Expression<'_>) -> bool {
    match expression.without_parentheses() {
        Expression::BinaryExpression(comparison) => comparison.operator == BinaryOperator::Instanceof,
        Expression::LogicalExpression(both) => both.operator != LogicalOperator::Coalesce,
        Expression::UnaryExpression(negation) => negation.operator == UnaryOperator::LogicalNot,
        _ => false,
    }
}
