//! Work that takes tainted data out to code which nothing has asked for yet.
//!
//! In a framework or a standard library, results and shared state connect nearly everything. So
//! this work waits until all else has settled, and goes surest first for as long as the budget lasts.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::domain::{Cell, Path};
use super::limits::LEADS_AT_ONCE;
use crate::ir::{FunctionRef, Program};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Lead {
    /// It calls a function that gives tainted data back.
    Caller(FunctionRef),
    /// It has left tainted data in this part of shared state.
    Writer(FunctionRef, Cell, Path),
    /// It may read tainted shared state.
    Reader(FunctionRef),
}

#[derive(Default)]
pub(super) struct Leads {
    /// Callers, then shared state, then anything in tests. Each is nearest to the sources first.
    queues: [VecDeque<Lead>; 3],
    /// A writer stays here for good, since following it again would add nothing.
    known: FxHashSet<Lead>,
}

impl Leads {
    pub(super) fn add(&mut self, program: &Program, lead: Lead) {
        let (function, rank) = match lead {
            Lead::Caller(function) => (function, 0),
            Lead::Writer(function, ..) | Lead::Reader(function) => (function, 1),
        };
        if self.known.insert(lead.clone()) {
            self.queues[if program.files[function.file].is_test { 2 } else { rank }].push_back(lead);
        }
    }

    pub(super) fn take_best(&mut self) -> Vec<Lead> {
        let Some(queue) = self.queues.iter_mut().find(|queue| !queue.is_empty()) else { return Vec::new() };
        let best: Vec<Lead> = queue.drain(..queue.len().min(LEADS_AT_ONCE)).collect();
        best.iter().filter(|lead| !matches!(lead, Lead::Writer(..))).for_each(|lead| _ = self.known.remove(lead));
        best
    }

    /// The functions whose leads are still waiting.
    pub(super) fn functions(&self) -> impl Iterator<Item = FunctionRef> {
        self.queues.iter().flatten().map(|(Lead::Caller(it) | Lead::Writer(it, ..) | Lead::Reader(it))| *it)
    }
}
