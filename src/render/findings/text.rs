//! Findings for a terminal.

use annotate_snippets::{Group, Level, Renderer};
use anstyle::{AnsiColor, Style};

use super::coverage::{how_to_accept, left_out};
use super::snippet::{Mark, snippets};
use super::{
    FILES_NAMED, category, caveats, flow_notes, folded, gaps, headline, listed, main_steps, origin_notes,
    other_sources, remarks, title,
};
use crate::query::findings::{Excerpts, short_id};
use crate::render::escape;
use crate::render::style::{CAUTION, DANGER, FAINT, STRONG, counted, paint};
use crate::risk::Category;
use crate::{Explanation, Finding, FindingsReport, FlowPoint, FlowStepKind, Remark, Severity};

pub(crate) fn list(report: &FindingsReport) -> String {
    let brief = |finding| brief(finding, &report.categories, &report.excerpts);
    let mut blocks: Vec<String> = report.findings.iter().map(brief).collect();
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
            let mut notes = flow_notes(flow);
            let rules = format!("from the rule {} to the rule {}", flow.source.rule_id, finding.sink.rule_id);
            let total = finding.flows.len() + finding.omitted_flows;
            notes.push(if total > 1 { format!("flow {number} of {total}, {rules}") } else { rules });
            blocks.push(diagnostic(finding, categories, excerpts, &folded(&flow.steps), notes));
        }
        if finding.flows.is_empty() {
            blocks.push(diagnostic(finding, categories, excerpts, &[], Vec::new()));
        }
    }
    let mut closing: Vec<String> = Vec::new();
    for finding in &explanation.findings {
        let advice = category(categories, &finding.category).and_then(|category| category.description.as_deref());
        closing.extend(advice.map(escape::terminal).filter(|advice| !closing.contains(advice)));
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

/// The best flow's main steps.
fn brief(finding: &Finding, categories: &[Category], excerpts: &Excerpts) -> String {
    let best = finding.flows.first();
    let steps = best.map(main_steps).unwrap_or_default();
    let (places, unnamed) = other_sources(finding);
    let mut notes = best.map(flow_notes).unwrap_or_default();
    notes.extend(listed(places, unnamed).map(|sources| format!("also reached from {sources}")));
    diagnostic(finding, categories, excerpts, &steps, notes)
}

fn diagnostic(
    finding: &Finding,
    categories: &[Category],
    excerpts: &Excerpts,
    steps: &[FlowPoint],
    mut notes: Vec<String>,
) -> String {
    let mut marks: Vec<Mark<'_>> = (1..).zip(steps).map(|(number, step)| mark(number, step)).collect();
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
    Renderer::styled().error(colour(finding.severity)).render(&[group])
}

fn mark(number: usize, step: &FlowPoint) -> Mark<'_> {
    let is_primary = matches!(step.kind, FlowStepKind::Source | FlowStepKind::Sink);
    Mark { at: &step.at, label: format!("{number}. {}", step.message), is_primary }
}

fn facts(finding: &Finding) -> String {
    let cwe = finding.cwe.map(|cwe| format!(" (CWE-{cwe})")).unwrap_or_default();
    format!("{}{cwe}, confidence {:.2}, id {}", finding.category, finding.confidence, short_id(&finding.fingerprint))
}

fn colour(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::Magenta.on_default().bold(),
        Severity::High => DANGER,
        Severity::Medium => CAUTION.bold(),
        Severity::Low => AnsiColor::Cyan.on_default().bold(),
    }
}
