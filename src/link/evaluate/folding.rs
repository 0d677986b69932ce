//! Folds the long sets that instructions give, and unfolds the operands that they look into.

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::fold::{Fold, Quota, grow};
use crate::link::limits::MAX_UNCOUNTED_VALUES;
use crate::link::unfolding::Unfolding;
use crate::link::value::{Held, Value, Values};

#[derive(Default)]
pub(super) struct Folding<'a> {
    /// Absent while folds are only passed on.
    unfolding: Option<&'a Unfolding<'a>>,
    /// What this evaluation has put behind its instructions' folds, which the cells do not show yet.
    own: FxHashMap<ValueId, Values>,
    pub has_met_fold: bool,
    /// Whether the operand that is being expanded will be looked into.
    pub is_looking: bool,
}

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn unfolding(mut self, unfolding: &'a Unfolding<'a>) -> Self {
        self.folding.unfolding = Some(unfolding);
        self
    }

    pub(super) fn is_unfolding(&self) -> bool {
        self.folding.unfolding.is_some()
    }

    #[inline]
    pub(super) fn folded(&mut self, values: Values) -> Values {
        if values.len() <= MAX_UNCOUNTED_VALUES { values } else { self.grown(&[], values) }
    }

    /// Adds to the current instruction's values, and puts what is too much behind its fold.
    pub(super) fn grown(&mut self, known: &[Held], news: Values) -> Values {
        let grown = grow(self.world, Some(Fold::of_instruction(self.site())), known, &news);
        self.write(Cell::Folded(self.site()), grown.folded.iter().copied());
        if self.folding.unfolding.is_some() && !grown.folded.is_empty() {
            self.folding.own.entry(self.at).or_default().extend(grown.folded);
        }
        Values::copy_of(&grown.shown)
    }

    /// An operand's values, with all that its placeholders and its folds stand for.
    pub(in crate::link) fn unfolded(&mut self, value: ValueId) -> Values {
        self.folding.is_looking = true;
        let values = self.concrete(value);
        self.folding.is_looking = false;
        self.unfold(values)
    }

    #[inline]
    pub(super) fn unfold(&mut self, values: Values) -> Values {
        if values.iter().any(|held| held.is_fold()) { self.open_folds(values) } else { values }
    }

    fn open_folds(&mut self, values: Values) -> Values {
        self.folding.has_met_fold = true;
        self.dependencies += 1;
        let Some(unfolding) = self.folding.unfolding else { return values };
        let (mut folds, mut unfolded): (Values, Values) = values.iter().copied().partition(|held| held.is_fold());
        let (mut next, mut passed) = (0, 0);
        while let Some(&Held { value: Value::Folded(fold, _), .. }) = folds.get(next) {
            let behind = unfolding.of(fold);
            (next, passed) = (next + 1, passed + behind.folds);
            if passed > unfolding.most_folds {
                self.effects.iter_mut().for_each(|effects| effects.is_cut = true);
                return values;
            }
            unfolded.merge(&behind.values, true);
            for &held in self.own_fold(fold).into_iter().flat_map(|own| own.iter()) {
                if held.is_fold() { folds.insert(held) } else { unfolded.insert(held.flowed_if(true)) }
            }
        }
        unfolded
    }

    fn own_fold(&self, fold: Fold) -> Option<&Values> {
        let site = fold.instruction_or_cell().ok().filter(|site| site.function == self.function)?;
        self.folding.own.get(&site.at)
    }

    /// Whether a value is a fold that the current evaluation does not pass on, being one that unfolds.
    /// Handing one wide set to each member of another joins all that either touches. The functions and classes
    /// that the code lists itself are passed on all the same, since its text bounds them.
    pub(super) fn is_withheld(&self, held: Held) -> bool {
        let is_own = |fold| self.own_fold(fold).is_some_and(|own| !own.iter().any(|held| held.is_fold()));
        self.folding.unfolding.is_some()
            && matches!(held.value, Value::Folded(fold, quota) if quota != Quota::Named && !is_own(fold))
    }
}
