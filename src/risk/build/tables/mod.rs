//! Data in a database. What is written to a table's column, every read of that column may give back.
//!
//! A table is one [`Cell`], which goes by the stem of its name, so that a class and SQL text meet there.
//! A class with declared fields is written and read field by field, under the names of their columns.
//! Any other record keeps its own keys.

mod forms;
mod models;
mod names;
mod relations;
mod statement_text;
mod statements;

pub(in crate::risk) use statement_text::declared_statement;

use super::Builder;
use crate::ir::*;
use crate::risk::code::{Classes, EntityField, Spot};
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::marks::Marks;
use crate::risk::rules::{PropagatorRule, Role, Root};
use crate::risk::sql::{column_name, table_stem};

/// Takes a write whose table the text does not show, which counts for the same field of every table.
const SOME_TABLE: &str = "";

impl<'a> Builder<'a, '_> {
    fn here(&self) -> Spot {
        Spot { function: self.own.function, value: self.at }
    }

    fn table(&self, name: &str) -> Cell {
        let (file, stem) = (self.own.function.file, table_stem(name));
        // Tests have a database of their own.
        let key = if self.code.program.files[file].is_test { Key::private_name(&stem) } else { Key::name(&stem) };
        Cell::Table(self.code.service_of(file), key)
    }

    /// What the first of the current call's rules that has a key says there.
    fn rule_key<T>(&self, key: impl Fn(&'a PropagatorRule) -> Option<T>) -> Option<T> {
        self.rules_at(self.at).find_map(|(.., role)| if let Role::Propagator(model) = role { key(model) } else { None })
    }

    /// The classes of the current call's records, if its rules say where to find them.
    fn record_classes(&self) -> Option<Classes> {
        let (code, places) = (self.code, self.rule_key(|model| Some(&model.record).filter(|it| !it.is_empty()))?);
        let classes = places.iter().flat_map(|place| {
            code.spots(place, self.here()).into_iter().map(move |spot| match place.root {
                Root::Receiver => {
                    let entity = code.classes_at(spot).into_iter().find_map(|it| code.entity_of_repository(it));
                    entity.map_or_else(|| code.record_classes(spot), |entity| [entity].into())
                }
                _ => code.record_classes(spot),
            })
        });
        Some({ classes }.find(|classes| !classes.is_empty()).unwrap_or_default())
    }

    fn fields_of(&self, class: ClassRef) -> Option<Vec<EntityField<'a>>> {
        self.code.entity_fields(class, self.rule_key(|model| model.tag.as_deref()))
    }

    /// The tables that the current call is about, each with the class of its records where that is known.
    fn mapped_tables(&self) -> Option<Vec<(&'a str, Option<ClassRef>)>> {
        let (classes, named) = (self.record_classes(), self.named_table(self.here()));
        let of_class = |class| self.tables_of(class).into_iter().map(move |table| (table, Some(class)));
        Some(match (named, classes) {
            (Some(table), None) => vec![(table, None)],
            (Some(table), Some(classes)) if classes.is_empty() => vec![(table, None)],
            (Some(table), Some(classes)) => classes.iter().map(|&class| (table, Some(class))).collect(),
            (None, Some(classes)) if classes.is_empty() => {
                self.table_of_record().map(|it| (it, None)).into_iter().collect()
            }
            (None, classes) => classes?.into_iter().flat_map(of_class).collect(),
        })
    }

    /// A record of the table that the current call is about, a row of its statement, or its one column.
    pub(super) fn stored_record(&mut self) -> Value<'a> {
        let has_statement = self.rule_key(|model| model.statement.first()).is_some();
        if has_statement && let Some(row) = self.row_of_statement() {
            return row;
        }
        let mut tables = self.mapped_tables().unwrap_or_default();
        if !has_statement && self.record_classes().is_none() {
            tables.extend(self.guessed_table().filter(|_| tables.is_empty()).map(|table| (table, None)));
            tables.extend((!tables.is_empty()).then_some((SOME_TABLE, None)));
        }
        let mut record = Value::default();
        for (table, class) in tables {
            record.include(&match self.current_column() {
                Some(column) => self.column_value(table, column),
                None => self.record_of(table, class, true),
            });
        }
        self.add_relations(&record);
        record
    }

    fn record_of(&mut self, table: &str, class: Option<ClassRef>, has_relations: bool) -> Value<'a> {
        let Some(fields) = class.and_then(|class| self.fields_of(class)) else {
            let (all, mut record) = (self.heap.graph.cell(CellRead { cell: self.table(table), key: None }), None);
            let class = (table == SOME_TABLE).then(|| self.queried_class()).flatten();
            let step = class.map_or(Step::Copy, |class| self.among_columns_of(class));
            self.heap.graph.feed(all, step, &mut record);
            return self.heap.allocate(Kind::Unknown, record).into();
        };
        let record = self.new_record();
        for field in fields {
            match field.related {
                None => {
                    let value = self.column_value(table, Some(field.name));
                    let value = self.heap.marked(value, Marks::IN_RECORD);
                    self.heap.write(&record, field.key, &value, Write::Replace);
                }
                Some(class) if has_relations => {
                    let Some(&table) = self.tables_of(class).first() else { continue };
                    let related = self.record_of(table, Some(class), false);
                    let related = self.as_declared(related, field.ty);
                    self.heap.write(&record, field.key, &related, Write::Add);
                }
                Some(_) => {}
            }
        }
        record
    }

    /// Leaves out the names that only other models have columns of.
    fn among_columns_of(&mut self, class: ClassRef) -> Step {
        match self.attributes_of(class) {
            Some(attributes) => self.only_columns(&attributes),
            None => self.heap.graph.without(self.code.computed_fields(class)),
        }
    }

    fn new_record(&mut self) -> Value<'a> {
        self.heap.allocate(Kind::Unknown, None).into()
    }

    /// The record itself or, for a type with arguments such as `List<User>`, a collection of it.
    fn as_declared(&mut self, record: Value<'a>, ty: InFile<TypeId>) -> Value<'a> {
        if self.code.program.facts(ty.file).types[ty.id].parts().is_empty() {
            return record;
        }
        let many = self.new_record();
        self.heap.write(&many, Key::ELEMENT, &record, Write::Add);
        many
    }

    fn put_in_record(&mut self, record: &Value<'a>, key: Key, value: Value<'a>) {
        let value = self.heap.marked(value, Marks::IN_RECORD);
        self.heap.write(record, key, &value, Write::Add);
    }

    /// Without a name, that of any column.
    fn column_value(&mut self, table: &str, column: Option<&str>) -> Value<'a> {
        let keys = column.map_or([Key::ANY; 2], |name| [Key::name(name), Key::name(&column_name(name))]);
        let mut value = Value::default();
        keys.into_iter().for_each(|key| value.include(&self.cell_value(self.table(table), key)));
        value
    }

    /// Puts a value under the column that the current call names, if its rules say that it names one.
    pub(super) fn under_column(&mut self, value: Value<'a>) -> Value<'a> {
        let Some(column) = self.current_column() else { return value };
        let record = self.new_record();
        self.heap.write(&record, column.map_or(Key::ANY, Key::name), &value, Write::Add);
        record
    }

    pub(super) fn store_record(&mut self, record: &Value<'a>) {
        let record = &self.without_nested_writes(record);
        let guessed = || vec![(self.guessed_table().or_else(|| self.receivers_model()).unwrap_or(SOME_TABLE), None)];
        let has_column = self.current_column().is_some();
        for (table, class) in self.mapped_tables().unwrap_or_else(guessed) {
            self.write_record(table, class.filter(|_| !has_column), record);
        }
    }

    /// A field of a literal that holds only writes to a related table is no column.
    fn without_nested_writes(&mut self, record: &Value<'a>) -> Value<'a> {
        let Some(model) = self.rule_key(|model| Some(model).filter(|it| !it.nested_writes.is_empty())) else {
            return record.clone();
        };
        let (code, here, mut keys) = (self.code, self.here(), Vec::new());
        for literal in model.moves.iter().flat_map(|moved| code.spots(&moved.from, here)) {
            let is_nested = |name: &&str| {
                let keys = code.field(literal, name).and_then(|it| code.constant_keys(code.origin_through_helpers(it)));
                let is_write = |key: &&str| model.nested_writes.iter().any(|it| it == key);
                keys.is_some_and(|keys| !keys.is_empty() && keys.iter().all(is_write))
            };
            let names = code.constant_keys(literal).unwrap_or_default();
            keys.extend(names.into_iter().filter(is_nested).map(Key::name));
        }
        keys.sort_unstable();
        let (step, mut columns) = (self.heap.graph.without(keys.into()), None);
        self.heap.feed(record, step, &mut columns);
        columns.into()
    }

    fn write_record(&mut self, table: &str, class: Option<ClassRef>, record: &Value<'a>) {
        let mut record = record.clone();
        if let Some(fields) = class.and_then(|class| self.fields_of(class)) {
            let mut records = self.heap.read(&record, Key::ELEMENT);
            records.include(&record);
            record = self.new_record();
            for field in fields.iter().filter(|field| field.related.is_none()) {
                let value = self.heap.read(&records, field.key);
                self.heap.write(&record, Key::name(&column_name(field.name)), &value, Write::Add);
            }
        }
        let jump = self.heap.graph.jump(self.table(table), Sharing::Everything);
        let step = Step::Record { has_table: table != SOME_TABLE };
        let Some(attributes) = self.code.class_of_table(table).and_then(|class| self.attributes_of(class)) else {
            return self.heap.connect(&record, step, jump);
        };
        let mut row = None;
        self.heap.feed(&record, step, &mut row);
        row.into_iter().for_each(|row| self.write_columns(row, &attributes, jump));
    }

    /// Writes the fields that the function has assigned in records, as a unit of work does when it is committed.
    fn flush_records(&mut self) {
        let (body, here) = (self.own.body, self.here());
        for instruction in &body.instructions.rows()[..self.at.index()] {
            let Op::WriteField { object, name, .. } = instruction.op else { continue };
            let classes = self.code.record_classes(here.with(object));
            let mut tables: Vec<&str> = classes.into_iter().flat_map(|class| self.tables_of(class)).collect();
            tables.extend(self.table_of_value(here.with(object)).filter(|_| tables.is_empty()));
            let (owner, key, changed) = (self.operand(object), self.field_key(name), self.new_record());
            let value = self.heap.read(&owner, key);
            self.heap.write(&changed, key, &value, Write::Add);
            tables.into_iter().for_each(|table| self.write_record(table, None, &changed));
        }
    }
}
