//! Turns the state at a function's exits into its summary.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Actuals, PROMISE};
use super::invoke::Inputs;
use super::memory::Write;
use super::{Interpreter, START};
use crate::ir::*;
use crate::risk::domain::*;
use crate::risk::limits::{MAX_SUMMARY_ATOMS, MAX_SUMMARY_OBJECTS, MAX_WRITTEN_INPUTS};
use crate::risk::marks::Marks;
use crate::risk::matching::Matched;
use crate::risk::policy::Reach;

#[derive(Default)]
struct Export<'a> {
    effects: Effects<'a>,
    numbers: FxHashMap<NodeId, NodeId>,
    /// The objects whose fields are still to be described.
    pending: std::collections::VecDeque<NodeId>,
    new_objects: usize,
    atoms: usize,
    outlets: u32,
    emits: bool,
}

impl<'a> Interpreter<'a, '_> {
    /// Also says whether the effects hold tainted data that no caller supplied.
    pub(super) fn export(&mut self) -> (Effects<'a>, bool) {
        let mut guards = Default::default();
        let (mut result, returned) = self.leave(&mut guards);
        let at_any_exit = match (&returned, self.flow.state_when_thrown.take()) {
            (Some(returned), Some(thrown)) => self.join_states(&thrown, returned),
            (_, thrown) => returned.clone().or(thrown).unwrap_or_else(|| self.state.clone()),
        };
        self.state = at_any_exit;
        let mut written = super::sorted(std::mem::take(&mut self.written));
        written
            .iter()
            .filter(|&&node| self.nodes[node].parent.is_none())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|&root| self.publish(root));
        self.hand_to_closures();

        // Most callers go on only after a return, which keeps what was overwritten before it clean.
        let mut thrown = std::mem::take(&mut self.flow.thrown);
        if let Some(returned) = returned.filter(|_| thrown.nodes().all(|node| self.object(node).is_none())) {
            self.state = returned;
        }
        if self.body.is_generator {
            let (generator, mut yielded) = (self.allocate(PROMISE, Kind::Generator), std::mem::take(&mut self.yielded));
            yielded.add(&result);
            self.write(&generator, Key::ANY, &yielded, Write::Add);
            result = generator;
        } else if self.body.is_async && !thrown.is_empty() {
            let promise = self.allocate(PROMISE, Kind::Unknown);
            self.write(&promise, Key::ERROR, &std::mem::take(&mut thrown), Write::Add);
            result.add(&promise);
        }
        written.retain(|&node| !self.nodes[node].base.is_shared());
        // Once rough, always rough: a summary that went back and forth would never settle.
        let last = self.knowledge.units[self.unit].summary.map(|summary| &self.knowledge.summaries[summary].effects);
        let edges_before = self.edges.len();
        let precise = last.is_none_or(|last| !last.is_rough).then(|| self.describe(&result, &thrown, &written, false));
        let export = precise.filter(|export| export.atoms <= MAX_SUMMARY_ATOMS).unwrap_or_else(|| {
            self.edges.truncate(edges_before);
            self.is_widened = true;
            written.retain(|&node| self.nodes[node].parent.is_none());
            // Without a bound, each closure of a large module would list what all its callees write.
            if written.len() > MAX_WRITTEN_INPUTS {
                let captures = self.code.captures(self.function);
                written.retain(|&node| !matches!(self.nodes[node].base, Base::Captured(it) if !captures.contains(&it)));
            }
            self.describe(&result, &thrown, &written, true)
        });
        (Effects { guards, ..export.effects }, export.emits)
    }

    fn describe(&mut self, result: &Value<'a>, thrown: &Value<'a>, written: &[NodeId], is_rough: bool) -> Export<'a> {
        let mut export = Export { effects: Effects { is_rough, ..Effects::default() }, ..Export::default() };
        // An empty object matters too when it is both stored and returned.
        if let Some(node) = result.only_node().filter(|_| !written.is_empty() && !is_rough) {
            self.number(node, &mut export);
        }
        export.effects.result = self.exported(result, &mut export);
        export.effects.thrown = self.exported(thrown, &mut export);
        export.pending.extend(written);
        while let Some(node) = export.pending.pop_front() {
            self.export_object(node, &mut export);
        }
        export
    }

    /// What a field of an input holds, all in one, besides what it held before.
    fn new_data(&self, root: NodeId, key: Key, value: &Value<'a>) -> Value<'a> {
        let is_old =
            |node: &Node| node.base == self.nodes[root].base && node.path.first().is_none_or(|&first| first == key);
        let is_new = |atom: &Atom| !matches!(atom.origin, Origin::Node(node) if is_old(&self.nodes[node]));
        self.without_fields(value).atoms().iter().copied().filter(is_new).collect()
    }

    /// Gives the result and the state over all returns, and what they show about the inputs.
    fn leave(&mut self, guards: &mut [Vec<(Base, Path, Marks)>; 3]) -> (Value<'a>, Option<State<'a>>) {
        let (mut result, mut exit) = (None, None::<State<'a>>);
        let mut shown: [Option<Vec<(NodeId, Marks)>>; 3] = Default::default();
        for (block, state) in std::mem::take(&mut self.returns) {
            let Exit::Return { value: id, span } = self.body.blocks[block].exit else { continue };
            self.state = state.clone();
            let value = id.map_or(Known::Null.into(), |id| self.operand(id));
            let (matches, function) = (self.knowledge.matches, self.function);
            for (index, found) in id.into_iter().flat_map(|id| matches.at(function, id)) {
                if let Some(sink) =
                    self.code.rules[found.rule].sink().filter(|_| found.part == Matched::Returned(block))
                {
                    for place in &sink.inputs {
                        let part = self.select(value.clone(), &place.selectors, &Actuals::default());
                        self.reach_sink(index, sink, &part);
                    }
                }
            }
            let known = value.known.truth().or(id.is_some_and(|id| self.returns_something(block, id)).then_some(true));
            for (side, truth) in shown.iter_mut().zip([Some(true), Some(false), None]) {
                if truth.is_none() || known.is_none_or(|known| Some(known) == truth) {
                    let state = id.zip(truth).map_or(state.clone(), |(id, truth)| self.state_where(id, truth));
                    self.keep_common(side, &state);
                }
            }
            self.noted_at(value, span, Note::Returned).join_into(&mut result);
            result = result.map(|result| self.bounded(result));
            exit = Some(exit.map_or(state.clone(), |exit| self.join_states(&exit, &state)));
        }
        let describe = |(node, marks): (NodeId, Marks)| (self.nodes[node].base, self.nodes[node].path.clone(), marks);
        *guards = shown.map(|side| side.into_iter().flatten().map(describe).collect());
        (result.unwrap_or_default(), exit)
    }

    fn keep_common(&self, common: &mut Option<Vec<(NodeId, Marks)>>, state: &State<'a>) {
        let mut here: Vec<_> =
            self.checks.inputs.iter().filter_map(|&(key, node)| Some((node, state.facts.get(key)?.marks))).collect();
        if let Some(earlier) = common {
            here.iter_mut().for_each(|(node, marks)| {
                *marks = *marks & earlier.iter().find(|it| it.0 == *node).map_or(Marks::NONE, |it| it.1)
            });
        }
        here.retain(|it| it.1 != Marks::NONE);
        *common = Some(here);
    }

    /// A closure that outlives the function may run at any later time, with the variables as they are left.
    fn hand_to_closures(&mut self) {
        if self.function.id == FunctionId::TOP_LEVEL || self.policy.reach != Reach::Everything {
            return;
        }
        let file = self.function.file;
        for closure in self.code.closures_in(self.function).iter().map(|&id| file.with(id)) {
            if self.knowledge.callers.is_only_called_by(closure, self.function) {
                continue;
            }
            let mut inputs = Inputs::default();
            self.add_captures(closure, &mut inputs);
            let leaves = self.leaves_of(&inputs, None);
            if !leaves.is_empty() {
                let context = self.context(closure, &inputs);
                self.hand_over(closure, context, leaves, None);
            }
        }
    }

    fn export_object(&mut self, node: NodeId, export: &mut Export<'a>) {
        let Some(object) = self.object(node).cloned() else { return };
        let is_outer = self.nodes[node].base.is_outer();
        let mut fields = Vec::new();
        for (key, value) in &object.fields {
            let own = self.children.get(&(node, *key)).copied().filter(|_| is_outer);
            let is_unchanged = |atom: &Atom| own.is_some() && atom.node() == own && atom.marks == Marks::NONE;
            let is_kept = value.atoms().iter().any(is_unchanged);
            let changes: Value<'a> = if export.effects.is_rough {
                self.new_data(node, *key, value)
            } else {
                value.atoms().iter().copied().filter(|atom| !is_unchanged(atom)).collect()
            };
            let mut exported = self.exported(&changes.with(value.known), export);
            let may_hide_taint = if is_outer {
                self.nodes[node].liveness != Liveness::Clean
            } else {
                object.fields.last().is_some_and(|it| it.0.accumulates())
            };
            if exported.is_empty() && (is_kept || export.effects.is_rough || key.accumulates() || !may_hide_taint) {
                continue;
            }
            if let Some(own) = own.filter(|_| is_kept && !key.accumulates()) {
                exported.insert(Atom { origin: Origin::Node(self.number(own, export)), ..self.reference(own) });
            }
            fields.push((*key, exported));
        }
        if !fields.is_empty() {
            let number = self.number(node, export);
            export.effects.objects.push((number, Object { fields, length: object.length }));
        }
    }

    fn number(&self, node: NodeId, export: &mut Export<'a>) -> NodeId {
        let Node { base, ref path, kind, .. } = self.nodes[node];
        *export.numbers.entry(node).or_insert_with(|| {
            if base.is_outer() {
                return export.effects.nodes.push(Outline::Outer(base, path.clone()));
            }
            export.pending.push_back(node);
            export.new_objects += 1;
            export.effects.nodes.push(Outline::New(kind))
        })
    }

    fn exported(&mut self, value: &Value<'a>, export: &mut Export<'a>) -> Value<'a> {
        let flat = export.effects.is_rough.then(|| self.flattened(value));
        let (mut exported, mut atoms) = (Value::from(value.known), flat.as_ref().unwrap_or(value).atoms().to_vec());
        let mut outlet = None;
        while let Some(atom) = atoms.pop() {
            match atom.origin {
                Origin::Node(node) if self.nodes[node].base.is_outer() && !self.is_shared_data(atom) => {
                    export.emits |= atom.is_live() && self.nodes[node].base.is_shared();
                    exported.insert(Atom { origin: Origin::Node(self.number(node, export)), ..atom });
                }
                _ if self.is_shared_data(atom) => self.let_out(atom, &mut outlet, &mut exported, export),
                Origin::Node(node) if !export.numbers.contains_key(&node) && !self.matters(node) => {}
                Origin::Node(node)
                    if export.numbers.contains_key(&node) || export.new_objects < MAX_SUMMARY_OBJECTS =>
                {
                    exported.insert(Atom { origin: Origin::Node(self.number(node, export)), ..atom });
                }
                Origin::Node(_) => {
                    let data = self.without_fields(&atom.into());
                    self.is_widened |= !data.is_empty();
                    atoms.extend(data.atoms());
                }
                Origin::Pending => {}
                Origin::Source(_) | Origin::Outlet(..) => self.let_out(atom, &mut outlet, &mut exported, export),
            }
        }
        export.atoms += exported.atoms().len();
        exported
    }

    /// Data from shared state, as opposed to a shared object, which callers may write to.
    fn is_shared_data(&self, atom: Atom) -> bool {
        atom.mode != Mode::Exact && matches!(atom.origin, Origin::Node(node) if self.nodes[node].base.is_shared())
    }

    /// Sends an atom through the one outlet of the value that is being exported.
    fn let_out(&mut self, atom: Atom, outlet: &mut Option<u32>, exported: &mut Value<'a>, export: &mut Export<'a>) {
        let index = *outlet.get_or_insert_with(|| {
            export.outlets += 1;
            export.outlets
        });
        self.add_edge(atom, Path::new(), (Holder::Outlet(self.unit, index), Path::new()), None);
        let origin = Origin::Outlet(self.unit, index);
        exported.insert(Atom { origin, mode: Mode::Deep, marks: Marks::NONE, trace: Some(START) });
        export.emits = true;
    }

    /// Whether a new object leads to tainted data, to an input or to a function.
    fn matters(&self, node: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![node], FxHashSet::default());
        while let Some(node) = pending.pop() {
            for (_, value) in self.object(node).filter(|_| seen.insert(node)).iter().flat_map(|object| &object.fields) {
                let is_input = |node| self.nodes[node].base.is_outer() && !self.nodes[node].base.is_shared();
                if value.is_live() || value.known != Known::Nothing || value.nodes().any(is_input) {
                    return true;
                }
                pending.extend(value.nodes());
            }
        }
        false
    }
}
