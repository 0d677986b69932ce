//! Literals.

use std::borrow::Cow;

use super::Lowerer;
use crate::ir::*;
use crate::lang::syntax::Node;

pub(super) fn is_literal(node: Node<'_>) -> bool {
    matches!(node.kind(), "true" | "false") || (node.kind().ends_with("_literal") && node.kind() != "class_literal")
}

/// What a string or character literal holds. A text block keeps its indentation.
pub(super) fn text_of(literal: Node<'_>) -> Cow<'_, str> {
    let written = literal.text();
    let quotes = if written.starts_with("\"\"\"") { 3 } else { 1 };
    let inner = written.get(quotes..written.len().saturating_sub(quotes)).unwrap_or_default();
    let inner = if quotes == 3 { inner.trim_start() } else { inner };
    if inner.contains(['\\', '\r']) { unescape(&inner.replace("\r\n", "\n")).into() } else { inner.into() }
}

fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let (digits, radix, most) = match after.strip_prefix('u') {
            Some(digits) => (digits.trim_start_matches('u'), 16, 4),
            None => (after, 8, 3),
        };
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
            rest = &digits[count..];
            continue;
        }
        let mut letters = after.chars();
        text.extend(letters.next().filter(|&letter| letter != '\n').map(|letter| match letter {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'b' => '\x08',
            'f' => '\x0c',
            's' => ' ',
            other => other,
        }));
        rest = letters.as_str();
    }
    text + rest
}

fn integer(literal: Node<'_>) -> Option<i32> {
    let (prefix, radix) = match literal.kind() {
        "hex_integer_literal" => (2, 16),
        "binary_integer_literal" => (2, 2),
        "octal_integer_literal" => (1, 8),
        _ => (0, 10),
    };
    let digits = literal.text().get(prefix..)?.trim_end_matches(['l', 'L']);
    if digits.contains('_') {
        i32::from_str_radix(&digits.replace('_', ""), radix)
    } else {
        i32::from_str_radix(digits, radix)
    }
    .ok()
}

impl<'a> Lowerer<'a> {
    /// A constant is cast where it would otherwise be taken for an `int` or a string.
    pub(super) fn literal(&mut self, literal: Node<'a>, at: Span) -> ValueId {
        let written = literal.text();
        let (constant, primitive) = match literal.kind() {
            "true" | "false" => (Constant::Boolean(written == "true"), None),
            "null_literal" => (Constant::Null, None),
            kind @ ("string_literal" | "character_literal") => (
                Constant::String(self.builder.name(&text_of(literal))),
                (kind == "character_literal").then_some("char"),
            ),
            "decimal_floating_point_literal" | "hex_floating_point_literal" => {
                (Constant::Number, Some(if written.ends_with(['f', 'F']) { "float" } else { "double" }))
            }
            _ => {
                let long = written.ends_with(['l', 'L']).then_some("long");
                integer(literal)
                    .map_or((Constant::Number, long.or(Some("int"))), |small| (Constant::Integer(small), long))
            }
        };
        let value = self.builder.constant(constant, at);
        primitive.map_or(value, |primitive| {
            let ty = self.primitive(primitive);
            self.cast(value, ty, at)
        })
    }
}
