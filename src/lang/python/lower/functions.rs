//! `def` and `lambda`.

use ruff_python_ast::{self as ast, Expr, Stmt};
use smallvec::SmallVec;

use super::decorators::{Access, Bound, Role};
use super::known::{Form, Known};
use super::scopes::ScopeKind;
use super::{Dialect, Lowerer, span};
use crate::ir::*;

/// An `@overload` stub that waits for its implementation.
pub(super) struct Overload {
    name: Name,
    signature: Signature,
    /// Where it starts, unless other statements may lie between it and the implementation.
    start: Option<u32>,
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

#[derive(Clone, Copy)]
struct WrittenParameter<'a> {
    parameter: &'a ast::Parameter,
    kind: ParameterKind,
    default: Option<&'a Expr>,
}

/// A function's parameters, with a method's first set apart.
struct WrittenParameters<'a> {
    receiver: Option<&'a ast::Parameter>,
    others: SmallVec<[WrittenParameter<'a>; 6]>,
}

impl<'a> WrittenParameters<'a> {
    fn new(parameters: Option<&'a ast::Parameters>, receiver: Receiver) -> Self {
        let mut written = Self { receiver: None, others: SmallVec::new() };
        let Some(parameters) = parameters else { return written };
        let named = |kind| {
            move |named: &'a ast::ParameterWithDefault| WrittenParameter {
                parameter: &named.parameter,
                kind,
                default: named.default(),
            }
        };
        let rest = |kind| move |parameter| WrittenParameter { parameter, kind, default: None };
        let mut positional = parameters.posonlyargs.iter().chain(&parameters.args);
        if receiver != Receiver::None {
            written.receiver = positional.next().map(|first| &first.parameter);
        }
        written.others.extend(positional.map(named(ParameterKind::Positional)));
        written.others.extend(parameters.vararg.as_deref().map(rest(ParameterKind::Rest)));
        written.others.extend(parameters.kwonlyargs.iter().map(named(ParameterKind::KeywordOnly)));
        written.others.extend(parameters.kwarg.as_deref().map(rest(ParameterKind::KeywordRest)));
        written
    }
}

