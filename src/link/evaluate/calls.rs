//! What a call runs, and what it gives back.

use smallvec::SmallVec;

use super::Evaluator;
use super::arguments::Passing;
use super::elements::Position;
use crate::ir::*;
use crate::link::cells::{Cell, Holder};
use crate::link::environment::{Bound, Environment};
use crate::link::symbol::{Key, Symbol};
use crate::link::value::{Derivations, Held, Input, Value, Values};
use crate::link::{Binding, ExternalName, Segment, Slot};

#[derive(Clone, Copy)]
pub(in crate::link) struct Callee<'a> {
    pub callable: Callable<'a>,
    pub has_flowed: bool,
}

#[derive(Clone, Copy)]
pub(in crate::link) enum Callable<'a> {
    Function {
        function: FunctionRef,
        binding: Binding,
        environment: Environment,
    },
    Class(ClassRef),
    /// Only its type is known.
    Typed {
        file: FileId,
        signatures: &'a [Signature],
        environment: Environment,
    },
    External(ExternalName, Derivations),
}

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn callees(&mut self, values: &[Held]) -> SmallVec<[Callee<'a>; 2]> {
        // A decorated definition may also be the object that wraps it, and callers mean the definition.
        let is_definition =
            |held: &Held| !held.has_flowed && matches!(held.value, Value::Function { .. } | Value::Class(_));
        let call_method = self.dialect.rules.call_method.filter(|_| !values.iter().any(is_definition));
        let mut callees = SmallVec::new();
        for &held @ Held { value, has_flowed, .. } in values {
            let callable = match value {
                Value::Function { function, binding, environment } => {
                    Some(Callable::Function { function, binding, environment })
                }
                Value::Class(class) => Some(Callable::Class(class)),
                Value::External(name) => Some(Callable::External(name, held.inherited())),
                Value::Instance { class, environment, .. } if call_method.is_some() => {
                    let method = call_method.and_then(|name| self.method(class, Key::of(name)));
                    method.map(|function| Callable::Function { function, binding: Binding::default(), environment })
                }
                _ => self.signatures_of(value).map(|(file, signatures, environment)| Callable::Typed {
                    file,
                    signatures,
                    environment,
                }),
            };
            callees.extend(callable.map(|callable| Callee { callable, has_flowed }));
        }
        callees
    }

    /// How a value's type says that it can be called.
    pub(super) fn signatures_of(&mut self, value: Value) -> Option<(FileId, &'a [Signature], Environment)> {
        let world = self.world;
        match value {
            Value::Structural { ty, environment } => match &world[ty] {
                Type::Callable(signature) => Some((ty.file, std::slice::from_ref(signature), environment)),
                _ => None,
            },
            Value::Function { function, environment, .. } => {
                Some((function.file, self.overloads(function), environment))
            }
            Value::Instance { class, .. } => {
                let callable = self.self_and_ancestors(class).find(|&it| !world[it].call_signatures.is_empty())?;
                Some((callable.file, &world[callable].call_signatures, self.environment_in(value, callable)))
            }
            _ => None,
        }
    }

    fn overloads(&self, function: FunctionRef) -> &'a [Signature] {
        let function = &self.world[function];
        if function.overloads.is_empty() { std::slice::from_ref(&function.signature) } else { &function.overloads }
    }

    pub(super) fn call(&mut self, call: &Call) -> Values {
        if let Some(bound) = self.bind(call) {
            return bound;
        }
        let values = self.unfolded(call.callee);
        let callees = self.callees(&values);
        self.send_to_overrides(call, &values);
        let mut results = Values::default();
        for callee in &callees {
            let produced = self.call_one(call, callee.callable);
            results.absorb(produced, callee.has_flowed);
        }
        if let Some(mapper) = self.dialect.rules.mapper {
            self.add_query_results(mapper, call, &values, &mut results);
        }
        match self.values[call.callee].first().filter(|_| self.values[call.callee].len() == 1).map(|held| held.value) {
            Some(Value::Input(function, input)) => self.result_of_input(call, function, input).unwrap_or(results),
            _ if call.kind == CallKind::Protocol && !callees.iter().any(|callee| self.is_in_repo(callee.callable)) => {
                self.entered(call)
            }
            _ => results,
        }
    }

    fn is_in_repo(&self, callable: Callable<'_>) -> bool {
        matches!(callable, Callable::Function { function, .. } if !self.world.is_prelude(function.file))
    }

    /// Keeps the result of calling a parameter or `cls` open, so that each caller gets its own.
    fn result_of_input(&mut self, call: &Call, function: FunctionRef, input: Input) -> Option<Values> {
        let declared = &self.world[function];
        let result = match input {
            Input::Parameter(index) if !self.declares_result(function, index) => {
                (call.kind != CallKind::New).then_some(Input::ResultOfParameter(index))?
            }
            Input::Receiver if matches!(declared.receiver, Receiver::Class(_)) => Input::SiblingOfReceiver,
            _ => return None,
        };
        Some(Value::Input(function, result).into())
    }

    fn declares_result(&mut self, function: FunctionRef, parameter: u16) -> bool {
        self.world[function].signature.parameters[usize::from(parameter)].ty.is_some_and(|ty| {
            let callees = self.values_of_type(function.file.with(ty), Environment::EMPTY);
            !self.results_of_any_call(&callees).is_empty()
        })
    }

    /// A protocol method of an outside value gives that value or, for a generator, what it yields.
    fn entered(&mut self, call: &Call) -> Values {
        let receivers = call.receiver.map(|receiver| self.concrete(receiver)).unwrap_or_default();
        let mut entered = Values::default();
        for receiver in receivers {
            match receiver.value {
                Value::Instance { class, environment, .. } if self.world.is_prelude(class.file) => {
                    entered.extend(self.world.environments.bounds(environment).iter().map(|bound| bound.1));
                }
                _ => entered.extend([receiver]),
            }
        }
        entered
    }

    fn call_one(&mut self, call: &Call, callable: Callable<'a>) -> Values {
        match callable {
            Callable::Function { function, binding, environment } => {
                let builtin =
                    self.world.is_prelude(function.file).then(|| self.world.name_of_builtin_function(function));
                let special = builtin.flatten().and_then(|name| self.intrinsic(call, name));
                special.unwrap_or_else(|| self.call_function(call, function, binding, environment))
            }
            Callable::Class(class) if self.world[class].role != ClassRole::Open => self.convert(call, class),
            Callable::Class(class) => self.instantiate(call, class),
            Callable::Typed { file, signatures, environment } => {
                let Some(signature) = self.choose(file, signatures, call) else { return Values::default() };
                let passing = self.passing(call, Binding::default(), file, signature);
                let environment =
                    self.bind_generics(call, (file, signature), (environment, &signature.type_parameters), &passing);
                self.declared_result(file, signature, environment, &passing)
            }
            Callable::External(name, derivations) => match self.handed_on(call, name) {
                Some(receiver) => receiver.derived_from(derivations),
                None => self.intrinsic(call, name).unwrap_or_else(|| {
                    self.name_callback_parameters(call, name, derivations);
                    Values::from(self.external_child(name, Segment::Call)).derived_from(derivations)
                }),
            },
        }
    }

    fn call_function(
        &mut self,
        call: &Call,
        function: FunctionRef,
        binding: Binding,
        environment: Environment,
    ) -> Values {
        let (signature, passing) = self.enter(call, function, binding);
        let generics = (environment, signature.type_parameters.as_slice());
        let environment = self.bind_generics(call, (function.file, signature), generics, &passing);
        if self.world.is_prelude(function.file) {
            self.fill_receiver(call, function, signature, &passing);
        }
        let mut results = self.result_of(function, signature, environment, &passing);
        if call.kind == CallKind::New {
            results.insert(self.constructed_by(function).firm());
        }
        results
    }

    /// Sends the arguments to the function's body, and lines them up with the overload that fits.
    fn enter(&mut self, call: &Call, function: FunctionRef, binding: Binding) -> (&'a Signature, Passing) {
        let own = &self.world[function].signature;
        let passing = self.passing(call, binding, function.file, own);
        self.send(function, binding, &passing);
        match self.choose(function.file, &self.world[function].overloads, call) {
            Some(overload) => (overload, self.passing(call, binding, function.file, overload)),
            None => (own, passing),
        }
    }

    /// `rows.push(row)` puts `row` in the literal that `rows` is.
    fn fill_receiver(&mut self, call: &Call, method: FunctionRef, signature: &Signature, passing: &Passing) {
        let Receiver::Instance(class) = self.world[method].receiver else { return };
        let receivers = self.expand(&passing.to(Slot::Receiver));
        if receivers.iter().any(|held| matches!(held.value, Value::Object(..))) {
            let contents = self.inferred_contents(method.file, signature, passing);
            let key = self.body.arguments(call).first().filter(|first| first.kind == ArgumentKind::Positional);
            let key = key.and_then(|key| self.only_position(key.value));
            receivers.iter().for_each(|&receiver| self.fill(receiver, key, method.file.with(class), &contents));
        }
    }

    /// Only a map keeps its entry under `key`: the items of a list move.
    fn fill(&mut self, container: Held, key: Option<Position<'_>>, class: ClassRef, contents: &[Bound]) {
        let Value::Object(site, shape) = container.value else { return };
        let Some((&item, before)) = self.world[class].type_parameters.split_last() else { return };
        let bound_to =
            |parameter| contents.iter().filter(move |bound| bound.0 == class.file.with(parameter)).map(|bound| bound.1);
        self.store_elements(container, key.filter(|_| shape == Shape::Map), &bound_to(item).collect::<Values>());
        if let Some(&key) = before.first() {
            self.write(Cell::Field(Holder::Object(site), Symbol::KEYS), bound_to(key));
        }
    }

    /// The methods that instantiating a class runs.
    pub(in crate::link) fn constructors(&mut self, class: ClassRef) -> SmallVec<[FunctionRef; 2]> {
        if let Some(chosen) = self.chosen_constructors(class) {
            return chosen.into_iter().collect();
        }
        let mut found: SmallVec<[FunctionRef; 2]> =
            self.dialect.rules.constructors.iter().filter_map(|name| self.method(class, Key::of(name))).collect();
        if found.is_empty() {
            found.extend(self.lineage(class).iter().find_map(|base| match base.value {
                Value::Constructed(function) => Some(function),
                _ => None,
            }));
        }
        found
    }

    fn instantiate(&mut self, call: &Call, class: ClassRef) -> Values {
        let builtin = self.world.is_prelude(class.file).then(|| self.world.name_of_builtin_class(class)).flatten();
        if let Some(special) = builtin.and_then(|name| self.intrinsic(call, name)) {
            return special;
        }
        let (parameters, implicit) = (self.world[class].type_parameters.as_slice(), Signature::default());
        let mut environment =
            self.bind_generics(call, (class.file, &implicit), (Environment::EMPTY, parameters), &Passing::default());
        for constructor in self.constructors(class) {
            let (signature, passing) = self.enter(call, constructor, Binding::default());
            let open = if constructor.file == class.file { parameters } else { &[] };
            environment = self.bind_generics(call, (constructor.file, signature), (environment, open), &passing);
        }
        match self.dialect.shape_of_class(class).filter(|_| self.body.type_arguments(call).is_empty()) {
            // An untyped collection is known by where it was made, so that later additions count.
            Some(shape) => {
                let container = Value::Object(self.site(), shape);
                self.fill(container.firm(), None, class, self.world.environments.bounds(environment));
                container.into()
            }
            None => Value::Instance { class, environment, is_exact: true }.into(),
        }
    }

    fn declared_result(
        &mut self,
        file: FileId,
        signature: &Signature,
        environment: Environment,
        passing: &Passing,
    ) -> Values {
        let Some(ty) = signature.result.map(|ty| file.with(ty)) else { return Values::default() };
        if self.world[ty] != Type::Receiver {
            return self.values_of_type(ty, environment);
        }
        let receivers = self.expand(&passing.to(Slot::Receiver));
        receivers.iter().flat_map(|&receiver| self.values_of_member_type(ty, environment, receiver)).collect()
    }

    pub(super) fn result_of(
        &mut self,
        function: FunctionRef,
        signature: &Signature,
        environment: Environment,
        passing: &Passing,
    ) -> Values {
        let declared = self.declared_result(function.file, signature, environment, passing);
        let body = &self.world[function];
        let returns_nothing = signature.result.is_some_and(|ty| self.world[function.file.with(ty)] == Type::Nothing);
        if body.blocks.is_empty() || returns_nothing || self.is_conclusive(&declared) {
            return declared;
        }
        let returned = self.read(if body.is_generator { Cell::Yield(function) } else { Cell::Result(function) });
        let returned = self.substitute(returned, function, passing);
        let actual = match (body.is_generator, body.is_async) {
            (true, _) => self.wrap(self.dialect.iterable, &returned),
            (false, true) => self.wrap(self.dialect.promise, &returned),
            (false, false) => returned,
        };
        self.prefer_declared(declared, &actual)
    }

    /// What calling these values gives, whatever the arguments.
    pub(super) fn results_of_any_call(&mut self, values: &[Held]) -> Values {
        let mut results = Values::default();
        for callee in self.callees(values) {
            let nothing = Passing::default();
            let produced = self.nested(|this| match callee.callable {
                Callable::Function { function, environment, .. } => {
                    let signature = this.overloads(function).last().unwrap_or(&this.world[function].signature);
                    let passing = Passing::of_placeholders(function, this.world[function].signature.parameters.len());
                    let results = this.result_of(function, signature, environment, &passing);
                    this.expand(&results)
                }
                Callable::Class(class) => {
                    Value::Instance { class, environment: Environment::EMPTY, is_exact: true }.into()
                }
                Callable::Typed { file, signatures, environment } => signatures
                    .last()
                    .map(|it| this.declared_result(file, it, environment, &nothing))
                    .unwrap_or_default(),
                Callable::External(name, derivations) => {
                    Values::from(this.external_child(name, Segment::Call)).derived_from(derivations)
                }
            });
            results.absorb(produced, callee.has_flowed);
        }
        results
    }
}
