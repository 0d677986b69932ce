//! The findings as a build stored them, and the way from those rows to a report's.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::compare::Identity;
use super::{Finding, Flow, FlowPoint, Location, RuleMatch};
use crate::Result;
use crate::store::Build;
use crate::store::rows::{EndpointRow, ExcerptRow, Region, RiskFindingRow, RiskOriginRow, Row, WitnessRow};

const MAX_TEXT_BYTES: usize = 200;

/// Lines of source as they were when the index was built, in order of file and line.
#[derive(Debug, Clone, Default)]
pub(crate) struct Excerpts(Vec<ExcerptRow>);

impl Excerpts {
    pub(super) fn extend(&mut self, rows: Vec<ExcerptRow>) {
        self.0.extend(rows);
        self.0.sort_by(|left, right| left.key().cmp(&right.key()));
        self.0.dedup_by(|later, earlier| ExcerptRow::key(later) == ExcerptRow::key(earlier));
    }

    pub(crate) fn line(&self, file: &str, line: u32) -> Option<&str> {
        let found = self.0.binary_search_by(|row| (row.file.as_str(), row.line).cmp(&(file, line)));
        found.ok().map(|index| self.0[index].text.as_str())
    }

    pub(super) fn locate(&self, symbol_id: &str, file: &str, region: Region) -> Location {
        let text = self.line(file, region.start_line).unwrap_or_default().trim();
        let text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        Location { symbol_id: symbol_id.to_owned(), file: file.to_owned(), region, text }
    }
}

pub(super) struct Stored {
    /// Worst first.
    pub findings: Vec<RiskFindingRow>,
    /// By fingerprint, best first.
    witnesses: FxHashMap<String, Vec<WitnessRow>>,
    /// By fingerprint.
    origins: FxHashMap<String, Vec<RiskOriginRow>>,
    new_origins: FxHashMap<String, BTreeSet<String>>,
    pub include_tests: bool,
    pub excerpts: Excerpts,
}

/// The origins that a report lists and a comparison counts.
pub(super) fn counted_origins<'a>(
    row: &RiskFindingRow,
    origins: &'a [RiskOriginRow],
    include_tests: bool,
) -> impl Iterator<Item = &'a RiskOriginRow> {
    origins.iter().filter(move |origin| (include_tests || !origin.is_test) && (row.suppressed || !origin.suppressed))
}

pub(super) fn identity_of<'a>(row: &RiskFindingRow, origins: impl Iterator<Item = &'a RiskOriginRow>) -> Identity {
    let origins = origins.map(|origin| origin.origin.clone()).collect();
    Identity { fingerprint: row.fingerprint.clone(), sink_key: Some(row.sink_key()), origins: Some(origins) }
}

impl Stored {
    pub(super) fn read(build: &Build, include_tests: bool) -> Result<Self> {
        let mut findings: Vec<RiskFindingRow> = build.rows()?;
        // The sort is stable, and the rows come in order of place.
        findings.sort_by(|left, right| {
            let rank = |row: &RiskFindingRow| (row.suppressed, Reverse(row.severity));
            rank(left).cmp(&rank(right)).then(right.confidence.total_cmp(&left.confidence))
        });
        let ranks: FxHashMap<&String, usize> = findings.iter().flat_map(|row| row.flow_ids.iter().zip(0..)).collect();
        let mut rows: Vec<WitnessRow> = build.rows()?;
        rows.sort_by_cached_key(|row| (row.is_test, ranks.get(&row.flow_id).copied().unwrap_or(usize::MAX)));
        let mut witnesses = FxHashMap::<String, Vec<WitnessRow>>::default();
        rows.into_iter().for_each(|row| witnesses.entry(row.fingerprint.clone()).or_default().push(row));
        let mut origins = FxHashMap::<String, Vec<RiskOriginRow>>::default();
        for row in build.rows::<RiskOriginRow>()? {
            origins.entry(row.fingerprint.clone()).or_default().push(row);
        }
        let (new_origins, excerpts) = (FxHashMap::default(), Excerpts(build.rows()?));
        Ok(Self { findings, witnesses, origins, new_origins, include_tests, excerpts })
    }

    fn all_origins(&self, row: &RiskFindingRow) -> &[RiskOriginRow] {
        self.origins.get(&row.fingerprint).map_or(&[], Vec::as_slice)
    }

    fn origins(&self, row: &RiskFindingRow) -> impl Iterator<Item = &RiskOriginRow> {
        counted_origins(row, self.all_origins(row), self.include_tests)
    }

