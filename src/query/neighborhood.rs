//! The part of the graph around a seed.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hops::limit_candidates;
use super::network::Network;
use super::{Direction, Hop, HopEdge, Place, ResolvedSeed, Seed, seeds};
use crate::graph::{
    Budget, Caps, EdgeFilter, EdgeType, Keep, NodeId, Plan, Score, Step, Toward, TrailId, Truncation, Walk,
};
use crate::{Error, ErrorKind, Index, Result};

const SCOPE: &str = "neighborhood";

/// Asks for the part of the graph around some seeds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct NeighborhoodRequest {
    /// At least one.
    pub seeds: Vec<Seed>,
    /// Which way to go.
    pub direction: Direction,
    /// The edges to follow.
    pub edge_types: Vec<EdgeType>,
    /// Edges that are less sure than this are left out.
    #[schemars(range(min = 0, max = 1))]
    pub min_confidence: f64,
    /// Whether calls that have only candidates are followed.
    pub allow_ambiguous_edges: bool,
    /// Whether each node comes with a path from a seed.
    pub include_paths: bool,
    /// An absent cap is the config's, or else the default for the seed's language and the repo's size.
    pub caps: Caps,
}

impl Default for NeighborhoodRequest {
    fn default() -> Self {
        Self {
            seeds: Vec::new(),
            direction: Direction::Both,
            edge_types: EdgeType::ALL.to_vec(),
            min_confidence: 0.0,
            allow_ambiguous_edges: false,
            include_paths: false,
            caps: Caps::default(),
        }
    }
}

impl NeighborhoodRequest {
    /// The request with every default.
    pub fn new(seeds: impl IntoIterator<Item = Seed>) -> Self {
        Self { seeds: Vec::from_iter(seeds), ..Self::default() }
    }
}

/// The part of the graph around some seeds.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Neighborhood {
    /// That of the index which answered.
    pub index_signature: String,
    /// What the seeds were found to be.
    pub seeds: Vec<ResolvedSeed>,
    /// The caps that applied.
    pub caps: Caps,
    /// By distance, then score, file and line.
    pub nodes: Vec<NeighborhoodNode>,
    /// First the edges by which the nodes were reached, in their order, then the others.
    pub edges: Vec<NeighborhoodEdge>,
    /// Under `includePaths`, a path to each node that is not a seed, in the order of `nodes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<WitnessPath>>,
    /// The edges examined.
    pub work_units: u64,
    /// The edges that were not followed because they are ambiguous.
    pub ambiguous_edges: u64,
    /// A record for each cap that cut something.
    pub truncation: Vec<Truncation>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// A chunk near a seed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NeighborhoodNode {
    /// The chunk.
    #[serde(flatten)]
    pub place: Place,
    /// Hops from the nearest seed.
    pub distance: u32,
    /// That of its best shortest path, from 0 to 1.
    pub score: f64,
}

/// An edge from a dependent to what it depends on.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NeighborhoodEdge {
    /// The dependent's `symbolId`.
    pub from_id: String,
    /// That of what it depends on.
    pub to_id: String,
    /// Its type and evidence.
    #[serde(flatten)]
    pub edge: HopEdge,
}

/// A shortest way from a seed to a node.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WitnessPath {
    /// `downstream` or `upstream`.
    pub direction: Direction,
    /// From the seed on.
    pub hops: Vec<Hop>,
}

