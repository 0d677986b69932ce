//! Types, and the patterns that are built on them.

use super::expressions::expression;
use super::modifiers::{annotations, modifiers};
use super::tokens::close_angle;
use super::*;

/// The kind of node for a type that is a keyword.
pub(super) fn primitive(token: &str) -> Option<&'static str> {
    match token {
        "byte" | "short" | "int" | "long" | "char" => Some("integral_type"),
        "float" | "double" => Some("floating_point_type"),
        "boolean" => Some("boolean_type"),
        "void" => Some("void_type"),
        _ => None,
    }
}

pub(super) fn ty(p: &mut Parser) -> Parsed {
    if !p.at("@") {
        return unannotated_type(p);
    }
    p.node("annotated_type", |p| annotations(p).and_then(|()| unannotated_type(p)))
}

pub(super) fn unannotated_type(p: &mut Parser) -> Parsed {
    let start = p.start();
    simple_type(p)?;
    // The grammar nests the arrays of a number type, and puts another's brackets in one node.
    let is_number = matches!(p.last_kind(), "integral_type" | "floating_point_type");
    while at_dimension(p) {
        p.label("element");
        if is_number { p.field("dimensions", |p| p.node("dimensions", dimension)) } else { dimensions(p) }?;
        p.finish(start, "array_type")?;
    }
    Ok(())
}

/// A type that is not an array.
pub(super) fn simple_type(p: &mut Parser) -> Parsed {
    if !at_class_type(p) {
        return p.leaf(primitive(p.peek()).ok_or(GaveUp)?);
    }
    let start = p.start();
    p.leaf("type_identifier")?;
    loop {
        if p.at("<") {
            type_arguments(p)?;
            p.finish(start, "generic_type")?;
        }
        if !(p.at(".") && (is_name(p.ahead(1)) || p.ahead(1) == "@")) {
            return Ok(());
        }
        p.skip();
        annotations(p)?;
        require(is_name(p.peek()))?;
        p.leaf("type_identifier")?;
        p.finish(start, "scoped_type_identifier")?;
    }
}

/// How far ahead the first token is that is not part of an annotation.
pub(super) fn past_annotations(p: &Parser) -> usize {
    let mut distance = 0;
    while p.ahead(distance) == "@" {
        distance += 2;
        while p.ahead(distance) == "." {
            distance += 2;
        }
        if p.ahead(distance) == "(" {
            distance = p.past_brackets(distance);
        }
    }
    distance
}

fn at_dimension(p: &Parser) -> bool {
    let opener = past_annotations(p);
    p.ahead(opener) == "[" && p.ahead(opener + 1) == "]"
}

/// Any pairs of empty brackets.
pub(super) fn dimensions(p: &mut Parser) -> Parsed {
    if !at_dimension(p) {
        return Ok(());
    }
    let start = p.start();
    while at_dimension(p) {
        dimension(p)?;
    }
    p.field("dimensions", |p| p.finish(start, "dimensions"))
}

/// One pair of brackets, with any length.
pub(super) fn dimension(p: &mut Parser) -> Parsed {
    annotations(p)?;
    require(p.at("["))?;
    p.keep()?;
    if !p.at("]") {
        expression(p)?;
    }
    p.expect("]")
}

pub(super) fn type_arguments(p: &mut Parser) -> Parsed {
    p.nested(|p| {
        after_keyword(p, "type_arguments", |p| {
            if !p.peek().starts_with('>') {
                p.separated(",", |p| if p.ahead(past_annotations(p)) == "?" { wildcard(p) } else { ty(p) })?;
            }
            close_angle(p)
        })
    })
}

fn wildcard(p: &mut Parser) -> Parsed {
    p.node("wildcard", |p| {
        annotations(p)?;
        p.expect("?")?;
        match p.peek() {
            "extends" => p.skip(),
            "super" => p.leaf("super")?,
            _ => return Ok(()),
        }
        ty(p)
    })
}

/// Any that are there.
pub(super) fn type_parameters(p: &mut Parser) -> Parsed {
    let parameter = |p: &mut Parser| {
        annotations(p)?;
        require(is_type_name(p.peek()))?;
        p.leaf("type_identifier")?;
        if p.at("extends") { after_keyword(p, "type_bound", |p| p.separated("&", ty)) } else { Ok(()) }
    };
    let list = |p: &mut Parser| p.separated(",", |p| p.node("type_parameter", parameter)).and_then(|()| close_angle(p));
    if p.at("<") { p.field("type_parameters", |p| after_keyword(p, "type_parameters", list)) } else { Ok(()) }
}

/// Whether the name of a type is followed by a record pattern's components.
pub(super) fn at_record_pattern(p: &mut Parser) -> bool {
    (is_type_name(p.peek()) && p.ahead(1) == "(") || p.fits(|p| simple_type(p).and_then(|()| p.expect("(")))
}

pub(super) fn record_pattern(p: &mut Parser) -> Parsed {
    let component = |p: &mut Parser| match p.peek() {
        "_" => p.node("record_pattern_component", |p| p.leaf("underscore_pattern")),
        _ if at_record_pattern(p) => p.nested(record_pattern),
        _ => p.node("record_pattern_component", typed_variable),
    };
    p.node("record_pattern", |p| {
        require(at_class_type(p))?;
        if p.ahead(1) == "(" { name(p) } else { simple_type(p) }?;
        in_parentheses(p, "record_pattern_body", component)
    })
}

pub(super) fn type_pattern(p: &mut Parser) -> Parsed {
    p.node("type_pattern", typed_variable)
}

fn typed_variable(p: &mut Parser) -> Parsed {
    modifiers(p)?;
    unannotated_type(p)?;
    pattern_variable(p)
}

pub(super) fn pattern_variable(p: &mut Parser) -> Parsed {
    if p.at("_") { p.leaf("identifier") } else { name(p) }
}
