//! What folds stand for, while the cells stand still.

use super::cells::Cells;
use super::fold::Fold;
use super::interner::Memo;
use super::limits::MAX_UNFOLDED_DATA;
use super::value::{Held, Value};
use super::world::World;

pub(super) struct Unfolding<'a> {
    pub world: &'a World<'a>,
    pub cells: &'a Cells,
    /// How many folds one operand may lead through.
    pub most_folds: usize,
    known: Memo<Fold, Unfolded>,
}

pub(super) struct Unfolded {
    pub values: Box<[Held]>,
    pub folds: usize,
}

impl<'a> Unfolding<'a> {
    pub(super) fn new(world: &'a World<'a>, cells: &'a Cells, most_folds: usize) -> Self {
        Self { world, cells, most_folds, known: Memo::default() }
    }

    pub(super) fn of(&self, fold: Fold) -> &Unfolded {
        self.known.get_or(fold, || {
            let (found, folds) = self.cells.behind(fold, self.most_folds);
            let is_data = |held: &Held| matches!(held.value, Value::Object(site, _) if !self.world.holds_code(site));
            let is_table = found.iter().filter(|held| is_data(held)).count() > MAX_UNFOLDED_DATA;
            Unfolded { values: found.into_iter().filter(|held| !(is_table && is_data(held))).collect(), folds }
        })
    }
}
