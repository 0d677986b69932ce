//! Applies `indexing.graph.caps`. Edges are kept in order of file, chunk and position; chunks and
//! sites are never dropped.

use rustc_hash::FxHashSet;

use crate::graph::{Caps, Edge, NodeId, Tables, Truncation};
use crate::link::{Cuts, MAX_ANCESTORS, MAX_NESTED_FOLDS, MAX_SHOWN_NAMES};

const SCOPE: &str = "graph";

pub(super) fn candidates_cut(cuts: &Cuts, caps: &Caps) -> Option<Truncation> {
    let limit = caps.max_candidates.filter(|_| cuts.omitted_candidates > 0)?;
    let record = Truncation::new(SCOPE, "maxCandidates", limit);
    Some(record.observed(cuts.most_candidates as usize).omitted(cuts.omitted_candidates as usize))
}

/// What the linker's own bounds, which no setting lifts, have cut.
pub(super) fn linking_cuts(cuts: &Cuts) -> impl Iterator<Item = Truncation> {
    let counts = [
        ("outsideNames", MAX_SHOWN_NAMES as u32, cuts.cut_name_sets as usize),
        ("folds", MAX_NESTED_FOLDS as u32, cuts.tangled_functions as usize),
        ("ancestors", MAX_ANCESTORS as u32, cuts.full_lineages as usize),
    ];
    let record = |(cap, limit, count)| (count > 0).then(|| Truncation::new("link", cap, limit).omitted(count));
    counts.into_iter().filter_map(record)
}

pub(super) fn enforce(tables: &mut Tables, caps: &Caps) -> Vec<Truncation> {
    let mut edges = std::mem::take(&mut tables.edges);
    let source = |edge: &Edge| tables.source_of(edge);
    let records = [
        caps.max_work_units.and_then(|limit| keep_first(&mut edges, "maxWorkUnits", limit)),
        caps.max_fanout_per_node.and_then(|limit| limit_fanout(&mut edges, source, limit)),
        caps.max_nodes.and_then(|limit| limit_nodes(&mut edges, source, limit)),
        caps.max_edges.and_then(|limit| keep_first(&mut edges, "maxEdges", limit)),
    ];
    tables.edges = edges;
    records.into_iter().flatten().collect()
}

fn keep_first(edges: &mut Vec<Edge>, cap: &str, limit: u32) -> Option<Truncation> {
    let record = Truncation::of_list(SCOPE, cap, limit, edges.len());
    edges.truncate(limit as usize);
    record
}

fn limit_fanout(edges: &mut Vec<Edge>, source: impl Fn(&Edge) -> NodeId, limit: u32) -> Option<Truncation> {
    let groups = || edges.chunk_by(|one, other| source(one) == source(other));
    let widest = groups().map(<[Edge]>::len).max().filter(|&widest| widest > limit as usize)?;
    let kept: Vec<Edge> = groups().flat_map(|group| group.iter().take(limit as usize).copied()).collect();
    let record = Truncation::new(SCOPE, "maxFanoutPerNode", limit).observed(widest).omitted(edges.len() - kept.len());
    *edges = kept;
    Some(record)
}

/// Keeps the edges among the first `limit` chunks that have any.
fn limit_nodes(edges: &mut Vec<Edge>, source: impl Fn(&Edge) -> NodeId, limit: u32) -> Option<Truncation> {
    let mut seen = FxHashSet::default();
    let ends = edges.iter().flat_map(|edge| [source(edge), edge.other]);
    let in_order: Vec<NodeId> = ends.filter(|&node| seen.insert(node)).collect();
    let kept: FxHashSet<NodeId> = in_order.iter().copied().take(limit as usize).collect();
    edges.retain(|edge| kept.contains(&source(edge)) && kept.contains(&edge.other));
    Truncation::of_list(SCOPE, "maxNodes", limit, in_order.len())
}
