//! Names as people type them: `save`, `Store.save`, `db.py#Store.save`, `app.db.Store.save`.

use super::{Found, Network, ambiguous, likeness, not_found};
use crate::graph::{ChunkKind, NodeId};
use crate::ir::FileId;
use crate::{Error, Result};

/// Without what tells it from a namesake: `~2`, an overload's parameter types or a method's trait.
fn plain(symbol: &str) -> &str {
    let is_ordinal = |(_, ordinal): &(&str, &str)| ordinal.parse::<u32>().is_ok();
    let symbol = symbol.rsplit_once('~').filter(is_ordinal).map_or(symbol, |(plain, _)| plain);
    let mut depth = 0;
    let opener = symbol.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth <= 0
    });
    opener.filter(|_| symbol.ends_with(')')).map_or(symbol, |at| &symbol[..at])
}

/// Whether `typed` is the symbol or its last parts.
fn ends_with_parts(symbol: &str, typed: &str) -> bool {
    let ends = |symbol: &str| symbol.strip_suffix(typed).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    ends(symbol) || ends(plain(symbol))
}

impl Network<'_> {
    pub(super) fn find_symbol(&self, typed: &str) -> Result<NodeId> {
        match self.find_named(typed)? {
            Found::Chunk(node) => Ok(node),
            Found::File(file) => Ok(NodeId(self.graph.file(file)?.nodes.start)),
        }
    }

    pub(super) fn find_named(&self, typed: &str) -> Result<Found> {
        let in_file = self.split_file(typed)?;
        let written = in_file.map_or(typed, |(_, name)| name);
        let name = written.strip_suffix("()").unwrap_or(written).replace("::", ".");
        let among: Vec<NodeId> = match in_file {
            Some((file, _)) => self.graph.symbols_of(file)?.collect(),
            None => self.graph.node_ids().collect(),
        };
        // `()` and `::` may be part of a symbol, as in an overload or the title of a test.
        let mut nodes = self.named(&among, written, in_file.is_some())?;
        if nodes.is_empty() && name != written {
            nodes = self.named(&among, &name, in_file.is_some())?;
        }
        if nodes.is_empty() && in_file.is_none() {
            nodes = self.qualified(&name)?;
        }
        // Fields have the commonest names, so one is meant only if no other symbol or file is.
        let is_field = |id: &NodeId| self.graph.node(*id).is_ok_and(|node| node.kind == ChunkKind::Field);
        if nodes.iter().any(is_field) && (!nodes.iter().all(is_field) || !self.files_called(typed)?.is_empty()) {
            nodes.retain(|id| !is_field(id));
        }
        match nodes.as_slice() {
            [node] => Ok(Found::Chunk(*node)),
            [] if in_file.is_none() && !self.files_called(typed)?.is_empty() => self.find_file(typed).map(Found::File),
            [] => Err(self.why_no_symbol(typed, &name, &among)?),
            _ => Err(ambiguous(typed, &nodes.iter().map(|&node| self.candidate(node)).collect::<Result<Vec<_>>>()?)),
        }
    }

    /// Splits `file#name`, `file::name` and `file:name`.
    fn split_file<'a>(&self, typed: &'a str) -> Result<Option<(FileId, &'a str)>> {
        let splits = ["#", "::", ":"].into_iter().flat_map(|separator| typed.match_indices(separator));
        for (path, name) in splits.map(|(at, separator)| (&typed[..at], &typed[at + separator.len()..])) {
            for path in [path.replace("%23", "#").replace("%25", "%"), path.to_owned()] {
                if let Some(file) = self.file_at(&path)? {
                    return Ok(Some((file, name)));
                }
                if let [file] = self.files_called(&path)?.as_slice() {
                    return Ok(Some((*file, name)));
                }
            }
        }
        Ok(None)
    }

    fn named(&self, among: &[NodeId], name: &str, is_in_one_file: bool) -> Result<Vec<NodeId>> {
        let (mut exact, mut ending) = (Vec::new(), Vec::new());
        for &id in among {
            let symbol = self.graph.name(self.graph.node(id)?.symbol)?;
            exact.extend((symbol == name).then_some(id));
            ending.extend(ends_with_parts(symbol, name).then_some(id));
        }
        Ok(if !exact.is_empty() && (is_in_one_file || name.contains('.')) { exact } else { ending })
    }

    /// Reads the start of `name` as the end of a module's name.
    fn qualified(&self, name: &str) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::new();
        for file in self.graph.file_ids() {
            let module = self.graph.name(self.graph.file(file)?.importable_name)?.replace('/', ".");
            let path = self.graph.path(file)?;
            let by_path = path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace('/', ".");
            let is_module = |start: &str| ends_with_parts(&module, start) || ends_with_parts(&by_path, start);
            for (at, _) in name.match_indices('.').filter(|&(at, _)| is_module(&name[..at])) {
                for id in self.graph.symbols_of(file)? {
                    let symbol = self.graph.name(self.graph.node(id)?.symbol)?;
                    nodes.extend([symbol, plain(symbol)].contains(&&name[at + 1..]).then_some(id));
                }
            }
        }
        Ok(nodes)
    }

    fn candidate(&self, id: NodeId) -> Result<String> {
        let node = self.graph.node(id)?;
        Ok(format!("{}  ({}, line {})", self.graph.symbol_id(id)?, node.kind, node.name_line))
    }

    fn why_no_symbol(&self, typed: &str, name: &str, among: &[NodeId]) -> Result<Error> {
        if let Some(error) = self.why_not_indexed(typed.split('#').next().unwrap_or(typed))?
            && self.split_file(typed)?.is_none()
        {
            return Ok(error);
        }
        let name = name.split_once('#').map_or(name, |(_, symbol)| symbol);
        let mut scored = self.files_like(typed)?;
        for &id in among {
            let node = self.graph.node(id)?;
            let known = self.graph.name(if name.contains('.') { node.symbol } else { node.name })?;
            if let Some(likeness) = likeness(name, known) {
                scored.push((likeness, self.graph.symbol_id(id)?));
            }
        }
        Ok(not_found("symbol or file", typed, scored))
    }
}
