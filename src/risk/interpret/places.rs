//! Pointers, several results, error results, and what declared types say about a field.

use super::Interpreter;
use super::calls::Actuals;
use super::memory::Write;
use crate::ir::*;
use crate::link::{Meaning, SiteKind, Typed};
use crate::risk::code::{Spot, uncopied};
use crate::risk::domain::*;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::rules::{Mark, Place};

impl<'a> Interpreter<'a, '_> {
    pub(super) fn typed(&self) -> Option<Typed> {
        self.meanings(self.at).find_map(|meaning| if let Meaning::Typed(typed) = meaning { Some(typed) } else { None })
    }

    /// Carries out a write that its object's type makes something other than it looks. Returns whether it did.
    pub(super) fn typed_write(&mut self, object: ValueId, value: ValueId) -> bool {
        let Some(typed) = self.typed() else { return false };
        let (owner, value) = (self.operand(object), self.operand(value));
        let value = self.noted(value, Note::Stored(None));
        match typed {
            Typed::Field(name) => {
                self.write(&owner, Key::name(&self.code.names(name.file)[name.id]), &value, Write::Replace);
            }
            Typed::Embedded | Typed::Number => self.merge(&owner, &value),
            Typed::Indirect(_) => return false,
        }
        true
    }

    /// A method that was read earlier and is called now has kept its receiver. A callable instance is its own.
    pub(super) fn receiver_of(&self, call: &Call) -> Option<ValueId> {
        let is_method = |meaning| matches!(meaning, Meaning::Function(it) if matches!(self.code.program[it].receiver, Receiver::Instance(_)));
        call.receiver.or_else(|| match self.body.op(uncopied(self.body, call.callee)) {
            Op::ReadField { object, .. } if self.meanings(call.callee).any(is_method) => Some(object),
            _ => {
                self.meanings(call.callee).any(|meaning| matches!(meaning, Meaning::Instance(_))).then_some(call.callee)
            }
        })
    }

    /// What a rule says of an outside call's result is said of the first.
    pub(super) fn nth_result(&mut self, call: ValueId, results: Value<'a>, index: u8) -> Value<'a> {
        let mut written = self.calls.at(call).iter().filter(|it| matches!(it.kind, SiteKind::Written(_)));
        let is_known = matches!(self.body.op(call), Op::Call(call)
            if matches!(self.values[self.body.calls[call].callee].known, Known::Function(_)));
        if index > 0 || is_known || written.any(|link| self.code.followed(link).next().is_some()) {
            self.read(&results, Key::index(index.into()))
        } else {
            results
        }
    }

    pub(super) fn fresh_place(&mut self, operand: ValueId, value: &Value<'a>) -> Value<'a> {
        let is_object = matches!(self.body.op(uncopied(self.body, operand)), Op::Allocate(_))
            || self.meanings(operand).any(|meaning| matches!(meaning, Meaning::Instance(_)));
        let place = self.allocate(0, if is_object { Kind::Unknown } else { Kind::Scalar });
        self.merge(&place, value);
        // The copy's fields still lead to the caller's objects, which may be written through them.
        let given = value.nodes().filter(|&node| is_object && self.nodes[node].base.is_outer());
        let given: Value<'a> = given.map(|node| self.reference(node)).filter(|atom| !atom.is_live()).collect();
        self.write(&place, Key::MERGED, &given, Write::Add);
        place
    }

    pub(super) fn overwrite(&mut self, pointer: ValueId, place: &Value<'a>, value: &Value<'a>) -> Value<'a> {
        self.forget_checks_of(pointer);
        let nodes: Value<'a> = place.nodes().map(|node| self.reference(node)).collect();
        if nodes.is_empty() {
            return value.clone().with(Known::Nothing);
        }
        // The new value may have been computed from the old one.
        let value = self.fresh_copy(value);
        self.clear(&nodes);
        self.merge(&nodes, &value);
        nodes
    }

    fn fresh_copy(&mut self, value: &Value<'a>) -> Value<'a> {
        let copy = self.allocate(0, Kind::Unknown);
        self.merge(&copy, value);
        copy
    }

    /// Puts a source's data in the arguments that the call fills.
    pub(super) fn fill(&mut self, places: &[Place], data: &Value<'a>) {
        let Op::Call(call) = self.body.op(self.at) else { return };
        let call = &self.body.calls[call];
        let arguments = self.body.arguments(call);
        let actuals = Actuals {
            receiver: call.receiver.map(|receiver| self.operand(receiver)).unwrap_or_default(),
            arguments: arguments.into(),
            values: arguments.iter().map(|argument| self.operand(argument.value)).collect(),
            ..Actuals::default()
        };
        for place in places {
            self.values_at(&actuals, place).iter().for_each(|it| self.write(it, Key::ANY, data, Write::Add));
        }
    }

    /// Whether a block returns something that cannot be null: a new error, or a value just found not to be.
    pub(super) fn returns_something(&self, mut block: BlockId, value: ValueId) -> bool {
        let origin = self.code.origin(Spot { function: self.function, value });
        let mut matches = self.knowledge.matches.at(origin.function, origin.value);
        let marks_error = |rule| self.code.rules[rule].propagator().is_some_and(|it| it.marks == Some(Mark::Error));
        if self.code.op(origin) == Op::Allocate(Shape::Object) || matches.any(|(_, found)| marks_error(found.rule)) {
            return true;
        }
        // Where no type is declared, a value that is not null may still be falsy.
        for _ in (0..MAX_LOOKUP_DEPTH).filter(|_| self.body.signature.result.is_some()) {
            let &[from] = self.body.predecessors(block) else { break };
            if let Exit::Branch { condition, then, .. } = self.body.blocks[from].exit
                && let Op::Binary { operator, left, right } = self.body.op(condition)
                && uncopied(self.body, left) == uncopied(self.body, value)
                && self.values[right].known == Known::Null
            {
                return (operator == Binary::NotEqual) == (then == block);
            }
            block = from;
        }
        false
    }
}
