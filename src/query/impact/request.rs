//! What an impact query asks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::{Caps, EdgeType};
use crate::query::{Direction, Seed};
use crate::{Error, ErrorKind, Result, Tolerance};

/// A field of the request that has a default and a hard maximum.
struct Bound {
    name: &'static str,
    default: u32,
    most: u32,
}

const DEPTH: Bound = Bound { name: "maxDepth", default: 4, most: 8 };
const PATHS: Bound = Bound { name: "maxPaths", default: 200, most: 5000 };
const PATHS_PER_IMPACTED: Bound = Bound { name: "maxPathsPerImpacted", default: 3, most: 20 };
const IMPACTED: Bound = Bound { name: "maxImpacted", default: 100, most: 2000 };
const SNIPPET_BYTES: Bound = Bound { name: "snippetMaxBytes", default: 2048, most: 16384 };

impl Bound {
    /// Settles the field. The config's caps serve other queries too, so they are lowered rather than refused.
    fn settle(&self, asked: &mut Option<u32>, configured: Option<u32>) -> Result<u32> {
        let Self { name, default, most } = *self;
        match *asked.get_or_insert(configured.map_or(default, |cap| cap.min(most))) {
            value if value <= most => Ok(value),
            value => Err(Error::new(ErrorKind::Usage, format!("{name} is {value}; give at most {most}"))),
        }
    }
}

/// Asks what a change reaches. Only `seed` is required; a report repeats the request with every default filled in.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ImpactRequest {
    /// A label for the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo_id: Option<String>,
    /// The signature that the index must have. `strictness` says what a mismatch does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index_signature: Option<String>,
    /// What changed. It may be left out when `since` or `diff` is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<Seed>,
    /// What else changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_seeds: Vec<Seed>,
    /// A git revision: what changed since the merge base, uncommitted and untracked work included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The text of a unified diff. A report does not repeat it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Which way to go.
    #[serde(default)]
    pub direction: Direction,
    /// The edges to follow.
    #[serde(default = "all_edge_types")]
    pub edge_types: Vec<EdgeType>,
    /// Hops from a seed; 4 by default.
    #[schemars(range(max = DEPTH.most))]
    pub max_depth: Option<u32>,
    /// Paths in the report; 200 by default.
    #[schemars(range(max = PATHS.most))]
    pub max_paths: Option<u32>,
    /// Paths to one chunk; 3 by default.
    #[schemars(range(min = 1, max = PATHS_PER_IMPACTED.most))]
    pub max_paths_per_impacted: Option<u32>,
    /// Chunks in the report; 100 by default.
    #[schemars(range(max = IMPACTED.most))]
    pub max_impacted: Option<u32>,
    /// By default, the one that the index was opened with.
    pub strictness: Option<Tolerance>,
    /// Whether each path is also explained in words.
    #[serde(default)]
    pub include_explain: bool,
    /// Which paths count.
    #[serde(default)]
    pub policy: ImpactPolicy,
    /// What the report holds.
    #[serde(default)]
    pub output: ImpactOutput,
}

fn all_edge_types() -> Vec<EdgeType> {
    EdgeType::ALL.to_vec()
}

/// Which paths count.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ImpactPolicy {
    /// Whether confidence counts in choosing among the paths to a chunk.
    pub prefer_evidence_rich: bool,
    /// Whether length counts in choosing among the paths to a chunk.
    pub prefer_shorter_paths: bool,
    /// Whether edges that are not resolved are followed. By default, only when `strictness` is `loose`.
    pub allow_ambiguous_edges: Option<bool>,
    /// Lists the calls that share a seed's name and are not resolved. Under `loose` they also start paths.
    pub include_unresolved_candidates: bool,
}

impl Default for ImpactPolicy {
    fn default() -> Self {
        Self {
            prefer_evidence_rich: true,
            prefer_shorter_paths: true,
            allow_ambiguous_edges: None,
            include_unresolved_candidates: false,
        }
    }
}

/// What a report holds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct ImpactOutput {
    /// Whether each edge has its line of source, and each chunk's best path the chunk's source.
    pub include_snippets: bool,
    /// The size of one snippet; 2048 by default.
    #[schemars(range(max = SNIPPET_BYTES.most))]
    pub snippet_max_bytes: Option<u32>,
    /// How `groups` gathers the paths.
    pub group_by: GroupBy,
    /// Whether the report also has the tests to run.
    pub include_tests: bool,
}

impl Default for ImpactOutput {
    fn default() -> Self {
        Self { include_snippets: true, snippet_max_bytes: None, group_by: GroupBy::Symbol, include_tests: false }
    }
}

/// How paths are gathered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum GroupBy {
    /// By the file that they end in.
    File,
    /// By the chunk that they end at.
    Symbol,
    /// Not at all.
    None,
}

/// The request's open fields, settled.
pub(super) struct Settled {
    pub caps: Caps,
    pub max_paths: u32,
    pub max_paths_per_impacted: u32,
    pub max_impacted: u32,
    pub snippet_max_bytes: u32,
    pub strictness: Tolerance,
    pub allows_ambiguous: bool,
}

impl ImpactRequest {
    /// The request with every default.
    pub fn new(seeds: impl IntoIterator<Item = Seed>) -> Self {
        let mut seeds = seeds.into_iter();
        Self {
            repo_id: None,
            index_signature: None,
            seed: seeds.next(),
            more_seeds: seeds.collect(),
            since: None,
            diff: None,
            direction: Direction::default(),
            edge_types: all_edge_types(),
            max_depth: None,
            max_paths: None,
            max_paths_per_impacted: None,
            max_impacted: None,
            strictness: None,
            include_explain: false,
            policy: ImpactPolicy::default(),
            output: ImpactOutput::default(),
        }
    }

    /// Checks the request, and fills in what it left open.
    pub(super) fn settle(&mut self, configured: Caps, tolerance: Tolerance) -> Result<Settled> {
        if self.max_paths_per_impacted == Some(0) {
            return Err(Error::new(ErrorKind::Usage, "maxPathsPerImpacted is 0; give at least 1"));
        }
        if self.edge_types.is_empty() {
            return Err(Error::new(ErrorKind::Usage, "edgeTypes is empty; name at least one, or leave it out"));
        }
        self.edge_types.sort_unstable();
        self.edge_types.dedup();
        let strictness = *self.strictness.get_or_insert(tolerance);
        Ok(Settled {
            caps: Caps { max_depth: Some(DEPTH.settle(&mut self.max_depth, configured.max_depth)?), ..configured },
            max_paths: PATHS.settle(&mut self.max_paths, configured.max_paths)?,
            max_paths_per_impacted: PATHS_PER_IMPACTED.settle(&mut self.max_paths_per_impacted, None)?,
            max_impacted: IMPACTED.settle(&mut self.max_impacted, None)?,
            snippet_max_bytes: SNIPPET_BYTES.settle(&mut self.output.snippet_max_bytes, None)?,
            strictness,
            allows_ambiguous: *self.policy.allow_ambiguous_edges.get_or_insert(strictness == Tolerance::Loose),
        })
    }
}
