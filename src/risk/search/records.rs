//! Stored data leaves its record only where its field is read.
//!
//! Most of what is computed from a whole record, such as its URL or a token, holds none of its free text.

use crate::risk::domain::{Cell, Holder, Key, Mode, Transfer};
use crate::risk::marks::Marks;

/// The database fills these itself, even in a record that is otherwise the sender's.
const GENERATED_FIELDS: [&str; 8] = ["id", "_id", "pk", "uuid", "createdAt", "updatedAt", "created_at", "updated_at"];

/// What a transfer leaves of the path to the data at `tainted`, and of its marks, if it carries the data at all.
pub(super) fn carried<'p>(
    transfer: &Transfer,
    tainted: &[Key],
    rest: &'p [Key],
    marks: Marks,
) -> Option<(&'p [Key], Marks)> {
    let is_field_read = tainted.len() <= transfer.from.1.len();
    let field = tainted.len().checked_sub(1).and_then(|last| transfer.from.1.get(last));
    let is_generated = || GENERATED_FIELDS.iter().any(|name| Some(&Key::name(name)) == field);
    if marks.contains(Marks::IN_RECORD) && if is_field_read { is_generated() } else { transfer.mode == Mode::Deep } {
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
