//! Code that stands directly in a class: fields' values, blocks and enum constants.

use super::calls::positional;
use super::classes::{Declared, Field, Frame, Kind};
use super::{Lowerer, name_of, start_of};
use crate::ir::*;
use crate::lang::java::CONSTRUCTOR;
use crate::lang::syntax::Node;

/// The method that runs a class's instance initializers for each of its constructors.
const INITIALIZERS: &str = "<fields>";

impl<'a> Lowerer<'a> {
    /// Comes after the constructors and annotated members.
    pub(super) fn initializers(&mut self, declared: &Declared<'a>, fields: &[Field<'a>], static_code: FunctionId) {
        let Frame { definition, name_span, has_initializers, .. } = *self.frame();
        let name = self.builder.name(CONSTRUCTOR);
        let has_constructor = self.builder.facts.classes[declared.class].members.iter().any(|it| it.name == name);
        if !has_constructor && declared.kind != Kind::Interface {
            self.implicit_constructor(declared, fields);
        } else if has_initializers {
            let function = self.add_method(INITIALIZERS, definition, false);
            self.member_body(function, name_span, |this| this.initialize(declared, fields, false));
        }
        let has_static_code = !self.frame().annotations.is_empty()
            || declared.members.iter().any(|member| matches!(member.kind(), "static_initializer" | "enum_constant"))
            || fields.iter().any(|field| field.is_static && field.declarator.field("value").is_some());
        if has_static_code {
            self.member_body(static_code, name_span, |this| {
                this.apply_annotations();
                this.initialize(declared, fields, true);
            });
        }
    }

    pub(super) fn run_initializers(&mut self, at: Span) {
        if self.frame().has_initializers {
            let receiver = self.this(at);
            // A span of its own gives it another id than the call of the superclass's constructor.
            self.implied_call((receiver, receiver), INITIALIZERS, &[], start_of(at));
        }
    }

    /// An anonymous class's hands its arguments on.
    fn implicit_constructor(&mut self, declared: &Declared<'a>, fields: &[Field<'a>]) {
        let Frame { definition, name_span: at, .. } = *self.frame();
        let count = declared.node.field("arguments").map_or(0, |list| list.children().count());
        let parameter =
            Parameter { name: None, kind: ParameterKind::Positional, is_optional: false, ty: None, span: at };
        let function = self.add_method(CONSTRUCTOR, definition, false);
        self.builder.facts.functions[function].signature.parameters = vec![parameter; count];
        self.member_body(function, at, |this| {
            let given = (0..count as u32).map(|index| positional(this.builder.emit(Op::Parameter(index), at), at));
            let arguments: Vec<Argument> = given.collect();
            this.call_superclass_constructor(&arguments, at);
            this.initialize(declared, fields, false);
        });
    }

    fn initialize(&mut self, declared: &Declared<'a>, fields: &[Field<'a>], is_static: bool) {
        let mut fields = fields.iter().filter(|field| field.is_static == is_static).peekable();
        for &member in &declared.members {
            while let Some(field) = fields.next_if(|field| field.name_span.start < member.span().end) {
                if let Some(written) = field.declarator.field("value") {
                    let (value, at) = (self.initial_value(written, field.name), field.declarator.span());
                    let owner = self.owner_at(self.frames.len() - 1, is_static, start_of(at));
                    self.builder.write_field(owner, field.name, value, at);
                }
            }
            match (member.kind(), is_static) {
                ("static_initializer", true) => member.children().for_each(|block| self.statement(block)),
                ("enum_constant", true) => self.enum_constant(member),
                // Only a syntax error leaves other statements here.
                (kind, false) if kind == "block" || kind.ends_with("_statement") => self.statement(member),
                _ => {}
            }
        }
    }

    fn enum_constant(&mut self, constant: Node<'a>) {
        let ((name, name_span), variable) = (name_of(constant), self.frame().variable);
        let class = match constant.field("body") {
            Some(body) => self.anonymous_class(constant, body, name, name_span),
            None => self.builder.load(variable, name_span),
        };
        let arguments = self.arguments(constant.field("arguments"), name);
        let value = self.instantiate(class, name_span, &arguments, &[], constant.span());
        let owner = self.builder.load(variable, name_span);
        self.builder.write_field(owner, name, value, constant.span());
    }
}
