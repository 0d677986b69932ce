//! Which test files may run each chunk that a change leads to.
//!
//! A call by dispatch, or by a bare name, reaches a method only in a test that also reaches the method's class. That is
//! rapid type analysis, done for all test files at once with a bit for each.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::suite::Suite;
use crate::Result;
use crate::graph::{ChunkKind, NodeId, Step};
use crate::ir::FileId;
use crate::query::projects::Ecosystem;

/// What may run a chunk.
#[derive(Default)]
pub(super) struct Dependents {
    pub sure: Vec<Step>,
    /// A method's class, and the steps that count for the tests that reach it.
    pub guarded: Option<(NodeId, Vec<Step>)>,
}

impl Dependents {
    /// Each step, with the class that guards it.
    pub(super) fn steps(&self) -> impl Iterator<Item = (Step, Option<NodeId>)> {
        let guarded = self.guarded.iter().flat_map(|(class, steps)| steps.iter().map(|&step| (step, Some(*class))));
        self.sure.iter().map(|&step| (step, None)).chain(guarded)
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.steps().map(|(step, _)| step.to).chain(self.guarded.as_ref().map(|&(class, _)| class))
    }
}

struct Reached {
    dependents: Dependents,
    /// The test files that may run it.
    run_by: FixedBitSet,
    /// Those of them that go on from it to a seed.
    affected: FixedBitSet,
}

pub(super) struct Spread {
    nodes: FxHashMap<NodeId, Reached>,
    /// A test file's bit is its place here.
    files: Vec<FileId>,
    /// The bits of those that no config leaves out.
    collected: FixedBitSet,
}

impl Spread {
    pub(super) fn new(suite: &Suite<'_>, seeds: &[NodeId]) -> Result<Self> {
        let files = Vec::from_iter(suite.files.union(&suite.left_out).copied());
        let collected = (0..files.len()).filter(|&bit| suite.files.contains(&files[bit])).collect();
        let mut spread = Self { nodes: FxHashMap::default(), files, collected };
        let (mut pending, mut needed_by) = (seeds.to_vec(), FxHashMap::<NodeId, Vec<NodeId>>::default());
        let mut order = Vec::new();
        while let Some(id) = pending.pop() {
            if spread.nodes.contains_key(&id) {
                continue;
            }
            let (dependents, none) = (suite.dependents(id)?, FixedBitSet::with_capacity(spread.files.len()));
            dependents.nodes().for_each(|other| needed_by.entry(other).or_default().push(id));
            pending.extend(dependents.nodes());
            let mut run_by = none.clone();
            run_by.extend(suite.file_run_with(id)?.and_then(|file| spread.files.binary_search(&file).ok()));
            spread.nodes.insert(id, Reached { dependents, run_by, affected: none });
            order.push(id);
        }
        spread.find_runners(order, &needed_by);
        spread.find_affected(seeds);
        Ok(spread)
    }

    fn passing(&self, step: &Step, class: Option<NodeId>) -> FixedBitSet {
        let mut tests = self.nodes[&step.to].run_by.clone();
        class.inspect(|class| tests.intersect_with(&self.nodes[class].run_by));
        tests
    }

    fn find_runners(&mut self, order: Vec<NodeId>, needed_by: &FxHashMap<NodeId, Vec<NodeId>>) {
        let mut round = Vec::from_iter(order.into_iter().rev());
        while !round.is_empty() {
            let mut next = Vec::new();
            for id in round {
                let mut tests = self.nodes[&id].run_by.clone();
                self.nodes[&id].dependents.steps().for_each(|(step, class)| tests |= self.passing(&step, class));
                if let Some(node) = self.nodes.get_mut(&id).filter(|node| node.run_by != tests) {
                    node.run_by = tests;
                    next.extend(needed_by.get(&id).into_iter().flatten());
                }
            }
            next.sort_unstable();
            next.dedup();
            round = next;
        }
    }

    fn find_affected(&mut self, seeds: &[NodeId]) {
        let mut offers =
            std::collections::BTreeMap::from_iter(seeds.iter().map(|id| (*id, self.nodes[id].run_by.clone())));
        while !offers.is_empty() {
            for (id, tests) in std::mem::take(&mut offers) {
                let Some(node) = self.nodes.get_mut(&id).filter(|node| !tests.is_subset(&node.affected)) else {
                    continue;
                };
                node.affected |= &tests;
                for (step, class) in self.nodes[&id].dependents.steps() {
                    let mut passing = self.passing(&step, class);
                    passing &= &tests;
                    offers
                        .entry(step.to)
                        .or_insert_with(|| FixedBitSet::with_capacity(self.files.len()))
                        .union_with(&passing);
                }
            }
        }
    }

    /// The steps that lead to some affected test.
    pub(super) fn steps(&self, id: NodeId) -> Vec<Step> {
        let node = &self.nodes[&id];
        let steps = node.dependents.steps();
        steps.filter(|(step, class)| !self.passing(step, *class).is_disjoint(&node.affected)).map(|it| it.0).collect()
    }

    pub(super) fn is_tested(&self, id: NodeId) -> bool {
        !self.nodes[&id].run_by.is_disjoint(&self.collected)
    }

    pub(super) fn selects(&self, seeds: &[NodeId], file: FileId) -> bool {
        self.files.binary_search(&file).is_ok_and(|bit| seeds.iter().any(|seed| self.nodes[seed].run_by[bit]))
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.keys().copied()
    }
}

impl Suite<'_> {
    /// The chunk's file, if running that as a test may run the chunk. In Rust, the file of a case may be product code.
    fn file_run_with(&self, id: NodeId) -> Result<Option<FileId>> {
        let network = self.network;
        let Some(node) = network.removed(id).is_none().then(|| network.graph.node(id)).transpose()? else {
            return Ok(None);
        };
        let is_run = (self.files.contains(&node.file) || self.left_out.contains(&node.file))
            && (network.graph.file(node.file)?.is_test
                || network.ecosystem(node.file)? != Some(Ecosystem::Cargo)
                || node.kind == ChunkKind::Module
                || self.is_case(id)?);
        Ok(is_run.then_some(node.file))
    }
}
