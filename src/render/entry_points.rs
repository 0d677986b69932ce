//! The ways into the code, for people.

use super::escape::{code_cell, code_span, terminal};
use super::listing::{document, table_head, table_row};
use super::style::{CAUTION, FAINT, PLACE, STRONG, counted, paint};
use crate::{EntryPoint, EntryPointsReport};

/// Past this, one long path would push every handler off the screen.
const MAX_ALIGNED_WIDTH: usize = 60;

fn handler(entry_point: &EntryPoint) -> &str {
    entry_point.handler.as_deref().unwrap_or("outside code")
}

/// `code` marks text from the repo.
fn closing(report: &EntryPointsReport, code: fn(&str) -> String) -> (String, Vec<String>) {
    let by_kind = report.entry_points.chunk_by(|left, right| left.kind == right.kind);
    let counts: Vec<String> = by_kind.map(|same| format!("{} {}", same.len(), same[0].kind.as_str())).collect();
    let total = match report.entry_points.len() {
        0 => "No entry points.".to_owned(),
        count => format!("{}: {}.", counted(count, "entry point"), counts.join(", ")),
    };
    let unfound = report.coverage.iter().filter(|it| it.entry_points == 0).map(|it| {
        let effect = if it.is_gap { " A gate cannot pass until a rule describes its routes." } else { "" };
        format!("None was found for {}, which {} lists.{effect}", code(&it.framework), code(&it.manifest))
    });
    let unplaced = report.entry_points.iter().filter(|it| it.path.as_deref() == Some(EntryPoint::UNKNOWN_PATH)).count();
    let unplaced = (unplaced > 0)
        .then(|| format!("The path of {} is not known, and is shown as `?`.", counted(unplaced, "route")));
    (total, unplaced.into_iter().chain(unfound).collect())
}

pub(crate) fn text(report: &EntryPointsReport) -> String {
    let widths = report.entry_points.iter().map(|it| it.title().chars().count());
    let width = widths.filter(|&it| it <= MAX_ALIGNED_WIDTH).max().unwrap_or_default();
    let mut lines = Vec::new();
    for it in &report.entry_points {
        let (title, place) = (
            paint(STRONG, format_args!("{:<width$}", it.title())),
            paint(PLACE, format_args!("{}:{}", it.file, it.line)),
        );
        let own = handler(it).strip_prefix(&format!("{}#", it.file)).unwrap_or(handler(it));
        lines.push(format!("{title}  {}  {place}", terminal(own)));
        let details = [("behind", &it.middleware), ("not constant:", &it.unknown_parts)];
        let details = details.into_iter().filter(|(_, items)| !items.is_empty());
        lines.extend(details.map(|(word, items)| paint(FAINT, format_args!("    {word} {}", items.join(", ")))));
    }
    let (total, cautions) = closing(report, str::to_owned);
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(paint(STRONG, total));
    lines.extend(cautions.iter().map(|it| paint(CAUTION, it)));
    lines.join("\n")
}

pub(crate) fn markdown(report: &EntryPointsReport) -> String {
    let row = |it: &EntryPoint| {
        let middleware: Vec<String> = it.middleware.iter().map(|it| code_cell(it)).collect();
        table_row(&[
            code_cell(&it.title()),
            code_cell(handler(it)),
            middleware.join(", "),
            code_cell(&format!("{}:{}", it.file, it.line)),
        ])
    };
    let head =
        (!report.entry_points.is_empty()).then(|| table_head(&["Entry point", "Handler", "Behind", "Declared at"]));
    let table: Vec<String> = head.into_iter().chain(report.entry_points.iter().map(row)).collect();
    let (total, cautions) = closing(report, code_span);
    document([table.join("\n"), total].into_iter().chain(cautions))
}
