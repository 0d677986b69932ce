//! Decides where there are too many facts. A decision rests only on rounds that are over.

use super::Shape;
use crate::ir::Table;
use crate::risk::limits::*;
use crate::risk::marks::Marks;
use crate::risk::prune::{Owner, RegionId, Supergraph, UnitId, VertexId};

#[derive(Clone, Copy, Default)]
struct AtVertex {
    facts: u32,
    deep_facts: u32,
    is_tangled: bool,
    is_crowded: bool,
    has_grown: bool,
}

#[derive(Clone, Copy, Default)]
struct InUnit {
    facts: u32,
    entries: u32,
    is_merged: bool,
    is_saturated: bool,
}

pub(super) struct Counts<'s> {
    owners: &'s Table<VertexId, Owner>,
    regions: &'s Table<VertexId, RegionId>,
    /// The arcs into each region, and whether an earlier round made them too many. A browser's data is counted apart,
    /// since it shares only code with a server's, and a page's stores often flood where the server's do not.
    by_region: Table<RegionId, [(u32, bool); 2]>,
    vertices: Table<VertexId, AtVertex>,
    units: Table<UnitId, InUnit>,
    /// The vertices that have got facts in this round.
    grown: Vec<VertexId>,
    full: Vec<(RegionId, usize)>,
    max_arcs: u32,
}

fn runtime(shape: &Shape) -> usize {
    usize::from(shape.harmless.contains(Marks::FROM_BROWSER))
}

impl<'s> Counts<'s> {
    pub(super) fn new(graph: &'s Supergraph<'_>, max_arcs: u32) -> Self {
        let (vertices, units) =
            (vec![AtVertex::default(); graph.owners.len()], vec![InUnit::default(); graph.units.len()]);
        let by_region = vec![[(0, max_arcs == 0); 2]; graph.owners.len()].into();
        Self {
            owners: &graph.owners,
            regions: &graph.regions,
            by_region,
            vertices: vertices.into(),
            units: units.into(),
            grown: Vec::new(),
            full: Vec::new(),
            max_arcs,
        }
    }

    /// Longer access paths are folded there.
    pub(super) fn most_keys(&self, vertex: VertexId) -> u8 {
        if self.vertices[vertex].is_tangled { SHALLOW_DEPTH } else { MAX_PATH_DEPTH }
    }

    /// Whether its facts are left to the coarse solver.
    pub(super) fn is_flooded(&self, vertex: VertexId, shape: &Shape) -> bool {
        self.by_region[self.regions[vertex]][runtime(shape)].1
    }

    pub(super) fn flooded_regions(&self) -> impl Iterator<Item = RegionId> {
        self.by_region.iter().filter(|(_, runtimes)| runtimes.iter().any(|it| it.1)).map(|(id, _)| id)
    }

    pub(super) fn is_crowded(&self, vertex: VertexId) -> bool {
        self.vertices[vertex].is_crowded
    }

    pub(super) fn merges_entries(&self, unit: UnitId) -> bool {
        self.units[unit].is_merged
    }

    pub(super) fn add_fact(&mut self, vertex: VertexId, depth: u8) {
        let count = &mut self.vertices[vertex];
        count.facts += 1;
        count.deep_facts += u32::from(depth > SHALLOW_DEPTH);
        self.grown.extend((!std::mem::replace(&mut count.has_grown, true)).then_some(vertex));
        if let Owner::Unit(unit) = self.owners[vertex] {
            self.units[unit].facts += 1;
        }
    }

    pub(super) fn add_arc(&mut self, to: VertexId, shape: &Shape) {
        let arcs = &mut self.by_region[self.regions[to]][runtime(shape)].0;
        *arcs = arcs.saturating_add(1);
        self.full.extend((*arcs == self.max_arcs).then_some((self.regions[to], runtime(shape))));
    }

    pub(super) fn add_entry(&mut self, unit: UnitId) {
        self.units[unit].entries += 1;
    }

    pub(super) fn end_round(&mut self) {
        self.full.drain(..).for_each(|(region, runtime)| self.by_region[region][runtime].1 = true);
        for vertex in self.grown.drain(..) {
            let count = &mut self.vertices[vertex];
            count.has_grown = false;
            (count.is_tangled, count.is_crowded) =
                (count.deep_facts > MAX_DEEP_FACTS, count.facts > MAX_UNCROWDED_FACTS);
            let Owner::Unit(unit) = self.owners[vertex] else { continue };
            let unit = &mut self.units[unit];
            // Only depth makes a function saturated, so that no mere number of fields or sources does.
            unit.is_saturated |= count.is_tangled && unit.facts > MAX_FACTS_IN_TANGLED_FUNCTION;
            // A helper that hands many things back unchanged has as many entries as facts, and stays exact.
            unit.is_merged |=
                unit.is_saturated || count.facts > MAX_FACTS_WITH_ENTRIES.max(unit.entries * MAX_FACTS_PER_ENTRY);
        }
    }
}
