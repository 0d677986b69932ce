//! The parts of a call that rules speak of: `arg1.where`, `receiver[arg0]`, `last{0}`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::ir::{Argument, ArgumentKind, Names};

/// `receiver`, `return`, `events`, `stored`, `state`, `args`, `keywords`, `arg0`, `arg1...`, `last`, `kw:name` or `arg0:name`, then
/// any of `.field`, `[0]`, `[]`, `[item]`, `[arg0]`, `[keys]` and `[error]`. On a callback, `{0}` is a parameter and `()` the result.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Place {
    pub root: Root,
    pub callback: Option<CallbackPart>,
    pub selectors: Vec<Selector>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Root {
    Receiver,
    Return,
    /// What has been emitted anywhere in the repo, by the event's name.
    Events,
    /// A record in the database, of the table that the receiver stands for.
    Stored,
    /// What a call shares with the functions that it returns, as a state hook does with its setter.
    State,
    /// Every argument, keyword arguments included.
    Arguments,
    /// The keyword arguments, as one map.
    Keywords,
    /// The positional arguments from this one on.
    ArgumentsFrom(u32),
    LastArgument,
    Argument {
        position: Option<u32>,
        keyword: Option<Box<str>>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CallbackPart {
    Parameter(u32),
    Result,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Selector {
    Field(Box<str>),
    Index(i64),
    /// Any element; as a destination, a new last one.
    Element,
    /// What a loop over it gives, which for a map may be the keys.
    Item,
    /// The element whose key is this argument, or the last one if the argument is absent.
    KeyedBy(u32),
    Keys,
    /// What a promise is rejected with, or an error was caused by.
    Error,
}

impl Root {
    pub(crate) fn position(position: u32) -> Self {
        Self::Argument { position: Some(position), keyword: None }
    }

    /// The indexes of the arguments that may be, or hold, this root.
    pub(crate) fn select<'a>(&'a self, arguments: &'a [Argument], names: &'a Names) -> impl Iterator<Item = usize> {
        let first_spread = arguments.iter().position(|argument| argument.kind == ArgumentKind::Spread);
        let last = arguments.iter().rposition(|argument| argument.kind == ArgumentKind::Positional);
        (0..arguments.len()).filter(move |&index| match (self, arguments[index].kind) {
            (Self::Arguments, _) | (Self::Keywords, ArgumentKind::Keyword(_) | ArgumentKind::KeywordSpread) => true,
            (Self::ArgumentsFrom(first), ArgumentKind::Positional) => index >= *first as usize,
            (Self::ArgumentsFrom(_), ArgumentKind::Spread) => true,
            (Self::LastArgument, _) => Some(index) == last,
            (Self::Argument { position: Some(position), .. }, ArgumentKind::Positional | ArgumentKind::Spread) => {
                let is_exact = first_spread.is_none_or(|spread| index < spread);
                index == *position as usize || (!is_exact && index < *position as usize)
            }
            (Self::Argument { keyword: Some(keyword), .. }, ArgumentKind::Keyword(name)) => names[name] == **keyword,
            (Self::Argument { keyword: Some(_), .. }, ArgumentKind::KeywordSpread) => true,
            _ => false,
        })
    }
}

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self { root, callback: None, selectors: Vec::new() }
    }
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl std::str::FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).ok_or_else(|| {
            format!(
                "`{text}` is not a part of a call; write `receiver`, `return`, `args`, `keywords`, `arg0`, `arg1...`, \
                 `last`, `kw:name` or `arg0:name`, then any of `.field`, `[0]`, `[]`, `[item]`, `[arg0]`, `[keys]` and `[error]`"
            )
        })
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[', '{', '(']).unwrap_or(text.len()))
}

fn argument_number(word: &str) -> Option<u32> {
    word.strip_prefix("arg")?.parse().ok()
}

fn parse(text: &str) -> Option<Place> {
    let (root, mut rest) = parse_root(text)?;
    let mut place = Place::from(root);
    if let Some(after) = rest.strip_prefix("()") {
        (place.callback, rest) = (Some(CallbackPart::Result), after);
    } else if let Some((index, after)) = rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
        (place.callback, rest) = (Some(CallbackPart::Parameter(index.parse().ok()?)), after);
    }
    while !rest.is_empty() {
        let (selector, after) = parse_selector(rest)?;
        place.selectors.push(selector);
        rest = after;
    }
    Some(place)
}

fn parse_root(text: &str) -> Option<(Root, &str)> {
    let (word, rest) = split_word(text);
    if let Some(rest) = rest.strip_prefix("...") {
        return Some((Root::ArgumentsFrom(argument_number(word)?), rest));
    }
    let root = match (word, word.split_once(':')) {
        ("receiver", _) => Root::Receiver,
        ("return", _) => Root::Return,
        ("events", _) => Root::Events,
        ("stored", _) => Root::Stored,
        ("state", _) => Root::State,
        ("args", _) => Root::Arguments,
        ("keywords", _) => Root::Keywords,
        ("last", _) => Root::LastArgument,
        (_, None) => Root::position(argument_number(word)?),
        (_, Some((_, ""))) => return None,
        (_, Some(("kw", keyword))) => Root::Argument { position: None, keyword: Some(keyword.into()) },
        (_, Some((position, keyword))) => {
            Root::Argument { position: Some(argument_number(position)?), keyword: Some(keyword.into()) }
        }
    };
    Some((root, rest))
}

fn parse_selector(text: &str) -> Option<(Selector, &str)> {
    if let Some((field, rest)) = text.strip_prefix('.').map(split_word) {
        return (!field.is_empty()).then(|| (Selector::Field(field.into()), rest));
    }
    let (inner, rest) = text.strip_prefix('[')?.split_once(']')?;
    let selector = match inner {
        "" => Selector::Element,
        "item" => Selector::Item,
        "keys" => Selector::Keys,
        "error" => Selector::Error,
        _ => argument_number(inner).map(Selector::KeyedBy).or(inner.parse().ok().map(Selector::Index))?,
    };
    Some((selector, rest))
}

/// `FROM -> TO`: the value at one part of a call arrives unchanged at another.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Move {
    pub from: Place,
    pub to: Place,
}

impl TryFrom<String> for Move {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (from, to) =
            text.split_once("->").ok_or_else(|| format!("`{text}` is not of the form `arg0 -> return`"))?;
        Ok(Self { from: from.trim().parse()?, to: to.trim().parse()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_has_a_root_a_callback_part_and_selectors() {
        let root = Root::Argument { position: Some(1), keyword: Some("key".into()) };
        let selectors = vec![Selector::Field("a".into()), Selector::KeyedBy(0), Selector::Index(-1), Selector::Keys];
        let expected = Place { root, callback: Some(CallbackPart::Parameter(2)), selectors };
        assert_eq!(parse("arg1:key{2}.a[arg0][-1][keys]"), Some(expected));
        assert_eq!(parse("arg2..."), Some(Root::ArgumentsFrom(2).into()));
    }

    #[test]
    fn malformed_places_are_refused() {
        for text in ["", "arg", "argx", "kw:", "arg0.", "arg0[x]", "arg0{a}", "result", "receiver..."] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
