//! The related records that a query asks for beside its own.

use super::Builder;
use crate::risk::code::Spot;
use crate::risk::graph::Key;
use crate::risk::heap::{Value, Write};
use crate::risk::limits::MAX_RELATION_DEPTH;
use crate::risk::rules::{Place, Selector};

impl<'a> Builder<'a, '_> {
    pub(super) fn add_relations(&mut self, record: &Value<'a>) {
        let Some(places) = self.rule_key(|model| Some(&model.relations).filter(|it| !it.is_empty())) else { return };
        for literal in places.iter().flat_map(|place| self.code.spots(place, self.here())).collect::<Vec<_>>() {
            self.add_listed(record, literal, places, 1);
        }
    }

    /// A relation is taken to be named after its table. Whether it has one record or many is not known.
    fn add_listed(&mut self, record: &Value<'a>, literal: Spot, places: &[Place], depth: usize) {
        let code = self.code;
        for name in code.constant_keys(literal).unwrap_or_default() {
            let mut related = self.record_of(name, None, false);
            for place in places.iter().filter(|_| depth < MAX_RELATION_DEPTH) {
                if let Some(Selector::Field(option)) = place.selectors.last()
                    && let Some(inner) = code.field(literal, name).and_then(|entry| code.field(entry, option))
                {
                    self.add_listed(&related, inner, places, depth + 1);
                }
            }
            let many = self.new_record();
            self.heap.write(&many, Key::ELEMENT, &related, Write::Add);
            related.include(&many);
            self.heap.write(record, Key::name(name), &related, Write::Add);
        }
    }
}
