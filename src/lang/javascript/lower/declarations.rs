//! Variables, enums and namespaces.

use oxc_ast::ast::{self, BindingPattern, Declaration, Statement, TSNamespaceDeclarationBody};

use super::naming::{Naming, Role, is_definition};
use super::scopes::{EVERY_SPACE, Space, for_each_binding};
use super::{Lowerer, span, with_stack};
use crate::ir::*;

/// What a statement is directly in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    Module,
    Namespace(Namespace),
    /// A function or a block.
    Local,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Namespace {
    path: Option<Name>,
    variable: VariableId,
    /// Absent where it holds only types.
    object: Option<ValueId>,
}

impl Container {
    pub(super) fn qualifier(self) -> Option<Name> {
        match self {
            Self::Namespace(namespace) => namespace.path,
            Self::Module | Self::Local => None,
        }
    }
}

/// The declaration that a statement is or exports by name.
pub(super) fn declaration_in<'n, 'a>(statement: &'n Statement<'a>) -> Option<&'n Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

/// Whether a namespace holds values.
pub(super) fn is_instantiated(namespace: &ast::TSNamespaceDeclaration<'_>) -> bool {
    let is_value = |statement| match declaration_in(statement) {
        Some(Declaration::TSNamespaceDeclaration(inner)) => with_stack(|| is_instantiated(inner)),
        Some(Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_)) => false,
        _ => true,
    };
    match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(_) => true,
        TSNamespaceDeclarationBody::TSModuleBlock(block) => block.body.iter().any(is_value),
    }
}

