//! Python's scopes: which variable a name means.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, Stmt};
use rustc_hash::FxHashMap;

use super::bindings::{Binding, BindingFinder};
use super::{Lowerer, MAX_SCOPE_DEPTH};
use crate::ir::*;

/// Each `locals()` costs three instructions for each variable.
const MAX_LISTED_LOCALS: usize = 64;

pub(super) struct Scope {
    pub kind: ScopeKind,
    /// The function that runs the scope's code and owns its variables.
    function: FunctionId,
    variables: FxHashMap<Name, VariableId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScopeKind {
    Module,
    Function,
    /// `receiver` is the first parameter.
    Method {
        class: ClassId,
        receiver: VariableId,
    },
    /// Its names are bound as its statements run: until then they mean what they do outside.
    Class {
        class: ClassId,
        value: ValueId,
    },
    Comprehension,
    TypeParameters,
}

impl Lowerer<'_> {
    pub(super) fn push_scope(&mut self, kind: ScopeKind) {
        self.scopes.push(Scope { kind, function: self.builder.current_function(), variables: FxHashMap::default() });
        self.is_too_deep |= self.scopes.len() > MAX_SCOPE_DEPTH;
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the module's scope is open")
    }

    pub(super) fn scope_kind(&self) -> ScopeKind {
        self.scopes.last().map_or(ScopeKind::Module, |scope| scope.kind)
    }

    /// The class of the nearest method, and the variable that holds its receiver.
    pub(super) fn enclosing_method(&self) -> Option<(ClassId, VariableId)> {
        self.scopes.iter().rev().find_map(|scope| match scope.kind {
            ScopeKind::Method { class, receiver } => Some((class, receiver)),
            _ => None,
        })
    }

    /// The class whose method's receiver `expression` names.
    pub(super) fn class_of_receiver(&mut self, expression: &Expr) -> Option<ClassId> {
        let (class, receiver) = self.enclosing_method()?;
        (self.variable_of(expression)? == receiver).then_some(class)
    }

    pub(super) fn declare_locals(&mut self, body: &[Stmt]) {
        self.local_finder().visit_body(body);
    }

    pub(super) fn declare_locals_of(&mut self, expression: &Expr) {
        self.local_finder().visit_expr(expression);
    }

    fn local_finder(&mut self) -> BindingFinder<impl FnMut(&str, Span, Binding)> {
        let has_walrus = self.has_walrus;
        let report = move |name: &str, _, binding| match binding {
            Binding::Global | Binding::Nonlocal => self.adopt(name, binding),
            _ => _ = self.declare(name),
        };
        BindingFinder { has_walrus, report }
    }

    /// Makes a name of the current scope stand for an outer variable.
    pub(super) fn adopt(&mut self, name: &str, binding: Binding) {
        let name = self.builder.name(name);
        let outer = if binding == Binding::Global { &self.scopes[..1] } else { &self.scopes[..self.scopes.len() - 1] };
        let mut visible = outer.iter().rev().filter(|scope| !matches!(scope.kind, ScopeKind::Class { .. }));
        if let Some(&variable) = visible.find_map(|scope| scope.variables.get(&name)) {
            self.module.mark_bound(variable);
            self.scope().variables.insert(name, variable);
        }
    }

    /// The current scope's variable of that name, which is made if there is none.
    pub(super) fn declare(&mut self, name: &str) -> VariableId {
        let name = self.builder.name(name);
        self.declare_in(self.scopes.len() - 1, name)
    }

    fn declare_in(&mut self, depth: usize, name: Name) -> VariableId {
        let Scope { function, variables, .. } = &mut self.scopes[depth];
        let variable = Variable { name: Some(name), owner: *function, ty: None, definition: None, is_shared: false };
        *variables.entry(name).or_insert_with(|| self.builder.facts.variables.push(variable))
    }

    /// What `locals()` gives in a function of ordinary size.
    pub(super) fn map_of_locals(&mut self, span: Span) -> Option<ValueId> {
        let Scope { kind: ScopeKind::Function | ScopeKind::Method { .. }, variables, .. } = self.scope() else {
            return None;
        };
        (variables.len() <= MAX_LISTED_LOCALS).then_some(())?;
        let mut locals: Vec<(VariableId, Name)> = variables.iter().map(|(&name, &variable)| (variable, name)).collect();
        locals.sort_unstable_by_key(|local| local.0);
        let object = self.builder.emit(Op::Allocate(Shape::Map), span);
        for (variable, name) in locals {
            let (key, value) = (self.builder.constant(Constant::String(name), span), self.builder.load(variable, span));
            self.builder.emit(Op::WriteElement { object, key, value }, span);
        }
        Some(object)
    }

    /// Every variable that the name could mean here, nearest first.
    pub(super) fn visible_variables(&self, name: Name) -> impl Iterator<Item = VariableId> {
        let mut sees_class_body = true;
        self.scopes.iter().rev().filter_map(move |scope| {
            let is_visible = sees_class_body || !matches!(scope.kind, ScopeKind::Class { .. });
            sees_class_body &= scope.kind == ScopeKind::TypeParameters;
            is_visible.then(|| scope.variables.get(&name).copied()).flatten()
        })
    }

    pub(super) fn lookup(&mut self, name: &str) -> Option<VariableId> {
        let name = self.builder.name(name);
        self.visible_variables(name).next()
    }

    pub(super) fn variable_of(&mut self, expression: &Expr) -> Option<VariableId> {
        self.lookup(&expression.as_name_expr()?.id)
    }

    pub(super) fn load_name(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.builder.name(name);
        let variable = self.visible_variables(name).next();
        match variable.filter(|&variable| !self.is_read_before_binding(variable)) {
            Some(variable) => self.builder.load(variable, span),
            None => self.builder.emit(Op::Global(name), span),
        }
    }

    /// In `open = wrap(open)` at the top level, the argument is still the built-in or star import.
    fn is_read_before_binding(&self, variable: VariableId) -> bool {
        self.builder.current_function() == FunctionId::TOP_LEVEL
            && self.loops.is_empty()
            && self.module.is_unbound(variable)
    }

    /// Assigns a name, which in a class body is also a field of the class.
    pub(super) fn bind(&mut self, name: &str, value: ValueId, span: Span) -> VariableId {
        let variable = self.bind_variable(name, value, span);
        self.write_class_field(name, value, span);
        variable
    }

    pub(super) fn bind_variable(&mut self, name: &str, value: ValueId, span: Span) -> VariableId {
        let name = self.builder.name(name);
        // `:=` reaches out of comprehensions, whose own targets are declared in advance.
        let holds = |scope: &Scope| scope.kind != ScopeKind::Comprehension || scope.variables.contains_key(&name);
        let variable = self.declare_in(self.scopes.iter().rposition(holds).unwrap_or(0), name);
        self.module.mark_bound(variable);
        self.builder.store(variable, value, span);
        variable
    }

    pub(super) fn write_class_field(&mut self, name: &str, value: ValueId, span: Span) {
        if let Some(&Scope { kind: ScopeKind::Class { value: class, .. }, function, .. }) = self.scopes.last()
            && function == self.builder.current_function()
        {
            self.builder.write_field(class, name, value, span);
        }
    }
}
