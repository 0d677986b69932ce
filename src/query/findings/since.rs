//! Decides which findings a change touches.
//!
//! The unit is the chunk, not the line: deleting a check opens a flow without changing any of its steps.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::{self, Changes, Hunk};
use crate::graph::{Graph, NodeId};
use crate::store::GRAPH_FILE;
use crate::store::rows::{RiskFindingRow, WitnessRow};
use crate::{Index, Result};

pub(super) struct Touched {
    changes: Changes,
    graph: Graph,
    /// The `symbolId`s of the changed chunks, for each file asked about so far.
    symbols: FxHashMap<String, FxHashSet<String>>,
}

impl Touched {
    pub(super) fn since(index: &Index, revision: &str) -> Result<Self> {
        let changes = changes::since(index.root(), revision)?;
        Ok(Self { changes, graph: Graph::open(&index.build_dir().join(GRAPH_FILE))?, symbols: FxHashMap::default() })
    }

    pub(super) fn finding(&mut self, row: &RiskFindingRow, witnesses: &[&WitnessRow]) -> Result<bool> {
        let steps = witnesses.iter().flat_map(|witness| &witness.steps).map(|step| (&step.file, &step.symbol_id));
        for (file, symbol_id) in steps.chain([(&row.sink.file, &row.sink.symbol_id)]) {
            if !self.symbols.contains_key(file) {
                self.symbols.insert(file.clone(), self.changed_symbols(file)?);
            }
            if self.symbols[file].contains(symbol_id) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn changed_symbols(&self, path: &str) -> Result<FxHashSet<String>> {
        let (Some(change), Some(file)) = (self.changes.of_file(path), self.graph.find_file(path)?) else {
            return Ok(FxHashSet::default());
        };
        let nodes = self.graph.nodes_in(file)?.map(|id| Ok((id, self.graph.node(id)?))).collect::<Result<Vec<_>>>()?;
        let mut nested = FxHashMap::<NodeId, Vec<RangeInclusive<u32>>>::default();
        for (_, node) in nodes.iter().filter(|(id, node)| node.parent != *id) {
            nested.entry(node.parent).or_default().push(node.start_line..=node.end_line);
        }
        let changed = nodes.iter().filter(|(id, node)| {
            let nested = nested.get(id).map_or(&[][..], Vec::as_slice);
            let is_own = |hunk: &Hunk| {
                hunk.touches(&(node.start_line..=node.end_line)) && !nested.iter().any(|lines| is_inside(*hunk, lines))
            };
            change.is_whole || change.hunks.iter().any(is_own)
        });
        changed.map(|&(id, _)| self.graph.symbol_id(id)).collect()
    }
}

/// A nested chunk's first line may also hold the code around it, as in `run(input, () => {`.
fn is_inside(hunk: Hunk, lines: &RangeInclusive<u32>) -> bool {
    let last = hunk.start.saturating_add(hunk.added.saturating_sub(1));
    hunk.start > *lines.start() && last <= *lines.end()
}
