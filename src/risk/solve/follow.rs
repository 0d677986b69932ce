//! Takes a fact along one edge of its function, or from a cell to its readers.

use super::*;

impl Solver<'_, '_> {
    pub(super) fn follow(&mut self, id: FactId, fact: Fact, unit: &Unit<'_>, index: u32, edge: &Edge) {
        if matches!(edge.to, Target::Node(node) if self.useful_keys(unit.vertex(node)).is_empty()) {
            return;
        }
        let stepped = self.step(edge.step, fact.data, Some(unit.graph()));
        let Some(data) = stepped.and_then(|data| self.crossed(data, edge)) else { return };
        let data = self.formed(data, edge);
        match edge.to {
            Target::Node(node) => {
                let (next, via) = (Fact { vertex: unit.vertex(node), data, ..fact }, Via::Edge(index));
                match edge.step {
                    Step::IfTainted(reference) if !self.is_tainted[unit.vertex(reference)] => {
                        self.gates.entry(unit.vertex(reference)).or_default().push((id, next, via));
                    }
                    Step::Spread if data.path == PathId::WHOLE => {
                        for key in [Key::ANY, Key::KEYS] {
                            let data = Data { path: self.solution.paths.under(key, PathId::WHOLE), ..data };
                            self.derive(id, Fact { data, ..next }, via);
                        }
                    }
                    Step::Only(keys) if let Path::Under(Key::ANY, rest) = self.solution.paths[data.path].path => {
                        for &key in &unit.graph().key_sets[keys as usize] {
                            let data = Data { path: self.solution.paths.under(key, rest), ..data };
                            self.derive(id, Fact { data, ..next }, via);
                        }
                    }
                    _ => self.derive(id, next, via),
                }
            }
            Target::Argument(call, input) => {
                self.enter(Caller { from: id, edge: index, link: unit.link(call) }, input, data)
            }
            Target::Exit(output) => self.leave(id, unit, output),
            Target::Jump(write, sharing) => {
                let is_shared = sharing == Sharing::Everything || !fact.entry.is_input();
                let Some(cell) = unit.cell(write).filter(|_| is_shared).map(|cell| &self.graph.cells[cell]) else {
                    return;
                };
                if !self.may_enter(cell.cell, data.shape) {
                    return;
                }
                let data = self.picked_from(data, None);
                if !cell.cell.is_keyed() || self.solution.paths[data.path].first.meets(KeyMask::NAMED) {
                    self.derive(id, Fact { vertex: cell.vertex, entry: EntryId::NONE, data }, Via::Edge(index));
                }
            }
            Target::Sink(_) => self.hit(id, unit, index, data),
        }
    }

    pub(super) fn feed_readers(&mut self, id: FactId, cell: CellId) {
        let (readers, fact) = (&self.graph.cells[cell].readers, self.solution.facts[id]);
        let of = |key: Option<Key>| {
            let later = &readers[readers.partition_point(|reader| reader.0 < key)..];
            &later[..later.partition_point(|reader| reader.0 == key)]
        };
        let candidates = match self.solution.paths[fact.data.path].path {
            Path::Under(key, _) if !key.is_wildcard() => [None, Some(key), Some(Key::ANY), Some(Key::ELEMENT)].map(of),
            _ => [&readers[..], &[], &[], &[]],
        };
        for &(key, vertex) in candidates.into_iter().flatten() {
            let data = self.step(key.map_or(Step::Copy, Step::Load), fact.data, None);
            data.into_iter().for_each(|data| self.derive(id, Fact { vertex, data, ..fact }, Via::Read));
        }
    }
}
