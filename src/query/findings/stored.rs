//! The findings as a build stored them, and the way from those rows to a report's.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Keys;
use super::origins::{Member, Origins};
use super::{Finding, Flow, FlowPoint, Location, RuleMatch};
use crate::store::Build;
use crate::store::rows::{EndpointRow, ExcerptRow, Region, RiskFindingRow, Row, TracedFlows, WitnessRow};
use crate::{ConfidenceBand, Result};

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
    pub origins: Origins,
    /// By fingerprint.
    new_origins: FxHashMap<String, Keys>,
    pub excerpts: Excerpts,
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
        let origins = Origins::new(build.rows()?, build.rows()?, include_tests);
        Ok(Self { findings, witnesses, origins, new_origins: FxHashMap::default(), excerpts: Excerpts(build.rows()?) })
    }

    pub(super) fn set_new_origins(&mut self, place: usize, origins: Keys) {
        self.new_origins.insert(self.findings[place].fingerprint.clone(), origins);
    }

    fn new_numbers(&self, row: &RiskFindingRow) -> BTreeSet<u32> {
        let is_new =
            |member: &Member| self.new_origins.get(&row.fingerprint).is_some_and(|it| it.contains(&member.key));
        self.origins.of(row).into_iter().filter(is_new).map(|member| member.number).collect()
    }

    /// A finding's fingerprint and one of its new origins, if no flow shows any of them.
    pub(super) fn unwritten_origin(&self, place: usize) -> Option<(String, u32)> {
        let row = &self.findings[place];
        let new = self.new_numbers(row);
        let is_written = self.listed_witnesses(row).any(|flow| flow.origins.iter().any(|origin| new.contains(origin)));
        new.first().filter(|_| !is_written).map(|&number| (row.fingerprint.clone(), number))
    }

    /// Those of a tree that has changed since the build are of no use.
    pub(super) fn add_flows(&mut self, traced: TracedFlows) {
        if traced.origins != self.origins.rows {
            return;
        }
        for witness in traced.witnesses {
            let flows = self.witnesses.entry(witness.fingerprint.clone()).or_default();
            flows.retain(|flow| flow.flow_id != witness.flow_id);
            flows.push(witness);
        }
        self.excerpts.extend(traced.excerpts);
    }

    pub(super) fn put_new_flows_first(&mut self, place: usize) {
        let row = &self.findings[place];
        let new = self.new_numbers(row);
        if let Some(flows) = self.witnesses.get_mut(&row.fingerprint) {
            flows.sort_by_key(|flow| !flow.origins.iter().any(|origin| new.contains(origin)));
        }
    }

    pub(super) fn listed_witnesses(&self, row: &RiskFindingRow) -> impl Iterator<Item = &WitnessRow> {
        self.witnesses(row).iter().filter(|flow| self.origins.include_tests || !flow.is_test)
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
        let members = self.origins.of(row);
        let keys: FxHashMap<u32, &str> = members.iter().map(|member| (member.number, &*member.key)).collect();
        let mut origins: Vec<String> = members.iter().filter(|it| it.counts).map(|it| it.key.to_string()).collect();
        origins.sort_unstable();
        let mut seen = FxHashSet::default();
        let sites = witnesses.iter().flat_map(|it| it.fix_site.iter().chain(&it.other_fix_sites));
        let sites = sites.filter(|&site| seen.insert(site));
        Finding {
            fingerprint: row.fingerprint.clone(),
            sink_key: row.sink_key(),
            suppressed_origins: members.len() - origins.len(),
            origins,
            new_origins: self
                .new_origins
                .get(&row.fingerprint)
                .map(|new| new.iter().map(|it| it.to_string()).collect()),
            category: row.category.clone(),
            cwe: row.cwe,
            severity: row.severity,
            confidence: row.confidence,
            confidence_band: ConfidenceBand::of(row.confidence),
            sink: self.rule_match(&row.sink),
            fix: row.fix.clone(),
            fix_sites: sites.map(|site| self.excerpts.locate(&site.symbol_id, &site.file, site.region)).collect(),
            is_test: row.is_test,
            suppressed: row.suppressed,
            suppression_reason: row.suppression_reason.clone(),
            flows: witnesses.iter().take(most).map(|witness| self.flow(row, witness, &keys)).collect(),
            omitted_flows: self.dropped_flows(row) + witnesses.len().saturating_sub(most),
        }
    }

    pub(super) fn fix_site(&self, row: &RiskFindingRow, witness: &WitnessRow) -> Location {
        match &witness.fix_site {
            Some(site) => self.excerpts.locate(&site.symbol_id, &site.file, site.region),
            None => self.rule_match(&row.sink).at,
        }
    }

    fn flow(&self, row: &RiskFindingRow, witness: &WitnessRow, keys: &FxHashMap<u32, &str>) -> Flow {
        let steps = witness.steps.iter().map(|step| FlowPoint {
            kind: step.kind,
            at: self.excerpts.locate(&step.symbol_id, &step.file, step.region),
            message: step.message.clone(),
            reads: step.reads.clone(),
            writes: step.writes.clone(),
            approximation: step.approximation,
        });
        Flow {
            flow_id: witness.flow_id.clone(),
            origins: witness.origins.iter().filter_map(|number| Some((*keys.get(number)?).to_owned())).collect(),
            entry_point: witness.entry_point.clone(),
            source: self.rule_match(&witness.source),
            fix_site: self.fix_site(row, witness),
            confidence: witness.confidence,
            hop_count: witness.hop_count,
            is_conservative: witness.is_conservative,
            sanitizer_barriers_hit: witness.sanitizer_barriers_hit,
            steps: steps.collect(),
            omitted_steps: witness.omitted_steps,
        }
    }

    pub(super) fn rule_match(&self, end: &EndpointRow) -> RuleMatch {
        let at = self.excerpts.locate(&end.symbol_id, &end.file, end.region);
        RuleMatch { rule_id: end.rule_id.clone(), chunk_uid: end.chunk_uid.clone(), at }
    }
}
