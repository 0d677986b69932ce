//! Import declarations, and qualified names, which import without one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lowerer;
use super::scopes::{Binding, Namespace};
use super::types::TypeName;
use crate::ir::*;
use crate::lang::syntax::Node;

/// What `import module java.base` offers that is commonly used.
const BASE_PACKAGES: [&str; 8] = [
    "java.io",
    "java.net",
    "java.nio.file",
    "java.time",
    "java.util",
    "java.util.concurrent",
    "java.util.function",
    "java.util.stream",
];

#[derive(Default)]
pub(super) struct Imports {
    qualified: FxHashMap<(Name, Name), ImportId>,
    /// The types whose members are all imported.
    pub on_demand: Vec<TypeName>,
}

pub(super) type Words<'a> = SmallVec<[&'a str; 6]>;

/// The identifiers of a dotted name, without annotations and type arguments.
pub(super) fn words(name: Node<'_>) -> Words<'_> {
    let mut words = Words::new();
    let mut rest = Some(name);
    while let Some(node) = rest {
        rest = node.children().next();
        match node.kind() {
            "scoped_identifier" | "scoped_type_identifier" => words.extend(node.children().last().map(Node::text)),
            "generic_type" => {}
            "annotated_type" => rest = node.children().last(),
            _ => {
                words.push(node.text());
                break;
            }
        }
    }
    words.reverse();
    words
}

/// Which file declares what is not known here, so convention says where a package's name ends.
pub(super) fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

pub(super) fn declared_name(declaration: Node<'_>) -> Words<'_> {
    let name = declaration.children().find(|child| matches!(child.kind(), "identifier" | "scoped_identifier"));
    name.map(words).unwrap_or_default()
}

impl<'a> Lowerer<'a> {
    pub(super) fn import(&mut self, declaration: Node<'a>) {
        let (words, at) = (declared_name(declaration), declaration.span());
        let Some((&last, before)) = words.split_last() else { return };
        let is_static = declaration.child("static").is_some();
        if declaration.child("module").is_some() {
            let packages = if words[..] == ["java", "base"] { BASE_PACKAGES.join(" ") } else { words.join(".") };
            packages.split(' ').for_each(|package| _ = self.add_import(package, ImportItem::All, at));
        } else if declaration.child("asterisk").is_some() {
            if is_static || is_capitalized(last) {
                self.import_members(&words, at);
            } else {
                self.add_import(&words.join("."), ImportItem::All, at);
            }
        } else if is_static && !before.is_empty() {
            let owner = self.qualified_type(before, at);
            let member = self.nested_type(owner.clone(), &[last]);
            self.scopes.bind(Namespace::Value, last, Binding::Imported(owner.clone()));
            self.scopes.bind(Namespace::Method, last, Binding::Imported(owner));
            if is_capitalized(last) {
                self.scopes.bind(Namespace::Type, last, Binding::Type(member));
            }
        } else {
            let name = self.qualified_type(&words, at);
            self.scopes.bind(Namespace::Type, last, Binding::Type(name));
        }
    }

    /// A class that extends the type brings its nested types into scope, just as the import does.
    fn import_members(&mut self, words: &[&str], at: Span) {
        let name = self.qualified_type(words, at);
        let supertypes = vec![self.named_type(name.clone(), Vec::new(), at)];
        self.builder.facts.classes.push(Class { supertypes, ..Class::default() });
        self.imports.on_demand.push(name);
    }

    /// `words` is not empty.
    pub(super) fn qualified_type(&mut self, words: &[&str], at: Span) -> TypeName {
        let outermost = words.iter().skip(1).position(|word| is_capitalized(word)).map_or(words.len() - 1, |at| at + 1);
        let (package, class) = (words[..outermost].join("."), self.builder.name(words[outermost]));
        let key = (self.builder.name(&package), class);
        let import = match self.imports.qualified.get(&key) {
            _ if package.is_empty() => return TypeRoot::Global(class).into(),
            Some(&import) => import,
            None => self.add_import(&package, ImportItem::Named(class), at),
        };
        self.imports.qualified.insert(key, import);
        self.nested_type(TypeRoot::Import(import).into(), &words[outermost + 1..])
    }

    fn add_import(&mut self, package: &str, item: ImportItem, span: Span) -> ImportId {
        let specifier = self.builder.name(package);
        self.builder.facts.imports.push(Import { specifier, item, variable: None, span })
    }
}
