//! What the stages after the search for matches ask about any place in the program.

use super::function::FileMatcher;
use super::names::States;
use super::{Hints, Matcher};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Spot, uncopied};
use crate::risk::rules::RuleId;

impl Matcher<'_> {
    pub(super) fn applies(&self, rule: RuleId, file: FileId) -> bool {
        self.dialects[self.code.program.files[file].language_id].applies[rule]
    }

    pub(super) fn conditions_hold(&self, id: RuleId, call: Spot) -> bool {
        let rule = &self.code.rules[id];
        (rule.when.is_empty() && rule.unless.is_empty())
            || FileMatcher::new(self, call.function.file, Hints::default()).conditions_hold(id, call)
    }

    /// The names of a call's callee, or of any other value itself.
    pub(super) fn written_names(&self, at: Spot) -> States {
        let (code, mut names) = (self.code, States::default());
        let named =
            if let Op::Call(call) = code.op(at) { code.program[at.function].calls[call].callee } else { at.value };
        code.links[at.function].meanings(named).for_each(|meaning| self.add_names(meaning, &mut names));
        names
    }

    /// The one function of the repo's that a value is.
    pub(super) fn function_at(&self, at: Spot) -> Option<FunctionRef> {
        let origin = self.code.origin(at);
        let Op::Closure(function) = self.code.op(origin) else { return None };
        Some(origin.function.file.with(function)).filter(|&function| self.code.has_body(function))
    }

    pub(super) fn class_value(&self, class: ClassRef) -> Option<Spot> {
        self.code.program.facts(class.file).functions.iter().find_map(|(id, function)| {
            let is_made =
                |(_, it): &(ValueId, &Instruction)| matches!(it.op, Op::Class { class: made, .. } if made == class.id);
            Some(Spot { function: class.file.with(id), value: function.instructions.iter().find(is_made)?.0 })
        })
    }

    /// What a class's body assigns.
    pub(super) fn attributes(&self, class: ClassRef) -> Vec<(Name, Spot)> {
        let Some(made) = self.class_value(class) else { return Vec::new() };
        let body = &self.code.program[made.function];
        let written = body.instructions.rows()[made.value.index()..].iter().filter_map(|it| match it.op {
            Op::WriteField { object, name, value } if uncopied(body, object) == made.value => {
                Some((name, made.with(value)))
            }
            _ => None,
        });
        written.collect()
    }

    pub(super) fn class_at(&self, at: Spot) -> Option<ClassRef> {
        let mut meanings = self.code.links[at.function].meanings(at.value);
        meanings.find_map(|meaning| if let Meaning::Class(class) = meaning { Some(class) } else { None })
    }
}
