//! Names the entry point by which each flow's data comes in.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::risk::code::Code;
use crate::risk::limits::MAX_CALLS_FROM_ENTRY_POINT;
use crate::risk::state::{EntryPoint, Flow, RiskInterproceduralState};
use crate::vocabulary::{EntryKind, SharedStateKind};

struct Handlers<'a> {
    code: &'a Code<'a>,
    all: &'a [EntryPoint],
    by_chunk: FxHashMap<DefinitionRef, Vec<usize>>,
    callers: OnceCell<FxHashMap<DefinitionRef, Vec<DefinitionRef>>>,
}

pub(in crate::risk) fn name_entry_points(code: &Code<'_>, state: &mut RiskInterproceduralState) {
    let mut by_chunk = FxHashMap::<DefinitionRef, Vec<usize>>::default();
    for (index, entry_point) in state.entry_points.iter().enumerate() {
        entry_point.handler.into_iter().for_each(|chunk| by_chunk.entry(chunk).or_default().push(index));
    }
    let handlers = Handlers { code, all: &state.entry_points, by_chunk, callers: OnceCell::new() };
    let mut by_start = FxHashMap::default();
    for flow in state.flows.iter_mut().filter(|_| !handlers.by_chunk.is_empty()) {
        let origins = flow.origins.iter().map(|&it| &state.origins[it as usize]);
        let start = origins.filter(|it| it.source.is_some()).map(|it| it.outermost).next().unwrap_or(flow.source.chunk);
        let above = || *by_start.entry(start).or_insert_with(|| handlers.above(start));
        flow.entry_point = handlers.on_the_way(flow).or_else(above);
    }
}

impl Handlers<'_> {
    /// The first, before the data is stored or queued: what reads it there is another request's.
    fn on_the_way(&self, flow: &Flow) -> Option<usize> {
        let is_later = |kind| matches!(kind, SharedStateKind::Table | SharedStateKind::Event);
        let steps = flow.witness.iter().take_while(|step| !step.reads.as_ref().is_some_and(|it| is_later(it.kind)));
        steps.into_iter().find_map(|step| self.most_open(self.around(step.chunk)))
    }

    /// Those of the chunk, or else of the nearest one that it lies in.
    fn around(&self, chunk: DefinitionRef) -> &[usize] {
        let outer = |it: &DefinitionRef| {
            self.code.program[*it].parent.filter(|&id| id != DefinitionId::TOP_LEVEL).map(|id| it.file.with(id))
        };
        std::iter::successors(Some(chunk), outer).find_map(|it| self.by_chunk.get(&it)).map_or(&[], Vec::as_slice)
    }

    fn most_open(&self, candidates: &[usize]) -> Option<usize> {
        let rank = |&index: &usize| {
            (
                self.all[index].kind > EntryKind::Rpc,
                self.all[index].path.is_none(),
                self.all[index].middleware.len(),
                index,
            )
        };
        candidates.iter().copied().min_by_key(rank)
    }

    /// Among the nearest callers that are handlers. A program's `main` leads to all, and so says nothing.
    fn above(&self, start: DefinitionRef) -> Option<usize> {
        let callers = self.callers.get_or_init(|| callers(self.code));
        let (mut level, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        for _ in 0..MAX_CALLS_FROM_ENTRY_POINT {
            level = level
                .iter()
                .filter_map(|it| callers.get(it))
                .flatten()
                .copied()
                .filter(|&it| seen.insert(it))
                .collect();
            let found = level.iter().flat_map(|&it| self.around(it)).copied();
            let found: Vec<usize> = found.filter(|&it| self.all[it].kind != EntryKind::Command).collect();
            if !found.is_empty() {
                return self.most_open(&found);
            }
        }
        None
    }
}

fn callers(code: &Code<'_>) -> FxHashMap<DefinitionRef, Vec<DefinitionRef>> {
    let mut callers = FxHashMap::<DefinitionRef, Vec<DefinitionRef>>::default();
    for (file, links) in code.links.files.iter().filter(|it| !code.program.files[it.0].is_test) {
        for call in links.functions.rows().iter().flat_map(|it| &it.calls) {
            code.followed(call)
                .for_each(|(_, target)| callers.entry(target.definition).or_default().push(file.with(call.caller)));
        }
    }
    callers
}
