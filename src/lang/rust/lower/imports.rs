//! Declares the names of a module or block before anything in it is lowered: items, `use` and `mod`.

use ra_ap_parser::SyntaxKind::*;

use super::{Binding, Lowerer, Scope, Space, is_capitalized, with_stack};
use crate::ir::*;
use crate::lang::rust::modules::{DECLARED, DECLARED_AT};
use crate::lang::rust::tree::Node;

/// The items of a file, module or block, with those inside `extern` blocks and macro calls.
pub(super) fn items_in(list: Node<'_>) -> Vec<Node<'_>> {
    let mut items = Vec::new();
    let mut pending = vec![list];
    while let Some(holder) = pending.pop() {
        for child in holder.children() {
            match child.kind() {
                EXTERN_BLOCK | EXTERN_ITEM_LIST | MACRO_CALL | TOKEN_TREE | ERROR => pending.push(child),
                BLOCK_EXPR if holder.kind() == TOKEN_TREE => pending.extend(child.child(STMT_LIST)),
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
        self.declare_items(items, self.builder.current_function() == FunctionId::TOP_LEVEL);
        self.modules[number] = self.scopes.pop().unwrap_or_default();
        number
    }

    /// Imports come last, since they may name the items.
    pub(super) fn declare_items(&mut self, items: &[Node<'a>], are_exported: bool) {
        let visibility_of = |this: &Self, item: Node<'a>| {
            let is_public = item.has(VISIBILITY) || this.attribute(item, "macro_export").is_some();
            let visibility = if is_public { Visibility::Public } else { Visibility::Private };
            (are_exported && (is_public || this.module_path.is_empty())).then_some(visibility)
        };
        for &item in items.iter().filter(|item| !matches!(item.kind(), USE | IMPL)) {
            self.declare_item(item, visibility_of(self, item));
        }
        for &item in items.iter().filter(|item| item.kind() == USE) {
            item.all(USE_TREE).for_each(|tree| self.use_tree(tree, &[], visibility_of(self, item)));
        }
    }

    fn declare_item(&mut self, item: Node<'a>, visibility: Option<Visibility>) {
        let (name, span) = (self.name_in(item), item.child(NAME).unwrap_or(item).span());
        let space = if matches!(item.kind(), FN | CONST | STATIC | MACRO_RULES) { Space::Values } else { Space::Types };
        match (item.kind(), item.child(ITEM_LIST)) {
            _ if name.is_empty() => {}
            (MODULE, Some(list)) => {
                self.module_path.push((name, self.modules.len()));
                let number = with_stack(|| self.declare_module(&items_in(list)));
                self.module_path.pop();
                self.module_at.insert(item.span().start, number);
                self.import(name, ("self", None), span, visibility);
                self.bind(Space::Types, name, Binding::Module(number));
            }
            (MODULE, None) => {
                let folders: String = self.module_path.iter().map(|(name, _)| format!("{name}/")).collect();
                let specifier = match self.attribute(item, "path").and_then(|it| it.split('"').nth(1)) {
                    Some(path) => format!("{DECLARED_AT}{folders}{path}"),
                    None => format!("{DECLARED}{folders}{name}"),
                };
                let variable = self.import(name, (&specifier, None), span, visibility.or(Some(Visibility::Private)));
                self.bind(Space::Types, name, Binding::Import(variable, name, false));
            }
            (EXTERN_CRATE, _) => {
                let alias = item.child(RENAME).map_or(name, |rename| self.name_in(rename));
                let specifier = if name == "self" { "crate".to_owned() } else { format!("::{name}") };
                let variable = self.import(alias, (&specifier, None), span, visibility);
                self.bind(Space::Types, alias, Binding::Import(variable, name, true));
            }
            // Variants for different platforms share a variable.
            _ if self.scopes.last().is_some_and(|scope| scope.contains_key(&(space, name))) => {}
            _ => {
                let variable = self.variable(name);
                self.bind(
                    space,
                    name,
                    if space == Space::Types { Binding::Type(variable) } else { Binding::Value(variable) },
                );
                self.export(name, variable, visibility, span);
            }
        }
    }

    /// The text of the attribute with this name.
    fn attribute(&self, item: Node<'a>, name: &str) -> Option<&'a str> {
        let texts = item.all(ATTR).map(|attribute| self.text(attribute).trim_start_matches(['#', '[', ' ']));
        texts
            .into_iter()
            .find(|text| text.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '=', '(', ']'])))
    }

    fn export(&mut self, name: &str, variable: VariableId, visibility: Option<Visibility>, span: Span) {
        if let Some(visibility) = visibility {
            let name = self.builder.name(name);
            self.builder.facts.exports.push(Export { name, variable, visibility, span });
        }
    }

    fn import(
        &mut self,
        name: &str,
        source: (&str, Option<&str>),
        span: Span,
        visibility: Option<Visibility>,
    ) -> VariableId {
        let (variable, specifier) = (self.variable(name), self.builder.name(source.0));
        let item = source.1.map_or(ImportItem::Module, |item| ImportItem::Named(self.builder.name(item)));
        self.builder.facts.imports.push(Import { specifier, item, variable: Some(variable), span });
        self.export(name, variable, visibility, span);
        variable
    }

    fn use_tree(&mut self, tree: Node<'a>, prefix: &[&'a str], visibility: Option<Visibility>) {
        let mut path = prefix.to_vec();
        path.extend(self.text(tree).starts_with("::").then_some(""));
        path.extend(tree.child(PATH).into_iter().flat_map(|path| self.segments(path)).map(|segment| segment.name));
        if let Some(list) = tree.child(USE_TREE_LIST) {
            return list.all(USE_TREE).for_each(|inner| with_stack(|| self.use_tree(inner, &path, visibility)));
        }
        if path.len() > 1 && path.last() == Some(&"self") {
            path.pop();
        }
        let Some((&last, module)) = path.split_last() else { return };
        if tree.has(STAR) {
            return self.use_all(&path, tree.span());
        }
        let name = tree.child(RENAME).map_or(last, |rename| self.name_in(rename));
        match module.split_last() {
            // A variant is reached through its enum.
            Some((&owner, outer)) if is_capitalized(owner) => {
                let variable = match self.lookup(Space::Types, owner).filter(|_| outer.is_empty()) {
                    Some(Binding::Type(variable) | Binding::Import(variable, ..)) => variable,
                    _ => self.import(owner, (&self.specifier(outer), Some(owner)), tree.span(), None),
                };
                self.bind(Space::Values, name, Binding::Variant(variable, last));
            }
            _ => self.use_name(name, (module, last), tree.span(), visibility),
        }
    }

    fn use_name(
        &mut self,
        name: &'a str,
        (module, last): (&[&'a str], &'a str),
        span: Span,
        visibility: Option<Visibility>,
    ) {
        let own = self.scopes.last().and_then(|scope| scope.get(&(Space::Values, last)).copied());
        // `pub(crate) use name;` offers a macro by path.
        if let ([], Some(Binding::Value(variable))) = (module, own) {
            return self.export(name, variable, visibility, span);
        }
        let variable = match module {
            [] | [""] => self.import(name, (&self.specifier(&[module, &[last]].concat()), None), span, visibility),
            _ => self.import(name, (&self.specifier(module), Some(last)), span, visibility),
        };
        let first = module.first().copied().unwrap_or(last);
        let is_foreign = match self.lookup(Space::Types, first) {
            Some(Binding::Import(.., is_foreign)) => is_foreign,
            known => known.is_none() && !matches!(first, "crate" | "self" | "super"),
        };
        for space in [Space::Types, Space::Values] {
            if self.scopes.last().is_some_and(|scope| !scope.contains_key(&(space, name))) {
                self.bind(space, name, Binding::Import(variable, last, is_foreign));
            }
        }
    }

    fn use_all(&mut self, path: &[&'a str], span: Span) {
        let specifier = self.specifier(path);
        if specifier != "self" && !path.last().is_some_and(|last| is_capitalized(last)) {
            let specifier = self.builder.name(&specifier);
            self.builder.facts.imports.push(Import { specifier, item: ImportItem::All, variable: None, span });
        }
    }

    /// A module's path as seen from the file, whichever inline module it is written in.
    pub(super) fn specifier(&self, path: &[&str]) -> String {
        let inside = path.iter().take_while(|&&name| name == "super").count().min(self.module_path.len());
        match &path[inside..] {
            [] => "self".to_owned(),
            rest => rest.join("::"),
        }
    }
}
