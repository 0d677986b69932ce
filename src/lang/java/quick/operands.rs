//! Primary expressions: names, literals, `new`, and the chains of calls and accesses on them.

use super::declarations::class_body;
use super::expressions::{expression, parenthesized};
use super::modifiers::annotations;
use super::types::{
    dimension, dimensions, past_annotations, primitive, simple_type, ty, type_arguments, unannotated_type,
};
use super::*;

pub(super) fn primary(p: &mut Parser) -> Parsed {
    let start = p.start();
    match p.peek() {
        _ if at_class_type(p) && may_be_type(p) && p.attempt(type_before_member) => {}
        token if is_name(token) && p.ahead(1) == "(" => invocation(p, start)?,
        token if is_name(token) => p.leaf("identifier")?,
        "(" => parenthesized(p)?,
        "@" => ty(p).and_then(|()| require(p.at("::")))?,
        "new" => creation(p, start)?,
        "null" => p.leaf("null_literal")?,
        "super" => p.leaf("super").and_then(|()| require(p.at("::") || (p.at(".") && is_member(p.ahead(1)))))?,
        token @ ("this" | "true" | "false") => p.leaf(token)?,
        token if token.ends_with("_literal") => p.leaf(token)?,
        token if primitive(token).is_some() => type_before_member(p)?,
        _ => return Err(GaveUp),
    }
    loop {
        match p.peek() {
            "." if p.ahead(1) == "super" && p.ahead(2) == "(" => return Ok(()),
            "." => member(p, start)?,
            "[" => {
                require(p.last_kind() != "array_creation_expression" || p.behind(1) == "}")?;
                p.label("array");
                p.between("[", "]", |p| p.field("index", expression))?;
                p.finish(start, "array_access")?;
            }
            "::" => return method_reference(p, start),
            _ => return Ok(()),
        }
    }
}

/// Whether a dotted name goes on in a way that a type's may.
fn may_be_type(p: &Parser) -> bool {
    let mut after = 1;
    while p.ahead(after) == "." && is_name(p.ahead(after + 1)) {
        after += 2;
    }
    matches!((p.ahead(after), p.ahead(after + 1)), ("<", _) | ("[", "]") | (".", "class"))
}

/// `T.class`, or the type in `T::method`.
fn type_before_member(p: &mut Parser) -> Parsed {
    let start = p.start();
    unannotated_type(p)?;
    if p.at("::") {
        return Ok(());
    }
    p.expect(".")?;
    p.expect("class")?;
    p.finish(start, "class_literal")
}

fn is_member(token: &str) -> bool {
    is_name(token) || token == "<"
}

/// A dot and what follows it.
fn member(p: &mut Parser, start: Start) -> Parsed {
    p.skip();
    if p.at("new") {
        creation(p, start)?;
        return require(p.last_kind() == "object_creation_expression");
    }
    p.label("object");
    if p.at("super") {
        p.leaf("super")?;
        if p.at("::") {
            return Ok(());
        }
        p.expect(".")?;
        require(is_member(p.peek()))?;
    }
    if p.at("<") {
        p.field("type_arguments", type_arguments)?;
    } else if p.ahead(1) != "(" {
        p.field("field", |p| if p.at("this") { p.leaf("this") } else { name(p) })?;
        return p.finish(start, "field_access");
    }
    invocation(p, start)
}

fn invocation(p: &mut Parser, start: Start) -> Parsed {
    p.field("name", name)?;
    arguments(p)?;
    p.finish(start, "method_invocation")
}

pub(super) fn arguments(p: &mut Parser) -> Parsed {
    p.field("arguments", |p| in_parentheses(p, "argument_list", expression))
}

fn method_reference(p: &mut Parser, start: Start) -> Parsed {
    p.skip();
    if p.at("<") {
        type_arguments(p)?;
    }
    if p.at("new") { p.keep() } else { name(p) }?;
    p.finish(start, "method_reference")
}

/// `start` is before the outer instance, if one is given.
fn creation(p: &mut Parser, start: Start) -> Parsed {
    p.keep()?;
    if p.at("<") {
        p.field("type_arguments", type_arguments)?;
    }
    annotations(p)?;
    p.field("type", simple_type)?;
    if p.at("(") {
        arguments(p)?;
        if p.at("{") {
            class_body(p)?;
        }
        return p.finish(start, "object_creation_expression");
    }
    let at_length = |p: &Parser| p.ahead(past_annotations(p)) == "[" && p.ahead(past_annotations(p) + 1) != "]";
    let has_length = at_length(p);
    while at_length(p) {
        p.field("dimensions", |p| p.node("dimensions_expr", dimension))?;
    }
    dimensions(p)?;
    if !has_length {
        require(p.last_kind() == "dimensions")?;
        p.field("value", array_initializer)?;
    }
    p.finish(start, "array_creation_expression")
}

fn array_initializer(p: &mut Parser) -> Parsed {
    p.nested(|p| in_braces(p, "array_initializer", initial_value))
}

pub(super) fn initial_value(p: &mut Parser) -> Parsed {
    if p.at("{") { array_initializer(p) } else { expression(p) }
}
