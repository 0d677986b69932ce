//! The text of `index build`, `index status` and `config show`.

use super::escape::terminal;
use super::style::{CAUTION, PLACE, paint};
use crate::config::ConfigReport;
use crate::pipeline::list_languages;
use crate::{BuildReport, FileCounts, Gaps, StatusReport};

/// A build names this many of its skipped and partial files, and a status all of them.
const FILES_NAMED_BY_A_BUILD: usize = 10;

pub(crate) fn build_text(report: &BuildReport) -> String {
    let FileCounts { parsed, reused, .. } = report.files;
    let milliseconds = report.timing_ms.total;
    let mut lines = vec![
        if report.reasons.is_empty() {
            format!("The index is up to date (checked in {milliseconds} ms).")
        } else {
            format!("Built the index in {milliseconds} ms, because {}.", report.reasons.join(" and "))
        },
        format!("Files:     {} ({parsed} parsed, {reused} reused)", file_counts(report.files)),
    ];
    lines.extend(gap_lines(&report.gaps, FILES_NAMED_BY_A_BUILD));
    lines.push(match report.findings {
        None => "Findings:  turned off; `pairofcleats config show` says why".to_owned(),
        Some(0) => "Findings:  0".to_owned(),
        Some(count) => format!("Findings:  {count}; `pairofcleats risk list` shows them"),
    });
    lines.push(format!("Artifacts: {}", report.build_dir.display()));
    lines.join("\n")
}

pub(crate) fn status_text(report: &StatusReport) -> String {
    let mut lines = vec![
        if report.fresh {
            "The index is fresh.".to_owned()
        } else {
            format!("The index is stale: {}. `pairofcleats index build` updates it.", report.reasons.join(" and "))
        },
        format!("Files:     {}", file_counts(report.files)),
    ];
    lines.extend(gap_lines(&report.gaps, usize::MAX));
    lines.push(format!("Signature: {}", report.index_signature));
    lines.push(format!("Artifacts: {}", report.build_dir.display()));
    lines.join("\n")
}

/// The text is itself a valid config file.
pub(crate) fn config_text(report: &ConfigReport) -> String {
    let mut lines = vec![match &report.config_file {
        Some(file) => format!("// From {file}, over the defaults."),
        None => "// The defaults, since there is no config file.".to_owned(),
    }];
    for (name, gate) in report.gating.named() {
        lines.push(match gate.reason {
            Some(reason) => format!("// {name}: off, because {reason}"),
            None => format!("// {name}: on"),
        });
    }
    lines.push(serde_json::to_string_pretty(&report.config).expect("settings were read from JSON"));
    lines.join("\n")
}

fn file_counts(FileCounts { total, partial, skipped, .. }: FileCounts) -> String {
    format!("{total} in all, {partial} partial, {skipped} skipped")
}

fn gap_lines(gaps: &Gaps, most: usize) -> Vec<String> {
    let files = [("skipped", &gaps.skipped_files), ("partial", &gaps.partial_files), ("unread", &gaps.unread_paths)]
        .into_iter()
        .flat_map(|(status, files)| files.iter().map(move |(file, reason)| (status, file, reason)))
        .map(|(status, file, reason)| {
            format!("  {}  {}: {}", paint(CAUTION, status), paint(PLACE, file), terminal(reason))
        });
    let mut lines: Vec<_> = files.collect();
    if let unnamed @ 1.. = lines.len().saturating_sub(most) {
        lines.truncate(most);
        lines.push(format!("  and {unnamed} more; `pairofcleats index status` lists them"));
    }
    if !gaps.unsupported.is_empty() {
        lines.push(format!("  not indexed, in other languages: {}", list_languages(&gaps.unsupported)));
    }
    lines
}
