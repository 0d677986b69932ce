//! Builds each function's facts and flow graph when they are first asked for, callees first.
//!
//! Facts come in two depths. *Full* facts use those of callees. *Shallow* facts assume the worst of
//! every call in the repo, and stand in wherever full ones could depend on themselves: in a cycle of
//! calls, for a call with several targets, and for a function that is only known from a context.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::contexts::{ContextParameters, key_parameters};
use super::dispatch::{self, Dispatch};
use super::receivers::own_fields;
use super::{Built, build_function};
use crate::ir::*;
use crate::risk::code::{CallGraph, Code};
use crate::risk::graph::*;
use crate::risk::limits::{MAX_KEY_FORWARDS, MAX_OWN_CALLS};
use crate::risk::matching::Matches;
use crate::risk::policy::Policy;
use crate::risk::rules::{CallbackPart, PropagatorRule};

/// A chain of calls may be of any length, and each link of it needs a builder's frames.
const STACK_NEEDED: usize = 256 << 10;
const STACK_GROWTH: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Full,
    Shallow,
}

pub(in crate::risk) struct Library<'a> {
    pub code: &'a Code<'a>,
    pub matches: &'a Matches,
    pub call_graph: CallGraph,
    pub policy: Policy,
    /// The strings that constant folding has made.
    pub(super) texts: &'a boxcar::Vec<String>,
    functions: Table<FileId, OnceLock<Table<FunctionId, Entry<'a>>>>,
    dispatches: boxcar::Vec<(Arc<Dispatch>, OnceLock<Built<'a>>)>,
    dispatch_ids: Mutex<FxHashMap<Arc<Dispatch>, DispatchId>>,
    asking_families: OnceLock<FxHashSet<&'static str>>,
    pub(super) injected_classes: OnceLock<FxHashSet<ClassRef>>,
}

#[derive(Default)]
struct Entry<'a> {
    full: OnceLock<Box<Built<'a>>>,
    shallow: OnceLock<Box<FunctionFacts<'a>>>,
    context_parameters: OnceLock<ContextParameters>,
    own_fields: OnceLock<Box<[Key]>>,
    /// By the calls that they may be handed on through.
    key_parameters: [OnceLock<u32>; MAX_KEY_FORWARDS + 1],
}

impl<'a> Library<'a> {
    pub(in crate::risk) fn new(
        code: &'a Code<'a>,
        matches: &'a Matches,
        texts: &'a boxcar::Vec<String>,
        policy: Policy,
    ) -> Self {
        let functions = code.program.files.ids().map(|_| OnceLock::new()).collect();
        let (dispatches, dispatch_ids, asking_families) = Default::default();
        Self {
            code,
            matches,
            call_graph: CallGraph::new(code).with_callbacks(matches.provider_calls()),
            policy,
            texts,
            functions,
            dispatches,
            dispatch_ids,
            asking_families,
            injected_classes: OnceLock::new(),
        }
    }

    pub(in crate::risk) fn graph(&self, key: &UnitKey<'a>) -> Arc<FlowGraph<'a>> {
        if let Some(graph) = super::lookups::graph_after_checks(self, key) {
            return graph;
        }
        match (key.callee, &key.context[..]) {
            (Callee::Function(function), []) => self.built(function).graph.clone(),
            (Callee::Dispatch(id), []) => self.built_dispatch(id).graph.clone(),
            (Callee::Function(function), context) => build_function(self, function, context, Depth::Full).graph,
            (Callee::Dispatch(id), context) => dispatch::build(self, self.dispatch(id), context).graph,
        }
    }

    pub(in crate::risk) fn targets_of(&self, id: DispatchId) -> impl Iterator<Item = FunctionRef> {
        self.dispatch(id).targets.iter().map(|target| target.function)
    }

    fn entry(&self, function: FunctionRef) -> &Entry<'a> {
        let functions = || self.code.program.facts(function.file).functions.ids().map(|_| Entry::default()).collect();
        &self.functions[function.file].get_or_init(functions)[function.id]
    }

    fn built(&self, function: FunctionRef) -> &Built<'a> {
        let build = || Box::new(build_function(self, function, &[], Depth::Full));
        self.entry(function).full.get_or_init(|| stacker::maybe_grow(STACK_NEEDED, STACK_GROWTH, build))
    }

    pub(super) fn facts(&self, function: FunctionRef, depth: Depth) -> &FunctionFacts<'a> {
        if depth == Depth::Full {
            return &self.built(function).facts;
        }
        self.entry(function).shallow.get_or_init(|| Box::new(build_function(self, function, &[], Depth::Shallow).facts))
    }

    pub(super) fn context_parameters(&self, function: FunctionRef) -> ContextParameters {
        *self.entry(function).context_parameters.get_or_init(|| ContextParameters::of(self, function))
    }

    pub(super) fn own_fields(&self, method: FunctionRef) -> &[Key] {
        self.entry(method).own_fields.get_or_init(|| own_fields(self.code, method, MAX_OWN_CALLS).into())
    }

    pub(super) fn key_parameters(&self, function: FunctionRef, forwards: usize) -> u32 {
        *self.entry(function).key_parameters[forwards].get_or_init(|| key_parameters(self, function, forwards))
    }

    /// Whether a rule that matches in this file's language reads what a function was called with.
    pub(super) fn asks_what_is_received(&self, file: FileId) -> bool {
        let (code, family) = (self.code, |file: FileId| self.code.program.files[file].family);
        let asks = |model: &PropagatorRule| {
            let mut origins = model.moves.iter().map(|moved| &moved.from).chain(model.from.iter());
            origins.any(|from| matches!(from.callback, Some(CallbackPart::Parameter(_))))
        };
        let families = || {
            let asking = self.matches.iter().filter(|it| code.rules[it.2.rule].propagator().is_some_and(asks));
            asking.map(|(function, ..)| family(function.file)).collect()
        };
        self.asking_families.get_or_init(families).contains(family(file))
    }

    /// Ids depend on the timing of threads, so they are never sorted.
    pub(super) fn intern(&self, dispatch: Dispatch) -> DispatchId {
        let mut ids = self.dispatch_ids.lock().expect("no builder panics with the lock");
        ids.get(&dispatch).copied().unwrap_or_else(|| {
            let dispatch = Arc::new(dispatch);
            let id = DispatchId::from_index(self.dispatches.push((dispatch.clone(), OnceLock::new())));
            ids.insert(dispatch, id);
            id
        })
    }

    pub(super) fn dispatch(&self, id: DispatchId) -> &Dispatch {
        &self.dispatches[id.index()].0
    }

    pub(super) fn built_dispatch(&self, id: DispatchId) -> &Built<'a> {
        self.dispatches[id.index()].1.get_or_init(|| dispatch::build(self, self.dispatch(id), &[]))
    }
}
