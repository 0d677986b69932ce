//! `type` declarations, and the classes that methods belong to.

use super::declarations::specs;
use super::scopes::{Binding, Kind};
use super::types::Layout;
use super::{Lowerer, items, names, pointee, selection, subscription, unwrapped};
use crate::ir::*;
use crate::lang::syntax::Node;

impl<'a> Lowerer<'a> {
    pub(super) fn type_declaration(&mut self, declaration: Node<'a>) {
        for (spec, extent) in specs(declaration) {
            let (Some(name), Some(written)) = (spec.field("name"), spec.field("type")) else { continue };
            let declared = self.binding_of(name).filter(|_| self.is_in_package_scope());
            let variable = declared.unwrap_or_else(|| self.declare(self.text(name), Kind::Type)).variable;
            let written = unwrapped(written);
            let kind = if written.kind() == "struct_type" { DefinitionKind::Class } else { DefinitionKind::Type };
            let definition = self.define(name, kind, extent);
            self.builder.facts.variables[variable].definition = Some(definition);
            let meaning = self.scoped(|this| {
                let parameters = this.type_parameters(spec);
                match spec.kind() {
                    "type_alias" => this.alias(variable, definition, parameters, written),
                    _ => this.defined_type(variable, definition, parameters, written),
                }
            });
            self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
        }
    }

    fn alias(
        &mut self,
        variable: VariableId,
        definition: DefinitionId,
        parameters: Vec<VariableId>,
        written: Node<'a>,
    ) -> TypeMeaning {
        let ty = self.ty(written);
        self.underlying.insert(variable, ty);
        // Other files can only tell a conversion from a call by what the name holds.
        let value = match written.kind() {
            "type_identifier" | "qualified_type"
                if !self.undeclared(written).is_some_and(super::super::prelude::is_type) =>
            {
                self.expression(written)
            }
            _ => {
                let class = Class { role: ClassRole::Closed, supertypes: vec![ty], ..Class::default() };
                let class = self.builder.facts.classes.push(class);
                self.builder.emit(Op::Class { class, bases: Run::default() }, written.span())
            }
        };
        self.builder.store(variable, value, written.span());
        TypeMeaning::Alias { definition: Some(definition), parameters, ty }
    }

    fn defined_type(
        &mut self,
        variable: VariableId,
        definition: DefinitionId,
        type_parameters: Vec<VariableId>,
        written: Node<'a>,
    ) -> TypeMeaning {
        let class =
            Class { definition: Some(definition), type_parameters, role: ClassRole::Closed, ..Class::default() };
        let class = self.builder.facts.classes.push(class);
        let underlying = if matches!(written.kind(), "struct_type" | "interface_type") {
            self.fill_class(class, written);
            self.add_type(Type::Record(class))
        } else {
            let underlying = self.ty(written);
            self.build_on(class, underlying);
            underlying
        };
        self.underlying.insert(variable, underlying);
        self.classes.insert(variable, class);
        let span = self.builder.facts.definitions[definition].name_span;
        let value = self.builder.emit(Op::Class { class, bases: Run::default() }, span);
        self.builder.store(variable, value, span);
        TypeMeaning::Class(class)
    }

    /// Gives a class what its underlying type can do.
    fn build_on(&mut self, class: ClassId, underlying: TypeId) {
        let layout = self.layout(underlying);
        let FileFacts { types, classes, .. } = &mut self.builder.facts;
        let forms = match &types[underlying] {
            Type::AnyOf(forms) => forms.as_slice(),
            _ => std::slice::from_ref(&underlying),
        };
        for &form in forms {
            match &types[form] {
                Type::Callable(signature) => classes[class].call_signatures.push(signature.clone()),
                _ => classes[class].supertypes.push(form),
            }
        }
        // A table of functions is also known by what is put in it.
        if let Layout::List(element) | Layout::Map(_, element) = layout
            && matches!(types[element], Type::Callable(_))
        {
            classes[class].element_type = Some(element);
        }
    }

