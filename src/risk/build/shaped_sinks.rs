//! Sinks whose input depends on the code around them: the words that a program runs, and keys that find a prototype.

use super::Builder;
use super::checks::{Shown, Subject};
use crate::ir::*;
use crate::risk::code::{LookupKey, Operands};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::marks::Marks;
use crate::risk::rules::{LookedUp, Rule};

impl<'a> Builder<'a, '_> {
    pub(super) fn check_command_line(&mut self, index: u32, rule: &Rule) {
        for (word, is_name) in self.code.words_run(rule, self.spot(self.at)) {
            let Some(mut value) = word.value.map(|value| self.operand(value)) else { continue };
            if let Some(position) = word.position.or(is_name.then_some(0)) {
                value = self.heap.read(&value, Key::index(position));
            }
            self.reach_sink(index, &value);
        }
    }

    /// The key that finds the prototype reaches the sink, provided that the sender also chooses what is `written`.
    pub(super) fn check_lookups(&mut self, index: u32, rule: &LookedUp, written: &Value<'a>) {
        let Some(choice) = self.heap.node_of(written) else { return };
        let mut node = None;
        for lookup in self.code.lookups_behind(self.spot(self.at), rule) {
            let key = match lookup {
                // A loop or a recursion gets there later, with another of the same keys.
                LookupKey::Own { key, .. } if key > self.at => written.clone(),
                LookupKey::Own { read, key } => {
                    let (value, subject) = (self.operand(key), Subject::Value(self.uncopied(key)));
                    let passed = self.checks.before_lookups.get(&read);
                    match passed.and_then(|passed| self.checks.among(passed, subject)).cloned() {
                        Some(check) => self.after(&check, value),
                        None => value,
                    }
                }
                LookupKey::Argument(key) => self.operand(key),
                LookupKey::ItemOf(list) => {
                    let list = self.operand(list);
                    self.heap.read(&list, Key::ANY)
                }
            };
            self.heap.feed(&key, Step::IfTainted(choice), &mut node);
        }
        self.reach_sink(index, &node.into());
    }

    /// A test that does not find the constant `word` in `value`, or `value` among constants that hold the word.
    pub(super) fn show_refusal(&mut self, at: ValueId, operands: &[ValueId], shown: &mut Shown) {
        if operands.iter().all(|&it| self.values[it].is_empty()) {
            return;
        }
        let marks = self.attacks_among(operands);
        for &operand in operands.iter().filter(|_| marks != Marks::NONE) {
            let check = self.new_check(at, marks, &[]);
            self.clear_value(operand, &[], check, shown);
        }
    }

    /// The categories that have an attack word among the constants of these values.
    pub(super) fn attacks_among(&self, values: &[ValueId]) -> Marks {
        let texts = values.iter().flat_map(|&value| self.code.constants_in(self.spot(value)));
        texts.fold(Marks::NONE, |marks, text| marks | self.code.rules.cleared_by_refusing(text))
    }

    pub(super) fn show_refusal_by_call(&mut self, at: ValueId, shown: &mut Shown) {
        let Operands { receiver, arguments } = Operands::of(self.own.body, at);
        let operands: Vec<ValueId> = receiver.into_iter().chain(arguments.iter().map(|it| it.value)).collect();
        self.show_refusal(at, &operands, shown);
    }
}
