//! The one bounded traversal.
//!
//! A walk goes out from its seeds a hop at a time, and each node keeps its few best paths. A path
//! is a back-pointer to the path that it extends, so it costs the same at any length, and only
//! paths that a node kept are extended. The work is thus at most edges × depth × paths per node,
//! however many paths the graph holds. A node's first paths are its shortest and are extended
//! before a longer one can displace them, so every node within the depth is reached.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::*;
use crate::Result;
use crate::ir::{Table, define_ids};

define_ids!(TrailId);

/// A path from a seed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trail {
    pub end: NodeId,
    pub seed: u32,
    pub totals: Totals,
    pub rank: u32,
    last: Option<(TrailId, Step)>,
}

impl Trail {
    fn follows_data(&self) -> bool {
        self.last.is_some_and(|(_, step)| step.edge_type == EdgeType::Dataflow)
    }
}

/// Which paths to a node are kept.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Keep {
    /// The best of the shortest. The walk is then linear at any depth.
    Shortest,
    /// This many, of any length.
    Best(u32),
}

pub(crate) struct Plan<'a> {
    pub scope: &'a str,
    /// The walk applies `max_depth` and `max_fanout_per_node`.
    pub caps: Caps,
    pub filter: EdgeFilter<'a>,
    pub scoring: Scoring,
    pub keep: Keep,
}

impl Plan<'_> {
    /// The steps of one node that a walk takes, given the budget.
    pub(crate) fn followed(&self, mut steps: Vec<Step>) -> Vec<Step> {
        steps.retain(|step| follows(&self.filter, step, &mut Dropped::default()));
        Step::merge(&mut steps);
        steps.truncate(self.caps.max_fanout_per_node.map_or(usize::MAX, |limit| limit as usize));
        steps
    }
}

#[derive(Default)]
struct Reached {
    /// Best first.
    trails: SmallVec<[TrailId; 4]>,
    distance: u32,
    has_lost_paths: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Dropped {
    pub ambiguous: u64,
    pub over_fanout: u64,
}

#[derive(Default)]
pub(crate) struct Walk {
    trails: Table<TrailId, Trail>,
    reached: FxHashMap<NodeId, Reached>,
    widest_fanout: usize,
    pub dropped: Dropped,
    /// What depth and fan-out cut. The budget speaks for itself.
    pub truncation: Vec<Truncation>,
}

impl Walk {
    /// `seeds` gives each starting node the number of its seed, and `steps` gives a node's edges.
    pub(crate) fn run(
        plan: &Plan<'_>,
        budget: &mut Budget,
        seeds: impl IntoIterator<Item = (NodeId, u32)>,
        mut steps: impl FnMut(NodeId) -> Result<Vec<Step>>,
    ) -> Result<Self> {
        let mut walk = Self::default();
        let mut frontier: Vec<NodeId> = Vec::new();
        seeds.into_iter().for_each(|(node, seed)| walk.start(node, seed, &mut frontier));
        let (mut depth, max_depth) = (0, plan.caps.max_depth.unwrap_or(u32::MAX));
        while !frontier.is_empty() && depth < max_depth && budget.refused() == 0 {
            for (node, trails) in walk.newest_trails(std::mem::take(&mut frontier), depth) {
                let is_first_visit = walk.reached[&node].distance == depth;
                for step in walk.admit(plan, budget, steps(node)?, is_first_visit) {
                    trails.iter().for_each(|&trail| walk.offer(plan, trail, step, &mut frontier));
                }
            }
            depth += 1;
        }
        if depth == max_depth && walk.leads_further(plan, &frontier, &mut steps)? {
            walk.truncation.push(Truncation::new(plan.scope, "maxDepth", max_depth));
        }
        if let Some(limit) = plan.caps.max_fanout_per_node.filter(|_| walk.dropped.over_fanout > 0) {
            let record = Truncation::new(plan.scope, "maxFanoutPerNode", limit).observed(walk.widest_fanout);
            walk.truncation.push(record.omitted(walk.dropped.over_fanout as usize));
        }
        Ok(walk)
    }

    fn start(&mut self, node: NodeId, seed: u32, frontier: &mut Vec<NodeId>) {
        let reached = self.reached.entry(node).or_default();
        if reached.trails.is_empty() {
            reached.trails.push(self.trails.push(Trail {
                end: node,
                seed,
                totals: Totals::EMPTY,
                rank: 0,
                last: None,
            }));
            frontier.push(node);
        }
    }

    fn newest_trails(&self, mut frontier: Vec<NodeId>, depth: u32) -> Vec<(NodeId, SmallVec<[TrailId; 4]>)> {
        frontier.sort_unstable();
        frontier.dedup();
        let is_new = |&trail: &TrailId| self.trails[trail].totals.hops == depth;
        frontier.into_iter().map(|node| (node, self.trails_to(node).iter().copied().filter(is_new).collect())).collect()
    }

    /// The steps that the filter, the fan-out and the budget let through.
    fn admit(&mut self, plan: &Plan<'_>, budget: &mut Budget, mut steps: Vec<Step>, is_first_visit: bool) -> Vec<Step> {
        let mut dropped = self.dropped;
        steps.retain(|step| follows(&plan.filter, step, &mut dropped));
        Step::merge(&mut steps);
        self.widest_fanout = self.widest_fanout.max(steps.len());
        let fanout = steps.len().min(plan.caps.max_fanout_per_node.map_or(usize::MAX, |limit| limit as usize));
        dropped.over_fanout += (steps.len() - fanout) as u64;
        steps.truncate(budget.take(fanout));
        if is_first_visit {
            self.dropped = dropped;
        }
        steps
    }

