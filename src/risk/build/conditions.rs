//! What a condition shows about the values that it checks.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::Builder;
use super::checks::{Check, Passed, Shown, Subject, learn};
use crate::ir::*;
use crate::risk::code::Operands;
use crate::risk::graph::Known;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Guard, Outcome, Role};

/// What is known of a call's result.
#[derive(Clone, Copy)]
enum Result {
    Truth(bool),
    /// Which of the sample indexes it may be.
    Among([bool; INDEXES.len()]),
}

const INDEXES: [i64; 4] = [-1, 0, 1, i64::MAX];

impl Result {
    fn is(self, outcome: Outcome) -> bool {
        match (outcome, self) {
            (Outcome::Truthy | Outcome::Falsy, Self::Truth(truth)) => truth == (outcome == Outcome::Truthy),
            (Outcome::Zero, Self::Truth(truth)) => !truth,
            (Outcome::Found, Self::Among([is_missing, ..])) => !is_missing,
            (Outcome::NotFound, Self::Among(possible)) => possible == [true, false, false, false],
            (Outcome::Zero, Self::Among(possible)) => possible == [false, true, false, false],
            (Outcome::NonZero, Self::Truth(truth)) => truth,
            (Outcome::NonZero, Self::Among([_, is_zero, ..])) => !is_zero,
            _ => false,
        }
    }
}

/// What one outcome of a condition has been found to show.
struct Inquiry {
    shown: Shown,
    /// Conditions that may still be looked into. One that is not shows nothing.
    steps_left: usize,
}

