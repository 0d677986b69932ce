//! Displays and comprehensions.

use ruff_python_ast::{self as ast, Expr};

use super::scopes::ScopeKind;
use super::{Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn sequence(&mut self, shape: Shape, items: &[Expr], at: Span) -> ValueId {
        let object = self.builder.emit(Op::Allocate(shape), at);
        let mut has_positions = shape == Shape::List;
        for (index, item) in (0..).zip(items) {
            has_positions &= !item.is_starred_expr();
            if has_positions {
                let value = self.expression(item);
                let key = self.builder.constant(Constant::Integer(index), span(item));
                self.builder.emit(Op::WriteElement { object, key, value }, span(item));
            } else {
                self.append(object, item);
            }
        }
        object
    }

    fn append(&mut self, object: ValueId, item: &Expr) {
        let value = match item {
            Expr::Starred(starred) => self.unary(Unary::Element, &starred.value, span(item)),
            _ => self.expression(item),
        };
        self.builder.emit(Op::Append { object, value }, span(item));
    }

    pub(super) fn dictionary(&mut self, dictionary: &ast::ExprDict) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::Map), span(dictionary));
        for item in dictionary {
            self.add_entry(object, item.key.as_ref(), &item.value);
        }
        object
    }

    /// An entry without a key is `**other`.
    fn add_entry(&mut self, object: ValueId, key: Option<&Expr>, value: &Expr) {
        let op = match key {
            Some(key) => {
                Op::WriteElement { object, key: self.expression(key), value: self.expression_bound_to(value, key) }
            }
            None => Op::Merge { object, from: self.expression(value) },
        };
        self.builder.emit(op, span(value));
    }

    pub(super) fn comprehension(
        &mut self,
        shape: Shape,
        key: Option<&Expr>,
        element: &Expr,
        generators: &[ast::Comprehension],
        at: Span,
    ) -> ValueId {
        let object = self.builder.emit(Op::Allocate(shape), at);
        self.for_each_turn(generators, |this, _| match shape {
            Shape::Map => this.add_entry(object, key, element),
            _ => this.append(object, element),
        });
        object
    }

    /// `any(test for ...)` or `all(test for ...)` as the loop that it is, so that the test can guard.
    /// The loop stops at the first test that comes out as `decisive`.
    pub(super) fn quantified(
        &mut self,
        decisive: bool,
        test: &Expr,
        generators: &[ast::Comprehension],
        at: Span,
    ) -> ValueId {
        let (result, [stopped, end]) = (self.builder.temporary(), self.labels());
        self.for_each_turn(generators, |this, next| {
            let (then, otherwise) = if decisive { (stopped, next) } else { (next, stopped) };
            this.condition(test, then, otherwise);
        });
        for (outcome, next) in [(!decisive, stopped), (decisive, end)] {
            let value = self.builder.constant(Constant::Boolean(outcome), at);
            self.builder.store(result, value, at);
            self.builder.goto(end);
            self.builder.enter(next);
        }
        self.builder.load(result, at)
    }

    /// Lowers a comprehension's loops around `turn`, which is given the label of the next turn.
    fn for_each_turn(&mut self, generators: &[ast::Comprehension], turn: impl FnOnce(&mut Self, Label)) {
        // The outermost iterable alone belongs to the enclosing scope.
        let mut outermost = generators.first().map(|generator| self.expression(&generator.iter));
        self.push_scope(ScopeKind::Comprehension);
        generators.iter().for_each(|generator| self.declare_locals_of(&generator.target));
        let end = self.builder.label();
        let mut next = end;
        for generator in generators {
            let iterable = outermost.take().unwrap_or_else(|| self.expression(&generator.iter));
            next = self.start_iteration(&generator.target, iterable, span(&generator.iter), next);
            generator.ifs.iter().for_each(|test| self.require(test, next));
        }
        turn(self, next);
        self.builder.goto(next);
        self.builder.enter(end);
        self.scopes.pop();
    }

    /// Goes on in a loop's body with `target` assigned. Returns the label of the next turn.
    pub(super) fn start_iteration(&mut self, target: &Expr, iterable: ValueId, at: Span, exhausted: Label) -> Label {
        let [head, body] = self.labels();
        self.builder.enter(head);
        self.builder.fork(body, exhausted);
        self.builder.enter(body);
        let element = self.builder.unary(Unary::Element, iterable, at);
        self.assign(target, element, span(target));
        head
    }
}
