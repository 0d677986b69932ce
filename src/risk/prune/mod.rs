//! Joins flow graphs into one for the program, and keeps the part that lies between a source and a sink.
//!
//! [`forward`] walks from the sources, and asks for each function's graph as it gets there. [`backward`]
//! walks from the sinks over what was reached. Both know only a [`KeyMask`] for each vertex, so they are
//! linear and let too much through. What they keep of a vertex depends only on code that it is connected to.

mod backward;
mod cells;
mod forward;

use std::sync::Arc;

use super::build::Library;
use super::graph::*;
use super::sites::MatchRef;
use crate::ir::{FunctionRef, Id, Table, define_ids};

define_ids! {
    /// A function in one context, or a dispatch.
    UnitId,
    /// A node of some unit's graph, or a cell.
    VertexId,
    /// A call in some unit's graph.
    LinkId,
    CellId,
    /// Vertices that useful edges connect, by the first of them.
    RegionId,
}

#[derive(Default)]
pub(super) struct Supergraph<'a> {
    pub units: Table<UnitId, Unit<'a>>,
    pub owners: Table<VertexId, Owner>,
    pub links: Table<LinkId, Link>,
    pub cells: Table<CellId, SharedCell>,
    pub sources: Vec<(MatchRef, VertexId)>,
    /// The first keys of the data that can get to each vertex and go on to a sink.
    pub useful: Table<VertexId, KeyMask>,
    pub regions: Table<VertexId, RegionId>,
}

pub(super) struct Unit<'a> {
    pub key: UnitKey<'a>,
    /// Absent until it has been built.
    graph: Option<Arc<FlowGraph<'a>>>,
    first_vertex: u32,
    first_link: u32,
    /// For each of the graph's writes, once data has got there.
    cells: Vec<Option<CellId>>,
    pub callers: Vec<LinkId>,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Unit(UnitId),
    Cell(CellId),
}

pub(super) struct Link {
    pub caller: UnitId,
    pub call: CallIndex,
    /// Absent while no data is seen to cross the call.
    pub callee: Option<UnitId>,
    pub own_data: OwnData,
}

pub(super) struct SharedCell {
    pub cell: Cell,
    pub vertex: VertexId,
    /// Each with the key that it reads. Sorted once pruning is done.
    pub readers: Vec<(Option<Key>, VertexId)>,
}

/// Gives nothing if the time budget runs out.
pub(super) fn prune<'a>(
    library: &Library<'a>,
    with_sources: impl Iterator<Item = FunctionRef> + Clone,
) -> Option<Supergraph<'a>> {
    let (mut graph, reached) = forward::walk(library, with_sources)?;
    (graph.useful, graph.regions) = backward::walk(library, &graph, &reached);
    for cell in graph.cells.rows_mut() {
        cell.readers.retain(|&(_, reader)| !graph.useful[reader].is_empty());
        cell.readers.sort_unstable();
    }
    Some(graph)
}

impl<'a> Unit<'a> {
    pub(super) fn graph(&self) -> &FlowGraph<'a> {
        self.graph.as_ref().expect("data gets only into units that are built")
    }

    pub(super) fn function(&self) -> Option<FunctionRef> {
        if let Callee::Function(function) = self.key.callee { Some(function) } else { None }
    }

    pub(super) fn vertex(&self, node: NodeId) -> VertexId {
        VertexId(self.first_vertex + node.0)
    }

    pub(super) fn node(&self, vertex: VertexId) -> NodeId {
        NodeId(vertex.0 - self.first_vertex)
    }

    pub(super) fn link(&self, call: CallIndex) -> LinkId {
        LinkId(self.first_link + call.0)
    }

    pub(super) fn cell(&self, write: u32) -> Option<CellId> {
        self.cells[write as usize]
    }
}

impl<'a> Supergraph<'a> {
    pub(super) fn call(&self, link: LinkId) -> &GraphCall<'a> {
        &self.units[self.links[link].caller].graph().calls[self.links[link].call]
    }

    /// Where what goes into a call arrives.
    pub(super) fn input(&self, link: LinkId, input: Input) -> Option<VertexId> {
        let callee = &self.units[self.links[link].callee?];
        callee.graph().input(input).map(|node| callee.vertex(node))
    }

    /// Where what comes out of a call arrives.
    pub(super) fn output(&self, link: LinkId, output: Output) -> Option<VertexId> {
        self.call(link).output(output).map(|node| self.units[self.links[link].caller].vertex(node))
    }

    pub(super) fn unit_of(&self, vertex: VertexId) -> Option<&Unit<'a>> {
        if let Owner::Unit(unit) = self.owners[vertex] { Some(&self.units[unit]) } else { None }
    }

    pub(super) fn function_count(&self) -> usize {
        self.units.rows().iter().filter_map(Unit::function).collect::<rustc_hash::FxHashSet<_>>().len()
    }

    fn add_vertices(&mut self, count: usize, owner: Owner) -> VertexId {
        let first = self.owners.len();
        (0..count).for_each(|_| _ = self.owners.push(owner));
        VertexId::from_index(first)
    }
}