impl<'a> Builder<'a, '_> {
    /// The checks that have been passed where a condition has this truth.
    pub(super) fn passed_where(&mut self, condition: ValueId, truth: bool) -> Passed {
        let mut inquiry = Inquiry { shown: Shown::new(), steps_left: MAX_LOOKUP_DEPTH * 4 };
        self.show_tested(condition, truth, &mut inquiry);
        self.show_outcome(condition, truth, &mut inquiry.shown);
        let mut passed = self.checks.passed.clone();
        learn(&mut passed, &inquiry.shown);
        passed
    }

    /// A variable that tests false is empty, so it holds nothing of the sender's.
    fn show_tested(&mut self, value: ValueId, truth: bool, inquiry: &mut Inquiry) {
        if !truth && matches!(self.op(value), Op::Copy { .. }) && !self.values[value].is_empty() {
            let subject = self.checks.id(Subject::Value(self.uncopied(value)));
            inquiry.shown.push((subject, self.new_check(value, Marks::ALL_CLEARED, &[])));
        }
        self.show(value, Result::Truth(truth), inquiry);
    }

    fn show(&mut self, condition: ValueId, result: Result, inquiry: &mut Inquiry) {
        let (at, Some(steps_left)) = (self.uncopied(condition), inquiry.steps_left.checked_sub(1)) else { return };
        inquiry.steps_left = steps_left;
        match (self.op(at), result) {
            (Op::Unary { operator: Unary::Not, value }, Result::Truth(truth)) => {
                self.show_tested(value, !truth, inquiry)
            }
            // `~index` is zero for -1 alone.
            (Op::Unary { operator: Unary::ToNumber, value }, Result::Truth(truth)) => {
                self.show(value, Result::Among(INDEXES.map(|index| (index != -1) == truth)), inquiry);
            }
            (Op::Binary { operator, left, right }, Result::Truth(truth)) => {
                self.show_comparison(at, operator, [left, right], truth, inquiry);
            }
            (Op::Phi(inputs), Result::Truth(truth)) => {
                self.show_any(at, self.own.body.operands(inputs), truth, inquiry)
            }
            (Op::Call(_), _) => {
                self.show_rules(at, |outcome| result.is(outcome), &mut inquiry.shown);
                self.show_text_tests(at, |outcome| result.is(outcome), &mut inquiry.shown);
                if result.is(Outcome::Falsy) || result.is(Outcome::NotFound) {
                    self.show_refusal_by_call(at, &mut inquiry.shown);
                }
                let counts_no_errors = matches!(result, Result::Among([_, _, false, false])) && self.is_report_at(at);
                let result = if counts_no_errors { Result::Truth(false) } else { result };
                if let (Some(sides), Result::Truth(truth)) = (self.checks.by_helpers.get(&at), result) {
                    inquiry.shown.extend(sides[usize::from(!truth)].iter().cloned());
                }
            }
            // A further result is an error, and there is none.
            (Op::Unary { operator: Unary::Result(_), value }, Result::Truth(false)) => {
                self.show_rules(value, |outcome| outcome == Outcome::Falsy, &mut inquiry.shown);
            }
            // `if (TABLE[name])` finds the name among the table's keys.
            (Op::ReadElement { object, key }, Result::Truth(is_found)) => {
                self.show_character_among(at, [key, object], is_found, &mut inquiry.shown);
                if is_found {
                    self.show_among(at, key, object, inquiry);
                }
            }
            _ => {}
        }
    }

    /// `value` is `reference`, or one of the things in it.
    fn show_among(&mut self, at: ValueId, value: ValueId, reference: ValueId, inquiry: &mut Inquiry) {
        if !self.values[value].known.is_constant() {
            let marks = Marks::ALL_CLEARED.without(self.attacks_among(&[reference]));
            let check = self.new_check(at, marks, &[self.values[reference].clone()]);
            // A URL with an empty host may still lead anywhere, as `///host` does.
            if matches!(self.values[reference].known, Known::Text("") | Known::Null | Known::Absent)
                && self.shows_other_text(value)
            {
                self.checks.latest = self.checks.latest.max(Some(self.at));
                return self.clear_itself(value, &[], &check, &mut inquiry.shown);
            }
            self.clear_value(value, &[], check, &mut inquiry.shown);
        }
    }

    fn shows_other_text(&self, value: ValueId) -> bool {
        self.view_behind(self.uncopied(value)).is_some_and(|(_, scope)| !scope.contains(Marks::ALL_CLEARED))
    }

    fn show_comparison(
        &mut self,
        at: ValueId,
        operator: Binary,
        [left, right]: [ValueId; 2],
        truth: bool,
        inquiry: &mut Inquiry,
    ) {
        let holds = truth != (operator == Binary::NotEqual);
        self.show_rules(at, |outcome| Result::Truth(holds).is(outcome), &mut inquiry.shown);
        self.show_text_tests(at, |outcome| Result::Truth(holds).is(outcome), &mut inquiry.shown);
        if operator == Binary::In && holds {
            self.show_among(at, left, right, inquiry);
        }
        if operator == Binary::InstanceOf && holds {
            self.show_class_of_error(at, [left, right], &mut inquiry.shown);
        }
        let is_equality = matches!(operator, Binary::Equal | Binary::NotEqual);
        if !holds && (is_equality || operator == Binary::In) {
            self.show_refusal(at, &[left, right], &mut inquiry.shown);
        }
        for (value, other, is_left) in [(left, right, true), (right, left, false)] {
            match self.values[other].known {
                Known::Boolean(expected) if is_equality => self.show(value, Result::Truth(holds == expected), inquiry),
                Known::Null if is_equality => self.show(value, Result::Truth(!holds), inquiry),
                Known::Integer(number) => {
                    let order = |index: i64| if is_left { index.cmp(&number) } else { number.cmp(&index) };
                    let possible = INDEXES.map(|index| compare(operator, order(index)).is_none_or(|it| it == truth));
                    self.show(value, Result::Among(possible), inquiry);
                }
                _ => {}
            }
            let allows = |order: Ordering| {
                compare(operator, if is_left { order } else { order.reverse() }).is_none_or(|it| it == truth)
            };
            self.show_character(at, [value, other], allows, &mut inquiry.shown);
            if is_equality && holds {
                self.show_among(at, value, other, inquiry);
            }
        }
    }

    /// What holds on every path that can give a phi this truth.
    fn show_any(&mut self, phi: ValueId, inputs: &[ValueId], truth: bool, inquiry: &mut Inquiry) {
        let Some(&block) = self.control.phi_blocks.get(&phi) else { return };
        let (predecessors, mut common) = (self.own.body.predecessors(block), None::<Passed>);
        if predecessors.iter().any(|&from| self.control.closes_loop(from, block)) {
            return;
        }
        for (position, (&input, &from)) in inputs.iter().zip(predecessors).enumerate() {
            let Some(Some(state)) = self.control.incoming[block].get(position) else { continue };
            if self.values[input].known.truth().or(self.truth_on_edge(input, from, block)) == Some(!truth) {
                continue;
            }
            let (mut passed, mut here) = (state.passed.clone(), Inquiry { shown: Shown::new(), ..*inquiry });
            self.show_tested(input, truth, &mut here);
            inquiry.steps_left = here.steps_left;
            learn(&mut passed, &here.shown);
            common = Some(common.map_or(passed.clone(), |common| common.intersection(&passed, Check::meet)));
        }
        common.unwrap_or_default().differences(&self.checks.passed, |subject, check, _| {
            inquiry.shown.extend(check.map(|check| (super::checks::SubjectId(subject), check.clone())));
        });
    }

    /// Applies the guard rules at an instruction whose outcome passes `has_happened`.
    pub(super) fn show_rules(&mut self, at: ValueId, has_happened: impl Fn(Outcome) -> bool, shown: &mut Shown) {
        for (_, found, role) in self.rules_at(at) {
            let Role::Guard(Guard {
                checks,
                safe_when,
                clears,
                against,
                needs_normalized,
                is_by_callback,
                tests: None,
            }) = role
            else {
                continue;
            };
            if !has_happened(*safe_when) {
                continue;
            }
            let operands = Operands::of(self.own.body, at).lined_up(found.binding);
            let references = against.iter().flat_map(|place| operands.select(&place.root, self.own.names));
            let compared: SmallVec<[ValueId; 1]> = references.collect();
            let references: SmallVec<[Value<'a>; 1]> = compared.iter().map(|&it| self.values[it].clone()).collect();
            // Every path starts with a slash, and one that starts with `..` is not inside.
            let is_no_folder =
                |it: &Value<'a>| matches!(it.known, Known::Text(text) if text.len() < 2 || text.starts_with(".."));
            if *needs_normalized && references.iter().any(is_no_folder) {
                continue;
            }
            let marks = if *needs_normalized {
                Marks::PREFIX_CHECKED
            } else {
                self.within_pattern(&self.code.rules[found.rule], self.spot(at), *clears)
                    .without(self.attacks_among(&compared))
            };
            let mut check = self.new_check(at, marks, &references);
            if *is_by_callback {
                let Some(inner) = self.checked_by_callback(at, *safe_when != Outcome::Falsy) else { continue };
                check = inner.meet(&check);
            }
            for checked in operands.select(checks, self.own.names) {
                self.clear_value(checked, &[], check.clone(), shown);
            }
        }
    }

    /// What the callback of a call has shown about its first parameter when its result has this truth.
    pub(super) fn checked_by_callback(&self, at: ValueId, truth: bool) -> Option<Check> {
        self.checks.by_callbacks.get(&at)?[usize::from(!truth)].clone()
    }
}

fn compare(operator: Binary, order: Ordering) -> Option<bool> {
    Some(match operator {
        Binary::Equal => order.is_eq(),
        Binary::NotEqual => order.is_ne(),
        Binary::Less => order.is_lt(),
        Binary::LessOrEqual => order.is_le(),
        Binary::Greater => order.is_gt(),
        Binary::GreaterOrEqual => order.is_ge(),
        _ => return None,
    })
}
