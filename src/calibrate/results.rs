//! The files of a result bundle.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::statistics::Percentiles;
use crate::graph::{Caps, Tier};

/// One run of the harness: `summary.json`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub version: String,
    pub run_id: String,
    pub generated_at: String,
    pub seed: u64,
    /// The caps of the expansions, each of which also sets its own `maxDepth`.
    pub preset: Caps,
    pub tiers: BTreeMap<Tier, TierSummary>,
    /// By `languageId` and tier.
    pub recommended_defaults: BTreeMap<String, BTreeMap<Tier, Caps>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TierSummary {
    pub repos_measured: usize,
    /// For `callGraph`, `importGraph` and `usageGraph`.
    pub graph_stats: BTreeMap<String, TierGraph>,
    /// For `maxDepth1`, `maxDepth2` and `maxDepth3`, over the seeds of all the repos.
    pub expansion_stats: BTreeMap<String, ExpansionStats>,
}

/// Each is the 95th percentile over the tier's repos.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TierGraph {
    pub nodes_p95: u64,
    pub edges_p95: u64,
    /// Of each repo's own 95th percentile.
    pub degree_p95: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExpansionStats {
    pub p95_nodes_returned: u64,
    pub p95_edges_returned: u64,
    pub p95_bytes: u64,
    pub p95_work_units: u64,
    pub p95_ms: u64,
    /// The share that a cap other than `maxDepth` cut.
    pub truncation_rate: f64,
}

/// What was measured on one repo: `repos/<id>.json`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RepoResult {
    pub id: String,
    pub tier: Tier,
    pub language: String,
    pub files: usize,
    pub chunks: usize,
    pub index_ms: u64,
    pub graph_stats: BTreeMap<String, GraphStats>,
    /// What the random seeds' neighbourhoods need at the default depth, with no other cap.
    pub demand: Demand,
    pub expansion_stats: BTreeMap<String, ExpansionStats>,
    pub expansions: Vec<Expansion>,
}

/// Over resolved edges, each pair of ends counted once. The nodes of `importGraph` are files.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GraphStats {
    /// Those with an edge.
    pub nodes: u64,
    pub edges: u64,
    pub degree: Percentiles,
    pub in_degree: Percentiles,
    pub out_degree: Percentiles,
    pub scc: Components,
}

/// The strongly connected components of two nodes or more.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Components {
    pub count: usize,
    /// The nodes in all of them.
    pub nodes: usize,
    pub largest: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Demand {
    pub fanout: Percentiles,
    pub nodes: Percentiles,
    pub edges: Percentiles,
    pub work_units: Percentiles,
}

/// One neighbourhood, in both directions.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Expansion {
    /// A `symbolId`.
    pub seed: String,
    pub chosen_as: Choice,
    pub max_depth: u32,
    pub nodes: u64,
    pub edges: u64,
    /// The most edges that were followed one way from one node.
    pub fanout: u64,
    /// As compact JSON.
    pub bytes: u64,
    pub work_units: u64,
    pub ms: u64,
    /// The caps that cut it, `maxDepth` aside.
    pub cut_by: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Choice {
    Random,
    TopDegree,
    Entrypoint,
}
