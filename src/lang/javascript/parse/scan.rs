//! A rough pass over the tokens, since the parser can be neither interrupted nor bounded.

use memchr::{memchr2, memmem};

use crate::lang::Refusal;
use crate::vocabulary::{MINIFIED, is_named_minified};

const MAX_BRACKETS: usize = 1000;

/// Tokens that may each be one level deeper than the last, as in `a = a = a` or `!!!a`.
const MAX_LEVELS: usize = 250_000;

/// People write no line with more tokens, though they paste the odd table.
const MAX_LINE_TOKENS: usize = 2500;

/// What comes less often than once in this many tokens is not part of a line's style.
const TOKENS_PER_TRAIT: usize = 100;

/// How many tokens the parser may read again after guessing wrongly that `<` opens type arguments.
const MAX_REREADING: usize = 20_000_000;

pub(super) struct Shape {
    /// A bound on how deep the parser recurses.
    pub levels: usize,
    pub explodes_as_typescript: bool,
}

/// What is between one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The levels that no `,` or `;` in this group gives back.
    floor: usize,
    levels: usize,
    open_angles: usize,
    /// Each expression inside possible type arguments is parsed twice, so the cost doubles.
    doublings: u32,
    may_be_type_argument: bool,
    resumes_template: bool,
}

#[derive(Default)]
struct Scanner {
    group: Group,
    enclosing: Vec<Group>,
    deepest: usize,
    rereading: usize,
    tokens: usize,
    line: Line,
    minified_tokens: usize,
    has_handwritten_line: bool,
}

/// Counts over the tokens of one line.
#[derive(Default)]
struct Line {
    tokens: usize,
    /// Those that a table of data does not have.
    statements: usize,
    /// The spaces after punctuation, which a minifier drops.
    spaces: usize,
}

pub(super) fn scan(path: &str, text: &str) -> Result<Shape, Refusal> {
    let mut scanner = Scanner::default();
    scanner.run(text.as_bytes());
    if scanner.enclosing.len() > MAX_BRACKETS {
        return Err(Refusal(format!("brackets nest more than {MAX_BRACKETS} deep")));
    }
    if scanner.minified_tokens * 2 > scanner.tokens && (!scanner.has_handwritten_line || is_named_minified(path)) {
        return Err(Refusal(format!("{MINIFIED}: most of its code is on lines of over {MAX_LINE_TOKENS} tokens")));
    }
    if scanner.deepest > MAX_LEVELS {
        return Err(Refusal(format!("a statement chains more than {MAX_LEVELS} tokens")));
    }
    Ok(Shape { levels: scanner.deepest, explodes_as_typescript: scanner.rereading > MAX_REREADING })
}

impl Scanner {
    fn run(&mut self, text: &[u8]) {
        let (mut at, mut previous) = (0, &b";"[..]);
        while let Some(&byte) = text.get(at) {
            let rest = &text[at + 1..];
            let after_first = match (byte, rest.first()) {
                (b' ' | b'\t', _) => {
                    self.line.spaces +=
                        usize::from(self.line.tokens > 0 && matches!(previous, b"," | b"=" | b"=>" | b"{"));
                    at += 1;
                    continue;
                }
                (b'\n' | b'\r', _) => {
                    self.end_line();
                    at += 1;
                    continue;
                }
                (b'/', Some(b'/')) => {
                    at += 1 + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                    continue;
                }
                (b'/', Some(b'*')) => {
                    at += 2 + memmem::find(&rest[1..], b"*/").map_or(rest.len(), |end| end + 2);
                    continue;
                }
                (b'/', _) if precedes_pattern(previous) => pattern_length(rest),
                (b'"' | b'\'', _) => string_length(rest, byte),
                (b'`', _) => self.template(rest),
                (b'=', Some(b'=' | b'>')) | (b'!' | b'<', Some(b'=')) => 1,
                _ if is_word(byte) => rest.iter().take_while(|&&byte| is_word(byte)).count(),
                _ => self.punctuation(byte, rest),
            };
            if self.enclosing.len() > MAX_BRACKETS {
                return;
            }
            previous = &text[at..text.len().min(at + 1 + after_first)];
            at += previous.len();
            self.count(previous);
        }
        self.end_line();
    }

    fn count(&mut self, token: &[u8]) {
        // `else if` goes on nesting after the `;` before it.
        let is_lasting = usize::from(token == b"else");
        self.group.floor += 2 * is_lasting;
        self.group.levels += 1;
        self.tokens += 1;
        self.line.tokens += 1;
        self.line.statements += usize::from(matches!(token, b";" | b"=" | b"=>" | b"function" | b"return"));
        self.deepest = self.deepest.max(self.group.levels);
        self.rereading += (1 << self.group.doublings.min(30)) - 1;
    }

    fn end_line(&mut self) {
        let Line { tokens, statements, spaces } = std::mem::take(&mut self.line);
        let is_often = |count: usize| count * TOKENS_PER_TRAIT > tokens;
        if is_often(spaces) {
            self.has_handwritten_line = true;
        } else if tokens > MAX_LINE_TOKENS && is_often(statements) {
            self.minified_tokens += tokens;
        }
    }

    /// Returns how much of `rest` belongs to the token.
    fn punctuation(&mut self, byte: u8, rest: &[u8]) -> usize {
        let group = &mut self.group;
        match byte {
            b'(' | b'[' | b'{' => self.open(false),
            b')' | b']' | b'}' => {
                let closed = std::mem::replace(group, self.enclosing.pop().unwrap_or_default());
                if closed.resumes_template {
                    return self.template(rest);
                }
            }
            b',' => group.levels = group.floor + group.open_angles,
            b';' => (group.levels, group.open_angles) = (group.floor, 0),
            b'<' => {
                self.rereading += group.open_angles;
                group.open_angles += 1;
            }
            b'>' => group.open_angles = group.open_angles.saturating_sub(1),
            b'=' => group.doublings += u32::from(std::mem::take(&mut group.may_be_type_argument)),
            _ => {}
        }
        0
    }

    fn open(&mut self, resumes_template: bool) {
        let outer = self.group;
        let may_be_type_argument = outer.open_angles > 0 || outer.may_be_type_argument;
        self.group = Group { floor: outer.levels, open_angles: 0, may_be_type_argument, resumes_template, ..outer };
        self.enclosing.push(outer);
    }

    /// The length of a template's text, up to and with its end or its next `${`.
    fn template(&mut self, rest: &[u8]) -> usize {
        let mut at = 0;
        while let Some(&byte) = rest.get(at) {
            at += 1;
            match byte {
                b'\\' => at += 1,
                b'`' => break,
                b'$' if rest.get(at) == Some(&b'{') => {
                    self.open(true);
                    return at + 1;
                }
                _ => {}
            }
        }
        at
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Whether a `/` after this token starts a regular expression.
fn precedes_pattern(token: &[u8]) -> bool {
    matches!(
        token,
        [b'(' | b',' | b'=' | b':' | b'[' | b'!' | b'&' | b'|' | b'?' | b'{' | b';', ..] | b"return" | b"case"
    )
}

/// A quote that its line does not close is an apostrophe in JSX text, and ends with the line.
fn string_length(rest: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == quote {
            break;
        }
    }
    at
}

fn pattern_length(rest: &[u8]) -> usize {
    let (mut at, mut is_in_class) = (0, false);
    while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        match byte {
            b'[' | b']' => is_in_class = byte == b'[',
            b'/' if !is_in_class => break,
            _ => {}
        }
    }
    at
}
