//! Types as they are written, and type parameters.

use ra_ap_parser::SyntaxKind::*;

use super::paths::{Segment, span_of};
use super::{Binding, Lowerer, Space};
use crate::ir::*;
use crate::lang::rust::builtins::{Builtin, NUMBERS};
use crate::lang::rust::tree::Node;

/// Deeper than this, a type says nothing.
const MAX_TYPE_DEPTH: u32 = 32;

/// The traits that say nothing about a value's methods.
const MARKERS: [&str; 7] = ["Send", "Sync", "Sized", "Copy", "Clone", "Debug", "Unpin"];

/// The type arguments of a segment, with those given by name: `Item = T`.
fn arguments_of(segment: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    segment.child(GENERIC_ARG_LIST).into_iter().flat_map(Node::children).filter_map(Node::ty)
}

pub(super) fn bounds_of(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.listed(TYPE_BOUND_LIST, TYPE_BOUND).filter_map(Node::ty)
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_type(&mut self, ty: Type) -> TypeId {
        self.builder.facts.types.push(ty)
    }

    pub(super) fn optional_type(&mut self, node: Option<Node<'a>>) -> TypeId {
        match node {
            Some(node) => self.ty(node),
            None => self.add_type(Type::Any),
        }
    }

    pub(super) fn ty(&mut self, node: Node<'a>) -> TypeId {
        if self.type_depth == MAX_TYPE_DEPTH {
            return self.add_type(Type::Any);
        }
        self.type_depth += 1;
        let ty = match node.kind() {
            REF_TYPE | PTR_TYPE | PAREN_TYPE | FOR_TYPE => self.optional_type(node.ty()),
            ARRAY_TYPE | SLICE_TYPE => {
                let element = self.optional_type(node.ty());
                self.prelude_type("Vec", vec![element], node.span())
            }
            TUPLE_TYPE => {
                let items: Vec<TypeId> = node.types().map(|item| self.ty(item)).collect();
                self.add_type(if items.is_empty() { Type::Nothing } else { Type::Tuple(items) })
            }
            DYN_TRAIT_TYPE | IMPL_TRAIT_TYPE => self.bounded_by(bounds_of(node)),
            FN_PTR_TYPE => self.callable(node.listed(PARAM_LIST, PARAM), node),
            PATH_TYPE => self.path_type(&self.path_in(node)),
            _ => self.add_type(Type::Any),
        };
        self.type_depth -= 1;
        ty
    }

    pub(super) fn prelude_type(&mut self, name: &str, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let root = TypeRoot::Global(self.builder.name(name));
        self.add_type(Type::Named { path: TypePath { root, members: Vec::new(), span }, arguments })
    }

    pub(super) fn bounded_by(&mut self, bounds: impl Iterator<Item = Node<'a>>) -> TypeId {
        let telling: Vec<Node<'a>> = bounds.filter(|&bound| !MARKERS.contains(&self.text(bound))).collect();
        match *telling.into_iter().map(|bound| self.ty(bound)).collect::<Vec<_>>() {
            [only] => only,
            ref several => self.add_type(Type::AnyOf(several.to_vec())),
        }
    }

    fn callable(&mut self, inputs: impl Iterator<Item = Node<'a>>, holder: Node<'a>) -> TypeId {
        let parameter = |input: Node<'a>| Parameter {
            name: None,
            kind: ParameterKind::Positional,
            is_optional: false,
            ty: input.ty().map(|ty| self.ty(ty)),
            span: input.span(),
        };
        let parameters = inputs.map(parameter).collect();
        let result = holder.child(RET_TYPE).and_then(Node::ty).map(|ty| self.ty(ty));
        self.add_type(Type::Callable(Signature { type_parameters: Vec::new(), parameters, result }))
    }

    pub(super) fn path_type(&mut self, path: &[Segment<'a>]) -> TypeId {
        let Some((first, last)) = path.first().zip(path.last()) else { return self.add_type(Type::Any) };
        match (self.lookup(Space::Types, first.name), self.owner.filter(|_| first.name == "Self"), path.len()) {
            (_, Some(owner), 1) => return owner.ty,
            (_, Some(owner), _) => return self.optional_type(self.associated_type(owner.node, last.name)),
            (Some(Binding::Parameter(_, Some(function))), _, 1) => return self.ty(function),
            (Some(Binding::Parameter(..)), _, 2..) => return self.add_type(Type::Any),
            _ if first.node.has(TYPE_ANCHOR) => {
                let anchored = first.node.child(TYPE_ANCHOR).and_then(Node::ty).filter(|_| path.len() == 1);
                return self.optional_type(anchored);
            }
            _ => {}
        }
        let builtin = self.builtin(path);
        if builtin == Some(Builtin::Function) {
            return self.callable(last.node.listed(PARENTHESIZED_ARG_LIST, TYPE_ARG), last.node);
        }
        // `SmallVec<[T; 4]>` holds `T`.
        let unpacked =
            |ty: Node<'a>| ty.ty().filter(|_| ty.kind() == ARRAY_TYPE && last.name == "SmallVec").unwrap_or(ty);
        let arguments: Vec<TypeId> = arguments_of(last.node).map(|argument| self.ty(unpacked(argument))).collect();
        let inner_path = arguments_of(last.node).next().map(|inner| self.path_in(inner)).unwrap_or_default();
        match (builtin, arguments.first().copied()) {
            // Rules know an extractor by its name, also where the request may lack it.
            (_, Some(_))
                if matches!(last.name, "Option" | "Result")
                    && self.builtin(&inner_path) == Some(Builtin::Extractor) =>
            {
                let both =
                    [self.prelude_type(last.name, arguments, span_of(path)), self.named_type(&inner_path, Vec::new())];
                self.add_type(Type::AnyOf(both.to_vec()))
            }
            (Some(Builtin::Class(name)), _) => self.prelude_type(name, arguments, span_of(path)),
            (Some(Builtin::Pointer), Some(inner)) => inner,
            (Some(Builtin::Extractor), Some(inner)) => {
                let outer = self.named_type(path, arguments);
                self.add_type(Type::AnyOf(vec![inner, outer]))
            }
            _ => self.named_type(path, arguments),
        }
    }

    /// What an `impl` or `trait` says that one of its associated types is.
    pub(super) fn associated_type(&self, owner: Node<'a>, name: &str) -> Option<Node<'a>> {
        let alias = owner.listed(ASSOC_ITEM_LIST, TYPE_ALIAS).find(|&alias| self.name_in(alias) == name)?;
        alias.ty().or_else(|| bounds_of(alias).next())
    }

    /// Whether a type is a number, perhaps inside an extractor such as `Path<u32>`.
    pub(super) fn is_number(&self, ty: Node<'a>) -> bool {
        let path = self.path_in(ty);
        let inner = path.last().and_then(|last| arguments_of(last.node).next());
        let inner = inner.filter(|_| self.builtin(&path) == Some(Builtin::Extractor));
        NUMBERS.contains(&self.text(inner.unwrap_or(ty)))
    }

    /// Brings an item's type parameters into the current scope, with their bounds.
    pub(super) fn type_parameters(&mut self, item: Node<'a>) -> Vec<VariableId> {
        let mut declared = Vec::new();
        for parameter in item.listed(GENERIC_PARAM_LIST, TYPE_PARAM) {
            let name = self.name_in(parameter);
            let clauses =
                item.listed(WHERE_CLAUSE, WHERE_PRED).filter(|it| it.ty().is_some_and(|it| self.text(it) == name));
            let bounds: Vec<Node<'a>> = bounds_of(parameter).chain(clauses.flat_map(bounds_of)).collect();
            let is_function = |bound: &Node<'a>| self.builtin(&self.path_in(*bound)) == Some(Builtin::Function);
            let function = bounds.iter().copied().find(is_function);
            let variable = self.variable(name);
            self.bind(Space::Types, name, Binding::Parameter(variable, function));
            declared.push((variable, bounds));
        }
        let declare = |(variable, bounds): (VariableId, Vec<Node<'a>>)| {
            let bound = (!bounds.is_empty()).then(|| self.bounded_by(bounds.into_iter()));
            self.builder
                .facts
                .type_declarations
                .push(TypeDeclaration { variable, meaning: TypeMeaning::Parameter { bound } });
            variable
        };
        declared.into_iter().map(declare).collect()
    }

    /// The explicit type arguments of a call, unless any is left to inference.
    pub(super) fn type_arguments(&mut self, holder: Node<'a>) -> Vec<TypeId> {
        let is_whole =
            holder.child(GENERIC_ARG_LIST).is_some_and(|list| list.descendants().all(|it| it.kind() != INFER_TYPE));
        arguments_of(holder).filter(|_| is_whole).map(|argument| self.ty(argument)).collect()
    }
}
