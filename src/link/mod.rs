//! Resolves names, types and calls across files.
//!
//! Linking goes by evidence, in three stages:
//!
//! 1. [`world`] follows imports and exports, which needs no evaluation.
//! 2. [`solver`] runs [`evaluate`] on every function until nothing changes. An evaluation gives each
//!    SSA value a set of [`value`]s: modules, functions, classes, instances, allocations and outside
//!    names. Declared types supply such values too. Functions meet only in [`cells`]: shared variables,
//!    fields, parameters and results. A long set is passed on as one [`fold`].
//! 3. [`record`] unfolds those, and writes down calls, references and meanings.
//!
//! A name alone never resolves a call: it only makes candidates.

mod binding;
mod cells;
mod dispatch;
mod environment;
mod evaluate;
mod external;
mod fold;
mod interner;
mod limits;
mod links;
mod plugins;
mod readers;
mod record;
mod schedule;
mod solver;
mod symbol;
mod templates;
#[cfg(test)]
mod tests;
mod unfolding;
mod value;
mod world;

use crate::ir::{Program, Semantics};

pub(crate) use binding::{Binding, Passed, Slot};
pub(crate) use external::{ExternalName, ExternalNames, Segment};
pub(crate) use limits::{MAX_ANCESTORS, MAX_NESTED_FOLDS, MAX_SHOWN_NAMES};
pub(crate) use links::*;

/// `max_candidates` bounds the candidates kept for one ambiguous call.
pub(crate) fn link(program: &Program, semantics: &[Semantics<'_>], max_candidates: usize) -> Links {
    // Neighbours in a file read the same memory.
    link_in_order(program, semantics, max_candidates, &<[_]>::sort_unstable)
}

fn link_in_order(
    program: &Program,
    semantics: &[Semantics<'_>],
    max_candidates: usize,
    arrange: &(dyn Fn(&mut [readers::JobId]) + Sync),
) -> Links {
    let world = world::World::new(program, semantics);
    let (mut files, cuts) = record::record(&world, solver::solve(&world, arrange), max_candidates);
    plugins::link_plugins(program, &mut files);
    templates::link_templates(program, semantics, &mut files);
    Links { files, external: world.external.finish(), cuts, topics: Default::default() }
}
