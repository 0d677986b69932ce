//! The states that tainted data can be in, and the arcs between them.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conservative::CallPaths;
use super::edges::{Way, edges_towards_sinks};
use super::records;
use super::sharing;
use super::widening::Widening;
use crate::ir::*;
use crate::risk::domain::{Edge, Holder, Key, Mode, Path, Transfer, UnitId, overlap};
use crate::risk::limits::*;
use crate::risk::marks::Marks;
use crate::risk::rules::{Accepts, CategoryId, Role, Sink};
use crate::risk::sites::{MatchRef, Sites};
use crate::risk::solver::Knowledge;
use crate::risk::state::CallSiteRef;

define_ids! {
    StateId,
    /// A sink site and category.
    SinkId,
}

pub(in crate::risk) struct Graph<'a> {
    pub knowledge: &'a Knowledge<'a>,
    pub sites: &'a Sites<'a>,
    pub(super) states: Table<StateId, Vertex>,
    pub(super) arcs: Vec<Arc>,
    /// For each root, the states that it starts in.
    pub(super) starts: Vec<Vec<(StateId, MatchRef)>>,
    pub sinks: Table<SinkId, Reached>,
    /// Places at which access paths were no longer told apart.
    pub widened_places: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub holder: Holder,
    pub path: Path,
    pub marks: Marks,
    /// What the source itself is safe for, which no policy overrules.
    pub harmless: Marks,
}

pub(super) struct Vertex {
    pub state: State,
    pub arcs: Run,
    /// The fewest steps from a source that had been seen when it was expanded.
    distance: u32,
    best: Best,
}

/// The best that can be said of any route to a state.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::risk) struct Best {
    pub confidence: f32,
    pub is_from_outside_tests: bool,
}

pub(in crate::risk) struct Reached {
    /// The match that the surest route ends in.
    pub sink: MatchRef,
    pub category: CategoryId,
    pub best: Best,
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub to: Target,
    pub via: Via,
    pub hops: u32,
    /// The most confidence that a route through it can have.
    pub confidence: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    State(StateId),
    Sink(SinkId, Arrival),
}

#[derive(Clone, Copy)]
pub(in crate::risk) struct Arrival {
    pub sink: MatchRef,
    pub is_sanitized: bool,
    /// The data is there in a form that the sink is not harmed by.
    pub is_harmless: bool,
    pub is_conservative: bool,
    /// What the route's confidence is multiplied by.
    pub factor: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Via {
    Edge(UnitId, u32),
    /// A call that no data was seen to go through, with its target.
    Call(CallSiteRef, DefinitionRef),
    /// A sink that is merely in the chunk.
    Presence,
}

struct Builder<'a> {
    graph: Graph<'a>,
    ids: FxHashMap<State, StateId>,
    widening: Widening,
    /// The places that vague data was kept out of.
    refusing: FxHashSet<Holder>,
    sink_ids: FxHashMap<(FileId, Span, CategoryId), SinkId>,
    /// Edges that have been tried from some state.
    work: u64,
    allowed_work: u64,
}

impl<'a> Graph<'a> {
    /// Gives nothing if the time budget runs out.
    pub(in crate::risk) fn new(
        knowledge: &'a Knowledge<'a>,
        sites: &'a Sites<'a>,
        is_conservative: bool,
    ) -> Option<Self> {
        let (states, arcs, starts, sinks, ids, widening, refusing, sink_ids) = Default::default();
        let graph = Self { knowledge, sites, states, arcs, starts, sinks, widened_places: 0 };
        let edges = edges_towards_sinks(knowledge);
        let allowed_work = WORK_OF_SEARCH.of(edges.values().map(Vec::len).sum());
        let mut builder = Builder { graph, ids, widening, refusing, sink_ids, work: 0, allowed_work };
        builder.graph.starts =
            sites.roots.iter().map(|root| root.iter().map(|&it| (builder.start(it), it)).collect()).collect();
        builder.graph.states.rows_mut().iter_mut().for_each(|start| start.distance = 0);
        let mut call_paths = is_conservative.then(CallPaths::default);
        let mut next = StateId(0);
        while next.index() < builder.graph.states.len() {
            if knowledge.policy.is_out_of_time() {
                return None;
            }
            let ways = edges.get(&builder.graph.states[next].state.holder).map_or(&[][..], Vec::as_slice);
            builder.expand(next, ways, call_paths.as_mut());
            next.0 += 1;
        }
        builder.graph.widened_places = builder.widening.widened_places() + builder.refusing.len() as u64;
        builder.graph.spread_best();
        builder.graph.keep_ways_to_sinks();
        Some(builder.graph)
    }

    pub(super) fn arcs_of(&self, state: StateId) -> &[Arc] {
        self.states[state].arcs.of(&self.arcs)
    }

