//! Lists and explains the findings that a build stored.

mod baseline;
mod coverage;
mod explain;
mod narrowing;
mod report;
mod request;
mod rules;
mod since;
mod stored;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::graph::Truncation;
use crate::store::Build;
use crate::store::rows::{FileMetaRow, FileStatus, IndexState, RiskFindingRow, WitnessRow};
use crate::{Index, Result};

pub(crate) use baseline::SARIF_FINGERPRINT_KEY;
use coverage::Coverage;
pub use coverage::{Acceptance, Gap};
pub use explain::{ExplainRequest, Explanation, Remark};
pub use narrowing::Narrowing;
pub(crate) use report::short_id;
pub use report::{Finding, FindingsReport, FindingsSummary, Flow, FlowPoint, HiddenFindings, Location, RuleMatch};
use request::Filter;
pub use request::FindingsRequest;
pub(crate) use rules::{RulesReport, RulesRequest};
use since::Touched;
pub(crate) use stored::Excerpts;
use stored::Stored;

const SCOPE: &str = "findings";

/// A finding with the flows that the request wants of it.
type Selected<'a> = (&'a RiskFindingRow, Vec<&'a WitnessRow>);

impl Index {
    /// Lists the places where untrusted data reaches a dangerous use, worst first.
    pub fn findings(&self, request: &FindingsRequest) -> Result<FindingsReport> {
        let build = Build::open(self.build_dir())?;
        let (state, stored) = (build.state(), Stored::read(&build)?);
        let needs_files =
            request.paths.len() + request.exclude_paths.len() > 0 || state.files.partial + state.files.skipped > 0;
        let files: Vec<FileMetaRow> = if needs_files { build.rows()? } else { Vec::new() };
        let (rules, survey) = (self.rules()?, self.survey()?);
        let categories = rules.categories().to_vec();
        let mut selection = Selection {
            request,
            filter: Filter::new(request, self.root(), &categories, &files)?,
            baseline: request.baseline.as_deref().map(baseline::read).transpose()?,
            touched: request.since.as_deref().map(|revision| Touched::since(self, revision)).transpose()?,
            hidden: HiddenFindings::default(),
        };
        let selected = selection.run(&stored)?;
        let (findings, cuts) = within_limits(&stored, &selected, request);
        let Coverage { incomplete, gaps, acceptance } = Coverage::of(self, state, &files, &survey, request)?;
        Ok(FindingsReport {
            index_signature: self.signature().to_owned(),
            complete: incomplete.is_empty(),
            incomplete,
            gaps,
            accept_gaps: acceptance,
            config_file: narrowing::config_name(self),
            narrowed_by: narrowing::narrowings(self, &rules, &survey),
            unsupported: survey.unsupported.clone(),
            summary: selection.summary(&stored, &selected, state),
            findings,
            skipped_files: reasons(&files, FileStatus::Skipped),
            partial_files: reasons(&files, FileStatus::Partial),
            truncation: state.truncation.iter().filter(|record| record.scope == "risk").cloned().chain(cuts).collect(),
            warnings: [self.warnings_for_findings(), selection.filter.warnings].concat(),
            categories,
            excerpts: stored.excerpts,
        })
    }
}

struct Selection<'a> {
    request: &'a FindingsRequest,
    filter: Filter<'a>,
    baseline: Option<FxHashSet<String>>,
    touched: Option<Touched<'a>>,
    hidden: HiddenFindings,
}

impl Selection<'_> {
    fn run<'a>(&mut self, stored: &'a Stored) -> Result<Vec<Selected<'a>>> {
        let FindingsRequest { include_tests, include_suppressed, .. } = *self.request;
        let mut selected = Vec::new();
        for row in &stored.findings {
            let witnesses: Vec<_> =
                stored.witnesses(row).iter().filter(|flow| include_tests || !flow.is_test).collect();
            // The change may lie on a part of a flow that a cap dropped.
            let is_all_known = stored.dropped_flows(row) == 0 && witnesses.iter().all(|flow| flow.omitted_steps == 0);
            if row.is_test && !include_tests {
                self.hidden.tests += 1;
            } else if row.suppressed && !include_suppressed {
                self.hidden.suppressed += 1;
            } else if !self.filter.admits(row) {
                self.hidden.filtered += 1;
            } else if self.baseline.as_ref().is_some_and(|known| known.contains(&row.fingerprint)) {
                self.hidden.baseline += 1;
            } else if let Some(touched) = self.touched.as_mut().filter(|_| is_all_known)
                && !touched.finding(row, &witnesses)?
            {
                self.hidden.unchanged += 1;
            } else {
                selected.push((row, witnesses));
            }
        }
        Ok(selected)
    }

    fn summary(&self, stored: &Stored, selected: &[Selected<'_>], state: &IndexState) -> FindingsSummary {
        let mut by_severity = BTreeMap::new();
        for (row, _) in selected.iter().filter(|(row, _)| !row.suppressed) {
            *by_severity.entry(row.severity).or_default() += 1;
        }
        let fixed = self.baseline.as_ref().map(|known| {
            known.len().saturating_sub(stored.findings.iter().filter(|row| known.contains(&row.fingerprint)).count())
        });
        FindingsSummary {
            total: selected.len(),
            by_severity,
            hidden: self.hidden,
            fixed,
            files_analysed: state.files.total - state.files.skipped,
            sources: state.source_roots,
        }
    }
}

fn within_limits(
    stored: &Stored,
    selected: &[Selected<'_>],
    request: &FindingsRequest,
) -> (Vec<Finding>, Vec<Truncation>) {
    let [max_findings, max_flows] = [request.max_findings, request.max_flows].map(|most| most.unwrap_or(u32::MAX));
    let kept = &selected[..selected.len().min(max_findings as usize)];
    let cut_flows: usize = kept.iter().map(|(_, flows)| flows.len().saturating_sub(max_flows as usize)).sum();
    let cuts = [
        Truncation::of_list(SCOPE, "maxFindings", max_findings, selected.len()),
        (cut_flows > 0).then(|| Truncation::new(SCOPE, "maxFlows", max_flows).omitted(cut_flows)),
    ];
    let findings = kept.iter().map(|(row, flows)| stored.finding(row, flows, max_flows as usize));
    (findings.collect(), cuts.into_iter().flatten().collect())
}

fn reasons(files: &[FileMetaRow], status: FileStatus) -> BTreeMap<String, String> {
    let rows = files.iter().filter(|row| row.status == status);
    rows.map(|row| (row.file.clone(), row.reason.clone().unwrap_or_default())).collect()
}
