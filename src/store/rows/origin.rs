//! The ways into findings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, Row, SchemaVersion};
use crate::identity;

/// One way into a finding, whether or not its flow was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskOriginRow {
    pub schema_version: SchemaVersion,
    /// That of the finding.
    pub fingerprint: String,
    #[schemars(pattern("^origin:[0-9a-f]{24}$"))]
    pub origin: String,
    /// Null where a function takes the data out of shared state.
    pub source: Option<OriginSourceRow>,
    /// The function that joins the source to the sink: the data returns to it, and goes down from it.
    pub outermost_symbol_id: String,
    /// Its place among the finding's origins that differ only in functions of one name, from 0.
    pub ordinal: u32,
    /// Whether the source, the outermost function or the sink is in a test file.
    pub is_test: bool,
    /// Whether every flow of it passes a comment that suppresses it.
    pub suppressed: bool,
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
    pub(crate) fn computed_origin(&self) -> String {
        let source = self.source.as_ref().map(|source| [&*source.symbol_id, &source.rule_id, &source.text_hash]);
        identity::origin(source.unwrap_or_default(), &self.outermost_symbol_id, self.ordinal)
    }
}

impl Artifact for RiskOriginRow {
    const FILE: &'static str = "risk_origins.jsonl";
}

impl Row for RiskOriginRow {
    const ORDER: &'static str = "fingerprint, origin";

    fn key(&self) -> impl Ord {
        (&self.fingerprint, &self.origin)
    }
}
