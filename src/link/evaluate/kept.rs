//! What is kept of a function's evaluation, so that neither the next one nor recording need repeat it.

use std::ops::Index;

use super::{Evaluator, Implied};
use crate::ir::*;
use crate::link::cells::{Cells, Effects};
use crate::link::value::{Held, Values};
use crate::link::world::World;

pub(in crate::link) struct Evaluation {
    values: Computed,
    implied: Vec<Implied>,
    /// Whether an instruction passed over the values behind a fold.
    pub has_met_fold: bool,
}

/// The values of a function's instructions, end to end.
#[derive(Default)]
pub(in crate::link) struct Computed {
    runs: Table<ValueId, Run>,
    held: Vec<Held>,
}

impl Computed {
    pub(super) fn new(instructions: usize) -> Self {
        Self { runs: vec![Run::default(); instructions].into(), held: Vec::with_capacity(instructions) }
    }

    pub(super) fn copy(&self, at: ValueId) -> Values {
        Values::copy_of(&self[at])
    }

    /// Returns whether they differ from the values before.
    pub(super) fn set(&mut self, at: ValueId, values: &[Held]) -> bool {
        if self[at] == *values {
            return false;
        }
        let Run { start, end } = self.runs[at];
        self.runs[at] = match self.held[start as usize..end as usize].get_mut(..values.len()) {
            Some(room) => {
                room.copy_from_slice(values);
                Run { start, end: start + values.len() as u32 }
            }
            None => Run::append(&mut self.held, values.iter().copied()),
        };
        true
    }

    /// Leaves out what was replaced and the room to spare, where that is much.
    fn compact(&mut self) {
        let used: usize = self.runs.rows().iter().map(|run| (run.end - run.start) as usize).sum();
        if 2 * self.held.capacity() > 3 * used {
            let all = std::mem::replace(&mut self.held, Vec::with_capacity(used));
            for run in self.runs.rows_mut() {
                *run = Run::append(&mut self.held, run.of(&all).iter().copied());
            }
        }
    }
}

impl Index<ValueId> for Computed {
    type Output = [Held];

    fn index(&self, at: ValueId) -> &[Held] {
        self.runs[at].of(&self.held)
    }
}

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn finish(mut self) -> (Effects, Evaluation) {
        self.values.compact();
        let evaluation =
            Evaluation { values: self.values, implied: self.implied, has_met_fold: self.folding.has_met_fold };
        (self.effects.unwrap_or_default(), evaluation)
    }

    pub(in crate::link) fn resume(
        world: &'a World<'a>,
        cells: &'a Cells,
        function: FunctionRef,
        Evaluation { values, implied, has_met_fold }: Evaluation,
    ) -> Self {
        let mut evaluator = Self { values, implied, ..Self::new(world, cells, function) };
        evaluator.folding.has_met_fold = has_met_fold;
        evaluator
    }
}
