//! A file that checks itself a page at a time, so that a query verifies just what it reads.
//!
//! The content is padded to whole pages, and a hash of each page follows the last. A damaged hash
//! fails like a damaged page, and a change of length moves every hash.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::xxh3_64_with_seed;

const PAGE_BYTES: usize = 4096;
const HASH_BYTES: usize = 8;

fn hash_page(bytes: &[u8], page: usize) -> [u8; HASH_BYTES] {
    xxh3_64_with_seed(&bytes[page * PAGE_BYTES..][..PAGE_BYTES], page as u64).to_le_bytes()
}

pub(super) fn sealed_size(content_bytes: usize) -> usize {
    content_bytes.div_ceil(PAGE_BYTES) * (PAGE_BYTES + HASH_BYTES)
}

pub(crate) fn seal(mut content: Vec<u8>) -> Vec<u8> {
    let pages = content.len().div_ceil(PAGE_BYTES);
    content.resize(pages * PAGE_BYTES, 0);
    for page in 0..pages {
        let hash = hash_page(&content, page);
        content.extend(hash);
    }
    content
}

pub(super) enum Bytes {
    Mapped(memmap2::Mmap),
    #[cfg(any(test, fuzzing))]
    Owned(Vec<u8>),
}

pub(super) struct Pages {
    bytes: Bytes,
    is_verified: Box<[AtomicBool]>,
}

impl Bytes {
    fn as_slice(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            #[cfg(any(test, fuzzing))]
            Self::Owned(bytes) => bytes,
        }
    }
}

impl Pages {
    /// Nothing, if no sealed file has this length.
    pub(super) fn new(bytes: Bytes) -> Option<Self> {
        let length = bytes.as_slice().len();
        let is_verified = (0..length / (PAGE_BYTES + HASH_BYTES)).map(|_| AtomicBool::new(false)).collect();
        length.is_multiple_of(PAGE_BYTES + HASH_BYTES).then_some(Self { bytes, is_verified })
    }

    pub(super) fn content_bytes(&self) -> usize {
        self.is_verified.len() * PAGE_BYTES
    }

    /// Nothing, if the range is not all in pages that are whole.
    pub(super) fn get(&self, range: Range<usize>) -> Option<&[u8]> {
        let (content, hashes) = self.bytes.as_slice().split_at(self.content_bytes());
        let wanted = content.get(range.clone())?;
        for page in range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES) {
            if !self.is_verified[page].load(Ordering::Relaxed) {
                if hashes[page * HASH_BYTES..][..HASH_BYTES] != hash_page(content, page) {
                    return None;
                }
                self.is_verified[page].store(true, Ordering::Relaxed);
            }
        }
        Some(wanted)
    }

    #[cfg(test)]
    pub(super) fn share_read(&self) -> f64 {
        let read = self.is_verified.iter().filter(|page| page.load(Ordering::Relaxed)).count();
        read as f64 / self.is_verified.len() as f64
    }
}
