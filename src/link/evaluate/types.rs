//! Turns declared types into values.

use smallvec::SmallVec;

use super::Evaluator;
use crate::ir::*;
use crate::link::Segment;
use crate::link::cells::{Cell, Holder};
use crate::link::environment::{Bound, Environment};
use crate::link::value::{Held, Value, Values};
use crate::link::world::{Module, Origin, Origins};

/// What a dotted name in a type refers to.
pub(in crate::link) struct Named<'a> {
    pub origins: Origins,
    /// The parts of the path that are members of values, which only evaluation can follow.
    pub rest: &'a [Name],
}

impl<'a> Evaluator<'a> {
    /// The type of a member or result, in which the receiver's own type may appear.
    pub(super) fn values_of_member_type(
        &mut self,
        ty: InFile<TypeId>,
        environment: Environment,
        receiver: Held,
    ) -> Values {
        match (&self.world[ty], receiver.value) {
            (Type::Receiver, Value::Class(class)) => Value::instance(class).into(),
            (Type::Receiver, value) => value.into(),
            _ => self.values_of_type(ty, environment),
        }
    }

    pub(super) fn instantiate_type(&mut self, ty: InFile<TypeId>, environment: Environment) -> Values {
        let (file, declared) = (ty.file, &self.world[ty]);
        let keeps_environment =
            matches!(declared, Type::ClassOf(_) | Type::Tuple(_) | Type::Callable(_) | Type::Record(_));
        self.environment_uses += u64::from(keeps_environment);
        match declared {
            Type::Any | Type::Nothing | Type::Receiver | Type::Guard(_) => Values::default(),
            Type::ProvenBy(path) => {
                let guards = self.values_named(file, &self.follow_path(file, path));
                guards.iter().flat_map(|guard| self.proven_by(guard.value).unwrap_or_default()).collect()
            }
            Type::Named { path, arguments } => self.named_type(file, path, arguments, environment),
            Type::OfValue(path) => {
                let named = self.follow_path(file, path);
                self.values_named(file, &named)
            }
            Type::ClassOf(instance) => {
                let instances = self.values_of_type(file.with(*instance), environment);
                let class_of = |held: Held| match held.value {
                    Value::Instance { class, .. } => Some(held.with(Value::Class(class))),
                    Value::Hole(_) => Some(held.with(Value::Structural { ty, environment })),
                    _ => None,
                };
                instances.into_iter().filter_map(class_of).collect()
            }
            Type::AnyOf(types) => {
                let mut values = Values::default();
                for &ty in types {
                    values.absorb(self.values_of_type(file.with(ty), environment), false);
                }
                values
            }
            Type::Tuple(_) | Type::Callable(_) => Value::Structural { ty, environment }.into(),
            Type::Record(class) => Value::Instance { class: file.with(*class), environment, is_exact: false }.into(),
            Type::Member { owner, name } => {
                let owners = self.values_of_type(file.with(*owner), environment);
                self.members(&owners, self.world.key(file.with(*name)))
            }
        }
    }

    fn proven_by(&mut self, guard: Value) -> Option<Values> {
        let (file, signatures, environment) = self.signatures_of(guard)?;
        let Type::Guard(proven) = self.world[file.with(signatures.last()?.result?)] else { return None };
        Some(self.values_of_type(file.with(proven), environment))
    }

