//! TypeScript's types.

use oxc_ast::ast::{self, TSLiteral, TSTupleElement, TSType, TSTypeName};

use super::docs::Doc;
use super::scopes::Space;
use super::signatures::Header;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

#[derive(Clone, Copy)]
pub(super) enum Primitive {
    Any,
    Nothing,
    String,
    Number,
    Boolean,
}

/// Most types that are written are one of these, so a file has each only once.
#[derive(Default)]
pub(super) struct Primitives([Option<TypeId>; 5]);

pub(super) fn type_name_path<'a>(mut name: &TSTypeName<'a>) -> Vec<&'a str> {
    let mut path = Vec::new();
    while let TSTypeName::QualifiedName(qualified) = name {
        path.push(qualified.right.name.as_str());
        name = &qualified.left;
    }
    path.push(if let TSTypeName::IdentifierReference(root) = name { root.name.as_str() } else { "this" });
    path.reverse();
    path
}

impl Lowerer<'_> {
    pub(super) fn add_type(&mut self, ty: Type) -> TypeId {
        self.builder.facts.types.push(ty)
    }

    pub(super) fn declare_type(&mut self, variable: VariableId, meaning: TypeMeaning) {
        self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
    }

    pub(super) fn primitive(&mut self, primitive: Primitive) -> TypeId {
        let ty = self.primitives.0[primitive as usize].unwrap_or_else(|| match primitive {
            Primitive::Any => self.add_type(Type::Any),
            Primitive::Nothing => self.add_type(Type::Nothing),
            Primitive::String => self.builtin_type("String", Vec::new()),
            Primitive::Number => self.builtin_type("Number", Vec::new()),
            Primitive::Boolean => self.builtin_type("Boolean", Vec::new()),
        });
        *self.primitives.0[primitive as usize].insert(ty)
    }

    /// A type of the prelude, whatever the file has declared under its name.
    pub(super) fn builtin_type(&mut self, name: &str, arguments: Vec<TypeId>) -> TypeId {
        let root = TypeRoot::Global(self.builder.name(name));
        self.add_type(Type::Named { path: TypePath { root, members: Vec::new(), span: Span::default() }, arguments })
    }

    pub(super) fn any_of(&mut self, mut types: Vec<TypeId>) -> TypeId {
        types.retain(|&ty| self.builder.facts.types[ty] != Type::Nothing);
        types.sort_unstable();
        types.dedup();
        match *types {
            [] => self.primitive(Primitive::Nothing),
            [only] => only,
            _ => self.add_type(Type::AnyOf(types)),
        }
    }

    /// What a rest parameter with this type collects.
    pub(super) fn item_type(&mut self, list: TypeId) -> Option<TypeId> {
        match &self.builder.facts.types[list] {
            Type::Named { arguments, .. } if arguments.len() == 1 => Some(arguments[0]),
            Type::Tuple(items) => Some(self.any_of(items.clone())),
            _ => None,
        }
    }

    pub(super) fn annotation(&mut self, annotation: Option<&ast::TSTypeAnnotation<'_>>) -> Option<TypeId> {
        annotation.map(|annotation| self.written_type(&annotation.type_annotation))
    }

    pub(super) fn type_arguments(&mut self, written: Option<&ast::TSTypeParameterInstantiation<'_>>) -> Vec<TypeId> {
        written.map(|written| self.written_types(&written.params)).unwrap_or_default()
    }

    fn written_types(&mut self, types: &[TSType<'_>]) -> Vec<TypeId> {
        types.iter().map(|ty| self.written_type(ty)).collect()
    }

    pub(super) fn written_type(&mut self, ty: &TSType<'_>) -> TypeId {
        let primitive = match ty {
            TSType::TSStringKeyword(_) => Primitive::String,
            TSType::TSNumberKeyword(_) | TSType::TSBigIntKeyword(_) => Primitive::Number,
            TSType::TSBooleanKeyword(_) => Primitive::Boolean,
            TSType::TSNeverKeyword(_)
            | TSType::TSNullKeyword(_)
            | TSType::TSUndefinedKeyword(_)
            | TSType::TSVoidKeyword(_) => Primitive::Nothing,
            TSType::TSLiteralType(literal) => match literal.literal {
                TSLiteral::StringLiteral(_) | TSLiteral::TemplateLiteral(_) => Primitive::String,
                TSLiteral::BooleanLiteral(_) => Primitive::Boolean,
                _ => Primitive::Number,
            },
            _ => return with_stack(|| self.compound_type(ty)),
        };
        self.primitive(primitive)
    }

    fn compound_type(&mut self, ty: &TSType<'_>) -> TypeId {
        match ty {
            TSType::TSTypeReference(it) => self.type_reference(&it.type_name, it.type_arguments.as_deref()),
            TSType::TSUnionType(union) => self.written_any_of(&union.types),
            TSType::TSIntersectionType(intersection) => self.written_any_of(&intersection.types),
            TSType::TSArrayType(array) => {
                let item = self.written_type(&array.element_type);
                self.builtin_type("Array", vec![item])
            }
            TSType::TSTupleType(tuple) => {
                let items = tuple.element_types.iter().map(|item| self.tuple_item(item)).collect();
                self.add_type(Type::Tuple(items))
            }
            TSType::TSNamedTupleMember(named) => self.tuple_item(&named.element_type),
            TSType::TSFunctionType(it) => {
                self.callable(it.type_parameters.as_deref(), &it.params, Some(&it.return_type))
            }
            TSType::TSConstructorType(it) => {
                self.callable(it.type_parameters.as_deref(), &it.params, Some(&it.return_type))
            }
            TSType::TSTypeLiteral(literal) => self.record_type(&literal.members),
            TSType::TSThisType(_) => self.add_type(Type::Receiver),
            TSType::TSParenthesizedType(inner) => self.written_type(&inner.type_annotation),
            TSType::JSDocNullableType(inner) => self.written_type(&inner.type_annotation),
            TSType::JSDocNonNullableType(inner) => self.written_type(&inner.type_annotation),
            TSType::TSImportType(import) => {
                let (path, arguments) =
                    (self.import_path(import), self.type_arguments(import.type_arguments.as_deref()));
                self.add_type(Type::Named { path, arguments })
            }
            TSType::TSTypeQuery(query) => {
                let path = match &query.expr_name {
                    ast::TSTypeQueryExprName::TSImportType(import) => self.import_path(import),
                    name => self.type_path(&type_name_path(name.to_ts_type_name()), Space::Value, span(name)),
                };
                self.add_type(Type::OfValue(path))
            }
            _ => self.computed_type(ty),
        }
    }

    /// Types that the compiler works out. Their parts are lowered even where unused, for the usages.
    fn computed_type(&mut self, ty: &TSType<'_>) -> TypeId {
        match ty {
            TSType::TSTypeOperatorType(operation) => {
                let operand = self.written_type(&operation.type_annotation);
                let is_keys = operation.operator == ast::TSTypeOperatorOperator::Keyof;
                if is_keys { self.primitive(Primitive::String) } else { operand }
            }
            TSType::TSIndexedAccessType(access) => {
                let owner = self.written_type(&access.object_type);
                match &access.index_type {
                    TSType::TSLiteralType(key) if let TSLiteral::StringLiteral(key) = &key.literal => {
                        let name = self.builder.name(&key.value);
                        self.add_type(Type::Member { owner, name })
                    }
                    other => self.only_used(other, Primitive::Any),
                }
            }
            TSType::TSConditionalType(conditional) => self.scoped(|this| {
                this.written_type(&conditional.check_type);
                this.written_type(&conditional.extends_type);
                let branches = [&conditional.true_type, &conditional.false_type].map(|it| this.written_type(it));
                this.any_of(branches.to_vec())
            }),
            TSType::TSInferType(inferred) => {
                let variable = self.declare(&inferred.type_parameter.name.name, &[Space::Type]);
                let bound = inferred.type_parameter.constraint.as_ref().map(|bound| self.written_type(bound));
                self.declare_type(variable, TypeMeaning::Parameter { bound });
                self.primitive(Primitive::Any)
            }
            TSType::TSMappedType(mapped) => self.scoped(|this| this.mapped_type(mapped)),
            TSType::TSTemplateLiteralType(template) => {
                self.written_types(&template.types);
                self.primitive(Primitive::String)
            }
            TSType::TSTypePredicate(predicate) => match self.annotation(predicate.type_annotation.as_deref()) {
                Some(proven) if !predicate.asserts => self.add_type(Type::Guard(proven)),
                _ => self.primitive(Primitive::Nothing),
            },
            _ => self.primitive(Primitive::Any),
        }
    }

    fn only_used(&mut self, ty: &TSType<'_>, instead: Primitive) -> TypeId {
        self.written_type(ty);
        self.primitive(instead)
    }

    fn written_any_of(&mut self, types: &[TSType<'_>]) -> TypeId {
        let types = self.written_types(types);
        self.any_of(types)
    }

    fn tuple_item(&mut self, item: &TSTupleElement<'_>) -> TypeId {
        match item {
            TSTupleElement::TSOptionalType(optional) => self.written_type(&optional.type_annotation),
            TSTupleElement::TSRestType(rest) => {
                let list = self.written_type(&rest.type_annotation);
                self.item_type(list).unwrap_or_else(|| self.primitive(Primitive::Any))
            }
            _ => self.written_type(item.to_ts_type()),
        }
    }

    /// `{ [K in keyof T]: T[K] }` is `T` again. Any other is a table of its values.
    fn mapped_type(&mut self, mapped: &ast::TSMappedType<'_>) -> TypeId {
        let key = self.declare(&mapped.key.name, &[Space::Type]);
        self.declare_type(key, TypeMeaning::Parameter { bound: None });
        self.written_type(&mapped.constraint);
        match (&mapped.constraint, &mapped.type_annotation) {
            (TSType::TSTypeOperatorType(_), Some(TSType::TSIndexedAccessType(it))) => {
                self.written_type(&it.object_type)
            }
            (_, value) => {
                let element_type = value.as_ref().map(|value| self.written_type(value));
                let class = self.builder.facts.classes.push(Class { element_type, ..Class::default() });
                self.add_type(Type::Record(class))
            }
        }
    }

    pub(super) fn callable(
        &mut self,
        type_parameters: Option<&ast::TSTypeParameterDeclaration<'_>>,
        parameters: &ast::FormalParameters<'_>,
        result: Option<&ast::TSTypeAnnotation<'_>>,
    ) -> TypeId {
        let signature = self.bare_signature(type_parameters, parameters, result);
        self.add_type(Type::Callable(signature))
    }

    pub(super) fn bare_signature(
        &mut self,
        type_parameters: Option<&ast::TSTypeParameterDeclaration<'_>>,
        parameters: &ast::FormalParameters<'_>,
        result: Option<&ast::TSTypeAnnotation<'_>>,
    ) -> Signature {
        self.scoped(|this| this.signature(Header { type_parameters, this: None, parameters, result }, &Doc::default()))
    }

    pub(super) fn type_reference(
        &mut self,
        name: &TSTypeName<'_>,
        arguments: Option<&ast::TSTypeParameterInstantiation<'_>>,
    ) -> TypeId {
        let arguments = self.type_arguments(arguments);
        match name {
            TSTypeName::IdentifierReference(only) => self.named_type(&[&only.name], arguments, span(name)),
            _ => self.named_type(&type_name_path(name), arguments, span(name)),
        }
    }

    pub(super) fn named_type(&mut self, names: &[&str], arguments: Vec<TypeId>, at: Span) -> TypeId {
        let path = self.type_path(names, if names.len() == 1 { Space::Type } else { Space::Namespace }, at);
        match (path.root, names) {
            (TypeRoot::Global(_), ["Object"]) if arguments.len() == 2 => self.builtin_type("Record", arguments),
            (TypeRoot::Global(_), ["Function" | "Object"]) => self.primitive(Primitive::Any),
            _ => self.add_type(Type::Named { path, arguments }),
        }
    }

    pub(super) fn type_path(&mut self, names: &[&str], space: Space, span: Span) -> TypePath {
        let root = self.builder.name(names[0]);
        // In JavaScript, any variable that holds a class or a module can be named in a type.
        let as_value = || self.lookup_name(root, Space::Value).filter(|_| !self.is_typescript);
        let root = self.lookup_name(root, space).or_else(as_value).map_or(TypeRoot::Global(root), TypeRoot::Variable);
        TypePath { root, members: names[1..].iter().map(|name| self.builder.name(name)).collect(), span }
    }

    fn import_path(&mut self, import: &ast::TSImportType<'_>) -> TypePath {
        let (mut names, mut qualifier) = (Vec::new(), import.qualifier.as_ref());
        while let Some(part) = qualifier {
            let (name, rest) = match part {
                ast::TSImportTypeQualifier::Identifier(only) => (only.name, None),
                ast::TSImportTypeQualifier::QualifiedName(qualified) => (qualified.right.name, Some(&qualified.left)),
            };
            names.push(name.as_str());
            qualifier = rest;
        }
        names.reverse();
        self.imported_path(&import.source.value, &names, span(import))
    }

    /// `import("specifier").a.b`.
    pub(super) fn imported_path(&mut self, specifier: &str, names: &[&str], span: Span) -> TypePath {
        let item = names.first().map_or(ImportItem::Module, |name| self.named_item(name));
        let import = self.add_import(specifier, item, None, span);
        self.mark_types_from(import, true);
        let root = TypeRoot::Import(import);
        TypePath { root, members: names.iter().skip(1).map(|name| self.builder.name(name)).collect(), span }
    }
}
