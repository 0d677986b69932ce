//! Expressions.

use smallvec::SmallVec;

use super::literals::is_literal;
use super::{Lowerer, with_stack};
use crate::ir::*;
use crate::lang::syntax::Node;

pub(super) fn operator_of(expression: Node<'_>) -> &'static str {
    expression.field("operator").map_or("", Node::kind)
}

pub(super) fn binary_operator(token: &str) -> Binary {
    match token {
        "+" => Binary::Add,
        "-" => Binary::Subtract,
        "*" => Binary::Multiply,
        "/" => Binary::Divide,
        "%" => Binary::Remainder,
        "|" => Binary::BitOr,
        "==" => Binary::Equal,
        "!=" => Binary::NotEqual,
        "<" => Binary::Less,
        "<=" => Binary::LessOrEqual,
        ">" => Binary::Greater,
        ">=" => Binary::GreaterOrEqual,
        _ => Binary::Arithmetic,
    }
}

pub(super) fn without_parentheses(mut node: Node<'_>) -> Node<'_> {
    while let Some(inner) = node.children().next().filter(|_| node.kind() == "parenthesized_expression") {
        node = inner;
    }
    node
}

impl<'a> Lowerer<'a> {
    pub(super) fn expression(&mut self, node: Node<'a>) -> ValueId {
        let node = without_parentheses(node);
        let at = node.span();
        with_stack(|| match node.kind() {
            "identifier" => self.read_name(node.text(), at),
            "this" | "super" => self.this(at),
            "method_invocation" => self.method_invocation(node),
            "field_access" => self.field_access(node),
            "binary_expression" => self.binary_expression(node),
            "assignment_expression" => self.assignment(node),
            "update_expression" => self.update(node),
            "object_creation_expression" => self.object_creation(node, None),
            "array_access" => {
                let (object, key) = (self.part(node, "array"), self.part(node, "index"));
                self.builder.emit(Op::ReadElement { object, key }, at)
            }
            "unary_expression" => {
                let operator = match operator_of(node) {
                    "!" => Unary::Not,
                    "-" => Unary::Negate,
                    _ => Unary::ToNumber,
                };
                let value = self.part(node, "operand");
                self.builder.unary(operator, value, at)
            }
            "cast_expression" => self.cast_expression(node),
            "ternary_expression" => self.conditional(node),
            "instanceof_expression" => self.instance_test(node),
            "switch_expression" => self.switch(node),
            "lambda_expression" => self.lambda(node, "<lambda>"),
            "method_reference" => self.method_reference(node),
            "array_creation_expression" => self.array_creation(node),
            "array_initializer" | "element_value_array_initializer" => self.array(node),
            "class_literal" => {
                let arguments = node.children().take(1).map(|ty| self.ty(ty)).collect();
                let (ty, value) =
                    (self.language_type("Class", arguments, at), self.builder.emit(Op::Allocate(Shape::Object), at));
                self.cast(value, ty, at)
            }
            "annotation" | "marker_annotation" => self.annotation(node),
            "template_expression" => self.string_template(node),
            _ if is_literal(node) => self.literal(node, at),
            _ => self.broken(node),
        })
    }

    /// The expression in one of a node's fields.
    pub(super) fn part(&mut self, node: Node<'a>, field: &str) -> ValueId {
        match node.field(field) {
            Some(part) => self.expression(part),
            None => self.null(node.span()),
        }
    }

    /// A lambda or anonymous class takes the name that it is bound to.
    pub(super) fn initial_value(&mut self, value: Node<'a>, name: &str) -> ValueId {
        match value.kind() {
            "lambda_expression" => self.lambda(value, name),
            "object_creation_expression" => self.object_creation(value, Some(name)),
            _ => self.expression(value),
        }
    }

    /// What is left of an expression with a syntax error in it.
    fn broken(&mut self, node: Node<'a>) -> ValueId {
        let parts: Vec<ValueId> = node.children().map(|part| self.expression(part)).collect();
        let operands = self.builder.operands(&parts);
        self.builder.emit(Op::Unknown(operands), node.span())
    }

    fn binary_expression(&mut self, node: Node<'a>) -> ValueId {
        match operator_of(node) {
            "+" => self.sum(node),
            "&&" | "||" => self.short_circuit(node),
            operator => {
                let (left, right) = (self.part(node, "left"), self.part(node, "right"));
                // Other languages keep the fraction, so nothing later can work this out.
                if let ("/", Op::Constant(Constant::Integer(a)), Op::Constant(Constant::Integer(b @ 1..))) =
                    (operator, self.op(left), self.op(right))
                {
                    return self.builder.constant(Constant::Integer(a / b), node.span());
                }
                self.builder.binary(binary_operator(operator), left, right, node.span())
            }
        }
    }

    /// Everything from the first string on is joined as text.
    fn sum(&mut self, sum: Node<'a>) -> ValueId {
        let (mut terms, mut first) = (SmallVec::<[Node<'a>; 8]>::new(), sum);
        while let (Some(left), "+", "binary_expression") = (first.field("left"), operator_of(first), first.kind()) {
            terms.extend(first.field("right"));
            first = left;
        }
        let total = if terms.is_empty() { self.broken(sum) } else { self.expression(first) };
        let mut parts = SmallVec::<[ValueId; 8]>::from_slice(&[total]);
        let mut is_text = self.is_text(total);
        for term in terms.into_iter().rev() {
            let value = self.expression(term);
            is_text |= self.is_text(value);
            if is_text {
                parts.push(value);
            } else {
                parts[0] =
                    self.builder.binary(Binary::Add, parts[0], value, Span::new(sum.span().start, term.span().end));
            }
        }
        if is_text { self.concat(&parts, sum.span()) } else { parts[0] }
    }

    pub(super) fn is_text(&self, value: ValueId) -> bool {
        matches!(self.op(value), Op::Constant(Constant::String(_)) | Op::Concat(_))
    }

    pub(super) fn concat(&mut self, parts: &[ValueId], at: Span) -> ValueId {
        let parts = self.builder.operands(parts);
        self.builder.emit(Op::Concat(parts), at)
    }

    fn string_template(&mut self, template: Node<'a>) -> ValueId {
        let pieces = template.field("template_argument").into_iter().flat_map(Node::children);
        let piece = |piece: Node<'a>| match piece.children().next() {
            Some(embedded) => self.expression(embedded),
            None => self.builder.string(piece.text(), piece.span()),
        };
        let parts: Vec<ValueId> = pieces.map(piece).collect();
        self.concat(&parts, template.span())
    }

    fn cast_expression(&mut self, cast: Node<'a>) -> ValueId {
        let types: Vec<TypeId> = cast.fields("type").map(|ty| self.ty(ty)).collect();
        let ty = if let [only] = types[..] { only } else { self.add_type(Type::AnyOf(types)) };
        let value = self.part(cast, "value");
        self.cast(value, ty, cast.span())
    }

    fn array_creation(&mut self, creation: Node<'a>) -> ValueId {
        for length in creation.fields("dimensions").filter(|it| it.kind() == "dimensions_expr") {
            length.children().last().into_iter().for_each(|length| _ = self.expression(length));
        }
        let array = match creation.field("value") {
            Some(items) => self.array(items),
            None => self.builder.emit(Op::Allocate(Shape::List), creation.span()),
        };
        let ty = self.declared_type(creation.field("type"), creation);
        ty.map_or(array, |ty| self.cast(array, ty, creation.span()))
    }

    fn array(&mut self, items: Node<'a>) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::List), items.span());
        for (index, item) in (0..).zip(items.children()) {
            let (value, key) = (self.expression(item), self.builder.constant(Constant::Integer(index), item.span()));
            self.builder.emit(Op::WriteElement { object, key, value }, item.span());
        }
        object
    }
}
