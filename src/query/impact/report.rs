//! What an impact query answers.

use schemars::JsonSchema;
use serde::Serialize;

use super::ImpactRequest;
use crate::graph::Truncation;
use crate::query::{
    ChangeSummary, Direction, EdgeEvidence, Extent, Hop, Place, ResolvedSeed, Snippet, TestSelection, TouchedFlow,
};

/// What a change reaches, with a path to each thing.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImpactReport {
    /// Always 1.
    pub format_version: u32,
    /// Always `ImpactReport`.
    pub schema: String,
    /// The version of this shape.
    pub schema_version: String,
    /// That of the index which answered.
    pub index_signature: String,
    /// When the report was made.
    pub created_at: String,
    /// The request, with its defaults.
    pub request: ImpactRequest,
    /// The first of `seeds`. Null when a change touches nothing in the index.
    pub seed: Option<ResolvedSeed>,
    /// Where the paths start.
    pub seeds: Vec<ResolvedSeed>,
    /// Under `since` or `diff`, what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeSummary>,
    /// The routes, jobs and commands whose handlers depend on a seed, at any depth, nearest first.
    pub entry_points: Vec<crate::EntryPoint>,
    /// The folders of the packages that hold a seed or depend on one, at any depth. The root is `.`.
    pub packages: Vec<String>,
    /// By score, then length, file and symbol.
    pub paths: Vec<ImpactPath>,
    /// The paths as `groupBy` gathers them, best group first.
    pub groups: Vec<PathGroup>,
    /// Under `includeUnresolvedCandidates`, the calls that `summary` counts as unresolved or ambiguous.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unresolved_candidates: Option<Vec<EdgeEvidence>>,
    /// Under `includeTests`, what `suggest-tests` gives for the same seeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestSelection>,
    /// The answer in figures.
    pub summary: ImpactSummary,
    /// The work done.
    pub stats: ImpactStats,
    /// A record for each cap that cut something.
    pub truncation: Vec<Truncation>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// A way from a seed to a chunk that it affects, or that affects it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImpactPath {
    /// A hash of the hops' symbols and edge types.
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub path_id: String,
    /// Its seed's place in `seeds`.
    pub seed_index: u32,
    /// `downstream` or `upstream`.
    pub direction: Direction,
    /// From 0 to 1.
    #[schemars(range(min = 0, max = 1))]
    pub score: f64,
    /// The terms that add up to `score`.
    pub score_breakdown: ScoreBreakdown,
    /// From the seed on.
    #[schemars(length(min = 1))]
    pub hops: Vec<Hop>,
    /// Where it ends.
    pub impacted: Impacted,
    /// Why it counts.
    pub why: Why,
    /// On a chunk's best path, the chunk's source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Snippet>,
}

/// The weighted terms of a score.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ScoreBreakdown {
    /// 0.45 × the geometric mean of the edges' confidences.
    pub evidence: f64,
    /// 0.35 ÷ (1 + hops).
    pub distance: f64,
    /// 0.20 × the mean of the edge types' weights.
    pub edge_weights: f64,
}

/// The end of a path.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Impacted {
    /// `file` for a file's top level.
    pub kind: Extent,
    /// The chunk.
    #[serde(flatten)]
    pub place: Place,
    /// Whether it is in a test file.
    pub is_test: bool,
}

/// Why a path counts.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Why {
    /// What its edges have in common.
    pub impact_reason: ImpactReason,
    /// `evidence:` and an id for each site, then `graph:` and the index's signature.
    pub explain_refs: Vec<String>,
    /// Under `includeExplain`, a sentence for each hop and one for the score.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<String>,
}

/// What a path's edges have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ImpactReason {
    /// All are calls.
    CallChain,
    /// All are usages.
    Usage,
    /// All are imports or exports.
    ImportChain,
    /// All are steps of risk flows.
    Dataflow,
    /// Nothing.
    Mixed,
}

/// The paths that end in one file or at one chunk.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PathGroup {
    /// The file's path or the chunk's `symbolId`.
    pub key: String,
    /// Best first.
    pub path_ids: Vec<String>,
}

/// The answer in figures.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImpactSummary {
    /// The chunks reached, whether or not the report had room for them.
    pub impacted_symbols: usize,
    /// The files that hold those.
    pub impacted_files: usize,
    /// The chunks reached in one hop.
    pub direct_symbols: usize,
    /// The chunks reached that are in test files.
    pub test_symbols: usize,
    /// The chunks that have a path in the report.
    pub reported_symbols: usize,
    /// Calls and imports that share a seed's name and have no known target.
    pub unresolved_calls: usize,
    /// Calls that share a seed's name and have only candidates.
    pub ambiguous_calls: usize,
    /// Source files that were skipped or only partly read.
    pub files_not_analysed: usize,
    /// Those of them that have a seed's name in their text.
    pub unread_files: Vec<String>,
    /// The entry points reached, whether or not the report had room for them.
    pub entry_points: usize,
    /// Whether more may be impacted within `maxDepth`: there are namesakes, unread files or uncovered changes, or the
    /// walk was cut or dropped an edge.
    pub is_lower_bound: bool,
    /// Each such cause, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_be_missing: Vec<String>,
    /// The flows that pass through a seed or a chunk reached, worst first.
    pub risk: Vec<TouchedFlow>,
}

/// The work done.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImpactStats {
    /// Seeds included.
    pub visited_nodes: usize,
    /// The work units spent.
    pub explored_edges: u64,
    /// Edges not followed.
    pub dropped_edges: DroppedEdges,
    /// Paths that the walk kept.
    pub paths_found: usize,
    /// Paths in the report.
    pub paths_returned: usize,
    /// 0 under a fixed clock.
    pub timing_ms: ImpactTimings,
}

/// Edges not followed, by reason.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DroppedEdges {
    /// Candidates of ambiguous sites.
    pub ambiguous: u64,
    /// Sites with no known target: downstream, calls that share a seed's name; upstream, any on the way.
    pub unresolved: u64,
    /// Cut by the work budget or the fan-out.
    pub budget: u64,
}

/// Milliseconds by stage.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ImpactTimings {
    /// Finding the seeds and reading the flows.
    pub seeds: u64,
    /// Walking the graph.
    pub traversal: u64,
    /// Choosing paths and writing them out.
    pub output: u64,
}
