//! Findings for people and for other tools, and the sentences that those formats share.

pub(crate) mod coverage;
pub(crate) mod html;
pub(crate) mod markdown;
pub(crate) mod rules;
pub(crate) mod sarif;
mod snippet;
pub(crate) mod text;
mod trace;

use rustc_hash::FxHashMap;

use super::style::counted;
use crate::risk::Category;
use crate::{Cause, Finding, FindingsReport, HiddenFindings};
use coverage::gaps;

/// How many of the paths that were not fully read a report names.
const FILES_NAMED: usize = 10;

/// Marks text from the repo inside a sentence.
type Code = fn(&str) -> String;

fn backticked(text: &str) -> String {
    format!("`{text}`")
}

fn category<'a>(categories: &'a [Category], id: &str) -> Option<&'a Category> {
    categories.iter().find(|category| category.id == id)
}

fn title<'a>(categories: &'a [Category], finding: &'a Finding) -> &'a str {
    category(categories, &finding.category).and_then(|category| category.title.as_deref()).unwrap_or(&finding.category)
}

/// `3 findings: 1 critical, 2 high`.
fn headline(report: &FindingsReport) -> String {
    let summary = &report.summary;
    let is_new = summary.fixed.is_some()
        || summary.hidden.unchanged > 0
        || report.findings.iter().any(|it| it.new_origins.is_some());
    let noun = if is_new { "new finding" } else { "finding" };
    if summary.total == 0 {
        return format!("No {noun}s in {}", counted(summary.files_analysed, "file"));
    }
    let mut parts: Vec<_> =
        summary.by_severity.iter().rev().map(|(severity, count)| format!("{count} {}", severity.as_str())).collect();
    if let suppressed @ 1.. = summary.total - summary.by_severity.values().sum::<usize>() {
        parts.push(format!("{suppressed} suppressed"));
    }
    format!("{}: {}", counted(summary.total, noun), parts.join(", "))
}

/// What the reader should know before trusting the list. No sentence holds text from the repo.
fn caveats(report: &FindingsReport) -> Vec<String> {
    let mut caveats: Vec<_> = report.incomplete.iter().map(|reason| format!("Incomplete: {reason}.")).collect();
    if report.summary.files_analysed == 0 {
        caveats.push("No file was analysed; `pairofcleats index status` says why.".to_owned());
    } else if report.summary.sources == 0 {
        let remedy =
            "For a library or a command-line tool, add `library` or `local` to `indexing.riskRules.threatModels`";
        caveats.push(format!("No source of untrusted data was recognized. {remedy}."));
    }
    if let cut @ 1.. = report.summary.total - report.findings.len() {
        caveats.push(format!("`--max-findings` left out the last {cut}."));
    }
    caveats
}

/// What the request left out, with the way to see it.
fn remarks(report: &FindingsReport) -> Vec<String> {
    let HiddenFindings { tests, suppressed, filtered, baseline, unchanged } = report.summary.hidden;
    let hidden = [
        (tests, "in tests (`--include-tests`)"),
        (suppressed, "suppressed (`--include-suppressed`)"),
        (filtered, "filtered out"),
        (baseline, "in the baseline"),
        (unchanged, "already in the merge base"),
    ];
    let hidden: Vec<_> =
        hidden.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}")).collect();
    let fixed = report.summary.fixed.filter(|&fixed| fixed > 0);
    let remarks = [
        (!hidden.is_empty()).then(|| format!("Not shown: {}.", hidden.join(", "))),
        fixed.map(|fixed| format!("Gone since the baseline: {fixed}.")),
    ];
    remarks.into_iter().flatten().collect()
}

/// Findings that are shown together, worst first.
struct Group<'a> {
    cause: Option<&'a Cause>,
    findings: Vec<&'a Finding>,
}

/// Those of one cause stand where the worst of them would.
fn groups<'a>(report: &'a FindingsReport, findings: &'a [Finding]) -> Vec<Group<'a>> {
    let numbered = report.causes.iter().enumerate();
    let causes: FxHashMap<&String, usize> =
        numbered.flat_map(|(number, cause)| cause.fingerprints.iter().map(move |it| (it, number))).collect();
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for finding in findings {
        let cause = causes.get(&finding.fingerprint).copied();
        let place = cause.map_or(groups.len(), |cause| *places.entry(cause).or_insert(groups.len()));
        if place == groups.len() {
            groups.push(Group { cause: cause.map(|cause| &report.causes[cause]), findings: Vec::new() });
        }
        groups[place].findings.push(finding);
    }
    groups
}

/// `3 findings share a cause: ...`, with no full stop.
fn shared_cause(cause: &Cause, code: Code) -> String {
    let (count, place) = (cause.fingerprints.len(), code(&cause.at.place()));
    match &cause.through {
        Some(state) => {
            format!("{count} findings share a cause: data from {place} passes through {}", state.label(code))
        }
        None => format!("{count} findings share a cause: the code at {place}"),
    }
}

/// `0.80 (fair)`.
fn confidence(finding: &Finding) -> String {
    // Rounded down, so that the figure lies in the band.
    let hundredths = (finding.confidence * 1000.0).round() as u32 / 10;
    format!("{}.{:02} ({})", hundredths / 100, hundredths % 100, finding.confidence_band.as_str())
}

/// Why a finding is listed although a baseline, a merge base or a comment covers a part of it.
fn origin_notes(finding: &Finding) -> impl Iterator<Item = String> {
    let (all, new) = (finding.origins.len(), finding.new_origins.as_ref().map(Vec::len));
    let notes = [
        new.filter(|&new| new < all).map(|new| format!("the sink is known; new ways in: {new} of {all}")),
        (finding.suppressed_origins > 0)
            .then(|| format!("comments suppress {} in", counted(finding.suppressed_origins, "other way"))),
    ];
    notes.into_iter().flatten()
}

/// The places of the first few sources after the best one, and how many others there are.
fn other_sources(finding: &Finding) -> (Vec<String>, usize) {
    const NAMED: usize = 3;
    let mut places = Vec::new();
    let mut unnamed = if finding.flows.is_empty() { 0 } else { finding.omitted_flows };
    for place in finding.flows.iter().skip(1).map(|flow| flow.source.at.place()) {
        match places.contains(&place) {
            false if places.len() < NAMED => places.push(place),
            false => unnamed += 1,
            true => {}
        }
    }
    (places, unnamed)
}

/// `a, b and 3 more`.
fn listed(mut items: Vec<String>, unnamed: usize) -> Option<String> {
    if unnamed > 0 {
        items.push(format!("{unnamed} more"));
    }
    let last = items.pop()?;
    Some(if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) })
}
