//! Statements, and the control flow between them.

use oxc_ast::ast::{self, Expression, Statement};
use smallvec::SmallVec;

use super::declarations::Container;
use super::{Lowerer, span, start_of, with_stack};
use crate::ir::*;

#[derive(Clone, Copy)]
pub(super) enum JumpTarget {
    Loop { next: Label, end: Label },
    Switch { end: Label },
    Labeled { name: Name, end: Label },
}

impl Lowerer<'_> {
    pub(super) fn block(&mut self, statements: &[Statement<'_>]) {
        self.scoped(|this| this.statements(statements, Container::Local));
    }

    /// Lowers statements in the current scope.
    pub(super) fn statements(&mut self, statements: &[Statement<'_>], container: Container) {
        self.declare_lexical(statements);
        self.declared_statements(statements, container);
    }

    pub(super) fn declared_statements(&mut self, statements: &[Statement<'_>], container: Container) {
        with_stack(|| {
            self.hoist_functions(statements, container);
            statements.iter().for_each(|statement| self.statement(statement, container));
        });
    }

    fn nested(&mut self, statement: &Statement<'_>) {
        match statement {
            Statement::BlockStatement(block) => self.block(&block.body),
            _ => self.block(std::slice::from_ref(statement)),
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement<'_>, container: Container) {
        let at = span(statement);
        self.statement_spans.push(at);
        match statement {
            Statement::ExpressionStatement(effect) => match &effect.expression {
                Expression::AssignmentExpression(assignment) => _ = self.assignment(assignment, container),
                other => _ = self.expression(other),
            },
            Statement::BlockStatement(block) => self.block(&block.body),
            Statement::IfStatement(conditional) => self.if_statement(conditional),
            Statement::ReturnStatement(returned) => {
                let value = returned.argument.as_ref().map(|value| self.expression(value));
                self.builder.return_value(value, at);
            }
            Statement::ThrowStatement(thrown) => {
                let value = self.expression(&thrown.argument);
                self.builder.throw(value, at);
            }
            Statement::ForStatement(repetition) => self.scoped(|this| this.for_statement(repetition)),
            Statement::ForInStatement(it) => self.iteration(&it.left, &it.right, &[Unary::Key], &it.body),
            Statement::ForOfStatement(it) => {
                let steps: &[Unary] = if it.r#await { &[Unary::Element, Unary::Await] } else { &[Unary::Element] };
                self.iteration(&it.left, &it.right, steps, &it.body);
            }
            Statement::WhileStatement(repetition) => {
                let [next, end] = self.labels();
                self.builder.enter(next);
                self.require(&repetition.test, end);
                self.loop_body(&repetition.body, next, end);
                self.builder.goto(next);
                self.builder.enter(end);
            }
            Statement::DoWhileStatement(repetition) => {
                let [start, next, end] = self.labels();
                self.builder.enter(start);
                self.loop_body(&repetition.body, next, end);
                self.builder.enter(next);
                self.condition(&repetition.test, start, end);
                self.builder.enter(end);
            }
            Statement::SwitchStatement(switch) => self.switch_statement(switch),
            Statement::TryStatement(attempt) => self.try_statement(attempt),
            Statement::LabeledStatement(labeled) => {
                let (name, end) = (self.builder.name(&labeled.label.name), self.builder.label());
                self.jumps.push(JumpTarget::Labeled { name, end });
                self.nested(&labeled.body);
                self.jumps.pop();
                self.builder.enter(end);
            }
            Statement::BreakStatement(jump) => self.jump(jump.label.as_ref(), false),
            Statement::ContinueStatement(jump) => self.jump(jump.label.as_ref(), true),
            Statement::WithStatement(with) => {
                self.expression(&with.object);
                self.nested(&with.body);
            }
            _ if self.only_describes_global(statement) => {}
            _ => match (statement.as_declaration(), statement.as_module_declaration()) {
                (Some(declaration), _) => self.plain_declaration(declaration, at, container),
                (_, Some(declaration)) => self.module_declaration(declaration, container),
                (None, None) => {}
            },
        }
    }

    fn jump(&mut self, label: Option<&ast::LabelIdentifier<'_>>, continues: bool) {
        let wanted = label.map(|label| self.builder.name(&label.name));
        let destination = |target: &JumpTarget| match *target {
            JumpTarget::Loop { next, .. } if continues => Some(next),
            JumpTarget::Loop { end, .. } | JumpTarget::Switch { end } if !continues => Some(end),
            JumpTarget::Labeled { end, .. } if !continues && wanted.is_some() => Some(end),
            _ => None,
        };
        let found = match wanted {
            Some(wanted) => (self.jumps.iter())
                .skip_while(|target| !matches!(target, JumpTarget::Labeled { name, .. } if *name == wanted))
                .find_map(destination),
            None => self.jumps.iter().rev().find_map(destination),
        };
        found.into_iter().for_each(|label| self.builder.goto(label));
    }

    fn if_statement(&mut self, mut statement: &ast::IfStatement<'_>) {
        let end = self.builder.label();
        loop {
            let otherwise = if statement.alternate.is_some() { self.builder.label() } else { end };
            self.require(&statement.test, otherwise);
            self.nested(&statement.consequent);
            self.builder.goto(end);
            self.builder.enter(otherwise);
            match &statement.alternate {
                Some(Statement::IfStatement(next)) => statement = next,
                Some(last) => {
                    self.nested(last);
                    return self.builder.enter(end);
                }
                None => return,
            }
        }
    }

    fn loop_body(&mut self, body: &Statement<'_>, next: Label, end: Label) {
        self.jumps.push(JumpTarget::Loop { next, end });
        self.nested(body);
        self.jumps.pop();
    }

    fn for_statement(&mut self, statement: &ast::ForStatement<'_>) {
        match &statement.init {
            Some(ast::ForStatementInit::VariableDeclaration(variables)) => {
                self.declare_loop_variables(variables);
                self.variable_declaration(variables, span(&**variables), Container::Local);
            }
            other => self.evaluate(other.as_ref().and_then(|init| init.as_expression())),
        }
        let [head, next, end] = self.labels();
        self.builder.enter(head);
        statement.test.iter().for_each(|test| self.require(test, end));
        self.loop_body(&statement.body, next, end);
        self.builder.enter(next);
        self.evaluate(&statement.update);
        self.builder.goto(head);
        self.builder.enter(end);
    }

    /// `steps` lead from the collection to what each turn gets.
    fn iteration(
        &mut self,
        left: &ast::ForStatementLeft<'_>,
        right: &Expression<'_>,
        steps: &[Unary],
        body: &Statement<'_>,
    ) {
        let collection = self.expression(right);
        let [head, turn, end] = self.labels();
        self.builder.enter(head);
        self.builder.fork(turn, end);
        self.builder.enter(turn);
        let item = steps.iter().fold(collection, |value, &step| self.builder.unary(step, value, span(right)));
        self.scoped(|this| {
            if let ast::ForStatementLeft::VariableDeclaration(variables) = left {
                this.declare_loop_variables(variables);
                variables.declarations.iter().for_each(|it| this.bind_pattern(&it.id, item, span(left)));
            } else if let Some(target) = left.as_assignment_target() {
                this.assign(target, item, span(left));
            }
            this.loop_body(body, head, end);
        });
        self.builder.goto(head);
        self.builder.enter(end);
    }

    fn switch_statement(&mut self, switch: &ast::SwitchStatement<'_>) {
        let subject = self.expression(&switch.discriminant);
        let is_always_true = matches!(&switch.discriminant, Expression::BooleanLiteral(it) if it.value);
        let end = self.builder.label();
        let bodies: SmallVec<[Label; 8]> = switch.cases.iter().map(|_| self.builder.label()).collect();
        self.scoped(|this| {
            switch.cases.iter().for_each(|case| this.declare_lexical(&case.consequent));
            switch.cases.iter().for_each(|case| this.hoist_functions(&case.consequent, Container::Local));
            let mut default = end;
            for (case, &body) in switch.cases.iter().zip(&bodies) {
                let Some(test) = &case.test else {
                    default = body;
                    continue;
                };
                let next = this.builder.label();
                if is_always_true {
                    this.condition(test, body, next);
                } else {
                    let value = this.expression(test);
                    let matches = this.builder.binary(Binary::Equal, subject, value, span(test));
                    this.builder.branch(matches, body, next);
                }
                this.builder.enter(next);
            }
            this.builder.goto(default);
            this.jumps.push(JumpTarget::Switch { end });
            for (case, &body) in switch.cases.iter().zip(&bodies) {
                this.builder.enter(body);
                case.consequent.iter().for_each(|statement| with_stack(|| this.statement(statement, Container::Local)));
            }
            this.jumps.pop();
        });
        self.builder.enter(end);
    }

    /// `finally` is lowered once. A `return` or `break` reaches it by the edge that exceptions take.
    fn try_statement(&mut self, statement: &ast::TryStatement<'_>) {
        let Some(finalizer) = &statement.finalizer else { return self.try_catch(statement) };
        let (pending, [handler, cleanup, rethrow, end]) = (self.builder.temporary(), self.labels());
        let at = start_of(span(statement));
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
        self.block(&finalizer.body);
        self.builder.fork(end, rethrow);
        self.builder.enter(rethrow);
        let caught = self.builder.load(pending, at);
        self.builder.throw(caught, at);
        self.builder.enter(end);
    }

    fn try_catch(&mut self, statement: &ast::TryStatement<'_>) {
        let Some(clause) = &statement.handler else { return self.block(&statement.block.body) };
        let [handler, end] = self.labels();
        let outer = self.builder.set_handler(Some(handler));
        self.block(&statement.block.body);
        self.builder.set_handler(outer);
        self.builder.goto(end);
        self.builder.enter(handler);
        let at = clause.param.as_ref().map_or(start_of(span(&**clause)), span);
        let caught = self.builder.emit(Op::Catch, at);
        self.scoped(|this| {
            if let Some(parameter) = &clause.param {
                this.declare_pattern(&parameter.pattern);
                this.bind_pattern(&parameter.pattern, caught, at);
            }
            this.block(&clause.body.body);
        });
        self.builder.enter(end);
    }
}