    pub(super) fn edge(&self, unit: UnitId, index: u32) -> &'a Edge {
        &self.knowledge.units[unit].edges[index as usize]
    }

    /// Findings come from here, so that no cap on flows can lose one.
    fn spread_best(&mut self) {
        let mut pending = std::collections::VecDeque::new();
        for &(state, source) in self.starts.iter().flatten() {
            let is_from_outside_tests = !self.knowledge.code.program.files[source.0.file].is_test;
            self.states[state].best = Best { confidence: self.sites.found(source).confidence, is_from_outside_tests };
            pending.push_back(state);
        }
        let mut is_visited = vec![false; self.states.len()];
        while let Some(state) = pending.pop_front() {
            let from = self.states[state].best;
            for arc in self.states[state].arcs.of(&self.arcs) {
                let confidence = from.confidence.min(arc.confidence);
                match arc.to {
                    Target::State(next) => {
                        let has_improved = self.states[next].best.improve(Best { confidence, ..from });
                        if !std::mem::replace(&mut is_visited[next.index()], true) || has_improved {
                            pending.push_back(next);
                        }
                    }
                    Target::Sink(sink, arrival) => {
                        let (reached, confidence) = (&mut self.sinks[sink], confidence * arrival.factor);
                        if confidence > reached.best.confidence {
                            reached.sink = arrival.sink;
                        }
                        reached.best.improve(Best { confidence, ..from });
                    }
                }
            }
        }
    }

    /// Afterwards only the states from which a sink can be reached have arcs, and no arc leads to another.
    fn keep_ways_to_sinks(&mut self) {
        let (mut backwards, mut pending) = (Vec::new(), Vec::new());
        for state in self.states.ids() {
            for arc in self.arcs_of(state) {
                match arc.to {
                    Target::State(next) => backwards.push((next, state)),
                    Target::Sink(..) => pending.push(state),
                }
            }
        }
        backwards.par_sort_unstable();
        let mut is_useful: Table<StateId, bool> = vec![false; self.states.len()].into();
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut is_useful[state], true) {
                let later = &backwards[backwards.partition_point(|arc| arc.0 < state)..];
                pending.extend(later.iter().take_while(|arc| arc.0 == state).map(|arc| arc.1));
            }
        }
        let mut kept = 0;
        for state in self.states.rows_mut() {
            let start = kept;
            for index in state.arcs.start..state.arcs.end {
                let arc = self.arcs[index as usize];
                self.arcs[kept as usize] = arc;
                kept += u32::from(!matches!(arc.to, Target::State(next) if !is_useful[next]));
            }
            state.arcs = Run { start, end: kept };
        }
        self.arcs.truncate(kept as usize);
    }
}

impl Best {
    fn improve(&mut self, other: Self) -> bool {
        let before = *self;
        self.confidence = self.confidence.max(other.confidence);
        self.is_from_outside_tests |= other.is_from_outside_tests;
        *self != before
    }
}

