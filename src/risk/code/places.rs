//! The values at a place of a call, as far as the source text shows them.

use smallvec::SmallVec;

use super::{Code, Operands, Spot};
use crate::ir::*;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::rules::{Place, Root, Selector};
use crate::risk::text::Regex;

pub(in crate::risk) type Spots = SmallVec<[Spot; 2]>;

impl Code<'_> {
    /// The values at a place of a call. A part that the text does not show counts as absent.
    pub(in crate::risk) fn spots(&self, place: &Place, call: Spot) -> Spots {
        self.spots_among(place, call, &Operands::of(&self.program[call.function], call.value))
    }

    pub(in crate::risk) fn spots_among(&self, place: &Place, call: Spot, operands: &Operands<'_>) -> Spots {
        let mut spots = Spots::from_iter(match place.root {
            Root::Receiver => operands.receiver.map(|it| call.with(it)),
            Root::Return => Some(call),
            _ => None,
        });
        for index in place.root.select(&operands.arguments, self.names(call.function.file)) {
            let Argument { kind, value, .. } = operands.arguments[index];
            spots.extend(match (&place.root, kind) {
                (Root::Argument { keyword: Some(name), .. }, ArgumentKind::KeywordSpread) => {
                    self.field(call.with(value), name)
                }
                _ => Some(call.with(value)),
            });
        }
        for selector in &place.selectors {
            let inner = |&spot: &Spot| -> Spots {
                match selector {
                    Selector::Field(name) => self.field(spot, name).into_iter().collect(),
                    Selector::Index(index) => self.items(spot, Some(*index)),
                    Selector::Element | Selector::Item => self.items(spot, None),
                    Selector::KeyedBy(_) | Selector::Keys | Selector::Error => Spots::new(),
                }
            };
            spots = spots.iter().flat_map(inner).collect();
        }
        spots
    }

    /// A pattern literal, a string, or what calls make of one: `Pattern.compile(text).matcher(other)`.
    pub(in crate::risk) fn regex(&self, mut spot: Spot) -> Option<Regex> {
        let mut is_multiline = false;
        for _ in 0..MAX_LOOKUP_DEPTH {
            spot = self.origin(spot);
            match (self.op(spot), self.text_of(spot)) {
                (Op::Constant(Constant::Pattern(_)), Some(text)) => return Regex::literal(text),
                (_, Some(text)) => return Regex::plain(text, is_multiline),
                (Op::Call(_), _) => is_multiline |= self.sets_multiline(spot),
                // It is made when it is first needed.
                (Op::Closure(maker), _) => {
                    spot = self.only_result(spot.function.file.with(maker))?;
                    continue;
                }
                _ => return None,
            }
            let operands = Operands::of(&self.program[spot.function], spot.value);
            let first = operands.arguments.first().map(|first| first.value);
            let is_made = |&value: &ValueId| matches!(self.op(self.origin(spot.with(value))), Op::Call(_));
            spot = spot.with(operands.receiver.filter(is_made).or(first)?);
        }
        None
    }

    fn only_result(&self, function: FunctionRef) -> Option<Spot> {
        let mut results = self.program[function].blocks.rows().iter().filter_map(|block| match block.exit {
            Exit::Return { value, .. } => value,
            _ => None,
        });
        results.next().filter(|_| results.next().is_none()).map(|value| Spot { function, value })
    }

    /// Whether a later argument of the call is a flag that lets anchors match at each line.
    pub(in crate::risk) fn sets_multiline(&self, call: Spot) -> bool {
        let text = &self.program.facts(call.function.file).text;
        Operands::of(&self.program[call.function], call.value).arguments.iter().skip(1).any(|argument| {
            let flags = self.text_of(call.with(argument.value)).filter(|flags| flags.len() <= 4);
            let mut words = argument.span.of(text).split(|letter: char| !letter.is_alphanumeric());
            flags.is_some_and(|flags| flags.contains('m')) || words.any(|word| matches!(word, "M" | "MULTILINE"))
        })
    }
}