    pub(super) fn identity(&self, row: &RiskFindingRow) -> Identity {
        identity_of(row, self.origins(row))
    }

    pub(super) fn set_new_origins(&mut self, place: usize, origins: BTreeSet<String>) {
        self.new_origins.insert(self.findings[place].fingerprint.clone(), origins);
    }

    /// A finding's fingerprint and one of its new origins, if no flow shows any of them.
    pub(super) fn unwritten_origin(&self, place: usize) -> Option<(String, String)> {
        let row = &self.findings[place];
        let new = self.new_origins.get(&row.fingerprint)?;
        let is_written = self.listed_witnesses(row).any(|flow| flow.origins.iter().any(|origin| new.contains(origin)));
        let unwritten = self.origins(row).filter(|origin| !is_written && new.contains(&origin.origin));
        unwritten.min_by_key(|origin| origin.source.is_none()).map(|it| (it.fingerprint.clone(), it.origin.clone()))
    }

    pub(super) fn add_flows(&mut self, witnesses: Vec<WitnessRow>, excerpts: Vec<ExcerptRow>) {
        for witness in witnesses {
            let flows = self.witnesses.entry(witness.fingerprint.clone()).or_default();
            flows.retain(|flow| flow.flow_id != witness.flow_id);
            flows.push(witness);
        }
        self.excerpts.extend(excerpts);
    }

    pub(super) fn put_new_flows_first(&mut self, place: usize) {
        let fingerprint = &self.findings[place].fingerprint;
        if let Some((flows, new)) = self.witnesses.get_mut(fingerprint).zip(self.new_origins.get(fingerprint)) {
            flows.sort_by_key(|flow| !flow.origins.iter().any(|origin| new.contains(origin)));
        }
    }

    pub(super) fn listed_witnesses(&self, row: &RiskFindingRow) -> impl Iterator<Item = &WitnessRow> {
        self.witnesses(row).iter().filter(|flow| self.include_tests || !flow.is_test)
    }

    pub(super) fn witnesses(&self, row: &RiskFindingRow) -> &[WitnessRow] {
        self.witnesses.get(&row.fingerprint).map_or(&[], Vec::as_slice)
    }

    /// The flows that the build's caps left without a witness.
    fn dropped_flows(&self, row: &RiskFindingRow) -> usize {
        (row.flow_ids.len() + row.omitted_flows).saturating_sub(self.witnesses(row).len())
    }

    /// With the first `most` of `witnesses`.
    pub(super) fn finding(&self, row: &RiskFindingRow, witnesses: &[&WitnessRow], most: usize) -> Finding {
        let is_left_out =
            |origin: &&RiskOriginRow| origin.suppressed && !row.suppressed && (self.include_tests || !origin.is_test);
        Finding {
            fingerprint: row.fingerprint.clone(),
            sink_key: row.sink_key(),
            origins: self.origins(row).map(|origin| origin.origin.clone()).collect(),
            new_origins: self.new_origins.get(&row.fingerprint).map(|new| new.iter().cloned().collect()),
            suppressed_origins: self.all_origins(row).iter().filter(is_left_out).count(),
            category: row.category.clone(),
            cwe: row.cwe,
            severity: row.severity,
            confidence: row.confidence,
            sink: self.rule_match(&row.sink),
            is_test: row.is_test,
            suppressed: row.suppressed,
            suppression_reason: row.suppression_reason.clone(),
            flows: witnesses.iter().take(most).map(|witness| self.flow(witness)).collect(),
            omitted_flows: self.dropped_flows(row) + witnesses.len().saturating_sub(most),
        }
    }

    fn flow(&self, witness: &WitnessRow) -> Flow {
        let steps = witness.steps.iter().map(|step| FlowPoint {
            kind: step.kind,
            at: self.excerpts.locate(&step.symbol_id, &step.file, step.region),
            message: step.message.clone(),
        });
        Flow {
            flow_id: witness.flow_id.clone(),
            origins: witness.origins.clone(),
            source: self.rule_match(&witness.source),
            confidence: witness.confidence,
            hop_count: witness.hop_count,
            is_conservative: witness.is_conservative,
            sanitizer_barriers_hit: witness.sanitizer_barriers_hit,
            steps: steps.collect(),
            omitted_steps: witness.omitted_steps,
        }
    }

    fn rule_match(&self, end: &EndpointRow) -> RuleMatch {
        let at = self.excerpts.locate(&end.symbol_id, &end.file, end.region);
        RuleMatch { rule_id: end.rule_id.clone(), chunk_uid: end.chunk_uid.clone(), at }
    }
}
