//! Keeps a function's last evaluation, so that recording need not repeat it.
//!
//! A function runs again whenever a cell that it read changes, so its last evaluation is the one
//! that the settled cells would give.

use super::{Evaluator, Implied};
use crate::ir::*;
use crate::link::cells::{Cells, Effects};
use crate::link::value::{Held, Values};
use crate::link::world::World;

pub(in crate::link) struct Evaluation {
    /// How many of `held` belong to each instruction.
    counts: Box<[u8]>,
    held: Box<[Held]>,
    implied: Vec<Implied>,
}

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn finish(self) -> (Effects, Evaluation) {
        let values = self.values.rows();
        let count = |values: &Values| u8::try_from(values.len()).expect("the limits keep a set small");
        let mut held = Vec::with_capacity(values.iter().map(|values| values.len()).sum());
        values.iter().for_each(|values| values.iter().for_each(|&one| held.push(one)));
        let evaluation =
            Evaluation { counts: values.iter().map(count).collect(), held: held.into(), implied: self.implied };
        (self.effects.unwrap_or_default(), evaluation)
    }

    pub(in crate::link) fn resume(
        world: &'a World<'a>,
        cells: &'a Cells,
        function: FunctionRef,
        Evaluation { counts, held, implied }: Evaluation,
    ) -> Self {
        let mut rest = &held[..];
        let next = |&count: &u8| Values::copy_of(rest.split_off(..usize::from(count)).unwrap_or_default());
        Self { values: counts.iter().map(next).collect(), implied, ..Self::new(world, cells, function) }
    }
}
