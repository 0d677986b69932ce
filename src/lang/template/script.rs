//! The JavaScript inside a template: its pieces are joined into one script, which oxc parses.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, BindingPattern, Expression, Statement};
use oxc_span::{GetSpan, SourceType};

use super::steps::*;
use crate::ir::{LineIndex, Span};

/// The function that stands for printing unescaped.
pub(super) const RAW: &str = "$raw";
/// The parser recurses, and code of this size cannot nest deeper than a worker's stack allows.
const MAX_CODE_BYTES: usize = 128 << 10;

pub(super) struct Script<'a> {
    text: &'a str,
    code: String,
    /// Where each piece of the template starts in `code`, and where it came from.
    pieces: Vec<(u32, Span)>,
    parsed: Parsed,
    depth: usize,
}

impl<'a> Script<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, code: String::new(), pieces: vec![(0, Span::default())], parsed: Parsed::default(), depth: 0 }
    }

    /// Adds code that the template does not hold.
    pub(super) fn glue(&mut self, code: &str) -> &mut Self {
        self.code.push_str(code);
        self
    }

    /// Adds a slice of the template.
    pub(super) fn source(&mut self, piece: &'a str) -> &mut Self {
        self.pieces.push((self.code.len() as u32, span_of(piece, self.text)));
        self.glue(piece)
    }

    /// Adds a name that may hold dashes or be a keyword.
    pub(super) fn identifier(&mut self, name: &'a str) {
        self.glue("$");
        self.pieces.push((self.code.len() as u32, span_of(name, self.text)));
        self.glue(&name.replace('-', "_"));
    }

    pub(super) fn call(&mut self, callee: &str, argument: &'a str) {
        let argument = argument.trim().trim_end_matches(';');
        if !argument.is_empty() {
            self.glue(";").glue(callee).glue("(").source(argument).glue("\n);");
        }
    }

    pub(super) fn include(&mut self, path: &'a str) {
        self.glue(";include(`").source(path).glue("`);");
    }

    pub(super) fn parse(mut self) -> Parsed {
        let (allocator, code) = (Allocator::default(), std::mem::take(&mut self.code));
        if code.len() > MAX_CODE_BYTES {
            return Parsed { partial: Some(format!("it holds over {MAX_CODE_BYTES} bytes of code")), ..self.parsed };
        }
        let options = oxc_parser::ParseOptions { allow_return_outside_function: true, ..Default::default() };
        let result = oxc_parser::Parser::new(&allocator, &code, SourceType::mjs()).with_options(options).parse();
        if let Some(error) = result.diagnostics.first().filter(|_| result.panicked) {
            let offset = error.labels.iter().next().map_or(0, |label| label.offset());
            let line = LineIndex::new(self.text).line(self.place(offset));
            self.parsed.partial = Some(format!("syntax error on line {line}: {}", error.message));
        }
        self.statements(&result.program.body);
        self.parsed
    }

    fn place(&self, offset: u32) -> u32 {
        let (start, piece) = self.pieces[self.pieces.partition_point(|&(start, _)| start <= offset) - 1];
        piece.end.min(piece.start + (offset - start))
    }

    /// Glue before a node's first piece counts as that piece's start.
    fn span(&self, node: &impl GetSpan) -> Span {
        let (span, end) = (node.span(), self.place(node.span().end));
        let next = self.pieces.partition_point(|&(start, _)| start <= span.start);
        let is_in_glue = self.place(span.start) == self.pieces[next - 1].1.end;
        let start = self.pieces.get(next).filter(|_| is_in_glue).map_or(self.place(span.start), |piece| piece.1.start);
        Span::new(start.min(end), end)
    }

    fn push(&mut self, step: Step) {
        self.parsed.steps.push(step);
    }

    fn nested<T>(&mut self, convert: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH {
            self.parsed.note_too_deep();
            return None;
        }
        self.depth += 1;
        let converted = convert(self);
        self.depth -= 1;
        Some(converted)
    }

    fn block(&mut self, convert: impl FnOnce(&mut Self)) {
        self.push(Step::Open);
        self.nested(convert);
        self.push(Step::Close);
    }

    fn statements(&mut self, statements: &[Statement<'_>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement<'_>) {
        match statement {
            Statement::ExpressionStatement(statement) => {
                let value = self.expression(&statement.expression);
                self.push(Step::Evaluate(value));
            }
            Statement::VariableDeclaration(declaration) => self.declare(declaration, None),
            Statement::BlockStatement(block) => self.block(|script| script.statements(&block.body)),
            Statement::IfStatement(choice) => {
                for branch in [&choice.consequent].into_iter().chain(&choice.alternate) {
                    self.block(|script| script.statement(branch));
                }
            }
            Statement::ForOfStatement(each) => self.each(&each.left, &each.right, Kind::Element, &each.body),
            Statement::ForInStatement(each) => self.each(&each.left, &each.right, Kind::Key, &each.body),
            Statement::ForStatement(repeat) => self.block(|script| script.statement(&repeat.body)),
            Statement::WhileStatement(repeat) => self.block(|script| script.statement(&repeat.body)),
            Statement::DoWhileStatement(repeat) => self.block(|script| script.statement(&repeat.body)),
            Statement::SwitchStatement(switch) => {
                switch.cases.iter().for_each(|case| self.block(|script| script.statements(&case.consequent)));
            }
            Statement::TryStatement(attempt) => {
                let handler = attempt.handler.as_ref().map(|handler| &handler.body);
                for block in [&attempt.block].into_iter().chain(handler).chain(&attempt.finalizer) {
                    self.block(|script| script.statements(&block.body));
                }
            }
            Statement::FunctionDeclaration(function) => _ = self.define(function),
            _ => {}
        }
    }

    fn each(
        &mut self,
        left: &ast::ForStatementLeft<'_>,
        items: &Expression<'_>,
        part: fn(Box<Expr>) -> Kind,
        body: &Statement<'_>,
    ) {
        let item = self.expression(items).wrap(part);
        self.block(|script| {
            match left {
                ast::ForStatementLeft::VariableDeclaration(declaration) => script.declare(declaration, Some(item)),
                ast::ForStatementLeft::AssignmentTargetIdentifier(name) => {
                    script.push(Step::Bind(name.name.to_string(), item))
                }
                _ => {}
            }
            script.statement(body);
        });
    }

    fn declare(&mut self, declaration: &ast::VariableDeclaration<'_>, given: Option<Expr>) {
        for declarator in &declaration.declarations {
            let value = given.clone().or_else(|| declarator.init.as_ref().map(|value| self.expression(value)));
            let value = value.unwrap_or_else(|| Kind::Harmless.at(self.span(declarator)));
            self.destructure(&declarator.id, value, if declaration.kind.is_var() { Step::Assign } else { Step::Bind });
        }
    }

    fn destructure(&mut self, pattern: &BindingPattern<'_>, value: Expr, step: fn(String, Expr) -> Step) {
        let span = value.span;
        self.nested(|script| match pattern {
            BindingPattern::BindingIdentifier(name) => script.push(step(name.name.to_string(), value)),
            BindingPattern::AssignmentPattern(pattern) => script.destructure(&pattern.left, value, step),
            BindingPattern::ObjectPattern(pattern) => pattern.properties.iter().for_each(|property| {
                let name = property.key.static_name().unwrap_or_default();
                script.destructure(&property.value, value.clone().field(&name, span), step);
            }),
            BindingPattern::ArrayPattern(pattern) => pattern.elements.iter().flatten().for_each(|element| {
                script.destructure(element, value.clone().wrap(Kind::Element), step);
            }),
        });
    }

    fn define(&mut self, function: &ast::Function<'_>) -> Option<()> {
        let (name, body) = (function.id.as_ref()?, function.body.as_ref()?);
        let outer = std::mem::take(&mut self.parsed.steps);
        self.nested(|script| script.statements(&body.statements));
        let steps = std::mem::replace(&mut self.parsed.steps, outer);
        let names = function.params.items.iter().map(|parameter| parameter.pattern.get_identifier_name());
        let parameters = names.map(|name| name.map(|name| name.to_string()).unwrap_or_default()).collect();
        let (span, name_span) = (self.span(function), self.span(name));
        self.parsed.macros.push(Macro { name: macro_name(&name.name), name_span, span, parameters, steps });
        Some(())
    }

    fn expression(&mut self, source: &Expression<'_>) -> Expr {
        let source = source.without_parentheses();
        self.nested(|script| script.kind(source)).unwrap_or(Kind::Harmless).at(self.span(source))
    }

    fn kind(&mut self, source: &Expression<'_>) -> Kind {
        if let Some(member) = source.as_member_expression() {
            return self.member(member);
        }
        match source {
            Expression::Identifier(name) if name.name == "locals" => Kind::Context,
            Expression::Identifier(name) => Kind::Name(macro_name(&name.name)),
            Expression::StringLiteral(text) => Kind::Text(text.value.to_string()),
            Expression::NumericLiteral(number) => Kind::Text(number.value.to_string()),
            Expression::TemplateLiteral(text) => match text.single_quasi() {
                Some(text) => Kind::Text(text.to_string()),
                None => Kind::Joined(text.expressions.iter().map(|part| self.expression(part)).collect()),
            },
            Expression::BinaryExpression(sum) if sum.operator == ast::BinaryOperator::Addition => {
                Kind::Joined(vec![self.expression(&sum.left), self.expression(&sum.right)])
            }
            Expression::LogicalExpression(both) if both.operator.is_and() => self.expression(&both.right).kind,
            Expression::LogicalExpression(any) => {
                Kind::Either(vec![self.expression(&any.left), self.expression(&any.right)])
            }
            Expression::ConditionalExpression(choice) => {
                Kind::Either(vec![self.expression(&choice.consequent), self.expression(&choice.alternate)])
            }
            Expression::AwaitExpression(wait) => self.expression(&wait.argument).kind,
            Expression::ArrayExpression(list) => Kind::List(
                list.elements.iter().filter_map(|item| Some(self.expression(item.as_expression()?))).collect(),
            ),
            Expression::ObjectExpression(object) => {
                Kind::Map(object.properties.iter().map(|it| self.entry(it)).collect())
            }
            Expression::AssignmentExpression(assignment) => self.assign(assignment),
            Expression::CallExpression(call) => self.call_kind(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call_kind(call),
                other => other.as_member_expression().map_or(Kind::Harmless, |member| self.member(member)),
            },
            _ => Kind::Harmless,
        }
    }

    fn member(&mut self, member: &ast::MemberExpression<'_>) -> Kind {
        let (object, span) = (self.expression(member.object()), self.span(member));
        match member {
            ast::MemberExpression::ComputedMemberExpression(it) => {
                object.subscript(&self.expression(&it.expression), span).kind
            }
            _ => match member.static_property_name().unwrap_or_default() {
                "length" => Kind::Harmless,
                name => object.field(name, span).kind,
            },
        }
    }

    fn entry(&mut self, property: &ast::ObjectPropertyKind<'_>) -> Entry {
        match property {
            ast::ObjectPropertyKind::ObjectProperty(property) => {
                (Some(property.key.static_name().unwrap_or_default().into_owned()), self.expression(&property.value))
            }
            ast::ObjectPropertyKind::SpreadProperty(spread) => (None, self.expression(&spread.argument)),
        }
    }

    fn assign(&mut self, assignment: &ast::AssignmentExpression<'_>) -> Kind {
        let (mut value, span) = (self.expression(&assignment.right), self.span(assignment));
        let ast::AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left else { return value.kind };
        let variable = Kind::Name(target.name.to_string());
        if !assignment.operator.is_assign() {
            value = Kind::Joined(vec![variable.clone().at(span), value]).at(span);
        }
        self.push(Step::Assign(target.name.to_string(), value));
        variable
    }

    fn call_kind(&mut self, call: &ast::CallExpression<'_>) -> Kind {
        let (span, callee) = (self.span(call), self.expression(&call.callee));
        let arguments = call.arguments.iter().filter_map(ast::Argument::as_expression);
        if let Kind::Field(items, _) = &callee.kind
            && let Some(results) = arguments.clone().find_map(|callback| self.inline(callback, items))
        {
            return results;
        }
        let mut values: Vec<Expr> = arguments.map(|argument| self.expression(argument)).collect();
        match (call.callee.get_identifier_reference().map(|name| name.name.as_str()), values.len()) {
            (Some(RAW), 1..) => Kind::Raw(Box::new(values.remove(0))),
            (Some("include"), 1..) => {
                let template = std::mem::replace(&mut values[0], Kind::Context.at(span));
                self.push(Step::Include(Include { template, contexts: values, is_unescaped: false, span }));
                Kind::Harmless
            }
            _ => Kind::Call(Box::new(callee), values.into_iter().map(|value| (None, value)).collect()),
        }
    }

    /// Runs a callback on the elements of `items`, as `forEach` and `map` do, and gives its results.
    fn inline(&mut self, callback: &Expression<'_>, items: &Expr) -> Option<Kind> {
        let (parameters, body) = match callback {
            Expression::FunctionExpression(function) => (&function.params, function.body.as_deref()),
            Expression::ArrowFunctionExpression(function) => (&function.params, function.get_function_body()),
            _ => return None,
        };
        let statements = body.map_or(&[][..], |body| &body.statements);
        let result = match (callback, statements.last()) {
            (_, Some(Statement::ReturnStatement(result))) => result.argument.as_ref(),
            (Expression::ArrowFunctionExpression(function), _) => function.get_expression(),
            _ => None,
        };
        let name = format!("results{}", self.parsed.steps.len());
        self.block(|script| {
            for (parameter, part) in parameters.items.iter().zip([Kind::Element, Kind::Key]) {
                script.destructure(&parameter.pattern, items.clone().wrap(part), Step::Bind);
            }
            script.statements(statements);
            if let Some(result) = result.map(|result| script.expression(result)) {
                script.push(Step::Assign(name.clone(), result));
            }
        });
        Some(if result.is_some() { Kind::List(vec![Kind::Name(name).at(items.span)]) } else { items.kind.clone() })
    }
}

/// Undoes the mark of [`Script::identifier`].
fn macro_name(name: &str) -> String {
    name.strip_prefix('$').unwrap_or(name).to_owned()
}
