//! Outside functions whose effect on functions and objects is known.

use super::{Callable, Evaluator};
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::environment::Environment;
use crate::link::limits::MAX_CALLBACK_PARAMETERS;
use crate::link::symbol::Key;
use crate::link::value::{Derivations, Held, Value, Values};
use crate::link::{Binding, ExternalName, Segment, Slot};

impl<'a> Evaluator<'a> {
    /// The result of `f.bind(receiver, ...)`, if the call is one.
    pub(super) fn bind(&mut self, call: &Call) -> Option<Values> {
        let Op::ReadField { object, name } = self.body.op(call.callee) else { return None };
        let name = &self.world.facts(self.function.file).names[name];
        self.function_member_named(name).filter(|&member| member == FunctionMember::Bind)?;
        let functions = self.unfolded(object);
        let is_function = |held: &Held| matches!(held.value, Value::Function { .. } | Value::Structural { .. });
        functions.iter().any(is_function).then(|| self.partially_apply(call, &functions))
    }

    /// Sends the arguments after the first, and gives the functions with those parameters filled.
    fn partially_apply(&mut self, call: &Call, functions: &[Held]) -> Values {
        let given = self.body.arguments(call).iter().skip(1).filter(|it| it.kind == ArgumentKind::Positional).count();
        let mut applied = Values::default();
        for &held in functions {
            let Value::Function { function, mut binding, environment } = held.value else {
                applied.insert(held);
                continue;
            };
            let skipping_first = Binding { receiver_is_first_argument: true, ..binding };
            let mut passing = self.passing(call, skipping_first, function.file, &self.world[function].signature);
            if self.dialect.rules.prototype.is_none() {
                passing.withhold(Slot::Receiver);
            }
            self.send(function, skipping_first, &passing);
            binding.filled_parameters =
                binding.filled_parameters.saturating_add(u8::try_from(given).unwrap_or(u8::MAX));
            binding.filled_parameters =
                binding.filled_parameters.min(self.world[function].signature.parameters.len() as u8);
            applied.insert(held.with(Value::Function { function, binding, environment }));
        }
        applied
    }

    /// Gives nothing if the callee is no intrinsic, or is not called as one.
    pub(super) fn intrinsic(&mut self, call: &Call, callee: ExternalName) -> Option<Values> {
        let intrinsic = *self.dialect.intrinsics.get(&callee)?;
        let (first, rest) = self.body.arguments(call).split_first()?;
        let subjects = self.unfolded(first.value);
        Some(match (intrinsic, rest) {
            (Intrinsic::Identity, _) => self.values.copy(first.value),
            (Intrinsic::Partial, _) => self.partially_apply(call, &subjects),
            (Intrinsic::Merge, _) => {
                let sources: Values = rest.iter().flat_map(|source| self.concrete(source.value)).collect();
                self.delegate(&subjects, &sources);
                subjects
            }
            (Intrinsic::Derive, _) => {
                let derived = Value::Object(self.site(), Shape::Object);
                self.delegate(&[derived.firm()], &subjects);
                derived.into()
            }
            (Intrinsic::Inherit, [parent]) => {
                let (prototype, parents) = (Key::of(self.dialect.rules.prototype?), self.concrete(parent.value));
                let (heirs, inherited) = (self.members(&subjects, prototype), self.members(&parents, prototype));
                self.delegate(&heirs, &inherited);
                Values::default()
            }
            (Intrinsic::ReadMember, [name, defaults @ ..]) => {
                self.note_forwarded_members(name.value, &subjects);
                let mut found: Values =
                    self.names_in(name.value).flat_map(|name| self.members(&subjects, name)).collect();
                // A default is one possibility among others that may not be known.
                let defaults = defaults.iter().flat_map(|default| self.values[default.value].iter());
                found.extend(defaults.map(|held| held.flowed_if(true)));
                found
            }
            (Intrinsic::WriteMember, [name, value]) => {
                self.names_in(name.value).for_each(|name| self.write_member(first.value, name, value.value));
                Values::default()
            }
            (Intrinsic::Import | Intrinsic::Find(_), _) => {
                let mut found = match intrinsic {
                    Intrinsic::Find(gives) => self.found_in(self.dialect.rules.mapper?, &subjects, gives),
                    _ => self.imported_by_path(first.value),
                };
                found.extend(self.external_child(callee, Segment::Call).map(Value::firm));
                found
            }
            (Intrinsic::Load | Intrinsic::LoadLater, _) => {
                let mut found = self.loaded_by_path(first.value)?;
                if intrinsic == Intrinsic::LoadLater {
                    found = self.wrap(self.dialect.promise, &found);
                }
                found.extend(self.external_child(callee, Segment::Call).map(Value::firm));
                found
            }
            (Intrinsic::InstanceOf, _) => self.results_of_any_call(&subjects),
            (Intrinsic::ClassOf, []) => {
                let class_of = |held: Held| match held.value {
                    Value::Instance { class, .. } => Some(held.with(Value::Class(class))),
                    _ => None,
                };
                subjects.into_iter().filter_map(class_of).collect()
            }
            // A class that is made on the spot is known only by its bases.
            (Intrinsic::ClassOf, [bases, _]) => {
                let bases = self.concrete(bases.value);
                self.elements(&bases, None)
            }
            _ => return None,
        })
    }

