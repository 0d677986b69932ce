//! What is known about a piece of tainted data.

use std::ops::{BitAnd, BitOr};

use super::rules::CategoryId;
use super::text::{Facts, Position};

/// A bit for each category that the data has been made safe for, a few for its form, and the facts about its text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Marks(u64, Facts);

impl Marks {
    pub(super) const MAX_CATEGORIES: usize = 55;
    /// It is still a field of a record from the database.
    pub(super) const IN_RECORD: Self = Self::bit(55);
    pub(super) const NONE: Self = Self(0, Facts::NONE);
    pub(super) const ALL_CLEARED: Self = Self((1 << Self::MAX_CATEGORIES) - 1, Facts::NONE);
    /// It is part of a string, not an object of the sender's making.
    pub(super) const TEXT: Self = Self::bit(60);
    /// The text before it already fixes a URL's host.
    pub(super) const AFTER_HOST: Self = Self::bit(61);
    /// It is a path without `..`.
    pub(super) const NORMALIZED: Self = Self::bit(62);
    /// A guard has seen how it starts, which only counts if it was normalized before.
    pub(super) const PREFIX_CHECKED: Self = Self::bit(59);
    /// It was parsed, so its earlier form no longer holds.
    pub(super) const PARSED: Self = Self::bit(58);
    /// Its escapes were undone, so it may again hold what a sanitizer or a check had ruled out.
    pub(super) const DECODED: Self = Self::bit(57);
    /// These only say what becomes of earlier marks.
    pub(super) const UNDOING: Self = Self(Self::PARSED.0 | Self::DECODED.0, Facts::OTHER_ERROR);
    /// Only among what a source cannot cause: the data exists in this runtime alone.
    pub(super) const FROM_BROWSER: Self = Self::bit(56);
    pub(super) const FROM_SERVER: Self = Self::bit(63);
    pub(super) const STARTS_WITH_SLASH: Self = Self(0, Facts::STARTS_WITH_SLASH);
    const FORM: Self = Self(Self::TEXT.0 | Self::AFTER_HOST.0 | Self::NORMALIZED.0, Facts::NONE);

    const fn bit(index: u32) -> Self {
        Self(1 << index, Facts::NONE)
    }

    /// The marks of data that had these, and then went through code that gives it `later`.
    pub(super) fn then(mut self, later: Self, cleared_by_prefix_check: Self) -> Self {
        if self.1.contains(Facts::BUILT_IN_ERROR) && later.1.contains(Facts::OTHER_ERROR) {
            return self | Self::ALL_CLEARED;
        }
        if later.contains(Self::DECODED) && !self.contains(Self::ALL_CLEARED) {
            let kept = self.without(Self::ALL_CLEARED | Self::NORMALIZED | Self::PREFIX_CHECKED);
            let kept = kept.with_facts(self.1 & (Facts::PREFIXED | Facts::STARTS_WITH_SLASH | Facts::CHOSEN_PATH));
            return kept.then(later.without(Self::DECODED), cleared_by_prefix_check) | Self::DECODED;
        }
        if self.contains(Self::NORMALIZED) && later.contains(Self::PREFIX_CHECKED) {
            return self | later | cleared_by_prefix_check;
        }
        if later.1.contains(Facts::PREFIXED) {
            self = self.without(Facts::CHOSEN_PATH.into());
        }
        // Normalizing lets a `..` take away what came before, and hides it from a later test.
        if later.contains(Self::NORMALIZED) && !self.1.contains(Facts::NO_PARENT) {
            self = self.without(Facts::PREFIXED.into());
        }
        if later.contains(Self::PARSED) {
            self.without(Self::FORM).with_facts(Facts::NONE) | later
        } else {
            self | later
        }
    }

    /// What is known of data that has either. What is safe for everything has all facts, unless it is a character.
    pub(super) fn meet(self, other: Self) -> Self {
        match (self.contains(Self::ALL_CLEARED), other.contains(Self::ALL_CLEARED)) {
            (false, false) => self & other,
            (true, _) if !self.1.contains(Facts::CHARACTER) => other,
            (_, true) if !other.1.contains(Facts::CHARACTER) => self,
            (true, _) => other.with_facts(self.1 & other.1),
            (_, true) => self.with_facts(self.1 & other.1),
        }
    }

    pub(super) fn cleared(category: CategoryId) -> Self {
        Self::bit(category.0)
    }

    /// Of text that is known to start with something, which is `prefix` if that is constant.
    pub(super) fn starting_with(start: Position, prefix: &str) -> Self {
        let facts = match prefix.as_bytes() {
            [b'/', ..] => Facts::STARTS_WITH_SLASH,
            [b'h', b't', b't', b'p', ..] => Facts::FIXED_SCHEME,
            _ => Facts::NONE,
        };
        Self::from(facts) | Self::AFTER_HOST.only_if(start.fixes_host())
    }

    /// What holds of every part of a text that has these marks.
    pub(super) fn of_parts(self) -> Self {
        self & (Self::ALL_CLEARED | Facts::OF_PARTS.into())
    }

    /// Of a collection whose elements have these marks. Constant characters can spell anything together.
    pub(super) fn of_sequence(self) -> Self {
        if self.1.contains(Facts::CHARACTER) { self.1.without(Facts::CHARACTER).into() } else { self }
    }

    pub(super) fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    pub(super) fn facts(self) -> Facts {
        self.1
    }

    pub(super) fn with_facts(self, facts: Facts) -> Self {
        Self(self.0, facts)
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0, self.1.without(other.1))
    }
}

impl From<Facts> for Marks {
    fn from(facts: Facts) -> Self {
        Self(0, facts)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }
}

impl BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0, self.1 & other.1)
    }
}
