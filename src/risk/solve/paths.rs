//! Access paths: the keys under which tainted data lies inside a value.

use rustc_hash::FxHashMap;

use crate::ir::{Table, define_ids};
use crate::risk::graph::{Key, KeyMask};

define_ids! { PathId }

impl PathId {
    /// The value itself is tainted, with all that it holds.
    pub(in crate::risk) const WHOLE: Self = Self(0);
    pub(super) const MERGED: Self = Self(1);
    pub(super) const SOMEWHERE: Self = Self(2);
    pub(super) const HIDDEN_SOMEWHERE: Self = Self(3);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Path {
    Whole,
    Under(Key, PathId),
    /// Under keys that only the [coarse solver](super::coarse) knew.
    Somewhere,
    /// No data: the fact stands for all that one argument hands to a merged entry.
    Merged,
}

#[derive(Clone, Copy)]
pub(in crate::risk) struct PathInfo {
    pub path: Path,
    pub first: KeyMask,
    pub depth: u8,
    /// One of its keys is hidden, so nothing that is computed from the value holds the data.
    pub is_hidden: bool,
    /// None of its keys is a name.
    pub is_elements: bool,
}

pub(in crate::risk) struct Paths {
    rows: Table<PathId, PathInfo>,
    ids: FxHashMap<(Key, PathId), PathId>,
}

impl Default for Paths {
    fn default() -> Self {
        let row = |path| PathInfo { path, first: KeyMask::WHOLE, depth: 0, is_hidden: false, is_elements: true };
        let held = |is_hidden| PathInfo { first: KeyMask::HELD, is_hidden, is_elements: false, ..row(Path::Somewhere) };
        let rows = vec![row(Path::Whole), row(Path::Merged), held(false), held(true)];
        Self { rows: rows.into(), ids: FxHashMap::default() }
    }
}

impl std::ops::Index<PathId> for Paths {
    type Output = PathInfo;

    fn index(&self, path: PathId) -> &PathInfo {
        &self.rows[path]
    }
}

impl Paths {
    /// The first key first.
    pub(in crate::risk) fn keys(&self, path: PathId) -> impl Iterator<Item = Key> {
        let split =
            |path: PathId| if let Path::Under(key, rest) = self.rows[path].path { Some((key, rest)) } else { None };
        std::iter::successors(split(path), move |&(_, rest)| split(rest)).map(|(key, _)| key)
    }

    pub(super) fn after(&self, path: PathId, keys: usize) -> PathId {
        (0..keys).fold(path, |path, _| if let Path::Under(_, rest) = self.rows[path].path { rest } else { path })
    }

    /// The fold that is all of the path.
    pub(super) fn as_fold(&self, path: PathId) -> Option<Key> {
        self.keys(path).next().filter(|key| key.is_fold())
    }

    pub(super) fn under(&mut self, key: Key, rest: PathId) -> PathId {
        *self.ids.entry((key, rest)).or_insert_with(|| {
            let PathInfo { depth, is_hidden, is_elements, .. } = self.rows[rest];
            let (is_hidden, is_elements) = (is_hidden || key.is_hidden(), is_elements && key.is_element());
            self.rows.push(PathInfo {
                path: Path::Under(key, rest),
                first: KeyMask::of(key),
                depth: depth + 1,
                is_hidden,
                is_elements,
            })
        })
    }
}
