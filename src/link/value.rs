//! What the linker knows that an expression may be.

use std::hash::BuildHasher;
use std::mem::discriminant;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::cells::Holder;
use super::environment::Environment;
use super::fold::{Fold, Quota};
use super::limits::MAX_KEPT_DERIVATIONS;
use super::world::Module;
use super::{Binding, ExternalName};
use crate::ir::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// Constants matter as keys.
    Text(InFile<Name>),
    Integer(i32),
    Module(Module),
    External(ExternalName),
    Function {
        function: FunctionRef,
        binding: Binding,
        environment: Environment,
    },
    Class(ClassRef),
    /// An exact instance was made from this very class, so no override applies to it.
    Instance {
        class: ClassRef,
        environment: Environment,
        is_exact: bool,
    },
    /// An instance of a constructor function, or its prototype.
    Constructed(FunctionRef),
    /// Everything allocated at one place.
    Object(Site, Shape),
    Super(ClassRef),
    /// A value of a function or tuple type.
    Structural {
        ty: InFile<TypeId>,
        environment: Environment,
    },
    /// Stands for what a function was given, so that each call gets back only its own argument.
    Input(FunctionRef, Input),
    /// A type parameter that is being inferred.
    Hole(VariableRef),
    /// Stands for the values of a set that were too many to pass on one by one.
    Folded(Fold, Quota),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Parameter(u16),
    /// What calling the parameter gives.
    ResultOfParameter(u16),
    Receiver,
    /// A new instance of the receiver's class.
    SiblingOfReceiver,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub function: FunctionRef,
    pub at: ValueId,
}

impl Site {
    /// The collection behind a rest parameter, numbered from the end where no instruction is.
    pub(super) fn of_rest(function: FunctionRef, parameter: u32) -> Self {
        Self { function, at: ValueId(u32::MAX - parameter) }
    }
}

impl Value {
    pub(super) fn function(function: FunctionRef) -> Self {
        Self::Function { function, binding: Binding::default(), environment: Environment::EMPTY }
    }

    pub(super) fn instance(class: ClassRef) -> Self {
        Self::Instance { class, environment: Environment::EMPTY, is_exact: false }
    }

    /// The file whose code makes or declares the value.
    pub(super) fn file(self) -> Option<FileId> {
        match self {
            Self::Module(Module::File(file)) => Some(file),
            Self::Structural { ty, .. } => Some(ty.file),
            Self::Folded(fold, _) => fold.instruction_or_cell().ok().map(|site| site.function.file),
            value => Holder::of(value).map(Holder::file),
        }
    }

    pub(super) fn firm(self) -> Held {
        Held { value: self, has_flowed: false, derivations: Derivations::NONE }
    }

    pub(super) fn environment_mut(&mut self) -> Option<&mut Environment> {
        match self {
            Self::Instance { environment, .. }
            | Self::Function { environment, .. }
            | Self::Structural { environment, .. } => Some(environment),
            _ => None,
        }
    }
}

/// A value, and how good the evidence for it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Held {
    pub value: Value,
    /// It was only seen arriving from some caller or other file. A firm value is one that the code
    /// declares or makes itself.
    pub has_flowed: bool,
    pub derivations: Derivations,
}

/// How often an outside name was made longer and then stored. The text of a program bounds the names
/// with few derivations, while `node = node.left` and `node = node.right` make others without end.
///
/// Twice that count, plus one if the name has grown since it was last stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Derivations(u8);

impl Derivations {
    pub(super) const NONE: Self = Self(0);
    /// For what is made from a name that flowed in: any name may flow to where any member is read.
    const MANY: Self = Self(2 * MAX_KEPT_DERIVATIONS + 2);

    pub(super) fn are_many(self) -> bool {
        self.0 > 2 * MAX_KEPT_DERIVATIONS
    }

    fn extended(self) -> Self {
        if self.are_many() { self } else { Self(self.0 | 1) }
    }

    fn stored(self) -> Self {
        Self(self.0.next_multiple_of(2))
    }
}

const _: () = assert!(size_of::<Held>() <= 20);

impl Held {
    pub(super) fn flowed_if(self, condition: bool) -> Self {
        Self { has_flowed: self.has_flowed || condition, ..self }
    }

    /// Another value, on the same evidence.
    pub(super) fn with(self, value: Value) -> Self {
        let derivations = if matches!(value, Value::External(_)) { self.derivations } else { Derivations::NONE };
        Self { value, derivations, ..self }
    }

    /// What the outside names that are made from it start with.
    pub(super) fn inherited(self) -> Derivations {
        if self.has_flowed { Derivations::MANY } else { self.derivations }
    }

    pub(super) fn is_fold(self) -> bool {
        matches!(self.value, Value::Folded(..))
    }

    /// As a cell or a loop keeps it.
    pub(super) fn stored(self) -> Self {
        Self { derivations: self.derivations.stored(), ..self }
    }

    /// The better evidence of two for one value.
    pub(super) fn confirmed_by(self, other: Self) -> Self {
        let derivations = self.derivations.min(other.derivations);
        Self { has_flowed: self.has_flowed && other.has_flowed, derivations, ..self }
    }
}

/// A set, in order of arrival. The empty set means that nothing is known.
#[derive(Debug, Default)]
pub(super) struct Values {
    held: SmallVec<[Held; 1]>,
    /// Positions by hash, once a long set has been added to.
    index: Option<Box<HashTable<u32>>>,
}

