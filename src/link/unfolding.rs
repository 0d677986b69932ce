//! What folds stand for, while the cells stand still.

use super::cells::Cells;
use super::fold::Fold;
use super::interner::Memo;
use super::value::{Held, Value};
use super::world::World;

pub(super) struct Unfolding<'a> {
    pub world: &'a World<'a>,
    pub cells: &'a Cells,
    most_folds: usize,
    known: Memo<Fold, Box<[Held]>>,
}

impl<'a> Unfolding<'a> {
    pub(super) fn new(world: &'a World<'a>, cells: &'a Cells, most_folds: usize) -> Self {
        Self { world, cells, most_folds, known: Memo::default() }
    }

    /// Through any further folds.
    pub(super) fn values_behind(&self, fold: Fold) -> &[Held] {
        self.known.get_or(fold, || {
            let found = self.cells.behind(fold, self.most_folds);
            let is_data = |held: &Held| matches!(held.value, Value::Object(site, _) if !self.world.holds_code(site));
            if found.iter().filter(|it| is_data(it)).count() > *super::limits::MAX_CODE {
                return found.iter().copied().filter(|it| !is_data(it)).collect();
            }
            Box::from(&*found)
        })
    }
}
