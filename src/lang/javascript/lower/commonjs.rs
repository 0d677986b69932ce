//! `require`, `exports` and `module.exports`.

use oxc_ast::ast::{self, BindingPattern, Expression, MemberExpression};
use rustc_hash::FxHashMap;

use super::declarations::Container;
use super::naming::{Naming, Role};
use super::scopes::Space;
use super::{Lowerer, literal_string, span};
use crate::ir::*;

/// What compilers wrap a `require` in to make it look like an ES module, and to re-export one.
const INTEROP_HELPERS: [&str; 6] = [
    "__importDefault",
    "__importStar",
    "__toESM",
    "_interopRequireDefault",
    "_interopRequireWildcard",
    "_interopDefault",
];
const REEXPORT_HELPERS: [&str; 2] = ["__exportStar", "__export"];

#[derive(Default)]
pub(super) struct CommonJs {
    /// The file declares a function of that name, so calling it imports nothing.
    pub has_own_require: bool,
    own_module: Option<ImportId>,
    /// The variable behind each `exports.name` that is assigned more than another variable.
    slots: FxHashMap<Name, VariableId>,
}

/// `require("specifier")` or `await import("specifier")`, perhaps with one member read from it.
#[derive(Clone, Copy)]
pub(super) struct Required<'a> {
    pub specifier: &'a str,
    pub member: Option<&'a str>,
    pub span: Span,
}

