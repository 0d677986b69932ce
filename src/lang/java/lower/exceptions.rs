//! `try`.

use super::{Lowerer, name_of};
use crate::ir::*;
use crate::lang::syntax::Node;

fn keyword_span(statement: Node<'_>) -> Span {
    statement.parts().next().unwrap_or(statement).span()
}

impl<'a> Lowerer<'a> {
    /// `finally` is lowered once. A `return` or `break` reaches it by the edge that exceptions take.
    pub(super) fn try_statement(&mut self, statement: Node<'a>) {
        let Some(finally) = statement.child("finally_clause") else { return self.try_catch(statement) };
        let (pending, [handler, cleanup, rethrow, end]) = (self.builder.temporary(), self.labels());
        let at = keyword_span(statement);
        let nothing = self.null(at);
        self.builder.store(pending, nothing, at);
        let outer = self.builder.set_handler(Some(handler));
        self.try_catch(statement);
        self.builder.set_handler(outer);
        self.builder.goto(cleanup);
        self.builder.enter(handler);
        let caught = self.builder.emit(Op::Catch, at);
        self.builder.store(pending, caught, at);
        self.builder.enter(cleanup);
        self.block(finally);
        self.builder.fork(end, rethrow);
        self.builder.enter(rethrow);
        let caught = self.builder.load(pending, at);
        self.builder.throw(caught, at);
        self.builder.enter(end);
    }

    fn try_catch(&mut self, statement: Node<'a>) {
        let clauses = statement.children().filter(|child| child.kind() == "catch_clause");
        if clauses.clone().next().is_none() {
            return self.try_body(statement);
        }
        let ([handler, end], at) = (self.labels(), keyword_span(statement));
        let outer = self.builder.set_handler(Some(handler));
        self.try_body(statement);
        self.builder.set_handler(outer);
        self.builder.goto(end);
        self.builder.enter(handler);
        let caught = self.builder.emit(Op::Catch, at);
        for clause in clauses {
            let [matched, unmatched] = self.labels();
            self.builder.fork(matched, unmatched);
            self.builder.enter(matched);
            self.scoped(|this| this.catch_clause(clause, caught));
            self.builder.goto(end);
            self.builder.enter(unmatched);
        }
        self.builder.throw(caught, at);
        self.builder.enter(end);
    }

    fn catch_clause(&mut self, clause: Node<'a>, caught: ValueId) {
        if let Some(parameter) = clause.child("catch_formal_parameter") {
            let ((name, at), types) = (name_of(parameter), self.type_arguments(parameter.child("catch_type")));
            let ty = if let [only] = types[..] { only } else { self.add_type(Type::AnyOf(types)) };
            let variable = self.declare_local(name, Some(ty));
            self.builder.store(variable, caught, at);
        }
        self.substatement(clause, "body");
    }

    fn try_body(&mut self, statement: Node<'a>) {
        self.scoped(|this| {
            let written = statement.field("resources").into_iter().flat_map(Node::children);
            let resources: Vec<(ValueId, Span)> = written.map(|it| (this.resource(it), it.span())).collect();
            this.substatement(statement, "body");
            for &(resource, at) in resources.iter().rev() {
                this.implied_call((resource, resource), "close", &[], at);
            }
        });
    }

    fn resource(&mut self, resource: Node<'a>) -> ValueId {
        match resource.children().next() {
            Some(existing) if resource.field("value").is_none() => self.expression(existing),
            _ => {
                let variable = self.local_variable(resource, resource);
                self.builder.load(variable, resource.span())
            }
        }
    }
}
