//! Applies a callee's summary to the values of one call.

use std::rc::Rc;

use super::guards::{Shown, learn};
use super::invoke::Inputs;
use super::memory::Write;
use super::{Interpreter, Recalled, START};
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

/// A summary's nodes as the caller knows them just before the call, each worked out when it is first used.
struct Application<'a, 'k> {
    id: SummaryId,
    summary: &'k Summary<'a>,
    crossing: Crossing,
    inputs: &'k Inputs<'a>,
    nodes: Table<NodeId, Option<Value<'a>>>,
    data: Table<NodeId, Option<Recalled<Value<'a>>>>,
}

impl<'a> Interpreter<'a, '_> {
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
        let allocate = |(node, outline): (NodeId, &Outline)| match outline {
            Outline::New(kind) => Some(self.allocate((u64::from(unit.0) + 1) << 32 | u64::from(node.0), *kind)),
            Outline::Outer(..) => None,
        };
        let (nodes, data) = (effects.nodes.iter().map(allocate).collect(), effects.nodes.ids().map(|_| None).collect());
        let mut call = Application { id, summary, crossing, inputs, nodes, data };
        let translate = |(node, object): &(NodeId, Object<'a>)| {
            self.resolve(&mut call, *node);
            let fields = object.fields.iter().map(|(key, value)| (*key, self.translated(&mut call, value).storable()));
            Object { fields: fields.collect(), length: object.length }
        };
        let is_applied =
            |(node, _): &&(NodeId, _)| among != Among::Many || matches!(effects.nodes[*node], Outline::New(_));
        let objects: Vec<Object<'a>> = effects.objects.iter().filter(is_applied).map(translate).collect();
        self.is_widened |= objects.len() < effects.objects.len();
        let (result, thrown) =
            (self.translated(&mut call, &effects.result), self.translated(&mut call, &effects.thrown));
        for (&(node, _), object) in effects.objects.iter().filter(is_applied).zip(objects) {
            self.take_effect(&effects.nodes[node], &call.nodes[node].take().unwrap_or_default(), object);
        }
        self.raise(thrown, false);
        if among == Among::Only {
            self.apply_guards(effects, crossing.callee, inputs);
        }
        result
    }

    fn resolve(&mut self, call: &mut Application<'a, '_>, node: NodeId) {
        if let (None, Outline::Outer(base, path)) = (&call.nodes[node], &call.summary.effects.nodes[node]) {
            let root = self.input(*base, call.crossing, call.inputs);
            call.nodes[node] = Some(self.read_path(root, path));
        }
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

    fn translated(&mut self, call: &mut Application<'a, '_>, value: &Value<'a>) -> Value<'a> {
        let mut translated = Value::from(value.known);
        for &atom in value.atoms() {
            let Origin::Node(node) = atom.origin else {
                translated.insert(Atom { trace: Some(self.trace(START, Event::Back(call.crossing, None))), ..atom });
                continue;
            };
            self.resolve(call, node);
            let Some(whole) = &call.nodes[node] else { continue };
            let given = match atom.mode {
                Mode::Exact => whole,
                Mode::Deep => self.recall(&mut call.data[node], || self.data_in(whole)),
                Mode::Shallow => &self.own_data(whole),
            };
            if value.atoms().len() == 1 && value.known == Known::Nothing && matches!(given.known, Known::Function(_)) {
                translated.known = given.known;
            }
            let is_untouched = atom.trace.is_some_and(|trace| call.summary.traces.steps[trace].previous.is_none());
            let is_shared = matches!(call.summary.effects.nodes[node], Outline::Outer(Base::Shared(_), _));
            for &part in given.atoms() {
                let Some(mut part) = self.with_marks(part, atom.marks) else { continue };
                if translated.has(&part) {
                    self.spend(usize::from(part.is_live()));
                    continue;
                }
                if let Some(trace) = part.trace.as_mut().filter(|_| !is_untouched) {
                    let is_read_by_callee =
                        is_shared && matches!(self.traces[*trace].event, Event::Start(Some(Base::Shared(_))));
                    let event = match atom.trace {
                        Some(inner) if is_read_by_callee => Event::Back(call.crossing, Some((call.id, inner))),
                        inner => Event::Through(call.crossing, call.id, inner),
                    };
                    *trace = self.trace(*trace, event);
                }
                translated.insert(part);
            }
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
