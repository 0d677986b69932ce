//! Cycles and breaches, for people.

use super::escape::{code_cell, code_span};
use super::listing::{bounded, document, table_head, table_row};
use super::style::{CAUTION, DANGER, FAINT, PLACE, STRONG, counted, paint};
use crate::{ArchitectureReport, Breach, Cycle, ImportKind, ModuleImport};

const MAX_ROWS: usize = 50;

fn new_breaches(report: &ArchitectureReport) -> Vec<&Breach> {
    report.breaches.iter().filter(|breach| breach.is_new).collect()
}

fn listed_cycles(report: &ArchitectureReport, all_kinds: bool) -> impl Iterator<Item = &Cycle> {
    report.cycles.iter().filter(move |cycle| cycle.is_new && (all_kinds || cycle.kind == ImportKind::Static))
}

fn remark(kind: ImportKind) -> &'static str {
    match kind {
        ImportKind::TypeOnly => " (type-only)",
        ImportKind::Deferred => " (deferred)",
        _ => "",
    }
}

fn title(cycle: &Cycle) -> String {
    let one_way = if cycle.example.len() < cycle.members.len() { ", of which one way round is" } else { "" };
    format!("A cycle{} among {}{one_way}:", remark(cycle.kind), counted(cycle.members.len(), "module"))
}

fn closing(report: &ArchitectureReport, all_kinds: bool) -> Vec<String> {
    let new = |kind| report.cycles.iter().filter(|cycle| cycle.is_new && cycle.kind == kind).count();
    let breaches = match (report.rules, new_breaches(report).len()) {
        (0, _) => "architecture.rules has no rules".to_owned(),
        (rules, 1) => format!("1 breach of {}", counted(rules, "rule")),
        (rules, count) => format!("{count} breaches of {}", counted(rules, "rule")),
    };
    let cycles = new(ImportKind::Static);
    let verdict = match report.allow_cycles {
        _ if cycles == 0 => "",
        true => ", which architecture.allowCycles allows",
        false => ", which architecture.allowCycles forbids",
    };
    let mut lines = vec![format!("{breaches}; {}{verdict}.", counted(cycles, "import cycle"))];
    let (deferred, for_types) = (new(ImportKind::Deferred), new(ImportKind::TypeOnly));
    if deferred + for_types > 0 {
        let hint = if all_kinds { "" } else { " --all-cycles lists them." };
        lines.push(format!(
            "Cycles that never fail: {deferred} through deferred imports, {for_types} through type-only imports.{hint}"
        ));
    }
    let accepted =
        report.breaches.iter().filter(|it| !it.is_new).count() + report.cycles.iter().filter(|it| !it.is_new).count();
    lines.extend((accepted > 0).then(|| format!("The baseline accepts {accepted} more.")));
    let remedy = "The check is incomplete, so it cannot pass. Mend these, or leave files out with indexing.exclude:";
    lines.extend((!report.incomplete.is_empty()).then(|| remedy.to_owned()));
    lines
}

/// `all_kinds` also lists the cycles that only a deferred or type-only import closes.
pub(crate) fn text(report: &ArchitectureReport, all_kinds: bool) -> String {
    let line = |import: &ModuleImport| {
        let site = paint(PLACE, format!("{}:{}", import.file, import.line));
        format!("  {site} imports {}{}", paint(STRONG, &import.to), paint(FAINT, remark(import.kind)))
    };
    let mut lines = Vec::new();
    for breaches in new_breaches(report).chunk_by(|one, other| one.rule == other.rule) {
        lines.push(paint(DANGER, &breaches[0].reason));
        lines.extend(breaches.iter().map(|breach| line(&breach.import)).chain([String::new()]));
    }
    for cycle in listed_cycles(report, all_kinds) {
        lines.push(paint(CAUTION, title(cycle)));
        lines.extend(cycle.example.iter().map(line).chain([String::new()]));
    }
    lines.extend(closing(report, all_kinds));
    lines.extend(report.incomplete.iter().map(|reason| paint(CAUTION, format!("  {reason}"))));
    lines.join("\n")
}

pub(crate) fn markdown(report: &ArchitectureReport, all_kinds: bool) -> String {
    let row = |Breach { import, reason, .. }: &Breach| {
        let site = code_cell(&format!("{}:{}", import.file, import.line));
        table_row(&[site, code_cell(&import.to) + remark(import.kind), code_cell(reason)])
    };
    let breaches = new_breaches(report);
    let head = (!breaches.is_empty()).then(|| table_head(&["At", "Imports", "Rule"]));
    let item = |cycle: &Cycle| {
        let way = cycle.example.iter().take(1).map(|it| &it.from).chain(cycle.example.iter().map(|it| &it.to));
        format!("- {} {}", title(cycle), way.map(|module| code_span(module)).collect::<Vec<_>>().join(" → "))
    };
    document([
        closing(report, all_kinds).join(" "),
        bounded(report.incomplete.iter().map(|reason| format!("- {}", code_span(reason))), MAX_ROWS),
        bounded(head.into_iter().chain(breaches.into_iter().map(row)), MAX_ROWS),
        bounded(listed_cycles(report, all_kinds).map(item), MAX_ROWS),
    ])
}
