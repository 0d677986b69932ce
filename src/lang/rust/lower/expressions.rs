//! Expressions other than calls and control flow.

use ra_ap_parser::SyntaxKind::{self, *};

use super::items::variant_field;
use super::{Binding, Lowerer, Space, is_capitalized, with_stack};
use crate::ir::*;
use crate::lang::rust::tree::Node;

fn binary_operator(symbol: SyntaxKind) -> Binary {
    match symbol {
        PLUS | PLUSEQ => Binary::Add,
        MINUS | MINUSEQ => Binary::Subtract,
        STAR | STAREQ => Binary::Multiply,
        PERCENT | PERCENTEQ => Binary::Remainder,
        EQ2 => Binary::Equal,
        NEQ => Binary::NotEqual,
        L_ANGLE => Binary::Less,
        LTEQ => Binary::LessOrEqual,
        R_ANGLE => Binary::Greater,
        GTEQ => Binary::GreaterOrEqual,
        _ => Binary::Arithmetic,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn optional_expression(&mut self, node: Option<Node<'a>>, span: Span) -> ValueId {
        match node {
            Some(node) => self.expression(node),
            None => self.null(span),
        }
    }

    pub(super) fn expression(&mut self, node: Node<'a>) -> ValueId {
        let (span, first) = (node.span(), node.expression());
        with_stack(|| match node.kind() {
            PATH_EXPR => self.path_expression(node),
            LITERAL => self.literal(node),
            CALL_EXPR => self.call(node),
            METHOD_CALL_EXPR => self.method_call(node),
            MACRO_EXPR if let Some(call) = node.child(MACRO_CALL) => self.macro_call(call),
            FIELD_EXPR => {
                let object = self.optional_expression(first, span);
                match self.position_in(node) {
                    Some(key) => self.builder.emit(Op::ReadElement { object, key }, span),
                    None => self.builder.read_field(object, self.name_in(node), span),
                }
            }
            INDEX_EXPR => {
                let (object, index) = (self.optional_expression(first, span), node.expressions().nth(1));
                let key = self.optional_expression(index, span);
                let is_range = index.is_some_and(|index| index.kind() == RANGE_EXPR);
                let slice = Op::Unary { operator: Unary::Slice, value: object };
                self.builder.emit(if is_range { slice } else { Op::ReadElement { object, key } }, span)
            }
            BIN_EXPR => self.binary(node),
            PREFIX_EXPR if !node.has(STAR) => self.unary(if node.has(BANG) { Unary::Not } else { Unary::Negate }, node),
            TRY_EXPR => self.unary(Unary::Await, node),
            CAST_EXPR => {
                let is_number = node.ty().is_some_and(|ty| self.is_number(ty));
                let value =
                    if is_number { self.unary(Unary::ToNumber, node) } else { self.optional_expression(first, span) };
                let ty = self.optional_type(node.ty());
                self.cast(value, ty, span)
            }
            PAREN_EXPR | REF_EXPR | PREFIX_EXPR | AWAIT_EXPR | BECOME_EXPR => self.optional_expression(first, span),
            BLOCK_EXPR if !node.has(LABEL) => self.block(node),
            BLOCK_EXPR | LOOP_EXPR | WHILE_EXPR | FOR_EXPR => self.repetition(node),
            IF_EXPR => self.if_expression(node),
            MATCH_EXPR => self.match_expression(node),
            BREAK_EXPR | CONTINUE_EXPR => self.jump(node),
            RETURN_EXPR => {
                self.return_from(first, span);
                self.null(span)
            }
            CLOSURE_EXPR => self.closure(node, "<closure>").0,
            TUPLE_EXPR | ARRAY_EXPR => self.list(node),
            RECORD_EXPR => self.record(node),
            // Ranges, and the forms that hold no value worth following.
            kind => {
                node.expressions().for_each(|part| _ = self.expression(part));
                let value = self.builder.constant(Constant::Number, span);
                if kind != RANGE_EXPR {
                    return value;
                }
                let index = self.prelude_type("usize", Vec::new(), span);
                let indexes = self.prelude_type("Iterator", vec![index], span);
                self.cast(value, indexes, span)
            }
        })
    }

    fn unary(&mut self, operator: Unary, node: Node<'a>) -> ValueId {
        let value = self.optional_expression(node.expression(), node.span());
        self.builder.unary(operator, value, node.span())
    }

    /// The index in `pair.0`.
    fn position_in(&mut self, field: Node<'a>) -> Option<ValueId> {
        let index = self.name_in(field).parse().ok()?;
        Some(self.builder.constant(Constant::Integer(index), field.span()))
    }

    fn path_expression(&mut self, node: Node<'a>) -> ValueId {
        let (path, span) = (self.path_in(node), node.span());
        match *path {
            [only] if only.name == "None" => self.null(span),
            // A unit struct is its own instance.
            [only] if is_capitalized(only.name) && only.name.contains(char::is_lowercase) => {
                if matches!(self.lookup(Space::Values, only.name), Some(Binding::Variant(..) | Binding::Value(_))) {
                    return self.path_value(&path).0;
                }
                let (object, ty) = (self.builder.emit(Op::Allocate(Shape::Object), span), self.path_type(&path));
                self.cast(object, ty, span)
            }
            _ => self.path_value(&path).0,
        }
    }

    fn literal(&mut self, node: Node<'a>) -> ValueId {
        let constant = match node.children().last().map(Node::kind) {
            Some(TRUE_KW) => Constant::Boolean(true),
            Some(FALSE_KW) => Constant::Boolean(false),
            Some(INT_NUMBER) => self.text(node).parse().map_or(Constant::Number, Constant::Integer),
            _ => self.string(node).map_or(Constant::Number, |text| Constant::String(self.builder.name(&text))),
        };
        self.builder.constant(constant, node.span())
    }

    /// The text of a string or character. Escapes that give a code stay as they are written.
    pub(super) fn string(&self, literal: Node<'a>) -> Option<String> {
        literal.children().find(|token| matches!(token.kind(), STRING | BYTE_STRING | C_STRING | CHAR))?;
        let (prefix, rest) = self.text(literal).split_once(['"', '\''])?;
        let inside = rest.trim_end_matches('#').strip_suffix(['"', '\''])?;
        if prefix.contains('r') {
            return Some(inside.to_owned());
        }
        let (mut plain, mut letters) = (String::with_capacity(inside.len()), inside.chars());
        while let Some(letter) = letters.next() {
            match (letter == '\\').then(|| letters.next()).flatten() {
                None => plain.push(letter),
                Some('\n' | '\r') => letters = letters.as_str().trim_start().chars(),
                Some(code @ ('x' | 'u')) => plain.extend(['\\', code]),
                Some(escaped) => plain.push("nrt0".find(escaped).map_or(escaped, |at| ['\n', '\r', '\t', '\0'][at])),
            }
        }
        Some(plain)
    }

    /// A tuple or an array.
    pub(super) fn list(&mut self, node: Node<'a>) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::List), node.span());
        for (position, item) in (0..).zip(node.expressions()) {
            let value = self.expression(item);
            match (node.has(SEMICOLON), position) {
                (true, 0) => _ = self.builder.emit(Op::Append { object, value }, item.span()),
                (true, _) => {}
                (false, _) => self.write_position(object, position, value, item.span()),
            }
        }
        object
    }

    pub(super) fn write_position(&mut self, object: ValueId, position: i32, value: ValueId, span: Span) {
        let key = self.builder.constant(Constant::Integer(position), span);
        self.builder.emit(Op::WriteElement { object, key, value }, span);
    }

    fn record(&mut self, node: Node<'a>) -> ValueId {
        let (ty, variant) = self.constructed(&self.path_in(node));
        let object = self.builder.emit(Op::Allocate(Shape::Object), node.span());
        if let Some(base) = node.child(RECORD_EXPR_FIELD_LIST).and_then(Node::expression) {
            let from = self.expression(base);
            self.builder.emit(Op::Merge { object, from }, base.span());
        }
        let object = self.cast(object, ty, node.span());
        for field in node.listed(RECORD_EXPR_FIELD_LIST, RECORD_EXPR_FIELD) {
            let Some(written) = field.expression() else { continue };
            let name =
                if field.has(NAME_REF) { self.name_in(field) } else { self.text(written).trim_start_matches("r#") };
            let value =
                if written.kind() == CLOSURE_EXPR { self.closure(written, name).0 } else { self.expression(written) };
            match variant {
                Some(variant) => self.builder.write_field(object, &variant_field(variant, name), value, field.span()),
                None => self.builder.write_field(object, name, value, field.span()),
            }
        }
        object
    }

    fn binary(&mut self, node: Node<'a>) -> ValueId {
        let (span, left, right) = (node.span(), node.expression(), node.expressions().nth(1));
        let symbol = node.children().map(Node::kind).find(|kind| kind.is_punct()).unwrap_or(ERROR);
        match symbol {
            AMP2 | PIPE2 => {
                let (result, [second, end]) = (self.builder.temporary(), self.labels());
                let first = self.optional_expression(left, span);
                self.builder.store(result, first, span);
                let (then, otherwise) = if symbol == AMP2 { (second, end) } else { (end, second) };
                self.builder.branch(first, then, otherwise);
                self.builder.enter(second);
                let value = self.optional_expression(right, span);
                self.builder.store(result, value, span);
                self.builder.enter(end);
                self.builder.load(result, span)
            }
            EQ | PLUSEQ | MINUSEQ | STAREQ | SLASHEQ | PERCENTEQ | PIPEEQ | AMPEQ | CARETEQ | SHLEQ | SHREQ => {
                let value = self.optional_expression(right, span);
                let operator = (symbol != EQ).then(|| binary_operator(symbol));
                left.into_iter().for_each(|target| self.assign(target, operator, value, span));
                value
            }
            _ => {
                let (left, right) = (self.optional_expression(left, span), self.optional_expression(right, span));
                self.builder.binary(binary_operator(symbol), left, right, span)
            }
        }
    }

    /// With an operator, the old value is combined with the new one first.
    fn assign(&mut self, target: Node<'a>, operator: Option<Binary>, value: ValueId, span: Span) {
        let combined = |this: &mut Self, read: Op| {
            operator.map_or(value, |operator| {
                let old = this.builder.emit(read, target.span());
                this.builder.binary(operator, old, value, span)
            })
        };
        let write = match (target.kind(), self.lookup(Space::Values, self.text(target))) {
            (PATH_EXPR, Some(Binding::Local(variable) | Binding::Value(variable))) => {
                let mut value = combined(self, Op::Load { variable, known: None });
                if self.borrowed.contains(self.text(target)) {
                    value = self.place_for(value, span);
                }
                return self.builder.store(variable, value, span);
            }
            (TUPLE_EXPR | ARRAY_EXPR, _) => {
                for (position, inner) in (0..).zip(target.expressions()) {
                    let key = self.builder.constant(Constant::Integer(position), inner.span());
                    let part = self.builder.emit(Op::ReadElement { object: value, key }, inner.span());
                    with_stack(|| self.assign(inner, None, part, span));
                }
                return;
            }
            (FIELD_EXPR | INDEX_EXPR, _) => {
                let object = self.optional_expression(target.expression(), span);
                let index = target.expressions().nth(1).map(|index| self.expression(index));
                match index.or_else(|| self.position_in(target)) {
                    Some(key) => {
                        Op::WriteElement { object, key, value: combined(self, Op::ReadElement { object, key }) }
                    }
                    None => {
                        let name = self.builder.name(self.name_in(target));
                        Op::WriteField { object, name, value: combined(self, Op::ReadField { object, name }) }
                    }
                }
            }
            _ => {
                let left = self.expression(target);
                let right = operator.map_or(value, |operator| self.builder.binary(operator, left, value, span));
                Op::Binary { operator: Binary::Overwrite, left, right }
            }
        };
        self.builder.emit(write, span);
    }
}
