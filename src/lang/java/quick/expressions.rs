//! Operators, casts and lambdas.

use super::declarations::formal_parameters;
use super::modifiers::modifiers;
use super::operands::primary;
use super::statements::block;
use super::switches::switch;
use super::tokens::keep_operator;
use super::types::{at_record_pattern, pattern_variable, primitive, record_pattern, ty};
use super::*;

pub(super) fn expression(p: &mut Parser) -> Parsed {
    p.nested(|p| {
        if at_lambda(p) {
            return lambda(p);
        }
        let start = p.start();
        conditional(p)?;
        if !is_assignment(p.peek()) {
            return Ok(());
        }
        require(matches!(p.last_kind(), "identifier" | "field_access" | "array_access"))?;
        p.label("left");
        keep_operator(p)?;
        p.field("right", expression)?;
        p.finish(start, "assignment_expression")
    })
}

pub(super) fn parenthesized(p: &mut Parser) -> Parsed {
    p.node("parenthesized_expression", |p| p.between("(", ")", expression))
}

fn is_assignment(token: &str) -> bool {
    matches!(token, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" | ">>>=")
}

fn at_lambda(p: &Parser) -> bool {
    match p.peek() {
        "(" => p.ahead(p.past_brackets(0)) == "->",
        token => p.ahead(1) == "->" && (is_name(token) || token == "_"),
    }
}

fn lambda(p: &mut Parser) -> Parsed {
    let parameter = |p: &mut Parser| if p.at("_") { p.leaf("identifier") } else { name(p) };
    p.node("lambda_expression", |p| {
        p.field("parameters", |p| match p.peek() {
            "(" if p.ahead(1) != ")" && matches!(p.ahead(2), "," | ")") => {
                in_parentheses(p, "inferred_parameters", parameter)
            }
            "(" => formal_parameters(p),
            _ => parameter(p),
        })?;
        p.expect("->")?;
        p.field("body", if p.at("{") { block } else { expression })
    })
}

/// An expression that is no lambda or assignment, so that an arrow may follow it.
pub(super) fn conditional(p: &mut Parser) -> Parsed {
    let start = p.start();
    binary(p, 0)?;
    if !p.eat("?") {
        return Ok(());
    }
    p.label("condition");
    p.field("consequence", expression)?;
    p.expect(":")?;
    p.field("alternative", |p| p.nested(if at_lambda(p) { lambda } else { conditional }))?;
    p.finish(start, "ternary_expression")
}

const COMPARISON: u8 = 7;

fn precedence(token: &str) -> u8 {
    match token {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" | "instanceof" => COMPARISON,
        "<<" | ">>" | ">>>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => 0,
    }
}

/// Reads the operators that bind tighter than `floor`.
fn binary(p: &mut Parser, floor: u8) -> Parsed {
    let start = p.start();
    unary(p)?;
    let mut last_level = 0;
    loop {
        let level = precedence(p.peek());
        if level <= floor {
            return Ok(());
        }
        // `a < b > c` is a declaration that was not understood.
        require(std::mem::replace(&mut last_level, level) != COMPARISON || level != COMPARISON)?;
        p.label("left");
        if p.eat("instanceof") {
            instance_test(p)?;
            require(precedence(p.peek()) <= level)?;
            p.finish(start, "instanceof_expression")?;
            continue;
        }
        let may_be_cast = matches!(p.peek(), "+" | "-") && follows_name_in_parentheses(p)?;
        keep_operator(p)?;
        p.field("right", |p| binary(p, level))?;
        // The grammar may read `(a) - b * c` as a cast of `-b`.
        require(!may_be_cast || p.last_kind() != "binary_expression")?;
        p.finish(start, "binary_expression")?;
    }
}

/// Gives up after `(a.b)`, which the grammar takes for a cast when a sign follows.
fn follows_name_in_parentheses(p: &Parser) -> Parsed<bool> {
    if p.behind(1) != ")" {
        return Ok(false);
    }
    let mut first = 2;
    while p.behind(first + 1) == "." {
        first += 2;
    }
    let is_call = p.behind(first + 2) == "identifier";
    let is_enclosed = p.behind(first) == "identifier" && p.behind(first + 1) == "(" && !is_call;
    require(!is_enclosed || first == 2).map(|()| is_enclosed)
}

fn instance_test(p: &mut Parser) -> Parsed {
    if at_record_pattern(p) {
        return p.field("pattern", record_pattern);
    }
    modifiers(p)?;
    p.field("right", ty)?;
    if is_name(p.peek()) || p.at("_") { p.field("name", pattern_variable) } else { Ok(()) }
}

fn unary(p: &mut Parser) -> Parsed {
    let start = p.start();
    match p.peek() {
        "+" | "-" | "!" | "~" => {
            keep_operator(p)?;
            p.field("operand", |p| p.nested(unary))?;
            p.finish(start, "unary_expression")
        }
        "++" | "--" => p.node("update_expression", |p| p.keep().and_then(|()| primary(p))),
        "(" if may_be_cast(p) && p.attempt(|p| p.between("(", ")", |p| p.separated("&", |p| p.field("type", ty)))) => {
            p.field("value", |p| p.nested(if at_lambda(p) { lambda } else { unary }))?;
            p.finish(start, "cast_expression")
        }
        "switch" => switch(p),
        _ => {
            primary(p)?;
            if !matches!(p.peek(), "++" | "--") {
                return Ok(());
            }
            p.keep()?;
            // The grammar may read `(a)++ - b` as a cast.
            require(p.behind(2) != ")" || precedence(p.peek()) == 0)?;
            p.finish(start, "update_expression")
        }
    }
}

/// Whether what follows the parentheses can only be an operand.
fn may_be_cast(p: &Parser) -> bool {
    match p.ahead(p.past_brackets(0)) {
        "+" | "-" | "++" | "--" => primitive(p.ahead(1)).is_some(),
        "(" | "!" | "~" | "this" | "super" | "new" | "switch" | "null" | "true" | "false" => true,
        next => is_name(next) || next.ends_with("_literal") || primitive(next).is_some(),
    }
}
