//! The keys that lead into an object.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::ir::{FileId, VariableId, VariableRef};

/// A field, an index or a constant key. The top three bits say which.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) struct Key(u64);

impl Key {
    const TAG: u64 = 7 << 61;
    const NAME: u64 = 1 << 61;
    const PRIVATE: u64 = 2 << 61;
    const CAPTURE: u64 = 3 << 61;
    const SPECIAL: u64 = 4 << 61;
    const PLACE: u64 = 5 << 61;
    const FOLD: u64 = 6 << 61;
    const HIDDEN_FOLD: u64 = Self::FOLD | 1 << 60;
    const FOLD_OF_ELEMENTS: u64 = Self::FOLD | 1 << 59;
    const FOLD_TAG: u64 = 31 << 59;

    /// A field or an index that is not known.
    pub(in crate::risk) const ANY: Self = Self(Self::SPECIAL);
    /// An index that is not known.
    pub(in crate::risk) const ELEMENT: Self = Self(Self::SPECIAL + 1);
    /// The keys themselves.
    pub(in crate::risk) const KEYS: Self = Self(Self::SPECIAL + 2);
    /// What a global variable holds.
    pub(in crate::risk) const CONTENT: Self = Self(Self::SPECIAL + 3);
    /// What an unknown function has been called with.
    pub(in crate::risk) const RECEIVED: Self = Self(Self::SPECIAL + 4);
    /// What a promise is rejected with, or an error was caused by.
    pub(in crate::risk) const ERROR: Self = Self(Self::SPECIAL + 5);

    /// Only in a demand: a key that was not known when the data was put under it.
    pub(in crate::risk) const UNNAMED: Self = Self(Self::SPECIAL + 15);

    pub(in crate::risk) fn index(index: u32) -> Self {
        Self(index.into())
    }

    pub(in crate::risk) fn name(name: &str) -> Self {
        Self(Self::NAME | xxh3_64(name.as_bytes()) >> 3)
    }

    /// A field that only code which names it can reach, so no decoder can set it.
    pub(in crate::risk) fn private_name(name: &str) -> Self {
        Self(Self::PRIVATE | xxh3_64(name.as_bytes()) >> 3)
    }

    /// Where a closure keeps a variable of an enclosing function.
    pub(in crate::risk) fn capture(variable: VariableRef) -> Self {
        Self(Self::CAPTURE | u64::from(variable.file.0) << 32 | u64::from(variable.id.0))
    }

    /// What belongs to the code at one place in a file.
    pub(in crate::risk) fn place(file: FileId, offset: u32) -> Self {
        Self(Self::PLACE | u64::from(file.0) << 32 | u64::from(offset))
    }

    /// Only last in an access path: it stands for the keys that were cut off after this one.
    pub(in crate::risk) fn fold(self, variant: u32, is_hidden: bool, is_elements: bool) -> Self {
        let tag = match (is_hidden, is_elements) {
            (true, _) => Self::HIDDEN_FOLD,
            (_, true) => Self::FOLD_OF_ELEMENTS,
            _ => Self::FOLD,
        };
        Self(tag | xxh3_64_with_seed(&self.0.to_le_bytes(), variant.into()) & !Self::FOLD_TAG)
    }

    pub(in crate::risk) fn is_fold(self) -> bool {
        self.0 & Self::TAG == Self::FOLD
    }

    pub(in crate::risk) fn as_capture(self) -> Option<VariableRef> {
        let file = FileId(((self.0 & !Self::TAG) >> 32) as u32);
        (self.0 & Self::TAG == Self::CAPTURE).then(|| file.with(VariableId(self.0 as u32)))
    }

    pub(in crate::risk) fn as_index(self) -> Option<u32> {
        u32::try_from(self.0).ok()
    }

    pub(in crate::risk) fn is_name(self) -> bool {
        matches!(self.0 & Self::TAG, Self::NAME | Self::PRIVATE)
    }

    pub(in crate::risk) fn is_private(self) -> bool {
        self.0 & Self::TAG == Self::PRIVATE
    }

    pub(in crate::risk) fn is_wildcard(self) -> bool {
        self == Self::ANY || self == Self::ELEMENT
    }

    /// Whether what lies under it is part of a collection's or a buffer's own content.
    pub(in crate::risk) fn is_element(self) -> bool {
        self.is_wildcard()
            || self == Self::KEYS
            || self.as_index().is_some()
            || self.0 & Self::FOLD_TAG == Self::FOLD_OF_ELEMENTS
    }

