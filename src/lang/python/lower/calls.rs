//! Calls, and the few that are syntax in disguise.

use ruff_python_ast::{self as ast, ArgOrKeyword, Expr};
use smallvec::SmallVec;

use super::known::{Known, last_name};
use super::{Lowerer, span};
use crate::ir::*;

/// How much of a string argument goes into the name of a lambda beside it.
const MAX_LABEL_CHARACTERS: usize = 60;

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: &ast::ExprCall) -> ValueId {
        if let Some(value) = self.special_call(call) {
            return value;
        }
        let (callee, mut receiver) = self.callee(&call.func);
        let arguments: SmallVec<[Argument; 6]> =
            call.arguments.iter_source_order().map(|argument| self.argument(call, argument)).collect();
        let mut arguments = &arguments[..];
        if let Expr::Attribute(method) = &*call.func {
            match (method.attr.as_str(), arguments, &*call.arguments.args) {
                // `__new__` is handed its class explicitly.
                ("__new__", [class @ Argument { kind: ArgumentKind::Positional, .. }, rest @ ..], _) => {
                    (receiver, arguments) = (Some(class.value), rest);
                }
                ("append" | "extend", _, [names]) => self.note_listed_names(&method.value, names),
                _ => {}
            }
        }
        let (kind, callee_span, span) = (CallKind::Call, span(&*call.func), span(call));
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments: &[], span })
    }

    /// The function, and the receiver if it is a method.
    pub(super) fn callee(&mut self, callee: &Expr) -> (ValueId, Option<ValueId>) {
        let Expr::Attribute(method) = callee else { return (self.expression(callee), None) };
        let (object, receiver) = match method.value.as_call_expr().and_then(|call| self.super_object(call)) {
            Some(found) => found,
            None => {
                let object = self.expression(&method.value);
                (object, object)
            }
        };
        (self.builder.read_field(object, &method.attr, span(method)), Some(receiver))
    }

    fn special_call(&mut self, call: &ast::ExprCall) -> Option<ValueId> {
        match (self.known(&call.func)?, &*call.arguments.args) {
            (Known::Super, _) => self.super_object(call).map(|(object, _)| object),
            (Known::Cast, [ty, value]) => {
                let op = Op::Cast { ty: self.annotation(ty), value: self.expression(value) };
                Some(self.builder.emit(op, span(call)))
            }
            (quantifier @ (Known::Any | Known::All), [Expr::Generator(items)]) => {
                Some(self.quantified(quantifier == Known::Any, &items.elt, &items.generators, span(call)))
            }
            (Known::Locals, []) => self.map_of_locals(span(call)),
            (Known::ImportModule, _) => self.dynamic_import(call, true),
            (Known::ImportPackage, _) => self.dynamic_import(call, false),
            _ => None,
        }
    }

    /// Where `super()` looks members up, and the receiver that it binds them to.
    fn super_object(&mut self, call: &ast::ExprCall) -> Option<(ValueId, ValueId)> {
        if self.known(&call.func) != Some(Known::Super) {
            return None;
        }
        let method = self.enclosing_method();
        let (class, receiver) = match &*call.arguments.args {
            [] => method.map(|(class, receiver)| (class, self.builder.load(receiver, span(call))))?,
            [class, receiver] => {
                let named = self.variable_of(class).and_then(|variable| self.classes.get(&variable).copied());
                (named.or(method.map(|(class, _)| class))?, self.expression(receiver))
            }
            _ => return None,
        };
        Some((self.builder.emit(Op::Super(class), span(call)), receiver))
    }

    fn argument(&mut self, call: &ast::ExprCall, argument: ArgOrKeyword<'_>) -> Argument {
        let (kind, value) = match argument {
            ArgOrKeyword::Arg(Expr::Starred(spread)) => (ArgumentKind::Spread, &*spread.value),
            ArgOrKeyword::Arg(value) => (ArgumentKind::Positional, value),
            ArgOrKeyword::Keyword(ast::Keyword { arg: None, value, .. }) => (ArgumentKind::KeywordSpread, value),
            ArgOrKeyword::Keyword(ast::Keyword { arg: Some(name), value, .. }) => {
                (ArgumentKind::Keyword(self.builder.name(name)), value)
            }
        };
        let value = match value {
            Expr::Lambda(lambda) => self.anonymous_lambda(lambda, &callback_name(call)),
            _ => self.expression(value),
        };
        Argument { kind, value, span: span(&argument) }
    }

    /// `raise Failure` makes an instance first.
    pub(super) fn instantiate_if_class(&mut self, callee: ValueId, span: Span) {
        let (kind, callee_span) = (CallKind::Protocol, span);
        self.builder.call(NewCall {
            kind,
            callee,
            callee_span,
            receiver: None,
            arguments: &[],
            type_arguments: &[],
            span,
        });
    }

    /// Calls a method that a statement runs without naming it.
    pub(super) fn protocol_call(&mut self, object: ValueId, method: &str, callee_span: Span, span: Span) -> ValueId {
        let callee = self.builder.read_field(object, method, callee_span);
        let (kind, receiver) = (CallKind::Protocol, Some(object));
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments: &[], type_arguments: &[], span })
    }
}

/// `<get:/users>`, after the callee and its first string argument.
fn callback_name(call: &ast::ExprCall) -> String {
    let callee = last_name(&call.func).unwrap_or("lambda");
    match call.arguments.args.iter().find_map(Expr::as_string_literal_expr) {
        Some(label) => {
            let printable = label.value.chars().filter(|letter| !letter.is_control());
            format!("<{callee}:{}>", printable.take(MAX_LABEL_CHARACTERS).collect::<String>())
        }
        None => format!("<{callee}>"),
    }
}
