//! Hands a call's arguments to a callee.

use smallvec::SmallVec;

use super::Evaluator;
use super::elements::Position;
use super::generics::{is_literal, takes_context};
use super::types::TypeArguments;
use crate::ir::*;
use crate::link::cells::{Cell, Stage};
use crate::link::environment::{Bound, Environment};
use crate::link::value::{Held, Input, Site, Value, Values};
use crate::link::{Binding, Passed, Slot};

/// What one call gives to each slot of one callee. The values may be the caller's placeholders.
#[derive(Default)]
pub(super) struct Passing(SmallVec<[(Slot, Values); 4]>);

impl Passing {
    pub(super) fn of_receiver(receiver: Held) -> Self {
        Self(smallvec::smallvec![(Slot::Receiver, receiver.value.into())])
    }

    /// Gives each parameter its own placeholder, and so all that any caller passes.
    pub(super) fn of_placeholders(function: FunctionRef, count: usize) -> Self {
        let placeholder =
            |index: u16| (Slot::Parameter(index.into()), Value::Input(function, Input::Parameter(index)).into());
        Self((0..=u16::MAX).take(count).map(placeholder).collect())
    }

    pub(super) fn withhold(&mut self, slot: Slot) {
        self.0.retain(|given| given.0 != slot);
    }

    pub(super) fn to(&self, slot: Slot) -> Values {
        let mut values = Values::default();
        self.0.iter().filter(|given| given.0 == slot).for_each(|given| values.merge(&given.1, false));
        values
    }
}

fn parameter_index(slot: Slot) -> Option<u32> {
    match slot {
        Slot::Parameter(index) | Slot::InRest(index, _) | Slot::InKeywordRest(index, _) => Some(index),
        Slot::Receiver => None,
    }
}

