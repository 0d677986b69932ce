//! Expressions that need no branches.

use ruff_python_ast::{self as ast, Expr, FStringPart, InterpolatedStringElement, Number, Operator, UnaryOp};
use smallvec::SmallVec;

use super::{Lowerer, span, with_stack};
use crate::ir::*;

type Parts = SmallVec<[ValueId; 8]>;

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> ValueId {
        let at = span(expression);
        match expression {
            Expr::Name(name) if !name.id.is_empty() => self.load_name(&name.id, at),
            Expr::StringLiteral(string) => self.builder.string(string.value.to_str(), at),
            _ => with_stack(|| self.compound_expression(expression, at)),
        }
    }

    fn compound_expression(&mut self, expression: &Expr, at: Span) -> ValueId {
        match expression {
            Expr::Attribute(attribute) => {
                let object = self.expression(&attribute.value);
                self.builder.read_field(object, &attribute.attr, at)
            }
            Expr::Call(call) => self.call(call),
            Expr::Subscript(subscript) => self.subscript(subscript),
            Expr::BinOp(operation) => {
                let (left, right) = (self.expression(&operation.left), self.expression(&operation.right));
                self.builder.binary(binary_operator(operation.op), left, right, at)
            }
            Expr::UnaryOp(operation) => self.unary_operation(operation),
            Expr::BoolOp(operation) => self.short_circuit(operation),
            Expr::Compare(comparison) => self.comparison(comparison),
            Expr::If(conditional) => self.conditional(conditional),
            Expr::Named(named) => {
                let value = self.expression_bound_to(&named.value, &named.target);
                self.assign(&named.target, value, at);
                value
            }
            Expr::Lambda(lambda) => self.anonymous_lambda(lambda, "<lambda>"),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                self.sequence(Shape::List, elts, at)
            }
            Expr::Set(set) => self.sequence(Shape::Set, &set.elts, at),
            Expr::Dict(dict) => self.dictionary(dict),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(Shape::List, None, elt, generators, at)
            }
            Expr::SetComp(set) => self.comprehension(Shape::Set, None, &set.elt, &set.generators, at),
            Expr::DictComp(map) => self.comprehension(Shape::Map, map.key.as_deref(), &map.value, &map.generators, at),
            Expr::Await(awaited) => self.unary(Unary::Await, &awaited.value, at),
            Expr::Yield(yielded) => {
                let value = self.expression_or_null(yielded.value.as_deref(), at);
                self.yield_value(value, at)
            }
            Expr::YieldFrom(delegated) => {
                let value = self.unary(Unary::Element, &delegated.value, at);
                self.yield_value(value, at)
            }
            Expr::FString(string) => self.formatted_string(string),
            Expr::TString(template) => {
                let mut parts = Parts::new();
                self.interpolate(template.value.elements(), &mut parts);
                self.concatenate(&parts, at)
            }
            Expr::BytesLiteral(bytes) => {
                let bytes: Vec<u8> = bytes.value.bytes().collect();
                self.builder.string(&String::from_utf8_lossy(&bytes), at)
            }
            Expr::NumberLiteral(_) => {
                self.builder.constant(small_integer(expression).map_or(Constant::Number, Constant::Integer), at)
            }
            Expr::BooleanLiteral(boolean) => self.builder.constant(Constant::Boolean(boolean.value), at),
            Expr::Starred(starred) => self.expression(&starred.value),
            Expr::Slice(slice) => {
                self.slice_bounds(slice);
                self.builder.constant(Constant::Number, at)
            }
            // It is truthy, so it cannot be null.
            Expr::EllipsisLiteral(_) => self.builder.emit(Op::Allocate(Shape::Object), at),
            // A name only gets here when it is the empty one that stands for a syntax error.
            Expr::NoneLiteral(_) | Expr::Name(_) | Expr::StringLiteral(_) | Expr::IpyEscapeCommand(_) => self.null(at),
        }
    }

    pub(super) fn expression_or_null(&mut self, expression: Option<&Expr>, at: Span) -> ValueId {
        match expression {
            Some(expression) => self.expression(expression),
            None => self.null(at),
        }
    }

    /// Runs expressions whose values go nowhere, since their calls and usages still count.
    pub(super) fn evaluate<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, at: Span) -> ValueId {
        let value = self.expression(operand);
        self.builder.unary(operator, value, at)
    }

    fn unary_operation(&mut self, operation: &ast::ExprUnaryOp) -> ValueId {
        let operator = match (operation.op, small_integer(&operation.operand)) {
            (UnaryOp::USub, Some(integer)) => {
                return self.builder.constant(Constant::Integer(-integer), span(operation));
            }
            (UnaryOp::USub, None) => Unary::Negate,
            (UnaryOp::Not, _) => Unary::Not,
            (UnaryOp::UAdd | UnaryOp::Invert, _) => Unary::ToNumber,
        };
        self.unary(operator, &operation.operand, span(operation))
    }

    fn yield_value(&mut self, value: ValueId, at: Span) -> ValueId {
        let function = self.builder.current_function();
        self.builder.facts.functions[function].is_generator = true;
        self.builder.emit(Op::Yield(value), at)
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> ValueId {
        let object = self.expression(&subscript.value);
        if let Expr::Slice(slice) = &*subscript.slice {
            self.slice_bounds(slice);
            let start = slice.lower.as_deref().filter(|_| slice.upper.is_none() && slice.step.is_none());
            let start = start.and_then(small_integer).and_then(|start| start.try_into().ok());
            return self.builder.unary(Unary::rest(start), object, span(subscript));
        }
        let key = self.key(&subscript.slice);
        self.builder.emit(Op::ReadElement { object, key }, span(subscript))
    }

    /// An index from the end depends on the length, so it is computed and is no constant key.
    pub(super) fn key(&mut self, key: &Expr) -> ValueId {
        match key {
            Expr::UnaryOp(negated) if negated.op == UnaryOp::USub && negated.operand.is_number_literal_expr() => {
                self.unary(Unary::Negate, &negated.operand, span(key))
            }
            _ => self.expression(key),
        }
    }

    fn slice_bounds(&mut self, slice: &ast::ExprSlice) {
        self.evaluate([&slice.lower, &slice.upper, &slice.step].into_iter().filter_map(|bound| bound.as_deref()));
    }

    fn formatted_string(&mut self, string: &ast::ExprFString) -> ValueId {
        let mut parts = Parts::new();
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => parts.push(self.builder.string(literal, span(literal))),
                FStringPart::FString(formatted) => self.interpolate(formatted.elements.iter(), &mut parts),
            }
        }
        self.concatenate(&parts, span(string))
    }

    fn interpolate<'a>(&mut self, elements: impl Iterator<Item = &'a InterpolatedStringElement>, parts: &mut Parts) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(literal) => parts.push(self.builder.string(literal, span(literal))),
                InterpolatedStringElement::Interpolation(field) => {
                    if let Some(echoed) = &field.debug_text {
                        parts.push(self.builder.string(echoed.as_str(), span(field)));
                    }
                    parts.push(self.expression(&field.expression));
                    let nested = field.format_spec.iter().flat_map(|format| format.elements.interpolations());
                    self.evaluate(nested.map(|nested| &*nested.expression));
                }
            }
        }
    }

    fn concatenate(&mut self, parts: &[ValueId], at: Span) -> ValueId {
        let parts = self.builder.operands(parts);
        self.builder.emit(Op::Concat(parts), at)
    }
}

fn small_integer(expression: &Expr) -> Option<i32> {
    match &expression.as_number_literal_expr()?.value {
        Number::Int(integer) => integer.as_i32(),
        Number::Float(_) | Number::Complex { .. } => None,
    }
}

pub(super) fn binary_operator(operator: Operator) -> Binary {
    match operator {
        Operator::Add => Binary::Add,
        Operator::Sub => Binary::Subtract,
        Operator::Mult => Binary::Multiply,
        Operator::Div => Binary::Divide,
        Operator::Mod => Binary::Remainder,
        Operator::BitOr => Binary::BitOr,
        Operator::MatMult
        | Operator::Pow
        | Operator::LShift
        | Operator::RShift
        | Operator::BitXor
        | Operator::BitAnd
        | Operator::FloorDiv => Binary::Arithmetic,
    }
}
