//! Interfaces, aliases and object types.

use oxc_ast::ast::{self, TSMethodSignatureKind, TSSignature};

use super::declarations::Container;
use super::docs::Doc;
use super::functions::Written;
use super::naming::{Naming, Role};
use super::scopes::Space;
use super::signatures::Header;
use super::types::Primitive;
use super::{Lowerer, span};
use crate::ir::*;

fn method_in<'n, 'a>(member: &'n TSSignature<'a>) -> Option<&'n ast::TSMethodSignature<'a>> {
    match member {
        TSSignature::TSMethodSignature(method) if method.kind == TSMethodSignatureKind::Method => Some(method),
        _ => None,
    }
}

fn is_overload_of(first: &TSSignature<'_>, next: &TSSignature<'_>) -> bool {
    let both = method_in(first).zip(method_in(next));
    both.is_some_and(|(first, next)| first.key.name().is_some_and(|name| next.key.name() == Some(name)))
}

fn written<'n, 'a>(method: &'n ast::TSMethodSignature<'a>) -> Written<'n, 'a> {
    Written::declaration(Header {
        type_parameters: method.type_parameters.as_deref(),
        this: None,
        parameters: &method.params,
        result: method.return_type.as_deref(),
    })
}

impl Lowerer<'_> {
    pub(super) fn type_alias(
        &mut self,
        alias: &ast::TSTypeAliasDeclaration<'_>,
        statement: Span,
        container: Container,
    ) {
        let naming = self.naming_of(&alias.id, statement).qualified(container.qualifier());
        let definition = self.define(naming, DefinitionKind::Type);
        let variable = self.declare(&alias.id.name, &[Space::Type]);
        self.scoped(|this| {
            let parameters = this.type_parameters(alias.type_parameters.as_deref(), &Doc::default());
            let ty = this.written_type(&alias.type_annotation);
            if let (ast::TSType::TSTypeLiteral(literal), &Type::Record(record)) =
                (&alias.type_annotation, &this.builder.facts.types[ty])
            {
                this.declare_properties(definition, Some(record), &literal.members);
            }
            this.declare_type(variable, TypeMeaning::Alias { definition: Some(definition), parameters, ty });
        });
    }

    pub(super) fn interface(
        &mut self,
        written: &ast::TSInterfaceDeclaration<'_>,
        statement: Span,
        container: Container,
    ) {
        let naming = self.naming_of(&written.id, statement).qualified(container.qualifier());
        let definition = self.define(naming, DefinitionKind::Type);
        self.declare_properties(definition, None, &written.body.body);
        let variable = self.declare(&written.id.name, &[Space::Type]);
        self.scoped(|this| {
            let type_parameters = this.type_parameters(written.type_parameters.as_deref(), &Doc::default());
            let bases = written.extends.iter();
            let supertypes = bases.map(|it| this.type_reference(&it.type_name, it.type_arguments.as_deref())).collect();
            let class = Class { definition: Some(definition), type_parameters, supertypes, ..Class::default() };
            let class = this.builder.facts.classes.push(class);
            this.declare_type(variable, TypeMeaning::Class(class));
            for run in written.body.body.chunk_by(is_overload_of) {
                match method_in(&run[run.len() - 1]) {
                    Some(last) => this.interface_method(class, last, run),
                    None => this.type_member(class, &run[0]),
                }
            }
        });
    }

    fn declare_properties(&mut self, owner: DefinitionId, record: Option<ClassId>, members: &[TSSignature<'_>]) {
        for member in members {
            if let TSSignature::TSPropertySignature(property) = member {
                let name = self.key_name(&property.key);
                self.builder.declare_field_of(owner, record, name, span(member), span(&property.key));
            }
        }
    }

    fn interface_method(&mut self, class: ClassId, last: &ast::TSMethodSignature<'_>, run: &[TSSignature<'_>]) {
        let extent = Span::new(span(&run[0]).start, last.span.end);
        let name_span = method_in(&run[0]).map_or(extent, |first| span(&first.key));
        let naming = Naming::new(self.key_name(&last.key), name_span, extent, Role::Property);
        let function = self.function(written(last), naming, Receiver::Instance(class));
        self.add_overloads(function, run.iter().filter_map(method_in).map(written));
        self.add_member(class, naming.name, MemberKind::Method(function), false);
    }

    /// Its methods are fields that hold functions, since an anonymous type has no chunk to own them.
    pub(super) fn record_type(&mut self, members: &[TSSignature<'_>]) -> TypeId {
        if members.is_empty() {
            return self.primitive(Primitive::Any);
        }
        let class = self.builder.facts.classes.push(Class::default());
        members.iter().for_each(|member| self.type_member(class, member));
        self.add_type(Type::Record(class))
    }

    fn type_member(&mut self, class: ClassId, member: &TSSignature<'_>) {
        let (key, ty) = match member {
            TSSignature::TSPropertySignature(it) => (&it.key, self.annotation(it.type_annotation.as_deref())),
            TSSignature::TSMethodSignature(it) => match it.kind {
                TSMethodSignatureKind::Get => (&it.key, self.annotation(it.return_type.as_deref())),
                TSMethodSignatureKind::Set => (&it.key, None),
                TSMethodSignatureKind::Method => {
                    (&it.key, Some(self.callable(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref())))
                }
            },
            TSSignature::TSIndexSignature(index) => {
                self.builder.facts.classes[class].element_type = self.annotation(Some(&index.type_annotation));
                return;
            }
            TSSignature::TSCallSignatureDeclaration(it) => {
                let signature =
                    self.bare_signature(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref());
                return self.builder.facts.classes[class].call_signatures.push(signature);
            }
            TSSignature::TSConstructSignatureDeclaration(it) => {
                let signature =
                    self.bare_signature(it.type_parameters.as_deref(), &it.params, it.return_type.as_deref());
                return self.builder.facts.classes[class].call_signatures.push(signature);
            }
        };
        if let Some(ty) = ty {
            let name = self.key_name(key);
            self.add_member(class, name, MemberKind::Field(ty), false);
        }
    }
}
