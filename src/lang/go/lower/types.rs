//! Types as they are written.

use super::scopes::Kind;
use super::{Lowerer, is_name, items, names, pointee, selection, subscription, unwrapped};
use crate::ir::*;
use crate::lang::go::prelude::{self, ATOMIC_POINTER, CHANNEL, ITERABLE, MAP, SLICE};
use crate::lang::syntax::Node;

/// Deeper than this, a type says nothing.
const MAX_TYPE_DEPTH: u32 = 64;

/// What a composite literal of some type is made of.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    List(TypeId),
    Map(TypeId, TypeId),
    Struct(ClassId),
    /// Another file declares the type.
    Unknown,
}

/// One parameter or result.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub name: Option<Node<'a>>,
    pub type_node: Option<Node<'a>>,
    pub ty: TypeId,
    pub is_variadic: bool,
    pub span: Span,
}

fn is_type_literal(node: Node<'_>) -> bool {
    node.kind().ends_with("_type") && !matches!(node.kind(), "generic_type" | "qualified_type" | "pointer_type")
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_type(&mut self, ty: Type) -> TypeId {
        self.builder.facts.types.push(ty)
    }

    pub(super) fn type_in(&mut self, node: Node<'a>, field: &str) -> TypeId {
        match node.field(field) {
            Some(ty) => self.ty(ty),
            None => self.add_type(Type::Any),
        }
    }

    pub(super) fn ty(&mut self, node: Node<'a>) -> TypeId {
        if self.type_depth == MAX_TYPE_DEPTH {
            return self.add_type(Type::Any);
        }
        self.type_depth += 1;
        let node = unwrapped(node);
        let id = match pointee(node).or_else(|| node.children().next().filter(|_| node.kind() == "negated_type")) {
            Some(inner) => self.ty(inner),
            None => {
                let ty = self.form(node);
                self.add_type(ty)
            }
        };
        if pointee(node).is_some() {
            self.note_pointer_type(id);
        }
        self.type_depth -= 1;
        id
    }

    fn form(&mut self, node: Node<'a>) -> Type {
        let span = node.span();
        match node.kind() {
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                // The length may use a constant.
                if let Some(length) = node.field("length").filter(|length| length.kind() != "int_literal") {
                    self.expression(length);
                }
                let element = self.type_in(node, "element");
                self.builtin_type(SLICE, vec![element], span)
            }
            "map_type" => {
                let arguments = vec![self.type_in(node, "key"), self.type_in(node, "value")];
                self.builtin_type(MAP, arguments, span)
            }
            "channel_type" => {
                let value = self.type_in(node, "value");
                self.builtin_type(CHANNEL, vec![value], span)
            }
            "function_type" => self.function_type(node),
            "interface_type" if node.children().next().is_none() => Type::Any,
            "struct_type" | "interface_type" => {
                let class = self.builder.facts.classes.push(Class::default());
                self.fill_class(class, node);
                Type::Record(class)
            }
            "type_elem" | "type_constraint" => Type::AnyOf(node.children().map(|option| self.ty(option)).collect()),
            _ if matches!(self.undeclared(node), Some("any" | "comparable")) => Type::Any,
            _ => match subscription(node) {
                Some((generic, arguments)) => {
                    let arguments = arguments.into_iter().map(|argument| self.ty(argument)).collect();
                    self.instantiated(unwrapped(generic), arguments)
                }
                None => self.path(node).map_or(Type::Any, |path| Type::Named { path, arguments: Vec::new() }),
            },
        }
    }

    fn builtin_type(&mut self, name: &str, arguments: Vec<TypeId>, span: Span) -> Type {
        let root = TypeRoot::Global(self.builder.name(name));
        Type::Named { path: TypePath { root, members: Vec::new(), span }, arguments }
    }

    pub(super) fn path(&mut self, node: Node<'_>) -> Option<TypePath> {
        let (root, member) = selection(node).map_or((node, None), |(root, member)| (root, Some(member)));
        let root = match self.binding_of(root) {
            Some(binding) if matches!(binding.kind, Kind::Type | Kind::Package) => TypeRoot::Variable(binding.variable),
            _ => TypeRoot::Global(self.builder.name(self.undeclared(root)?)),
        };
        let members = member.into_iter().map(|member| self.builder.name(self.text(member))).collect();
        Some(TypePath { root, members, span: node.span() })
    }

    /// The standard library's generic types also get a built-in one, which knows their arguments.
    fn instantiated(&mut self, generic: Node<'a>, arguments: Vec<TypeId>) -> Type {
        let Some(path) = self.path(generic) else { return Type::Any };
        let package = match path.root {
            TypeRoot::Variable(variable) => self.import_paths.get(&variable),
            _ => None,
        };
        let names = &self.builder.facts.names;
        let builtin = match package.zip(path.members.first()).map(|(&package, &name)| (&names[package], &names[name])) {
            Some(("iter", "Seq")) => ITERABLE,
            Some(("iter", "Seq2")) => MAP,
            Some(("sync/atomic", "Pointer")) => ATOMIC_POINTER,
            _ => return Type::Named { path, arguments },
        };
        let builtin = self.builtin_type(builtin, arguments.clone(), generic.span());
        Type::AnyOf(vec![self.add_type(Type::Named { path, arguments }), self.add_type(builtin)])
    }

    /// A function that takes a `yield` can also be ranged over.
    fn function_type(&mut self, node: Node<'a>) -> Type {
        let signature = self.signature(node).0;
        let yielded: Vec<TypeId> = match (&*signature.parameters, signature.result) {
            ([Parameter { ty: Some(only), .. }], None) => match &self.builder.facts.types[*only] {
                Type::Callable(inner) if inner.result.is_some() => {
                    inner.parameters.iter().flat_map(|it| it.ty).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        let collection = match yielded.len() {
            1 => self.builtin_type(ITERABLE, yielded, node.span()),
            2 => self.builtin_type(MAP, yielded, node.span()),
            _ => return Type::Callable(signature),
        };
        Type::AnyOf(vec![self.add_type(Type::Callable(signature)), self.add_type(collection)])
    }

    /// Also returns the parameters and the results as written.
    pub(super) fn signature(&mut self, node: Node<'a>) -> (Signature, Vec<Written<'a>>, Vec<Written<'a>>) {
        let inputs = self.parameter_list(items(node, "parameters"));
        let results = match node.field("result") {
            Some(list) if list.kind() == "parameter_list" => self.parameter_list(list.children()),
            Some(only) => {
                let ty = self.ty(only);
                vec![Written { name: None, type_node: Some(only), ty, is_variadic: false, span: only.span() }]
            }
            None => Vec::new(),
        };
        let parameters = inputs.iter().map(|written| Parameter {
            name: written.name.map(|name| self.builder.name(self.text(name))),
            kind: if written.is_variadic { ParameterKind::Rest } else { ParameterKind::Positional },
            is_optional: false,
            ty: Some(written.ty),
            span: written.span,
        });
        let parameters = parameters.collect();
        let result = match &*results {
            [] => None,
            [only] => Some(only.ty),
            several => Some(self.add_type(Type::Tuple(several.iter().map(|result| result.ty).collect()))),
        };
        (Signature { type_parameters: Vec::new(), parameters, result }, inputs, results)
    }

    fn parameter_list(&mut self, declarations: impl Iterator<Item = Node<'a>>) -> Vec<Written<'a>> {
        let mut list = Vec::new();
        for declaration in declarations.filter(|declaration| !declaration.is_error()) {
            let unnamed = Written {
                name: None,
                type_node: declaration.field("type"),
                ty: self.type_in(declaration, "type"),
                is_variadic: declaration.kind() == "variadic_parameter_declaration",
                span: declaration.span(),
            };
            let before = list.len();
            list.extend(names(declaration).map(|name| Written { name: Some(name), span: name.span(), ..unnamed }));
            if list.len() == before {
                list.push(unnamed);
            }
        }
        list
    }

    /// Whether this file shows an expression to be a type.
    pub(super) fn is_type(&self, mut node: Node<'_>) -> bool {
        loop {
            node = unwrapped(node);
            match pointee(node).or_else(|| subscription(node).map(|(generic, _)| generic)) {
                Some(inner) => node = inner,
                None => break,
            }
        }
        is_type_literal(node)
            || self.kind_of(node) == Some(Kind::Type)
            || self.undeclared(node).is_some_and(prelude::is_type)
    }

    /// Whether an expression could be a type that another file or package declares.
    pub(super) fn may_be_type(&self, node: Node<'_>) -> bool {
        let node = unwrapped(node);
        let node = pointee(node).map_or(node, unwrapped);
        let node = subscription(node).map_or(node, |(generic, _)| generic);
        match selection(node) {
            Some((root, _)) => self.kind_of(root) == Some(Kind::Package),
            None => is_name(node) && self.undeclared(node).is_some(),
        }
    }

    pub(super) fn layout(&self, mut ty: TypeId) -> Layout {
        let facts = &self.builder.facts;
        for _ in 0..MAX_TYPE_DEPTH {
            let (path, arguments) = match &facts.types[ty] {
                Type::Record(class) => return Layout::Struct(*class),
                Type::Named { path, arguments } => (path, arguments),
                _ => break,
            };
            match (path.root, arguments.as_slice()) {
                (TypeRoot::Global(name), &[element]) if &facts.names[name] == SLICE => return Layout::List(element),
                (TypeRoot::Global(name), &[key, value]) if &facts.names[name] == MAP => return Layout::Map(key, value),
                (TypeRoot::Variable(variable), _) if let Some(&next) = self.underlying.get(&variable) => ty = next,
                _ => break,
            }
        }
        Layout::Unknown
    }
}
