//! How the chunks of a file stand to each other and to its text.

use rustc_hash::FxHashMap;

use super::network::Network;
use crate::Result;
use crate::graph::{ChunkKind, NodeId};
use crate::ir::FileId;

impl Network<'_> {
    pub(super) fn symbols_in(&self, file: FileId) -> Result<FxHashMap<&str, NodeId>> {
        self.graph.symbols_of(file)?.map(|node| Ok((self.graph.name(self.graph.node(node)?.symbol)?, node))).collect()
    }

    /// The chunk comes first. Members go by symbol, since `Queue.prototype.pop = ...` stands outside its owner.
    pub(super) fn with_members(&self, id: NodeId) -> Result<Vec<NodeId>> {
        let (node, mut nodes) = (self.graph.node(id)?, vec![id]);
        if matches!(node.kind, ChunkKind::Module | ChunkKind::Field) {
            return Ok(nodes);
        }
        let is_function = matches!(node.kind, ChunkKind::Function | ChunkKind::Method);
        let prefix = format!("{}.", self.graph.name(node.symbol)?);
        let mut inside = rustc_hash::FxHashSet::from_iter([id]);
        for other in self.graph.nodes_in(node.file)?.filter(|&other| other != id) {
            let row = self.graph.node(other)?;
            let is_nested = inside.contains(&row.parent) && inside.insert(other);
            if if is_nested { !is_function } else { self.graph.name(row.symbol)?.starts_with(&prefix) } {
                nodes.push(other);
            }
        }
        Ok(nodes)
    }

    /// The class, object or function that a chunk is part of.
    pub(super) fn owner(&self, id: NodeId) -> Result<Option<NodeId>> {
        let node = self.graph.node(id)?;
        if self.graph.node(node.parent)?.kind != ChunkKind::Module {
            return Ok(Some(node.parent));
        }
        let (symbol, name) = (self.graph.name(node.symbol)?, self.graph.name(node.name)?);
        let Some(qualifier) = symbol.rfind(name).and_then(|at| symbol[..at].strip_suffix('.')) else { return Ok(None) };
        // In Go and Rust, a type's methods may stand in the other files of its folder.
        let folder = self.graph.path(node.file)?.rsplit_once('/').map_or("", |(folder, _)| folder);
        let own = self.graph.outgoing(id)?.into_iter().map(|edge| edge.other);
        for other in self.graph.nodes_in(node.file)?.chain(own) {
            let row = self.graph.node(other)?;
            if self.graph.name(row.symbol)? == qualifier && self.graph.path(row.file)?.starts_with(folder) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// The innermost chunks on the lines that have the word, in order.
    pub(super) fn chunks_with_word(&self, file: FileId, word: &str) -> Result<Vec<NodeId>> {
        let lines = self.sources.get(&self.graph, file)?.map(|source| source.lines_with_word(word)).unwrap_or_default();
        let mut chunks: Vec<NodeId> = self.innermost_at(file, &lines)?.into_iter().flatten().collect();
        chunks.sort_unstable();
        chunks.dedup();
        Ok(chunks)
    }

    /// `lines` are in order.
    pub(super) fn innermost_at(&self, file: FileId, lines: &[u32]) -> Result<Vec<Option<NodeId>>> {
        let mut innermost = vec![None; lines.len()];
        for id in self.graph.nodes_in(file)?.filter(|_| !lines.is_empty()) {
            let node = self.graph.node(id)?;
            let first = lines.partition_point(|&line| line < node.start_line);
            innermost[first..lines.partition_point(|&line| line <= node.end_line).max(first)].fill(Some(id));
        }
        Ok(innermost)
    }
}
