//! The [quick parser](crate::lang::syntax::quick) for Go.

mod declarations;
mod expressions;
mod statements;
mod subscripts;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use crate::lang::syntax::quick::{self, GaveUp, Parsed, Parser, Start, require};
use crate::lang::syntax::{Tree, with_line_feeds};

pub(super) fn parse(text: &str) -> Parsed<Tree<'_>> {
    // To Go a lone carriage return is a space, so it ends lines only where nothing else does.
    let tokens = if text.contains('\n') { tokens::scan(text) } else { tokens::scan(&with_line_feeds(text)) };
    quick::parse(text, tokens?, declarations::file)
}

/// The grammar has a token of its own for some predeclared names.
fn is_name(token: &str) -> bool {
    matches!(token, "identifier" | "nil" | "true" | "false" | "iota" | "new" | "make")
}

fn name(p: &mut Parser, kind: &'static str) -> Parsed {
    require(is_name(p.peek()))?;
    p.leaf(kind)
}

/// The names that one declaration gives.
fn names(p: &mut Parser, kind: &'static str) -> Parsed {
    p.separated(",", |p| p.field("name", |p| name(p, kind)))
}

fn is_string(token: &str) -> bool {
    matches!(token, "interpreted_string_literal" | "raw_string_literal")
}

fn is_terminator(token: &str) -> bool {
    matches!(token, "\n" | ";")
}

/// Ends an item of a list. The last one before `close` needs nothing.
fn terminator(p: &mut Parser, close: &str) -> Parsed {
    require(p.eat("\n") || p.eat(";") || p.at(close))
}

fn lines(p: &mut Parser, open: &str, close: &str, item: impl Fn(&mut Parser) -> Parsed) -> Parsed {
    p.between(open, close, |p| p.until(close, |p| item(p).and_then(|()| terminator(p, close))))
}
