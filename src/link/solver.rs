//! Evaluates every function until no cell changes.
//!
//! Jobs run in batches. A batch is evaluated in parallel against frozen cells, and its effects are
//! then applied in job order, so the result never depends on the number of threads. A job runs again
//! when a cell that it read has changed.

use rayon::prelude::*;

use super::cells::{Cells, Effects, JobId};
use super::evaluate::{Evaluation, Evaluator};
use super::limits::MAX_EVALUATIONS;
use super::schedule::{files_after_their_imports, is_supplier};
use super::world::World;
use crate::ir::*;

/// Small enough that later jobs see most of what earlier ones found, and large enough to share out.
const FUNCTIONS_PER_BATCH: usize = 256;
const TOP_LEVELS_PER_BATCH: usize = 32;
const JOBS_PER_TASK: usize = 4;

#[derive(Clone, Copy)]
enum Job {
    Function(FunctionRef),
    Class(ClassRef),
}

/// The last evaluation of each function that has settled.
pub(super) type Evaluations = Table<FileId, Table<FunctionId, Option<Evaluation>>>;

pub(super) struct Solution {
    pub cells: Cells,
    pub evaluations: Evaluations,
    /// Jobs that were stopped while their inputs were still changing.
    pub unsettled: u64,
}

struct Solver<'a> {
    world: &'a World<'a>,
    cells: Cells,
    jobs: Table<JobId, Job>,
    runs: Table<JobId, u8>,
    evaluations: Evaluations,
    is_queued: Table<JobId, bool>,
    queues: Queues,
}

#[derive(Default)]
struct Queues {
    functions: Vec<JobId>,
    classes: Vec<JobId>,
}

impl Queues {
    fn of(&mut self, job: Job) -> &mut Vec<JobId> {
        match job {
            Job::Function(_) => &mut self.functions,
            Job::Class(_) => &mut self.classes,
        }
    }
}

pub(super) fn solve(world: &World<'_>) -> Solution {
    let mut solver = Solver {
        world,
        cells: Cells::new(world.files.len()),
        jobs: Table::default(),
        runs: Table::default(),
        evaluations: world.files.ids().map(|file| world.facts(file).functions.ids().map(|_| None).collect()).collect(),
        is_queued: Table::default(),
        queues: Queues::default(),
    };
    // Each tier mostly reads from those before it, so settling them in turn saves evaluations.
    let (tests, product): (Vec<_>, Vec<_>) =
        files_after_their_imports(world).into_iter().partition(|&file| world.is_test(file));
    for files in [product, tests] {
        for &file in &files {
            solver.add(Job::Function(file.with(FunctionId::TOP_LEVEL)));
            world.facts(file).classes.ids().for_each(|class| solver.add(Job::Class(file.with(class))));
        }
        solver.settle(TOP_LEVELS_PER_BATCH);
        let functions = files.iter().filter(|&&file| !world.is_prelude(file)).flat_map(|&file| {
            let bodies = world.facts(file).functions.iter().skip(1).filter(|(_, function)| !function.blocks.is_empty());
            bodies.map(move |(function, _)| file.with(function))
        });
        let (suppliers, consumers): (Vec<_>, Vec<_>) = functions.partition(|&function| is_supplier(&world[function]));
        suppliers.into_iter().chain(consumers).for_each(|function| solver.add(Job::Function(function)));
        solver.settle(FUNCTIONS_PER_BATCH);
    }
    solver.cells.settle();
    let unsettled = solver.runs.rows().iter().filter(|&&count| count == MAX_EVALUATIONS).count() as u64;
    Solution { cells: solver.cells, evaluations: solver.evaluations, unsettled }
}

impl Solver<'_> {
    fn add(&mut self, job: Job) {
        let id = self.jobs.push(job);
        self.runs.push(0);
        self.is_queued.push(true);
        self.queues.of(job).push(id);
    }

    fn settle(&mut self, batch_size: usize) {
        while !self.queues.functions.is_empty() {
            let mut sweep = std::mem::take(&mut self.queues.functions);
            sweep.sort_unstable();
            for batch in sweep.chunks(batch_size) {
                self.run(batch);
                self.settle_classes();
            }
        }
    }

    /// Classes are cheap to order, and nearly every function reads the result.
    fn settle_classes(&mut self) {
        while !self.queues.classes.is_empty() {
            let mut batch = std::mem::take(&mut self.queues.classes);
            batch.sort_unstable();
            self.run(&batch);
        }
    }

    fn run(&mut self, batch: &[JobId]) {
        let mut outcomes: Vec<(Effects, Option<Evaluation>)> =
            batch.par_iter().with_min_len(JOBS_PER_TASK).map(|&job| self.evaluate(job)).collect();
        for (&job, (effects, evaluation)) in batch.iter().zip(&mut outcomes) {
            self.is_queued[job] = false;
            self.runs[job] += 1;
            self.cells.subscribe(job, effects);
            if let Job::Function(function) = self.jobs[job] {
                self.evaluations[function.file][function.id] =
                    evaluation.take().filter(|_| self.runs[job] < MAX_EVALUATIONS);
            }
        }
        for (effects, _) in outcomes {
            self.cells.apply(effects, |reader| {
                if self.runs[reader] < MAX_EVALUATIONS && !std::mem::replace(&mut self.is_queued[reader], true) {
                    self.queues.of(self.jobs[reader]).push(reader);
                }
            });
        }
    }

    fn evaluate(&self, job: JobId) -> (Effects, Option<Evaluation>) {
        match self.jobs[job] {
            Job::Function(function) => {
                let (effects, evaluation) = Evaluator::run(self.world, &self.cells, function).finish();
                (effects, Some(evaluation))
            }
            Job::Class(class) => (Evaluator::linearize(self.world, &self.cells, class), None),
        }
    }
}
