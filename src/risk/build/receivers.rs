//! Calls on a receiver whose class the linker knows only in part, or not at all.

use super::arguments::Actuals;
use super::effects::add_output;
use super::invoke::Callees;
use super::{Builder, Depth};
use crate::ir::*;
use crate::link::AMBIGUOUS;
use crate::risk::code::{Code, OtherReceivers, uncopied};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_FOLLOWED_CANDIDATES;
use crate::risk::matching::Match;
use crate::risk::policy::Reach;
use crate::risk::rules::{PropagatorRule, Role};

impl<'a> Builder<'a, '_> {
    pub(super) fn other_receivers(&self, actuals: &Actuals<'a>) -> Option<OtherReceivers> {
        let is_open = !matches!(actuals.receiver.known, Known::Instance(_) | Known::Function(_));
        is_open.then(|| self.code.other_receivers(self.spot(self.at))).flatten()
    }

    /// Whether the rules here speak only of some receivers. One of the user's may well speak of the repo's method.
    pub(super) fn are_models_for_others(&self) -> bool {
        let is_beside = |(_, found, role): (_, &Match, &Role)| match role {
            Role::Propagator(model) => {
                self.code.rules[found.rule].is_built_in && self.code.runs_beside_methods(self.spot(self.at), model)
            }
            _ => true,
        };
        self.code.other_receivers(self.spot(self.at)).is_some() && self.rules_at(self.at).all(is_beside)
    }

    /// Either the repo's methods run, or the one that the rules describe.
    pub(super) fn run_callees_or_models(
        &mut self,
        call: &Call,
        callees: &Callees,
        models: &[&'a PropagatorRule],
        actuals: &Actuals<'a>,
    ) -> Value<'a> {
        let before = self.state();
        let own = self.run_callees(call, callees, actuals, None);
        if self.other_receivers(actuals).is_none() {
            return own;
        }
        let after_own = self.state();
        self.set_state(before);
        self.control.has_stopped = false;
        let mut result = self.apply_models(models, actuals);
        let either = self.join_into(self.state(), Some(after_own));
        self.set_state(either);
        result.include(&own);
        result.with(Known::Nothing)
    }

    /// An outside method reads its receiver's content. Arguments are left out, as the repo's methods may clean them.
    pub(super) fn add_outside_method(&mut self, call: &Call, actuals: &Actuals<'a>, result: &mut Value<'a>) {
        if self.other_receivers(actuals) >= Some(OtherReceivers::Outside) && !self.heap.is_namespace(&actuals.receiver)
        {
            let content = self.heap.derived(&actuals.receiver, Extent::Elements);
            if !content.is_empty() {
                result.include(&self.noted(content, Note::Passed(call.callee_span)));
                result.known = Known::Nothing;
            }
        }
    }

    /// Where only its name points to a few methods, each gets what the receiver holds in the very fields that it reads.
    pub(super) fn add_candidates(&mut self, actuals: &Actuals<'a>, result: &mut Value<'a>) {
        let Some((index, link)) = self.own.calls.numbered(self.at).next() else { return };
        if self.depth == Depth::Shallow
            || self.library.policy.reach == Reach::Sources
            || self.heap.is_namespace(&actuals.receiver)
        {
            return;
        }
        let candidates = self.code.candidates(self.spot(self.at));
        let (library, files, mut named) = (self.library, &self.code.program.files, None);
        for &method in candidates.iter().filter(|_| candidates.len() <= MAX_FOLLOWED_CANDIDATES) {
            let is_stand_in = files[method.file].is_test && !files[self.own.function.file].is_test;
            if is_stand_in || library.own_fields(method).is_empty() {
                continue;
            }
            let Some(named) = *named.get_or_insert_with(|| self.named_fields(&actuals.receiver)) else { return };
            let site = Site { at: link.at, link: (!link.targets.is_empty()).then_some(index), confidence: AMBIGUOUS };
            let outputs = [(Output::Thrown, self.thrown_node())].into_iter().collect();
            let call = GraphCall { callee: method.into(), site: Some(site), outputs, own_data: OwnData::Ignored };
            let (call, step) =
                (self.heap.graph.graph.calls.push(call), self.heap.graph.only(library.own_fields(method).into()));
            let fields = self.heap.graph.after(named, step);
            self.heap.graph.connect(fields, Step::Copy, Target::Argument(call, Input::Receiver));
            result.include(&Some(add_output(&mut self.heap, call, Output::Result)).into());
            result.known = Known::Nothing;
        }
    }

    fn named_fields(&mut self, value: &Value<'a>) -> Option<NodeId> {
        let mut held = None;
        self.heap.feed(value, Step::Held, &mut held);
        let mut elements = [Key::index(0), Key::index(1), Key::ANY, Key::ELEMENT, Key::KEYS];
        elements.sort_unstable();
        let (held, step) = (held?, self.heap.graph.without(elements.into()));
        Some(self.heap.graph.after(held, step))
    }
}

/// The fields of its own object that a method reads, itself or through `depth` calls of others. Sorted.
pub(super) fn own_fields(code: &Code<'_>, method: FunctionRef, depth: usize) -> Vec<Key> {
    let (body, mut fields) = (&code.program[method], Vec::new());
    let is_own = |object| body.op(uncopied(body, object)) == Op::Receiver;
    for (at, instruction) in body.instructions.iter() {
        match instruction.op {
            Op::ReadField { object, name } if is_own(object) => {
                fields.push(code.field_key(method.file, &code.names(method.file)[name]));
            }
            Op::Call(call) if depth > 0 && body.calls[call].receiver.is_some_and(is_own) => {
                let callee = code.links[method].calls_at(at).first().and_then(|link| code.only_target(link));
                fields.extend(callee.into_iter().flat_map(|callee| own_fields(code, callee, depth - 1)));
            }
            _ => {}
        }
    }
    fields.sort_unstable();
    fields.dedup();
    fields
}
