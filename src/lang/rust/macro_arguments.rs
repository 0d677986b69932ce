//! Reads a macro's arguments and its rules' bodies as code, where they look like code. Macros are never expanded.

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
    let whole = match name {
        "cfg_if" | "cfg_select" => {
            let branches = groups(inner).filter(|group| group[0].kind == L_CURLY);
            between(L_CURLY, R_CURLY, &branches.flat_map(|it| &it[1..it.len() - 1]).copied().collect::<Vec<_>>())
        }
        _ if name.ends_with("matches") => as_match(),
        _ => between(L_BRACK, R_BRACK, inner),
    };
    whole.or_else(as_block).unwrap_or_else(|| pieces(inner, edition, depth))
}

/// The bodies of a `macro_rules!`, each with its repetitions written once and its variables as names.
pub(super) fn parse_rules(tokens: &[Token<'_>], edition: Edition, depth: usize) -> Vec<Stored> {
    let [_, rules @ .., _] = tokens else { return Vec::new() };
    groups(rules).skip(1).step_by(2).flat_map(|body| parse("", &written_once(body), edition, depth)).collect()
}

fn written_once<'a>(mut rest: &[Token<'a>]) -> Vec<Token<'a>> {
    // For each open bracket, whether it starts a repetition.
    let (mut kept, mut open) = (Vec::with_capacity(rest.len()), Vec::new());
    while let [token, after @ ..] = rest {
        rest = after;
        match (token.kind, after) {
            (DOLLAR, [next, after @ ..]) => {
                rest = after;
                match next.kind {
                    L_PAREN => open.push(true),
                    CRATE_KW => kept.push(*next),
                    _ => kept.push(Token { kind: IDENT, span: Span::new(token.span.start, next.span.end), ..*next }),
                }
            }
            (kind, _) if bracket_step(kind) < 0 && open.pop() == Some(true) => {
                let operator = after.iter().take(3).position(|it| matches!(it.kind, STAR | PLUS | QUESTION));
                rest = &after[operator.map_or(0, |at| at + 1)..];
            }
            (kind, _) => {
                open.extend((bracket_step(kind) > 0).then_some(false));
                kept.push(*token);
            }
        }
    }
    kept
}

/// The outermost pairs of brackets, each with what it holds.
fn groups<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let (mut depth, mut start) = (0, 0);
    tokens.iter().enumerate().filter_map(move |(index, token)| {
        let step = bracket_step(token.kind);
        if depth == 0 {
            start = index;
        }
        depth += step;
        (depth == 0 && step < 0).then(|| &tokens[start..=index])
    })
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
