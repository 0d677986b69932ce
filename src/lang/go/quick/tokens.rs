//! Go's tokens. A line break that ends a statement is one of them.

use super::{GaveUp, Parsed, is_name, require};
use crate::lang::syntax::tokens::*;

pub(super) fn scan(text: &str) -> Parsed<Vec<Token>> {
    let keyword = one_of!(
        "break" "case" "chan" "const" "continue" "default" "defer" "else" "fallthrough" "for" "func" "go" "goto" "if"
        "import" "interface" "map" "package" "range" "return" "select" "struct" "switch" "type" "var"
        "nil" "true" "false" "iota" "new" "make"
    );
    let punctuation = one_of!(
        "." "..." ":" ";" "=" ":=" "==" "!=" "<" "<=" ">" ">=" "!" "&&" "||" "<-" "++" "--" "~"
        "+" "-" "*" "/" "%" "&" "|" "^" "<<" ">>" "&^" "+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>=" "&^="
    );
    let mut scanner = Scanner::new(text)?;
    loop {
        let rest = scanner.rest;
        match rest {
            [] => return scanner.finish(),
            [b'\n', ..] if may_end_statement(scanner.last_kind()) => scanner.push(("\n", 1)),
            [b' ' | b'\t' | b'\r' | b'\n', after @ ..] => scanner.skip(1 + run(after, |byte| byte == b'\t')),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => {
                let length = word(rest, is_in_word)?;
                scanner.push((keyword(&rest[..length]).unwrap_or("identifier"), length));
            }
            [b',', ..] => scanner.push((",", 1)),
            [b'(', ..] => scanner.open("("),
            [b'[', ..] => scanner.open("["),
            [b'{', ..] => scanner.open("{"),
            [b')', ..] => scanner.close(")")?,
            [b']', ..] => scanner.close("]")?,
            [b'}', ..] => scanner.close("}")?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => scanner.push(number(rest)?),
            [b'"', ..] => scanner.push(("interpreted_string_literal", string(rest, escape)?)),
            [b'`', raw @ ..] => scanner.push(("raw_string_literal", memchr::memchr(b'`', raw).ok_or(GaveUp)? + 2)),
            [b'\'', ..] => scanner.push(("rune_literal", character(rest, escape)?)),
            [b'/', b'/', ..] => scanner.skip(line_comment(rest)),
            [b'/', b'*', ..] => {
                let comment = &rest[..block_comment(rest)?];
                if may_end_statement(scanner.last_kind()) && comment.contains(&b'\n') {
                    scanner.push(("\n", comment.len()));
                } else {
                    scanner.skip(comment.len());
                }
            }
            _ => scanner.push(operator(rest, punctuation).map(|found| (found, found.len()))?),
        }
    }
}

fn may_end_statement(token: &str) -> bool {
    matches!(token, ")" | "]" | "}" | "++" | "--" | "break" | "continue" | "fallthrough" | "return")
        || is_name(token)
        || token.ends_with("_literal")
}

fn number(text: &[u8]) -> Parsed<(&'static str, usize)> {
    let Number { length, is_float, .. } = Number::scan(text)?;
    let (kind, length) = match text.get(length) {
        Some(b'i') => ("imaginary_literal", length + 1),
        _ => (if is_float { "float_literal" } else { "int_literal" }, length),
    };
    require(word(&text[length..], is_in_word)? == 0).map(|()| (kind, length))
}

fn escape(text: &[u8]) -> Parsed<usize> {
    match text.first().ok_or(GaveUp)? {
        b'a' | b'b' | b'f' | b'n' | b'r' | b't' | b'v' | b'\\' | b'\'' | b'"' => Ok(1),
        b'0'..=b'7' => coded_escape(text, 2, 8),
        b'x' => coded_escape(text, 2, 16),
        b'u' => coded_escape(text, 4, 16),
        b'U' => coded_escape(text, 8, 16),
        _ => Err(GaveUp),
    }
}
