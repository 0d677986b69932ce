//! Constants, composite literals and zero values.

use std::borrow::Cow;

use super::types::Layout;
use super::{Lowerer, is_name, unwrapped, with_stack};
use crate::ir::*;
use crate::lang::go::prelude::{CHARACTERS, NUMBERS};
use crate::lang::syntax::Node;

impl<'a> Lowerer<'a> {
    pub(super) fn constant(&mut self, node: Node<'a>) -> Option<Constant> {
        Some(match node.kind() {
            "nil" => Constant::Null,
            "true" => Constant::Boolean(true),
            "false" => Constant::Boolean(false),
            "int_literal" => integer(self.text(node)).map_or(Constant::Number, Constant::Integer),
            "float_literal" | "imaginary_literal" | "rune_literal" | "iota" => Constant::Number,
            _ => Constant::String(self.builder.name(&self.string(node)?)),
        })
    }

    pub(super) fn string(&self, node: Node<'a>) -> Option<Cow<'a, str>> {
        let inside = |quote| self.text(node).strip_prefix(quote).map(|rest| rest.strip_suffix(quote).unwrap_or(rest));
        match node.kind() {
            "raw_string_literal" => {
                inside('`').map(|it| if it.contains('\r') { it.replace('\r', "").into() } else { it.into() })
            }
            "interpreted_string_literal" => inside('"').map(unescape),
            _ => None,
        }
    }

    pub(super) fn zero_value(&mut self, written: Option<Node<'a>>, span: Span) -> ValueId {
        let written = written.map(unwrapped);
        let op = match (written.map_or("", Node::kind), written.and_then(|ty| self.undeclared(ty))) {
            (_, Some("string")) => return self.builder.string("", span),
            (_, Some("bool")) => Op::Constant(Constant::Boolean(false)),
            (_, Some(name)) if NUMBERS.contains(&name) || CHARACTERS.contains(&name) => {
                Op::Constant(Constant::Integer(0))
            }
            ("" | "pointer_type" | "function_type" | "interface_type", _) | (_, Some("error" | "any")) => {
                Op::Constant(Constant::Null)
            }
            ("slice_type" | "array_type" | "channel_type", _) => Op::Allocate(Shape::List),
            ("map_type", _) => Op::Allocate(Shape::Map),
            _ => Op::Allocate(Shape::Object),
        };
        self.builder.emit(op, span)
    }

    pub(super) fn composite_literal(&mut self, literal: Node<'a>) -> ValueId {
        let ty = self.type_in(literal, "type");
        match literal.field("body") {
            Some(body) => self.composite(Some(ty), body, literal.span()),
            None => self.null(literal.span()),
        }
    }

    fn composite(&mut self, ty: Option<TypeId>, body: Node<'a>, span: Span) -> ValueId {
        let layout = ty.map_or(Layout::Unknown, |ty| self.layout(ty));
        let key_of =
            |element: Node<'a>| element.field("key").filter(|_| element.kind() == "keyed_element").map(unwrapped);
        // Of a type from another file, keys that are all names are taken for fields.
        let is_foreign = ty.is_some_and(
            |ty| matches!(&self.builder.facts.types[ty], Type::Named { path, .. } if !path.members.is_empty()),
        );
        let is_unexported = |key: Node<'a>| is_name(key) && !self.text(key).starts_with(char::is_uppercase);
        let shape = match layout {
            Layout::List(_) => Shape::List,
            // Another package's fields can be named only if they are exported.
            Layout::Unknown if is_foreign && body.children().filter_map(key_of).any(is_unexported) => Shape::Map,
            Layout::Unknown | Layout::Struct(_) if body.children().filter_map(key_of).all(is_name) => Shape::Object,
            _ => Shape::Map,
        };
        let allocation = self.builder.emit(Op::Allocate(shape), span);
        let cast =
            |this: &mut Self| ty.map_or(allocation, |ty| this.builder.emit(Op::Cast { value: allocation, ty }, span));
        // A struct's fields belong to its type, and a collection's elements to the allocation.
        let object = if shape == Shape::Object { cast(self) } else { allocation };
        for (position, element) in body.children().filter(|element| !element.is_error()).enumerate() {
            let (key, span) = (key_of(element), element.span());
            let written = element.field("value").filter(|_| key.is_some()).unwrap_or(element);
            let op = match self.field_name(layout, key, position).filter(|_| shape == Shape::Object) {
                Some(name) => Op::WriteField { object, name, value: self.element(written, key, None) },
                None => {
                    let (key_type, value_type) = match layout {
                        Layout::List(value) => (None, Some(value)),
                        Layout::Map(key, value) => (Some(key), Some(value)),
                        _ => (None, None),
                    };
                    let index = match key {
                        Some(key) => self.element(key, None, key_type),
                        None => self.builder.constant(Constant::Integer(position as i32), span),
                    };
                    Op::WriteElement { object, key: index, value: self.element(written, key, value_type) }
                }
            };
            self.builder.emit(op, span);
        }
        if shape == Shape::Object { object } else { cast(self) }
    }

    fn field_name(&mut self, layout: Layout, key: Option<Node<'a>>, position: usize) -> Option<Name> {
        match (key, layout) {
            (Some(key), _) => is_name(key).then(|| self.builder.name(self.text(key))),
            // Fields come before methods.
            (None, Layout::Struct(class)) => self.builder.facts.classes[class].members.get(position).map(|it| it.name),
            (None, _) => None,
        }
    }

    /// `ty` is the type that a nested literal may leave out.
    fn element(&mut self, written: Node<'a>, key: Option<Node<'a>>, ty: Option<TypeId>) -> ValueId {
        let written = unwrapped(written);
        match key {
            _ if written.kind() == "literal_value" => with_stack(|| self.composite(ty, written, written.span())),
            Some(key) => self.named_expression(written, key),
            None => self.expression(written),
        }
    }
}

fn integer(text: &str) -> Option<i32> {
    if !text.starts_with('0') && !text.contains('_') {
        return text.parse().ok();
    }
    let digits = text.replace('_', "").to_ascii_lowercase();
    let prefixed =
        [("0x", 16), ("0b", 2), ("0o", 8)].into_iter().find_map(|(it, radix)| Some((digits.strip_prefix(it)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&digits, if digits.starts_with('0') { 8 } else { 10 }));
    i32::from_str_radix(digits, radix).ok()
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let Some(letter) = escape.chars().next() else { return plain.into() };
        let coded = |digits: std::ops::Range<usize>, radix| {
            let code = u32::from_str_radix(escape.get(digits.clone())?, radix).ok()?;
            Some((char::from_u32(code)?, digits.end))
        };
        let decoded = match letter {
            'x' => coded(1..3, 16),
            'u' => coded(1..5, 16),
            'U' => coded(1..9, 16),
            '0'..='7' => coded(0..3, 8),
            _ => "abfnrtv".find(letter).map(|at| (char::from(b"\x07\x08\x0c\n\r\t\x0b"[at]), 1)),
        };
        let (character, length) = decoded.unwrap_or((letter, letter.len_utf8()));
        plain.push(character);
        rest = &escape[length..];
    }
    plain.push_str(rest);
    plain.into()
}
