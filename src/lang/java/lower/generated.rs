//! The members that the compiler writes for records and enums.

use super::classes::{Declared, Field, Frame, Kind};
use super::functions::{method_name, parameter_types, parameters_of};
use super::scopes::{Binding, Namespace};
use super::{Lowerer, start_of};
use crate::ir::*;
use crate::lang::java::CONSTRUCTOR;
use crate::lang::syntax::Node;

pub(super) fn declares(declared: &Declared<'_>, name: &str, parameters: usize) -> bool {
    let is_it = |&member: &Node<'_>| method_name(member) == Some(name) && parameters_of(member).count() == parameters;
    declared.members.iter().any(is_it)
}

impl<'a> Lowerer<'a> {
    pub(super) fn generated_members(&mut self, declared: &Declared<'a>, fields: &[Field<'a>]) {
        match declared.kind {
            Kind::Record => self.record_members(declared, fields),
            Kind::Enum => self.enum_members(),
            Kind::Class | Kind::Interface | Kind::Anonymous => {}
        }
        self.lombok_members(declared, fields);
    }

    fn record_members(&mut self, record: &Declared<'a>, fields: &[Field<'a>]) {
        let components: Vec<Field<'a>> = fields.iter().copied().filter(|field| !field.is_static).collect();
        let depth = self.frames.len() - 1;
        for field in components.iter().filter(|field| !declares(record, field.name, 0)) {
            let chunk =
                self.builder.define(field.name, DefinitionKind::Method, field.declaration.span(), field.name_span);
            self.getter(field.name, chunk, field);
            self.scopes.bind(Namespace::Method, field.name, Binding::Member { depth, is_static: false });
        }
        let canonical = parameter_types(record.node);
        let is_canonical = |&member: &Node<'a>| {
            member.kind() == "compact_constructor_declaration"
                || (member.kind() == "constructor_declaration" && parameter_types(member) == canonical)
        };
        if !record.members.iter().any(is_canonical) {
            let constructor = self.constructor_of(&components);
            if components.last().is_some_and(|last| last.declaration.kind() == "spread_parameter") {
                self.builder.facts.functions[constructor].signature.parameters = self.parameters(record.node);
            }
        }
    }

    fn enum_members(&mut self) {
        let Frame { definition, name_span, .. } = *self.frame();
        let (depth, at) = (self.frames.len() - 1, start_of(name_span));
        let (own, string) = (self.own_type(at), self.language_type("String", Vec::new(), at));
        let all = self.array_of(own, at);
        for (name, parameters, result) in [("values", &[][..], all), ("valueOf", &[("name", string)], own)] {
            let function = self.add_method(name, definition, true);
            // The result is one of the constants whatever the argument, and a body says so.
            self.generate(function, parameters, Some(result), at, |_, _| None);
            self.scopes.bind(Namespace::Method, name, Binding::Member { depth, is_static: true });
        }
    }

    /// Gives a function its signature and body. `lower` gets the parameters and gives the result.
    pub(super) fn generate(
        &mut self,
        function: FunctionId,
        parameters: &[(&str, TypeId)],
        result: Option<TypeId>,
        at: Span,
        lower: impl FnOnce(&mut Self, &[ValueId]) -> Option<ValueId>,
    ) {
        let parameter = |&(name, ty): &(&str, TypeId)| Parameter {
            name: Some(self.builder.name(name)),
            kind: ParameterKind::Positional,
            is_optional: false,
            ty: Some(ty),
            span: at,
        };
        let signature =
            Signature { type_parameters: Vec::new(), parameters: parameters.iter().map(parameter).collect(), result };
        self.builder.facts.functions[function].signature = signature;
        self.member_body(function, at, |this| {
            let values: Vec<ValueId> =
                (0..parameters.len() as u32).map(|index| this.builder.emit(Op::Parameter(index), at)).collect();
            let returned = lower(this, &values);
            this.builder.return_value(returned, at);
        });
    }

    pub(super) fn getter(&mut self, name: &str, definition: DefinitionId, field: &Field<'a>) {
        let function = self.add_method(name, definition, field.is_static);
        let at = self.builder.facts.definitions[definition].name_span;
        self.generate(function, &[], Some(field.ty), at, |this, _| {
            let owner = this.owner_at(this.frames.len() - 1, field.is_static, at);
            Some(this.builder.read_field(owner, field.name, at))
        });
    }

    /// A constructor that takes a value for each of the fields.
    pub(super) fn constructor_of(&mut self, fields: &[Field<'a>]) -> FunctionId {
        let Frame { definition, name_span: at, .. } = *self.frame();
        let function = self.add_method(CONSTRUCTOR, definition, false);
        let parameters: Vec<(&str, TypeId)> = fields.iter().map(|field| (field.name, field.ty)).collect();
        self.generate(function, &parameters, None, at, |this, values| {
            this.call_superclass_constructor(&[], at);
            this.run_initializers(at);
            let object = this.this(at);
            fields
                .iter()
                .zip(values)
                .for_each(|(field, &value)| this.builder.write_field(object, field.name, value, at));
            None
        });
        function
    }
}
