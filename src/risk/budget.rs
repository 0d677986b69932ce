//! Counts the analysis's work, so that densely connected code cannot make it run on and on.

use rustc_hash::FxHashMap;

use super::limits::{WORK_IN_ALL, WORK_PER_FUNCTION};
use crate::ir::{FunctionRef, Program};

pub(super) struct Budget<'a> {
    program: &'a Program,
    by_function: FxHashMap<FunctionRef, u64>,
    spent: u64,
    allowed: u64,
}

impl<'a> Budget<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        let functions = program.files.rows().iter().flat_map(|file| file.facts.functions.rows());
        let allowed = WORK_IN_ALL.of(functions.map(|function| function.instructions.len()).sum());
        Self { program, by_function: FxHashMap::default(), spent: 0, allowed }
    }

    pub(super) fn spend(&mut self, function: FunctionRef, work: u64) {
        *self.by_function.entry(function).or_default() += work;
        self.spent += work;
    }

    pub(super) fn is_spent(&self, function: FunctionRef) -> bool {
        let allowed = WORK_PER_FUNCTION.of(self.program[function].instructions.len());
        self.spent > self.allowed || self.by_function.get(&function).is_some_and(|&spent| spent > allowed)
    }
}
