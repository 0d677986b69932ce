//! Reads what the regular expressions of the supported languages have in common.

use std::ops::{BitAnd, BitOr, Not};
use std::str::Chars;

/// Groups within groups, so that a pattern cannot use up the stack.
const MAX_NESTING: usize = 32;

/// A set of ASCII characters. No other character is part of an attack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) struct Characters(u128);

pub(super) type Choices = Vec<Vec<Item>>;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Item {
    pub atom: Atom,
    /// How often it must come.
    pub least: u32,
    /// How often it may, or `u32::MAX`.
    pub most: u32,
    pub repeats: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Atom {
    Start,
    End,
    Set(Characters),
    Group(Choices),
    NotFollowedBy(Choices),
    /// A boundary, another look-around or a back reference: it adds no character of its own.
    Assertion,
}

impl Characters {
    pub(super) const NONE: Self = Self(0);
    const DIGITS: Self = Self::range(b'0', b'9');
    const LETTERS: Self = Self(Self::range(b'a', b'z').0 | Self::range(b'A', b'Z').0);
    const WORD: Self = Self(Self::DIGITS.0 | Self::LETTERS.0 | 1 << b'_');
    const SPACE: Self = Self(Self::range(b'\t', b'\r').0 | 1 << b' ');
    const CONTROL: Self = Self(Self::range(0, 31).0 | 1 << 127);

    const fn range(first: u8, last: u8) -> Self {
        Self(u128::MAX >> (127 - last) & u128::MAX << first)
    }

    pub(in crate::risk) fn of(characters: &str) -> Self {
        characters.chars().fold(Self::NONE, |all, character| all | Self::between(character, character))
    }

    fn between(first: char, last: char) -> Self {
        if first.is_ascii() { Self::range(first as u8, last.min('\x7f') as u8) } else { Self::NONE }
    }

    pub(in crate::risk) fn contains(self, character: char) -> bool {
        character.is_ascii() && self.0 >> character as u8 & 1 == 1
    }

    pub(super) fn only(self) -> Option<char> {
        (self.0.count_ones() == 1).then(|| char::from(self.0.trailing_zeros() as u8))
    }

    pub(super) fn has_letters(self) -> bool {
        self & Self::LETTERS != Self::NONE
    }

    pub(super) fn has_words(self) -> bool {
        self & Self::WORD != Self::NONE
    }

    /// Whether it picks the punctuation that it allows, as opposed to that which it refuses.
    pub(super) fn is_listed(self) -> bool {
        (self & !(Self::WORD | Self::SPACE | Self::CONTROL)).0.count_ones() <= 20
    }

    /// The classes of Unicode and POSIX, as far as ASCII goes.
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().trim_start_matches("is") {
            "l" | "ll" | "lu" | "letter" | "alpha" | "alphabetic" | "lower" | "upper" => Self::LETTERS,
            "n" | "nd" | "number" | "digit" => Self::DIGITS,
            "alnum" | "xdigit" | "word" => Self::WORD,
            "m" | "mn" | "mark" => Self::NONE,
            "c" | "cc" | "cntrl" => Self::CONTROL,
            "space" => Self::SPACE,
            "z" | "zs" => Self::of(" "),
            _ => return None,
        })
    }
}

impl Item {
    pub(super) fn once(atom: Atom) -> Self {
        Self { atom, least: 1, most: 1, repeats: false }
    }

    /// The set that it is, also inside a group.
    pub(super) fn characters(&self) -> Option<Characters> {
        match &self.atom {
            Atom::Set(set) => Some(*set),
            Atom::Group(choices) => choices.iter().try_fold(Characters::NONE, |all, items| match &items[..] {
                [item] if item.least == 1 => Some(all | item.characters()?),
                _ => None,
            }),
            _ => None,
        }
    }
}

pub(super) struct Parsed {
    pub choices: Choices,
    /// The pattern turns on the multiline flag.
    pub is_multiline: bool,
    /// It has an atomic group or a possessive quantifier.
    pub limits_backtracking: bool,
}

pub(super) fn parse(pattern: &str) -> Option<Parsed> {
    let mut parser = Parser { rest: pattern.chars(), is_multiline: false, limits_backtracking: false };
    let choices = parser.choices(0)?;
    let Parser { mut rest, is_multiline, limits_backtracking } = parser;
    rest.next().is_none().then_some(Parsed { choices, is_multiline, limits_backtracking })
}

