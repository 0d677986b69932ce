//! Calls, instantiations, tagged templates and decorators.

use oxc_ast::ast::{self, Expression};
use smallvec::SmallVec;

use super::naming::is_definition;
use super::{Lowerer, literal_string, span};
use crate::ir::*;

#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub value: ValueId,
    pub receiver: Option<ValueId>,
    pub span: Span,
}

pub(super) fn positional(value: ValueId, span: Span) -> Argument {
    Argument { kind: ArgumentKind::Positional, value, span }
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: &ast::CallExpression<'_>) -> ValueId {
        if let Some(value) = self.commonjs_call(call) {
            return value;
        }
        let callee = self.callee(&call.callee);
        let type_arguments = self.type_arguments(call.type_arguments.as_deref());
        let arguments = self.arguments(&call.callee, &call.arguments);
        if call.callee.is_specific_member_access("Object", "defineProperty") {
            self.define_property(call, &arguments);
        }
        self.emit_call(CallKind::Call, callee, &arguments, &type_arguments, span(call))
    }

    pub(super) fn instantiation(&mut self, new: &ast::NewExpression<'_>) -> ValueId {
        let callee = Callee { value: self.expression(&new.callee), receiver: None, span: span(&new.callee) };
        let type_arguments = self.type_arguments(new.type_arguments.as_deref());
        let arguments = self.arguments(&new.callee, &new.arguments);
        self.emit_call(CallKind::New, callee, &arguments, &type_arguments, span(new))
    }

    /// The tag gets the constant parts in a list, and then each substitution.
    pub(super) fn tagged_template(&mut self, tagged: &ast::TaggedTemplateExpression<'_>) -> ValueId {
        let callee = self.callee(&tagged.tag);
        let type_arguments = self.type_arguments(tagged.type_arguments.as_deref());
        let object = self.builder.emit(Op::Allocate(Shape::List), span(&tagged.quasi));
        for quasi in &tagged.quasi.quasis {
            let value = self.builder.string(&quasi.value.raw, span(quasi));
            self.builder.emit(Op::Append { object, value }, span(quasi));
        }
        let mut arguments = vec![positional(object, span(&tagged.quasi))];
        arguments.extend(tagged.quasi.expressions.iter().map(|part| positional(self.expression(part), span(part))));
        self.emit_call(CallKind::Call, callee, &arguments, &type_arguments, span(tagged))
    }

    pub(super) fn emit_call(
        &mut self,
        kind: CallKind,
        callee: Callee,
        arguments: &[Argument],
        type_arguments: &[TypeId],
        span: Span,
    ) -> ValueId {
        let Callee { value: callee, receiver, span: callee_span } = callee;
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments, span })
    }

    fn callee(&mut self, callee: &Expression<'_>) -> Callee {
        let (inner, at) = (callee.get_inner_expression(), span(callee));
        let (value, receiver) = match inner.as_member_expression() {
            Some(member) => self.member_and_object(member),
            None if inner.is_super() => {
                let base = self.expression(inner);
                (self.builder.read_field(base, "constructor", at), Some(self.this_value(at)))
            }
            None => (self.expression(callee), None),
        };
        Callee { value, receiver, span: at }
    }

    fn arguments(&mut self, callee: &Expression<'_>, written: &[ast::Argument<'_>]) -> SmallVec<[Argument; 4]> {
        let lower = |argument: &ast::Argument<'_>| {
            let at = span(argument);
            if let ast::Argument::SpreadElement(spread) = argument {
                return Argument { kind: ArgumentKind::Spread, value: self.expression(&spread.argument), span: at };
            }
            let value = match argument.to_expression() {
                callback if is_definition(callback) => {
                    self.named_expression(callback, |this| this.callback_naming(callee, written, at))
                }
                other => self.expression(other),
            };
            positional(value, at)
        };
        written.iter().map(lower).collect()
    }

    /// `Object.defineProperty(object, "name", descriptor)` also writes the field.
    fn define_property(&mut self, call: &ast::CallExpression<'_>, arguments: &[Argument]) {
        let ([target, key, written], [object, _, descriptor]) = (&call.arguments[..], arguments) else { return };
        let (Some(name), ast::Argument::ObjectExpression(written)) =
            (key.as_expression().and_then(literal_string), written)
        else {
            return;
        };
        let has =
            |key| written.properties.iter().filter_map(|it| it.as_property()).any(|it| it.key.is_specific_id(key));
        let (at, Some(field)) = (descriptor.span, ["value", "get"].into_iter().find(|&key| has(key))) else { return };
        let mut value = self.builder.read_field(descriptor.value, field, at);
        if field == "get" {
            value = self.run_getter(value, object.value, at);
        }
        let name = self.builder.name(name);
        if target.as_expression().is_some_and(|target| self.is_exports(target)) {
            self.export_value(name, None, value, span(key));
        } else {
            self.builder.emit(Op::WriteField { object: object.value, name, value }, span(call));
        }
    }

    /// Only classes declare accessors, so a plain object's getter runs once, where it is defined.
    pub(super) fn run_getter(&mut self, getter: ValueId, object: ValueId, at: Span) -> ValueId {
        self.emit_call(CallKind::Protocol, Callee { value: getter, receiver: Some(object), span: at }, &[], &[], at)
    }

    /// Returns what the last decorator to run gives. A field has no `subject`, and like a parameter no `value`.
    pub(super) fn apply_decorators(
        &mut self,
        decorators: &[ast::Decorator<'_>],
        subject: Option<Decorated>,
        mut value: Option<Argument>,
    ) -> Option<ValueId> {
        let callees: SmallVec<[Callee; 2]> = decorators.iter().map(|it| self.callee(&it.expression)).collect();
        let mut result = None;
        for callee in callees.into_iter().rev() {
            let call = self.emit_call(CallKind::Decorator, callee, value.as_slice(), &[], callee.span);
            subject.into_iter().for_each(|subject| self.builder.decorate(subject, call));
            // Most decorators return nothing, and the next one then gets the same definition.
            if let Some(argument) = &mut value {
                argument.value = self.builder.binary(Binary::Decorated, argument.value, call, argument.span);
                result = Some(argument.value);
            }
        }
        result
    }
}
