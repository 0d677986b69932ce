//! Functions, methods, function literals and `return`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::deferred::Deferral;
use super::scopes::Binding;
use super::statements::Breakable;
use super::types::Written;
use super::{Lowerer, MAX_FUNCTION_DEPTH, items, pointee};
use crate::ir::*;
use crate::lang::go::is_exported;
use crate::lang::syntax::Node;

/// What belongs to the function being lowered.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub result_count: usize,
    /// The named results or, once calls are deferred, temporaries for the unnamed ones.
    pub results: SmallVec<[Binding; 2]>,
    /// The depth of scopes in the body's own statements.
    pub depth: usize,
    /// The loops and switches around the current statement, innermost last.
    pub breakables: Vec<Breakable<'a>>,
    /// Each statement label, and whether it has been reached.
    pub labels: FxHashMap<&'a str, (Label, bool)>,
    pub deferral: Option<Deferral>,
    /// Where each goroutine starts, by the variables that it names.
    pub goroutines: FxHashMap<VariableId, Label>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the top level has a frame")
    }

    pub(super) fn function_declaration(&mut self, declaration: Node<'a>) {
        let Some(name) = declaration.field("name") else { return };
        let receiver = items(declaration, "receiver").find(|receiver| receiver.field("type").is_some());
        if let Some((receiver, written)) = receiver.and_then(|receiver| Some((receiver, receiver.field("type")?))) {
            return self.scoped(|this| {
                let (class, owner) = this.receiver_class(written);
                let definition = this.define(name, DefinitionKind::Method, declaration.span());
                this.builder.facts.definitions[definition].qualifier = Some(this.builder.name(owner));
                let method = this.builder.declare_function(definition, Receiver::Instance(class));
                this.builder.facts.functions[method].is_internal = !is_exported(this.text(name));
                this.add_member(class, name, MemberKind::Method(method));
                this.function(method, declaration, receiver.field("name").map(|name| (name, written)));
            });
        }
        let definition = self.define(name, DefinitionKind::Function, declaration.span());
        let function = self.builder.declare_function(definition, Receiver::None);
        self.function(function, declaration, None);
        let closure = self.builder.emit(Op::Closure(function), name.span());
        // `init` has no variable, which makes the top level its user.
        if let Some(Binding { variable, .. }) =
            self.binding_of(name).filter(|_| declaration.field("receiver").is_none())
        {
            self.builder.facts.variables[variable].definition = Some(definition);
            self.builder.store(variable, closure, name.span());
        }
    }

    pub(super) fn function_literal(&mut self, literal: Node<'a>, name: &str) -> ValueId {
        let keyword = literal.child("func").unwrap_or(literal);
        let definition = self.builder.define(name, DefinitionKind::Function, literal.span(), keyword.span());
        self.closure(literal, definition)
    }

    pub(super) fn closure(&mut self, literal: Node<'a>, definition: DefinitionId) -> ValueId {
        let function = self.builder.declare_function(definition, Receiver::None);
        self.function(function, literal, None);
        self.builder.emit(Op::Closure(function), literal.span())
    }

    fn function(&mut self, function: FunctionId, node: Node<'a>, receiver: Option<(Node<'a>, Node<'a>)>) {
        self.is_too_deep |= self.frames.len() > MAX_FUNCTION_DEPTH;
        self.scoped(|this| {
            let type_parameters = this.type_parameters(node);
            let (signature, parameters, results) = this.signature(node);
            this.builder.facts.functions[function].signature = Signature { type_parameters, ..signature };
            let Some(body) = node.field("body").filter(|_| !this.is_too_deep) else { return };
            this.builder.open_body(function);
            this.frames.push(Frame { result_count: results.len(), depth: this.scopes.depth(), ..Frame::default() });
            if let Some((receiver, ty)) = receiver {
                let value = this.builder.emit(Op::Receiver, receiver.span());
                let value = this.passed(receiver, Some(ty), value);
                if pointee(ty).is_none() {
                    this.note_plain_value(value);
                }
                this.initialize(receiver, None, value, receiver.span());
            }
            this.bind_inputs(&parameters, &results);
            this.statements(body);
            let closing = Span::new(body.parts().last().map_or(body.span().end, |it| it.span().start), body.span().end);
            this.finish_frame(closing);
            this.frames.pop();
            this.builder.close_body();
        });
    }

    /// A struct is passed as a copy, which matters once the function assigns one of its fields.
    fn passed(&mut self, name: Node<'a>, ty: Option<Node<'a>>, value: ValueId) -> ValueId {
        let is_copied = self.modified.contains(self.text(name)) && ty.is_some_and(|ty| ty.kind() != "pointer_type");
        if is_copied { self.builder.unary(Unary::Fresh, value, name.span()) } else { value }
    }

    fn bind_inputs(&mut self, parameters: &[Written<'a>], results: &[Written<'a>]) {
        for (index, parameter) in (0..).zip(parameters) {
            let Some(name) = parameter.name else { continue };
            let value = self.builder.emit(Op::Parameter(index), parameter.span);
            let value = self.passed(name, parameter.type_node, value);
            let binding = self.initialize(name, None, value, parameter.span);
            let parameter_type = Some(parameter.ty).filter(|_| !parameter.is_variadic);
            self.note_declaration(binding.variable, parameter_type, value);
            self.scopes.bind(self.text(name), Binding { parameter_type, ..binding });
        }
        for result in results {
            let Some(name) = result.name else { continue };
            let zero = self.zero_value(result.type_node, result.span);
            let binding = self.initialize(name, Some(result.ty), zero, result.span);
            self.frame().results.push(binding);
        }
    }

    pub(super) fn finish_frame(&mut self, closing: Span) {
        // Only broken code jumps to a label that is not there.
        let mut missing: Vec<(&str, Label)> =
            self.frame().labels.iter().filter(|(_, label)| !label.1).map(|(&name, label)| (name, label.0)).collect();
        missing.sort_by_key(|&(name, _)| name);
        missing.into_iter().for_each(|(_, label)| self.builder.enter(label));
        if let Some(deferral) = self.frame().deferral.take() {
            self.run_deferred(deferral, closing);
            self.return_results(closing);
        }
    }

    pub(super) fn return_statement(&mut self, statement: Node<'a>) {
        let span = statement.span();
        let written: SmallVec<[Node<'a>; 2]> = statement.children().flat_map(Node::children).collect();
        let values = match (&*written, self.frame().result_count) {
            ([call], count @ 2..) => self.several_values(*call, count),
            _ => written.iter().map(|&value| self.expression(value)).collect(),
        };
        match self.frame().deferral.as_ref().map(|deferral| deferral.start) {
            Some(start) => {
                for (result, value) in self.frame().results.clone().into_iter().zip(values) {
                    self.assign(result, value, span);
                }
                self.builder.goto(start);
            }
            None if values.is_empty() => self.return_results(span),
            None => self.return_values(&values, span),
        }
    }

    fn return_results(&mut self, span: Span) {
        let results = self.frame().results.clone();
        let values: SmallVec<[ValueId; 2]> = results.iter().map(|it| self.builder.load(it.variable, span)).collect();
        self.return_values(&values, span);
    }

    fn return_values(&mut self, values: &[ValueId], span: Span) {
        if values.len() < 2 {
            return self.builder.return_value(values.first().copied(), span);
        }
        let object = self.builder.emit(Op::Allocate(Shape::List), span);
        for (index, &value) in (0..).zip(values) {
            let key = self.builder.constant(Constant::Integer(index), span);
            self.builder.emit(Op::WriteElement { object, key, value }, span);
        }
        self.builder.return_value(Some(object), span);
    }
}
