//! Lowers a JavaScript or TypeScript syntax tree to facts, in one pass.
//!
//! Scopes are resolved here and not by a pass of oxc's, which would cost as much again as parsing
//! and would not see the names in JSDoc comments.

mod assignments;
mod calls;
mod classes;
mod collections;
mod commonjs;
mod conditions;
mod declarations;
mod doc_types;
mod docs;
mod expressions;
mod functions;
mod interfaces;
mod jsx;
mod markup;
mod modules;
mod naming;
mod page;
mod scopes;
mod signatures;
mod statements;
mod types;

use oxc_ast::ast;
use oxc_span::GetSpan;

use super::components::Component;
use crate::ir::*;
use crate::lang::Refusal;
use crate::lang::suppressions::{Layout, with_suppressions};
use declarations::Container;
pub(super) use page::lower_page;

/// Each level lengthens the symbol of everything inside it.
const MAX_FUNCTION_DEPTH: usize = 200;

struct Lowerer<'a> {
    builder: FileBuilder,
    /// What was parsed, which lacks the broken parts of a file with syntax errors.
    text: &'a str,
    is_typescript: bool,
    /// Inside a `.d.ts` file or a `declare` block, where nothing runs.
    is_ambient: bool,
    is_server_module: bool,
    function_depth: usize,
    is_component: bool,
    options: Option<markup::Options>,
    is_too_deep: bool,
    scopes: scopes::Scopes,
    /// Where `break` and `continue` can go in the current function, innermost last.
    jumps: Vec<statements::JumpTarget>,
    this: Option<functions::This>,
    mentions: functions::Mentions,
    /// The name that awaits the function, class or object literal with this span.
    awaited_name: Option<(Span, naming::Naming)>,
    commonjs: commonjs::CommonJs,
    docs: docs::Docs,
    primitives: types::Primitives,
    statement_spans: Vec<Span>,
}

pub(super) fn lower(
    text: &str,
    program: &ast::Program<'_>,
    component: Option<&Component>,
) -> Result<FileFacts, Refusal> {
    let mut lowerer = Lowerer::new(text, program);
    lowerer.is_component = component.is_some();
    lowerer.hoist_variables(&program.body);
    lowerer.declare_lexical(&program.body);
    lowerer.doc_declarations();
    // Rules see the directive as a global that the file uses.
    if let Some(directive) = program.directives.iter().find(|it| it.directive == "use client") {
        lowerer.global("<client-module>", span(directive));
    }
    match component {
        Some(component) => lowerer.component_statements(text, &program.body, component),
        None => lowerer.declared_statements(&program.body, Container::Module),
    }
    if lowerer.is_too_deep {
        return Err(Refusal(format!("functions nest more than {MAX_FUNCTION_DEPTH} deep")));
    }
    lowerer.finish_commonjs();
    component.into_iter().for_each(|component| lowerer.finish_component(text, &component.words));
    lowerer.link_implicit_globals();
    let layout = || {
        let comments = program.comments.iter().map(|comment| Span::new(comment.span.start, comment.span.end));
        let mut layout = Layout { comments: comments.collect(), statements: lowerer.statement_spans };
        if lowerer.is_component {
            super::components::add_markup(text, &mut layout);
        }
        layout
    };
    Ok(with_suppressions(lowerer.builder.finish(), layout))
}

impl<'a> Lowerer<'a> {
    fn new(text: &str, program: &ast::Program<'a>) -> Self {
        let is_typescript = program.source_type.is_typescript();
        Self {
            builder: FileBuilder::new(text),
            text: program.source_text,
            is_typescript,
            is_ambient: program.source_type.is_typescript_definition(),
            is_server_module: functions::says_use_server(&program.directives),
            function_depth: 0,
            is_component: false,
            options: None,
            is_too_deep: false,
            scopes: scopes::Scopes::default(),
            jumps: Vec::new(),
            this: None,
            mentions: functions::Mentions::new(program),
            awaited_name: None,
            commonjs: commonjs::CommonJs::default(),
            // The TypeScript compiler ignores types in comments.
            docs: if is_typescript { docs::Docs::default() } else { docs::Docs::new(program) },
            primitives: types::Primitives::default(),
            statement_spans: Vec::new(),
        }
    }

    fn null(&mut self, span: Span) -> ValueId {
        self.builder.constant(Constant::Null, span)
    }

    fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| self.builder.label())
    }

    fn global(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.builder.name(name);
        self.builder.emit(Op::Global(name), span)
    }

    fn variable(&mut self, variable: VariableId) -> &mut Variable {
        &mut self.builder.facts.variables[variable]
    }
}

fn span(node: &impl GetSpan) -> Span {
    let span = node.span();
    Span::new(span.start, span.end)
}

/// The empty span where `span` starts.
fn start_of(span: Span) -> Span {
    Span::new(span.start, span.start)
}

/// A string, or a template without substitutions.
fn literal_string<'a>(expression: &ast::Expression<'a>) -> Option<&'a str> {
    match expression {
        ast::Expression::StringLiteral(string) => Some(string.value.as_str()),
        ast::Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

/// Wraps each step of a recursion that the source can make arbitrarily deep.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 4 << 20, step)
}