    pub(super) fn fill_class(&mut self, class: ClassId, written: Node<'a>) {
        if written.kind() == "struct_type" {
            self.builder.facts.classes[class].role = ClassRole::Closed;
            written.children().flat_map(Node::children).for_each(|field| self.field_declaration(class, field));
            return;
        }
        self.builder.facts.classes[class].role = ClassRole::ImplicitInterface;
        for element in written.children() {
            match element.field("name").filter(|_| element.kind() == "method_elem") {
                Some(name) => {
                    let definition = self.define(name, DefinitionKind::Method, element.span());
                    let method = self.builder.declare_function(definition, Receiver::Instance(class));
                    self.builder.facts.functions[method].signature = self.signature(element).0;
                    self.add_member(class, name, MemberKind::Method(method));
                }
                None => {
                    let embedded = self.ty(element);
                    self.builder.facts.classes[class].supertypes.push(embedded);
                }
            }
        }
    }

    fn field_declaration(&mut self, class: ClassId, field: Node<'a>) {
        let Some(written) = field.field("type") else { return };
        let ty = self.ty(written);
        // Fields that share a declaration cannot each span it.
        let is_shared = names(field).nth(1).is_some();
        for name in names(field) {
            self.add_member(class, name, MemberKind::Field(ty));
            let declared = self.builder.name(self.text(name));
            self.builder.declare_field(
                class,
                declared,
                if is_shared { name.span() } else { field.span() },
                name.span(),
            );
        }
        if let Some(tag) = field.field("tag") {
            let tag = self.builder.name(self.text(tag));
            let tagged: Vec<_> = names(field).map(|name| (self.builder.name(self.text(name)), tag)).collect();
            self.builder.facts.classes[class].tags.extend(tagged);
        }
        if field.field("name").is_none() {
            let path = subscription(written).map_or(written, |(generic, _)| generic);
            self.add_member(class, selection(path).map_or(path, |(_, name)| name), MemberKind::Field(ty));
            self.builder.facts.classes[class].supertypes.push(ty);
        }
    }

    pub(super) fn add_member(&mut self, class: ClassId, name: Node<'_>, kind: MemberKind) {
        let name = self.builder.name(self.text(name));
        self.builder.facts.classes[class].members.push(Member { name, kind, is_static: false });
    }

    /// A constraint may name any parameter of its list, so all are declared first.
    pub(super) fn type_parameters(&mut self, declaration: Node<'a>) -> Vec<VariableId> {
        let groups = items(declaration, "type_parameters");
        let variables: Vec<VariableId> =
            groups.clone().flat_map(names).map(|name| self.declare(self.text(name), Kind::Type).variable).collect();
        let mut remaining = variables.iter();
        for group in groups {
            let bound = Some(self.type_in(group, "type"));
            for (_, &variable) in names(group).zip(&mut remaining) {
                let meaning = TypeMeaning::Parameter { bound };
                self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
            }
        }
        variables
    }

    /// The class that a method with this receiver type belongs to, and the type's name. The
    /// receiver's names for the type's parameters come into scope.
    pub(super) fn receiver_class(&mut self, written: Node<'a>) -> (ClassId, &'a str) {
        let written = unwrapped(written);
        let written = pointee(written).map_or(written, unwrapped);
        let (name, arguments) = subscription(written).unwrap_or((written, Default::default()));
        let own = self.binding_of(name).and_then(|binding| self.classes.get(&binding.variable)).copied();
        let class = own.unwrap_or_else(|| self.extension(name, &arguments));
        // Names the type where the method does, which makes the method a user of it.
        self.ty(name);
        for (position, argument) in arguments.into_iter().enumerate() {
            if let Some(&variable) = self.builder.facts.classes[class].type_parameters.get(position) {
                self.scopes.bind(self.text(argument), Binding { variable, kind: Kind::Type, parameter_type: None });
            }
        }
        (class, self.text(name))
    }

    fn extension(&mut self, name: Node<'a>, arguments: &[Node<'a>]) -> ClassId {
        if let Some(&known) = self.extensions.get(self.text(name)) {
            return known;
        }
        let mut extension = Class { role: ClassRole::Extension, ..Class::default() };
        let mut types = Vec::new();
        for &argument in arguments {
            let variable = self.builder.variable(self.text(argument), FunctionId::TOP_LEVEL);
            let meaning = TypeMeaning::Parameter { bound: None };
            self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
            extension.type_parameters.push(variable);
            let path = TypePath { root: TypeRoot::Variable(variable), members: Vec::new(), span: argument.span() };
            types.push(self.add_type(Type::Named { path, arguments: Vec::new() }));
        }
        let extended = self.path(name).map(|path| self.add_type(Type::Named { path, arguments: types }));
        extension.supertypes.extend(extended);
        let class = self.builder.facts.classes.push(extension);
        self.extensions.insert(self.text(name), class);
        class
    }
}
