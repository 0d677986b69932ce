//! Expressions other than calls and literals.
//!
//! Without types the grammar cannot tell `table[key](x)` from `Generic[T](x)`, so a node that it
//! takes for a type may be an expression.

use smallvec::SmallVec;

use super::scopes::Kind;
use super::{Lowerer, operator, selection, subscription, unwrapped, with_stack};
use crate::ir::*;
use crate::lang::syntax::Node;

pub(super) fn binary_operator(symbol: &str) -> Binary {
    match symbol {
        "+" => Binary::Add,
        "-" => Binary::Subtract,
        "*" => Binary::Multiply,
        "%" => Binary::Remainder,
        "==" => Binary::Equal,
        "!=" => Binary::NotEqual,
        "<" => Binary::Less,
        "<=" => Binary::LessOrEqual,
        ">" => Binary::Greater,
        ">=" => Binary::GreaterOrEqual,
        _ => Binary::Arithmetic,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn expression_in(&mut self, node: Node<'a>, field: &str) -> ValueId {
        match node.field(field) {
            Some(expression) => self.expression(expression),
            None => self.null(node.span()),
        }
    }

    /// An expression that is bound to a name, which a function literal takes.
    pub(super) fn named_expression(&mut self, node: Node<'a>, name: Node<'a>) -> ValueId {
        let (node, text) = (unwrapped(node), self.text(name).trim_matches(['"', '`']));
        let is_word = text != "_" && !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '_');
        match node.kind() {
            "func_literal" if is_word => self.function_literal(node, text),
            _ => self.expression(node),
        }
    }

    pub(super) fn expression(&mut self, node: Node<'a>) -> ValueId {
        let (node, span) = (unwrapped(node), node.span());
        with_stack(|| match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => self.read(node),
            "selector_expression" | "qualified_type" if let Some((object, field)) = selection(node) => {
                let object = self.expression(object);
                self.builder.read_field(object, self.text(field), span)
            }
            "call_expression" | "type_conversion_expression" => self.call(node),
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "index_expression" | "generic_type" | "type_instantiation_expression" => match subscription(node) {
                Some((object, keys)) => self.subscript(object, &keys, span).0,
                None => self.null(span),
            },
            "slice_expression" => {
                let value = self.expression_in(node, "operand");
                node.children().skip(1).for_each(|bound| _ = self.expression(bound));
                // `x[:]` is the whole of `x`, and writes through it reach `x`.
                if node.children().count() == 1 { value } else { self.builder.unary(Unary::Slice, value, span) }
            }
            "type_assertion_expression" => {
                let (value, ty) = (self.expression_in(node, "operand"), self.type_in(node, "type"));
                self.builder.emit(Op::Cast { value, ty }, span)
            }
            "pointer_type" if let Some(inner) = node.children().next() => self.expression(inner),
            "composite_literal" => self.composite_literal(node),
            "func_literal" => self.function_literal(node, "<func>"),
            // `a[b|c]`, read as a union of types.
            "type_elem" => {
                let operands: SmallVec<[ValueId; 2]> = node.children().map(|it| self.expression(it)).collect();
                let joined = operands.into_iter().reduce(|a, b| self.builder.binary(Binary::Arithmetic, a, b, span));
                joined.unwrap_or_else(|| self.null(span))
            }
            _ if let Some(constant) = self.constant(node) => self.builder.constant(constant, span),
            _ if self.is_type(node) => {
                let (value, ty) = (self.null(span), self.ty(node));
                self.builder.emit(Op::Cast { value, ty }, span)
            }
            // Only a syntax error leaves anything else here.
            _ => {
                node.children().for_each(|part| self.statement(part));
                self.null(span)
            }
        })
    }

    /// Also returns the type arguments, if that is what the keys are or may be.
    pub(super) fn subscript(&mut self, object: Node<'a>, keys: &[Node<'a>], span: Span) -> (ValueId, Vec<TypeId>) {
        let object = unwrapped(object);
        let is_generic = matches!(self.kind_of(object), Some(Kind::Function | Kind::Type));
        let value = self.expression(object);
        match *keys {
            [written] if !is_generic && !self.is_type(written) => {
                let key = self.expression(written);
                let may_be_generic = self.may_be_type(object) && self.may_be_type(written);
                let types = may_be_generic.then(|| self.ty(written));
                (self.builder.emit(Op::ReadElement { object: value, key }, span), types.into_iter().collect())
            }
            _ => (value, keys.iter().map(|&key| self.ty(key)).collect()),
        }
    }

    fn unary(&mut self, node: Node<'a>) -> ValueId {
        let value = self.expression_in(node, "operand");
        let operator = match operator(node) {
            "!" => Unary::Not,
            "-" => Unary::Negate,
            "^" => Unary::ToNumber,
            "<-" => Unary::Element,
            _ => return value,
        };
        self.builder.unary(operator, value, node.span())
    }

    fn binary(&mut self, node: Node<'a>) -> ValueId {
        let (symbol, span) = (operator(node), node.span());
        let left = self.expression_in(node, "left");
        if !matches!(symbol, "&&" | "||") {
            let right = self.expression_in(node, "right");
            return self.builder.binary(binary_operator(symbol), left, right, span);
        }
        let (result, [second, end]) = (self.builder.temporary(), self.labels());
        self.builder.store(result, left, span);
        match symbol {
            "&&" => self.builder.branch(left, second, end),
            _ => self.builder.branch(left, end, second),
        }
        self.builder.enter(second);
        let right = self.expression_in(node, "right");
        self.builder.store(result, right, span);
        self.builder.enter(end);
        self.builder.load(result, span)
    }
}
