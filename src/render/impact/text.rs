//! An impact report for the terminal.

use super::{best_paths, caveats, exposure, headline, seed_name};
use crate::render::style::{CAUTION, DANGER, FAINT, PLACE, STRONG, counted, paint};
use crate::render::tree::{self, Forest};
use crate::{ChangeSummary, GroupBy, ImpactPath, ImpactReport, TouchedFlow};

const MAX_LISTED: usize = 10;

pub(crate) fn text(report: &ImpactReport) -> String {
    let request = &report.request;
    let shows_every_path = request.include_explain || request.output.group_by == GroupBy::None;
    let seeds = match report.seeds.as_slice() {
        _ if report.changes.is_some() => "This change".to_owned(),
        [seed] => paint(STRONG, seed_name(seed)),
        seeds => format!("This set of {}", counted(seeds.len(), "seed")),
    };
    let mut lines = vec![headline(report, &seeds)];
    lines.extend(exposure(report, |name| paint(STRONG, name)));
    lines.extend(report.changes.iter().flat_map(changed));
    lines.extend(match request.output.group_by {
        _ if shows_every_path => report.paths.iter().flat_map(one_path).collect(),
        GroupBy::File => by_file(report),
        _ => trees(report),
    });
    lines.extend(flows(&report.summary.risk));
    for selection in report.tests.iter().filter(|selection| selection.total_files > 0 && !report.seeds.is_empty()) {
        lines.extend([String::new()].into_iter().chain(crate::render::suggestions::brief(selection, MAX_LISTED)));
    }
    lines.extend(unresolved(report));
    let caveats = caveats(report, shows_every_path);
    lines.extend((!caveats.is_empty()).then(String::new));
    lines.extend(caveats.iter().map(|caveat| paint(CAUTION, caveat)));
    lines.join("\n")
}

fn changed(changes: &ChangeSummary) -> Vec<String> {
    let symbols = changes.symbols.iter().map(|symbol| {
        let place = &symbol.seed.place;
        let at = (place.chunk_kind != crate::ChunkKind::Module)
            .then(|| paint(PLACE, format!("  {}", tree::location(place))));
        format!("  {:<9} {}{}", symbol.change.as_str(), paint(STRONG, seed_name(&symbol.seed)), at.unwrap_or_default())
    });
    let uncovered =
        changes.uncovered.iter().map(|file| paint(CAUTION, format!("  uncovered {}: {}", file.file, file.reason)));
    let lines: Vec<_> = symbols.chain(uncovered).collect();
    (!lines.is_empty()).then(String::new).into_iter().chain(lines).collect()
}

/// Code before tests and then in order of file, since scores say little among the branches of one node.
fn trees(report: &ImpactReport) -> Vec<String> {
    let mut paths = best_paths(report);
    paths.sort_by_key(|path| {
        let place = &path.impacted.place;
        let is_import = place.chunk_kind == crate::ChunkKind::Module;
        (path.hops.len(), path.direction, path.impacted.is_test, is_import, &place.file_rel_path, place.lines.start)
    });
    let mut forest = Forest::default();
    paths.iter().for_each(|path| forest.add(&path.hops, path.direction));
    forest.lines()
}

fn by_file(report: &ImpactReport) -> Vec<String> {
    let mut paths = best_paths(report);
    let rank_of = |file: &String| report.groups.iter().position(|group| group.key == *file);
    paths.sort_by_cached_key(|path| (rank_of(&path.impacted.place.file_rel_path), path.impacted.place.lines.start));
    let mut lines = Vec::new();
    for paths in paths.chunk_by(|one, other| one.impacted.place.file_rel_path == other.impacted.place.file_rel_path) {
        lines.extend([String::new(), paint(PLACE, &paths[0].impacted.place.file_rel_path)]);
        for (path, last) in paths.iter().filter_map(|path| Some((path, path.hops.last()?))) {
            let place = &path.impacted.place;
            let site = last.edge.evidence.as_ref().filter(|site| site.file == place.file_rel_path);
            let verb = last.edge.verb(path.direction.reversed());
            let hops = if path.hops.len() > 1 { format!("  ({} hops)", path.hops.len()) } else { String::new() };
            lines.push(format!(
                "{}  {} {}",
                paint(FAINT, format!("{:>6}", site.map_or(place.lines.start, |site| site.line))),
                paint(STRONG, place.symbol()),
                paint(FAINT, format!("{verb} {}{hops}", last.from.label())),
            ));
        }
    }
    lines
}

fn one_path(path: &ImpactPath) -> Vec<String> {
    let mut lines = vec![String::new(), format!("{:.2}  {}", path.score, tree::heading(&path.impacted.place))];
    if path.why.explanation.is_empty() {
        lines.extend(path.hops.first().map(|hop| format!("      {}", paint(STRONG, hop.from.label()))));
        lines.extend(path.hops.iter().map(|hop| format!("      {}", tree::hop_line(hop, path.direction))));
    }
    for (position, sentence) in path.why.explanation.iter().enumerate() {
        lines.push(format!("      {}", crate::render::escape::terminal(sentence)));
        let excerpt = path.hops.get(position).and_then(|hop| hop.edge.evidence.as_ref()?.excerpt.as_deref());
        lines.extend(excerpt.map(|excerpt| paint(FAINT, format!("        {}", tree::shortened(excerpt)))));
    }
    lines
}

fn flows(flows: &[TouchedFlow]) -> Vec<String> {
    let flows: Vec<_> = flows.iter().filter(|flow| !flow.suppressed).collect();
    if flows.is_empty() {
        return Vec::new();
    }
    let mut lines =
        vec![String::new(), paint(STRONG, format!("{} through this code", counted(flows.len(), "risk flow")))];
    for flow in flows.iter().take(MAX_LISTED) {
        let ends = flow.source.iter().chain([&flow.sink]).map(|end| paint(PLACE, format!("{}:{}", end.file, end.line)));
        lines.push(format!(
            "  {} {}  {}  {}",
            paint(DANGER, format!("{:<8}", flow.severity.as_str())),
            paint(STRONG, &flow.category),
            ends.collect::<Vec<_>>().join(" → "),
            paint(FAINT, flow.short_id()),
        ));
    }
    if let more @ 1.. = flows.len().saturating_sub(MAX_LISTED) {
        lines.push(format!("  and {more} more, which --json lists"));
    }
    lines
}

fn unresolved(report: &ImpactReport) -> Vec<String> {
    let Some(sites) = report.unresolved_candidates.as_ref().filter(|sites| !sites.is_empty()) else {
        return Vec::new();
    };
    let mut lines = vec![String::new(), paint(STRONG, "Calls of the same name that could not be resolved")];
    lines.extend(sites.iter().map(|site| {
        let excerpt = site.excerpt.as_deref().map(|excerpt| paint(FAINT, format!("  {}", tree::shortened(excerpt))));
        format!("  {}{}", paint(PLACE, format!("{}:{}", site.file, site.line)), excerpt.unwrap_or_default())
    }));
    lines
}
