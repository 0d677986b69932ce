//! Array and object literals.

use oxc_ast::ast::{self, ArrayExpressionElement, ObjectPropertyKind, PropertyKind};

use super::assignments::Place;
use super::naming::{Naming, Role};
use super::{Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn array(&mut self, array: &ast::ArrayExpression<'_>) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::List), span(array));
        let mut has_positions = true;
        for (index, item) in (0..).zip(&array.elements) {
            let at = span(item);
            let value = match item {
                ArrayExpressionElement::Elision(_) => continue,
                ArrayExpressionElement::SpreadElement(spread) => {
                    has_positions = false;
                    self.unary(Unary::Element, &spread.argument, at)
                }
                _ => self.expression(item.to_expression()),
            };
            let op = match has_positions {
                true => Op::WriteElement { object, key: self.builder.constant(Constant::Integer(index), at), value },
                false => Op::Append { object, value },
            };
            self.builder.emit(op, at);
        }
        object
    }

    pub(super) fn object(&mut self, literal: &ast::ObjectExpression<'_>) -> ValueId {
        let naming = self.take_naming(span(literal));
        let is_exported = naming.is_some_and(|naming| naming.role == Role::ModuleValue);
        let object = self.builder.emit(Op::Allocate(Shape::Object), span(literal));
        let mut getters = Vec::new();
        for property in &literal.properties {
            let at = span(property);
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let from = self.expression(&spread.argument);
                    self.builder.emit(Op::Merge { object, from }, at);
                    continue;
                }
            };
            let place = self.key_place(object, &property.key);
            let value = self.named_expression(&property.value, |this| {
                let qualifier = naming.and_then(|naming| this.qualifier_within(naming));
                Naming::new(this.key_name(&property.key), span(&property.key), at, Role::Property).qualified(qualifier)
            });
            match (property.kind, place) {
                (PropertyKind::Get, _) => getters.push((place, value, span(&property.key))),
                (PropertyKind::Set, _) => {}
                (_, Place::Field { name, .. }) if &self.builder.facts.names[name] == "__proto__" => {
                    self.builder.emit(Op::Merge { object, from: value }, at);
                }
                _ => {
                    let ty = self.documented_type(at.start);
                    let value = self.cast(value, ty, at);
                    self.write_place(place, value, at);
                    if let (true, Place::Field { name, .. }) = (is_exported, place) {
                        self.export_value(name, Some(&property.value), value, span(&property.key));
                    }
                }
            }
        }
        if self.is_component {
            self.share_component_members(literal, object);
        }
        // A getter may read any of the other fields.
        for (place, getter, at) in getters {
            let value = self.run_getter(getter, object, at);
            self.write_place(place, value, at);
        }
        object
    }
}
