//! What `find` found, for people.

use super::escape::{code_cell, code_span, terminal};
use super::listing::{document, table_head, table_row};
use super::style::{CAUTION, FAINT, PLACE, STRONG, counted, paint};
use super::tree;
use crate::{ChunkKind, Direction, Extent, FindKind, FindReport, FindResult, Relation, Resolution};

const MAX_LISTED_SITES: usize = 5;

/// `code` marks text from the repo.
fn headline(report: &FindReport, code: fn(&str) -> String) -> String {
    let seeds = match report.seeds.as_slice() {
        [seed] if seed.kind == Extent::File => code(&seed.place.file_rel_path),
        [seed] => code(seed.place.label()),
        seeds => counted(seeds.len(), "seed"),
    };
    let (noun, tie) = match report.what {
        FindKind::Callers => ("caller", format!(" of {seeds}")),
        FindKind::Callees => ("callee", format!(" of {seeds}")),
        FindKind::Implementations => ("implementation", format!(" of {seeds}")),
        FindKind::Outline => ("definition", format!(" in {seeds}")),
        FindKind::Path => ("shortest chain", format!(" of calls from {seeds}")),
        FindKind::Unused => ("unused item", String::new()),
    };
    if report.total == 0 { format!("No {noun}s{tie}.") } else { format!("{}{tie}.", counted(report.total, noun)) }
}

/// Says which part of a list is shown, unless all of it is.
pub(crate) fn window(offset: usize, shown: usize, total: usize) -> Option<String> {
    let end = offset + shown;
    let next = if end < total { format!(" The next offset is {end}.") } else { String::new() };
    match shown {
        _ if shown == total => None,
        0 => Some(format!("None of the {total} is shown at offset {offset}.")),
        _ => Some(format!("These are {} to {end} of {total}.{next}", offset + 1)),
    }
}

fn closing(report: &FindReport) -> impl Iterator<Item = String> {
    window(report.offset as usize, report.results.len(), report.total).into_iter().chain(report.notes.clone())
}

fn lines_of(result: &FindResult) -> String {
    let lines: Vec<String> = result.sites.iter().take(MAX_LISTED_SITES).map(|site| site.line.to_string()).collect();
    lines.join(",") + if result.sites.len() > MAX_LISTED_SITES { ",…" } else { "" }
}

/// A caller is shown at its calls, and anything else at its name.
fn location(what: FindKind, result: &FindResult) -> String {
    match what {
        FindKind::Callers if !result.sites.is_empty() => format!("{}:{}", result.place.file_rel_path, lines_of(result)),
        _ => format!("{}:{}", result.place.file_rel_path, result.line),
    }
}

fn remarks(what: FindKind, result: &FindResult) -> String {
    let relation = match result.relation {
        Relation::Use => Some("no call".to_owned()),
        Relation::Dispatch => Some("by dispatch".to_owned()),
        Relation::Request => Some("by request".to_owned()),
        Relation::UnusedFile => Some("file".to_owned()),
        Relation::UnusedExport => Some("export, used only in its file".to_owned()),
        Relation::Subtype | Relation::Definition | Relation::UnusedSymbol => Some(result.place.chunk_kind.to_string()),
        Relation::Call | Relation::Override | Relation::Chain => None,
    };
    let sites = (what == FindKind::Callees).then(|| format!("at line {}", lines_of(result)));
    let doubt = (result.status != Resolution::Resolved).then(|| result.status.to_string());
    let all = sites.into_iter().chain(relation).chain(doubt).chain(result.is_test.then(|| "test".to_owned()));
    all.collect::<Vec<_>>().join(", ")
}

fn outline(results: &[FindResult]) -> Vec<String> {
    let mut lines = Vec::new();
    for in_file in results.chunk_by(|one, other| one.place.file_rel_path == other.place.file_rel_path) {
        lines.extend([String::new(), paint(PLACE, &in_file[0].place.file_rel_path)]);
        lines.extend(in_file.iter().map(|result| {
            let extent = format!("{}-{}", result.place.lines.start, result.place.lines.end);
            let head = result.excerpt.as_deref().map_or_else(|| result.place.symbol().to_owned(), tree::shortened);
            let indent = "  ".repeat(result.depth.unwrap_or_default() as usize);
            format!("  {} {indent}{}", paint(FAINT, format!("{extent:<9}")), terminal(&head))
        }));
    }
    lines
}

pub(crate) fn text(report: &FindReport) -> String {
    let row = |result: &FindResult| {
        let name = if result.place.chunk_kind == ChunkKind::Module { "<module>" } else { result.place.symbol() };
        let (place, remarks) = (paint(PLACE, location(report.what, result)), remarks(report.what, result));
        let remarks = if remarks.is_empty() { remarks } else { paint(FAINT, format!("  ({remarks})")) };
        format!("  {}  {place}{remarks}", paint(STRONG, name))
    };
    let chain = |result: &FindResult| {
        let start = result.hops.first().map(|hop| tree::heading(&hop.from));
        let hops = result.hops.iter().map(|hop| format!("  {}", tree::hop_line(hop, Direction::Upstream)));
        [String::new()].into_iter().chain(start).chain(hops).collect::<Vec<_>>()
    };
    let mut lines = vec![headline(report, terminal)];
    match report.what {
        FindKind::Outline => lines.extend(outline(&report.results)),
        FindKind::Path => lines.extend(report.results.iter().flat_map(chain)),
        _ => lines.extend(report.results.iter().map(row)),
    }
    lines.extend(closing(report).map(|line| paint(CAUTION, line)));
    lines.join("\n")
}

pub(crate) fn markdown(report: &FindReport) -> String {
    let row = |result: &FindResult| {
        let before = result.hops.iter().map(|hop| &hop.from);
        let names: Vec<String> = before.chain([&result.place]).map(|place| code_cell(place.label())).collect();
        table_row(&[names.join(" → "), code_cell(&location(report.what, result)), remarks(report.what, result)])
    };
    let head = (!report.results.is_empty()).then(|| table_head(&["Symbol", "At", "Remarks"]));
    let table: Vec<String> = head.into_iter().chain(report.results.iter().map(row)).collect();
    // A note may name a folder of the repo.
    let closing = closing(report).map(|line| code_span(&line));
    document([headline(report, code_span), table.join("\n")].into_iter().chain(closing))
}
