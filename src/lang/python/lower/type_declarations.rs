//! Names that stand for types: type variables and aliases.

use ruff_python_ast::{self as ast, Expr, TypeParam};

use super::annotations::union_members;
use super::known::Known;
use super::scopes::ScopeKind;
use super::{Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn declare_type(&mut self, variable: VariableId, meaning: TypeMeaning) {
        if matches!(meaning, TypeMeaning::Parameter { .. }) {
            self.type_variables.insert(variable);
        }
        self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
    }

    /// Runs `inside` in the scope of `[T, U]`, and hands it their variables.
    pub(super) fn with_type_parameters<T>(
        &mut self,
        parameters: Option<&ast::TypeParams>,
        inside: impl FnOnce(&mut Self, Vec<VariableId>) -> T,
    ) -> T {
        let Some(parameters) = parameters else { return inside(self, Vec::new()) };
        self.push_scope(ScopeKind::TypeParameters);
        let variables: Vec<VariableId> = parameters.iter().map(|parameter| self.declare(parameter.name())).collect();
        for (parameter, &variable) in parameters.iter().zip(&variables) {
            let bound = match parameter {
                TypeParam::TypeVar(ast::TypeParamTypeVar { bound: Some(bound), .. }) => match &**bound {
                    Expr::Tuple(constraints) => Some(self.union_of(constraints)),
                    bound => Some(self.annotation(bound)),
                },
                _ => None,
            };
            self.declare_type(variable, TypeMeaning::Parameter { bound });
        }
        let result = inside(self, variables);
        self.scopes.pop();
        result
    }

    /// Adds the type variables that the types from `first` on name, in the order of the source.
    pub(super) fn collect_type_variables(&self, first: TypeId, found: &mut Vec<VariableId>) {
        for ty in &self.builder.facts.types.rows()[first.index()..] {
            if let Type::Named { path: TypePath { root: TypeRoot::Variable(variable), .. }, .. } = ty
                && self.type_variables.contains(variable)
                && !found.contains(variable)
            {
                found.push(*variable);
            }
        }
    }

    pub(super) fn type_alias_statement(&mut self, statement: &ast::StmtTypeAlias) {
        let Expr::Name(name) = &*statement.name else { return };
        let variable = self.declare(&name.id);
        self.module.mark_bound(variable);
        let definition = self.define(&name.id, DefinitionKind::Type, span(statement), span(name));
        self.builder.facts.variables[variable].definition.get_or_insert(definition);
        self.with_type_parameters(statement.type_params.as_deref(), |this, parameters| {
            this.declare_alias(variable, parameters, &statement.value);
            // Frameworks run the calls in it, as they do those of an alias that is assigned.
            if this.annotation_metadata(&statement.value).iter().any(Expr::is_call_expr) {
                let value = this.expression(&statement.value);
                this.builder.store(variable, value, span(statement));
            }
        });
    }

    pub(super) fn declare_alias(&mut self, variable: VariableId, mut parameters: Vec<VariableId>, value: &Expr) {
        let first = self.builder.facts.types.next_id();
        let ty = self.annotation(value);
        self.collect_type_variables(first, &mut parameters);
        let definition = self.builder.facts.variables[variable].definition;
        self.declare_type(variable, TypeMeaning::Alias { definition, parameters, ty });
    }

    /// Recognizes an ordinary assignment that declares a type.
    pub(super) fn declare_assigned_type(&mut self, variable: VariableId, value: &Expr) {
        match value {
            Expr::Call(call) => match (self.known(&call.func), &*call.arguments.args) {
                (Some(Known::TypeVariable), [_, constraints @ ..]) => {
                    let bound = match call.arguments.find_keyword("bound") {
                        Some(bound) => Some(self.annotation(&bound.value)),
                        None => (!constraints.is_empty()).then(|| self.union_of(constraints)),
                    };
                    self.declare_type(variable, TypeMeaning::Parameter { bound });
                }
                (Some(Known::NewType), [_, base]) => self.declare_alias(variable, Vec::new(), base),
                _ => {}
            },
            Expr::Subscript(_) | Expr::BinOp(_) if self.scope_kind() == ScopeKind::Module && self.is_type(value) => {
                self.declare_alias(variable, Vec::new(), value);
            }
            _ => {}
        }
    }

    /// Flags are joined with `|` and maps are subscripted too, so some part must be sure to be a type.
    fn is_type(&mut self, value: &Expr) -> bool {
        union_members(value).into_iter().any(|member| {
            member.is_none_literal_expr()
                || (!member.is_call_expr() && matches!(self.known_head(member), Some(Known::Form(_))))
        })
    }
}
