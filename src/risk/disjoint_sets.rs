//! Groups ids that have been united.

use crate::ir::{Id, Table};

pub(super) struct DisjointSets<I>(Table<I, I>);

impl<I: Id + Ord> DisjointSets<I> {
    pub(super) fn new(count: usize) -> Self {
        Self((0..count).map(I::from_index).collect())
    }

    /// The least id of its group.
    pub(super) fn leader(&mut self, mut id: I) -> I {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    pub(super) fn unite(&mut self, a: I, b: I) {
        let [a, b] = [a, b].map(|id| self.leader(id));
        self.0[a.max(b)] = a.min(b);
    }
}
