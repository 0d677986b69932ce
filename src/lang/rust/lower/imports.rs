//! Declares the names of a module or block before anything in it is lowered: its items and modules.

use ra_ap_parser::SyntaxKind::*;

use super::{Binding, Lowerer, Scope, Space, with_stack};
use crate::ir::*;
use crate::lang::rust::modules::{DECLARED, DECLARED_AT, INLINE, MACRO};
use crate::lang::rust::tree::Node;

/// A module's specifier, and the item that is taken from it.
pub(super) type Source<'s> = (&'s str, Option<&'s str>);

/// The items of a file, module or block, with those inside `extern` blocks and macro calls.
pub(super) fn items_in(list: Node<'_>) -> Vec<Node<'_>> {
    let mut items = Vec::new();
    let mut pending = vec![list];
    while let Some(holder) = pending.pop() {
        for child in holder.children() {
            match child.kind() {
                MACRO_CALL => {
                    items.push(child);
                    pending.push(child);
                }
                EXTERN_BLOCK | EXTERN_ITEM_LIST | TOKEN_TREE | ERROR => pending.push(child),
                BLOCK_EXPR if holder.kind() == TOKEN_TREE => pending.extend(child.child(STMT_LIST)),
                // Among the items that a macro is given, another macro's call reads as a statement.
                EXPR_STMT | MACRO_EXPR if holder.span() != list.span() => pending.push(child),
                FN | CONST | STATIC | STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS | IMPL | MODULE | USE
                | EXTERN_CRATE | MACRO_RULES => items.push(child),
                _ => {}
            }
        }
    }
    items.sort_by_key(|item| item.span().start);
    items
}

impl<'a> Lowerer<'a> {
    pub(super) fn file(&mut self, root: Node<'a>) {
        let items = items_in(root);
        self.declare_module(&items);
        self.scopes.push(self.modules[0].clone());
        items.into_iter().for_each(|item| self.item(item));
    }

    fn declare_module(&mut self, items: &[Node<'a>]) -> usize {
        let number = self.modules.len();
        self.modules.push(Scope::default());
        self.scopes.push(Scope::default());
        self.declare_items(items, true);
        self.modules[number] = self.scopes.pop().unwrap_or_default();
        number
    }

    pub(super) fn visibility(&self, item: Node<'a>) -> Visibility {
        match item.child(VISIBILITY) {
            Some(written) if self.text(written).contains('(') => Visibility::Restricted,
            None if !self.has_attribute(item, "macro_export") => Visibility::Private,
            _ => Visibility::Public,
        }
    }

    /// Imports come last, since they may name the items.
    pub(super) fn declare_items(&mut self, items: &[Node<'a>], are_exported: bool) {
        let visibility_of = |this: &Self, item: Node<'a>| are_exported.then(|| this.visibility(item));
        for &item in items.iter().filter(|item| !matches!(item.kind(), USE | IMPL)) {
            self.declare_item(item, visibility_of(self, item));
        }
        for &item in items.iter().filter(|item| item.kind() == USE) {
            item.all(USE_TREE).for_each(|tree| self.use_tree(tree, &[], visibility_of(self, item)));
        }
    }

    fn declare_item(&mut self, item: Node<'a>, visibility: Option<Visibility>) {
        let (name, span, space) = (self.name_in(item), item.child(NAME).unwrap_or(item).span(), Space::of(item));
        match (item.kind(), item.child(ITEM_LIST)) {
            _ if name.is_empty() => {}
            (MODULE, Some(list)) => self.declare_inline_module(item, list, visibility),
            (MODULE, None) => self.declare_file_module(item, visibility.or(Some(Visibility::Private))),
            (EXTERN_CRATE, _) => {
                let alias = item.child(RENAME).map_or(name, |rename| self.name_in(rename));
                let specifier = if name == "self" { "crate".to_owned() } else { format!("::{name}") };
                let variable = self.import(alias, (&specifier, None), span, visibility);
                self.bind(Space::Types, alias, Binding::Import(variable, name, Some(name).filter(|&it| it != "self")));
            }
            // Variants for different platforms share a variable.
            _ if self.own_binding(space, name).is_some() => {}
            (kind, _) => {
                let variable = self.variable(name);
                self.bind(
                    space,
                    name,
                    if space == Space::Types { Binding::Type(variable) } else { Binding::Value(variable) },
                );
                self.enums.extend((kind == ENUM).then_some((variable, item)));
                if kind != MACRO_RULES {
                    self.export(name, variable, visibility, span);
                }
                if kind == MACRO_RULES || self.has_attribute(item, "proc_macro") {
                    self.export_as(&format!("{name}{MACRO}"), variable, visibility, span);
                }
            }
        }
    }

    fn declare_inline_module(&mut self, item: Node<'a>, list: Node<'a>, visibility: Option<Visibility>) {
        let (name, span) = (self.name_in(item), item.child(NAME).unwrap_or(item).span());
        self.module_path.push((name, self.modules.len()));
        let specifier = format!("{INLINE}{}", self.module_prefix("::"));
        let number = with_stack(|| self.declare_module(&items_in(list)));
        self.module_path.pop();
        self.module_at.insert(item.span().start, number);
        self.import(name, (&specifier, None), span, visibility);
        self.bind(Space::Types, name, Binding::Module(number));
    }

    fn declare_file_module(&mut self, item: Node<'a>, visibility: Option<Visibility>) {
        let (name, span) = (self.name_in(item), item.child(NAME).unwrap_or(item).span());
        let folders = self.module_prefix("/");
        let mut specifiers: Vec<String> =
            self.module_files(item).iter().map(|path| format!("{DECLARED_AT}{folders}{path}")).collect();
        specifiers.extend((!self.has_attribute(item, "path")).then(|| format!("{DECLARED}{folders}{name}")));
        let first = self.builder.facts.imports.next_id();
        for specifier in specifiers {
            let variable = self.import_into(Space::Types, name, (&specifier, None), (span, visibility));
            self.bind(Space::Types, name, Binding::Import(variable, name, None));
        }
        self.builder.facts.mark_imports(first, ImportRole::Submodule);
    }

    /// The inline modules around the current item, each followed by the separator.
    fn module_prefix(&self, separator: &str) -> String {
        self.module_path.iter().flat_map(|&(name, _)| [name, separator]).collect()
    }

    pub(super) fn export(&mut self, name: &str, variable: VariableId, visibility: Option<Visibility>, span: Span) {
        self.export_as(&(self.module_prefix("::") + name), variable, visibility, span);
    }

    fn export_as(&mut self, name: &str, variable: VariableId, visibility: Option<Visibility>, span: Span) {
        if let Some(visibility) = visibility {
            let name = self.builder.name(name);
            self.builder.facts.exports.push(Export { name, variable, visibility, span });
        }
    }

    pub(super) fn import(
        &mut self,
        name: &str,
        source: Source<'_>,
        span: Span,
        visibility: Option<Visibility>,
    ) -> VariableId {
        let variable = self.variable(name);
        self.add_import(variable, source, span);
        self.export(name, variable, visibility, span);
        variable
    }

    /// A name that a scope imports twice, for different platforms, stands for both.
    pub(super) fn import_into(
        &mut self,
        space: Space,
        name: &'a str,
        source: Source<'_>,
        (span, visibility): (Span, Option<Visibility>),
    ) -> VariableId {
        match self.own_binding(space, name) {
            Some(Binding::Import(variable, ..)) => {
                self.add_import(variable, source, span);
                variable
            }
            _ => self.import(name, source, span, visibility),
        }
    }

    fn add_import(&mut self, variable: VariableId, (module, item): Source<'_>, span: Span) {
        let specifier = self.builder.name(module);
        let item = item.map_or(ImportItem::Module, |item| ImportItem::Named(self.builder.name(item)));
        self.builder.facts.imports.push(Import { specifier, item, variable: Some(variable), span });
    }
}
