//! Puts the data of sources in the values that hold it.

mod injected;
mod schemas;
mod url_parts;

use super::Builder;
use super::arguments::Actuals;
use crate::ir::Op;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::marks::Marks;
use crate::risk::rules::Role;
use crate::risk::text::Position;

impl<'a> Builder<'a, '_> {
    /// The current instruction's value, with the data of the best source that matches it. That is an object of
    /// its own, so that a write to one of its fields replaces that field.
    pub(super) fn with_sources(&mut self, mut value: Value<'a>) -> Value<'a> {
        let mut best = None;
        for (index, found, role) in self.rules_at(self.at) {
            match role {
                Role::Source(rule, _)
                    if rule.fills.is_empty() && best.is_none_or(|(_, _, it)| found.confidence > it) =>
                {
                    best = Some((index, rule, found.confidence));
                }
                Role::Convention(_) => value = self.after_validator(index, value),
                _ => {}
            }
        }
        let Some((index, rule, _)) = best else { return value };
        let mut schema = self.library.matches.schema(self.own.function, index);
        let (mut data, mut node) = (Value::from(Some(self.heap.graph.source(index))), None);
        // Text that the repo's own code hands to a handler has not been through the framework.
        if let Some(scalar) = schema.take_if(|it| it.fields.is_empty() && matches!(self.op(self.at), Op::Parameter(_)))
        {
            data = self.conformed(data, scalar);
        }
        if let Some(only_in) = &rule.only_in {
            let is_filled = self.code.service_imports(self.own.function.file, &only_in.filled_by);
            let names = only_in.fields.iter().chain(only_in.also_fields.iter().filter(|_| !is_filled));
            let fields = self.in_fields(&data, names.map(|name| Key::name(name)));
            let safe = self.code.rules.cleared_but_for(&only_in.categories);
            data = self.heap.marked(data, Marks::ALL_CLEARED.without(safe));
            data.include(&fields);
        }
        [&data, &value].into_iter().for_each(|part| self.heap.feed(part, Step::Copy, &mut node));
        let known = if rule.located { Known::SomeText(Position::AFTER_HOST) } else { Known::Nothing };
        let whole = Value::from(self.heap.allocate_alias(Kind::Unknown, node, &value)).with(known);
        match schema {
            Some(schema) => self.conformed(whole, schema),
            None => whole,
        }
    }

    /// An object with the data in these fields, or a list or map of such objects, or a map of such lists.
    fn in_fields(&mut self, data: &Value<'a>, fields: impl Iterator<Item = Key>) -> Value<'a> {
        let mut holding = |entries: &[(Key, &Value<'a>)]| {
            let object = Value::from(self.heap.allocate(Kind::Unknown, None));
            entries.iter().for_each(|&(key, value)| self.heap.write(&object, key, value, Write::Add));
            object
        };
        let mut all = holding(&fields.map(|field| (field, data)).collect::<Vec<_>>());
        all.include(&holding(&[(Key::ELEMENT, &all)]));
        all.include(&holding(&[(Key::ANY, &all), (Key::KEYS, data)]));
        all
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
