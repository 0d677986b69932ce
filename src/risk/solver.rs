//! Analyses functions on demand, outward from the sources, until nothing changes.
//!
//! A function is analysed when it holds a source, when a call hands it data that may be tainted,
//! when it calls a function that gives tainted data back, or when it reads tainted shared state.
//! The last two are [`Leads`], except for the callers of a function that holds a source itself.
//!
//! Work goes in rounds, callees first. The units of one round run in parallel and see only the
//! results of earlier rounds, which are merged in order, so the number of threads changes nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::budget::Budget;
use super::code::{Callers, Code, Readers};
use super::domain::*;
use super::interpret::{self, Decisive, Outcome};
use super::leads::{Lead, Leads};
use super::limits::{CLOSING_SWEEPS, MAX_CONTEXTS, MAX_SUMMARY_CHANGES, ROUND_SIZE};
use super::matching::Matches;
use super::policy::{Policy, Reach};
use super::rules::Role;
use crate::ir::{FileId, FunctionId, FunctionRef, Table};

/// All that is known so far. The analysis of a unit reads it and changes nothing.
pub(super) struct Knowledge<'a> {
    pub code: &'a Code<'a>,
    pub matches: &'a Matches,
    pub policy: Policy,
    pub callers: Callers,
    /// Keeps the strings that constant folding makes.
    pub texts: &'a boxcar::Vec<String>,
    pub units: Table<UnitId, Unit<'a>>,
    /// Every version is kept, since witnesses lead into them.
    pub summaries: Table<SummaryId, Summary<'a>>,
    /// Functions that give tainted data to any caller.
    pub emitters: FxHashSet<FunctionRef>,
    pub cells: FxHashMap<Cell, CellState>,
    /// For each field name, the classes that have tainted data under it.
    pub class_cells: FxHashMap<Key, Vec<Cell>>,
    /// The parameters that it is worth analysing a function again for.
    pub decisive: Table<FileId, Table<FunctionId, OnceLock<Decisive>>>,
    /// Functions that tainted data may reach, or leave, by a way that there was no work left to follow.
    pub unfollowed: FxHashSet<FunctionRef>,
    near_sinks: OnceLock<FxHashSet<FunctionRef>>,
    budget: Budget<'a>,
    units_of: FxHashMap<FunctionRef, SmallVec<[UnitId; 1]>>,
}

pub(super) struct Unit<'a> {
    pub function: FunctionRef,
    pub context: Context<'a>,
    pub inputs: FxHashMap<Base, Live>,
    pub summary: Option<SummaryId>,
    pub edges: Vec<Edge>,
    pub traces: Option<Traces>,
    pub is_widened: bool,
    /// The fewest calls that it has been seen below a source or a lead.
    pub depth: u8,
    /// Blocks that constants rule out.
    pub dead_blocks: Vec<crate::ir::BlockId>,
    dependents: Vec<UnitId>,
    /// Those that its last run used or asked for.
    callees: Vec<UnitId>,
    changes: u8,
    last_work: u64,
    /// The closing sweep in which it last ran, or 0 for before any.
    last_sweep: Option<u8>,
    is_queued: bool,
}

pub(super) struct CellState {
    pub live: Live,
    /// The function that taints it, if only one does.
    pub only_writer: Option<FunctionRef>,
    readers: Vec<UnitId>,
}

