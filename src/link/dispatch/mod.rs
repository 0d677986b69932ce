//! Which other methods a call may reach in place of the one that it names.

mod implicit;
mod overriding;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::cells::{Cell, Cells, Holder};
use crate::link::interner::Memo;
use crate::link::symbol::Symbol;
use crate::link::value::{Held, Value};
use crate::link::world::World;

use implicit::Implicit;

pub(super) use implicit::{demote_implementations, only_implementation};

/// What follows from the classes' ancestors alone.
#[derive(Default)]
pub(super) struct Hierarchy {
    descendants: FxHashMap<ClassRef, Vec<ClassRef>>,
    implicit: Implicit,
}

pub(super) struct Dispatch<'a> {
    world: &'a World<'a>,
    cells: &'a Cells,
    hierarchy: Hierarchy,
    overriders: Memo<(ClassRef, FunctionRef), Vec<FunctionRef>>,
    implementations: Memo<(ClassRef, Symbol, bool), Vec<FunctionRef>>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(world: &'a World<'a>, cells: &'a Cells, known: Option<Hierarchy>) -> Self {
        let (is_known, hierarchy) = (known.is_some(), known.unwrap_or_default());
        let mut dispatch =
            Self { world, cells, hierarchy, overriders: Memo::default(), implementations: Memo::default() };
        if !is_known {
            for file in world.program.files.ids() {
                for class in world.facts(file).classes.ids().map(|class| file.with(class)) {
                    for ancestor in dispatch.ancestors(class) {
                        dispatch.hierarchy.descendants.entry(ancestor).or_default().push(class);
                    }
                }
            }
            dispatch.hierarchy.implicit = dispatch.find_implicit();
        }
        dispatch
    }

    pub(super) fn into_hierarchy(self) -> Hierarchy {
        self.hierarchy
    }

    /// All that may run when a member of this name is called on an instance of the class, whatever its parameters.
    pub(super) fn overrides(&self, class: ClassRef, name: Symbol) -> Vec<FunctionRef> {
        if self.world.dialect(class.file).nominal.is_none() {
            return self.find_implementations(class, name, false);
        }
        let lineage = std::iter::once(class).chain(self.ancestors(class));
        let methods = lineage.flat_map(|declarer| self.world.overloads(declarer, name));
        methods.flat_map(|method| self.find_overriders(class, name, method)).collect()
    }

    pub(super) fn ancestors(&self, class: ClassRef) -> impl Iterator<Item = ClassRef> + Clone + use<'a> {
        let world = self.world;
        self.cells.get(Cell::Lineage(class)).iter().filter_map(move |ancestor| match ancestor.value {
            Value::Class(class) if !world.is_prelude(class.file) => Some(class),
            _ => None,
        })
    }

    pub(super) fn descendants(&self, class: ClassRef) -> &[ClassRef] {
        self.hierarchy.descendants.get(&class).map_or(&[], Vec::as_slice)
    }

    /// The nearest class that all of `classes` are or inherit from.
    pub(super) fn common_ancestor(&self, mut classes: impl Iterator<Item = ClassRef> + Clone) -> Option<ClassRef> {
        let line = |class| std::iter::once(class).chain(self.ancestors(class));
        line(classes.next()?).find(|&ancestor| classes.clone().all(|class| line(class).any(|it| it == ancestor)))
    }

    pub(super) fn declared(&self, class: ClassRef, name: Symbol) -> impl Iterator<Item = FunctionRef> + use<'a> {
        let declared = self.world.member_entry(class, name).into_iter().flat_map(|entry| &entry.declared);
        declared.filter_map(move |(kind, _)| match kind {
            MemberKind::Method(function) | MemberKind::Getter(function) => Some(class.file.with(*function)),
            MemberKind::Setter(_) | MemberKind::Field(_) => None,
        })
    }

    /// The nearest method of that name on each line of ancestry.
    pub(super) fn overridden(&self, class: ClassRef, name: Symbol) -> Vec<FunctionRef> {
        if self.world.dialect(class.file).rules.constructors.iter().any(|constructor| Symbol::of(constructor) == name) {
            return Vec::new();
        }
        if self.declared(class, name).any(|method| self.world[method].is_private) {
            return Vec::new();
        }
        if let Some(interface) = self.world.extensions.own_interface(class) {
            return self.declared(interface, name).collect();
        }
        if self.world[class].role != ClassRole::Open {
            return self.implicitly_implemented(class, name);
        }
        let mut declarers: Vec<ClassRef> = Vec::new();
        for ancestor in self.ancestors(class).filter(|&ancestor| self.declared(ancestor, name).next().is_some()) {
            if !declarers.iter().any(|&nearer| self.ancestors(nearer).any(|above| above == ancestor)) {
                declarers.push(ancestor);
            }
        }
        declarers.into_iter().flat_map(|declarer| self.declared(declarer, name)).collect()
    }

    /// What the name means for each subclass of `class`, and for each literal that implements it.
    /// With `is_super`, what it means above `class` in each subclass's order.
    pub(super) fn implementations(&self, class: ClassRef, name: Symbol, is_super: bool) -> &[FunctionRef] {
        self.implementations.get_or((class, name, is_super), || self.find_implementations(class, name, is_super))
    }

    fn find_implementations(&self, class: ClassRef, name: Symbol, is_super: bool) -> Vec<FunctionRef> {
        if self.world[class].role != ClassRole::Open {
            return self.implicit_implementations(class, name);
        }
        let mut found = Vec::new();
        let descendants = self.descendants(class);
        for &descendant in descendants {
            // Such a type implements an interface in one extension, and its other methods may have any name.
            if self.world[descendant].role != ClassRole::Open {
                let is_offered = |interface| interface == class || self.ancestors(class).any(|it| it == interface);
                if self.world.extensions.own_interface(descendant).is_some_and(is_offered) {
                    found.extend(self.declared(descendant, name));
                }
                continue;
            }
            let mut order = std::iter::once(descendant).chain(self.ancestors(descendant));
            if is_super {
                order.find(|&ancestor| ancestor == class);
            }
            if let Some(declarer) = order.find(|&ancestor| self.world.member_entry(ancestor, name).is_some()) {
                found.extend(self.declared(declarer, name));
                let holders = [Holder::Class(declarer), Holder::Instance(declarer)];
                found.extend(holders.into_iter().flat_map(|holder| self.functions_in(Cell::Field(holder, name))));
            }
        }
        if !is_super {
            let types = std::iter::once(class).chain(descendants.iter().copied());
            found.extend(types.flat_map(|ty| self.functions_in(Cell::Implementations(ty, name))));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub(super) fn functions_in(&self, cell: Cell) -> impl Iterator<Item = FunctionRef> + use<'a> {
        let (world, cells) = (self.world, self.cells);
        let unfold = move |held: &Held| match held.value {
            Value::Folded(fold, _) => cells.behind(fold, usize::MAX).0,
            value => value.into(),
        };
        cells.get(cell).iter().flat_map(unfold).filter_map(move |held| match held.value {
            Value::Function { function, .. } if !world.is_prelude(function.file) => Some(function),
            _ => None,
        })
    }
}
