//! Statements, and the control flow between them.

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use smallvec::SmallVec;

use super::bindings::Binding;
use super::known::Known;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

fn is_type_checking(test: &Expr) -> bool {
    match test {
        Expr::Name(name) => name.id.as_str() == "TYPE_CHECKING",
        Expr::Attribute(member) => member.attr.as_str() == "TYPE_CHECKING",
        _ => false,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    next: Label,
    end: Label,
}

impl Lowerer<'_> {
    /// The statements directly in a module, class or function.
    pub(super) fn scope_body(&mut self, statements: &[Stmt]) {
        self.statements(statements, false);
    }

    pub(super) fn block(&mut self, statements: &[Stmt]) {
        self.statements(statements, true);
    }

    fn statements(&mut self, statements: &[Stmt], is_nested: bool) {
        with_stack(|| {
            for (position, statement) in statements.iter().enumerate() {
                if let Stmt::FunctionDef(function) = statement
                    && self.fold_overload(function, statements.get(position + 1), is_nested)
                {
                    continue;
                }
                self.statement(statement);
            }
        });
    }

    fn statement(&mut self, statement: &Stmt) {
        let at = span(statement);
        match statement {
            // A docstring or `...`.
            Stmt::Expr(unused) if unused.value.is_literal_expr() => {}
            Stmt::Expr(effect) => self.evaluate([&*effect.value]),
            Stmt::Assign(assignment) => self.assignment(assignment),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::AugAssign(assignment) => self.augmented_assignment(assignment),
            Stmt::FunctionDef(function) => self.function_statement(function),
            Stmt::ClassDef(class) => self.class_statement(class),
            Stmt::TypeAlias(alias) => self.type_alias_statement(alias),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::If(conditional) => self.if_statement(conditional),
            Stmt::For(repetition) => self.for_statement(repetition),
            Stmt::While(repetition) => self.while_statement(repetition),
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::With(managed) => self.with_statement(managed),
            Stmt::Match(selection) => self.match_statement(selection),
            Stmt::Return(returned) => {
                let value = returned.value.as_ref().map(|value| self.expression(value));
                self.builder.return_value(value, at);
            }
            Stmt::Raise(raised) => {
                let value = self.expression_or_null(raised.exc.as_deref(), at);
                if let Some(class @ (Expr::Name(_) | Expr::Attribute(_))) = raised.exc.as_deref() {
                    self.instantiate_if_class(value, span(class));
                }
                let cause = raised.cause.as_deref().filter(|cause| !cause.is_none_literal_expr());
                let handled = self.handled.filter(|_| raised.exc.is_some() && raised.cause.is_none());
                if let Some(cause) = cause.map(|cause| self.expression(cause)).or(handled) {
                    self.throw_cause(cause, at);
                }
                self.builder.throw(value, at);
            }
            Stmt::Assert(assertion) => {
                let [holds, fails] = self.labels();
                self.condition(&assertion.test, holds, fails);
                self.builder.enter(fails);
                let message = self.expression_or_null(assertion.msg.as_deref(), at);
                self.builder.throw(message, at);
                self.builder.enter(holds);
            }
            Stmt::Break(_) | Stmt::Continue(_) => {
                if let Some(&Loop { next, end }) = self.loops.last() {
                    self.builder.goto(if statement.is_break_stmt() { end } else { next });
                }
            }
            Stmt::Delete(deletion) => deletion.targets.iter().for_each(|target| self.delete(target)),
            Stmt::Global(global) => global.names.iter().for_each(|name| self.adopt(name, Binding::Global)),
            Stmt::Nonlocal(outer) => outer.names.iter().for_each(|name| self.adopt(name, Binding::Nonlocal)),
            Stmt::Pass(_) | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    /// The cause leaves on a path of its own, so that what is raised, which may be a class, stays as it is.
    fn throw_cause(&mut self, cause: ValueId, at: Span) {
        let [with_cause, rest] = self.labels();
        self.builder.fork(with_cause, rest);
        self.builder.enter(with_cause);
        let carrier = self.builder.emit(Op::Allocate(Shape::Object), at);
        self.builder.write_field(carrier, CAUSE_FIELD, cause, at);
        self.builder.throw(carrier, at);
        self.builder.enter(rest);
    }

    fn delete(&mut self, target: &Expr) {
        match target {
            Expr::Name(_) => {}
            Expr::Attribute(field) => self.evaluate([&*field.value]),
            // A named entry holds nothing afterwards. Deleting by position would move the later elements.
            Expr::Subscript(element) if element.slice.is_string_literal_expr() => {
                let nothing = self.null(span(target));
                self.assign(target, nothing, span(target));
            }
            Expr::Subscript(element) => self.evaluate([&*element.value, &*element.slice]),
            _ => self.evaluate([target]),
        }
    }

    fn if_statement(&mut self, statement: &ast::StmtIf) {
        let end = self.builder.label();
        let later = statement.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let mut clauses = std::iter::once((Some(&*statement.test), &statement.body)).chain(later).peekable();
        while let Some((test, body)) = clauses.next() {
            let otherwise = if clauses.peek().is_some() { self.builder.label() } else { end };
            if let Some(test) = test {
                self.require(test, otherwise);
            }
            let first_import = self.builder.facts.imports.next_id();
            self.block(body);
            if test.is_some_and(is_type_checking) {
                self.builder.facts.mark_imports(first_import, ImportRole::TypeOnly);
            }
            self.builder.goto(end);
            self.builder.enter(otherwise);
        }
    }

    fn for_statement(&mut self, statement: &ast::StmtFor) {
        let iterable = self.expression(&statement.iter);
        let exhausted = self.builder.label();
        let next = self.start_iteration(&statement.target, iterable, span(&*statement.iter), exhausted);
        self.finish_loop(next, &statement.body, exhausted, &statement.orelse);
    }

    fn while_statement(&mut self, statement: &ast::StmtWhile) {
        let [next, exhausted] = self.labels();
        self.builder.enter(next);
        self.require(&statement.test, exhausted);
        self.finish_loop(next, &statement.body, exhausted, &statement.orelse);
    }

    fn finish_loop(&mut self, next: Label, body: &[Stmt], exhausted: Label, otherwise: &[Stmt]) {
        let end = if otherwise.is_empty() { exhausted } else { self.builder.label() };
        self.loops.push(Loop { next, end });
        self.block(body);
        self.loops.pop();
        self.builder.goto(next);
        self.builder.enter(exhausted);
        if end != exhausted {
            self.block(otherwise);
            self.builder.enter(end);
        }
    }

    /// `finally` is lowered once. A `return` or `break` reaches it by the edge that exceptions take.
    fn try_statement(&mut self, statement: &ast::StmtTry) {
        if statement.finalbody.is_empty() {
            return self.try_except(statement);
        }
        let (pending, [handler, cleanup, rethrow, end]) = (self.builder.temporary(), self.labels());
        let at = keyword_span(statement);
        let nothing = self.null(at);
        self.builder.store(pending, nothing, at);
        let outer = self.builder.set_handler(Some(handler));
        self.try_except(statement);
        self.builder.set_handler(outer);
        self.builder.goto(cleanup);
        self.builder.enter(handler);
        let caught = self.builder.emit(Op::Catch, at);
        self.builder.store(pending, caught, at);
        self.builder.enter(cleanup);
        self.block(&statement.finalbody);
        self.builder.fork(end, rethrow);
        self.builder.enter(rethrow);
        let caught = self.builder.load(pending, at);
        self.builder.throw(caught, at);
        self.builder.enter(end);
    }

    fn try_except(&mut self, statement: &ast::StmtTry) {
        if statement.handlers.is_empty() {
            self.block(&statement.body);
            return self.block(&statement.orelse);
        }
        let ([handler, end], at) = (self.labels(), keyword_span(statement));
        let outer = self.builder.set_handler(Some(handler));
        self.block(&statement.body);
        self.builder.set_handler(outer);
        self.block(&statement.orelse);
        self.builder.goto(end);
        self.builder.enter(handler);
        let caught = self.builder.emit(Op::Catch, at);
        let outer_handled = self.handled.replace(caught);
        for ExceptHandler::ExceptHandler(clause) in &statement.handlers {
            let Some(classes) = &clause.type_ else {
                self.block(&clause.body);
                self.builder.goto(end);
                continue;
            };
            let (unmatched, at) = (self.builder.label(), span(&**classes));
            self.require_instance(caught, classes, unmatched);
            if let Some(name) = &clause.name {
                let exception = self.cast_to_instance(caught, classes, at);
                self.bind(name, exception, span(name));
            }
            self.block(&clause.body);
            self.builder.goto(end);
            self.builder.enter(unmatched);
        }
        self.handled = outer_handled;
        if matches!(statement.handlers.last(), Some(ExceptHandler::ExceptHandler(last)) if last.type_.is_some()) {
            self.builder.throw(caught, at);
        }
        self.builder.enter(end);
    }

    fn with_statement(&mut self, statement: &ast::StmtWith) {
        let [enter, exit] = if statement.is_async { ["__aenter__", "__aexit__"] } else { ["__enter__", "__exit__"] };
        let mut managers: SmallVec<[(ValueId, Span); 2]> = SmallVec::new();
        // Code after a body that always raises shows that the manager swallows the exception.
        let mut swallows = statement.body.last().is_some_and(Stmt::is_raise_stmt);
        for item in &statement.items {
            swallows |= self.known_head(&item.context_expr) == Some(Known::Suppress);
            let (manager, at) = (self.expression(&item.context_expr), span(&item.context_expr));
            let mut entered = self.protocol_call(manager, enter, at, at);
            if statement.is_async {
                entered = self.builder.unary(Unary::Await, entered, at);
            }
            if let Some(target) = &item.optional_vars {
                self.assign(target, entered, span(item));
            }
            managers.push((manager, at));
        }
        if swallows {
            let end = self.builder.label();
            let outer = self.builder.set_handler(Some(end));
            self.block(&statement.body);
            self.builder.set_handler(outer);
            self.builder.enter(end);
        } else {
            self.block(&statement.body);
        }
        for &(manager, at) in managers.iter().rev() {
            // Spanning the body too gives this call site an id of its own.
            self.protocol_call(manager, exit, at, Span::new(at.start, span(statement).end.max(at.end)));
        }
    }
}

fn keyword_span(statement: &ast::StmtTry) -> Span {
    let start = span(statement).start;
    Span::new(start, start + "try".len() as u32)
}
