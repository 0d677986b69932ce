//! Chooses the paths that a report has room for.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::SCOPE;
use super::request::Settled;
use crate::Result;
use crate::graph::{Graph, NodeId, Toward, Trail, TrailId, Truncation, Walk};

#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub toward: Toward,
    pub walk: &'a Walk,
    pub id: TrailId,
}

impl<'a> Route<'a> {
    pub(super) fn trail(self) -> &'a Trail {
        self.walk.trail(self.id)
    }

    /// Higher scores first, then fewer hops.
    pub(super) fn merit(self) -> impl Ord + Copy + use<> {
        let totals = self.trail().totals;
        (Reverse(totals.score().total()), totals.hops)
    }
}

pub(super) struct Selection<'a> {
    /// Every chunk reached that is not a seed, in order.
    pub reached: Vec<NodeId>,
    pub routes_found: usize,
    /// Each chunk's best route, best chunk first; then each one's second best, and so on.
    pub routes: Vec<Route<'a>>,
    pub truncation: Vec<Truncation>,
}

pub(super) fn select<'a>(graph: &Graph, walks: &'a [(Toward, Walk)], settled: &Settled) -> Result<Selection<'a>> {
    let mut reached: BTreeSet<NodeId> = walks.iter().flat_map(|(_, walk)| walk.nodes()).collect();
    let all = reached.len();
    reached.retain(|&node| routes_to(walks, node).all(|route| route.trail().totals.hops > 0));
    let seeds = all - reached.len();
    let mut chunks = Vec::with_capacity(reached.len());
    for &node in &reached {
        let mut routes: Vec<Route<'a>> = routes_to(walks, node).collect();
        routes.sort_by_key(|route| (Reverse(route.trail().rank), route.trail().totals.hops));
        let has_more = routes.len() > settled.max_paths_per_impacted as usize;
        routes.truncate(settled.max_paths_per_impacted as usize);
        let row = graph.node(node)?;
        chunks.push(((routes[0].merit(), row.file, graph.name(row.symbol)?), routes, has_more));
    }
    chunks.sort_by_key(|&(key, ..)| key);
    let routes_found = chunks.iter().map(|(_, routes, _)| routes.len()).sum();

    let mut truncation = Vec::from_iter(Truncation::of_list(SCOPE, "maxImpacted", settled.max_impacted, chunks.len()));
    chunks.truncate(settled.max_impacted as usize);
    if let Some(limit) =
        settled.caps.max_nodes.filter(|&limit| !chunks.is_empty() && seeds + chunks.len() > limit as usize)
    {
        let kept = (limit as usize).saturating_sub(seeds);
        truncation.push(
            Truncation::new(SCOPE, "maxNodes", limit).observed(seeds + chunks.len()).omitted(chunks.len() - kept),
        );
        chunks.truncate(kept);
    }
    let has_lost = |route: &Route<'_>| route.walk.has_lost_paths(route.id);
    if chunks.iter().any(|(_, routes, has_more)| *has_more || routes.iter().any(has_lost)) {
        truncation.push(Truncation::new(SCOPE, "maxPathsPerImpacted", settled.max_paths_per_impacted));
    }
    let rounds = 0..settled.max_paths_per_impacted as usize;
    let mut routes: Vec<Route<'a>> =
        rounds.flat_map(|round| chunks.iter().filter_map(move |(_, routes, _)| routes.get(round).copied())).collect();
    truncation.extend(Truncation::of_list(SCOPE, "maxPaths", settled.max_paths, routes.len()));
    routes.truncate(settled.max_paths as usize);
    truncation.extend(settled.caps.max_edges.and_then(|limit| limit_edges(&mut routes, limit)));
    Ok(Selection { reached: Vec::from_iter(reached), routes_found, routes, truncation })
}

fn routes_to(walks: &[(Toward, Walk)], node: NodeId) -> impl Iterator<Item = Route<'_>> {
    walks
        .iter()
        .flat_map(move |(toward, walk)| walk.trails_to(node).iter().map(move |&id| Route { toward: *toward, walk, id }))
}

/// Keeps the first routes, while their distinct edges are within the limit.
fn limit_edges(routes: &mut Vec<Route<'_>>, limit: u32) -> Option<Truncation> {
    let (mut edges, mut edges_kept) = (FxHashSet::default(), 0);
    routes.retain(|route| {
        let hops = route.walk.hops(route.id).into_iter();
        edges.extend(hops.map(|(from, step)| (route.toward, from, step.edge_type, step.to)));
        let fits = edges.len() <= limit as usize;
        edges_kept = if fits { edges.len() } else { edges_kept };
        fits
    });
    Truncation::of_list(SCOPE, "maxEdges", limit, edges.len()).map(|record| record.omitted(edges.len() - edges_kept))
}
