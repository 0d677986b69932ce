//! `class`.

use ruff_python_ast::{self as ast, Expr};
use smallvec::SmallVec;

use super::annotations::subscript_arguments;
use super::known::Known;
use super::scopes::ScopeKind;
use super::{Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn class_statement(&mut self, statement: &ast::StmtClassDef) {
        let name_span = span(&statement.name);
        let definition = self.define(&statement.name, DefinitionKind::Class, span(statement), name_span);
        let class = self.builder.facts.classes.push(Class { definition: Some(definition), ..Class::default() });
        let decorators = self.evaluate_decorators(&statement.decorator_list);
        let value = self.with_type_parameters(statement.type_params.as_deref(), |this, declared| {
            let bases = this.bases(statement, class, declared);
            let value = this.builder.emit(Op::Class { class, bases }, name_span);
            let record = this.inherited_record(statement);
            this.push_scope(ScopeKind::Class { class, value });
            this.scope_body(&statement.body);
            if let Some(record) = record {
                this.complete_record(statement, class, definition, record);
            }
            this.scopes.pop();
            value
        });
        let value = self.apply_decorators(&decorators, Decorated::Class(class), value, name_span);
        let variable = self.bind(&statement.name, value, name_span);
        self.builder.facts.variables[variable].definition.get_or_insert(definition);
        self.declare_type(variable, TypeMeaning::Class(class));
        self.classes.insert(variable, class);
    }

    /// Returns the bases that are values, and records those that are types.
    fn bases(&mut self, statement: &ast::StmtClassDef, class: ClassId, mut parameters: Vec<VariableId>) -> Run {
        let first_type = self.builder.facts.types.next_id();
        let mut values: SmallVec<[ValueId; 4]> = SmallVec::new();
        for base in statement.bases() {
            match (self.known_head(base), base) {
                (Some(Known::Generic), Expr::Subscript(generic)) => {
                    parameters.extend(subscript_arguments(generic).iter().filter_map(|name| self.variable_of(name)));
                }
                (Some(Known::Generic), _) => {}
                (_, Expr::Subscript(generic)) => {
                    values.push(self.expression(&generic.value));
                    let supertype = self.annotation(base);
                    self.builder.facts.classes[class].supertypes.push(supertype);
                }
                (_, Expr::Starred(several)) => values.push(self.unary(Unary::Element, &several.value, span(base))),
                _ => values.push(self.expression(base)),
            }
        }
        self.collect_type_variables(first_type, &mut parameters);
        self.builder.facts.classes[class].type_parameters = parameters;
        self.evaluate(statement.keywords().iter().map(|keyword| &keyword.value));
        self.builder.operands(&values)
    }

    pub(super) fn is_class_type_parameter(&self, variable: VariableId) -> bool {
        self.scopes.iter().any(|scope| match scope.kind {
            ScopeKind::Class { class, .. } => self.builder.facts.classes[class].type_parameters.contains(&variable),
            _ => false,
        })
    }

    pub(super) fn add_member(&mut self, class: ClassId, name: &str, kind: MemberKind, is_static: bool) {
        let name = self.builder.name(name);
        self.builder.facts.classes[class].members.push(Member { name, kind, is_static });
    }

    /// Lowers `name = property(getter, setter)` where the getter is a function of this class body.
    pub(super) fn assigned_property(&mut self, name: &ast::ExprName, value: &Expr) -> bool {
        let (ScopeKind::Class { class, .. }, Expr::Call(call)) = (self.scope_kind(), value) else { return false };
        if self.known(&call.func) != Some(Known::Property) {
            return false;
        }
        let [getter, setter, deleter, doc] = [("fget", 0), ("fset", 1), ("fdel", 2), ("doc", 3)]
            .map(|(key, at)| call.arguments.find_argument_value(key, at));
        let Some(getter) = getter.and_then(|getter| self.own_method(getter, &name.id)) else { return false };
        self.add_member(class, &name.id, MemberKind::Getter(getter), false);
        match setter.and_then(|setter| self.own_method(setter, &name.id)) {
            Some(setter) => self.add_member(class, &name.id, MemberKind::Setter(setter), false),
            None => self.evaluate(setter),
        }
        self.evaluate(deleter.into_iter().chain(doc));
        let variable = self.declare(&name.id);
        self.methods.insert(variable, getter);
        true
    }

    fn own_method(&mut self, expression: &Expr, name: &str) -> Option<FunctionId> {
        match expression {
            Expr::Lambda(lambda) => Some(self.method_lambda(lambda, name)),
            _ => self.variable_of(expression).and_then(|variable| self.methods.get(&variable).copied()),
        }
    }
}
