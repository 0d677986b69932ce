//! Keeps a syntax error to its own declaration.
//!
//! The parser recovers well inside a statement, but an open bracket swallows what follows it. Go is
//! formatted with each declaration starting at the left margin, so those are parsed one by one, and
//! the parts that upset their neighbours are overwritten, byte for byte so that positions hold.

use std::ops::Range;
use std::sync::LazyLock;

use crate::lang::Refusal;
use crate::lang::syntax::{Grammar, Node, Tree};

pub(super) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE));

const KEYWORDS: [&str; 5] = ["func ", "type ", "var ", "const ", "import "];

/// A declaration is sound if this one is still read after it.
const FOLLOWER: &str = "\nfunc _() {}\n";

const MAX_REPAIRS: usize = 16;

/// Hands `read` the tree, which may be of a mended copy of the text, and the first syntax error.
pub(super) fn parse<T>(text: &str, read: impl FnOnce(Node<'_>, Option<String>) -> T) -> Result<T, Refusal> {
    let tree = GRAMMAR.parse(text)?;
    if tree.error.is_none() {
        return Ok(read(tree.root(), None));
    }
    let mut mended = with_new_as_a_function(text, &tree);
    let error = GRAMMAR.parse(&mended)?.error;
    if error.is_some() {
        // A conflict may span several declarations.
        mended = GRAMMAR.resolve_conflicts(&mended);
        let mut repairs = 0..MAX_REPAIRS;
        for range in declarations(text) {
            if !is_sound(&mended[range.clone()]) {
                let broken = &mended[range.clone()];
                let repaired = repairs.next().and_then(|_| repair(broken)).unwrap_or_else(|| blank(broken));
                mended.replace_range(range, &repaired);
            }
        }
    }
    Ok(read(GRAMMAR.parse(&mended)?.root(), error))
}

/// The grammar lets `new` take only a type, while since Go 1.26 it takes a value too.
fn with_new_as_a_function(text: &str, tree: &Tree<'_>) -> String {
    let mut mended = text.to_owned();
    for at in tree.root().descendants().filter(|node| is_damage(*node)).map(|node| node.span()).take(1000) {
        let line = line_around(text, at.start as usize);
        for (offset, _) in text[line.clone()].match_indices("new(") {
            let start = line.start + offset;
            let argument = &text[start + "new(".len()..];
            if !["[", "map[", "chan ", "func(", "struct", "interface"].iter().any(|it| argument.starts_with(it)) {
                mended.replace_range(start..start + 1, "N");
            }
        }
    }
    mended
}

fn is_damage(node: Node<'_>) -> bool {
    node.is_error() || (node.text().is_empty() && node.kind() != "raw_string_literal_content")
}

/// Cuts the text at each keyword that starts a line outside raw strings and comments.
fn declarations(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    let mut at = 0;
    while let Some(found) = text[at..].find(['\n', '\r', '`', '"', '\'', '/']) {
        at += found + 1;
        let rest = &text[at..];
        let through = |end: &str| rest.find(end).map_or(0, |found| found + end.len());
        at += match text.as_bytes()[at - 1] {
            b'`' => through("`"),
            b'/' if rest.starts_with('*') => through("*/"),
            b'/' if rest.starts_with('/') => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            b'/' => 0,
            quote @ (b'"' | b'\'') => quoted_length(rest, quote),
            _ => {
                starts.extend(KEYWORDS.iter().any(|keyword| rest.starts_with(keyword)).then_some(at));
                0
            }
        };
    }
    starts.push(text.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// An open quote ends with its line.
fn quoted_length(text: &str, quote: u8) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => return at,
            _ if byte == quote && !is_escaped => return at + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    text.len()
}

fn is_sound(declaration: &str) -> bool {
    let followed = [declaration, FOLLOWER].concat();
    GRAMMAR.parse(&followed).is_ok_and(|tree| {
        let mut parts = tree.root().children();
        parts.clone().last().is_some_and(|last| last.text() == FOLLOWER.trim()) && !parts.any(Node::is_error)
    })
}

/// Tries closing the declaration, then leaving out one line, then leaving out all but the first.
fn repair(broken: &str) -> Option<String> {
    let code = broken.trim_end().len();
    let closed = |text: &str| (code < text.len()).then(|| [&text[..code], "}", &blank(&text[code..])[1..]].concat());
    let without =
        |part: Range<usize>| [&broken[..part.start], &blank(&broken[part.clone()]), &broken[part.end..]].concat();
    let first_line = line_around(broken, 0);
    let unbalanced = |line: &Range<usize>| {
        let count = |brackets: [char; 2]| broken[line.clone()].matches(brackets).count();
        line.start > 0 && (count(['(', '[']) != count([')', ']']) || count(['"', '`']) % 2 == 1)
    };
    let lines = broken.match_indices(['\n', '\r']).map(|(at, _)| line_around(broken, at));
    let suspects = lines.filter(unbalanced).take(MAX_REPAIRS).map(without);
    let header = broken[..code].rfind('}').filter(|&end| end >= first_line.end).map(|end| without(first_line.end..end));
    closed(broken).into_iter().chain(suspects).chain(header).find(|candidate| is_sound(candidate))
}

/// Ends with a line break, so that what follows stands alone.
fn blank(text: &str) -> String {
    text.bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { '\n' } else { ' ' }).collect()
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |ending| ending + 1);
    start..text[at..].find(['\n', '\r']).map_or(text.len(), |ending| at + ending)
}
