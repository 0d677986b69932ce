//! Checks of what is looked up by a constant, as in `request.getParameter("name")`, count where it is looked up again.

use std::sync::Arc;

use super::checks::{Subject, learn, part_expression};
use super::{Builder, Depth, Library, new_builder};
use crate::ir::*;
use crate::risk::code::{Code, Spot, uncopied};
use crate::risk::graph::*;
use crate::risk::marks::Marks;
use crate::risk::rules::Role;

/// A lookup in a parameter, with what is known of its result.
#[derive(Clone, Copy)]
pub(super) struct ParameterLookup {
    parameter: ValueId,
    index: u32,
    key: Key,
    marks: Marks,
}

/// The receiver of a method that is given only constants, and a key that stands for the method and the first.
pub(super) fn lookup(code: &Code<'_>, spot: Spot) -> Option<(ValueId, Key)> {
    let body = &code.program[spot.function];
    let Op::Call(call) = body.op(spot.value) else { return None };
    let (call, is_constant) = (&body.calls[call], |it: &Argument| matches!(body.op(it.value), Op::Constant(_)));
    let (first, others) = body.arguments(call).split_first()?;
    let Op::ReadField { name, .. } = body.op(call.callee) else { return None };
    let text = code.constant_text(spot.with(first.value)).filter(|_| others.iter().all(is_constant))?;
    Some((call.receiver?, Key::name(&format!("{}({text})", &code.names(spot.function.file)[name]))))
}

/// The graph of a private function whose sources every caller has checked, if it is one.
pub(super) fn graph_after_checks<'a>(library: &Library<'a>, key: &UnitKey<'a>) -> Option<Arc<FlowGraph<'a>>> {
    let (code, Callee::Function(function)) = (library.code, key.callee) else { return None };
    let body = Some(&code.program[function]).filter(|body| body.is_private)?;
    let sources = library.matches[function].iter().filter(|it| matches!(code.rules[it.rule].role, Role::Source(..)));
    let in_parameter = |at| {
        let (receiver, key) = lookup(code, Spot { function, value: at })?;
        let parameter = uncopied(body, receiver);
        let Op::Parameter(index) = body.op(parameter) else { return None };
        Some(ParameterLookup { parameter, index, key, marks: Marks::ALL_CLEARED })
    };
    let mut lookups: Vec<ParameterLookup> = sources.filter_map(|found| in_parameter(found.at)).collect();
    library.call_graph.callers_of(function).next()?;
    for caller in library.call_graph.callers_of(function) {
        (!lookups.is_empty()).then_some(())?;
        let mut builder = new_builder(library, caller, &[], Depth::Full);
        builder.run();
        lookups.iter_mut().for_each(|it| it.marks = it.marks.meet(builder.checked_before_calls(function, it)));
        lookups.retain(|it| it.marks != Marks::NONE);
    }
    let mut builder = (!lookups.is_empty()).then(|| new_builder(library, function, &key.context, Depth::Full))?;
    builder.checked_by_callers = lookups;
    builder.run();
    Some(builder.finish().graph)
}

impl Builder<'_, '_> {
    fn checked_before_calls(&self, callee: FunctionRef, lookup: &ParameterLookup) -> Marks {
        let links = self.code.links[self.own.function].calls.iter();
        let each = links.filter(|link| self.code.followed(link).any(|it| it.0 == callee)).map(|link| {
            let (Op::Call(call), Some(passed)) = (self.op(link.at), self.checks.before_calls.get(&link.at)) else {
                return None;
            };
            let argument = self.own.body.arguments(&self.own.body.calls[call]).get(lookup.index as usize)?;
            let subject = Subject::Expression(part_expression(self.expression(argument.value, 0), &[lookup.key]));
            Some(self.checks.among(passed, subject).filter(|_| argument.kind == ArgumentKind::Positional)?.firm)
        });
        each.map(Option::unwrap_or_default).reduce(Marks::meet).unwrap_or_default()
    }

    pub(super) fn learn_from_callers(&mut self) {
        for ParameterLookup { parameter, key, marks, .. } in self.checked_by_callers.clone() {
            let subject = self.checks.id(Subject::Expression(part_expression(self.expression(parameter, 0), &[key])));
            let check = self.new_check(parameter, marks, &[]);
            learn(&mut self.checks.passed, &[(subject, check)]);
        }
    }
}
