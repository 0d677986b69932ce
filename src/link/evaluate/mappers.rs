//! Gives the results of an object mapper's queries their model's type.
//!
//! Beside its outside name, a query is an iterable of its model's instances, so it keeps the model wherever it goes.

use super::Evaluator;
use crate::ir::*;
use crate::link::symbol::Key;
use crate::link::value::{Held, Value, Values};

impl Evaluator<'_> {
    /// What reading a member gives, with the query that it is.
    pub(super) fn members_or_query(&mut self, mapper: &Mapper, owners: &[Held], name: Key<'_>) -> Values {
        let is_outside = |held: &Held| matches!(held.value, Value::External(_));
        if owners.iter().any(|&held| self.is_query(held)) && owners.iter().any(is_outside) {
            let others: Values = owners.iter().copied().filter(|&held| !self.is_query(held)).collect();
            return self.members(&others, name);
        }
        let mut members = self.members(owners, name);
        if owners.iter().any(|held| matches!(held.value, Value::Class(_)))
            && (mapper.managers.contains(&name.text) || members.iter().any(|&held| self.is_manager(mapper, held)))
        {
            let records = self.instances_of_models(owners);
            members.extend(self.query_of(&records));
        }
        members
    }

    /// Adds the query or the record that a method of the mapper's gives.
    pub(super) fn add_query_results(&mut self, mapper: &Mapper, call: &Call, callees: &[Held], results: &mut Values) {
        let is_outside = callees.iter().any(|held| matches!(held.value, Value::External(_)));
        // `Manager.from_queryset(Posts)` is called once more.
        if is_outside && let Op::Call(_) = self.body.op(call.callee) {
            let made = callees.iter().copied().filter(|&held| self.is_manager(mapper, held)).collect::<Values>();
            return results.extend(made);
        }
        let Op::ReadField { object, name } = self.body.op(call.callee) else { return };
        let name = self.world.key(self.function.file.with(name)).text;
        let gives = if is_outside {
            mapper.methods.iter().find(|(_, names)| names.contains(&name)).map(|(&gives, _)| gives)
        } else {
            // A manager's own method that gives a query.
            let is_instance = results.iter().any(|held| matches!(held.value, Value::Instance { .. }));
            let gives_manager = is_instance && self.values[object].iter().any(|&held| self.is_query(held));
            (gives_manager && self.expand(results).iter().any(|&it| self.is_manager(mapper, it)))
                .then_some(Gives::Query)
        };
        let Some(gives) = gives else { return };
        let mut subjects = self.concrete(object);
        if let Some(first) = self.body.arguments(call).first().filter(|_| mapper.model_takers.contains(&name)) {
            subjects.extend(self.concrete(first.value));
        }
        if mapper.view_methods.contains(&name) {
            let views = std::mem::take(&mut subjects);
            mapper.view_fields.iter().for_each(|field| subjects.extend(self.members(&views, Key::of(field))));
        }
        let found = self.found_in(mapper, &subjects, gives);
        results.extend(found);
    }

    /// What a query over some models, queries or managers gives.
    pub(super) fn found_in(&mut self, mapper: &Mapper, subjects: &[Held], gives: Gives) -> Values {
        let mut records = self.instances_of_models(subjects);
        if gives == Gives::Manager {
            return records;
        }
        for &query in subjects {
            if self.is_query(query) {
                records.extend_through(query, &self.wrapped_by(query.value, self.dialect.iterable).unwrap_or_default());
            }
        }
        if gives == Gives::Record {
            return records;
        }
        let mut found = self.query_of(&records);
        found.extend(subjects.iter().copied().filter(|&held| self.is_manager(mapper, held)).collect::<Values>());
        found
    }

    fn query_of(&mut self, records: &[Held]) -> Values {
        let each = |record: &Held| {
            let query = self.wrap(self.dialect.iterable, &[record.value.firm()]);
            query.first().map(|query| query.flowed_if(record.has_flowed))
        };
        records.iter().filter_map(each).collect()
    }

    fn is_query(&self, held: Held) -> bool {
        matches!(held.value, Value::Instance { class, .. } if Some(class) == self.dialect.iterable)
    }

    /// A model is a class of the repo's with a base from outside.
    fn instances_of_models(&mut self, values: &[Held]) -> Values {
        let instance = |held: &Held| {
            let Value::Class(class) = held.value else { return None };
            let has_outside_base = self.lineage(class).iter().any(|base| matches!(base.value, Value::External(_)));
            has_outside_base.then(|| held.with(Value::instance(class)))
        };
        values.iter().filter_map(instance).collect()
    }

    fn is_manager(&mut self, mapper: &Mapper, held: Held) -> bool {
        let Value::Instance { class, .. } = held.value else { return false };
        let world = self.world;
        let is_base = |base: &Held| {
            matches!(base.value, Value::External(name)
                if mapper.manager_bases.iter().any(|end| world.external.last_class(name).is_some_and(|it| it.ends_with(end))))
        };
        !world.is_prelude(class.file) && self.lineage(class).iter().any(is_base)
    }
}
