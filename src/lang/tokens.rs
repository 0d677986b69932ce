//! The parts of a file that bear on what it does, to tell an edit of code from one of comments or layout.

use crate::ir::Span;

/// Comments that a compiler, a bundler or a test runner reads have one of these.
const DIRECTIVES: &[&str] = &[
    "//go:",
    "+build",
    "//export",
    "-environment",
    "@jsx",
    "<reference",
    "@ts-",
    "webpack",
    "@vite-",
    "__PURE__",
    "#!",
];

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub span: Span,
    /// For the first of a line, where lines matter: the depth of its block, from 1. Otherwise 0.
    pub depth: u32,
}

/// Everything but comments, indentation and blank lines, for a front end that has no list of tokens.
/// `long_quote` encloses a string of several lines, in which those count too. Such quotes also stand inside other
/// strings and cannot be paired here, so all that lies between the first and the last is taken to be quoted.
pub(super) fn between_comments(text: &str, comments: &[Span], long_quote: &str) -> Vec<Token> {
    let is_prose = |comment: &&Span| !DIRECTIVES.iter().any(|mark| comment.of(text).contains(mark));
    let gaps = comments.iter().filter(is_prose).map(|it| (it.start as usize, it.end as usize));
    let quoted = text.find(long_quote).unwrap_or(0)..text.rfind(long_quote).unwrap_or(0);
    let (mut tokens, mut at, mut starts_line) = (Vec::new(), 0, true);
    for (end, next) in gaps.chain([(text.len(), text.len())]) {
        for (number, line) in text.get(at..end).unwrap_or_default().split_inclusive('\n').enumerate() {
            // Space beside a comment is in no string.
            let (is_after_comment, is_whole) = (number == 0, line.ends_with('\n'));
            let is_blank = line.trim().is_empty();
            let keeps_start = quoted.contains(&at) && !is_after_comment && (is_whole || !is_blank);
            let indent = if keeps_start { 0 } else { line.len() - line.trim_start().len() };
            let code = match &line[indent..] {
                rest if is_blank => rest,
                rest if is_whole && quoted.contains(&(at + line.len() - 1)) => rest.trim_end_matches(['\r', '\n']),
                rest => rest.trim_end(),
            };
            for span in words(code, at + indent) {
                tokens.push(Token { span, depth: std::mem::take(&mut starts_line).into() });
            }
            starts_line |= is_whole;
            at += line.len();
        }
        // A line break in a comment ends a statement as any other does.
        starts_line |= text.get(end..next).is_some_and(|comment| comment.contains('\n'));
        at = next;
    }
    tokens
}

/// Each run of letters and digits, and each other character.
fn words(code: &str, offset: usize) -> impl Iterator<Item = Span> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (at, &code[at..]);
        let run = rest.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(rest.len());
        at += run.max(rest.chars().next()?.len_utf8());
        Some(Span::new((offset + start) as u32, (offset + at) as u32))
    })
}
