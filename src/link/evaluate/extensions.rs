//! Types that are put together from parts: extensions, which declare methods away from their type,
//! and embedded types, which lend their members.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Evaluator;
use crate::ir::*;
use crate::link::ExternalName;
use crate::link::cells::Cells;
use crate::link::environment::Environment;
use crate::link::limits::MAX_ANCESTORS;
use crate::link::symbol::Symbol;
use crate::link::value::{Value, Values};
use crate::link::world::{Component, Side, World};

#[derive(Default)]
pub(in crate::link) struct Extensions {
    /// The extensions of a class that declare a name, nearest first.
    declaring: FxHashMap<(ClassRef, Symbol), SmallVec<[ClassRef; 1]>>,
    extended: FxHashMap<ClassRef, ClassRef>,
    /// The extensions of a class that also give it a supertype, as their second.
    implementing: FxHashMap<ClassRef, Vec<ClassRef>>,
    /// The interface of the repo's that an extension implements.
    own_interfaces: FxHashMap<ClassRef, ClassRef>,
    /// What declares a name that the repo adds to a type without a declaration: an outside or a generated one.
    outside: FxHashMap<(Component, ExternalName, Symbol), (ClassRef, Side)>,
    /// Every name that they add to a type that is not the repo's.
    lent_names: FxHashSet<(Component, Symbol)>,
}

/// An extension, with what its first two supertypes turn out to be.
struct Extending {
    extension: ClassRef,
    target: Option<Value>,
    own_interface: Option<ClassRef>,
}

impl Extending {
    fn new(world: &World<'_>, cells: &Cells, extension: ClassRef) -> Self {
        let supertype = |index: usize| {
            let ty = extension.file.with(*world[extension].supertypes.get(index)?);
            let mut evaluator = Evaluator::new(world, cells, extension.file.with(FunctionId::TOP_LEVEL));
            let values = evaluator.values_of_type(ty, Environment::EMPTY);
            let instance = values.iter().find(|held| matches!(held.value, Value::Instance { .. }));
            instance.or(values.first()).map(|held| held.value)
        };
        let own_interface = match supertype(1) {
            Some(Value::Instance { class, .. }) if world[class].role == ClassRole::Open => Some(class),
            _ => None,
        };
        Self { extension, target: supertype(0), own_interface: own_interface.filter(|it| !world.is_prelude(it.file)) }
    }

    /// Each name with what declares it. A closed class finds its interfaces' own methods among its ancestors.
    fn members(&self, world: &World<'_>) -> Vec<(Symbol, ClassRef)> {
        let of = |class: ClassRef| {
            world[class].members.iter().map(move |member| (world.key(class.file.with(member.name)).symbol, class))
        };
        let is_closed =
            matches!(self.target, Some(Value::Instance { class, .. }) if world[class].role == ClassRole::Closed);
        let inherited = self.own_interface.filter(|_| !is_closed).into_iter().flat_map(of);
        of(self.extension).chain(inherited.filter(|it| world.member_entry(self.extension, it.0).is_none())).collect()
    }
}

impl Extensions {
    /// Only declarations say what is extended, so this needs no cells.
    pub(in crate::link) fn find(world: &World<'_>) -> Self {
        let cells = Cells::default();
        let in_file = |file: FileId| {
            let classes = world.facts(file).classes.iter().filter(|(_, class)| class.role == ClassRole::Extension);
            classes.map(|(id, _)| Extending::new(world, &cells, file.with(id))).collect::<Vec<_>>()
        };
        let found: Vec<Extending> =
            (0..world.files.len()).into_par_iter().map(FileId::from_index).flat_map_iter(in_file).collect();
        let mut extensions = Self::default();
        found.iter().for_each(|extending| extensions.add(world, extending));
        for ((class, _), declaring) in extensions.declaring.iter_mut().filter(|(_, declaring)| declaring.len() > 1) {
            let distance = |extension: ClassRef| world.distance(class.file, extension.file).unwrap_or(u32::MAX);
            declaring.sort_by_key(|&part| (is_implementation(world, part), distance(part)));
        }
        extensions
    }

