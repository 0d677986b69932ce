//! Where the grammar may join lines that Go keeps apart.
//!
//! It follows every reading at once, and one that has no use for a line break skips it.

use super::*;
use crate::lang::syntax::tokens::END;

/// Whether a brace is next, and what follows it can start no element of a literal.
fn opens_statements(p: &Parser) -> bool {
    let is_keyword = matches!(
        p.ahead(1),
        "return" | "goto" | "break" | "continue" | "if" | "for" | "case" | "default" | "var" | "type"
    );
    p.at("{") && (is_keyword || (is_name(p.ahead(1)) && matches!(p.ahead(2), "=" | ":=")))
}

/// Whether a statement starts with a bracket after what could be a type, as `(c).d()` after `x = a[b]`.
pub(super) fn may_continue_last_statement(p: &Parser) -> bool {
    if !matches!(p.peek(), "{" | "(" | "[") || p.behind(1) != "\n" || opens_statements(p) {
        return false;
    }
    let last = (2..).map(|it| p.behind(it)).find(|token| *token != ")" || p.at("{"));
    last == Some("]") || (p.behind(2) == "identifier" && !p.at("("))
}

/// Whether the body that is next could be a literal's, as in `if a.b {}`, with a later block for the real body.
pub(super) fn may_be_literal(p: &Parser) -> bool {
    if opens_statements(p) || !matches!(p.behind(1), "identifier" | "]") {
        return false;
    }
    let mut at = p.past_brackets(0);
    loop {
        at = match (p.ahead(at), p.ahead(at + 1)) {
            ("\n" | ";", "{") => return true,
            ("\n", next) if is_name(next) => return false,
            ("}" | "if" | "for" | "switch" | "else" | END, _) => return false,
            _ => p.past_brackets(at),
        };
    }
}
