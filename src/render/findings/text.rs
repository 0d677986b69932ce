//! Findings for a terminal.

use annotate_snippets::{Group, Level, Renderer};
use anstyle::{AnsiColor, Style};

use super::coverage::{how_to_accept, left_out};
use super::snippet::{Mark, snippets};
use super::trace::{Shown, every_step, flow_notes, lead, main_steps};
use super::{
    FILES_NAMED, caveats, confidence, gaps, groups, headline, listed, origin_notes, other_sources, remarks,
    shared_cause, title,
};
use crate::query::findings::{Excerpts, short_id};
use crate::render::escape;
use crate::render::style::{CAUTION, DANGER, FAINT, STRONG, counted, paint};
use crate::risk::Category;
use crate::{Explanation, Finding, FindingsReport, FlowStepKind, Remark, Severity};

pub(crate) fn list(report: &FindingsReport) -> String {
    let mut blocks = Vec::new();
    for group in groups(report, &report.findings) {
        let (first, others) = (group.findings[0], &group.findings[1..]);
        let cause = group.cause.map(|cause| paint(STRONG, format_args!("{}.", shared_cause(cause, str::to_owned))));
        blocks.push(Vec::from_iter(cause.into_iter().chain([brief(first, report)])).join("\n"));
        blocks.extend(others.iter().map(|finding| of_same_cause(finding, first, report)));
    }
    let mut closing = vec![paint(STRONG, format_args!("{}.", headline(report)))];
    closing.extend(caveats(report).iter().map(|caveat| paint(CAUTION, caveat)));
    let mut gaps =
        gaps(report).map(|(status, file, reason)| paint(CAUTION, format_args!("{status}  {file}: {reason}")));
    closing.extend(gaps.by_ref().take(FILES_NAMED).map(|gap| format!("  {gap}")));
    if let unnamed @ 1.. = gaps.count() {
        closing.push(format!("  and {unnamed} more; `pairofcleats index status` lists them"));
    }
    if let Some(acceptance) = &report.accept_gaps {
        closing.extend([how_to_accept(acceptance, escape::terminal), format!("  {}", acceptance.line)]);
    }
    closing.extend(left_out(report, escape::terminal));
    closing.extend(remarks(report));
    closing.extend(report.findings.first().map(|finding| {
        paint(FAINT, format_args!("`pairofcleats risk explain {}` shows every step.", short_id(&finding.fingerprint)))
    }));
    blocks.push(closing.join("\n"));
    blocks.join("\n\n")
}

pub(crate) fn explain(explanation: &Explanation) -> String {
    let Explanation { categories, excerpts, .. } = explanation;
    let mut blocks = Vec::from_iter(why_none(explanation));
    for finding in &explanation.findings {
        for (number, flow) in (1..).zip(&finding.flows) {
            let mut notes = flow_notes(flow, str::to_owned);
            let rules = format!("from the rule {} to the rule {}", flow.source.rule_id, finding.sink.rule_id);
            let total = finding.flows.len() + finding.omitted_flows;
            notes.push(if total > 1 { format!("flow {number} of {total}, {rules}") } else { rules });
            let lead = lead(finding, flow, std::slice::from_ref(&flow.fix_site), str::to_owned);
            blocks.push(diagnostic(finding, categories, excerpts, Trace { lead, steps: every_step(flow), notes }));
        }
        if finding.flows.is_empty() {
            blocks.push(diagnostic(finding, categories, excerpts, Trace::default()));
        }
    }
    let mut closing: Vec<String> = Vec::new();
    for finding in &explanation.findings {
        let advice = finding.fix.as_ref().map(|fix| escape::terminal(&format!("Fix: {fix}")));
        closing.extend(advice.filter(|advice| !closing.contains(advice)));
    }
    if let omitted @ 1.. = explanation.findings.iter().map(|finding| finding.omitted_flows).sum() {
        closing.push(format!("Not shown: {} (`--max-flows`).", counted(omitted, "more flow")));
    }
    closing.extend(explanation.incomplete.iter().map(|reason| paint(CAUTION, format_args!("Incomplete: {reason}."))));
    blocks.extend((!closing.is_empty()).then(|| closing.join("\n")));
    blocks.join("\n\n")
}

fn why_none(explanation: &Explanation) -> Option<String> {
    let (line, remarks) = explanation.line.as_ref().zip(explanation.remarks.as_ref())?;
    let label = |remark: &Remark| match &remark.rule_id {
        Some(rule) => format!("{} ({rule})", remark.message),
        None => remark.message.clone(),
    };
    let marks: Vec<_> = (remarks.iter())
        .map(|remark| Mark { at: &remark.at, label: label(remark), is_primary: remark.at.place() == *line })
        .collect();
    let note = match explanation.findings.len() {
        0 if remarks.is_empty() => {
            Some("no rule matches anything there; `pairofcleats risk rules` lists them".to_owned())
        }
        0 => None,
        count => Some(format!("data passes through it on the way to {}, below", counted(count, "finding"))),
    };
    let heading = Level::NOTE.no_name().primary_title(escape::terminal(&format!("No finding at {line}")));
    let group = Group::with_title(heading)
        .elements(snippets(&explanation.excerpts, &marks))
        .elements(note.map(|note| Level::NOTE.no_name().message(note)));
    Some(Renderer::styled().render(&[group]))
}

