//! Statements, and the control flow between them.

use super::classes::class_kind;
use super::expressions::{operator_of, without_parentheses};
use super::{Lowerer, name_of, with_stack};
use crate::ir::*;
use crate::lang::syntax::Node;

/// A statement that a jump can leave.
#[derive(Clone, Copy)]
pub(super) struct Jump<'a> {
    pub kind: JumpKind<'a>,
    pub end: Label,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum JumpKind<'a> {
    Loop {
        next: Label,
    },
    /// It has a variable for its value when it is an expression.
    Switch(Option<VariableId>),
    Labeled(&'a str),
}

impl<'a> Lowerer<'a> {
    pub(super) fn block(&mut self, block: Node<'a>) {
        self.scoped(|this| block.children().for_each(|statement| this.statement(statement)));
    }

    pub(super) fn substatement(&mut self, parent: Node<'a>, field: &str) {
        parent.field(field).into_iter().for_each(|statement| self.scoped(|this| this.statement(statement)));
    }

    pub(super) fn statement(&mut self, statement: Node<'a>) {
        let (at, first) = (statement.span(), statement.children().next());
        with_stack(|| match statement.kind() {
            "expression_statement" | "ERROR" => statement.children().for_each(|inner| self.statement(inner)),
            "local_variable_declaration" => {
                statement.fields("declarator").for_each(|declarator| _ = self.local_variable(statement, declarator));
            }
            "block" | "synchronized_statement" => self.block(statement),
            "if_statement" => self.if_statement(statement),
            "return_statement" => {
                let value = first.map(|value| self.expression(value));
                self.builder.return_value(value, at);
            }
            "throw_statement" if let Some(thrown) = first => {
                let value = self.expression(thrown);
                self.builder.throw(value, at);
            }
            "for_statement" | "while_statement" | "do_statement" => self.scoped(|this| this.counted_loop(statement)),
            "enhanced_for_statement" => self.scoped(|this| this.iteration(statement)),
            "try_statement" | "try_with_resources_statement" => self.scoped(|this| this.try_statement(statement)),
            "switch_expression" => self.switch_statement(statement, None),
            "break_statement" | "continue_statement" => self.jump(statement),
            "yield_statement" if let Some(value) = first => self.yield_value(value),
            "explicit_constructor_invocation" => self.constructor_invocation(statement),
            "labeled_statement" => {
                let end = self.builder.label();
                self.jumps.push(Jump { kind: JumpKind::Labeled(first.map_or("", Node::text)), end });
                statement.children().skip(1).for_each(|inner| self.statement(inner));
                self.jumps.pop();
                self.builder.enter(end);
            }
            "assert_statement" => self.scoped(|this| this.assertion(statement)),
            ";" => {}
            _ if let Some(kind) = class_kind(statement) => self.local_class(statement, kind),
            _ => _ = self.expression(statement),
        });
    }

    fn if_statement(&mut self, statement: Node<'a>) {
        let (mark, [otherwise, end]) = (self.scopes.mark(), self.labels());
        let (test, has_alternative) = (statement.field("condition"), statement.field("alternative").is_some());
        self.require(test, if has_alternative { otherwise } else { end });
        self.substatement(statement, "consequence");
        // The variables of a pattern outlive the statement only where the test is that it fails.
        if !test.is_some_and(|test| matches!(operator_of(without_parentheses(test)), "!" | "||")) {
            self.scopes.unwind(mark);
        }
        if has_alternative {
            self.builder.goto(end);
            self.builder.enter(otherwise);
            self.substatement(statement, "alternative");
        }
        self.builder.enter(end);
    }

    fn counted_loop(&mut self, statement: Node<'a>) {
        let ([start, next, end], test) = (self.labels(), statement.field("condition"));
        let tests_last = statement.kind() == "do_statement";
        statement.fields("init").for_each(|init| self.statement(init));
        self.builder.enter(start);
        if test.is_some() && !tests_last {
            self.require(test, end);
        }
        self.loop_body(statement, next, end);
        self.builder.enter(next);
        statement.fields("update").for_each(|update| self.statement(update));
        if tests_last {
            self.require(test, end);
        }
        self.builder.goto(start);
        self.builder.enter(end);
    }

    fn iteration(&mut self, statement: Node<'a>) {
        let (iterable, at) = (self.part(statement, "value"), statement.field("value").unwrap_or(statement).span());
        self.implied_call((iterable, iterable), "iterator", &[], at);
        let [next, body, end] = self.labels();
        self.builder.enter(next);
        self.builder.fork(body, end);
        self.builder.enter(body);
        let ((name, name_span), ty) = (name_of(statement), self.declared_type(statement.field("type"), statement));
        let (element, variable) = (self.builder.unary(Unary::Element, iterable, at), self.declare_local(name, ty));
        self.builder.store(variable, element, name_span);
        self.loop_body(statement, next, end);
        self.builder.goto(next);
        self.builder.enter(end);
    }

    fn loop_body(&mut self, statement: Node<'a>, next: Label, end: Label) {
        self.jumps.push(Jump { kind: JumpKind::Loop { next }, end });
        self.substatement(statement, "body");
        self.jumps.pop();
    }

    fn jump(&mut self, statement: Node<'a>) {
        let (label, is_break) = (statement.child("identifier"), statement.kind() == "break_statement");
        let start = |jump: &Jump<'a>| match jump.kind {
            JumpKind::Loop { next } => Some(next),
            _ => None,
        };
        let target = match label {
            Some(label) => {
                let named = self.jumps.iter().rposition(|jump| jump.kind == JumpKind::Labeled(label.text()));
                named.and_then(|at| {
                    if is_break { Some(self.jumps[at].end) } else { self.jumps[at..].iter().find_map(start) }
                })
            }
            None if is_break => self.jumps.iter().rfind(|it| !matches!(it.kind, JumpKind::Labeled(_))).map(|it| it.end),
            None => self.jumps.iter().rev().find_map(start),
        };
        target.into_iter().for_each(|target| self.builder.goto(target));
    }

    /// Assertions are usually off, so one guards nothing.
    fn assertion(&mut self, statement: Node<'a>) {
        let ([check, fails, end], mut parts) = (self.labels(), statement.children());
        self.builder.fork(check, end);
        self.builder.enter(check);
        self.condition(parts.next(), end, fails);
        self.builder.enter(fails);
        let message = parts.next().map(|message| self.expression(message));
        let thrown = message.unwrap_or_else(|| self.null(statement.span()));
        self.builder.throw(thrown, statement.span());
        self.builder.enter(end);
    }
}
