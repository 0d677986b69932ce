//! Connects what leaves a function to its exits, and writes down its facts.

use super::Builder;
use super::arguments::Actuals;
use super::control::State;
use super::effects::connect_changes;
use crate::ir::*;
use crate::risk::graph::*;
use crate::risk::heap::{ObjectId, Origin, Part, Value};
use crate::risk::matching::Matched;

#[derive(Default)]
pub(super) struct Exits<'a> {
    /// The states in which the function returns, and those in which it throws, each joined.
    returned: Option<State<'a>>,
    thrown: Option<State<'a>>,
    result: Option<Value<'a>>,
    proofs: Proofs,
    /// What an asynchronous function's promise is rejected with.
    rejection: Option<NodeId>,
}

impl<'a> Builder<'a, '_> {
    pub(super) fn return_value(&mut self, id: Option<ValueId>, span: Span) {
        let value = id.map_or(Known::Null.into(), |id| self.operand(id));
        for (index, found) in id.into_iter().flat_map(|id| self.own.matches.numbered(id)).collect::<Vec<_>>() {
            let is_here = found.part == Matched::Returned(self.control.block);
            let Some(sink) = self.code.rules[found.rule].sink().filter(|_| is_here) else { continue };
            for place in &sink.inputs {
                let part = self.select(value.clone(), &place.selectors, &Actuals::default());
                self.reach_sink(index, &part);
            }
        }
        self.render_on_return(id);
        id.into_iter().for_each(|id| self.store_result(id, &value));
        let proofs = self.proofs_at_return(id);
        self.exits.proofs.meet(proofs);
        let returned = self.heap.noted(value.clone(), span, Note::Returned);
        self.give_result(&returned);
        value.join_into(&mut self.exits.result);
        let earlier = self.exits.returned.take();
        self.exits.returned = Some(self.join_into(self.state(), earlier));
    }

    /// A generator's result holds all that it yields or returns.
    pub(super) fn give_result(&mut self, value: &Value<'a>) {
        if !value.is_empty() {
            let exit = self.heap.graph.exit(Output::Result);
            let step = if self.own.body.is_generator { Step::Store(Key::ELEMENT) } else { Step::Copy };
            self.heap.connect(value, step, Target::Node(exit));
        }
    }

    pub(super) fn uncaught_node(&mut self) -> NodeId {
        if !self.own.body.is_async || self.own.body.is_generator {
            return self.heap.graph.exit(Output::Thrown);
        }
        *self.exits.rejection.get_or_insert_with(|| {
            let (rejection, result) = (self.heap.graph.node(), self.heap.graph.exit(Output::Result));
            self.heap.graph.connect(rejection, Step::Store(Key::ERROR), Target::Node(result));
            rejection
        })
    }

    pub(super) fn leave_by_throwing(&mut self) {
        let earlier = self.exits.thrown.take();
        self.exits.thrown = Some(self.join_into(self.state(), earlier));
    }

    pub(super) fn leave(&mut self) -> FunctionFacts<'a> {
        let Exits { returned, thrown, result, proofs, .. } = std::mem::take(&mut self.exits);
        // A generator's body has not run when its call returns.
        let runs_at_once = !self.own.body.is_generator;
        let mut facts = FunctionFacts {
            never_returns: returned.is_none() && runs_at_once && !self.own.body.is_async,
            ..Default::default()
        };
        if let Some(returned) = returned.clone().filter(|_| runs_at_once) {
            self.set_state(returned);
            let result = result.unwrap_or_default();
            self.describe_result(&result, &mut facts);
            self.describe_fields(&result, &mut facts);
            facts.proofs = proofs;
        } else if !runs_at_once {
            facts.result_kind = Kind::Generator;
        }
        if let Some(last) = [returned, thrown].into_iter().flatten().fold(None, |all, it| Some(self.join_into(it, all)))
        {
            self.set_state(last);
        }
        self.publish_cells();
        facts.changes = connect_changes(&mut self.heap);
        self.publish_inputs();
        self.hand_to_closures();
        facts.sort();
        facts
    }

    fn describe_result(&mut self, result: &Value<'a>, facts: &mut FunctionFacts<'a>) {
        // A null is more likely a stub's, and a promise may hold an error beside its value.
        let is_certain = result.known != Known::Null && !(self.own.body.is_async && result.known.is_constant());
        facts.result = if is_certain { result.known } else { Known::Nothing };
        facts.result_aliases = self.heap.outer_objects(result);
        let is_shared_state = |part: &Part| matches!(part.origin, Origin::Node(node) if self.heap.graph.is_cell(node));
        facts.is_result_exact = !self.own.body.is_async
            && !facts.result_aliases.is_empty()
            && self.heap.definite_object(result).is_some_and(|object| self.heap.is_outer(object))
            && result.parts().iter().all(|part| part.object().is_some() || is_shared_state(part));
        let mut kinds = result.objects().map(|object| self.heap.object(object).kind);
        facts.result_kind = kinds.next().filter(|&first| kinds.all(|kind| kind == first)).unwrap_or_default();
    }

    fn describe_fields(&mut self, result: &Value<'a>, facts: &mut FunctionFacts<'a>) {
        for root in self.heap.written_outer_roots() {
            for (object, key, value, replaces) in self.heap.written_fields(root) {
                let Some(mut field) = self.heap.access_path(object) else { continue };
                field.keys.push(key);
                let is_input = |path: &AccessPath| matches!(path.base, Base::Input(_));
                let held = self.heap.outer_objects(value).into_iter().filter(|held| *held != field);
                facts
                    .links
                    .extend(held.filter(|held| is_input(&field) || is_input(held)).map(|held| (field.clone(), held)));
                // A caller looks for the result among its objects as the call has left them.
                facts.is_result_exact &=
                    facts.result_aliases.iter().all(|it| it.base != field.base || !it.keys.starts_with(&field.keys));
                if value.objects().any(|held| !self.heap.is_outer(held) && result.objects().any(|it| it == held)) {
                    facts.result_aliases.push(field.clone());
                }
                facts.overwrites.extend((replaces && is_input(&field)).then_some(field));
            }
        }
    }

    /// Lets other methods see what this one has left in its object, and other closures what it has left in variables.
    fn publish_inputs(&mut self) {
        let file = self.own.function.file;
        let fields = match self.own.body.receiver {
            Receiver::Instance(class) => Cell::Fields(file.with(class)),
            Receiver::Class(class) => Cell::Statics(file.with(class)),
            Receiver::None | Receiver::Dynamic => Cell::Receivers(file),
        };
        let is_singleton = self.own.matches.at(ValueId(0)).iter().any(|found| found.part == Matched::Function);
        let is_injected = matches!(fields, Cell::Fields(class) if self.library.is_injected(class));
        let has_one_object = is_singleton || is_injected || matches!(fields, Cell::Statics(_));
        let inputs: Vec<(Input, ObjectId)> = self.heap.inputs();
        for (input, object) in inputs {
            let (cell, sharing) = match input {
                Input::Receiver if has_one_object => (fields, Sharing::Everything),
                Input::Receiver => (fields, Sharing::OwnData),
                Input::Closure => (Cell::Captures(file), Sharing::OwnData),
                Input::Parameter(_) => continue,
            };
            if let Some(change) = self.heap.changes(object) {
                self.publish(change.node, cell, sharing);
            }
        }
    }
}
