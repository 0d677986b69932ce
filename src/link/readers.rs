//! Which instructions wait for each cell to change.

use super::cells::CellId;
use crate::ir::{Id, ValueId, define_ids};

define_ids! {
    /// A function or class to evaluate.
    JobId,
}

const END: u32 = u32::MAX;

/// One linked list for each cell. Adding to one is far commoner than reading one, and touches
/// nothing but the list's head and the end of a vector.
#[derive(Default)]
pub(super) struct Readers {
    heads: Vec<u32>,
    links: Vec<Link>,
    /// Links that can be used again.
    spare: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Link {
    job: JobId,
    at: ValueId,
    next: u32,
}

impl Readers {
    pub(super) fn add(&mut self, cell: CellId, job: JobId, at: ValueId) {
        if self.heads.len() <= cell.index() {
            self.heads.resize(cell.index() + 1, END);
        }
        let place = self.spare.pop().unwrap_or(self.links.len() as u32);
        let link = Link { job, at, next: std::mem::replace(&mut self.heads[cell.index()], place) };
        match self.links.get_mut(place as usize) {
            Some(old) => *old = link,
            None => self.links.push(link),
        }
    }

    /// Forgets the readers, since they will read again.
    pub(super) fn wake(&mut self, cell: CellId, mut wake: impl FnMut(JobId, ValueId)) {
        let mut place = self.heads.get_mut(cell.index()).map_or(END, |head| std::mem::replace(head, END));
        while place != END {
            let Link { job, at, next } = self.links[place as usize];
            wake(job, at);
            self.spare.push(place);
            place = next;
        }
    }
}
