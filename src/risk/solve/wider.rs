//! At a crowded vertex, no fact is needed for data that an earlier round has found more of.

use super::*;

impl Solver<'_, '_> {
    /// The nearest fact that has the same part of the value tainted with less known about it, or else all of it.
    pub(super) fn wider_fact(&self, fact: Fact) -> Option<FactId> {
        if !self.counts.is_crowded(fact.vertex) {
            return None;
        }
        let own = self.solution.shapes[fact.data.shape];
        let is_visible_part = fact.data.path != PathId::WHOLE && !self.solution.paths[fact.data.path].is_hidden;
        self.covering_fact(fact, own).or_else(|| {
            let whole = Fact { data: Data { path: PathId::WHOLE, ..fact.data }, ..fact };
            let shape = Shape { wrapped: None, form: self.form_of_holder(fact.data), ..own };
            is_visible_part.then(|| self.covering_fact(whole, shape))?
        })
    }

    fn covering_fact(&self, place: Fact, shape: Shape) -> Option<FactId> {
        let (facts, shapes) = (&self.solution.facts, &self.solution.shapes);
        let with_entry = |entry| {
            let wanted = Fact { entry, ..place };
            let is_there = |fact: Fact| Fact { data: Data { shape: place.data.shape, ..fact.data }, ..fact } == wanted;
            let earlier = self.fact_ids.iter_hash(wanted.place_hash()).filter(|id| id.index() < self.round.end);
            let covering = earlier.filter(|&&id| is_there(facts[id]) && shapes[facts[id].data.shape].covers(&shape));
            covering.copied().max_by_key(|&id| {
                let Shape { marks, harmless, certainty, form, wrapped, .. } = shapes[facts[id].data.shape];
                (marks, harmless, certainty, std::cmp::Reverse(form), wrapped.is_some())
            })
        };
        with_entry(place.entry).or_else(|| (place.entry != EntryId::NONE).then(|| with_entry(EntryId::NONE))?)
    }
}
