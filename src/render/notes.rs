//! Says in words what a cap left out.

use crate::Truncation;

pub(super) const CAP_FLAGS: &[&str] = &[
    "maxDepth",
    "maxFanoutPerNode",
    "maxNodes",
    "maxEdges",
    "maxPaths",
    "maxCandidates",
    "maxWorkUnits",
    "maxWallClockMs",
];

/// `flags` are the caps that the command has a flag for.
pub(super) fn truncation(record: &Truncation, flags: &[&str]) -> String {
    let Truncation { scope, cap, limit, .. } = record;
    let (one, many) = match (scope.as_str(), cap.as_str()) {
        ("risk", _) => ("risk flow", "risk flows"),
        ("unresolvedCandidates", _) => ("unresolved call", "unresolved calls"),
        (_, "maxImpacted" | "maxNodes") => ("symbol", "symbols"),
        (_, "maxPaths" | "maxPathsPerImpacted") => ("path", "paths"),
        (_, "maxCandidates") => ("candidate", "candidates"),
        (_, "maxResults") => ("match", "matches"),
        (_, "maxBytes" | "maxTokens") => ("part", "parts"),
        _ => ("edge", "edges"),
    };
    let effect = match record.omitted {
        _ if cap == "maxDepth" => "More lies beyond".to_owned(),
        _ if scope == "ranking" => "The last hits are not ranked by the graph, because of".to_owned(),
        Some(0) => "The seed is cut short by".to_owned(),
        Some(1) => format!("1 more {one} is left out by"),
        Some(omitted) => format!("{omitted} more {many} are left out by"),
        None => format!("More {many} are left out by"),
    };
    let setting = match scope.as_str() {
        "ranking" => format!("retrieval.graphRanking.{}", cap.replace("Work", "GraphWork")),
        "graph" => format!("indexing.graph.caps.{cap}"),
        _ if flags.contains(&cap.as_str()) => flag(cap),
        _ => format!("retrieval.graph.caps.{cap}"),
    };
    format!("{effect} {setting} {limit}.")
}

fn flag(cap: &str) -> String {
    let words = cap.chars().flat_map(|letter| letter.is_uppercase().then_some('-').into_iter().chain([letter]));
    format!("--{}", words.collect::<String>().to_lowercase())
}
