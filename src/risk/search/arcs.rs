//! Walks the solver's arcs backwards, and says what taking one costs.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::summaries::Inside;
use crate::ir::{Id, Table, define_ids};
use crate::risk::graph::{Edge, Target};
use crate::risk::limits::{INFERRED, THROUGH_COARSE_STEP, THROUGH_SHARED_STATE};
use crate::risk::prune::{LinkId, Unit};
use crate::risk::solve::{Arc, Certainty, FactId, Solution, Via};

define_ids! { ArcIndex }

/// The least is the most convincing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    pub is_through_test: bool,
    /// The bits of the least confidence on the way.
    confidence: Reverse<u32>,
    pub is_coarse: bool,
    /// Reads of shared state.
    pub reads: u32,
    /// Steps between functions, other than in and out of a call that hands the data back.
    pub hops: u32,
    length: u32,
}

impl Cost {
    pub(super) const NONE: Self = Self::new(1.0, 0);
    const COARSE: Self = Self { is_coarse: true, ..Self::new(THROUGH_COARSE_STEP, 0) };

    pub(super) const fn new(confidence: f32, hops: u32) -> Self {
        let confidence = Reverse(confidence.to_bits());
        Self { is_through_test: false, confidence, is_coarse: false, reads: 0, hops, length: 1 }
    }

    pub(super) fn confidence(self) -> f32 {
        f32::from_bits(self.confidence.0)
    }

    pub(super) fn then(self, later: Self) -> Self {
        Self {
            is_through_test: self.is_through_test || later.is_through_test,
            confidence: self.confidence.max(later.confidence),
            is_coarse: self.is_coarse || later.is_coarse,
            reads: self.reads.saturating_add(later.reads),
            hops: self.hops.saturating_add(later.hops),
            length: self.length.saturating_add(later.length),
        }
    }
}

/// For each fact, a list of the arcs into it, threaded through `earlier`.
pub(super) struct Incoming<'s> {
    arcs: &'s [Arc],
    last: Table<FactId, Option<ArcIndex>>,
    earlier: Table<ArcIndex, Option<ArcIndex>>,
}

impl<'s> Incoming<'s> {
    pub(super) fn new(solution: &'s Solution) -> Self {
        let mut last: Table<FactId, Option<ArcIndex>> = vec![None; solution.facts.len()].into();
        let earlier = (0..).zip(&solution.arcs).map(|(index, arc)| last[arc.to].replace(ArcIndex(index))).collect();
        Self { arcs: &solution.arcs, last, earlier }
    }

    /// The arcs, of those that `is_open` lets by, on any way to one of `ends`. `also` names a further end that an arc needs.
    pub(super) fn leading_to(
        &self,
        ends: impl Iterator<Item = FactId>,
        is_open: impl Fn(&Arc) -> bool,
        also: impl Fn(&Arc) -> Option<FactId>,
    ) -> Vec<ArcIndex> {
        let (mut pending, mut found): (Vec<FactId>, _) = (ends.collect(), Vec::new());
        let mut is_seen: Table<FactId, bool> = vec![false; self.last.len()].into();
        while let Some(fact) = pending.pop() {
            let last = self.last[fact].filter(|_| !std::mem::replace(&mut is_seen[fact], true));
            for index in std::iter::successors(last, |&index| self.earlier[index]) {
                let arc = &self.arcs[index.index()];
                if is_open(arc) {
                    found.push(index);
                    pending.extend([arc.from].into_iter().chain(also(arc)));
                }
            }
        }
        found.sort_unstable();
        found
    }
}

impl<'a, 's> Analysis<'a, 's> {
    /// One of the edges of the unit that a fact is in.
    pub(super) fn edge(&self, from: FactId, index: u32) -> (&'s Unit<'a>, &'s Edge) {
        let unit = self.graph.unit_of(self.solution.facts[from].vertex).expect("only units have edges");
        (unit, &unit.graph().edges[index as usize])
    }

    /// The call that an edge hands data to.
    pub(super) fn link(&self, from: FactId, index: u32) -> LinkId {
        match self.edge(from, index) {
            (unit, &Edge { to: Target::Argument(call, _), .. }) => unit.link(call),
            _ => unreachable!("only an argument enters a call"),
        }
    }

    fn crossing(&self, link: LinkId) -> Cost {
        let caller = self.graph.units[self.graph.links[link].caller].function();
        let cost = match (self.graph.call(link).site, caller) {
            (Some(site), _) => Cost::new(site.confidence, 1),
            (None, Some(_)) => Cost::new(THROUGH_SHARED_STATE, 1),
            (None, None) => Cost::NONE,
        };
        Cost { is_through_test: caller.is_some_and(|it| self.library.code.program.files[it.file].is_test), ..cost }
    }

    /// Whether data is only inferred to be tainted from this arc on.
    pub(super) fn infers(&self, arc: Arc) -> bool {
        let is_inferred =
            |fact: FactId| self.solution.shapes[self.solution.facts[fact].data.shape].certainty == Certainty::Inferred;
        is_inferred(arc.to) && !is_inferred(arc.from)
    }

    /// A summary's exit must be in `inside`.
    pub(super) fn cost(&self, index: ArcIndex, inside: &FxHashMap<FactId, Inside>) -> Cost {
        let arc @ Arc { from, via, .. } = self.solution.arcs[index.index()];
        let cost = match via {
            Via::Call(edge) => self.crossing(self.link(from, edge)),
            Via::Return(link) => self.crossing(link),
            Via::Summary(edge, exit) => {
                Cost { hops: 0, ..self.crossing(self.link(from, edge)).then(inside[&exit].cost) }
            }
            Via::Through(edge) => Cost { hops: 0, ..self.crossing(self.link(from, edge)).then(Cost::COARSE) },
            Via::Read => Cost { reads: 1, ..Cost::new(THROUGH_SHARED_STATE, 1) },
            Via::Merge => Cost::COARSE,
            Via::Edge(_) => Cost::NONE,
        };
        let cost = if self.solution.coarsens(arc) { cost.then(Cost::COARSE) } else { cost };
        if self.infers(arc) { cost.then(Cost::new(INFERRED, 0)) } else { cost }
    }
}
