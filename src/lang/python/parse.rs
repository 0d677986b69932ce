//! Parses a file, refusing absurd nesting and working around broken lines.
//!
//! Ruff recovers from most errors within a statement. A merge marker, a damaged block header or an
//! open bracket also upsets the indentation of what follows, so those lines are overwritten, byte
//! for byte so that positions hold, and the file is parsed again.

use std::ops::Range;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, PySourceType};
use ruff_python_parser::{Mode, ParseError, Parsed, lexer, parse_unchecked_source};

use crate::ir::LineIndex;
use crate::lang::Refusal;

/// CPython itself stops at 200 brackets and 100 levels of indentation.
const MAX_NESTING: usize = 1000;

/// Up to this size, no nesting costs the parser much, so its own tokens are checked afterwards.
const HARMLESS_BYTES: usize = 32 * 1024;

const MAX_REPAIRS: usize = 16;

const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

pub(super) struct Syntax {
    pub parsed: Parsed<ModModule>,
    /// The first syntax error, for the user.
    pub error: Option<String>,
}

pub(super) fn parse(text: &str) -> Result<Syntax, Refusal> {
    if text.len() > HARMLESS_BYTES {
        let mut lexer = lexer::lex(text, Mode::Module);
        check_nesting(std::iter::repeat_with(|| lexer.next_token()).take_while(|&kind| kind != TokenKind::EndOfFile))?;
    }
    let parsed = parse_module(text);
    if text.len() <= HARMLESS_BYTES {
        check_nesting(parsed.tokens().iter().map(|token| token.kind()))?;
    }
    let Some(first) = first_error(&parsed) else { return Ok(Syntax { parsed, error: None }) };
    let line = LineIndex::new(text).line(first.location.start().into());
    let error = Some(format!("syntax error on line {line}: {}", first.error));
    Ok(Syntax { parsed: repair(text, parsed), error })
}

fn parse_module(text: &str) -> Parsed<ModModule> {
    parse_unchecked_source(text, PySourceType::Python)
}

fn first_error(parsed: &Parsed<ModModule>) -> Option<&ParseError> {
    parsed.errors().iter().min_by_key(|error| error.location.start())
}

fn check_nesting(tokens: impl Iterator<Item = TokenKind>) -> Result<(), Refusal> {
    use TokenKind::*;
    // Besides brackets and blocks, operators nest when they stand in a row or group to the right.
    let (mut enclosing, mut prefixes, mut right_grouping) = (0usize, 0, 0);
    for kind in tokens {
        prefixes = if matches!(kind, Minus | Plus | Tilde | Not | Await | Star) { prefixes + 1 } else { 0 };
        match kind {
            Lpar | Lsqb | Lbrace | Indent => enclosing += 1,
            Rpar | Rsqb | Rbrace | Dedent => enclosing = enclosing.saturating_sub(1),
            Lambda | Else | DoubleStar | Yield => right_grouping += 1,
            Newline | Comma => right_grouping = 0,
            _ => {}
        }
        if enclosing + prefixes + right_grouping > MAX_NESTING {
            return Err(Refusal(format!("brackets, blocks or operators nest more than {MAX_NESTING} deep")));
        }
    }
    Ok(())
}

fn repair(original: &str, mut parsed: Parsed<ModModule>) -> Parsed<ModModule> {
    let mut text = without_merge_markers(original);
    if text != original {
        parsed = parse_module(&text);
    }
    let mut repaired_to = 0;
    for _ in 0..MAX_REPAIRS {
        let starts = parsed.errors().iter().map(|error| error.location.start().to_usize());
        let Some(at) = starts.filter(|&start| start >= repaired_to).min() else { break };
        let line = line_around(&text, at);
        repaired_to = line.end + 1;
        // An open bracket is only noticed on the line after it.
        let suspects = [line_around(&text, text[..line.start].trim_end().len()), line];
        let attempts = suspects.into_iter().rev().map(|suspect| {
            let candidate = with_placeholder(&text, suspect.clone());
            (parse_module(&candidate), candidate)
        });
        // Ruff's own recovery keeps more of the line, so it stays unless the damage spreads.
        let damage = |parsed: &Parsed<ModModule>| {
            parsed.errors().iter().filter(|error| error.location.start().to_usize() >= repaired_to).count()
        };
        let best = attempts.min_by_key(|(attempt, _)| (damage(attempt), attempt.errors().len()));
        if let Some(better) = best.filter(|(attempt, _)| damage(attempt) < damage(&parsed)) {
            (parsed, text) = better;
        }
    }
    parsed
}

/// Keeps both sides of each conflict.
fn without_merge_markers(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        if MERGE_MARKERS.iter().any(|marker| line.starts_with(marker)) {
            kept.push('#');
            kept.push_str(&line[1..]);
        } else {
            kept.push_str(line);
        }
    }
    kept
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |ending| ending + 1);
    start..text[at..].find(['\n', '\r']).map_or(text.len(), |ending| at + ending)
}

/// Replaces a line by one that does nothing, and that opens a block if the next line is indented.
fn with_placeholder(text: &str, line: Range<usize>) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let own = indentation(&text[line.clone()]);
    let next = text[line.end..].split(['\n', '\r']).find(|next| !next.trim().is_empty());
    let (keyword, colon) = if next.is_some_and(|next| indentation(next) > own) { ("if ", ":") } else { ("", "") };
    let code = line.start + own..line.end;
    // The number covers one whole character, since its span will be read in the original text.
    let start = text.ceil_char_boundary(code.start + keyword.len());
    let number = "1".repeat((text.ceil_char_boundary(start + 1) - start).max(1));
    let placeholder = format!("{keyword:width$}{number}{colon}", width = start - code.start);
    let placeholder = if placeholder.len() <= code.len() { &placeholder } else { "" };
    [&text[..code.start], placeholder, &" ".repeat(code.len() - placeholder.len()), &text[code.end..]].concat()
}
