//! What the linker and the rules say about each instruction of the function at hand.

use crate::ir::*;
use crate::link::{CallLink, Meaning};
use crate::risk::matching::Match;

/// A list in order of instruction. It is asked several times for each, so it is worth an index.
pub(super) struct ByInstruction<'a, T> {
    items: &'a [T],
    /// One for each instruction, and one for the end. Empty when there are no items.
    starts: Vec<u32>,
}

pub(super) type Meanings<'a> = ByInstruction<'a, (ValueId, Meaning)>;
pub(super) type Calls<'a> = ByInstruction<'a, CallLink>;
pub(super) type Matches<'a> = ByInstruction<'a, Match>;

impl<'a, T> ByInstruction<'a, T> {
    pub(super) fn new(body: &Function, items: &'a [T], instruction: impl Fn(&T) -> ValueId) -> Self {
        let mut starts = Vec::new();
        if !items.is_empty() {
            starts.reserve(body.instructions.len() + 1);
            for (index, item) in (0..).zip(items) {
                starts.resize(instruction(item).index() + 1, index);
            }
            starts.resize(body.instructions.len() + 1, items.len() as u32);
        }
        Self { items, starts }
    }

    fn run(&self, at: ValueId) -> Run {
        match self.starts.get(at.index()..at.index() + 2) {
            Some(&[start, end]) => Run { start, end },
            _ => Run::default(),
        }
    }

    pub(super) fn at(&self, at: ValueId) -> &'a [T] {
        self.run(at).of(self.items)
    }

    /// Each with its place in the whole list.
    pub(super) fn numbered(&self, at: ValueId) -> impl Iterator<Item = (u32, &'a T)> + Clone + use<'a, T> {
        let run = self.run(at);
        (run.start..run.end).zip(run.of(self.items))
    }
}
