//! Assignments, their targets, and destructuring.

use oxc_ast::ast::{self, AssignmentTarget, BindingPattern, Expression, MemberExpression, SimpleAssignmentTarget};

use super::declarations::Container;
use super::expressions::binary_operator;
use super::naming::{Naming, Role};
use super::scopes::Space;
use super::{Lowerer, span, with_stack};
use crate::ir::*;

/// Something that can be read and assigned, with its parts already evaluated.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(VariableId),
    Field {
        object: ValueId,
        name: Name,
    },
    Element {
        object: ValueId,
        key: ValueId,
    },
    /// The local alias `exports`, which importers never see assigned.
    Exports,
}

impl Place {
    pub(super) fn object(self) -> Option<ValueId> {
        match self {
            Self::Field { object, .. } | Self::Element { object, .. } => Some(object),
            Self::Variable(_) | Self::Exports => None,
        }
    }
}

impl Lowerer<'_> {
    /// `container` is what the assignment is a whole statement of, if it is one.
    pub(super) fn assignment(&mut self, assignment: &ast::AssignmentExpression<'_>, container: Container) -> ValueId {
        let (right, at) = (&assignment.right, span(assignment));
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            let value = self.expression(right);
            self.assign(&assignment.left, value, at);
            return value;
        };
        let member = target.as_member_expression();
        if let Some(member) = member.filter(|_| assignment.operator.is_assign())
            && let Some(value) = self.commonjs_assignment(member, assignment, container)
        {
            return value;
        }
        let place = self.place(target);
        if let (Place::Field { name, .. }, Some(Expression::ThisExpression(_))) = (place, member.map(|it| it.object()))
            && let Some(class) = self.this.and_then(|this| this.class)
        {
            self.builder.assign_field(class, name, span(target));
        }
        if let Some(operator) = assignment.operator.to_binary_operator() {
            let (old, operand) = (self.read_place(place, span(target)), self.expression(right));
            let value = self.builder.binary(binary_operator(operator), old, operand, at);
            self.write_place(place, value, at);
            return value;
        }
        let store = |this: &mut Self| {
            let value = this.named_expression(right, |this| this.target_naming(target, at));
            let value = this.with_documented_type(value, member, place, at);
            this.write_place(place, value, at);
            value
        };
        match assignment.operator.to_logical_operator() {
            Some(operator) => {
                let old = self.read_place(place, span(target));
                self.short_circuit(operator, old, store, at)
            }
            None => store(self),
        }
    }

    fn target_naming(&mut self, target: &SimpleAssignmentTarget<'_>, extent: Span) -> Naming {
        match (target, target.as_member_expression()) {
            (_, Some(member)) => self.member_naming(member, extent),
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(id), _) if id.name != "exports" => {
                Naming::new(self.builder.name(&id.name), span(target), extent, Role::Variable)
            }
            _ => self.description("default", extent),
        }
    }

    /// `/** @type {T} */ this.field = ...` declares the field.
    fn with_documented_type(
        &mut self,
        value: ValueId,
        member: Option<&MemberExpression<'_>>,
        place: Place,
        at: Span,
    ) -> ValueId {
        // Before a bracket, the comment is a cast of what the bracket holds.
        let is_cast = at.of(self.text).starts_with('(');
        let Some(ty) = (!is_cast).then(|| self.documented_type(at.start)).flatten() else { return value };
        if let (Place::Field { name, .. }, Some(Expression::ThisExpression(_))) = (place, member.map(|it| it.object()))
            && let Some(this) = self.this
            && let Some(class) = this.class
        {
            self.add_member(class, name, MemberKind::Field(ty), this.is_static);
            return value;
        }
        self.cast(value, Some(ty), at)
    }

    pub(super) fn update(&mut self, update: &ast::UpdateExpression<'_>) -> ValueId {
        let (place, at) = (self.place(&update.argument), span(update));
        let old = self.read_place(place, span(&update.argument));
        let step = if update.operator == ast::UpdateOperator::Increment { -1 } else { 1 };
        // Subtraction gives a number whatever the operand was, as `++` does.
        let step = self.builder.constant(Constant::Integer(step), at);
        let new = self.builder.binary(Binary::Subtract, old, step, at);
        self.write_place(place, new, at);
        if update.prefix { new } else { old }
    }

    fn place(&mut self, target: &SimpleAssignmentTarget<'_>) -> Place {
        let inner = target.get_expression().map(Expression::get_inner_expression);
        let member = target.as_member_expression().or_else(|| inner?.as_member_expression());
        match (target, member, inner) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(id), ..) => self.name_place(id),
            (_, Some(member), _) if self.is_module_exports(member) => Place::Variable(self.module_value()),
            (_, Some(member), _) => match self.global_behind(member) {
                Some(name) => self.global_place(name, span(member)),
                None => self.member_place(member),
            },
            (_, _, Some(Expression::Identifier(id))) => self.name_place(id),
            _ => {
                self.evaluate(inner);
                Place::Variable(self.builder.temporary())
            }
        }
    }

    fn name_place(&mut self, id: &ast::IdentifierReference<'_>) -> Place {
        match self.lookup(&id.name, Space::Value) {
            Some(variable) => Place::Variable(variable),
            None if id.name == "exports" => Place::Exports,
            None => self.global_place(&id.name, span(id)),
        }
    }

    fn global_place(&mut self, text: &str, at: Span) -> Place {
        let name = self.builder.name(text);
        // Assigning these has an effect in the host, and does not replace what they mean.
        if matches!(text, "location" | "onmessage" | "module" | "require") {
            return Place::Field { object: self.global("window", at), name };
        }
        Place::Variable(self.implicit_global(name))
    }

    pub(super) fn member_place(&mut self, member: &MemberExpression<'_>) -> Place {
        let object = self.expression(member.object());
        match member {
            MemberExpression::StaticMemberExpression(it) => {
                Place::Field { object, name: self.builder.name(&it.property.name) }
            }
            MemberExpression::PrivateFieldExpression(it) => Place::Field { object, name: self.private_name(&it.field) },
            MemberExpression::ComputedMemberExpression(it) => match self.constant_key(&it.expression) {
                Some(name) => Place::Field { object, name },
                None => Place::Element { object, key: self.expression(&it.expression) },
            },
        }
    }

    pub(super) fn key_place(&mut self, object: ValueId, key: &ast::PropertyKey<'_>) -> Place {
        match self.static_key(key) {
            Some(name) => Place::Field { object, name },
            None => Place::Element { object, key: self.expression(key.to_expression()) },
        }
    }

    pub(super) fn read_place(&mut self, place: Place, at: Span) -> ValueId {
        match place {
            Place::Variable(variable) => self.builder.load(variable, at),
            Place::Field { object, name } => self.builder.emit(Op::ReadField { object, name }, at),
            Place::Element { object, key } => self.builder.emit(Op::ReadElement { object, key }, at),
            Place::Exports => self.own_module(at),
        }
    }

    pub(super) fn write_place(&mut self, place: Place, value: ValueId, at: Span) {
        match place {
            Place::Variable(variable) => self.builder.store(variable, value, at),
            Place::Field { object, name } => _ = self.builder.emit(Op::WriteField { object, name, value }, at),
            Place::Element { object, key } => _ = self.builder.emit(Op::WriteElement { object, key, value }, at),
            Place::Exports => {}
        }
    }

    /// Assigns the variables of a pattern, which have been declared.
    pub(super) fn bind_pattern(&mut self, pattern: &BindingPattern<'_>, value: ValueId, at: Span) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => {
                let variable = self.bound_variable(id);
                self.builder.store(variable, value, at);
            }
            BindingPattern::AssignmentPattern(defaulted) => {
                let value = self.or_default(value, Some(&defaulted.right), defaulted.left.get_binding_identifier());
                self.bind_pattern(&defaulted.left, value, at);
            }
            BindingPattern::ObjectPattern(object) => with_stack(|| {
                for property in &object.properties {
                    let part = self.property_of(value, &property.key);
                    self.bind_pattern(&property.value, part, span(property));
                }
                if let Some(rest) = &object.rest {
                    let others = self.copy_of(value, object.properties.iter().map(|it| &it.key), span(&**rest));
                    self.bind_pattern(&rest.argument, others, span(&**rest));
                }
            }),
            BindingPattern::ArrayPattern(array) => with_stack(|| {
                for (index, item) in (0..).zip(&array.elements).filter_map(|(index, it)| Some((index, it.as_ref()?))) {
                    let part = self.item_of(value, index, span(item));
                    self.bind_pattern(item, part, span(item));
                }
                if let Some(rest) = &array.rest {
                    let others = self.builder.unary(Unary::rest(Some(array.elements.len())), value, span(&**rest));
                    self.bind_pattern(&rest.argument, others, span(&**rest));
                }
            }),
        }
    }

    pub(super) fn bound_variable(&mut self, id: &ast::BindingIdentifier<'_>) -> VariableId {
        self.lookup(&id.name, Space::Value).unwrap_or_else(|| self.declare(&id.name, &[Space::Value]))
    }

    pub(super) fn assign(&mut self, target: &AssignmentTarget<'_>, value: ValueId, at: Span) {
        with_stack(|| match target {
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                object.properties.iter().for_each(|property| self.assign_property(property, value));
                if let Some(rest) = &object.rest {
                    let others = self.copy_of(value, [], span(&**rest));
                    self.assign(&rest.target, others, at);
                }
            }
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                for (index, item) in (0..).zip(&array.elements).filter_map(|(index, it)| Some((index, it.as_ref()?))) {
                    let part = self.item_of(value, index, span(item));
                    self.assign_or_default(item, part);
                }
                if let Some(rest) = &array.rest {
                    let others = self.builder.unary(Unary::rest(Some(array.elements.len())), value, span(&**rest));
                    self.assign(&rest.target, others, at);
                }
            }
            _ => {
                let place = self.place(target.to_simple_assignment_target());
                self.write_place(place, value, at);
            }
        });
    }

    fn assign_property(&mut self, property: &ast::AssignmentTargetProperty<'_>, object: ValueId) {
        match property {
            ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(shorthand) => {
                let part = self.builder.read_field(object, &shorthand.binding.name, span(&shorthand.binding));
                let part = self.or_default(part, shorthand.init.as_ref(), None);
                let place = self.name_place(&shorthand.binding);
                self.write_place(place, part, span(property));
            }
            ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(renamed) => {
                let part = self.property_of(object, &renamed.name);
                self.assign_or_default(&renamed.binding, part);
            }
        }
    }

    fn assign_or_default(&mut self, target: &ast::AssignmentTargetMaybeDefault<'_>, value: ValueId) {
        match target {
            ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(defaulted) => {
                let value = self.or_default(value, Some(&defaulted.init), None);
                self.assign(&defaulted.binding, value, span(target));
            }
            _ => self.assign(target.to_assignment_target(), value, span(target)),
        }
    }

    pub(super) fn or_default(
        &mut self,
        given: ValueId,
        default: Option<&Expression<'_>>,
        id: Option<&ast::BindingIdentifier<'_>>,
    ) -> ValueId {
        let Some(default) = default else { return given };
        let at = span(default);
        let default =
            self.named_expression(default, |this| this.description(id.map_or("<anonymous>", |it| &it.name), at));
        self.builder.binary(Binary::Either, given, default, at)
    }

    fn property_of(&mut self, object: ValueId, key: &ast::PropertyKey<'_>) -> ValueId {
        let place = self.key_place(object, key);
        self.read_place(place, span(key))
    }

    fn item_of(&mut self, object: ValueId, index: i32, at: Span) -> ValueId {
        let key = self.builder.constant(Constant::Integer(index), at);
        self.builder.emit(Op::ReadElement { object, key }, at)
    }

    /// What `...rest` takes from an object: everything but the keys before it.
    fn copy_of<'n, 'a: 'n>(
        &mut self,
        from: ValueId,
        taken: impl IntoIterator<Item = &'n ast::PropertyKey<'a>>,
        at: Span,
    ) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::Object), at);
        self.builder.emit(Op::Merge { object, from }, at);
        for key in taken {
            if let Some(name) = self.static_key(key) {
                let value = self.null(at);
                self.builder.emit(Op::WriteField { object, name, value }, at);
            }
        }
        object
    }
}
