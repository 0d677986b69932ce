//! What may enter and leave shared state. One wrong step there reaches everything that uses the state.

use super::graph::State;
use crate::risk::domain::{Base, Cell, Holder, Key, Mode, Transfer};
use crate::risk::limits::{MAX_SHARED_DEPTH, MAX_STEPS_INTO_SHARED_OBJECT};
use crate::risk::marks::Marks;

/// The marks that data has after a transfer which leaves it at `path`, unless it is too vague to go on.
pub(super) fn carried(transfer: &Transfer, from: &State, path: &[Key], marks: Marks) -> Option<Marks> {
    if is_shared(from.holder) {
        let depth = from.path.len().saturating_sub(transfer.from.1.len());
        let is_buried = transfer.mode == Mode::Deep && depth > MAX_SHARED_DEPTH;
        if is_buried || (depth > 0 && transfer.marks.contains(Marks::VAGUE)) {
            return None;
        }
    }
    match transfer.to.0 {
        to if is_shared(to) && to != from.holder => marks.in_shared_state(),
        // A method then takes even the object's own bookkeeping for tainted.
        Holder::Input(_, Base::Receiver) if path.first().is_none_or(|&key| key == Key::ANY) => {
            Some(marks | Marks::VAGUE)
        }
        _ => Some(marks),
    }
}

/// Whether data that is `distance` steps from its source would be put inside a shared object.
pub(super) fn is_too_far(from: &State, to: &State, distance: u32) -> bool {
    distance > MAX_STEPS_INTO_SHARED_OBJECT
        && is_shared(to.holder)
        && to.holder != from.holder
        && to.path[..] != [Key::CONTENT]
}

/// A database keeps its tables and fields apart by name, so it spreads nothing.
pub(super) fn is_shared(holder: Holder) -> bool {
    matches!(holder, Holder::Cell(cell) if !matches!(cell, Cell::Stored(_)))
}
