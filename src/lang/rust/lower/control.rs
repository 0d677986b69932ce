//! Blocks, conditions, `match`, loops and jumps.

use ra_ap_parser::SyntaxKind::*;

use super::imports::items_in;
use super::{Lowerer, with_stack};
use crate::ir::*;
use crate::lang::rust::tree::Node;

/// A loop, or a block with a label.
#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    name: Option<&'a str>,
    /// A block has none.
    start: Option<Label>,
    end: Label,
    result: VariableId,
}

impl<'a> Lowerer<'a> {
    pub(super) fn block(&mut self, block: Node<'a>) -> ValueId {
        let Some(list) = block.child(STMT_LIST) else { return self.null(block.span()) };
        self.scoped(|this| {
            let items = items_in(list);
            this.declare_items(&items, false);
            items.into_iter().for_each(|item| this.item(item));
            let mut last = None;
            for statement in list.children() {
                match statement.kind() {
                    LET_STMT => this.let_statement(statement),
                    EXPR_STMT | ERROR => statement.expressions().for_each(|inner| _ = this.expression(inner)),
                    _ if statement.is_expression() => last = Some(this.expression(statement)),
                    _ => {}
                }
            }
            last.unwrap_or_else(|| this.null(block.span()))
        })
    }

    fn let_statement(&mut self, statement: Node<'a>) {
        let (Some(pattern), span) = (statement.patterns().next(), statement.span()) else { return };
        let written = statement.expression();
        if let Some(closure) = written.filter(|it| it.kind() == CLOSURE_EXPR && pattern.kind() == IDENT_PAT) {
            let (value, definition) = self.closure(closure, self.name_in(pattern));
            let variable = self.variable(self.name_in(pattern));
            self.builder.facts.variables[variable].definition = Some(definition);
            self.bind(super::Space::Values, self.name_in(pattern), super::Binding::Local(variable));
            return self.builder.store(variable, value, span);
        }
        let mut value = self.optional_expression(written, span);
        if let Some(ty) = statement.ty() {
            if self.is_number(ty) && written.is_some_and(|written| written.kind() != LITERAL) {
                value = self.builder.unary(Unary::ToNumber, value, span);
            }
            // What is inferred says more than `Vec<_>` does.
            if !self.text(ty).ends_with("<_>") && !self.text(ty).contains("<[_") {
                let ty = self.ty(ty);
                value = self.cast(value, ty, span);
            }
        }
        let Some(diverging) = statement.child(LET_ELSE).and_then(Node::expression) else {
            return self.bind_pattern(pattern, value, None);
        };
        // The `else` block does not see the pattern's names.
        let [otherwise, next] = self.labels();
        let bound = self.scoped(|this| {
            this.bind_pattern(pattern, value, Some(otherwise));
            this.scopes.last_mut().map(std::mem::take).unwrap_or_default()
        });
        self.builder.goto(next);
        self.builder.enter(otherwise);
        let value = self.expression(diverging);
        self.builder.throw(value, diverging.span());
        self.builder.enter(next);
        bound.into_iter().for_each(|((space, name), binding)| self.bind(space, name, binding));
    }

    /// Ends the current block with jumps to `then` where the test holds and `otherwise` where not.
    pub(super) fn condition(&mut self, test: Option<Node<'a>>, then: Label, otherwise: Label) {
        let Some(test) = test else { return self.builder.fork(then, otherwise) };
        with_stack(|| match test.kind() {
            PAREN_EXPR => self.condition(test.expression(), then, otherwise),
            PREFIX_EXPR if test.has(BANG) => self.condition(test.expression(), otherwise, then),
            BIN_EXPR if test.has(AMP2) || test.has(PIPE2) => {
                let next = self.builder.label();
                let (if_true, if_false) = if test.has(AMP2) { (next, otherwise) } else { (then, next) };
                self.condition(test.expression(), if_true, if_false);
                self.builder.enter(next);
                self.condition(test.expressions().nth(1), then, otherwise);
            }
            LET_EXPR => {
                let value = self.optional_expression(test.expression(), test.span());
                test.patterns().for_each(|pattern| self.bind_pattern(pattern, value, Some(otherwise)));
                self.builder.fork(then, then);
            }
            _ => {
                let holds = self.expression(test);
                self.builder.branch(holds, then, otherwise);
            }
        });
    }

