//! The rows of findings and flows, and the witnesses and source lines that reports show for them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Locator;
use super::call_sites::CallSiteRows;
use crate::config::RiskInterprocedural;
use crate::identity;
use crate::risk::{Endpoint, Finding, FixSite, Flow, RiskInterproceduralState, SharedState, WitnessKind, WitnessStep};
use crate::store::rows::*;

const MAX_FIX_BYTES: usize = 1000;

/// The risk state with its ids, which several artifacts share.
pub(super) struct RiskRows<'a> {
    pub locator: &'a Locator<'a>,
    pub state: &'a RiskInterproceduralState,
    /// In the order of the state's flows.
    pub flow_ids: Vec<String>,
    /// In the order of the state's findings.
    pub findings: Vec<RiskFindingRow>,
}

/// Products of confidences would otherwise print as 0.63000005.
pub(super) fn rounded(confidence: f32) -> f32 {
    (confidence * 1000.0).round() / 1000.0
}

fn text_hash(finding: &Finding) -> String {
    identity::long_id([finding.normalized_text.as_str()])
}

pub(super) fn fingerprint(locator: &Locator<'_>, finding: &Finding) -> String {
    let symbol_id = locator.symbol_id(finding.sink.chunk);
    identity::fingerprint(&symbol_id, &finding.category, &text_hash(finding), finding.text_ordinal)
}

impl<'a> RiskRows<'a> {
    pub(super) fn new(locator: &'a Locator<'a>, state: &'a RiskInterproceduralState) -> Self {
        let mut rows = Self { locator, state, flow_ids: Vec::new(), findings: Vec::new() };
        rows.flow_ids = state.flows.par_iter().map(|flow| rows.flow_id(flow)).collect();
        rows.findings = state.findings.par_iter().map(|finding| rows.finding(finding)).collect();
        rows
    }

    pub(super) fn flows(&self, sites: &CallSiteRows, settings: &RiskInterprocedural) -> Vec<RiskFlowRow> {
        let row = |(flow, flow_id): (&Flow, &String)| RiskFlowRow {
            schema_version: SchemaVersion::default(),
            flow_id: flow_id.clone(),
            fingerprint: self.findings[flow.finding].fingerprint.clone(),
            source: self.endpoint(&flow.source),
            sink: self.endpoint(&flow.sink),
            fix_site: Some(self.fix_site(flow.fix_site())),
            entry_point: flow.entry_point.map(|index| self.entry_point(index)),
            path: FlowPath {
                chunk_uids: flow.chunks.iter().map(|&chunk| self.locator.chunk_uid(chunk)).collect(),
                call_site_ids_by_step: flow.steps.iter().map(|step| sites.ids(&step.call_sites)).collect(),
                step_kinds: flow.steps.iter().map(|step| step.kind).collect(),
            },
            confidence: rounded(flow.confidence),
            notes: FlowNotes {
                strictness: settings.strictness,
                sanitizer_policy: settings.sanitizer_policy,
                hop_count: flow.steps.len(),
                sanitizer_barriers_hit: flow.sanitizer_barriers_hit,
                caps_hit: flow.caps_hit.iter().map(|cap| cap.as_str().to_owned()).collect(),
            },
        };
        self.state.flows.par_iter().zip(&self.flow_ids).filter(|(flow, _)| !flow.is_local()).map(row).collect()
    }

    /// The numbers of the flows in order of id, with the first of each id.
    pub(super) fn flows_in_order(&self) -> Vec<usize> {
        let mut numbers = Vec::from_iter(0..self.flow_ids.len());
        numbers.sort_by_key(|&number| &self.flow_ids[number]);
        numbers.dedup_by_key(|number| &self.flow_ids[*number]);
        numbers
    }

    pub(super) fn witnesses(&self, flows: impl IntoIterator<Item = usize>) -> Vec<WitnessRow> {
        let is_in_test = |end: &Endpoint| self.locator.program.files[end.chunk.file].is_test;
        let row = |(flow, flow_id): (&Flow, &String)| WitnessRow {
            flow_id: flow_id.clone(),
            fingerprint: self.findings[flow.finding].fingerprint.clone(),
            origins: flow.origins.clone(),
            source: self.endpoint(&flow.source),
            fix_site: Some(self.fix_site(flow.fix_site())),
            entry_point: flow.entry_point.map(|index| self.entry_point(index)),
            other_fix_sites: flow.other_fix_sites.iter().map(|&site| self.fix_site(site)).collect(),
            confidence: rounded(flow.confidence),
            hop_count: flow.steps.len(),
            is_test: is_in_test(&flow.source) || is_in_test(&flow.sink),
            is_conservative: flow.is_conservative,
            sanitizer_barriers_hit: flow.sanitizer_barriers_hit,
            steps: flow.witness.iter().map(|step| self.step(step)).collect(),
            omitted_steps: 0,
        };
        flows.into_iter().map(|number| row((&self.state.flows[number], &self.flow_ids[number]))).collect()
    }