    fn add(&mut self, world: &World<'_>, extending: &Extending) {
        let Extending { extension, target, own_interface } = *extending;
        let (members, component) = (extending.members(world), world.component(extension.file));
        if let Some(interface) = own_interface {
            self.own_interfaces.insert(extension, interface);
            if !matches!(target, Some(Value::Instance { class, .. }) if !world.is_prelude(class.file)) {
                self.lent_names.extend(members.iter().map(|member| (component, member.0)));
            }
        }
        match target {
            Some(Value::Instance { class: nearest, .. }) => {
                self.extended.insert(extension, nearest);
                if world[extension].supertypes.len() > 1 {
                    self.implementing.entry(nearest).or_default().push(extension);
                }
                for class in variants(world, extension.file, nearest) {
                    for &(name, part) in &members {
                        let declaring = self.declaring.entry((class, name)).or_default();
                        declaring.extend((declaring.last() != Some(&part)).then_some(part));
                    }
                }
            }
            Some(Value::External(instance)) if own_interface.is_some() || !is_implementation(world, extension) => {
                let class = world.external.parent(instance).map(|class| (class, Side::Class));
                for (owner, side) in class.into_iter().chain([(instance, Side::Instance)]) {
                    for &(name, part) in &members {
                        self.outside.entry((component, owner, name)).or_insert((part, side));
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether a method that seems to be an outside type's may be one that the repo has added.
    pub(in crate::link) fn is_lent(&self, viewer: Component, name: Symbol) -> bool {
        self.lent_names.contains(&(viewer, name))
    }

    pub(super) fn part_of_outside(
        &self,
        viewer: Component,
        owner: ExternalName,
        name: Symbol,
    ) -> Option<(ClassRef, Side)> {
        self.outside.get(&(viewer, owner, name)).copied()
    }

    pub(in crate::link) fn own_interface(&self, extension: ClassRef) -> Option<ClassRef> {
        self.own_interfaces.get(&extension).copied()
    }

    /// The class, then those of its extensions that declare the name.
    pub(in crate::link) fn parts(
        &self,
        class: ClassRef,
        name: Symbol,
    ) -> impl Iterator<Item = ClassRef> + Clone + use<'_> {
        std::iter::once(class).chain(self.declaring.get(&(class, name)).into_iter().flatten().copied())
    }

    /// The class that an extension adds to. Any other class is its own.
    pub(in crate::link) fn whole(&self, class: ClassRef) -> ClassRef {
        self.extended.get(&class).copied().unwrap_or(class)
    }
}

/// Whether a part's members are an interface's, which the type's own hide.
pub(in crate::link) fn is_implementation(world: &World<'_>, part: ClassRef) -> bool {
    world[part].role != ClassRole::Extension || world[part].supertypes.len() > 1
}

/// A class, and those that other files of its package declare in its place for other platforms.
fn variants(world: &World<'_>, viewer: FileId, class: ClassRef) -> SmallVec<[ClassRef; 1]> {
    let mut found = SmallVec::from_buf([class]);
    let (Some(package), Some(definition)) = (world.package_of(class.file), world[class].definition) else {
        return found;
    };
    let name = world.name_of(class.file.with(definition)).symbol;
    let is_variant = |&&file: &&FileId| file != class.file && world.distance(viewer, file).is_some();
    for &file in world.declarers(package, name).iter().filter(|_| viewer != class.file).filter(is_variant) {
        let tables = &world.files[file];
        let meanings = tables.exports[&name].iter().flat_map(|export| tables.type_meanings(export.variable));
        found.extend(meanings.filter_map(|meaning| match meaning {
            TypeMeaning::Class(variant) => Some(file.with(*variant)),
            _ => None,
        }));
    }
    found
}

impl Evaluator<'_> {
    /// The supertypes that a class's extensions give it. An outside one would claim every unknown member.
    pub(super) fn added_supertypes(&mut self, class: ClassRef, environment: Environment) -> Values {
        let (world, mut added) = (self.world, Values::default());
        for &extension in world.extensions.implementing.get(&class).into_iter().flatten() {
            let environment =
                self.environment_in_extension(Value::Instance { class, environment, is_exact: false }, extension);
            let supertypes = self.values_of_type(extension.file.with(world[extension].supertypes[1]), environment);
            added.extend(supertypes.into_iter().filter(|held| matches!(held.value, Value::Instance { .. })));
        }
        added
    }

    /// The types that a class embeds, level by level, since the shallowest member of a name wins.
    pub(super) fn embedded_types(&mut self, class: ClassRef) -> Values {
        let mut found = vec![Value::Class(class)];
        let mut next = 0;
        while let Some(&outer) = found.get(next).filter(|_| found.len() <= MAX_ANCESTORS) {
            next += 1;
            let Value::Class(outer) = outer else { continue };
            let mut supertypes = Vec::new();
            for &ty in &self.world[outer].supertypes {
                supertypes.extend(self.values_of_type(outer.file.with(ty), Environment::EMPTY));
            }
            for held in supertypes.into_iter().chain(self.added_supertypes(outer, Environment::EMPTY)) {
                let inner = match held.value {
                    Value::Instance { class, .. } => Some(Value::Class(class)),
                    Value::External(instance) => self.world.external.parent(instance).map(Value::External),
                    _ => None,
                };
                found.extend(inner.filter(|inner| !found.contains(inner)));
            }
        }
        found.into_iter().skip(1).map(Value::firm).collect()
    }

    /// What an extension's own type parameters are, for an instance of the class that it extends.
    pub(super) fn environment_in_extension(&mut self, owner: Value, extension: ClassRef) -> Environment {
        let declared = &self.world[extension];
        let mut bounds = Vec::new();
        if let Some(&extended) = declared.supertypes.first().filter(|_| !declared.type_parameters.is_empty()) {
            self.infer(extension.file.with(extended), &[owner.firm()], &mut bounds);
        }
        self.world.environments.of(bounds)
    }

    /// Arithmetic on a named number or string gives that type, with its methods.
    pub(super) fn closed_operands(&mut self, operands: &[ValueId]) -> Values {
        if !self.dialect.rules.is_statically_typed {
            return Values::default();
        }
        let world = self.world;
        let is_named = |value: Value| match value {
            Value::Instance { class, .. } => !world.is_prelude(class.file),
            _ => matches!(value, Value::External(_)),
        };
        let mut named = operands.iter().map(|&operand| -> Values {
            self.concrete(operand).into_iter().filter(|held| is_named(held.value)).collect()
        });
        named.find(|values| !values.is_empty()).unwrap_or_default()
    }
}
