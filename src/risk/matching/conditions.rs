//! Decides a rule's `when` and `unless` from what the source text shows.

use std::borrow::Cow;

use super::function::FileMatcher;
use super::names::{States, Use};
use super::settings::Setting;
use super::values::{self, ListStart};
use crate::ir::*;
use crate::risk::code::{Spot, UNKNOWN_PART};
use crate::risk::limits::MAX_DERIVATION_DEPTH;
use crate::risk::rules::{Conditions, Expected, Place, Root, RuleId, ValueKind, glob_matches};

/// Why a condition is being decided.
#[derive(Clone, Copy)]
struct Asked {
    rule: RuleId,
    /// The condition's among its rule's.
    number: usize,
    /// The call that the rule is about or, inside a helper, the one that makes the object.
    usage: Spot,
    /// Under `unless`, a setting counts only if it is made on every path to that.
    exempts: bool,
}

/// Gives a condition the next number, and those inside it the ones after.
fn take_number(next: &mut usize, condition: &Expected) -> usize {
    std::mem::replace(next, *next + condition.flattened().len())
}

impl FileMatcher<'_> {
    /// For a rule with a selector, this leaves out the conditions on what the function returns.
    pub(super) fn conditions_hold(&self, id: RuleId, call: Spot) -> bool {
        let picks_functions = self.matcher.code.rules[id].selector().is_some();
        self.chosen_conditions_hold(id, call, |place| !(picks_functions && place.root == Root::Return))
            && self.has_shape_of_sink(id, call)
    }

    fn has_shape_of_sink(&self, id: RuleId, call: Spot) -> bool {
        let (code, rule) = (self.matcher.code, &self.matcher.code.rules[id]);
        rule.sink().is_none_or(|sink| {
            (sink.command_line.is_empty() || !code.words_run(rule, call).is_empty())
                && sink.looked_up.as_ref().is_none_or(|it| !code.lookups_behind(call, it).is_empty())
        })
    }

    pub(super) fn result_conditions_hold(&self, id: RuleId, result: Spot) -> bool {
        self.chosen_conditions_hold(id, result, |place| place.root == Root::Return)
    }

    fn chosen_conditions_hold(&self, id: RuleId, call: Spot, is_chosen: impl Fn(&Place) -> bool) -> bool {
        let rule = &self.matcher.code.rules[id];
        let mut conditions = rule.when.iter().map(|it| (it, true)).chain(rule.unless.iter().map(|it| (it, false)));
        let mut next = 0;
        conditions.all(|((place, expected), is_wanted)| {
            let asked = Asked { rule: id, number: take_number(&mut next, expected), usage: call, exempts: !is_wanted };
            !is_chosen(place) || is_wanted == self.holds(expected, &self.matcher.code.spots(place, call), asked)
        })
    }

    fn holds(&self, expected: &Expected, spots: &[Spot], asked: Asked) -> bool {
        let (code, mut each) = (self.matcher.code, spots.iter().copied());
        let is_among = |globs: &[String], text: &str| {
            let text = text.to_lowercase();
            globs.iter().any(|glob| glob_matches(&glob.to_lowercase(), &text))
        };
        let mut next = asked.number + 1;
        match expected {
            Expected::Truth(truth) => *truth == each.any(|spot| !self.is_false(spot)),
            Expected::Text(globs) => each.filter_map(|spot| code.outline(spot)).any(|text| is_among(globs, &text)),
            Expected::Named { .. } => each.any(|spot| {
                self.matcher.automaton.hit(&self.names_of(spot), asked.rule, Use::Condition(asked.number)).is_some()
            }),
            Expected::Regex { pattern } => each.filter_map(|spot| code.regex(spot)).any(|it| it.is(*pattern)),
            Expected::Kind { is: ValueKind::Function } => each.any(|spot| values::is_function(code, spot)),
            Expected::Kind { is: ValueKind::List } => each.any(|spot| values::is_list(code, spot)),
            Expected::Kind { is: ValueKind::Trial } => each.any(|spot| values::is_trial(code, spot)),
            Expected::Kind { is: ValueKind::NotHtml } => each.any(|spot| self.is_not_html(spot, 0)),
            Expected::Program { program } => {
                each.filter_map(|spot| self.first_word(spot, 0)).any(|word| is_among(program, &word))
            }
            Expected::Not { not } => !self.holds(not, spots, Asked { number: next, exempts: !asked.exempts, ..asked }),
            Expected::Configured { with, method } if method.is_empty() => {
                each.any(|spot| self.is_made_so(with, spot, asked, 0))
            }
            Expected::Configured { with, method } => {
                let is_wanted = &|call| self.all_hold(with, call, asked);
                let setting = Setting {
                    code,
                    callers: &self.matcher.callers,
                    members: method,
                    is_wanted,
                    is_required: asked.exempts,
                };
                each.any(|spot| setting.is_made(spot, asked.usage))
            }
            Expected::Confined { with } => {
                let mut uses = each.filter_map(|spot| values::only_calls_on(code, spot));
                uses.any(|calls| calls.into_iter().all(|call| self.all_hold(with, call, asked)))
            }
            Expected::AnyOf { options } => {
                options.iter().any(|it| self.holds(it, spots, Asked { number: take_number(&mut next, it), ..asked }))
            }
        }
    }

    fn all_hold(&self, conditions: &Conditions, call: Spot, asked: Asked) -> bool {
        let usage = if call.function == asked.usage.function { asked.usage } else { call };
        let mut next = asked.number + 1;
        conditions.iter().all(|(place, inner)| {
            let asked = Asked { number: take_number(&mut next, inner), usage, ..asked };
            self.holds(inner, &self.matcher.code.spots(place, call), asked)
        })
    }

    /// A helper may make the object. One way of making it is enough to make a sink, and only all of them to clear one.
    fn is_made_so(&self, conditions: &Conditions, object: Spot, asked: Asked, depth: usize) -> bool {
        let (code, origin) = (self.matcher.code, self.matcher.code.origin(object));
        let is_by_helper = || {
            let returned = code.returned_by(origin);
            let mut outcomes =
                returned.iter().map(|it| self.is_made_so(conditions, it.0, asked, depth + returned.len()));
            let is_one_enough = !asked.exempts && code.rules[asked.rule].sink().is_some();
            !returned.is_empty() && if is_one_enough { outcomes.any(|it| it) } else { outcomes.all(|it| it) }
        };
        matches!(code.op(origin), Op::Call(_) | Op::ReadField { .. })
            && (self.all_hold(conditions, origin, asked) || (depth < MAX_DERIVATION_DEPTH && is_by_helper()))
    }

    fn is_not_html(&self, spot: Spot, depth: usize) -> bool {
        let (code, origin) = (self.matcher.code, self.matcher.code.origin(spot));
        match code.op(origin) {
            Op::Phi(inputs) if depth < MAX_DERIVATION_DEPTH => {
                let inputs = code.program[origin.function].operands(inputs);
                inputs.iter().all(|&input| self.is_not_html(origin.with(input), depth + inputs.len()))
            }
            _ => {
                let text = code.outline(origin).or_else(|| values::start_of_format(code, origin).map(Cow::from));
                text.is_some_and(|text| values::is_not_html(&text))
            }
        }
    }

    /// The program of a command line that is given as a list.
    fn first_word(&self, list: Spot, depth: usize) -> Option<String> {
        let code = self.matcher.code;
        let whole = |text: Cow<'_, str>| Some(text.into_owned()).filter(|text| !text.contains(UNKNOWN_PART));
        match values::start_of_list(code, list).filter(|_| depth < MAX_DERIVATION_DEPTH)? {
            ListStart::Item(item) => whole(code.outline(item)?),
            ListStart::List(inner) => self.first_word(inner, depth + 1),
            ListStart::Words(text) => whole(code.outline(text)?.split_whitespace().next()?.into()),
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

    fn names_of(&self, spot: Spot) -> States {
        let is_named = spot.function == self.function && spot.value.index() < self.states.len();
        let mut states = if is_named { self.states[spot.value].clone() } else { States::default() };
        self.matcher.code.links[spot.function]
            .meanings(spot.value)
            .for_each(|it| self.matcher.add_names(it, &mut states));
        states
    }
}
