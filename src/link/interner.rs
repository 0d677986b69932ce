//! Numbers for values that several threads create at once.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 64;
const RECENT: usize = 1 << 15;

/// Numbers depend on thread timing, so they may be compared and hashed but never ordered.
pub(super) struct Interner<T> {
    shards: [RwLock<HashTable<(u64, u32)>>; SHARDS],
    items: boxcar::Vec<T>,
    /// Half a hash and a number, by hash. Even a read lock is a write that the cores must pass around.
    recent: Box<[AtomicU64]>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let recent = (0..RECENT).map(|_| AtomicU64::new(u64::MAX)).collect();
        Self { shards: std::array::from_fn(|_| RwLock::default()), items: boxcar::Vec::new(), recent }
    }
}

impl<T> Interner<T> {
    pub(super) fn intern(&self, hash: u64, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        self.find(hash, &matches).unwrap_or_else(|| {
            let is_it = |&(other, number): &(u64, u32)| other == hash && matches(self.get(number));
            let mut table = self.shard(hash).write().unwrap_or_else(PoisonError::into_inner);
            let entry = table.entry(hash, is_it, |&(hash, _)| hash);
            self.remember(hash, entry.or_insert_with(|| (hash, self.items.push(make()) as u32)).get().1)
        })
    }

    pub(super) fn find(&self, hash: u64, matches: impl Fn(&T) -> bool) -> Option<u32> {
        let recent = self.recent[hash as usize % RECENT].load(Ordering::Acquire);
        if recent >> 32 == hash >> 32 && self.items.get(recent as u32 as usize).is_some_and(&matches) {
            return Some(recent as u32);
        }
        let is_it = |&(other, number): &(u64, u32)| other == hash && matches(self.get(number));
        let &(_, number) = self.shard(hash).read().unwrap_or_else(PoisonError::into_inner).find(hash, is_it)?;
        Some(self.remember(hash, number))
    }

    fn remember(&self, hash: u64, number: u32) -> u32 {
        self.recent[hash as usize % RECENT].store(hash >> 32 << 32 | u64::from(number), Ordering::Release);
        number
    }

    /// The table uses the lowest and the highest bits, so the shard takes some from between.
    fn shard(&self, hash: u64) -> &RwLock<HashTable<(u64, u32)>> {
        &self.shards[(hash >> 32) as usize % SHARDS]
    }

    pub(super) fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }

    pub(super) fn into_items(self) -> impl Iterator<Item = T> {
        self.items.into_iter()
    }
}

/// Answers that all threads share, each worked out once or nearly so.
pub(super) struct Memo<K, V>(Interner<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Interner::default())
    }
}

impl<K: Copy + Eq + Hash, V> Memo<K, V> {
    pub(super) fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> &V {
        let (hash, matches) = (FxBuildHasher.hash_one(key), |entry: &(K, V)| entry.0 == key);
        let number = self.0.find(hash, matches).unwrap_or_else(|| {
            let answer = compute();
            self.0.intern(hash, matches, || (key, answer))
        });
        &self.0.get(number).1
    }
}
