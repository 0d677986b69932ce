//! Which classes implement an interface merely by having its methods.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Dispatch;
use crate::ir::*;
use crate::link::evaluate::Evaluator;
use crate::link::symbol::{Key, Symbol};
use crate::link::value::{Held, Value};
use crate::link::world::{Component, World};
use crate::link::{Target, Via};

/// The classes that have a method of each name.
type Declarers = FxHashMap<(Component, Symbol), Vec<ClassRef>>;

#[derive(Default)]
pub(super) struct Implicit {
    implementers: FxHashMap<ClassRef, Vec<ClassRef>>,
    /// The interfaces' methods that each method implements.
    implemented: FxHashMap<FunctionRef, Vec<FunctionRef>>,
}

impl Dispatch<'_> {
    pub(super) fn find_implicit(&self) -> Implicit {
        let world = self.world;
        let classes =
            world.program.files.ids().flat_map(|file| world.facts(file).classes.ids().map(move |id| file.with(id)));
        let (mut interfaces, mut declarers) = (Vec::new(), Declarers::default());
        for class in classes.filter(|&class| world[class].role != ClassRole::Open) {
            if world[class].role == ClassRole::ImplicitInterface {
                interfaces.push(class);
            }
            let (whole, component) = (world.extensions.whole(class), world.component(class.file));
            methods(world, class).for_each(|(name, _)| declarers.entry((component, name)).or_default().push(whole));
        }
        let implementers: Vec<Vec<ClassRef>> =
            interfaces.par_iter().map(|&interface| self.implementers(interface, &declarers)).collect();
        let mut implicit = Implicit::default();
        for (interface, classes) in interfaces.into_iter().zip(implementers) {
            for (name, required) in methods(world, interface) {
                for (_, method) in classes.iter().filter_map(|&class| self.method(class, name)) {
                    let implemented = implicit.implemented.entry(method).or_default();
                    if implemented.last() != Some(&required) && method != required {
                        implemented.push(required);
                    }
                }
            }
            implicit.implementers.insert(interface, classes);
        }
        implicit
    }

    fn implementers(&self, interface: ClassRef, declarers: &Declarers) -> Vec<ClassRef> {
        let world = self.world;
        let required: Vec<(Symbol, FunctionRef)> =
            std::iter::once(interface).chain(self.ancestors(interface)).flat_map(|it| methods(world, it)).collect();
        // An implementer declares the rarest method, or embeds a class or an interface that does.
        let declaring = |name| declarers.get(&(world.component(interface.file), name)).map_or(&[][..], Vec::as_slice);
        let rarest = required.iter().map(|&(name, _)| declaring(name)).min_by_key(|classes| classes.len());
        let mut candidates = rarest.unwrap_or_default().to_vec();
        candidates.extend(self.embedders(&candidates));
        candidates.sort_unstable();
        candidates.dedup();
        candidates.retain(|&class| {
            let has = |&(name, wanted): &(Symbol, FunctionRef)| {
                self.method(class, name).is_some_and(|(_, method)| fits(world, method, wanted))
            };
            world[class].role == ClassRole::Closed && required.iter().all(has)
        });
        candidates
    }

    fn embedders(&self, classes: &[ClassRef]) -> Vec<ClassRef> {
        classes.iter().filter_map(|class| self.hierarchy.descendants.get(class)).flatten().copied().collect()
    }

    /// The method that a name means for a class, with the class, extension or interface that declares it.
    fn method(&self, class: ClassRef, name: Symbol) -> Option<(ClassRef, FunctionRef)> {
        let lineage = std::iter::once(class).chain(self.ancestors(class));
        let mut parts = lineage.flat_map(|class| self.world.extensions.parts(class, name));
        let declarer = parts.find(|&part| self.world.member_entry(part, name).is_some())?;
        Some((declarer, self.declared(declarer, name).next()?))
    }

    /// What a call of an interface's method may run, on the interface or on a class that embeds it.
    pub(in crate::link) fn implicit_implementations(&self, class: ClassRef, name: Symbol) -> Vec<FunctionRef> {
        let is_interface = |class: &ClassRef| self.world[*class].role == ClassRole::ImplicitInterface;
        let interface = Some(class).filter(is_interface).or_else(|| self.method(class, name).map(|found| found.0));
        let classes = interface.and_then(|interface| self.hierarchy.implicit.implementers.get(&interface));
        let found = classes.into_iter().flatten().filter_map(|&class| self.method(class, name));
        found.filter(|(declarer, _)| !is_interface(declarer)).map(|(_, method)| method).collect()
    }

    pub(in crate::link) fn implicitly_implemented(&self, class: ClassRef, name: Symbol) -> Vec<FunctionRef> {
        self.declared(class, name)
            .filter_map(|it| self.hierarchy.implicit.implemented.get(&it))
            .flatten()
            .copied()
            .collect()
    }
}