struct Parser<'a> {
    rest: Chars<'a>,
    is_multiline: bool,
    limits_backtracking: bool,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.as_str().strip_prefix(prefix).map(|rest| self.rest = rest.chars()).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (inner, rest) = self.rest.as_str().split_once(end)?;
        self.rest = rest.chars();
        Some(inner)
    }

    /// Stops before a closing parenthesis.
    fn choices(&mut self, depth: usize) -> Option<Choices> {
        let mut choices = vec![Vec::new()];
        while !self.rest.as_str().is_empty() && !self.rest.as_str().starts_with(')') {
            if self.eat("|") {
                choices.push(Vec::new());
            } else if !self.flags()? {
                let atom = self.atom(depth)?;
                choices.last_mut()?.push(self.quantified(atom));
            }
        }
        Some(choices)
    }

    /// Reads `(?i)`, if that comes next. With `x`, spaces and comments would read as characters.
    fn flags(&mut self) -> Option<bool> {
        let flags = self.rest.as_str().strip_prefix("(?").and_then(|rest| Some(rest.split_once(')')?.0));
        let Some(flags) = flags.filter(|flags| flags.chars().all(|it| it.is_ascii_alphabetic())) else {
            return Some(false);
        };
        self.is_multiline |= flags.contains('m');
        self.until(")").filter(|_| !flags.contains('x')).map(|_| true)
    }

    fn atom(&mut self, depth: usize) -> Option<Atom> {
        Some(match self.rest.next()? {
            '^' => Atom::Start,
            '$' => Atom::End,
            '.' => Atom::Set(!Characters::NONE),
            '[' => Atom::Set(self.class()?),
            '(' if depth < MAX_NESTING => self.group(depth)?,
            '(' => return None,
            '\\' if self.eat("A") => Atom::Start,
            '\\' if self.eat("Z") || self.eat("z") => Atom::End,
            '\\' if ["b", "B", "1", "2", "3", "4"].iter().any(|it| self.eat(it)) => Atom::Assertion,
            '\\' => Atom::Set(self.escape()?),
            character => Atom::Set(Characters::between(character, character)),
        })
    }

    fn group(&mut self, depth: usize) -> Option<Atom> {
        let make: fn(Choices) -> Atom = if self.eat("?!") {
            Atom::NotFollowedBy
        } else if ["?=", "?<=", "?<!"].iter().any(|it| self.eat(it)) {
            |_| Atom::Assertion
        } else {
            if self.eat("?<") || self.eat("?P<") {
                self.until(">")?;
            } else if self.eat("?>") {
                self.limits_backtracking = true;
            } else if self.eat("?") {
                self.is_multiline |= self.until(":")?.contains('m');
            }
            Atom::Group
        };
        let choices = self.choices(depth + 1)?;
        self.eat(")").then(|| make(choices))
    }

    fn quantified(&mut self, atom: Atom) -> Item {
        let counts = self.rest.as_str().strip_prefix('{').and_then(|rest| Some(rest.split_once('}')?.0));
        let least = counts.and_then(|counts| counts.split(',').next()?.parse().ok());
        let most = counts.and_then(|counts| counts.rsplit(',').next()?.parse().ok()).unwrap_or(u32::MAX);
        let (least, most, repeats) = match least {
            Some(least) => (least, most, self.until("}").is_some()),
            None if self.eat("*") => (0, u32::MAX, true),
            None if self.eat("+") => (1, u32::MAX, true),
            None if self.eat("?") => (0, 1, false),
            None => return Item::once(atom),
        };
        self.limits_backtracking |= !self.eat("?") && self.eat("+");
        Item { atom, least, most, repeats }
    }

    /// Reads up to the closing bracket. A hyphen after a range or a class of its own is only a hyphen.
    fn class(&mut self) -> Option<Characters> {
        let (is_negated, mut all) = (self.eat("^"), Characters::NONE);
        while !self.eat("]") {
            let (first, set) = self.member()?;
            let is_range = first.is_some() && !self.rest.as_str().starts_with("-]") && self.eat("-");
            all = all
                | match (first, is_range.then(|| self.member())) {
                    (Some(first), Some(Some((Some(last), _)))) if first <= last => Characters::between(first, last),
                    (_, Some(last)) => set | Characters::of("-") | last?.1,
                    (_, None) => set,
                };
        }
        Some(if is_negated { !all } else { all })
    }

    /// One character, if it is just one, and the set that it stands for.
    fn member(&mut self) -> Option<(Option<char>, Characters)> {
        if self.eat("[:") {
            return Some((None, Characters::named(self.until(":]")?)?));
        }
        match self.rest.next()? {
            '&' if self.eat("&") => None,
            '\\' => {
                let is_code = self.rest.as_str().starts_with(['u', 'x']);
                let set = self.escape()?;
                Some((set.only().or(is_code.then_some(char::MAX)), set))
            }
            character => Some((Some(character), Characters::between(character, character))),
        }
    }

    fn escape(&mut self) -> Option<Characters> {
        let letter = self.rest.next()?;
        let set = match letter.to_ascii_lowercase() {
            'd' => Characters::DIGITS,
            'w' => Characters::WORD,
            's' => Characters::SPACE,
            'p' if self.eat("{") => Characters::named(self.until("}")?)?,
            'p' => Characters::named(&self.rest.next()?.to_string())?,
            _ => {
                return Some(match letter {
                    'n' => Characters::of("\n"),
                    'r' => Characters::of("\r"),
                    'R' => Characters::of("\r\n"),
                    't' => Characters::of("\t"),
                    'f' | 'v' | '0' => Characters::of("\0"),
                    'x' | 'u' => self.code(if letter == 'x' { 2 } else { 4 })?,
                    _ if letter.is_ascii_alphanumeric() => return None,
                    _ => Characters::between(letter, letter),
                });
            }
        };
        Some(if letter.is_ascii_uppercase() { !set } else { set })
    }

    fn code(&mut self, length: usize) -> Option<Characters> {
        let digits =
            if self.eat("{") { self.until("}")?.to_owned() } else { self.rest.by_ref().take(length).collect() };
        let character = char::from_u32(u32::from_str_radix(&digits, 16).ok()?).unwrap_or(char::MAX);
        Some(Characters::between(character, character))
    }
}

impl BitOr for Characters {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Characters {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Characters {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
