//! Functions of every form, with their `this` and `arguments`.

use memchr::memmem;
use oxc_ast::ast::{self, ExportDefaultDeclarationKind, Expression, Statement};

use super::calls::Callee;
use super::declarations::{Container, declaration_in};
use super::docs::Doc;
use super::naming::{Naming, Role};
use super::scopes::Space;
use super::signatures::Header;
use super::{Lowerer, MAX_FUNCTION_DEPTH, span, start_of};
use crate::ir::*;

/// What `this` and `super` mean in the code being lowered.
#[derive(Clone, Copy)]
pub(super) struct This {
    function: FunctionId,
    value: ValueId,
    /// How arrow functions reach the value.
    captured: VariableId,
    pub class: Option<ClassId>,
    pub is_static: bool,
}

/// Where the code says `this` and `arguments`. A function must know before its body is lowered,
/// and preparing for one that turns out to be in a string or an inner function is harmless.
pub(super) struct Mentions {
    this: Vec<u32>,
    arguments: Vec<u32>,
}

impl Mentions {
    pub(super) fn new(program: &ast::Program<'_>) -> Self {
        let text = program.source_text.as_bytes();
        let is_word = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let is_in_comment = |at: u32| {
            let next = program.comments.partition_point(|comment| comment.span.end <= at);
            program.comments.get(next).is_some_and(|comment| comment.span.start <= at)
        };
        let find = |word: &str| {
            let is_whole = |&at: &usize| !is_word(at.wrapping_sub(1)) && !is_word(at + word.len());
            let is_member = |&at: &usize| text[..at].ends_with(b".") && !text[..at].ends_with(b"..");
            let found = memmem::find_iter(text, word).filter(is_whole).filter(|at| !is_member(at));
            found.map(|at| at as u32).filter(|&at| !is_in_comment(at)).collect()
        };
        Self { this: find("this"), arguments: find("arguments") }
    }
}

fn has_mention(mentions: &[u32], within: Span) -> bool {
    mentions.get(mentions.partition_point(|&at| at < within.start)).is_some_and(|&at| at < within.end)
}

#[derive(Clone, Copy)]
enum Body<'n, 'a> {
    Statements(&'n ast::FunctionBody<'a>),
    Expression(&'n Expression<'a>),
}

/// A function as written, whichever its form.
#[derive(Clone, Copy)]
pub(super) struct Written<'n, 'a> {
    pub header: Header<'n, 'a>,
    body: Option<Body<'n, 'a>>,
    span: Span,
    is_async: bool,
    is_generator: bool,
    is_arrow: bool,
}

impl<'n, 'a> Written<'n, 'a> {
    pub(super) fn function(function: &'n ast::Function<'a>) -> Self {
        Self {
            header: Header {
                type_parameters: function.type_parameters.as_deref(),
                this: function.this_param.as_deref(),
                parameters: &function.params,
                result: function.return_type.as_deref(),
            },
            body: function.body.as_deref().map(Body::Statements),
            span: span(function),
            is_async: function.r#async,
            is_generator: function.generator,
            is_arrow: false,
        }
    }

    pub(super) fn arrow(arrow: &'n ast::ArrowFunctionExpression<'a>) -> Self {
        let statements = arrow.get_function_body().map(Body::Statements);
        Self {
            header: Header {
                type_parameters: arrow.type_parameters.as_deref(),
                this: None,
                parameters: &arrow.params,
                result: arrow.return_type.as_deref(),
            },
            body: statements.or(arrow.get_expression().map(Body::Expression)),
            span: span(arrow),
            is_async: arrow.r#async,
            is_generator: false,
            is_arrow: true,
        }
    }

    pub(super) fn declaration(header: Header<'n, 'a>) -> Self {
        Self { header, body: None, span: Span::default(), is_async: false, is_generator: false, is_arrow: false }
    }

    pub(super) fn has_body(&self) -> bool {
        self.body.is_some()
    }
}

