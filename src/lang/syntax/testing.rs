//! Holds a quick parser to tree-sitter or, where that misreads, to the nodes that a test names.

use super::quick::Parsed;
use super::tokens::is_in_word;
use super::{Grammar, Node, Tree};
use crate::ir::FileFacts;
use crate::lang::Refusal;

pub(in crate::lang) struct Parsers {
    pub quick: fn(&str) -> Parsed<Tree<'_>>,
    pub grammar: &'static Grammar,
    pub lower: fn(&str, &Tree<'_>) -> Result<FileFacts, Refusal>,
}

impl Parsers {
    /// Whether the quick parser takes the text, or how tree-sitter then disagrees with it.
    pub fn compare(&self, text: &str) -> Result<bool, String> {
        let Ok(quick) = (self.quick)(text) else { return Ok(false) };
        let reference = self.grammar.parse(text).map_err(|refusal| refusal.0)?;
        if let Some(error) = &reference.error {
            return Err(error.clone());
        }
        if (self.lower)(text, &quick) == (self.lower)(text, &reference) {
            return Ok(true);
        }
        Err(first_difference(quick.root(), reference.root()).unwrap_or("a token that lowering reads is missing".into()))
    }

    #[track_caller]
    pub fn assert_agree(&self, text: &str) {
        assert_eq!(self.compare(text), Ok(true), "{text}");
    }

    /// Expects the quick parser to make a node of this kind from exactly `part`, in a tree that lowers cleanly.
    #[track_caller]
    pub fn assert_reads(&self, text: &str, kind: &str, part: &str) {
        let tree = (self.quick)(text).unwrap_or_else(|_| panic!("given up: {text}"));
        let found: Vec<&str> = tree.root().descendants().filter(|node| node.kind() == kind).map(Node::text).collect();
        assert!(found.contains(&part), "the {kind} nodes are {found:?} in: {text}");
        let facts = (self.lower)(text, &tree).unwrap();
        assert_eq!((facts.broken_laws(), facts.unknown_instructions()), (Vec::new(), 0), "{text}");
    }

    /// Returns how many of the mutants the quick parser took, without the legal ones that tree-sitter gets wrong.
    #[track_caller]
    pub fn assert_agree_on_mutants(&self, text: &str, count: u64, is_misread: fn(&str) -> bool) -> usize {
        let is_taken = |seed: &u64| {
            let mutant = mutant(text, *seed);
            !is_misread(&mutant)
                && self.compare(&mutant).unwrap_or_else(|difference| panic!("{difference}, in:\n{mutant}"))
        };
        (0..count).filter(is_taken).count()
    }
}

/// Some differences are ones that lowering does not see, so this only helps to find the cause of one that it does.
fn first_difference(quick: Node<'_>, reference: Node<'_>) -> Option<String> {
    let is_compared = |node: &Node<'_>| {
        node.is_named() && !["_content", "_fragment", "escape_sequence"].iter().any(|it| node.kind().ends_with(it))
    };
    let shape = |node: Node<'_>| (node.kind(), node.span().start, node.children().filter(is_compared).count());
    let mut pairs = quick.descendants().filter(is_compared).zip(reference.descendants().filter(is_compared));
    let (ours, theirs) =
        pairs.find(|&(ours, theirs)| shape(ours) != shape(theirs) && theirs.kind() != "blank_identifier")?;
    Some(format!("{} `{:.80}` should be {} `{:.80}`", ours.kind(), ours.text(), theirs.kind(), theirs.text()))
}

/// The text with a token or two deleted, swapped, doubled, replaced or added, or with its end cut off.
pub(in crate::lang) fn mutant(text: &str, seed: u64) -> String {
    let mut state = seed;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state ^ (state >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) as usize % limit
    };
    let is_joined = |&a: &u8, &b: &u8| (is_in_word(a) && is_in_word(b)) || b == b' ' || !b.is_ascii();
    let mut tokens: Vec<&[u8]> = text.as_bytes().chunk_by(is_joined).collect();
    for _ in 0..=below(2) {
        if tokens.len() < 2 {
            break;
        }
        let (at, other) = (below(tokens.len() - 1), tokens[below(tokens.len())]);
        match below(16) {
            0 => tokens.truncate(at),
            1..=4 => _ = tokens.remove(at),
            5..=6 => tokens.swap(at, at + 1),
            7..=8 => tokens.insert(at, tokens[at]),
            9..=11 => tokens.insert(at, other),
            _ => tokens[at] = other,
        }
    }
    String::from_utf8(tokens.concat()).expect("tokens are whole characters")
}
