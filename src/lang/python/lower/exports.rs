//! The names of a module's top level, and which of them it offers to importers.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use rustc_hash::FxHashSet;

use super::bindings::{Binding, BindingFinder, declared_globals};
use super::scopes::ScopeKind;
use super::{Dialect, Lowerer};
use crate::ir::*;

#[derive(Default)]
pub(super) struct ModuleNames {
    /// The module's variables are the file's first, so their ids index this.
    names: Vec<ModuleName>,
    all: Option<Listed>,
}

struct ModuleName {
    /// The first binding that is no plain assignment, if there is one.
    binding: Binding,
    span: Span,
    /// Whether lowering has passed a statement that binds it.
    is_bound: bool,
}

/// The content of `__all__`.
#[derive(Default)]
struct Listed {
    names: FxHashSet<Name>,
    /// Part of it is computed, so that any name may be in it.
    is_open: bool,
}

impl ModuleNames {
    pub(super) fn mark_bound(&mut self, variable: VariableId) {
        if let Some(name) = self.names.get_mut(variable.index()) {
            name.is_bound = true;
        }
    }

    pub(super) fn is_unbound(&self, variable: VariableId) -> bool {
        self.names.get(variable.index()).is_some_and(|name| !name.is_bound)
    }

    pub(super) fn contains(&self, variable: VariableId) -> bool {
        variable.index() < self.names.len()
    }

    pub(super) fn is_only_assigned(&self, variable: VariableId) -> bool {
        self.names.get(variable.index()).is_some_and(|name| name.binding == Binding::Assignment)
    }
}

impl Lowerer<'_> {
    pub(super) fn open_module(&mut self, body: &[Stmt]) {
        self.push_scope(ScopeKind::Module);
        let has_walrus = self.has_walrus;
        let report = |name: &str, span, binding| self.declare_module_name(name, span, binding);
        BindingFinder { has_walrus, report }.visit_body(body);
        for name in declared_globals(body) {
            self.declare_module_name(name, super::span(name), Binding::Global);
        }
    }

    fn declare_module_name(&mut self, name: &str, span: Span, binding: Binding) {
        let binding =
            if matches!(binding, Binding::Global | Binding::Nonlocal) { Binding::Assignment } else { binding };
        let variable = self.declare(name);
        match self.module.names.get_mut(variable.index()) {
            Some(earlier) if earlier.binding == Binding::Assignment => earlier.binding = binding,
            Some(_) => {}
            // A stub does not run, so its order does not matter.
            None => self.module.names.push(ModuleName { binding, span, is_bound: self.dialect != Dialect::Source }),
        }
    }

    /// Notes `value` if `target` is the module's `__all__`.
    pub(super) fn note_listed_names(&mut self, target: &Expr, value: &Expr) {
        if self.scope_kind() != ScopeKind::Module || target.as_name_expr().is_none_or(|name| name.id != "__all__") {
            return;
        }
        let listed = self.module.all.get_or_insert_default();
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            match part {
                Expr::StringLiteral(name) => _ = listed.names.insert(self.builder.name(name.value.to_str())),
                Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                    pending.extend(elts)
                }
                Expr::BinOp(sum) if sum.op == Operator::Add => pending.extend([&*sum.left, &*sum.right]),
                _ => listed.is_open = true,
            }
        }
    }

    pub(super) fn export_module_names(&mut self) {
        let facts = &mut self.builder.facts;
        for (variable, declared) in facts.variables.ids().zip(&self.module.names) {
            let Some(name) = facts.variables[variable].name else { continue };
            let visibility = match &self.module.all {
                Some(listed) if listed.names.contains(&name) => Visibility::Public,
                _ if facts.names[name].starts_with('_') => Visibility::Private,
                Some(listed) if !listed.is_open => Visibility::Private,
                _ if declared.binding == Binding::Import => Visibility::Incidental,
                _ => Visibility::Public,
            };
            facts.exports.push(Export { name, variable, visibility, span: declared.span });
        }
    }
}