pub(super) fn says_use_server(directives: &[ast::Directive<'_>]) -> bool {
    directives.iter().any(|directive| directive.directive == "use server")
}

fn function_in<'n, 'a>(statement: &'n Statement<'a>) -> Option<&'n ast::Function<'a>> {
    match (statement, declaration_in(statement)) {
        (_, Some(ast::Declaration::FunctionDeclaration(function))) => Some(function),
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Function declarations hold their values from the start of their block.
    pub(super) fn hoist_functions(&mut self, statements: &[Statement<'_>], container: Container) {
        let is_overload_of = |first: &Statement<'_>, next: &Statement<'_>| {
            function_in(first)
                .is_some_and(|it| it.body.is_none() && function_in(next).is_some_and(|next| next.name() == it.name()))
        };
        for run in statements.chunk_by(is_overload_of) {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let Some(function) = function_in(last).filter(|_| !self.only_describes_global(last)) else { continue };
            let extent = Span::new(span(first).start, span(last).end);
            let naming = match &function.id {
                Some(id) => self.naming_of(id, extent).qualified(container.qualifier()),
                None => self.description("default", extent),
            };
            let lowered = self.plain_function(Written::function(function), naming);
            self.add_overloads(lowered, run.iter().filter_map(function_in).map(Written::function));
            let closure = self.builder.emit(Op::Closure(lowered), naming.name_span);
            let variable = self.declare(function.id.as_ref().map_or("default", |id| &id.name), &[Space::Value]);
            let (definition, ty) = (self.definition_of(closure), self.documented_type(extent.start));
            let declared = self.variable(variable);
            (declared.definition, declared.ty) = (declared.definition.or(definition), ty);
            self.builder.store(variable, closure, naming.name_span);
        }
    }

    /// `run` is every declaration of the function, with the one that was lowered last.
    pub(super) fn add_overloads<'n, 'a: 'n>(
        &mut self,
        function: FunctionId,
        run: impl Iterator<Item = Written<'n, 'a>>,
    ) {
        let mut run = run.peekable();
        let mut overloads = Vec::new();
        while let Some(written) = run.next() {
            if run.peek().is_some() {
                overloads.push(self.scoped(|this| this.signature(written.header, &Doc::default())));
            } else if !written.has_body() && !overloads.is_empty() {
                overloads.push(self.builder.facts.functions[function].signature.clone());
            }
        }
        self.builder.facts.functions[function].overloads = overloads;
    }

    pub(super) fn arrow_function(&mut self, arrow: &ast::ArrowFunctionExpression<'_>) -> ValueId {
        let naming = self.expression_naming(span(arrow), None);
        let function = self.plain_function(Written::arrow(arrow), naming);
        let closure = self.builder.emit(Op::Closure(function), span(arrow));
        let ty = self.documented_type(arrow.span.start);
        self.cast(closure, ty, span(arrow))
    }

    pub(super) fn function_expression(&mut self, written: &ast::Function<'_>) -> ValueId {
        let naming = self.expression_naming(span(written), written.id.as_ref());
        self.scoped(|this| {
            let itself = written.id.as_ref().map(|id| (this.declare(&id.name, &[Space::Value]), span(id)));
            let function = this.plain_function(Written::function(written), naming);
            let closure = this.builder.emit(Op::Closure(function), span(written));
            itself.into_iter().for_each(|(variable, at)| this.builder.store(variable, closure, at));
            closure
        })
    }

    fn plain_function(&mut self, written: Written<'_, '_>, naming: Naming) -> FunctionId {
        let has_receiver = !written.is_arrow && has_mention(&self.mentions.this, written.span);
        self.function(written, naming, if has_receiver { Receiver::Dynamic } else { Receiver::None })
    }

    pub(super) fn function(&mut self, written: Written<'_, '_>, naming: Naming, receiver: Receiver) -> FunctionId {
        let kind = if naming.role == Role::Property { DefinitionKind::Method } else { DefinitionKind::Function };
        let definition = self.define(naming, kind);
        let function = self.builder.declare_function(definition, receiver);
        let doc = self.doc_at(written.span.start).or_else(|| self.doc_at(naming.documented_at)).unwrap_or_default();
        self.scoped(|this| {
            let signature = this.signature(written.header, &doc);
            let lowered = &mut this.builder.facts.functions[function];
            (lowered.signature, lowered.is_async, lowered.is_generator) =
                (signature, written.is_async, written.is_generator);
            let receiver_type = this.receiver_type(written.header, &doc).filter(|_| receiver == Receiver::Dynamic);
            if let Some(body) = written.body {
                this.within(function, |this| this.body(written, body, receiver_type));
            }
        });
        self.mark_server_function(function, written, naming.name_span);
        function
    }

    /// `"use server"` lets clients call a function. Rules see that as a decorator.
    fn mark_server_function(&mut self, function: FunctionId, written: Written<'_, '_>, at: Span) {
        let marker = match written.body {
            Some(Body::Statements(body)) if says_use_server(&body.directives) => "<server-function>",
            _ if self.is_server_module && self.function_depth == 0 => "<server-module>",
            _ => return,
        };
        let marker = Callee { value: self.global(marker, at), receiver: None, span: at };
        let call = self.emit_call(CallKind::Decorator, marker, &[], &[], at);
        self.builder.decorate(Decorated::Function(function), call);
    }

    /// Lowers code into `function`, with a scope of its own.
    pub(super) fn within(&mut self, function: FunctionId, body: impl FnOnce(&mut Self)) {
        self.is_too_deep |= self.function_depth >= MAX_FUNCTION_DEPTH;
        if self.is_too_deep {
            return;
        }
        let (this, jumps) = (self.this, std::mem::take(&mut self.jumps));
        self.function_depth += 1;
        self.builder.open_body(function);
        self.scoped(body);
        self.builder.close_body();
        self.function_depth -= 1;
        (self.this, self.jumps) = (this, jumps);
    }

    fn body(&mut self, written: Written<'_, '_>, body: Body<'_, '_>, receiver_type: Option<TypeId>) {
        self.bind_receiver(receiver_type, start_of(written.span));
        let uses_arguments = !written.is_arrow && has_mention(&self.mentions.arguments, written.span);
        self.bind_parameters(written.header.parameters, uses_arguments);
        match body {
            Body::Statements(body) => {
                self.hoist_variables(&body.statements);
                self.statements(&body.statements, Container::Local);
            }
            Body::Expression(result) => {
                let value = self.expression(result);
                self.builder.return_value(Some(value), span(result));
            }
        }
    }

    pub(super) fn bind_receiver(&mut self, ty: Option<TypeId>, at: Span) {
        let (class, is_static) = match self.builder.facts.functions[self.builder.current_function()].receiver {
            Receiver::None => return,
            Receiver::Dynamic => (None, false),
            Receiver::Instance(class) => (Some(class), false),
            Receiver::Class(class) => (Some(class), true),
        };
        let receiver = self.builder.emit(Op::Receiver, at);
        let receiver = self.cast(receiver, ty, at);
        self.bind_this(receiver, class, is_static, at);
    }

    pub(super) fn bind_this(&mut self, value: ValueId, class: Option<ClassId>, is_static: bool, at: Span) {
        let captured = self.builder.temporary();
        self.builder.store(captured, value, at);
        self.this = Some(This { function: self.builder.current_function(), value, captured, class, is_static });
    }

    pub(super) fn this_value(&mut self, at: Span) -> ValueId {
        match self.this {
            Some(this) if this.function == self.builder.current_function() => this.value,
            Some(this) => self.builder.load(this.captured, at),
            None => self.own_module(at),
        }
    }

    fn bind_parameters(&mut self, parameters: &ast::FormalParameters<'_>, uses_arguments: bool) {
        let rest = parameters.rest.as_ref().map(|rest| &rest.rest.argument);
        let patterns = parameters.items.iter().map(|parameter| &parameter.pattern).chain(rest);
        let mut given = smallvec::SmallVec::<[ValueId; 6]>::new();
        for (index, pattern) in (0..).zip(patterns) {
            self.declare_pattern(pattern);
            given.push(self.builder.emit(Op::Parameter(index), span(pattern)));
        }
        if uses_arguments {
            let (named, rest) = given.split_at(parameters.items.len());
            self.bind_arguments(named, rest.first().copied(), start_of(span(parameters)));
        }
        for (parameter, &given) in parameters.items.iter().zip(&given) {
            let (id, at) = (parameter.pattern.get_binding_identifier(), span(&parameter.pattern));
            let value = self.or_default(given, parameter.initializer.as_deref(), id);
            self.bind_pattern(&parameter.pattern, value, at);
            if let Some(id) = id.filter(|_| parameter.has_modifier()) {
                let instance = self.this_value(at);
                self.builder.write_field(instance, &id.name, value, at);
            }
        }
        rest.zip(given.last()).into_iter().for_each(|(rest, &given)| self.bind_pattern(rest, given, span(rest)));
    }

    /// `arguments` is a list of the parameters, with one added to collect those that have no name.
    fn bind_arguments(&mut self, named: &[ValueId], rest: Option<ValueId>, at: Span) {
        let rest = rest.unwrap_or_else(|| {
            let function = self.builder.current_function();
            let others = Parameter { name: None, kind: ParameterKind::Rest, is_optional: true, ty: None, span: at };
            self.builder.facts.functions[function].signature.parameters.push(others);
            self.builder.emit(Op::Parameter(named.len() as u32), at)
        });
        let mut object = rest;
        if !named.is_empty() {
            object = self.builder.emit(Op::Allocate(Shape::List), at);
            for (index, &value) in (0..).zip(named) {
                let key = self.builder.constant(Constant::Integer(index), at);
                self.builder.emit(Op::WriteElement { object, key, value }, at);
            }
            let value = self.builder.unary(Unary::Element, rest, at);
            self.builder.emit(Op::Append { object, value }, at);
        }
        let variable = self.declare("arguments", &[Space::Value]);
        self.builder.store(variable, object, at);
    }
}