/// Up to this length, comparing each value is faster than hashing.
const UNINDEXED: usize = 24;

impl Clone for Values {
    fn clone(&self) -> Self {
        Self::copy_of(self)
    }
}

impl Values {
    /// `set` must be the content of another set.
    #[inline]
    pub(super) fn copy_of(set: &[Held]) -> Self {
        let held = match *set {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(set),
        };
        Self { held, index: None }
    }

    /// The same, for a set that will often be searched.
    pub(super) fn indexed(set: &[Held]) -> Self {
        let mut values = Self::copy_of(set);
        values.index_if_long();
        values
    }

    #[inline]
    pub(super) fn insert(&mut self, held: Held) {
        if self.held.is_empty() {
            self.held = SmallVec::from_buf([held]);
        } else {
            self.insert_beside_others(held);
        }
    }

    fn insert_beside_others(&mut self, held: Held) {
        self.index_if_long();
        if let Some(position) = self.position(held.value) {
            self.held[position] = self.held[position].confirmed_by(held);
            return;
        }
        // A set that has two values often gets more.
        if !self.held.spilled() {
            self.held.grow(4);
        }
        self.held.push(held);
        if let Some(index) = &mut self.index {
            add_to_index(index, &self.held, self.held.len() as u32 - 1);
        }
    }

    fn index_if_long(&mut self) {
        if self.held.len() > UNINDEXED && self.index.is_none() {
            let mut index = HashTable::with_capacity(2 * self.held.len());
            (0..self.held.len() as u32).for_each(|position| add_to_index(&mut index, &self.held, position));
            self.index = Some(Box::new(index));
        }
    }

    /// Whether it has the value, on evidence that is no worse.
    pub(super) fn covers(&self, held: Held) -> bool {
        self.position(held.value).is_some_and(|at| self.held[at].confirmed_by(held) == self.held[at])
    }

    /// Comparing by kind takes a jump, so the commonest kinds have loops of their own.
    fn position(&self, wanted: Value) -> Option<usize> {
        if let Some(index) = &self.index {
            let found = index.find(FxBuildHasher.hash_one(wanted), |&at| self.held[at as usize].value == wanted);
            return found.map(|&at| at as usize);
        }
        let mut values = self.held.iter().map(|held| &held.value);
        match wanted {
            Value::External(name) => values.position(|it| matches!(*it, Value::External(other) if other == name)),
            Value::Object(site, shape) => {
                values.position(|it| matches!(*it, Value::Object(at, kind) if (at, kind) == (site, shape)))
            }
            Value::Instance { class, environment, is_exact } => values.position(|it| {
                matches!(*it, Value::Instance { class: a, environment: b, is_exact: c }
                    if (a, b, c) == (class, environment, is_exact))
            }),
            _ => values.position(|it| discriminant(it) == discriminant(&wanted) && *it == wanted),
        }
    }

    /// Adds values that were reached through `through`, and so are no firmer than it is.
    pub(super) fn extend_through(&mut self, through: Held, values: &[Held]) {
        self.merge(values, through.has_flowed);
    }

    /// `set` must be the content of another set, so an empty one can take it without comparing its values.
    #[inline]
    pub(super) fn merge(&mut self, set: &[Held], has_flowed: bool) {
        if self.held.is_empty() {
            self.absorb(Self::copy_of(set), has_flowed);
        } else if **self != *set {
            self.extend(set.iter().map(|held| held.flowed_if(has_flowed)));
        }
    }

    #[inline]
    pub(super) fn absorb(&mut self, other: Self, has_flowed: bool) {
        if self.held.is_empty() {
            *self = other;
            if has_flowed {
                self.held.iter_mut().for_each(|held| held.has_flowed = true);
            }
        } else {
            self.merge(&other, has_flowed);
        }
    }

    /// Marks its outside names as made from one that has these derivations.
    pub(super) fn derived_from(mut self, parent: Derivations) -> Self {
        for held in self.held.iter_mut().filter(|held| matches!(held.value, Value::External(_))) {
            held.derivations = held.derivations.max(parent.extended());
        }
        self
    }
}

fn add_to_index(index: &mut HashTable<u32>, set: &[Held], position: u32) {
    let hash = |&at: &u32| FxBuildHasher.hash_one(set[at as usize].value);
    index.insert_unique(hash(&position), position, hash);
}

impl std::ops::Deref for Values {
    type Target = [Held];

    fn deref(&self) -> &[Held] {
        &self.held
    }
}

impl From<Value> for Values {
    fn from(value: Value) -> Self {
        Self::copy_of(&[value.firm()])
    }
}

impl From<Option<Value>> for Values {
    fn from(value: Option<Value>) -> Self {
        value.map(Self::from).unwrap_or_default()
    }
}

impl Extend<Held> for Values {
    fn extend<Items: IntoIterator<Item = Held>>(&mut self, items: Items) {
        for held in items {
            self.insert(held);
        }
    }
}

impl FromIterator<Held> for Values {
    fn from_iter<Items: IntoIterator<Item = Held>>(items: Items) -> Self {
        let mut values = Self::default();
        values.extend(items);
        values
    }
}

impl IntoIterator for Values {
    type Item = Held;
    type IntoIter = smallvec::IntoIter<[Held; 1]>;

    fn into_iter(self) -> Self::IntoIter {
        self.held.into_iter()
    }
}
