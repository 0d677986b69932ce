//! Makes data what its schema says that it is.
//!
//! A value that is tainted whole stays so in every callee. So an object whose fields are all declared becomes a
//! new one that holds data only in them. For any other, only the function at hand knows the valid fields.

use smallvec::SmallVec;

use super::super::arguments::{Actuals, resolve};
use super::super::checks::{Shown, Subject};
use super::super::{Builder, Depth};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::marks::Marks;
use crate::risk::matching::{Schema, Validator, bound_parameter, reported_parameter};
use crate::risk::policy::Reach;
use crate::risk::rules::{Convention, ValidatorRule};

impl<'a> Builder<'a, '_> {
    pub(super) fn conformed(&mut self, mut value: Value<'a>, schema: &Schema) -> Value<'a> {
        if value.is_empty() || schema.says_nothing() {
            return value;
        }
        if !schema.fields.is_empty() {
            let kind = if schema.is_map { Kind::Map } else { Kind::Unknown };
            let object = match schema.is_closed {
                true => self.heap.allocate(kind, None).into(),
                false => self.heap.copy(&value, kind),
            };
            if schema.is_closed {
                // As an object, what outside code has made of a holder has its data under the same name again.
                let fields = Value::from(self.heap.allocate(kind, None));
                self.heap.merge(&fields, &value);
                value = fields.with(value.known);
            }
            self.write_fields(&object, &value, schema);
            value = object.with(value.known);
        }
        if let Some(elements) = &schema.elements {
            let (list, element) = (self.heap.new_list(), self.heap.read(&value, Key::ANY));
            let element = self.conformed(element, elements);
            self.heap.push_any_number(&list, &element, Key::ELEMENT);
            value = list;
        }
        value = match schema.marks.contains(self.library.policy.cleared_by_conversion) {
            true => self.sanitized(&value, schema.marks),
            false => self.heap.marked(value, schema.marks),
        };
        schema.validators.iter().fold(value, |value, validator| self.validated(value, validator))
    }

    fn write_fields(&mut self, object: &Value<'a>, from: &Value<'a>, schema: &Schema) {
        for (name, field) in schema.fields.iter().filter(|field| schema.is_closed || !field.1.says_nothing()) {
            let key = if schema.is_map { Key::name(name) } else { self.code.field_key(self.own.function.file, name) };
            let held = self.heap.read(from, key);
            let held = self.conformed(held, field);
            self.heap.write(object, key, &held, Write::Replace);
        }
    }

    fn validated(&mut self, value: Value<'a>, validator: &Validator) -> Value<'a> {
        if self.depth == Depth::Shallow || self.library.policy.reach == Reach::Sources || value.is_empty() {
            return value;
        }
        let proofs = |function| &self.library.facts(function, Depth::Shallow).proofs;
        let shown = match *validator {
            Validator::Cleaner(function, ref fields) => return self.cleaned(&value, function, fields),
            Validator::Extractor { method, ref takes, ref gives } => {
                let Some(data) = self.heap.node_of(&value) else { return Value::default() };
                let result = self.result_of(method, data, takes.iter().map(|&index| Input::Parameter(index)));
                return self.select(result, gives, &Actuals::default());
            }
            Validator::Returns(function) => &proofs(function).on_return,
            Validator::Accepts(function) => &proofs(function).if_true,
        };
        let of_value = shown.iter().flatten().filter(|proof| proof.subject.is(Input::Parameter(0)));
        let is_shared = |path: &AccessPath| matches!(path.base, Base::Shared(_));
        of_value.filter(|proof| proof.references.iter().all(is_shared)).fold(value, |value, proof| {
            let references: Vec<Value<'a>> =
                proof.references.iter().map(|it| resolve(&mut self.heap, &[], it)).collect();
            let check = self.new_check(self.at, proof.marks, &references);
            self.after(&check, value)
        })
    }

    /// The data goes through the function's own graph, with all the checks and sinks that it has.
    fn cleaned(&mut self, value: &Value<'a>, function: FunctionRef, fields: &[Box<str>]) -> Value<'a> {
        let Some(data) = self.heap.node_of(value) else { return Value::default() };
        let graph = &mut self.heap.graph;
        let data = fields.iter().rev().fold(data, |data, field| graph.after(data, Step::Store(Key::name(field))));
        self.result_of(function, data, [if fields.is_empty() { Input::Parameter(0) } else { Input::Receiver }])
    }

    fn result_of(&mut self, function: FunctionRef, data: NodeId, inputs: impl IntoIterator<Item = Input>) -> Value<'a> {
        let graph = &mut self.heap.graph;
        let (result, site) = (graph.node(), Site { at: self.at, link: None, confidence: 1.0 });
        let outputs = SmallVec::from_iter([(Output::Result, result)]);
        let call = GraphCall { callee: function.into(), site: Some(site), outputs, own_data: OwnData::Ignored };
        let call = graph.graph.calls.push(call);
        inputs.into_iter().for_each(|input| graph.connect(data, Step::Copy, Target::Argument(call, input)));
        self.heap.allocate(Kind::Unknown, Some(result)).into()
    }

    /// The validating call among the function's matches at this place, if it is one.
    fn validator(&self, index: u32) -> Option<(ValueId, &'a ValidatorRule)> {
        let found = &self.library.matches[self.own.function][index as usize];
        let Some(Convention::Validator(rule)) = self.code.rules[found.rule].convention() else { return None };
        Some((found.at, rule))
    }

    /// Whether the call reports on a parameter's errors, and so may give their number.
    pub(in crate::risk::build) fn is_report_at(&self, at: ValueId) -> bool {
        self.rules_at(at).any(|(index, ..)| self.validator(index).is_some_and(|(_, rule)| rule.is_report))
    }

    /// The current instruction's value. A call that only tells whether there was an error is marked where there was none.
    pub(super) fn after_validator(&mut self, index: u32, result: Value<'a>) -> Value<'a> {
        let schema = self.library.matches.schema(self.own.function, index);
        let Some(schema) = schema else { return result };
        let Some((at, _)) =
            self.validator(index).filter(|(_, rule)| rule.checks.is_some() || rule.flagged_by.is_some())
        else {
            return self.conformed(result, schema);
        };
        let success = (self.checks.id(Subject::Value(at)), self.new_check(at, Marks::TEXT, &[]));
        self.checks.by_helpers.insert(at, [Shown::new(), Shown::from_iter([success])]);
        result
    }

    /// Changes an object in place, at the first instruction where its validation is known to have succeeded.
    pub(in crate::risk::build) fn conform_checked_objects(&mut self) {
        if self.checks.passed.is_unused() {
            return;
        }
        for (index, schema) in self.library.matches.schemas_in(self.own.function) {
            let Some((call, rule)) = self.validator(*index) else { continue };
            let writes = self.checks.get(Subject::Value(call)).map(|success| success.writes);
            let Some(writes) = writes else { continue };
            self.checks.forget(Subject::Value(call));
            let function = self.own.function;
            let bound = || bound_parameter(self.code, function, self.library.matches[function].iter());
            let flagged = rule.flagged_by.as_ref().and_then(|_| bound()).map(|it| it.0);
            let written = rule.checks.iter().flat_map(|place| self.code.spots(place, Spot { function, value: call }));
            for checked in written.chain(flagged).collect::<Vec<_>>() {
                let reported = reported_parameter(self.code, checked).filter(|_| rule.is_report);
                let model = match reported.map(|it| it.0).or(flagged) {
                    Some(parameter) => self.as_it_came(parameter.value, call),
                    None => Some(self.original_of(checked.value)),
                };
                let Some(object) = model.map(|it| self.values[it].clone()) else { continue };
                if object.objects().any(|object| self.heap.is_changed_after(object, writes)) {
                    continue;
                }
                if schema.is_closed {
                    let valid = self.conformed(object.clone(), schema);
                    self.heap.overwrite(&object, &valid);
                } else {
                    self.write_fields(&object, &object, schema);
                }
            }
        }
    }

    /// A parameter, or the copy that stands for a struct which its function may change. Gives nothing if that may
    /// have happened before the test, which speaks only of what came in.
    fn as_it_came(&self, parameter: ValueId, test: ValueId) -> Option<ValueId> {
        let body = self.own.body;
        let earlier = || body.instructions.iter().take(test.index());
        let model =
            earlier().fold(
                parameter,
                |value, (at, it)| {
                    if it.op == (Op::Unary { operator: Unary::Fresh, value }) { at } else { value }
                },
            );
        let is_model = |value| self.uncopied(value) == model;
        let may_be_changed = earlier().any(|(_, instruction)| match instruction.op {
            Op::WriteField { object, .. } => is_model(object),
            Op::Call(call) => {
                model != parameter && body.arguments(&body.calls[call]).iter().any(|it| is_model(it.value))
            }
            _ => false,
        });
        (!may_be_changed).then_some(model)
    }

    /// A struct that is passed by value is copied first.
    fn original_of(&self, value: ValueId) -> ValueId {
        match self.op(value) {
            Op::Unary { operator: Unary::Fresh, value } => value,
            _ => value,
        }
    }
}
