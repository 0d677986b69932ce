//! Findings as a page to browse.

use super::coverage::plain_notes;
use super::trace::{every_step, flow_notes, kept, lead};
use super::{backticked, caveats, confidence, gaps, groups, headline, origin_notes, remarks, shared_cause, title};
use crate::query::findings::short_id;
use crate::render::html::{Item, Node, Page, Path, Step};
use crate::render::style::counted;
use crate::{Cause, Finding, FindingsReport, Flow, FlowStepKind, Location};

const MAX_FLOWS: usize = 8;
const MAX_BOXES: usize = 8;
const CONTEXT_LINES: u32 = 2;

pub(crate) fn list(report: &FindingsReport) -> String {
    let gaps = gaps(report).map(|(status, file, reason)| format!("{file} is {status}: {reason}"));
    let groups = groups(report, &report.findings);
    let items = groups.iter().flat_map(|group| group.findings.iter().map(|finding| item(report, finding, group.cause)));
    let mut page = Page {
        title: "Findings",
        headline: headline(report),
        caveats: caveats(report).into_iter().chain(report.warnings.iter().cloned()).chain(gaps).collect(),
        remarks: [plain_notes(report), remarks(report)].concat(),
        facets: &["severity", "category", "confidence", "folder", "cause"],
        items: items.collect(),
        ..Page::default()
    };
    for step in page.items.iter().flat_map(|item| &item.paths).flat_map(|path| &path.steps) {
        for line in step.window[0]..=step.window[1] {
            report
                .excerpts
                .line(&step.file, line)
                .into_iter()
                .for_each(|text| page.sources.add(&step.file, line, text));
        }
    }
    page.render()
}

fn item(report: &FindingsReport, finding: &Finding, cause: Option<&Cause>) -> Item {
    let (sink, title) = (&finding.sink.at, title(&report.categories, finding));
    let end = |edge| Node { id: finding.fingerprint.clone(), label: title.to_owned(), place: sink.place(), edge };
    let mut paths: Vec<Path> =
        finding.flows.iter().take(MAX_FLOWS).map(|flow| path(finding, flow, end("reaches"))).collect();
    let unshown = finding.flows.len() + finding.omitted_flows - paths.len();
    if paths.is_empty() {
        let steps = vec![step(sink, "untrusted data arrives here", false)];
        paths.push(Path { label: String::new(), lead: Vec::new(), notes: Vec::new(), nodes: vec![end("")], steps });
    }
    let cwe = finding.cwe.map(|cwe| format!("CWE-{cwe} · ")).unwrap_or_default();
    let id = short_id(&finding.fingerprint);
    let sites: Vec<String> = finding.fix_sites.iter().map(|site| backticked(&site.place())).collect();
    let facts = [
        Some(format!(
            "{cwe}confidence {} · rule `{}` · `pairofcleats risk explain {id}`",
            confidence(finding),
            finding.sink.rule_id
        )),
        finding.fix.as_ref().map(|fix| format!("Fix: {fix}")),
        (sites.len() > 1).then(|| format!("It has {} fix sites: {}.", sites.len(), sites.join(", "))),
        cause.map(|cause| shared_cause(cause, backticked) + "."),
        origin_notes(finding)
            .reduce(|first, second| format!("{first}; {second}"))
            .map(|notes| format!("Note: {notes}.")),
        finding.suppression_reason.as_ref().map(|reason| format!("Suppressed: {reason}")),
        (unshown > 0).then(|| format!("Not shown here: {}.", counted(unshown, "more flow"))),
    ];
    let severity = if finding.suppressed { "suppressed" } else { finding.severity.as_str() };
    let cause = cause.map_or("of its own".to_owned(), |cause| {
        let place = cause.at.place();
        place.rsplit_once('/').map_or(&*place, |(_, name)| name).to_owned()
    });
    let folder = sink.file.rsplit_once('/').map_or(".", |(folder, _)| folder);
    Item {
        badge: severity.to_owned(),
        tone: if finding.suppressed { "muted" } else { severity },
        title: format!("{title} in {}", sink.enclosing_symbol().unwrap_or(&sink.file)),
        place: sink.place(),
        facts: facts.into_iter().flatten().collect(),
        facets: [severity, &finding.category, finding.confidence_band.as_str(), folder, &cause]
            .map(str::to_owned)
            .into(),
        paths,
    }
}

/// A box for each chunk that the data passes through, and one for the sink.
fn path(finding: &Finding, flow: &Flow, sink: Node) -> Path {
    let mut edge = "";
    let mut nodes = Vec::new();
    for visit in flow.steps.chunk_by(|earlier, later| earlier.at.symbol_id == later.at.symbol_id) {
        let (first, last) = (&visit[0], &visit[visit.len() - 1]);
        if !nodes.is_empty() {
            edge = match first.kind {
                FlowStepKind::Parameter => "passes to",
                FlowStepKind::Shared => "shares with",
                FlowStepKind::Return => "returns to",
                _ => edge,
            };
        }
        let at = &first.at;
        nodes.push(Node { id: at.symbol_id.clone(), label: at.symbol().to_owned(), place: at.file.clone(), edge });
        edge = match last.kind {
            FlowStepKind::Call => "passes to",
            FlowStepKind::Shared => "shares with",
            _ => "returns to",
        };
    }
    if nodes.len() > MAX_BOXES {
        let gap = MAX_BOXES / 2..nodes.len() - MAX_BOXES / 2 + 1;
        let label = format!("{} more", gap.len());
        let fold = Node { id: flow.flow_id.clone(), label, place: String::new(), edge: nodes[gap.start].edge };
        nodes.splice(gap, [fold]);
    }
    nodes.push(sink);
    let steps = every_step(flow);
    Path {
        label: format!("From {}", flow.source.at.place()),
        lead: lead(finding, flow, std::slice::from_ref(&flow.fix_site), backticked),
        notes: flow_notes(flow, str::to_owned),
        nodes,
        steps: steps
            .iter()
            .zip(kept(&steps))
            .map(|(shown, is_kept)| step(shown.at, &shown.message, !is_kept))
            .collect(),
    }
}

fn step(at: &Location, message: &str, folded: bool) -> Step {
    let (region, line) = (at.region, at.region.start_line);
    Step {
        message: message.to_owned(),
        file: at.file.clone(),
        line,
        folded,
        window: [line.saturating_sub(CONTEXT_LINES), line + CONTEXT_LINES],
        columns: Some([region.start_col, if region.end_line == line { region.end_col } else { u32::MAX }]),
    }
}