    fn offer(&mut self, plan: &Plan<'_>, from: TrailId, step: Step, frontier: &mut Vec<NodeId>) {
        // Data goes into a shared callee, but what else depends on that callee does not get it.
        if self.trails[from].follows_data() && step.edge_type != EdgeType::Dataflow {
            return;
        }
        let depth = self.trails[from].totals.hops + 1;
        let reached = self.reached.entry(step.to).or_insert_with(|| Reached { distance: depth, ..Reached::default() });
        let room = match plan.keep {
            _ if reached.distance == 0 => return,
            Keep::Shortest if reached.distance < depth => return,
            Keep::Best(_) if reached.distance < depth && passes(&self.trails, from, step.to) => return,
            Keep::Shortest => 1,
            Keep::Best(count) => count.max(1) as usize,
        };
        let totals = plan.scoring.extend(self.trails[from].totals, &step);
        let (rank, seed) = (plan.scoring.rank(totals), self.trails[from].seed);
        let trail = Trail { end: step.to, seed, totals, rank, last: Some((from, step)) };
        // Of equals, the one offered first is no longer and comes first in the graph's order.
        let mut place = reached.trails.partition_point(|&kept| self.trails[kept].rank >= rank);
        let is_full = reached.trails.len() == room;
        // A node keeps one path that any edge may extend, however it ranks.
        let follow_data = |kept: &[TrailId]| kept.iter().all(|&kept| self.trails[kept].follows_data());
        if is_full && follow_data(&reached.trails[..room - 1]) {
            match (follow_data(&reached.trails[room - 1..]), trail.follows_data()) {
                (true, false) => place = place.min(room - 1),
                (false, true) => place = room,
                _ => {}
            }
        }
        reached.has_lost_paths |= is_full;
        if place == room {
            return;
        }
        let id = match is_full.then(|| reached.trails.remove(room - 1)) {
            // Nothing extends a path of this depth yet, so its slot is free.
            Some(displaced) if self.trails[displaced].totals.hops == depth => {
                self.trails[displaced] = trail;
                displaced
            }
            _ => self.trails.push(trail),
        };
        reached.trails.insert(place, id);
        frontier.push(step.to);
    }

    /// Whether one more hop would reach a new node.
    fn leads_further(
        &self,
        plan: &Plan<'_>,
        frontier: &[NodeId],
        mut steps: impl FnMut(NodeId) -> Result<Vec<Step>>,
    ) -> Result<bool> {
        let mut frontier = frontier.to_vec();
        frontier.sort_unstable();
        frontier.dedup();
        for node in frontier {
            let is_new = |step: &Step| follows(&plan.filter, step, &mut Dropped::default()) && !self.reaches(step.to);
            if steps(node)?.iter().any(is_new) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// True of seeds too.
    pub(crate) fn reaches(&self, node: NodeId) -> bool {
        self.reached.contains_key(&node)
    }

    /// The hops on the shortest path to a node, if it was reached.
    pub(crate) fn distance(&self, node: NodeId) -> Option<u32> {
        self.reached.get(&node).map(|reached| reached.distance)
    }

    /// Every node reached, seeds included, in order.
    pub(crate) fn nodes(&self) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = self.reached.keys().copied().collect();
        nodes.sort_unstable();
        nodes
    }

    /// Best first. A seed has one, of no hops.
    pub(crate) fn trails_to(&self, node: NodeId) -> &[TrailId] {
        self.reached.get(&node).map_or(&[], |reached| &reached.trails)
    }

    pub(crate) fn trail(&self, trail: TrailId) -> &Trail {
        &self.trails[trail]
    }

    pub(crate) fn last_hop(&self, trail: TrailId) -> Option<(NodeId, Step)> {
        self.trails[trail].last.map(|(before, step)| (self.trails[before].end, step))
    }

    /// Each step with the node that it leaves, from the seed on.
    pub(crate) fn hops(&self, trail: TrailId) -> Vec<(NodeId, Step)> {
        let lasts = std::iter::successors(self.trails[trail].last, |&(before, _)| self.trails[before].last);
        let mut hops: Vec<_> = lasts.map(|(before, step)| (self.trails[before].end, step)).collect();
        hops.reverse();
        hops
    }

    /// Whether a node on the trail had more paths than it could keep.
    pub(crate) fn has_lost_paths(&self, trail: TrailId) -> bool {
        self.hops(trail).iter().any(|(_, step)| self.reached[&step.to].has_lost_paths)
    }
}

fn follows(filter: &EdgeFilter<'_>, step: &Step, dropped: &mut Dropped) -> bool {
    match step.resolution {
        _ if !filter.types.contains(&step.edge_type) => return false,
        Resolution::Ambiguous | Resolution::Unresolved if !filter.allows_ambiguous => dropped.ambiguous += 1,
        _ => return step.confidence.value() >= filter.least_confidence,
    }
    false
}

fn passes(trails: &Table<TrailId, Trail>, trail: TrailId, node: NodeId) -> bool {
    std::iter::successors(Some(trail), |&trail| Some(trails[trail].last?.0)).any(|trail| trails[trail].end == node)
}

#[cfg(test)]
mod tests;
