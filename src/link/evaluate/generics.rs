//! Infers type parameters from arguments, and hands expected types down to closures.
//!
//! A parameter's type is evaluated with a hole for each type parameter, and the result is matched
//! against the argument. Aliases and imports have then already been seen through.

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::{Cell, Holder};
use crate::link::environment::{Bound, Environment};
use crate::link::symbol::Symbol;
use crate::link::value::{Held, Site, Value, Values};

impl<'a> Evaluator<'a> {
    /// A literal, string or tuple as an instance of its built-in class.
    pub(super) fn as_builtin(&mut self, value: Value) -> Option<Value> {
        let (class, keys) = match value {
            Value::Text(_) => return self.dialect.string.map(Value::instance),
            Value::Object(site, Shape::Map) => {
                (self.dialect.map?, self.read(Cell::Field(Holder::Object(site), Symbol::KEYS)))
            }
            Value::Object(_, shape) => (self.dialect.class_of_shape(shape)?, &[][..]),
            Value::Structural { ty, .. } if matches!(self.world[ty], Type::Tuple(_)) => (self.dialect.list?, &[][..]),
            _ => return None,
        };
        let items = self.nested(|this| this.elements(&[value.firm()], None));
        let parameters = &self.world[class].type_parameters;
        let keys =
            parameters.first().into_iter().flat_map(|&key| keys.iter().map(move |&held| (class.file.with(key), held)));
        let items =
            parameters.last().into_iter().flat_map(|&it| items.iter().map(move |&held| (class.file.with(it), held)));
        Some(Value::Instance { class, environment: self.world.environments.of(keys.chain(items)), is_exact: true })
    }

    /// An instance of a built-in class with one type parameter, such as a promise of `contents`.
    pub(super) fn wrap(&mut self, wrapper: Option<ClassRef>, contents: &[Held]) -> Values {
        let Some(class) = wrapper else { return Values::default() };
        let contents = self.expand(contents);
        let parameter = self.world[class].type_parameters.first().map(|&parameter| class.file.with(parameter));
        let bounds = parameter.into_iter().flat_map(|parameter| contents.iter().map(move |&held| (parameter, held)));
        Value::Instance { class, environment: self.world.environments.of(bounds), is_exact: false }.into()
    }

    /// The reverse of [`Self::wrap`], or nothing if the value is no such wrapper.
    pub(super) fn wrapped_by(&mut self, value: Value, wrapper: Option<ClassRef>) -> Option<Values> {
        let wrapper = wrapper?;
        let Value::Instance { class, environment, .. } = value else { return None };
        let environment = self.view_as(class, environment, wrapper)?;
        let parameter = wrapper.file.with(*self.world[wrapper].type_parameters.first()?);
        Some(self.world.environments.values(environment, parameter).collect())
    }

    /// What the type parameters of `declarer` are for a value that inherits from it.
    pub(super) fn environment_in(&mut self, owner: Value, declarer: ClassRef) -> Environment {
        match owner {
            Value::Instance { class, environment, .. } if class == declarer => environment,
            _ if self.world[declarer].role == ClassRole::Extension => self.environment_in_extension(owner, declarer),
            _ if self.world[declarer].type_parameters.is_empty() && self.world[declarer].definition.is_some() => {
                Environment::EMPTY
            }
            Value::Instance { class, environment, .. } => {
                self.view_as(class, environment, declarer).unwrap_or(Environment::EMPTY)
            }
            Value::Super(class) => self.view_as(class, Environment::EMPTY, declarer).unwrap_or(Environment::EMPTY),
            _ => Environment::EMPTY,
        }
    }

    fn view_as(&mut self, class: ClassRef, environment: Environment, ancestor: ClassRef) -> Option<Environment> {
        if class == ancestor {
            return Some(environment);
        }
        if !self.self_and_ancestors(class).any(|it| it == ancestor) {
            return None;
        }
        let mut supertypes = self.nested(|this| this.added_supertypes(class, environment));
        for &ty in &self.world[class].supertypes {
            supertypes.extend(self.values_of_type(class.file.with(ty), environment));
        }
        let through = |this: &mut Self, supertype: Held| match supertype.value {
            Value::Instance { class, environment, .. } => this.view_as(class, environment, ancestor),
            Value::Class(class) => this.view_as(class, Environment::EMPTY, ancestor),
            _ => None,
        };
        let bases = self.read(Cell::Bases(class));
        let found = supertypes.iter().chain(bases).find_map(|&supertype| self.nested(|this| through(this, supertype)));
        found.or(Some(Environment::EMPTY))
    }

    /// Adds what the holes in `ty` must be for it to fit `actual`.
    pub(super) fn infer(&mut self, ty: InFile<TypeId>, actual: &[Held], bounds: &mut Vec<Bound>) {
        if !actual.is_empty() {
            let patterns = self.values_of_type(ty, Environment::HOLES);
            self.unify(&patterns, actual, bounds);
        }
    }

    fn unify(&mut self, patterns: &[Held], actual: &[Held], bounds: &mut Vec<Bound>) {
        let is_hole = |pattern: &&Held| matches!(pattern.value, Value::Hole(_));
        for &held in actual {
            // In `T | Promise<T>`, a promise fills the inner hole and not the bare one.
            let mut fits = false;
            for pattern in patterns.iter().filter(|pattern| !is_hole(pattern)) {
                fits |= self.nested(|this| this.unify_structure(pattern.value, held, bounds));
            }
            for pattern in patterns.iter().filter(|_| !fits) {
                if let Value::Hole(parameter) = pattern.value {
                    bounds.extend(self.generalize(held).map(|held| (parameter, held)));
                }
            }
        }
    }