impl Lowerer<'_> {
    pub(super) fn required<'a>(&self, expression: &Expression<'a>) -> Option<Required<'a>> {
        let expression = expression.get_inner_expression();
        match expression.as_member_expression() {
            Some(member) => self.required_member(member),
            None => self.required_module(expression),
        }
    }

    pub(super) fn required_member<'a>(&self, member: &MemberExpression<'a>) -> Option<Required<'a>> {
        let module = self.required_module(member.object().without_parentheses())?;
        Some(Required { member: Some(member.static_property_name()?), span: span(member), ..module })
    }

    fn required_module<'a>(&self, expression: &Expression<'a>) -> Option<Required<'a>> {
        let specifier = match expression {
            Expression::CallExpression(call) => self.required_by(call)?,
            Expression::AwaitExpression(awaited) => match &awaited.argument {
                Expression::ImportExpression(import) => literal_string(&import.source)?,
                _ => return None,
            },
            _ => return None,
        };
        Some(Required { specifier, member: None, span: span(expression) })
    }

    fn required_by<'a>(&self, call: &ast::CallExpression<'a>) -> Option<&'a str> {
        match call.arguments.first()?.as_expression()? {
            Expression::CallExpression(inner) if INTEROP_HELPERS.contains(&call.callee_name()?) => {
                self.required_by(inner)
            }
            argument if call.callee.is_specific_id("require") && !self.commonjs.has_own_require => {
                literal_string(argument).filter(|specifier| !specifier.is_empty())
            }
            _ => None,
        }
    }

    fn import_required(&mut self, required: Required<'_>, variable: Option<VariableId>) -> ImportId {
        let item = required.member.map_or(ImportItem::Module, |name| self.named_item(name));
        self.add_import(required.specifier, item, variable, required.span)
    }

    pub(super) fn import_value(&mut self, required: Required<'_>) -> ValueId {
        let import = self.import_required(required, None);
        self.builder.emit(Op::Import(import), required.span)
    }

    /// Lowers a call that only imports.
    pub(super) fn commonjs_call(&mut self, call: &ast::CallExpression<'_>) -> Option<ValueId> {
        if let Some(specifier) = self.required_by(call) {
            return Some(self.import_value(Required { specifier, member: None, span: span(call) }));
        }
        if let Some(either) = self.required_by_choice(call) {
            return Some(either);
        }
        let module = self.required_module(call.arguments.first()?.as_expression()?)?;
        REEXPORT_HELPERS.contains(&call.callee_name()?).then(|| {
            let import = self.add_import(module.specifier, ImportItem::ReexportAll, None, module.span);
            self.builder.emit(Op::Import(import), module.span)
        })
    }

    /// `require(test ? "a" : "b")`.
    fn required_by_choice(&mut self, call: &ast::CallExpression<'_>) -> Option<ValueId> {
        let Expression::ConditionalExpression(choice) = call.arguments.first()?.as_expression()? else { return None };
        let specifiers = [literal_string(&choice.consequent)?, literal_string(&choice.alternate)?];
        if !call.callee.is_specific_id("require") || self.commonjs.has_own_require || specifiers.contains(&"") {
            return None;
        }
        self.expression(&choice.test);
        let [one, other] =
            specifiers.map(|specifier| self.import_value(Required { specifier, member: None, span: span(call) }));
        Some(self.builder.binary(Binary::Either, one, other, span(call)))
    }

    /// Makes imports of the variables in `const pattern = require(...)`, if that is what `init` is.
    pub(super) fn bind_required(&mut self, pattern: &BindingPattern<'_>, init: &Expression<'_>) -> bool {
        let Some(required) = self.required(init) else { return false };
        match pattern {
            BindingPattern::ObjectPattern(object)
                if required.member.is_none()
                    && object.rest.is_none()
                    && !object.properties.is_empty()
                    && object.properties.iter().all(|property| !property.computed) =>
            {
                for property in &object.properties {
                    let name = property.key.static_name().unwrap_or_default();
                    self.bind_import(
                        &property.value,
                        Required { member: Some(&name), span: span(property), ..required },
                    );
                }
            }
            _ => self.bind_import(pattern, required),
        }
        true
    }

    fn bind_import(&mut self, pattern: &BindingPattern<'_>, required: Required<'_>) {
        if let BindingPattern::BindingIdentifier(id) = pattern {
            let variable = self.bound_variable(id);
            self.import_required(required, Some(variable));
        } else {
            let value = self.import_value(required);
            self.bind_pattern(pattern, value, span(pattern));
        }
    }

    pub(super) fn is_module_exports(&mut self, member: &MemberExpression<'_>) -> bool {
        self.is_global(member.object(), "module") && member.static_property_name() == Some("exports")
    }

    pub(super) fn is_exports(&mut self, expression: &Expression<'_>) -> bool {
        self.is_global(expression, "exports")
            || expression.as_member_expression().is_some_and(|member| self.is_module_exports(member))
    }

    /// What `exports` and `module.exports` give when they are read.
    pub(super) fn own_module(&mut self, at: Span) -> ValueId {
        let whole = self.builder.facts.definitions[DefinitionId::TOP_LEVEL].span;
        let import = self.commonjs.own_module.unwrap_or_else(|| self.add_import("", ImportItem::Module, None, whole));
        self.commonjs.own_module = Some(import);
        self.builder.emit(Op::Import(import), at)
    }

    pub(super) fn module_value(&mut self) -> VariableId {
        let variable = self.builder.facts.module_value.unwrap_or_else(|| {
            let name = self.builder.name("module.exports");
            self.export_slot(name)
        });
        *self.builder.facts.module_value.insert(variable)
    }

    /// Code that passes `exports` around needs an object to write to.
    pub(super) fn finish_commonjs(&mut self) {
        if self.commonjs.own_module.is_some() && self.builder.facts.module_value.is_none() {
            let end = self.builder.facts.text.len() as u32;
            let (variable, at) = (self.module_value(), Span::new(end, end));
            let object = self.builder.emit(Op::Allocate(Shape::Object), at);
            self.builder.store(variable, object, at);
        }
    }

    /// Lowers `module.exports = ...` and `exports.name = ...`.
    pub(super) fn commonjs_assignment(
        &mut self,
        target: &MemberExpression<'_>,
        assignment: &ast::AssignmentExpression<'_>,
        container: Container,
    ) -> Option<ValueId> {
        let (right, at) = (&assignment.right, span(assignment));
        if self.is_module_exports(target) {
            return Some(self.assign_module_value(right, at));
        }
        if !self.is_exports(target.object()) || target.static_property_name()? == "prototype" {
            return None;
        }
        let naming = Naming { role: Role::Variable, ..self.member_naming(target, at) };
        let is_passed_on = right.is_identifier_reference() || right.is_assignment() || right.is_void();
        if is_passed_on || self.required(right).is_some() || &self.builder.facts.names[naming.name] == "__esModule" {
            let value = self.named_expression(right, |_| naming);
            self.export_value(naming.name, Some(right), value, naming.name_span);
            return Some(value);
        }
        let slot = self.commonjs_slot(naming.name, naming.name_span);
        let value = self.initial_value(slot, right, naming, container);
        let ty = self.documented_type(at.start);
        let value = self.cast(value, ty, at);
        self.builder.store(slot, value, at);
        Some(value)
    }

    pub(super) fn assign_module_value(&mut self, right: &Expression<'_>, at: Span) -> ValueId {
        let variable = self.module_value();
        if let Some(module) = self.required_module(right) {
            let import = self.add_import(module.specifier, ImportItem::ReexportAll, Some(variable), module.span);
            return self.builder.emit(Op::Import(import), module.span);
        }
        let value =
            self.named_expression(right, |this| Naming { role: Role::ModuleValue, ..this.description("default", at) });
        self.builder.store(variable, value, at);
        value
    }

    /// Exports a value that has been lowered from `written`.
    pub(super) fn export_value(&mut self, name: Name, written: Option<&Expression<'_>>, value: ValueId, at: Span) {
        if &self.builder.facts.names[name] == "__esModule" || written.is_some_and(Expression::is_void) {
            return;
        }
        // Exporting the variable itself leads importers to its definition and its type.
        if let Some(Expression::Identifier(id)) = written
            && let Some(variable) = self.lookup(&id.name, Space::Value)
            && self.variable(variable).owner == FunctionId::TOP_LEVEL
        {
            return self.add_export(name, variable, at);
        }
        let slot = self.commonjs_slot(name, at);
        let (function, facts) = (self.builder.current_function(), &mut self.builder.facts);
        if let Op::Import(import) = facts.functions[function].op(value)
            && Some(import) != self.commonjs.own_module
            && facts.imports[import].variable.is_none()
        {
            facts.imports[import].variable = Some(slot);
            return;
        }
        let definition = self.definition_of(value);
        let declared = self.variable(slot);
        declared.definition = declared.definition.or(definition);
        self.builder.store(slot, value, at);
    }

    fn commonjs_slot(&mut self, name: Name, at: Span) -> VariableId {
        self.commonjs.slots.get(&name).copied().unwrap_or_else(|| {
            let slot = self.export_slot(name);
            self.add_export(name, slot, at);
            self.commonjs.slots.insert(name, slot);
            slot
        })
    }
}
