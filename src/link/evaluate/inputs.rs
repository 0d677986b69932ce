//! Parameters and receivers: placeholders inside their function, and what they stand for.

use super::Evaluator;
use super::arguments::Passing;
use crate::ir::*;
use crate::link::Slot;
use crate::link::cells::{Cell, Stage};
use crate::link::environment::Environment;
use crate::link::value::{Held, Input, Site, Value, Values};

fn has_placeholder(values: &[Held]) -> bool {
    values.iter().any(|held| matches!(held.value, Value::Input(..)))
}

impl Evaluator<'_> {
    pub(super) fn parameter(&mut self, index: u32) -> Values {
        let parameter = &self.body.signature.parameters[index as usize];
        let shape = match parameter.kind {
            ParameterKind::Rest => Shape::List,
            ParameterKind::KeywordRest => Shape::Map,
            ParameterKind::Positional | ParameterKind::KeywordOnly => {
                return u16::try_from(index)
                    .ok()
                    .map(|index| Value::Input(self.function, Input::Parameter(index)))
                    .into();
            }
        };
        let collection = Value::Object(Site::of_rest(self.function, index), shape);
        if let Some(ty) = parameter.ty {
            let declared = self.values_of_type(self.function.file.with(ty), Environment::EMPTY);
            self.store_elements(collection.firm(), None, &declared);
        }
        collection.into()
    }

    /// Whether a parameter's default is a function that every known caller replaces with its own.
    pub(super) fn is_unused_default(&mut self, given: ValueId, default: ValueId) -> bool {
        let Op::Parameter(index) = self.body.op(given) else { return false };
        self.values[default].iter().any(|held| matches!(held.value, Value::Function { .. }))
            && self.world.has_computed_default(self.function, index)
            && self.read(Cell::Omitted(self.function, index)).is_empty()
            && (!self.read(Cell::Parameter(self.function, index)).is_empty() || self.waits_for(Stage::Fallbacks))
    }

    /// An operand's values, with placeholders replaced by all that they stand for.
    pub(in crate::link) fn concrete(&mut self, value: ValueId) -> Values {
        match self.values[value] {
            [] => Values::default(),
            [Held { value: Value::Input(function, input), has_flowed: false, .. }] => self.input(function, input),
            ref values if has_placeholder(values) => self.expand(&Values::copy_of(values)),
            ref values => Values::copy_of(values),
        }
    }

    pub(in crate::link) fn is_receiver(&self, value: ValueId) -> bool {
        self.values[value].iter().any(|held| matches!(held.value, Value::Input(_, Input::Receiver)))
    }

    pub(in crate::link) fn has_only_flowed(&self, value: ValueId) -> bool {
        self.values[value].iter().all(|held| held.has_flowed || matches!(held.value, Value::Input(..)))
    }

    /// An operand's values, fit to be put in a cell.
    pub(super) fn storable(&mut self, value: ValueId) -> Values {
        let values = self.concrete(value);
        self.generalized(values)
    }

    pub(super) fn generalized(&self, values: Values) -> Values {
        let is_local =
            |held: &Held| matches!(held.value, Value::Text(_) | Value::Integer(_) | Value::Super(_) | Value::Hole(_));
        if values.iter().any(is_local) {
            values.iter().filter_map(|&held| self.generalize(held)).collect()
        } else {
            values
        }
    }

    /// Constants would crowd everything else out of a set, so only their type travels.
    pub(super) fn generalize(&self, held: Held) -> Option<Held> {
        match held.value {
            Value::Text(_) => self.dialect.string.map(|string| held.with(Value::instance(string))),
            Value::Integer(_) | Value::Super(_) | Value::Hole(_) => None,
            _ => Some(held),
        }
    }

    pub(super) fn expand(&mut self, values: &[Held]) -> Values {
        if !has_placeholder(values) {
            return Values::copy_of(values);
        }
        let mut expanded = Values::default();
        for &held in values {
            match held.value {
                Value::Input(function, input) => expanded.absorb(self.input(function, input), held.has_flowed),
                _ => expanded.extend([held]),
            }
        }
        expanded
    }

    fn input(&mut self, function: FunctionRef, input: Input) -> Values {
        let declared = &self.world[function];
        match (input, declared.receiver) {
            (Input::Parameter(index), _) => {
                let ty = declared.signature.parameters[usize::from(index)].ty;
                let typed = ty.map(|ty| self.values_of_type(function.file.with(ty), Environment::EMPTY));
                self.declared_or_stored(typed.unwrap_or_default(), Cell::Parameter(function, index.into()))
            }
            (Input::ResultOfParameter(index), _) => self.result_of_parameter(function, index),
            (Input::Receiver, Receiver::Class(class)) => Value::Class(function.file.with(class)).into(),
            (_, Receiver::Instance(class) | Receiver::Class(class)) => {
                Value::instance(self.world.extensions.whole(function.file.with(class))).into()
            }
            (_, Receiver::Dynamic | Receiver::None) => Values::copy_of(self.read(Cell::Receiver(function))),
        }
    }

    /// Wrappers that wrap each other lead back here, and by many ways, so each parameter is followed once.
    fn result_of_parameter(&mut self, function: FunctionRef, index: u16) -> Values {
        self.dependencies += 1;
        if let Some((_, known)) = self.followed.iter().find(|followed| followed.0 == (function, index)) {
            return known.clone();
        }
        let position = self.followed.len();
        self.followed.push(((function, index), Values::default()));
        let mut callees = self.input(function, Input::Parameter(index));
        // Far from its function, a placeholder has come out of a wrapper that a whole library shares.
        if self.folding.is_looking && position == 0 && function.file == self.function.file {
            callees = self.unfold(callees);
        }
        let results = self.results_of_any_call(&callees);
        match position {
            0 => self.followed.clear(),
            _ => self.followed[position].1 = results.clone(),
        }
        results
    }

    /// Puts one call's own arguments in place of the placeholders in a function's results.
    pub(super) fn substitute(&mut self, results: &[Held], callee: FunctionRef, passing: &Passing) -> Values {
        if !has_placeholder(results) {
            return Values::copy_of(results);
        }
        let mut substituted = Values::default();
        for &held in results {
            match held.value {
                Value::Input(function, input) if function == callee => {
                    let given = self.given(callee, input, passing);
                    substituted.extend_through(held, &given);
                }
                _ => substituted.extend([held]),
            }
        }
        substituted
    }

    fn given(&mut self, callee: FunctionRef, input: Input, passing: &Passing) -> Values {
        let slot = match input {
            Input::Parameter(index) | Input::ResultOfParameter(index) => Slot::Parameter(index.into()),
            Input::Receiver | Input::SiblingOfReceiver => Slot::Receiver,
        };
        let given = passing.to(slot);
        match input {
            Input::Parameter(index) => match self.world[callee].signature.parameters[usize::from(index)].ty {
                Some(ty) if given.is_empty() => {
                    let declared = self.values_of_type(callee.file.with(ty), Environment::EMPTY);
                    self.fallback(declared)
                }
                _ => given,
            },
            Input::ResultOfParameter(_) => {
                let callees = self.expand(&given);
                self.results_of_any_call(&callees)
            }
            Input::Receiver | Input::SiblingOfReceiver => {
                let wants_class = input == Input::Receiver && matches!(self.world[callee].receiver, Receiver::Class(_));
                let receivers: Values =
                    given.iter().filter_map(|&held| self.recast(held, input, wants_class)).collect();
                if receivers.is_empty() { self.input(callee, input) } else { receivers }
            }
        }
    }

    /// The receiver as the callee sees it: a class method that is called on an instance gets its class.
    fn recast(&self, receiver: Held, input: Input, wants_class: bool) -> Option<Held> {
        let value = match receiver.value {
            Value::Instance { class, .. } if wants_class => Value::Class(class),
            Value::Class(class) if !wants_class => Value::instance(class),
            Value::Input(caller, Input::Receiver) if input == Input::SiblingOfReceiver => Value::Input(caller, input),
            Value::Module(_) | Value::External(_) | Value::Text(_) | Value::Function { .. } => return None,
            value => value,
        };
        Some(receiver.with(value))
    }
}
