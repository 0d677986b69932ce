//! Carries out store rules: what one function leaves on a request's context, or in a channel, others may read.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::*;
use crate::risk::code::{Label, Operands, Spot};
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::matching::Matched;
use crate::risk::rules::{Role, StoreRule, glob_matches};

type Keys = SmallVec<[Key; 2]>;

impl<'a> Builder<'a, '_> {
    /// `value` is what the current instruction gives.
    pub(super) fn use_stores(&mut self, op: Op, value: &mut Value<'a>) {
        for (.., role) in self.rules_at(self.at) {
            let Role::Store(rule) = role else { continue };
            match op {
                Op::ReadField { .. } if self.reads_own_write(op) => {}
                Op::ReadField { name, .. } => self.add_entry(&named(rule, &self.own.names[name]), Some(name), value),
                Op::WriteField { name, value, .. } => {
                    let value = self.operand(value);
                    self.put_entry(&named(rule, &self.own.names[name]), Some(name), value);
                }
                Op::ReadElement { key, .. } => self.add_entry(&self.keys_of(rule, key), None, value),
                Op::WriteElement { key, value, .. } => {
                    let value = self.operand(value);
                    self.put_entry(&self.keys_of(rule, key), None, value);
                }
                Op::Unary { value: queue, .. } => self.add_entry(&self.keys_of(rule, queue), None, value),
                Op::Append { object, value } => {
                    let value = self.operand(value);
                    self.put_entry(&self.keys_of(rule, object), None, value);
                }
                Op::Parameter(index) if rule.parameter.is_some() => {
                    self.add_entry(&self.parameter_keys(rule, index), None, value)
                }
                Op::Call(call) => self.use_store_by_call(rule, &self.own.body.calls[call], value),
                _ => {}
            }
        }
    }

    /// Whether the field holds what this function has put there, whatever it held before.
    pub(super) fn reads_own_write(&self, op: Op) -> bool {
        let Op::ReadField { object, name } = op else { return false };
        let (owner, key) = (&self.values[object], self.field_key(name));
        owner.objects().next().is_some() && owner.objects().all(|object| self.heap.is_replaced(object, key))
    }

    pub(super) fn store_result(&mut self, id: ValueId, value: &Value<'a>) {
        let here = Matched::Returned(self.control.block);
        for found in self.own.matches.at(id).iter().filter(|found| found.part == here) {
            if let Role::Store(rule) = &self.code.rules[found.rule].role {
                let keys: Keys = rule.name.iter().flat_map(|name| named(rule, name)).collect();
                self.put_entry(&keys, None, value.clone());
            }
        }
    }

    fn use_store_by_call(&mut self, rule: &StoreRule, call: &'a Call, result: &mut Value<'a>) {
        let (code, body, file) = (self.code, self.own.body, self.own.function.file);
        let operands = Operands::of(body, self.at);
        let keys: Keys = match (&rule.key, &rule.name, &rule.puts) {
            (Some(key), ..) => {
                operands.select(&key.root, self.own.names).into_iter().flat_map(|it| self.keys_of(rule, it)).collect()
            }
            (_, Some(name), _) => named(rule, name),
            (.., Some(puts)) => (code.spots(puts, self.spot(self.at)).into_iter())
                .flat_map(|spot| code.instance_classes(spot))
                .flat_map(|class| code.class_name(class))
                .flat_map(|name| named(rule, name))
                .collect(),
            _ => (body.type_arguments(call).iter())
                .flat_map(|&ty| innermost_name(code.program.facts(file), ty))
                .flat_map(|name| named(rule, name))
                .collect(),
        };
        if let Some(puts) = &rule.puts {
            let actuals = self.actuals(call);
            self.values_at(&actuals, puts).into_iter().for_each(|value| self.put_entry(&keys, None, value));
        }
        if rule.gets {
            self.add_entry(&keys, None, result);
        }
    }

    fn parameter_keys(&self, rule: &StoreRule, index: u32) -> Keys {
        let (function, parameter) = (self.own.function, &self.own.body.signature.parameters[index as usize]);
        let name = match rule.by_type {
            true => parameter.ty.and_then(|ty| innermost_name(self.code.program.facts(function.file), ty)),
            false => (rule.name.as_deref())
                .or_else(|| self.code.injected_name(function.file, Decorated::Parameter(function.id, index)))
                .or(parameter.name.map(|name| &self.own.names[name])),
        };
        name.into_iter().flat_map(|name| named(rule, name)).collect()
    }

    /// A key that the text does not show shares nothing, or it would join all entries.
    fn keys_of(&self, rule: &StoreRule, key: ValueId) -> Keys {
        let (code, spot) = (self.code, self.spot(key));
        let labels = match self.values[key].known {
            Known::Text(text) => [Label::Text(text)].into_iter().collect(),
            Known::Integer(number) => [Label::Number(code.instance_classes(spot).next(), number)].into_iter().collect(),
            _ => code.identity([spot]).labels,
        };
        let path = |class: ClassRef| {
            format!("{}#{}", code.program.files[class.file].path, code.class_name(class).unwrap_or(""))
        };
        let keys = labels.into_iter().flat_map(|label| match label {
            Label::Text(text) => named(rule, text),
            Label::Number(class, number) => named(rule, &format!("{} {number}", class.map(path).unwrap_or_default())),
            Label::Class(class) => named(rule, &path(class)),
            Label::Outside(name) => named(rule, &code.links.external.text(name)),
            Label::Made(Spot { function, value }) => {
                Keys::from_slice(&[Key::place(function.file, code.program[function].span(value).start)])
            }
        });
        keys.collect()
    }

    fn stores_cell(&self) -> Cell {
        Cell::Events(self.code.service_of(self.own.function.file))
    }

    fn add_entry(&mut self, keys: &[Key], name: Option<Name>, value: &mut Value<'a>) {
        for &key in keys {
            let entry = self.cell_value(self.stores_cell(), key);
            value.include(&self.noted(entry, Note::Loaded(name)));
            value.known = Known::Nothing;
        }
    }

    fn put_entry(&mut self, keys: &[Key], name: Option<Name>, value: Value<'a>) {
        let (stores, value) = (self.heap.shared(self.stores_cell()).into(), self.noted(value, Note::Stored(name)));
        keys.iter().for_each(|&key| self.heap.write(&stores, key, &value, Write::Add));
    }
}

fn named(rule: &StoreRule, name: &str) -> Keys {
    let is_entry = !rule.except.iter().any(|glob| glob_matches(glob, name));
    is_entry.then(|| Key::name(&format!("{} {name}", rule.scope))).into_iter().collect()
}

/// `User`, for `Option<Extension<auth::User>>`.
fn innermost_name(facts: &FileFacts, ty: TypeId) -> Option<&str> {
    let written = &facts.types[ty];
    written.parts().into_iter().find_map(|part| innermost_name(facts, part)).or_else(|| {
        let Type::Named { path, .. } = written else { return None };
        let root = match path.root {
            TypeRoot::Variable(variable) => facts.variables[variable].name,
            TypeRoot::Global(name) => Some(name),
            TypeRoot::Import(import) => match facts.imports[import].item {
                ImportItem::Named(name) => Some(name),
                _ => None,
            },
        };
        path.members.last().copied().or(root).map(|name| &facts.names[name])
    })
}
