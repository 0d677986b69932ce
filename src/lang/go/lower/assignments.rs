//! Assignments of every kind.

use smallvec::SmallVec;

use super::expressions::binary_operator;
use super::{Lowerer, is_name, items, operator, pointee, selection, unwrapped};
use crate::ir::*;
use crate::lang::syntax::Node;

pub(super) type Values = SmallVec<[ValueId; 2]>;

/// The left side of an assignment, with its operands evaluated.
#[derive(Clone, Copy)]
enum Target<'a> {
    Name(Node<'a>),
    Field(ValueId, Name),
    Element(ValueId, ValueId),
    Pointee(ValueId),
}

impl<'a> Lowerer<'a> {
    pub(super) fn assignment(&mut self, statement: Node<'a>) {
        let targets: SmallVec<[Node<'a>; 2]> = items(statement, "left").collect();
        let written: SmallVec<[Node<'a>; 2]> = match statement.kind() {
            "receive_statement" => statement.field("right").into_iter().collect(),
            _ => items(statement, "right").collect(),
        };
        match (&*targets, &*written, operator(statement).strip_suffix('=').unwrap_or_default()) {
            ([target], [value], symbol @ ("+" | "-" | "*" | "/" | "%" | "|" | "&" | "^" | "<<" | ">>" | "&^")) => {
                let value = self.expression(*value);
                self.update(*target, binary_operator(symbol), value, statement.span());
            }
            ([name], [literal], _)
                if literal.kind() == "func_literal" && statement.kind() == "short_var_declaration" =>
            {
                let definition = self.define(*name, DefinitionKind::Function, statement.span());
                let closure = self.closure(*literal, definition);
                let binding = self.initialize(*name, None, closure, statement.span());
                self.builder.facts.variables[binding.variable].definition = Some(definition);
            }
            _ => {
                let values = self.values(&targets, &written);
                self.assign_all(&targets, &values, statement);
            }
        }
    }

    pub(super) fn increment(&mut self, statement: Node<'a>) {
        let Some(target) = statement.children().next() else { return };
        let one = self.builder.constant(Constant::Integer(1), statement.span());
        let operator = if statement.kind() == "inc_statement" { Binary::Add } else { Binary::Subtract };
        self.update(target, operator, one, statement.span());
    }

    fn update(&mut self, written: Node<'a>, operator: Binary, operand: ValueId, span: Span) {
        let target = self.target(written);
        let old = match target {
            Target::Name(name) => self.read(name),
            Target::Field(object, name) => self.builder.emit(Op::ReadField { object, name }, written.span()),
            Target::Element(object, key) => self.builder.emit(Op::ReadElement { object, key }, written.span()),
            Target::Pointee(pointer) => pointer,
        };
        let value = self.builder.binary(operator, old, operand, span);
        self.store(target, value, span);
    }

    /// One value for each target. A function literal is named after its target.
    pub(super) fn values(&mut self, targets: &[Node<'a>], written: &[Node<'a>]) -> Values {
        if let ([_, _, ..], [only]) = (targets, written) {
            return self.several_values(*only, targets.len());
        }
        let value = |(position, &value): (usize, &Node<'a>)| match targets.get(position) {
            Some(&target) => {
                let given = self.named_expression(value, selection(target).map_or(target, |(_, field)| field));
                self.assigned(target, value, given)
            }
            None => self.expression(value),
        };
        written.iter().enumerate().map(value).collect()
    }

    /// The results of a call, or a value and whether there was one.
    pub(super) fn several_values(&mut self, written: Node<'a>, count: usize) -> Values {
        let (written, span) = (unwrapped(written), written.span());
        if written.kind() == "index_expression" {
            let (object, key) = (self.expression_in(written, "operand"), self.expression_in(written, "index"));
            let value = self.builder.emit(Op::ReadElement { object, key }, span);
            return [value, self.builder.binary(Binary::In, key, object, span)].into();
        }
        let value = self.expression(written);
        if matches!(written.kind(), "type_assertion_expression" | "unary_expression") {
            return [value, self.builder.binary(Binary::InstanceOf, value, value, span)].into();
        }
        (0..=u8::MAX).take(count).map(|index| self.builder.unary(Unary::Result(index), value, span)).collect()
    }

    /// `statement` says whether the targets are also declared.
    pub(super) fn assign_all(&mut self, written: &[Node<'a>], values: &[ValueId], statement: Node<'a>) {
        let (declares, span) = (statement.child(":=").is_some(), statement.span());
        let targets: SmallVec<[Target<'a>; 2]> = written.iter().map(|&target| self.target(target)).collect();
        for (target, &value) in targets.into_iter().zip(values) {
            match target {
                Target::Name(name) if self.text(name) == "_" => {}
                Target::Name(name) if declares && self.scopes.get_innermost(self.text(name)).is_none() => {
                    self.initialize(name, None, value, span);
                }
                _ => self.store(target, value, span),
            }
        }
    }

    fn target(&mut self, written: Node<'a>) -> Target<'a> {
        let written = unwrapped(written);
        if let Some((object, field)) = selection(written) {
            return Target::Field(self.expression(object), self.builder.name(self.text(field)));
        }
        match written.kind() {
            _ if is_name(written) => Target::Name(written),
            "index_expression" => {
                Target::Element(self.expression_in(written, "operand"), self.expression_in(written, "index"))
            }
            _ => Target::Pointee(self.expression(pointee(written).unwrap_or(written))),
        }
    }

    fn store(&mut self, target: Target<'a>, value: ValueId, span: Span) {
        let op = match target {
            Target::Name(name) => return self.write(name, value, span),
            Target::Field(object, name) => Op::WriteField { object, name, value },
            Target::Element(object, key) => Op::WriteElement { object, key, value },
            Target::Pointee(left) => Op::Binary { operator: Binary::Overwrite, left, right: value },
        };
        self.builder.emit(op, span);
    }
}
