//! `switch`, as a statement and as an expression.

use super::Lowerer;
use super::scopes::{Binding, Namespace};
use super::statements::{Jump, JumpKind};
use crate::ir::*;
use crate::lang::syntax::Node;

fn labels_of(case: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    case.children().filter(|child| child.kind() == "switch_label")
}

/// `default`, alone or as in `case null, default`.
fn is_default(label: Node<'_>) -> bool {
    label.parts().last().is_some_and(|last| last.text() == "default")
}

impl<'a> Lowerer<'a> {
    pub(super) fn switch(&mut self, switch: Node<'a>) -> ValueId {
        let result = self.builder.temporary();
        self.switch_statement(switch, Some(result));
        self.builder.load(result, switch.span())
    }

    /// All the tests come first, then the bodies in order, so that one can fall into the next.
    pub(super) fn switch_statement(&mut self, switch: Node<'a>, result: Option<VariableId>) {
        let (subject, mark, end) = (self.part(switch, "condition"), self.scopes.mark(), self.builder.label());
        let (mut cases, mut otherwise) = (Vec::new(), end);
        for case in switch.field("body").into_iter().flat_map(Node::children) {
            let body = self.builder.label();
            labels_of(case).for_each(|label| self.case_label(label, subject, body));
            if labels_of(case).any(is_default) {
                otherwise = body;
            }
            cases.push((case, body, self.scopes.since(mark)));
            self.scopes.unwind(mark);
        }
        self.builder.goto(otherwise);
        self.jumps.push(Jump { kind: JumpKind::Switch(result), end });
        for (case, body, pattern_variables) in cases {
            self.builder.enter(body);
            pattern_variables.into_iter().for_each(|((space, name), binding)| self.scopes.bind(space, name, binding));
            self.case_body(case, result.is_some());
            if case.kind() == "switch_rule" {
                self.builder.goto(end);
                self.scopes.unwind(mark);
            }
        }
        self.jumps.pop();
        self.scopes.unwind(mark);
        self.builder.enter(end);
    }

    fn case_label(&mut self, label: Node<'a>, subject: ValueId, body: Label) {
        for test in label.children().filter(|test| test.kind() != "guard" && test.text() != "default") {
            let [matched, next] = self.labels();
            let is_constant = matches!(self.scopes.get(Namespace::Value, test.text()), Some(Binding::Constant(..)));
            match test.kind() {
                "pattern" => {
                    self.bind_pattern(test, subject);
                    self.builder.fork(matched, next);
                }
                // An enum's constant, which is in no scope here.
                "identifier" if !is_constant => self.builder.fork(matched, next),
                _ => {
                    let constant = self.expression(test);
                    let is_equal = self.builder.binary(Binary::Equal, subject, constant, test.span());
                    self.builder.branch(is_equal, matched, next);
                }
            }
            self.builder.enter(matched);
            match label.child("guard") {
                Some(guard) => self.condition(guard.children().next(), body, next),
                None => self.builder.goto(body),
            }
            self.builder.enter(next);
        }
    }

    fn case_body(&mut self, case: Node<'a>, is_expression: bool) {
        for statement in case.children().filter(|child| child.kind() != "switch_label") {
            let is_value = is_expression && case.kind() == "switch_rule" && statement.kind() == "expression_statement";
            match statement.children().next().filter(|_| is_value) {
                Some(value) => self.yield_value(value),
                None => self.statement(statement),
            }
        }
    }

    pub(super) fn yield_value(&mut self, written: Node<'a>) {
        let value = self.expression(written);
        let expression = self.jumps.iter().rev().find_map(|jump| match jump.kind {
            JumpKind::Switch(result) => Some((result?, jump.end)),
            _ => None,
        });
        if let Some((result, end)) = expression {
            self.builder.store(result, value, written.span());
            self.builder.goto(end);
        }
    }
}
