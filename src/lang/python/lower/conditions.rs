//! Tests, and the expressions that branch on them.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, UnaryOp};

use super::known::Known;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    /// Ends the current block with jumps to `then` where the test holds and `otherwise` where not.
    pub(super) fn condition(&mut self, test: &Expr, then: Label, otherwise: Label) {
        with_stack(|| match test {
            Expr::UnaryOp(negation) if negation.op == UnaryOp::Not => {
                self.condition(&negation.operand, otherwise, then)
            }
            Expr::BoolOp(ast::ExprBoolOp { op, values, .. }) if let Some((last, earlier)) = values.split_last() => {
                for operand in earlier {
                    let next = self.builder.label();
                    match op {
                        BoolOp::And => self.condition(operand, next, otherwise),
                        BoolOp::Or => self.condition(operand, then, next),
                    }
                    self.builder.enter(next);
                }
                self.condition(last, then, otherwise);
            }
            Expr::Compare(chain) if chain.ops.len() > 1 => self.comparison_chain(chain, then, otherwise),
            _ => {
                let value = self.expression(test);
                self.branch_on(test, value, then, otherwise);
            }
        });
    }

    /// Goes on where the test holds.
    pub(super) fn require(&mut self, test: &Expr, otherwise: Label) {
        let then = self.builder.label();
        self.condition(test, then, otherwise);
        self.builder.enter(then);
    }

    pub(super) fn require_value(&mut self, condition: ValueId, otherwise: Label) {
        let then = self.builder.label();
        self.builder.branch(condition, then, otherwise);
        self.builder.enter(then);
    }

    fn branch_on(&mut self, test: &Expr, value: ValueId, then: Label, otherwise: Label) {
        let Some((variable, ty)) = self.instance_test(test) else { return self.builder.branch(value, then, otherwise) };
        self.require_value(value, otherwise);
        self.builder.narrow(variable, ty, span(test));
        self.builder.goto(then);
    }

    /// What `isinstance(name, Class)` proves.
    fn instance_test(&mut self, test: &Expr) -> Option<(VariableId, TypeId)> {
        let call = test.as_call_expr()?;
        let [subject, classes] = &*call.arguments.args else { return None };
        if self.known(&call.func) != Some(Known::IsInstance) {
            return None;
        }
        Some((self.narrowable_variable(subject)?, self.instance_type(classes)?))
    }

    pub(super) fn narrowable_variable(&mut self, subject: &Expr) -> Option<VariableId> {
        let variable = self.variable_of(subject.as_named_expr().map_or(subject, |named| &named.target))?;
        (self.builder.facts.variables[variable].owner == self.builder.current_function()).then_some(variable)
    }

    pub(super) fn short_circuit(&mut self, operation: &ast::ExprBoolOp) -> ValueId {
        let (result, end) = (self.builder.temporary(), self.builder.label());
        for (position, operand) in operation.values.iter().enumerate() {
            let value = self.expression(operand);
            self.builder.store(result, value, span(operand));
            if position + 1 < operation.values.len() {
                let next = self.builder.label();
                match operation.op {
                    BoolOp::And => self.branch_on(operand, value, next, end),
                    BoolOp::Or => self.builder.branch(value, end, next),
                }
                self.builder.enter(next);
            }
        }
        self.builder.enter(end);
        self.builder.load(result, span(operation))
    }

    pub(super) fn conditional(&mut self, conditional: &ast::ExprIf) -> ValueId {
        let (result, [then, otherwise, end]) = (self.builder.temporary(), self.labels());
        self.condition(&conditional.test, then, otherwise);
        for (label, branch) in [(then, &conditional.body), (otherwise, &conditional.orelse)] {
            self.builder.enter(label);
            let value = self.expression(branch);
            self.builder.store(result, value, span(&**branch));
            self.builder.goto(end);
        }
        self.builder.enter(end);
        self.builder.load(result, span(conditional))
    }

    pub(super) fn comparison(&mut self, comparison: &ast::ExprCompare) -> ValueId {
        let at = span(comparison);
        if let ([operator], [right]) = (&*comparison.ops, &*comparison.comparators) {
            let (left, right) = (self.expression(&comparison.left), self.expression(right));
            return self.compare(*operator, left, right, at);
        }
        let (result, [then, otherwise, end]) = (self.builder.temporary(), self.labels());
        self.comparison_chain(comparison, then, otherwise);
        for (label, outcome) in [(then, true), (otherwise, false)] {
            self.builder.enter(label);
            let value = self.builder.constant(Constant::Boolean(outcome), at);
            self.builder.store(result, value, at);
            self.builder.goto(end);
        }
        self.builder.enter(end);
        self.builder.load(result, at)
    }

    fn comparison_chain(&mut self, chain: &ast::ExprCompare, then: Label, otherwise: Label) {
        let mut left = self.expression(&chain.left);
        for (&operator, operand) in chain.ops.iter().zip(&chain.comparators) {
            let right = self.expression(operand);
            let holds = self.compare(operator, left, right, span(chain));
            self.require_value(holds, otherwise);
            left = right;
        }
        self.builder.goto(then);
    }

    fn compare(&mut self, operator: CmpOp, left: ValueId, right: ValueId, at: Span) -> ValueId {
        let binary = match operator {
            CmpOp::Eq | CmpOp::Is | CmpOp::IsNot => Binary::Equal,
            CmpOp::NotEq => Binary::NotEqual,
            CmpOp::Lt => Binary::Less,
            CmpOp::LtE => Binary::LessOrEqual,
            CmpOp::Gt => Binary::Greater,
            CmpOp::GtE => Binary::GreaterOrEqual,
            CmpOp::In | CmpOp::NotIn => Binary::In,
        };
        let value = self.builder.binary(binary, left, right, at);
        if matches!(operator, CmpOp::IsNot | CmpOp::NotIn) { self.builder.unary(Unary::Not, value, at) } else { value }
    }
}
