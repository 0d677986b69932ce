//! Runs the functions that outside code is handed.

use super::Builder;
use super::arguments::Actuals;
use super::invoke::{Callees, Invocation};
use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::graph::*;
use crate::risk::heap::{Root, Value, Write};
use crate::risk::matching::Matched;
use crate::risk::rules::Role;

impl<'a> Builder<'a, '_> {
    pub(super) fn callbacks(&self, actuals: &Actuals<'a>, index: usize) -> Callees {
        let skipped = self.rules_at(self.at).any(|(_, found, _)| found.binding.receiver_is_first_argument);
        let argument = index as u32 + u32::from(skipped);
        let callees = self.linked_callees(|kind| kind == SiteKind::Callback { argument });
        self.narrowed(callees, actuals.values[index].known)
    }

    /// Runs the functions that an argument may be, which may also not run at all.
    pub(super) fn run_callback(
        &mut self,
        actuals: &Actuals<'a>,
        index: usize,
        parameters: Vec<Value<'a>>,
        how: Invocation,
    ) -> Value<'a> {
        let argument = actuals.arguments[index].value;
        let callees = self.callbacks(actuals, index);
        let has_method =
            callees.targets.iter().any(|it| matches!(self.code.program[it.function].receiver, Receiver::Instance(_)));
        let receiver = match self.op(self.uncopied(argument)) {
            // An object is handed over for its own methods to be called.
            _ if self.is_instance(argument) => actuals.values[index].clone(),
            Op::Call(_) if has_method => actuals.values[index].clone(),
            Op::ReadField { object, .. } => self.operand(object),
            _ => Value::default(),
        };
        let given = Actuals::positional(actuals.values[index].clone(), receiver, parameters);
        let mut result = if callees.is_empty() {
            self.note_received(&given);
            let mut made = None;
            if let Some(first) = given.values.first() {
                self.heap.derive(first, Extent::Opaque, &mut made);
                // A cast or an assertion gives back the object itself.
                self.heap.feed(first, Step::Held, &mut made);
            }
            made.into()
        } else {
            self.invoke(&callees, &given, how)
        };
        // The call's result says that the callback accepted something only where a rule says so.
        let filters = self.rules_at(self.at).any(|(.., role)| matches!(role, Role::Propagator(it) if it.filters));
        self.keep_callback_proofs(actuals, filters);
        for (number, found) in
            self.own.matches.numbered(self.at).filter(|it| it.1.part == Matched::Callback(index as u32))
        {
            match &self.code.rules[found.rule].role {
                Role::Sanitizer(sanitizer) => result = self.sanitized(&result, sanitizer.clears),
                Role::Sink(sink) => self.check_sink(number, sink, &given),
                Role::Propagator(model) if model.fills_receiver() => {
                    given
                        .values
                        .iter()
                        .for_each(|value| self.heap.push_any_number(&given.receiver, value, Key::ELEMENT));
                }
                Role::Propagator(_) => result = self.converted(&result),
                _ => {}
            }
        }
        result.with(Known::Nothing)
    }

    /// A rule may ask what a function that it handed out was called with.
    pub(super) fn note_received(&mut self, actuals: &Actuals<'a>) {
        let is_given = |object| {
            matches!(self.heap.object(object).root, Root::Outer(Base::Input(Input::Parameter(_) | Input::Closure)))
        };
        let callee: Value<'a> =
            actuals.callee.parts().iter().copied().filter(|it| it.object().is_some_and(is_given)).collect();
        if let Some(first) = actuals
            .values
            .first()
            .filter(|_| !callee.is_empty() && self.library.asks_what_is_received(self.own.function.file))
        {
            let first = self.noted(first.clone(), Note::Returned);
            let data = self.heap.node_of(&first).into();
            self.heap.write(&callee, Key::RECEIVED, &data, Write::Add);
        }
    }
}
