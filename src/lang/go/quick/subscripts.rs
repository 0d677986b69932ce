//! Square brackets after an operand.
//!
//! Syntax alone cannot tell `table[key](x)` from `Generic[T](x)`. The grammar leans the more to
//! types, the more dots and brackets there are. Its plain choices are followed, and the rest given up.

use super::expressions::{Place, call, conversion, expression, name_length, selection, typed_operand};
use super::types::{ty, type_arguments, type_name};
use super::*;

/// `name[...]` or `pkg.name[...]`.
pub(super) fn subscripted_name(p: &mut Parser, place: Place) -> Parsed {
    let start = p.start();
    let may_be_inside_type = matches!(p.behind(1), "*" | "[") || (p.behind(1) == "(" && !is_name(p.behind(2)));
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
        subscript(p, start, true)
    };
    // A call's arguments are left out of the attempt, so that they are read once.
    if p.attempt(as_value) {
        return if p.last_kind() == "type_arguments" { call(p, start) } else { Ok(()) };
    }
    p.field("type", type_name)?;
    p.between("[", "]", |p| p.separated(",", ty))?;
    require(!may_be_inside_type && !p.at("["))?;
    p.finish(start, "type_instantiation_expression")
}

/// Reads an index, a slice, or the type arguments of a call that is still to be read.
pub(super) fn subscript(p: &mut Parser, start: Start, may_follow_type: bool) -> Parsed {
    let after = p.past_brackets(0);
    let is_called = p.ahead(after) == "(";
    let is_one_name = is_called && (1..after - 1).filter(|&it| !matches!(p.ahead(it), "*" | "(" | ")")).count() == 1;
    p.label("function");
    if is_called && !is_one_name && p.attempt(|p| p.field("type_arguments", type_arguments)) {
        return Ok(());
    }
    let is_in_doubt = may_follow_type && may_be_instantiation(p);
    p.give_up_if(is_in_doubt)?;
    index(p, start)
}

/// As `a[b[c.d]]`, `(a[b])[c]`, `a[b][c[d]]` and `a[b.c][d.e]` may be.
fn may_be_instantiation(p: &mut Parser) -> bool {
    let second = p.past_brackets(0);
    let mut inner = (1..second).map(|it| p.ahead(it)).skip_while(|token| *token != "[").skip(1);
    let follows_brackets = (1..).map(|it| p.behind(it)).find(|token| *token != ")") == Some("]");
    if (follows_brackets || inner.any(|token| matches!(token, "." | "["))) && p.fits(|p| p.between("[", "]", ty)) {
        return true;
    }
    let count = |token| (0..p.past_brackets(second)).filter(|&it| p.ahead(it) == token).count();
    p.ahead(second) == "["
        && (count("[") > 2 || count(".") > 1)
        && p.fits(|p| type_arguments(p).and_then(|()| type_arguments(p)))
}

/// An index or a slice.
fn index(p: &mut Parser, start: Start) -> Parsed {
    p.label("operand");
    p.expect("[")?;
    if !p.at(":") {
        expression(p)?;
        if p.eat("]") {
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
