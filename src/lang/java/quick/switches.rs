//! `switch`, as a statement and as an expression.

use super::expressions::{Arrow, conditional, parenthesized};
use super::statements::{expression_statement, statement};
use super::types::{record_pattern, type_pattern};
use super::*;

pub(super) fn switch(p: &mut Parser) -> Parsed {
    // The first case decides whether all have arrows or all have colons.
    let mut separator = None;
    let case = |p: &mut Parser| {
        let start = p.start();
        p.node("switch_label", label)?;
        if *separator.get_or_insert(p.peek()) == "->" {
            p.expect("->")?;
            if matches!(p.peek(), "{" | "throw") { statement(p) } else { expression_statement(p) }?;
            return p.finish(start, "switch_rule");
        }
        p.expect(":")?;
        while !matches!(p.peek(), "case" | "default" | "}") {
            statement(p)?;
        }
        p.finish(start, "switch_block_statement_group")
    };
    p.nested(|p| {
        after_keyword(p, "switch_expression", |p| {
            p.field("condition", parenthesized)?;
            p.field("body", |p| p.node("switch_block", |p| p.between("{", "}", |p| p.until("}", case))))
        })
    })
}

fn label(p: &mut Parser) -> Parsed {
    if p.at("default") {
        return p.keep();
    }
    p.expect("case")?;
    if p.attempt(pattern) {
        while p.eat(",") {
            pattern(p)?;
        }
    } else {
        p.separated(
            ",",
            |p| if p.at("default") && p.behind(2) == "null" { p.leaf("identifier") } else { constant(p) },
        )?;
    }
    if !p.at("when") {
        return Ok(());
    }
    after_keyword(p, "guard", |p| conditional(p, Arrow::EndsCaseLabel))
}

/// A call here is a record pattern that was not understood.
fn constant(p: &mut Parser) -> Parsed {
    conditional(p, Arrow::EndsCaseLabel)?;
    require(!matches!(p.last_kind(), "method_invocation" | "update_expression" | "switch_expression"))
}

fn pattern(p: &mut Parser) -> Parsed {
    p.node("pattern", |p| if p.attempt(type_pattern) { Ok(()) } else { record_pattern(p) })
}
