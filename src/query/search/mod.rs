//! Finds symbols by name, prefix or words.

mod matching;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;
use super::network::Network;
use crate::graph::{Budget, Caps, ChunkKind, NodeId, Resolution, Truncation};
use crate::{Error, ErrorKind, Index, Result};
pub use matching::Match;
use matching::Matcher;

const DEFAULT_MAX_RESULTS: u32 = 20;
/// Code goes before the tests and the unnamed functions that match as well.
const TEST_PENALTY: f64 = 0.1;
const UNNAMED_PENALTY: f64 = 0.1;
/// With this many dependents, that signal is a half.
const HALF_SIGNAL_DEPENDENTS: f64 = 5.0;

/// Asks for the symbols that match some words.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct SearchRequest {
    /// A name, the start of one, or words such as `parse url`.
    pub query: String,
    /// Only chunks of these kinds; all, if it is empty.
    #[serde(default)]
    pub kinds: Vec<ChunkKind>,
    /// Only files whose paths hold this text.
    pub path: Option<String>,
    /// 20 by default.
    pub max_results: Option<u32>,
    /// Whether each hit has the terms of its score.
    #[serde(default)]
    pub explain: bool,
}

impl SearchRequest {
    /// The request with every default.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), kinds: Vec::new(), path: None, max_results: None, explain: false }
    }
}

/// The symbols that match a query.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchReport {
    /// That of the index which answered.
    pub index_signature: String,
    /// The query.
    pub query: String,
    /// By score, then file and line.
    pub hits: Vec<SearchHit>,
    /// A record for each cap that cut something.
    pub truncation: Vec<Truncation>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// A symbol that matches.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchHit {
    /// The chunk.
    #[serde(flatten)]
    pub place: Place,
    /// The line of its name.
    pub line: u32,
    /// The text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// How it matches.
    #[serde(rename = "match")]
    pub matched: Match,
    /// The match's score, from 0 to 1, and what the graph adds.
    pub score: f64,
    /// Under `explain`, the terms of `score`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<HitScore>,
}

/// The terms of a hit's score.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HitScore {
    /// What the name earns. It alone decides which hits there are.
    pub text: f64,
    /// Null when graph ranking is off, or its budget ran out before this hit.
    pub graph: Option<GraphSignals>,
}

/// What the graph says of a hit.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct GraphSignals {
    /// The chunks that depend on it.
    pub dependents: usize,
    /// The other hits among those.
    pub linked_hits: usize,
    /// What the two add to the score.
    pub boost: f64,
}

fn rounded(score: f64) -> f64 {
    (score * 1e4).round() / 1e4
}

impl Index {
    /// Finds symbols and files by name.
    pub fn search(&self, request: &SearchRequest) -> Result<SearchReport> {
        if request.query.trim().is_empty() {
            return Err(Error::new(
                ErrorKind::Usage,
                "the query is empty; give a name, the start of one, or some words",
            ));
        }
        let network = Network::open(self)?;
        let mut found = network.matching(request)?;
        let limit = request.max_results.or(Some(DEFAULT_MAX_RESULTS));
        let mut truncation = Vec::from_iter(Truncation::cut("search", "maxResults", limit, &mut found));
        let nodes: Vec<NodeId> = found.iter().map(|&(node, ..)| node).collect();
        let signals = network.signals(&nodes, &mut truncation)?;
        let mut hits = Vec::new();
        for (position, (id, matched, text)) in found.into_iter().enumerate() {
            let (node, graph) = (network.graph.node(id)?, signals.get(position).copied());
            let source = network.sources.get(&network.graph, node.file)?.filter(|_| node.kind != ChunkKind::Module);
            hits.push(SearchHit {
                place: network.place(id)?,
                line: node.name_line,
                excerpt: source.map(|source| source.excerpt(node.name_line)),
                matched,
                score: rounded(text + graph.map_or(0.0, |signals| signals.boost)),
                explain: request.explain.then_some(HitScore { text, graph }),
            });
        }
        hits.sort_by(|one, other| other.score.total_cmp(&one.score));
        let (index_signature, query) = (self.signature().to_owned(), request.query.clone());
        Ok(SearchReport { index_signature, query, hits, truncation, warnings: network.warnings([]) })
    }
}

