//! What a test of text against constants shows: of its parts, of its start, or of one character.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::Builder;
use super::checks::Shown;
use crate::ir::*;
use crate::risk::code::{Operands, Spot};
use crate::risk::graph::Known;
use crate::risk::marks::Marks;
use crate::risk::rules::{Guard, Outcome, Place, Role, TextTest};
use crate::risk::text::{Facts, MatchExtent, Position};

/// Comparing with two of these is what an escaper does.
const SYNTAX_CHARACTERS: &str = "<>&\"'`*();|$\n\r";

impl<'a> Builder<'a, '_> {
    /// Applies the rules that say how an instruction tests text.
    pub(super) fn show_text_tests(&mut self, at: ValueId, has_happened: impl Fn(Outcome) -> bool, shown: &mut Shown) {
        for (.., role) in self.rules_at(at) {
            let Role::Guard(Guard { tests: Some(test), against: Some(against), checks, .. }) = role else { continue };
            let marks = self.shown_by(*test, against, at, &has_happened);
            let operands = Operands::of(self.own.body, at);
            for checked in operands.select(checks, self.own.names) {
                self.show_marks(at, checked, marks, shown);
                // The other way round, as in `"<>".includes(letter)`.
                let outcomes = match test {
                    TextTest::Contains => [Outcome::Falsy, Outcome::Truthy],
                    TextTest::IndexOf => [Outcome::NotFound, Outcome::Found],
                    _ => continue,
                };
                if let [element] = operands.select(&against.root, self.own.names)[..]
                    && let Some(outcome) = outcomes.into_iter().position(&has_happened)
                {
                    self.show_character_among(at, [element, checked], outcome == 1, shown);
                }
            }
        }
    }

    fn show_marks(&mut self, at: ValueId, value: ValueId, marks: Marks, shown: &mut Shown) {
        if marks != Marks::NONE {
            let check = self.new_check(at, marks, &[]);
            self.clear_value(value, &[], check, shown);
        }
    }

    fn shown_by(&self, test: TextTest, against: &Place, at: ValueId, is: impl Fn(Outcome) -> bool) -> Marks {
        let Some(&constant) = self.code.spots(against, self.spot(at)).first() else { return Marks::NONE };
        let each = |fact: fn(&str) -> Facts| {
            self.sought_texts(constant).into_iter().fold(Facts::NONE, |all, it| all | fact(it))
        };
        let extent = match test {
            TextTest::Matches => MatchExtent::Whole,
            TextTest::MatchesStart => MatchExtent::Start,
            _ => MatchExtent::Anywhere,
        };
        match test {
            TextTest::Contains if is(Outcome::Falsy) => each(Facts::without_part).into(),
            TextTest::IndexOf if is(Outcome::NotFound) => each(Facts::without_part).into(),
            TextTest::ContainsAny if is(Outcome::Falsy) => each(Facts::lacking).into(),
            TextTest::IndexOfAny if is(Outcome::NotFound) => each(Facts::lacking).into(),
            TextTest::StartsWith if is(Outcome::Falsy) => each(Facts::not_starting_with).into(),
            TextTest::IndexOf if is(Outcome::NonZero) => each(Facts::not_starting_with).into(),
            TextTest::StartsWith if is(Outcome::Truthy) => self.starting_with(constant),
            TextTest::IndexOf if is(Outcome::Zero) => self.starting_with(constant),
            TextTest::EndsWith if is(Outcome::Truthy) => {
                let each = self.sought_texts(constant).into_iter().map(|end| Facts::ending_with(end).into());
                each.reduce(Marks::meet).unwrap_or_default()
            }
            TextTest::Matches | TextTest::MatchesStart | TextTest::Finds => {
                let regex = self.code.regex(constant).filter(|_| !self.code.sets_multiline(self.spot(at)));
                match regex {
                    Some(regex) if is(Outcome::Truthy) => regex.if_matched(extent, self.code.rules),
                    Some(regex) if is(Outcome::Falsy) => regex.if_not_matched(extent, self.code.rules),
                    _ => Marks::NONE,
                }
            }
            _ => Marks::NONE,
        }
    }

    fn starting_with(&self, prefix: Spot) -> Marks {
        let each = self.sought_texts(prefix).into_iter().map(|it| Marks::starting_with(Position::START.after(it), it));
        each.reduce(Marks::meet).unwrap_or_else(|| {
            let known =
                if prefix.function == self.own.function { self.values[prefix.value].known } else { Known::Nothing };
            Marks::starting_with(known.end(), "")
        })
    }

    /// The constants that a test looks for: one, a list, or each in turn of a list that is gone through.
    fn sought_texts(&self, spot: Spot) -> SmallVec<[&'a str; 4]> {
        if let Some(text) = self.constant_text(spot) {
            return SmallVec::from_slice(&[text]);
        }
        let origin = self.code.origin(spot);
        match (self.code.collection_of(origin), self.code.op(origin)) {
            (Some(list), _) => self.code.constant_elements(origin.with(list)),
            (_, Op::Parameter(0)) => self.list_given_to(origin.function),
            _ => self.code.constant_texts(origin),
        }
    }

    /// The constants of the list whose method is handed this callback.
    fn list_given_to(&self, callback: FunctionRef) -> SmallVec<[&'a str; 4]> {
        let Some(parent) = self.code.program[callback].parent.map(|id| callback.file.with(id)) else {
            return SmallVec::new();
        };
        let body = &self.code.program[parent];
        let is_callback = |argument: &Argument| body.op(argument.value) == Op::Closure(callback.id);
        let call = body.calls.rows().iter().find(|call| body.arguments(call).iter().any(is_callback));
        call.map(|call| self.constants_gone_through(parent, call)).unwrap_or_default()
    }

    /// The elements of a constant receiver, also behind `iter()` or `stream()`, or else of a constant first argument.
    pub(super) fn constants_gone_through(&self, function: FunctionRef, call: &Call) -> SmallVec<[&'a str; 4]> {
        let body = &self.code.program[function];
        let behind = |list| match body.op(list) {
            Op::Call(inner) if body.arguments(&body.calls[inner]).is_empty() => body.calls[inner].receiver,
            _ => None,
        };
        let receiver = call.receiver.map(|list| behind(list).unwrap_or(list));
        let lists = receiver.into_iter().chain(body.arguments(call).first().map(|first| first.value));
        let mut each = lists.map(|value| self.code.constant_elements(Spot { function, value }));
        each.find(|elements| !elements.is_empty()).unwrap_or_default()
    }

    /// What comparing `value` with a constant character shows. `allows` says which orders the outcome leaves.
    pub(super) fn show_character(
        &mut self,
        at: ValueId,
        [value, other]: [ValueId; 2],
        allows: impl Fn(Ordering) -> bool,
        shown: &mut Shown,
    ) {
        let Some(constant) = self.character(other) else { return };
        let is_equal = !allows(Ordering::Less) && !allows(Ordering::Greater);
        if let Some((text, index)) = self.indexed(value)
            && let Known::Integer(index @ (0 | 1)) = self.values[index].known
        {
            let prefix = format!("{}{constant}", &"/"[..index as usize]);
            let marks = match allows(Ordering::Equal) {
                false => Facts::not_starting_with(&prefix).into(),
                true => Marks::starting_with(Position::START, &prefix).only_if(is_equal && index == 0),
            };
            self.show_marks(at, text, marks, shown);
        } else if !self.values[value].is_empty() && self.is_character(value, other) {
            let facts = Facts::lacking_if(|it| !allows(it.cmp(&constant)));
            self.show_marks(at, value, (facts | Facts::CHARACTER).into(), shown);
        }
    }

    /// What finding an element in a constant text, or in a list of single characters, shows.
    pub(super) fn show_character_among(
        &mut self,
        at: ValueId,
        [element, list]: [ValueId; 2],
        is_found: bool,
        shown: &mut Shown,
    ) {
        if !self.is_element(element) {
            return;
        }
        let list = self.spot(list);
        let is_literal = matches!(self.code.op(self.code.origin(list)), Op::Allocate(_));
        let keys = is_literal.then(|| self.code.constant_keys(list)).flatten();
        let listed = keys.unwrap_or_else(|| self.code.constant_elements(list));
        if !listed.is_empty() && listed.iter().all(|item| item.chars().count() == 1) {
            let facts = Facts::lacking_if(|it| listed.iter().any(|item| item.starts_with(it)) != is_found);
            self.show_marks(at, element, (facts | Facts::CHARACTER).into(), shown);
        }
    }

    fn character(&self, value: ValueId) -> Option<char> {
        let mut characters = self.constant_text(self.spot(value))?.chars();
        characters.next().filter(|_| characters.next().is_none())
    }

    /// The text and the index of `text[0]` or `text.charAt(0)`.
    pub(super) fn indexed(&self, value: ValueId) -> Option<(ValueId, ValueId)> {
        let at = self.uncopied(value);
        let operands = (matches!(self.op(at), Op::ReadElement { .. }) || self.picks_character(at))
            .then(|| Operands::of(self.own.body, at))?;
        Some((operands.receiver?, operands.arguments.first()?.value))
    }

    fn picks_character(&self, at: ValueId) -> bool {
        self.rules_at(at).any(|(.., role)| matches!(role, Role::Guard(it) if it.tests == Some(TextTest::CharacterAt)))
    }

    fn is_element(&self, value: ValueId) -> bool {
        let at = self.uncopied(value);
        matches!(self.op(at), Op::ReadElement { .. } | Op::Unary { operator: Unary::Element, .. })
            || self.picks_character(at)
    }

    /// Where characters have no type of their own, an element that is compared as an escaper does is one.
    fn is_character(&self, value: ValueId, constant: ValueId) -> bool {
        let compared = self.own.body.instructions.rows().iter().filter_map(|instruction| match instruction.op {
            Op::Binary { left, right, .. } if self.uncopied(left) == self.uncopied(value) => self.character(right),
            _ => None,
        });
        self.code.is_character_literal(self.spot(constant))
            || (self.is_element(value) && compared.filter(|&it| SYNTAX_CHARACTERS.contains(it)).nth(1).is_some())
    }
}
