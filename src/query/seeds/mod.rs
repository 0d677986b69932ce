//! Finds the chunks that a seed stands for.

mod names;
mod paths;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;
use super::flows::Flows;
use super::network::Network;
use crate::graph::{ChunkKind, NodeId, Uid};
use crate::ir::FileId;
use crate::{Error, ErrorKind, Result};

pub(super) use paths::split_line;

/// Where a query starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Seed {
    /// A symbol.
    Symbol {
        /// Such as `src/db.py#Store.save`.
        symbol_id: String,
    },
    /// A chunk.
    Chunk {
        /// `ck:` and 24 hex digits.
        chunk_uid: String,
    },
    /// Everything in a file.
    File {
        /// The path from the repo's root.
        file_rel_path: String,
    },
    /// A seed as people type it.
    Text {
        /// Any id, a file, a folder, a `file:line`, or a name such as `Store.save`.
        text: String,
    },
}

impl From<&str> for Seed {
    fn from(text: &str) -> Self {
        Self::Text { text: text.to_owned() }
    }
}

/// Whether something is one symbol or a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// A symbol.
    Symbol,
    /// A file.
    File,
}

/// What a seed was found to be.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResolvedSeed {
    /// A file stands for everything in it, and so does a class.
    pub kind: Extent,
    /// The chunk or, for a file, its top level.
    #[serde(flatten)]
    pub place: Place,
}

pub(super) struct Start {
    pub seed: ResolvedSeed,
    /// The seed's own chunk comes first.
    pub nodes: Vec<NodeId>,
}

/// Each starting node with the number of its seed. A seed claims its own chunk before any claims a member.
pub(super) fn numbered(starts: &[Start]) -> impl Iterator<Item = (NodeId, u32)> {
    let own = starts.iter().map(|start| start.nodes[0]).zip(0..);
    own.chain(
        starts.iter().zip(0..).flat_map(|(start, number)| start.nodes[1..].iter().map(move |&node| (node, number))),
    )
}

fn without_repeats(mut starts: Vec<Start>) -> Vec<Start> {
    let mut seen = rustc_hash::FxHashSet::default();
    starts.retain(|start| seen.insert((start.seed.place.symbol_id.clone(), start.nodes.len())));
    starts
}

#[derive(Clone, Copy)]
pub(super) enum Found {
    Chunk(NodeId),
    File(FileId),
}

