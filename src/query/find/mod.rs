//! Short lists about a symbol: who calls it, what it calls, what implements it and what it holds.

mod calls;
mod chains;
mod members;
mod unused;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Network;
use super::{Hop, Place, ResolvedSeed, Seed};
use crate::graph::{EdgeType, NodeId, Resolution, SiteId, Toward, Truncation};
use crate::{Error, ErrorKind, Index, Result};

const DEFAULT_LIMIT: u32 = 100;
const DEFAULT_CHAINS: u32 = 5;

/// Which list to give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FindKind {
    /// What calls or uses the seeds.
    Callers,
    /// What they call.
    Callees,
    /// What extends, implements or overrides them.
    Implementations,
    /// What they define.
    Outline,
    /// The shortest chains of calls from them to `to`.
    Path,
    /// What no entry point, public API or test reaches.
    Unused,
}

/// Whether what a package offers to others counts as used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PublicApi {
    /// Unless the package is an application.
    #[default]
    Auto,
    /// In every package.
    Keep,
    /// In none.
    Ignore,
}

/// Asks for one list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct FindRequest {
    /// Which list.
    pub what: FindKind,
    /// At least one, except for `unused`, which they narrow.
    #[serde(default)]
    pub seeds: Vec<Seed>,
    /// For `path`, where the chains end.
    pub to: Option<Seed>,
    /// For `unused`, whether what a package offers counts as used.
    #[serde(default)]
    pub public_api: PublicApi,
    /// 100 results by default, or 5 chains.
    pub limit: Option<u32>,
    /// Results to pass over first.
    #[serde(default)]
    pub offset: u32,
}

impl FindRequest {
    /// The request with every default.
    pub fn new(what: FindKind, seeds: impl IntoIterator<Item = Seed>) -> Self {
        Self { what, seeds: Vec::from_iter(seeds), to: None, public_api: PublicApi::Auto, limit: None, offset: 0 }
    }
}

/// One page of a list.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FindReport {
    /// That of the index which answered.
    pub index_signature: String,
    /// Which list it is.
    pub what: FindKind,
    /// What the seeds were found to be.
    pub seeds: Vec<ResolvedSeed>,
    /// The length of the whole list.
    pub total: usize,
    /// How many results come before these.
    pub offset: u32,
    /// The offset of the next page. Null on the last.
    pub next_offset: Option<u32>,
    /// The page.
    pub results: Vec<FindResult>,
    /// What the list may lack, in words.
    pub notes: Vec<String>,
    /// A record for each cap that cut the index's graph.
    pub truncation: Vec<Truncation>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// One item of a list.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FindResult {
    /// The chunk. For a chain, its last; for a file, its top level.
    #[serde(flatten)]
    pub place: Place,
    /// The line of its name.
    pub line: u32,
    /// Why it is listed.
    pub relation: Relation,
    /// `ambiguous` where only a guess ties it to the seed.
    pub status: Resolution,
    /// Whether it is in a test file.
    pub is_test: bool,
    /// For a caller or a callee, where the calls or uses are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<FindSite>,
    /// In an outline, how many listed definitions are around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    /// In an outline, the line of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// For a chain, its calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hops: Vec<Hop>,
}

/// A line with a call or a use.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FindSite {
    /// From the repo's root.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// Why a chunk is in a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Relation {
    /// One of the two calls the other.
    Call,
    /// One calls a method that the other overrides.
    Dispatch,
    /// One sends an HTTP request that the other serves.
    Request,
    /// It names the seed as a type, a base or a value.
    Use,
    /// It extends or implements the seed.
    Subtype,
    /// It overrides the seed.
    Override,
    /// The seed defines it.
    Definition,
    /// A chain of calls leads to it.
    Chain,
    /// Nothing in the file is reached.
    UnusedFile,
    /// It is not reached, though its file or its owner is.
    UnusedSymbol,
    /// It is exported, and only its own file uses it.
    UnusedExport,
}

/// A result before it is written out.
pub(super) struct Entry {
    pub node: NodeId,
    pub relation: Relation,
    pub status: Resolution,
    pub sites: Vec<SiteId>,
    depth: Option<u32>,
}

