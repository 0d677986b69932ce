//! Chooses among methods of one name by the types of a call's arguments.
//!
//! Overloads that need no conversion come first, then those that box, then those that collect
//! arguments in a list. Of these the most specific wins. Types from outside the repo are known only
//! by name, so several overloads may remain.

use smallvec::SmallVec;

use super::Evaluator;
use super::nominal::{Methods, is_function};
use crate::ir::*;
use crate::link::environment::Environment;
use crate::link::value::{Held, Value, Values};
use crate::link::world::Nominal;

type Types = SmallVec<[Value; 2]>;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Yes,
    Maybe,
    Converted,
    No,
}

/// An overload that takes the arguments.
struct Applicable {
    function: FunctionRef,
    /// Whether it collects arguments, whether it converts any, and how many only may fit.
    rank: (bool, bool, usize),
    /// The type that each argument is taken as, and how well it fits.
    parameters: SmallVec<[(Types, Fit); 4]>,
}

impl Evaluator<'_> {
    /// What an operand is declared to be, or else what was seen to flow there.
    pub(super) fn static_types(&mut self, value: ValueId) -> Types {
        let cast = match self.body.op(value) {
            Op::Cast { ty, .. } => self.values_of_type(self.function.file.with(ty), Environment::EMPTY),
            _ => Values::default(),
        };
        let values = if cast.is_empty() { self.concrete(value) } else { cast };
        let root = self.dialect.nominal.as_ref().map(|nominal| nominal.root);
        let weakness = |held: &Held| match held.value {
            Value::Instance { class, .. } if Some(class) == root => (held.has_flowed, 2),
            Value::Instance { .. } | Value::Text(_) | Value::Integer(_) => (held.has_flowed, 0),
            Value::Folded(..) => (true, 4),
            _ => (held.has_flowed, if is_function(held) { 3 } else { 1 }),
        };
        let least = values.iter().map(weakness).min();
        let mut types = Types::new();
        for held in values.iter().filter(|held| Some(weakness(held)) == least) {
            types.extend(match held.value {
                Value::Integer(_) => self.dialect.nominal.as_ref().map(|nominal| Value::instance(nominal.integer)),
                Value::Text(_) => self.as_builtin(held.value),
                Value::Object(_, Shape::List) => self.declared_list(*held),
                Value::Instance { class, environment, .. } => {
                    Some(Value::Instance { class, environment, is_exact: false })
                }
                Value::External(_) | Value::Function { .. } | Value::Class(_) => Some(held.value),
                _ => None,
            });
        }
        types
    }

    /// A list's type, by the items that it is declared to hold, or else by those that flowed into it.
    fn declared_list(&mut self, list: Held) -> Option<Value> {
        let items = self.elements(&[list.value.firm()], None);
        let declared: Values = items.iter().copied().filter(|item| !item.has_flowed).collect();
        self.wrap(self.dialect.list, if declared.is_empty() { &items } else { &declared }).first().map(|it| it.value)
    }

    /// With `may_be_outside`, an outside ancestor may have the method when none of these fits.
    pub(super) fn keep_best_overloads(
        &mut self,
        nominal: &Nominal,
        methods: &mut Methods,
        call: &Call,
        may_be_outside: bool,
    ) {
        let (world, arguments) = (self.world, self.body.arguments(call));
        if arguments.iter().any(|argument| argument.kind != ArgumentKind::Positional) {
            return;
        }
        methods.retain(|method| match &world[*method].signature.parameters[..] {
            [fixed @ .., last] if last.kind == ParameterKind::Rest => arguments.len() >= fixed.len(),
            parameters => arguments.len() == parameters.len(),
        });
        match methods[..] {
            [] => return,
            [only] if !may_be_outside || world.is_prelude(only.file) => return,
            _ => {}
        }
        let given: SmallVec<[Option<Types>; 4]> = (arguments.iter())
            .map(|it| (self.body.op(it.value) != Op::Constant(Constant::Null)).then(|| self.static_types(it.value)))
            .collect();
        let mut applicable: Vec<Applicable> =
            methods.iter().filter_map(|&it| self.applicable(nominal, it, &given)).collect();
        let Some(best) = applicable.iter().map(|overload| overload.rank).min() else {
            // The code compiles, so where nothing else could take the call, a type is wrong here.
            return methods.retain(|_| !may_be_outside);
        };
        applicable.retain(|overload| overload.rank == best);
        methods.clear();
        for (position, overload) in applicable.iter().enumerate() {
            let is_beaten = applicable.iter().enumerate().any(|(other_position, other)| {
                other_position != position
                    && self.is_as_specific(nominal, other, overload)
                    && (other_position < position || !self.is_as_specific(nominal, overload, other))
            });
            methods.extend((!is_beaten).then_some(overload.function));
        }
    }

    /// An argument without types is a null.
    fn applicable(&mut self, nominal: &Nominal, function: FunctionRef, given: &[Option<Types>]) -> Option<Applicable> {
        let declared = &self.world[function].signature.parameters;
        let mut collects = declared.last().is_some_and(|last| last.kind == ParameterKind::Rest);
        let mut parameters = SmallVec::<[(Types, Fit); 4]>::new();
        for (index, argument) in given.iter().enumerate() {
            let parameter = &declared[index.min(declared.len() - 1)];
            let expected = parameter.ty.map(|ty| self.values_of_type(function.file.with(ty), Environment::EMPTY));
            let mut expected: Types = expected.into_iter().flatten().map(|held| held.value).collect();
            if parameter.kind == ParameterKind::Rest && given.len() == declared.len() {
                let items: SmallVec<[Held; 2]> = expected.iter().map(|item| item.firm()).collect();
                let list: Types = self.wrap(self.dialect.list, &items).iter().map(|held| held.value).collect();
                if self.argument_fit(nominal, argument, &list) == Fit::Yes {
                    (expected, collects) = (list, false);
                }
            }
            let fit = self.argument_fit(nominal, argument, &expected);
            parameters.push((fit != Fit::No).then_some((expected, fit))?);
        }
        let count = |fit| parameters.iter().filter(|parameter| parameter.1 == fit).count();
        Some(Applicable { function, rank: (collects, count(Fit::Converted) > 0, count(Fit::Maybe)), parameters })
    }

    /// Where an argument's type is not known, only equal parameters compare.
    fn is_as_specific(&mut self, nominal: &Nominal, one: &Applicable, other: &Applicable) -> bool {
        one.parameters.iter().zip(&other.parameters).all(|((narrow, fit), (wide, _))| {
            narrow == wide || (*fit != Fit::Maybe && self.types_fit(nominal, narrow, wide) == Fit::Yes)
        })
    }

    fn argument_fit(&mut self, nominal: &Nominal, argument: &Option<Types>, expected: &[Value]) -> Fit {
        let is_primitive = |ty: &Value| matches!(*ty, Value::Instance { class, .. } if nominal.box_of(class).is_some());
        match argument {
            None if expected.iter().any(is_primitive) => Fit::No,
            None => Fit::Yes,
            Some(actual) => self.types_fit(nominal, actual, expected),
        }
    }

    /// Several outside names are guesses at one type, while several classes are the branches of a choice.
    fn types_fit(&mut self, nominal: &Nominal, actual: &[Value], expected: &[Value]) -> Fit {
        let fits = actual.iter().map(|&from| expected.iter().map(|&to| self.fit(nominal, from, to)).min());
        let fit = if matches!(actual, [Value::Instance { .. }, ..]) { fits.max() } else { fits.min() };
        fit.flatten().unwrap_or(Fit::Maybe)
    }

    fn fit(&mut self, nominal: &Nominal, actual: Value, expected: Value) -> Fit {
        let is_outside = |held: &Held| matches!(held.value, Value::External(_));
        match (actual, expected) {
            (Value::Instance { class, environment, .. }, Value::Instance { class: wanted, environment: items, .. }) => {
                if class == wanted && Some(class) == self.dialect.list {
                    self.items_fit(nominal, environment, items)
                } else {
                    self.class_fit(nominal, class, wanted)
                }
            }
            (Value::Instance { class, .. }, Value::External(instance)) => {
                let (wanted, lineage) =
                    (self.world.external.parent(instance).map(Value::External), self.lineage(class));
                match lineage.iter().any(|held| Some(held.value) == wanted) {
                    true => Fit::Yes,
                    false if class == nominal.root || lineage.iter().any(is_outside) => Fit::Maybe,
                    false => Fit::No,
                }
            }
            (Value::Function { function, .. }, Value::Instance { .. }) => {
                let own = &self.world[function].signature;
                let is_lambda =
                    self.world[function.file.with(self.world[function].definition)].kind == DefinitionKind::Function;
                match self.signatures_of(expected) {
                    Some((_, [wanted], _)) if is_lambda && wanted.parameters.len() != own.parameters.len() => Fit::No,
                    Some(_) => Fit::Yes,
                    None => Fit::No,
                }
            }
            (Value::Class(_), Value::Instance { .. }) => self.signatures_of(expected).map_or(Fit::No, |_| Fit::Yes),
            (Value::External(_), _) if actual == expected => Fit::Yes,
            (Value::External(instance), Value::Instance { class: wanted, .. })
                if self.world.external.last_called(instance).is_some_and(nominal.is_class_name)
                    && !self.may_have_outside_subclass(nominal, wanted) =>
            {
                Fit::No
            }
            _ => Fit::Maybe,
        }
    }

    /// No outside class extends one of the repo's, a string, a list, a primitive or its box.
    fn may_have_outside_subclass(&self, nominal: &Nominal, class: ClassRef) -> bool {
        let is_final =
            nominal.primitive_of(class).is_some() || [self.dialect.string, self.dialect.list].contains(&Some(class));
        class == nominal.root || (self.world.is_prelude(class.file) && !is_final)
    }

    fn class_fit(&mut self, nominal: &Nominal, class: ClassRef, wanted: ClassRef) -> Fit {
        let converted = match (nominal.box_of(class), nominal.box_of(wanted)) {
            (Some(boxed), None) => Some(boxed),
            (None, Some(_)) => nominal.primitive_of(class),
            _ => None,
        };
        let from = converted.unwrap_or(class);
        // The root class is also what is left of a type that could not be inferred.
        let is_open = class == nominal.root
            || (self.world.is_prelude(wanted.file)
                && nominal.box_of(wanted).is_none()
                && self.lineage(class).iter().any(|held| matches!(held.value, Value::External(_))));
        match wanted == nominal.root || (self.extends(from, wanted) && Some(class) != self.dialect.list) {
            true if converted.is_some() => Fit::Converted,
            true => Fit::Yes,
            false if is_open => Fit::Maybe,
            false => Fit::No,
        }
    }

    /// A list of a subclass is a list of its superclass, but one of primitives is only itself.
    fn items_fit(&mut self, nominal: &Nominal, actual: Environment, expected: Environment) -> Fit {
        let items = |of| self.world.environments.bounds(of).iter().map(|bound| bound.1.value).collect::<Types>();
        let (actual, expected) = (items(actual), items(expected));
        let is_primitive = |ty: &Value| matches!(*ty, Value::Instance { class, .. } if nominal.box_of(class).is_some());
        match actual.iter().chain(&expected).any(is_primitive) && !actual.is_empty() {
            true if actual == expected => Fit::Yes,
            true => Fit::No,
            false => self.types_fit(nominal, &actual, &expected),
        }
    }
}
