//! The [quick parser](crate::lang::syntax::quick) for Java.

mod declarations;
mod expressions;
mod modifiers;
mod operands;
mod statements;
mod switches;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use crate::lang::syntax::quick::{self, GaveUp, Parsed, Parser, Start, require};
use crate::lang::syntax::{Tree, with_line_feeds};

pub(super) fn parse(text: &str) -> Parsed<Tree<'_>> {
    quick::parse(text, tokens::scan(&with_line_feeds(text))?, declarations::file)
}

/// Some words are keywords only in places.
fn is_name(token: &str) -> bool {
    matches!(token, "identifier" | "module" | "permits" | "record" | "sealed" | "when" | "yield")
}

/// Whether it may be the name of a class.
fn is_type_name(token: &str) -> bool {
    matches!(token, "identifier" | "module" | "when")
}

/// A package may have any name.
fn at_class_type(p: &Parser) -> bool {
    is_type_name(p.peek()) || (is_name(p.peek()) && p.ahead(1) == ".")
}

fn name(p: &mut Parser) -> Parsed {
    require(is_name(p.peek()))?;
    p.leaf("identifier")
}

/// The name of a variable that is being declared.
fn variable_name(p: &mut Parser) -> Parsed {
    p.field("name", |p| if p.at("_") { p.leaf("underscore_pattern") } else { name(p) })
}

fn dotted_name(p: &mut Parser) -> Parsed {
    let start = p.start();
    name(p)?;
    while p.at(".") && is_name(p.ahead(1)) {
        p.label("scope");
        p.skip();
        p.field("name", name)?;
        p.finish(start, "scoped_identifier")?;
    }
    Ok(())
}

/// A node that starts with a keyword, which the caller has seen.
fn after_keyword(p: &mut Parser, kind: &'static str, rest: impl FnOnce(&mut Parser) -> Parsed) -> Parsed {
    p.node(kind, |p| {
        p.skip();
        rest(p)
    })
}

/// Any number of items in parentheses, with no comma after the last.
fn in_parentheses(p: &mut Parser, kind: &'static str, item: impl FnMut(&mut Parser) -> Parsed) -> Parsed {
    p.node(kind, |p| p.between("(", ")", |p| if p.at(")") { Ok(()) } else { p.separated(",", item) }))
}

/// Any number of items in braces. A comma may follow the last, or stand alone.
fn in_braces(p: &mut Parser, kind: &'static str, item: impl FnMut(&mut Parser) -> Parsed) -> Parsed {
    p.node(kind, |p| if p.ahead(1) == "," { p.between("{", "}", |p| p.expect(",")) } else { p.list("{", "}", item) })
}
