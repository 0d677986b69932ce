//! The dialects of Java's engines, whose expressions one lenient grammar covers.

mod expression;
pub(super) mod freemarker;
pub(super) mod jsp;
pub(super) mod mybatis;
mod scriptlet;
pub(super) mod thymeleaf;

use super::steps::split_string;

/// Code that seems longer has a quote or a bracket that is never closed.
const MAX_CODE_BYTES: usize = 8 << 10;

/// Where the first of `ends` is that stands in no string and no brackets, or else the first at all.
fn code_length(code: &str, ends: &[char]) -> Option<usize> {
    let near = &code[..code.floor_char_boundary(MAX_CODE_BYTES)];
    let (mut rest, mut depth) = (near, 0usize);
    while let Some(letter) = rest.chars().next() {
        match letter {
            _ if depth == 0 && ends.contains(&letter) => return Some(near.len() - rest.len()),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        rest = split_string(rest).map_or(&rest[letter.len_utf8()..], |(_, after)| after);
    }
    code.find(ends)
}

/// Splits text around its first `${...}`: what is before, inside and after it.
fn split_interpolation(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let length = code_length(rest, &['}'])?;
    Some((before, &rest[..length], &rest[length + 1..]))
}
