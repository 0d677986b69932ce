//! Follows facts with one joined value for each vertex: the sources' in a survey, and those that the exact solver spills.
//!
//! A vertex has at most two [`Taint`]s: that it is tainted, and that it holds taint. The second knows only
//! the first keys of its paths. What lies under a name is looked up in the region's [`Fields`], which mix
//! up all objects that have a field of that name. Each taint has the [`Ways`] by which it came into its
//! function, so it returns only to the calls that handed over such data.
//!
//! Every step is monotone and the values have a small height, so the work is about linear and its order
//! plays no part. [`refute`] then finds the part of the fixed point that exact keys bear out. That is the
//! survey's [`Guide`], or else [`arcs`] writes it down as facts, like those of the exact solver.

mod arcs;
mod demand;
mod edges;
mod guide;
mod queue;
mod refute;
mod taint;

use smallvec::SmallVec;

use super::*;
pub(super) use guide::Guide;
use queue::Queue;
use taint::{Fields, Taint, Taints, Ways};

#[derive(Clone, Copy, Default)]
struct State {
    taints: Taints,
    ways: [Ways; 2],
}

impl State {
    fn parts(self) -> impl Iterator<Item = (Taint, Ways)> {
        self.taints.into_iter().zip(self.ways).filter_map(|(taint, ways)| Some((taint?, ways)))
    }
}

struct Coarse<'a, 's, 'c> {
    solver: &'c mut Solver<'a, 's>,
    states: Table<VertexId, State>,
    queue: Queue,
    fields: Fields,
    grown_fields: Vec<(RegionId, Key)>,
    /// For each call, the ways into the callee that it has handed data to, each with that data's own ways.
    handed: Table<LinkId, SmallVec<[(Ways, Ways); 2]>>,
    /// The exact entries that a spilled fact came from, directly or through callees.
    spilled_entries: FxHashSet<EntryId>,
    spills: Vec<(FactId, Fact, Via)>,
    /// The vertices whose data waits for what a check compared with to be tainted.
    gates: FxHashMap<VertexId, Vec<VertexId>>,
    /// The edges into sinks that harmful data gets to, each by its vertex and its place in the graph.
    harmed: FxHashSet<(VertexId, u32)>,
}

/// Where data goes from a vertex.
enum Move {
    To(VertexId, Taint, Ways, Via),
    /// The call, the callee's way in, and the ways of what it is handed.
    Hand(LinkId, Ways, Ways),
    Exit(Output, Taint, Ways),
    Sink(u32, Taint),
}

/// Where the spilled facts may go on their way to a sink. Gives nothing if the time budget runs out.
pub(super) fn survey(solver: &mut Solver<'_, '_>) -> Option<Guide> {
    Some(fixed_point(solver)?.confirm().guide)
}

/// Adds what follows from the spilled facts to the solution. Gives nothing if the time budget runs out.
pub(super) fn follow_spills(solver: &mut Solver<'_, '_>) -> Option<()> {
    let mut coarse = fixed_point(solver)?;
    let confirmed = coarse.confirm();
    coarse.write_arcs(&confirmed);
    Some(())
}

fn fixed_point<'a, 's, 'c>(solver: &'c mut Solver<'a, 's>) -> Option<Coarse<'a, 's, 'c>> {
    let (graph, spilled) = (solver.graph, std::mem::take(&mut solver.spilled));
    let (fields, grown_fields, spilled_entries, spills, gates, harmed) = Default::default();
    let mut coarse = Coarse {
        solver,
        states: vec![State::default(); graph.owners.len()].into(),
        queue: Queue::new(graph.owners.len()),
        handed: vec![SmallVec::new(); graph.links.len()].into(),
        fields,
        grown_fields,
        spilled_entries,
        spills,
        gates,
        harmed,
    };
    coarse.store_tails();
    for id in coarse.solver.library.policy.in_order_of_work(0..spilled.len()).map(|index| spilled[index]) {
        coarse.spill(id, coarse.solver.solution.facts[id], Via::Merge);
    }
    let mut moves = Vec::new();
    for step in 0.. {
        if coarse.queue.is_empty() {
            coarse.repeat_reads();
        }
        let Some(vertex) = coarse.queue.pop() else { break };
        if step % FACTS_PER_TICK == 0 && coarse.solver.library.policy.is_out_of_time() {
            return None;
        }
        coarse.visit(vertex, &mut moves);
    }
    Some(coarse)
}

