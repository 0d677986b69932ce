//! What ties a component's markup to its scripts.

use oxc_ast::ast::{ObjectExpression, ObjectPropertyKind, Statement};
use rustc_hash::FxHashSet;

use super::scopes::Space;
use super::{Container, Lowerer, span};
use crate::ir::*;

impl Lowerer<'_> {
    /// The markup is rendered after the scripts have run, and what it prints unescaped becomes an element's HTML.
    pub(super) fn component_statements(&mut self, statements: &[Statement<'_>], raw_html: &[u32]) {
        let is_markup = |statement: &&Statement<'_>| raw_html.binary_search(&span(*statement).start).is_ok();
        let (markup, scripts): (Vec<_>, Vec<_>) = statements.iter().partition(is_markup);
        self.hoist_functions(statements, Container::Module);
        scripts.into_iter().for_each(|statement| self.statement(statement, Container::Module));
        for statement in markup {
            if let Statement::ExpressionStatement(printed) = statement {
                let printed = printed.expression.without_parentheses();
                let (value, element) = (self.expression(printed), self.global("$el", span(printed)));
                self.builder.write_field(element, "innerHTML", value, span(printed));
            }
        }
    }

    /// In a Vue component's options, `this` has the `methods` and the `computed` values wherever it is written.
    pub(super) fn share_component_members(&mut self, literal: &ObjectExpression<'_>, options: ValueId) {
        let (mut receivers, mut members, at) = (vec![options], Vec::new(), span(literal));
        for property in &literal.properties {
            let ObjectPropertyKind::ObjectProperty(property) = property else { continue };
            if let Some(name @ ("methods" | "computed" | "watch")) = property.key.static_name().as_deref() {
                let group = self.builder.read_field(options, name, at);
                receivers.push(group);
                members.extend((name != "watch").then_some(group));
            }
        }
        for &from in &members {
            for &object in receivers.iter().filter(|&&object| object != from) {
                self.builder.emit(Op::Merge { object, from }, at);
            }
        }
    }

    /// The component is its whole file: importers depend on the top level, where the markup is, and
    /// that uses the default export and each name of the scripts that the markup mentions.
    pub(super) fn finish_component(&mut self, text: &str, words: &[Span]) {
        let mut used = FxHashSet::default();
        for &word in words {
            // Svelte writes `$count` for the value of the store `count`.
            let names = [word.of(text), word.of(text).trim_start_matches('$')];
            let variable = names.into_iter().find_map(|name| self.lookup(name, Space::Value));
            if let Some(variable) = variable.filter(|&variable| used.insert(variable)) {
                self.builder.load(variable, word);
            }
        }
        let default = self.builder.name("default");
        let facts = &mut self.builder.facts;
        if let Some(position) = facts.exports.iter().position(|export| export.name == default) {
            let variable = facts.exports.remove(position).variable;
            facts.module_value = Some(variable);
            self.builder.load(variable, Span::default());
        }
    }
}
