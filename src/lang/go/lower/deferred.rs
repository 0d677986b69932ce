//! `defer`, `recover` and `go`.
//!
//! A `defer` evaluates its operands into temporaries. Every later `return` then jumps to the end of
//! the function, where the calls run in reverse order.

use super::calls::{Callee, Prepared};
use super::scopes::{Binding, Kind};
use super::{Lowerer, unwrapped};
use crate::ir::*;
use crate::lang::syntax::Node;

pub(super) struct Deferral {
    /// Where the deferred calls begin.
    pub start: Label,
    calls: Vec<Deferred>,
    /// Where a panic goes and what holds it, once a deferred function recovers.
    recovery: Option<(Label, VariableId)>,
}

struct Deferred {
    call: Prepared,
    /// One for each of the call's operands.
    saved: Vec<VariableId>,
    is_conditional: bool,
}

impl Prepared {
    fn operands_mut(&mut self) -> impl Iterator<Item = &mut ValueId> {
        let callee = match &mut self.callee {
            Callee::Value(value) | Callee::Member { object: value, .. } => Some(value),
            Callee::Named(_) => None,
        };
        callee.into_iter().chain(self.arguments.iter_mut().map(|argument| &mut argument.value))
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn defer_statement(&mut self, statement: Node<'a>) {
        let Some(written) = statement.children().next().map(unwrapped) else { return };
        let mut deferral = self.frame().deferral.take().unwrap_or_else(|| self.begin_deferral());
        let recovers = written.descendants().any(|node| node.kind() == "identifier" && self.text(node) == "recover");
        if recovers && deferral.recovery.is_none() {
            let caught = self.builder.variable("recover()", self.builder.current_function());
            deferral.recovery = Some((self.builder.label(), caught));
        }
        let handler = deferral.recovery.filter(|_| recovers).map(|(handler, _)| handler);
        self.frame().deferral = Some(deferral);
        let Some(mut call) = self.prepare(written, "<defer>") else { return self.statement(written) };
        let save = |operand: &mut ValueId| {
            let temporary = self.builder.temporary();
            self.builder.store(temporary, *operand, written.span());
            temporary
        };
        let saved = call.operands_mut().map(save).collect();
        let is_conditional = self.scopes.depth() > self.frame().depth;
        if let Some(deferral) = &mut self.frame().deferral {
            deferral.calls.push(Deferred { call, saved, is_conditional });
        }
        if handler.is_some() {
            self.builder.set_handler(handler);
        }
    }

    fn begin_deferral(&mut self) -> Deferral {
        while self.frame().results.len() < self.frame().result_count {
            let variable = self.builder.temporary();
            self.frame().results.push(Binding { variable, kind: Kind::Value, parameter_type: None });
        }
        Deferral { start: self.builder.label(), calls: Vec::new(), recovery: None }
    }

    pub(super) fn run_deferred(&mut self, deferral: Deferral, closing: Span) {
        if let Some((handler, caught)) = deferral.recovery {
            self.builder.goto(deferral.start);
            self.builder.set_handler(None);
            self.builder.enter(handler);
            let value = self.builder.emit(Op::Catch, closing);
            self.builder.store(caught, value, closing);
        }
        self.builder.enter(deferral.start);
        for Deferred { mut call, saved, is_conditional } in deferral.calls.into_iter().rev() {
            let after = self.builder.label();
            if is_conditional {
                let run = self.builder.label();
                self.builder.fork(run, after);
                self.builder.enter(run);
            }
            let span = call.span;
            call.operands_mut().zip(saved).for_each(|(operand, saved)| *operand = self.builder.load(saved, span));
            self.emit_call(&call);
            if is_conditional {
                self.builder.enter(after);
            }
        }
    }

    /// What `recover()` gives in a function literal that is being deferred.
    pub(super) fn recovered(&mut self, span: Span) -> Option<ValueId> {
        let deferring = self.frames.iter().rev().nth(1)?;
        let (_, caught) = deferring.deferral.as_ref()?.recovery?;
        Some(self.builder.load(caught, span))
    }

    /// A goroutine is a call where it starts.
    pub(super) fn go_statement(&mut self, statement: Node<'a>) {
        let Some(written) = statement.children().next().map(unwrapped) else { return };
        let handed: Vec<Binding> = written.descendants().filter_map(|it| self.binding_of(it)).collect();
        if !handed.is_empty() {
            let start = self.builder.label();
            self.builder.enter(start);
            self.frame().goroutines.extend(handed.iter().map(|binding| (binding.variable, start)));
        }
        match self.prepare(written, "<go>") {
            Some(call) => self.emit_call(&call),
            None => self.expression(written),
        };
    }

    /// A goroutine that named the channel earlier receives what is sent, so it may run again.
    pub(super) fn send_statement(&mut self, statement: Node<'a>) {
        let (object, value) = (self.expression_in(statement, "channel"), self.expression_in(statement, "value"));
        self.builder.emit(Op::Append { object, value }, statement.span());
        let channel = statement.field("channel").and_then(|channel| self.binding_of(channel));
        if let Some(start) = channel.and_then(|channel| self.frame().goroutines.get(&channel.variable).copied()) {
            let next = self.builder.label();
            self.builder.fork(start, next);
            self.builder.enter(next);
        }
    }
}