impl<'a> Knowledge<'a> {
    /// Starts with those that took longest last time, so that the threads finish together.
    fn run(&self, round: &[UnitId]) -> Vec<Outcome<'a>> {
        let mut order: Vec<usize> = (0..round.len()).collect();
        order.sort_by_key(|&index| Reverse(self.units[round[index]].last_work));
        let next = AtomicUsize::new(0);
        let run_next = |_| {
            let index = order[next.fetch_add(1, Ordering::Relaxed)];
            (index, interpret::run(self, round[index]))
        };
        let mut outcomes: Vec<_> = (0..round.len()).into_par_iter().with_max_len(1).map(run_next).collect();
        outcomes.sort_by_cached_key(|&(index, _)| index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// The unit that answers for a context: its own or, when there are too many, the general one.
    pub(super) fn unit_for(&self, function: FunctionRef, context: &[(Base, Known<'a>)]) -> Option<UnitId> {
        let units = self.units_of(function);
        let find = |context: &[_]| units.iter().copied().find(|&unit| self.units[unit].context == context);
        find(context).or_else(|| find(&[]).filter(|_| !self.has_room_for_context(function)))
    }

    fn has_room_for_context(&self, function: FunctionRef) -> bool {
        self.units_of(function).len() < MAX_CONTEXTS && !self.budget.is_spent(function)
    }

    /// A test that only passes the product's data on would connect parts that the product does not.
    fn may_take_from(&self, taker: FunctionRef, giver: FunctionRef) -> bool {
        let is_test = |function: FunctionRef| self.code.program.files[function.file].is_test;
        let holds_sink = || self.matches[taker].iter().any(|found| self.code.rules[found.rule].sink().is_some());
        !is_test(taker) || is_test(giver) || holds_sink()
    }

    pub(super) fn is_thrifty(&self) -> bool {
        self.budget.spent() >= self.policy.work_before_thrift
    }

    pub(super) fn is_near_sink(&self, function: FunctionRef) -> bool {
        let near_sinks = self.near_sinks.get_or_init(|| {
            let sinks = self.matches.iter().filter(|(.., found)| self.code.rules[found.rule].sink().is_some());
            self.callers.near(sinks.map(|(function, ..)| function).collect())
        });
        near_sinks.contains(&function)
    }

    pub(super) fn units_of(&self, function: FunctionRef) -> &[UnitId] {
        self.units_of.get(&function).map_or(&[], SmallVec::as_slice)
    }

    pub(super) fn instructions(&self) -> usize {
        self.budget.instructions()
    }

    pub(super) fn functions_analyzed(&self) -> usize {
        self.units_of.len()
    }
}

struct Solver<'a> {
    knowledge: Knowledge<'a>,
    readers: Option<Readers>,
    leads: Leads,
    /// By height in the call graph.
    queue: BTreeMap<u32, Vec<UnitId>>,
    /// What waits for the queue to empty, so that a cycle is gone round whole before it is gone round again.
    next_sweep: Vec<UnitId>,
    dependencies: FxHashSet<(UnitId, UnitId)>,
    /// Units that are out of date, but have used up their work.
    postponed: BTreeSet<UnitId>,
    closing_sweeps: u8,
}

/// Gives nothing if the time budget runs out.
pub(super) fn solve<'a>(
    code: &'a Code<'a>,
    matches: &'a Matches,
    seeds: impl Iterator<Item = FunctionRef>,
    texts: &'a boxcar::Vec<String>,
    policy: Policy,
) -> Option<Knowledge<'a>> {
    let files = code.program.files.rows().iter();
    let knowledge = Knowledge {
        code,
        matches,
        policy,
        callers: Callers::new(code),
        texts,
        units: Table::default(),
        summaries: Table::default(),
        emitters: FxHashSet::default(),
        cells: FxHashMap::default(),
        class_cells: FxHashMap::default(),
        decisive: files.map(|file| file.facts.functions.ids().map(|_| OnceLock::new()).collect()).collect(),
        unfollowed: FxHashSet::default(),
        near_sinks: OnceLock::new(),
        budget: Budget::new(code.program),
        units_of: FxHashMap::default(),
    };
    let (leads, queue, next_sweep, dependencies, postponed, closing_sweeps) = Default::default();
    let mut solver =
        Solver { knowledge, readers: None, leads, queue, next_sweep, dependencies, postponed, closing_sweeps };
    seeds.for_each(|function| _ = solver.unit(function, Vec::new(), 0));
    while let Some(round) = solver.next_round() {
        if policy.is_out_of_time() {
            return None;
        }
        round.iter().for_each(|&unit| solver.knowledge.units[unit].is_queued = false);
        let outcomes = solver.knowledge.run(&round);
        round.into_iter().zip(outcomes).for_each(|(unit, outcome)| solver.merge(unit, outcome));
    }
    solver.postponed.iter().for_each(|&unit| solver.knowledge.units[unit].is_widened = true);
    solver.knowledge.unfollowed = solver.leads.functions().collect();
    Some(solver.knowledge)
}

impl<'a> Solver<'a> {
    fn next_round(&mut self) -> Option<Vec<UnitId>> {
        while self.queue.is_empty() {
            if !self.next_sweep.is_empty() {
                std::mem::take(&mut self.next_sweep).into_iter().for_each(|unit| self.enqueue(unit));
            } else if !self.follow_leads() {
                if self.closing_sweeps == CLOSING_SWEEPS {
                    break;
                }
                self.closing_sweeps += 1;
                std::mem::take(&mut self.postponed).into_iter().for_each(|unit| self.enqueue(unit));
            }
        }
        let (_, mut round) = self.queue.pop_first()?;
        round.sort_unstable();
        self.fill_up(&mut round);
        Some(round)
    }

