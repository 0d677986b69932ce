//! Keeps each file's facts between builds, by content.
//!
//! Files are dealt into a fixed number of shards by path. A shard is rewritten whole when one of
//! its files changes, so an edit rewrites little, nothing stale is left to collect, and a CI cache
//! has few files to restore.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::signature::TOOL_VERSION;
use super::stamps::Hash;
use crate::ir::FileFacts;
use crate::store::folder::IndexFolder;
use crate::store::folder::sealed::{self, Sealed};

pub(super) const SHARDS: usize = 64;

/// An entry is its key, its length and its archive, each starting at a multiple of this.
const WORD: usize = size_of::<u128>();

/// A guess that spares a shard from being copied as it grows.
const ARCHIVE_BYTES_PER_SOURCE_BYTE: usize = 6;

/// A file's facts, or why it has none.
pub(super) type Lowered = Result<FileFacts, String>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

impl Key {
    pub(super) fn new(path: &str, content: &Hash) -> Self {
        Self(xxh3_128(&[TOOL_VERSION.as_bytes(), content, path.as_bytes()].concat()))
    }
}

pub(super) fn shard_of(path: &str) -> usize {
    (xxh3_64(path.as_bytes()) % SHARDS as u64) as usize
}

pub(super) fn shard_path(folder: &IndexFolder, shard: usize) -> PathBuf {
    folder.cache().join(format!("facts-{shard:02}"))
}

#[derive(Default)]
pub(super) struct Shard {
    bytes: AlignedVec,
    entries: FxHashMap<Key, Range<usize>>,
}

impl Shard {
    /// A shard that is absent or damaged is empty.
    pub(super) fn read(path: &std::path::Path) -> Self {
        let Sealed::Intact(bytes) = sealed::read(path) else { return Self::default() };
        let word = |at: usize| Some(u128::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let (mut entries, mut at) = (FxHashMap::default(), 0);
        while let (Some(key), Some(length)) = (word(at), word(at + WORD))
            && length <= (bytes.len() - at - 2 * WORD) as u128
        {
            let start = at + 2 * WORD;
            entries.insert(Key(key), start..start + length as usize);
            at = (start + length as usize).next_multiple_of(WORD);
        }
        Self { bytes, entries }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn get(&self, key: Key) -> Option<Lowered> {
        rkyv::from_bytes::<Lowered, Failure>(self.archive(key)?).ok()
    }

    /// Writes the shard that takes this one's place. An entry without facts is copied from this one.
    pub(super) fn replace<'a>(
        &self,
        path: &std::path::Path,
        entries: impl Iterator<Item = (Key, Option<&'a Lowered>)> + Clone,
    ) -> io::Result<()> {
        let expected = |(key, lowered): (Key, Option<&Lowered>)| match lowered {
            Some(lowered) => lowered.as_ref().map_or(0, |facts| ARCHIVE_BYTES_PER_SOURCE_BYTE * facts.text.len()),
            None => self.archive(key).map_or(0, |archive| archive.len() + 3 * WORD),
        };
        let mut bytes = AlignedVec::<WORD>::with_capacity(entries.clone().map(expected).sum());
        for (key, lowered) in entries {
            bytes.extend_from_slice([key.0, 0].map(u128::to_le_bytes).as_flattened());
            let start = bytes.len();
            match lowered {
                Some(lowered) => {
                    bytes = rkyv::api::high::to_bytes_in::<_, Failure>(lowered, bytes).map_err(io::Error::other)?;
                }
                None => bytes.extend_from_slice(self.archive(key).unwrap_or_default()),
            }
            let length = (bytes.len() - start) as u128;
            bytes[start - WORD..start].copy_from_slice(&length.to_le_bytes());
            bytes.resize(bytes.len().next_multiple_of(WORD), 0);
        }
        if bytes.is_empty() { fs_err::remove_file(path) } else { sealed::write(path, &bytes) }
    }

    fn archive(&self, key: Key) -> Option<&[u8]> {
        Some(&self.bytes[self.entries.get(&key)?.clone()])
    }
}
