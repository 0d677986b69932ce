//! Finds the part of the coarse fixed point that exact keys bear out.
//!
//! The coarse solver mixes up objects that have a field of one name, so it finds ways that no data takes. A
//! search goes back from its sinks over the vertices that it has reached, with the exact keys that are read on
//! the way, and with each return matched to its call. A vertex is *confirmed* if such a [`Demand`] leads from
//! it to a spilled fact whose own path meets it. Both searches cover every real flow, so what they share does.

use super::demand::Demand;
use super::edges::{Back, Edges};
use super::*;
use crate::risk::limits::{DEMANDED_KEYS, MAX_DEMANDS_IN_REGION};

define_ids! { NodeId, DemandId }

/// How data gets from one node to one that is nearer to a sink.
#[derive(Clone, Copy)]
enum Onward {
    Same,
    IntoCallee,
    OutOfCallee(LinkId),
    IntoCell(Sharing),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    vertex: VertexId,
    demand: DemandId,
    /// The node at the exit by which the search came into this function, unless it started here.
    exit: Option<NodeId>,
}

/// What the search has found from one exit.
#[derive(Default)]
struct Passage {
    callers: Vec<(NodeId, LinkId)>,
    inputs: Vec<NodeId>,
}

/// What gets to a node from the spilled facts.
#[derive(Clone, Copy, PartialEq)]
struct Supply {
    ways: Ways,
    harmless: Marks,
}

struct Search<'c, 'a, 's, 'x> {
    coarse: &'c Coarse<'a, 's, 'x>,
    into: &'c Table<VertexId, Vec<Back>>,
    /// The vertices that earlier searches have left.
    open: &'c Table<VertexId, bool>,
    most_keys: usize,
    given_up: FxHashSet<RegionId>,
    demands: Table<DemandId, Demand>,
    demand_ids: FxHashMap<Demand, DemandId>,
    nodes: Table<NodeId, Node>,
    node_ids: FxHashMap<Node, NodeId>,
    exits: FxHashMap<(VertexId, DemandId), NodeId>,
    passages: FxHashMap<NodeId, Passage>,
    onward: Vec<(NodeId, NodeId, Onward)>,
    counts: FxHashMap<RegionId, u32>,
}

pub(super) struct Confirmed {
    pub vertices: Table<VertexId, bool>,
    /// By the vertex before the sink, and the edge. Each has the categories that none of its data can cause.
    pub sinks: FxHashMap<(VertexId, u32), Marks>,
}

impl Coarse<'_, '_, '_> {
    /// Each search keeps more keys than the one before, and goes only over what that has confirmed.
    pub(super) fn confirm(&self) -> Confirmed {
        let vertices = self.states.rows().iter().map(|state| state.parts().next().is_some()).collect();
        let Edges { into, sinks } = Edges::of(self);
        let mut confirmed = Confirmed { vertices, sinks: sinks.iter().map(|sink| (sink.0, Marks::NONE)).collect() };
        let mut given_up = FxHashSet::default();
        for most_keys in DEMANDED_KEYS {
            let (demands, demand_ids, nodes, node_ids, exits, passages, onward, counts) = Default::default();
            let (coarse, into, open) = (self, &into, &confirmed.vertices);
            let mut search = Search {
                coarse,
                into,
                open,
                most_keys,
                given_up,
                demands,
                demand_ids,
                nodes,
                node_ids,
                exits,
                passages,
                onward,
                counts,
            };
            let starts: Vec<_> =
                sinks.iter().map(|&(sink, below)| (sink, search.node(sink.0, Demand::new(below), None))).collect();
            let supplies = search.run();
            let mut vertices: Table<VertexId, bool> =
                open.iter().map(|(id, &is_open)| is_open && search.is_given_up(id)).collect();
            supplies.iter().filter(|it| it.1.is_some()).for_each(|(id, _)| vertices[search.nodes[id].vertex] = true);
            for (sink, node) in starts.into_iter().filter(|(sink, _)| !search.is_given_up(sink.0)) {
                match (node.and_then(|node| supplies[node]), confirmed.sinks.get_mut(&sink)) {
                    (Some(supply), Some(harmless)) => *harmless = *harmless | supply.harmless,
                    _ => _ = confirmed.sinks.remove(&sink),
                }
            }
            (given_up, confirmed.vertices) = (search.given_up, vertices);
        }
        confirmed
    }
}

impl Search<'_, '_, '_, '_> {
    fn run(&mut self) -> Table<NodeId, Option<Supply>> {
        let mut next = 0;
        while next < self.nodes.len() {
            self.go_back(NodeId::from_index(next));
            next += 1;
        }
        self.supplies()
    }

    /// Where a search grows too large, what was confirmed before it stands.
    fn is_given_up(&self, vertex: VertexId) -> bool {
        self.given_up.contains(&self.coarse.solver.graph.regions[vertex])
    }

    fn demand(&mut self, vertex: VertexId, demand: Demand) -> Option<DemandId> {
        let demand =
            self.open[vertex].then(|| demand.among(self.coarse.states[vertex].taints))??.cut_to(self.most_keys);
        Some(*self.demand_ids.entry(demand).or_insert_with_key(|demand| self.demands.push(demand.clone())))
    }

    fn node(&mut self, vertex: VertexId, demand: Demand, exit: Option<NodeId>) -> Option<NodeId> {
        let node = Node { vertex, demand: self.demand(vertex, demand)?, exit };
        Some(*self.node_ids.entry(node).or_insert_with(|| self.nodes.push(node)))
    }

