//! Reads a macro's arguments as code, where they look like code. Macros are never expanded.

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, TopEntryPoint};

use super::tree::{Stored, Token, bracket_step, build};
use crate::ir::Span;

/// Each level reads the tokens inside it a few times more.
const MAX_MACRO_DEPTH: usize = 6;

/// Gives an array of the arguments, a `match` for `matches!`, a block of statements or items, or
/// else whichever pieces are expressions.
pub(super) fn parse(name: &str, tokens: &[Token<'_>], edition: Edition, depth: usize) -> Vec<Stored> {
    let [open, inner @ .., close] = tokens else { return Vec::new() };
    if depth > MAX_MACRO_DEPTH {
        return Vec::new();
    }
    let expression = |parts: &[&[Token<'_>]]| build(&parts.concat(), &TopEntryPoint::Expr, edition, depth).into_sound();
    let between = |left, right, inner: &[Token<'_>]| {
        expression(&[&made_up(&[left], open.span.start), inner, &made_up(&[right], close.span.end)])
    };
    let as_match = || {
        let subject = split(inner, &[COMMA]).next()?;
        let (comma, pattern) = inner[subject.len()..].split_first()?;
        let pattern = if pattern.last()?.kind == COMMA { &pattern[..pattern.len() - 1] } else { pattern };
        let arms = made_up(&[EQ, R_ANGLE, TRUE_KW, COMMA, UNDERSCORE, EQ, R_ANGLE, FALSE_KW, R_CURLY], close.span.end);
        let (start, middle) =
            (made_up(&[MATCH_KW, L_PAREN], open.span.start), made_up(&[R_PAREN, L_CURLY], comma.span.end));
        expression(&[&start, subject, &middle, pattern, &arms])
    };
    let as_block = || {
        // `lazy_static!` writes `static ref`.
        let is_noise = |index: usize| inner[index].kind == REF_KW && index > 0 && inner[index - 1].kind == STATIC_KW;
        let kept: Vec<Token<'_>> =
            (0..inner.len()).filter(|&index| !is_noise(index)).map(|index| inner[index]).collect();
        between(L_CURLY, R_CURLY, &kept)
    };
    let whole = if name.ends_with("matches") { as_match() } else { between(L_BRACK, R_BRACK, inner) };
    whole.or_else(as_block).unwrap_or_else(|| pieces(inner, edition, depth))
}

fn pieces(tokens: &[Token<'_>], edition: Edition, depth: usize) -> Vec<Stored> {
    let mut nodes = Vec::new();
    for piece in split(tokens, &[COMMA, SEMICOLON, COLON, EQ]).filter(|_| depth <= MAX_MACRO_DEPTH) {
        let sigils = piece.iter().take_while(|token| matches!(token.kind, PERCENT | QUESTION | R_ANGLE)).count();
        let piece = &piece[sigils..];
        let Some(last) = piece.last() else { continue };
        match build(piece, &TopEntryPoint::Expr, edition, depth).into_sound() {
            Some(expression) => nodes.extend(expression),
            None if bracket_step(last.kind) < 0 => {
                let start =
                    piece.iter().position(|token| bracket_step(token.kind) > 0).map_or(piece.len(), |at| at + 1);
                nodes.extend(pieces(piece.get(start..piece.len() - 1).unwrap_or_default(), edition, depth + 1));
            }
            None => {}
        }
    }
    nodes
}

/// Cuts at the separators outside brackets. One that is part of `::`, `==` or `<=` is none.
fn split<'t, 'a>(tokens: &'t [Token<'a>], separators: &'t [SyntaxKind]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let (mut depth, mut index) = (0, 0usize);
    tokens.split(move |token| {
        let touches = |other: Option<&Token<'_>>, kinds: &[SyntaxKind]| {
            other.is_some_and(|it| {
                kinds.contains(&it.kind) && (it.span.end == token.span.start || it.span.start == token.span.end)
            })
        };
        let (before, after) = (index.checked_sub(1).map(|it| &tokens[it]), tokens.get(index + 1));
        (depth, index) = (depth + bracket_step(token.kind), index + 1);
        let is_part = matches!(token.kind, COLON | EQ)
            && (touches(after, &[token.kind]) || touches(before, &[token.kind, BANG, L_ANGLE, R_ANGLE, DOT]));
        depth == 0 && separators.contains(&token.kind) && !is_part
    })
}

fn made_up(kinds: &[SyntaxKind], at: u32) -> Vec<Token<'static>> {
    kinds.iter().map(|&kind| Token { kind, text: "", span: Span::new(at, at) }).collect()
}
