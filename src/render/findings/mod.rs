//! Findings for people and for other tools, and the sentences that those formats share.

pub(crate) mod coverage;
pub(crate) mod html;
pub(crate) mod markdown;
pub(crate) mod rules;
pub(crate) mod sarif;
mod snippet;
pub(crate) mod text;

use super::style::counted;
use crate::risk::Category;
use crate::{Finding, FindingsReport, Flow, FlowPoint, FlowStepKind, HiddenFindings, Location};
use coverage::gaps;

/// How many of the paths that were not fully read a report names.
const FILES_NAMED: usize = 10;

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

/// The two ends, and where the data changes hands. Assignments, and the inside of a helper that only
/// hands the data back, are left to `risk explain`.
fn main_steps(flow: &Flow) -> Vec<FlowPoint> {
    let is_detail =
        |kind| matches!(kind, FlowStepKind::Assignment | FlowStepKind::Propagation | FlowStepKind::Parameter);
    let mut kept: Vec<&FlowPoint> = Vec::new();
    for step in flow.steps.iter().filter(|step| !is_detail(step.kind)) {
        let is_its_call = |call: &&FlowPoint| {
            (call.kind, step.kind) == (FlowStepKind::Call, FlowStepKind::Return)
                && (&call.at.file, call.at.region) == (&step.at.file, step.at.region)
        };
        kept.truncate(kept.iter().rposition(is_its_call).unwrap_or(kept.len()));
        kept.push(step);
    }
    folded(kept)
}

/// The statement around a value adds no place worth marking, so it shares the value's: "joined, then assigned".
fn folded<'a>(steps: impl IntoIterator<Item = &'a FlowPoint>) -> Vec<FlowPoint> {
    let mut folded: Vec<FlowPoint> = Vec::new();
    for step in steps {
        let is_statement = matches!(step.kind, FlowStepKind::Assignment | FlowStepKind::Return);
        let is_around = |inner: &Location| {
            let (outer, region) = (step.at.region, inner.region);
            inner.symbol_id == step.at.symbol_id && outer.start() < region.start() && region.end() <= outer.end()
        };
        match folded.last_mut() {
            Some(last) if is_statement && is_around(&last.at) => last.message += &format!(", then {}", step.message),
            _ => folded.push(step.clone()),
        }
    }
    folded
}

/// What weakens a flow, or is missing from it.
fn flow_notes(flow: &Flow) -> Vec<String> {
    let notes = [
        flow.is_conservative.then(|| "only a call path joins the two ends; no data was seen to flow".to_owned()),
        (flow.sanitizer_barriers_hit > 0)
            .then(|| format!("the data passes {}", counted(flow.sanitizer_barriers_hit as usize, "sanitizer"))),
        (flow.omitted_steps > 0)
            .then(|| format!("{} in the middle were not stored", counted(flow.omitted_steps, "step"))),
    ];
    notes.into_iter().flatten().collect()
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
