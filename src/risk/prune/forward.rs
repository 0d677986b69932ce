//! Finds every vertex that data from a source may get to, and builds the graphs on the way.

use std::collections::VecDeque;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Channels;
use super::*;
use crate::risk::policy::Reach;

/// How data got into the function that it is in.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Ways {
    /// From a source, a cell or a callee, so it may return to any caller.
    own: bool,
    /// Through an input, so it returns only to calls that handed something over.
    given: bool,
}

impl Ways {
    pub(super) const OWN: Self = Self { own: true, given: false };
    const GIVEN: Self = Self { own: false, given: true };

    /// Returns whether it grew.
    fn add(&mut self, other: Self) -> bool {
        std::mem::replace(self, Self { own: self.own | other.own, given: self.given | other.given }) != *self
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Reached {
    pub keys: KeyMask,
    ways: Ways,
    is_queued: bool,
}

pub(super) struct Walk<'a, 'l> {
    pub library: &'l Library<'a>,
    pub graph: Supergraph<'a>,
    pub reached: Table<VertexId, Reached>,
    pub channels: Channels,
    /// The functions whose sources count.
    roots: FxHashSet<FunctionRef>,
    queue: VecDeque<VertexId>,
    unit_ids: FxHashMap<UnitKey<'a>, UnitId>,
    /// The units that are still to be built, and the vertices that wait for one.
    unbuilt: Vec<UnitId>,
    blocked: Vec<VertexId>,
    /// How the data that each call hands over got into the caller.
    handed: Table<LinkId, Ways>,
    callees: FxHashMap<Callee, CalleeState>,
}

#[derive(Default)]
struct CalleeState {
    /// It may give callers data that they did not hand it.
    emits: bool,
    /// Until then, the calls that would take such data, and the dispatches that it is a target of.
    calls: Vec<LinkId>,
    dispatches: Vec<DispatchId>,
}

pub(super) fn walk<'a>(
    library: &Library<'a>,
    with_sources: impl Iterator<Item = FunctionRef> + Clone,
) -> Option<(Supergraph<'a>, Table<VertexId, Reached>)> {
    let (graph, reached, channels, queue, unit_ids, unbuilt, blocked, handed, callees) = Default::default();
    let roots = with_sources.clone().collect();
    let mut walk =
        Walk { library, graph, reached, channels, roots, queue, unit_ids, unbuilt, blocked, handed, callees };
    with_sources.for_each(|function| _ = walk.unit(&function.into()));
    while !walk.unbuilt.is_empty() {
        if library.policy.is_out_of_time() {
            return None;
        }
        walk.build_units();
        while let Some(vertex) = walk.queue.pop_front() {
            walk.reached[vertex].is_queued = false;
            match walk.graph.owners[vertex] {
                Owner::Unit(unit) => walk.follow_edges(unit, vertex),
                Owner::Cell(cell) => walk.feed_readers(cell),
            }
        }
    }
    Some((walk.graph, walk.reached))
}

impl<'a> Walk<'a, '_> {
    pub(super) fn unit(&mut self, key: &UnitKey<'a>) -> UnitId {
        self.unit_ids.get(key).copied().unwrap_or_else(|| {
            let (cells, callers) = Default::default();
            let id = self.graph.units.push(Unit {
                key: key.clone(),
                graph: None,
                first_vertex: 0,
                first_link: 0,
                cells,
                callers,
            });
            self.unit_ids.insert(key.clone(), id);
            self.unbuilt.push(id);
            id
        })
    }

    fn build_units(&mut self) {
        let (ids, blocked) = (std::mem::take(&mut self.unbuilt), std::mem::take(&mut self.blocked));
        let graphs: Vec<_> = ids.par_iter().map(|&id| self.library.graph(&self.graph.units[id].key)).collect();
        ids.into_iter().zip(graphs).for_each(|(id, graph)| self.add_unit(id, graph));
        blocked.into_iter().for_each(|vertex| self.enqueue(vertex));
    }

