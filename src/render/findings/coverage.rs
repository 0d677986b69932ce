//! Says what a report did not look at. Each format gives the function that keeps the repo's text inert in it.

use std::collections::BTreeSet;

use super::listed;
use crate::pipeline::list_languages;
use crate::{Acceptance, FindingsReport};

/// How many of a setting's values a sentence names. JSON has them all.
const VALUES_NAMED: usize = 20;

/// Each path that was not fully analysed, with its status and the reason. Those that fail a gate come first.
pub(super) fn gaps(report: &FindingsReport) -> impl Iterator<Item = (&'static str, &String, &String)> {
    let files = [("skipped", &report.skipped_files), ("partial", &report.partial_files)];
    let counted = report.gaps.iter().map(move |gap| {
        let status = files.iter().find(|(_, files)| files.contains_key(&gap.path));
        (status.map_or("unread", |&(status, _)| status), &gap.path, &gap.reason)
    });
    let named: BTreeSet<&String> = report.gaps.iter().map(|gap| &gap.path).collect();
    let all = files.into_iter().flat_map(|(status, files)| files.iter().map(move |(file, why)| (status, file, why)));
    counted.chain(all.filter(move |(_, file, _)| !named.contains(file)))
}

/// The sentence before [`Acceptance::line`].
pub(crate) fn how_to_accept(acceptance: &Acceptance, quote: impl Fn(&str) -> String) -> String {
    let Acceptance { config_file, placement, .. } = acceptance;
    format!("To accept the gaps and leave that code unchecked, put this in {}, {placement}:", quote(config_file))
}

/// A sentence for each setting that can hide a finding, and for the libraries and languages left out.
pub(super) fn left_out(report: &FindingsReport, quote: impl Fn(&str) -> String) -> Vec<String> {
    let config = quote(report.config_file.as_deref().unwrap_or_default());
    let sentences = report.narrowed_by.iter().map(|narrowing| {
        let named = narrowing.values.iter().take(VALUES_NAMED).map(|value| quote(value)).collect();
        let values = listed(named, narrowing.values.len().saturating_sub(VALUES_NAMED)).unwrap_or_default();
        let place = if narrowing.is_from_config() { format!("In the config {config}, ") } else { "A ".to_owned() };
        format!("{place}`{}` {} {values}.", narrowing.setting, narrowing.effect)
    });
    let languages = (!report.unsupported.is_empty())
        .then(|| format!("Not analysed, in other languages: {}.", list_languages(&report.unsupported)));
    let vendored = report.vendored_scripts.iter().take(VALUES_NAMED).map(|path| quote(path)).collect();
    let vendored = listed(vendored, report.vendored_scripts.len().saturating_sub(VALUES_NAMED))
        .map(|paths| format!("Taken for copies of libraries, whose own input is not followed: {paths}."));
    sentences.chain(vendored).chain(languages).collect()
}

/// For a format in which all text is plain.
pub(super) fn plain_notes(report: &FindingsReport) -> Vec<String> {
    let accept = report.accept_gaps.iter().map(|it| format!("{} {}", how_to_accept(it, str::to_owned), it.line));
    accept.chain(left_out(report, str::to_owned)).collect()
}
