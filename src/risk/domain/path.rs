//! Access paths: where an object comes from, and the keys that lead into it.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use crate::ir::{ClassRef, FileId, ValueId, VariableId, VariableRef};
use crate::risk::limits::MAX_LIVE_PATHS;

/// A field, an index or a constant key. The top two bits say which.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) struct Key(u64);

pub(in crate::risk) type Path = SmallVec<[Key; 3]>;

impl Key {
    const NAME: u64 = 1 << 62;
    const CAPTURE: u64 = 2 << 62;
    const SPECIAL: u64 = 3 << 62;

    /// An element or field that is not known.
    pub(in crate::risk) const ANY: Self = Self(Self::SPECIAL);
    /// The keys themselves.
    pub(in crate::risk) const KEYS: Self = Self(Self::SPECIAL + 1);
    /// What a variable holds.
    pub(in crate::risk) const CONTENT: Self = Self(Self::SPECIAL + 2);
    /// Objects whose entries were copied in without being known one by one.
    pub(in crate::risk) const MERGED: Self = Self(Self::SPECIAL + 3);
    /// What an unknown function has been called with.
    pub(in crate::risk) const RECEIVED: Self = Self(Self::SPECIAL + 4);
    /// What a promise is rejected with.
    pub(in crate::risk) const ERROR: Self = Self(Self::SPECIAL + 5);

    pub(in crate::risk) fn index(index: u32) -> Self {
        Self(index.into())
    }

    pub(in crate::risk) fn name(name: &str) -> Self {
        Self(Self::NAME | xxh3_64(name.as_bytes()) >> 2)
    }

    /// Where a closure keeps a variable of an enclosing function.
    pub(in crate::risk) fn capture(variable: VariableId) -> Self {
        Self(Self::CAPTURE | u64::from(variable.0))
    }

    pub(in crate::risk) fn as_index(self) -> Option<u32> {
        u32::try_from(self.0).ok()
    }

    pub(in crate::risk) fn is_name(self) -> bool {
        self.0 & Self::SPECIAL == Self::NAME
    }

    /// Whether a key that is not known may be this one.
    pub(in crate::risk) fn is_element(self) -> bool {
        self.0 < Self::CAPTURE || self == Self::ANY
    }

    /// Whether what lies under it is no part of the object's own data.
    pub(in crate::risk) fn is_hidden(self) -> bool {
        self.0 & Self::SPECIAL == Self::CAPTURE || self == Self::RECEIVED || self == Self::ERROR
    }

    /// Whether a write under it always adds to what is there.
    pub(in crate::risk) fn accumulates(self) -> bool {
        [Self::ANY, Self::KEYS, Self::MERGED, Self::RECEIVED].contains(&self)
    }

    fn overlaps(self, other: Self) -> bool {
        self == other || (self == Self::ANY && other.is_element()) || (other == Self::ANY && self.is_element())
    }
}

/// Whether one path may lead into the other.
pub(in crate::risk) fn overlap(a: &[Key], b: &[Key]) -> bool {
    a.iter().zip(b).all(|(a, &b)| a.overlaps(b))
}

/// State that functions share without passing it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Cell {
    Variable(VariableRef),
    /// The class as an object, with its static fields.
    Class(ClassRef),
    /// What a class's own methods put in the fields of any instance.
    Fields(ClassRef),
    /// The same for all of a file's methods that have no class.
    Receivers(FileId),
    /// A global or module from outside the repo, by the hash of its name.
    Outside(u64),
    /// What has been emitted, by the event's name.
    Events,
    /// What has been written to the database table of this name, by field.
    Stored(Key),
}

impl Cell {
    /// The file that declares it.
    pub(in crate::risk) fn file(self) -> Option<FileId> {
        match self {
            Self::Variable(variable) => Some(variable.file),
            Self::Class(class) | Self::Fields(class) => Some(class.file),
            Self::Receivers(file) => Some(file),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Base {
    Receiver,
    Parameter(u32),
    /// A variable of an enclosing function.
    Captured(VariableId),
    Shared(Cell),
    /// One of the function's own variables that its closures use.
    Own(VariableId),
    /// Made by an instruction. The number tells apart the objects that one call makes.
    Site(ValueId, u64),
}

impl Base {
    /// Whether it was there before the function ran.
    pub(in crate::risk) fn is_outer(self) -> bool {
        !matches!(self, Self::Own(_) | Self::Site(..))
    }

    pub(in crate::risk) fn is_shared(self) -> bool {
        matches!(self, Self::Shared(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::risk) enum Liveness {
    Clean,
    /// Something inside may be tainted.
    Part,
    Whole,
}

/// The parts of an input or a cell that tainted data has been seen to reach. Nothing else is followed.
#[derive(Debug, Clone, Default)]
pub(in crate::risk) struct Live(SmallVec<[Path; 1]>);

impl Live {
    pub(in crate::risk) fn covers(&self, path: &[Key]) -> bool {
        self.0.iter().any(|live| path.starts_with(live))
    }

    /// Returns whether it grew.
    pub(in crate::risk) fn add(&mut self, path: &[Key]) -> bool {
        if self.covers(path) {
            return false;
        }
        self.0.retain(|live| !live.starts_with(path));
        self.0.push(path.into());
        while self.0.len() > MAX_LIVE_PATHS {
            let longest = self.0.iter().map(Path::len).max().unwrap_or(1);
            self.0.iter_mut().for_each(|live| live.truncate(longest - 1));
            self.0.sort_unstable();
            self.0.dedup();
        }
        true
    }

    pub(in crate::risk) fn at(&self, path: &[Key]) -> Liveness {
        let of = |live: &Path| if live.len() <= path.len() { Liveness::Whole } else { Liveness::Part };
        self.0.iter().filter(|live| overlap(live, path)).map(of).max().unwrap_or(Liveness::Clean)
    }

    /// The live parts, from `path` on.
    pub(in crate::risk) fn below(&self, path: &[Key]) -> impl Iterator<Item = &[Key]> {
        self.0.iter().filter(|live| overlap(live, path)).map(|live| live.get(path.len()..).unwrap_or_default())
    }
}