impl Index {
    /// Finds the chunks near the request's seeds, and the edges between them.
    pub fn neighborhood(&self, request: &NeighborhoodRequest) -> Result<Neighborhood> {
        if !(0.0..=1.0).contains(&request.min_confidence) {
            let message = format!("minConfidence is {}; give a number from 0 to 1", request.min_confidence);
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let mut network = Network::open(self)?;
        let starts = network.resolve_some(&request.seeds)?;
        if request.edge_types.contains(&EdgeType::Dataflow) {
            network.add_flows()?;
        }
        let caps = request.caps.or(network.calibrated_caps(&starts)?);
        let filter = EdgeFilter {
            types: &request.edge_types,
            allows_ambiguous: request.allow_ambiguous_edges,
            least_confidence: request.min_confidence,
        };
        let plan = Plan { scope: SCOPE, caps, filter, scoring: network.scoring(), keep: Keep::Shortest };
        let around = network.around(&plan, &starts, request.direction)?;
        let mut truncation = network.build_truncation(&request.edge_types, request.allow_ambiguous_edges);
        truncation.extend(around.truncation.iter().cloned());
        let mut edges = around.edges(&network, &plan, &mut truncation)?;
        let mut paths = request.include_paths.then(|| around.paths(&network, caps, &mut truncation)).transpose()?;
        let on_paths = paths.iter_mut().flatten().flat_map(|path| &mut path.hops).map(|hop| &mut hop.edge);
        let all_edges = edges.iter_mut().map(|edge| &mut edge.edge).chain(on_paths);
        truncation.extend(limit_candidates(SCOPE, caps.max_candidates, all_edges));
        let node = |near: &Near| {
            Ok(NeighborhoodNode {
                place: network.place(near.node)?,
                distance: near.distance,
                score: Score::fraction(near.score),
            })
        };
        Ok(Neighborhood {
            index_signature: self.signature().to_owned(),
            seeds: starts.into_iter().map(|start| start.seed).collect(),
            caps,
            nodes: around.nodes.iter().map(node).collect::<Result<_>>()?,
            edges,
            paths,
            work_units: around.work_units,
            ambiguous_edges: around.walks.iter().map(|(_, walk)| walk.dropped.ambiguous).sum(),
            truncation,
            warnings: network.warnings([]),
        })
    }
}

/// What walks from the seeds found, within `maxNodes`.
pub(super) struct Around {
    walks: Vec<(Toward, Walk)>,
    /// Nearest first, then best first. The node before one on its path thus comes before it.
    pub nodes: Vec<Near>,
    pub work_units: u64,
    pub truncation: Vec<Truncation>,
}

pub(super) struct Near {
    pub node: NodeId,
    pub distance: u32,
    pub score: u32,
    walk: usize,
    trail: TrailId,
}

impl Network<'_> {
    pub(super) fn around(&self, plan: &Plan<'_>, starts: &[seeds::Start], direction: Direction) -> Result<Around> {
        let (mut budget, mut walks, mut nodes) = (Budget::new(&plan.caps), Vec::new(), Vec::new());
        let mut truncation: Vec<Truncation> = Vec::new();
        for &toward in direction.ways() {
            let walk = Walk::run(plan, &mut budget, seeds::numbered(starts), |node| {
                let mut steps = self.steps(node, toward)?;
                // The fields that code touches would crowd out what it calls.
                steps.retain(|step| !self.graph.node(step.to).is_ok_and(|it| it.kind == crate::ChunkKind::Field));
                Ok(steps)
            })?;
            nodes.extend(walk.nodes().into_iter().map(|node| {
                let trail = walk.trails_to(node)[0];
                let totals = walk.trail(trail).totals;
                Near { node, distance: totals.hops, score: totals.score().total(), walk: walks.len(), trail }
            }));
            walk.truncation.iter().for_each(|record| record.merge_into(&mut truncation));
            walks.push((toward, walk));
        }
        truncation.extend(budget.truncation(plan.scope));
        nodes.sort_by_key(|near| (near.distance, Reverse(near.score), near.node));
        let mut seen = FxHashSet::default();
        nodes.retain(|near| seen.insert(near.node));
        truncation.extend(Truncation::cut(plan.scope, "maxNodes", plan.caps.max_nodes, &mut nodes));
        Ok(Around { walks, nodes, work_units: budget.used(), truncation })
    }
}

impl Around {
    pub(super) fn way_to(&self, near: &Near) -> (Toward, Vec<(NodeId, Step)>) {
        let (toward, walk) = &self.walks[near.walk];
        (*toward, walk.hops(near.trail))
    }

    fn edges(
        &self,
        network: &Network<'_>,
        plan: &Plan<'_>,
        truncation: &mut Vec<Truncation>,
    ) -> Result<Vec<NeighborhoodEdge>> {
        let pointed = |toward, from, step: Step| match toward {
            Toward::Dependents => (step.to, Step { to: from, ..step }),
            Toward::Dependencies => (from, step),
        };
        let first_reached = self.nodes.iter().filter_map(|near| {
            let (toward, walk) = &self.walks[near.walk];
            walk.last_hop(near.trail).map(|(from, step)| pointed(*toward, from, step))
        });
        let mut edges: Vec<(NodeId, Step)> = first_reached.collect();
        let kept: FxHashMap<NodeId, u32> = self.nodes.iter().map(|near| (near.node, near.distance)).collect();
        for near in &self.nodes {
            for (toward, walk) in &self.walks {
                if walk.distance(near.node).is_some_and(|distance| distance < plan.caps.max_depth.unwrap_or(u32::MAX)) {
                    let steps = plan.followed(network.steps(near.node, *toward)?).into_iter();
                    edges.extend(
                        steps.filter(|step| kept.contains_key(&step.to)).map(|step| pointed(*toward, near.node, step)),
                    );
                }
            }
        }
        let mut seen = FxHashSet::default();
        edges.retain(|(from, step)| seen.insert((*from, step.edge_type, step.to)));
        truncation.extend(Truncation::cut(SCOPE, "maxEdges", plan.caps.max_edges, &mut edges));
        let describe = |(from, step): &(NodeId, Step)| {
            let (from_id, to_id) = (network.symbol_id(*from)?, network.symbol_id(step.to)?);
            Ok(NeighborhoodEdge { from_id, to_id, edge: network.edge(step, false)? })
        };
        edges.iter().map(describe).collect()
    }

    fn paths(&self, network: &Network<'_>, caps: Caps, truncation: &mut Vec<Truncation>) -> Result<Vec<WitnessPath>> {
        let mut ends: Vec<&Near> = self.nodes.iter().filter(|near| near.distance > 0).collect();
        truncation.extend(Truncation::cut(SCOPE, "maxPaths", caps.max_paths, &mut ends));
        let path = |near| {
            let (toward, steps) = self.way_to(near);
            Ok(WitnessPath { direction: toward.into(), hops: network.hops(&steps, false)? })
        };
        ends.into_iter().map(path).collect()
    }
}
