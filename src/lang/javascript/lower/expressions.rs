//! Expressions that need no branches.

use oxc_ast::ast::{self, BinaryOperator, Expression, MemberExpression, UnaryOperator};
use smallvec::SmallVec;

use super::declarations::Container;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expression: &Expression<'_>) -> ValueId {
        let at = span(expression);
        match expression {
            Expression::Identifier(name) => self.load_name(&name.name, at),
            Expression::StringLiteral(string) => self.builder.string(&string.value, at),
            Expression::NumericLiteral(number) => self.builder.constant(number_constant(number.value), at),
            Expression::BooleanLiteral(boolean) => self.builder.constant(Constant::Boolean(boolean.value), at),
            Expression::NullLiteral(_) => self.null(at),
            Expression::ThisExpression(_) => self.this_value(at),
            _ => with_stack(|| self.compound_expression(expression, at)),
        }
    }

    fn compound_expression(&mut self, expression: &Expression<'_>, at: Span) -> ValueId {
        match expression {
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => self.member(expression.to_member_expression()),
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(instantiation) => self.instantiation(instantiation),
            Expression::TaggedTemplateExpression(tagged) => self.tagged_template(tagged),
            Expression::ImportExpression(import) => self.dynamic_import(import),
            Expression::ArrowFunctionExpression(arrow) => self.arrow_function(arrow),
            Expression::FunctionExpression(function) => self.function_expression(function),
            Expression::ClassExpression(class) => self.class_expression(class),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::ArrayExpression(array) => self.array(array),
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::AssignmentExpression(assignment) => self.assignment(assignment, Container::Local),
            Expression::UpdateExpression(update) => self.update(update),
            Expression::UnaryExpression(operation) => self.unary_operation(operation),
            Expression::BinaryExpression(operation) => {
                let (left, right) = (self.expression(&operation.left), self.expression(&operation.right));
                let are_numbers = operation.left.is_number_literal() && operation.right.is_number_literal();
                let operator = match operation.operator {
                    BinaryOperator::Multiplication if are_numbers => Binary::Multiply,
                    BinaryOperator::Division if are_numbers => Binary::Divide,
                    BinaryOperator::Remainder if are_numbers => Binary::Remainder,
                    other => binary_operator(other),
                };
                self.builder.binary(operator, left, right, at)
            }
            Expression::PrivateInExpression(test) => self.unary(Unary::Not, &test.right, at),
            Expression::LogicalExpression(operation) => self.logical(operation),
            Expression::ConditionalExpression(it) => {
                self.choice(&it.test, |this| this.expression(&it.consequent), |this| this.expression(&it.alternate), at)
            }
            Expression::SequenceExpression(sequence) => {
                let last = sequence.expressions.iter().fold(None, |_, part| Some(self.expression(part)));
                last.unwrap_or_else(|| self.null(at))
            }
            Expression::AwaitExpression(awaited) => match self.required(expression) {
                Some(required) => self.import_value(required),
                None => self.unary(Unary::Await, &awaited.argument, at),
            },
            Expression::YieldExpression(yielded) => {
                let value = match &yielded.argument {
                    Some(delegated) if yielded.delegate => self.unary(Unary::Element, delegated, at),
                    Some(argument) => self.expression(argument),
                    None => self.null(at),
                };
                self.builder.emit(Op::Yield(value), at)
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call(call),
                ast::ChainElement::TSNonNullExpression(present) => self.expression(&present.expression),
                member => self.member(member.to_member_expression()),
            },
            Expression::JSXElement(element) => self.jsx_element(element),
            Expression::JSXFragment(fragment) => self.jsx_children(&fragment.children, at),
            _ => self.annotated_or_rare(expression, at),
        }
    }

    fn annotated_or_rare(&mut self, expression: &Expression<'_>, at: Span) -> ValueId {
        match expression {
            Expression::ParenthesizedExpression(inner) => {
                let value = self.expression(&inner.expression);
                let ty = self.documented_type(at.start);
                self.cast(value, ty, at)
            }
            Expression::TSAsExpression(cast) => self.assertion(&cast.expression, &cast.type_annotation, at),
            Expression::TSTypeAssertion(cast) => self.assertion(&cast.expression, &cast.type_annotation, at),
            // The type reaches the closures in the value, but the value keeps its own.
            Expression::TSSatisfiesExpression(checked) => {
                let (value, ty) = (self.expression(&checked.expression), self.written_type(&checked.type_annotation));
                self.cast(value, Some(ty), at);
                value
            }
            Expression::TSNonNullExpression(present) => self.expression(&present.expression),
            Expression::TSInstantiationExpression(instantiated) => {
                self.type_arguments(Some(&instantiated.type_arguments));
                self.expression(&instantiated.expression)
            }
            Expression::RegExpLiteral(_) => {
                let pattern = self.builder.name(at.of(self.text));
                self.builder.constant(Constant::Pattern(pattern), at)
            }
            Expression::Super(_) => match self.this.and_then(|this| this.class) {
                Some(class) => self.builder.emit(Op::Super(class), at),
                None => self.global("super", at),
            },
            Expression::ImportMeta(_) => {
                let import = self.global("import", at);
                self.builder.read_field(import, "meta", at)
            }
            Expression::NewTarget(_) => {
                let instance = self.this_value(at);
                self.builder.read_field(instance, "constructor", at)
            }
            Expression::V8IntrinsicExpression(intrinsic) => {
                self.evaluate(intrinsic.arguments.iter().filter_map(|argument| argument.as_expression()));
                self.global(&intrinsic.name.name, at)
            }
            Expression::BigIntLiteral(_) => self.builder.constant(Constant::Number, at),
            _ => self.builder.emit(Op::Unknown(Run::default()), at),
        }
    }

    fn assertion(&mut self, value: &Expression<'_>, ty: &ast::TSType<'_>, at: Span) -> ValueId {
        let value = self.expression(value);
        let ty = (!ty.is_const_type_reference()).then(|| self.written_type(ty));
        self.cast(value, ty, at)
    }

    pub(super) fn cast(&mut self, value: ValueId, ty: Option<TypeId>, at: Span) -> ValueId {
        match ty.filter(|&ty| !matches!(self.builder.facts.types[ty], Type::Any | Type::Nothing)) {
            Some(ty) => self.builder.emit(Op::Cast { value, ty }, at),
            None => value,
        }
    }

    /// Runs expressions whose values go nowhere, since their calls and usages still count.
    pub(super) fn evaluate<'n, 'a: 'n>(&mut self, expressions: impl IntoIterator<Item = &'n Expression<'a>>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: &Expression<'_>, at: Span) -> ValueId {
        let value = self.expression(operand);
        self.builder.unary(operator, value, at)
    }

    fn member(&mut self, member: &MemberExpression<'_>) -> ValueId {
        match self.required_member(member) {
            Some(required) => self.import_value(required),
            None => self.member_and_object(member).0,
        }
    }

    /// Reads a member, and also gives the object that a call of it would run on.
    pub(super) fn member_and_object(&mut self, member: &MemberExpression<'_>) -> (ValueId, Option<ValueId>) {
        let at = span(member);
        if self.is_module_exports(member) {
            return (self.own_module(at), None);
        }
        if let Some(name) = self.global_behind(member) {
            return (self.global(name, at), None);
        }
        let place = self.member_place(member);
        let object = if member.object().is_super() { Some(self.this_value(at)) } else { place.object() };
        (self.read_place(place, at), object)
    }

    /// `window.fetch` is `fetch`.
    pub(super) fn global_behind<'a>(&mut self, member: &MemberExpression<'a>) -> Option<&'a str> {
        let Expression::Identifier(object) = member.object() else { return None };
        let is_global_object = matches!(object.name.as_str(), "window" | "global" | "globalThis");
        (is_global_object && self.is_global(member.object(), &object.name)).then(|| member.static_property_name())?
    }

    fn unary_operation(&mut self, operation: &ast::UnaryExpression<'_>) -> ValueId {
        let (argument, at) = (&operation.argument, span(operation));
        let operator = match (operation.operator, argument) {
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(number)) => {
                return self.builder.constant(number_constant(-number.value), at);
            }
            (UnaryOperator::Void, _) => {
                self.expression(argument);
                return self.null(at);
            }
            (UnaryOperator::Delete, _) if let Some(member) = argument.as_member_expression() => {
                let (place, undefined) = (self.member_place(member), self.null(at));
                self.write_place(place, undefined, at);
                return self.builder.constant(Constant::Boolean(true), at);
            }
            (UnaryOperator::UnaryNegation, _) => Unary::Negate,
            (UnaryOperator::LogicalNot | UnaryOperator::Delete, _) => Unary::Not,
            (UnaryOperator::UnaryPlus | UnaryOperator::BitwiseNot, _) => Unary::ToNumber,
            (UnaryOperator::Typeof, _) => Unary::TypeName,
        };
        self.unary(operator, argument, at)
    }

    fn template(&mut self, template: &ast::TemplateLiteral<'_>) -> ValueId {
        if let Some(text) = template.single_quasi() {
            return self.builder.string(&text, span(template));
        }
        let mut parts: SmallVec<[ValueId; 8]> = SmallVec::new();
        for (position, quasi) in template.quasis.iter().enumerate() {
            let text = quasi.value.cooked.unwrap_or(quasi.value.raw);
            if !text.is_empty() {
                parts.push(self.builder.string(&text, span(quasi)));
            }
            parts.extend(template.expressions.get(position).map(|part| self.expression(part)));
        }
        let parts = self.builder.operands(&parts);
        self.builder.emit(Op::Concat(parts), span(template))
    }
}

fn number_constant(value: f64) -> Constant {
    if f64::from(value as i32) == value { Constant::Integer(value as i32) } else { Constant::Number }
}

/// Only `+` does anything but arithmetic here, so the operators that other languages overload
/// must not be used.
pub(super) fn binary_operator(operator: BinaryOperator) -> Binary {
    match operator {
        BinaryOperator::Addition => Binary::Add,
        BinaryOperator::Subtraction => Binary::Subtract,
        BinaryOperator::Equality | BinaryOperator::StrictEquality => Binary::Equal,
        BinaryOperator::Inequality | BinaryOperator::StrictInequality => Binary::NotEqual,
        BinaryOperator::LessThan => Binary::Less,
        BinaryOperator::LessEqualThan => Binary::LessOrEqual,
        BinaryOperator::GreaterThan => Binary::Greater,
        BinaryOperator::GreaterEqualThan => Binary::GreaterOrEqual,
        BinaryOperator::In => Binary::In,
        BinaryOperator::Instanceof => Binary::InstanceOf,
        _ => Binary::Arithmetic,
    }
}
