//! Finds, among the vertices that data gets to, those from which it can go on to a sink.

use rayon::prelude::*;

use super::forward::Reached;
use super::*;
use crate::risk::disjoint_sets::DisjointSets;
use crate::risk::rules::Accepts;

/// What a step can turn into data that is wanted after it.
#[derive(Clone, Copy)]
enum Need {
    /// The same keys, of those in the mask.
    Same(KeyMask),
    /// The second mask, if the first is wanted.
    If(KeyMask, KeyMask),
}

impl Need {
    fn before(step: Step) -> Self {
        match step {
            Step::Copy | Step::Without(_) | Step::Only(_) | Step::IfTainted(_) => Self::Same(KeyMask::ALL),
            Step::Held => Self::Same(KeyMask::HELD),
            Step::Derive(Extent::Own) => Self::Same(KeyMask::WHOLE),
            Step::Derive(Extent::Elements) => {
                Self::If(KeyMask::WHOLE | KeyMask::ELEMENTS, KeyMask::WHOLE | KeyMask::ELEMENTS)
            }
            Step::Derive(Extent::Opaque) => Self::If(KeyMask::VISIBLE, KeyMask::VISIBLE),
            Step::Derive(Extent::Deep) => Self::If(KeyMask::WHOLE, KeyMask::VISIBLE),
            Step::Spread | Step::Record { .. } => Self::If(KeyMask::HELD, KeyMask::ALL),
            Step::Store(key) => Self::If(KeyMask::written_by(key), KeyMask::ALL),
            Step::Load(key) => Self::If(KeyMask::ALL, KeyMask::read_by(key)),
        }
    }

    fn given(self, wanted: KeyMask) -> KeyMask {
        match self {
            Self::Same(mask) => wanted & mask,
            Self::If(condition, mask) if wanted.meets(condition) => mask,
            Self::If(..) => KeyMask::NONE,
        }
    }
}

/// An edge between two vertices that data gets to. Without `to`, it leads to a sink.
#[derive(Clone, Copy)]
struct BackEdge {
    to: Option<VertexId>,
    from: VertexId,
    need: Need,
}

pub(super) fn walk(
    library: &Library<'_>,
    graph: &Supergraph<'_>,
    reached: &Table<VertexId, Reached>,
) -> (Table<VertexId, KeyMask>, Table<VertexId, RegionId>) {
    let mut edges: Vec<BackEdge> =
        graph.units.rows().par_iter().flat_map_iter(|unit| edges_of(library, graph, unit, reached)).collect();
    for cell in graph.cells.rows() {
        let need = |key: Option<Key>| Need::before(key.map_or(Step::Copy, Step::Load));
        edges.extend(cell.readers.iter().map(|&(key, reader)| BackEdge {
            to: Some(reader),
            from: cell.vertex,
            need: need(key),
        }));
    }
    // For each vertex, a list of the edges into it, threaded through `earlier`.
    let mut last: Table<VertexId, Option<u32>> = vec![None; reached.len()].into();
    let earlier: Vec<_> =
        (0..).zip(&edges).map(|(index, edge)| edge.to.and_then(|to| last[to].replace(index))).collect();
    let (mut useful, mut pending) =
        (Table::<VertexId, _>::from(vec![KeyMask::NONE; reached.len()]), std::collections::VecDeque::new());
    let mut is_queued: Table<VertexId, bool> = vec![false; reached.len()].into();
    let mut next: Vec<(&BackEdge, KeyMask)> =
        edges.iter().filter(|edge| edge.to.is_none()).map(|edge| (edge, KeyMask::ALL)).collect();
    loop {
        for (edge, wanted) in next.drain(..) {
            if useful[edge.from].add(edge.need.given(wanted) & reached[edge.from].keys)
                && !std::mem::replace(&mut is_queued[edge.from], true)
            {
                pending.push_back(edge.from);
            }
        }
        let Some(vertex) = pending.pop_front() else {
            let regions = regions(&edges, &useful);
            return (useful, regions);
        };
        is_queued[vertex] = false;
        let into = std::iter::successors(last[vertex], |&index| earlier[index as usize]);
        next.extend(into.map(|index| (&edges[index as usize], useful[vertex])));
    }
}

fn regions(edges: &[BackEdge], useful: &Table<VertexId, KeyMask>) -> Table<VertexId, RegionId> {
    let mut sets = DisjointSets::new(useful.len());
    let is_useful = |vertex: &VertexId| !useful[*vertex].is_empty();
    for (from, to) in edges.iter().filter_map(|edge| Some(edge.from).filter(is_useful).zip(edge.to.filter(is_useful))) {
        sets.unite(from, to);
    }
    useful.ids().map(|vertex| RegionId(sets.leader(vertex).0)).collect()
}

fn edges_of(
    library: &Library<'_>,
    graph: &Supergraph<'_>,
    unit: &Unit<'_>,
    reached: &Table<VertexId, Reached>,
) -> Vec<BackEdge> {
    let mut edges = Vec::new();
    for edge in unit.graph().edges.iter().filter(|edge| !reached[unit.vertex(edge.from)].keys.is_empty()) {
        let (from, need) = (unit.vertex(edge.from), Need::before(edge.step));
        let mut lead_to = |to: Option<VertexId>, from, need| {
            edges.extend(to.filter(|&to| !reached[to].keys.is_empty()).map(|to| BackEdge { to: Some(to), from, need }));
        };
        match edge.to {
            Target::Node(node) => {
                lead_to(Some(unit.vertex(node)), from, need);
                if let Step::IfTainted(reference) = edge.step {
                    lead_to(Some(unit.vertex(node)), unit.vertex(reference), Need::If(KeyMask::ALL, KeyMask::VISIBLE));
                }
            }
            Target::Argument(call, input) => lead_to(graph.input(unit.link(call), input), from, need),
            Target::Exit(output) => {
                unit.callers.iter().for_each(|&link| lead_to(graph.output(link, output), from, need))
            }
            Target::Jump(write, _) => lead_to(unit.cell(write).map(|cell| graph.cells[cell].vertex), from, need),
            Target::Sink(index) => {
                let function = unit.function().expect("only a function has sinks");
                let sink = library.code.rules[library.matches[function][index as usize].rule].sink();
                let is_shallow = edge.step == Step::Copy
                    && sink.is_some_and(|it| matches!(it.accepts, Accepts::Text | Accepts::Start));
                edges.push(BackEdge {
                    to: None,
                    from,
                    need: Need::Same(if is_shallow { KeyMask::WHOLE } else { KeyMask::VISIBLE }),
                });
            }
        }
    }
    edges
}
