//! Keeps what is put in a URL object's path or query from counting as its host.

use super::super::Builder;
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::marks::Marks;
use crate::risk::rules::{Convention, Place, UrlPartRule};

impl<'a> Builder<'a, '_> {
    /// The current instruction's value, once it has had its usual effect.
    pub(in crate::risk::build) fn with_url_parts(&mut self, mut value: Value<'a>) -> Value<'a> {
        for (_, found, _) in self.rules_at(self.at) {
            let Some(Convention::UrlPart(rule)) = self.code.rules[found.rule].convention() else { continue };
            match self.op(self.at) {
                _ if rule.host.is_empty() && rule.rest.is_empty() => {
                    value = self.heap.marked(value, Marks::PARSED | Marks::TEXT)
                }
                Op::WriteField { object, name, value } => self.set_url_part(rule, object, name, value),
                Op::Call(call) => value = self.url_with_parts(rule, &self.own.body.calls[call]),
                _ => {}
            }
        }
        value
    }

    fn set_url_part(&mut self, rule: &UrlPartRule, url: ValueId, field: Name, part: ValueId) {
        let (url, mut part) = (self.values[url].clone(), self.operand(part));
        if rule.host.is_empty() {
            part = self.heap.marked(part, Marks::AFTER_HOST);
        } else {
            let mut changed = self.heap.marked(url.clone(), Marks::AFTER_HOST);
            changed.include(&self.heap.derived(&part, Extent::Deep));
            self.heap.overwrite(&url, &changed);
        }
        self.heap.write(&url, self.field_key(field), &part, Write::Replace);
    }

    fn url_with_parts(&mut self, rule: &UrlPartRule, call: &Call) -> Value<'a> {
        let at = Spot { function: self.own.function, value: self.at };
        let given = |places: &[Place]| {
            places.iter().flat_map(|it| self.code.spots(it, at)).map(|it| it.value).collect::<Vec<_>>()
        };
        let (hosts, mut rest) = (given(&rule.host), given(&rule.rest));
        rest.extend(call.receiver.filter(|_| !hosts.is_empty()));
        let mut data = None;
        for operand in call.receiver.into_iter().chain(self.own.body.arguments(call).iter().map(|it| it.value)) {
            let part = self.operand(operand);
            let part =
                self.heap.marked(part, Marks::AFTER_HOST.only_if(rest.contains(&operand) && !hosts.contains(&operand)));
            self.heap.derive(&part, Extent::Deep, &mut data);
        }
        self.noted(data.into(), Note::Passed(call.callee_span))
    }
}
