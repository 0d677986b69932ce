//! Decorators: those that say what kind of member a function is, and those that run.

use ruff_python_ast::{self as ast, Decorator, Expr};
use smallvec::SmallVec;

use super::known::{Known, head, last_name};
use super::{Lowerer, span};
use crate::ir::*;

const IMPLICIT_CLASS_METHODS: [&str; 3] = ["__new__", "__init_subclass__", "__class_getitem__"];

/// What a function in a class body is called on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Bound {
    #[default]
    Instance,
    Class,
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Access {
    #[default]
    Call,
    Get,
    Set,
    Delete,
}

/// What a function's name and decorators say about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub bound: Bound,
    pub access: Access,
    pub is_overload: bool,
    pub is_context_manager: bool,
}

/// A decorator that has been evaluated but not yet applied.
#[derive(Clone, Copy)]
pub(super) struct Evaluated {
    callee: ValueId,
    receiver: Option<ValueId>,
    span: Span,
}

impl Lowerer<'_> {
    pub(super) fn role(&mut self, function: &ast::StmtFunctionDef) -> Role {
        let mut role = Role::default();
        if IMPLICIT_CLASS_METHODS.contains(&function.name.as_str()) {
            role.bound = Bound::Class;
        }
        for Decorator { expression, .. } in &function.decorator_list {
            match (self.known(expression), last_name(head(expression)).unwrap_or_default()) {
                (Some(Known::StaticMethod), _) if role.bound != Bound::Class => role.bound = Bound::Nothing,
                (Some(Known::ClassMethod), _) | (_, "abstractclassmethod") => role.bound = Bound::Class,
                (_, "abstractstaticmethod") => role.bound = Bound::Nothing,
                (Some(Known::Overload), _) => role.is_overload = true,
                (Some(Known::ContextManager), _) => role.is_context_manager = true,
                (_, name) if name.ends_with("classproperty") => (role.bound, role.access) = (Bound::Class, Access::Get),
                (_, name) if name.ends_with("property") => role.access = Access::Get,
                _ => role.access = accessor(expression).unwrap_or(role.access),
            }
        }
        role
    }

    pub(super) fn evaluate_decorators(&mut self, decorators: &[Decorator]) -> SmallVec<[Evaluated; 2]> {
        let mut evaluated = SmallVec::new();
        for Decorator { expression, .. } in decorators {
            let is_declaration = matches!(
                self.known(expression),
                Some(Known::StaticMethod | Known::ClassMethod | Known::Property | Known::Overload)
            );
            if !is_declaration && !self.extends_own_property(expression) {
                evaluated.push(self.evaluate_decorator(expression));
            }
        }
        evaluated
    }

    fn extends_own_property(&mut self, decorator: &Expr) -> bool {
        let property = decorator.as_attribute_expr().filter(|_| accessor(decorator).is_some());
        property
            .and_then(|property| self.variable_of(&property.value))
            .is_some_and(|name| self.methods.contains_key(&name))
    }

    fn evaluate_decorator(&mut self, expression: &Expr) -> Evaluated {
        let (callee, receiver) = self.callee(expression);
        Evaluated { callee, receiver, span: span(expression) }
    }

    /// Returns what the decorated name holds.
    pub(super) fn apply_decorators(
        &mut self,
        decorators: &[Evaluated],
        subject: Decorated,
        definition: ValueId,
        name: Span,
    ) -> ValueId {
        if decorators.is_empty() {
            return definition;
        }
        let result = decorators.iter().rev().fold(definition, |value, &decorator| {
            self.call_decorator(decorator, subject, &[Argument { kind: ArgumentKind::Positional, value, span: name }])
        });
        self.builder.binary(Binary::Decorated, definition, result, name)
    }

    fn call_decorator(&mut self, decorator: Evaluated, subject: Decorated, arguments: &[Argument]) -> ValueId {
        let (Evaluated { callee, receiver, span }, kind) = (decorator, CallKind::Decorator);
        let call = NewCall { kind, callee, callee_span: span, receiver, arguments, type_arguments: &[], span };
        let call = self.builder.call(call);
        self.builder.decorate(subject, call);
        call
    }

    /// Frameworks read the calls in `Annotated[T, Depends(f)]` as others read parameter decorators.
    pub(super) fn decorate_parameter(&mut self, subject: Decorated, annotation: &Expr) {
        for extra in self.annotation_metadata(annotation).iter().filter(|extra| extra.is_call_expr()) {
            let decorator = self.evaluate_decorator(extra);
            self.call_decorator(decorator, subject, &[]);
        }
    }
}

/// `@name.setter` and its like.
fn accessor(decorator: &Expr) -> Option<Access> {
    match decorator.as_attribute_expr()?.attr.as_str() {
        "getter" => Some(Access::Get),
        "setter" => Some(Access::Set),
        "deleter" => Some(Access::Delete),
        _ => None,
    }
}
