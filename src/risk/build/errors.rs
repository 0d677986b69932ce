//! Keeps an error of the language's own out of the handlers for other classes.
//!
//! Such an error inherits only from its like. It is marked where it is thrown, and the mark counts where the very
//! value that was caught is found to be of another class.

use super::Builder;
use super::checks::{Shown, Subject};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::heap::Value;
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
