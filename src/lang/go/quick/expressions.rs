//! Expressions.

use super::statements::block;
use super::subscripts::{subscript, subscripted_name};
use super::types::{signature, starts_type_literal, ty};
use super::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// Of an `if`, `for` or `switch`, where a brace after a name opens the body.
    Header,
    Elsewhere,
}

pub(super) fn expression(p: &mut Parser) -> Parsed {
    expression_in(p, Place::Elsewhere)
}

pub(super) fn expression_in(p: &mut Parser, place: Place) -> Parsed {
    binary(p, place, 0)
}

pub(super) fn expression_list(p: &mut Parser, place: Place) -> Parsed {
    p.node("expression_list", |p| p.separated(",", |p| expression_in(p, place)))
}

fn precedence(token: &str) -> u8 {
    match token {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "+" | "-" | "|" | "^" => 4,
        "*" | "/" | "%" | "<<" | ">>" | "&" | "&^" => 5,
        _ => 0,
    }
}

/// Reads the operators that bind tighter than `floor`.
fn binary(p: &mut Parser, place: Place, floor: u8) -> Parsed {
    let start = p.start();
    unary(p, place)?;
    loop {
        let level = precedence(p.peek());
        if level <= floor {
            return Ok(());
        }
        p.label("left");
        p.field("operator", Parser::keep)?;
        p.field("right", |p| binary(p, place, level))?;
        p.finish(start, "binary_expression")?;
    }
}

fn unary(p: &mut Parser, place: Place) -> Parsed {
    p.nested(|p| {
        let start = p.start();
        match p.peek() {
            "(" if may_wrap_type(p) && p.attempt(conversion) => {}
            "+" | "-" | "!" | "^" | "*" | "&" | "<-" => {
                p.field("operator", Parser::keep)?;
                p.field("operand", |p| unary(p, place))?;
                return p.finish(start, "unary_expression");
            }
            _ => operand(p, place)?,
        }
        suffixes(p, start)
    })
}

/// How many tokens the `name` or `pkg.name` at this distance has.
pub(super) fn name_length(p: &Parser, distance: usize) -> usize {
    if p.ahead(distance + 1) == "." && is_name(p.ahead(distance + 2)) { 3 } else { 1 }
}

/// Whether stars and parentheses lead to more of a type than a name, as in `(*[]T)(x)`.
fn may_wrap_type(p: &Parser) -> bool {
    let core = (0..).find(|&distance| !matches!(p.ahead(distance), "*" | "(")).unwrap_or_default();
    match p.ahead(core) {
        "identifier" => p.ahead(core + name_length(p, core)) == "[",
        token => token == "<-" || starts_type_literal(token),
    }
}

fn operand(p: &mut Parser, place: Place) -> Parsed {
    let start = p.start();
    match p.peek() {
        "identifier" => match p.ahead(name_length(p, 0)) {
            "[" => subscripted_name(p, place),
            "{" if place == Place::Elsewhere => typed_operand(p),
            _ => p.leaf("identifier"),
        },
        "new" | "make" if p.ahead(1) == "(" => p.node("call_expression", |p| {
            p.field("function", |p| p.leaf("identifier"))?;
            arguments(p, type_or_argument)
        }),
        "new" | "make" => p.leaf("identifier"),
        "(" => p.node("parenthesized_expression", |p| p.between("(", ")", expression)),
        "func" => {
            p.keep()?;
            signature(p)?;
            if p.at("{") {
                p.field("body", block)?;
                return p.finish(start, "func_literal");
            }
            p.field("type", |p| p.finish(start, "function_type"))?;
            converted_operand(p, start)
        }
        "[" if p.ahead(1) == "..." => {
            p.between("[", "]", |p| p.expect("..."))?;
            p.field("element", ty)?;
            p.field("type", |p| p.finish(start, "implicit_length_array_type"))?;
            p.field("body", literal_value)?;
            p.finish(start, "composite_literal")
        }
        token if starts_type_literal(token) => typed_operand(p),
        token if is_name(token) || token.ends_with("_literal") => p.leaf(token),
        _ => Err(GaveUp),
    }
}

/// A composite literal, a conversion, or the type in `interface{ M() }.M`.
pub(super) fn typed_operand(p: &mut Parser) -> Parsed {
    let start = p.start();
    p.field("type", ty)?;
    let is_selected_from = (0..).map(|it| p.ahead(it)).find(|token| *token != ")") == Some(".");
    if is_selected_from && matches!(p.last_kind(), "struct_type" | "interface_type") {
        return Ok(());
    }
    if !p.at("{") {
        return converted_operand(p, start);
    }
    require(!matches!(p.last_kind(), "channel_type" | "interface_type"))?;
    p.field("body", literal_value)?;
    p.finish(start, "composite_literal")
}

pub(super) fn conversion(p: &mut Parser) -> Parsed {
    let start = p.start();
    p.field("type", ty)?;
    converted_operand(p, start)
}

fn converted_operand(p: &mut Parser, start: Start) -> Parsed {
    p.expect("(")?;
    p.field("operand", expression)?;
    p.eat(",");
    p.expect(")")?;
    p.finish(start, "type_conversion_expression")
}

fn literal_value(p: &mut Parser) -> Parsed {
    let part = |p: &mut Parser| p.node("literal_element", if p.at("{") { literal_value } else { expression });
    let element = |p: &mut Parser| {
        let start = p.start();
        part(p)?;
        if !p.eat(":") {
            return Ok(());
        }
        p.label("key");
        p.field("value", part)?;
        p.finish(start, "keyed_element")
    };
    p.nested(|p| p.node("literal_value", |p| p.list("{", "}", element)))
}

fn suffixes(p: &mut Parser, start: Start) -> Parsed {
    loop {
        match p.peek() {
            "." if p.ahead(1) != "(" => selection(p, start)?,
            "." if p.ahead(2) != "type" => {
                p.label("operand");
                p.skip();
                p.between("(", ")", |p| p.field("type", ty))?;
                p.finish(start, "type_assertion_expression")?;
            }
            "(" => {
                p.label("function");
                call(p, start)?;
            }
            "[" => {
                subscript(p, start)?;
                if p.last_kind() == "type_arguments" {
                    call(p, start)?;
                }
            }
            _ => return Ok(()),
        }
    }
}

pub(super) fn selection(p: &mut Parser, start: Start) -> Parsed {
    p.label("operand");
    p.skip();
    p.field("field", |p| name(p, "field_identifier"))?;
    p.finish(start, "selector_expression")
}

pub(super) fn call(p: &mut Parser, start: Start) -> Parsed {
    arguments(p, argument)?;
    p.finish(start, "call_expression")
}

fn arguments(p: &mut Parser, item: impl Fn(&mut Parser) -> Parsed) -> Parsed {
    p.field("arguments", |p| p.node("argument_list", |p| p.list("(", ")", item)))
}

fn argument(p: &mut Parser) -> Parsed {
    let start = p.start();
    expression(p)?;
    if p.eat("...") { p.finish(start, "variadic_argument") } else { Ok(()) }
}

/// `new` also takes a value, and a program may give either name to a function of its own.
fn type_or_argument(p: &mut Parser) -> Parsed {
    let is_first = p.behind(1) == "(";
    let may_be_type = is_first && !matches!(p.peek(), "nil" | "true" | "false" | "iota");
    if may_be_type && p.attempt(|p| ty(p).and_then(|()| require(matches!(p.peek(), "," | ")")))) {
        Ok(())
    } else {
        argument(p)
    }
}
