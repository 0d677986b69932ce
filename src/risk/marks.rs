//! What is known about a piece of tainted data.

use std::ops::{BitAnd, BitOr};

use super::rules::CategoryId;

/// A bit for each category that the data has been made safe for, and a few for its form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marks(u64);

impl Marks {
    pub(super) const MAX_CATEGORIES: usize = 55;
    /// It is still a field of a record from the database.
    pub(super) const IN_RECORD: Self = Self(1 << 55);
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL_CLEARED: Self = Self((1 << Self::MAX_CATEGORIES) - 1);
    /// It is part of a string, not an object of the sender's making.
    pub(super) const TEXT: Self = Self(1 << 60);
    /// The text before it already fixes a URL's host.
    pub(super) const AFTER_HOST: Self = Self(1 << 61);
    /// It is a path without `..`.
    pub(super) const NORMALIZED: Self = Self(1 << 62);
    /// A guard has seen how it starts, which only counts if it was normalized before.
    pub(super) const PREFIX_CHECKED: Self = Self(1 << 59);
    /// It was parsed, so its earlier form no longer holds.
    pub(super) const PARSED: Self = Self(1 << 58);
    /// Its escapes were undone, so it may again hold what a sanitizer or a check had ruled out.
    pub(super) const DECODED: Self = Self(1 << 57);
    /// These only say what becomes of earlier marks.
    pub(super) const UNDOING: Self = Self(Self::PARSED.0 | Self::DECODED.0);
    const FORM: Self = Self(Self::TEXT.0 | Self::AFTER_HOST.0 | Self::NORMALIZED.0);

    /// The marks of data that had these, and then went through code that gives it `later`.
    pub(super) fn then(self, later: Self, cleared_by_prefix_check: Self) -> Self {
        if later.contains(Self::DECODED) && !self.contains(Self::ALL_CLEARED) {
            let kept = self.without(Self::ALL_CLEARED | Self::NORMALIZED | Self::PREFIX_CHECKED);
            return kept.then(later.without(Self::DECODED), cleared_by_prefix_check) | Self::DECODED;
        }
        if self.contains(Self::NORMALIZED) && later.contains(Self::PREFIX_CHECKED) {
            return self | later | cleared_by_prefix_check;
        }
        if later.contains(Self::PARSED) { self.without(Self::FORM) | later } else { self | later }
    }

    pub(super) fn cleared(category: CategoryId) -> Self {
        Self(1 << category.0)
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
