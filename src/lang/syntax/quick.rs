//! What the quick parsers share: reading tokens, building the tree, and giving up.
//!
//! A quick parser is a recursive descent that follows the language's specification. Its tree has
//! the shape of the tree-sitter grammar's, less the insides of strings and the tokens that lowering
//! does not read. It recovers from nothing: at a syntax error it leaves the file to tree-sitter.

use super::tokens::{END, Token};
use super::{FieldKey, MAX_DEPTH, Stored, Tree};
use crate::ir::Span;

/// Of statements, expressions and types inside one another. It fits any thread's stack.
const MAX_NESTING: u32 = 200;

/// How often a file's tokens may be read again, on average, after attempts that failed.
const REREADS_PER_TOKEN: usize = 4;
const FREE_REREADS: usize = 1_000;

#[derive(Debug)]
pub(in crate::lang) struct GaveUp;

pub(in crate::lang) type Parsed<T = ()> = Result<T, GaveUp>;

pub(in crate::lang) fn require(holds: bool) -> Parsed {
    if holds { Ok(()) } else { Err(GaveUp) }
}

pub(in crate::lang) struct Parser {
    tokens: Vec<Token>,
    next: usize,
    /// Each node follows its descendants, and its `end` is the index of the first of them. So an
    /// operator's node can be put around an operand that is already there.
    nodes: Vec<Stored>,
    nesting: u32,
    rereads_left: usize,
    /// Nesting or rereading went too far. No other reading is tried then, since it could be a wrong one.
    is_past_limit: bool,
}

/// Where a node begins.
#[derive(Clone, Copy)]
pub(in crate::lang) struct Start {
    token: usize,
    node: usize,
}

/// `file` reads all the tokens into one node.
pub(in crate::lang) fn parse(text: &str, tokens: Vec<Token>, file: fn(&mut Parser) -> Parsed) -> Parsed<Tree<'_>> {
    let (nodes, rereads_left) = (Vec::with_capacity(tokens.len()), FREE_REREADS + tokens.len() * REREADS_PER_TOKEN);
    let mut parser = Parser { tokens, next: 0, nodes, nesting: 0, rereads_left, is_past_limit: false };
    require(!parser.at(END))?;
    file(&mut parser)?;
    require(parser.at(END) && !parser.is_past_limit)?;
    drop(parser.tokens);
    Ok(Tree { text, nodes: parents_first(&parser.nodes)?, error: None })
}

/// A node's new place is that of its first descendant, moved up by one for each of its ancestors.
fn parents_first(nodes: &[Stored]) -> Parsed<Vec<Stored>> {
    let mut ordered = nodes.to_vec();
    let mut ancestors: Vec<u32> = Vec::new();
    for (index, node) in (0..nodes.len() as u32).zip(nodes).rev() {
        while ancestors.pop_if(|first| *first > index).is_some() {}
        let (first, depth) = (node.end, ancestors.len() as u32);
        ordered[(first + depth) as usize] = Stored { end: index + depth + 1, ..*node };
        if first < index {
            ancestors.push(first);
            // Whether a tree is too deep is judged on tree-sitter's, which has more leaves.
            require(ancestors.len() < MAX_DEPTH - 2)?;
        }
    }
    Ok(ordered)
}

/// Reading tokens.
impl Parser {
    #[inline]
    pub fn peek(&self) -> &'static str {
        self.ahead(0)
    }

    #[inline]
    pub fn ahead(&self, distance: usize) -> &'static str {
        self.tokens.get(self.next + distance).map_or(END, |token| token.kind)
    }

    pub fn behind(&self, distance: usize) -> &'static str {
        self.next.checked_sub(distance).map_or(END, |index| self.tokens[index].kind)
    }

    /// How far ahead the token is that follows the one at `distance`, and any brackets which that opens.
    pub fn past_brackets(&self, distance: usize) -> usize {
        distance + self.tokens.get(self.next + distance).map_or(0, |opener| opener.to_closer as usize) + 1
    }

    #[inline]
    pub fn at(&self, kind: &str) -> bool {
        self.peek() == kind
    }

    #[inline]
    pub fn skip(&mut self) {
        self.next = self.tokens.len().min(self.next + 1);
    }

    #[inline]
    pub fn eat(&mut self, kind: &str) -> bool {
        let is_there = self.at(kind);
        self.next += usize::from(is_there);
        is_there
    }

    #[inline]
    pub fn expect(&mut self, kind: &str) -> Parsed {
        require(self.eat(kind))
    }
}

