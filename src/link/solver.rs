//! Evaluates every function until no cell changes.
//!
//! Jobs run in batches. A batch is evaluated in parallel against frozen cells, and its effects are
//! then applied in job order, so the result never depends on the number of threads. A job runs again
//! when a cell that it read has changed.

use rayon::prelude::*;

use super::cells::{Cells, Effects, JobId};
use super::evaluate::Evaluator;
use super::limits::MAX_EVALUATIONS;
use super::world::World;
use crate::ir::*;

/// Small enough that later jobs see most of what earlier ones found, and large enough to share out.
const BATCH: usize = 1024;
const JOBS_PER_TASK: usize = 16;

#[derive(Clone, Copy)]
enum Job {
    Function(FunctionRef),
    Class(ClassRef),
}

pub(super) struct Solution {
    pub cells: Cells,
    /// Jobs that were stopped while their inputs were still changing.
    pub unsettled: u64,
}

struct Solver<'a> {
    world: &'a World<'a>,
    cells: Cells,
    jobs: Table<JobId, Job>,
    evaluations: Table<JobId, u8>,
    is_queued: Table<JobId, bool>,
    queue: Vec<JobId>,
}

pub(super) fn solve(world: &World<'_>) -> Solution {
    let mut solver = Solver {
        world,
        cells: Cells::default(),
        jobs: Table::default(),
        evaluations: Table::default(),
        is_queued: Table::default(),
        queue: Vec::new(),
    };
    // Each tier mostly reads from those before it, so settling them in turn saves evaluations.
    for (file, source) in world.files.iter() {
        solver.add(Job::Function(file.with(FunctionId::TOP_LEVEL)));
        source.facts.classes.ids().for_each(|class| solver.add(Job::Class(file.with(class))));
    }
    solver.settle();
    for tests in [false, true] {
        for (file, source) in world.program.files.iter().filter(|(_, source)| source.is_test == tests) {
            let bodies = source.facts.functions.iter().skip(1).filter(|(_, function)| !function.blocks.is_empty());
            bodies.for_each(|(function, _)| solver.add(Job::Function(file.with(function))));
        }
        solver.settle();
    }
    let unsettled = solver.evaluations.rows().iter().filter(|&&count| count == MAX_EVALUATIONS).count() as u64;
    Solution { cells: solver.cells, unsettled }
}

impl Solver<'_> {
    fn add(&mut self, job: Job) {
        self.queue.push(self.jobs.push(job));
        self.evaluations.push(0);
        self.is_queued.push(true);
    }

    fn settle(&mut self) {
        while !self.queue.is_empty() {
            let mut sweep = std::mem::take(&mut self.queue);
            sweep.sort_unstable();
            sweep.chunks(BATCH).for_each(|batch| self.run(batch));
        }
    }

    fn run(&mut self, batch: &[JobId]) {
        let effects: Vec<Effects> =
            batch.par_iter().with_min_len(JOBS_PER_TASK).map(|&job| self.evaluate(job)).collect();
        for (&job, effects) in batch.iter().zip(&effects) {
            self.is_queued[job] = false;
            self.evaluations[job] += 1;
            self.cells.subscribe(job, effects);
        }
        for effects in effects {
            self.cells.apply(effects, |reader| {
                if self.evaluations[reader] < MAX_EVALUATIONS && !std::mem::replace(&mut self.is_queued[reader], true) {
                    self.queue.push(reader);
                }
            });
        }
    }

    fn evaluate(&self, job: JobId) -> Effects {
        match self.jobs[job] {
            Job::Function(function) => Evaluator::run(self.world, &self.cells, function).into_effects(),
            Job::Class(class) => Evaluator::linearize(self.world, &self.cells, class),
        }
    }
}
