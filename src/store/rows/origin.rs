//! The ways into findings.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, ExcerptRow, RiskFindingRow, Row, SchemaVersion, WitnessRow};
use crate::identity;

/// One way into any number of findings, whether or not its flow was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskOriginRow {
    pub schema_version: SchemaVersion,
    /// The row's place, from 0.
    pub number: u32,
    /// Its key. Where a finding has several with one key, the others' are made with the ordinals 1, 2 and so on.
    #[schemars(pattern("^origin:[0-9a-f]{24}$"))]
    pub origin: String,
    /// Null where a function takes the data out of shared state.
    pub source: Option<OriginSourceRow>,
    /// The function that joins the source to the sink: the data returns to it, and goes down from it.
    pub outermost_symbol_id: String,
    /// Whether the source or the outermost function is in a test file.
    pub is_test: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OriginSourceRow {
    pub symbol_id: String,
    pub rule_id: String,
    /// Of the source's text without layout, and the key that is read from it.
    pub text_hash: String,
}

impl RiskOriginRow {
    pub(crate) fn computed_origin(&self, ordinal: u32) -> String {
        let source = self.source.as_ref().map(|source| [&*source.symbol_id, &source.rule_id, &source.text_hash]);
        identity::origin(source.unwrap_or_default(), &self.outermost_symbol_id, ordinal)
    }
}

impl Artifact for RiskOriginRow {
    const FILE: &'static str = "risk_origins.jsonl";
}

impl Row for RiskOriginRow {
    const ORDER: &'static str = "number";

    fn key(&self) -> impl Ord {
        self.number
    }
}

/// Some of a finding's origins. Listing each would take room for sources times sinks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OriginRunsRow {
    pub fingerprint: String,
    /// Whether every flow of them passes a comment that suppresses it.
    pub suppressed: bool,
    /// Of their numbers.
    pub runs: Vec<Range<u32>>,
}

impl OriginRunsRow {
    /// So many always fit in a row.
    pub(crate) const MAX_RUNS: usize = 800;
}

impl Artifact for OriginRunsRow {
    const FILE: &'static str = "origin_runs.private";
}

impl Row for OriginRunsRow {
    const ORDER: &'static str = "fingerprint, suppressed, the first number";

    fn key(&self) -> impl Ord {
        (&self.fingerprint, self.suppressed, self.runs.first().map(|run| run.start))
    }
}

/// What a comparison needs of an analysis that is not stored.
pub(crate) struct FindingRows {
    pub findings: Vec<RiskFindingRow>,
    pub origins: Vec<RiskOriginRow>,
    pub runs: Vec<OriginRunsRow>,
}

/// Flows that are worked out on request, with the origins that their numbers stand for.
pub(crate) struct TracedFlows {
    pub witnesses: Vec<WitnessRow>,
    pub excerpts: Vec<ExcerptRow>,
    pub origins: Vec<RiskOriginRow>,
}
