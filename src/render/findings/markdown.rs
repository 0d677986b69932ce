//! Findings for a pull request's comment or a job's summary. Text from the repo appears only as code.

use super::coverage::{how_to_accept, left_out};
use super::trace::{flow_notes, lead, main_steps};
use super::{
    FILES_NAMED, Group, caveats, confidence, gaps, groups, headline, listed, origin_notes, other_sources, remarks,
    shared_cause,
};
use crate::query::findings::short_id;
use crate::render::escape::{self, code_block, code_cell, code_span};
use crate::{Finding, FindingsReport};

/// A comment holds 65,536 characters, and a workflow may add some of its own.
const MAX_BYTES: usize = 60_000;
/// Kept back for the sentence that says what was cut.
const RESERVED_BYTES: usize = 300;
const MAX_NOTE_BYTES: usize = 400;
const MAX_VALUE_BYTES: usize = 80;
const OTHERS_NAMED: usize = 50;
const MAX_ACCEPTANCE_BYTES: usize = 8000;

const TABLE_HEAD: &str = "| Severity | Category | Sink | Source | Fix at | Confidence |\n|---|---|---|---|---|---|\n";

pub(crate) fn list(report: &FindingsReport) -> String {
    let mut text = format!("## {}\n\n{}", headline(report), notes(report));
    if report.findings.is_empty() {
        return text;
    }
    text.push_str(TABLE_HEAD);
    let room = MAX_BYTES - RESERVED_BYTES;
    let rows = append_while_it_fits(&mut text, report.findings.iter().map(row), room * 2 / 3);
    text.push('\n');
    let groups = groups(report, &report.findings[..rows]);
    let shown = append_while_it_fits(&mut text, groups.iter().map(details), room);
    let details: usize = groups[..shown].iter().map(|group| group.findings.len()).sum();
    let total = report.findings.len();
    if details < total {
        text.push_str(&format!(
            "Cut to fit a comment: the table has the worst {rows} of {total} findings, and {details} have their steps. \
             `pairofcleats risk list` shows all.\n"
        ));
    }
    text
}

fn append_while_it_fits(text: &mut String, parts: impl Iterator<Item = String>, limit: usize) -> usize {
    let mut count = 0;
    for part in parts {
        if text.len() + part.len() > limit {
            break;
        }
        text.push_str(&part);
        count += 1;
    }
    count
}

fn notes(report: &FindingsReport) -> String {
    let short = |text: &str| code_span(&text[..text.floor_char_boundary(MAX_NOTE_BYTES)]);
    let mut warnings = caveats(report);
    let mut gaps = gaps(report).map(|(status, file, reason)| format!("{} is {status}: {}", short(file), short(reason)));
    warnings.extend(gaps.by_ref().take(FILES_NAMED));
    if let unnamed @ 1.. = gaps.count() {
        warnings.push(format!("{unnamed} more files were not fully read; `pairofcleats index status` lists them."));
    }
    warnings.extend(report.warnings.iter().take(FILES_NAMED).map(|warning| short(warning)));
    if let unnamed @ 1.. = report.warnings.len().saturating_sub(FILES_NAMED) {
        warnings.push(format!("{unnamed} more warnings are in the log."));
    }
    let mut text = String::new();
    if !warnings.is_empty() {
        text = format!("> [!WARNING]\n> - {}\n\n", warnings.join("\n> - "));
    }
    if let Some(acceptance) = &report.accept_gaps {
        text += &match acceptance.line.len() {
            ..=MAX_ACCEPTANCE_BYTES => {
                format!("{}\n\n{}\n", how_to_accept(acceptance, short), code_block("json", &acceptance.line))
            }
            _ => "The line of config that accepts the gaps is too long for a comment; the log has it.\n\n".to_owned(),
        };
    }
    let left_out = left_out(report, |value| code_span(&value[..value.floor_char_boundary(MAX_VALUE_BYTES)]));
    text.extend(left_out.into_iter().chain(remarks(report)).map(|remark| remark + "\n\n"));
    text
}

