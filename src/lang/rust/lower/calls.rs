//! Calls, method calls, and the constructors that look like calls.

use ra_ap_parser::SyntaxKind::*;
use smallvec::SmallVec;

use super::items::variant_field;
use super::paths::{Segment, span_of};
use super::{Binding, Lowerer, Space, is_capitalized};
use crate::ir::*;
use crate::lang::rust::builtins::{self, Builtin};
use crate::lang::rust::tree::Node;

const MAX_LABEL_CHARACTERS: usize = 60;

pub(super) type Arguments = SmallVec<[Argument; 4]>;

impl<'a> Lowerer<'a> {
    /// A closure among them is called `<route:/users>`, after the callee and its first string argument.
    pub(super) fn arguments(&mut self, written: &[Node<'a>], callee: &str) -> Arguments {
        let argument = |&argument: &Node<'a>| {
            let value = if argument.kind() == CLOSURE_EXPR {
                let label = written.iter().find_map(|&other| self.string(other)).map_or(String::new(), |label| {
                    let printable = label.chars().filter(|letter| !letter.is_control()).take(MAX_LABEL_CHARACTERS);
                    std::iter::once(':').chain(printable).collect()
                });
                self.closure(argument, &format!("<{callee}{label}>")).0
            } else {
                self.expression(argument)
            };
            Argument { kind: ArgumentKind::Positional, value, span: argument.span() }
        };
        written.iter().map(argument).collect()
    }

    fn arguments_of(&mut self, call: Node<'a>, callee: &str) -> Arguments {
        let written: SmallVec<[Node<'a>; 4]> = call.child(ARG_LIST).into_iter().flat_map(Node::expressions).collect();
        self.arguments(&written, callee)
    }

    pub(super) fn emit_call(
        &mut self,
        (callee, callee_span): (ValueId, Span),
        receiver: Option<ValueId>,
        (arguments, type_arguments): (&[Argument], &[TypeId]),
        span: Span,
    ) -> ValueId {
        self.builder.call(NewCall {
            kind: CallKind::Call,
            callee,
            callee_span,
            receiver,
            arguments,
            type_arguments,
            span,
        })
    }

    pub(super) fn method_call(&mut self, call: Node<'a>) -> ValueId {
        let (span, name) = (call.span(), self.name_in(call));
        let receiver = self.optional_expression(call.expression(), span);
        let (arguments, types) = (self.arguments_of(call, name), self.type_arguments(call));
        let callee_span = Span::new(span.start, call.child(NAME_REF).unwrap_or(call).span().end);
        let callee = self.builder.read_field(receiver, name, callee_span);
        let result = self.emit_call((callee, callee_span), Some(receiver), (&arguments, &types), span);
        let asked_for = call.listed(GENERIC_ARG_LIST, TYPE_ARG).find_map(Node::ty);
        match (name, types.as_slice()) {
            ("collect", &[ty]) => self.cast(result, ty, span),
            ("parse", &[ty]) if asked_for.is_some_and(|ty| self.is_number(ty)) => {
                let number = self.builder.unary(Unary::ToNumber, result, span);
                let outcome = self.prelude_type("Result", vec![ty], span);
                self.cast(number, outcome, span)
            }
            _ => result,
        }
    }

    pub(super) fn call(&mut self, call: Node<'a>) -> ValueId {
        let (span, written) = (call.span(), call.expression());
        let path = written.filter(|it| it.kind() == PATH_EXPR).map(|it| self.path_in(it)).unwrap_or_default();
        let Some(last) = path.last() else {
            let (callee, arguments) = (self.optional_expression(written, span), self.arguments_of(call, "call"));
            return self.emit_call((callee, written.unwrap_or(call).span()), None, (&arguments, &[]), span);
        };
        if let Some(initializer) = self.lazy_initializer(call, &path) {
            return self.expression(initializer);
        }
        let arguments = self.arguments_of(call, last.name);
        if let Some(made) = self.builtin_constructor(&path, &arguments, span) {
            return made;
        }
        let is_function = |name| {
            matches!(name, "Some" | "Ok" | "Err") || matches!(self.lookup(Space::Values, name), Some(Binding::Value(_)))
        };
        if is_capitalized(last.name) && !(path.len() == 1 && is_function(last.name)) {
            return self.construct(&path, &arguments, span);
        }
        let (types, (callee, owner)) = (self.type_arguments(last.node), self.path_value(&path));
        let result = self.emit_call((callee, span_of(&path)), owner, (&arguments, &types), span);
        // Callers go on only after a success, so what was checked before a failure holds for them.
        if last.name == "Err" && self.frame().results.contains(&span) {
            self.builder.throw(result, span);
        }
        result
    }

    /// `LazyLock::new(|| value)` is the value.
    fn lazy_initializer(&self, call: Node<'a>, path: &[Segment<'a>]) -> Option<Node<'a>> {
        let [.., owner, _] = path else { return None };
        let is_lazy = owner.name.starts_with("Lazy") && self.builtin(&path[..path.len() - 1]).is_some();
        let body = call.listed(ARG_LIST, CLOSURE_EXPR).next().filter(|_| is_lazy)?.expression()?;
        body.descendants().all(|inner| inner.kind() != RETURN_EXPR).then_some(body)
    }

    /// A tuple struct or variant.
    fn construct(&mut self, path: &[Segment<'a>], arguments: &[Argument], span: Span) -> ValueId {
        let (ty, variant) = self.constructed(path);
        let object = self.builder.emit(Op::Allocate(Shape::Object), span);
        let object = self.cast(object, ty, span);
        for (position, argument) in (0..).zip(arguments) {
            match variant {
                Some(variant) => {
                    self.builder.write_field(object, &variant_field(variant, position), argument.value, span)
                }
                None => self.write_position(object, position, argument.value, span),
            }
        }
        object
    }

    /// A new collection is known by where it is made, and a smart pointer is what it points to.
    fn builtin_constructor(&mut self, path: &[Segment<'a>], arguments: &[Argument], span: Span) -> Option<ValueId> {
        let (function, owner) = path.split_last()?;
        let plain = || owner.last().filter(|_| owner.len() == 1).and_then(|only| builtins::named(only.name));
        let builtin =
            self.builtin(owner).or_else(|| plain().filter(|it| matches!(it, Builtin::Class("Vec" | "String"))))?;
        Some(match (builtin, function.name, arguments) {
            (Builtin::Pointer, "new" | "pin" | "from" | "clone" | "Borrowed" | "Owned", [only])
                if !owner.last()?.name.contains("Lazy") =>
            {
                only.value
            }
            (Builtin::Class("String"), "from", [only]) => only.value,
            (Builtin::Class("String"), "new" | "with_capacity", _) => self.builder.string("", span),
            (Builtin::Class(name @ ("Vec" | "HashMap")), "new" | "with_capacity" | "default", _) => {
                self.builder.emit(Op::Allocate(if name == "Vec" { Shape::List } else { Shape::Map }), span)
            }
            _ => return None,
        })
    }
}