    fn lead(&mut self, from: Option<NodeId>, to: NodeId, how: Onward) {
        if let Some(from) = from {
            let region = self.coarse.solver.graph.regions[self.nodes[to].vertex];
            let count = self.counts.entry(region).and_modify(|count| *count += 1).or_default();
            self.given_up.extend((*count == MAX_DEMANDS_IN_REGION).then_some(region));
            self.onward.push((from, to, how));
        }
    }

    fn go_back(&mut self, id: NodeId) {
        let Node { vertex, demand: demand_id, exit } = self.nodes[id];
        if self.is_given_up(vertex) {
            return;
        }
        let (demand, graph) =
            (self.demands[demand_id].clone(), self.coarse.solver.graph.unit_of(vertex).map(Unit::graph));
        let mut is_input = false;
        for index in 0..self.into[vertex].len() {
            let (from, demands, exit, how) = match self.into[vertex][index] {
                Back::Inside(from, step) => (from, demand.before(step, graph), exit, Onward::Same),
                Back::Read(from, step) => {
                    (from, demand.before(step, None), None, Onward::IntoCell(Sharing::Everything))
                }
                Back::Jump(from, cell, sharing) => {
                    (from, SmallVec::from_iter([demand.shared(cell)]), None, Onward::IntoCell(sharing))
                }
                Back::Argument(from, _) if exit.is_none() => {
                    (from, SmallVec::from_iter([demand.clone()]), None, Onward::IntoCallee)
                }
                Back::Argument(..) => {
                    is_input = true;
                    continue;
                }
                Back::Return(from, link) => {
                    self.enter(id, link, from, demand.clone());
                    continue;
                }
            };
            for demand in demands {
                let from = self.node(from, demand, exit);
                self.lead(from, id, how);
            }
        }
        if let Some(exit) = exit.filter(|_| is_input) {
            let passage = self.passages.entry(exit).or_default();
            passage.inputs.push(id);
            passage.callers.clone().into_iter().for_each(|caller| self.leave(caller, id));
        }
    }

    fn enter(&mut self, caller: NodeId, link: LinkId, vertex: VertexId, demand: Demand) {
        let Some(demand) = self.demand(vertex, demand) else { return };
        let next = self.nodes.next_id();
        let exit = *self
            .exits
            .entry((vertex, demand))
            .or_insert_with(|| self.nodes.push(Node { vertex, demand, exit: Some(next) }));
        self.lead(Some(exit), caller, Onward::OutOfCallee(link));
        let passage = self.passages.entry(exit).or_default();
        passage.callers.push((caller, link));
        passage.inputs.clone().into_iter().for_each(|input| self.leave((caller, link), input));
    }

    /// Goes on at the arguments of the call that the search came in by.
    fn leave(&mut self, (caller, link): (NodeId, LinkId), input: NodeId) {
        let Node { vertex, demand, .. } = self.nodes[input];
        let edges = &self.into[vertex];
        let arguments = edges.iter().filter_map(|&back| match back {
            Back::Argument(from, by) if by == link => Some(from),
            _ => None,
        });
        for from in arguments.collect::<SmallVec<[VertexId; 2]>>() {
            let from = self.node(from, self.demands[demand].clone(), self.nodes[caller].exit);
            self.lead(from, caller, Onward::Same);
            // The way through the callee is confirmed too, or the next search could not take it.
            self.lead(from, input, Onward::IntoCallee);
        }
    }

    fn supplies(&mut self) -> Table<NodeId, Option<Supply>> {
        let (coarse, solution) = (self.coarse, &self.coarse.solver.solution);
        let mut spills: FxHashMap<VertexId, Vec<Fact>> = FxHashMap::default();
        coarse.spills.iter().for_each(|&(_, fact, _)| spills.entry(fact.vertex).or_default().push(fact));
        let mut pending = Vec::new();
        for (id, node) in self.nodes.iter().filter(|(_, node)| !self.is_given_up(node.vertex)) {
            for fact in spills.get(&node.vertex).into_iter().flatten() {
                let shape = solution.shapes[fact.data.shape];
                if self.demands[node.demand].is_met_by(solution.paths.keys(fact.data.path), shape) {
                    pending.push((id, Supply { ways: Ways::of(fact.entry), harmless: shape.harmless }));
                }
            }
        }
        let mut onward = std::mem::take(&mut self.onward);
        onward.retain(|arc| !self.is_given_up(self.nodes[arc.0].vertex));
        onward.sort_unstable_by_key(|arc| arc.0);
        let mut supplies: Table<NodeId, Option<Supply>> = vec![None; self.nodes.len()].into();
        while let Some((id, new)) = pending.pop() {
            let joined = supplies[id]
                .map_or(new, |it| Supply { ways: it.ways.or(new.ways), harmless: it.harmless & new.harmless });
            if supplies[id].replace(joined) == Some(joined) {
                continue;
            }
            for &(_, to, how) in onward[onward.partition_point(|arc| arc.0 < id)..].iter().take_while(|arc| arc.0 == id)
            {
                let ways = match how {
                    Onward::Same => joined.ways,
                    Onward::IntoCallee => Ways::through(Input::Receiver, false),
                    Onward::OutOfCallee(link) => {
                        coarse.ways_after(link, joined.ways.among(Ways::NOT_GIVEN.or(Ways::SPILLED)))
                    }
                    Onward::IntoCell(Sharing::OwnData) if !joined.ways.meets(Ways::NOT_GIVEN) => continue,
                    Onward::IntoCell(_) => Ways::OWN,
                };
                pending.extend((!ways.is_empty()).then_some((to, Supply { ways, ..joined })));
            }
        }
        supplies
    }
}
