//! Facts about the text that tainted data is, and about the text that it starts.

use std::ops::{BitAnd, BitOr};

/// The characters that some attack needs. Others are not worth telling data apart by.
const TRACKED: &str = "/\\\t.:'\"`<>;&|$()*{\n\r @?#=";

/// After a first slash, each of these makes a browser read a host. They lead [`TRACKED`].
const SLASH_LIKE: u64 = 0b111;
const NOT_FIRST: u32 = 32;
const NOT_SECOND: u32 = 35;

/// A set that is closed under implication, so that `&` keeps all that is true of both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Facts(u64);

impl Facts {
    pub(in crate::risk) const NONE: Self = Self(0);
    /// It holds no `..`.
    pub(in crate::risk) const NO_PARENT: Self = Self(1 << 40);
    /// Other text comes before it, so it is no absolute path and no program's name.
    pub(in crate::risk) const PREFIXED: Self = Self(1 << 41);
    pub(in crate::risk) const STARTS_WITH_SLASH: Self = Self(1 << 42 | Self::FIXED_SCHEME.0);
    /// As a URL it cannot be `javascript:`.
    pub(in crate::risk) const FIXED_SCHEME: Self = Self(1 << 43);
    /// It has been put in quotes of its own, which further quotes would undo.
    pub(in crate::risk) const SHELL_WORD: Self = Self(1 << 44);
    pub(in crate::risk) const SQL_LITERAL: Self = Self(1 << 45);
    pub(in crate::risk) const CODE_LITERAL: Self = Self(1 << 46);
    /// It ends in a fixed domain, which counts where it is a host's name.
    pub(in crate::risk) const UNDER_DOMAIN: Self = Self(1 << 50);
    /// Whoever gave it may name any file, so it does harm as a path only once it is put under some folder.
    pub(in crate::risk) const CHOSEN_PATH: Self = Self(1 << 51);
    /// It is one character. Even one of a few constant ones is harmless only by itself.
    pub(in crate::risk) const CHARACTER: Self = Self(1 << 52);
    /// It follows a folder of this machine, at the start of the text.
    pub(in crate::risk) const UNDER_FOLDER: Self = Self(1 << 54);
    /// It was last thrown in an error of one of the language's own classes.
    pub(in crate::risk) const BUILT_IN_ERROR: Self = Self(1 << 55);
    /// It is in a caught error that a test has found to be of no such class.
    pub(in crate::risk) const OTHER_ERROR: Self = Self(1 << 56);
    /// It stands in SQL's quotes and holds none, but may hold a backslash.
    pub(super) const QUOTED_IN_SQL: Self = Self(1 << 53);
    /// It lacks what is dangerous in most places of a syntax, and has not been seen to land in any other.
    pub(super) const FIT_FOR_HTML: Self = Self(1 << 47);
    pub(super) const FIT_FOR_SQL: Self = Self(1 << 48);
    pub(super) const FIT_FOR_URL: Self = Self(1 << 49);

    const LITERAL: Self = Self(Self::SHELL_WORD.0 | Self::SQL_LITERAL.0 | Self::CODE_LITERAL.0);
    /// Those that speak of the start of the text.
    pub(in crate::risk) const START: Self =
        Self(SLASH_LIKE << NOT_FIRST | SLASH_LIKE << NOT_SECOND | Self::STARTS_WITH_SLASH.0 | Self::UNDER_FOLDER.0);
    /// Those that hold of every part of the text.
    pub(in crate::risk) const OF_PARTS: Self =
        Self(!(Self::START.0 | Self::LITERAL.0 | Self::PREFIXED.0 | Self::UNDER_DOMAIN.0 | Self::OTHER_ERROR.0));

    /// It holds none of these characters, or only escaped ones.
    pub(in crate::risk) fn lacking(characters: &str) -> Self {
        Self::lacking_if(|tracked| characters.contains(tracked))
    }

    pub(in crate::risk) fn lacking_if(is_lacking: impl Fn(char) -> bool) -> Self {
        let bits = TRACKED.chars().enumerate().filter(|it| is_lacking(it.1)).fold(0, |bits, it| bits | 1 << it.0);
        let lacking = Self(bits);
        let implied = [
            (".", Self::NO_PARENT),
            ("<", Self::FIT_FOR_HTML),
            ("'", Self::FIT_FOR_SQL),
            (":", Self::FIT_FOR_URL),
            ("/", Self::FIT_FOR_URL),
        ];
        implied.into_iter().filter(|it| lacking.lacks(it.0)).fold(lacking.with_any_start(), |facts, it| facts | it.1)
    }

    /// What follows from text not holding this part.
    pub(in crate::risk) fn without_part(part: &str) -> Self {
        match part {
            ".." | "../" => Self::NO_PARENT,
            _ if part.chars().count() == 1 => Self::lacking(part),
            _ => Self::not_starting_with(part),
        }
    }

    pub(in crate::risk) fn not_starting_with(prefix: &str) -> Self {
        let bit = |character: u8| bit(character.into()).unwrap_or(0) & SLASH_LIKE;
        match *prefix.as_bytes() {
            [first] => Self::not_first(bit(first)),
            [b'/', second] => Self(bit(second) << NOT_SECOND),
            _ => Self::NONE,
        }
    }

    pub(in crate::risk) fn ending_with(suffix: &str) -> Self {
        if is_domain(suffix) { Self::UNDER_DOMAIN } else { Self::NONE }
    }

    /// Without what is known of its start, but for what follows from the characters that it lacks.
    pub(in crate::risk) fn with_any_start(self) -> Self {
        let lacked = self.0 & SLASH_LIKE;
        self.without(Self::START) | Self::not_first(lacked) | Self(lacked << NOT_SECOND)
    }

    fn not_first(bits: u64) -> Self {
        Self(bits << NOT_FIRST | if bits & 1 == 1 { SLASH_LIKE << NOT_SECOND } else { 0 })
    }

    pub(super) fn lacks(self, characters: &str) -> bool {
        characters.chars().all(|character| self.lacks_character(character))
    }

    pub(in crate::risk) fn lacks_character(self, character: char) -> bool {
        bit(character).is_some_and(|bit| self.0 & bit != 0)
    }

    /// The same data after a lone slash. What the text did not start with, it now does not go on with.
    pub(super) fn after_slash(self) -> Self {
        self.with_any_start().without(Self::not_first(1))
            | Self::STARTS_WITH_SLASH
            | Self((self.0 >> NOT_FIRST & SLASH_LIKE) << NOT_SECOND)
    }

    /// A lone `..` is harmless as a file's name, but not as a folder's with more data behind it.
    pub(super) fn as_folder(self) -> Self {
        if self.contains(Self::NO_PARENT) { self } else { self.without(Self(1)) }
    }

    /// Whether a browser stays on its own site for it.
    pub(super) fn is_local_path(self) -> bool {
        self.contains(Self::STARTS_WITH_SLASH | Self(SLASH_LIKE << NOT_SECOND))
    }

    /// What a sink that encodes these characters adds. It does not make data fit for any place.
    pub(super) fn encoded(characters: &str) -> Self {
        Self::lacking(characters) & (Self::START | Self((1 << TRACKED.len()) - 1))
    }

    pub(in crate::risk) fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub(in crate::risk) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// `.example.com`. Without the first dot, anyone can register a name that ends so.
pub(in crate::risk) fn is_domain(text: &str) -> bool {
    text.starts_with('.') && text.split('.').filter(|label| !label.is_empty()).count() >= 2
}

fn bit(character: char) -> Option<u64> {
    TRACKED.find(character).map(|index| 1 << index)
}

impl BitOr for Facts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Facts {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
