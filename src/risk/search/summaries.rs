//! Finds the best way through a callee for each summary that a witness may need.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use super::arcs::{ArcIndex, Cost, Incoming};
use crate::ir::Id;
use crate::risk::solve::{Arc, FactId, Via};

/// How a fact is best reached from its entry.
#[derive(Clone, Copy)]
pub(super) struct Inside {
    pub cost: Cost,
    /// The entry itself has none.
    pub last: Option<ArcIndex>,
}

pub(super) fn exit_of(arc: &Arc) -> Option<FactId> {
    if let Via::Summary(_, exit) = arc.via { Some(exit) } else { None }
}

/// Dijkstra's search, where an arc that is itself a summary waits for both its start and its exit. A way
/// then rests only on those that were settled before it, so expanding one always ends. A fact that only
/// closed arcs lead to is left out.
pub(super) fn best_ways_inside(
    analysis: Analysis<'_, '_>,
    incoming: &Incoming<'_>,
    useful: &[ArcIndex],
    mut is_open: impl FnMut(ArcIndex) -> bool,
) -> FxHashMap<FactId, Inside> {
    let arc = |index: ArcIndex| &analysis.solution.arcs[index.index()];
    let exits = useful.iter().filter_map(|&index| exit_of(arc(index)));
    let needed = incoming.leading_to(exits, |arc| !matches!(arc.via, Via::Call(_)), exit_of);
    let mut waiting: Vec<(FactId, ArcIndex)> = needed
        .iter()
        .flat_map(|&index| [arc(index).from].into_iter().chain(exit_of(arc(index))).map(move |it| (it, index)))
        .collect();
    waiting.sort_unstable();
    let derived: FxHashSet<FactId> = needed.iter().map(|&index| arc(index).to).collect();
    let entries = waiting.iter().map(|it| it.0).filter(|fact| !derived.contains(fact));
    let mut queue: BinaryHeap<_> = entries.map(|entry| Reverse((Cost::NONE, entry, None))).collect();
    waiting.retain(|&(_, index)| is_open(index));
    let mut best = FxHashMap::<FactId, Inside>::default();
    while let Some(Reverse((cost, fact, last))) = queue.pop() {
        if best.contains_key(&fact) {
            continue;
        }
        best.insert(fact, Inside { cost, last });
        let later = &waiting[waiting.partition_point(|it| it.0 < fact)..];
        for &(_, index) in later.iter().take_while(|it| it.0 == fact) {
            let is_ready =
                exit_of(arc(index)).is_none_or(|exit| best.contains_key(&exit)) && !best.contains_key(&arc(index).to);
            if let Some(start) = best.get(&arc(index).from).filter(|_| is_ready) {
                queue.push(Reverse((start.cost.then(analysis.cost(index, &best)), arc(index).to, Some(index))));
            }
        }
    }
    best
}
