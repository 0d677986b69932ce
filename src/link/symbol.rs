//! Names that compare across files.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A 64-bit hash of a name. Hashing needs no shared table, and a repo with ten million distinct
/// names has a collision about once in 400,000 repos.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol(u64);

impl Symbol {
    /// Where a container keeps everything in it, whatever the key.
    pub(super) const ALL: Self = Self(u64::MAX);
    /// Where it keeps what was put under a key that is not known.
    pub(super) const UNKNOWN_KEY: Self = Self(u64::MAX - 1);
    /// Where a map keeps its keys.
    pub(super) const KEYS: Self = Self(u64::MAX - 2);

    pub(super) fn of(text: &str) -> Self {
        Self(xxh3_64(text.as_bytes()))
    }

    pub(super) fn index(index: i32) -> Self {
        Self(index as u32 as u64)
    }

    /// The name that is an index below 100 written out.
    pub(super) fn digits(index: i32) -> Self {
        let digits = [index / 10, index % 10].map(|digit| b'0' + digit as u8);
        Self(xxh3_64(&digits[usize::from(index < 10)..]))
    }

    /// Stands for this name followed by another.
    pub(super) fn then(self, next: Self) -> Self {
        Self(xxh3_64_with_seed(&next.0.to_le_bytes(), self.0))
    }

    /// The same name as the key of an entry, where entries are not fields.
    pub(super) fn as_entry(self) -> Self {
        Self(self.0.rotate_left(1))
    }
}

/// A member's name, with its text for building outside names.
#[derive(Debug, Clone, Copy)]
pub(super) struct Key<'a> {
    pub symbol: Symbol,
    pub text: &'a str,
}

impl<'a> Key<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { symbol: Symbol::of(text), text }
    }
}