    /// Adds units from further up that wait for no callee, since most heights have only one or two.
    fn fill_up(&mut self, round: &mut Vec<UnitId>) {
        let units = &self.knowledge.units;
        let is_ready = |&mut unit: &mut UnitId| units[unit].callees.iter().all(|&callee| !units[callee].is_queued);
        let mut emptied = Vec::new();
        for (&height, waiting) in self.queue.iter_mut().take(ROUND_SIZE) {
            if round.len() >= ROUND_SIZE {
                break;
            }
            let nearest = waiting.len().min(ROUND_SIZE);
            round.extend(waiting.extract_if(..nearest, is_ready));
            emptied.extend(waiting.is_empty().then_some(height));
        }
        emptied.iter().for_each(|height| _ = self.queue.remove(height));
    }

    /// Returns whether it followed any.
    fn follow_leads(&mut self) -> bool {
        let is_allowed = self.knowledge.budget.allows_leads(self.knowledge.policy.work_on_leads);
        let leads = if is_allowed { self.leads.take_best() } else { Vec::new() };
        for lead in &leads {
            match *lead {
                Lead::Caller(function) | Lead::Reader(function) => self.revisit_function(function, 0),
                Lead::Writer(function, cell, ref path) => self.taint_cell(cell, path, function),
            }
        }
        !leads.is_empty()
    }

    fn height(&self, unit: UnitId) -> u32 {
        self.knowledge.callers.height(self.knowledge.units[unit].function)
    }

    fn enqueue(&mut self, id: UnitId) {
        let unit = &self.knowledge.units[id];
        if !unit.is_queued
            && unit.last_sweep == Some(self.closing_sweeps)
            && self.knowledge.budget.is_spent(unit.function)
        {
            self.postponed.insert(id);
        } else {
            self.enqueue_at_any_cost(id);
        }
    }

    fn enqueue_at_any_cost(&mut self, unit: UnitId) {
        self.postponed.remove(&unit);
        if !std::mem::replace(&mut self.knowledge.units[unit].is_queued, true) {
            self.queue.entry(self.height(unit)).or_default().push(unit);
        }
    }

    /// Runs a unit again for something that changed at `height`.
    fn revisit(&mut self, unit: UnitId, height: u32) {
        if self.height(unit) > height {
            self.enqueue(unit);
        } else if !self.knowledge.units[unit].is_queued {
            self.next_sweep.push(unit);
        }
    }

    /// Runs every unit of a function again, and the general one for the first time if need be.
    fn revisit_function(&mut self, function: FunctionRef, height: u32) {
        self.unit(function, Vec::new(), 0);
        for unit in SmallVec::<[UnitId; 4]>::from_slice(self.knowledge.units_of(function)) {
            self.revisit(unit, height);
        }
    }

    fn unit(&mut self, function: FunctionRef, mut context: Context<'a>, depth: u8) -> UnitId {
        if let Some(unit) = self.knowledge.unit_for(function, &context) {
            self.knowledge.units[unit].depth = self.knowledge.units[unit].depth.min(depth);
            return unit;
        }
        if !self.knowledge.has_room_for_context(function) {
            context.clear();
        }
        let unit = self.knowledge.units.push(Unit {
            function,
            context,
            inputs: FxHashMap::default(),
            summary: None,
            edges: Vec::new(),
            traces: None,
            is_widened: false,
            depth,
            dead_blocks: Vec::new(),
            dependents: Vec::new(),
            callees: Vec::new(),
            changes: 0,
            last_work: 0,
            last_sweep: None,
            is_queued: false,
        });
        self.knowledge.units_of.entry(function).or_default().push(unit);
        self.enqueue(unit);
        unit
    }

