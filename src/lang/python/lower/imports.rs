//! Import statements, and calls that import a literal name.

use ruff_python_ast as ast;

use super::bindings::bound_name;
use super::scopes::ScopeKind;
use super::{Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn import(&mut self, statement: &ast::StmtImport) {
        for alias in &statement.names {
            let module = if alias.asname.is_some() { alias.name.as_str() } else { bound_name(alias) };
            let variable = self.bind_import(module, ImportItem::Module, alias);
            self.origins.note_module(variable, module);
            if module != alias.name.as_str() {
                self.add_import(&alias.name, ImportItem::Module, None, span(alias));
            }
        }
    }

    pub(super) fn import_from(&mut self, statement: &ast::StmtImportFrom) {
        let mut module = ".".repeat(statement.level as usize);
        module.push_str(statement.module.as_ref().map_or("", |name| name.as_str()));
        for alias in &statement.names {
            if alias.name.as_str() == "*" {
                self.add_import(&module, ImportItem::All, None, span(alias));
                self.origins.note_star(&module);
            } else {
                let item = ImportItem::Named(self.builder.name(&alias.name));
                let variable = self.bind_import(&module, item, alias);
                self.origins.note_item(variable, &module, &alias.name);
            }
        }
    }

    fn bind_import(&mut self, module: &str, item: ImportItem, alias: &ast::Alias) -> VariableId {
        let (name, span) = (bound_name(alias), span(alias));
        let variable = self.declare(name);
        self.module.mark_bound(variable);
        self.add_import(module, item, Some(variable), span);
        if matches!(self.scope_kind(), ScopeKind::Class { .. }) {
            let value = self.builder.load(variable, span);
            self.write_class_field(name, value, span);
        }
        variable
    }

    /// `import_module("a.b")`. `__import__` gives the top package, so there the name must be plain.
    pub(super) fn dynamic_import(&mut self, call: &ast::ExprCall, allows_dots: bool) -> Option<ValueId> {
        let [ast::Expr::StringLiteral(module)] = &*call.arguments.args else { return None };
        let module = module.value.to_str();
        if module.is_empty() || module.starts_with('.') || (!allows_dots && module.contains('.')) {
            return None;
        }
        call.arguments.keywords.iter().for_each(|keyword| _ = self.expression(&keyword.value));
        let import = self.add_import(module, ImportItem::Module, None, span(call));
        Some(self.builder.emit(Op::Import(import), span(call)))
    }

    fn add_import(&mut self, module: &str, item: ImportItem, variable: Option<VariableId>, span: Span) -> ImportId {
        let specifier = self.builder.name(module);
        self.builder.facts.imports.push(Import { specifier, item, variable, span })
    }
}
