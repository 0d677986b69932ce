//! Finds the part of the coarse fixed point that exact keys bear out.
//!
//! The coarse solver mixes up objects that have a field of one name, so it finds ways that no data takes. A
//! search goes back from its sinks over the vertices that it has reached, with the exact keys that are read on
//! the way, and with each return matched to its call. A vertex is *confirmed* if such a [`Demand`] leads from
//! it to a spilled fact whose own path meets it. Both searches cover every real flow, so what they share does.

use super::demand::{Below, Demand};
use super::edges::{Back, Edges};
use super::*;
use crate::risk::groups::Groups;
use crate::risk::limits::{DEMANDED_KEYS, MAX_DEMANDS_BEFORE_MORE_KEYS, MAX_DEMANDS_IN_REGION};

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
    into: &'c Groups<Back>,
    /// What the search before has left.
    guide: &'c Guide,
    most_keys: usize,
    given_up: FxHashSet<RegionId>,
    demands: Table<DemandId, Demand>,
    demand_ids: FxHashMap<Demand, DemandId>,
    nodes: Table<NodeId, Node>,
    /// Most vertices have one node, which is then found without hashing. `node_ids` has the others.
    first_nodes: Table<VertexId, Option<NodeId>>,
    node_ids: FxHashMap<Node, NodeId>,
    exits: FxHashMap<(VertexId, DemandId), NodeId>,
    passages: FxHashMap<NodeId, Passage>,
    onward: Vec<(u32, (NodeId, Onward))>,
    counts: FxHashMap<RegionId, u32>,
}

pub(super) struct Confirmed {
    pub guide: Guide,
    /// By the vertex before the sink, and the edge. Each has the categories that none of its data can cause.
    pub sinks: FxHashMap<(VertexId, u32), Marks>,
}

