//! Turns steps into facts. The top level defines the macros, and two functions render the
//! template, since the caller decides whether it escapes.

use rustc_hash::FxHashMap;

use super::places::Places;
use super::steps::{Entry, Expr, Imported, Include, Kind, Macro, MacroImport, Parsed, Step};
use crate::ir::*;

pub(super) const ESCAPING: FunctionId = FunctionId(1);
pub(super) const NOT_ESCAPING: FunctionId = FunctionId(2);
/// Renderers take the context at different positions. A link skips parameters to line it up.
pub(super) const CONTEXT_POSITION: u32 = 3;
/// The callees of an include, for each of the two functions.
pub(super) const INCLUDE: &str = "include";
pub(super) const INCLUDE_UNESCAPED: &str = "include_unescaped";

struct Lowerer<'a> {
    builder: FileBuilder,
    /// Macros and imports.
    declared: FxHashMap<&'a str, VariableId>,
    context: VariableId,
    /// The variables in scope, innermost last.
    locals: Vec<(&'a str, VariableId)>,
    escapes: bool,
    places: Places,
}

struct OpenBlock {
    head: Label,
    after: Label,
    outer_locals: usize,
}

pub(super) fn lower(text: &str, parsed: Parsed, places: Places) -> FileFacts {
    let mut builder = FileBuilder::new(text);
    let renderers =
        [true, false].map(|escapes| (builder.declare_function(DefinitionId::TOP_LEVEL, Receiver::Dynamic), escapes));
    // Macros see the context too, so it belongs to the top level.
    let for_macros = builder.temporary();
    let mut lowerer = Lowerer {
        builder,
        declared: FxHashMap::default(),
        context: for_macros,
        locals: Vec::new(),
        escapes: true,
        places,
    };
    parsed.imports.iter().for_each(|import| lowerer.import(import));
    let macros: Vec<_> = parsed.macros.iter().map(|source| (source, lowerer.declare_macro(source))).collect();
    for (source, variable) in macros {
        lowerer.define_macro(source, variable);
    }
    for (function, escapes) in renderers {
        lowerer.escapes = escapes;
        lowerer.render(function, &parsed.steps, (!parsed.macros.is_empty()).then_some(for_macros));
    }
    FileFacts { partial: parsed.partial.clone(), ..lowerer.builder.finish() }
}

impl<'a> Lowerer<'a> {
    fn declare(&mut self, name: &'a str) -> VariableId {
        *self.declared.entry(name).or_insert_with(|| self.builder.variable(name, FunctionId::TOP_LEVEL))
    }

    fn import(&mut self, import: &'a MacroImport) {
        let (item, variable) = match &import.item {
            Imported::All => (ImportItem::All, None),
            Imported::Template { alias } => (ImportItem::Module, Some(self.declare(alias))),
            Imported::Macro { name, alias } => (ImportItem::Named(self.builder.name(name)), Some(self.declare(alias))),
        };
        let specifier = self.builder.name(&import.template);
        self.builder.facts.imports.push(Import { specifier, item, variable, span: import.span });
    }

    fn declare_macro(&mut self, source: &'a Macro) -> VariableId {
        let (name, variable) = (self.builder.name(&source.name), self.declare(&source.name));
        let export = Export { name, variable, visibility: Visibility::Incidental, span: source.name_span };
        self.builder.facts.exports.push(export);
        variable
    }

    fn define_macro(&mut self, source: &'a Macro, variable: VariableId) {
        let span = source.name_span;
        let definition = self.builder.define(&source.name, DefinitionKind::Function, source.span, span);
        self.builder.facts.variables[variable].definition = Some(definition);
        let function = self.builder.declare_function(definition, Receiver::None);
        self.builder.open_body(function);
        for name in &source.parameters {
            let value = self.parameter(Some(name), ParameterKind::Positional, span);
            self.bind(name, value, span);
        }
        self.body(&source.steps, span);
        let closure = self.builder.emit(Op::Closure(function), span);
        self.builder.store(variable, closure, span);
    }

    fn render(&mut self, function: FunctionId, steps: &'a [Step], for_macros: Option<VariableId>) {
        let span = Span::default();
        self.builder.open_body(function);
        for _ in 0..CONTEXT_POSITION {
            self.parameter(None, ParameterKind::Positional, span);
        }
        let context = self.parameter(Some("context"), ParameterKind::Positional, span);
        let keywords = self.parameter(Some("variables"), ParameterKind::KeywordRest, span);
        // A response object carries variables for whatever it renders.
        let response = self.builder.emit(Op::Receiver, span);
        let locals = self.builder.read_field(response, "locals", span);
        let object = self.merged(&[locals, context, keywords], span);
        self.context = self.builder.temporary();
        for variable in [self.context].into_iter().chain(for_macros) {
            self.builder.store(variable, object, span);
        }
        self.body(steps, span);
    }

