//! Decides a rule's `when` and `unless` from what the source text shows.

use std::borrow::Cow;

use super::function::FileMatcher;
use super::names::{States, Use};
use super::settings;
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::limits::MAX_LITERAL_LENGTH;
use crate::risk::rules::{Expected, Place, Root, RuleId, glob_matches};

const UNKNOWN_PART: &str = "{}";

/// Gives a condition the next number, and those inside it the ones after.
fn take_number(next: &mut usize, condition: &Expected) -> usize {
    std::mem::replace(next, *next + condition.flattened().len())
}

impl FileMatcher<'_> {
    /// For a rule with a selector, this leaves out the conditions on what the function returns.
    pub(super) fn conditions_hold(&self, id: RuleId, call: Spot) -> bool {
        let picks_functions = self.matcher.code.rules[id].selector().is_some();
        self.chosen_conditions_hold(id, call, |place| !(picks_functions && place.root == Root::Return))
    }

    pub(super) fn result_conditions_hold(&self, id: RuleId, result: Spot) -> bool {
        self.chosen_conditions_hold(id, result, |place| place.root == Root::Return)
    }

    fn chosen_conditions_hold(&self, id: RuleId, call: Spot, is_chosen: impl Fn(&Place) -> bool) -> bool {
        let rule = &self.matcher.code.rules[id];
        let mut conditions = rule.when.iter().map(|it| (it, true)).chain(rule.unless.iter().map(|it| (it, false)));
        let mut next = 0;
        conditions.all(|((place, expected), is_wanted)| {
            let number = take_number(&mut next, expected);
            !is_chosen(place)
                || is_wanted
                    == self.holds(
                        expected,
                        (id, number),
                        &self.matcher.code.spots(place, call),
                        (!is_wanted).then_some(call),
                    )
        })
    }

    /// `number` is the condition's among its rule's. Under `unless`, `exempted` is the call that
    /// the rule is about, and a setting counts only if it is made on every path to that.
    fn holds(
        &self,
        expected: &Expected,
        (rule, number): (RuleId, usize),
        spots: &[Spot],
        exempted: Option<Spot>,
    ) -> bool {
        let (code, mut each) = (self.matcher.code, spots.iter().copied());
        match expected {
            Expected::Truth(truth) => *truth == each.any(|spot| !self.is_false(spot)),
            Expected::Text(globs) => each.filter_map(|spot| self.outline(spot)).any(|text| {
                let text = text.to_lowercase();
                globs.iter().any(|glob| glob_matches(&glob.to_lowercase(), &text))
            }),
            Expected::Named { .. } => each
                .any(|spot| self.matcher.automaton.hit(&self.names_of(spot), rule, Use::Condition(number)).is_some()),
            Expected::Regex { pattern } => each.filter_map(|spot| code.regex(spot)).any(|it| it.is(*pattern)),
            Expected::Configured { with, method } => {
                let is_made_so = |call: Spot| {
                    let mut next = number + 1;
                    with.iter().all(|(place, inner)| {
                        self.holds(
                            inner,
                            (rule, take_number(&mut next, inner)),
                            &self.matcher.code.spots(place, call),
                            exempted,
                        )
                    })
                };
                if method.is_empty() {
                    let is_made = |&origin: &Spot| matches!(code.op(origin), Op::Call(_) | Op::ReadField { .. });
                    return each.map(|spot| code.origin(spot)).filter(is_made).any(is_made_so);
                }
                each.flat_map(|spot| settings::of(code, spot, method)).any(|setting| {
                    is_made_so(setting) && exempted.is_none_or(|call| !settings::can_skip(code, setting, call))
                })
            }
            Expected::AnyOf { options } => {
                let mut next = number + 1;
                options.iter().any(|it| self.holds(it, (rule, take_number(&mut next, it)), spots, exempted))
            }
        }
    }

    /// The constant first argument of a call that registers a handler.
    pub(super) fn route(&self, call: Spot) -> Option<&str> {
        self.text(*self.matcher.code.spots(&Root::position(0).into(), call).first()?)
    }

    fn is_false(&self, spot: Spot) -> bool {
        let code = self.matcher.code;
        let origin = code.origin(spot);
        let is_false =
            matches!(code.op(origin), Op::Constant(Constant::Null | Constant::Boolean(false) | Constant::Integer(0)));
        is_false || code.text_of(origin) == Some("")
    }

    fn text(&self, spot: Spot) -> Option<&str> {
        self.matcher.code.text_of(self.matcher.code.origin(spot))
    }

    /// A constant string or boolean, or a string that is joined from parts, with `{}` for each that is not constant.
    fn outline(&self, spot: Spot) -> Option<Cow<'_, str>> {
        let code = self.matcher.code;
        if let Some(text) = self.text(spot) {
            return Some(text.into());
        }
        if let Op::Constant(Constant::Boolean(truth)) = code.op(code.origin(spot)) {
            return Some(truth.to_string().into());
        }
        let (mut pending, mut outline, mut has_text) = (vec![spot], String::new(), false);
        for _ in 0..MAX_LITERAL_LENGTH {
            let Some(part) = pending.pop().map(|part| code.origin(part)) else { break };
            match code.op(part) {
                Op::Concat(parts) => {
                    pending.extend(code.program[part.function].operands(parts).iter().rev().map(|&it| part.with(it)))
                }
                Op::Binary { operator: Binary::Add, left, right } => {
                    pending.extend([right, left].map(|it| part.with(it)))
                }
                _ => {
                    has_text |= code.text_of(part).is_some();
                    outline.push_str(code.text_of(part).unwrap_or(UNKNOWN_PART));
                }
            }
        }
        outline.extend(pending.iter().map(|_| UNKNOWN_PART));
        has_text.then_some(outline.into())
    }

    fn names_of(&self, spot: Spot) -> States {
        let is_named = spot.function == self.function && spot.value.index() < self.states.len();
        let mut states = if is_named { self.states[spot.value].clone() } else { States::default() };
        self.matcher.code.links[spot.function]
            .meanings(spot.value)
            .for_each(|it| self.matcher.add_names(it, &mut states));
        states
    }
}