    fn add_unit(&mut self, id: UnitId, graph: Arc<FlowGraph<'a>>) {
        let first = self.add_vertices(graph.node_count(), Owner::Unit(id));
        let unit = &mut self.graph.units[id];
        (unit.first_vertex, unit.first_link) = (first.0, self.graph.links.len() as u32);
        (unit.cells, unit.graph) = (vec![None; graph.writes.len()], Some(graph.clone()));
        let function = unit.function();
        let takes_product_data = function.is_none_or(|function| self.takes_product_data(function));
        for (index, call) in graph.calls.iter() {
            let own_data =
                if takes_product_data || self.is_test(call.callee.callee) { call.own_data } else { OwnData::Ignored };
            let link = self.graph.links.push(Link { caller: id, call: index, callee: None, own_data });
            self.handed.push(Ways::default());
            if own_data != OwnData::Ignored
                && !call.outputs.is_empty()
                && self.library.policy.reach == Reach::Everything
            {
                self.await_own_data(link, call.callee.callee);
            }
        }
        let root = function.filter(|function| self.roots.contains(function));
        for (function, &(index, node)) in
            root.iter().flat_map(|&it| graph.sources.iter().map(move |source| (it, source)))
        {
            self.graph.sources.push(((function, index), VertexId(first.0 + node.0)));
            self.reach(VertexId(first.0 + node.0), KeyMask::WHOLE, Ways::OWN);
        }
        graph.reads.iter().for_each(|&(read, node)| self.add_reader(read, VertexId(first.0 + node.0)));
    }

    pub(super) fn add_vertices(&mut self, count: usize, owner: Owner) -> VertexId {
        (0..count).for_each(|_| _ = self.reached.push(Reached::default()));
        self.graph.add_vertices(count, owner)
    }

    /// A test that only relays the product's data from one of its functions to another shows nothing about it.
    pub(super) fn takes_product_data(&self, function: FunctionRef) -> bool {
        let code = self.library.code;
        !code.program.files[function.file].is_test
            || self.library.matches[function].iter().any(|it| code.rules[it.rule].sink().is_some())
    }

    fn is_test(&self, callee: Callee) -> bool {
        let is_test = |function: FunctionRef| self.library.code.program.files[function.file].is_test;
        match callee {
            Callee::Function(function) => is_test(function),
            Callee::Dispatch(id) => self.library.targets_of(id).all(is_test),
        }
    }

    fn await_own_data(&mut self, link: LinkId, callee: Callee) {
        if let (Callee::Dispatch(id), false) = (callee, self.callees.contains_key(&callee)) {
            let mut emits = false;
            for target in self.library.targets_of(id) {
                let state = self.callees.entry(Callee::Function(target)).or_default();
                emits |= state.emits;
                state.dispatches.push(id);
            }
            self.callees.entry(callee).or_default().emits = emits;
        }
        let state = self.callees.entry(callee).or_default();
        if state.emits { _ = self.callee_of(link) } else { state.calls.push(link) }
    }

    fn note_emitter(&mut self, callee: Callee) {
        let state = self.callees.entry(callee).or_default();
        if std::mem::replace(&mut state.emits, true) || self.library.policy.reach != Reach::Everything {
            return;
        }
        let (calls, dispatches) = (std::mem::take(&mut state.calls), std::mem::take(&mut state.dispatches));
        calls.into_iter().for_each(|link| _ = self.callee_of(link));
        dispatches.into_iter().for_each(|id| self.note_emitter(Callee::Dispatch(id)));
        let Callee::Function(function) = callee else { return };
        for caller in self.library.call_graph.callers_of(function) {
            if self.is_test(callee) || self.takes_product_data(caller) {
                self.unit(&caller.into());
            }
        }
    }

    fn callee_of(&mut self, link: LinkId) -> UnitId {
        self.graph.links[link].callee.unwrap_or_else(|| {
            let key = &self.graph.call(link).callee;
            let callee =
                self.unit_ids.get(key).copied().ok_or_else(|| key.clone()).unwrap_or_else(|key| self.unit(&key));
            self.graph.links[link].callee = Some(callee);
            self.graph.units[callee].callers.push(link);
            self.take_exits(link, callee);
            callee
        })
    }

    fn take_exits(&mut self, link: LinkId, callee: UnitId) {
        for index in 0..self.graph.units[callee].graph.as_ref().map_or(0, |graph| graph.exits.len()) {
            let (output, node) = self.graph.units[callee].graph().exits[index];
            self.return_to(link, output, self.reached[self.graph.units[callee].vertex(node)]);
        }
    }

