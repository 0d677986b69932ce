//! Puts the data of sources in the values that hold it.

use super::Builder;
use super::arguments::Actuals;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::rules::Role;

impl<'a> Builder<'a, '_> {
    /// The current instruction's value, with the data of the best source that matches it. That is an object of
    /// its own, so that a write to one of its fields replaces that field.
    pub(super) fn with_sources(&mut self, value: Value<'a>) -> Value<'a> {
        let mut best = None;
        for (index, found, role) in self.rules_at(self.at) {
            let is_value = matches!(role, Role::Source(rule, _) if rule.fills.is_empty());
            if is_value && best.is_none_or(|(_, confidence)| found.confidence > confidence) {
                best = Some((index, found.confidence));
            }
        }
        let Some((index, _)) = best else { return value };
        let (source, mut node) = (self.heap.graph.source(index), None);
        self.heap.graph.feed(source, Step::Copy, &mut node);
        self.heap.feed(&value, Step::Copy, &mut node);
        self.heap.allocate_alias(Kind::Unknown, node, &value).into()
    }

    /// Carries out the sources that put their data in an operand of the current call.
    pub(super) fn fill_from_sources(&mut self, actuals: &Actuals<'a>) {
        for (index, _, role) in self.rules_at(self.at) {
            if let Role::Source(rule, _) = role
                && !rule.fills.is_empty()
            {
                let data = Value::from(Some(self.heap.graph.source(index)));
                let filled: Vec<Value<'a>> = rule.fills.iter().flat_map(|it| self.values_at(actuals, it)).collect();
                filled.iter().for_each(|place| self.heap.write(place, Key::ANY, &data, Write::Add));
            }
        }
    }
}
