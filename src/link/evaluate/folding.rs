//! Folds the long sets that instructions give, and unfolds the operands that they look into.

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::fold::{Fold, grow};
use crate::link::limits::*;
use crate::link::unfolding::Unfolding;
use crate::link::value::{Held, Value, Values};

#[derive(Default)]
pub(super) struct Folding<'a> {
    /// Absent while folds are only passed on.
    unfolding: Option<&'a Unfolding<'a>>,
    /// What this evaluation has put behind its instructions' folds, which the cells do not show yet.
    own: FxHashMap<ValueId, Values>,
    pub has_met_fold: bool,
}

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn unfolding(mut self, unfolding: &'a Unfolding<'a>) -> Self {
        self.folding.unfolding = Some(unfolding);
        self
    }

    #[inline]
    pub(super) fn folded(&mut self, values: Values) -> Values {
        if values.len() <= *LOCAL { values } else { self.grown(&[], values) }
    }

    /// Adds to the current instruction's values, and puts what is too much behind its fold.
    pub(super) fn grown(&mut self, known: &[Held], news: Values) -> Values {
        let grown = grow(self.world, Fold::of_instruction(self.site()), known, &news);
        self.write(Cell::Folded(self.site()), grown.folded.iter().copied());
        if self.folding.unfolding.is_some() && !grown.folded.is_empty() {
            self.folding.own.entry(self.at).or_default().extend(grown.folded);
        }
        Values::copy_of(&grown.shown)
    }

    /// An operand's values, with all that its placeholders and its folds stand for.
    pub(in crate::link) fn unfolded(&mut self, value: ValueId) -> Values {
        let values = self.concrete(value);
        self.unfold(values)
    }

    pub(super) fn written_owners(&mut self, object: ValueId) -> Values {
        if *MODE & 1 != 0 { self.concrete(object) } else { self.unfolded(object) }
    }

    #[inline]
    pub(super) fn unfold(&mut self, values: Values) -> Values {
        if !values.iter().any(|held| held.is_fold()) {
            return values;
        }
        self.folding.has_met_fold = true;
        self.dependencies += 1;
        let Some(unfolding) = self.folding.unfolding else { return values };
        let (mut folds, mut unfolded): (Values, Values) = values.into_iter().partition(|held| held.is_fold());
        let mut next = 0;
        while let Some(&Held { value: Value::Folded(fold, _), .. }) = folds.get(next) {
            next += 1;
            unfolded.merge(unfolding.values_behind(fold), true);
            if let Ok(site) = fold.instruction_or_cell()
                && site.function == self.function
            {
                for &held in self.folding.own.get(&site.at).into_iter().flat_map(|own| own.iter()) {
                    if held.is_fold() { folds.insert(held) } else { unfolded.insert(held.flowed_if(true)) }
                }
            }
        }
        unfolded
    }
}