/// Building the tree.
impl Parser {
    #[inline]
    pub fn start(&self) -> Start {
        Start { token: self.next, node: self.nodes.len() }
    }

    /// Makes a node of all that was read since `start`, which must be something.
    #[inline]
    pub fn finish(&mut self, start: Start, kind: &'static str) -> Parsed {
        let [first, last] = match &self.tokens[start.token..self.next] {
            [] => return Err(GaveUp),
            read => [&read[0], &read[read.len() - 1]],
        };
        let span = Span::new(first.span.start, last.span.end);
        self.nodes.push(Stored { kind, is_named: true, field: FieldKey::NONE, span, end: start.node as u32 });
        Ok(())
    }

    #[inline]
    pub fn node(&mut self, kind: &'static str, inside: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let start = self.start();
        inside(self)?;
        self.finish(start, kind)
    }

    /// Makes a node of the next token.
    #[inline]
    pub fn leaf(&mut self, kind: &'static str) -> Parsed {
        let start = self.start();
        self.skip();
        self.finish(start, kind)
    }

    /// Keeps the next keyword or punctuation in the tree.
    pub fn keep(&mut self) -> Parsed {
        self.keep_as_one(1)
    }

    pub fn keep_as_one(&mut self, tokens: usize) -> Parsed {
        let (start, kind) = (self.start(), self.peek());
        (0..tokens).for_each(|_| self.skip());
        self.finish(start, kind)?;
        self.nodes.last_mut().ok_or(GaveUp)?.is_named = false;
        Ok(())
    }

    /// Puts the last node in a field of its parent.
    #[inline]
    pub fn label(&mut self, field: &str) {
        if let Some(last) = self.nodes.last_mut() {
            last.field = FieldKey::of(field);
        }
    }

    #[inline]
    pub fn field(&mut self, name: &str, part: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        part(self)?;
        self.label(name);
        Ok(())
    }

    pub fn last_kind(&self) -> &'static str {
        self.nodes.last().map_or(END, |last| last.kind)
    }
}

/// Combining rules.
impl Parser {
    #[inline]
    pub fn between(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.expect(open)?;
        inside(self)?;
        self.expect(close)
    }

    /// One item or more.
    #[inline]
    pub fn separated(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        loop {
            item(self)?;
            if !self.eat(separator) {
                return Ok(());
            }
        }
    }

    /// Any number of items in brackets, with a comma after the last one or not.
    #[inline]
    pub fn list(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            require(self.eat(",") || self.at(close))?;
        }
        Ok(())
    }

    /// Items up to `close`, which is left to be read.
    #[inline]
    pub fn until(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while !self.at(close) {
            item(self)?;
        }
        Ok(())
    }

    /// Every cycle of rules must pass through this.
    #[inline]
    pub fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.is_past_limit |= self.nesting == MAX_NESTING;
        require(!self.is_past_limit)?;
        self.nesting += 1;
        let parsed = rule(self);
        self.nesting -= 1;
        parsed
    }

    /// Whether the rule fits. If not, nothing has been read.
    #[inline]
    pub fn attempt(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let start = self.start();
        let fits = !self.is_past_limit && rule(self).is_ok();
        if !fits {
            self.rewind(start);
        }
        fits
    }

    /// Whether the rule would fit. Nothing is read.
    pub fn fits(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let (start, fits) = (self.start(), self.attempt(rule));
        self.rewind(start);
        fits
    }

    fn rewind(&mut self, start: Start) {
        match self.rereads_left.checked_sub(self.next - start.token) {
            Some(left) => self.rereads_left = left,
            None => self.is_past_limit = true,
        }
        self.next = start.token;
        self.nodes.truncate(start.node);
    }
}
