//! The findings as a build stored them, and the way from those rows to a report's.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Finding, Flow, FlowPoint, Location, RuleMatch};
use crate::Result;
use crate::store::Build;
use crate::store::rows::{EndpointRow, ExcerptRow, Region, RiskFindingRow, Row, WitnessRow};

const MAX_TEXT_BYTES: usize = 200;

/// Lines of source as they were when the index was built, in order of file and line.
#[derive(Debug, Clone, Default)]
pub(crate) struct Excerpts(Vec<ExcerptRow>);

impl Excerpts {
    pub(super) fn extend(&mut self, rows: Vec<ExcerptRow>) {
        self.0.extend(rows);
        self.0.sort_by(|left, right| left.key().cmp(&right.key()));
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
    pub excerpts: Excerpts,
}

impl Stored {
    pub(super) fn read(build: &Build) -> Result<Self> {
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
        Ok(Self { findings, witnesses, excerpts: Excerpts(build.rows()?) })
    }

    pub(super) fn witnesses(&self, row: &RiskFindingRow) -> &[WitnessRow] {
        self.witnesses.get(&row.fingerprint).map_or(&[], Vec::as_slice)
    }

    /// The flows that the build's caps left without a witness.
    pub(super) fn dropped_flows(&self, row: &RiskFindingRow) -> usize {
        (row.flow_ids.len() + row.omitted_flows).saturating_sub(self.witnesses(row).len())
    }

    /// With the first `most` of `witnesses`.
    pub(super) fn finding(&self, row: &RiskFindingRow, witnesses: &[&WitnessRow], most: usize) -> Finding {
        Finding {
            fingerprint: row.fingerprint.clone(),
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
