//! Finds symbols by name, prefix or words, and then by their strings and docs.

mod matching;
mod text;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;
use super::network::Network;
use super::seeds::Found as Seeded;
use crate::graph::{Budget, Caps, ChunkKind, NodeId, Resolution, Truncation};
use crate::ir::FileId;
use crate::{Error, ErrorKind, Index, Result};
pub use matching::Match;
use matching::Matcher;

const DEFAULT_MAX_RESULTS: u32 = 20;
/// Code goes before the tests and the unnamed functions that match as well.
const TEST_PENALTY: f64 = 0.1;
const UNNAMED_PENALTY: f64 = 0.1;
/// Code also goes before the fields and keys that match as well.
const DATA_PENALTY: f64 = 0.05;
/// What is left of the score of a string or a comment in a test.
const TEST_TEXT_SHARE: f64 = 0.25;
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
    /// The line of its name, or of the text that matches.
    pub line: u32,
    /// The text of that line. A config key has none, since its value may be a secret.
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
    /// What the name or text earns. It alone decides which hits there are.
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

/// A hit before it is written out.
struct Found {
    subject: Subject,
    line: u32,
    matched: Match,
    score: f64,
}

enum Subject {
    Chunk(NodeId),
    Key(Place),
}

impl SearchRequest {
    fn takes_kind(&self, kind: ChunkKind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    fn takes_path(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|wanted| path.contains(wanted.replace('\\', "/").trim_start_matches("./")))
    }
}

impl Index {
    /// Finds symbols, files and config keys by name, and then the symbols whose strings or docs have the words.
    pub fn search(&self, request: &SearchRequest) -> Result<SearchReport> {
        if request.query.trim().is_empty() {
            return Err(Error::new(
                ErrorKind::Usage,
                "the query is empty; give a name, the start of one, or some words",
            ));
        }
        let (network, limit) = (Network::open(self)?, request.max_results.unwrap_or(DEFAULT_MAX_RESULTS));
        let mut found = network.matching(request, limit as usize)?;
        let mut truncation = Vec::from_iter(Truncation::cut("search", "maxResults", Some(limit), &mut found));
        let named = |found: &Found| match found.subject {
            Subject::Chunk(node) if found.matched < Match::String => Some(node),
            _ => None,
        };
        let mut signals =
            network.signals(&Vec::from_iter(found.iter().filter_map(named)), &mut truncation)?.into_iter();
        let mut hits = Vec::new();
        for found in found {
            let graph = named(&found).and_then(|_| signals.next());
            let Found { subject, line, matched, score: text } = found;
            let (place, source) = match subject {
                Subject::Key(place) => (place, None),
                Subject::Chunk(id) => {
                    let node = network.graph.node(id)?;
                    let has_line = node.kind != ChunkKind::Module || matched >= Match::String;
                    (network.place(id)?, network.sources.get(&network.graph, node.file)?.filter(|_| has_line))
                }
            };
            hits.push(SearchHit {
                place,
                line,
                excerpt: source.map(|source| source.excerpt(line)),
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
    /// Best first. Keys and text take reading the tree, so they are looked for only if one could be among the first `limit`.
    fn matching(&self, request: &SearchRequest, limit: usize) -> Result<Vec<Found>> {
        let (mut matcher, mut files) = (Matcher::new(&request.query), Vec::new());
        for file in self.graph.file_ids() {
            files.extend(request.takes_path(self.graph.path(file)?).then_some(file));
        }
        let mut found = self.matching_symbols(request, &files, &mut matcher)?;
        let exact = found.iter().filter(|found| found.matched == Match::Exact).count();
        if request.takes_kind(ChunkKind::Key) && exact <= limit {
            let keys = self.keys(|name| matcher.score(name, name).is_some())?;
            for key in keys.into_iter().filter(|key| request.takes_path(&key.place.file_rel_path)) {
                let Some((matched, score)) = matcher.score(&key.name, &key.name) else { continue };
                let (line, score) = (key.place.lines.start, rounded(score - DATA_PENALTY));
                found.push(Found { subject: Subject::Key(key.place), line, matched, score });
            }
        }
        // A name with its module, or an id, is no symbol's own text.
        if found.is_empty() && request.kinds.is_empty() && request.path.is_none() {
            for seeded in self.find_seed(&request.query.as_str().into()).unwrap_or_default() {
                let id = match seeded {
                    Seeded::Chunk(id) => id,
                    Seeded::File(file) => NodeId(self.graph.file(file)?.nodes.start),
                };
                let line = self.graph.node(id)?.name_line;
                found.push(Found { subject: Subject::Chunk(id), line, matched: Match::Exact, score: 1.0 });
            }
        }
        if request.kinds.is_empty() && found.len() <= limit {
            found.extend(self.matching_text(request, &files, &found)?);
        }
        found.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(found)
    }

    /// A file's top level goes by the file's name.
    fn matching_symbols(&self, request: &SearchRequest, files: &[FileId], matcher: &mut Matcher) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for &file in files {
            let (path, is_test) = (self.graph.path(file)?, self.graph.file(file)?.is_test);
            for id in self.graph.symbols_of(file)? {
                let node = self.graph.node(id)?;
                let is_file = node.kind == ChunkKind::Module;
                let (name, symbol) = match is_file {
                    true => (path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path), path),
                    false => (self.graph.name(node.name)?, self.graph.name(node.symbol)?),
                };
                let scored = request.takes_kind(node.kind).then(|| matcher.score(name, symbol)).flatten();
                let Some((matched, score)) = scored else { continue };
                let penalties = [
                    (is_test, TEST_PENALTY),
                    (is_file || name.starts_with('<'), UNNAMED_PENALTY),
                    (node.kind == ChunkKind::Field, DATA_PENALTY),
                ];
                let penalty: f64 = penalties.iter().filter(|(applies, _)| *applies).map(|(_, penalty)| penalty).sum();
                let (subject, line) = (Subject::Chunk(id), node.name_line);
                found.push(Found { subject, line, matched, score: rounded(score - penalty) });
            }
        }
        Ok(found)
    }

    /// None is of a chunk that is among `named`, or scores more than any of those.
    fn matching_text(&self, request: &SearchRequest, files: &[FileId], named: &[Found]) -> Result<Vec<Found>> {
        let words = Vec::from_iter(request.query.split_whitespace().map(str::to_lowercase));
        let (most, mut found) = (named.iter().map(|found| found.score).fold(1.0, f64::min), Vec::new());
        for &file in files {
            let share = if self.graph.file(file)?.is_test { TEST_TEXT_SHARE } else { 1.0 };
            for text::TextHit { node, line, matched, score } in self.text_hits(file, &words)? {
                if !named.iter().any(|found| matches!(found.subject, Subject::Chunk(id) if id == node)) {
                    found.push(Found {
                        subject: Subject::Chunk(node),
                        line,
                        matched,
                        score: rounded(score * share).min(most),
                    });
                }
            }
        }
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
