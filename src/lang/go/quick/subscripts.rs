//! Square brackets after an operand.
//!
//! Syntax alone cannot tell `table[key](x)` from `Generic[T](x)`. Before a call, lowering decides by
//! what the names are, whichever node is made here. Elsewhere, what can be an index is one.

use super::expressions::{Place, call, conversion, expression, name_length, selection, typed_operand};
use super::types::{ty, type_arguments, type_name};
use super::*;

/// `name[...]` or `pkg.name[...]`.
pub(super) fn subscripted_name(p: &mut Parser, place: Place) -> Parsed {
    let start = p.start();
    match p.ahead(p.past_brackets(name_length(p, 0))) {
        "{" if place == Place::Elsewhere => return typed_operand(p),
        "(" if p.attempt(conversion) => return Ok(()),
        _ => {}
    }
    let as_value = |p: &mut Parser| {
        p.leaf("identifier")?;
        if p.at(".") {
            selection(p, start)?;
        }
        subscript(p, start)
    };
    // A call's arguments are left out of the attempt, so that they are read once.
    if p.attempt(as_value) {
        return if p.last_kind() == "type_arguments" { call(p, start) } else { Ok(()) };
    }
    p.field("type", type_name)?;
    require(p.ahead(1) != "]")?;
    p.list("[", "]", ty)?;
    p.finish(start, "type_instantiation_expression")
}

/// Reads an index, a slice, or the type arguments of a call that is still to be read.
pub(super) fn subscript(p: &mut Parser, start: Start) -> Parsed {
    let after = p.past_brackets(0);
    let is_called = p.ahead(after) == "(";
    let is_one_name = is_called && (1..after - 1).filter(|&it| !matches!(p.ahead(it), "*" | "(" | ")")).count() == 1;
    p.label("function");
    if is_called && !is_one_name && p.attempt(|p| p.field("type_arguments", type_arguments)) {
        return Ok(());
    }
    index(p, start)
}

/// An index or a slice.
fn index(p: &mut Parser, start: Start) -> Parsed {
    p.label("operand");
    p.expect("[")?;
    if !p.at(":") {
        expression(p)?;
        if !p.at(":") {
            p.eat(",");
            p.expect("]")?;
            p.label("index");
            return p.finish(start, "index_expression");
        }
        p.label("start");
    }
    p.expect(":")?;
    if !p.at("]") {
        p.field("end", expression)?;
        if p.eat(":") {
            p.field("capacity", expression)?;
        }
    }
    p.expect("]")?;
    p.finish(start, "slice_expression")
}