    /// A line may come more than once; the writer keeps one.
    pub(super) fn excerpts(&self) -> Vec<ExcerptRow> {
        let sinks = self.state.findings.iter().map(|finding| &finding.sink);
        let ends = sinks.chain(self.state.flows.iter().map(|flow| &flow.source)).map(|end| (end.chunk.file, end.span));
        let steps = self.state.flows.iter().flat_map(|flow| &flow.witness).map(|step| (step.chunk.file, step.span));
        let sites = self.state.flows.iter().flat_map(|flow| &flow.other_fix_sites).map(|site| (site.0.file, site.1));
        let places: FxHashSet<_> = ends.chain(steps).chain(sites).collect();
        let locator = self.locator;
        (places.into_iter())
            .flat_map(|(file, span)| {
                ExcerptRow::of_region(locator.path(file), locator.lines(file), locator.region(file, span))
            })
            .collect()
    }

    fn flow_id(&self, flow: &Flow) -> String {
        let hops: Vec<String> = flow.chunks.iter().map(|&chunk| self.locator.symbol_id(chunk)).collect();
        let hops: Vec<&str> = hops.iter().map(String::as_str).collect();
        let (source, sink) = (self.endpoint(&flow.source), self.endpoint(&flow.sink));
        identity::flow_id(&self.state.findings[flow.finding].category, &hops, source.flow_end(), sink.flow_end())
    }

    fn finding(&self, finding: &Finding) -> RiskFindingRow {
        RiskFindingRow {
            schema_version: SchemaVersion::default(),
            fingerprint: fingerprint(self.locator, finding),
            category: finding.category.clone(),
            cwe: finding.cwe,
            severity: finding.severity,
            confidence: rounded(finding.confidence),
            sink: self.endpoint(&finding.sink),
            sink_text_hash: text_hash(finding),
            sink_text_ordinal: finding.text_ordinal,
            fix: finding.fix.as_ref().map(|fix| fix[..fix.floor_char_boundary(MAX_FIX_BYTES)].to_owned()),
            flow_ids: finding.flows.iter().map(|&index| self.flow_ids[index].clone()).collect(),
            omitted_flows: finding.omitted_flows as usize,
            is_test: finding.is_test_only,
            suppressed: finding.suppression_reason.is_some(),
            suppression_reason: finding.suppression_reason.as_deref().map(identity::raw_text),
        }
    }

    fn endpoint(&self, end: &Endpoint) -> EndpointRow {
        EndpointRow {
            chunk_uid: self.locator.chunk_uid(end.chunk),
            symbol_id: self.locator.symbol_id(end.chunk),
            rule_id: end.rule_id.clone(),
            ordinal: end.ordinal,
            category: end.category.clone(),
            severity: end.severity,
            file: self.locator.path(end.chunk.file).to_owned(),
            region: self.locator.region(end.chunk.file, end.span),
        }
    }

    fn fix_site(&self, (chunk, span): FixSite) -> FixSiteRow {
        FixSiteRow {
            chunk_uid: self.locator.chunk_uid(chunk),
            symbol_id: self.locator.symbol_id(chunk),
            file: self.locator.path(chunk.file).to_owned(),
            region: self.locator.region(chunk.file, span),
        }
    }

    fn step(&self, step: &WitnessStep) -> FlowStep {
        FlowStep {
            kind: step_kind(step.kind),
            symbol_id: self.locator.symbol_id(step.chunk),
            file: self.locator.path(step.chunk.file).to_owned(),
            region: self.locator.region(step.chunk.file, step.span),
            message: identity::raw_text(&step.message),
            reads: step.reads.as_ref().map(shortened),
            writes: step.writes.as_ref().map(shortened),
            approximation: step.approximation,
        }
    }
}

/// An event's name may be any string.
fn shortened(state: &SharedState) -> SharedState {
    let [name, owner] = [&state.name, &state.owner].map(|name| name.as_deref().map(identity::raw_text));
    SharedState { kind: state.kind, name, owner }
}

fn step_kind(kind: WitnessKind) -> FlowStepKind {
    match kind {
        WitnessKind::Source => FlowStepKind::Source,
        WitnessKind::Assignment => FlowStepKind::Assignment,
        WitnessKind::Propagation => FlowStepKind::Propagation,
        WitnessKind::Sanitizer => FlowStepKind::Sanitizer,
        WitnessKind::Call => FlowStepKind::Call,
        WitnessKind::Parameter => FlowStepKind::Parameter,
        WitnessKind::Return => FlowStepKind::Return,
        WitnessKind::Shared => FlowStepKind::Shared,
        WitnessKind::Sink => FlowStepKind::Sink,
    }
}
