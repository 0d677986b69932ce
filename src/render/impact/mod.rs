//! An impact report for people.

mod html;
mod markdown;
mod text;

use rustc_hash::FxHashSet;

use super::notes;
use super::style::counted;
use crate::{Direction, Extent, ImpactPath, ImpactReport, ResolvedSeed};

pub(crate) use html::html;
pub(crate) use markdown::markdown;
pub(crate) use text::text;

const FLAGS: &[&str] = &["maxDepth", "maxImpacted", "maxPaths", "maxPathsPerImpacted"];

/// One for each impacted chunk, best first.
fn best_paths(report: &ImpactReport) -> Vec<&ImpactPath> {
    let mut seen = FxHashSet::default();
    report.paths.iter().filter(|path| seen.insert(&path.impacted.place.symbol_id)).collect()
}

fn seed_name(seed: &ResolvedSeed) -> &str {
    if seed.kind == Extent::File { &seed.place.file_rel_path } else { seed.place.label() }
}

/// The answer in one sentence, given what to call the seeds.
fn headline(report: &ImpactReport, seeds: &str) -> String {
    let summary = &report.summary;
    let depth = report.request.max_depth.unwrap_or_default() as usize;
    let (verb, nothing) = match report.request.direction {
        Direction::Downstream => ("reaches", format!("{seeds} has no known dependents.")),
        Direction::Upstream => ("depends on", format!("{seeds} is not known to depend on anything in the repo.")),
        Direction::Both => ("is linked to", format!("{seeds} has no known links.")),
    };
    if let Some(changes) = report.changes.as_ref().filter(|_| report.seeds.is_empty()) {
        return if changes.files == 0 { "Nothing changed." } else { "This change touches no indexed code." }.to_owned();
    }
    if summary.impacted_symbols == 0 && report.truncation.is_empty() {
        return nothing;
    }
    let (symbols, files) = (counted(summary.impacted_symbols, "symbol"), counted(summary.impacted_files, "file"));
    let at_least = if summary.is_lower_bound { "at least " } else { "" };
    let mut details = vec![format!("within {}", counted(depth, "hop"))];
    details.extend(
        (summary.direct_symbols < summary.impacted_symbols).then(|| format!("{} directly", summary.direct_symbols)),
    );
    details.extend((summary.test_symbols > 0).then(|| format!("{} in tests", summary.test_symbols)));
    format!("{seeds} {verb} {at_least}{symbols} in {files} ({}).", details.join(", "))
}

/// The first entry points and packages, a sentence for each kind. `code` marks text from the repo.
fn exposure(report: &ImpactReport, code: impl Fn(&str) -> String) -> Vec<String> {
    const MAX_NAMED: usize = 6;
    let sentence = |names: Vec<String>, total: usize, noun: &str| {
        let named = names.iter().take(MAX_NAMED).map(|name| code(&super::tree::shortened(name)));
        let more = (total > MAX_NAMED).then(|| format!("and {} more", total - MAX_NAMED));
        format!("{}: {}", counted(total, noun), Vec::from_iter(named.chain(more)).join(", "))
    };
    let (titles, total) = (report.entry_points.iter().map(|entry| entry.title()), report.summary.entry_points);
    let entries = (total > 0).then(|| sentence(titles.collect(), total, "entry point"));
    let is_telling = report.packages.iter().any(|package| package != ".");
    let packages = is_telling.then(|| sentence(report.packages.clone(), report.packages.len(), "package"));
    entries.into_iter().chain(packages).collect()
}

/// What keeps the answer from being whole. `shows_every_path` is false where each chunk has only its best.
fn caveats(report: &ImpactReport, shows_every_path: bool) -> Vec<String> {
    let (summary, dropped) = (&report.summary, report.stats.dropped_edges);
    let has_room_for_all = summary.reported_symbols
        >= summary.impacted_symbols.min(report.request.max_impacted.unwrap_or_default() as usize);
    let is_felt = |record: &&crate::Truncation| match (record.scope.as_str(), record.cap.as_str()) {
        ("impact", "maxPathsPerImpacted") => shows_every_path,
        ("impact", "maxPaths") => shows_every_path || !has_room_for_all,
        _ => true,
    };
    let mut caveats: Vec<_> =
        report.truncation.iter().filter(is_felt).map(|record| notes::truncation(record, FLAGS)).collect();
    let namesakes = summary.unresolved_calls + summary.ambiguous_calls;
    if namesakes > 0 && report.unresolved_candidates.is_none() && report.request.direction != Direction::Upstream {
        let has_field = report.seeds.iter().any(|seed| seed.place.chunk_kind == crate::ChunkKind::Field);
        let calls = counted(namesakes, if has_field { "use" } else { "call" });
        caveats.push(format!(
            "{calls} of the same name could not be resolved; --include-unresolved-candidates lists them."
        ));
    }
    if dropped.ambiguous > 0 {
        let edges = counted(dropped.ambiguous as usize, "ambiguous edge");
        caveats.push(format!("The walk passed over {edges}; --loose follows them."));
    }
    if dropped.unresolved > 0 && report.request.direction == Direction::Upstream {
        caveats.push(format!("The walk met {} with no known target.", counted(dropped.unresolved as usize, "site")));
    }
    if !summary.unread_files.is_empty() {
        let files = counted(summary.unread_files.len(), "source file");
        caveats.push(format!(
            "The index lacks all or part of {files} with a seed's name; `pairofcleats index status` says why."
        ));
    }
    caveats
}
