//! Writes the values that are bound to a statement to their columns, and makes its rows of theirs.

use super::Builder;
use super::statement_text::{declared_statement, statement_at};
use crate::ir::*;
use crate::risk::build::arguments::Actuals;
use crate::risk::code::{Operands, Spot, plain_name};
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::rules::{Place, PropagatorRule};
use crate::risk::sql::{Column, Output, Placeholder, Statement, camel_case, column_name};

impl<'a> Builder<'a, '_> {
    fn statement_at(&self, call: Spot) -> Option<Statement> {
        statement_at(self.code, self.library.matches, call)
    }

    pub(super) fn row_of_statement(&mut self) -> Option<Value<'a>> {
        let (statement, classes) = (self.statement_at(self.here())?, self.record_classes());
        Some(match classes {
            Some(classes) => self.mapped_row(&statement.outputs, classes.first().copied()),
            None => self.row(&statement.outputs),
        })
    }

    fn value_of(&mut self, columns: &[Column]) -> Value<'a> {
        let mut value = Value::default();
        columns.iter().for_each(|column| value.include(&self.column_value(&column.table, column.name.as_deref())));
        value
    }

    /// A row as a driver gives it.
    fn row(&mut self, outputs: &[Output]) -> Value<'a> {
        let (own, first) = (self.new_record(), self.rule_key(|model| model.counts_from));
        let (mut row, mut position) = (own.clone(), first);
        for output in outputs {
            let (name, value) = match output {
                Output::Value { name, sources } => (name.as_deref(), self.value_of(sources)),
                Output::Table(table) => {
                    row.include(&self.record_of(table, None, false));
                    position = None;
                    (None, self.column_value(table, None))
                }
            };
            let names = name.into_iter().flat_map(|name| [name.to_owned(), name.to_lowercase(), camel_case(name)]);
            let index = first.map(|_| position.map_or(Key::ELEMENT, Key::index));
            names
                .map(|name| Key::name(&name))
                .chain(index)
                .for_each(|key| self.put_in_record(&own, key, value.clone()));
            position = position.map(|position| position + 1);
        }
        row
    }

    /// A row as a mapper gives it: an instance of a class, or else its only value.
    fn mapped_row(&mut self, outputs: &[Output], class: Option<ClassRef>) -> Value<'a> {
        let Some(fields) = class.and_then(|class| self.fields_of(class)) else {
            return match outputs {
                [Output::Value { sources, .. }] if class.is_none() => self.value_of(sources),
                _ => self.row(outputs),
            };
        };
        let row = self.new_record();
        for field in fields.iter().filter(|field| field.related.is_none()) {
            let names = || field.aliases.iter().copied().chain([field.name]);
            for output in outputs {
                let columns = match output {
                    Output::Table(table) => {
                        names().map(|name| Column { table: table.clone(), name: Some(name.to_owned()) }).collect()
                    }
                    Output::Value { name: Some(name), sources }
                        if names().any(|it| plain_name(it) == plain_name(name)) =>
                    {
                        sources.clone()
                    }
                    Output::Value { .. } => continue,
                };
                let value = self.value_of(&columns);
                self.put_in_record(&row, field.key, value);
            }
        }
        row
    }

    /// Carries out what a rule says beside its moves.
    pub(in crate::risk::build) fn use_statement(&mut self, model: &'a PropagatorRule, actuals: &Actuals<'a>) {
        if model.flushes {
            self.flush_records();
        }
        model.scans.iter().for_each(|pointers| self.scan(pointers, actuals));
        if model.binds.is_some() || !model.binds_all.is_empty() {
            self.bind(model, actuals);
        }
    }

    fn scan(&mut self, pointers: &Place, actuals: &Actuals<'a>) {
        for (position, index) in (0..).zip(pointers.root.select(&actuals.arguments, self.own.names)) {
            let Argument { kind, value: pointer, .. } = actuals.arguments[index];
            let is_spread = kind == ArgumentKind::Spread;
            let column = self.heap.read(&actuals.receiver, if is_spread { Key::ELEMENT } else { Key::index(position) });
            let mut column = self.noted(column, Note::Stored(None));
            if let Op::ReadField { object, name } = self.op(pointer) {
                let owner = self.operand(object);
                self.heap.write(&owner, self.field_key(name), &column, Write::Add);
            } else if is_spread {
                self.heap.write(&actuals.values[index], Key::ELEMENT, &column, Write::Add);
            } else {
                column.include(&actuals.values[index]);
                self.heap.overwrite(&actuals.values[index], &column);
            }
        }
    }

    fn bind(&mut self, model: &'a PropagatorRule, actuals: &Actuals<'a>) -> Option<()> {
        let (code, here) = (self.code, self.here());
        let has_statement = |&call: &Spot| self.models_at(call).any(|model| !model.statement.is_empty());
        let start = self.chain(here).find(has_statement)?;
        let statement = self.statement_at(start).filter(|statement| !statement.writes.is_empty())?;
        let is_value = |&index: &usize| !matches!(self.op(actuals.arguments[index].value), Op::Closure(_));
        let each = model.binds.iter().flat_map(|place| place.root.select(&actuals.arguments, self.own.names));
        let each: Vec<usize> = each.filter(is_value).collect();
        // Some drivers take the values one by one, or else in one list or map.
        let is_holder = |index: usize| {
            statement.placeholders > 1
                || matches!(statement.writes[0].1, Placeholder::Name(_))
                || matches!(code.op(code.origin(here.with(actuals.arguments[index].value))), Op::Allocate(_))
        };
        let is_held = match each[..] {
            [only] => actuals.arguments[only].kind != ArgumentKind::Spread && is_holder(only),
            _ => each.is_empty(),
        };
        let first = self.bound_before(start);
        let named = model.binds_at.iter().flat_map(|place| self.values_at(actuals, place)).next().map(|it| it.known);
        let base = self.models_at(start).find_map(|model| model.counts_from).unwrap_or(1);
        for (column, placeholder) in &statement.writes {
            let mut value = Value::default();
            match (placeholder, named, each.first()) {
                (Placeholder::Name(name), Some(Known::Text(given)), Some(&index)) if given == name => {
                    value = actuals.values[index].clone();
                }
                (&Placeholder::Position(position), Some(given), Some(&index))
                    if given == Known::Integer((position + base).into()) || !given.is_constant() =>
                {
                    value = actuals.values[index].clone();
                }
                (_, Some(_), _) => {}
                _ if is_held && !model.binds_all.is_empty() => {
                    for place in model.binds_all.iter() {
                        let class = code.spots(place, here).first().and_then(|&it| code.record_classes(it).pop());
                        for holder in self.values_at(actuals, place) {
                            value.include(&self.held_value(&holder, class, placeholder));
                        }
                    }
                }
                (&Placeholder::Position(position), ..) if position >= first => {
                    value = self.positional_value(actuals, &each, position - first);
                }
                _ => {}
            }
            self.write_column(column, value);
        }
        Some(())
    }

    /// The placeholders that the calls from `start` up to the current one have filled.
    fn bound_before(&self, start: Spot) -> u32 {
        let earlier = self.chain(self.here()).take_while(|&call| call != start).skip(1);
        earlier.filter(|&call| self.models_at(call).any(|model| model.binds.is_some())).count() as u32
    }

    fn positional_value(&mut self, actuals: &Actuals<'a>, each: &[usize], position: u32) -> Value<'a> {
        for (place, &index) in (0..=position).zip(each) {
            if actuals.arguments[index].kind == ArgumentKind::Spread {
                return self.heap.read(&actuals.values[index], Key::index(position - place));
            } else if place == position {
                return actuals.values[index].clone();
            }
        }
        Value::default()
    }

    fn held_value(&mut self, holder: &Value<'a>, class: Option<ClassRef>, placeholder: &Placeholder) -> Value<'a> {
        let name = match placeholder {
            &Placeholder::Position(position) => return self.heap.read(holder, Key::index(position)),
            Placeholder::Name(name) => name,
        };
        let fields = class.and_then(|class| self.fields_of(class)).unwrap_or_default().into_iter();
        let mut fields = fields.filter(|it| it.aliases.contains(&&name[..]) || plain_name(it.name) == plain_name(name));
        if let Some(field) = fields.next() {
            return self.heap.read(holder, field.key);
        }
        let mut value = self.heap.read_path(holder, &name.split('.').map(Key::name).collect::<Vec<_>>());
        // A key may be written with the placeholder's own sign.
        ["$", ":", "@"]
            .iter()
            .for_each(|sign| value.include(&self.heap.read(holder, Key::name(&format!("{sign}{name}")))));
        value
    }

    fn write_column(&mut self, column: &Column, value: Value<'a>) {
        if !value.is_empty() {
            let (value, record) = (self.noted(value, Note::Stored(None)), self.new_record());
            let key = column.name.as_ref().map_or(Key::ANY, |name| Key::name(&column_name(name)));
            self.heap.write(&record, key, &value, Write::Add);
            self.write_record(&column.table, None, &record);
        }
    }

    /// Runs a query that the repo only declares: by its SQL where that can be read, and else by the rules for its name.
    pub(in crate::risk::build) fn run_declared_query(&mut self, actuals: &Actuals<'a>) -> Option<Value<'a>> {
        let (code, here) = (self.code, self.here());
        let method = code.declared_callee(here).filter(|&method| !code.has_body(method))?;
        let declared = declared_statement(code, self.library.matches, here);
        let reads_records = |model: &PropagatorRule| !model.record.is_empty() && model.reads_shared_state();
        let row = match declared.and_then(|declared| self.statement_at(declared)) {
            Some(statement) => {
                for (column, placeholder) in &statement.writes {
                    let value = self.argument_for(placeholder, method, actuals);
                    self.write_column(column, value);
                }
                self.mapped_row(&statement.outputs, code.record_classes(here).pop())
            }
            None if self.models_at(here).any(reads_records) => self.stored_record(),
            None => return declared.map(|_| Value::default()),
        };
        let row = self.noted(row, Note::Passed(actuals.written?.callee_span));
        Some(
            code.program[method]
                .signature
                .result
                .map(|ty| self.as_declared(row, method.file.with(ty)))
                .unwrap_or_default(),
        )
    }

    fn argument_for(&mut self, placeholder: &Placeholder, method: FunctionRef, actuals: &Actuals<'a>) -> Value<'a> {
        let name = match placeholder {
            &Placeholder::Position(position) => {
                return actuals.values.get(position as usize).cloned().unwrap_or_default();
            }
            Placeholder::Name(name) => name,
        };
        let (code, path) = (self.code, name.split('.').collect::<Vec<_>>());
        let keys: Vec<Key> = path.iter().copied().map(Key::name).collect();
        if let Some(value) = self.parameter_named(method, path[0]).and_then(|index| actuals.values.get(index)) {
            return self.heap.read_path(value, &keys[1..]);
        }
        let mut found = Value::default();
        for (value, parameter) in actuals.values.iter().zip(&code.program[method].signature.parameters) {
            let is_record = parameter.ty.is_some_and(|ty| code.class_in_type(method.file.with(ty), 0).is_some());
            if keys.len() > 1 && is_record {
                // The first name is that of a loop's variable.
                let items = self.heap.read(value, Key::ELEMENT);
                found.include(&self.heap.read_path(&items, &keys[1..]));
            } else if is_record || actuals.values.len() == 1 {
                found.include(&self.heap.read_path(value, &keys));
            }
        }
        found
    }

    /// By its own name, or by the one that an annotation gives it.
    fn parameter_named(&self, method: FunctionRef, name: &str) -> Option<usize> {
        let (code, facts) = (self.code, self.code.program.facts(method.file));
        let annotated = facts.decorations.iter().find_map(|it| {
            let Decorated::Parameter(owner, index) = it.subject else { return None };
            let given = Operands::of(&facts.functions[it.function], it.call).arguments.first()?.value;
            let given = code.text_of(Spot { function: method.file.with(it.function), value: given });
            (owner == method.id && given == Some(name)).then_some(index as usize)
        });
        let mut parameters = code.program[method].signature.parameters.iter();
        annotated.or_else(|| parameters.position(|it| it.name.is_some_and(|it| facts.names[it] == *name)))
    }
}
