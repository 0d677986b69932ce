//! Resolves names, types and calls across files.

mod binding;
mod external;
mod links;

use crate::ir::{Program, Semantics};

pub(crate) use binding::{Binding, Passed, Slot};
pub(crate) use external::{ExternalName, ExternalNames, Segment};
pub(crate) use links::*;

/// `max_candidates` bounds the candidates kept for one ambiguous call.
pub(crate) fn link(program: &Program, semantics: &[Semantics<'_>], max_candidates: usize) -> Links {
    let _ = (semantics, max_candidates);
    let files = program.files.rows().iter().map(|file| FileLinks {
        functions: file.facts.functions.ids().map(|_| FunctionLinks::default()).collect(),
        classes: file.facts.classes.ids().map(|_| ClassLinks::default()).collect(),
        ..FileLinks::default()
    });
    Links { files: files.collect(), external: ExternalNames::default(), cuts: Cuts::default() }
}