    fn parameter(&mut self, name: Option<&str>, kind: ParameterKind, span: Span) -> ValueId {
        let (name, function) = (name.map(|name| self.builder.name(name)), self.builder.current_function());
        let parameters = &mut self.builder.facts.functions[function].signature.parameters;
        parameters.push(Parameter { name, kind, is_optional: true, ty: None, span });
        let index = parameters.len() as u32 - 1;
        self.builder.emit(Op::Parameter(index), span)
    }

    /// Lowers the steps and ends the function. Blocks need not balance.
    fn body(&mut self, steps: &'a [Step], start: Span) {
        for step in steps {
            if let Step::Assign(name, _) = step
                && self.local(name).is_none()
            {
                let inherited = self.name(name, start);
                self.bind(name, inherited, start);
            }
        }
        let mut blocks = Vec::new();
        steps.iter().for_each(|step| self.step(step, &mut blocks));
        blocks.into_iter().rev().for_each(|block| self.close(block));
        self.locals.clear();
        self.builder.close_body();
    }

    fn step(&mut self, step: &'a Step, blocks: &mut Vec<OpenBlock>) {
        match step {
            Step::Print(value) if !self.escapes => _ = self.print_raw(value, value.span),
            Step::Print(value) | Step::Evaluate(value) => self.print_escaped(value),
            Step::Assign(name, value) => {
                let (variable, assigned) = (self.local(name).expect("bound on entry"), self.expression(value));
                self.builder.store(variable, assigned, value.span);
            }
            Step::Bind(name, value) => {
                let bound = self.expression(value);
                self.bind(name, bound, value.span);
            }
            Step::Open => {
                let [head, inside, after] = [(); 3].map(|()| self.builder.label());
                self.builder.enter(head);
                self.builder.fork(inside, after);
                self.builder.enter(inside);
                blocks.push(OpenBlock { head, after, outer_locals: self.locals.len() });
            }
            Step::Close => blocks.pop().into_iter().for_each(|block| self.close(block)),
            Step::Include(include) => self.include(include),
        }
    }

    fn close(&mut self, block: OpenBlock) {
        self.builder.goto(block.head);
        self.builder.enter(block.after);
        self.locals.truncate(block.outer_locals);
    }

    fn bind(&mut self, name: &'a str, value: ValueId, span: Span) {
        let variable = self.builder.variable(name, self.builder.current_function());
        self.builder.store(variable, value, span);
        self.locals.push((name, variable));
    }

    fn local(&self, name: &str) -> Option<VariableId> {
        self.locals.iter().rfind(|(local, _)| *local == name).map(|&(_, variable)| variable)
    }

    fn variable(&self, name: &str) -> Option<VariableId> {
        self.local(name).or_else(|| self.declared.get(name).copied())
    }

    fn global(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.builder.name(name);
        self.builder.emit(Op::Global(name), span)
    }

    fn name(&mut self, name: &str, span: Span) -> ValueId {
        if let Some(variable) = self.variable(name) {
            return self.builder.load(variable, span);
        }
        let context = self.builder.load(self.context, span);
        let given = self.builder.read_field(context, name, span);
        // A source here would count even if nothing rendered the template without escaping.
        if name != "request" || self.builder.current_function() == NOT_ESCAPING {
            return given;
        }
        // Frameworks offer the request to every template.
        let offered = self.global(name, span);
        self.builder.binary(Binary::Either, given, offered, span)
    }

