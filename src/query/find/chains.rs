//! The shortest chains of calls between two sets of chunks.
//!
//! A breadth-first search keeps, for each chunk, the steps into it from the level before and the number of chains that end
//! there. A chain is then found by its position, so a page costs the same however many chains there are.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, FindResult, Relation};
use crate::Result;
use crate::graph::{ChunkKind, EdgeType, NodeId, Resolution, SiteKind, Step};
use crate::query::network::Network;
use crate::query::seeds::Start;

/// Offsets have 32 bits.
const MAX_COUNT: usize = u32::MAX as usize;

#[derive(Default)]
struct Ways {
    count: usize,
    last_steps: Vec<(NodeId, Step)>,
}

/// The first level holds the starts, and the last only goals.
type Levels = Vec<BTreeMap<NodeId, Ways>>;

impl Network<'_> {
    /// Their number, and one page of them. Ambiguous calls are followed only if nothing else leads there.
    pub(super) fn chains(
        &self,
        from: &[Start],
        to: &[Start],
        offset: usize,
        limit: usize,
    ) -> Result<(usize, Vec<FindResult>)> {
        let [from, to] =
            [from, to].map(|starts| starts.iter().flat_map(|it| it.nodes.iter().copied()).collect::<BTreeSet<_>>());
        let mut levels = self.levels(&from, &to, Resolution::Resolved)?;
        if levels.is_empty() {
            levels = self.levels(&from, &to, Resolution::Ambiguous)?;
        }
        let Some(goals) = levels.last() else { return Ok((0, Vec::new())) };
        let total = goals.values().fold(0_usize, |sum, ways| sum.saturating_add(ways.count)).min(MAX_COUNT);
        let mut results = Vec::new();
        for position in (offset..total).take(limit) {
            let steps = chain_at(&levels, position);
            let Some(&(_, last)) = steps.last() else { continue };
            let status = steps.iter().map(|(_, step)| step.resolution).max().unwrap_or(Resolution::Resolved);
            let result = self.result(&Entry { status, ..Entry::new(last.to, Relation::Chain) })?;
            results.push(FindResult { hops: self.hops(&steps, false)?, ..result });
        }
        Ok((total, results))
    }

    /// Empty when no chain leads to a goal.
    fn levels(&self, from: &BTreeSet<NodeId>, to: &BTreeSet<NodeId>, least_sure: Resolution) -> Result<Levels> {
        let mut levels: Levels = vec![from.iter().map(|&node| (node, Ways { count: 1, ..Ways::default() })).collect()];
        // A start may be a goal too, and is then reached by a call like any other.
        let mut seen: BTreeSet<NodeId> = from.difference(to).copied().collect();
        while let Some(level) = levels.last().filter(|level| !level.is_empty()) {
            let mut next = BTreeMap::<NodeId, Ways>::new();
            for (&node, before) in level {
                for step in self.calls_from(node, least_sure)?.into_iter().filter(|step| !seen.contains(&step.to)) {
                    let ways = next.entry(step.to).or_default();
                    ways.count = ways.count.saturating_add(before.count);
                    ways.last_steps.push((node, step));
                }
            }
            if next.keys().any(|node| to.contains(node)) {
                next.retain(|node, _| to.contains(node));
                levels.push(next);
                return Ok(levels);
            }
            seen.extend(next.keys());
            levels.push(next);
        }
        Ok(Vec::new())
    }

    /// One for each target. A function that is named as a value, or written in place, may be run too.
    fn calls_from(&self, node: NodeId, least_sure: Resolution) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for edge in self.graph.outgoing(node)?.into_iter().filter(|edge| edge.resolution <= least_sure) {
            let is_function = matches!(self.graph.node(edge.other)?.kind, ChunkKind::Function | ChunkKind::Method);
            if edge.kind.edge_type() == EdgeType::Call || (edge.kind == SiteKind::Usage && is_function) {
                steps.push(Step::from(edge));
            }
        }
        Step::merge(&mut steps);
        steps.dedup_by_key(|step| step.to);
        Ok(steps)
    }
}

fn chain_at(levels: &Levels, mut position: usize) -> Vec<(NodeId, Step)> {
    // Passes over the chains of each earlier choice.
    let mut is_among = |count: usize| {
        let rest = position.checked_sub(count);
        position = rest.unwrap_or(position);
        rest.is_none()
    };
    let mut ways = levels.last().and_then(|goals| goals.values().find(|ways| is_among(ways.count)));
    let mut steps = Vec::new();
    for level in levels.iter().rev().skip(1) {
        let step = ways.and_then(|ways| ways.last_steps.iter().find(|(from, _)| is_among(level[from].count)));
        ways = step.map(|(from, _)| &level[from]);
        steps.extend(step.copied());
    }
    steps.reverse();
    steps
}
