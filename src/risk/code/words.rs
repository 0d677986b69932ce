//! The words of a command line, in order, from arguments, lists and the earlier calls of a builder.

use super::{Code, Operands, Spot, UNKNOWN_PART, uncopied};
use crate::ir::*;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LITERAL_LENGTH, MAX_LOOKUP_DEPTH, MAX_WORD_ORDERS};
use crate::risk::rules::{Part, Place, Root, Rule};

/// Outside functions and methods whose result lists their operands.
const LIST_MAKERS: [&str; 10] =
    ["of", "asList", "newArrayList", "ArrayList", "LinkedList", "toArray", "concat", "list", "tuple", "to_vec"];
/// Methods that add their arguments to the end of a list.
const LIST_ADDERS: [&str; 6] = ["append", "extend", "push", "add", "addAll", "extend_from_slice"];

#[derive(Clone)]
pub(in crate::risk) struct Word {
    /// With `{}` for each part that is not constant.
    pub text: String,
    /// The value of the calling function's that it is, or is in. None if it is constant, or an earlier call's.
    pub value: Option<ValueId>,
    /// Its position in that value, if it is an item of a list that another function has made.
    pub position: Option<u32>,
    /// Nothing shows what it is, so it may be a flag.
    pub is_unknown: bool,
    /// It is one of several in a list, and no argument by itself.
    pub is_listed: bool,
}

/// The orders that the words may have, where branches make different lists.
type Orders<T> = Vec<Vec<T>>;

impl Word {
    pub(super) fn is_constant(&self) -> bool {
        !self.text.contains(UNKNOWN_PART)
    }

    /// `NAME=value`.
    pub(super) fn is_assignment(&self) -> bool {
        self.text.split_once('=').is_some_and(|(name, _)| !name.contains(UNKNOWN_PART))
    }
}

fn followed_by<T: Clone>(before: Orders<T>, after: &Orders<T>) -> Orders<T> {
    let each = before.iter().flat_map(|start| after.iter().map(move |end| [&start[..], end].concat()));
    each.take(MAX_WORD_ORDERS).collect()
}

impl<'a> Code<'a> {
    pub(super) fn words_at(&self, rule: &Rule, places: &[Place], call: Spot) -> Orders<Word> {
        let mut orders = vec![Vec::new()];
        for place in places {
            let is_earlier = place.root == Root::Receiver;
            let operands =
                if is_earlier { self.given_to_builder(rule, call) } else { self.spots(place, call).to_vec() };
            for operand in operands {
                let word = |position: u32, item: Spot, is_listed: bool| {
                    let (text, is_here) = (self.text_of_word(item), item.function == call.function);
                    let holder = Some(if is_here { item } else { operand }).filter(|it| it.function == call.function);
                    let value = holder.filter(|_| !is_earlier && text.contains(UNKNOWN_PART)).map(|it| it.value);
                    // A field or a lookup goes by a name, but only a name with an extension is surely a file's.
                    let is_field = matches!(self.op(self.origin(item)), Op::ReadField { .. });
                    let is_named = text.starts_with(UNKNOWN_PART) && self.outline(item).is_none();
                    let is_unknown = text == UNKNOWN_PART || (is_named && (is_field || !text.contains('.')));
                    Word { text, value, position: (!is_here).then_some(position), is_unknown, is_listed }
                };
                let is_options =
                    matches!(self.op(self.origin(operand)), Op::Allocate(Shape::Object | Shape::Map) | Op::Closure(_));
                if !is_options {
                    let items = self.in_order(operand, call, 0);
                    let words_of =
                        |items: &Vec<Spot>| (0..).zip(items).map(|(at, &it)| word(at, it, items.len() > 1)).collect();
                    let words: Orders<Word> = items.iter().map(words_of).collect();
                    orders = followed_by(orders, &words);
                }
            }
        }
        orders
    }

    /// What the call's receiver was made with, and what it has since been given by the methods that the rule names.
    fn given_to_builder(&self, rule: &Rule, call: Spot) -> Vec<Spot> {
        let body = &self.program[call.function];
        let is_object = |value| matches!(body.op(value), Op::Call(_) | Op::Phi(_) | Op::Parameter(_));
        let before = |&value: &ValueId| match body.op(value) {
            Op::Call(id) => body.calls[id]
                .receiver
                .map(|it| uncopied(body, it))
                .filter(|&it| is_object(it) || matches!(body.op(it), Op::Unary { .. })),
            Op::Unary { operator: Unary::Fresh, value } => Some(uncopied(body, value)),
            _ => None,
        };
        let start_of = |value| std::iter::successors(Some(value), before).last().unwrap_or(value);
        let is_named = |name: &str| {
            let mut lasts = rule.calls.iter().filter_map(|it| it.parts.last());
            lasts.any(|last| matches!(last, Part::Member(names) if names.iter().any(|it| **it == *name)))
        };
        let start = start_of(call.value);
        let arguments =
            |value| Operands::of(body, value).arguments.iter().map(|it| call.with(it.value)).collect::<Vec<_>>();
        let mut given = if start == call.value { Vec::new() } else { arguments(start) };
        given.truncate(1);
        if given.is_empty() {
            given.push(call.with(start));
        }
        for value in (start.0 + 1..call.value.0).take(MAX_LITERAL_LENGTH).map(ValueId) {
            if self.callee_name(call.with(value)).is_some_and(is_named) && start_of(value) == start {
                given.extend(arguments(value));
            }
        }
        given
    }

