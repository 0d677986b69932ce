//! Where a file's comments and statements are. A block's header is a statement, and its body is not part of it.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;

use crate::ir::Span;
use crate::lang::suppressions::Layout;

pub(super) fn layout(text: &str, tokens: &[Token]) -> Layout {
    let (mut layout, mut open) = (Layout::default(), None::<Span>);
    for token in tokens {
        let span = Span::new(token.start().into(), token.end().into());
        match token.kind() {
            // A repair turns a merge marker into a comment.
            TokenKind::Comment => layout.comments.extend(span.of(text).starts_with('#').then_some(span)),
            TokenKind::Newline | TokenKind::Semi => layout.statements.extend(open.take()),
            TokenKind::NonLogicalNewline | TokenKind::Indent | TokenKind::Dedent => {}
            _ => open.get_or_insert(span).end = span.end,
        }
    }
    layout.statements.extend(open);
    layout
}

/// A file that has one of these may show its docstrings, as a command's help for example.
const DOCSTRING_READERS: &[&str] = &["__doc__", "getdoc", "click", "typer", "docopt"];

/// Without docstrings, unless they hold a doctest or may be read.
pub(super) fn tokens(text: &str, lexed: &[Token]) -> Vec<crate::lang::Token> {
    let (mut tokens, mut depth) = (Vec::new(), 1);
    let reads_docstrings = DOCSTRING_READERS.iter().any(|word| text.contains(word));
    for statement in lexed.split(|token| token.kind() == TokenKind::Newline) {
        let (first, mut is_prose) = (tokens.len(), !reads_docstrings);
        for token in statement {
            let span = Span::new(token.start().into(), token.end().into());
            match token.kind() {
                TokenKind::Comment if span.of(text).contains("coding:") => {
                    is_prose = false;
                    tokens.push(crate::lang::Token { span, depth: 0 });
                }
                TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::EndOfFile => {}
                TokenKind::Indent => depth += 1,
                TokenKind::Dedent => depth -= 1,
                kind => {
                    is_prose &= kind == TokenKind::String && !span.of(text).contains(">>>");
                    tokens.push(crate::lang::Token { span, depth: if tokens.len() == first { depth } else { 0 } });
                }
            }
        }
        if is_prose {
            tokens.truncate(first);
        }
    }
    tokens
}