impl<'a> Evaluator<'a> {
    /// The first overload that takes this call's arguments.
    pub(super) fn choose(&self, file: FileId, signatures: &'a [Signature], call: &Call) -> Option<&'a Signature> {
        if let [only] = signatures {
            return Some(only);
        }
        let arguments = self.body.arguments(call);
        let (callee_names, caller_names) = (&self.world.facts(file).names, &self.world.facts(self.function.file).names);
        let mut counted = signatures
            .iter()
            .filter(|signature| takes((&signature.parameters, callee_names), (arguments, caller_names)));
        let agrees = |signature: &&Signature| {
            let mut pairs = signature.parameters.iter().zip(arguments);
            pairs.all(|(parameter, argument)| parameter.ty.is_none_or(|ty| self.may_fit(argument.value, file.with(ty))))
        };
        counted.clone().find(agrees).or_else(|| counted.next()).or(signatures.last())
    }

    /// Overloads mostly differ in where they take a function, so only that is compared.
    fn may_fit(&self, argument: ValueId, ty: InFile<TypeId>) -> bool {
        match (self.body.op(argument), &self.world[ty]) {
            (Op::Closure(_), Type::Tuple(_) | Type::Nothing) => false,
            (Op::Closure(_), Type::Record(class)) => !self.world[ty.file.with(*class)].call_signatures.is_empty(),
            (Op::Constant(_) | Op::Allocate(_) | Op::Concat(_), Type::Callable(_)) => false,
            _ => true,
        }
    }

    pub(super) fn passing(&mut self, call: &Call, binding: Binding, file: FileId, signature: &Signature) -> Passing {
        let arguments = self.body.arguments(call);
        let mut passing = Passing::default();
        if let Some(receiver) = call.receiver.filter(|_| !binding.receiver_is_first_argument) {
            passing.0.push((Slot::Receiver, self.values.copy(receiver)));
        }
        let caller = (arguments, &self.world.facts(self.function.file).names);
        let callee = (&signature.parameters[..], &self.world.facts(file).names);
        binding.for_each_slot(caller, callee, |argument, passed, slot| {
            let value = arguments[argument].value;
            let position = match passed {
                Passed::Whole => return passing.0.push((slot, self.values.copy(value))),
                Passed::Element(index) => index.map(|index| Position::Index(index as i32)),
                Passed::Entry(name) => name.map(|name| Position::Entry(self.world.key(file.with(name)))),
            };
            let containers = self.unfolded(value);
            passing.0.push((slot, self.elements(&containers, position)));
        });
        passing
    }

    /// Lets the callee's body see what this call gives it.
    pub(super) fn send(&mut self, callee: FunctionRef, binding: Binding, passing: &Passing) {
        let function = &self.world[callee];
        if self.effects.is_none() || function.blocks.is_empty() || self.world.is_prelude(callee.file) {
            return;
        }
        for (index, _) in (0..).zip(&function.signature.parameters).filter(|(_, parameter)| parameter.is_optional) {
            let mut passed = passing.0.iter().filter(|(slot, _)| *slot == Slot::Parameter(index));
            if self.world.has_computed_default(callee, index)
                && passed.clone().all(|(_, given)| given.is_empty())
                && (passed.next().is_none() || !self.waits_for(Stage::Fallbacks))
            {
                self.write(Cell::Omitted(callee, index), [Value::Integer(0).firm()]);
            }
        }
        for (slot, given) in passing.0.iter().filter(|(_, given)| !given.is_empty()) {
            let slot = match slot {
                Slot::Receiver if binding.filled_parameters > 0 && function.receiver == Receiver::None => {
                    Slot::Parameter(0)
                }
                Slot::Receiver if function.receiver != Receiver::Dynamic || !binding.receiver_is_first_argument => {
                    continue;
                }
                slot => *slot,
            };
            let given = self.expand(given);
            if let Some(ty) = parameter_index(slot).and_then(|it| function.signature.parameters.get(it as usize)?.ty) {
                self.note_conformance(&given, callee.file.with(ty));
            }
            let mut sent = Values::default();
            sent.merge(&self.generalized(given), true);
            let rest = |index| Value::Object(Site::of_rest(callee, index), Shape::List).firm();
            match slot {
                Slot::Receiver => self.write(Cell::Receiver(callee), sent),
                Slot::Parameter(index) => match function.signature.parameters.get(index as usize).map(|it| it.kind) {
                    Some(ParameterKind::Rest | ParameterKind::KeywordRest) => self.delegate(&[rest(index)], &sent),
                    _ => self.write(Cell::Parameter(callee, index), sent),
                },
                Slot::InRest(index, at) => {
                    self.store_elements(rest(index), at.map(|at| Position::Index(at as i32)), &sent)
                }
                Slot::InKeywordRest(index, name) => {
                    let position = name.map(|name| Position::Entry(self.world.key(self.function.file.with(name))));
                    self.store_elements(rest(index), position, &sent);
                }
            }
        }
    }

    /// What the call says about `parameters`, the type parameters that are still open. Arguments are
    /// taken from left to right, so that a closure's parameters get what came before it.
    pub(super) fn bind_generics(
        &mut self,
        call: &Call,
        (file, signature): (FileId, &Signature),
        (environment, parameters): (Environment, &[VariableId]),
        passing: &Passing,
    ) -> Environment {
        if parameters.is_empty() && !passing.0.iter().any(|(_, given)| given.iter().any(|&held| takes_context(held))) {
            return environment;
        }
        let explicit = TypeArguments {
            file: self.function.file,
            types: self.body.type_arguments(call),
            environment: Environment::EMPTY,
        };
        let mut bounds = self.bind_type_arguments(file, parameters, explicit).into_vec();
        let is_inferring = !parameters.is_empty() && explicit.types.is_empty();
        let mut current = self.extended(environment, &bounds);
        let declared = |slot: &Slot| Some(file.with(signature.parameters[parameter_index(*slot)? as usize].ty?));
        let (closures, plain): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            passing.0.iter().partition(|(slot, given)| self.awaits_context(given, declared(slot)));
        for (slot, given) in plain.into_iter().chain(closures) {
            let Some(ty) = declared(slot) else { continue };
            if given.iter().any(|&held| takes_context(held)) {
                let expected = self.values_of_type(ty, current);
                self.expect(given, &expected);
            }
            if is_inferring {
                let (known, given) = (bounds.len(), self.expand(given));
                self.infer(ty, &given, &mut bounds);
                if bounds.len() > known {
                    bounds
                        .retain(|bound| parameters.iter().any(|&open| self.type_parameter(file.with(open)) == bound.0));
                    current = self.extended(environment, &bounds);
                }
            }
        }
        current
    }

    /// A literal that stands for a bare type parameter has nothing to wait for, as the start of a `reduce` shows.
    fn awaits_context(&mut self, given: &[Held], ty: Option<InFile<TypeId>>) -> bool {
        let is_hole = |pattern: &Held| matches!(pattern.value, Value::Hole(_));
        let mut is_bare = |ty| matches!(&*self.values_of_type(ty, Environment::HOLES), [only] if is_hole(only));
        given.iter().any(|&held| takes_context(held))
            && !(given.iter().all(|&held| is_literal(held)) && ty.is_some_and(&mut is_bare))
    }

    fn extended(&self, environment: Environment, bounds: &[Bound]) -> Environment {
        if bounds.is_empty() {
            return environment;
        }
        let environments = &self.world.environments;
        let outer =
            environments.bounds(environment).iter().filter(|outer| bounds.iter().all(|inner| inner.0 != outer.0));
        environments.of(outer.chain(bounds).copied())
    }

    /// What the arguments of a built-in method put in place of its class's type parameters.
    pub(super) fn inferred_contents(&mut self, file: FileId, signature: &Signature, passing: &Passing) -> Vec<Bound> {
        let mut bounds = Vec::new();
        for (slot, given) in &passing.0 {
            let ty = parameter_index(*slot).and_then(|index| signature.parameters[index as usize].ty);
            if let Some(ty) = ty.filter(|&ty| !matches!(self.world[file.with(ty)], Type::Callable(_))) {
                let given = self.expand(given);
                self.infer(file.with(ty), &given, &mut bounds);
            }
        }
        bounds
    }
}

/// Whether every argument has a parameter, and every required parameter an argument.
fn takes((parameters, callee_names): (&[Parameter], &Names), (arguments, caller_names): (&[Argument], &Names)) -> bool {
    let has = |kind| parameters.iter().any(|parameter| parameter.kind == kind);
    let positional = arguments.iter().filter(|argument| argument.kind == ArgumentKind::Positional).count();
    let positions = parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Positional).count();
    let keywords = arguments.iter().filter_map(|argument| match argument.kind {
        ArgumentKind::Keyword(keyword) => Some(&caller_names[keyword]),
        _ => None,
    });
    let is_called =
        |parameter: &Parameter, keyword: &str| parameter.name.is_some_and(|name| callee_names[name] == *keyword);
    let is_spread = arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Spread | ArgumentKind::KeywordSpread));
    let is_met = |parameter: &Parameter| {
        parameter.is_optional
            || matches!(parameter.kind, ParameterKind::Rest | ParameterKind::KeywordRest)
            || keywords.clone().any(|keyword| is_called(parameter, keyword))
    };
    let is_known = |keyword| parameters.iter().any(|parameter| is_called(parameter, keyword));
    (positional <= positions || has(ParameterKind::Rest))
        && (has(ParameterKind::KeywordRest) || keywords.clone().all(is_known))
        && (is_spread || parameters[positional.min(positions)..].iter().all(is_met))
}
