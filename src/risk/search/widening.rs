//! Keeps the number of states in bounds, by standing coarser ones in for those that are too many.

use rustc_hash::FxHashMap;

use super::graph::State;
use super::sharing::is_shared;
use crate::risk::domain::{Holder, Key};
use crate::risk::limits::{MAX_FIELDS_PER_PLACE, MAX_STATES_PER_PLACE};
use crate::risk::marks::Marks;

#[derive(Default)]
pub(super) struct Widening(FxHashMap<Holder, Place>);

#[derive(Default)]
struct Place {
    exact_states: usize,
    /// For each first key, what all the states that were merged under it have in common.
    merged: FxHashMap<Option<Key>, (Marks, Marks)>,
}

impl Widening {
    /// The state that stands for a new one. Once `is_out_of_work`, only a place's first state is exact.
    pub(super) fn admit(&mut self, state: State, is_out_of_work: bool) -> State {
        let place = self.0.entry(state.holder).or_default();
        if place.exact_states < if is_out_of_work && !is_shared(state.holder) { 1 } else { MAX_STATES_PER_PLACE } {
            place.exact_states += 1;
            return state;
        }
        let has_room = |key| place.merged.len() < MAX_FIELDS_PER_PLACE || place.merged.contains_key(&Some(key));
        let key = state.path.first().map(|&key| if key.is_element() && !has_room(key) { Key::ANY } else { key });
        let (marks, harmless) = place.merged.entry(key).or_insert((state.marks, state.harmless));
        (*marks, *harmless) = (*marks & state.marks, *harmless & state.harmless);
        State {
            holder: state.holder,
            path: key.into_iter().collect(),
            marks: *marks | Marks::VAGUE,
            harmless: *harmless,
        }
    }

    /// A coarser state would taint all of a shared object, so there the first ones have to do.
    pub(super) fn has_room_for(&self, holder: Holder) -> bool {
        !is_shared(holder) || self.0.get(&holder).is_none_or(|place| place.exact_states < MAX_STATES_PER_PLACE)
    }

    pub(super) fn widened_places(&self) -> u64 {
        self.0.values().filter(|place| !place.merged.is_empty()).count() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::risk::domain::{Cell, overlap};

    #[test]
    fn any_number_of_states_become_few_that_cover_them() {
        let mut widening = Widening::default();
        let mut kept = rustc_hash::FxHashSet::default();
        for index in 0..10_000 {
            let marks = [Marks::TEXT, Marks::NORMALIZED, Marks::ALL_CLEARED][index as usize % 3];
            let path = [Key::index(index / 4), Key::index(index)].into_iter().collect();
            let state = State { holder: Holder::Cell(Cell::Events), path, marks, harmless: Marks::NONE };
            let admitted = widening.admit(state.clone(), false);
            assert!(overlap(&admitted.path, &state.path) && (state.marks | Marks::VAGUE).contains(admitted.marks));
            kept.insert(admitted);
        }
        assert!(kept.len() <= MAX_STATES_PER_PLACE + 2 * (MAX_FIELDS_PER_PLACE + 1));
        assert_eq!(widening.widened_places(), 1);
    }
}
