//! Measures one repo's graph, and neighbourhoods in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::results::*;
use super::statistics::{Percentiles, component_sizes, sample, share};
use crate::graph::{Caps, ChunkKind, EdgeType, Graph, NodeId, Resolution};
use crate::{Index, NeighborhoodRequest, Result, Seed};

const TOP_DEGREE_SEEDS: usize = 10;
const ENTRYPOINT_SEEDS: usize = 10;
/// The names of functions, and the stems of files, where programs usually start.
const ENTRYPOINTS: &[&str] = &["main", "__main__", "index", "app", "cli", "server", "manage", "lib"];

pub(super) fn graph_stats(graph: &Graph) -> Result<BTreeMap<String, GraphStats>> {
    let mut pairs = BTreeMap::<EdgeType, Vec<(u32, u32)>>::new();
    for node in graph.node_ids() {
        for edge in graph.outgoing(node)?.iter().filter(|edge| edge.resolution == Resolution::Resolved) {
            let pair = match edge.kind.edge_type() {
                EdgeType::Import => (graph.node(node)?.file.0, graph.node(edge.other)?.file.0),
                _ => (node.0, edge.other.0),
            };
            pairs.entry(edge.kind.edge_type()).or_default().push(pair);
        }
    }
    let stats = [EdgeType::Call, EdgeType::Import, EdgeType::Usage].map(|edge_type| {
        (format!("{edge_type}Graph"), stats_of(graph.node_ids().len(), pairs.remove(&edge_type).unwrap_or_default()))
    });
    Ok(stats.into())
}

fn stats_of(nodes: usize, mut edges: Vec<(u32, u32)>) -> GraphStats {
    edges.sort_unstable();
    edges.dedup();
    let mut degrees = vec![(0, 0); nodes];
    for &(from, to) in &edges {
        degrees[to as usize].0 += 1;
        degrees[from as usize].1 += 1;
    }
    degrees.retain(|&degree| degree != (0, 0));
    let mut cycles = component_sizes(nodes, &edges);
    cycles.retain(|&size| size > 1);
    GraphStats {
        nodes: degrees.len() as u64,
        edges: edges.len() as u64,
        degree: degrees.iter().map(|(incoming, outgoing)| incoming + outgoing).collect(),
        in_degree: degrees.iter().map(|degree| degree.0).collect(),
        out_degree: degrees.iter().map(|degree| degree.1).collect(),
        scc: Components {
            count: cycles.len(),
            nodes: cycles.iter().sum(),
            largest: cycles.iter().copied().max().unwrap_or(0),
        },
    }
}

/// `symbolId`s outside the tests, in files of the language.
pub(super) fn choose_seeds(graph: &Graph, language: &str, count: usize, seed: u64) -> Result<Vec<(Choice, String)>> {
    let (mut symbols, mut entrypoints) = (Vec::<(Reverse<usize>, NodeId)>::new(), Vec::new());
    for file in graph.file_ids() {
        let (row, path) = (graph.file(file)?, graph.path(file)?);
        let is_measured = !row.is_test && graph.name(row.language_id)? == language;
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path);
        for id in graph.nodes_in(file)?.filter(|_| is_measured) {
            let node = graph.node(id)?;
            let starts = if node.kind == ChunkKind::Module {
                ENTRYPOINTS.contains(&stem)
            } else {
                graph.name(node.name)? == "main"
            };
            entrypoints.extend(starts.then_some((path.matches('/').count(), id)));
            if node.kind != ChunkKind::Module {
                symbols.push((Reverse(graph.in_degree(id)? + graph.outgoing(id)?.len()), id));
            }
        }
    }
    symbols.sort_unstable();
    entrypoints.sort_unstable();
    let by_degree = symbols.iter().map(|&(_, id)| graph.symbol_id(id)).collect::<Result<Vec<_>>>()?;
    let mut seeds: Vec<_> = by_degree.iter().take(TOP_DEGREE_SEEDS).map(|id| (Choice::TopDegree, id.clone())).collect();
    for &(_, id) in entrypoints.iter().take(ENTRYPOINT_SEEDS) {
        seeds.push((Choice::Entrypoint, graph.symbol_id(id)?));
    }
    seeds.extend(sample(by_degree, count, seed).into_iter().map(|id| (Choice::Random, id)));
    Ok(seeds)
}

/// Runs the query that `graph-context` does.
pub(super) fn expand(index: &Index, (chosen_as, seed): &(Choice, String), caps: Caps) -> Result<Expansion> {
    let started = Instant::now();
    let report = index.neighborhood(&NeighborhoodRequest {
        caps,
        ..NeighborhoodRequest::new([Seed::Symbol { symbol_id: seed.clone() }])
    })?;
    let ms = index.clock().elapsed_ms(started);
    let max_depth = caps.max_depth.unwrap_or_default();
    let expanded = report.nodes.iter().filter(|node| node.distance < max_depth);
    let mut degrees: FxHashMap<&String, [u64; 2]> = expanded.map(|node| (&node.place.symbol_id, [0, 0])).collect();
    for (way, end) in report.edges.iter().flat_map(|edge| [(0, &edge.from_id), (1, &edge.to_id)]) {
        degrees.entry(end).and_modify(|degree| degree[way] += 1);
    }
    let cuts = report.truncation.iter().filter(|record| record.scope != "graph" && record.cap != "maxDepth");
    Ok(Expansion {
        seed: seed.clone(),
        chosen_as: *chosen_as,
        max_depth,
        nodes: report.nodes.len() as u64,
        edges: report.edges.len() as u64,
        fanout: degrees.values().flatten().copied().max().unwrap_or(0),
        bytes: serde_json::to_vec(&report).map_or(0, |json| json.len() as u64),
        work_units: report.work_units,
        ms,
        cut_by: cuts.map(|record| record.cap.clone()).collect(),
    })
}

pub(super) fn demand<'a>(uncapped: impl Iterator<Item = &'a Expansion> + Clone) -> Demand {
    let of = |measure: fn(&Expansion) -> u64| uncapped.clone().map(measure).collect();
    Demand {
        fanout: of(|run| run.fanout),
        nodes: of(|run| run.nodes),
        edges: of(|run| run.edges),
        work_units: of(|run| run.work_units),
    }
}

pub(super) fn expansion_stats<'a>(expansions: impl Iterator<Item = &'a Expansion>) -> BTreeMap<String, ExpansionStats> {
    let mut by_depth = BTreeMap::<u32, Vec<&Expansion>>::new();
    expansions.for_each(|run| by_depth.entry(run.max_depth).or_default().push(run));
    let stats = |runs: Vec<&Expansion>| {
        let p95 = |measure: fn(&Expansion) -> u64| Percentiles::from_iter(runs.iter().copied().map(measure)).p95;
        ExpansionStats {
            p95_nodes_returned: p95(|run| run.nodes),
            p95_edges_returned: p95(|run| run.edges),
            p95_bytes: p95(|run| run.bytes),
            p95_work_units: p95(|run| run.work_units),
            p95_ms: p95(|run| run.ms),
            truncation_rate: share(runs.iter().map(|run| !run.cut_by.is_empty())),
        }
    };
    by_depth.into_iter().map(|(depth, runs)| (format!("maxDepth{depth}"), stats(runs))).collect()
}