    /// The last part of what a call's callee is written as.
    pub(in crate::risk) fn callee_name(&self, call: Spot) -> Option<&'a str> {
        let written = self.callee_text(call)?;
        written.split('<').next()?.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()
    }

    pub(super) fn callee_text(&self, call: Spot) -> Option<&'a str> {
        let Op::Call(id) = self.op(call) else { return None };
        Some(self.program[call.function].calls[id].callee_span.of(&self.program.facts(call.function.file).text))
    }

    /// The items of a list as it is at `call`. What is no list, or one that the text does not show, is one item.
    fn in_order(&self, value: Spot, call: Spot, depth: usize) -> Orders<Spot> {
        let list = self.origin_through_helpers(value);
        let (body, itself) = (&self.program[list.function], vec![vec![value]]);
        let inner = |item: ValueId| self.in_order(list.with(item), call, depth + 1);
        let all =
            |items: &[ValueId]| items.iter().fold(vec![Vec::new()], |orders, &it| followed_by(orders, &inner(it)));
        let is_list = |orders: &Orders<Spot>| orders.iter().any(|items| items.len() > 1);
        let mut orders = match self.op(list) {
            _ if depth > MAX_LOOKUP_DEPTH => return itself,
            Op::Allocate(Shape::List) => vec![Vec::new()],
            Op::Unary { operator: Unary::Fresh | Unary::Rest(0), value } => inner(value),
            Op::Binary { operator: Binary::Add, left, right }
                if [left, right].iter().any(|&it| self.is_list(list.with(it), depth)) =>
            {
                all(&[left, right])
            }
            Op::Phi(inputs) if depth < MAX_DERIVATION_DEPTH => {
                let earlier = body.operands(inputs).iter().filter(|&&it| it < list.value);
                let orders: Orders<Spot> = earlier.flat_map(|&it| inner(it)).take(MAX_WORD_ORDERS).collect();
                if is_list(&orders) { orders } else { return itself }
            }
            Op::Call(id) if self.callee_name(list).is_some_and(|name| LIST_MAKERS.contains(&name)) => {
                let receiver = body.calls[id].receiver.filter(|&it| self.is_list(list.with(it), depth));
                let arguments = body.arguments(&body.calls[id]).iter().map(|it| it.value);
                all(&receiver.into_iter().chain(arguments).collect::<Vec<_>>())
            }
            _ => return itself,
        };
        let end = if list.function == call.function { call.value.0 } else { body.instructions.len() as u32 };
        for later in (list.value.0..end).take(MAX_LITERAL_LENGTH).map(ValueId) {
            let is_it = |object| uncopied(body, object) == list.value;
            let added = match body.op(later) {
                Op::WriteElement { object, key, value } if is_it(object) => {
                    let (item, is_later) = (list.with(value), !body.span(list.value).contains(body.span(later)));
                    if let Op::Constant(Constant::Integer(at)) = body.op(key)
                        && let Ok(at) = usize::try_from(at)
                        && is_later
                        && orders.iter().all(|items| at < items.len())
                    {
                        // The assignment may be in a branch, so the earlier orders stay.
                        let replaced =
                            orders.iter().map(|items| [&items[..at], &[item][..], &items[at + 1..]].concat());
                        orders = replaced.chain(orders.iter().cloned()).take(MAX_WORD_ORDERS).collect();
                        continue;
                    }
                    vec![vec![item]]
                }
                Op::Append { object, value } if is_it(object) => match body.op(value) {
                    Op::Unary { operator: Unary::Element, value: items } => inner(items),
                    _ => vec![vec![list.with(value)]],
                },
                Op::Call(id)
                    if body.calls[id].receiver.is_some_and(is_it)
                        && self.callee_name(list.with(later)).is_some_and(|it| LIST_ADDERS.contains(&it)) =>
                {
                    all(&body.arguments(&body.calls[id]).iter().map(|it| it.value).collect::<Vec<_>>())
                }
                _ => continue,
            };
            orders = followed_by(orders, &added);
        }
        if orders.iter().all(Vec::is_empty) && depth == 0 { itself } else { orders }
    }

    fn is_list(&self, value: Spot, depth: usize) -> bool {
        let origin = self.origin_through_helpers(value);
        match self.op(origin) {
            _ if depth > MAX_LOOKUP_DEPTH => false,
            Op::Binary { operator: Binary::Add, left, right } => {
                [right, left].iter().any(|&it| self.is_list(origin.with(it), depth + 1))
            }
            Op::Call(_) => self.callee_name(origin).is_some_and(|name| LIST_MAKERS.contains(&name)),
            op => op == Op::Allocate(Shape::List),
        }
    }

    /// A path that is joined or looked up goes by its last part, and a field such as `sys.executable` by its name.
    fn text_of_word(&self, word: Spot) -> String {
        let (origin, body) = (self.origin(word), &self.program[self.origin(word).function]);
        let last_part = match self.op(origin) {
            Op::Call(id) => {
                body.arguments(&body.calls[id]).last().and_then(|it| self.constant_text(origin.with(it.value)))
            }
            Op::Binary { operator: Binary::Divide, right, .. } => self.constant_text(origin.with(right)),
            Op::ReadField { .. } => Some(body.span(origin.value).of(&self.program.facts(origin.function.file).text)),
            // Branches that choose a constant mostly choose between the same thing on two systems.
            Op::Phi(inputs) => {
                let texts: Option<Vec<_>> =
                    body.operands(inputs).iter().map(|&it| self.constant_text(origin.with(it))).collect();
                return texts.and_then(|texts| texts.first().copied()).unwrap_or(UNKNOWN_PART).to_owned();
            }
            _ => None,
        };
        let path = || last_part.map_or(UNKNOWN_PART.to_owned(), |last| format!("{UNKNOWN_PART}/{last}"));
        self.outline(word).map_or_else(path, String::from)
    }
}
