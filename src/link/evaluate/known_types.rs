//! Remembers the values of types that depend on no cell, which is most of them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::ir::*;
use crate::link::environment::Environment;
use crate::link::limits::{MAX_NESTING, MAX_STEPS_PER_INSTRUCTION};
use crate::link::value::Values;

type Memory = FxHashMap<(InFile<TypeId>, Environment), Known>;

/// One memory for each thread.
pub(in crate::link) struct KnownTypes(Vec<Mutex<Memory>>);

/// Recalling is charged what computing cost, so that no result depends on what a thread has seen.
struct Known {
    values: Values,
    steps: u32,
    depth: u32,
}

impl Default for KnownTypes {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }
}

impl KnownTypes {
    fn of_this_thread(&self) -> MutexGuard<'_, Memory> {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        self.0[thread].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Evaluator<'_> {
    pub(super) fn values_of_type(&mut self, ty: InFile<TypeId>, environment: Environment) -> Values {
        let world = self.world;
        if !matches!(world[ty], Type::Named { .. } | Type::AnyOf(_)) {
            return self.nested(|this| this.instantiate_type(ty, environment));
        }
        if let Some(known) = world.known_types.of_this_thread().get(&(ty, environment))
            && self.steps + known.steps <= MAX_STEPS_PER_INSTRUCTION
            && self.nesting + known.depth <= MAX_NESTING
        {
            self.steps += known.steps;
            self.deepest = self.deepest.max(self.nesting + known.depth);
            return known.values.clone();
        }
        let (steps, dependencies) = (self.steps, self.dependencies);
        let deepest = std::mem::replace(&mut self.deepest, self.nesting);
        let values = self.nested(|this| this.instantiate_type(ty, environment));
        if self.dependencies == dependencies {
            let known = Known { values: values.clone(), steps: self.steps - steps, depth: self.deepest - self.nesting };
            world.known_types.of_this_thread().insert((ty, environment), known);
        }
        self.deepest = self.deepest.max(deepest);
        values
    }
}
