//! Reads and writes the fields of objects.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Interpreter, START};
use crate::risk::domain::*;
use crate::risk::limits::{MAX_FIELDS, MAX_PATH_DEPTH};
use crate::risk::marks::Marks;

/// Objects merged into each other can form a cycle.
const MAX_MERGE_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Write {
    /// Replaces what was there, where the object and the key are certain.
    Replace,
    Add,
}

impl<'a, 'k> Interpreter<'a, 'k> {
    pub(super) fn live(&self, base: Base) -> Option<&'k Live> {
        match base {
            Base::Shared(cell) => self.knowledge.cells.get(&cell).map(|state| &state.live),
            _ => self.knowledge.units[self.unit].inputs.get(&base),
        }
    }

    pub(super) fn root(&mut self, base: Base) -> NodeId {
        if let Some(&node) = self.roots.get(&base) {
            return node;
        }
        let liveness = if base.is_outer() {
            self.live(base).map_or(Liveness::Clean, |live| live.at(&[]))
        } else {
            Liveness::Clean
        };
        let start = (liveness != Liveness::Clean).then(|| {
            if let Base::Shared(cell) = base {
                self.cells_read.push(cell);
            }
            self.traces.push(Trace { event: Event::Start(Some(base)), ..self.traces[START] })
        });
        let node =
            self.nodes.push(Node { base, path: Path::new(), parent: None, kind: Kind::Unknown, liveness, start });
        self.roots.insert(base, node);
        node
    }

    /// A path ends where it gets too long, or where it repeats itself as in `node.next.next`.
    fn child(&mut self, parent: NodeId, key: Key) -> Option<NodeId> {
        if let Some(&node) = self.children.get(&(parent, key)) {
            return Some(node);
        }
        let Node { base, ref path, liveness, start, .. } = self.nodes[parent];
        if path.len() >= MAX_PATH_DEPTH || (key.is_name() && path.contains(&key)) {
            return None;
        }
        let path: Path = path.iter().copied().chain([key]).collect();
        let liveness = match liveness {
            Liveness::Part => self.live(base).map_or(Liveness::Clean, |live| live.at(&path)),
            _ => liveness,
        };
        let start = start.filter(|_| liveness != Liveness::Clean);
        let node = self.nodes.push(Node { base, path, parent: Some(parent), kind: Kind::Unknown, liveness, start });
        self.children.insert((parent, key), node);
        Some(node)
    }

    pub(super) fn reference(&self, node: NodeId) -> Atom {
        Atom { origin: Origin::Node(node), mode: Mode::Exact, marks: Marks::NONE, trace: self.nodes[node].start }
    }

    pub(super) fn root_value(&mut self, base: Base) -> Value<'a> {
        let node = self.root(base);
        self.reference(node).into()
    }

    /// A new, empty object. `number` tells apart those that the current instruction makes.
    pub(super) fn allocate(&mut self, number: u64, kind: Kind) -> Value<'a> {
        let node = self.root(Base::Site(self.at, number));
        self.nodes[node].kind = kind;
        if kind == Kind::List {
            *self.state.heap.slot(node.0) = Some(Rc::new(Object { fields: Vec::new(), length: Some(0) }));
        } else if self.object(node).is_some() {
            *self.state.heap.slot(node.0) = None;
        }
        self.reference(node).into()
    }

    pub(super) fn object(&self, node: NodeId) -> Option<&Rc<Object<'a>>> {
        self.state.heap.get(node.0)
    }

    pub(super) fn object_mut(&mut self, node: NodeId) -> &mut Object<'a> {
        if self.object(node).is_none() {
            self.attach(node);
        }
        if let base @ Base::Shared(_) = self.nodes[node].base
            && self.unpublished.last() != Some(&self.roots[&base])
        {
            self.unpublished.push(self.roots[&base]);
        }
        Rc::make_mut(self.state.heap.slot(node.0).get_or_insert_default())
    }

    /// Writes a node into its parent, so that whatever walks the parent finds what it holds.
    fn attach(&mut self, node: NodeId) {
        if self.nodes[node].base.is_outer() {
            self.written.push(node);
        }
        let (Some(parent), Some(&key)) = (self.nodes[node].parent, self.nodes[node].path.last()) else { return };
        let object = self.object(parent).cloned();
        if key.accumulates() || object.as_ref().is_none_or(|object| object.get(key).is_none()) {
            let mut value = if key.accumulates() {
                Value::default()
            } else {
                self.unwritten(parent, object.as_deref(), key, None, 0)
            };
            value.insert(self.reference(node));
            self.object_mut(parent).slot(key).add(&value);
        }
    }

    pub(super) fn read(&mut self, object: &Value<'a>, key: Key) -> Value<'a> {
        self.read_within(object, key, 0)
    }

    pub(super) fn read_path(&mut self, object: Value<'a>, path: &[Key]) -> Value<'a> {
        path.iter().fold(object, |object, &key| self.read(&object, key))
    }

    fn read_within(&mut self, object: &Value<'a>, key: Key, depth: usize) -> Value<'a> {
        let mut found = Value::default();
        for &atom in object.atoms() {
            let Some(node) = atom.node() else {
                // Every part of tainted data is tainted.
                found.extend((!key.is_hidden()).then_some(atom));
                continue;
            };
            let object = self.object(node).cloned();
            let mut value = Value::default();
            match &object {
                Some(object) if key == Key::ANY => {
                    object.fields.iter().filter(|field| field.0.is_element()).for_each(|field| value.add(&field.1));
                }
                Some(object) => object.get(key).into_iter().for_each(|written| value.add(written)),
                None => {}
            }
            if key.accumulates() || object.as_ref().is_none_or(|object| object.get(key).is_none()) {
                value.absorb(self.unwritten(node, object.as_deref(), key, atom.trace, depth));
                if value.is_empty() && key.is_element() && !self.nodes[node].base.is_outer() {
                    // Where the path ends, the object stands for all that lies deeper.
                    let inner = self.child(node, key).unwrap_or(node);
                    value.insert(self.reference(inner));
                }
            }
            if self.is_written_by_others(node) {
                value.include(&self.unwritten(node, None, key, atom.trace, depth));
            }
            self.spend(1 + value.atoms().len());
            found.absorb(self.marked(value, atom.marks));
        }
        found
    }

    /// What this function writes to shared state does not hide what others may write at any time.
    fn is_written_by_others(&self, node: NodeId) -> bool {
        let Node { base: Base::Shared(cell), liveness: Liveness::Part | Liveness::Whole, .. } = self.nodes[node] else {
            return false;
        };
        self.object(node).is_some() && self.knowledge.cells[&cell].only_writer != Some(self.function)
    }

    /// What a key holds that has not been written by name.
    pub(super) fn unwritten(
        &mut self,
        node: NodeId,
        object: Option<&Object<'a>>,
        key: Key,
        trace: Option<TraceId>,
        depth: usize,
    ) -> Value<'a> {
        let may_be_any = key.is_element() && !(key.is_name() && self.nodes[node].kind == Kind::List);
        let mut value =
            object.and_then(|object| object.get(Key::ANY)).filter(|_| may_be_any).cloned().unwrap_or_default();
        if let Some(merged) = object.and_then(|object| object.get(Key::MERGED)).filter(|_| depth < MAX_MERGE_DEPTH) {
            value.absorb(self.read_within(merged, key, depth + 1));
        }
        if self.nodes[node].base.is_outer() {
            let atom = match self.child(node, key) {
                Some(child) => Some(self.reference(child)),
                None => Some(Atom { mode: Mode::Deep, ..self.reference(node) }).filter(Atom::is_live),
            };
            let traced = |atom: Atom| Atom { trace: atom.trace.map(|start| trace.unwrap_or(start)), ..atom }.into();
            value.absorb(atom.map(traced).unwrap_or_default());
        }
        value
    }

    pub(super) fn write(&mut self, object: &Value<'a>, key: Key, value: &Value<'a>, how: Write) {
        let how = if object.only_node().is_some_and(|node| !self.nodes[node].is_many()) { how } else { Write::Add };
        // What some instance holds is not where a write to this instance goes.
        let is_other_instance =
            |node: &NodeId| matches!(self.nodes[*node].base, Base::Shared(Cell::Fields(_) | Cell::Receivers(_)));
        for node in object.nodes().filter(|node| !is_other_instance(node)).collect::<SmallVec<[NodeId; 2]>>() {
            self.write_node(node, key, value.clone().storable(), how);
        }
    }

    pub(super) fn write_node(&mut self, node: NodeId, key: Key, mut value: Value<'a>, how: Write) {
        let object = self.object(node).cloned();
        let (old, length) =
            (object.as_ref().and_then(|it| it.get(key)).cloned(), object.as_ref().and_then(|it| it.length));
        let has_key = |key| object.as_ref().is_some_and(|object| object.get(key).is_some());
        let replaces = how == Write::Replace && !key.accumulates();
        let hides_something =
            old.is_some() || has_key(Key::ANY) || has_key(Key::MERGED) || self.nodes[node].liveness != Liveness::Clean;
        let is_full =
            old.is_none() && key.is_element() && object.as_ref().is_some_and(|it| it.fields.len() >= MAX_FIELDS);
        let new_length = match key.as_index() {
            Some(index) if replaces => length.map(|length| length.max(index + 1)),
            Some(_) => None,
            None => length.filter(|_| key != Key::ANY),
        };
        if !replaces && !key.accumulates() && !value.is_empty() {
            let mut all = old.unwrap_or_else(|| self.unwritten(node, object.as_deref(), key, None, 0));
            all.add(&value);
            value = all;
        }
        drop(object);
        if new_length != length {
            self.object_mut(node).length = new_length;
        }
        if value.is_empty() && !(replaces && hides_something) {
            return;
        }
        if key == Key::ANY {
            let keys: Vec<Key> =
                self.object_mut(node).fields.iter().map(|field| field.0).filter(|key| key.is_element()).collect();
            keys.into_iter().for_each(|key| self.add_to_slot(node, key, &value));
        }
        if is_full || key.accumulates() {
            self.is_widened |= is_full && value.is_live();
            self.add_to_slot(node, if is_full { Key::ANY } else { key }, &value);
        } else {
            *self.object_mut(node).slot(key) = self.bounded(value);
        }
    }

    pub(super) fn add_to_slot(&mut self, node: NodeId, key: Key, value: &Value<'a>) {
        let mut all = std::mem::take(self.object_mut(node).slot(key));
        all.add(value);
        *self.object_mut(node).slot(key) = self.bounded(all);
    }

    /// Gives `object` the fields of `from`, under the same keys.
    pub(super) fn merge(&mut self, object: &Value<'a>, from: &Value<'a>) {
        if self.is_list(from) && object.nodes().any(|node| self.nodes[node].kind == Kind::Map) {
            self.add_entries(object, from);
        }
        let sources: SmallVec<[_; 2]> = from.nodes().filter_map(|node| self.object(node).cloned()).collect();
        let is_own = |atom: &Atom| atom.node().is_some_and(|node| !self.nodes[node].base.is_outer());
        let mut unlisted: Value<'a> =
            from.atoms().iter().copied().filter(|atom| atom.is_live() && !is_own(atom)).collect();
        sources.iter().filter_map(|source| source.get(Key::MERGED)).for_each(|merged| unlisted.add(merged));
        let how = if from.atoms().len() == 1 { Write::Replace } else { Write::Add };
        let listed = super::sorted(sources.iter().flat_map(|source| &source.fields).map(|field| field.0).collect());
        let mut writes: Vec<(Key, Value<'a>, Write)> = Vec::new();
        for &key in listed.iter().rev().filter(|&&key| key != Key::MERGED && !key.is_hidden()) {
            let mut value = if key == Key::ANY { Value::default() } else { self.read(from, key) };
            sources
                .iter()
                .filter_map(|source| source.get(key))
                .filter(|_| key == Key::ANY)
                .for_each(|any| value.add(any));
            writes.push((key, value, how));
        }
        let present = object.nodes().filter_map(|node| self.object(node)).flat_map(|object| &object.fields);
        let is_overwritable =
            |key: &Key| key.is_element() && *key != Key::ANY && !listed.contains(key) && !unlisted.is_empty();
        for key in present.map(|field| field.0).filter(is_overwritable).collect::<Vec<_>>() {
            writes.push((key, self.read(&unlisted, key), Write::Add));
        }
        writes.push((Key::MERGED, unlisted, Write::Add));
        writes.into_iter().for_each(|(key, value, how)| self.write(object, key, &value, how));
    }
}