    fn merged(&mut self, parts: &[ValueId], span: Span) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::Object), span);
        parts.iter().for_each(|&from| _ = self.builder.emit(Op::Merge { object, from }, span));
        object
    }

    /// Gives `object` the fields of `source`. Those that are spelled out replace its own.
    fn spread(&mut self, object: ValueId, source: &Expr) {
        match &source.kind {
            Kind::Map(entries) => {
                for (name, entry) in entries {
                    let Some(name) = name else {
                        self.spread(object, entry);
                        continue;
                    };
                    let value = self.expression(entry);
                    self.builder.write_field(object, name, value, entry.span);
                }
            }
            Kind::Context => {
                let from = self.builder.load(self.context, source.span);
                self.builder.emit(Op::Merge { object, from }, source.span);
                for &(name, variable) in &self.locals {
                    let value = self.builder.load(variable, source.span);
                    self.builder.write_field(object, name, value, source.span);
                }
            }
            _ => {
                let from = self.expression(source);
                self.builder.emit(Op::Merge { object, from }, source.span);
            }
        }
    }

    fn include(&mut self, include: &Include) {
        let span = include.span;
        let is_escaped = self.escapes && !include.is_unescaped;
        let callee = self.global(if is_escaped { INCLUDE } else { INCLUDE_UNESCAPED }, span);
        let (template, context) = (self.expression(&include.template), self.merged(&[], span));
        include.contexts.iter().for_each(|source| self.spread(context, source));
        let arguments = [template, context].map(|value| Argument { kind: ArgumentKind::Positional, value, span });
        self.emit_call((callee, span), None, &arguments, span);
    }

    fn print_raw(&mut self, source: &Expr, span: Span) -> ValueId {
        let (value, page) = (self.expression(source), self.global("page", span));
        self.builder.write_field(page, "unescaped", value, span);
        self.builder.constant(Constant::Null, span)
    }

    fn print_escaped(&mut self, source: &Expr) {
        let (span, value) = (source.span, self.expression(source));
        let place = self.places.get(self.places.partition_point(|place| place.0.end <= span.start));
        let Some(&(_, markup)) = place.filter(|place| place.0.contains(span)) else { return };
        let (filters, page) = (self.global("filters", span), self.global("page", span));
        let escape = self.builder.read_field(filters, "e", span);
        let escaped =
            self.emit_call((escape, span), None, &[Argument { kind: ArgumentKind::Positional, value, span }], span);
        let markup = Constant::String(self.builder.name(markup));
        let parts = [self.builder.constant(markup, span), escaped];
        let parts = self.builder.operands(&parts);
        let text = self.builder.emit(Op::Concat(parts), span);
        self.builder.write_field(page, "escaped", text, span);
    }

    fn expressions(&mut self, sources: &[Expr]) -> Vec<ValueId> {
        sources.iter().map(|source| self.expression(source)).collect()
    }

    fn expression(&mut self, source: &Expr) -> ValueId {
        let span = source.span;
        let op = match &source.kind {
            Kind::Harmless => Op::Constant(Constant::Number),
            Kind::Text(text) => Op::Constant(Constant::String(self.builder.name(text))),
            Kind::Name(name) => return self.name(name, span),
            Kind::Context | Kind::Map(_) => {
                let object = self.merged(&[], span);
                self.spread(object, source);
                return object;
            }
            Kind::Field(object, name) => {
                Op::ReadField { object: self.expression(object), name: self.builder.name(name) }
            }
            Kind::Index(object, index) => Op::ReadElement {
                object: self.expression(object),
                key: self.builder.constant(Constant::Integer(*index), span),
            },
            Kind::Element(value) => Op::Unary { operator: Unary::Element, value: self.expression(value) },
            Kind::Key(value) => Op::Unary { operator: Unary::Key, value: self.expression(value) },
            Kind::Either(choices) => {
                let values = self.expressions(choices).into_iter();
                let any = values.reduce(|left, right| self.builder.binary(Binary::Either, left, right, span));
                return any.unwrap_or_else(|| self.builder.constant(Constant::Null, span));
            }
            Kind::Joined(parts) => {
                let values = self.expressions(parts);
                Op::Concat(self.builder.operands(&values))
            }
            Kind::List(items) => {
                let object = self.builder.emit(Op::Allocate(Shape::List), span);
                self.expressions(items)
                    .into_iter()
                    .for_each(|value| _ = self.builder.emit(Op::Append { object, value }, span));
                return object;
            }
            Kind::Call(callee, arguments) => return self.call(callee, arguments, span),
            Kind::Filter(name) => Op::ReadField { object: self.global("filters", span), name: self.builder.name(name) },
            Kind::Raw(value) => return self.print_raw(value, span),
        };
        self.builder.emit(op, span)
    }

    fn call(&mut self, source: &Expr, entries: &[Entry], span: Span) -> ValueId {
        let (callee, receiver) = match &source.kind {
            Kind::Name(name) if self.variable(name).is_none() => (self.global(name, source.span), None),
            Kind::Field(object, name) => {
                let object = self.expression(object);
                (self.builder.read_field(object, name, source.span), Some(object))
            }
            _ => (self.expression(source), None),
        };
        let argument = |(name, value): &Entry| Argument {
            kind: name.as_ref().map_or(ArgumentKind::Positional, |name| ArgumentKind::Keyword(self.builder.name(name))),
            value: self.expression(value),
            span: value.span,
        };
        let arguments: Vec<Argument> = entries.iter().map(argument).collect();
        self.emit_call((callee, source.span), receiver, &arguments, span)
    }

    fn emit_call(
        &mut self,
        callee: (ValueId, Span),
        receiver: Option<ValueId>,
        arguments: &[Argument],
        span: Span,
    ) -> ValueId {
        let (kind, (callee, callee_span)) = (CallKind::Call, callee);
        self.builder.call(NewCall { kind, callee, callee_span, receiver, arguments, type_arguments: &[], span })
    }
}
