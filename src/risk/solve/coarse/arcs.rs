//! Writes the coarse fixed point down as facts and arcs, for the search to find witnesses in.
//!
//! Each taint makes one fact for data that came through an input and one for the rest. Only the second
//! has arcs to callers, so no chain of arcs returns to a call other than the one that it came from.

use super::refute::Confirmed;
use super::*;

const KINDS: [(Ways, EntryId); 2] = [(Ways::NOT_GIVEN, EntryId::NONE), (Ways::GIVEN, EntryId::ANY_INPUT)];

/// By whether the data is held, and then as in [`KINDS`].
type FactsByVertex = Table<VertexId, [[Option<FactId>; 2]; 2]>;

impl Coarse<'_, '_, '_> {
    pub(super) fn write_arcs(&mut self, confirmed: &Confirmed) {
        let (mut facts, mut sources): (FactsByVertex, _) = (vec![[[None; 2]; 2]; self.states.len()].into(), Vec::new());
        for (vertex, state) in self.states.iter().filter(|(vertex, _)| !confirmed.guide.at(*vertex).is_empty()) {
            for (taint, ways) in state.parts() {
                for (kind, &(among, entry)) in KINDS.iter().enumerate().filter(|kind| ways.meets(kind.1.0)) {
                    let id = self.solver.solution.facts.push(Fact { vertex, entry, data: taint.data() });
                    facts[vertex][usize::from(taint.is_held())][kind] = Some(id);
                    sources.push((id, taint, ways.among(among)));
                }
            }
        }
        self.write_spills(&facts);
        let mut moves = Vec::new();
        for (from, taint, ways) in sources {
            self.moves_from(self.solver.solution.facts[from].vertex, taint, ways, &mut moves);
            moves.drain(..).for_each(|next| self.write_move(&facts, confirmed, from, ways, next));
        }
    }

    fn write_spills(&mut self, facts: &FactsByVertex) {
        for (from, fact, via) in std::mem::take(&mut self.spills) {
            for taint in self.coarsened(fact.vertex, fact.data) {
                self.write_arc(facts, from, (fact.vertex, taint, Ways::of(fact.entry)), via);
            }
        }
        let mut entries: Vec<EntryId> = self.spilled_entries.iter().copied().collect();
        entries.sort_unstable();
        for entry in entries {
            for Caller { from, edge, link } in self.solver.entries.calls(entry).to_vec() {
                let ways = Ways::of(self.solver.solution.facts[from].entry);
                self.write_passage(facts, Caller { from, edge, link }, Ways::SPILLED, ways);
            }
        }
    }

    fn write_move(&mut self, facts: &FactsByVertex, confirmed: &Confirmed, from: FactId, own_ways: Ways, next: Move) {
        let graph = self.solver.graph;
        let unit = graph.unit_of(self.solver.solution.facts[from].vertex);
        match (next, unit) {
            (Move::To(to, taint, ways, via), _) => {
                self.write_arc(facts, from, (to, taint, ways), via);
                if let (Via::Call(edge), Some(unit)) = (via, unit)
                    && let Target::Argument(call, _) = unit.graph().edges[edge as usize].to
                {
                    self.write_passage(facts, Caller { from, edge, link: unit.link(call) }, ways, own_ways);
                }
            }
            (Move::Exit(output, taint, ways), Some(unit)) if ways.meets(Ways::OWN) => {
                for &link in &unit.callers {
                    let Some(to) = graph.output(link, output) else { continue };
                    self.write_arc(facts, from, (to, taint, self.own_ways_after(link, ways)), Via::Return(link));
                }
            }
            (Move::Sink(edge, taint), Some(unit)) => {
                let Some(&harmless) = confirmed.sinks.get(&(self.solver.solution.facts[from].vertex, edge)) else {
                    return;
                };
                let shape = self.solver.solution.shapes[taint.shape];
                let shape = self.solver.shape(Shape { harmless: shape.harmless | harmless, ..shape });
                self.solver.hit(from, unit, edge, Data { shape, ..taint.data() });
            }
            _ => {}
        }
    }

    fn write_passage(&mut self, facts: &FactsByVertex, caller: Caller, way_in: Ways, ways: Ways) {
        for (to, taint) in self.exits_of(caller.link, way_in).collect::<SmallVec<[_; 4]>>() {
            self.write_arc(facts, caller.from, (to, taint, ways), Via::Through(caller.edge));
        }
    }

    fn write_arc(&mut self, facts: &FactsByVertex, from: FactId, (to, taint, ways): (VertexId, Taint, Ways), via: Via) {
        if !ways.is_empty() && self.useful_part(to, taint).is_some() {
            let to = facts[to][usize::from(taint.is_held())][usize::from(ways.meets(Ways::GIVEN))];
            self.solver.solution.arcs.extend(to.map(|to| Arc { from, to, via }));
        }
    }
}
