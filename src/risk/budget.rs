//! Counts the analysis's work, so that densely connected code cannot make it run on and on.

use rustc_hash::FxHashMap;

use super::limits::{Allowance, WORK_IN_ALL, WORK_PER_FUNCTION};
use crate::ir::{FunctionRef, Program};

pub(super) struct Budget<'a> {
    program: &'a Program,
    by_function: FxHashMap<FunctionRef, u64>,
    spent: u64,
    instructions: usize,
    spent_before_leads: Option<u64>,
}

impl<'a> Budget<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        let functions = program.files.rows().iter().flat_map(|file| file.facts.functions.rows());
        let instructions = functions.map(|function| function.instructions.len()).sum();
        Self { program, by_function: FxHashMap::default(), spent: 0, instructions, spent_before_leads: None }
    }

    pub(super) fn instructions(&self) -> usize {
        self.instructions
    }

    pub(super) fn spend(&mut self, function: FunctionRef, work: u64) {
        *self.by_function.entry(function).or_default() += work;
        self.spent += work;
    }

    pub(super) fn is_spent(&self, function: FunctionRef) -> bool {
        let allowed = WORK_PER_FUNCTION.of(self.program[function].instructions.len());
        self.spent > WORK_IN_ALL.of(self.instructions)
            || self.by_function.get(&function).is_some_and(|&spent| spent > allowed)
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    /// The first call starts the count.
    pub(super) fn allows_leads(&mut self, allowance: Allowance) -> bool {
        self.spent - *self.spent_before_leads.get_or_insert(self.spent) <= allowance.of(self.instructions)
    }
}