    fn merge(&mut self, id: UnitId, outcome: Outcome<'a>) {
        let height = self.height(id);
        let Outcome { summary, emits, traces, edges, demands, callees, cells_read, cells_written, dead_blocks, .. } =
            outcome;
        let unit = &mut self.knowledge.units[id];
        let function = unit.function;
        (unit.edges, unit.traces, unit.dead_blocks) = (edges, Some(traces), dead_blocks);
        unit.is_widened |= outcome.is_widened;
        (unit.last_sweep, unit.last_work) = (Some(self.closing_sweeps), outcome.work);
        self.knowledge.budget.spend(function, outcome.work);
        let mut awaited: Vec<UnitId> = callees.iter().map(|callee| callee.0).collect();
        for (callee, seen) in callees {
            if self.dependencies.insert((callee, id)) {
                self.knowledge.units[callee].dependents.push(id);
            }
            // The callee was in this same round.
            if self.knowledge.units[callee].summary != seen {
                self.revisit(id, height);
            }
        }
        for cell in cells_read {
            let readers = &mut self.knowledge.cells.get_mut(&cell).expect("only live cells are listed").readers;
            readers.push(id);
        }
        awaited.extend(demands.into_iter().map(|demand| self.meet(demand, id)));
        self.knowledge.units[id].callees = awaited;
        // Without those units it has no edges into them, so this cannot wait for ever.
        if outcome.lacks_units {
            self.enqueue_at_any_cost(id);
        }
        self.publish(id, summary, height);
        if self.knowledge.policy.reach != Reach::Everything {
            return;
        }
        if emits && self.knowledge.emitters.insert(function) {
            self.tell_callers(function, height);
        }
        for (cell, path) in cells_written {
            self.leads.add(self.knowledge.code.program, Lead::Writer(function, cell, path));
        }
    }

    fn tell_callers(&mut self, emitter: FunctionRef, height: u32) {
        let Knowledge { code, matches, ref callers, .. } = self.knowledge;
        let holds_source = matches[emitter].iter().any(|it| matches!(code.rules[it.rule].role, Role::Source(..)));
        let parent = code.program[emitter].parent.filter(|&it| it != FunctionId::TOP_LEVEL);
        for caller in callers.of(emitter).chain(parent.map(|it| emitter.file.with(it))).collect::<Vec<_>>() {
            if !self.knowledge.may_take_from(caller, emitter) {
                continue;
            }
            if holds_source {
                self.revisit_function(caller, height);
            } else {
                self.leads.add(code.program, Lead::Caller(caller));
            }
        }
    }

    fn meet(&mut self, demand: Demand<'a>, caller: UnitId) -> UnitId {
        let id = self.unit(demand.function, demand.context, self.knowledge.units[caller].depth.saturating_add(1));
        let unit = &mut self.knowledge.units[id];
        // Each input can then be asked for only once more.
        let depth = if self.knowledge.budget.is_spent(unit.function) { 0 } else { usize::MAX };
        let mut add =
            |(base, path): &(Base, Path)| unit.inputs.entry(*base).or_default().add(&path[..depth.min(path.len())]);
        if demand.inputs.iter().fold(false, |has_grown, input| add(input) | has_grown) {
            unit.changes = 0;
            self.enqueue_at_any_cost(id);
        }
        id
    }

    fn publish(&mut self, id: UnitId, summary: Summary<'a>, height: u32) {
        let Knowledge { units, summaries, .. } = &mut self.knowledge;
        let unit = &mut units[id];
        if unit.summary.is_some_and(|old| summaries[old].effects == summary.effects) {
            return;
        }
        if unit.changes == MAX_SUMMARY_CHANGES {
            unit.is_widened = true;
            return;
        }
        unit.summary = Some(summaries.push(summary));
        let dependents = unit.dependents.clone();
        // Only a cycle can go on for ever, and every cycle has a call that does not lead downwards.
        if dependents.iter().any(|&dependent| self.height(dependent) <= height) {
            self.knowledge.units[id].changes += 1;
        }
        dependents.into_iter().for_each(|dependent| self.revisit(dependent, height));
    }

    fn taint_cell(&mut self, cell: Cell, path: &[Key], writer: FunctionRef) {
        let Knowledge { code, matches, cells, class_cells, .. } = &mut self.knowledge;
        let new = || CellState { live: Live::default(), only_writer: Some(writer), readers: Vec::new() };
        let state = cells.entry(cell).or_insert_with(new);
        let has_new_writer = state.only_writer.take_if(|only| *only != writer).is_some();
        let mut has_grown = state.live.add(path);
        let field =
            path.first().copied().filter(|_| matches!(cell, Cell::Class(_) | Cell::Fields(_) | Cell::Receivers(_)));
        if let Some(classes) = field.map(|field| class_cells.entry(field).or_default()).filter(|it| !it.contains(&cell))
        {
            classes.push(cell);
            has_grown = true;
        }
        if has_grown || has_new_writer {
            self.next_sweep.append(&mut state.readers);
            let readers = self.readers.get_or_insert_with(|| Readers::new(code, matches)).of(code, cell, field);
            for reader in readers.into_iter().filter(|&reader| self.knowledge.may_take_from(reader, writer)) {
                self.leads.add(self.knowledge.code.program, Lead::Reader(reader));
            }
        }
    }
}
