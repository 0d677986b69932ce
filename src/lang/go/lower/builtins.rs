//! Conversions, and the built-in functions that are really syntax. The others are outside calls.

use super::scopes::Kind;
use super::{Lowerer, unwrapped};
use crate::ir::*;
use crate::lang::go::prelude::NUMBERS;
use crate::lang::syntax::Node;

pub(in crate::lang::go) fn is_builtin_function(name: &str) -> bool {
    matches!(name, "len" | "cap" | "copy" | "delete" | "close" | "clear" | "min" | "max" | "print" | "println")
}

impl<'a> Lowerer<'a> {
    pub(super) fn conversion(
        &mut self,
        written: Node<'a>,
        given: Vec<TypeId>,
        operand: Node<'a>,
        span: Span,
    ) -> ValueId {
        let value = self.expression(operand);
        let op = match self.undeclared(written) {
            Some("string") => Op::Concat(self.builder.operands(&[value])),
            Some(name) if NUMBERS.contains(&name) => Op::Unary { operator: Unary::ToNumber, value },
            _ => {
                let ty = self.ty(written);
                if let Type::Named { arguments, .. } = &mut self.builder.facts.types[ty] {
                    arguments.extend(given);
                }
                Op::Cast { value, ty }
            }
        };
        self.builder.emit(op, span)
    }

    pub(super) fn builtin(&mut self, name: &str, arguments: &[Node<'a>], span: Span) -> Option<ValueId> {
        Some(match (name, arguments) {
            ("new", &[operand]) if self.is_value(operand) => {
                let value = self.expression(operand);
                self.builder.unary(Unary::Fresh, value, span)
            }
            ("new" | "make", &[written, ref sizes @ ..]) => {
                sizes.iter().for_each(|&size| _ = self.expression(size));
                let (zero, ty) = (self.zero_value(Some(written), span), self.ty(written));
                let is_allocated =
                    matches!(unwrapped(written).kind(), "struct_type" | "qualified_type") || name == "make";
                let value = if is_allocated { zero } else { self.builder.unary(Unary::Fresh, zero, span) };
                self.builder.emit(Op::Cast { value, ty }, span)
            }
            ("append", &[list, ref added @ ..]) => self.append(list, added, span),
            ("panic", &[reason]) => {
                let value = self.expression(reason);
                self.builder.throw(value, span);
                value
            }
            ("recover", []) => self.recovered(span)?,
            _ => return None,
        })
    }

    fn is_value(&self, node: Node<'a>) -> bool {
        matches!(self.kind_of(node), Some(Kind::Value | Kind::Place)) || !(self.is_type(node) || self.may_be_type(node))
    }

    fn append(&mut self, list: Node<'a>, added: &[Node<'a>], span: Span) -> ValueId {
        let list = self.expression(list);
        let object = self.builder.unary(Unary::Rest(0), list, span);
        for &written in added {
            let value = match written.children().next().filter(|_| written.kind() == "variadic_argument") {
                Some(spread) => {
                    let items = self.expression(spread);
                    self.builder.unary(Unary::Element, items, written.span())
                }
                None => self.expression(written),
            };
            self.builder.emit(Op::Append { object, value }, span);
        }
        object
    }
}
