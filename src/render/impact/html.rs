//! An impact report as a page to browse.

use rustc_hash::FxHashMap;

use super::{best_paths, caveats, exposure, headline, seed_name};
use crate::query::findings::short_id;
use crate::render::html::{Item, Node, Page, Path, Sources, Step};
use crate::render::style::counted;
use crate::{Hop, ImpactPath, ImpactReport, Place};

const CONTEXT_LINES: u32 = 3;

pub(crate) fn html(report: &ImpactReport) -> String {
    let mut paths_to = FxHashMap::<&str, Vec<&ImpactPath>>::default();
    report.paths.iter().for_each(|path| paths_to.entry(&path.impacted.place.symbol_id).or_default().push(path));
    let items =
        best_paths(report).into_iter().map(|best| item(report, &paths_to[best.impacted.place.symbol_id.as_str()]));
    let seeds = match report.seeds.as_slice() {
        [only] if report.changes.is_none() => seed_name(only),
        _ => "The change",
    };
    let flows = report.summary.risk.len();
    let page = Page {
        title: "Impact",
        headline: headline(report, seeds),
        caveats: [caveats(report, true), report.warnings.clone(), uncovered(report)].concat(),
        remarks: (exposure(report, |name| format!("`{name}`")).into_iter())
            .chain((flows > 0).then(|| format!("It touches {}.", counted(flows, "risk flow"))))
            .chain(changes_and_tests(report))
            .collect(),
        facets: &["distance", "reason", "kind of file", "folder"],
        items: items.collect(),
        sources: sources(report),
    };
    page.render()
}

fn changes_and_tests(report: &ImpactReport) -> Vec<String> {
    const MAX_NAMED: usize = 30;
    let list = |mut names: Vec<String>| {
        let more = names.len().saturating_sub(MAX_NAMED);
        names.truncate(MAX_NAMED);
        names.extend((more > 0).then(|| format!("and {more} more")));
        names.join(", ")
    };
    let changed = report.changes.iter().filter(|changes| !changes.symbols.is_empty()).map(|changes| {
        let symbols = changes.symbols.iter().map(|it| format!("{} `{}`", it.change.as_str(), seed_name(&it.seed)));
        format!("What changed: {}.", list(symbols.collect()))
    });
    let tests = report.tests.iter().map(|selection| {
        let files = list(selection.tests.iter().map(|test| format!("`{}`", test.file)).collect());
        format!("{} {files}", crate::render::suggestions::headline(selection)).trim_end().to_owned()
    });
    changed.chain(tests).collect()
}

fn uncovered(report: &ImpactReport) -> Vec<String> {
    let files = report.changes.iter().flat_map(|changes| &changes.uncovered);
    files.map(|file| format!("`{}` changed, and the index does not cover it: {}", file.file, file.reason)).collect()
}

/// Snippets come first, because an edge's excerpt has lost its indentation.
fn sources(report: &ImpactReport) -> Sources {
    let mut sources = Sources::default();
    for (path, snippet) in report.paths.iter().filter_map(|path| Some((path, path.snippet.as_ref()?))) {
        for (line, text) in (snippet.start_line..).zip(snippet.text.lines()) {
            sources.add(&path.impacted.place.file_rel_path, line, text);
        }
    }
    for evidence in report.paths.iter().flat_map(|path| &path.hops).filter_map(|hop| hop.edge.evidence.as_ref()) {
        evidence.excerpt.iter().for_each(|text| sources.add(&evidence.file, evidence.line, text));
    }
    sources
}

fn item(report: &ImpactReport, paths: &[&ImpactPath]) -> Item {
    let best = paths[0];
    let (place, distance) = (&best.impacted.place, counted(best.hops.len(), "hop"));
    let reason = serde_json::json!(best.why.impact_reason).as_str().unwrap_or_default().to_owned();
    let flows = report.summary.risk.iter().filter(|flow| flow.through.contains(&place.symbol_id)).map(|flow| {
        let (severity, id) = (flow.severity.as_str(), short_id(&flow.flow_id));
        format!("A {severity} {} flow passes through it: `pairofcleats risk explain {id}`", flow.category)
    });
    let folder = place.file_rel_path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let kind = if best.impacted.is_test { "tests" } else { "not tests" };
    Item {
        badge: if best.impacted.is_test { format!("test · {distance}") } else { distance.clone() },
        tone: if best.hops.len() == 1 { "near" } else { "muted" },
        title: place.label().to_owned(),
        place: located(place),
        facts: [format!("`{}` · {reason} · score {:.2}", place.symbol_id, best.score)]
            .into_iter()
            .chain(flows)
            .collect(),
        facets: vec![distance, reason, kind.to_owned(), folder.to_owned()],
        paths: (1..).zip(paths).map(|(number, each)| path(number, each)).collect(),
    }
}

fn path(number: usize, path: &ImpactPath) -> Path {
    let node = |place: &Place, edge| Node {
        id: place.symbol_id.clone(),
        label: place.label().to_owned(),
        place: located(place),
        edge,
    };
    let start = path.hops.first().map(|hop| node(&hop.from, ""));
    Path {
        label: format!("Path {number}: {}, score {:.2}", counted(path.hops.len(), "hop"), path.score),
        lead: Vec::new(),
        notes: Vec::new(),
        nodes: start
            .into_iter()
            .chain(path.hops.iter().map(|hop| node(&hop.to, hop.edge.verb(path.direction))))
            .collect(),
        steps: path.hops.iter().map(|hop| step(hop, hop.edge.verb(path.direction))).collect(),
    }
}

fn step(hop: &Hop, verb: &str) -> Step {
    let (file, line) = match &hop.edge.evidence {
        Some(evidence) => (&evidence.file, evidence.line),
        None => (&hop.to.file_rel_path, hop.to.lines.start),
    };
    let doubt = match &hop.edge.reason {
        Some(reason) => format!(" ({reason})"),
        None if hop.edge.confidence < 1.0 => format!(" (confidence {:.2})", hop.edge.confidence),
        None => String::new(),
    };
    Step {
        message: format!("`{}` {verb} `{}`{doubt}", hop.from.label(), hop.to.label()),
        file: file.clone(),
        line,
        folded: false,
        window: [line.saturating_sub(CONTEXT_LINES), line + CONTEXT_LINES],
        columns: None,
    }
}

fn located(place: &Place) -> String {
    format!("{}:{}", place.file_rel_path, place.lines.start)
}
