//! Says in words what a cap left out.

use crate::Truncation;

/// `flags` are the caps that the command has a flag for.
pub(super) fn truncation(record: &Truncation, flags: &[&str]) -> String {
    let Truncation { scope, cap, limit, .. } = record;
    let what = match (scope.as_str(), cap.as_str()) {
        ("risk", _) => "risk flows",
        ("unresolvedCandidates", _) => "unresolved calls",
        (_, "maxImpacted" | "maxNodes") => "symbols",
        (_, "maxPaths" | "maxPathsPerImpacted") => "paths",
        (_, "maxCandidates") => "candidates",
        (_, "maxResults") => "matches",
        (_, "maxBytes" | "maxTokens") => "parts",
        _ => "edges",
    };
    let effect = match (record.observed, record.omitted) {
        _ if cap == "maxDepth" => "More lies beyond".to_owned(),
        (_, Some(omitted)) => format!("{omitted} more {what} are left out by"),
        _ => format!("More {what} are left out by"),
    };
    let setting = match scope.as_str() {
        "ranking" => format!("retrieval.graphRanking.{cap}"),
        _ if flags.contains(&cap.as_str()) => flag(cap),
        "graph" => format!("indexing.graph.caps.{cap}"),
        _ => format!("retrieval.graph.caps.{cap}"),
    };
    format!("{effect} {setting} {limit}.")
}

fn flag(cap: &str) -> String {
    let words = cap.chars().flat_map(|letter| letter.is_uppercase().then_some('-').into_iter().chain([letter]));
    format!("--{}", words.collect::<String>().to_lowercase())
}