impl Coarse<'_, '_, '_> {
    /// Takes over `fact`, which follows from `from` by `via`.
    fn spill(&mut self, from: FactId, fact: Fact, via: Via) {
        self.spills.push((from, fact, via));
        for taint in self.coarsened(fact.vertex, fact.data) {
            self.reach(fact.vertex, taint, Ways::of(fact.entry));
        }
        let mut entries = vec![fact.entry];
        while let Some(entry) = entries.pop() {
            if entry.is_input() && self.spilled_entries.insert(entry) {
                for caller in self.solver.entries.calls(entry).to_vec() {
                    entries.push(self.solver.solution.facts[caller.from].entry);
                    self.hand(caller.link, Ways::SPILLED, Ways::of(self.solver.solution.facts[caller.from].entry));
                }
            }
        }
    }

    fn useful_part(&self, vertex: VertexId, taint: Taint) -> Option<Taint> {
        taint.under(self.solver.useful_keys(vertex))
    }

    fn reach(&mut self, vertex: VertexId, taint: Taint, ways: Ways) {
        let Some(taint) = self.useful_part(vertex, taint).filter(|_| !ways.is_empty()) else { return };
        let state = &mut self.states[vertex];
        let known = &mut state.ways[usize::from(taint.is_held())];
        if (std::mem::replace(known, known.or(ways)) != *known) | Self::join(self.solver, &mut state.taints, taint) {
            self.queue.push(vertex);
        }
    }

    fn visit(&mut self, vertex: VertexId, moves: &mut Vec<Move>) {
        for (taint, ways) in self.states[vertex].parts() {
            if self.solver.becomes_tainted(vertex, taint.data()) {
                self.gates.remove(&vertex).into_iter().flatten().for_each(|waiting| self.queue.push(waiting));
                let waiting = self.solver.gates.remove(&vertex).into_iter().flatten();
                waiting.for_each(|(from, fact, via)| self.spill(from, fact, via));
            }
            self.moves_from(vertex, taint, ways, moves);
        }
        for next in moves.drain(..) {
            match next {
                Move::To(to, taint, ways, _) => self.reach(to, taint, ways),
                Move::Hand(link, way_in, ways) => self.hand(link, way_in, ways),
                Move::Exit(output, taint, ways) => {
                    let unit = self.solver.graph.unit_of(vertex).expect("only units have exits");
                    unit.callers.iter().for_each(|&link| self.come_back(link, output, taint, ways));
                }
                Move::Sink(edge, taint) => {
                    let unit = self.solver.graph.unit_of(vertex).expect("only units have sinks");
                    self.harmed.extend(self.solver.arrival(unit, edge, taint.data()).map(|_| (vertex, edge)));
                }
            }
        }
    }

    fn moves_from(&mut self, vertex: VertexId, taint: Taint, ways: Ways, moves: &mut Vec<Move>) {
        let graph = self.solver.graph;
        let unit = match graph.owners[vertex] {
            Owner::Unit(unit) => &graph.units[unit],
            Owner::Cell(cell) => {
                for &(key, reader) in &graph.cells[cell].readers {
                    let read = self.step(vertex, key.map_or(Step::Copy, Step::Load), taint);
                    moves.extend(read.into_iter().map(|taint| Move::To(reader, taint, ways, Via::Read)));
                }
                return;
            }
        };
        for (index, edge) in unit.graph().edges_from(unit.node(vertex)) {
            match (edge.step, edge.to) {
                (_, Target::Node(node)) if self.solver.useful_keys(unit.vertex(node)).is_empty() => {}
                (Step::IfTainted(reference), _) if !self.solver.is_tainted[unit.vertex(reference)] => {
                    self.gates.entry(unit.vertex(reference)).or_default().push(vertex);
                }
                _ => {
                    for taint in self.step(vertex, edge.step, taint) {
                        if let Some(data) = self.solver.crossed(taint.data(), edge) {
                            let shape = self.solver.formed(data, edge).shape;
                            self.arrive(unit, index, Taint { shape, ..taint }, ways, moves);
                        }
                    }
                }
            }
        }
    }

    fn arrive(&mut self, unit: &Unit<'_>, index: u32, mut taint: Taint, ways: Ways, moves: &mut Vec<Move>) {
        let graph = self.solver.graph;
        match unit.graph().edges[index as usize].to {
            Target::Node(node) => moves.push(Move::To(unit.vertex(node), taint, ways, Via::Edge(index))),
            Target::Argument(call, input) => {
                let (link, way_in) = (unit.link(call), Ways::through(input, taint.is_held()));
                let Some(to) = graph.input(link, input).filter(|&to| self.useful_part(to, taint).is_some()) else {
                    return;
                };
                let callee = graph.unit_of(to).expect("a unit has the input");
                if input == Input::Receiver
                    && !taint.is_held()
                    && !self.solver.takes_whole_receiver(taint.data(), callee)
                {
                    return;
                }
                if input == Input::Receiver && !taint.has_names() {
                    taint.shape = self.solver.as_receiver(taint.data()).shape;
                }
                moves.extend([Move::To(to, taint, way_in, Via::Call(index)), Move::Hand(link, way_in, ways)]);
            }
            Target::Exit(output) => moves.push(Move::Exit(output, taint, ways)),
            Target::Jump(write, sharing) => {
                let is_shared = sharing == Sharing::Everything || ways.meets(Ways::NOT_GIVEN);
                let Some(cell) = unit.cell(write).map(|cell| &graph.cells[cell]) else { return };
                if is_shared && self.solver.may_enter(cell.cell, taint.shape) {
                    let kept = taint.under(if cell.cell.is_keyed() { KeyMask::NAMED } else { KeyMask::ALL });
                    moves.extend(kept.map(|taint| Move::To(cell.vertex, taint, Ways::OWN, Via::Edge(index))));
                }
            }
            Target::Sink(_) => moves.push(Move::Sink(index, taint)),
        }
    }

    fn hand(&mut self, link: LinkId, way_in: Ways, ways: Ways) {
        let handed = &mut self.handed[link];
        match handed.iter_mut().find(|handed| handed.0 == way_in) {
            Some((_, known)) if known.or(ways) == *known => return,
            Some((_, known)) => *known = known.or(ways),
            None => handed.push((way_in, ways)),
        }
        let exits: SmallVec<[_; 4]> = self.exits_of(link, way_in).collect();
        exits.into_iter().for_each(|(to, taint)| self.reach(to, taint, ways));
    }

    /// What comes out of a call for data that went in by `way_in`.
    fn exits_of(&self, link: LinkId, way_in: Ways) -> impl Iterator<Item = (VertexId, Taint)> {
        let graph = self.solver.graph;
        let callee = &graph.units[graph.links[link].callee.expect("it was handed data")];
        callee.graph().exits.iter().flat_map(move |&(output, node)| {
            let returned = self.states[callee.vertex(node)].parts().filter(move |part| part.1.meets(way_in));
            returned.filter_map(move |(taint, _)| Some((graph.output(link, output)?, taint)))
        })
    }

    fn come_back(&mut self, link: LinkId, output: Output, taint: Taint, ways: Ways) {
        let ways = self.ways_after(link, ways);
        if let Some(to) = (!ways.is_empty()).then(|| self.solver.graph.output(link, output)).flatten() {
            self.reach(to, taint, ways);
        }
    }

    /// The ways in a caller of data that has these in its callee.
    fn ways_after(&self, link: LinkId, ways: Ways) -> Ways {
        let handed = self.handed[link].iter().filter(|handed| handed.0.meets(ways));
        handed.fold(self.own_ways_after(link, ways), |all, handed| all.or(handed.1))
    }

    /// The ways in a caller of data that its callee did not get from the call.
    fn own_ways_after(&self, link: LinkId, ways: Ways) -> Ways {
        match self.solver.graph.links[link].own_data {
            OwnData::Returned if ways.meets(Ways::OWN) => Ways::OWN,
            OwnData::Confined if ways.meets(Ways::OWN) => Ways::CONFINED,
            _ => Ways::default(),
        }
    }
}
