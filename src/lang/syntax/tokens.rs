//! Tokens for the quick parsers, and the spellings that languages of C's family share.

use super::quick::{GaveUp, Parsed, require};
use crate::ir::Span;

/// The kind of what lies past the last token.
pub(in crate::lang) const END: &str = "";

const LONGEST_OPERATOR: usize = 4;

pub(in crate::lang) struct Token {
    /// The text of a keyword or punctuation, or else the kind of node that it makes.
    pub(super) kind: &'static str,
    pub(super) span: Span,
    /// For an opening bracket, how many tokens further on it is closed.
    pub(super) to_closer: u32,
}

/// A function that finds a text among these. A `match` is far quicker than a search of a slice.
macro_rules! one_of {
    ($($text:literal)*) => {
        |written: &[u8]| match written {
            $(_ if written == $text.as_bytes() => Some($text),)*
            _ => None,
        }
    };
}
pub(in crate::lang) use one_of;

pub(in crate::lang) struct Scanner<'a> {
    /// What has not been scanned.
    pub rest: &'a [u8],
    offset: u32,
    tokens: Vec<Token>,
    open_brackets: Vec<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let rest = text.as_bytes();
        require(u32::try_from(rest.len()).is_ok())?;
        Ok(Self { rest, offset: 0, tokens: Vec::with_capacity(rest.len() / 4), open_brackets: Vec::new() })
    }

    #[inline]
    pub fn skip(&mut self, length: usize) {
        self.rest = &self.rest[length..];
        self.offset += length as u32;
    }

    #[inline]
    pub fn push(&mut self, (kind, length): (&'static str, usize)) {
        self.tokens.push(Token { kind, span: Span::new(self.offset, self.offset + length as u32), to_closer: 0 });
        self.skip(length);
    }

    #[inline]
    pub fn open(&mut self, bracket: &'static str) {
        self.open_brackets.push(self.tokens.len());
        self.push((bracket, 1));
    }

    /// The parser checks that the two brackets are of one kind.
    #[inline]
    pub fn close(&mut self, bracket: &'static str) -> Parsed {
        let opener = self.open_brackets.pop().ok_or(GaveUp)?;
        self.tokens[opener].to_closer = (self.tokens.len() - opener) as u32;
        self.push((bracket, 1));
        Ok(())
    }

    pub fn last_kind(&self) -> &'static str {
        self.tokens.last().map_or(END, |last| last.kind)
    }

    pub fn finish(self) -> Parsed<Vec<Token>> {
        require(self.open_brackets.is_empty()).map(|()| self.tokens)
    }
}

/// The length of the run of such bytes that the text starts with.
#[inline]
pub(in crate::lang) fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len())
}

/// Only for ASCII.
#[inline]
pub(in crate::lang) fn is_in_word(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The length of a name or keyword. `is_in_ascii_word` says which of ASCII it may hold.
#[inline]
pub(in crate::lang) fn word(text: &[u8], is_in_ascii_word: impl Fn(u8) -> bool) -> Parsed<usize> {
    let length = run(text, &is_in_ascii_word);
    if text.get(length).is_none_or(u8::is_ascii) {
        return Ok(length);
    }
    let length = run(text, |byte| is_in_ascii_word(byte) || !byte.is_ascii());
    let is_sound = str::from_utf8(&text[..length]).is_ok_and(|word| {
        !word.starts_with(char::is_numeric) && word.chars().all(|it| it.is_ascii() || it.is_alphanumeric())
    });
    require(is_sound).map(|()| length)
}

/// The longest operator that the text starts with.
#[inline]
pub(in crate::lang) fn operator(text: &[u8], find: impl Fn(&[u8]) -> Option<&'static str>) -> Parsed<&'static str> {
    let most = run(&text[..text.len().min(LONGEST_OPERATOR)], |byte| byte.is_ascii_punctuation());
    (1..=most).rev().find_map(|length| find(&text[..length])).ok_or(GaveUp)
}

pub(in crate::lang) fn line_comment(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

pub(in crate::lang) fn block_comment(text: &[u8]) -> Parsed<usize> {
    let end = memchr::memchr_iter(b'/', text).find(|&slash| slash > 2 && text[slash - 1] == b'*');
    end.map(|slash| slash + 1).ok_or(GaveUp)
}

/// Gives the length of an escape from what follows its backslash, without the backslash.
type Escape = fn(&[u8]) -> Parsed<usize>;

/// The length of a string in double quotes, on one line.
pub(in crate::lang) fn string(text: &[u8], escape: Escape) -> Parsed<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', &text[at..]).ok_or(GaveUp)?;
        match text[at] {
            b'\\' => at += 1 + escape(&text[at + 1..])?,
            last => return require(last == b'"').map(|()| at + 1),
        }
    }
}

/// The length of one character in single quotes.
pub(in crate::lang) fn character(text: &[u8], escape: Escape) -> Parsed<usize> {
    let inner = match &text[1..] {
        [b'\\', escaped @ ..] => 1 + escape(escaped)?,
        [] | [b'\'' | b'\n' | b'\r', ..] => return Err(GaveUp),
        [_, continuation @ ..] => 1 + run(continuation, |byte| byte & 0xC0 == 0x80),
    };
    require(text.get(1 + inner) == Some(&b'\'')).map(|()| inner + 2)
}

/// The length of an escape that is one byte and then `count` digits.
pub(in crate::lang) fn coded_escape(text: &[u8], count: usize, radix: u32) -> Parsed<usize> {
    let digits = text.get(1..=count).ok_or(GaveUp)?;
    require(digits.iter().all(|&digit| char::from(digit).is_digit(radix))).map(|()| 1 + count)
}

/// A number, up to any suffix.
pub(in crate::lang) struct Number {
    pub length: usize,
    pub radix: u32,
    pub is_float: bool,
}

impl Number {
    pub fn scan(text: &[u8]) -> Parsed<Self> {
        let (prefix, radix) = match text {
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'o' | b'O', ..] => (2, 8),
            [b'0', b'b' | b'B', ..] => (2, 2),
            _ => (0, 10),
        };
        let first_digit = prefix + usize::from(text.get(prefix) == Some(&b'_'));
        let whole = first_digit + digits(&text[first_digit..], radix);
        require(whole > first_digit || (radix >= 10 && text.get(prefix) == Some(&b'.')))?;
        let mut length = whole;
        if radix >= 10 && text.get(length) == Some(&b'.') {
            length += 1 + digits(&text[length + 1..], radix);
        }
        if let (10, [b'e' | b'E', exponent @ ..]) | (16, [b'p' | b'P', exponent @ ..]) = (radix, &text[length..]) {
            let sign = usize::from(matches!(exponent, [b'+' | b'-', ..]));
            let count = digits(&exponent[sign..], 10);
            require(count > 0)?;
            length += 1 + sign + count;
        } else {
            require(radix == 10 || length == whole)?;
        }
        let is_float = length > whole;
        if !is_float && radix == 10 && length > 1 && text[0] == b'0' {
            return require(digits(text, 8) == length).map(|()| Self { length, radix: 8, is_float });
        }
        Ok(Self { length, radix, is_float })
    }
}

/// Underscores may stand between two digits.
fn digits(text: &[u8], radix: u32) -> usize {
    let written = &text[..run(text, |byte| byte == b'_' || char::from(byte).is_digit(radix))];
    let last = written.iter().rposition(|&byte| byte != b'_').filter(|_| written[0] != b'_');
    last.map_or(0, |last| last + 1)
}