fn methods<'a>(world: &'a World<'a>, class: ClassRef) -> impl Iterator<Item = (Symbol, FunctionRef)> {
    world[class].members.iter().filter_map(move |member| {
        Some((world.key(class.file.with(member.name)).symbol, class.file.with(member.kind.function()?)))
    })
}

fn fits(world: &World<'_>, method: FunctionRef, wanted: FunctionRef) -> bool {
    let name = world.name_of(wanted.file.with(world[wanted].definition)).text;
    let is_hidden = (world.dialect(wanted.file).rules.is_private_to_package)(name)
        && world.package_of(method.file) != world.package_of(wanted.file);
    let (own, other) = (&world[method].signature, &world[wanted].signature);
    let agree = |(a, b)| may_be_same(world, method.file.with(a), wanted.file.with(b));
    !is_hidden
        && own.parameters.len() == other.parameters.len()
        && own.result.is_some() == other.result.is_some()
        && own.types().zip(other.types()).all(agree)
}

/// Compares the last names of two types. An alias or a type parameter may be anything.
fn may_be_same(world: &World<'_>, a: InFile<TypeId>, b: InFile<TypeId>) -> bool {
    let all_agree = |left: &[TypeId], right: &[TypeId]| {
        left.iter().zip(right).all(|(&left, &right)| may_be_same(world, a.file.with(left), b.file.with(right)))
    };
    match (&world[a], &world[b]) {
        (Type::Tuple(left), Type::Tuple(right)) => left.len() == right.len() && all_agree(left, right),
        (Type::Tuple(_), _) | (_, Type::Tuple(_)) => false,
        (Type::Named { path: left, arguments: lefts }, Type::Named { path: right, arguments: rights }) => {
            match (class_name(world, a.file, left), class_name(world, b.file, right)) {
                (Some(left), Some(right)) => left == right && all_agree(lefts, rights),
                _ => true,
            }
        }
        _ => true,
    }
}

/// The last name in a path, unless the path names an alias or a type parameter.
fn class_name(world: &World<'_>, file: FileId, path: &TypePath) -> Option<Symbol> {
    use crate::link::world::Origin;
    let (mut name, mut origins) = match path.root {
        TypeRoot::Variable(root) => (world[file.with(root)].name?, world.variable_origins(file.with(root))),
        TypeRoot::Global(root) => (root, world.origins_of_global(file.with(root))),
        TypeRoot::Import(_) => return None,
    };
    for &member in &path.members {
        name = member;
        if let Some(&Origin::Module(module)) = origins.first() {
            origins = world.member_origins(file, module, world.key(file.with(member)));
        }
    }
    let is_class = |meaning: &&TypeMeaning| matches!(meaning, TypeMeaning::Class(_));
    let is_plain = origins.iter().all(|origin| match origin {
        Origin::Variable(variable) => world.files[variable.file].type_meanings(variable.id).iter().all(is_class),
        _ => true,
    });
    is_plain.then(|| world.key(file.with(name)).symbol)
}

/// Where a variable of an interface's type was plainly given one struct, only its method can run.
pub(in crate::link) fn only_implementation(
    evaluator: &mut Evaluator<'_>,
    mut receiver: ValueId,
    name: Key<'_>,
) -> Option<FunctionRef> {
    let world = evaluator.world;
    loop {
        if let [Held { value: Value::Instance { class, .. }, has_flowed: false, .. }] = evaluator.values[receiver]
            && world[class].role == ClassRole::Closed
        {
            return evaluator.method(class, name).filter(|&method| !world[method].blocks.is_empty());
        }
        receiver = match evaluator.body.op(receiver) {
            Op::Copy { value, .. } | Op::Store { value, .. } | Op::Cast { value, .. } => value,
            Op::Load { known: Some(value), .. } => value,
            _ => return None,
        };
    }
}

pub(in crate::link) fn demote_implementations(world: &World<'_>, targets: &mut [Target]) {
    let is_required = |target: &Target| {
        let receiver = target.function.map(|function| world[target.definition.file.with(function)].receiver);
        matches!(receiver, Some(Receiver::Instance(class))
            if world[target.definition.file.with(class)].role == ClassRole::ImplicitInterface)
    };
    if targets.len() > 1 && targets.iter().any(|target| target.via == Via::Direct && is_required(target)) {
        targets.iter_mut().filter(|target| !is_required(target)).for_each(|target| target.via = Via::Override);
    }
}
