//! Calls, and conversions, which look the same.

use smallvec::SmallVec;

use super::scopes::Kind;
use super::{Lowerer, is_name, items, pointee, selection, subscription, unwrapped};
use crate::ir::*;
use crate::lang::syntax::Node;

const MAX_LABEL_CHARACTERS: usize = 60;

/// A call whose operands are evaluated. A `defer` emits it later.
pub(super) struct Prepared {
    pub callee: Callee,
    callee_span: Span,
    pub arguments: SmallVec<[Argument; 4]>,
    type_arguments: Vec<TypeId>,
    pub span: Span,
}

pub(super) enum Callee {
    Value(ValueId),
    /// The instruction that reads a package-level function.
    Named(Op),
    Member {
        object: ValueId,
        name: Name,
        is_method: bool,
    },
}

/// The callee and arguments of a call, or the type and operand of what the grammar took for a conversion.
fn parts(call: Node<'_>) -> Option<(Node<'_>, SmallVec<[Node<'_>; 4]>)> {
    match call.kind() {
        "call_expression" => Some((call.field("function")?, items(call, "arguments").collect())),
        "type_conversion_expression" => Some((call.field("type")?, call.field("operand").into_iter().collect())),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: Node<'a>) -> ValueId {
        let span = call.span();
        let Some((callee, arguments)) = parts(call) else { return self.null(span) };
        let inner = unwrapped(callee);
        // Calling through a pointer to a function is far rarer than converting to a pointer type.
        let is_conversion = self.is_type(inner) || (pointee(inner).is_some() && self.may_be_type(inner));
        match *arguments {
            [operand] if is_conversion => {
                let type_arguments = items(call, "type_arguments").map(|argument| self.ty(argument)).collect();
                self.conversion(inner, type_arguments, operand, span)
            }
            _ if let Some(value) = self.undeclared(inner).and_then(|it| self.builtin(it, &arguments, span)) => value,
            _ => match self.prepare(call, "<func>") {
                Some(prepared) => self.emit_call(&prepared),
                None => self.null(span),
            },
        }
    }

    /// `literal_name` is for a callee that is a function literal.
    pub(super) fn prepare(&mut self, call: Node<'a>, literal_name: &str) -> Option<Prepared> {
        let (written, written_arguments) = parts(call)?;
        let callee_span = Span::new(written.span().start, call.field("type_arguments").unwrap_or(written).span().end);
        let inner = unwrapped(written);
        let keys: SmallVec<[Node<'a>; 2]> = items(call, "type_arguments").collect();
        let (callee, type_arguments) = match subscription(inner).filter(|_| keys.is_empty()) {
            Some((object, keys)) => self.subscripted_callee(object, &keys, callee_span),
            None if !keys.is_empty() => self.subscripted_callee(inner, &keys, callee_span),
            None => (self.callee(inner, literal_name), Vec::new()),
        };
        let argument = |&argument: &Node<'a>| {
            let (kind, value) = match argument.children().next().filter(|_| argument.kind() == "variadic_argument") {
                Some(spread) => (ArgumentKind::Spread, spread),
                None => (ArgumentKind::Positional, argument),
            };
            let value = match value.kind() {
                "func_literal" => self.function_literal(value, &self.callback_name(inner, &written_arguments)),
                _ => self.expression(value),
            };
            Argument { kind, value, span: argument.span() }
        };
        let arguments = written_arguments.iter().map(argument).collect();
        Some(Prepared { callee, callee_span, arguments, type_arguments, span: call.span() })
    }

    fn subscripted_callee(&mut self, object: Node<'a>, keys: &[Node<'a>], span: Span) -> (Callee, Vec<TypeId>) {
        let (value, type_arguments) = self.subscript(object, keys, span);
        (Callee::Value(value), type_arguments)
    }

    fn callee(&mut self, written: Node<'a>, literal_name: &str) -> Callee {
        if let Some((object, field)) = selection(written) {
            let is_method = self.kind_of(object) != Some(Kind::Package);
            return Callee::Member {
                object: self.expression(object),
                name: self.builder.name(self.text(field)),
                is_method,
            };
        }
        match self.binding_of(written) {
            Some(function) if function.kind == Kind::Function => {
                Callee::Named(Op::Load { variable: function.variable, known: None })
            }
            None if is_name(written) => Callee::Named(Op::Global(self.builder.name(self.text(written)))),
            _ if written.kind() == "func_literal" => Callee::Value(self.function_literal(written, literal_name)),
            _ => Callee::Value(self.expression(written)),
        }
    }

    pub(super) fn emit_call(&mut self, call: &Prepared) -> ValueId {
        let Prepared { callee_span, ref arguments, ref type_arguments, span, .. } = *call;
        let (callee, receiver) = match call.callee {
            Callee::Value(value) => (value, None),
            Callee::Named(read) => (self.builder.emit(read, callee_span), None),
            Callee::Member { object, name, is_method } => {
                (self.builder.emit(Op::ReadField { object, name }, callee_span), is_method.then_some(object))
            }
        };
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

    /// `<HandleFunc:/users>`, after the callee and its first string argument.
    fn callback_name(&self, callee: Node<'a>, arguments: &[Node<'a>]) -> String {
        let last = selection(callee).map(|(_, field)| field).or(Some(callee).filter(|&callee| is_name(callee)));
        let callee = last.map_or("func", |name| self.text(name));
        match arguments.iter().find_map(|&argument| self.string(argument)) {
            Some(label) => {
                let printable = label.chars().filter(|letter| !letter.is_control());
                format!("<{callee}:{}>", printable.take(MAX_LABEL_CHARACTERS).collect::<String>())
            }
            None => format!("<{callee}>"),
        }
    }
}
