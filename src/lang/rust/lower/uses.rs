//! `use` declarations, and the imports that a path makes without one.

use ra_ap_parser::SyntaxKind::*;

use super::{Binding, Lowerer, Space, is_capitalized, with_stack};
use crate::ir::*;
use crate::lang::rust::tree::Node;

/// A block binds this to the enum whose variants it imports with a glob.
const ANY_VARIANT: &str = "*";

impl<'a> Lowerer<'a> {
    pub(super) fn use_tree(&mut self, tree: Node<'a>, prefix: &[&'a str], visibility: Option<Visibility>) {
        let mut path = prefix.to_vec();
        path.extend(self.text(tree).starts_with("::").then_some(""));
        path.extend(tree.child(PATH).into_iter().flat_map(|path| self.segments(path)).map(|segment| segment.name));
        if let Some(list) = tree.child(USE_TREE_LIST) {
            return list.all(USE_TREE).for_each(|inner| with_stack(|| self.use_tree(inner, &path, visibility)));
        }
        if path.len() > 1 && path.last() == Some(&"self") {
            path.pop();
        }
        let (Some((&last, module)), span) = (path.split_last(), tree.span()) else { return };
        let name = tree.child(RENAME).map_or(last, |rename| self.name_in(rename));
        match module.split_last() {
            _ if tree.has(STAR) && is_capitalized(last) => self.use_variants((module, last), span),
            _ if tree.has(STAR) => self.use_all(&path, span),
            // `as _` brings a trait's methods into scope, and no name.
            _ if name.is_empty() => _ = self.path_import(&self.specifier(module), last, span),
            Some((&owner, outer)) if is_capitalized(owner) => {
                let variable = self.enum_variable((outer, owner), span);
                self.bind(Space::Values, name, Binding::Variant(variable, last));
            }
            _ => self.use_name(name, (module, last), span, visibility),
        }
    }

    fn enum_variable(&mut self, (module, name): (&[&'a str], &'a str), span: Span) -> VariableId {
        match self.lookup(Space::Types, name).filter(|_| matches!(module, [] | ["self"])) {
            Some(Binding::Type(variable) | Binding::Import(variable, ..)) => variable,
            _ => self.import(name, (&self.specifier(module), Some(name)), span, None),
        }
    }

    fn use_variants(&mut self, path: (&[&'a str], &'a str), span: Span) {
        let variable = self.enum_variable(path, span);
        let Some(declared) = self.enums.get(&variable).copied() else {
            if self.frames.len() > 1 {
                self.bind(Space::Values, ANY_VARIANT, Binding::Variant(variable, ANY_VARIANT));
            }
            return;
        };
        for variant in declared.listed(VARIANT_LIST, VARIANT) {
            let name = self.name_in(variant);
            if self.own_binding(Space::Values, name).is_none() && self.own_binding(Space::Types, name).is_none() {
                self.bind(Space::Values, name, Binding::Variant(variable, name));
            }
        }
    }

    /// The enum that a bare name is a variant of, and the variant's own name.
    pub(super) fn imported_variant(&self, name: &'a str) -> Option<(VariableId, &'a str)> {
        let is_unbound = || name != "Self" && self.lookup(Space::Types, name).is_none();
        match self.lookup(Space::Values, name).or_else(|| self.lookup(Space::Values, ANY_VARIANT))? {
            Binding::Variant(variable, ANY_VARIANT) => is_unbound().then_some((variable, name)),
            Binding::Variant(variable, original) => Some((variable, original)),
            _ => None,
        }
    }

    fn use_name(
        &mut self,
        name: &'a str,
        (module, last): (&[&'a str], &'a str),
        span: Span,
        visibility: Option<Visibility>,
    ) {
        // `pub(crate) use name;` offers a macro by path.
        if let ([], Some(Binding::Value(variable))) = (module, self.own_binding(Space::Macros, last)) {
            return self.export(name, variable, visibility, span);
        }
        let path = [module, &[last]].concat();
        let krate = self.crate_of(path.iter().copied().find(|name| !name.is_empty()).unwrap_or(last));
        let (specifier, item) = match (module, last) {
            ([] | [""], _) | (_, "super") => (self.specifier(&path), None),
            _ => (self.specifier(module), Some(last)),
        };
        let variable = self.import_into(Space::Values, name, (&specifier, item), (span, visibility));
        for space in [Space::Types, Space::Values, Space::Macros] {
            if self.own_binding(space, name).is_none() {
                self.bind(space, name, Binding::Import(variable, last, krate));
            }
        }
    }

    /// The other crate that a path with this first segment leads into.
    pub(super) fn crate_of(&self, first: &'a str) -> Option<&'a str> {
        match self.lookup(Space::Types, first) {
            Some(Binding::Import(.., krate)) => krate,
            Some(_) => None,
            None => Some(first).filter(|first| !matches!(*first, "crate" | "self" | "super" | "Self")),
        }
    }

    fn use_all(&mut self, path: &[&'a str], span: Span) {
        // The names of the modules around an inline one are in scope as it is.
        if path.len() > self.module_path.len() || path.iter().any(|&name| name != "super") {
            let specifier = self.specifier(path);
            let specifier = self.builder.name(&specifier);
            self.builder.facts.imports.push(Import { specifier, item: ImportItem::All, variable: None, span });
        }
    }

    pub(super) fn path_import(&mut self, module: &str, item: &str, span: Span) -> ImportId {
        let (specifier, item) = (self.builder.name(module), self.builder.name(item));
        let imports = &mut self.builder.facts.imports;
        let import = Import { specifier, item: ImportItem::Named(item), variable: None, span };
        *self.path_roots.entry((specifier, item)).or_insert_with(|| imports.push(import))
    }

    /// A module's path as seen from the file, whichever inline module it is written in.
    pub(super) fn specifier(&self, path: &[&'a str]) -> String {
        let (supers, depth) = (path.iter().take_while(|&&name| name == "super").count(), self.module_path.len());
        let is_child = |name| matches!(self.own_binding(Space::Types, name), Some(Binding::Module(_)));
        let (kept, rest) = match *path {
            _ if supers > depth => return path[depth..].join("::"),
            ["super", ..] => (depth - supers, &path[supers..]),
            ["self", ref rest @ ..] => (depth, rest),
            [] => (depth, path),
            [first, ..] if self.frames.len() == 1 && is_child(first) => (depth, path),
            _ => return path.join("::"),
        };
        let around = self.module_path[..kept].iter().map(|&(name, _)| name);
        std::iter::once("self").chain(around).chain(rest.iter().copied()).collect::<Vec<_>>().join("::")
    }
}
