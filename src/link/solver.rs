//! Evaluates every function until no cell changes.
//!
//! A cell holds a set of values that only grows, out of finitely many, so this ends without a budget.
//! Evaluation is not monotone, though: a member hides an ancestor's, and a fallback applies where
//! nothing is found. Two things keep the result independent of the order of work.
//!
//! - Work goes in rounds. All the jobs that wait are evaluated against the same frozen cells, and each
//!   cell then takes the whole round's values at once. Jobs never see each other within a round, so
//!   their order cannot matter, and code that shares no cell with them cannot either.
//! - Rounds go in [`Stage`]s, each settled before the next. Ancestors are known before members are
//!   looked up, and values have flowed before anything is concluded from their absence.
//!
//! When a cell changes, the instructions that read it run again. They pass [folds](super::fold) on
//! without looking behind them, which a few last rounds then do for the functions that met one.

use rayon::prelude::*;

use super::cells::{Address, Cell, CellId, Cells, Effects, Stage};
use super::dispatch::{Dispatch, Hierarchy};
use super::evaluate::{Evaluation, Evaluator, Stale};
use super::limits::{MAX_NESTED_FOLDS, MAX_REORDERINGS, MAX_UNFOLDING_ROUNDS};
use super::readers::{JobId, Readers};
use super::schedule::Schedule;
use super::symbol::Symbol;
use super::unfolding::Unfolding;
use super::value::Value;
use super::world::World;
use crate::ir::*;

/// Bounds the reads that wait to be registered. Writes are kept until the round ends.
const JOBS_PER_BATCH: usize = 2_048;
const JOBS_PER_TASK: usize = 16;

#[derive(Clone, Copy)]
enum Job {
    Function(FunctionRef),
    Class(ClassRef),
}

/// The last evaluation of each function that has a body.
pub(super) type Evaluations = Table<FileId, Table<FunctionId, Option<Evaluation>>>;

pub(super) struct Solution {
    pub cells: Cells,
    pub evaluations: Evaluations,
    pub hierarchy: Option<Hierarchy>,
    /// The functions in which the last unfolding round left folds closed.
    pub tangled: u64,
}

struct Solver<'a> {
    world: &'a World<'a>,
    cells: Cells,
    readers: Readers,
    jobs: Table<JobId, Progress>,
    class_jobs: Table<FileId, Table<ClassId, JobId>>,
    queues: Queues,
    /// Every [`Cell::Overrides`] that has been read.
    dispatched: Vec<(ClassRef, Symbol)>,
    /// Absent when a class's ancestors have changed since it was made.
    hierarchy: Option<Hierarchy>,
    tangled: u64,
    arrange: &'a (dyn Fn(&mut [JobId]) + Sync),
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

/// `arrange` orders the jobs of each round, which changes only the speed.
pub(super) fn solve(world: &World<'_>, arrange: &(dyn Fn(&mut [JobId]) + Sync)) -> Solution {
    let mut solver = Solver {
        world,
        cells: Cells::new(world.files.ids().map(|file| world.facts(file))),
        readers: Readers::default(),
        jobs: Table::default(),
        class_jobs: Table::default(),
        queues: Queues::default(),
        dispatched: Vec::new(),
        hierarchy: None,
        tangled: 0,
        arrange,
    };
    for file in world.files.ids() {
        let jobs = world.facts(file).classes.ids().map(|class| solver.add(Job::Class(file.with(class)))).collect();
        solver.class_jobs.push(jobs);
    }
    let Schedule { declaring, tiers } = Schedule::of(world);
    solver.add_and_settle(declaring);
    solver.begin(Stage::Flow);
    tiers.into_iter().for_each(|tier| solver.add_and_settle(tier));
    solver.settle_overrides();
    solver.begin(Stage::Fallbacks);
    solver.settle_overrides();
    for _ in 0..MAX_UNFOLDING_ROUNDS {
        if !solver.unfold() {
            break;
        }
    }
    solver.finish()
}

