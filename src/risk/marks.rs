//! What is known about a piece of tainted data.

use std::ops::{BitAnd, BitOr};

use super::rules::CategoryId;

/// A bit for each category that the data has been made safe for, and a few for its form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marks(u64);

impl Marks {
    pub(super) const MAX_CATEGORIES: usize = 60;
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL_CLEARED: Self = Self((1 << Self::MAX_CATEGORIES) - 1);
    /// It is part of a string, not an object of the sender's making.
    pub(super) const TEXT: Self = Self(1 << 60);
    /// The text before it already fixes a URL's host.
    pub(super) const AFTER_HOST: Self = Self(1 << 61);
    /// It is a path without `..`.
    pub(super) const NORMALIZED: Self = Self(1 << 62);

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
