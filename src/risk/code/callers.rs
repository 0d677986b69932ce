//! The call graph between functions, backwards, and an order in which callees come first.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Code;
use crate::ir::*;
use crate::link::{CallLink, SiteKind, Target, Via};
use crate::risk::limits::{MAX_NARROW_TARGETS, NEARBY_CALLS};

pub(in crate::risk) struct Callers {
    /// Sorted.
    edges: Vec<Edge>,
    heights: Table<FileId, Table<FunctionId, u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    callee: FunctionRef,
    caller: FunctionRef,
    is_callback: bool,
    /// The call has too many targets to say much about any one.
    is_wide: bool,
}

impl<'a> Code<'a> {
    /// The targets that taint follows: those with code, and not mere guesses.
    pub(in crate::risk) fn followed<'c>(
        &'c self,
        call: &'a CallLink,
    ) -> impl Iterator<Item = (FunctionRef, &'a Target)> + use<'a, 'c> {
        let targets = if call.status.has_known_targets() { &*call.targets } else { &[] };
        targets.iter().filter(|target| target.via != Via::Candidate).filter_map(move |target| {
            let function = target.definition.file.with(target.function?);
            self.habits(function).has_body.then_some((function, target))
        })
    }
}

impl Callers {
    pub(in crate::risk) fn new(code: &Code<'_>) -> Self {
        let edges_in = |file: FileId| {
            code.links.files[file].functions.iter().flat_map(move |(id, function)| {
                function.calls.iter().flat_map(move |call| {
                    let is_callback = matches!(call.kind, SiteKind::Callback { .. });
                    let is_wide = call.targets.len() > MAX_NARROW_TARGETS;
                    let classes = call.targets.iter().filter(|target| target.function.is_none());
                    let initializers = classes.filter_map(|class| code.initializer_of(class.definition));
                    code.followed(call).map(|(callee, _)| callee).chain(initializers).map(move |callee| Edge {
                        callee,
                        caller: file.with(id),
                        is_callback,
                        is_wide,
                    })
                })
            })
        };
        let sorted_edges = || {
            let mut edges: Vec<Edge> = code.file_ids().flat_map_iter(edges_in).collect();
            edges.par_sort_unstable();
            edges.dedup();
            edges
        };
        let (edges, heights) = rayon::join(sorted_edges, || heights(code));
        Self { edges, heights }
    }

    fn edges_to(&self, callee: FunctionRef) -> &[Edge] {
        let later = &self.edges[self.edges.partition_point(|edge| edge.callee < callee)..];
        &later[..later.partition_point(|edge| edge.callee == callee)]
    }

    pub(in crate::risk) fn of(&self, callee: FunctionRef) -> impl Iterator<Item = FunctionRef> {
        self.edges_to(callee).iter().map(|edge| edge.caller)
    }

    /// These functions, and those that are a few calls above them.
    pub(in crate::risk) fn near(&self, mut functions: FxHashSet<FunctionRef>) -> FxHashSet<FunctionRef> {
        let mut newest: Vec<FunctionRef> = functions.iter().copied().collect();
        for _ in 0..NEARBY_CALLS {
            let edges = newest.iter().flat_map(|&callee| self.edges_to(callee)).filter(|edge| !edge.is_wide);
            newest = edges.map(|edge| edge.caller).filter(|&caller| functions.insert(caller)).collect();
        }
        functions
    }

    /// Whether `caller` runs the function itself, and nothing else is seen to.
    pub(in crate::risk) fn is_only_called_by(&self, callee: FunctionRef, caller: FunctionRef) -> bool {
        matches!(self.edges_to(callee), [only] if only.caller == caller && !only.is_callback)
    }

    /// Greater than that of each callee, except where calls form a cycle.
    pub(in crate::risk) fn height(&self, function: FunctionRef) -> u32 {
        self.heights[function.file][function.id]
    }
}

/// A depth-first search with its own stack. A height of 0 means that a function has not been seen.
fn heights(code: &Code<'_>) -> Table<FileId, Table<FunctionId, u32>> {
    let files = code.program.files.rows().iter();
    let mut heights: Table<FileId, Table<FunctionId, u32>> =
        files.map(|it| vec![0; it.facts.functions.len()].into()).collect();
    let callees = |function: FunctionRef| {
        code.links[function].calls.iter().flat_map(|call| code.followed(call)).map(|(callee, _)| callee)
    };
    let mut stack = Vec::new();
    for start in code.program.files.iter().flat_map(|(file, it)| it.facts.functions.ids().map(move |id| file.with(id)))
    {
        if heights[start.file][start.id] == 0 {
            heights[start.file][start.id] = 1;
            stack.push((start, 1, callees(start)));
        }
        while let Some((function, height, rest)) = stack.last_mut() {
            match rest.next() {
                Some(callee) if heights[callee.file][callee.id] == 0 => {
                    heights[callee.file][callee.id] = 1;
                    stack.push((callee, 1, callees(callee)));
                }
                Some(callee) => *height = (*height).max(heights[callee.file][callee.id] + 1),
                None => {
                    let height = *height;
                    heights[function.file][function.id] = height;
                    stack.pop();
                    stack.last_mut().into_iter().for_each(|(_, above, _)| *above = (*above).max(height + 1));
                }
            }
        }
    }
    heights
}