impl Solver<'_> {
    fn add(&mut self, job: Job) -> JobId {
        let id = self.jobs.push(Progress { job, runs: 0, is_queued: true, stale: Stale::new(), evaluation: None });
        self.queues.of(job).push(id);
        id
    }

    fn add_and_settle(&mut self, functions: Vec<FunctionRef>) {
        functions.into_iter().for_each(|function| _ = self.add(Job::Function(function)));
        self.settle();
    }

    fn begin(&mut self, stage: Stage) {
        self.cells.stage = stage;
        self.wake(&[stage.cell()]);
        self.settle();
    }

    fn settle(&mut self) {
        while !self.queues.functions.is_empty() {
            let round = std::mem::take(&mut self.queues.functions);
            self.run(round);
            self.settle_classes();
        }
    }

    /// Classes are cheap to order, and nearly every function reads the result.
    fn settle_classes(&mut self) {
        while !self.queues.classes.is_empty() {
            let queued = std::mem::take(&mut self.queues.classes);
            let (mut waiting, mut ready): (Vec<_>, Vec<_>) = queued.into_iter().partition(|&id| self.follows_base(id));
            // Classes in a cycle all wait for each other.
            if ready.is_empty() {
                std::mem::swap(&mut ready, &mut waiting);
            }
            self.queues.classes = waiting;
            if self.run(ready) {
                self.hierarchy = None;
            }
        }
    }

    /// Whether a class would only have to be ordered again after one of its bases.
    fn follows_base(&self, id: JobId) -> bool {
        let Job::Class(class) = self.jobs[id].job else { return false };
        let mut bases = self.cells.get(Cell::Bases(class)).iter().chain(self.cells.get(Cell::Lineage(class)).first());
        bases.any(|base| matches!(base.value, Value::Class(it) if self.jobs[self.class_jobs[it.file][it.id]].is_queued))
    }

    /// What overrides a method is known only of the whole program, so it is handed out between rounds.
    /// Returns whether there was any news.
    fn settle_overrides(&mut self) -> bool {
        let mut has_changed = false;
        while !self.dispatched.is_empty() {
            let dispatch = Dispatch::new(self.world, &self.cells, self.hierarchy.take());
            let answer = |&(class, name): &(ClassRef, Symbol)| {
                let cell = Cell::Overrides(class, name);
                let (id, known) = self.cells.find(cell)?;
                let mut effects = Effects::default();
                let overrides = dispatch.overrides(class, name).into_iter().map(|it| Value::function(it).firm());
                let run = Run::append(&mut effects.written, overrides.filter(|&held| !known.covers(held)));
                effects.writes.push((Address::Numbered(id), run));
                (run.start < run.end).then_some(effects)
            };
            let round: Vec<Effects> = self.dispatched.par_iter().filter_map(answer).collect();
            self.hierarchy = Some(dispatch.into_hierarchy());
            if !self.apply(round) {
                break;
            }
            has_changed = true;
            self.settle();
        }
        has_changed
    }

    /// Does once, for the values behind folds, what instructions have left undone. Returns whether that told anything.
    fn unfold(&mut self) -> bool {
        let has_met_fold = |progress: &Progress| match (progress.job, &progress.evaluation) {
            (Job::Function(function), Some(evaluation)) if evaluation.has_met_fold => Some(function),
            _ => None,
        };
        let functions: Vec<FunctionRef> = self.jobs.rows().iter().filter_map(has_met_fold).collect();
        let unfolding = Unfolding::new(self.world, &self.cells, MAX_NESTED_FOLDS);
        let evaluate = |&function: &FunctionRef| {
            let (mut effects, _) = Evaluator::run_unfolded(&unfolding, function).finish();
            // No change of a cell wakes this evaluation.
            effects.reads = Vec::new();
            effects.unnumbered_reads.retain(|(cell, _)| matches!(cell, Cell::Overrides(..)));
            effects.unnumbered_reads.shrink_to_fit();
            effects
        };
        let round: Vec<Effects> = functions.par_iter().with_max_len(JOBS_PER_TASK).map(evaluate).collect();
        drop(unfolding);
        self.tangled = round.iter().filter(|effects| effects.is_cut).count() as u64;
        round.iter().flat_map(|effects| &effects.unnumbered_reads).for_each(|&(cell, _)| _ = self.number(cell));
        let folded = self.cells.count_folded();
        let has_changed = self.apply(round);
        self.settle();
        self.settle_overrides() || has_changed || self.cells.count_folded() > folded
    }

    fn number(&mut self, cell: Cell) -> CellId {
        if let Cell::Overrides(class, name) = cell
            && self.cells.find(cell).is_none()
        {
            self.dispatched.push((class, name));
        }
        self.cells.number(cell)
    }

    /// Returns whether a cell changed.
    fn run(&mut self, mut round: Vec<JobId>) -> bool {
        (self.arrange)(&mut round);
        let mut writers = Vec::new();
        for batch in round.chunks(JOBS_PER_BATCH) {
            let take = |&id: &JobId| {
                let progress = &mut self.jobs[id];
                (progress.job, progress.runs, progress.evaluation.take(), std::mem::take(&mut progress.stale))
            };
            let started: Vec<_> = batch.iter().map(take).collect();
            let evaluate = |(job, runs, last, stale)| self.evaluate(job, runs, last, stale);
            let outcomes: Vec<_> = started.into_par_iter().with_max_len(JOBS_PER_TASK).map(evaluate).collect();
            for (&id, (mut effects, evaluation)) in batch.iter().zip(outcomes) {
                let progress = &mut self.jobs[id];
                (progress.runs, progress.is_queued) = (progress.runs.saturating_add(1), false);
                progress.evaluation = evaluation;
                self.register_reads(id, &mut effects);
                if !effects.writes.is_empty() || !effects.replacements.is_empty() {
                    writers.push(effects);
                }
            }
        }
        self.apply(writers)
    }

    fn register_reads(&mut self, id: JobId, effects: &mut Effects) {
        std::mem::take(&mut effects.reads).into_iter().for_each(|(cell, at)| self.readers.add(cell, id, at));
        for (cell, at) in std::mem::take(&mut effects.unnumbered_reads) {
            let cell = self.number(cell);
            self.readers.add(cell, id, at);
        }
    }

    fn apply(&mut self, round: Vec<Effects>) -> bool {
        let changed = self.cells.apply(self.world, round);
        self.wake(&changed);
        !changed.is_empty()
    }

    fn wake(&mut self, changed: &[CellId]) {
        for &cell in changed {
            self.readers.wake(cell, |id, at| {
                let progress = &mut self.jobs[id];
                progress.stale.push(at);
                if !std::mem::replace(&mut progress.is_queued, true) {
                    self.queues.of(progress.job).push(id);
                }
            });
        }
    }

    fn evaluate(&self, job: Job, runs: u8, last: Option<Evaluation>, stale: Stale) -> (Effects, Option<Evaluation>) {
        let evaluator = match (job, last) {
            (Job::Class(class), _) => {
                return (Evaluator::linearize(self.world, &self.cells, class, runs < MAX_REORDERINGS), None);
            }
            (Job::Function(function), None) => Evaluator::run(self.world, &self.cells, function),
            (Job::Function(function), Some(last)) => {
                Evaluator::resume(self.world, &self.cells, function, last).update(&stale)
            }
        };
        let (effects, evaluation) = evaluator.finish();
        (effects, Some(evaluation))
    }

    fn finish(mut self) -> Solution {
        self.cells.stage = Stage::Settled;
        let none_yet = |file| self.world.facts(file).functions.ids().map(|_| None).collect();
        let mut evaluations: Evaluations = self.world.files.ids().map(none_yet).collect();
        for Progress { job, evaluation, .. } in self.jobs.into_rows() {
            if let Job::Function(function) = job {
                evaluations[function.file][function.id] = evaluation;
            }
        }
        Solution { cells: self.cells, evaluations, hierarchy: self.hierarchy, tangled: self.tangled }
    }
}