impl Lowerer<'_> {
    /// A declaration without `export`, which an ambient namespace offers all the same.
    pub(super) fn plain_declaration(&mut self, declaration: &Declaration<'_>, statement: Span, container: Container) {
        self.declaration(declaration, statement, container);
        if self.is_ambient && matches!(container, Container::Namespace(_)) {
            self.export_declared(declaration, container);
        }
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration<'_>, statement: Span, container: Container) {
        match declaration {
            Declaration::VariableDeclaration(variables) => self.variable_declaration(variables, statement, container),
            // It has been hoisted.
            Declaration::FunctionDeclaration(_) => {}
            Declaration::ClassDeclaration(class) => self.class_declaration(class, statement, container),
            Declaration::TSTypeAliasDeclaration(alias) => self.type_alias(alias, statement, container),
            Declaration::TSInterfaceDeclaration(interface) => self.interface(interface, statement, container),
            Declaration::TSEnumDeclaration(enumeration) => self.enumeration(enumeration, statement, container),
            Declaration::TSNamespaceDeclaration(namespace) => _ = self.namespace(namespace, container),
            Declaration::TSImportEqualsDeclaration(import) => self.import_equals(import),
            Declaration::TSExternalModuleDeclaration(module) => module.body.iter().for_each(|it| self.ambient(it)),
            Declaration::TSGlobalDeclaration(global) => self.ambient(&global.body),
        }
    }

    /// What describes another module or the globals defines chunks, but none of this file's names.
    fn ambient(&mut self, block: &ast::TSModuleBlock<'_>) {
        let was_ambient = std::mem::replace(&mut self.is_ambient, true);
        self.scoped(|this| {
            this.hoist_variables(&block.body);
            this.statements(&block.body, Container::Local);
        });
        self.is_ambient = was_ambient;
    }

    pub(super) fn variable_declaration(
        &mut self,
        variables: &ast::VariableDeclaration<'_>,
        statement: Span,
        container: Container,
    ) {
        for (position, declarator) in variables.declarations.iter().enumerate() {
            if declarator.init.as_ref().is_some_and(|init| self.bind_required(&declarator.id, init)) {
                continue;
            }
            let extent = if variables.declarations.len() == 1 { statement } else { span(declarator) };
            let documented_at = if position == 0 { statement.start } else { extent.start };
            let ty = self.annotation(declarator.type_annotation.as_deref());
            let ty = ty.or_else(|| self.documented_type(documented_at));
            let BindingPattern::BindingIdentifier(id) = &declarator.id else {
                self.destructuring(declarator, ty, container);
                continue;
            };
            let naming = Naming { documented_at, ..self.naming_of(id, extent).qualified(container.qualifier()) };
            let variable = self.bound_variable(id);
            if ty.is_some() {
                self.variable(variable).ty = ty;
            }
            let value = match &declarator.init {
                Some(init) => Some(self.initial_value(variable, init, naming, container)),
                None => {
                    self.define_variable(variable, naming, container);
                    let is_reset = !(variables.kind.is_var() || variables.declare || self.is_ambient);
                    is_reset.then(|| self.null(naming.name_span))
                }
            };
            value.into_iter().for_each(|value| self.builder.store(variable, value, span(declarator)));
        }
    }

    /// `const f = () => {}` is one chunk, just as if it were a declaration.
    pub(super) fn initial_value(
        &mut self,
        variable: VariableId,
        init: &ast::Expression<'_>,
        mut naming: Naming,
        container: Container,
    ) -> ValueId {
        if !is_definition(init) && self.define_variable(variable, naming, container) {
            naming.role = Role::Enclosed;
        }
        let value = self.named_expression(init, |_| naming);
        let definition = self.definition_of(value);
        let declared = self.variable(variable);
        declared.definition = declared.definition.or(definition);
        value
    }

    /// Makes a chunk of a top-level variable, unless it has one.
    fn define_variable(&mut self, variable: VariableId, naming: Naming, container: Container) -> bool {
        let is_new = container != Container::Local && self.variable(variable).definition.is_none();
        if is_new {
            self.variable(variable).definition = Some(self.define(naming, DefinitionKind::Variable));
        }
        is_new
    }

    fn destructuring(&mut self, declarator: &ast::VariableDeclarator<'_>, ty: Option<TypeId>, container: Container) {
        // Variables that share a statement cannot each span it, so they span only their names.
        for_each_binding(&declarator.id, &mut |id| {
            let (variable, naming) = (self.bound_variable(id), self.naming_of(id, span(id)));
            self.define_variable(variable, naming.qualified(container.qualifier()), container);
        });
        if let Some(init) = &declarator.init {
            let value = self.expression(init);
            let value = self.cast(value, ty, span(init));
            self.bind_pattern(&declarator.id, value, span(declarator));
        }
    }

    fn enumeration(&mut self, enumeration: &ast::TSEnumDeclaration<'_>, statement: Span, container: Container) {
        let naming = self.naming_of(&enumeration.id, statement).qualified(container.qualifier());
        let variable = self.declare(&enumeration.id.name, EVERY_SPACE);
        let definition = self.define(naming, DefinitionKind::Type);
        self.variable(variable).definition.get_or_insert(definition);
        let object = self.builder.emit(Op::Allocate(Shape::Object), statement);
        self.builder.store(variable, object, naming.name_span);
        for member in &enumeration.body.members {
            let name = self.builder.name(&member.id.static_name());
            self.builder.declare_field_of(definition, None, name, span(member), span(&member.id));
            let value = match &member.initializer {
                Some(initializer) => self.expression(initializer),
                None => self.builder.constant(Constant::Number, span(member)),
            };
            self.builder.write_field(object, &member.id.static_name(), value, span(member));
        }
    }

    fn namespace(&mut self, written: &ast::TSNamespaceDeclaration<'_>, outer: Container) -> VariableId {
        let naming = self.naming_of(&written.id, span(written)).qualified(outer.qualifier());
        let variable = self.declare(&written.id.name, &[Space::Namespace]);
        let object = is_instantiated(written).then(|| self.namespace_object(variable, naming.name_span));
        let container = Container::Namespace(Namespace { path: self.qualifier_within(naming), variable, object });
        let was_ambient = self.is_ambient;
        self.is_ambient |= written.declare;
        self.scoped(|this| match &written.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                this.hoist_variables(&block.body);
                this.statements(&block.body, container);
            }
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                this.declare(&inner.id.name, &[Space::Value]);
                let member = with_stack(|| this.namespace(inner, container));
                this.export_variable(member, span(&inner.id), container);
            }
        });
        self.is_ambient = was_ambient;
        variable
    }

    /// A namespace adds to the function, class or earlier namespace of its name.
    fn namespace_object(&mut self, variable: VariableId, at: Span) -> ValueId {
        if self.variable(variable).definition.is_some() || !self.scopes.namespace_objects.insert(variable) {
            return self.builder.load(variable, at);
        }
        let object = self.builder.emit(Op::Allocate(Shape::Object), at);
        self.builder.store(variable, object, at);
        object
    }

    pub(super) fn add_namespace_member(&mut self, namespace: Namespace, name: Name, member: VariableId, at: Span) {
        self.declare_type(namespace.variable, TypeMeaning::NamespaceMember { name, member });
        let own_name = self.variable(member).name;
        if let Some(object) = namespace.object
            && own_name.is_some_and(|name| self.lookup_name(name, Space::Value) == Some(member))
        {
            let value = self.builder.load(member, at);
            self.builder.emit(Op::WriteField { object, name, value }, at);
        }
    }
}