    fn return_to(&mut self, link: LinkId, output: Output, exit: Reached) {
        let mut ways = if exit.ways.given { self.handed[link] } else { Ways::default() };
        ways.own |= exit.ways.own && self.graph.links[link].own_data != OwnData::Ignored;
        if let Some(vertex) = (ways != Ways::default()).then(|| self.graph.output(link, output)).flatten() {
            self.reach(vertex, exit.keys, ways);
        }
    }

    pub(super) fn reach(&mut self, vertex: VertexId, keys: KeyMask, ways: Ways) {
        let reached = &mut self.reached[vertex];
        if !keys.is_empty() && reached.keys.add(keys) | reached.ways.add(ways) {
            self.enqueue(vertex);
        }
    }

    fn enqueue(&mut self, vertex: VertexId) {
        if !std::mem::replace(&mut self.reached[vertex].is_queued, true) {
            self.queue.push_back(vertex);
        }
    }

    fn follow_edges(&mut self, id: UnitId, vertex: VertexId) {
        let (unit, from) = (&self.graph.units[id], self.reached[vertex]);
        let (graph, first) = (unit.graph.clone().expect("it has vertices"), unit.first_vertex);
        for (_, edge) in graph.edges_from(NodeId(vertex.0 - first)) {
            let keys = after(edge.step, from.keys);
            match edge.to {
                _ if keys.is_empty() => {}
                Target::Node(node) => self.reach(VertexId(first + node.0), keys, from.ways),
                Target::Argument(call, input) => self.enter(self.graph.units[id].link(call), input, keys, vertex),
                Target::Exit(output) => {
                    for index in 0..self.graph.units[id].callers.len() {
                        self.return_to(self.graph.units[id].callers[index], output, from);
                    }
                    if from.ways.own {
                        self.note_emitter(self.graph.units[id].key.callee);
                    }
                }
                Target::Jump(write, sharing) if from.ways.own || sharing == Sharing::Everything => {
                    let cell = self.written_cell(id, write);
                    self.reach(self.graph.cells[cell].vertex, keys, Ways::OWN);
                }
                Target::Jump(..) | Target::Sink(_) => {}
            }
        }
    }

    fn enter(&mut self, link: LinkId, input: Input, keys: KeyMask, from: VertexId) {
        let callee = self.callee_of(link);
        if self.graph.units[callee].graph.is_none() {
            return self.blocked.push(from);
        }
        let Some(vertex) = self.graph.input(link, input) else { return };
        self.reach(vertex, keys, Ways::GIVEN);
        if self.handed[link].add(self.reached[from].ways) {
            self.take_exits(link, callee);
        }
    }
}

/// What a step leaves of some data. A load passes held data only if it may lie under that key.
pub(super) fn after(step: Step, keys: KeyMask) -> KeyMask {
    let whole_if = |wanted: KeyMask| if keys.meets(wanted) { KeyMask::WHOLE } else { KeyMask::NONE };
    match step {
        Step::Copy | Step::Without(_) | Step::Only(_) | Step::IfTainted(_) => keys,
        Step::Derive(Extent::Own) => keys & KeyMask::WHOLE,
        Step::Derive(Extent::Elements) => whole_if(KeyMask::WHOLE | KeyMask::ELEMENTS) | (keys & KeyMask::ELEMENTS),
        Step::Derive(Extent::Opaque) if keys.meets(KeyMask::VISIBLE & KeyMask::HELD) => KeyMask::VISIBLE,
        Step::Derive(Extent::Opaque | Extent::Deep) => whole_if(KeyMask::VISIBLE),
        Step::Held => keys & KeyMask::HELD,
        // What outside code has wrapped goes back under its own name.
        Step::Spread if keys.meets(KeyMask::WHOLE) => (keys | KeyMask::VISIBLE) & KeyMask::HELD,
        Step::Spread => keys,
        Step::Record { .. } => KeyMask::VISIBLE & KeyMask::HELD,
        Step::Store(key) => KeyMask::written_by(key),
        Step::Load(key) if keys.meets(KeyMask::read_by(key) & KeyMask::HELD) => KeyMask::ALL,
        Step::Load(key) => whole_if(KeyMask::read_by(key)),
    }
}
