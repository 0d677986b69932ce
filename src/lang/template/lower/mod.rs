//! Turns steps into facts. The top level defines the macros. One function renders the template, or two where
//! the caller decides whether it escapes, and one more runs each part.

mod expressions;
mod printing;

use rustc_hash::FxHashMap;

use super::scripts::Hole;
use super::steps::*;
use crate::ir::*;

/// The callees of an include, with escaping and without.
pub(super) const INCLUDE: &str = "include";
pub(super) const INCLUDE_UNESCAPED: &str = "include_unescaped";

struct Lowerer<'a> {
    builder: FileBuilder,
    parsed: &'a Parsed,
    holes: &'a [Hole],
    /// Macros and imports.
    declared: FxHashMap<&'a str, VariableId>,
    context: VariableId,
    /// The variables in scope, innermost last.
    locals: Vec<(&'a str, VariableId)>,
    escapes: bool,
    escapes_by_default: bool,
}

struct OpenBlock {
    head: Label,
    after: Label,
    outer_locals: usize,
}

/// `holes` is absent unless `builder` already has the page's scripts.
pub(super) fn lower(mut builder: FileBuilder, parsed: &Parsed, holes: Option<&[Hole]>) -> FileFacts {
    let after_scripts = holes.map(|_| builder.facts.functions.next_id());
    let escapes_by_default = parsed.output != Output::Configurable { escapes_by_default: false };
    // Macros see the context too, so it belongs to the top level.
    let for_macros = builder.temporary();
    let mut lowerer = Lowerer {
        builder,
        parsed,
        holes: holes.unwrap_or_default(),
        declared: FxHashMap::default(),
        context: for_macros,
        locals: Vec::new(),
        escapes: escapes_by_default,
        escapes_by_default,
    };
    parsed.imports.iter().for_each(|import| lowerer.import(import));
    let macros: Vec<_> = parsed.macros.iter().map(|source| (source, lowerer.declare_macro(source))).collect();
    for (source, variable) in macros {
        lowerer.define_macro(source, variable);
    }
    let parts = parsed.parts.iter().map(|part| lowerer.define_part(part)).collect();
    let mut renderer = |escapes| {
        lowerer.escapes = escapes;
        lowerer.renderer(DefinitionId::TOP_LEVEL, &parsed.steps, (!parsed.macros.is_empty()).then_some(for_macros))
    };
    let renderers = match parsed.output {
        Output::Html => Some([renderer(true); 2]),
        Output::Configurable { .. } => Some([true, false].map(renderer)),
        Output::Static | Output::Sql => None,
    };
    let template = Some(TemplateFacts { after_scripts, renderers, escapes_by_default, parts });
    FileFacts { partial: parsed.partial.clone(), template, ..lowerer.builder.finish() }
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

    fn define_part(&mut self, part: &'a Part) -> (Name, FunctionId) {
        let label = part.name_span.of(&self.builder.facts.text).to_owned();
        let definition = self.builder.define(&label, DefinitionKind::Function, part.span, part.name_span);
        (self.builder.name(&part.name), self.renderer(definition, &part.steps, None))
    }

    fn renderer(&mut self, definition: DefinitionId, steps: &'a [Step], for_macros: Option<VariableId>) -> FunctionId {
        let (function, span) = (self.builder.declare_function(definition, Receiver::None), Span::default());
        self.builder.open_body(function);
        let context = self.parameter(Some("context"), ParameterKind::Positional, span);
        self.context = self.builder.temporary();
        for variable in [self.context].into_iter().chain(for_macros) {
            self.builder.store(variable, context, span);
        }
        self.body(steps, span);
        function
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
        if let Step::Print(value) | Step::Evaluate(value) = step {
            self.fill_holes(value);
        }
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
            Step::Return(value) => {
                let result = self.expression(value);
                self.may_return(result, value.span);
            }
        }
    }

    fn may_return(&mut self, result: ValueId, span: Span) {
        let [leave, stay] = [(); 2].map(|()| self.builder.label());
        self.builder.fork(leave, stay);
        self.builder.enter(leave);
        self.builder.return_value(Some(result), span);
        self.builder.enter(stay);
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

    fn include(&mut self, include: &Include) {
        let span = include.span;
        let is_escaped = self.escapes && !include.is_unescaped;
        let callee = self.global(if is_escaped { INCLUDE } else { INCLUDE_UNESCAPED }, span);
        let template = self.expression(&include.template);
        let (context, context_span) = match &include.contexts[..] {
            [only] => (self.expression(only), only.span),
            sources => {
                let context = self.new_object(span);
                sources.iter().for_each(|source| self.spread(context, source));
                (context, span)
            }
        };
        let arguments = [(template, span), (context, context_span)].map(|(value, span)| Argument {
            kind: ArgumentKind::Positional,
            value,
            span,
        });
        let text = self.emit_call((callee, span), None, &arguments, span);
        if self.parsed.output == Output::Sql {
            self.may_return(text, span);
        }
    }
}
