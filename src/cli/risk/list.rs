//! `risk list`.

use std::path::PathBuf;

use serde::Serialize;

use crate::cli::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::escape;
use crate::render::findings::coverage::how_to_accept;
use crate::render::findings::{html, markdown, sarif, text};
use crate::{Error, ErrorKind, FindingsReport, FindingsRequest, Result, Severity, changes};

/// List the places where untrusted data reaches a dangerous use, worst first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats risk list
  pairofcleats risk list --severity high --category sql-injection,xss --path src/api
  pairofcleats risk list --since origin/main --fail-on high --format md
  pairofcleats risk list --baseline accepted.json --fail-on low
  pairofcleats risk list --format sarif")]
pub(in crate::cli) struct List {
    /// Exit with 1 if a listed finding is at least this severe, else with 3 if the analysis is incomplete
    #[arg(long, value_name = "SEVERITY", ignore_case = true, hide_possible_values = true)]
    fail_on: Option<Severity>,
    /// Exit with 3 if the analysis is incomplete, counting tests, vendored, minified and unchanged files too
    #[arg(long)]
    require_complete: bool,
    /// Only what is new since this earlier JSON or SARIF report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Only what is new since the merge base with REV, which is analysed too
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Only findings at least this severe: low, medium, high or critical
    #[arg(long, alias = "min-severity", ignore_case = true, hide_possible_values = true)]
    severity: Option<Severity>,
    /// Only findings at least this sure, from 0 to 1
    #[arg(long, value_name = "N")]
    min_confidence: Option<f32>,
    /// Only findings in these categories
    #[arg(long, value_delimiter = ',')]
    category: Vec<String>,
    /// Only findings whose sink is in this file, folder or glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    path: Vec<String>,
    /// No findings whose sink is in this file, folder or glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude_path: Vec<String>,
    /// Also findings that only test files reach
    #[arg(long)]
    include_tests: bool,
    /// Also findings that a `pairofcleats-ignore` comment covers; they never fail the run
    #[arg(long)]
    include_suppressed: bool,
    /// List at most this many findings
    #[arg(long, value_name = "N")]
    max_findings: Option<u32>,
    /// List at most this many flows for each
    #[arg(long, value_name = "N")]
    max_flows: Option<u32>,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

/// One document that is both the report and the failure, so that standard output stays valid JSON.
#[derive(Serialize)]
struct Inconclusive<'a> {
    ok: bool,
    code: &'static str,
    message: String,
    #[serde(flatten)]
    report: &'a FindingsReport,
}

impl List {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md, Format::Sarif, Format::Html])?;
        let index = context.open(&self.freshness)?;
        let report = index.findings(&self.request())?;
        context.warn_of_report(&index, &report.warnings);
        let outcome = self.outcome(&report);
        let failure = (outcome == Outcome::Incomplete).then(|| {
            let reasons = report.incomplete.join(", and ");
            let accept =
                report.accept_gaps.iter().map(|it| format!(". {}\n  {}", how_to_accept(it, escape::terminal), it.line));
            let accept: String = accept.collect();
            Error::new(
                ErrorKind::Incomplete,
                format!("the analysis is incomplete, so it cannot pass: {reasons}{accept}"),
            )
        });
        match (format, &failure) {
            (Format::Json, None) => output::print_json(&report)?,
            (Format::Json, Some(error)) => {
                let (code, message) = (error.kind().code(), error.to_string());
                output::print_json(&Inconclusive { ok: false, code, message, report: &report })?;
            }
            (Format::Md, _) => output::print(&markdown::list(&report))?,
            (Format::Sarif, _) => print_sarif(context, &report, &changes::git_prefix(index.root()))?,
            (Format::Html, _) => output::print(&html::list(&report))?,
            _ => output::print(&text::list(&report))?,
        }
        failure.iter().for_each(output::print_error);
        Ok(outcome)
    }

    fn outcome(&self, report: &FindingsReport) -> Outcome {
        if self.fail_on.is_some_and(|severity| report.reaches(severity)) {
            Outcome::No
        } else if !report.complete && (self.fail_on.is_some() || self.require_complete) {
            Outcome::Incomplete
        } else {
            Outcome::Done
        }
    }

    fn request(&self) -> FindingsRequest {
        FindingsRequest {
            min_severity: self.severity,
            min_confidence: self.min_confidence,
            categories: self.category.iter().map(|name| name.trim().to_owned()).collect(),
            paths: self.path.clone(),
            exclude_paths: self.exclude_path.clone(),
            include_tests: self.include_tests,
            include_suppressed: self.include_suppressed,
            since: self.since.clone(),
            baseline: self.baseline.clone(),
            require_complete: self.require_complete,
            max_findings: self.max_findings,
            max_flows: self.max_flows,
        }
    }
}

fn print_sarif(context: &Context, report: &FindingsReport, prefix: &str) -> Result<()> {
    let log = sarif::log(report, prefix);
    log.cuts.iter().for_each(|cut| context.warn(cut));
    if report.findings.iter().any(|finding| finding.suppressed) {
        context.warn("GitHub ignores suppressions in SARIF; drop --include-suppressed from a file that you upload");
    }
    output::print_json(&log.document)
}