/// What a diagnostic shows of a flow.
#[derive(Default)]
struct Trace<'a> {
    lead: Vec<(&'static str, String)>,
    steps: Vec<Shown<'a>>,
    notes: Vec<String>,
}

/// The best flow's main steps.
fn brief(finding: &Finding, report: &FindingsReport) -> String {
    diagnostic(finding, &report.categories, &report.excerpts, main_trace(finding, None))
}

/// The way there is much like that of `first`, so only the sink is shown.
fn of_same_cause(finding: &Finding, first: &Finding, report: &FindingsReport) -> String {
    let mut trace = main_trace(finding, first.fix.as_ref());
    let sink = trace.steps.pop().map(|sink| Shown { folded: 0, ..sink });
    trace.steps = Vec::from_iter(sink);
    trace.notes.insert(0, format!("the same cause as {}", first.sink.at.place()));
    diagnostic(finding, &report.categories, &report.excerpts, trace)
}

/// `known_fix` has just been given.
fn main_trace<'a>(finding: &'a Finding, known_fix: Option<&String>) -> Trace<'a> {
    let mut trace = finding.flows.first().map_or_else(Trace::default, |best| Trace {
        lead: lead(finding, best, &finding.fix_sites, str::to_owned),
        steps: main_steps(best),
        notes: flow_notes(best, str::to_owned),
    });
    let (places, unnamed) = other_sources(finding);
    trace.notes.extend(listed(places, unnamed).map(|sources| format!("also reached from {sources}")));
    trace.notes.extend(finding.fix.iter().filter(|&fix| Some(fix) != known_fix).map(|fix| format!("fix: {fix}")));
    trace
}

fn diagnostic(finding: &Finding, categories: &[Category], excerpts: &Excerpts, trace: Trace<'_>) -> String {
    let Trace { lead, steps, mut notes } = trace;
    let number = |number| if steps.len() > 1 { format!("{number}. ") } else { String::new() };
    let mut marks: Vec<Mark<'_>> = (1..).map(number).zip(&steps).map(|(number, step)| mark(&number, step)).collect();
    if marks.is_empty() {
        let label = "untrusted data arrives here, by a flow that a cap left out".to_owned();
        marks.push(Mark { at: &finding.sink.at, label, is_primary: true });
    }
    notes.extend(origin_notes(finding));
    notes.extend(finding.suppression_reason.as_deref().map(|reason| match reason {
        "" => "suppressed, with no reason given".to_owned(),
        reason => format!("suppressed: {reason}"),
    }));
    notes.extend(finding.is_test.then(|| "only tests reach it".to_owned()));
    notes.push(facts(finding));
    let sink = &finding.sink.at;
    let within = sink.enclosing_symbol().map(|symbol| format!(" in {symbol},")).unwrap_or_default();
    let heading = format!("{}{within} at {}", title(categories, finding), sink.place());
    let level = Level::ERROR.with_name(finding.severity.as_str());
    let group = Group::with_title(level.primary_title(escape::terminal(&heading)))
        .elements(snippets(excerpts, &marks))
        .elements(notes.iter().map(|note| Level::NOTE.no_name().message(escape::terminal(note))));
    let rendered = Renderer::styled().error(colour(finding.severity)).render(&[group]);
    let (heading, rest) = rendered.split_once('\n').unwrap_or((&rendered, ""));
    let lead = lead
        .iter()
        .map(|(word, text)| format!("  {} {}\n", paint(FAINT, format_args!("{word:<7}")), escape::terminal(text)));
    format!("{heading}\n{}{rest}", lead.collect::<String>())
}

fn mark<'a>(number: &str, step: &Shown<'a>) -> Mark<'a> {
    let is_primary = matches!(step.kind, FlowStepKind::Source | FlowStepKind::Sink);
    Mark { at: step.at, label: format!("{number}{}", step.label()), is_primary }
}

fn facts(finding: &Finding) -> String {
    let cwe = finding.cwe.map(|cwe| format!(" (CWE-{cwe})")).unwrap_or_default();
    format!("{}{cwe}, confidence {}, id {}", finding.category, confidence(finding), short_id(&finding.fingerprint))
}

fn colour(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::Magenta.on_default().bold(),
        Severity::High => DANGER,
        Severity::Medium => CAUTION.bold(),
        Severity::Low => AnsiColor::Cyan.on_default().bold(),
    }
}
