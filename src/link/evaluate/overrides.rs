//! Lets values follow dispatch: a method that is passed on stands for its overrides too, and a function
//! that is passed to a method reaches them.

use super::Evaluator;
use crate::ir::*;
use crate::link::Binding;
use crate::link::cells::Cell;
use crate::link::symbol::Key;
use crate::link::value::{Held, Value, Values};

impl Evaluator<'_> {
    /// Completes what the current instruction read. Where it is called on the spot, the call has the overrides.
    pub(super) fn with_overrides(&mut self, owners: &[Held], name: Key<'_>, mut members: Values) -> Values {
        if members.iter().any(|held| self.may_be_overridden(held.value))
            && owners.iter().any(|owner| self.dispatches_on(owner.value).is_some())
            && !self.is_called()
        {
            let overrides = self.overrides(owners, name, &members);
            members.absorb(overrides, true);
        }
        members
    }

    pub(super) fn send_to_overrides(&mut self, call: &Call, methods: &[Held]) {
        let Op::ReadField { object, name } = self.body.op(call.callee) else { return };
        let arguments = self.body.arguments(call);
        let may_be_function =
            |held: &Held| matches!(held.value, Value::Function { .. } | Value::Input(..) | Value::Folded(..));
        if self.effects.is_some()
            && arguments.iter().any(|argument| self.values[argument.value].iter().any(may_be_function))
            && methods.iter().any(|held| self.may_be_overridden(held.value))
            && arguments.iter().any(|argument| self.concrete(argument.value).iter().any(may_be_function))
        {
            let owners = self.concrete(object);
            let overrides = self.overrides(&owners, self.world.key(self.function.file.with(name)), methods);
            for held in overrides {
                if let Value::Function { function, binding, .. } = held.value {
                    let passing = self.passing(call, binding, function.file, &self.world[function].signature);
                    self.send(function, binding, &passing);
                }
            }
        }
    }

    fn is_called(&self) -> bool {
        let mut later = self.body.instructions.rows()[self.at.index()..].iter();
        later.any(|it| matches!(it.op, Op::Call(call) if self.body.calls[call].callee == self.at))
    }

    fn may_be_overridden(&self, member: Value) -> bool {
        let world = self.world;
        match member {
            Value::Function { function, .. } => !world.is_prelude(function.file) && !world[function].is_private,
            Value::Structural { ty, .. } => !world.is_prelude(ty.file) && matches!(world[ty], Type::Callable(_)),
            _ => false,
        }
    }

    /// Where types are declared, a method that is read from its class still dispatches on its first argument.
    fn dispatches_on(&self, owner: Value) -> Option<ClassRef> {
        let class = match owner {
            Value::Instance { class, is_exact: false, .. } => class,
            Value::Class(class) if self.dialect.rules.is_statically_typed || self.dialect.nominal.is_some() => class,
            _ => return None,
        };
        (!self.world.is_prelude(class.file)).then_some(class)
    }

    fn overrides(&mut self, owners: &[Held], name: Key<'_>, methods: &[Held]) -> Values {
        let (world, mut found) = (self.world, Values::default());
        if self.dialect.rules.constructors.contains(&name.text) {
            return found;
        }
        let is_overloaded = self.dialect.nominal.is_some();
        let replaces_one = |function: FunctionRef| {
            methods.iter().any(|held| match held.value {
                Value::Function { function: method, .. } => {
                    matches!(world[method].receiver, Receiver::Instance(_))
                        && (world.replaces(function, method) || world.is_call_signature(method))
                }
                _ => false,
            })
        };
        for owner in owners {
            let Some(class) = self.dispatches_on(owner.value) else { continue };
            for held in self.read(Cell::Overrides(class, name.symbol)) {
                let Value::Function { function, environment, .. } = held.value else { continue };
                let is_stand_in = world.is_test(function.file) && !self.is_in_test;
                if !is_stand_in && (!is_overloaded || replaces_one(function)) {
                    let receiver_is_first_argument = matches!(owner.value, Value::Class(_))
                        && matches!(world[function].receiver, Receiver::Instance(_));
                    let binding = Binding { receiver_is_first_argument, ..Binding::default() };
                    found.insert(Value::Function { function, binding, environment }.firm());
                }
            }
        }
        found
    }
}