impl Network<'_> {
    /// Best first. A file's top level goes by the file's name.
    fn matching(&self, request: &SearchRequest) -> Result<Vec<(NodeId, Match, f64)>> {
        let (mut matcher, mut found) = (Matcher::new(&request.query), Vec::new());
        let wanted_path = request.path.as_deref().unwrap_or_default().replace('\\', "/");
        for file in self.graph.file_ids() {
            let (path, is_test) = (self.graph.path(file)?, self.graph.file(file)?.is_test);
            for id in self.graph.nodes_in(file)?.filter(|_| path.contains(wanted_path.trim_start_matches("./"))) {
                let node = self.graph.node(id)?;
                let is_file = node.kind == ChunkKind::Module;
                let (name, symbol) = match is_file {
                    true => (path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path), path),
                    false => (self.graph.name(node.name)?, self.graph.name(node.symbol)?),
                };
                let is_wanted = request.kinds.is_empty() || request.kinds.contains(&node.kind);
                if let Some((matched, score)) = is_wanted.then(|| matcher.score(name, symbol)).flatten() {
                    let penalties = [(is_test, TEST_PENALTY), (is_file || name.starts_with('<'), UNNAMED_PENALTY)];
                    let penalty: f64 =
                        penalties.iter().filter(|(applies, _)| *applies).map(|(_, penalty)| penalty).sum();
                    found.push((id, matched, rounded(score - penalty)));
                }
            }
        }
        // A name with its module, or an id, is no symbol's own text.
        if found.is_empty() && request.kinds.is_empty() && request.path.is_none() {
            let named = self.resolve([&request.query.as_str().into()]).unwrap_or_default();
            found.extend(named.iter().map(|start| (start.nodes[0], Match::Exact, 1.0)));
        }
        found.sort_by(|one, other| other.2.total_cmp(&one.2));
        Ok(found)
    }

    /// For as many of the first hits as the budget covers, so that no hit passes one that was not looked at.
    fn signals(&self, hits: &[NodeId], truncation: &mut Vec<Truncation>) -> Result<Vec<GraphSignals>> {
        let ranking = &self.index.config().retrieval.graph_ranking;
        let max_work_units = Some(ranking.max_graph_work_units.get());
        let max_wall_clock_ms = ranking.max_wall_clock_ms.map(u32::from);
        let mut budget = Budget::new(&Caps { max_work_units, max_wall_clock_ms, ..Caps::default() });
        let (all, mut signals): (FxHashSet<_>, _) = (hits.iter().collect(), Vec::new());
        for &hit in hits.iter().filter(|_| ranking.enabled) {
            let degree = self.graph.in_degree(hit)?;
            if budget.take(degree) < degree {
                break;
            }
            let edges = self.graph.incoming(hit)?.into_iter().filter(|edge| edge.resolution == Resolution::Resolved);
            let others: FxHashSet<NodeId> = edges.map(|edge| edge.other).filter(|&other| other != hit).collect();
            let (dependents, linked_hits) = (others.len(), others.iter().filter(|other| all.contains(other)).count());
            let saturating = |count: usize, half: f64| count as f64 / (count as f64 + half);
            let boost = ranking.weights.dependents * saturating(dependents, HALF_SIGNAL_DEPENDENTS)
                + ranking.weights.linked_hits * saturating(linked_hits, 1.0);
            signals.push(GraphSignals { dependents, linked_hits, boost: rounded(boost) });
        }
        truncation.extend(
            budget.truncation("ranking").map(|record| record.observed(hits.len()).omitted(hits.len() - signals.len())),
        );
        Ok(signals)
    }
}