impl Entry {
    fn new(node: NodeId, relation: Relation) -> Self {
        Self { node, relation, status: Resolution::Resolved, sites: Vec::new(), depth: None }
    }
}

impl Index {
    /// Gives one page of the list that the request names.
    pub fn find(&self, request: &FindRequest) -> Result<FindReport> {
        let (network, what) = (Network::open(self)?, request.what);
        if request.to.is_some() != (what == FindKind::Path) {
            return Err(Error::new(ErrorKind::Usage, "`path` needs `to`, and no other list takes it"));
        }
        let starts = match what {
            FindKind::Unused => network.resolve(&request.seeds)?,
            FindKind::Callers => network.resolve_with_keys(&request.seeds)?,
            _ => network.resolve_some(&request.seeds)?,
        };
        let limit = request.limit.unwrap_or(if what == FindKind::Path { DEFAULT_CHAINS } else { DEFAULT_LIMIT });
        let (offset, mut notes) = (request.offset as usize, Vec::new());
        let page = |entries: Vec<Entry>| -> Result<(usize, Vec<FindResult>)> {
            let shown = entries.iter().skip(offset).take(limit as usize).map(|entry| network.result(entry));
            Ok((entries.len(), shown.collect::<Result<_>>()?))
        };
        let (total, results) = match what {
            FindKind::Callers => {
                notes.extend(network.unresolved_callers(&starts)?);
                page(network.adjacent(&starts, Toward::Dependents)?)?
            }
            FindKind::Callees => {
                notes.extend(network.unresolved_callees(&starts)?);
                page(network.adjacent(&starts, Toward::Dependencies)?)?
            }
            FindKind::Implementations => page(network.implementations(&starts)?)?,
            FindKind::Outline => page(network.definitions(&starts)?)?,
            FindKind::Unused => page(network.unused(&starts, request.public_api, &mut notes)?)?,
            FindKind::Path => {
                network.chains(&starts, &network.resolve_some(request.to.as_slice())?, offset, limit as usize)?
            }
        };
        let truncation = network.build_truncation(&[EdgeType::Call], false);
        notes.extend((!truncation.is_empty()).then(|| "indexing.graph.caps left edges out of the index.".to_owned()));
        let end = offset + results.len();
        Ok(FindReport {
            index_signature: self.signature().to_owned(),
            what,
            seeds: starts.into_iter().map(|start| start.seed).collect(),
            total,
            offset: request.offset,
            next_offset: (end < total).then_some(end as u32),
            results,
            notes,
            truncation,
            warnings: network.warnings([]),
        })
    }
}

impl Network<'_> {
    fn result(&self, entry: &Entry) -> Result<FindResult> {
        let (graph, node) = (&self.graph, self.graph.node(entry.node)?);
        let mut sites = Vec::new();
        for &site in &entry.sites {
            let site = graph.site(site)?;
            sites.push(FindSite { file: graph.path(graph.node(site.from)?.file)?.to_owned(), line: site.start.line });
        }
        sites.sort_unstable();
        sites.dedup();
        let source = if entry.depth.is_some() { self.sources.get(graph, node.file)? } else { None };
        Ok(FindResult {
            place: self.place(entry.node)?,
            line: node.name_line,
            relation: entry.relation,
            status: entry.status,
            is_test: graph.file(node.file)?.is_test,
            sites,
            depth: entry.depth,
            excerpt: source.map(|source| source.excerpt(node.name_line)),
            hops: Vec::new(),
        })
    }

    /// What is sure comes first, and code before tests.
    fn in_order(&self, entries: impl IntoIterator<Item = Entry>) -> Result<Vec<Entry>> {
        let mut keyed = Vec::new();
        for entry in entries {
            let is_test = self.graph.file(self.graph.node(entry.node)?.file)?.is_test;
            keyed.push(((entry.status, is_test, entry.relation, entry.node), entry));
        }
        keyed.sort_by_key(|(key, _)| *key);
        Ok(keyed.into_iter().map(|(_, entry)| entry).collect())
    }
}
