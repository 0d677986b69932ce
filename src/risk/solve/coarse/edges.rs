//! The edges that leave the vertices which the coarse solver has reached, listed by where they lead.

use super::demand::Below;
use super::*;
use crate::risk::groups::Groups;
use crate::risk::rules::Accepts;

/// An edge into a vertex.
#[derive(Clone, Copy)]
pub(super) enum Back {
    Inside(VertexId, Step),
    Argument(VertexId, LinkId),
    /// From one of the callee's exits.
    Return(VertexId, LinkId),
    Jump(VertexId, Cell, Sharing),
    Read(VertexId, Step),
}

pub(super) struct Edges {
    pub into: Groups<Back>,
    /// Each edge into a sink, by its vertex and its place in the graph, with how deep the sink looks.
    pub sinks: Vec<((VertexId, u32), Below)>,
}

impl Edges {
    pub(super) fn of(coarse: &Coarse<'_, '_, '_>) -> Self {
        let (mut into, mut sinks) = (Vec::new(), Vec::new());
        let (graph, library) = (coarse.solver.graph, coarse.solver.library);
        for (from, _) in coarse.states.iter().filter(|(_, state)| state.parts().next().is_some()) {
            let unit = match graph.owners[from] {
                Owner::Unit(unit) => &graph.units[unit],
                Owner::Cell(cell) => {
                    for &(key, reader) in &graph.cells[cell].readers {
                        into.push((reader.0, Back::Read(from, key.map_or(Step::Copy, Step::Load))));
                    }
                    continue;
                }
            };
            for (index, edge) in unit.graph().edges_from(unit.node(from)) {
                let mut lead_to = |to: Option<VertexId>, back| into.extend(to.map(|to| (to.0, back)));
                match edge.to {
                    Target::Node(node) => lead_to(Some(unit.vertex(node)), Back::Inside(from, edge.step)),
                    Target::Argument(call, input) => {
                        lead_to(graph.input(unit.link(call), input), Back::Argument(from, unit.link(call)))
                    }
                    Target::Exit(output) => unit
                        .callers
                        .iter()
                        .for_each(|&link| lead_to(graph.output(link, output), Back::Return(from, link))),
                    Target::Jump(write, sharing) => {
                        let Some(cell) = unit.cell(write).map(|cell| &graph.cells[cell]) else { continue };
                        let back = match edge.step {
                            Step::Copy => Back::Jump(from, cell.cell, sharing),
                            step => Back::Read(from, step),
                        };
                        lead_to(Some(cell.vertex), back);
                    }
                    Target::Sink(_) if !coarse.harmed.contains(&(from, index)) => {}
                    Target::Sink(number) => {
                        let function = unit.function().expect("only a function has sinks");
                        let sink = library.code.rules[library.matches[function][number as usize].rule].sink();
                        let looks_inside =
                            sink.is_none_or(|it| matches!(it.accepts, Accepts::Anything | Accepts::Object));
                        let below =
                            if looks_inside || edge.step != Step::Copy { Below::Visible } else { Below::Nothing };
                        sinks.push(((from, index), below));
                    }
                }
            }
        }
        Self { into: Groups::new(coarse.states.len(), into), sinks }
    }
}
