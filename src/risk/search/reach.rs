//! For each place, the set of labels on all that it leads to, in one pass.
//!
//! Equal sets are stored once. A large one only names its parts, or a long chain would take quadratic room.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::PlaceId;
use crate::ir::{Id, Table, define_ids};
use crate::risk::components::for_each_component;

/// Labels in a set before it names its parts instead. It affects only time and memory.
const MAX_LISTED_LABELS: usize = 2048;

define_ids! { SetId }

impl SetId {
    const EMPTY: Self = Self(0);
}

#[derive(PartialEq, Eq, Hash)]
struct Set<Label> {
    labels: Vec<Label>,
    parts: Vec<SetId>,
}

pub(super) struct Reach<Label> {
    sets: Table<SetId, Arc<Set<Label>>>,
    of_place: Table<PlaceId, SetId>,
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    // A stable sort merges runs that are in order already.
    items.sort();
    items.dedup();
    items
}

impl<Label: Copy + Ord + Hash> Reach<Label> {
    /// Only the places that `starts` lead to get their sets.
    pub(super) fn new<Next: Iterator<Item = PlaceId>, Labels: Iterator<Item = Label>>(
        places: usize,
        starts: impl Iterator<Item = PlaceId>,
        next: impl Fn(PlaceId) -> Next,
        labels: impl Fn(PlaceId) -> Labels,
    ) -> Self {
        let empty = Arc::new(Set { labels: Vec::new(), parts: Vec::new() });
        let mut reach = Self { sets: vec![empty].into(), of_place: vec![SetId::EMPTY; places].into() };
        let mut known = FxHashMap::default();
        for_each_component(places, PlaceId::index, starts, &next, |members| {
            let later = members.iter().flat_map(|&member| next(member)).map(|place| reach.of_place[place]);
            let parts = sorted(later.filter(|&set| set != SetId::EMPTY));
            let labels = sorted(members.iter().flat_map(|&member| labels(member)));
            let set = match (&labels[..], &parts[..]) {
                ([], []) => SetId::EMPTY,
                ([], &[only]) => only,
                _ => reach.union(Set { labels, parts }, &mut known),
            };
            members.iter().for_each(|&member| reach.of_place[member] = set);
        });
        reach
    }

    fn union(&mut self, union: Set<Label>, known: &mut FxHashMap<Arc<Set<Label>>, SetId>) -> SetId {
        if let Some(&id) = known.get(&union) {
            return id;
        }
        let (union, sets) = (Arc::new(union), &self.sets);
        let parts = || union.parts.iter().map(|&part| &sets[part]);
        let listed = parts().all(|part| part.parts.is_empty() && part.labels.len() <= MAX_LISTED_LABELS).then(|| {
            let labels = sorted(parts().flat_map(|part| &part.labels).chain(&union.labels).copied());
            Arc::new(Set { labels, parts: Vec::new() })
        });
        let set = listed.filter(|set| set.labels.len() <= MAX_LISTED_LABELS).unwrap_or_else(|| union.clone());
        let id = *known.entry(set).or_insert_with_key(|set| self.sets.push(set.clone()));
        known.insert(union, id);
        id
    }

    pub(super) fn set_of(&self, place: PlaceId) -> Option<SetId> {
        Some(self.of_place[place]).filter(|&set| set != SetId::EMPTY)
    }

    /// In order, and each once.
    pub(super) fn labels(&self, sets: impl Iterator<Item = SetId>) -> Vec<Label> {
        let (mut pending, mut seen, mut labels): (Vec<SetId>, FxHashSet<SetId>, _) =
            (sets.collect(), FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                labels.extend(&self.sets[id].labels);
                pending.extend(&self.sets[id].parts);
            }
        }
        sorted(labels.into_iter())
    }
}
