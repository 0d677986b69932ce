//! Stored data leaves its record only where its field is read.
//!
//! Most of what is computed from a whole record, such as its URL or a token, holds none of its free text.

use crate::risk::domain::{Cell, Holder, Key, Mode, Transfer};
use crate::risk::marks::Marks;

/// What a transfer leaves of the path to the data at `tainted`, and of its marks, if it carries the data at all.
pub(super) fn carried<'p>(
    transfer: &Transfer,
    tainted: &[Key],
    rest: &'p [Key],
    marks: Marks,
) -> Option<(&'p [Key], Marks)> {
    let is_field_read = tainted.len() <= transfer.from.1.len();
    if marks.contains(Marks::IN_RECORD) && !is_field_read && transfer.mode == Mode::Deep {
        return None;
    }
    Some(match &transfer.to {
        // A record is an object, even if all of it is the sender's.
        (Holder::Cell(Cell::Stored(_)), path) if path.is_empty() && rest.is_empty() => {
            (&[Key::ANY], marks | Marks::IN_RECORD)
        }
        (Holder::Cell(Cell::Stored(_)), _) => (rest, marks | Marks::IN_RECORD),
        _ if is_field_read => (rest, marks.without(Marks::IN_RECORD)),
        _ => (rest, marks),
    })
}