    /// Assigns a branch's value, and leaves.
    fn finish_branch(&mut self, branch: Option<Node<'a>>, result: VariableId, end: Label) {
        if let Some(branch) = branch {
            let value = self.expression(branch);
            self.builder.store(result, value, branch.span());
        }
        self.builder.goto(end);
    }

    pub(super) fn if_expression(&mut self, node: Node<'a>) -> ValueId {
        let (result, [then, otherwise, end]) = (self.builder.temporary(), self.labels());
        let mut parts = node.expressions();
        self.scoped(|this| {
            this.condition(parts.next(), then, otherwise);
            this.builder.enter(then);
            this.finish_branch(parts.next(), result, end);
        });
        self.builder.enter(otherwise);
        self.finish_branch(parts.next(), result, end);
        self.builder.enter(end);
        self.builder.load(result, node.span())
    }

    pub(super) fn match_expression(&mut self, node: Node<'a>) -> ValueId {
        let subject = self.optional_expression(node.expression(), node.span());
        let (result, end) = (self.builder.temporary(), self.builder.label());
        for arm in node.listed(MATCH_ARM_LIST, MATCH_ARM) {
            let next = self.builder.label();
            self.scoped(|this| {
                arm.patterns().for_each(|pattern| this.bind_pattern(pattern, subject, Some(next)));
                if let Some(guard) = arm.child(MATCH_GUARD) {
                    let then = this.builder.label();
                    this.condition(guard.expression(), then, next);
                    this.builder.enter(then);
                }
                this.finish_branch(arm.expression(), result, end);
            });
            self.builder.enter(next);
        }
        // Some arm always matches.
        let nothing = self.null(node.span());
        self.builder.throw(nothing, node.span());
        self.builder.enter(end);
        self.builder.load(result, node.span())
    }

    /// `loop`, `while`, `for`, or a block with a label.
    pub(super) fn repetition(&mut self, node: Node<'a>) -> ValueId {
        let (result, [start, body, end]) = (self.builder.temporary(), self.labels());
        let name = node.listed(LABEL, LIFETIME).next().map(|label| self.text(label));
        let header = node.expression().filter(|_| matches!(node.kind(), FOR_EXPR | WHILE_EXPR));
        let items = header.filter(|_| node.kind() == FOR_EXPR).map(|items| self.expression(items));
        self.builder.enter(start);
        self.scoped(|this| {
            if node.kind() != BLOCK_EXPR && header.is_some() {
                this.condition(header.filter(|_| items.is_none()), body, end);
                this.builder.enter(body);
            }
            for (pattern, items) in node.patterns().zip(items) {
                let item = this.builder.unary(Unary::Element, items, pattern.span());
                this.bind_pattern(pattern, item, None);
            }
            let start = Some(start).filter(|_| node.kind() != BLOCK_EXPR);
            this.frame().loops.push(Loop { name, start, end, result });
            let inner = if start.is_some() {
                node.expressions().skip(usize::from(header.is_some())).last()
            } else {
                Some(node)
            };
            let value = inner.map(|inner| this.block(inner));
            this.frame().loops.pop();
            match (start, value) {
                (Some(start), _) => this.builder.goto(start),
                (None, value) => value.into_iter().for_each(|value| this.builder.store(result, value, node.span())),
            }
        });
        self.builder.enter(end);
        self.builder.load(result, node.span())
    }

    /// `break` or `continue`.
    pub(super) fn jump(&mut self, node: Node<'a>) -> ValueId {
        let value = self.optional_expression(node.expression(), node.span());
        let name = node.child(LIFETIME).map(|label| self.text(label));
        let is_meant = |around: &&Loop<'a>| if name.is_some() { around.name == name } else { around.start.is_some() };
        match self.frame().loops.iter().rev().find(is_meant).copied() {
            Some(Loop { start: Some(start), .. }) if node.kind() == CONTINUE_EXPR => self.builder.goto(start),
            Some(Loop { end, result, .. }) => {
                self.builder.store(result, value, node.span());
                self.builder.goto(end);
            }
            None => {}
        }
        value
    }
}
