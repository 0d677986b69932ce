//! Modifiers and annotations.

use super::expressions::expression;
use super::*;

fn is_modifier_keyword(token: &str) -> bool {
    matches!(
        token,
        "abstract"
            | "default"
            | "final"
            | "native"
            | "non-sealed"
            | "static"
            | "strictfp"
            | "synchronized"
            | "transient"
            | "volatile"
    )
}

fn is_visibility(token: &str) -> bool {
    matches!(token, "public" | "protected" | "private")
}

fn at_annotation(p: &Parser) -> bool {
    p.at("@") && p.ahead(1) != "interface"
}

/// Says whether there were any.
pub(super) fn modifiers(p: &mut Parser) -> Parsed<bool> {
    let (start, mut has_any) = (p.start(), false);
    let follows_sealed =
        |token| matches!(token, "class" | "interface" | "@") || is_modifier_keyword(token) || is_visibility(token);
    loop {
        match p.peek() {
            token if is_visibility(token) => p.leaf("visibility")?,
            token if is_modifier_keyword(token) => p.leaf("modifier")?,
            "sealed" if follows_sealed(p.ahead(1)) => p.leaf("modifier")?,
            _ if at_annotation(p) => annotation(p)?,
            _ if has_any => return p.finish(start, "modifiers").map(|()| true),
            _ => return Ok(false),
        }
        has_any = true;
    }
}

pub(super) fn annotations(p: &mut Parser) -> Parsed {
    while at_annotation(p) {
        annotation(p)?;
    }
    Ok(())
}

pub(super) fn annotation(p: &mut Parser) -> Parsed {
    let start = p.start();
    p.skip();
    p.field("name", dotted_name)?;
    if !p.at("(") {
        return p.finish(start, "marker_annotation");
    }
    let has_keys = p.ahead(2) == "=";
    let argument = |p: &mut Parser| {
        if !has_keys {
            return element_value(p).and_then(|()| require(p.at(")")));
        }
        p.node("element_value_pair", |p| {
            p.field("key", name)?;
            p.expect("=")?;
            p.field("value", element_value)
        })
    };
    p.field("arguments", |p| in_parentheses(p, "annotation_argument_list", argument))?;
    p.finish(start, "annotation")
}

pub(super) fn element_value(p: &mut Parser) -> Parsed {
    p.nested(|p| match p.peek() {
        "@" => annotation(p),
        "{" => in_braces(p, "element_value_array_initializer", element_value),
        _ => expression(p),
    })
}
