//! A file that checks itself a page at a time, so that a query verifies just what it reads.
//!
//! The content is padded to whole pages, and a hash of each page follows the last. A damaged hash
//! fails like a damaged page, and a change of length moves every hash.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::xxh3_64_with_seed;

const PAGE_BYTES: usize = 4096;
const HASH_BYTES: usize = 8;

/// What is gathered before it is written.
const BLOCK_BYTES: usize = 32 * PAGE_BYTES;

fn hash_page(content: &[u8], page: usize) -> [u8; HASH_BYTES] {
    xxh3_64_with_seed(content, page as u64).to_le_bytes()
}

/// Writes content a block at a time, so that the whole file is never in memory.
pub(super) struct Sealer<'a> {
    pub pending: Vec<u8>,
    hashes: Vec<[u8; HASH_BYTES]>,
    output: &'a mut dyn Write,
}

impl<'a> Sealer<'a> {
    pub(super) fn new(output: &'a mut dyn Write) -> Self {
        Self { pending: Vec::with_capacity(2 * BLOCK_BYTES), hashes: Vec::new(), output }
    }

    #[inline]
    pub(super) fn write_if_full(&mut self) -> io::Result<()> {
        if self.pending.len() < BLOCK_BYTES { Ok(()) } else { self.write_whole_pages() }
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.pending.resize(self.pending.len().next_multiple_of(PAGE_BYTES), 0);
        self.write_whole_pages()?;
        self.output.write_all(self.hashes.as_flattened())
    }

    fn write_whole_pages(&mut self) -> io::Result<()> {
        let whole = self.pending.len() / PAGE_BYTES * PAGE_BYTES;
        for page in self.pending[..whole].chunks(PAGE_BYTES) {
            self.hashes.push(hash_page(page, self.hashes.len()));
        }
        self.output.write_all(&self.pending[..whole])?;
        self.pending.drain(..whole);
        Ok(())
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn seal(content: Vec<u8>) -> Vec<u8> {
    let mut sealed = Vec::new();
    Sealer { pending: content, ..Sealer::new(&mut sealed) }.finish().expect("a vector takes any bytes");
    sealed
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
                if hashes[page * HASH_BYTES..][..HASH_BYTES]
                    != hash_page(&content[page * PAGE_BYTES..][..PAGE_BYTES], page)
                {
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