    /// Whether outside code is known not to run the functions that it is handed.
    pub(in crate::link) fn runs_no_argument(&mut self, callable: Callable<'_>) -> bool {
        match callable {
            Callable::External(name, _) => self.dialect.intrinsics.contains_key(&name),
            Callable::Function { function, .. } if self.world.is_prelude(function.file) => {
                let declared = &self.world[function];
                let parameters = declared.overloads.iter().chain([&declared.signature]).flat_map(|it| &it.parameters);
                !parameters.filter_map(|it| it.ty).any(|ty| self.takes_function(function.file.with(ty)))
            }
            _ => false,
        }
    }

    fn takes_function(&mut self, ty: InFile<TypeId>) -> bool {
        let (world, dialect) = (self.world, self.dialect);
        let is_callable = |part: TypeId| matches!(world[ty.file.with(part)], Type::Callable(_));
        let is_functional_interface = |held: &Held| {
            matches!(held.value, Value::Instance { class, .. }
                if !world[class].call_signatures.is_empty() && Some(class) != dialect.iterable)
        };
        is_callable(ty.id)
            || world[ty].parts().into_iter().any(is_callable)
            || (dialect.nominal.is_some()
                && self.values_of_type(ty, Environment::EMPTY).iter().any(is_functional_interface))
    }

    /// Gives the parameters of the functions that outside code is handed their names.
    pub(super) fn name_callback_parameters(&mut self, call: &Call, callee: ExternalName, derivations: Derivations) {
        if self.effects.is_none() {
            return;
        }
        for argument in self.body.arguments(call) {
            for (function, binding) in
                self.callbacks_in(argument.value).into_iter().filter_map(|held| match held.value {
                    Value::Function { function, binding, .. } => Some((function, binding)),
                    _ => None,
                })
            {
                let count = self.world[function].signature.parameters.len() as u32;
                for (position, index) in
                    (0..).zip(u32::from(binding.filled_parameters)..count).take(MAX_CALLBACK_PARAMETERS)
                {
                    let name = Values::from(self.external_child(callee, Segment::CallbackParameter(position)));
                    let name = name.derived_from(derivations).into_iter().map(|name| name.flowed_if(true));
                    self.write(Cell::Parameter(function, index), name);
                }
            }
        }
    }

    /// The repo's functions that an argument is, or that a literal passed as one holds.
    pub(in crate::link) fn callbacks_in(&mut self, argument: ValueId) -> Values {
        let mut found = Values::default();
        if self.values[argument]
            .iter()
            .all(|held| matches!(held.value, Value::Text(_) | Value::Integer(_) | Value::External(_)))
        {
            return found;
        }
        let values = self.concrete(argument);
        for held in self.unfold(values) {
            match held.value {
                Value::Object(site, Shape::Object) if !held.has_flowed => {
                    found.extend(
                        self.literal_fields(site).into_iter().flat_map(|(_, values)| self.functions_among(values)),
                    );
                }
                Value::Object(_, Shape::List) if self.dialect.rules.keys_are_fields && !held.has_flowed => {
                    let items = self.stored_elements(held.value, None);
                    found.extend(self.functions_among(&items));
                }
                Value::Instance { .. } => found.extend(self.methods_for_outside(held)),
                Value::Function { .. } => found.extend(self.functions_among(&[held])),
                _ => {}
            }
        }
        found
    }

    /// The tasks that a method returns, each as the methods that outside code runs of it.
    pub(in crate::link) fn tasks_returned_by(&mut self, method: FunctionRef) -> Values {
        let (returned, mut found) = (self.read(Cell::Result(method)), Values::default());
        let returned = self.expand(returned);
        for held in self.unfold(returned) {
            found.extend(self.methods_for_outside(held));
        }
        found
    }

    fn functions_among(&mut self, values: &[Held]) -> Values {
        let values = self.unfold(Values::copy_of(values));
        let is_own = |held: &Held| matches!(held.value, Value::Function { function, .. } if !self.world.is_prelude(function.file));
        values.iter().copied().filter(is_own).collect()
    }

    fn names_in(&self, value: ValueId) -> impl Iterator<Item = Key<'a>> + use<'a> {
        let world = self.world;
        self.values.copy(value).into_iter().filter_map(move |held| match held.value {
            Value::Text(text) => Some(world.key(text)),
            _ => None,
        })
    }
}
