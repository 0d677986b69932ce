//! An impact report as a pull-request comment.

use super::{best_paths, caveats, exposure, headline, seed_name};
use crate::render::escape::{code_cell, code_span};
use crate::render::listing::{bounded, document, remarks, table_head, table_row};
use crate::render::picture::{Picture, mermaid_block};
use crate::render::style::counted;
use crate::render::{suggestions, tree};
use crate::{ChangeSummary, ChunkKind, Direction, Extent, ImpactPath, ImpactReport, TouchedFlow};

const MAX_ROWS: usize = 30;
/// More are not readable at a comment's width.
const MAX_DRAWN_EDGES: usize = 12;

pub(crate) fn markdown(report: &ImpactReport) -> String {
    let mut paths = best_paths(report);
    paths.sort_by_key(|path| (path.impacted.is_test, path.impacted.kind == Extent::File));
    let seeds = match (&report.changes, report.seeds.as_slice()) {
        (Some(_), _) => "This change".to_owned(),
        (None, [seed]) => code_span(&tree::shortened(seed_name(seed))),
        (None, seeds) => format!("This set of {}", counted(seeds.len(), "seed")),
    };
    let flow_count = report.summary.risk.iter().filter(|flow| !flow.suppressed).count();
    let mut lead = exposure(report, code_span);
    lead.extend((flow_count > 0).then(|| format!("It touches {}.", counted(flow_count, "risk flow"))));
    let missing = &report.summary.may_be_missing;
    lead.extend((!missing.is_empty()).then(|| format!("What may be missing: {}.", missing.join("; "))));
    lead.extend(report.tests.iter().flat_map(suggestions::verdict));
    document([
        format!("## Impact\n\n{}", headline(report, &seeds)),
        remarks(&lead),
        report.changes.as_ref().map(changed).unwrap_or_default(),
        entry_points(report),
        reached(&paths),
        flows(&report.summary.risk),
        folded("Tests to run", report.tests.as_ref().map(suggestions::details).unwrap_or_default()),
        graph(&paths),
        folded("Limits of this answer", remarks(&caveats(report, false))),
    ])
}

fn folded(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("<details><summary>{title}</summary>\n\n{body}\n\n</details>") }
}

fn entry_points(report: &ImpactReport) -> String {
    let row = |entry: &crate::EntryPoint| {
        table_row(&[code_cell(&entry.title()), code_cell(&format!("{}:{}", entry.file, entry.line))])
    };
    let rows = bounded(report.entry_points.iter().map(row), MAX_ROWS);
    if rows.is_empty() {
        return rows;
    }
    folded("Entry points", format!("{}\n{rows}", table_head(&["Entry point", "Where"])))
}

fn changed(changes: &ChangeSummary) -> String {
    let symbols = changes.symbols.iter().map(|symbol| {
        let at = (symbol.seed.place.chunk_kind != ChunkKind::Module)
            .then(|| format!(" at {}", code_span(&tree::location(&symbol.seed.place))));
        format!("- {} {}{}", symbol.change.as_str(), code_span(seed_name(&symbol.seed)), at.unwrap_or_default())
    });
    let uncovered =
        changes.uncovered.iter().map(|file| format!("- {}: {}", code_span(&file.file), code_span(&file.reason)));
    let (symbols, uncovered) = (bounded(symbols, MAX_ROWS), bounded(uncovered, MAX_ROWS));
    document([folded("What changed", symbols), folded("Changed, but not covered by the index", uncovered)])
        .trim()
        .to_owned()
}

fn reached(paths: &[&ImpactPath]) -> String {
    if paths.is_empty() {
        return String::new();
    }
    let rows = paths.iter().filter_map(|path| {
        let (last, place) = (path.hops.last()?, &path.impacted.place);
        let site = last.edge.evidence.as_ref().map(|site| format!("{}:{}", site.file, site.line));
        Some(table_row(&[
            code_cell(place.label()),
            format!("{} {}", last.edge.verb(path.direction.reversed()), code_cell(last.from.label())),
            code_cell(&site.unwrap_or_else(|| tree::location(place))),
            path.hops.len().to_string(),
        ]))
    });
    folded(
        "What it reaches",
        format!("{}\n{}", table_head(&["Symbol", "How", "Where", "Hops"]), bounded(rows, MAX_ROWS)),
    )
}

fn flows(flows: &[TouchedFlow]) -> String {
    let row = |flow: &TouchedFlow| {
        let [source, sink] = [flow.source.as_ref(), Some(&flow.sink)]
            .map(|end| end.map(|end| code_cell(&format!("{}:{}", end.file, end.line))));
        let source = source.unwrap_or_else(|| "the same function".to_owned());
        let (severity, category) = (flow.severity.as_str().to_owned(), code_cell(&flow.category));
        table_row(&[severity, category, source, sink.unwrap_or_default(), code_cell(flow.short_id())])
    };
    let rows = bounded(flows.iter().filter(|flow| !flow.suppressed).map(row), MAX_ROWS);
    if rows.is_empty() {
        return rows;
    }
    folded(
        "Risk flows it touches",
        format!("{}\n{rows}", table_head(&["Severity", "Category", "Source", "Sink", "Flow"])),
    )
}

fn picture<'a>(paths: &[&'a ImpactPath]) -> Picture<'a> {
    let mut picture = Picture::default();
    for path in paths {
        for (position, hop) in path.hops.iter().enumerate() {
            picture.add_node(&hop.from, position == 0);
            picture.add_node(&hop.to, false);
            let (from, to) =
                if path.direction == Direction::Upstream { (&hop.from, &hop.to) } else { (&hop.to, &hop.from) };
            picture.add_edge(&from.symbol_id, &to.symbol_id, &hop.edge);
        }
    }
    picture
}

fn graph(paths: &[&ImpactPath]) -> String {
    if paths.is_empty() { String::new() } else { folded("Graph", mermaid_block(&picture(paths), MAX_DRAWN_EDGES)) }
}
