//! Finds the names that a scope binds, which Python decides before any of its code runs.

use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Identifier, Pattern, Stmt};

use super::{span, with_stack};
use crate::ir::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Assignment,
    /// `def` or `class`.
    Definition,
    Import,
    /// `import a as a`, the convention for passing a name on.
    Reexport,
    Global,
    Nonlocal,
}

/// Reports each binding in what it visits, but not those of nested scopes.
pub(super) struct BindingFinder<Report> {
    pub has_walrus: bool,
    pub report: Report,
}

impl<Report: FnMut(&str, Span, Binding)> BindingFinder<Report> {
    fn report_all<'a>(&mut self, names: impl IntoIterator<Item = &'a Identifier>, binding: Binding) {
        for name in names {
            (self.report)(name, span(name), binding);
        }
    }

    fn report_imports(&mut self, aliases: &[ast::Alias]) {
        for alias in aliases.iter().filter(|alias| alias.name.as_str() != "*") {
            let is_reexport = alias.asname.as_ref().is_some_and(|name| name.id == alias.name.id);
            (self.report)(
                bound_name(alias),
                span(alias),
                if is_reexport { Binding::Reexport } else { Binding::Import },
            );
        }
    }
}

/// `import a.b` binds `a`.
pub(super) fn bound_name(alias: &ast::Alias) -> &str {
    let name = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
    name.split_once('.').map_or(name, |(first, _)| first)
}

impl<'a, Report: FnMut(&str, Span, Binding)> Visitor<'a> for BindingFinder<Report> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.report_all([&function.name], Binding::Definition),
            Stmt::ClassDef(class) => self.report_all([&class.name], Binding::Definition),
            Stmt::Import(import) => self.report_imports(&import.names),
            Stmt::ImportFrom(import) => self.report_imports(&import.names),
            Stmt::Global(global) => self.report_all(&global.names, Binding::Global),
            Stmt::Nonlocal(nonlocal) => self.report_all(&nonlocal.names, Binding::Nonlocal),
            _ => with_stack(|| visitor::walk_stmt(self, statement)),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let may_bind = match expression {
            Expr::Name(name) if name.ctx.is_store() => {
                return (self.report)(&name.id, span(name), Binding::Assignment);
            }
            Expr::Tuple(ast::ExprTuple { ctx, .. })
            | Expr::List(ast::ExprList { ctx, .. })
            | Expr::Starred(ast::ExprStarred { ctx, .. }) => ctx.is_store() || self.has_walrus,
            Expr::Lambda(_) => false,
            _ => self.has_walrus,
        };
        if may_bind {
            with_stack(|| visitor::walk_expr(self, expression));
        }
    }

    fn visit_comprehension(&mut self, comprehension: &'a ast::Comprehension) {
        comprehension.ifs.iter().for_each(|condition| self.visit_expr(condition));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        self.report_all(&clause.name, Binding::Assignment);
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name, .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name, .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) = pattern
        {
            self.report_all(name, Binding::Assignment);
        }
        with_stack(|| visitor::walk_pattern(self, pattern));
    }
}

/// The names of all `global` statements, however deeply nested.
pub(super) fn declared_globals(body: &[Stmt]) -> Vec<&Identifier> {
    struct Globals<'a>(Vec<&'a Identifier>);

    impl<'a> StatementVisitor<'a> for Globals<'a> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            match statement {
                Stmt::Global(global) => self.0.extend(&global.names),
                _ => with_stack(|| statement_visitor::walk_stmt(self, statement)),
            }
        }
    }

    let mut globals = Globals(Vec::new());
    globals.visit_body(body);
    globals.0
}
