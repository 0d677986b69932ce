//! What a build did, and what it left out.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, SchemaVersion};
use crate::config::{Mode, RiskInterprocedural};
use crate::graph::Truncation;
use crate::vocabulary::FrameworkUse;

/// What a build holds, and why it lacks the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct IndexState {
    pub schema_version: SchemaVersion,
    /// The version of the files whose layout is private.
    pub format_version: u32,
    pub tool_version: String,
    /// Covers the tool's version, the effective config, the rules and every input.
    pub index_signature: String,
    pub mode: Mode,
    pub files: FileCounts,
    pub features: Features,
    pub extensions: Extensions,
    /// For each file that the config left out, the reason.
    pub absent: BTreeMap<String, String>,
    /// How many findings are neither suppressed nor in tests. Null when risk is gated off.
    pub findings: Option<usize>,
    /// How many places a source rule matched.
    pub source_roots: u64,
    /// Whether `timeBudgetMs` ran out. The next build then tries again.
    pub timed_out: bool,
    /// Why the risk analysis may have missed a flow. Empty when it is complete.
    pub incomplete: Vec<String>,
    /// The ids of the user's rules that matched nothing.
    pub unmatched_rules: Vec<String>,
    /// The copies of browser libraries whose own sources were not followed.
    #[serde(default)]
    pub vendored_scripts: Vec<String>,
    /// The web frameworks that the packages depend on.
    #[serde(default)]
    pub frameworks: Vec<FrameworkUse>,
    pub truncation: Vec<Truncation>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FileCounts {
    pub total: usize,
    pub partial: usize,
    pub skipped: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Features {
    pub risk_interprocedural: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Extensions {
    /// The effective settings, after gating.
    pub risk_interprocedural: RiskInterprocedural,
}

impl Artifact for IndexState {
    const FILE: &'static str = "index_state.json";
}

/// The accounts of the interprocedural analysis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskStats {
    pub schema_version: SchemaVersion,
    pub status: RiskStatus,
    /// Why the status is not `ok`.
    pub reason: Option<String>,
    pub effective_config: RiskInterprocedural,
    pub counts: RiskCounts,
    pub caps_hit: Vec<String>,
    /// The files that had rows over 32 KiB.
    pub dropped_records: Vec<DroppedRecords>,
    /// The number of rows in each risk artifact that was written.
    pub artifacts: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RiskStatus {
    Ok,
    TimedOut,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskCounts {
    pub chunks_considered: u64,
    pub summaries_emitted: u64,
    pub source_roots: u64,
    pub resolved_edges: u64,
    pub flows_emitted: u64,
    pub unique_call_sites_referenced: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DroppedRecords {
    pub artifact: String,
    /// Rows that lost part of their content.
    pub trimmed: u64,
    /// Rows that no trimming could make fit.
    pub dropped: u64,
}

impl Artifact for RiskStats {
    const FILE: &'static str = "risk_interprocedural_stats.json";
}
