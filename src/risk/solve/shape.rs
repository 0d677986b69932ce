//! What is known of tainted data, apart from its place.

use super::*;

/// What tainted data is known to be, besides where it lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct Shape {
    pub(super) marks: Marks,
    /// The categories that its source cannot cause. No decoding brings these back.
    pub(super) harmless: Marks,
    /// The name that it lay under when a key that is not known picked it out. Under another such key it
    /// goes back to that name, so that copying an object field by field taints no sibling.
    pub(super) picked_from: Option<Key>,
    pub(super) wrapped: Option<Wrapped>,
    pub(super) form: Form,
    pub certainty: Certainty,
}

impl Shape {
    pub(super) fn of_source(marks: Marks, harmless: Marks) -> Self {
        Self { marks, harmless, picked_from: None, wrapped: None, form: Form::Outside, certainty: Certainty::Source }
    }

    /// Whether data of this shape can do all that data of the other can.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.marks.meet(other.marks) == self.marks
            && other.harmless.contains(self.harmless)
            && self.certainty <= other.certainty
            && self.form >= other.form
            && self.picked_from.is_none()
            && (self.wrapped.is_none() || self.wrapped == other.wrapped)
    }
}

/// How sure it is that all of a value is tainted, and not just a part of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Certainty {
    /// It is a source's value, or a part of that.
    Source,
    /// It was computed from tainted text.
    Computed,
    /// It was computed from an object that only holds tainted data, or a method found it among the fields
    /// of a computed value. That is no reason to taint what other functions share.
    Inferred,
}
