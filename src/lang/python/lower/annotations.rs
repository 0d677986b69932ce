//! Annotations, which become types and are not run as code.

use ruff_python_ast::{self as ast, Expr, Operator};
use ruff_python_parser::parse_string_annotation;

use super::known::{Form, Known};
use super::{Lowerer, span, with_stack};
use crate::ir::*;

/// The parser spends stack on nesting before anything can refuse it.
const MAX_QUOTED_BYTES: u32 = 4096;

impl Lowerer<'_> {
    pub(super) fn annotation(&mut self, expression: &Expr) -> TypeId {
        with_stack(|| match expression {
            Expr::NoneLiteral(_) => self.add_type(Type::Nothing),
            Expr::StringLiteral(quoted) => self.quoted_annotation(quoted),
            Expr::BinOp(union) if union.op == Operator::BitOr => self.union_of(union_members(expression)),
            Expr::Subscript(generic) => self.applied_type(&generic.value, subscript_arguments(generic)),
            _ => self.applied_type(expression, &[]),
        })
    }

    pub(super) fn add_type(&mut self, ty: Type) -> TypeId {
        self.builder.facts.types.push(ty)
    }

    pub(super) fn builtin_type(&mut self, name: &str, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let path = TypePath { root: TypeRoot::Global(self.builder.name(name)), members: Vec::new(), span };
        self.add_type(Type::Named { path, arguments })
    }

    fn annotations<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) -> Vec<TypeId> {
        expressions.into_iter().map(|expression| self.annotation(expression)).collect()
    }

    pub(super) fn union_of<'a>(&mut self, members: impl IntoIterator<Item = &'a Expr>) -> TypeId {
        let members = self.annotations(members);
        if let [only] = members[..] { only } else { self.add_type(Type::AnyOf(members)) }
    }

    fn quoted_annotation(&mut self, quoted: &ast::ExprStringLiteral) -> TypeId {
        let is_usable = |string: &&ast::StringLiteral| {
            let inside = span(*string).of(self.text);
            !string.value.is_empty() && inside.len() as u32 <= MAX_QUOTED_BYTES && inside.contains(&*string.value)
        };
        match quoted.as_single_part_string().filter(is_usable).map(|string| parse_string_annotation(self.text, string))
        {
            Some(Ok(parsed)) => self.annotation(parsed.expr()),
            _ => self.add_type(Type::Any),
        }
    }

    fn applied_type(&mut self, head: &Expr, arguments: &[Expr]) -> TypeId {
        let known = match head {
            Expr::Name(name) => {
                let variable = self.type_variable_named(&name.id);
                self.known_name(&name.id, variable)
            }
            _ => self.known(head),
        };
        if let Some(Known::Form(form)) = known {
            let ty = self.special_form(form, arguments, span(head));
            self.builder.facts.literal_types.extend((form == Form::Literal).then_some(ty));
            return ty;
        }
        let ty = match self.type_path(head) {
            Some(path) => Type::Named { path, arguments: self.annotations(arguments) },
            None => Type::Any,
        };
        self.add_type(ty)
    }

    fn special_form(&mut self, form: Form, arguments: &[Expr], at: Span) -> TypeId {
        let ty = match (form, arguments) {
            (Form::Nothing, _) => Type::Nothing,
            (Form::Receiver, _) => Type::Receiver,
            (Form::Union, [only]) => Type::AnyOf(vec![self.annotation(only), self.add_type(Type::Nothing)]),
            (Form::Union, [_, ..]) => return self.union_of(arguments),
            (Form::ClassOf, [instance]) => Type::ClassOf(self.annotation(instance)),
            (Form::Callable, [parameters, result]) => Type::Callable(self.callable(parameters, result)),
            (Form::Tuple, [] | [_, Expr::EllipsisLiteral(_)]) => {
                let element = self.annotations(arguments.first());
                return self.builtin_type("tuple", element, at);
            }
            (Form::Tuple, _) => Type::Tuple(self.annotations(arguments)),
            (Form::Literal, [Expr::StringLiteral(_), ..]) => return self.builtin_type("str", Vec::new(), at),
            (Form::Annotated | Form::ClassVariable | Form::Qualifier, [inner, ..]) => return self.annotation(inner),
            (Form::Builtin(name), _) => {
                let arguments = self.annotations(arguments);
                return self.builtin_type(name, arguments, at);
            }
            _ => Type::Any,
        };
        self.add_type(ty)
    }

    fn callable(&mut self, parameters: &Expr, result: &Expr) -> Signature {
        let listed = parameters.as_list_expr().map_or(&[][..], |list| &list.elts);
        let parameters = listed.iter().map(|parameter| Parameter {
            name: None,
            kind: ParameterKind::Positional,
            is_optional: false,
            ty: Some(self.annotation(parameter)),
            span: span(parameter),
        });
        let parameters = parameters.collect();
        Signature { type_parameters: Vec::new(), parameters, result: Some(self.annotation(result)) }
    }

    /// A method named `list` or `date` does not hide the type from the annotations after it.
    fn type_variable_named(&mut self, name: &str) -> Option<VariableId> {
        let name = self.builder.name(name);
        self.visible_variables(name).find(|variable| !self.methods.contains_key(variable))
    }

    fn type_path(&mut self, dotted: &Expr) -> Option<TypePath> {
        let (mut first, mut members) = (dotted, Vec::new());
        while let Expr::Attribute(attribute) = first {
            members.push(self.builder.name(&attribute.attr));
            first = &attribute.value;
        }
        members.reverse();
        let name = &first.as_name_expr()?.id;
        let root = match self.type_variable_named(name) {
            Some(variable) => TypeRoot::Variable(variable),
            None => TypeRoot::Global(self.builder.name(name)),
        };
        Some(TypePath { root, members, span: span(dotted) })
    }

    /// The type of the instances of what `isinstance`, `except` or a pattern is given, unless that
    /// is only known at run time.
    pub(super) fn instance_type(&mut self, classes: &Expr) -> Option<TypeId> {
        let members = classes.as_tuple_expr().map_or_else(|| union_members(classes), |tuple| tuple.iter().collect());
        let is_declared = !members.is_empty() && members.iter().all(|member| self.names_a_class(member));
        is_declared.then(|| self.union_of(members))
    }

    fn names_a_class(&mut self, mut dotted: &Expr) -> bool {
        while let Expr::Attribute(attribute) = dotted {
            dotted = &attribute.value;
        }
        let Expr::Name(name) = dotted else { return dotted.is_none_literal_expr() };
        self.lookup(&name.id).is_none_or(|variable| {
            self.module.contains(variable) || self.classes.contains_key(&variable) || self.origins.is_imported(variable)
        })
    }

    /// The extras of `Annotated[T, extra]`.
    pub(super) fn annotation_metadata<'a>(&mut self, annotation: &'a Expr) -> &'a [Expr] {
        match annotation {
            Expr::Subscript(generic) if self.known(&generic.value) == Some(Known::Form(Form::Annotated)) => {
                subscript_arguments(generic).get(1..).unwrap_or_default()
            }
            _ => &[],
        }
    }
}

pub(super) fn subscript_arguments(subscript: &ast::ExprSubscript) -> &[Expr] {
    subscript.slice.as_tuple_expr().map_or(std::slice::from_ref(&subscript.slice), |tuple| &tuple.elts)
}

/// The operands of `a | b | c`, or the expression alone.
pub(super) fn union_members(mut expression: &Expr) -> Vec<&Expr> {
    let mut members = Vec::new();
    while let Expr::BinOp(ast::ExprBinOp { left, op: Operator::BitOr, right, .. }) = expression {
        members.push(&**right);
        expression = left;
    }
    members.push(expression);
    members.reverse();
    members
}