impl Lowerer<'_> {
    /// Whether the function is an `@overload` stub that a later `def` takes over. The last of a run
    /// stands for them all, unless it is under a condition with the implementation still to come.
    pub(super) fn fold_overload(&mut self, stub: &ast::StmtFunctionDef, next: Option<&Stmt>, is_nested: bool) -> bool {
        if stub.decorator_list.is_empty() {
            return false;
        }
        let role = self.role(stub);
        let is_continued = matches!(next, Some(Stmt::FunctionDef(next)) if next.name.id == stub.name.id);
        if !role.is_overload || !(is_continued || (is_nested && self.dialect == Dialect::Source)) {
            return false;
        }
        let parameters = WrittenParameters::new(Some(&stub.parameters), self.receiver(role.bound));
        let signature = self.with_type_parameters(stub.type_params.as_deref(), |this, declared| {
            let mut signature = this.signature(&parameters, stub.returns.as_deref(), declared);
            signature.result = this.call_result(stub, role, signature.result, false);
            signature
        });
        let name = self.builder.name(&stub.name);
        self.overloads.push(Overload { name, signature, start: Some(span(stub).start) });
        if !is_continued {
            self.overloads.iter_mut().for_each(|overload| overload.start = None);
        }
        true
    }

    pub(super) fn function_statement(&mut self, statement: &ast::StmtFunctionDef) {
        let (role, name_span) = (self.role(statement), span(&statement.name));
        let name = self.builder.name(&statement.name);
        let overloads: Vec<Overload> = self.overloads.extract_if(.., |overload| overload.name == name).collect();
        let start = overloads.iter().find_map(|overload| overload.start).unwrap_or(span(statement).start);
        let function = self.new_function(&statement.name, role.bound, Span::new(start, span(statement).end), name_span);
        let decorators = self.evaluate_decorators(&statement.decorator_list);
        self.signature_and_body(statement, function, role);

        let lowered = &mut self.builder.facts.functions[function];
        lowered.overloads.extend(overloads.into_iter().map(|overload| overload.signature));
        if role.is_overload {
            lowered.overloads.push(lowered.signature.clone());
        }
        let closure = self.builder.emit(Op::Closure(function), name_span);
        let value = self.apply_decorators(&decorators, Decorated::Function(function), closure, name_span);
        self.bind_function(&statement.name, function, role, value, name_span);
    }

    fn signature_and_body(&mut self, statement: &ast::StmtFunctionDef, function: FunctionId, role: Role) {
        let receiver = self.builder.facts.functions[function].receiver;
        let parameters = WrittenParameters::new(Some(&statement.parameters), receiver);
        for (index, written) in (0..).zip(&parameters.others) {
            if let Some(annotation) = written.parameter.annotation() {
                self.decorate_parameter(Decorated::Parameter(function, index), annotation);
            }
        }
        self.with_type_parameters(statement.type_params.as_deref(), |this, declared| {
            let mut signature = this.signature(&parameters, statement.returns.as_deref(), declared);
            if this.dialect == Dialect::Source {
                this.body(function, &parameters, Body::Statements(&statement.body));
            }
            let is_generator = this.builder.facts.functions[function].is_generator;
            signature.result = this.call_result(statement, role, signature.result, is_generator);
            let lowered = &mut this.builder.facts.functions[function];
            (lowered.signature, lowered.is_async) = (signature, statement.is_async);
        });
    }

    /// `name = lambda: ...` is one chunk, just as if it were a `def`.
    pub(super) fn named_lambda(&mut self, name: &ast::ExprName, value: &Expr, statement: Span) -> bool {
        let Expr::Lambda(lambda) = value else { return false };
        let function = self.new_function(&name.id, Bound::Instance, statement, span(name));
        let closure = self.lambda(lambda, function);
        self.bind_function(&name.id, function, Role::default(), closure, statement);
        true
    }

    pub(super) fn anonymous_lambda(&mut self, lambda: &ast::ExprLambda, name: &str) -> ValueId {
        let definition = self.define(name, DefinitionKind::Function, span(lambda), keyword_span(lambda));
        let function = self.builder.declare_function(definition, Receiver::None);
        self.lambda(lambda, function)
    }

    /// A lambda in a class body that is called on instances.
    pub(super) fn method_lambda(&mut self, lambda: &ast::ExprLambda, name: &str) -> FunctionId {
        let function = self.new_function(name, Bound::Instance, span(lambda), keyword_span(lambda));
        self.lambda(lambda, function);
        function
    }

    fn lambda(&mut self, lambda: &ast::ExprLambda, function: FunctionId) -> ValueId {
        let receiver = self.builder.facts.functions[function].receiver;
        let parameters = WrittenParameters::new(lambda.parameters.as_deref(), receiver);
        self.builder.facts.functions[function].signature = self.signature(&parameters, None, Vec::new());
        self.body(function, &parameters, Body::Expression(&lambda.body));
        self.builder.emit(Op::Closure(function), span(lambda))
    }

    fn receiver(&self, bound: Bound) -> Receiver {
        match (self.scope_kind(), bound) {
            (ScopeKind::Class { class, .. }, Bound::Instance) => Receiver::Instance(class),
            (ScopeKind::Class { class, .. }, Bound::Class) => Receiver::Class(class),
            _ => Receiver::None,
        }
    }

    fn new_function(&mut self, name: &str, bound: Bound, extent: Span, name_span: Span) -> FunctionId {
        let is_method = matches!(self.scope_kind(), ScopeKind::Class { .. });
        let kind = if is_method { DefinitionKind::Method } else { DefinitionKind::Function };
        let definition = self.define(name, kind, extent, name_span);
        self.builder.declare_function(definition, self.receiver(bound))
    }

    fn bind_function(&mut self, name: &str, function: FunctionId, role: Role, value: ValueId, at: Span) {
        let variable = self.bind_variable(name, value, at);
        let ScopeKind::Class { class, .. } = self.scope_kind() else {
            let facts = &mut self.builder.facts;
            facts.variables[variable].definition.get_or_insert(facts.functions[function].definition);
            return;
        };
        self.methods.insert(variable, function);
        self.builder.facts.functions[function].is_private = name.starts_with("__") && !name.ends_with("__");
        let kind = match role.access {
            Access::Call => MemberKind::Method(function),
            Access::Get => MemberKind::Getter(function),
            Access::Set => MemberKind::Setter(function),
            Access::Delete => return,
        };
        self.add_member(class, name, kind, role.bound != Bound::Instance);
    }

    fn signature(
        &mut self,
        written: &WrittenParameters<'_>,
        returns: Option<&Expr>,
        mut type_parameters: Vec<VariableId>,
    ) -> Signature {
        let first_type = self.builder.facts.types.next_id();
        let parameters = written.others.iter().map(|&WrittenParameter { parameter, kind, default }| Parameter {
            name: Some(self.builder.name(&parameter.name)),
            kind,
            is_optional: default.is_some(),
            ty: parameter.annotation().map(|annotation| self.annotation(annotation)),
            span: span(&parameter.name),
        });
        let parameters = parameters.collect();
        let result = returns.map(|returns| match written.receiver {
            Some(receiver) if self.stands_for_receiver(returns, receiver) => self.add_type(Type::Receiver),
            _ => self.annotation(returns),
        });
        self.collect_type_variables(first_type, &mut type_parameters);
        if !type_parameters.is_empty() {
            type_parameters.retain(|&variable| !self.is_class_type_parameter(variable));
        }
        Signature { type_parameters, parameters, result }
    }

    /// `def copy(self: T) -> T` and `def make(cls: type[T]) -> T` are older spellings of `Self`.
    fn stands_for_receiver(&mut self, returns: &Expr, receiver: &ast::Parameter) -> bool {
        let Some(declared) = receiver.annotation() else { return false };
        let is_class = self.known_head(declared) == Some(Known::Form(Form::ClassOf));
        let instance = declared.as_subscript_expr().filter(|_| is_class).map_or(declared, |class| &class.slice);
        self.variable_of(returns).is_some_and(|variable| self.variable_of(instance) == Some(variable))
    }

    /// What calling the function gives, where that is not what its annotation says.
    fn call_result(
        &mut self,
        function: &ast::StmtFunctionDef,
        role: Role,
        declared: Option<TypeId>,
        is_generator: bool,
    ) -> Option<TypeId> {
        let (declared, at) = (declared?, span(&function.name));
        Some(match &self.builder.facts.types[declared] {
            Type::Named { arguments, .. } if role.is_context_manager => {
                self.builtin_type("ContextManager", arguments.iter().copied().take(1).collect(), at)
            }
            _ if function.is_async && !is_generator => self.builtin_type("Awaitable", vec![declared], at),
            _ => declared,
        })
    }

    fn body(&mut self, function: FunctionId, parameters: &WrittenParameters<'_>, body: Body<'_>) {
        if self.is_too_deep {
            return;
        }
        self.builder.open_body(function);
        let outer = (std::mem::take(&mut self.loops), self.handled.take());
        self.bind_parameters(function, parameters);
        match body {
            Body::Statements(statements) => {
                self.declare_locals(statements);
                self.scope_body(statements);
            }
            Body::Expression(result) => {
                self.declare_locals_of(result);
                let value = self.expression(result);
                self.builder.return_value(Some(value), span(result));
            }
        }
        self.scopes.pop();
        (self.loops, self.handled) = outer;
        self.builder.close_body();
    }

    /// Opens the function's scope, once the defaults have been read from the one around it.
    fn bind_parameters(&mut self, function: FunctionId, parameters: &WrittenParameters<'_>) {
        let mut values: SmallVec<[ValueId; 6]> = SmallVec::new();
        for (index, written) in (0..).zip(&parameters.others) {
            let at = span(&written.parameter.name);
            let given = self.builder.emit(Op::Parameter(index), at);
            let default = written.default.map(|default| self.expression(default));
            values.push(default.map_or(given, |default| self.builder.binary(Binary::Either, given, default, at)));
        }
        self.push_scope(ScopeKind::Function);
        if let Receiver::Instance(class) | Receiver::Class(class) = self.builder.facts.functions[function].receiver
            && let Some(ast::Parameter { name, .. }) = parameters.receiver
        {
            let value = self.builder.emit(Op::Receiver, span(name));
            let receiver = self.bind_variable(name, value, span(name));
            self.scope().kind = ScopeKind::Method { class, receiver };
        }
        for (written, value) in parameters.others.iter().zip(values) {
            self.bind_variable(&written.parameter.name, value, span(&written.parameter.name));
        }
    }
}

fn keyword_span(lambda: &ast::ExprLambda) -> Span {
    let start = span(lambda).start;
    Span::new(start, start + "lambda".len() as u32)
}
