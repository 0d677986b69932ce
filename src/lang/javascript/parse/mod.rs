//! Parses a file, refusing what the parser cannot survive and working around syntax errors.

mod repair;
mod scan;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

use crate::ir::{FileFacts, LineIndex};
use crate::lang::Refusal;

/// What one level of the parser's recursion may take.
const STACK_BYTES_PER_LEVEL: usize = 2048;

/// The scan can misread a file, so it is trusted only for depths beyond this one.
const LEVELS_WITHOUT_EVIDENCE: usize = 32 * 1024;

const LEXING_FAILURES: [&str; 4] =
    ["Invalid Character", "Invalid characters", "Unterminated", "File appears to be binary"];

/// Hands the syntax tree to `lower`. Its positions are those of `text`, even after a repair.
pub(super) fn parse(
    path: &str,
    text: &str,
    lower: impl FnOnce(&Program<'_>) -> Result<FileFacts, Refusal>,
) -> Result<FileFacts, Refusal> {
    let source_type = source_type(path, text);
    let shape = scan::scan(path, text)?;
    if source_type.is_typescript() && shape.explodes_as_typescript {
        return Err(Refusal("type arguments nest in a way that takes too long to parse".to_owned()));
    }
    let stack = (1 << 20) + shape.levels.max(text.len().min(LEVELS_WITHOUT_EVIDENCE)) * STACK_BYTES_PER_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::with_capacity(text.len() * 4);
        let parsed = run(&allocator, text, source_type);
        let Some((at, message)) = first_error(text, &parsed) else { return lower(&parsed.program) };
        let line = LineIndex::new(text).line(at as u32);
        let mut partial = format!("syntax error on line {line}: {message}");
        let mut facts = if stopping_point(text, &parsed).is_some() {
            let as_flow = (source_type.is_javascript() && !shape.explodes_as_typescript).then(SourceType::tsx);
            let gets_further = |&flow: &SourceType| fatal_error(text, flow).is_none_or(|later| later > at);
            let as_flow = as_flow.filter(gets_further);
            if let Some(flow) = as_flow {
                let typed = run(&allocator, text, flow);
                if first_error(text, &typed).is_none() {
                    return lower(&typed.program);
                }
                partial.push_str("; read as TypeScript");
            }
            let source_type = as_flow.unwrap_or(source_type);
            let repaired = repair::repair(text, |attempt| fatal_error(attempt, source_type));
            lower(&run(&allocator, &repaired, source_type).program)?
        } else {
            lower(&parsed.program)?
        };
        facts.partial = Some(partial);
        Ok(facts)
    })
}

/// Nothing for a component, whose markup has comments of its own.
pub(super) fn comments(path: &str, text: &str) -> Option<Vec<crate::ir::Span>> {
    SourceType::from_path(path).ok()?;
    let mut comments = Vec::new();
    let parsed = parse(path, text, |program| {
        comments.extend(program.comments.iter().map(|it| crate::ir::Span::new(it.span.start, it.span.end)));
        Ok(FileFacts::default())
    });
    parsed.ok().map(|_| comments)
}

fn source_type(path: &str, text: &str) -> SourceType {
    match SourceType::from_path(path) {
        Ok(known) if known.is_typescript() => known,
        Ok(known) => known.with_jsx(true),
        Err(_) => {
            let shebang = text.lines().next().unwrap_or_default();
            let runs_typescript = ["ts-node", "tsx", "deno", "bun"].iter().any(|program| shebang.contains(program));
            if runs_typescript { SourceType::ts() } else { SourceType::unambiguous().with_jsx(true) }
        }
    }
}

fn run<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        allow_v8_intrinsics: true,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

fn errors<'p>(text: &str, parsed: &'p ParserReturn<'_>) -> impl Iterator<Item = (usize, &'p str)> {
    parsed.diagnostics.iter().map(|error| {
        let at = error.labels.iter().map(|label| label.offset() as usize).max();
        // Only the error for a byte that could not be decoded has no place.
        (at.or_else(|| text.find(char::REPLACEMENT_CHARACTER)).unwrap_or_default(), &*error.message)
    })
}

fn first_error<'p>(text: &str, parsed: &'p ParserReturn<'_>) -> Option<(usize, &'p str)> {
    errors(text, parsed).min()
}

/// Where the parser gave up, if it did.
fn fatal_error(text: &str, source_type: SourceType) -> Option<usize> {
    let allocator = Allocator::default();
    stopping_point(text, &run(&allocator, text, source_type))
}

/// After some errors the lexer ends the file early, and the parser takes that for its real end.
fn stopping_point(text: &str, parsed: &ParserReturn<'_>) -> Option<usize> {
    let ends_lexing = |message: &str| LEXING_FAILURES.iter().any(|start| message.starts_with(start));
    let lexing = errors(text, parsed).filter(|(_, message)| ends_lexing(message)).map(|(at, _)| at).min();
    lexing.or_else(|| parsed.panicked.then(|| errors(text, parsed).map(|(at, _)| at).max().unwrap_or_default()))
}