impl Network<'_> {
    /// In the order given, without repeats.
    pub(super) fn resolve<'a>(&self, seeds: impl IntoIterator<Item = &'a Seed>) -> Result<Vec<Start>> {
        let mut starts = Vec::new();
        for seed in seeds {
            match (self.find_seed(seed), seed) {
                (Err(error), Seed::Symbol { symbol_id: typed } | Seed::Text { text: typed })
                    if error.kind() == ErrorKind::SeedNotFound =>
                {
                    let keys = Some(self.keys_typed(typed.trim())?).filter(|keys| !keys.is_empty());
                    let keys = keys.ok_or_else(|| match self.unparsed_warning() {
                        Some(warning) => Error::new(error.kind(), format!("{error}\n{warning}")),
                        None => error,
                    })?;
                    starts.extend(keys.into_iter().map(|key| self.start_of_key(key)).collect::<Result<Vec<_>>>()?);
                }
                (found, _) => starts.extend(found?.into_iter().map(|it| self.start(it)).collect::<Result<Vec<_>>>()?),
            }
        }
        Ok(without_repeats(starts))
    }

    pub(super) fn resolve_with_keys(&self, seeds: &[Seed]) -> Result<Vec<Start>> {
        if seeds.is_empty() {
            return Err(Error::new(ErrorKind::Usage, "nothing to start from; give at least one seed"));
        }
        self.resolve(seeds)
    }

    /// For a query that needs each seed in the graph. A config key stands for its readers.
    pub(super) fn resolve_some(&self, seeds: &[Seed]) -> Result<Vec<Start>> {
        let mut starts = Vec::new();
        for start in self.resolve_with_keys(seeds)? {
            if self.removed(start.nodes[0]).is_none() {
                starts.push(start);
                continue;
            }
            for reader in self.readers_by_name(start.nodes[0])? {
                starts.push(self.start(Found::Chunk(reader.to))?);
            }
        }
        Ok(without_repeats(starts))
    }

    pub(super) fn find_seed(&self, seed: &Seed) -> Result<Vec<Found>> {
        Ok(match seed {
            Seed::Symbol { symbol_id } => vec![Found::Chunk(self.find_symbol(symbol_id.trim())?)],
            Seed::Chunk { chunk_uid } => vec![Found::Chunk(self.find_chunk(chunk_uid.trim())?)],
            Seed::File { file_rel_path } => self.find_files(file_rel_path)?.into_iter().map(Found::File).collect(),
            Seed::Text { text } => self.find_typed(text.trim())?,
        })
    }

    fn start(&self, found: Found) -> Result<Start> {
        let (kind, nodes): (_, Vec<NodeId>) = match found {
            Found::File(file) => (Extent::File, self.graph.nodes_in(file)?.collect()),
            Found::Chunk(node) => (Extent::Symbol, self.with_members(node)?),
        };
        Ok(Start { seed: ResolvedSeed { kind, place: self.place(nodes[0])? }, nodes })
    }

    fn find_typed(&self, text: &str) -> Result<Vec<Found>> {
        let chunk = |node| vec![Found::Chunk(node)];
        if text.is_empty() {
            return Err(Error::new(ErrorKind::Usage, "the seed is empty; give a name, a file, a file:line or an id"));
        }
        let files = self.files_at(text)?;
        if !files.is_empty() {
            return Ok(files.into_iter().map(Found::File).collect());
        }
        let is_id = |digits: &str| digits.len() >= 24 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        match text.split_once(':') {
            Some(("ck", _)) => return self.find_chunk(text).map(chunk),
            Some(("sha256", digits)) if is_id(digits) => {
                let sink = Flows::read(&self.build, &self.graph)?.sink_of(text)?;
                return sink.map(chunk).ok_or_else(|| unknown_id("flow or finding", text));
            }
            Some(("callsite" | "usage" | "import" | "export", digits)) if is_id(digits) => {
                return self.find_site(text).map(chunk);
            }
            _ => {}
        }
        if let Some((path, line)) = paths::split_line(text) {
            return self.find_line(path, line).map(chunk);
        }
        self.find_named(text).map(|found| vec![found])
    }

    fn find_chunk(&self, chunk_uid: &str) -> Result<NodeId> {
        let wanted = Uid::parse(chunk_uid);
        let found = self.graph.uids()?.into_iter().zip(self.graph.node_ids()).find(|&(uid, _)| Some(uid) == wanted);
        found.map(|(_, node)| node).ok_or_else(|| unknown_id("chunk", chunk_uid))
    }

    /// The chunk that holds a site.
    fn find_site(&self, evidence_id: &str) -> Result<NodeId> {
        for node in self.graph.node_ids() {
            for (_, site) in self.graph.sites_in(node)? {
                if self.graph.evidence_id(&site)? == evidence_id {
                    return Ok(node);
                }
            }
        }
        Err(unknown_id("site", evidence_id))
    }

    fn find_line(&self, path: &str, line: u32) -> Result<NodeId> {
        let file = self.find_file(path)?;
        let mut innermost = None;
        let mut last_line = 0;
        for id in self.graph.nodes_in(file)? {
            let node = self.graph.node(id)?;
            last_line = last_line.max(node.end_line);
            // Of two that start on the line, the outer is what the line defines.
            let is_defined_here = innermost.is_some_and(|(_, start, kind)| start == line && kind != ChunkKind::Module);
            if (node.start_line..=node.end_line).contains(&line) && !is_defined_here {
                innermost = Some((id, node.start_line, node.kind));
            }
        }
        let message = format!("{} has lines 1 to {last_line}, and no line {line}", self.graph.path(file)?);
        let (chunk, ..) = innermost.ok_or_else(|| Error::new(ErrorKind::SeedNotFound, message))?;
        Ok(self.field_at(file, line, chunk)?.unwrap_or(chunk))
    }
}

fn unknown_id(what: &str, id: &str) -> Error {
    let message = format!("no {what} has the id `{id}`. Edits change ids, so give a name or a symbolId instead");
    Error::new(ErrorKind::SeedNotFound, message)
}

const MAX_LISTED_CANDIDATES: usize = 25;
const MAX_NEAREST: usize = 5;

fn ambiguous(typed: &str, candidates: &[String]) -> Error {
    let mut message = format!("`{typed}` is ambiguous. Give one of these {} as the seed:", candidates.len());
    candidates.iter().take(MAX_LISTED_CANDIDATES).for_each(|candidate| message += &format!("\n  {candidate}"));
    if let Some(more @ 1..) = candidates.len().checked_sub(MAX_LISTED_CANDIDATES) {
        message += &format!("\n  and {more} more, which `pairofcleats search` lists");
    }
    Error::new(ErrorKind::SeedAmbiguous, message)
}

/// `scored` pairs each thing that might have been meant with its likeness, from 0 to 1.
fn not_found(what: &str, typed: &str, mut scored: Vec<(f64, String)>) -> Error {
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    let nearest: String = scored.iter().take(MAX_NEAREST).map(|(_, name)| format!("\n  {name}")).collect();
    let remedy = if nearest.is_empty() {
        "Look for it with `pairofcleats search`, or see what was skipped with `pairofcleats index status`".to_owned()
    } else {
        format!("The nearest are:{nearest}")
    };
    Error::new(ErrorKind::SeedNotFound, format!("no {what} in the index matches `{typed}`. {remedy}"))
}

/// Nothing, for texts that are too different to suggest.
fn likeness(typed: &str, known: &str) -> Option<f64> {
    Some(strsim::jaro_winkler(&typed.to_lowercase(), &known.to_lowercase()))
        .filter(|&likeness| likeness > 0.7 && 2 * known.len() >= typed.len())
}
