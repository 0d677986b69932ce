//! What the linker knows that an expression may be.

use std::mem::discriminant;

use smallvec::SmallVec;

use super::cells::Holder;
use super::environment::Environment;
use super::limits::{MAX_EXTERNAL_VALUES, MAX_FIRM_FUNCTIONS, MAX_FIRM_VALUES, MAX_FLOWED_VALUES};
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
    /// Too many values to follow.
    Many,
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
            value => Holder::of(value).map(Holder::file),
        }
    }

    pub(super) fn firm(self) -> Held {
        Held { value: self, has_flowed: false }
    }
}

/// A value, and how good the evidence for it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Held {
    pub value: Value,
    /// It was only seen arriving from some caller or other file. A firm value is one that the code
    /// declares or makes itself.
    pub has_flowed: bool,
}

const _: () = assert!(size_of::<Held>() <= 20);

impl Held {
    pub(super) fn flowed_if(self, condition: bool) -> Self {
        Self { has_flowed: self.has_flowed || condition, ..self }
    }

    /// Another value, on the same evidence.
    pub(super) fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

/// A bounded set, in order of arrival. The empty set means that nothing is known.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Values(SmallVec<[Held; 1]>);

impl Clone for Values {
    fn clone(&self) -> Self {
        Self::copy_of(self)
    }
}

enum Admission {
    Refuse,
    Confirm(usize),
    Append,
    Overflow,
}

impl Values {
    /// `set` must be the content of another set.
    #[inline]
    pub(super) fn copy_of(set: &[Held]) -> Self {
        Self(match *set {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(set),
        })
    }

    /// Returns whether the set changed.
    #[inline]
    pub(super) fn insert(&mut self, held: Held) -> bool {
        if self.0.is_empty() {
            self.0 = SmallVec::from_buf([held.flowed_if(matches!(held.value, Value::Many))]);
            return true;
        }
        self.insert_beside_others(held)
    }

    fn insert_beside_others(&mut self, held: Held) -> bool {
        match self.admission(held) {
            Admission::Refuse => return false,
            Admission::Confirm(index) => self.0[index].has_flowed = false,
            Admission::Append => {
                // A set that has two values often gets more.
                if !self.0.spilled() {
                    self.0.grow(4);
                }
                self.0.push(held);
            }
            Admission::Overflow => {
                self.0.retain(|kept| !kept.has_flowed || matches!(kept.value, Value::External(_)));
                self.0.push(Held { value: Value::Many, has_flowed: true });
            }
        }
        true
    }

    pub(super) fn would_change(&self, held: Held) -> bool {
        !matches!(self.admission(held), Admission::Refuse)
    }

    fn admission(&self, held: Held) -> Admission {
        if let Some(index) = self.position(held.value) {
            let confirms = self.0[index].has_flowed && !held.has_flowed && !matches!(held.value, Value::Many);
            return if confirms { Admission::Confirm(index) } else { Admission::Refuse };
        }
        if self.0.len() < MAX_EXTERNAL_VALUES && !held.has_flowed && !matches!(held.value, Value::Many) {
            return Admission::Append;
        }
        let (mut external, mut flowed, mut firm, mut has_many) = (0, 0, 0, false);
        for present in &self.0 {
            match present.value {
                Value::Many => has_many = true,
                Value::External(_) => external += 1,
                _ if present.has_flowed => flowed += 1,
                _ => firm += 1,
            }
        }
        let fits = match held.value {
            Value::External(_) if external >= MAX_EXTERNAL_VALUES => return Admission::Refuse,
            Value::External(_) => true,
            Value::Many => false,
            _ if held.has_flowed => !has_many && flowed < MAX_FLOWED_VALUES,
            Value::Function { .. } => firm < MAX_FIRM_FUNCTIONS || self.functions() < MAX_FIRM_FUNCTIONS,
            _ => firm < MAX_FIRM_VALUES,
        };
        match (fits, has_many) {
            (true, _) => Admission::Append,
            (false, true) => Admission::Refuse,
            (false, false) => Admission::Overflow,
        }
    }

    fn functions(&self) -> usize {
        self.0.iter().filter(|held| matches!(held.value, Value::Function { .. })).count()
    }

    /// Comparing by kind takes a jump, so the commonest kinds have loops of their own.
    fn position(&self, wanted: Value) -> Option<usize> {
        let mut values = self.0.iter().map(|held| &held.value);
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

    pub(super) fn has_many(&self) -> bool {
        self.0.iter().any(|held| matches!(held.value, Value::Many))
    }

    /// Adds values that were reached through `through`, and so are no firmer than it is.
    pub(super) fn extend_through(&mut self, through: Held, values: &[Held]) {
        self.merge(values, through.has_flowed);
    }

    /// `set` must be the content of another set, so an empty one can take it without comparing its values.
    #[inline]
    pub(super) fn merge(&mut self, set: &[Held], has_flowed: bool) {
        let fits_as_flowed =
            || set.len() <= MAX_FLOWED_VALUES && !set.iter().any(|held| matches!(held.value, Value::Many));
        if self.0.is_empty() && (!has_flowed || fits_as_flowed()) {
            *self = Self::copy_of(set);
            self.0.iter_mut().for_each(|held| held.has_flowed |= has_flowed);
        } else if **self != *set {
            self.extend(set.iter().map(|held| held.flowed_if(has_flowed)));
        }
    }

    #[inline]
    pub(super) fn absorb(&mut self, other: Self, has_flowed: bool) {
        if self.0.is_empty() && !has_flowed {
            *self = other;
        } else {
            self.merge(&other, has_flowed);
        }
    }

    /// A list whose order matters and whose length the caller bounds.
    pub(super) fn in_order(values: impl IntoIterator<Item = Value>) -> Self {
        Self(values.into_iter().map(Value::firm).collect())
    }
}

impl std::ops::Deref for Values {
    type Target = [Held];

    fn deref(&self) -> &[Held] {
        &self.0
    }
}

impl From<Value> for Values {
    fn from(value: Value) -> Self {
        Self(SmallVec::from_buf([value.firm()]))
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
        self.0.into_iter()
    }
}
