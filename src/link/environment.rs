//! What the type parameters in scope stand for.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::interner::Interner;
use super::limits::MAX_ENVIRONMENT_DEPTH;
use super::value::{Held, Value};
use crate::ir::VariableRef;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Environment(u32);

impl Environment {
    pub(super) const EMPTY: Self = Self(0);
    /// Binds every type parameter to its own [`Value::Hole`].
    pub(super) const HOLES: Self = Self(1);
}

/// One of the values of a type parameter.
pub(super) type Bound = (VariableRef, Held);

/// Up to this many, repeats are found faster by comparing than by hashing.
const FEW_BOUNDS: usize = 16;

struct Entry {
    bounds: Box<[Bound]>,
    depth: u8,
}

pub(super) struct Environments(Interner<Entry>);

impl Default for Environments {
    fn default() -> Self {
        let interner = Interner::default();
        for reserved in [Environment::EMPTY, Environment::HOLES] {
            interner.intern(u64::from(reserved.0), |_| false, || Entry { bounds: Box::default(), depth: 0 });
        }
        Self(interner)
    }
}

impl Environments {
    /// Values that are nested too deeply lose their own type arguments.
    pub(super) fn of(&self, bounds: impl IntoIterator<Item = Bound>) -> Environment {
        let mut kept = smallvec::SmallVec::<[Bound; 4]>::new();
        let mut depth = 0;
        for (parameter, mut held) in bounds {
            if let Some(environment) = held.value.environment_mut() {
                match self.0.get(environment.0).depth {
                    inner if inner < MAX_ENVIRONMENT_DEPTH => depth = depth.max(inner),
                    _ => *environment = Environment::EMPTY,
                }
            }
            if kept.len() >= FEW_BOUNDS || !kept.contains(&(parameter, held)) {
                kept.push((parameter, held));
            }
        }
        if kept.len() > FEW_BOUNDS {
            let mut seen = FxHashSet::with_capacity_and_hasher(kept.len(), FxBuildHasher);
            kept.retain(|bound| seen.insert(*bound));
        }
        if kept.is_empty() {
            return Environment::EMPTY;
        }
        let make = || Entry { bounds: kept.as_slice().into(), depth: depth + 1 };
        Environment(self.0.intern(FxBuildHasher.hash_one(&kept), |entry| *entry.bounds == *kept, make))
    }

    pub(super) fn bounds(&self, environment: Environment) -> &[Bound] {
        &self.0.get(environment.0).bounds
    }

    pub(super) fn values(&self, environment: Environment, parameter: VariableRef) -> impl Iterator<Item = Held> {
        let hole = (environment == Environment::HOLES).then_some(Value::Hole(parameter).firm());
        self.bounds(environment).iter().filter(move |bound| bound.0 == parameter).map(|bound| bound.1).chain(hole)
    }
}
