//! What reports need to show a flow without reading the tree. The layout of these files is private.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, EndpointRow, EntryPoint, FixSiteRow, Region, Row};
use crate::ir::LineIndex;
use crate::vocabulary::{Approximation, SharedState};

/// Every point of one flow, local or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WitnessRow {
    pub flow_id: String,
    pub fingerprint: String,
    /// By number.
    pub origins: Vec<u32>,
    pub source: EndpointRow,
    #[serde(default)]
    pub entry_point: Option<EntryPoint>,
    #[serde(default)]
    pub fix_site: Option<FixSiteRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_fix_sites: Vec<FixSiteRow>,
    pub confidence: f32,
    pub hop_count: usize,
    pub is_test: bool,
    pub is_conservative: bool,
    pub sanitizer_barriers_hit: u32,
    pub steps: Vec<FlowStep>,
    /// Steps cut from the middle of a witness that was too long.
    pub omitted_steps: usize,
}

/// One point on the way from a source to a sink.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FlowStep {
    pub kind: FlowStepKind,
    pub symbol_id: String,
    pub file: String,
    #[serde(flatten)]
    pub region: Region,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reads: Option<SharedState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writes: Option<SharedState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approximation: Option<Approximation>,
}

/// What happens to the data at one point of a flow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FlowStepKind {
    /// It enters.
    Source,
    /// It is stored in a variable or a field.
    Assignment,
    /// A call outside the repo hands it on.
    Propagation,
    /// A sanitizer weakens the flow.
    Sanitizer,
    /// It is an argument.
    Call,
    /// A parameter receives it.
    Parameter,
    /// It comes back from a call.
    Return,
    /// It passes through a global, a field or a captured variable.
    Shared,
    /// It does harm.
    Sink,
}

impl Artifact for WitnessRow {
    const FILE: &'static str = "witnesses.private";
}

impl Row for WitnessRow {
    const ORDER: &'static str = "flowId";

    fn key(&self) -> impl Ord {
        &self.flow_id
    }

    /// The two ends say the most, so the middle goes.
    fn trim(&mut self) -> bool {
        let kept_at_each_end = (self.steps.len() / 4).max(1);
        let Some(cut @ 1..) = self.steps.len().checked_sub(2 * kept_at_each_end) else {
            return self.entry_point.as_mut().is_some_and(EntryPoint::trim);
        };
        self.steps.drain(kept_at_each_end..kept_at_each_end + cut);
        self.omitted_steps += cut;
        true
    }
}

/// Why a line has no finding. It is worked out on request, and never stored.
pub(crate) struct LineRemarks {
    pub remarks: Vec<RemarkRow>,
    pub excerpts: Vec<ExcerptRow>,
}

pub(crate) struct RemarkRow {
    pub rule_id: Option<String>,
    pub symbol_id: String,
    pub file: String,
    pub region: Region,
    pub message: String,
}

/// A line of source at or near a place that a finding or a witness points at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExcerptRow {
    pub file: String,
    pub line: u32,
    /// The start of the line, if it is very long.
    pub text: String,
}

impl ExcerptRow {
    const MAX_BYTES: usize = 2000;
    const MAX_LINES: u32 = 5;
    const CONTEXT_LINES: u32 = 2;

    /// The first lines of a region, and a few around them.
    pub(crate) fn of_region(file: &str, lines: &LineIndex<'_>, region: Region) -> impl Iterator<Item = Self> {
        Self::lines_of(region).filter_map(move |line| {
            let text = lines.line_text(line)?;
            Some(Self {
                file: file.to_owned(),
                line,
                text: text[..text.floor_char_boundary(Self::MAX_BYTES)].to_owned(),
            })
        })
    }

    pub(crate) fn lines_of(region: Region) -> RangeInclusive<u32> {
        let last = region.end_line.min(region.start_line.saturating_add(Self::MAX_LINES - 1));
        region.start_line.saturating_sub(Self::CONTEXT_LINES).max(1)..=last.saturating_add(Self::CONTEXT_LINES)
    }
}

impl Artifact for ExcerptRow {
    const FILE: &'static str = "excerpts.private";
}

impl Row for ExcerptRow {
    const ORDER: &'static str = "file, line";

    fn key(&self) -> impl Ord {
        (&self.file, self.line)
    }
}
