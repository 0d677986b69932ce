//! Assignments and their targets.

use ruff_python_ast::{self as ast, Expr};
use smallvec::SmallVec;

use super::expressions::binary_operator;
use super::known::{Form, Known, last_name};
use super::scopes::ScopeKind;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn assignment(&mut self, statement: &ast::StmtAssign) {
        let (at, Some((last, earlier))) = (span(statement), statement.targets.split_last()) else { return };
        earlier.iter().for_each(|target| self.define_variables(target));
        if earlier.is_empty() {
            return self.single_assignment(last, &statement.value, at);
        }
        self.define_assigned(last, Span::new(span(last).start, at.end));
        let value = self.expression_bound_to(&statement.value, last);
        statement.targets.iter().for_each(|target| self.assign(target, value, at));
    }

    fn single_assignment(&mut self, target: &Expr, value: &Expr, at: Span) {
        if let Expr::Name(name) = target
            && (self.named_lambda(name, value, at) || self.assigned_property(name, value))
        {
            return;
        }
        self.define_assigned(target, at);
        self.note_listed_names(target, value);
        if let (Some(targets), Some(values)) = (plain_items(target), plain_items(value))
            && targets.len() == values.len()
        {
            let values: SmallVec<[ValueId; 4]> =
                values.iter().zip(targets).map(|(value, target)| self.expression_bound_to(value, target)).collect();
            return targets.iter().zip(values).for_each(|(target, value)| self.assign(target, value, at));
        }
        let assigned = self.expression_bound_to(value, target);
        match target {
            Expr::Name(name) => {
                let variable = self.bind(&name.id, assigned, at);
                self.declare_assigned_type(variable, value);
            }
            _ => self.assign(target, assigned, at),
        }
    }

    pub(super) fn annotated_assignment(&mut self, statement: &ast::StmtAnnAssign) {
        let (target, at) = (&*statement.target, span(statement));
        let known = self.known_head(&statement.annotation);
        if let (Some(Known::TypeAlias), Expr::Name(name), Some(value)) = (known, target, &statement.value) {
            self.define_assigned(target, at);
            let assigned = self.expression(value);
            let variable = self.bind(&name.id, assigned, at);
            return self.declare_alias(variable, Vec::new(), value);
        }
        // A bare `Final` leaves the type to be inferred.
        let is_bare = !statement.annotation.is_subscript_expr()
            && matches!(known, Some(Known::Form(Form::Qualifier | Form::ClassVariable)));
        if !is_bare {
            let ty = self.annotation(&statement.annotation);
            self.declare_target_type(target, ty, known == Some(Known::Form(Form::ClassVariable)));
        }
        let metadata = self.annotation_metadata(&statement.annotation);
        match (target, self.scope_kind()) {
            (Expr::Name(name), ScopeKind::Class { class, .. }) => {
                let field = Decorated::Field(class, self.builder.name(&name.id));
                let made = Some(&*statement.annotation).filter(|annotation| annotation.is_call_expr());
                for extra in metadata.iter().chain(made) {
                    let value = self.expression(extra);
                    if extra.is_call_expr() {
                        self.builder.decorate(field, value);
                    }
                }
            }
            _ => self.evaluate(metadata),
        }
        match &statement.value {
            Some(value) => self.single_assignment(target, value, at),
            None => self.define_assigned(target, at),
        }
    }

    fn declare_target_type(&mut self, target: &Expr, ty: TypeId, is_static: bool) {
        let field = match (target, self.scope_kind()) {
            (Expr::Name(name), ScopeKind::Class { class, .. }) => Some((class, name.id.as_str())),
            (Expr::Name(name), _) => {
                let variable = self.declare(&name.id);
                self.builder.facts.variables[variable].ty.get_or_insert(ty);
                None
            }
            (Expr::Attribute(field), _) => self.class_of_receiver(&field.value).map(|class| (class, &*field.attr)),
            _ => None,
        };
        if let Some((class, name)) = field {
            self.add_member(class, name, MemberKind::Field(ty), is_static);
        }
    }

    pub(super) fn augmented_assignment(&mut self, statement: &ast::StmtAugAssign) {
        let (target, at) = (&*statement.target, span(statement));
        self.note_listed_names(target, &statement.value);
        let update = |this: &mut Self, old| {
            let operand = this.expression(&statement.value);
            let updated = this.builder.binary(binary_operator(statement.op), old, operand, at);
            // A list grows in place, which its other names see.
            if statement.op.is_add() && matches!(*statement.value, Expr::List(_) | Expr::ListComp(_)) {
                let value = this.builder.unary(Unary::Element, operand, at);
                this.builder.emit(Op::Append { object: old, value }, at);
            }
            updated
        };
        match target {
            Expr::Attribute(field) => {
                let object = self.expression(&field.value);
                let old = self.builder.read_field(object, &field.attr, span(target));
                let value = update(self, old);
                self.builder.write_field(object, &field.attr, value, at);
            }
            Expr::Subscript(element) => {
                let (object, key) = (self.expression(&element.value), self.key(&element.slice));
                let old = self.builder.emit(Op::ReadElement { object, key }, span(target));
                let value = update(self, old);
                self.builder.emit(Op::WriteElement { object, key, value }, at);
            }
            _ => {
                let old = self.expression(target);
                let value = update(self, old);
                if let Expr::Name(name) = target {
                    self.bind(&name.id, value, at);
                }
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: ValueId, at: Span) {
        match target {
            Expr::Name(name) => _ = self.bind(&name.id, value, at),
            Expr::Attribute(field) => {
                if let Some(class) = self.class_of_receiver(&field.value) {
                    let name = self.builder.name(&field.attr);
                    self.builder.assign_field(class, name, span(target));
                }
                let object = self.expression(&field.value);
                self.builder.write_field(object, &field.attr, value, at);
            }
            Expr::Subscript(element) => {
                let (object, key) = (self.expression(&element.value), self.key(&element.slice));
                let op = match *element.slice {
                    Expr::Slice(_) => Op::Append { object, value: self.builder.unary(Unary::Element, value, at) },
                    _ => Op::WriteElement { object, key, value },
                };
                self.builder.emit(op, at);
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let star = elts.iter().position(Expr::is_starred_expr);
                for (position, item) in elts.iter().enumerate() {
                    let part = self.unpack(value, position, star, span(item));
                    with_stack(|| self.assign(item.as_starred_expr().map_or(item, |rest| &rest.value), part, at));
                }
            }
            // Only a syntax error leaves anything else here.
            _ => self.evaluate([target]),
        }
    }

    /// What the target at `position` takes from `object`, where the one at `star` takes the rest.
    pub(super) fn unpack(&mut self, object: ValueId, position: usize, star: Option<usize>, at: Span) -> ValueId {
        match star {
            Some(star) if position == star => self.builder.unary(Unary::rest(Some(star)), object, at),
            Some(star) if position > star => self.builder.unary(Unary::Element, object, at),
            _ => {
                let key = self.builder.constant(Constant::Integer(position as i32), at);
                self.builder.emit(Op::ReadElement { object, key }, at)
            }
        }
    }

    /// A lambda takes the name of the variable, field or key that it is stored under.
    pub(super) fn expression_bound_to(&mut self, value: &Expr, target: &Expr) -> ValueId {
        let Expr::Lambda(lambda) = value else { return self.expression(value) };
        let key = target.as_subscript_expr().map_or(target, |element| &element.slice).as_string_literal_expr();
        let key = key.map(|key| key.value.to_str()).filter(|key| key.chars().all(|c| c.is_alphanumeric() || c == '_'));
        self.anonymous_lambda(lambda, last_name(target).or(key).unwrap_or("<lambda>"))
    }

    /// Makes a chunk of each top-level variable or field that `target` is the first to assign.
    fn define_assigned(&mut self, target: &Expr, statement: Span) {
        match target {
            Expr::Name(name) => self.define_variable(name, statement),
            _ => self.define_variables(target),
        }
    }

    /// Variables that share a statement cannot each span it, so they span only their names.
    fn define_variables(&mut self, target: &Expr) {
        match target {
            Expr::Name(name) => self.define_variable(name, span(name)),
            Expr::Starred(rest) => with_stack(|| self.define_variables(&rest.value)),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                elts.iter().for_each(|item| with_stack(|| self.define_variables(item)));
            }
            _ => {}
        }
    }

    fn define_variable(&mut self, name: &ast::ExprName, extent: Span) {
        // The runtime reads `__slots__` and its like, so those are part of the class itself.
        if let ScopeKind::Class { class, .. } = self.scope_kind()
            && !(name.id.starts_with("__") && name.id.ends_with("__"))
        {
            let field = self.builder.name(&name.id);
            self.builder.declare_field(class, field, extent, span(name));
        }
        if self.scope_kind() != ScopeKind::Module {
            return;
        }
        let variable = self.declare(&name.id);
        if self.module.is_only_assigned(variable) && self.builder.facts.variables[variable].definition.is_none() {
            let definition = self.define(&name.id, DefinitionKind::Variable, extent, span(name));
            self.builder.facts.variables[variable].definition = Some(definition);
        }
    }
}

/// The items of a tuple or list without a star.
fn plain_items(expression: &Expr) -> Option<&[Expr]> {
    let (Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) = expression else {
        return None;
    };
    (!elts.iter().any(Expr::is_starred_expr)).then_some(elts)
}
