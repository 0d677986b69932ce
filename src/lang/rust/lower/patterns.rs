//! Patterns: they bind names and, where they may fail, branch.

use ra_ap_parser::SyntaxKind::*;

use super::items::variant_field;
use super::{Binding, Lowerer, Space, is_capitalized, with_stack};
use crate::ir::*;
use crate::lang::rust::builtins::Builtin;
use crate::lang::rust::tree::Node;

impl<'a> Lowerer<'a> {
    /// Jumps to `otherwise` where the pattern does not match, and goes on where it does.
    pub(super) fn bind_pattern(&mut self, pattern: Node<'a>, value: ValueId, otherwise: Option<Label>) {
        let first_own = self.builder.facts.variables.next_id();
        self.pattern(pattern, value, otherwise, first_own);
    }

    fn may_fail(&mut self, otherwise: Option<Label>) {
        if let Some(otherwise) = otherwise {
            let next = self.builder.label();
            self.builder.fork(next, otherwise);
            self.builder.enter(next);
        }
    }

    /// Variables from `first_own` on belong to this pattern, and its alternatives share them.
    fn pattern(&mut self, pattern: Node<'a>, value: ValueId, otherwise: Option<Label>, first_own: VariableId) {
        let span = pattern.span();
        with_stack(|| match pattern.kind() {
            IDENT_PAT if !is_capitalized(self.name_in(pattern)) => {
                self.bind_name(pattern, value, first_own);
                pattern.patterns().for_each(|inner| self.pattern(inner, value, otherwise, first_own));
            }
            REF_PAT | BOX_PAT | PAREN_PAT | DEREF_PAT => {
                pattern.patterns().for_each(|inner| self.pattern(inner, value, otherwise, first_own));
            }
            WILDCARD_PAT | REST_PAT => {}
            LITERAL_PAT if let Some(otherwise) = otherwise.filter(|_| !pattern.has(MINUS)) => {
                let (expected, next) = (self.optional_expression(pattern.child(LITERAL), span), self.builder.label());
                let is_equal = self.builder.binary(Binary::Equal, value, expected, span);
                self.builder.branch(is_equal, next, otherwise);
                self.builder.enter(next);
            }
            OR_PAT => {
                let matched = self.builder.label();
                for alternative in pattern.patterns() {
                    let next = self.builder.label();
                    self.pattern(alternative, value, Some(next), first_own);
                    self.builder.goto(matched);
                    self.builder.enter(next);
                }
                self.builder.goto(otherwise.unwrap_or(matched));
                self.builder.enter(matched);
            }
            TUPLE_PAT => self.positional(pattern, (value, None), otherwise, first_own),
            SLICE_PAT => {
                self.may_fail(otherwise);
                self.positional(pattern, (value, None), otherwise, first_own);
            }
            TUPLE_STRUCT_PAT | RECORD_PAT => {
                self.may_fail(otherwise);
                self.structure(pattern, value, otherwise, first_own);
            }
            // A constant, or a variant without fields.
            IDENT_PAT
                if let Some(Binding::Value(it) | Binding::Import(it, ..)) =
                    self.lookup(Space::Values, self.name_in(pattern)) =>
            {
                self.builder.load(it, span);
                self.may_fail(otherwise);
            }
            PATH_PAT => {
                self.path_value(&self.path_in(pattern));
                self.may_fail(otherwise);
            }
            _ => self.may_fail(otherwise),
        });
    }

    pub(super) fn bind_name(&mut self, pattern: Node<'a>, mut value: ValueId, first_own: VariableId) -> VariableId {
        let name = self.name_in(pattern);
        let variable = match self.lookup(Space::Values, name) {
            Some(Binding::Local(variable)) if variable >= first_own => variable,
            _ => self.variable(name),
        };
        if pattern.has(MUT_KW) && !pattern.has(REF_KW) && self.borrowed.contains(name) {
            value = self.place_for(value, pattern.span());
        }
        self.bind(Space::Values, name, Binding::Local(variable));
        self.builder.store(variable, value, pattern.span());
        variable
    }

    /// Somewhere for a value to be changed in place. A new collection is such a place already.
    pub(super) fn place_for(&mut self, value: ValueId, span: Span) -> ValueId {
        match self.builder.facts.functions[self.builder.current_function()].op(value) {
            Op::Allocate(_) => value,
            _ => self.builder.unary(Unary::Fresh, value, span),
        }
    }

    fn structure(&mut self, pattern: Node<'a>, value: ValueId, otherwise: Option<Label>, first_own: VariableId) {
        let (path, span) = (self.path_in(pattern), pattern.span());
        let name = path.last().map_or("", |last| last.name);
        let inside = match name {
            "Some" | "Ok" if path.len() == 1 => Some(self.builder.unary(Unary::Await, value, span)),
            "Err" if path.len() == 1 => Some(self.builder.read_field(value, "error", span)),
            _ => (self.builtin_or_extractor(&path) == Some(Builtin::Extractor)).then_some(value),
        };
        if let Some(inside) = inside {
            return pattern.patterns().for_each(|inner| self.pattern(inner, inside, otherwise, first_own));
        }
        let (ty, variant) = self.constructed(&path);
        let object = self.cast(value, ty, span);
        self.positional(pattern, (object, variant), otherwise, first_own);
        for field in pattern.listed(RECORD_PAT_FIELD_LIST, RECORD_PAT_FIELD) {
            let Some(inner) = field.patterns().next() else { continue };
            let name = self.name_in(if field.has(NAME_REF) { field } else { inner });
            let value = match variant {
                Some(variant) => self.builder.read_field(object, &variant_field(variant, name), field.span()),
                None => self.builder.read_field(object, name, field.span()),
            };
            self.pattern(inner, value, otherwise, first_own);
        }
    }

    /// After a `..`, positions are not known.
    fn positional(
        &mut self,
        pattern: Node<'a>,
        (object, variant): (ValueId, Option<&str>),
        otherwise: Option<Label>,
        first_own: VariableId,
    ) {
        let mut is_exact = true;
        for (position, inner) in (0..).zip(pattern.patterns()).filter(|(_, inner)| inner.kind() != WILDCARD_PAT) {
            let is_rest = inner.kind() == REST_PAT || (inner.kind() == IDENT_PAT && inner.has(REST_PAT));
            is_exact &= !is_rest;
            let value = match variant {
                _ if is_rest => self.builder.unary(Unary::Slice, object, inner.span()),
                _ if !is_exact => self.builder.unary(Unary::Element, object, inner.span()),
                Some(variant) => self.builder.read_field(object, &variant_field(variant, position), inner.span()),
                None => {
                    let key = self.builder.constant(Constant::Integer(position), inner.span());
                    self.builder.emit(Op::ReadElement { object, key }, inner.span())
                }
            };
            self.pattern(inner, value, otherwise, first_own);
        }
    }
}
