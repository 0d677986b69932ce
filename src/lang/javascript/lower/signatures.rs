//! Signatures, from annotations or from JSDoc.

use oxc_ast::ast;

use super::docs::Doc;
use super::scopes::Space;
use super::{Lowerer, span};
use crate::ir::*;

/// Everything of a function before its body.
#[derive(Clone, Copy)]
pub(super) struct Header<'n, 'a> {
    pub type_parameters: Option<&'n ast::TSTypeParameterDeclaration<'a>>,
    pub this: Option<&'n ast::TSThisParameter<'a>>,
    pub parameters: &'n ast::FormalParameters<'a>,
    pub result: Option<&'n ast::TSTypeAnnotation<'a>>,
}

impl Lowerer<'_> {
    /// Declares the type parameters in the current scope.
    pub(super) fn signature(&mut self, header: Header<'_, '_>, doc: &Doc<'_>) -> Signature {
        let type_parameters = self.type_parameters(header.type_parameters, doc);
        let written = header.parameters;
        let mut parameters = Vec::with_capacity(written.parameters_count());
        for item in &written.items {
            let ty = self.annotation(item.type_annotation.as_deref()).or_else(|| self.documented_type(item.span.start));
            let is_optional = item.optional || item.initializer.is_some();
            parameters.push(self.parameter(&item.pattern, ParameterKind::Positional, is_optional, ty));
        }
        if let Some(rest) = &written.rest {
            let ty = self.annotation(rest.type_annotation.as_deref()).and_then(|list| self.item_type(list));
            parameters.push(self.parameter(&rest.rest.argument, ParameterKind::Rest, true, ty));
        }
        if !doc.is_empty() {
            self.add_documented_types(&mut parameters, doc);
        }
        let result = self.annotation(header.result).or_else(|| self.tagged_type(doc, &["returns", "return"]));
        Signature { type_parameters, parameters, result }
    }

    fn parameter(
        &mut self,
        pattern: &ast::BindingPattern<'_>,
        kind: ParameterKind,
        is_optional: bool,
        ty: Option<TypeId>,
    ) -> Parameter {
        let name = pattern.get_binding_identifier().map(|id| self.builder.name(&id.name));
        Parameter { name, kind, is_optional, ty, span: span(pattern) }
    }

    /// A tag goes with the parameter of its name, or with the pattern in its position.
    fn add_documented_types(&mut self, parameters: &mut [Parameter], doc: &Doc<'_>) {
        for (position, documented) in self.documented_parameters(doc).into_iter().enumerate() {
            let named = parameters.iter().position(|parameter| parameter.name == documented.name);
            let unnamed = parameters.get(position).filter(|parameter| parameter.name.is_none()).map(|_| position);
            let Some(parameter) = named.or(unnamed).map(|at| &mut parameters[at]) else { continue };
            let is_whole_list = parameter.kind == ParameterKind::Rest && documented.kind != ParameterKind::Rest;
            parameter.ty = documented.ty.and_then(|ty| if is_whole_list { self.item_type(ty) } else { Some(ty) });
            parameter.is_optional |= documented.is_optional;
        }
    }

    pub(super) fn receiver_type(&mut self, header: Header<'_, '_>, doc: &Doc<'_>) -> Option<TypeId> {
        match header.this {
            Some(this) => self.annotation(this.type_annotation.as_deref()),
            None => self.tagged_type(doc, &["this"]),
        }
    }

    /// Declares them in the current scope.
    pub(super) fn type_parameters(
        &mut self,
        written: Option<&ast::TSTypeParameterDeclaration<'_>>,
        doc: &Doc<'_>,
    ) -> Vec<VariableId> {
        let Some(written) = written else { return self.documented_type_parameters(doc) };
        let variables: Vec<_> = written.params.iter().map(|it| self.declare(&it.name.name, &[Space::Type])).collect();
        for (parameter, &variable) in written.params.iter().zip(&variables) {
            let [constraint, default] =
                [&parameter.constraint, &parameter.default].map(|ty| ty.as_ref().map(|ty| self.written_type(ty)));
            self.declare_type(variable, TypeMeaning::Parameter { bound: constraint.or(default) });
        }
        variables
    }
}