    /// Follows a path through modules and namespaces, as far as declarations go.
    pub(in crate::link) fn follow_path(&self, file: FileId, path: &'a TypePath) -> Named<'a> {
        let world = self.world;
        let mut origins = match path.root {
            TypeRoot::Variable(variable) => world.variable_origins(file.with(variable)),
            TypeRoot::Global(name) => world.origins_of_global(file.with(name)),
            TypeRoot::Import(import) => world.files[file].origins[import].clone(),
        };
        let mut rest = path.members.as_slice();
        while let Some((&name, after)) = rest.split_first() {
            let members: Origins =
                origins.iter().flat_map(|&origin| self.declared_in(origin, file.with(name))).collect();
            if members.is_empty() {
                break;
            }
            (origins, rest) = (members, after);
        }
        Named { origins, rest }
    }

    fn declared_in(&self, namespace: Origin, name: InFile<Name>) -> Origins {
        let (world, viewer, name) = (self.world, name.file, self.world.key(name));
        match namespace {
            Origin::Module(module) => world.member_origins(viewer, module, name),
            Origin::External(parent) => world.external.member(parent, name).map(Origin::External).into_iter().collect(),
            Origin::Variable(InFile { file, id }) => {
                let members = world.files[file].type_meanings(id).iter().filter_map(|meaning| match meaning {
                    TypeMeaning::NamespaceMember { name: it, member }
                        if world.files[file].symbols[*it] == name.symbol =>
                    {
                        Some(file.with(*member))
                    }
                    _ => None,
                });
                members.flat_map(|member| world.variable_origins(member)).collect()
            }
            Origin::MemberOfModuleValue(..) | Origin::Missing => Origins::new(),
        }
    }

    fn values_named(&mut self, file: FileId, named: &Named<'_>) -> Values {
        let roots = self.values_from(&named.origins);
        let roots = self.expand(&roots);
        named.rest.iter().fold(roots, |owners, &name| self.members(&owners, self.world.key(file.with(name))))
    }

    fn named_type(
        &mut self,
        file: FileId,
        path: &'a TypePath,
        arguments: &[TypeId],
        environment: Environment,
    ) -> Values {
        let named = self.follow_path(file, path);
        let arguments = TypeArguments { file, types: arguments, environment };
        let mut values = Values::default();
        let mut is_declared = false;
        for origin in named.origins.iter().filter(|_| named.rest.is_empty()) {
            let variable = match *origin {
                Origin::Variable(variable) => variable,
                Origin::Module(Module::File(module)) => match self.world.facts(module).module_value {
                    Some(variable) => module.with(variable),
                    None => continue,
                },
                _ => continue,
            };
            let meanings = self.world.files[variable.file].type_meanings(variable.id).iter();
            for meaning in meanings.take_while(|meaning| !matches!(meaning, TypeMeaning::NamespaceMember { .. })) {
                is_declared = true;
                values.absorb(self.declared_type(variable, meaning, arguments), false);
            }
        }
        if !is_declared {
            for held in self.values_named(file, &named) {
                let instance = Values::from(self.instance_of(held.value, arguments));
                values.absorb(instance.derived_from(held.derivations), held.has_flowed);
            }
        }
        values
    }

    fn declared_type(&mut self, variable: VariableRef, meaning: &TypeMeaning, arguments: TypeArguments<'_>) -> Values {
        let file = variable.file;
        match meaning {
            TypeMeaning::Class(class) => self.instance_of(Value::Class(file.with(*class)), arguments).into(),
            TypeMeaning::Alias { parameters, ty, .. } => {
                let bounds = self.bind_type_arguments(file, parameters, arguments);
                self.values_of_type_within(file.with(*ty), self.world.environments.of(bounds))
            }
            TypeMeaning::Parameter { bound } => {
                self.environment_uses += 1;
                let given: Values = self.world.environments.values(arguments.environment, variable).collect();
                match bound {
                    Some(bound) if given.is_empty() => self.values_of_type(file.with(*bound), arguments.environment),
                    _ => given,
                }
            }
            TypeMeaning::NamespaceMember { .. } => Values::default(),
        }
    }

    fn instance_of(&mut self, class: Value, arguments: TypeArguments<'_>) -> Option<Value> {
        match class {
            // The root class says nothing about a value.
            Value::Class(class) if Some(class) == self.dialect.object => None,
            Value::Class(class) => {
                let bounds = self.bind_type_arguments(class.file, &self.world[class].type_parameters, arguments);
                Some(Value::Instance { class, environment: self.world.environments.of(bounds), is_exact: false })
            }
            Value::Function { function, .. } => self.dialect.rules.prototype.map(|_| Value::Constructed(function)),
            Value::External(name) => self.external_child(name, Segment::Call),
            _ => None,
        }
    }

    pub(super) fn bind_type_arguments(
        &mut self,
        file: FileId,
        parameters: &[VariableId],
        arguments: TypeArguments<'_>,
    ) -> SmallVec<[Bound; 4]> {
        let mut bounds = SmallVec::new();
        for (&parameter, &ty) in parameters.iter().zip(arguments.types) {
            let values = self.values_of_type(arguments.file.with(ty), arguments.environment);
            if !values.is_empty() {
                let parameter = self.type_parameter(file.with(parameter));
                bounds.extend(values.iter().map(|&held| (parameter, held)));
            }
        }
        bounds
    }

    /// A type variable may be imported, and is the same one wherever it is named.
    pub(super) fn type_parameter(&self, variable: VariableRef) -> VariableRef {
        match self.world.variable_origins(variable).first() {
            Some(&Origin::Variable(declared)) => declared,
            _ => variable,
        }
    }

    /// An operand that is declared to have a type.
    pub(super) fn conform(&mut self, value: ValueId, ty: InFile<TypeId>) -> Values {
        let declared = self.values_of_type(ty, Environment::EMPTY);
        if declared.is_empty() {
            return self.values.copy(value);
        }
        let actual = self.concrete(value);
        if matches!(self.world[ty], Type::ProvenBy(_)) {
            // What already has the class keeps its type arguments.
            let class_of = |held: &Held| Holder::of(held.value);
            let is_proven = |held: &Held| !held.has_flowed && declared.iter().any(|it| class_of(it) == class_of(held));
            let kept: Values = actual.iter().copied().filter(is_proven).collect();
            return if kept.is_empty() { declared } else { kept };
        }
        self.expect(&actual, &declared);
        self.prefer_declared(declared, &actual)
    }

    /// What declarations alone say that an instruction gives.
    pub(in crate::link) fn declared_values(&mut self, at: ValueId) -> Values {
        self.heeds_only_declarations = true;
        let values = self.evaluate(self.body.op(at));
        let values = self.expand(&values);
        self.heeds_only_declarations = false;
        values
    }

    pub(super) fn declared_or_stored(&mut self, declared: Values, cell: Cell) -> Values {
        if self.is_conclusive(&declared) {
            return declared;
        }
        let stored = self.read(cell);
        self.prefer_declared(declared, stored)
    }

    /// A declared type wins, but one that names no code leaves room for the code that is really there.
    pub(super) fn prefer_declared(&mut self, mut declared: Values, actual: &[Held]) -> Values {
        if declared.is_empty() {
            return Values::copy_of(actual);
        }
        if !self.is_conclusive(&declared) {
            let names_code =
                |held: &&Held| matches!(held.value, Value::Function { .. } | Value::External(_) | Value::Folded(..));
            let has_index_signature = declared.iter().any(|held| self.is_table(held.value));
            let is_table = |held: &&Held| has_index_signature && matches!(held.value, Value::Object(..));
            declared.extend(self.hidden_instances(&declared, actual));
            declared.extend(actual.iter().filter(|held| names_code(held) || is_table(held)).copied());
        }
        declared
    }

    pub(super) fn is_conclusive(&self, declared: &[Held]) -> bool {
        self.heeds_only_declarations
            || (!declared.is_empty() && !declared.iter().any(|held| self.leaves_room(held.value)))
    }

    fn leaves_room(&self, declared: Value) -> bool {
        match declared {
            Value::Structural { ty, .. } => matches!(self.world[ty], Type::Callable(_)),
            // Outside types implement such an interface too, and rules know them by name.
            Value::Instance { class, .. } if self.world[class].role == ClassRole::ImplicitInterface => true,
            Value::Instance { class, .. } => !self.world[class].call_signatures.is_empty() || self.is_table(declared),
            Value::External(_) => true,
            _ => false,
        }
    }

    /// Whether a value is a built-in container or dictionary type of things that name no class.
    fn is_table(&self, declared: Value) -> bool {
        let Value::Instance { class, environment, .. } = declared else { return false };
        let is_container = self.world[class].element_type.is_some() || self.dialect.shape_of_class(class).is_some();
        let is_own_class = |bound: &Bound| {
            matches!(bound.1.value, Value::Instance { class, .. }
            if !self.world.is_prelude(class.file) && self.world[class].call_signatures.is_empty())
        };
        is_container && !self.world.environments.bounds(environment).iter().any(is_own_class)
    }
}

/// Type arguments as written, with the environment to read them in.
#[derive(Clone, Copy)]
pub(super) struct TypeArguments<'t> {
    pub file: FileId,
    pub types: &'t [TypeId],
    pub environment: Environment,
}
