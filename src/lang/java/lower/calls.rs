//! Calls, instantiations and method references.
//!
//! A method is read right before the call, after the arguments, since they choose among overloads.

use smallvec::SmallVec;

use super::imports::words;
use super::literals::text_of;
use super::scopes::Namespace;
use super::{Lowerer, start_of};
use crate::ir::*;
use crate::lang::java::{CONSTRUCTOR, REFERENCE_PREFIX};
use crate::lang::syntax::Node;

/// How much of a string argument goes into the name of a lambda beside it.
const MAX_LABEL_CHARACTERS: usize = 60;

pub(super) type Arguments = SmallVec<[Argument; 6]>;

pub(super) fn positional(value: ValueId, span: Span) -> Argument {
    Argument { kind: ArgumentKind::Positional, value, span }
}

/// `<get:/users>`, after the callee and its first string argument.
fn callback_name(callee: &str, arguments: Node<'_>) -> String {
    match arguments.child("string_literal").map(text_of) {
        Some(label) => {
            let printable = label.chars().filter(|letter| !letter.is_control());
            format!("<{callee}:{}>", printable.take(MAX_LABEL_CHARACTERS).collect::<String>())
        }
        None => format!("<{callee}>"),
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn arguments(&mut self, list: Option<Node<'a>>, callee: &str) -> Arguments {
        let Some(list) = list else { return Arguments::new() };
        let argument = |written: Node<'a>| match written.kind() {
            "lambda_expression" => positional(self.lambda(written, &callback_name(callee, list)), written.span()),
            _ => positional(self.expression(written), written.span()),
        };
        list.children().map(argument).collect()
    }

    pub(super) fn method_invocation(&mut self, invocation: Node<'a>) -> ValueId {
        let (span, written) = (invocation.span(), invocation.field("name").unwrap_or(invocation));
        let (name, callee_span) = (written.text(), Span::new(span.start, written.span().end));
        let is_super = invocation.child("super").is_some();
        let object = invocation
            .field("object")
            .map(|object| if is_super { self.supertype_part(object) } else { self.qualifier(object) });
        let type_arguments = &self.type_arguments(invocation.field("type_arguments"));
        let arguments = &self.arguments(invocation.field("arguments"), name);
        let own = is_super.then(|| self.this(start_of(span)));
        let object = object.unwrap_or_else(|| self.owner_of(Namespace::Method, name, span));
        let callee = self.builder.read_field(object, name, callee_span);
        let (kind, receiver) = (CallKind::Call, own.or(Some(object)));
        let result =
            self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments, span });
        // A thread runs the method that its subclass overrides.
        if name == "start" && arguments.is_empty() && !is_super {
            self.implied_call((object, object), "run", &[], span);
        }
        match self.reflective_call(invocation, arguments) {
            Some(reflected) => self.builder.binary(Binary::Either, reflected, result, span),
            None => result,
        }
    }

    /// Where `super.f()`, `Outer.super.f()` and `Interface.super.f()` look for `f`.
    fn supertype_part(&mut self, qualifier: Node<'a>) -> ValueId {
        let at = qualifier.span();
        match self.frames.iter().rev().find(|frame| frame.name == qualifier.text() || qualifier.kind() == "super") {
            Some(frame) => self.builder.emit(Op::Super(frame.class), at),
            None => {
                let name = self.type_name(&qualifier.text().split('.').collect::<Vec<_>>(), at);
                let (ty, this) = (self.named_type(name, Vec::new(), at), self.this(at));
                self.cast(this, ty, at)
            }
        }
    }

    /// `this(...)` or `super(...)`.
    pub(super) fn constructor_invocation(&mut self, invocation: Node<'a>) {
        let (Some(keyword), Some(list)) = (invocation.field("constructor"), invocation.field("arguments")) else {
            return;
        };
        let (callee_span, span) = (keyword.span(), Span::new(invocation.span().start, list.span().end));
        invocation.field("object").into_iter().for_each(|outer| _ = self.expression(outer));
        let arguments = &self.arguments(Some(list), keyword.text());
        let (receiver, object) = (Some(self.this(callee_span)), self.qualifier(keyword));
        let (kind, callee) = (CallKind::Call, self.builder.read_field(object, CONSTRUCTOR, callee_span));
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments: &[], span });
        if keyword.kind() == "super" {
            self.run_initializers(callee_span);
        }
    }

    /// Calls a method that the code runs without naming it.
    pub(super) fn implied_call(
        &mut self,
        (object, receiver): (ValueId, ValueId),
        name: &str,
        arguments: &[Argument],
        span: Span,
    ) -> ValueId {
        let (kind, callee, receiver) =
            (CallKind::Protocol, self.builder.read_field(object, name, span), Some(receiver));
        self.builder.call(NewCall { kind, callee, callee_span: span, receiver, arguments, type_arguments: &[], span })
    }

    /// An anonymous class is named after what it is `bound_to`, or else after its supertype.
    pub(super) fn object_creation(&mut self, creation: Node<'a>, bound_to: Option<&str>) -> ValueId {
        let Some(ty) = creation.field("type") else { return self.null(creation.span()) };
        let (words, at) = (words(ty), creation.span());
        let name = words.last().copied().unwrap_or_default();
        let outer = creation.parts().next().filter(|first| first.is_named()).map(|outer| self.expression(outer));
        let arguments = self.arguments(creation.field("arguments"), name);
        if let Some(body) = creation.child("class_body") {
            let class = self.anonymous_class(creation, body, bound_to.unwrap_or(&format!("<{name}>")), ty.span());
            return self.instantiate(class, ty.span(), &arguments, &[], at);
        }
        let named = self.type_name(&words, ty.span());
        let is_declared_here = matches!(named.root, TypeRoot::Variable(_));
        let class = match outer {
            Some(outer) if !is_declared_here => self.builder.read_field(outer, name, ty.span()),
            _ => self.class_value(&named, ty.span()),
        };
        let type_arguments = self.type_arguments(ty.child("type_arguments"));
        let object = self.instantiate(class, ty.span(), &arguments, &type_arguments, at);
        let declarer = match named.root {
            TypeRoot::Variable(inner) => self.frames.iter().rposition(|frame| frame.inner.contains(&inner)),
            _ => None,
        };
        if let Some(value) = outer.or_else(|| self.instance_at(declarer?, start_of(at))) {
            let name = self.outer_field_name(name);
            self.builder.emit(Op::WriteField { object, name, value }, at);
        }
        object
    }

    pub(super) fn instantiate(
        &mut self,
        callee: ValueId,
        callee_span: Span,
        arguments: &[Argument],
        type_arguments: &[TypeId],
        span: Span,
    ) -> ValueId {
        let kind = CallKind::New;
        self.builder.call(NewCall { kind, callee, callee_span, receiver: None, arguments, type_arguments, span })
    }

    /// `Type::new` is the class itself.
    pub(super) fn method_reference(&mut self, reference: Node<'a>) -> ValueId {
        let (Some(qualifier), Some(name)) = (reference.parts().next(), reference.parts().last()) else {
            return self.null(reference.span());
        };
        let object = match qualifier.kind() {
            _ if reference.child("super").is_some() => self.supertype_part(qualifier),
            "type_identifier" => self.simple_qualifier(qualifier.text(), qualifier.span()),
            // Without a table of names, the parser takes `holder.field` for a type too.
            "scoped_type_identifier"
                if let [first, fields @ ..] = &words(qualifier)[..]
                    && self.scopes.get(Namespace::Value, first).is_some() =>
            {
                let holder = self.read_name(first, qualifier.span());
                fields.iter().fold(holder, |object, field| self.builder.read_field(object, field, qualifier.span()))
            }
            "scoped_type_identifier" | "generic_type" | "annotated_type" => self.written_class(qualifier),
            "array_type" => return self.null(reference.span()),
            _ => self.qualifier(qualifier),
        };
        if name.kind() == "new" {
            return object;
        }
        self.builder.read_field(object, &format!("{REFERENCE_PREFIX}{}", name.text()), reference.span())
    }
}
