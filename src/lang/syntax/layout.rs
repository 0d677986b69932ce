//! Where the comments and statements of a Go or Java file are.

use super::Node;
use crate::ir::Span;
use crate::lang::suppressions::Layout;

/// Each before those that it starts with.
const QUOTES: [&[u8]; 4] = [b"\"\"\"", b"\"", b"'", b"`"];

pub(in crate::lang) fn layout(text: &str, root: Node<'_>) -> Layout {
    let is_statement = |node: &Node<'_>| {
        let kind = node.kind();
        kind.ends_with("_statement") || (kind.ends_with("_declaration") && !kind.contains("parameter"))
    };
    Layout { comments: comments(text), statements: root.descendants().filter(is_statement).map(Node::span).collect() }
}

/// The trees leave comments out.
pub(in crate::lang) fn comments(text: &str) -> Vec<Span> {
    let (bytes, mut comments, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let comment = match rest {
            [b'/', b'/', ..] => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => Some(memchr::memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4)),
            _ => None,
        };
        comments.extend(comment.map(|length| Span::new(at as u32, (at + length) as u32)));
        let string = || QUOTES.iter().find(|quote| rest.starts_with(quote)).map(|quote| string_length(rest, quote));
        at += comment.or_else(string).unwrap_or(1);
    }
    comments
}

fn string_length(text: &[u8], quote: &[u8]) -> usize {
    let (is_raw, mut at) = (quote == b"`", quote.len());
    let is_one_line = quote.len() == 1 && !is_raw;
    while at < text.len() && !text[at..].starts_with(quote) && !(is_one_line && text[at] == b'\n') {
        at += if text[at] == b'\\' && !is_raw { 2 } else { 1 };
    }
    at + quote.len()
}
