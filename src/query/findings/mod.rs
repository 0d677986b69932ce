//! Lists and explains the findings that a build stored.

mod baseline;
mod causes;
mod compare;
mod coverage;
mod explain;
mod narrowing;
mod novelty;
mod origins;
mod report;
mod request;
mod rules;
mod since;
mod stored;

use std::collections::BTreeMap;

use crate::graph::Truncation;
use crate::store::Build;
use crate::store::rows::{FileMetaRow, FileStatus, IndexState, RiskFindingRow, WitnessRow};
use crate::{Index, Result};

pub(crate) use baseline::SARIF_FINGERPRINT_KEY;
pub use causes::Cause;
use coverage::Coverage;
pub use coverage::{Acceptance, Gap};
pub use explain::{ExplainRequest, Explanation, Remark};
pub use narrowing::Narrowing;
use novelty::Comparison;
pub(crate) use report::short_id;
pub use report::{Finding, FindingsReport, FindingsSummary, Flow, FlowPoint, HiddenFindings, Location, RuleMatch};
use request::Filter;
pub use request::FindingsRequest;
pub(crate) use rules::{RulesReport, RulesRequest};
pub(crate) use stored::Excerpts;
use stored::Stored;

const SCOPE: &str = "findings";

/// A finding with the flows that the request wants of it.
type Selected<'a> = (&'a RiskFindingRow, Vec<&'a WitnessRow>);

impl Index {
    /// Lists the places where untrusted data reaches a dangerous use, worst first.
    pub fn findings(&self, request: &FindingsRequest) -> Result<FindingsReport> {
        let build = Build::open(self.build_dir())?;
        let (state, mut stored) = (build.state(), Stored::read(&build, request.include_tests)?);
        let needs_files =
            request.paths.len() + request.exclude_paths.len() > 0 || state.files.partial + state.files.skipped > 0;
        let files: Vec<FileMetaRow> = if needs_files { build.rows()? } else { Vec::new() };
        let (rules, survey) = (self.rules()?, self.survey()?);
        let categories = rules.categories().to_vec();
        let filter = Filter::new(request, self.root(), &categories, &files)?;
        let (mut listed, mut hidden) = select(&stored, request, &filter);
        let comparison = Comparison { index: self, state, request, filter: &filter };
        let novelty = comparison.keep_new(&mut stored, &mut listed, &mut hidden)?;
        let rows = listed.into_iter().map(|place| &stored.findings[place]);
        let selected: Vec<Selected<'_>> = rows.map(|row| (row, stored.listed_witnesses(row).collect())).collect();
        let (findings, cuts) = within_limits(&stored, &selected, request);
        let Coverage { incomplete, gaps, acceptance } = Coverage::of(self, state, &files, &survey, request)?;
        Ok(FindingsReport {
            index_signature: self.signature().to_owned(),
            complete: incomplete.is_empty(),
            incomplete,
            gaps,
            accept_gaps: acceptance,
            config_file: narrowing::config_name(self),
            vendored_scripts: state.vendored_scripts.clone(),
            narrowed_by: narrowing::narrowings(self, &rules, &survey),
            unsupported: survey.unsupported.clone(),
            summary: summary(&selected, hidden, novelty.fixed, state),
            causes: causes::causes(&stored, &selected[..findings.len()]),
            findings,
            skipped_files: reasons(&files, FileStatus::Skipped),
            partial_files: reasons(&files, FileStatus::Partial),
            truncation: state.truncation.iter().filter(|record| record.scope == "risk").cloned().chain(cuts).collect(),
            warnings: [self.warnings_for_findings(), filter.warnings, novelty.warnings].concat(),
            categories,
            excerpts: stored.excerpts,
        })
    }
}

/// The places of the findings that the request's flags and filters keep.
fn select(stored: &Stored, request: &FindingsRequest, filter: &Filter<'_>) -> (Vec<usize>, HiddenFindings) {
    let (mut listed, mut hidden) = (Vec::new(), HiddenFindings::default());
    for (place, row) in stored.findings.iter().enumerate() {
        if row.is_test && !request.include_tests {
            hidden.tests += 1;
        } else if row.suppressed && !request.include_suppressed {
            hidden.suppressed += 1;
        } else if !filter.admits(row) {
            hidden.filtered += 1;
        } else {
            listed.push(place);
        }
    }
    (listed, hidden)
}

fn summary(
    selected: &[Selected<'_>],
    hidden: HiddenFindings,
    fixed: Option<usize>,
    state: &IndexState,
) -> FindingsSummary {
    let mut by_severity = BTreeMap::new();
    for (row, _) in selected.iter().filter(|(row, _)| !row.suppressed) {
        *by_severity.entry(row.severity).or_default() += 1;
    }
    FindingsSummary {
        total: selected.len(),
        by_severity,
        hidden,
        fixed,
        files_analysed: state.files.total - state.files.skipped,
        sources: state.source_roots,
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
