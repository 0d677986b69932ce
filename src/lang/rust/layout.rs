//! Where a file's comments and statements are.

use ra_ap_parser::SyntaxKind::*;
use ra_ap_parser::{Edition, LexedStr};

use super::tree::Node;
use crate::ir::Span;
use crate::lang::suppressions::Layout;

pub(super) fn layout(text: &str, root: Option<Node<'_>>) -> Layout {
    let lexed = LexedStr::new(Edition::Edition2021, text);
    let comments = (0..lexed.len()).filter(|&index| lexed.kind(index) == COMMENT).map(|index| lexed.text_range(index));
    let mut statements = Vec::new();
    for node in root.into_iter().flat_map(Node::descendants) {
        match node.kind() {
            LET_STMT | EXPR_STMT | MATCH_ARM | FN | CONST | STATIC => statements.push(node.span()),
            STMT_LIST => statements.extend(node.expressions().map(Node::span)),
            _ => {}
        }
    }
    Layout { comments: comments.map(|range| Span::new(range.start as u32, range.end as u32)).collect(), statements }
}

/// Doc comments count in a file that has a doctest.
pub(super) fn tokens(text: &str) -> Vec<crate::lang::Token> {
    let (lexed, has_doctest) = (LexedStr::new(Edition::Edition2021, text), text.contains("```"));
    let is_doc = |index| ["///", "//!", "/**", "/*!"].iter().any(|opener| lexed.text(index).starts_with(opener));
    let kept = (0..lexed.len()).filter(|&index| !lexed.kind(index).is_trivia() || (has_doctest && is_doc(index)));
    let spans = kept.map(|index| lexed.text_range(index)).map(|range| Span::new(range.start as u32, range.end as u32));
    spans.map(|span| crate::lang::Token { span, depth: 0 }).collect()
}
