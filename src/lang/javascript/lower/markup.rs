//! What ties a component's markup to its scripts.

use oxc_ast::ast::{Expression, ObjectExpression, ObjectPropertyKind, Statement};
use rustc_hash::FxHashSet;

use super::calls::Callee;
use super::scopes::Space;
use super::{Container, Lowerer, span};
use crate::ir::*;
use crate::lang::javascript::bindings::{Binding, Bound, bindings, camel_case};
use crate::lang::javascript::components::{self, Component};

/// The export that holds what any other component has passed to this one.
const PROPS: &str = "$props";

/// The object literal that describes a Vue component.
pub(super) struct Options {
    object: ValueId,
    has_data: bool,
    /// The names in `computed` and in `methods`.
    computed: Vec<String>,
    methods: Vec<String>,
}

impl Lowerer<'_> {
    /// The markup is rendered after the scripts have run, and what it prints unescaped becomes an element's HTML.
    pub(super) fn component_statements(&mut self, text: &str, statements: &[Statement<'_>], component: &Component) {
        let is_markup = |statement: &&Statement<'_>| component.raw_html.binary_search(&span(*statement).start).is_ok();
        let (markup, scripts): (Vec<_>, Vec<_>) = statements.iter().partition(is_markup);
        self.hoist_functions(statements, Container::Module);
        scripts.into_iter().for_each(|statement| self.statement(statement, Container::Module));
        let (props, mut bindings) = (self.take_props(text), bindings(text).into_iter().peekable());
        self.scoped(|this| {
            for statement in markup {
                let Statement::ExpressionStatement(printed) = statement else { continue };
                let (at, printed) = (span(&printed.expression), printed.expression.without_parentheses());
                while let Some(binding) = bindings.next_if(|binding| binding.path.start < at.start) {
                    this.bind_in_markup(text, &binding, props);
                }
                let words = component.words.iter().filter(|&&word| at.contains(word));
                words.for_each(|&word| this.declare_member(text, word, props));
                let (value, element) = (this.expression(printed), this.global("$el", span(printed)));
                this.builder.write_field(element, "innerHTML", value, span(printed));
            }
            bindings.for_each(|binding| this.bind_in_markup(text, &binding, props));
        });
    }

    /// Makes the variable for the props, and gives it to `defineProps()`, `$props()` and each `export let`.
    fn take_props(&mut self, text: &str) -> VariableId {
        let name = self.builder.name(PROPS);
        let variable = self.export_slot(name);
        let makers = [name, self.builder.name("defineProps")];
        let body = &mut self.builder.facts.functions[FunctionId::TOP_LEVEL];
        for at in body.instructions.ids() {
            if let Op::Call(call) = body.op(at)
                && matches!(body.op(body.calls[call].callee), Op::Global(callee) if makers.contains(&callee))
            {
                body.instructions[at].op = Op::Load { variable, known: None };
            }
        }
        for export in self.builder.facts.exports.clone() {
            if text[..export.span.start as usize].ends_with("export let ") {
                let [object, own] = [variable, export.variable].map(|it| self.builder.load(it, export.span));
                let given = self.builder.emit(Op::ReadField { object, name: export.name }, export.span);
                let value = self.builder.binary(Binary::Either, own, given, export.span);
                self.builder.store(export.variable, value, export.span);
            }
        }
        self.builder.facts.exports.push(Export {
            name,
            variable,
            visibility: Visibility::Private,
            span: Span::default(),
        });
        variable
    }

    fn bind_in_markup(&mut self, text: &str, Binding { target, path }: &Binding, props: VariableId) {
        match target {
            Bound::Item(name) => {
                let items = self.markup_path(text, *path, props);
                let item = self.builder.unary(Unary::Element, items, *path);
                let variable = self.declare(name.of(text), &[Space::Value]);
                self.builder.store(variable, item, *name);
            }
            Bound::Prop { component, name } => {
                let Some(child) = self.lookup(component, Space::Value) else { return };
                let FileFacts { imports, names, .. } = &self.builder.facts;
                let is_component = |import: &Import| components::language_id(&names[import.specifier]).is_some();
                if imports.rows().iter().any(|import| import.variable == Some(child) && is_component(import)) {
                    let (value, child) = (self.markup_path(text, *path, props), self.builder.load(child, *path));
                    let given = self.builder.read_field(child, PROPS, *path);
                    self.builder.write_field(given, name, value, *path);
                }
            }
        }
    }

    fn markup_path(&mut self, text: &str, path: Span, props: VariableId) -> ValueId {
        let mut names = path.of(text).split('.').map(|name| name.trim_end_matches('?'));
        let root = Span::new(path.start, path.start + names.next().unwrap_or_default().len() as u32);
        self.declare_member(text, root, props);
        let value = self.load_name(root.of(text), root);
        names.fold(value, |object, name| self.builder.read_field(object, name, path))
    }

    /// A name that the scripts do not declare may be a prop, or a member of the component's instance.
    fn declare_member(&mut self, text: &str, word: Span, props: VariableId) {
        let name = word.of(text);
        let is_in = |names: &Vec<String>| names.iter().any(|it| it == name);
        let options = self.options.as_ref().map(|it| (it.object, it.has_data, is_in(&it.computed), is_in(&it.methods)));
        let is_global = text[word.end as usize..].starts_with('(') && !options.is_some_and(|it| it.3);
        if is_global || !name.starts_with(char::is_lowercase) || self.lookup(name, Space::Value).is_some() {
            return;
        }
        let (global, given) = (self.global(name, word), self.builder.load(props, word));
        let mut choices = vec![global];
        match options {
            None => choices.push(self.builder.read_field(given, name, word)),
            Some((object, has_data, is_computed, is_method)) => {
                let call_member = |this: &mut Self, name: &str| {
                    let callee = Callee {
                        value: this.builder.read_field(object, name, word),
                        receiver: Some(object),
                        span: word,
                    };
                    this.emit_call(CallKind::Call, callee, &[], &[], word)
                };
                self.builder.emit(Op::Merge { object, from: given }, word);
                if has_data {
                    let from = call_member(self, "data");
                    self.builder.emit(Op::Merge { object, from }, word);
                }
                choices.push(if is_computed {
                    call_member(self, name)
                } else {
                    self.builder.read_field(object, name, word)
                });
                choices.extend((!is_computed && !is_method).then(|| self.assigned_by_methods(name, word)));
            }
        }
        let value = choices.into_iter().fold(None, |left, right| {
            Some(left.map_or(right, |left| self.builder.binary(Binary::Either, left, right, word)))
        });
        let variable = self.declare(name, &[Space::Value]);
        value.into_iter().for_each(|value| self.builder.store(variable, value, word));
    }

    /// What a file's methods leave in `this`, only another method can read.
    fn assigned_by_methods(&mut self, name: &str, at: Span) -> ValueId {
        let function = self.builder.declare_function(DefinitionId::TOP_LEVEL, Receiver::Dynamic);
        self.builder.open_body(function);
        let this = self.builder.emit(Op::Receiver, at);
        let field = self.builder.read_field(this, name, at);
        self.builder.return_value(Some(field), at);
        self.builder.close_body();
        let callee = Callee { value: self.builder.emit(Op::Closure(function), at), receiver: None, span: at };
        self.emit_call(CallKind::Call, callee, &[], &[], at)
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
        let group = |name: &str| entries(literal).find(|entry| entry.0 == name).map(|entry| entry.1);
        let names = |name| match group(name) {
            Some(Expression::ObjectExpression(group)) => entries(group).map(|entry| entry.0).collect(),
            _ => Vec::new(),
        };
        let is_options = ["data", "props", "computed", "methods"].into_iter().any(|name| group(name).is_some());
        let before = self.text[..at.start as usize].trim_end();
        if is_options
            && self.builder.current_function() == FunctionId::TOP_LEVEL
            && ["default", "defineComponent(", "extend("].iter().any(|it| before.ends_with(it))
        {
            let (has_data, computed, methods) = (group("data").is_some(), names("computed"), names("methods"));
            self.options = Some(Options { object: options, has_data, computed, methods });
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
            if let Some(element) = components::element_at(text, word) {
                let name = camel_case(&format!("-{}", element.of(text)));
                if self.lookup(&name, Space::Value).is_none() {
                    let name = self.builder.name(&name);
                    self.builder.facts.free_elements.push((name, element));
                }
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

fn entries<'n, 'a>(literal: &'n ObjectExpression<'a>) -> impl Iterator<Item = (String, &'n Expression<'a>)> {
    literal.properties.iter().filter_map(|property| match property {
        ObjectPropertyKind::ObjectProperty(it) => Some((it.key.static_name()?.into_owned(), &it.value)),
        ObjectPropertyKind::SpreadProperty(_) => None,
    })
}
