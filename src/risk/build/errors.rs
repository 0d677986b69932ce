//! What errors carry, and which handlers they get to.
//!
//! An error of the language's own inherits only from its like. It is marked where it is thrown, and the mark counts
//! where the very value that was caught is found to be of another class.

use super::Builder;
use super::arguments::Actuals;
use super::checks::{Shown, Subject};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::graph::{Extent, Key, Known, Note, Step, Target};
use crate::risk::heap::Value;
use crate::risk::rules::Place;
use crate::risk::text::{Edit, Facts};

impl<'a> Builder<'a, '_> {
    pub(super) fn as_thrown(&mut self, error: ValueId) -> Value<'a> {
        let value = self.operand(error);
        match self.op(self.uncopied(error)) {
            Op::Catch => value,
            _ if self.built_in_errors().is_empty() => value,
            Op::Call(call) => {
                let kinds = self.kinds_of_class(self.own.body.calls[call].callee);
                self.after_edit(&value, Edit::Thrown { is_built_in: kinds == [true, false] })
            }
            _ => self.after_edit(&value, Edit::Thrown { is_built_in: false }),
        }
    }

    /// Outside code throws an error that it makes from a part of the current call.
    pub(super) fn throw_made_from(&mut self, actuals: &Actuals<'a>, place: &Place) {
        for part in self.values_at(actuals, place).into_iter().filter(|part| !part.is_empty()) {
            let error = self.heap.derived(&part, Extent::Opaque);
            let (error, thrown) = (self.noted(error, Note::Thrown), self.thrown_node());
            self.heap.connect(&error, Step::Copy, Target::Node(thrown));
        }
    }

    /// A cause lies under a hidden key, since it is no part of its error's text.
    pub(super) fn add_cause(&mut self, error: &Value<'a>, field: Name, value: &mut Value<'a>) {
        let family = self.code.program.files[self.own.function.file].family;
        if self.code.rules.is_cause_field(family, &self.own.names[field]) {
            value.include(&self.heap.read(error, Key::ERROR));
            value.known = Known::Nothing;
        }
    }

    pub(super) fn show_class_of_error(&mut self, at: ValueId, [error, class]: [ValueId; 2], shown: &mut Shown) {
        let caught = self.uncopied(error);
        if self.op(caught) == Op::Catch && self.kinds_of_class(class) == [false, true] {
            let check = self.new_check(at, Facts::OTHER_ERROR.into(), &[]);
            shown.push((self.checks.id(Subject::Value(caught)), check));
        }
    }

    /// Whether the value may be one of the language's classes of errors, and whether it may be anything else.
    fn kinds_of_class(&self, class: ValueId) -> [bool; 2] {
        let mut kinds = [false; 2];
        for meaning in self.meanings(class) {
            match meaning {
                Meaning::External(name) => {
                    let name = self.code.links.external.text(name);
                    kinds[usize::from(!self.built_in_errors().contains(&name))] = true;
                    // A library may offer the language's class under its own module.
                    kinds[0] |= self.built_in_errors().iter().any(|it| name.rsplit('.').next() == Some(it.as_str()));
                }
                Meaning::Class(_) | Meaning::Function(_) => kinds[1] = true,
                Meaning::Instance(_) => return [true; 2],
                Meaning::Variable(_) | Meaning::Typed(_) => {}
            }
        }
        kinds
    }

    fn built_in_errors(&self) -> &'a [String] {
        self.code.rules.built_in_errors(self.code.program.files[self.own.function.file].family)
    }
}
