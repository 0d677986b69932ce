//! Decides which findings a change touches.
//!
//! The unit is the chunk, not the line: deleting a check opens a flow without changing any of its steps.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::{self, Changes, FileChange, Hunk};
use crate::graph::NodeId;
use crate::ir::FileId;
use crate::query::network::Network;
use crate::store::rows::{RiskFindingRow, WitnessRow};
use crate::{Index, Result};

/// The words of an import that bind no name.
const KEYWORDS: &[&str] = &["as", "const", "from", "import", "let", "require", "self", "static", "type", "use", "var"];

pub(super) struct Touched<'a> {
    changes: Changes,
    network: Network<'a>,
    /// The `symbolId`s of the changed chunks, for each file asked about so far.
    symbols: FxHashMap<String, FxHashSet<String>>,
}

impl<'a> Touched<'a> {
    pub(super) fn since(index: &'a Index, revision: &str) -> Result<Self> {
        let changes = changes::since(index.root(), revision)?;
        Ok(Self { changes, network: Network::open(index)?, symbols: FxHashMap::default() })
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
        let graph = &self.network.graph;
        let (Some(change), Some(file)) = (self.changes.of_file(path), graph.find_file(path)?) else {
            return Ok(FxHashSet::default());
        };
        let nodes = graph.nodes_in(file)?.map(|id| Ok((id, graph.node(id)?))).collect::<Result<Vec<_>>>()?;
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
        changed.map(|&(id, _)| id).chain(self.users_of_imports(file, change)?).map(|id| graph.symbol_id(id)).collect()
    }

    /// A changed import may give a name another meaning wherever the file uses it.
    fn users_of_imports(&self, file: FileId, change: &FileChange) -> Result<Vec<NodeId>> {
        let Some(source) = self.network.sources.get(&self.network.graph, file)? else { return Ok(Vec::new()) };
        let mut lines = self.network.import_lines(file)?;
        lines.retain(|&line| change.hunks.iter().any(|hunk| hunk.touches(&(line..=line))));
        let is_separator = |letter: char| !letter.is_alphanumeric() && !"_$".contains(letter);
        let words: FxHashSet<&str> =
            lines.iter().flat_map(|&line| source.lines(line, line).split(is_separator)).collect();
        let mut users = Vec::new();
        for word in words.into_iter().filter(|word| !KEYWORDS.contains(word)) {
            users.extend(self.network.chunks_with_word(file, word)?);
        }
        Ok(users)
    }
}

/// A nested chunk's first line may also hold the code around it, as in `run(input, () => {`.
fn is_inside(hunk: Hunk, lines: &RangeInclusive<u32>) -> bool {
    let last = hunk.start.saturating_add(hunk.added.saturating_sub(1));
    hunk.start > *lines.start() && last <= *lines.end()
}
