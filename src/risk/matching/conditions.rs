//! Decides a rule's `when` and `unless` from what the source text shows.

use smallvec::SmallVec;

use super::function::FileMatcher;
use super::names::{States, Use};
use super::regex;
use crate::ir::*;
use crate::risk::code::{Operands, Spot};
use crate::risk::rules::{Expected, Place, Root, RuleId, Selector, glob_matches};

type Spots = SmallVec<[Spot; 2]>;

impl FileMatcher<'_> {
    pub(super) fn conditions_hold(&self, id: RuleId, call: Spot) -> bool {
        let rule = &self.matcher.code.rules[id];
        let conditions = rule.when.iter().map(|it| (it, true)).chain(rule.unless.iter().map(|it| (it, false)));
        self.all_hold(conditions, (id, 0), call, None)
    }

    /// `number` is that of the first condition among its rule's. Under `unless`, `exempted` is the
    /// call that the rule is about, and a setting counts only if it is made on every path to that.
    fn all_hold<'r>(
        &self,
        mut conditions: impl Iterator<Item = ((&'r Place, &'r Expected), bool)>,
        (rule, mut number): (RuleId, usize),
        call: Spot,
        exempted: Option<Spot>,
    ) -> bool {
        conditions.all(|((place, expected), is_wanted)| {
            let holds = self.holds(
                expected,
                (rule, number),
                &self.spots(place, call),
                if is_wanted { exempted } else { Some(call) },
            );
            number += expected.flattened().len();
            holds == is_wanted
        })
    }

    fn holds(
        &self,
        expected: &Expected,
        (rule, number): (RuleId, usize),
        spots: &[Spot],
        exempted: Option<Spot>,
    ) -> bool {
        let mut spots = spots.iter().copied();
        match expected {
            Expected::Truth(truth) => *truth == spots.any(|spot| !self.is_false(spot)),
            Expected::Text(globs) => spots.filter_map(|spot| self.text(spot)).any(|text| {
                let text = text.to_lowercase();
                globs.iter().any(|glob| glob_matches(&glob.to_lowercase(), &text))
            }),
            Expected::Named { .. } => spots
                .any(|spot| self.matcher.automaton.hit(&self.names_of(spot), rule, Use::Condition(number)).is_some()),
            Expected::Regex { pattern } => spots.filter_map(|spot| self.regex(spot)).any(|it| it.is(*pattern)),
            Expected::Configured { with, method } => spots
                .flat_map(|spot| self.configuring_calls(spot, method.as_deref()))
                .filter(|&setting| method.is_none() || exempted.is_none_or(|call| !self.can_skip(setting, call)))
                .any(|call| self.all_hold(with.iter().map(|it| (it, true)), (rule, number + 1), call, exempted)),
        }
    }

    /// The call that makes an object, or the calls of one of its methods where it is made or used.
    fn configuring_calls(&self, object: Spot, method: Option<&str>) -> Spots {
        let code = self.matcher.code;
        let origin = code.origin(object);
        let Some(method) = method else {
            return matches!(code.op(origin), Op::Call(_)).then_some(origin).into_iter().collect();
        };
        let mut calls = Spots::new();
        for function in
            [origin.function].into_iter().chain((object.function != origin.function).then_some(object.function))
        {
            let (body, names) = (&code.program[function], code.names(function.file));
            for (value, instruction) in body.instructions.iter() {
                if let Op::Call(call) = instruction.op
                    && let Op::ReadField { object, name } = body.op(body.calls[call].callee)
                    && names[name] == *method
                    && code.origin(Spot { function, value: object }) == origin
                {
                    calls.push(Spot { function, value });
                }
            }
        }
        calls
    }

    /// Whether a function can get to `later` without passing `step`, exceptions aside.
    fn can_skip(&self, step: Spot, later: Spot) -> bool {
        let blocks = &self.matcher.code.program[later.function].blocks;
        let holds = |block: BlockId, spot: Spot| blocks[block].values().any(|value| value == spot.value);
        let mut is_seen: Table<BlockId, bool> = vec![false; blocks.len()].into();
        let mut pending = if step.function == later.function { vec![BlockId::ENTRY] } else { Vec::new() };
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_seen[block], true) || holds(block, step) {
                continue;
            }
            if holds(block, later) {
                return true;
            }
            pending.extend(blocks[block].successors().filter(|&next| Some(next) != blocks[block].handler));
        }
        false
    }

    /// The constant first argument of a call that registers a handler.
    pub(super) fn route(&self, call: Spot) -> Option<&str> {
        self.text(*self.spots(&Root::position(0).into(), call).first()?)
    }

    /// The values at a place of a call. A part that the text does not show counts as absent.
    fn spots(&self, place: &Place, call: Spot) -> Spots {
        let code = self.matcher.code;
        let operands = Operands::of(&code.program[call.function], call.value);
        let mut spots: Spots =
            operands.receiver.filter(|_| place.root == Root::Receiver).map(|it| call.with(it)).into_iter().collect();
        for index in place.root.select(&operands.arguments, code.names(call.function.file)) {
            let Argument { kind, value, .. } = operands.arguments[index];
            spots.extend(match (&place.root, kind) {
                (Root::Argument { keyword: Some(name), .. }, ArgumentKind::KeywordSpread) => {
                    code.field(call.with(value), name)
                }
                _ => Some(call.with(value)),
            });
        }
        for selector in &place.selectors {
            let inner = |&spot: &Spot| -> Spots {
                match selector {
                    Selector::Field(name) => code.field(spot, name).into_iter().collect(),
                    Selector::Index(index) => code.items(spot, Some(*index)),
                    Selector::Element => code.items(spot, None),
                    Selector::KeyedBy(_) | Selector::Keys | Selector::Error => Spots::new(),
                }
            };
            spots = spots.iter().flat_map(inner).collect();
        }
        spots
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

    /// A pattern literal, a string, or a call that compiles one of these.
    fn regex(&self, spot: Spot) -> Option<regex::Regex<'_>> {
        let code = self.matcher.code;
        let mut origin = code.origin(spot);
        if matches!(code.op(origin), Op::Call(_)) {
            origin = code.origin(
                origin.with(Operands::of(&code.program[origin.function], origin.value).arguments.first()?.value),
            );
        }
        let text = code.text_of(origin)?;
        Some(match code.op(origin) {
            Op::Constant(Constant::Pattern(_)) => regex::Regex::literal(text),
            _ => regex::Regex::plain(text),
        })
    }
}
