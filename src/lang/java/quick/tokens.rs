//! Java's tokens.

use super::{GaveUp, Parsed, Parser, require};
use crate::lang::syntax::tokens::*;

pub(super) fn scan(text: &str) -> Parsed<Vec<Token>> {
    let keyword = one_of!(
        "abstract" "assert" "boolean" "break" "byte" "case" "catch" "char" "class" "continue" "default" "do" "double"
        "else" "enum" "extends" "false" "final" "finally" "float" "for" "if" "implements" "import" "instanceof" "int"
        "interface" "long" "native" "new" "null" "package" "private" "protected" "public" "return" "short" "static"
        "strictfp" "super" "switch" "synchronized" "this" "throw" "throws" "transient" "true" "try" "void" "volatile"
        "while" "_" "module" "permits" "record" "sealed" "when" "yield"
    );
    let punctuation = one_of!(
        "." "..." "@" "?" ":" "::" "->" "=" "==" "!=" "<" "<=" ">" ">=" "!" "~" "&&" "||" "++" "--"
        "+" "-" "*" "/" "%" "&" "|" "^" "<<" ">>" ">>>" "+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>=" ">>>="
    );
    let mut scanner = Scanner::new(text)?;
    loop {
        let rest = scanner.rest;
        match rest {
            [] => return scanner.finish(),
            [b' ' | b'\t' | b'\r' | b'\n' | b'\x0c', after @ ..] => scanner.skip(1 + run(after, |byte| byte == b' ')),
            [b'n', ..] if matches!(rest.strip_prefix(b"non-sealed"), Some([next, ..]) if next.is_ascii_whitespace()) => {
                scanner.push(("non-sealed", "non-sealed".len()))
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => {
                let length = word(rest, |byte| is_in_word(byte) || byte == b'$')?;
                scanner.push((keyword(&rest[..length]).unwrap_or("identifier"), length));
            }
            [b',', ..] => scanner.push((",", 1)),
            [b';', ..] => scanner.push((";", 1)),
            [b'(', ..] => scanner.open("("),
            [b'[', ..] => scanner.open("["),
            [b'{', ..] => scanner.open("{"),
            [b')', ..] => scanner.close(")")?,
            [b']', ..] => scanner.close("]")?,
            [b'}', ..] => scanner.close("}")?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => scanner.push(number(rest)?),
            [b'"', b'"', b'"', ..] => scanner.push(("string_literal", text_block(rest)?)),
            [b'"', ..] => scanner.push(("string_literal", string(rest, escape)?)),
            [b'\'', ..] => scanner.push(("character_literal", character(rest, escape)?)),
            [b'/', b'/', ..] => scanner.skip(line_comment(rest)),
            [b'/', b'*', ..] => scanner.skip(block_comment(rest)?),
            [b'>', b'=', b'=', ..] => return Err(GaveUp),
            // Any `>` may close type arguments, so each is a token, of the operator that it would start.
            [b'>', ..] => scanner.push((operator(rest, punctuation)?, 1)),
            _ => scanner.push(operator(rest, punctuation).map(|found| (found, found.len()))?),
        }
    }
}

/// Keeps the next operator in the tree, however many tokens it is made of.
pub(super) fn keep_operator(p: &mut Parser) -> Parsed {
    p.field("operator", |p| p.keep_as_one(if p.peek().starts_with('>') { p.peek().len() } else { 1 }))
}

pub(super) fn close_angle(p: &mut Parser) -> Parsed {
    require(p.peek().starts_with('>')).map(|()| p.skip())
}

fn number(text: &[u8]) -> Parsed<(&'static str, usize)> {
    let Number { length, radix, is_float } = Number::scan(text)?;
    let has_suffix = |letters: &[u8]| text.get(length).is_some_and(|suffix| letters.contains(suffix));
    let is_float = is_float || (radix == 10 && has_suffix(b"fFdD"));
    let kind = match (radix, is_float) {
        (16, true) => "hex_floating_point_literal",
        (_, true) => "decimal_floating_point_literal",
        (16, _) => "hex_integer_literal",
        (10, _) => "decimal_integer_literal",
        (2, _) => "binary_integer_literal",
        _ => require(!text[1].is_ascii_alphabetic()).map(|()| "octal_integer_literal")?,
    };
    let length = length + usize::from(has_suffix(if is_float { b"fFdD" } else { b"lL" }));
    require(word(&text[length..], is_in_word)? == 0).map(|()| (kind, length))
}

fn text_block(text: &[u8]) -> Parsed<usize> {
    let mut at = 3 + run(&text[3..], |byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
    require(matches!(text.get(at), Some(b'\n' | b'\r')))?;
    loop {
        at += memchr::memchr2(b'"', b'\\', &text[at..]).ok_or(GaveUp)?;
        at += match &text[at..] {
            [b'"', b'"', b'"', ..] => return Ok(at + 3),
            [b'\\', b'\n' | b'\r', ..] => 2,
            [b'\\', escaped @ ..] => 1 + escape(escaped)?,
            _ => 1,
        };
    }
}

fn escape(text: &[u8]) -> Parsed<usize> {
    match text.first().ok_or(GaveUp)? {
        b'b' | b'f' | b'n' | b'r' | b's' | b't' | b'\\' | b'\'' | b'"' => Ok(1),
        b'0'..=b'7' => Ok(run(&text[..text.len().min(3)], |digit| matches!(digit, b'0'..=b'7'))),
        b'u' => coded_escape(text, 4, 16),
        _ => Err(GaveUp),
    }
}
