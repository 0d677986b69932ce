//! Remembers the values of types that depend on no cell, which is most of them.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, OnceLock};

use rustc_hash::FxBuildHasher;

use super::Evaluator;
use crate::ir::*;
use crate::link::environment::Environment;
use crate::link::limits::{MAX_NESTING, MAX_STEPS_PER_LOOKUP};
use crate::link::value::Values;

/// Few enough to stay in a core's cache.
const RECENT_TYPES: usize = 1 << 13;

type Question = (InFile<TypeId>, Environment);
type Recent = Vec<Option<(Question, Known)>>;
pub(super) type RecentTypes<'a> = MutexGuard<'a, Recent>;

pub(in crate::link) struct KnownTypes {
    /// The types that are the same in every environment.
    closed: Table<FileId, OnceLock<Table<TypeId, OnceLock<Known>>>>,
    /// The others, for each thread. A new one takes the place of any that has its hash.
    recent: Vec<Mutex<Recent>>,
}

/// Recalling is charged what computing cost, so that no result depends on what a thread has seen.
pub(super) struct Known {
    values: Values,
    steps: u16,
    depth: u16,
}

impl KnownTypes {
    pub(in crate::link) fn new(files: usize) -> Self {
        Self {
            closed: (0..files).map(|_| OnceLock::new()).collect(),
            recent: (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect(),
        }
    }

    /// Nothing, while another evaluator on this thread has them.
    fn of_this_thread(&self) -> Option<RecentTypes<'_>> {
        let mut recent = self.recent.get(rayon::current_thread_index().unwrap_or(0))?.try_lock().ok()?;
        recent.resize_with(RECENT_TYPES, || None);
        Some(recent)
    }
}

impl Known {
    fn fits(&self, steps: u32, nesting: u32) -> bool {
        steps + u32::from(self.steps) <= MAX_STEPS_PER_LOOKUP && nesting + u32::from(self.depth) <= MAX_NESTING
    }
}

impl Evaluator<'_> {
    pub(super) fn values_of_type(&mut self, ty: InFile<TypeId>, environment: Environment) -> Values {
        self.start_lookup();
        let world = self.world;
        let none_yet = || world.facts(ty.file).types.ids().map(|_| OnceLock::new()).collect();
        let closed = &world.known_types.closed[ty.file].get_or_init(none_yet)[ty.id];
        if let Some(known) = closed.get().filter(|known| known.fits(self.steps, self.nesting)) {
            self.charge(known.steps, known.depth);
            return known.values.clone();
        }
        if matches!(world[ty], Type::Tuple(_) | Type::Callable(_) | Type::Record(_)) {
            return self.nested(|this| this.instantiate_type(ty, environment));
        }
        if self.recent_types.is_none() {
            self.recent_types = world.known_types.of_this_thread();
        }
        let place = FxBuildHasher.hash_one((ty, environment)) as usize % RECENT_TYPES;
        if let Some((question, known)) = self.recent_types.as_ref().and_then(|recent| recent[place].as_ref())
            && *question == (ty, environment)
            && known.fits(self.steps, self.nesting)
        {
            let values = known.values.clone();
            self.charge(known.steps, known.depth);
            self.environment_uses += 1;
            return values;
        }

        let (steps, dependencies, environment_uses) = (self.steps, self.dependencies, self.environment_uses);
        let deepest = std::mem::replace(&mut self.deepest, self.nesting);
        let values = self.nested(|this| this.instantiate_type(ty, environment));
        if self.dependencies == dependencies {
            let (steps, depth) = ((self.steps - steps) as u16, (self.deepest - self.nesting) as u16);
            let known = Known { values: values.clone(), steps, depth };
            if self.environment_uses == environment_uses {
                closed.get_or_init(|| known);
            } else if let Some(recent) = &mut self.recent_types {
                recent[place] = Some(((ty, environment), known));
            }
        }
        self.deepest = self.deepest.max(deepest);
        values
    }

    /// The values of a type in an environment of its own, which says nothing about the one around it.
    pub(super) fn values_of_type_within(&mut self, ty: InFile<TypeId>, environment: Environment) -> Values {
        let environment_uses = self.environment_uses;
        let values = self.values_of_type(ty, environment);
        self.environment_uses = environment_uses;
        values
    }

    fn charge(&mut self, steps: u16, depth: u16) {
        self.steps += u32::from(steps);
        self.deepest = self.deepest.max(self.nesting + u32::from(depth));
    }
}
