//! The vertices that are still to be visited, taken in sweeps.
//!
//! A function's vertices are numbered together, and mostly in the direction of its edges. So a sweep
//! stays in the cache, and visits a vertex once for all that has gathered before it.

use crate::ir::Id;
use crate::risk::prune::VertexId;

pub(super) struct Queue {
    words: Vec<u64>,
    count: usize,
    /// The word that the sweep has got to.
    cursor: usize,
}

impl Queue {
    pub(super) fn new(vertices: usize) -> Self {
        Self { words: vec![0; vertices.div_ceil(64)], count: 0, cursor: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn push(&mut self, vertex: VertexId) {
        let (word, bit) = (&mut self.words[vertex.index() / 64], 1 << (vertex.index() % 64));
        self.count += usize::from(*word & bit == 0);
        *word |= bit;
    }

    pub(super) fn pop(&mut self) -> Option<VertexId> {
        self.count = self.count.checked_sub(1)?;
        while self.words[self.cursor] == 0 {
            self.cursor = (self.cursor + 1) % self.words.len();
        }
        let word = &mut self.words[self.cursor];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(VertexId::from_index(self.cursor * 64 + bit))
    }
}
