//! Numbers for values that several threads create at once.

use std::sync::{PoisonError, RwLock};

use hashbrown::HashTable;

const SHARDS: usize = 64;

/// Numbers depend on thread timing, so they may be compared and hashed but never ordered.
pub(super) struct Interner<T> {
    shards: [RwLock<HashTable<(u64, u32)>>; SHARDS],
    items: boxcar::Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { shards: std::array::from_fn(|_| RwLock::default()), items: boxcar::Vec::new() }
    }
}

impl<T> Interner<T> {
    pub(super) fn intern(&self, hash: u64, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        // The table uses the lowest and the highest bits, so the shard takes some from between.
        let shard = &self.shards[(hash >> 32) as usize % SHARDS];
        let is_it = |&(other, number): &(u64, u32)| other == hash && matches(self.get(number));
        if let Some(&(_, number)) = shard.read().unwrap_or_else(PoisonError::into_inner).find(hash, is_it) {
            return number;
        }
        let mut table = shard.write().unwrap_or_else(PoisonError::into_inner);
        table.entry(hash, is_it, |&(hash, _)| hash).or_insert_with(|| (hash, self.items.push(make()) as u32)).get().1
    }

    pub(super) fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }

    pub(super) fn into_items(self) -> impl Iterator<Item = T> {
        self.items.into_iter()
    }
}
