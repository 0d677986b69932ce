//! What a path names, as a value and as a type.

use ra_ap_parser::SyntaxKind::*;
use smallvec::SmallVec;

use super::{Binding, Lowerer, Space, is_capitalized};
use crate::ir::*;
use crate::lang::rust::builtins::{self, Builtin};
use crate::lang::rust::tree::Node;

#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub name: &'a str,
    pub node: Node<'a>,
}

/// Where a path starts, once inline modules have been seen through.
#[derive(Clone, Copy)]
pub(super) enum Root<'a> {
    Bound(Binding<'a>),
    Import(ImportId),
    Global(&'a str),
}

pub(super) fn span_of(path: &[Segment<'_>]) -> Span {
    let (first, last) = (path.first(), path.last());
    first.zip(last).map_or(Span::default(), |(first, last)| Span::new(first.node.span().start, last.node.span().end))
}

impl<'a> Lowerer<'a> {
    pub(super) fn segments(&self, path: Node<'a>) -> SmallVec<[Segment<'a>; 3]> {
        let nodes = std::iter::successors(Some(path), |path| path.child(PATH)).filter_map(|it| it.child(PATH_SEGMENT));
        let mut segments: SmallVec<[Segment<'a>; 3]> =
            nodes.map(|node| Segment { name: self.name_in(node), node }).collect();
        segments.reverse();
        segments
    }

    pub(super) fn path_in(&self, node: Node<'a>) -> SmallVec<[Segment<'a>; 3]> {
        node.child(PATH).map(|path| self.segments(path)).unwrap_or_default()
    }

    /// Also returns the segments that follow the root. `space` is that of the last segment.
    pub(super) fn root<'p>(&mut self, path: &'p [Segment<'a>], space: Space) -> (Root<'a>, &'p [Segment<'a>]) {
        let space_at = |index: usize| if index + 1 == path.len() { space } else { Space::Types };
        let Some(first) = path.first() else { return (Root::Global(""), path) };
        let supers = path.iter().take_while(|segment| segment.name == "super").count();
        let (mut root, mut next) = match first.name {
            "super" if supers <= self.module_path.len() => {
                let around = self.module_path.len() - supers;
                (Root::Bound(Binding::Module(around.checked_sub(1).map_or(0, |it| self.module_path[it].1))), supers)
            }
            "self" if path.len() > 1 => (Root::Bound(Binding::Module(self.module_path.last().map_or(0, |it| it.1))), 1),
            // Importing the item itself keeps the code from depending on every module on the way.
            "crate" | "super" => {
                let modules = path[..path.len() - 1].iter().take_while(|segment| !is_capitalized(segment.name));
                let names: SmallVec<[&str; 3]> = modules.map(|segment| segment.name).collect();
                let (module, span) = (self.specifier(&names), span_of(&path[..=names.len()]));
                (Root::Import(self.path_import(&module, path[names.len()].name, span)), names.len() + 1)
            }
            name => {
                let found = self.lookup(space_at(0), name);
                let found = found.or_else(|| self.lookup(Space::Types, name).filter(|_| is_capitalized(name)));
                (found.map_or(Root::Global(name), Root::Bound), 1)
            }
        };
        while let (Root::Bound(Binding::Module(module)), Some(segment)) = (root, path.get(next)) {
            let found =
                [space_at(next), Space::Types].into_iter().find_map(|it| self.modules[module].get(&(it, segment.name)));
            root = found.map_or(Root::Global(segment.name), |&binding| Root::Bound(binding));
            next += 1;
        }
        (root, &path[next..])
    }

    /// What the standard library, or a crate like it, means by the type that a path names.
    pub(super) fn builtin(&self, path: &[Segment<'a>]) -> Option<Builtin> {
        // `Path` alone is the standard library's.
        let has_arguments = path.last()?.node.has(GENERIC_ARG_LIST);
        self.builtin_or_extractor(path).filter(|&builtin| builtin != Builtin::Extractor || has_arguments)
    }

    pub(super) fn builtin_or_extractor(&self, path: &[Segment<'a>]) -> Option<Builtin> {
        match (path, self.lookup(Space::Types, path.first()?.name)) {
            ([_], Some(Binding::Import(_, original, krate))) => builtins::in_crate(krate?, original),
            // A glob may have brought a type of the repo's under any name but the language's own.
            ([only], None) if self.is_in_language_prelude(only.name) => builtins::named(only.name),
            ([first, .., last], _) => builtins::in_crate(self.crate_of(first.name)?, last.name),
            _ => None,
        }
    }

    fn is_in_language_prelude(&self, name: &str) -> bool {
        const NAMES: [&str; 7] = ["Box", "AsMut", "AsRef", "Into", "Future", "str", "Arc"];
        NAMES.contains(&name) || (name.ends_with("Iterator") && !name.contains("Parallel")) || name.contains("Fn")
    }

    /// The type that a path names, with these arguments.
    pub(super) fn named_type(&mut self, path: &[Segment<'a>], arguments: Vec<TypeId>) -> TypeId {
        let (root, rest) = self.root(path, Space::Types);
        let root = match root {
            Root::Bound(Binding::Type(it) | Binding::Import(it, ..) | Binding::Parameter(it, _)) => {
                TypeRoot::Variable(it)
            }
            Root::Import(import) => TypeRoot::Import(import),
            Root::Global(name) if !name.is_empty() => TypeRoot::Global(self.builder.name(name)),
            _ => return self.add_type(Type::Any),
        };
        let members = rest.iter().map(|segment| self.builder.name(segment.name)).collect();
        self.add_type(Type::Named { path: TypePath { root, members, span: span_of(path) }, arguments })
    }

    /// The value that a path names and, if it is a member of a type, that type as a value.
    pub(super) fn path_value(&mut self, path: &[Segment<'a>]) -> (ValueId, Option<ValueId>) {
        match path.split_last() {
            Some((last, owner @ [.., before])) if is_capitalized(before.name) || before.name.is_empty() => {
                let owner = self.type_value(owner);
                (self.builder.read_field(owner, last.name, span_of(path)), Some(owner))
            }
            _ => (self.named_value(path, Space::Values), None),
        }
    }

    pub(super) fn type_value(&mut self, path: &[Segment<'a>]) -> ValueId {
        let is_plain = path.first().is_some_and(|first| {
            !matches!(first.name, "Self" | "")
                && !matches!(self.lookup(Space::Types, first.name), Some(Binding::Parameter(..)))
        });
        if is_plain && !matches!(self.builtin(path), Some(Builtin::Class(_))) {
            return self.named_value(path, Space::Types);
        }
        let written = self.owner.filter(|_| matches!(path, [only] if only.name == "Self"));
        let instance = written.map_or_else(|| self.path_type(path), |owner| owner.ty);
        let (class, nothing) = (self.add_type(Type::ClassOf(instance)), self.null(span_of(path)));
        self.cast(nothing, class, span_of(path))
    }

    pub(super) fn named_value(&mut self, path: &[Segment<'a>], space: Space) -> ValueId {
        let (root, rest) = self.root(path, space);
        let span = span_of(&path[..path.len() - rest.len()]);
        let start = match root {
            Root::Bound(Binding::Local(it) | Binding::Value(it) | Binding::Type(it) | Binding::Import(it, ..)) => {
                self.builder.load(it, span)
            }
            Root::Bound(Binding::Variant(owner, name)) => {
                let owner = self.builder.load(owner, span);
                self.builder.read_field(owner, name, span)
            }
            Root::Bound(Binding::Module(_) | Binding::Parameter(..)) => self.null(span),
            Root::Import(import) => self.builder.emit(Op::Import(import), span),
            Root::Global(name) => {
                let name = self.builder.name(name);
                self.builder.emit(Op::Global(name), span)
            }
        };
        let read = |owner, segment: &Segment<'a>| {
            self.builder.read_field(owner, segment.name, Span::new(span.start, segment.node.span().end))
        };
        rest.iter().fold(start, read)
    }

    /// The type that a constructor or pattern names and, for a variant, the variant's name.
    pub(super) fn constructed(&mut self, path: &[Segment<'a>]) -> (TypeId, Option<&'a str>) {
        match path {
            [only] if let Some((variable, name)) = self.imported_variant(only.name) => {
                let path = TypePath { root: TypeRoot::Variable(variable), members: Vec::new(), span: only.node.span() };
                (self.add_type(Type::Named { path, arguments: Vec::new() }), Some(name))
            }
            [.., before, last] if is_capitalized(before.name) => {
                (self.path_type(&path[..path.len() - 1]), Some(last.name))
            }
            _ => (self.path_type(path), None),
        }
    }
}
