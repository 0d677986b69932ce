//! Written types.

use super::imports::{is_capitalized, words};
use super::scopes::{Binding, Namespace};
use super::{Lowerer, start_of, with_stack};
use crate::ir::*;
use crate::lang::java::{ARRAY, PRIMITIVES};
use crate::lang::syntax::Node;

/// A [`TypePath`] without a position.
#[derive(Clone)]
pub(super) struct TypeName {
    pub root: TypeRoot,
    pub members: Vec<Name>,
}

impl From<TypeRoot> for TypeName {
    fn from(root: TypeRoot) -> Self {
        Self { root, members: Vec::new() }
    }
}

/// A type as it stands in an overload's symbol: `List[]` for `java.util.List<String>[]`.
pub(super) fn erased_text(ty: Node<'_>) -> String {
    match ty.field("element") {
        Some(element) => erased_text(element) + &"[]".repeat(dimensions(ty)),
        None => words(ty).last().copied().unwrap_or_default().to_owned(),
    }
}

/// How many pairs of brackets follow a type or a declared name.
pub(super) fn dimensions(node: Node<'_>) -> usize {
    node.fields("dimensions").flat_map(Node::parts).filter(|part| part.kind() == "[").count()
}

impl<'a> Lowerer<'a> {
    pub(super) fn ty(&mut self, node: Node<'a>) -> TypeId {
        let at = node.span();
        with_stack(|| match node.kind() {
            "integral_type" | "floating_point_type" | "boolean_type" => self.primitive(node.text()),
            "type_identifier" | "scoped_type_identifier" | "identifier" | "generic_type" => {
                let arguments = self.type_arguments(node.child("type_arguments"));
                let name = self.type_name(&words(node), at);
                self.named_type(name, arguments, at)
            }
            "array_type" if let Some(element) = node.field("element") => {
                let element = self.ty(element);
                self.with_dimensions(element, node)
            }
            "annotated_type" | "wildcard" => match node.children().last() {
                Some(inner) if !inner.kind().ends_with("annotation") => self.ty(inner),
                _ => self.language_type("Object", Vec::new(), at),
            },
            "void_type" => self.add_type(Type::Nothing),
            _ => self.add_type(Type::Any),
        })
    }

    /// The type of what `declarator` names, unless it is left to be inferred.
    pub(super) fn declared_type(&mut self, written: Option<Node<'a>>, declarator: Node<'a>) -> Option<TypeId> {
        // `val` is Lombok's.
        let element = self.ty(written.filter(|written| !matches!(written.text(), "var" | "val"))?);
        Some(self.with_dimensions(element, declarator))
    }

    pub(super) fn with_dimensions(&mut self, element: TypeId, node: Node<'a>) -> TypeId {
        (0..dimensions(node)).fold(element, |inner, _| self.array_of(inner, node.span()))
    }

    pub(super) fn array_of(&mut self, element: TypeId, at: Span) -> TypeId {
        let root = TypeRoot::Global(self.builder.name(ARRAY));
        self.named_type(root.into(), vec![element], at)
    }

    pub(super) fn type_arguments(&mut self, list: Option<Node<'a>>) -> Vec<TypeId> {
        list.into_iter().flat_map(Node::children).map(|argument| self.ty(argument)).collect()
    }

    pub(super) fn primitive(&mut self, name: &'a str) -> TypeId {
        if let Some(&ty) = self.primitives.get(name) {
            return ty;
        }
        let root = TypeRoot::Global(self.builder.name(name));
        let ty = self.named_type(root.into(), Vec::new(), Span::default());
        self.primitives.insert(name, ty);
        ty
    }

    /// A class of `java.lang` that the code implies without naming it.
    pub(super) fn language_type(&mut self, name: &'a str, arguments: Vec<TypeId>, at: Span) -> TypeId {
        let name = self.type_name(&[name], at);
        self.named_type(name, arguments, start_of(at))
    }

    pub(super) fn type_name(&mut self, words: &[&'a str], at: Span) -> TypeName {
        let (&first, rest) = words.split_first().unwrap_or((&"", &[]));
        let outermost = match self.scopes.get(Namespace::Type, first) {
            Some(Binding::Type(name)) => name.clone(),
            _ if rest.is_empty() || is_capitalized(first) => TypeRoot::Global(self.builder.name(first)).into(),
            _ => return self.qualified_type(words, at),
        };
        self.nested_type(outermost, rest)
    }

    pub(super) fn nested_type(&mut self, mut outer: TypeName, words: &[&str]) -> TypeName {
        outer.members.extend(words.iter().map(|word| self.builder.name(word)));
        outer
    }

    pub(super) fn named_type(&mut self, name: TypeName, arguments: Vec<TypeId>, span: Span) -> TypeId {
        self.add_type(Type::Named { path: TypePath { root: name.root, members: name.members, span }, arguments })
    }

    pub(super) fn variable_type(&mut self, variable: VariableId, arguments: Vec<TypeId>, at: Span) -> TypeId {
        self.named_type(TypeRoot::Variable(variable).into(), arguments, start_of(at))
    }

    pub(super) fn add_type(&mut self, ty: Type) -> TypeId {
        self.builder.facts.types.push(ty)
    }

    pub(super) fn declare_type(&mut self, variable: VariableId, meaning: TypeMeaning) {
        self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
    }

    /// The class itself, as a value.
    pub(super) fn class_value(&mut self, name: &TypeName, at: Span) -> ValueId {
        let root = match name.root {
            TypeRoot::Variable(variable) => self.builder.load(variable, at),
            TypeRoot::Global(name) => self.builder.emit(Op::Global(name), at),
            TypeRoot::Import(import) => self.builder.emit(Op::Import(import), at),
        };
        name.members.iter().fold(root, |object, &name| self.builder.emit(Op::ReadField { object, name }, at))
    }

    pub(super) fn written_class(&mut self, ty: Node<'a>) -> ValueId {
        let name = self.type_name(&words(ty), ty.span());
        self.class_value(&name, ty.span())
    }

    /// Binds a declaration's type parameters in the current scope.
    pub(super) fn type_parameters(&mut self, declaration: Node<'a>) -> Vec<VariableId> {
        let written = declaration.field("type_parameters").into_iter().flat_map(Node::children);
        let declare = |parameter: Node<'a>| {
            let name = parameter.child("type_identifier").map_or("", Node::text);
            let variable = self.builder.variable(name, self.builder.current_function());
            self.bind_type(name, variable);
            variable
        };
        let variables: Vec<VariableId> = written.clone().map(declare).collect();
        for (parameter, &variable) in written.zip(&variables) {
            let bounds = self.type_arguments(parameter.child("type_bound"));
            let bound = match bounds[..] {
                [] => self.language_type("Object", Vec::new(), parameter.span()),
                [only] => only,
                _ => self.add_type(Type::AnyOf(bounds)),
            };
            self.declare_type(variable, TypeMeaning::Parameter { bound: Some(bound) });
        }
        variables
    }

    /// Primitives are classes that extend what they widen to, so overloads treat them as any other.
    pub(super) fn declare_primitives(&mut self) {
        for (position, (name, wider)) in (0..).zip(PRIMITIVES) {
            let at = Span::new(position, position);
            let definition = self.builder.define(name, DefinitionKind::Class, at, at);
            let supertypes = wider.map(|wider| self.primitive(wider)).into_iter().collect();
            let class = Class { definition: Some(definition), supertypes, ..Class::default() };
            let class = self.builder.facts.classes.push(class);
            let variable = self.class_variable(name, class);
            self.export(name, variable, Visibility::Public, at);
        }
    }
}