    /// Whether what lies under it is no part of the object's own data.
    pub(in crate::risk) fn is_hidden(self) -> bool {
        self.0 & Self::TAG == Self::CAPTURE
            || self == Self::RECEIVED
            || self == Self::ERROR
            || self.0 & Self::FOLD_TAG == Self::HIDDEN_FOLD
    }

    /// Whether a write under it always adds to what is there.
    pub(in crate::risk) fn accumulates(self) -> bool {
        self.is_wildcard() || self == Self::KEYS || self == Self::RECEIVED
    }

    fn covers(self, other: Self) -> bool {
        match self {
            Self::ANY => other.0 < Self::PRIVATE || other == Self::ELEMENT,
            Self::ELEMENT => other.0 < Self::NAME,
            _ => false,
        }
    }

    /// Whether a read under one key may give what was written under the other.
    #[inline]
    pub(in crate::risk) fn overlaps(self, other: Self) -> bool {
        self == other || self.covers(other) || other.covers(self)
    }
}

/// A set of first keys that may seem to have more than it has. One bit stands for data under no key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::risk) struct KeyMask(u64);

impl KeyMask {
    pub(in crate::risk) const NONE: Self = Self(0);
    pub(in crate::risk) const ALL: Self = Self(u64::MAX);
    pub(in crate::risk) const WHOLE: Self = Self(1);
    pub(in crate::risk) const HELD: Self = Self(!1);
    const ANY: Self = Self(2);
    /// [`Key::ELEMENT`], and the indexes after the first two. Those have a bit each, as a result and its error need.
    const LATER_INDEXES: Self = Self(4);
    const INDEXES: Self = Self(Self::LATER_INDEXES.0 | 3 << 8);
    const KEYS: Self = Self(8);
    pub(in crate::risk) const ELEMENTS: Self = Self(Self::ANY.0 | Self::INDEXES.0 | Self::KEYS.0);
    /// Hidden keys have bits of their own, since no wildcard and no derived value reaches them.
    const HIDDEN: Self = Self(0x70);
    /// The keys that are certain, and no index.
    pub(in crate::risk) const NAMED: Self = Self(!(Self::WHOLE.0 | Self::ELEMENTS.0));
    pub(in crate::risk) const VISIBLE: Self = Self(!Self::HIDDEN.0);

    #[inline]
    pub(in crate::risk) fn of(key: Key) -> Self {
        match key {
            Key::ANY => Self::ANY,
            Key::KEYS => Self::KEYS,
            Key::RECEIVED => Self(1 << 4),
            Key::ERROR => Self(1 << 5),
            Key(index @ (0 | 1)) => Self(1 << (8 + index)),
            _ if key.is_element() => Self::LATER_INDEXES,
            // The numbers of files and places must play no part, or moving code could change a result.
            _ if key.is_hidden() => Self(1 << 6),
            _ if key.0 & Key::TAG == Key::PLACE => Self(1 << 7),
            _ => Self(1 << (10 + key.0 % 54)),
        }
    }

    /// The data that a read under `key` may give.
    #[inline]
    pub(in crate::risk) fn read_by(key: Key) -> Self {
        match key {
            Key::ANY => Self(Self::VISIBLE.0 & !Self::KEYS.0),
            Key::ELEMENT => Self::INDEXES | Self::ANY | Self::WHOLE,
            _ if key.as_index().is_some() => Self::of(key) | Self::LATER_INDEXES | Self::ANY | Self::WHOLE,
            _ if key.is_hidden() => Self::of(key),
            _ if Key::ANY.overlaps(key) => Self::of(key) | Self::ANY | Self::WHOLE,
            _ => Self::of(key) | Self::WHOLE,
        }
    }

    /// The keys that a write under `key` may put data under.
    pub(in crate::risk) fn written_by(key: Key) -> Self {
        if key == Key::ANY { Self(Self::read_by(key).0 & Self::HELD.0) } else { Self::of(key) }
    }

    pub(in crate::risk) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(in crate::risk) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Returns whether it grew.
    pub(in crate::risk) fn add(&mut self, other: Self) -> bool {
        std::mem::replace(self, *self | other) != *self
    }
}

impl BitOr for KeyMask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for KeyMask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for KeyMask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