impl Coarse<'_, '_, '_> {
    /// Each search keeps more keys than the one before, and goes only over what that has confirmed.
    pub(super) fn confirm(&self) -> Confirmed {
        let reached = self.states.iter().filter(|(_, state)| state.parts().next().is_some());
        let guide = Guide::open_at(reached.map(|(vertex, _)| vertex), self.states.len());
        let Edges { into, sinks } = Edges::of(self);
        let mut confirmed = Confirmed { guide, sinks: sinks.iter().map(|sink| (sink.0, Marks::NONE)).collect() };
        let mut given_up = self.solver.guide.as_ref().map(|survey| survey.unsearched.clone()).unwrap_or_default();
        for most_keys in DEMANDED_KEYS {
            let (demands, demand_ids, nodes, node_ids, exits, passages, onward, counts) = Default::default();
            let (coarse, into, guide) = (self, &into, &confirmed.guide);
            let mut search = Search {
                coarse,
                into,
                guide,
                most_keys,
                given_up,
                demands,
                demand_ids,
                nodes,
                first_nodes: vec![None; self.states.len()].into(),
                node_ids,
                exits,
                passages,
                onward,
                counts,
            };
            let starts: Vec<_> = sinks.iter().map(|&(sink, below)| (sink, search.start(sink.0, below))).collect();
            let supplies = search.run();
            let guide = search.next_guide(&supplies);
            for (sink, node) in starts.into_iter().filter(|(sink, _)| !search.is_given_up(sink.0)) {
                match (node.and_then(|node| supplies[node]), confirmed.sinks.get_mut(&sink)) {
                    (Some(supply), Some(harmless)) => *harmless = *harmless | supply.harmless,
                    _ => _ = confirmed.sinks.remove(&sink),
                }
            }
            // A search with more keys takes longer, and one that is given up is wasted.
            let is_last = |steps: &u32| most_keys > 1 && *steps > MAX_DEMANDS_BEFORE_MORE_KEYS;
            search.given_up.extend(search.counts.iter().filter(|it| is_last(it.1)).map(|it| *it.0));
            (given_up, confirmed.guide) = (search.given_up, guide);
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
        self.node_ids = FxHashMap::default();
        self.supplies()
    }

    fn next_guide(&self, supplies: &Table<NodeId, Option<Supply>>) -> Guide {
        let supplied = self.nodes.iter().filter(|&(id, _)| supplies[id].is_some());
        let places: FxHashSet<_> = supplied.map(|(_, node)| (node.vertex, node.demand)).collect();
        let mut rows: Vec<_> = places.into_iter().map(|(vertex, id)| (vertex, self.demands[id].clone())).collect();
        for vertex in self.coarse.states.ids().filter(|&it| !self.guide.at(it).is_empty() && self.is_given_up(it)) {
            rows.extend(self.guide.at(vertex).iter().map(|demand| (vertex, demand.clone())));
        }
        let mut guide = Guide::new(rows, self.coarse.states.len());
        guide.unsearched.clone_from(if self.most_keys == DEMANDED_KEYS[0] {
            &self.given_up
        } else {
            &self.guide.unsearched
        });
        guide
    }

    /// Where a search grows too large, what was confirmed before it stands.
    fn is_given_up(&self, vertex: VertexId) -> bool {
        self.given_up.contains(&self.coarse.solver.graph.regions[vertex])
    }

    fn intern(&mut self, demand: Demand) -> DemandId {
        let demand = demand.cut_to(self.most_keys);
        *self.demand_ids.entry(demand).or_insert_with_key(|demand| self.demands.push(demand.clone()))
    }

    /// What is left of a demand at a vertex.
    fn narrowed(&mut self, vertex: VertexId, id: DemandId) -> Option<DemandId> {
        if self.guide.at(vertex).is_empty() {
            return None;
        }
        let ([whole, held], demand) = (self.coarse.states[vertex].taints, &self.demands[id]);
        if held.is_some_and(|held| held.keys.meets(demand.first_keys())) {
            return self.guide.covers(vertex, demand).then_some(id);
        }
        let left = whole.and_then(|_| demand.for_whole())?;
        Some(if left == *demand { id } else { self.intern(left) })
    }

    fn node(&mut self, vertex: VertexId, demand: DemandId, exit: Option<NodeId>) -> Option<NodeId> {
        let node = Node { vertex, demand: self.narrowed(vertex, demand)?, exit };
        let first = *self.first_nodes[vertex].get_or_insert_with(|| self.nodes.push(node));
        if self.nodes[first] == node {
            return Some(first);
        }
        Some(*self.node_ids.entry(node).or_insert_with(|| self.nodes.push(node)))
    }

    fn start(&mut self, vertex: VertexId, below: Below) -> Option<NodeId> {
        let demand = self.intern(Demand::new(below));
        self.node(vertex, demand, None)
    }

    fn before(&mut self, id: DemandId, step: Step, graph: Option<&FlowGraph<'_>>) -> SmallVec<[DemandId; 3]> {
        if step == Step::Copy {
            return SmallVec::from_iter([id]);
        }
        self.demands[id].before(step, graph).into_iter().map(|demand| self.intern(demand)).collect()
    }

    fn lead(&mut self, from: Option<NodeId>, to: NodeId, how: Onward) {
        if let Some(from) = from {
            let region = self.coarse.solver.graph.regions[self.nodes[to].vertex];
            let count = self.counts.entry(region).and_modify(|count| *count += 1).or_default();
            self.given_up.extend((*count == MAX_DEMANDS_IN_REGION).then_some(region));
            self.onward.push((from.0, (to, how)));
        }
    }

    fn go_back(&mut self, id: NodeId) {
        let Node { vertex, demand, exit } = self.nodes[id];
        if self.is_given_up(vertex) {
            return;
        }
        let unit = self.coarse.solver.graph.unit_of(vertex);
        let mut is_input = false;
        for &back in self.into.of(vertex.0) {
            let (from, demands, exit, how) = match back {
                Back::Inside(from, step) => {
                    // Whether a comparison holds data back depends on what gets to its other side.
                    if let (Step::IfTainted(reference), Some(unit)) = (step, unit) {
                        self.start(unit.vertex(reference), Below::Visible);
                    }
                    (from, self.before(demand, step, unit.map(Unit::graph)), exit, Onward::Same)
                }
                Back::Read(from, step) => {
                    (from, self.before(demand, step, None), None, Onward::IntoCell(Sharing::Everything))
                }
                Back::Jump(from, cell, sharing) => (
                    from,
                    SmallVec::from_iter([self.intern(self.demands[demand].shared(cell))]),
                    None,
                    Onward::IntoCell(sharing),
                ),
                Back::Argument(from, _) if exit.is_none() => {
                    (from, SmallVec::from_iter([demand]), None, Onward::IntoCallee)
                }
                Back::Argument(..) => {
                    is_input = true;
                    continue;
                }
                Back::Return(from, link) => {
                    self.enter(id, link, from, demand);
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

    fn enter(&mut self, caller: NodeId, link: LinkId, vertex: VertexId, demand: DemandId) {
        let Some(demand) = self.narrowed(vertex, demand) else { return };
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
        let edges = self.into.of(vertex.0);
        let arguments = edges.iter().filter_map(|&back| match back {
            Back::Argument(from, by) if by == link => Some(from),
            _ => None,
        });
        for from in arguments.collect::<SmallVec<[VertexId; 2]>>() {
            let from = self.node(from, demand, self.nodes[caller].exit);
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
        onward.retain(|arc| !self.is_given_up(self.nodes[NodeId(arc.0)].vertex));
        let onward = Groups::new(self.nodes.len(), onward);
        let mut supplies: Table<NodeId, Option<Supply>> = vec![None; self.nodes.len()].into();
        while let Some((id, new)) = pending.pop() {
            let joined = supplies[id]
                .map_or(new, |it| Supply { ways: it.ways.or(new.ways), harmless: it.harmless & new.harmless });
            if supplies[id].replace(joined) == Some(joined) {
                continue;
            }
            for &(to, how) in onward.of(id.0) {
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