impl Builder<'_> {
    fn start(&mut self, source: MatchRef) -> StateId {
        let Role::Source(_, marks) = self.graph.knowledge.code.rules[self.graph.sites.found(source).rule].role else {
            unreachable!("roots are sources")
        };
        let harmless = marks & Marks::ALL_CLEARED;
        self.state(State {
            holder: Holder::Source(source.0, source.1),
            path: Path::new(),
            marks: marks.without(harmless),
            harmless,
        })
    }

    fn state(&mut self, state: State) -> StateId {
        self.ids.get(&state).copied().unwrap_or_else(|| self.new_state(state))
    }

    /// It may turn out to be a coarser one that is there already.
    fn new_state(&mut self, state: State) -> StateId {
        let state = self.widening.admit(state, self.work > self.allowed_work);
        if let Some(&id) = self.ids.get(&state) {
            return id;
        }
        let id = self.graph.states.push(Vertex {
            state: state.clone(),
            arcs: Run::default(),
            distance: u32::MAX,
            best: Best::default(),
        });
        self.ids.insert(state, id);
        id
    }

    fn expand(&mut self, id: StateId, ways: &[Way<'_>], call_paths: Option<&mut CallPaths>) {
        let (state, start) = (self.graph.states[id].state.clone(), self.graph.arcs.len() as u32);
        self.work += ways.len() as u64;
        for way in ways {
            let arc = self.follow(&state, self.graph.states[id].distance, way);
            self.graph.arcs.extend(arc);
        }
        call_paths.into_iter().for_each(|call_paths| self.add_call_paths(&state, call_paths));
        self.graph.states[id].arcs = Run { start, end: self.graph.arcs.len() as u32 };
    }

    fn follow(&mut self, state: &State, distance: u32, way: &Way<'_>) -> Option<Arc> {
        let (knowledge, &Way { unit, index, transfer, hops, confidence }) = (self.graph.knowledge, way);
        let rest = remainder(transfer, &state.path)?;
        let marks = knowledge.policy.then(state.marks, transfer.marks).without(Marks::UNDOING);
        let (holder, path) = &transfer.to;
        let distance = distance.saturating_add(hops);
        let (rest, marks) = records::carried(transfer, &state.path, rest, marks)?;
        let to = match *holder {
            Holder::Sink(function, index) => {
                let marks = sharing::carried(transfer, state, &[], marks)?;
                self.arrive((function, index), &State { marks, ..state.clone() })?
            }
            _ if !knowledge.policy.follows(marks) => return None,
            holder => {
                let path: Path = path.iter().chain(rest).copied().take(MAX_PATH_DEPTH).collect();
                let next = sharing::carried(transfer, state, &path, marks)
                    .map(|marks| State { holder, path, marks, harmless: state.harmless })
                    .filter(|next| !sharing::is_too_far(state, next, distance));
                let known = next.as_ref().and_then(|next| self.ids.get(next).copied());
                let new = || next.filter(|_| self.widening.has_room_for(holder)).map(|next| self.new_state(next));
                let Some(next) = known.or_else(new) else {
                    self.refusing.insert(holder);
                    return None;
                };
                self.graph.states[next].distance = self.graph.states[next].distance.min(distance);
                Target::State(next)
            }
        };
        Some(Arc { to, via: Via::Edge(unit, index), hops, confidence })
    }

    fn arrive(&mut self, id: MatchRef, state: &State) -> Option<Target> {
        let (knowledge, found) = (self.graph.knowledge, self.graph.sites.found(id));
        let &Sink { category, accepts, .. } = knowledge.code.rules[found.rule].sink()?;
        let is_sanitized = state.marks.contains(Marks::cleared(category));
        let is_harmless = state.harmless.contains(Marks::cleared(category))
            || (accepts == Accepts::Start && state.marks.contains(Marks::AFTER_HOST))
            || (accepts == Accepts::Object && state.marks.contains(Marks::TEXT));
        if (is_sanitized && !knowledge.policy.weakens) || (is_harmless && !knowledge.policy.explains) {
            return None;
        }
        let is_conservative = matches!(state.holder, Holder::Chunk(_));
        let factor = found.confidence
            * if is_conservative {
                CONSERVATIVE
            } else if is_sanitized {
                WEAKENED
            } else {
                1.0
            };
        let new = || self.graph.sinks.push(Reached { sink: id, category, best: Best::default() });
        let sink = *self.sink_ids.entry((id.0.file, found.span, category)).or_insert_with(new);
        Some(Target::Sink(sink, Arrival { sink: id, is_sanitized, is_harmless, is_conservative, factor }))
    }

    fn add_call_paths(&mut self, state: &State, call_paths: &mut CallPaths) {
        let (code, sites) = (self.graph.knowledge.code, self.graph.sites);
        let chunk = match state.holder {
            Holder::Source(function, index) => sites.chunk((function, index)),
            Holder::Chunk(chunk) => chunk,
            _ => return,
        };
        for &(site, target) in call_paths.calls_of(code, chunk) {
            let to =
                Target::State(self.state(State { holder: Holder::Chunk(target), marks: Marks::NONE, ..state.clone() }));
            let confidence = code.links[site.function].calls[site.index as usize].confidence;
            self.graph.arcs.push(Arc { to, via: Via::Call(site, target), hops: 1, confidence });
        }
        for &sink in sites.sinks.get(&chunk).into_iter().flatten().filter(|_| matches!(state.holder, Holder::Chunk(_)))
        {
            let arc = self.arrive(sink, state).map(|to| Arc { to, via: Via::Presence, hops: 0, confidence: 1.0 });
            self.graph.arcs.extend(arc);
        }
    }
}

/// Whether a transfer carries the data at `tainted`, and if so how far inside what it carries the data lies.
fn remainder<'p>(transfer: &Transfer, tainted: &'p [Key]) -> Option<&'p [Key]> {
    let read = &transfer.from.1;
    if !overlap(read, tainted) {
        return None;
    }
    let is_visible = |keys: &[Key]| !keys.iter().any(|key| key.is_hidden());
    match (tainted.get(read.len()..), transfer.mode) {
        (None | Some([]), _) => is_visible(&read[tainted.len()..]).then_some(&[]),
        (Some(rest), Mode::Exact) => (!transfer.except.contains(&rest[0])).then_some(rest),
        (Some(rest), Mode::Deep) => is_visible(rest).then_some(&[]),
        (Some(_), Mode::Shallow) => None,
    }
}
