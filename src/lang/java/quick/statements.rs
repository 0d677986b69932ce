//! Statements.

use super::declarations::{at_type_declaration, declarators, type_declaration};
use super::expressions::{expression, parenthesized};
use super::modifiers::modifiers;
use super::operands::{arguments, primary};
use super::switches::switch;
use super::types::{dimensions, primitive, ty, type_arguments, unannotated_type};
use super::*;
use crate::lang::syntax::tokens::END;

pub(super) fn block(p: &mut Parser) -> Parsed {
    p.node("block", |p| p.between("{", "}", |p| p.until("}", statement)))
}

pub(super) fn constructor_body(p: &mut Parser) -> Parsed {
    let mut has_delegated = false;
    let item = |p: &mut Parser| {
        if !at_delegation(p) {
            return statement(p);
        }
        require(!std::mem::replace(&mut has_delegated, true))?;
        p.node("explicit_constructor_invocation", delegation)
    };
    p.node("constructor_body", |p| p.between("{", "}", |p| p.until("}", item)))
}

/// Whether the next statement calls `this` or `super`.
fn at_delegation(p: &Parser) -> bool {
    std::iter::successors(Some(0), |&distance| Some(p.past_brackets(distance)))
        .take_while(|&distance| !matches!(p.ahead(distance), ";" | "{" | "}" | END))
        .any(|distance| matches!(p.ahead(distance), "this" | "super") && p.ahead(distance + 1) == "(")
}

fn delegation(p: &mut Parser) -> Parsed {
    if p.at("<") {
        p.field("type_arguments", type_arguments)?;
    } else if !(matches!(p.peek(), "this" | "super") && p.ahead(1) == "(") {
        p.field("object", primary)?;
        p.expect(".")?;
    }
    require(matches!(p.peek(), "this" | "super"))?;
    p.field("constructor", |p| p.leaf(p.peek()))?;
    arguments(p)?;
    p.expect(";")
}

pub(super) fn statement(p: &mut Parser) -> Parsed {
    let with_semicolon = |p: &mut Parser, kind, rest: fn(&mut Parser) -> Parsed| {
        after_keyword(p, kind, |p| rest(p).and_then(|()| p.expect(";")))
    };
    let optional_label = |p: &mut Parser| if is_name(p.peek()) { name(p) } else { Ok(()) };
    p.nested(|p| match p.peek() {
        "{" => block(p),
        ";" => p.keep(),
        "if" => after_keyword(p, "if_statement", |p| {
            p.field("condition", parenthesized)?;
            p.field("consequence", statement)?;
            if p.eat("else") { p.field("alternative", statement) } else { Ok(()) }
        }),
        "while" => after_keyword(p, "while_statement", |p| {
            p.field("condition", parenthesized)?;
            p.field("body", statement)
        }),
        "do" => with_semicolon(p, "do_statement", |p| {
            p.field("body", statement)?;
            p.expect("while")?;
            p.field("condition", parenthesized)
        }),
        "for" => for_statement(p),
        "try" => try_statement(p),
        "switch" => switch(p),
        "synchronized" => after_keyword(p, "synchronized_statement", |p| {
            parenthesized(p)?;
            p.field("body", block)
        }),
        "return" => with_semicolon(p, "return_statement", |p| if p.at(";") { Ok(()) } else { expression(p) }),
        "throw" => with_semicolon(p, "throw_statement", expression),
        "break" => with_semicolon(p, "break_statement", optional_label),
        "continue" => with_semicolon(p, "continue_statement", optional_label),
        // A variable may have this name.
        "yield" if p.attempt(|p| with_semicolon(p, "yield_statement", expression)) => Ok(()),
        "assert" => with_semicolon(p, "assert_statement", |p| {
            expression(p)?;
            if p.eat(":") { expression(p) } else { Ok(()) }
        }),
        token if is_name(token) && p.ahead(1) == ":" => p.node("labeled_statement", |p| {
            name(p)?;
            p.skip();
            statement(p)
        }),
        _ => declaration_or_expression(p),
    })
}

fn declaration_or_expression(p: &mut Parser) -> Parsed {
    let (start, has_modifiers) = (p.start(), modifiers(p)?);
    if at_type_declaration(p) {
        type_declaration(p, start)
    } else if variable_type(p, has_modifiers)? {
        declarators(p, start, "local_variable_declaration")
    } else {
        expression_statement(p)
    }
}

pub(super) fn expression_statement(p: &mut Parser) -> Parsed {
    p.node("expression_statement", |p| expression(p).and_then(|()| p.expect(";")))
}

/// Reads a type if a variable's name follows it, as one must after modifiers.
fn variable_type(p: &mut Parser, has_modifiers: bool) -> Parsed<bool> {
    let is_there = (at_class_type(p) || primitive(p.peek()).is_some())
        && p.attempt(|p| p.field("type", unannotated_type).and_then(|()| require(is_name(p.peek()) || p.at("_"))));
    require(is_there || !has_modifiers).map(|()| is_there)
}

fn for_statement(p: &mut Parser) -> Parsed {
    let expressions = |p: &mut Parser, field, close| {
        if !p.at(close) {
            p.separated(",", |p| p.field(field, expression))?;
        }
        p.expect(close)
    };
    let start = p.start();
    p.skip();
    p.expect("(")?;
    let (declaration, has_modifiers) = (p.start(), modifiers(p)?);
    if !variable_type(p, has_modifiers)? {
        expressions(p, "init", ";")?;
    } else if p.attempt(|p| variable_name(p).and_then(|()| dimensions(p)).and_then(|()| p.expect(":"))) {
        p.field("value", expression)?;
        p.expect(")")?;
        p.field("body", statement)?;
        return p.finish(start, "enhanced_for_statement");
    } else {
        p.field("init", |p| declarators(p, declaration, "local_variable_declaration"))?;
    }
    if !p.at(";") {
        p.field("condition", expression)?;
    }
    p.expect(";")?;
    expressions(p, "update", ")")?;
    p.field("body", statement)?;
    p.finish(start, "for_statement")
}

fn try_statement(p: &mut Parser) -> Parsed {
    let has_resources = p.ahead(1) == "(";
    let resources = |p: &mut Parser| {
        p.expect("(")?;
        require(!p.at(")"))?;
        p.until(")", |p| p.node("resource", resource).and_then(|()| require(p.eat(";") || p.at(")"))))?;
        p.expect(")")
    };
    p.node(if has_resources { "try_with_resources_statement" } else { "try_statement" }, |p| {
        p.keep()?;
        if has_resources {
            p.field("resources", |p| p.node("resource_specification", resources))?;
        }
        p.field("body", block)?;
        require(has_resources || matches!(p.peek(), "catch" | "finally"))?;
        while p.at("catch") {
            after_keyword(p, "catch_clause", catch_clause)?;
        }
        if p.at("finally") { after_keyword(p, "finally_clause", block) } else { Ok(()) }
    })
}

fn resource(p: &mut Parser) -> Parsed {
    let has_modifiers = modifiers(p)?;
    if !variable_type(p, has_modifiers)? {
        primary(p)?;
        return require(matches!(p.last_kind(), "identifier" | "field_access"));
    }
    variable_name(p)?;
    p.expect("=")?;
    p.field("value", expression)
}

fn catch_clause(p: &mut Parser) -> Parsed {
    let parameter = |p: &mut Parser| {
        modifiers(p)?;
        p.node("catch_type", |p| p.separated("|", ty))?;
        variable_name(p)
    };
    p.between("(", ")", |p| p.node("catch_formal_parameter", parameter))?;
    p.field("body", block)
}
