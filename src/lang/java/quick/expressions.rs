//! Operators, casts and lambdas.

use super::declarations::formal_parameters;
use super::modifiers::modifiers;
use super::operands::primary;
use super::statements::block;
use super::switches::switch;
use super::tokens::keep_operator;
use super::types::{at_record_pattern, pattern_variable, primitive, record_pattern, ty};
use super::*;

/// What an arrow after a name means at the end of an expression.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrow {
    MakesLambda,
    EndsCaseLabel,
}

pub(super) fn expression(p: &mut Parser) -> Parsed {
    p.nested(|p| {
        if at_lambda(p) {
            return lambda(p);
        }
        let start = p.start();
        conditional(p, Arrow::MakesLambda)?;
        if !is_assignment(p.peek()) {
            return Ok(());
        }
        require(matches!(p.last_kind(), "identifier" | "field_access" | "array_access" | "parenthesized_expression"))?;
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

fn lambda_or(p: &mut Parser, arrow: Arrow, otherwise: fn(&mut Parser, Arrow) -> Parsed) -> Parsed {
    p.nested(|p| if arrow == Arrow::MakesLambda && at_lambda(p) { lambda(p) } else { otherwise(p, arrow) })
}

/// An expression that is no lambda or assignment.
pub(super) fn conditional(p: &mut Parser, arrow: Arrow) -> Parsed {
    let start = p.start();
    binary(p, arrow, 0)?;
    if !p.eat("?") {
        return Ok(());
    }
    p.label("condition");
    p.field("consequence", expression)?;
    p.expect(":")?;
    p.field("alternative", |p| lambda_or(p, arrow, conditional))?;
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
fn binary(p: &mut Parser, arrow: Arrow, floor: u8) -> Parsed {
    let start = p.start();
    unary(p, arrow)?;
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
        keep_operator(p)?;
        p.field("right", |p| binary(p, arrow, level))?;
        p.finish(start, "binary_expression")?;
    }
}

fn instance_test(p: &mut Parser) -> Parsed {
    if at_record_pattern(p) {
        return p.field("pattern", record_pattern);
    }
    modifiers(p)?;
    p.field("right", ty)?;
    if is_name(p.peek()) || p.at("_") { p.field("name", pattern_variable) } else { Ok(()) }
}

fn unary(p: &mut Parser, arrow: Arrow) -> Parsed {
    let start = p.start();
    match p.peek() {
        "+" | "-" | "!" | "~" => {
            keep_operator(p)?;
            p.field("operand", |p| p.nested(|p| unary(p, arrow)))?;
            p.finish(start, "unary_expression")
        }
        "++" | "--" => p.node("update_expression", |p| p.keep().and_then(|()| primary(p))),
        "(" if cast_types(p) => {
            p.field("value", |p| lambda_or(p, arrow, unary))?;
            p.finish(start, "cast_expression")
        }
        "switch" => switch(p),
        _ => {
            primary(p)?;
            if !matches!(p.peek(), "++" | "--") {
                return Ok(());
            }
            p.keep()?;
            p.finish(start, "update_expression")
        }
    }
}

/// Reads the parentheses if they are a cast's. Before a sign, only a primitive type makes one.
fn cast_types(p: &mut Parser) -> bool {
    let precedes_sign = match p.ahead(p.past_brackets(0)) {
        "+" | "-" | "++" | "--" => true,
        "(" | "!" | "~" | "this" | "super" | "new" | "switch" | "null" | "true" | "false" | "_" => false,
        next if is_name(next) || next.ends_with("_literal") || primitive(next).is_some() => false,
        _ => return false,
    };
    if precedes_sign && primitive(p.ahead(p.past_brackets(0) - 2)).is_none() {
        return false;
    }
    let types = |p: &mut Parser| {
        p.field("type", ty)?;
        while primitive(p.behind(1)).is_none() && p.eat("&") {
            p.field("type", ty)?;
            require(p.behind(1) != "]" && primitive(p.behind(1)).is_none())?;
        }
        Ok(())
    };
    p.attempt(|p| p.between("(", ")", types))
}
