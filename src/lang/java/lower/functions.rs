//! Methods, constructors and lambdas.

use rustc_hash::FxHashMap;

use super::classes::{Declared, Field, Kind};
use super::scopes::{Binding, Namespace};
use super::types::{dimensions, erased_text};
use super::{Lowerer, has_modifier, name_of, start_of};
use crate::ir::*;
use crate::lang::java::CONSTRUCTOR;
use crate::lang::syntax::Node;

/// What every class inherits, so that declaring it in an interface asks nothing of a lambda.
pub(super) const OBJECT_METHODS: [&str; 9] =
    ["equals", "hashCode", "toString", "getClass", "clone", "finalize", "wait", "notify", "notifyAll"];

/// The name that a member is called by, if it is a method or constructor.
pub(super) fn method_name(member: Node<'_>) -> Option<&str> {
    match member.kind() {
        "method_declaration" | "annotation_type_element_declaration" => Some(name_of(member).0),
        "constructor_declaration" | "compact_constructor_declaration" => Some(CONSTRUCTOR),
        _ => None,
    }
}

pub(super) fn parameters_of(function: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let list = function.field("parameters");
    let lone = list.filter(|list| list.kind() == "identifier");
    let is_parameter = |node: &Node<'_>| matches!(node.kind(), "formal_parameter" | "spread_parameter" | "identifier");
    list.into_iter().flat_map(Node::children).chain(lone).filter(is_parameter)
}

/// `(String,int[])`.
pub(super) fn parameter_types(function: Node<'_>) -> String {
    let text = |parameter: Node<'_>| {
        let rest = if parameter.kind() == "spread_parameter" { "..." } else { "" };
        parameter.field("type").map(erased_text).unwrap_or_default() + &"[]".repeat(dimensions(parameter)) + rest
    };
    format!("({})", parameters_of(function).map(text).collect::<Vec<_>>().join(","))
}