    /// Returns whether the value has the pattern's form.
    fn unify_structure(&mut self, pattern: Value, actual: Held, bounds: &mut Vec<Bound>) -> bool {
        let (patterns, parts) = match pattern {
            Value::Instance { environment: Environment::EMPTY, .. } => return false,
            Value::Instance { class, .. } if !self.world[class].call_signatures.is_empty() && is_function(actual) => {
                (self.results_of_any_call(&[pattern.firm()]), self.results_of_any_call(&[actual]))
            }
            Value::Instance { class, .. } if self.world[class].element_type.is_some() && is_literal(actual) => {
                (self.declared_elements(pattern.firm(), class), self.elements(&[actual], None))
            }
            Value::Instance { class, environment, .. } => {
                return self.unify_arguments(class, environment, actual, bounds);
            }
            Value::Structural { ty, environment } => match (&self.world[ty], actual.value) {
                (Type::Callable(_), _) => {
                    (self.results_of_any_call(&[pattern.firm()]), self.results_of_any_call(&[actual]))
                }
                (Type::ClassOf(instance), Value::Class(class)) => {
                    (self.values_of_type(ty.file.with(*instance), environment), Value::instance(class).into())
                }
                (Type::Tuple(items), _) => {
                    for (index, &item) in (0..).zip(items) {
                        let patterns = self.values_of_type(ty.file.with(item), environment);
                        let parts = self.elements(&[actual], Some(super::elements::Position::Index(index)));
                        self.unify(&patterns, &parts, bounds);
                    }
                    return true;
                }
                _ => return false,
            },
            _ => return false,
        };
        self.unify(&patterns, &parts, bounds);
        !parts.is_empty()
    }

    fn unify_arguments(
        &mut self,
        generic: ClassRef,
        holes: Environment,
        actual: Held,
        bounds: &mut Vec<Bound>,
    ) -> bool {
        let instance = self.as_builtin(actual.value).unwrap_or(actual.value);
        let Value::Instance { class, environment, .. } = instance else { return false };
        let Some(given) = self.view_as(class, environment, generic) else { return false };
        let environments = &self.world.environments;
        for patterns in environments.bounds(holes).chunk_by(|a, b| a.0 == b.0) {
            let parts: Values =
                environments.values(given, patterns[0].0).map(|it| it.flowed_if(actual.has_flowed)).collect();
            self.unify(&patterns.iter().map(|pattern| pattern.1).collect::<Values>(), &parts, bounds);
        }
        true
    }

    pub(super) fn expect_type(&mut self, value: ValueId, ty: InFile<TypeId>) {
        if self.values[value].iter().any(|&held| takes_context(held)) {
            let (actual, expected) = (self.values.copy(value), self.values_of_type(ty, Environment::EMPTY));
            self.expect(&actual, &expected);
        }
    }

    /// A closure or literal written where a type is expected takes its parameters' types from it.
    pub(super) fn expect(&mut self, actual: &[Held], expected: &[Held]) {
        for held in actual.iter().filter(|held| !held.has_flowed) {
            for &context in expected {
                self.nested(|this| match held.value {
                    Value::Function { function, .. } => this.expect_function(function, context),
                    Value::Object(site, Shape::Object) => this.expect_literal(site, context),
                    _ => {}
                });
            }
        }
    }

    fn expect_function(&mut self, function: FunctionRef, context: Held) {
        let own = &self.world[function].signature;
        self.note_implementation(function, context);
        let Some((file, signatures, environment)) = self.signatures_of(context.value) else { return };
        let Some(signature) =
            signatures.iter().find(|it| it.parameters.len() >= own.parameters.len()).or(signatures.last())
        else {
            return;
        };
        for (index, (parameter, expected)) in (0..).zip(own.parameters.iter().zip(&signature.parameters)) {
            if let (None, Some(ty)) = (parameter.ty, expected.ty) {
                let values = self.values_of_type(file.with(ty), environment);
                self.write(Cell::Parameter(function, index), values);
            }
        }
        let returned = self.read(Cell::Result(function));
        if let Some(ty) =
            signature.result.filter(|_| own.result.is_none() && returned.iter().any(|&it| takes_context(it)))
        {
            let expected = self.values_of_type(file.with(ty), environment);
            self.expect(returned, &expected);
        }
    }

    fn expect_literal(&mut self, site: Site, context: Held) {
        let Value::Instance { class, .. } = context.value else { return };
        for (name, values) in self.literal_fields(site) {
            if !values.iter().any(|&held| takes_context(held)) {
                continue;
            }
            let declarer =
                self.self_and_ancestors(class).find(|&it| self.world.member_entry(it, name.symbol).is_some());
            if declarer.is_some_and(|declarer| !self.world.is_prelude(declarer.file)) {
                let functions = values.iter().copied().filter(|&held| is_function(held));
                self.write(Cell::Implementations(class, name.symbol), functions);
            }
            let expected = self.member(context, name);
            self.expect(values, &expected);
        }
    }
}

fn is_function(held: Held) -> bool {
    matches!(held.value, Value::Function { .. })
}

pub(super) fn is_literal(held: Held) -> bool {
    matches!(held.value, Value::Object(_, Shape::Object))
}

pub(super) fn takes_context(held: Held) -> bool {
    !held.has_flowed && (is_function(held) || is_literal(held))
}