fn row(finding: &Finding) -> String {
    let severity = finding.severity.as_str();
    let severity = if finding.suppressed { format!("~~{severity}~~ suppressed") } else { format!("**{severity}**") };
    let first = finding.flows.first().map(|flow| code_cell(&flow.source.at.place()));
    let others = (finding.flows.len() + finding.omitted_flows).saturating_sub(1);
    let source = first.and_then(|first| listed(vec![first], others)).unwrap_or_default();
    let (category, sink) = (code_cell(&finding.category), code_cell(&finding.sink.at.place()));
    let first = finding.fix_sites.first().map(|site| code_cell(&site.place()));
    let fix_at = first.and_then(|first| listed(vec![first], finding.fix_sites.len() - 1)).unwrap_or_default();
    format!("| {severity} | {category} | {sink} | {source} | {fix_at} | {} |\n", confidence(finding))
}

/// A user's rule may give the advice, so it is prose only where that can neither link nor mention.
fn advice(text: &str) -> String {
    let is_plain = |prose: &str| {
        prose.chars().all(|letter| letter.is_ascii_alphanumeric() || " ,.;:'-".contains(letter))
            && !prose.contains("www.")
    };
    let parts: Vec<&str> = text.split('`').collect();
    if !parts.iter().step_by(2).all(|prose| is_plain(prose)) {
        return code_span(text);
    }
    let shown = |(index, part): (usize, &&str)| if index % 2 == 0 { (*part).to_owned() } else { code_span(part) };
    parts.iter().enumerate().map(shown).collect()
}

/// The steps of the first finding, and a line for each of the others.
fn details(group: &Group<'_>) -> String {
    let (finding, others) = (group.findings[0], &group.findings[1..]);
    let sink = &finding.sink.at;
    let code = |text: &str| format!("<code>{}</code>", escape::html(text));
    let within = sink.enclosing_symbol().map(|symbol| format!(" in {},", code(symbol))).unwrap_or_default();
    let more = if others.is_empty() { String::new() } else { format!(", and {} more of one cause", others.len()) };
    let summary = format!("{}{within} at {}{more}", code(&finding.category), code(&sink.place()));
    let best = finding.flows.first();
    let steps = best.map(main_steps).unwrap_or_default();
    let lines =
        steps.chunk_by(|earlier, later| earlier.at.place() == later.at.place()).zip(1..).map(|(run, number)| {
            let messages: Vec<_> = run.iter().map(|step| step.label()).collect();
            format!("{number}. {}: {}\n     {}\n", run[0].at.place(), messages.join(", then "), run[0].at.text)
        });
    let code = if steps.is_empty() { sink.text.clone() } else { lines.collect() };

    let lead = best.map(|best| lead(finding, best, &finding.fix_sites, code_span)).unwrap_or_default();
    let mut lead: Vec<String> = lead.iter().map(|(word, text)| format!("- **{word}** {text}\n")).collect();
    lead.extend(finding.fix.iter().map(|fix| format!("- **fix:** {}\n", advice(fix))));

    let mut notes = best.map(|best| flow_notes(best, code_span)).unwrap_or_default();
    let (places, unnamed) = other_sources(finding);
    let sources = listed(places.iter().map(|place| code_span(place)).collect(), unnamed);
    notes.extend(sources.map(|sources| format!("also reached from {sources}")));
    notes.extend(origin_notes(finding));
    notes.extend(finding.suppression_reason.iter().map(|reason| format!("suppressed: {}", code_span(reason))));
    notes.extend(finding.cwe.map(|cwe| format!("[CWE-{cwe}](https://cwe.mitre.org/data/definitions/{cwe}.html)")));
    notes.push(format!("every step: `pairofcleats risk explain {}`", short_id(&finding.fingerprint)));
    if let Some(cause) = group.cause.filter(|_| !others.is_empty()) {
        let mut lines: Vec<String> =
            others.iter().take(OTHERS_NAMED).map(|other| of_same_cause(other, finding)).collect();
        lines.extend(others.len().checked_sub(OTHERS_NAMED + 1).map(|unnamed| format!("and {} more", unnamed + 1)));
        notes.push(format!("{}. The others:\n  - {}", shared_cause(cause, code_span), lines.join("\n  - ")));
    }
    format!(
        "<details><summary>{summary}</summary>\n\n{}\n{}\n- {}\n\n</details>\n\n",
        lead.concat(),
        code_block("text", &code),
        notes.join("\n- ")
    )
}

fn of_same_cause(finding: &Finding, first: &Finding) -> String {
    let (category, sink) = (code_span(&finding.category), code_span(&finding.sink.at.place()));
    let fix = finding.fix.as_deref().filter(|_| finding.fix != first.fix).map(|fix| format!(". {}", advice(fix)));
    format!("{category} at {sink}, id `{}`{}", short_id(&finding.fingerprint), fix.unwrap_or_default())
}
