//! Lists what happens along a route, with summaries opened up as far as there is room.

use super::*;
use crate::risk::prune::LinkId;
use crate::risk::solve::{Arc, Certainty};
use crate::risk::state::Approximation;

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// Data leaves a fact by this edge of its unit.
    Edge(FactId, u32),
    /// It arrives in the callee as this fact.
    Enter(LinkId, FactId),
    Leave(LinkId),
    /// In and out of a call, with what lies between left out.
    Through(LinkId),
    /// From the fact in a cell to the one in its reader.
    Read(FactId, FactId),
    Approximated(Approximation),
    CallPath(CallSiteRef, DefinitionRef),
}

enum Task {
    Arc(ArcIndex),
    Done(Event),
}

impl Search<'_, '_> {
    /// At most `detours` calls that hand the data back are followed in and out again.
    pub(super) fn events(&self, ways: &[&Way], arrival: Option<&Arrival>, mut detours: u32) -> Vec<Event> {
        let Analysis { solution, graph, .. } = self.analysis;
        let task = |way: &&Way| match self.destination(way) {
            Destination::Fact(arc) => Task::Arc(arc),
            Destination::Chunk(_, site, target) => Task::Done(Event::CallPath(site, target)),
            Destination::Sink(_) => unreachable!("a route ends at its sink"),
        };
        // The last runs first. A stack of them stands in for recursion, which a long chain of calls would overflow.
        let (mut tasks, mut events): (Vec<Task>, _) = (ways.iter().rev().map(task).collect(), Vec::new());
        while let Some(task) = tasks.pop() {
            let arc @ Arc { from, to, via } = match task {
                Task::Arc(index) => solution.arcs[index.index()],
                Task::Done(event) => {
                    events.push(event);
                    continue;
                }
            };
            if !matches!(via, Via::Summary(..)) && self.analysis.infers(arc) {
                // After what the arc's own edge shows.
                tasks.push(Task::Done(Event::Approximated(Approximation::Inferred)));
            }
            if solution.coarsens(arc) {
                tasks.push(Task::Done(Event::Approximated(Approximation::Coarse)));
            }
            match via {
                Via::Edge(edge) => events.push(Event::Edge(from, edge)),
                Via::Call(edge) => {
                    events.extend([Event::Edge(from, edge), Event::Enter(self.analysis.link(from, edge), to)])
                }
                Via::Through(edge) => {
                    events.extend([Event::Edge(from, edge), Event::Approximated(Approximation::Coarse)]);
                    events.push(Event::Through(self.analysis.link(from, edge)));
                }
                Via::Return(link) => events.push(Event::Leave(link)),
                Via::Summary(edge, exit) => {
                    let link = self.analysis.link(from, edge);
                    events.push(Event::Edge(from, edge));
                    // A dispatch and its target are one call.
                    let price = u32::from(graph.call(link).site.is_some());
                    if detours < price {
                        let is_coarse = self.inside[&exit].cost.is_coarse;
                        events.extend(is_coarse.then_some(Event::Approximated(Approximation::Coarse)));
                        events
                            .extend(self.analysis.infers(arc).then_some(Event::Approximated(Approximation::Inferred)));
                        events.push(Event::Through(link));
                        continue;
                    }
                    detours -= price;
                    tasks.push(Task::Done(Event::Leave(link)));
                    let mut fact = exit;
                    while let Some(last) = self.inside[&fact].last {
                        tasks.push(Task::Arc(last));
                        fact = solution.arcs[last.index()].from;
                    }
                    if solution.shapes[solution.facts[fact].data.shape].certainty == Certainty::Inferred {
                        events.push(Event::Approximated(Approximation::Inferred));
                    }
                    events.push(Event::Enter(link, fact));
                }
                Via::Read => events.push(Event::Read(from, to)),
                Via::Merge => events.push(Event::Approximated(Approximation::Coarse)),
            }
        }
        events.extend(arrival.and_then(|it| it.last_edge).map(|(fact, edge)| Event::Edge(fact, edge)));
        events
    }
}
