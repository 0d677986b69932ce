//! The calls between functions: who calls each, and which call one another in a cycle.

use rayon::prelude::*;

use super::Code;
use crate::ir::*;
use crate::link::{CallLink, SiteKind, Target, Via};
use crate::risk::components::for_each_component;

pub(in crate::risk) struct CallGraph {
    /// Sorted.
    edges: Vec<Edge>,
    /// The same for functions that reach one another by calls of one target.
    cycles: Table<FileId, Table<FunctionId, u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    callee: FunctionRef,
    caller: FunctionRef,
    is_callback: bool,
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
            self.has_body(function).then_some((function, target))
        })
    }

    pub(in crate::risk) fn only_target(&self, call: &'a CallLink) -> Option<FunctionRef> {
        let mut targets = self.followed(call);
        targets.next().filter(|_| targets.next().is_none()).map(|target| target.0)
    }
}

impl CallGraph {
    pub(in crate::risk) fn new(code: &Code<'_>) -> Self {
        let edges_in = |file: FileId| {
            code.links.files[file].functions.iter().flat_map(move |(id, function)| {
                function.calls.iter().flat_map(move |call| {
                    let is_callback = matches!(call.kind, SiteKind::Callback { .. });
                    let classes = call.targets.iter().filter(|target| target.function.is_none());
                    let initializers = classes.filter_map(|class| code.initializer_of(class.definition));
                    let callees = code.followed(call).map(|(callee, _)| callee).chain(initializers);
                    callees.map(move |callee| Edge { callee, caller: file.with(id), is_callback })
                })
            })
        };
        let sorted_edges = || {
            let mut edges: Vec<Edge> = code.file_ids().flat_map_iter(edges_in).collect();
            edges.par_sort_unstable();
            edges.dedup();
            edges
        };
        let (edges, cycles) = rayon::join(sorted_edges, || cycles(code));
        Self { edges, cycles }
    }

    /// Adds callers and callees that only a rule connects.
    pub(in crate::risk) fn with_callbacks(mut self, calls: impl Iterator<Item = (FunctionRef, FunctionRef)>) -> Self {
        let linked = self.edges.len();
        self.edges.extend(calls.map(|(caller, callee)| Edge { callee, caller, is_callback: true }));
        if self.edges.len() > linked {
            self.edges.sort();
            self.edges.dedup();
        }
        self
    }

    fn edges_to(&self, callee: FunctionRef) -> &[Edge] {
        let later = &self.edges[self.edges.partition_point(|edge| edge.callee < callee)..];
        &later[..later.partition_point(|edge| edge.callee == callee)]
    }

    pub(in crate::risk) fn callers_of(&self, callee: FunctionRef) -> impl Iterator<Item = FunctionRef> {
        self.edges_to(callee).iter().map(|edge| edge.caller)
    }

    /// Whether `caller` runs the function itself, and nothing else is seen to.
    pub(in crate::risk) fn is_only_called_by(&self, callee: FunctionRef, caller: FunctionRef) -> bool {
        matches!(self.edges_to(callee), [only] if only.caller == caller && !only.is_callback)
    }

    pub(in crate::risk) fn are_in_one_cycle(&self, a: FunctionRef, b: FunctionRef) -> bool {
        self.cycles[a.file][a.id] == self.cycles[b.file][b.id]
    }
}

/// For each function, the number of its strongly connected component.
fn cycles(code: &Code<'_>) -> Table<FileId, Table<FunctionId, u32>> {
    let (files, mut count, mut component) = (&code.program.files, 0, 0);
    let mut numbers: Table<FileId, Table<FunctionId, u32>> =
        files.rows().iter().map(|it| vec![0; it.facts.functions.len()].into()).collect();
    let mut firsts = Table::<FileId, usize>::default();
    for functions in numbers.rows() {
        firsts.push(count);
        count += functions.len();
    }
    let functions = files.iter().flat_map(|(file, it)| it.facts.functions.ids().map(move |id| file.with(id)));
    let callees = |function: FunctionRef| code.links[function].calls.iter().filter_map(|call| code.only_target(call));
    let index = |function: FunctionRef| firsts[function.file] + function.id.index();
    for_each_component(count, index, functions, callees, |members| {
        members.iter().for_each(|member| numbers[member.file][member.id] = component);
        component += 1;
    });
    numbers
}
