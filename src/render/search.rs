//! The hits of a search, for people.

use super::escape::{code_cell, code_span, terminal};
use super::listing::{document, remarks, table_head, table_row};
use super::style::{CAUTION, FAINT, PLACE, STRONG, counted, paint};
use super::{notes, tree};
use crate::{SearchHit, SearchReport};

fn caveats(report: &SearchReport) -> Vec<String> {
    report.truncation.iter().map(|record| notes::truncation(record, &["maxResults"])).collect()
}

fn location(hit: &SearchHit) -> String {
    format!("{}:{}", hit.place.file_rel_path, hit.line)
}

fn explanation(hit: &SearchHit) -> Option<String> {
    let terms = hit.explain?;
    let graph = terms.graph.map(|signals| {
        let (dependents, hits) = (counted(signals.dependents, "dependent"), counted(signals.linked_hits, "hit"));
        format!(" + graph {:.3} ({dependents}, {hits} among them)", signals.boost)
    });
    Some(format!(
        "score {:.3} = {} match {:.3}{}",
        hit.score,
        hit.matched.as_str(),
        terms.text,
        graph.unwrap_or_default()
    ))
}

pub(crate) fn text(report: &SearchReport) -> String {
    let mut lines = Vec::new();
    for hit in &report.hits {
        let (name, kind) = (paint(STRONG, hit.place.label()), paint(FAINT, hit.place.chunk_kind));
        lines.push(format!("{name}  {kind}  {}", paint(PLACE, location(hit))));
        let details = hit.excerpt.as_deref().map(tree::shortened).into_iter().chain(explanation(hit));
        lines.extend(details.map(|detail| paint(FAINT, format!("    {detail}"))));
    }
    if report.hits.is_empty() && report.truncation.is_empty() {
        lines.push(format!("No symbol matches `{}`.", terminal(&report.query)));
    }
    lines.extend(caveats(report).iter().map(|caveat| paint(CAUTION, caveat)));
    lines.join("\n")
}

pub(crate) fn markdown(report: &SearchReport) -> String {
    let row = |hit: &SearchHit| {
        let matched = explanation(hit).unwrap_or_else(|| hit.matched.as_str().to_owned());
        table_row(&[code_cell(&hit.place.symbol_id), hit.place.chunk_kind.to_string(), hit.line.to_string(), matched])
    };
    let head = match report.hits.is_empty() {
        true => format!("No symbol matches {}.", code_span(&report.query)),
        false => table_head(&["Symbol", "Kind", "Line", "Match"]),
    };
    document([
        [head].into_iter().chain(report.hits.iter().map(row)).collect::<Vec<_>>().join("\n"),
        remarks(&caveats(report)),
    ])
}
