//! Functions, methods and closures.

use ra_ap_parser::SyntaxKind::*;

use super::{Binding, Frame, Lowerer, MAX_FUNCTION_DEPTH, Space};
use crate::ir::*;
use crate::lang::rust::tree::Node;

/// The methods that change a string in place, which needs a place to change.
const MUTATORS: [&str; 6] = ["push", "push_str", "insert_str", "extend", "write_str", "write_fmt"];

impl<'a> Lowerer<'a> {
    pub(super) fn function(&mut self, item: Node<'a>, definition: DefinitionId) -> FunctionId {
        let takes_self = item.listed(PARAM_LIST, SELF_PARAM).next().is_some();
        let receiver =
            self.owner.filter(|_| takes_self).map_or(Receiver::None, |owner| Receiver::Instance(owner.class));
        let function = self.builder.declare_function(definition, receiver);
        if self.frames.len() == 1 {
            self.find_borrowed(item);
        }
        self.decorate(item, function);
        self.signature_and_body(function, item);
        function
    }

    /// Lowers code that nothing runs where it stands, so that its calls are in the graph all the same.
    pub(super) fn detached(&mut self, definition: Option<DefinitionId>, lower: impl FnOnce(&mut Self)) {
        let around = self.builder.facts.functions[self.builder.current_function()].definition;
        let function = self.builder.declare_function(definition.unwrap_or(around), Receiver::None);
        self.builder.open_body(function);
        self.frames.push(Frame::default());
        lower(self);
        self.frames.pop();
        self.builder.close_body();
    }

    pub(super) fn closure(&mut self, closure: Node<'a>, name: &str) -> (ValueId, DefinitionId) {
        let start = Span::new(closure.span().start, closure.span().start);
        let definition = self.builder.define(name, DefinitionKind::Function, closure.span(), start);
        let function = self.builder.declare_function(definition, Receiver::None);
        self.signature_and_body(function, closure);
        (self.builder.emit(Op::Closure(function), closure.span()), definition)
    }

    fn find_borrowed(&mut self, item: Node<'a>) {
        self.borrowed.clear();
        for node in item.descendants() {
            let changed = match node.kind() {
                REF_EXPR if node.has(MUT_KW) => node.expression(),
                METHOD_CALL_EXPR if MUTATORS.contains(&self.name_in(node)) => node.expression(),
                MACRO_CALL if self.text(node).starts_with("write") => {
                    node.listed(TOKEN_TREE, ARRAY_EXPR).find_map(Node::expression)
                }
                _ => None,
            };
            if let Some(name) = changed.filter(|changed| changed.kind() == PATH_EXPR) {
                self.borrowed.insert(self.text(name));
            }
        }
    }

    fn signature_and_body(&mut self, function: FunctionId, node: Node<'a>) {
        self.is_too_deep |= self.frames.len() > MAX_FUNCTION_DEPTH;
        self.scoped(|this| {
            let signature = this.signature(node);
            this.builder.facts.functions[function].signature = signature;
            let Some(body) = node.expression().filter(|_| !this.is_too_deep) else { return };
            this.builder.open_body(function);
            this.frames.push(Frame::default());
            this.bind_inputs(function, node);
            this.return_from(Some(body), body.span());
            this.frames.pop();
            this.builder.close_body();
        });
    }

    fn signature(&mut self, node: Node<'a>) -> Signature {
        let type_parameters = self.type_parameters(node);
        let parameter = |parameter: Node<'a>| Parameter {
            name: parameter.child(IDENT_PAT).map(|pattern| self.builder.name(self.name_in(pattern))),
            kind: ParameterKind::Positional,
            is_optional: false,
            ty: parameter.ty().map(|ty| self.ty(ty)),
            span: parameter.patterns().next().unwrap_or(parameter).span(),
        };
        let parameters = node.listed(PARAM_LIST, PARAM).map(parameter).collect();
        let is_in_trait = self.owner.is_some_and(|owner| owner.node.kind() == TRAIT) && node.kind() == FN;
        let result =
            node.child(RET_TYPE).and_then(Node::ty).map(|ty| match self.text(ty).trim_start_matches(['&', ' ']) {
                "Self" | "mut Self" if is_in_trait => self.add_type(Type::Receiver),
                _ => self.ty(ty),
            });
        Signature { type_parameters, parameters, result }
    }

    fn bind_inputs(&mut self, function: FunctionId, node: Node<'a>) {
        let is_method = self.builder.facts.functions[function].receiver != Receiver::None;
        if let Some((owner, written)) = self.owner.filter(|_| is_method).zip(node.listed(PARAM_LIST, SELF_PARAM).next())
        {
            let (variable, span) = (self.variable("self"), written.span());
            let value = self.builder.emit(Op::Receiver, span);
            // The type of an `impl` has the bounds of its parameters, which the struct alone lacks.
            self.builder.facts.variables[variable].ty = Some(owner.ty).filter(|_| owner.node.kind() == IMPL);
            self.builder.store(variable, value, span);
            self.bind(Space::Values, "self", Binding::Local(variable));
        }
        for (index, parameter) in (0..).zip(node.listed(PARAM_LIST, PARAM)) {
            let Some(pattern) = parameter.patterns().next() else { continue };
            let mut value = self.builder.emit(Op::Parameter(index), pattern.span());
            if parameter.ty().is_some_and(|ty| self.is_number(ty) && self.text(ty).contains('<')) {
                value = self.builder.unary(Unary::ToNumber, value, pattern.span());
            }
            self.bind_pattern(pattern, value, None);
        }
    }

    pub(super) fn return_from(&mut self, result: Option<Node<'a>>, span: Span) {
        let mut pending = Vec::from_iter(result);
        while let Some(node) = pending.pop() {
            match node.kind() {
                BLOCK_EXPR => pending.extend(node.child(STMT_LIST).and_then(|list| list.expressions().last())),
                IF_EXPR => pending.extend(node.expressions().skip(1)),
                MATCH_EXPR => pending.extend(node.listed(MATCH_ARM_LIST, MATCH_ARM).filter_map(Node::expression)),
                _ => _ = self.frame().results.insert(node.span()),
            }
        }
        let value = result.map(|result| self.expression(result));
        let last = result.and_then(|it| it.child(STMT_LIST)).and_then(|list| list.expressions().last());
        self.builder.return_value(value, last.map_or(span, Node::span));
    }
}
