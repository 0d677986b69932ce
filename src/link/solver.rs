//! Evaluates every function until no cell changes.
//!
//! Jobs run in batches. A batch is evaluated in parallel against frozen cells, and its effects are
//! then applied in job order, so the result never depends on the number of threads. When a cell
//! changes, the instructions that read it run again.

use rayon::prelude::*;

use super::cells::{Cells, Effects};
use super::evaluate::{Evaluation, Evaluator, Stale};
use super::limits::MAX_EVALUATIONS;
use super::readers::{JobId, Readers};
use super::schedule::{files_after_their_imports, is_supplier};
use super::world::World;
use crate::ir::*;

/// Small enough that later jobs see most of what earlier ones found, and large enough to share out.
const FUNCTIONS_PER_BATCH: usize = 256;
const TOP_LEVELS_PER_BATCH: usize = 32;
const JOBS_PER_TASK: usize = 16;

#[derive(Clone, Copy)]
enum Job {
    Function(FunctionRef),
    Class(ClassRef),
}

impl Job {
    fn definition(self, world: &World<'_>) -> Option<DefinitionRef> {
        let definition = match self {
            Self::Function(function) => function.file.with(world[function].definition),
            Self::Class(class) => class.file.with(world[class].definition?),
        };
        (!world.is_prelude(definition.file)).then_some(definition)
    }
}

/// The last evaluation of each function that has settled.
pub(super) type Evaluations = Table<FileId, Table<FunctionId, Option<Evaluation>>>;

pub(super) struct Solution {
    pub cells: Cells,
    pub evaluations: Evaluations,
    /// What was stopped while its inputs were still changing.
    pub unsettled: Vec<DefinitionRef>,
}

struct Solver<'a> {
    world: &'a World<'a>,
    cells: Cells,
    readers: Readers,
    jobs: Table<JobId, Progress>,
    queues: Queues,
}

struct Progress {
    job: Job,
    runs: u8,
    is_queued: bool,
    /// The instructions that read something which has changed since.
    stale: Stale,
    evaluation: Option<Evaluation>,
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
        cells: Cells::new(world.files.ids().map(|file| world.facts(file))),
        readers: Readers::default(),
        jobs: Table::default(),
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
    solver.finish()
}

impl Solver<'_> {
    fn add(&mut self, job: Job) {
        let id = self.jobs.push(Progress { job, runs: 0, is_queued: true, stale: Stale::new(), evaluation: None });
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
        let take = |&id: &JobId| {
            let progress = &mut self.jobs[id];
            (progress.job, progress.evaluation.take(), std::mem::take(&mut progress.stale))
        };
        let started: Vec<_> = batch.iter().map(take).collect();
        let evaluate = |(job, last, stale)| self.evaluate(job, last, stale);
        let mut outcomes: Vec<_> = started.into_par_iter().with_max_len(JOBS_PER_TASK).map(evaluate).collect();
        // All reads come before any write, or a reader would miss one from its own batch.
        for (&id, (effects, evaluation)) in batch.iter().zip(&mut outcomes) {
            let progress = &mut self.jobs[id];
            (progress.runs, progress.is_queued, progress.evaluation) = (progress.runs + 1, false, evaluation.take());
            effects.reads.iter().for_each(|&(cell, at)| self.readers.add(cell, id, at));
            effects.unnumbered_reads.iter().for_each(|&(cell, at)| self.readers.add(self.cells.number(cell), id, at));
        }
        let mut wake = |id: JobId, at: ValueId| {
            let progress = &mut self.jobs[id];
            progress.stale.push(at);
            if progress.runs < MAX_EVALUATIONS && !std::mem::replace(&mut progress.is_queued, true) {
                self.queues.of(progress.job).push(id);
            }
        };
        for (effects, _) in outcomes {
            self.cells.apply(effects, |cell| self.readers.wake(cell, &mut wake));
        }
    }

    fn evaluate(&self, job: Job, last: Option<Evaluation>, stale: Stale) -> (Effects, Option<Evaluation>) {
        let evaluator = match (job, last) {
            (Job::Class(class), _) => return (Evaluator::linearize(self.world, &self.cells, class), None),
            (Job::Function(function), None) => Evaluator::run(self.world, &self.cells, function),
            (Job::Function(function), Some(last)) => {
                Evaluator::resume(self.world, &self.cells, function, last).update(&stale)
            }
        };
        let (effects, evaluation) = evaluator.finish();
        (effects, Some(evaluation))
    }

    fn finish(mut self) -> Solution {
        self.cells.settle();
        let none_yet = |file| self.world.facts(file).functions.ids().map(|_| None).collect();
        let mut evaluations: Evaluations = self.world.files.ids().map(none_yet).collect();
        let mut unsettled = Vec::new();
        for Progress { job, runs, evaluation, .. } in self.jobs.into_rows() {
            match job {
                _ if runs == MAX_EVALUATIONS => unsettled.extend(job.definition(self.world)),
                Job::Function(function) => evaluations[function.file][function.id] = evaluation,
                Job::Class(_) => {}
            }
        }
        Solution { cells: self.cells, evaluations, unsettled }
    }
}
