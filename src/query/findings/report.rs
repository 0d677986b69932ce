//! What `risk list` and `risk explain` answer.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Acceptance, Cause, Excerpts, Gap, Narrowing};
use crate::graph::Truncation;
use crate::risk::Category;
use crate::store::rows::{EntryPoint, FlowStepKind, Region};
use crate::vocabulary::{Approximation, ConfidenceBand, Severity, SharedState};

/// How many hex digits of an id a person is shown.
const SHORT_ID_DIGITS: usize = 10;

/// The places where untrusted data reaches a dangerous use.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FindingsReport {
    /// A hash of everything that the index depends on.
    pub index_signature: String,
    /// Whether `incomplete` is empty.
    pub complete: bool,
    /// Why the analysis may have missed a flow.
    pub incomplete: Vec<String>,
    /// The code that was not read and so makes the analysis incomplete.
    pub gaps: Vec<Gap>,
    /// Null when there are no gaps.
    pub accept_gaps: Option<Acceptance>,
    /// The config in force. Null when there is none.
    pub config_file: Option<String>,
    /// What that config, and the repo's ignore files, leave out or switch off.
    pub narrowed_by: Vec<Narrowing>,
    /// The copies of browser libraries whose own sources were not followed.
    pub vendored_scripts: Vec<String>,
    /// How many files there are in each language that is not supported.
    pub unsupported: BTreeMap<String, usize>,
    /// The answer in figures.
    pub summary: FindingsSummary,
    /// Worst first: by severity, then confidence, then place.
    pub findings: Vec<Finding>,
    /// What several of those findings have in common, in the order of each one's worst.
    pub causes: Vec<Cause>,
    /// The reason for each file that was not analysed, by path.
    pub skipped_files: BTreeMap<String, String>,
    /// The reason for each file that was analysed with a part missing, by path.
    pub partial_files: BTreeMap<String, String>,
    /// The caps that cut the analysis or this report.
    pub truncation: Vec<Truncation>,
    /// Whatever else the user should know.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) categories: Vec<Category>,
    #[serde(skip)]
    pub(crate) excerpts: Excerpts,
}

/// The answer in figures.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FindingsSummary {
    /// The findings that the request selects, whether or not the report had room for them.
    pub total: usize,
    /// Those that are not suppressed, by severity. A severity with none is absent.
    pub by_severity: BTreeMap<Severity, usize>,
    /// The findings that the request leaves out.
    pub hidden: HiddenFindings,
    /// The baseline's findings that the index no longer has. Null without a baseline.
    pub fixed: Option<usize>,
    /// The source files that were analysed, in whole or in part.
    pub files_analysed: usize,
    /// The places where untrusted data enters.
    pub sources: u64,
}

/// Findings left out, each under the first reason that applies.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HiddenFindings {
    /// They are in tests, or only tests reach them.
    pub tests: usize,
    /// A comment suppresses them.
    pub suppressed: usize,
    /// They fail a filter.
    pub filtered: usize,
    /// The baseline has them, with all their origins.
    pub baseline: usize,
    /// So has the merge base.
    pub unchanged: usize,
}

/// One sink and category, with the flows that reach it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finding {
    /// Survives line shifts, reformatting and unrelated edits.
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub fingerprint: String,
    /// The same for sinks that differ only in their order, which a comparison pairs by their origins.
    pub sink_key: String,
    /// A key for each way in, whether or not its flow is listed. Sorted.
    pub origins: Vec<String>,
    /// Those that the baseline or the merge base lacks. Absent without either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_origins: Option<Vec<String>>,
    /// The ways in that comments suppress while others remain. They are not among `origins`.
    pub suppressed_origins: usize,
    /// Such as `sql-injection`.
    pub category: String,
    /// The category's number in the Common Weakness Enumeration.
    pub cwe: Option<u32>,
    /// How much harm it can do.
    pub severity: Severity,
    /// That of its best flow.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f32,
    /// The band that the confidence lies in.
    pub confidence_band: ConfidenceBand,
    /// Where the harm is done.
    pub sink: RuleMatch,
    /// How to fix it, with the library that the code uses where that is known.
    pub fix: Option<String>,
    /// Each place where untrusted data is joined into its text, once, whether or not a listed flow passes it.
    pub fix_sites: Vec<Location>,
    /// Whether it is in a test, or only tests reach it.
    pub is_test: bool,
    /// Whether `pairofcleats-ignore` comments cover every way in.
    pub suppressed: bool,
    /// What the one on its best flow gives as its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppression_reason: Option<String>,
    /// Those of `newOrigins` first, and otherwise best first.
    pub flows: Vec<Flow>,
    /// Flows that a cap of the build or of the request left out.
    pub omitted_flows: usize,
}

/// The most convincing way from one source to a finding's sink.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Flow {
    /// Survives line shifts.
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub flow_id: String,
    /// The one of its finding's origins that it is, and a second if it passes through shared state.
    pub origins: Vec<String>,
    /// The route, job or command by which the data comes in. Null where none is known.
    pub entry_point: Option<EntryPoint>,
    /// Where the data enters.
    pub source: RuleMatch,
    /// Where it is joined into the dangerous text, or the sink if that is nowhere.
    pub fix_site: Location,
    /// How sure the rules and the calls on the way are.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f32,
    /// How often it passes from one chunk to another.
    pub hop_count: usize,
    /// Whether only a call path joins the two ends, and no data was seen to flow.
    pub is_conservative: bool,
    /// The sanitizers that only weakened it.
    pub sanitizer_barriers_hit: u32,
    /// From the source to the sink.
    pub steps: Vec<FlowPoint>,
    /// Steps cut from the middle of a very long flow.
    pub omitted_steps: usize,
}

/// One point on the way from a source to a sink.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FlowPoint {
    /// What kind of thing happens to the data.
    pub kind: FlowStepKind,
    /// Where.
    #[serde(flatten)]
    pub at: Location,
    /// What happens, for a person.
    pub message: String,
    /// The shared state that the data comes out of here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<SharedState>,
    /// That which it goes into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes: Option<SharedState>,
    /// How the flow is less certain from here on. Only the first step of each kind has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approximation: Option<Approximation>,
}

/// A place that a source or sink rule matched.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RuleMatch {
    /// The rule.
    pub rule_id: String,
    /// The chunk that holds it.
    pub chunk_uid: String,
    /// Where.
    #[serde(flatten)]
    pub at: Location,
}

/// A span of source.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    /// The chunk that holds it.
    pub symbol_id: String,
    /// The path from the repo's root.
    pub file: String,
    /// Its lines and columns.
    #[serde(flatten)]
    pub region: Region,
    /// Its first line, without indentation and cut short.
    pub text: String,
}

impl FindingsReport {
    /// Whether a finding that is not suppressed is at least this severe.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.summary.by_severity.range(severity..).next().is_some()
    }
}

impl Location {
    /// The part of the `symbolId` after the `#`.
    pub(crate) fn symbol(&self) -> &str {
        self.symbol_id.split_once('#').map_or(&self.symbol_id, |(_, symbol)| symbol)
    }

    /// Nothing for a file's top level.
    pub(crate) fn enclosing_symbol(&self) -> Option<&str> {
        Some(self.symbol()).filter(|&symbol| symbol != "<module>")
    }

    /// `file:line`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file, self.region.start_line)
    }
}

/// The start of a `fingerprint` or `flowId`, which `risk explain` takes.
pub(crate) fn short_id(id: &str) -> &str {
    let digits = id.strip_prefix("sha256:").unwrap_or(id);
    digits.get(..SHORT_ID_DIGITS).unwrap_or(digits)
}
