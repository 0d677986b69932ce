//! Which variable a name means.

use oxc_ast::ast::{self, Declaration, Statement};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{declaration_in, is_instantiated};
use super::{Lowerer, span, start_of, with_stack};
use crate::ir::*;

/// A name can mean one thing as a value, another as a type, and a third before the dot in a type.
#[derive(Clone, Copy)]
pub(super) enum Space {
    Value,
    Type,
    Namespace,
}

pub(super) const EVERY_SPACE: &[Space] = &[Space::Value, Space::Type, Space::Namespace];

#[derive(Clone, Copy, Default)]
struct Meanings {
    by_space: [Option<VariableId>; 3],
    /// The nearest declaration and its scope's depth. One scope's declarations share a variable.
    nearest: Option<(usize, VariableId)>,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// By name.
    visible: Vec<Meanings>,
    /// What the open scopes hide, to put back when they close.
    hidden: Vec<(Name, Meanings)>,
    starts: Vec<usize>,
    /// Names that the file assigns without declaring them.
    implicit_globals: FxHashMap<Name, VariableId>,
    /// The namespaces that have been given an object.
    pub namespace_objects: FxHashSet<VariableId>,
    pub exported: FxHashSet<VariableId>,
}

impl Lowerer<'_> {
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.starts.push(self.scopes.hidden.len());
        let result = body(self);
        let Scopes { visible, hidden, starts, .. } = &mut self.scopes;
        for (name, meanings) in hidden.drain(starts.pop().unwrap_or_default()..).rev() {
            visible[name.index()] = meanings;
        }
        result
    }

    /// The current scope's variable of that name, which is made if there is none.
    pub(super) fn declare(&mut self, name: &str, spaces: &[Space]) -> VariableId {
        let (name, owner) = (self.builder.name(name), self.builder.current_function());
        let Scopes { visible, hidden, starts, .. } = &mut self.scopes;
        if visible.len() <= name.index() {
            visible.resize(name.index() + 1, Meanings::default());
        }
        let meanings = &mut visible[name.index()];
        let variable = match meanings.nearest {
            Some((depth, variable)) if depth == starts.len() => variable,
            _ => {
                hidden.push((name, *meanings));
                self.builder.facts.variables.push(named_variable(name, owner))
            }
        };
        meanings.nearest = Some((starts.len(), variable));
        spaces.iter().for_each(|&space| meanings.by_space[space as usize] = Some(variable));
        variable
    }

    pub(super) fn lookup_name(&self, name: Name, space: Space) -> Option<VariableId> {
        self.scopes.visible.get(name.index())?.by_space[space as usize]
    }

    pub(super) fn lookup(&mut self, name: &str, space: Space) -> Option<VariableId> {
        let name = self.builder.name(name);
        self.lookup_name(name, space)
    }

    /// Whether the expression is the global of that name.
    pub(super) fn is_global(&mut self, expression: &ast::Expression<'_>, name: &str) -> bool {
        matches!(expression, ast::Expression::Identifier(it) if it.name == name)
            && self.lookup(name, Space::Value).is_none()
    }

    pub(super) fn load_name(&mut self, text: &str, at: Span) -> ValueId {
        let name = self.builder.name(text);
        match (self.lookup_name(name, Space::Value), text) {
            (Some(variable), _) => self.builder.load(variable, at),
            (None, "undefined") => self.null(at),
            (None, "NaN" | "Infinity") => self.builder.constant(Constant::Number, at),
            (None, "exports") => self.own_module(at),
            (None, _) => self.builder.emit(Op::Global(name), at),
        }
    }

    pub(super) fn implicit_global(&mut self, name: Name) -> VariableId {
        let variables = &mut self.builder.facts.variables;
        let create = || variables.push(named_variable(name, FunctionId::TOP_LEVEL));
        *self.scopes.implicit_globals.entry(name).or_insert_with(create)
    }

    /// A global may be read anywhere before the assignment that creates it.
    pub(super) fn link_implicit_globals(&mut self) {
        if self.scopes.implicit_globals.is_empty() {
            return;
        }
        let functions = self.builder.facts.functions.rows_mut().iter_mut();
        for instruction in functions.flat_map(|function| function.instructions.rows_mut()) {
            if let Op::Global(name) = instruction.op
                && let Some(&variable) = self.scopes.implicit_globals.get(&name)
            {
                instruction.op = Op::Load { variable, known: None };
            }
        }
    }

    /// Declares what the statements declare for their own block.
    pub(super) fn declare_lexical(&mut self, statements: &[Statement<'_>]) {
        for statement in statements {
            if let Some(declaration) = declaration_in(statement) {
                if !self.only_describes_global(statement) {
                    self.declare_names(declaration, &mut |_, _, _| {});
                }
                continue;
            }
            match statement {
                Statement::ImportDeclaration(import) => self.import_declaration(import),
                Statement::ExportDefaultDeclaration(export) => self.declare_default_export(&export.declaration),
                _ => {}
            }
        }
    }

    /// `declare const process: any` must leave the name to the outside.
    pub(super) fn only_describes_global(&self, statement: &Statement<'_>) -> bool {
        !self.is_ambient
            && match statement {
                Statement::VariableDeclaration(variables) => variables.declare,
                Statement::FunctionDeclaration(function) => function.declare,
                _ => false,
            }
    }

    /// Reports each variable of a declaration, with its name's span. Repeating this is harmless.
    pub(super) fn declare_names(
        &mut self,
        declaration: &Declaration<'_>,
        report: &mut dyn FnMut(&mut Self, VariableId, Span),
    ) {
        let (id, spaces): (_, &[Space]) = match declaration {
            Declaration::VariableDeclaration(variables) => {
                for declarator in &variables.declarations {
                    for_each_binding(&declarator.id, &mut |id| {
                        let hoisted = variables.kind.is_var().then(|| self.lookup(&id.name, Space::Value)).flatten();
                        let variable = hoisted.unwrap_or_else(|| self.declare(&id.name, &[Space::Value]));
                        report(self, variable, span(id));
                    });
                }
                return;
            }
            Declaration::FunctionDeclaration(function) => (function.id.as_ref(), &[Space::Value]),
            Declaration::ClassDeclaration(class) => (class.id.as_ref(), &[Space::Value, Space::Type]),
            Declaration::TSTypeAliasDeclaration(alias) => (Some(&alias.id), &[Space::Type]),
            Declaration::TSInterfaceDeclaration(interface) => (Some(&interface.id), &[Space::Type]),
            Declaration::TSEnumDeclaration(enumeration) => (Some(&enumeration.id), EVERY_SPACE),
            Declaration::TSImportEqualsDeclaration(import) => (Some(&import.id), EVERY_SPACE),
            Declaration::TSNamespaceDeclaration(namespace) if is_instantiated(namespace) => {
                (Some(&namespace.id), &[Space::Value, Space::Namespace])
            }
            Declaration::TSNamespaceDeclaration(namespace) => (Some(&namespace.id), &[Space::Namespace]),
            Declaration::TSExternalModuleDeclaration(_) | Declaration::TSGlobalDeclaration(_) => return,
        };
        if let Some(id) = id {
            self.commonjs.has_own_require |= id.name == "require";
            let variable = self.declare(&id.name, spaces);
            report(self, variable, span(id));
        }
    }

    /// Declares the `var`s of a function's body, however deep in its blocks they are.
    pub(super) fn hoist_variables(&mut self, body: &[Statement<'_>]) {
        for statement in body {
            match declaration_in(statement) {
                _ if self.only_describes_global(statement) => {}
                Some(Declaration::VariableDeclaration(variables)) => self.hoist_declaration(variables, true),
                Some(_) => {}
                None => self.hoist_nested(statement),
            }
        }
    }

    fn hoist_declaration(&mut self, variables: &ast::VariableDeclaration<'_>, always_runs: bool) {
        for declarator in variables.declarations.iter().filter(|_| variables.kind.is_var()) {
            for_each_binding(&declarator.id, &mut |id| {
                let first_new = self.builder.facts.variables.next_id();
                let variable = self.declare(&id.name, &[Space::Value]);
                if variable == first_new && !(always_runs && declarator.init.is_some()) && !self.is_ambient {
                    let undefined = self.null(start_of(span(id)));
                    self.builder.store(variable, undefined, span(id));
                }
            });
        }
    }

    fn hoist_nested(&mut self, statement: &Statement<'_>) {
        let each = |this: &mut Self, statements: &[Statement<'_>]| {
            with_stack(|| statements.iter().for_each(|statement| this.hoist_nested(statement)));
        };
        let (variables, body) = match statement {
            Statement::VariableDeclaration(variables) => return self.hoist_declaration(variables, false),
            Statement::BlockStatement(block) => return each(self, &block.body),
            Statement::SwitchStatement(switch) => return switch.cases.iter().for_each(|it| each(self, &it.consequent)),
            Statement::TryStatement(attempt) => {
                let later = attempt.handler.iter().map(|handler| &handler.body).chain(&attempt.finalizer);
                return std::iter::once(&attempt.block).chain(later).for_each(|block| each(self, &block.body));
            }
            Statement::IfStatement(conditional) => {
                each(self, conditional.alternate.as_slice());
                (None, &conditional.consequent)
            }
            Statement::ForStatement(repetition) => match &repetition.init {
                Some(ast::ForStatementInit::VariableDeclaration(variables)) => (Some(&**variables), &repetition.body),
                _ => (None, &repetition.body),
            },
            Statement::ForInStatement(repetition) => (loop_variables(&repetition.left), &repetition.body),
            Statement::ForOfStatement(repetition) => (loop_variables(&repetition.left), &repetition.body),
            Statement::WhileStatement(repetition) => (None, &repetition.body),
            Statement::DoWhileStatement(repetition) => (None, &repetition.body),
            Statement::LabeledStatement(labeled) => (None, &labeled.body),
            Statement::WithStatement(with) => (None, &with.body),
            _ => return,
        };
        variables.into_iter().for_each(|variables| self.hoist_declaration(variables, false));
        each(self, std::slice::from_ref(body));
    }

    pub(super) fn declare_pattern(&mut self, pattern: &ast::BindingPattern<'_>) {
        for_each_binding(pattern, &mut |id| _ = self.declare(&id.name, &[Space::Value]));
    }

    /// Declares the `let` or `const` variables in the head of a loop.
    pub(super) fn declare_loop_variables(&mut self, variables: &ast::VariableDeclaration<'_>) {
        if !variables.kind.is_var() {
            variables.declarations.iter().for_each(|declarator| self.declare_pattern(&declarator.id));
        }
    }
}

pub(super) fn named_variable(name: Name, owner: FunctionId) -> Variable {
    Variable { name: Some(name), owner, ty: None, definition: None, is_shared: false }
}

fn loop_variables<'n, 'a>(left: &'n ast::ForStatementLeft<'a>) -> Option<&'n ast::VariableDeclaration<'a>> {
    match left {
        ast::ForStatementLeft::VariableDeclaration(variables) => Some(variables),
        _ => None,
    }
}

pub(super) fn for_each_binding(pattern: &ast::BindingPattern<'_>, visit: &mut dyn FnMut(&ast::BindingIdentifier<'_>)) {
    match pattern {
        ast::BindingPattern::BindingIdentifier(id) => visit(id),
        ast::BindingPattern::AssignmentPattern(defaulted) => for_each_binding(&defaulted.left, visit),
        ast::BindingPattern::ObjectPattern(object) => {
            let rest = object.rest.iter().map(|rest| &rest.argument);
            object.properties.iter().map(|it| &it.value).chain(rest).for_each(|it| for_each_binding(it, visit));
        }
        ast::BindingPattern::ArrayPattern(array) => {
            let rest = array.rest.iter().map(|rest| &rest.argument);
            array.elements.iter().flatten().chain(rest).for_each(|it| for_each_binding(it, visit));
        }
    }
}
