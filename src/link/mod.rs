//! Resolves names, types and calls across files.
//!
//! Linking goes by evidence, in three stages:
//!
//! 1. [`world`] follows imports and exports, which needs no evaluation.
//! 2. [`solver`] runs [`evaluate`] on every function until nothing changes. An evaluation gives each
//!    SSA value a bounded set of [`value`]s: modules, functions, classes, instances, allocations and
//!    outside names. Declared types supply such values too. Functions meet only in [`cells`]: shared
//!    variables, fields, parameters and results.
//! 3. [`record`] writes down calls, references and meanings from the last evaluations.
//!
//! A name alone never resolves a call: it only makes candidates.

mod binding;
mod cells;
mod environment;
mod evaluate;
mod external;
mod interner;
mod limits;
mod links;
mod readers;
mod record;
mod schedule;
mod solver;
mod symbol;
mod templates;
#[cfg(test)]
mod tests;
mod value;
mod world;

use crate::ir::{Program, Semantics};

pub(crate) use binding::{Binding, Passed, Slot};
pub(crate) use external::{ExternalName, ExternalNames, Segment};
pub(crate) use limits::{MAX_ANCESTORS, MAX_EVALUATIONS, MAX_FLOWED_VALUES};
pub(crate) use links::*;

/// `max_candidates` bounds the candidates kept for one ambiguous call.
pub(crate) fn link(program: &Program, semantics: &[Semantics<'_>], max_candidates: usize) -> Links {
    let world = world::World::new(program, semantics);
    let solution = solver::solve(&world);
    let (mut files, mut cuts) = record::record(&world, &solution.cells, solution.evaluations, max_candidates);
    templates::link_templates(program, semantics, &mut files);
    (cuts.widened_value_sets, cuts.unsettled) = (solution.cells.widened(), solution.unsettled);
    Links { files, external: world.external.finish(), cuts }
}
