//! Applies a callee's summary to the values of one call.

use std::rc::Rc;

use super::guards::{Shown, learn};
use super::invoke::Inputs;
use super::memory::Write;
use super::{Interpreter, START};
use crate::ir::{FunctionRef, Table};
use crate::risk::domain::*;
use crate::risk::marks::Marks;

/// How many functions a call may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    /// The callee's checks count.
    Only,
    Few,
    /// There are too many, or there is no work left, to apply what they write to their arguments.
    Many,
}

/// A summary's nodes as the caller knows them just before the call.
struct Application<'a, 'k> {
    id: SummaryId,
    summary: &'k Summary<'a>,
    crossing: Crossing,
    nodes: Table<NodeId, Value<'a>>,
}

impl<'a, 'k> Interpreter<'a, 'k> {
    pub(super) fn apply(
        &mut self,
        unit: UnitId,
        id: SummaryId,
        crossing: Crossing,
        inputs: &Inputs<'a>,
        among: Among,
    ) -> Value<'a> {
        let summary = &self.knowledge.summaries[id];
        let effects = &summary.effects;
        let resolve = |(node, outline): (NodeId, &Outline)| match outline {
            Outline::New(kind) => self.allocate((u64::from(unit.0) + 1) << 32 | u64::from(node.0), *kind),
            Outline::Outer(base, path) => {
                let root = self.input(*base, crossing, inputs);
                self.read_path(root, path)
            }
        };
        let call = Application { id, summary, crossing, nodes: effects.nodes.iter().map(resolve).collect() };
        let translate = |(_, object): &(NodeId, Object<'a>)| {
            let fields = object.fields.iter().map(|(key, value)| (*key, self.translated(&call, value).storable()));
            Object { fields: fields.collect(), length: object.length }
        };
        let is_applied =
            |(node, _): &&(NodeId, _)| among != Among::Many || matches!(effects.nodes[*node], Outline::New(_));
        let objects: Vec<Object<'a>> = effects.objects.iter().filter(is_applied).map(translate).collect();
        self.is_widened |= objects.len() < effects.objects.len();
        let (result, thrown) = (self.translated(&call, &effects.result), self.translated(&call, &effects.thrown));
        for (&(node, _), object) in effects.objects.iter().filter(is_applied).zip(objects) {
            self.take_effect(&effects.nodes[node], &call.nodes[node], object);
        }
        self.raise(thrown, false);
        if among == Among::Only {
            self.apply_guards(effects, crossing.callee, inputs);
        }
        result
    }

    fn input(&mut self, base: Base, crossing: Crossing, inputs: &Inputs<'a>) -> Value<'a> {
        match (inputs.given.iter().find(|given| given.0 == base), base) {
            (Some((_, value, _)), _) => value.clone(),
            (None, Base::Captured(variable)) => self.captured(crossing.callee, &inputs.closure, variable),
            (None, Base::Shared(_)) => self.root_value(base),
            (None, _) => Value::default(),
        }
    }

    fn take_effect(&mut self, outline: &Outline, target: &Value<'a>, object: Object<'a>) {
        let Outline::Outer(_, path) = outline else {
            return target.nodes().for_each(|node| *self.state.heap.slot(node.0) = Some(Rc::new(object.clone())));
        };
        let how = if path.contains(&Key::ANY) { Write::Add } else { Write::Replace };
        // Keys that are not known come last, and must not spill into those that are written by name.
        for (key, value) in object.fields.iter().rev() {
            match *key {
                Key::MERGED => self.merge(target, value),
                key => self.write(target, key, value, how),
            }
        }
    }

    fn translated(&mut self, call: &Application<'a, 'k>, value: &Value<'a>) -> Value<'a> {
        let mut translated = Value::from(value.known);
        for &atom in value.atoms() {
            let Origin::Node(node) = atom.origin else {
                translated.insert(Atom { trace: Some(self.trace(START, Event::Back(call.crossing, None))), ..atom });
                continue;
            };
            let given = match atom.mode {
                Mode::Exact => call.nodes[node].clone(),
                Mode::Deep => self.data_in(&call.nodes[node]),
                Mode::Shallow => self.own_data(&call.nodes[node]),
            };
            let mut given = self.marked(given, atom.marks);
            let is_untouched = atom.trace.is_some_and(|trace| call.summary.traces.steps[trace].previous.is_none());
            for trace in given.traces_mut().filter(|_| !is_untouched) {
                let is_read_by_callee = matches!(self.traces[*trace].event, Event::Start(Some(Base::Shared(_))))
                    && matches!(call.summary.effects.nodes[node], Outline::Outer(Base::Shared(_), _));
                let event = match atom.trace {
                    Some(inner) if is_read_by_callee => Event::Back(call.crossing, Some((call.id, inner))),
                    inner => Event::Through(call.crossing, call.id, inner),
                };
                *trace = self.trace(*trace, event);
            }
            if value.atoms().len() == 1 && value.known == Known::Nothing && matches!(given.known, Known::Function(_)) {
                translated.known = given.known;
            }
            translated.include(&given);
        }
        self.bounded(translated)
    }

    fn apply_guards(&mut self, effects: &Effects<'a>, callee: FunctionRef, inputs: &Inputs<'a>) {
        if effects.guards.iter().all(Vec::is_empty) {
            return;
        }
        let [truthy, falsy, always] = effects.guards.each_ref().map(|guards| {
            let mut shown = Shown::new();
            for (base, path, marks) in guards {
                let checked = match (*base, &path[..]) {
                    (Base::Captured(variable), [Key::CONTENT, inner @ ..]) => {
                        let held = self.code.only_value(callee.file.with(variable));
                        held.filter(|held| held.function == self.function).map(|held| (held.value, inner))
                    }
                    (base, path) => inputs.given.iter().find(|it| it.0 == base).and_then(|it| Some((it.2?, path))),
                };
                if let Some((value, path)) = checked {
                    self.clear_value(value, path, Fact { marks: *marks, check: self.at }, &mut shown);
                }
            }
            shown
        });
        let of_first =
            |side: usize| effects.guards[side].iter().find(|it| it.0 == Base::Parameter(0) && it.1.is_empty());
        self.checks.by_callbacks.insert(self.at, [0, 1].map(|side| of_first(side).map_or(Marks::NONE, |it| it.2)));
        learn(&mut self.state, &always);
        self.checks.by_helpers.insert(self.at, [truthy, falsy]);
    }
}
