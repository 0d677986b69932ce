//! `match`, as tests and reads.

use ruff_python_ast::{self as ast, Expr, Identifier, Pattern, Singleton};

use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn match_statement(&mut self, statement: &ast::StmtMatch) {
        let subject = self.expression(&statement.subject);
        let end = self.builder.label();
        for case in &statement.cases {
            let unmatched = self.builder.label();
            self.pattern(&case.pattern, subject, unmatched);
            if let Pattern::MatchClass(pattern) = &case.pattern
                && let Some(variable) = self.narrowable_variable(&statement.subject)
                && let Some(ty) = self.instance_type(&pattern.cls)
            {
                self.builder.narrow(variable, ty, span(pattern));
            }
            if let Some(guard) = &case.guard {
                self.require(guard, unmatched);
            }
            self.block(&case.body);
            self.builder.goto(end);
            self.builder.enter(unmatched);
        }
        self.builder.enter(end);
    }

    /// Goes on where the pattern matches. Returns the subject, with its type if the pattern tells it.
    fn pattern(&mut self, pattern: &Pattern, subject: ValueId, unmatched: Label) -> ValueId {
        with_stack(|| {
            let at = span(pattern);
            match pattern {
                Pattern::MatchValue(literal) => {
                    let expected = self.expression(&literal.value);
                    self.require_equal(subject, expected, at, unmatched);
                }
                Pattern::MatchSingleton(singleton) => {
                    let constant = match singleton.value {
                        Singleton::None => Constant::Null,
                        boolean => Constant::Boolean(boolean == Singleton::True),
                    };
                    let expected = self.builder.constant(constant, at);
                    self.require_equal(subject, expected, at, unmatched);
                }
                Pattern::MatchSequence(sequence) => self.sequence_pattern(&sequence.patterns, subject, unmatched),
                Pattern::MatchMapping(mapping) => self.mapping_pattern(mapping, subject, unmatched),
                Pattern::MatchClass(class) => return self.class_pattern(class, subject, unmatched),
                Pattern::MatchStar(rest) => self.capture(rest.name.as_ref(), subject),
                Pattern::MatchAs(named) => {
                    let value = named.pattern.as_ref().map_or(subject, |inner| self.pattern(inner, subject, unmatched));
                    self.capture(named.name.as_ref(), value);
                }
                Pattern::MatchOr(alternatives) => self.alternatives(&alternatives.patterns, subject, unmatched),
            }
            subject
        })
    }

    fn capture(&mut self, name: Option<&Identifier>, value: ValueId) {
        if let Some(name) = name {
            self.bind(name, value, span(name));
        }
    }

    fn require_equal(&mut self, subject: ValueId, expected: ValueId, at: Span, unmatched: Label) {
        let is_equal = self.builder.binary(Binary::Equal, subject, expected, at);
        self.require_value(is_equal, unmatched);
    }

    /// No value holds whether the subject has the right length or keys.
    fn require_shape(&mut self, unmatched: Label) {
        let fits = self.builder.label();
        self.builder.fork(fits, unmatched);
        self.builder.enter(fits);
    }

    pub(super) fn require_instance(&mut self, value: ValueId, classes: &Expr, unmatched: Label) {
        let class = self.expression(classes);
        let is_instance = self.builder.binary(Binary::InstanceOf, value, class, span(classes));
        self.require_value(is_instance, unmatched);
    }

    pub(super) fn cast_to_instance(&mut self, value: ValueId, classes: &Expr, at: Span) -> ValueId {
        self.instance_type(classes).map_or(value, |ty| self.builder.emit(Op::Cast { value, ty }, at))
    }

    fn alternatives(&mut self, alternatives: &[Pattern], subject: ValueId, unmatched: Label) {
        let matched = self.builder.label();
        for alternative in alternatives {
            let next = self.builder.label();
            self.pattern(alternative, subject, next);
            self.builder.goto(matched);
            self.builder.enter(next);
        }
        self.builder.goto(unmatched);
        self.builder.enter(matched);
    }

    fn sequence_pattern(&mut self, items: &[Pattern], subject: ValueId, unmatched: Label) {
        self.require_shape(unmatched);
        let star = items.iter().position(Pattern::is_match_star);
        for (position, item) in items.iter().enumerate() {
            let part = self.unpack(subject, position, star, span(item));
            self.pattern(item, part, unmatched);
        }
    }

    fn mapping_pattern(&mut self, mapping: &ast::PatternMatchMapping, object: ValueId, unmatched: Label) {
        self.require_shape(unmatched);
        for (key, item) in mapping.keys.iter().zip(&mapping.patterns) {
            let key = self.expression(key);
            let part = self.builder.emit(Op::ReadElement { object, key }, span(item));
            self.pattern(item, part, unmatched);
        }
        self.capture(mapping.rest.as_ref(), object);
    }

    fn class_pattern(&mut self, pattern: &ast::PatternMatchClass, subject: ValueId, unmatched: Label) -> ValueId {
        self.require_instance(subject, &pattern.cls, unmatched);
        let object = self.cast_to_instance(subject, &pattern.cls, span(pattern));
        let variable = self.variable_of(&pattern.cls);
        for (position, item) in pattern.arguments.patterns.iter().enumerate() {
            let part = match variable.and_then(|class| self.record_field(class, position)) {
                Some(name) => self.builder.emit(Op::ReadField { object, name }, span(item)),
                // As in `str(text)`, a built-in class matches the subject itself.
                None if variable.is_none() && pattern.cls.is_name_expr() => object,
                None => self.builder.unary(Unary::Element, object, span(item)),
            };
            self.pattern(item, part, unmatched);
        }
        for keyword in &pattern.arguments.keywords {
            let part = self.builder.read_field(object, &keyword.attr, span(keyword));
            self.pattern(&keyword.pattern, part, unmatched);
        }
        object
    }
}
