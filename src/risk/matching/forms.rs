//! A framework runs a class's form by itself, so defining the class counts as a call of its base.

use super::Matched;
use super::function::FileMatcher;
use super::names::{States, Use};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::rules::{Role, Root};

impl FileMatcher<'_> {
    pub(super) fn match_saving_class(&mut self, at: ValueId, class: ClassId) {
        let (code, mut bases) = (self.matcher.code, States::default());
        let outside = &code.links[self.function.file.with(class)].external_bases;
        outside.iter().for_each(|&base| self.matcher.add_names(Meaning::External(base), &mut bases));
        for hit in self.hits(&bases, Use::Call) {
            let saves = match &code.rules[hit.rule].role {
                Role::Source(source, _) => source.fills.iter().any(|place| place.root == Root::Stored),
                Role::Propagator(model) => model.form.is_some(),
                _ => false,
            };
            if saves {
                self.record(at, hit, self.body().span(at), Matched::Instruction);
            }
        }
    }
}