fn parameter_name(parameter: Node<'_>) -> (&str, Span) {
    match parameter.kind() {
        "identifier" => (parameter.text(), parameter.span()),
        _ => name_of(parameter.child("variable_declarator").unwrap_or(parameter)),
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn methods(&mut self, declared: &Declared<'a>, fields: &[Field<'a>]) {
        let methods = declared.members.iter().filter_map(|&member| Some((member, method_name(member)?)));
        let mut counts: FxHashMap<&str, u32> = FxHashMap::default();
        methods.clone().for_each(|(_, name)| *counts.entry(name).or_default() += 1);
        let mut abstract_methods = Vec::new();
        for (method, name) in methods {
            let is_compact = method.kind() == "compact_constructor_declaration";
            let header = if is_compact { declared.node } else { method };
            let definition = self.builder.define(name, DefinitionKind::Method, method.span(), name_of(method).1);
            if counts[name] > 1 {
                self.builder.facts.definitions[definition].overload = Some(self.builder.name(&parameter_types(header)));
            }
            let function = self.add_method(name, definition, has_modifier(method, "static"));
            self.builder.facts.functions[function].is_private = name != CONSTRUCTOR && has_modifier(method, "private");
            let is_open = |word| {
                has_modifier(method, word) || (declared.kind == Kind::Interface && !has_modifier(method, "private"))
            };
            self.builder.facts.functions[function].is_internal = !["public", "protected"].into_iter().any(is_open);
            self.scoped(|this| this.method(function, method, header, if is_compact { fields } else { &[] }));
            if method.field("body").is_none() && !OBJECT_METHODS.contains(&name) && !has_modifier(method, "static") {
                abstract_methods.push(function);
            }
        }
        if let (&[only], "interface_declaration") = (&abstract_methods[..], declared.node.kind()) {
            let facts = &mut self.builder.facts;
            facts.classes[declared.class].call_signatures.push(facts.functions[only].signature.clone());
        }
    }

    pub(super) fn add_method(&mut self, name: &str, definition: DefinitionId, is_static: bool) -> FunctionId {
        let receiver = if is_static { Receiver::None } else { Receiver::Instance(self.frame().class) };
        let function = self.builder.declare_function(definition, receiver);
        self.add_member(name, MemberKind::Method(function), is_static);
        function
    }

    /// A compact constructor has its record as its `header`, and ends by assigning `components`.
    fn method(&mut self, function: FunctionId, method: Node<'a>, header: Node<'a>, components: &[Field<'a>]) {
        let type_parameters = self.type_parameters(method);
        let result = self.declared_type(method.field("type"), method);
        let result = result.map(|ty| self.result_in_prelude(method, ty));
        let parameters = self.parameters(header);
        self.builder.facts.functions[function].signature = Signature { type_parameters, parameters, result };
        self.note_annotations(method, Some(Decorated::Function(function)));
        for (index, parameter) in (0..).zip(parameters_of(method)) {
            self.note_annotations(parameter, Some(Decorated::Parameter(function, index)));
        }
        let Some(body) = method.field("body").filter(|_| !self.is_prelude) else { return };
        let at = name_of(method).1;
        self.member_body(function, at, |this| {
            this.bind_parameters(function, header);
            let delegates = body.child("explicit_constructor_invocation").is_some();
            if method_name(method) == Some(CONSTRUCTOR) && !delegates {
                this.call_superclass_constructor(&[], at);
                this.run_initializers(at);
            }
            this.block(body);
            for component in components.iter().filter(|field| !field.is_static) {
                let (value, object) = (this.read_name(component.name, at), this.this(at));
                this.builder.write_field(object, component.name, value, at);
            }
        });
    }

    /// The prelude writes `Self` for the receiver's own type.
    fn result_in_prelude(&mut self, method: Node<'a>, ty: TypeId) -> TypeId {
        if self.is_prelude && method.field("type").is_some_and(|written| written.text() == "Self") {
            self.builder.facts.types[ty] = Type::Receiver;
        }
        ty
    }

    pub(super) fn parameters(&mut self, function: Node<'a>) -> Vec<Parameter> {
        let parameter = |written: Node<'a>| {
            let (name, span) = parameter_name(written);
            let is_rest = written.kind() == "spread_parameter";
            Parameter {
                name: Some(self.builder.name(name)),
                kind: if is_rest { ParameterKind::Rest } else { ParameterKind::Positional },
                is_optional: false,
                ty: self.declared_type(written.field("type"), written),
                span,
            }
        };
        parameters_of(function).map(parameter).collect()
    }

    fn bind_parameters(&mut self, function: FunctionId, header: Node<'a>) {
        for (index, written) in (0..).zip(parameters_of(header)) {
            let (name, at) = parameter_name(written);
            let declared = &self.builder.facts.functions[function].signature.parameters[index as usize];
            let ty = declared.ty.filter(|_| declared.kind == ParameterKind::Positional);
            let (variable, value) =
                (self.builder.variable(name, function), self.builder.emit(Op::Parameter(index), at));
            self.builder.store(variable, value, at);
            self.scopes.bind(Namespace::Value, name, Binding::Parameter(variable, ty));
        }
    }

    /// Lowers the body of a function that belongs to the innermost class.
    pub(super) fn member_body(&mut self, function: FunctionId, at: Span, lower: impl FnOnce(&mut Self)) {
        self.body(function, |this| {
            if this.builder.facts.functions[function].receiver != Receiver::None {
                let (variable, value) = (this.builder.variable("this", function), this.builder.emit(Op::Receiver, at));
                this.builder.store(variable, value, at);
                this.frame().this = Some(variable);
            }
            lower(this);
            this.frame().this = None;
        });
    }

    fn body(&mut self, function: FunctionId, lower: impl FnOnce(&mut Self)) {
        self.builder.open_body(function);
        let outer_jumps = std::mem::take(&mut self.jumps);
        self.deeper(|this| this.scoped(lower));
        self.jumps = outer_jumps;
        self.builder.close_body();
    }

    pub(super) fn lambda(&mut self, lambda: Node<'a>, name: &str) -> ValueId {
        let at = lambda.span();
        let definition = self.builder.define(name, DefinitionKind::Function, at, start_of(at));
        let function = self.builder.declare_function(definition, Receiver::None);
        self.builder.facts.functions[function].signature.parameters = self.parameters(lambda);
        self.body(function, |this| {
            this.bind_parameters(function, lambda);
            match lambda.field("body") {
                Some(block) if block.kind() == "block" => this.block(block),
                Some(result) => {
                    let value = this.expression(result);
                    this.builder.return_value(Some(value), result.span());
                }
                None => {}
            }
        });
        self.builder.emit(Op::Closure(function), at)
    }

    /// What a constructor does first when it calls no other. An enum's and a record's need nothing.
    pub(super) fn call_superclass_constructor(&mut self, arguments: &[Argument], at: Span) {
        let frame = self.frame();
        if frame.has_superclass && frame.kind != Kind::Enum {
            let class = frame.class;
            let (receiver, above) = (self.this(at), self.builder.emit(Op::Super(class), at));
            self.implied_call((above, receiver), CONSTRUCTOR, arguments, at);
        }
    }
}
