//! The folder that a path is put under. One that is not constant counts as absolute, unless it is seen to be less.

use rustc_hash::FxHashSet;

use super::Builder;
use super::arguments::Actuals;
use crate::ir::*;
use crate::link::{Passed, SiteKind, Slot};
use crate::risk::code::Spot;
use crate::risk::limits::MAX_DERIVATION_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Editing, Root, TextEdit};
use crate::risk::text::Facts;

impl<'a> Builder<'a, '_> {
    /// What an edit claims and its base may not give: for the part that follows the base, and for later ones.
    pub(super) fn lacking_in_base(&self, rule: &TextEdit, actuals: &Actuals<'a>) -> [Marks; 2] {
        let has_base = rule.does == Editing::Append && rule.of == Root::ArgumentsFrom(1);
        if !has_base || actuals.values.iter().skip(1).all(|part| part.is_empty()) {
            return [Marks::NONE; 2];
        }
        let bases = self.constants_reaching(self.spot(actuals.arguments[0].value));
        let later = Marks::from(Facts::UNDER_FOLDER).only_if(bases.iter().any(|base| !base.starts_with('/')));
        [later | Marks::from(Facts::PREFIXED).only_if(bases.contains(&"")), later]
    }

    fn constants_reaching(&self, value: Spot) -> Vec<&'a str> {
        let (code, mut seen, mut found, mut level) = (self.code, FxHashSet::default(), Vec::new(), vec![value]);
        for _ in 0..MAX_DERIVATION_DEPTH {
            for spot in std::mem::take(&mut level).into_iter().map(|it| code.origin(it)).filter(|&it| seen.insert(it)) {
                match code.op(spot) {
                    Op::Constant(_) => found.extend(code.text_of(spot)),
                    // A branch is often there to replace what a caller has left empty.
                    Op::Phi(inputs) => {
                        let inputs = code.program[spot.function].operands(inputs);
                        found.extend(inputs.iter().filter_map(|&input| code.text_of(code.origin(spot.with(input)))));
                    }
                    Op::Binary { operator: Binary::Either, right, .. } => level.push(spot.with(right)),
                    Op::Call(_) => level.extend(code.returned_by(spot).into_iter().map(|it| it.0)),
                    Op::Parameter(index) => self.add_arguments(spot.function, index, &mut level),
                    _ => {}
                }
            }
        }
        found
    }

    /// What the product's calls give a parameter.
    fn add_arguments(&self, callee: FunctionRef, parameter: u32, found: &mut Vec<Spot>) {
        let code = self.code;
        let declared = (&code.program[callee].signature.parameters[..], code.names(callee.file));
        for caller in self.library.call_graph.callers_of(callee).filter(|it| !code.program.files[it.file].is_test) {
            let body = &code.program[caller];
            for link in code.links[caller].calls.iter().filter(|link| matches!(link.kind, SiteKind::Written(_))) {
                let target = code.followed(link).find(|it| it.0 == callee);
                let (Some((_, target)), Op::Call(call)) = (target, body.op(link.at)) else { continue };
                let arguments = body.arguments(&body.calls[call]);
                target.binding.for_each_slot((arguments, code.names(caller.file)), declared, |index, passed, slot| {
                    let is_wanted = passed == Passed::Whole && slot == Slot::Parameter(parameter);
                    found.extend(is_wanted.then(|| Spot { function: caller, value: arguments[index].value }));
                });
            }
        }
    }
}
