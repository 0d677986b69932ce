//! Blocks, conditions, loops and jumps.

use smallvec::SmallVec;

use super::{Lowerer, items, operator, unwrapped, with_stack};
use crate::ir::*;
use crate::lang::syntax::Node;

/// A loop, `switch` or `select`.
#[derive(Clone, Copy)]
pub(super) struct Breakable<'a> {
    pub name: Option<&'a str>,
    pub end: Label,
    /// Where `continue` goes in a loop.
    pub next_round: Option<Label>,
    /// Where `fallthrough` goes in a `switch`.
    pub next_case: Option<Label>,
}

impl<'a> Lowerer<'a> {
    /// The statements of a block or a case, in the current scope.
    pub(super) fn statements(&mut self, holder: Node<'a>) {
        let lists = holder.children().filter(|child| child.kind() == "statement_list" || child.is_error());
        lists.for_each(|list| self.statement(list));
    }

    pub(super) fn statement_in(&mut self, node: Node<'a>, field: &str) {
        if let Some(statement) = node.field(field) {
            self.statement(statement);
        }
    }

    pub(super) fn statement(&mut self, statement: Node<'a>) {
        self.named_statement(statement, None);
    }

    fn named_statement(&mut self, statement: Node<'a>, name: Option<&'a str>) {
        with_stack(|| match statement.kind() {
            "block" => self.scoped(|this| this.statements(statement)),
            "statement_list" | "ERROR" => statement.children().for_each(|inner| self.statement(inner)),
            "expression_statement" => statement.children().for_each(|inner| _ = self.expression(inner)),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => self.assignment(statement),
            "inc_statement" | "dec_statement" => self.increment(statement),
            "var_declaration" | "const_declaration" => self.value_declaration(statement),
            "type_declaration" => self.type_declaration(statement),
            "return_statement" => self.return_statement(statement),
            "if_statement" => self.scoped(|this| this.if_statement(statement)),
            "for_statement" => self.scoped(|this| this.for_statement(statement, name)),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.scoped(|this| this.switch(statement, name));
            }
            "send_statement" => self.send_statement(statement),
            "go_statement" => self.go_statement(statement),
            "defer_statement" => self.defer_statement(statement),
            "labeled_statement" => self.labeled_statement(statement),
            "break_statement" | "continue_statement" | "fallthrough_statement" | "goto_statement" => {
                self.jump(statement)
            }
            "empty_statement" => {}
            _ => _ = self.expression(statement),
        });
    }

    fn if_statement(&mut self, statement: Node<'a>) {
        self.statement_in(statement, "initializer");
        let [then, otherwise] = self.labels();
        self.condition(statement.field("condition"), then, otherwise);
        self.builder.enter(then);
        self.statement_in(statement, "consequence");
        let Some(alternative) = statement.field("alternative") else { return self.builder.enter(otherwise) };
        let end = self.builder.label();
        self.builder.goto(end);
        self.builder.enter(otherwise);
        self.statement(alternative);
        self.builder.enter(end);
    }

    /// Ends the current block with jumps to `then` where the test holds and `otherwise` where not.
    pub(super) fn condition(&mut self, test: Option<Node<'a>>, then: Label, otherwise: Label) {
        let Some(test) = test.map(unwrapped) else { return self.builder.fork(then, otherwise) };
        with_stack(|| match (test.kind(), operator(test)) {
            ("unary_expression", "!") => self.condition(test.field("operand"), otherwise, then),
            ("binary_expression", both @ ("&&" | "||")) => {
                let next = self.builder.label();
                match both {
                    "&&" => self.condition(test.field("left"), next, otherwise),
                    _ => self.condition(test.field("left"), then, next),
                }
                self.builder.enter(next);
                self.condition(test.field("right"), then, otherwise);
            }
            // A map of booleans is how Go spells a set.
            ("index_expression", _) => {
                let (set, key) = (self.expression_in(test, "operand"), self.expression_in(test, "index"));
                let holds = self.builder.binary(Binary::In, key, set, test.span());
                self.builder.branch(holds, then, otherwise);
            }
            _ => {
                let holds = self.expression(test);
                self.builder.branch(holds, then, otherwise);
            }
        });
    }

    fn for_statement(&mut self, statement: Node<'a>, name: Option<&'a str>) {
        let [start, body, next_round, end] = self.labels();
        let header = statement.children().find(|child| child.kind() != "block");
        let clause = header.filter(|header| header.kind() == "for_clause");
        if let Some(range) = header.filter(|header| header.kind() == "range_clause") {
            let collection = self.expression_in(range, "right");
            self.builder.enter(start);
            self.builder.fork(body, end);
            self.builder.enter(body);
            self.bind_range(range, collection);
        } else {
            clause.into_iter().for_each(|clause| self.statement_in(clause, "initializer"));
            self.builder.enter(start);
            if let Some(test) = clause.map_or(header, |clause| clause.field("condition")) {
                self.condition(Some(test), body, end);
                self.builder.enter(body);
            }
        }
        self.frame().breakables.push(Breakable { name, end, next_round: Some(next_round), next_case: None });
        self.statement_in(statement, "body");
        self.frame().breakables.pop();
        self.builder.enter(next_round);
        clause.into_iter().for_each(|clause| self.statement_in(clause, "update"));
        self.builder.goto(start);
        self.builder.enter(end);
    }

    /// A lone variable is a channel's element, a map's key or a slice's index, and syntax does not
    /// say which. An element stands in for the index.
    fn bind_range(&mut self, range: Node<'a>, collection: ValueId) {
        let span = range.span();
        let targets: SmallVec<[Node<'a>; 2]> = items(range, "left").collect();
        let values: SmallVec<[ValueId; 2]> = match targets.len() {
            0 => return,
            1 => [self.builder.unary(Unary::Element, collection, span)].into_iter().collect(),
            _ => {
                let key = self.builder.unary(Unary::Key, collection, span);
                [key, self.builder.emit(Op::ReadElement { object: collection, key }, span)].into()
            }
        };
        self.assign_all(&targets, &values, range);
    }

    fn label_named(&mut self, name: &'a str) -> &mut (Label, bool) {
        let unreached = (self.builder.label(), false);
        self.frame().labels.entry(name).or_insert(unreached)
    }

    fn labeled_statement(&mut self, statement: Node<'a>) {
        let name = statement.field("label").map_or("", |label| self.text(label));
        let (label, is_reached) = self.label_named(name);
        if !std::mem::replace(is_reached, true) {
            let label = *label;
            self.builder.enter(label);
        }
        statement.children().skip(1).for_each(|inner| self.named_statement(inner, Some(name)));
    }

    fn jump(&mut self, statement: Node<'a>) {
        let name = statement.children().next().map(|label| self.text(label));
        let target = if statement.kind() == "goto_statement" {
            name.map(|name| self.label_named(name).0)
        } else {
            let mut around = self.frame().breakables.iter().rev().filter(|it| name.is_none() || it.name == name);
            around.find_map(|breakable| match statement.kind() {
                "break_statement" => Some(breakable.end),
                "continue_statement" => breakable.next_round,
                _ => breakable.next_case,
            })
        };
        target.into_iter().for_each(|target| self.builder.goto(target));
    }
}
