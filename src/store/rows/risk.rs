//! Summaries, flows and findings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, EntryPoint, Region, Row, SchemaVersion, halve};
use crate::vocabulary::{Severity, StepKind};

/// What the rules matched in one chunk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskSummaryRow {
    pub schema_version: SchemaVersion,
    pub chunk_uid: String,
    pub file: String,
    pub language_id: String,
    pub symbol: SymbolName,
    pub signals: Signals,
    /// The length of each list in `signals` before any trimming.
    pub totals: SignalTotals,
    /// Whether the row was trimmed to fit.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SymbolName {
    pub symbol_id: String,
    pub name: String,
    pub kind: super::ChunkKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Signals {
    pub sources: Vec<SignalRow>,
    pub sinks: Vec<SignalRow>,
    pub sanitizers: Vec<SignalRow>,
    pub local_flows: Vec<LocalFlow>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SignalTotals {
    pub sources: usize,
    pub sinks: usize,
    pub sanitizers: usize,
    pub local_flows: usize,
}

/// Every match of one rule in one chunk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SignalRow {
    pub rule_id: String,
    /// A sink's category, a source's threat model, or a sanitizer's categories joined by `,`.
    pub category: String,
    /// Only a sink has one.
    pub severity: Option<Severity>,
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f32,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evidence {
    #[serde(flatten)]
    pub region: Region,
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub snippet_hash: String,
}

/// A flow that stays in one chunk. Its evidence is the source, then the sink.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LocalFlow {
    pub flow_id: String,
    pub fingerprint: String,
    pub source_rule_id: String,
    /// Its `ruleId` is the sink's.
    #[serde(flatten)]
    pub signal: SignalRow,
}

impl Signals {
    pub(crate) fn lengths(&self) -> SignalTotals {
        SignalTotals {
            sources: self.sources.len(),
            sinks: self.sinks.len(),
            sanitizers: self.sanitizers.len(),
            local_flows: self.local_flows.len(),
        }
    }
}

impl Artifact for RiskSummaryRow {
    const FILE: &'static str = "risk_summaries.jsonl";
}

impl Row for RiskSummaryRow {
    const ORDER: &'static str = "file, chunkUid";

    fn key(&self) -> impl Ord {
        (&self.file, &self.chunk_uid)
    }

    fn trim(&mut self) -> bool {
        self.truncated = true;
        let Signals { sources, sinks, sanitizers, local_flows } = &mut self.signals;
        let mut shrunk = false;
        for signal in sources.iter_mut().chain(sinks.iter_mut()).chain(sanitizers.iter_mut()) {
            shrunk |= halve(&mut signal.evidence, 1);
        }
        shrunk || halve(local_flows, 0) || halve(sanitizers, 0) || halve(sources, 0) || halve(sinks, 0)
    }
}

/// One match of a source or sink rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EndpointRow {
    pub chunk_uid: String,
    pub symbol_id: String,
    pub rule_id: String,
    /// Its place among that rule's matches in the chunk, from 0.
    pub ordinal: u32,
    /// A sink's category, or a source's threat model.
    pub category: String,
    /// Only a sink has one.
    pub severity: Option<Severity>,
    pub file: String,
    #[serde(flatten)]
    pub region: Region,
}

impl EndpointRow {
    pub(crate) fn flow_end(&self) -> crate::identity::FlowEnd<'_> {
        (&self.symbol_id, &self.rule_id, self.ordinal)
    }
}

/// Where a flow's data is joined into the dangerous text, or its sink if that is nowhere.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FixSiteRow {
    pub chunk_uid: String,
    pub symbol_id: String,
    pub file: String,
    #[serde(flatten)]
    pub region: Region,
}

/// One source site, sink site and category, with its most convincing path across chunks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskFlowRow {
    pub schema_version: SchemaVersion,
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub flow_id: String,
    /// That of the finding which the flow belongs to.
    pub fingerprint: String,
    pub source: EndpointRow,
    pub sink: EndpointRow,
    /// Builds of earlier versions lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix_site: Option<FixSiteRow>,
    /// By which its data comes in, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<EntryPoint>,
    pub path: FlowPath,
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f32,
    pub notes: FlowNotes,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FlowPath {
    /// From the source's chunk to the sink's. A chunk may repeat.
    #[schemars(length(min = 2))]
    pub chunk_uids: Vec<String>,
    /// For each step, the witness's own call site and then a sample of the others.
    pub call_site_ids_by_step: Vec<Vec<String>>,
    pub step_kinds: Vec<StepKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FlowNotes {
    pub strictness: crate::config::Strictness,
    pub sanitizer_policy: crate::config::SanitizerPolicy,
    pub hop_count: usize,
    pub sanitizer_barriers_hit: u32,
    pub caps_hit: Vec<String>,
}

impl Artifact for RiskFlowRow {
    const FILE: &'static str = "risk_flows.jsonl";
}

impl Row for RiskFlowRow {
    const ORDER: &'static str = "the source's file and span, the sink's file and span, flowId";

    fn key(&self) -> impl Ord {
        (&self.source.file, self.source.region, &self.sink.file, self.sink.region, &self.flow_id)
    }

    fn trim(&mut self) -> bool {
        self.path.call_site_ids_by_step.iter_mut().fold(false, |shrunk, sites| halve(sites, 1) | shrunk)
            || self.entry_point.as_mut().is_some_and(EntryPoint::trim)
    }
}

/// One sink site and category that untrusted data reaches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RiskFindingRow {
    pub schema_version: SchemaVersion,
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub fingerprint: String,
    pub category: String,
    pub cwe: Option<u32>,
    pub severity: Severity,
    /// That of its best flow.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f32,
    pub sink: EndpointRow,
    /// Of the sink's text without layout.
    pub sink_text_hash: String,
    /// The sink's place among its chunk's sinks of this category and text, from 0.
    pub sink_text_ordinal: u32,
    /// How to fix it. Absent for a category of the user's that has no description.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Best first. Those of local flows are not in `risk_flows.jsonl`.
    pub flow_ids: Vec<String>,
    /// Flows that a cap dropped, or that did not fit in `flowIds`.
    pub omitted_flows: usize,
    /// Whether the sink, or every origin, is in a test file.
    pub is_test: bool,
    pub suppressed: bool,
    /// What the `pairofcleats-ignore` comment gives as its reason.
    pub suppression_reason: Option<String>,
}

impl RiskFindingRow {
    pub(crate) fn computed_fingerprint(&self) -> String {
        crate::identity::fingerprint(&self.sink.symbol_id, &self.category, &self.sink_text_hash, self.sink_text_ordinal)
    }

    pub(crate) fn sink_key(&self) -> String {
        crate::identity::sink_key(&self.sink.symbol_id, &self.category, &self.sink_text_hash)
    }
}

impl Artifact for RiskFindingRow {
    const FILE: &'static str = "risk_findings.jsonl";
}

impl Row for RiskFindingRow {
    const ORDER: &'static str = "the sink's file and span, fingerprint";

    fn key(&self) -> impl Ord {
        (&self.sink.file, self.sink.region, &self.fingerprint)
    }

    fn trim(&mut self) -> bool {
        let before = self.flow_ids.len();
        let shrunk = halve(&mut self.flow_ids, 0);
        self.omitted_flows += before - self.flow_ids.len();
        shrunk
    }
}
