//! The values that a template computes.

use super::Lowerer;
use crate::ir::*;
use crate::lang::template::steps::*;

impl Lowerer<'_> {
    pub(super) fn global(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.builder.name(name);
        self.builder.emit(Op::Global(name), span)
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> ValueId {
        if let Some(variable) = self.variable(name) {
            return self.builder.load(variable, span);
        }
        let context = self.builder.load(self.context, span);
        let given = self.builder.read_field(context, name, span);
        let offered = match (self.parsed.offered, name) {
            // It would count even if nothing rendered the template in this way.
            _ if self.escapes != self.escapes_by_default => return given,
            (Offered::RequestAndMessages, "request") => self.global(name, span),
            (Offered::RequestAndMessages, "messages") | (Offered::Attributes, _) => {
                let flashed = self.call_page("flashed", &[], span);
                self.builder.read_field(flashed, name, span)
            }
            _ => return given,
        };
        self.builder.binary(Binary::Either, given, offered, span)
    }

    pub(super) fn new_object(&mut self, span: Span) -> ValueId {
        self.builder.emit(Op::Allocate(Shape::Object), span)
    }

    /// Gives `object` the fields of `source`. Those that are spelled out replace its own.
    pub(super) fn spread(&mut self, object: ValueId, source: &Expr) {
        match &source.kind {
            Kind::Map(entries) => {
                for (name, entry) in entries {
                    let Some(name) = name else {
                        self.spread(object, entry);
                        continue;
                    };
                    let value = self.expression(entry);
                    self.builder.write_field(object, name, value, entry.span);
                }
            }
            Kind::Context => {
                let from = self.builder.load(self.context, source.span);
                self.builder.emit(Op::Merge { object, from }, source.span);
                for &(name, variable) in &self.locals {
                    let value = self.builder.load(variable, source.span);
                    self.builder.write_field(object, name, value, source.span);
                }
            }
            _ => {
                let from = self.expression(source);
                self.builder.emit(Op::Merge { object, from }, source.span);
            }
        }
    }

    /// Calls a function that only rules know.
    pub(super) fn call_page(&mut self, name: &str, values: &[ValueId], span: Span) -> ValueId {
        let page = self.global("page", span);
        let callee = self.builder.read_field(page, name, span);
        let arguments: Vec<Argument> =
            values.iter().map(|&value| Argument { kind: ArgumentKind::Positional, value, span }).collect();
        self.emit_call((callee, span), None, &arguments, span)
    }

    fn expressions(&mut self, sources: &[Expr]) -> Vec<ValueId> {
        sources.iter().map(|source| self.expression(source)).collect()
    }

    pub(super) fn expression(&mut self, source: &Expr) -> ValueId {
        let span = source.span;
        let op = match &source.kind {
            Kind::Harmless => Op::Constant(Constant::Number),
            Kind::Text(text) => Op::Constant(Constant::String(self.builder.name(text))),
            Kind::Name(name) => return self.name(name, span),
            Kind::Given => return self.builder.load(self.context, span),
            Kind::Global(name) => return self.global(name, span),
            Kind::Context | Kind::Map(_) => {
                let object = self.new_object(span);
                self.spread(object, source);
                return object;
            }
            Kind::Field(object, name) => {
                Op::ReadField { object: self.expression(object), name: self.builder.name(name) }
            }
            Kind::Index(object, index) => Op::ReadElement {
                object: self.expression(object),
                key: self.builder.constant(Constant::Integer(*index), span),
            },
            Kind::Element(value) => Op::Unary { operator: Unary::Element, value: self.expression(value) },
            Kind::Key(value) => Op::Unary { operator: Unary::Key, value: self.expression(value) },
            Kind::Either(choices) => {
                let values = self.expressions(choices).into_iter();
                let any = values.reduce(|left, right| self.builder.binary(Binary::Either, left, right, span));
                return any.unwrap_or_else(|| self.builder.constant(Constant::Null, span));
            }
            Kind::Joined(parts) => {
                let values = self.expressions(parts);
                Op::Concat(self.builder.operands(&values))
            }
            Kind::List(items) => {
                let object = self.builder.emit(Op::Allocate(Shape::List), span);
                self.expressions(items)
                    .into_iter()
                    .for_each(|value| _ = self.builder.emit(Op::Append { object, value }, span));
                return object;
            }
            Kind::Call(callee, arguments) => return self.call(callee, arguments, span),
            Kind::Filter(name) => Op::ReadField { object: self.global("filters", span), name: self.builder.name(name) },
            Kind::Raw(value) => return self.print_raw(value, span),
        };
        self.builder.emit(op, span)
    }

    fn call(&mut self, source: &Expr, entries: &[Entry], span: Span) -> ValueId {
        let (callee, receiver) = match &source.kind {
            Kind::Name(name) if self.variable(name).is_none() => (self.global(name, source.span), None),
            Kind::Field(object, name) => {
                let object = self.expression(object);
                (self.builder.read_field(object, name, source.span), Some(object))
            }
            _ => (self.expression(source), None),
        };
        let argument = |(name, value): &Entry| Argument {
            kind: name.as_ref().map_or(ArgumentKind::Positional, |name| ArgumentKind::Keyword(self.builder.name(name))),
            value: self.expression(value),
            span: value.span,
        };
        let arguments: Vec<Argument> = entries.iter().map(argument).collect();
        self.emit_call((callee, source.span), receiver, &arguments, span)
    }

    pub(super) fn emit_call(
        &mut self,
        callee: (ValueId, Span),
        receiver: Option<ValueId>,
        arguments: &[Argument],
        span: Span,
    ) -> ValueId {
        let (kind, (callee, callee_span)) = (CallKind::Call, callee);
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments: &[], span })
    }
}
