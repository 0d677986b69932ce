//! Runs the handlers of a job or an event with what the producer's rule passes them.

use super::Builder;
use super::arguments::{Actuals, unwritten};
use super::contexts::in_context;
use super::invoke::Invocation;
use crate::ir::*;
use crate::link::{Meaning, SiteKind};
use crate::risk::code::Operands;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::rules::{Move, ProducerRule, Role, Root, RuleId, Selector};

/// In a context, the class of the object that has sent the message and put its own class in it.
const SENDER: Key = Key::CONTENT;

impl<'a> Builder<'a, '_> {
    /// Returns whether the call names its handler, so that it does nothing else with its arguments.
    pub(super) fn send_messages(&mut self, actuals: &Actuals<'a>) -> bool {
        let (code, mut names_handler) = (self.code, false);
        for (index, link) in self.own.calls.numbered(self.at) {
            let SiteKind::Message { rule, is_deferred } = link.kind else { continue };
            let Role::Producer(rule) = &code.rules[RuleId(rule.into())].role else { continue };
            let sent = if is_deferred { self.deferred(actuals) } else { actuals.clone() };
            let topics: Vec<Value<'a>> = rule.topic.iter().flat_map(|place| self.values_at(&sent, place)).collect();
            let is_listening = |handler| match (&topics[..], code.links.topics.get(&handler)) {
                ([Value { known: Known::Text(topic), .. }], Some(names)) => names.iter().any(|it| **it == **topic),
                _ => true,
            };
            let message = self.message(rule, &sent);
            for (handler, target) in code.followed(link).filter(|it| is_listening(it.0)) {
                self.invoke(&self.one_of(index, link, handler, target.binding), &message, Invocation::Handler);
            }
            names_handler |= rule.runs.is_some() && rule.method.is_empty();
        }
        names_handler
    }

    /// `partial(queue.add, a)` as the call `queue.add(a)`.
    fn deferred(&mut self, actuals: &Actuals<'a>) -> Actuals<'a> {
        let Operands { receiver, arguments } = Operands::of(self.own.body, self.at).deferred(self.own.body);
        let receiver = receiver.map(|receiver| self.operand(receiver)).unwrap_or_default();
        Actuals { receiver, arguments, values: actuals.values.iter().skip(1).cloned().collect(), ..actuals.clone() }
    }

    fn message(&mut self, rule: &'a ProducerRule, sent: &Actuals<'a>) -> Actuals<'a> {
        let mut message = Actuals::default();
        for passed @ Move { from, to } in rule.passes.iter() {
            let is_as_written = from.selectors.is_empty()
                && matches!(from.root, Root::Arguments | Root::ArgumentsFrom(_) | Root::Keywords);
            match to.root {
                Root::Receiver => self.values_at(sent, from).iter().for_each(|it| message.receiver.include(it)),
                Root::Argument { position: Some(position), .. } => self.pass_at(position, passed, sent, &mut message),
                _ if is_as_written => from.root.select(&sent.arguments, self.own.names).for_each(|index| {
                    message.arguments.to_mut().push(unwritten(sent.arguments[index].kind));
                    message.values.push(sent.values[index].clone());
                }),
                _ => {
                    let kind =
                        if to.root == Root::Keywords { ArgumentKind::KeywordSpread } else { ArgumentKind::Spread };
                    for value in self.values_at(sent, from) {
                        message.arguments.to_mut().push(unwritten(kind));
                        message.values.push(value);
                    }
                }
            }
        }
        message.context.extend(self.context.iter().filter(|given| given.0 == SENDER));
        message
    }

    fn pass_at(&mut self, position: u32, Move { from, to }: &Move, sent: &Actuals<'a>, message: &mut Actuals<'a>) {
        while message.values.len() <= position as usize {
            message.arguments.to_mut().push(unwritten(ArgumentKind::Positional));
            message.values.push(Value::default());
        }
        let keys = to.selectors.iter().map(|selector| match selector {
            Selector::Field(name) => Key::name(name),
            _ => Key::ELEMENT,
        });
        let keys: Vec<Key> = keys.collect();
        for mut value in self.values_at(sent, from) {
            // One handler may take all of a queue's jobs, and branch on their names.
            if let (0, &[key], Known::Text(_)) = (position, &keys[..], value.known) {
                message.context.push((key, value.known));
            }
            for &key in keys.iter().rev() {
                let holder = Value::from(self.heap.allocate(Kind::Unknown, None));
                self.heap.write(&holder, key, &value, Write::Add);
                value = holder;
            }
            let given = &mut message.values[position as usize];
            if given.is_empty() { *given = value } else { given.include(&value) }
        }
    }

    /// The constant that the message which this function handles has in a field.
    pub(super) fn message_field(&self, object: ValueId, key: Key) -> Option<Known<'a>> {
        let known = Some(in_context(self.context, key)).filter(|known| known.is_constant())?;
        (self.op(self.uncopied(object)) == Op::Parameter(0)).then_some(known)
    }

    /// A base class's method that sends a message with its receiver's class in it, as in
    /// `queue.add({ name: this.constructor.name })`, has the handler run that class's methods.
    pub(super) fn add_message_context(&self, actuals: &Actuals<'a>, callee: FunctionRef, context: &mut Context<'a>) {
        context.extend(&actuals.context);
        let (Known::Instance(_), body, links) =
            (actuals.receiver.known, &self.code.program[callee], &self.code.links[callee])
        else {
            return;
        };
        let is_own_class = |&(at, meaning): &(ValueId, Meaning)| match (meaning, body.op(at)) {
            (Meaning::Class(_), Op::ReadField { object, .. }) => {
                body.op(crate::risk::code::uncopied(body, object)) == Op::Receiver
            }
            _ => false,
        };
        if links.calls.iter().any(|link| matches!(link.kind, SiteKind::Message { .. }))
            && links.all_meanings().iter().any(is_own_class)
        {
            context.push((SENDER, actuals.receiver.known));
        }
    }

    /// What is certain of a receiver, or else of the message's sender.
    pub(super) fn receiver_or_sender(&self, receiver: Known<'a>) -> Known<'a> {
        if receiver == Known::Nothing { in_context(self.context, SENDER) } else { receiver }
    }
}
