//! Takes facts into callees and back, and merges the entries of a function that has too many facts.

use super::*;

/// What one entry of a function leads to.
#[derive(Default)]
pub(super) struct Summary {
    calls: Vec<Caller>,
    exits: Vec<(FactId, Output)>,
    /// The merged entry that some of its facts have gone over to.
    merged_into: Option<EntryId>,
}

#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub from: FactId,
    pub edge: u32,
    pub link: LinkId,
}

#[derive(Default)]
pub(super) struct Entries {
    /// Each with the fact at the input.
    ids: FxHashMap<(VertexId, Data), (EntryId, FactId)>,
    summaries: Table<EntryId, Summary>,
    merged: FxHashMap<UnitId, EntryId>,
    /// One fact for all that an edge hands to a merged entry, so that arcs grow with arguments plus
    /// results, and not with their product.
    merged_arguments: FxHashMap<(VertexId, u32, EntryId), FactId>,
    /// The calls that are still to be entered in a merged entry.
    pub pending: Vec<(Caller, EntryId)>,
}

impl Entries {
    pub(super) fn calls(&self, entry: EntryId) -> &[Caller] {
        &self.summaries[entry].calls
    }

    fn merged(&mut self, unit: UnitId) -> EntryId {
        let next = self.summaries.next_id();
        *self
            .merged
            .entry(unit)
            .or_insert_with(|| self.summaries.push(Summary { merged_into: Some(next), ..Summary::default() }))
    }

    /// Whatever follows from the result returns to every call that made any of the entries merged in it.
    pub(super) fn merge(&mut self, entry: EntryId, unit: UnitId) -> EntryId {
        self.summaries[entry].merged_into.unwrap_or_else(|| {
            let merged = self.merged(unit);
            self.pending.extend(self.summaries[entry].calls.iter().map(|&caller| (caller, merged)));
            *self.summaries[entry].merged_into.insert(merged)
        })
    }
}

impl Solver<'_, '_> {
    pub(super) fn enter(&mut self, caller: Caller, input: Input, data: Data) {
        let Some(vertex) = self.graph.input(caller.link, input).filter(|&vertex| self.is_useful(vertex, data)) else {
            return;
        };
        let (unit, data) =
            (self.graph.links[caller.link].callee.expect("it has an input"), self.picked_from(data, None));
        if input == Input::Receiver && !self.can_be_receiver(data, &self.graph.units[unit]) {
            return;
        }
        self.counts.add_arc(vertex, &self.solution.shapes[data.shape]);
        let is_opened = input == Input::Receiver && self.solution.paths[data.path].is_elements;
        let data = if is_opened { self.as_receiver(data) } else { data };
        if self.counts.merges_entries(unit) {
            let entry = self.entries.merged(unit);
            self.derive(caller.from, Fact { vertex, entry, data }, Via::Call(caller.edge));
            return self.enter_merged(caller, entry);
        }
        let (entry, first) = *self.entries.ids.entry((vertex, data)).or_insert_with(|| {
            let entry = self.entries.summaries.push(Summary::default());
            self.counts.add_fact(vertex, self.solution.paths[data.path].depth);
            self.counts.add_entry(unit);
            (entry, self.solution.facts.push(Fact { vertex, entry, data }))
        });
        self.solution.arcs.push(Arc { from: caller.from, to: first, via: Via::Call(caller.edge) });
        self.entries.pending.extend(self.entries.summaries[entry].merged_into.map(|merged| (caller, merged)));
        self.add_call(caller, entry);
    }

    pub(super) fn enter_merged(&mut self, caller: Caller, merged: EntryId) {
        let (fact, next) = (self.solution.facts[caller.from], self.solution.facts.next_id());
        let all = *self.entries.merged_arguments.entry((fact.vertex, caller.edge, fact.entry)).or_insert(next);
        self.solution.arcs.push(Arc { from: caller.from, to: all, via: Via::Merge });
        if all == next {
            self.solution.facts.push(Fact { data: Data { path: PathId::MERGED, shape: ShapeId::PLAIN }, ..fact });
            self.add_call(Caller { from: all, ..caller }, merged);
        }
    }

    fn add_call(&mut self, caller: Caller, entry: EntryId) {
        self.entries.summaries[entry].calls.push(caller);
        for index in 0..self.entries.summaries[entry].exits.len() {
            self.come_back(caller, self.entries.summaries[entry].exits[index]);
        }
    }

    pub(super) fn leave(&mut self, id: FactId, unit: &Unit<'_>, output: Output) {
        let (graph, fact) = (self.graph, self.solution.facts[id]);
        if fact.entry == EntryId::NONE {
            let data = self.picked_from(fact.data, None);
            for &link in &unit.callers {
                let entry = match graph.links[link].own_data {
                    OwnData::Ignored => continue,
                    OwnData::Confined => EntryId::CONFINED,
                    OwnData::Returned => EntryId::NONE,
                };
                graph
                    .output(link, output)
                    .into_iter()
                    .for_each(|vertex| self.derive(id, Fact { vertex, entry, data }, Via::Return(link)));
            }
        }
        if !fact.entry.is_input() {
            return;
        }
        self.entries.summaries[fact.entry].exits.push((id, output));
        for index in 0..self.entries.summaries[fact.entry].calls.len() {
            self.come_back(self.entries.summaries[fact.entry].calls[index], (id, output));
        }
    }

    fn come_back(&mut self, caller: Caller, (exit, output): (FactId, Output)) {
        let Some(vertex) = self.graph.output(caller.link, output) else { return };
        let (Fact { entry, data: handed, .. }, returned) =
            (self.solution.facts[caller.from], self.solution.facts[exit].data);
        let fact =
            Fact { vertex, entry, data: self.picked_from(returned, self.solution.shapes[handed.shape].picked_from) };
        self.derive(caller.from, fact, Via::Summary(caller.edge, exit));
    }
}
