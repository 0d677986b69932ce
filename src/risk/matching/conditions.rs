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
    pub(super) fn conditions_hold(&self, id: RuleId, at: ValueId) -> bool {
        let rule = &self.matcher.code.rules[id];
        let conditions = rule.when.iter().map(|it| (it, true)).chain(rule.unless.iter().map(|it| (it, false)));
        conditions.enumerate().all(|(number, ((place, expected), is_wanted))| {
            let spots = self.spots(place, at);
            let holds = match expected {
                Expected::Truth(truth) => *truth == spots.iter().any(|&spot| !self.is_false(spot)),
                Expected::Text(globs) => spots.iter().filter_map(|&spot| self.text(spot)).any(|text| {
                    let text = text.to_lowercase();
                    globs.iter().any(|glob| glob_matches(&glob.to_lowercase(), &text))
                }),
                Expected::Named { .. } => spots.iter().any(|&spot| {
                    self.matcher.automaton.hit(&self.names_of(spot), id, Use::Condition(number)).is_some()
                }),
                Expected::Regex { pattern } => {
                    spots.iter().filter_map(|&spot| self.regex(spot)).any(|it| it.is(*pattern))
                }
            };
            holds == is_wanted
        })
    }

    /// The values at a place of a call. A part that the text does not show counts as absent.
    fn spots(&self, place: &Place, at: ValueId) -> Spots {
        let (code, operands) = (self.matcher.code, Operands::of(self.body(), at));
        let mut spots: Spots =
            operands.receiver.filter(|_| place.root == Root::Receiver).map(|it| self.spot(it)).into_iter().collect();
        for index in place.root.select(&operands.arguments, &self.source.facts.names) {
            let Argument { kind, value, .. } = operands.arguments[index];
            spots.extend(match (&place.root, kind) {
                (Root::Argument { keyword: Some(name), .. }, ArgumentKind::KeywordSpread) => {
                    code.field(self.spot(value), name)
                }
                _ => Some(self.spot(value)),
            });
        }
        for selector in &place.selectors {
            let inner = |&spot: &Spot| -> Spots {
                match selector {
                    Selector::Field(name) => code.field(spot, name).into_iter().collect(),
                    Selector::Index(index) => code.items(spot, Some(*index)).collect(),
                    Selector::Element => code.items(spot, None).collect(),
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
