//! `import` and `export`.

use oxc_ast::ast::{self, ExportDefaultDeclarationKind, Expression, ImportDeclarationSpecifier, ModuleDeclaration};

use super::calls::{Callee, positional};
use super::commonjs::Required;
use super::declarations::Container;
use super::scopes::{EVERY_SPACE, Space, named_variable};
use super::types::type_name_path;
use super::{Lowerer, literal_string, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn add_import(
        &mut self,
        specifier: &str,
        item: ImportItem,
        variable: Option<VariableId>,
        span: Span,
    ) -> ImportId {
        let specifier = self.builder.name(specifier);
        self.builder.facts.imports.push(Import { specifier, item, variable, span })
    }

    pub(super) fn mark_types_from(&mut self, first: ImportId, are_types: bool) {
        if are_types {
            self.builder.facts.mark_imports(first, ImportRole::TypeOnly);
        }
    }

    pub(super) fn named_item(&mut self, name: &str) -> ImportItem {
        ImportItem::Named(self.builder.name(name))
    }

    pub(super) fn add_export(&mut self, name: Name, variable: VariableId, span: Span) {
        let is_default = &self.builder.facts.names[name] == "default";
        let visibility = if is_default { Visibility::ByName } else { Visibility::Public };
        self.builder.facts.exports.push(Export { name, variable, visibility, span });
    }

    /// A variable of the top level that no name in the file refers to.
    pub(super) fn export_slot(&mut self, name: Name) -> VariableId {
        self.builder.facts.variables.push(named_variable(name, FunctionId::TOP_LEVEL))
    }

    pub(super) fn import_declaration(&mut self, import: &ast::ImportDeclaration<'_>) {
        let source = import.source.value.as_str();
        if import.specifiers.as_ref().is_none_or(|specifiers| specifiers.is_empty()) {
            self.add_import(source, ImportItem::Module, None, span(import));
        }
        for specifier in import.specifiers.iter().flatten() {
            let (item, spaces): (_, &[Space]) = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => (self.named_item(&it.imported.name()), EVERY_SPACE),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => (self.named_item("default"), EVERY_SPACE),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                    (ImportItem::Module, &[Space::Value, Space::Namespace])
                }
            };
            let variable = self.declare(&specifier.local().name, spaces);
            let id = self.add_import(source, item, Some(variable), span(specifier));
            let is_type =
                matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type());
            self.mark_types_from(id, is_type || import.import_kind.is_type());
        }
    }

    pub(super) fn import_equals(&mut self, import: &ast::TSImportEqualsDeclaration<'_>) {
        let (variable, at) = (self.declare(&import.id.name, EVERY_SPACE), span(import));
        let path = match &import.module_reference {
            ast::TSModuleReference::ExternalModuleReference(module) => {
                self.add_import(&module.expression.value, ImportItem::Module, Some(variable), at);
                return;
            }
            ast::TSModuleReference::IdentifierReference(name) => vec![name.name.as_str()],
            ast::TSModuleReference::QualifiedName(name) => {
                [type_name_path(&name.left), vec![name.right.name.as_str()]].concat()
            }
        };
        let root = self.load_name(path[0], at);
        let value = path[1..].iter().fold(root, |object, name| self.builder.read_field(object, name, at));
        self.builder.store(variable, value, at);
        let ty = self.named_type(&path, Vec::new(), span(&import.module_reference));
        self.declare_type(variable, TypeMeaning::Alias { definition: None, parameters: Vec::new(), ty });
    }

    /// `import()` of a literal gives a promise of the module. Any other is a call that rules can name.
    pub(super) fn dynamic_import(&mut self, import: &ast::ImportExpression<'_>) -> ValueId {
        let (at, keyword) = (span(import), Span::new(import.span.start, import.span.start + "import".len() as u32));
        let (callee, argument) = match literal_string(&import.source) {
            Some(specifier) => {
                let promise = self.global("Promise", keyword);
                let resolve = self.builder.read_field(promise, "resolve", keyword);
                let first = self.builder.facts.imports.next_id();
                let module = self.import_value(Required { specifier, member: None, span: at });
                self.builder.facts.mark_imports(first, ImportRole::Deferred);
                (resolve, module)
            }
            None => (self.global("import", keyword), self.expression(&import.source)),
        };
        self.evaluate(&import.options);
        let callee = Callee { value: callee, receiver: None, span: keyword };
        self.emit_call(CallKind::Call, callee, &[positional(argument, span(&import.source))], &[], at)
    }

    pub(super) fn module_declaration(&mut self, declaration: &ModuleDeclaration<'_>, container: Container) {
        let at = span(declaration);
        match declaration {
            ModuleDeclaration::ExportDeclaration(export) => {
                self.declaration(&export.declaration, at, container);
                self.export_declared(&export.declaration, container);
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let name = self.builder.name(&specifier.exported.name());
                    if let Some(variable) = self.lookup_in_any_space(&specifier.local.name()) {
                        self.export_as(name, variable, span(specifier), container);
                    }
                }
            }
            ModuleDeclaration::ExportFromDeclaration(export) => {
                for specifier in &export.specifiers {
                    let (item, first) =
                        (self.named_item(&specifier.local.name()), self.builder.facts.imports.next_id());
                    self.reexport(&export.source.value, item, &specifier.exported, span(specifier), container);
                    self.mark_types_from(first, export.export_kind.is_type() || specifier.export_kind.is_type());
                }
            }
            ModuleDeclaration::ExportAllDeclaration(export) => {
                let first = self.builder.facts.imports.next_id();
                match &export.exported {
                    Some(name) => self.reexport(&export.source.value, ImportItem::Module, name, at, container),
                    None if container == Container::Module => {
                        self.add_import(&export.source.value, ImportItem::ReexportAll, None, at);
                    }
                    None => _ = self.add_import(&export.source.value, ImportItem::Module, None, at),
                }
                self.mark_types_from(first, export.export_kind.is_type());
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => self.default_export(export, container),
            ModuleDeclaration::TSExportAssignment(export) if container == Container::Module => {
                self.assign_module_value(&export.expression, at);
            }
            // Imports are made when their names are declared.
            ModuleDeclaration::ImportDeclaration(_)
            | ModuleDeclaration::TSExportAssignment(_)
            | ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn lookup_in_any_space(&mut self, name: &str) -> Option<VariableId> {
        let name = self.builder.name(name);
        EVERY_SPACE.iter().find_map(|&space| self.lookup_name(name, space))
    }

    fn reexport(
        &mut self,
        source: &str,
        item: ImportItem,
        name: &ast::ModuleExportName<'_>,
        at: Span,
        within: Container,
    ) {
        let name = self.builder.name(&name.name());
        let variable = self.export_slot(name);
        self.add_import(source, item, Some(variable), at);
        self.export_as(name, variable, at, within);
    }

    pub(super) fn export_declared(&mut self, declaration: &ast::Declaration<'_>, container: Container) {
        self.declare_names(declaration, &mut |this, variable, at| this.export_variable(variable, at, container));
    }

    /// Exports a variable under its own name, once however many declarations share it.
    pub(super) fn export_variable(&mut self, variable: VariableId, at: Span, container: Container) {
        let is_new = self.scopes.exported.insert(variable) || container != Container::Module;
        if let Some(name) = self.variable(variable).name.filter(|_| is_new) {
            self.export_as(name, variable, at, container);
        }
    }

    fn export_as(&mut self, name: Name, variable: VariableId, at: Span, container: Container) {
        match container {
            Container::Module => self.add_export(name, variable, at),
            Container::Namespace(namespace) => self.add_namespace_member(namespace, name, variable, at),
            Container::Local => {}
        }
    }

    /// `default` is a reserved word, so it is free to name what has no name of its own.
    pub(super) fn declare_default_export(&mut self, exported: &ExportDefaultDeclarationKind<'_>) {
        let spaces: &[Space] = match exported {
            ExportDefaultDeclarationKind::ClassDeclaration(_) => &[Space::Value, Space::Type],
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => &[Space::Type],
            _ => &[Space::Value],
        };
        self.declare(default_name(exported), spaces);
    }

    fn default_export(&mut self, export: &ast::ExportDefaultDeclaration<'_>, container: Container) {
        let (at, name) = (span(export), self.builder.name("default"));
        let mut variable = self.declare(default_name(&export.declaration), &[]);
        match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(overload)
                if overload.body.is_none() && !self.is_ambient =>
            {
                return;
            }
            ExportDefaultDeclarationKind::FunctionDeclaration(_) => {}
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class_declaration(class, at, container),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => self.interface(interface, at, container),
            other => match other.to_expression() {
                Expression::Identifier(id) if let Some(named) = self.lookup_in_any_space(&id.name) => variable = named,
                expression => {
                    let naming = self.description("default", at);
                    let value = self.initial_value(variable, expression, naming, container);
                    self.builder.store(variable, value, at);
                }
            },
        }
        self.export_as(name, variable, at, container);
    }
}

fn default_name<'a>(exported: &ExportDefaultDeclarationKind<'a>) -> &'a str {
    let id = match exported {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
        ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => Some(&interface.id),
        _ => None,
    };
    id.map_or("default", |id| id.name.as_str())
}
