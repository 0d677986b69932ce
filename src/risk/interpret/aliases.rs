//! What accessors and constructors do to objects that hold no tainted data yet.
//!
//! A callee is summarized only for the tainted data that it is given. But after `order.setLines(lines)`
//! or `lines = order.getLines()`, tainting `lines` taints `order`, so small callees are
//! followed for the references that they store and return.

use super::Interpreter;
use super::calls::Actuals;
use super::invoke::Callee;
use super::memory::Write;
use crate::ir::*;
use crate::link::Binding;
use crate::risk::domain::*;
use crate::risk::limits::{MAX_ACCESSOR_DEPTH, MAX_ACCESSOR_LENGTH};

impl<'a> Interpreter<'a, '_> {
    /// Gives what the callee returns of the objects that it is handed.
    pub(super) fn connect_objects(&mut self, callees: &[Callee], actuals: &Actuals<'a>) -> Value<'a> {
        let [only] = callees else { return Value::default() };
        let (function, mut given) = (only.crossing.callee, actuals.values.iter().chain([&actuals.receiver]));
        let is_plain = only.binding == Binding::default() && are_positional(&actuals.arguments);
        if !is_plain
            || !self.is_accessor(function)
            || self.knowledge.emitters.contains(&function)
            || given.any(|value| self.holds_taint(value))
        {
            return Value::default();
        }
        self.follow_references(function, &actuals.receiver, &actuals.values, 1, Write::Replace)
    }

    fn is_accessor(&self, function: FunctionRef) -> bool {
        let body = &self.code.program[function];
        body.instructions.len() <= MAX_ACCESSOR_LENGTH
            && body.signature.parameters.iter().all(|parameter| parameter.kind == ParameterKind::Positional)
    }

    fn follow_references(
        &mut self,
        function: FunctionRef,
        receiver: &Value<'a>,
        arguments: &[Value<'a>],
        depth: usize,
        how: Write,
    ) -> Value<'a> {
        let code = self.code;
        let (body, names) = (&code.program[function], code.names(function.file));
        self.spend(body.instructions.len());
        let how = if body.blocks.len() == 1 { how } else { Write::Add };
        let mut values: Table<ValueId, Value<'a>> = Table::default();
        for (at, instruction) in body.instructions.iter() {
            let value = match instruction.op {
                Op::Receiver => receiver.clone(),
                Op::Parameter(index) => arguments.get(index as usize).cloned().unwrap_or_default(),
                Op::Copy { value, .. } | Op::Cast { value, .. } => values[value].clone(),
                Op::ReadField { object, name } => self.read(&values[object], Key::name(&names[name])),
                Op::WriteField { object, name, value } => {
                    self.write(&values[object], Key::name(&names[name]), &values[value], how);
                    Value::default()
                }
                Op::Call(call) if depth < MAX_ACCESSOR_DEPTH && body.calls[call].kind != CallKind::New => {
                    let (call, link) = (&body.calls[call], code.links[function].calls_at(at).first());
                    let mut targets = link.into_iter().flat_map(|link| code.followed(link));
                    match (targets.next(), targets.next(), body.arguments(call)) {
                        (Some((inner, target)), None, passed)
                            if target.binding == Binding::default()
                                && are_positional(passed)
                                && self.is_accessor(inner) =>
                        {
                            let passed: Vec<Value<'a>> = passed.iter().map(|it| values[it.value].clone()).collect();
                            let receiver = call.receiver.map(|it| values[it].clone()).unwrap_or_default();
                            self.follow_references(inner, &receiver, &passed, depth + 1, how)
                        }
                        _ => Value::default(),
                    }
                }
                _ => Value::default(),
            };
            // Code that is not followed may have changed a constant since it was stored.
            values.push(value.with(Known::Nothing));
        }
        let mut result = Value::default();
        for block in body.blocks.rows().iter().filter(|_| !body.is_generator) {
            if let Exit::Return { value: Some(value), .. } = block.exit {
                result.add(&values[value]);
            }
        }
        result
    }
}

fn are_positional(arguments: &[Argument]) -> bool {
    arguments.iter().all(|argument| argument.kind == ArgumentKind::Positional)
}
