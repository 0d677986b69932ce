//! Makes the node for an object as it is now, where it is used whole.

use smallvec::SmallVec;

use super::*;

/// Objects may hold one another to any depth.
pub(super) const STACK_NEEDED: usize = 64 << 10;
pub(super) const STACK_GROWTH: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Whole,
    /// Only what the function has put in it.
    Changes,
    /// All but the fields that the function has written by name.
    Unlisted,
    /// Marks an object whose node is being made, for a cycle to find.
    Open,
}

pub(in crate::risk) type Feeds = SmallVec<[Feed; 2]>;

impl<'a> Heap<'a> {
    pub(super) fn forget_snapshots(&mut self) {
        if self.snapshots.capacity() > 64 {
            self.snapshots = FxHashMap::default();
        } else if !self.snapshots.is_empty() {
            self.snapshots.clear();
        }
    }

    /// Where a value's data comes from, if it is used now.
    pub(in crate::risk) fn feeds(&mut self, value: &Value<'a>) -> Feeds {
        let (mut feeds, policy) = (Feeds::new(), self.policy);
        for &Part { origin, marks, trail } in value.parts().iter().filter(|part| policy.follows(part.marks)) {
            let node = match origin {
                Origin::Node(node) => Some(node),
                Origin::Object(object) => self.snapshot(object, View::Whole),
            };
            feeds.extend(node.map(|node| Feed { node, marks, trail }));
        }
        feeds
    }

    pub(in crate::risk) fn connect(&mut self, value: &Value<'a>, step: Step, to: Target) {
        self.feeds(value).into_iter().for_each(|feed| self.graph.connect(feed, step, to));
    }

    /// Connects to `to`, which is made if the value has any data.
    pub(in crate::risk) fn feed(&mut self, value: &Value<'a>, step: Step, to: &mut Option<NodeId>) {
        self.feeds(value).into_iter().for_each(|feed| self.graph.feed(feed, step, to));
    }

    /// One node with all of a value's data. Nothing else may be connected to it.
    pub(in crate::risk) fn node_of(&mut self, value: &Value<'a>) -> Option<NodeId> {
        let (feeds, mut node) = (self.feeds(value), None);
        if let [Feed { node, marks: Marks::NONE, trail: None }] = *feeds {
            return Some(node);
        }
        feeds.into_iter().for_each(|feed| self.graph.feed(feed, Step::Copy, &mut node));
        node
    }

    /// Something that is computed from the value.
    pub(in crate::risk) fn derived(&mut self, value: &Value<'a>, extent: Extent) -> Value<'a> {
        let mut node = None;
        self.derive(value, extent, &mut node);
        node.into()
    }

    pub(in crate::risk) fn derive(&mut self, value: &Value<'a>, extent: Extent, to: &mut Option<NodeId>) {
        let extent = if self.has_kind(value, Kind::Scalar) { Extent::Deep } else { extent };
        self.feed(value, Step::Derive(extent), to);
    }

    pub(in crate::risk) fn initial_if_made(&self, object: ObjectId) -> Option<NodeId> {
        if let Initial::Made(node) = self.objects[object].initial { node } else { None }
    }

    pub(super) fn initial(&mut self, object: ObjectId) -> Option<NodeId> {
        if let Initial::Made(node) = self.objects[object].initial {
            return node;
        }
        let node = match (self.objects[object].parent, self.objects[object].root) {
            (Some((parent, key)), Root::Outer(Base::Shared(cell))) if self.objects[parent].parent.is_none() => {
                Some(self.graph.cell(CellRead { cell, key: Some(key) }))
            }
            (Some((parent, key)), _) => stacker::maybe_grow(STACK_NEEDED, STACK_GROWTH, || self.initial(parent))
                .map(|parent| self.graph.after(parent, Step::Load(key))),
            (None, Root::Outer(Base::Input(input))) => Some(self.graph.input(input)),
            (None, Root::Outer(Base::Shared(cell))) => {
                (!cell.is_keyed()).then(|| self.graph.cell(CellRead { cell, key: None }))
            }
            (None, Root::Locals | Root::Site(..)) => None,
        };
        self.objects[object].initial = Initial::Made(node);
        node
    }

    pub(super) fn snapshot(&mut self, object: ObjectId, view: View) -> Option<NodeId> {
        let Object { parent, ref aliases, captures, .. } = self.objects[object];
        if self.contents(object).is_none() && captures.is_none() {
            if view == View::Changes {
                return None;
            }
            if parent.is_none() && aliases.is_empty() {
                return self.initial(object);
            }
        }
        if let Some(&node) = self.snapshots.get(&(object, view)) {
            return node;
        }
        if view == View::Whole {
            if self.snapshots.contains_key(&(object, View::Open)) {
                let cycle = *self.objects[object].cycle.get_or_insert_with(|| self.graph.node());
                self.snapshots.insert((object, View::Open), Some(cycle));
                return Some(cycle);
            }
            self.snapshots.insert((object, View::Open), None);
        }
        let node = stacker::maybe_grow(STACK_NEEDED, STACK_GROWTH, || match captures {
            Some(captures) => self.captured(captures).filter(|_| view == View::Whole),
            None => self.assemble(object, view),
        });
        if view == View::Whole
            && let Some(cycle) = self.snapshots.remove(&(object, View::Open)).flatten()
        {
            node.into_iter().for_each(|node| self.graph.connect_once(node, cycle));
        }
        self.snapshots.insert((object, view), node);
        node
    }

    fn assemble(&mut self, object: ObjectId, view: View) -> Option<NodeId> {
        let contents = self.contents(object).cloned();
        let initial = (view != View::Changes && contents.as_ref().is_none_or(|it| it.generation == 0))
            .then(|| self.initial(object))
            .flatten();
        let added = if view == View::Changes { self.added(object) } else { self.inherited(object) }.map(|it| it.node);
        let Some(contents) = contents.filter(|it| !it.fields.is_empty() || !it.changed.is_empty()) else {
            return self.graph.union(initial, added);
        };
        let mut edges = Assembly::new();
        let mut hidden: Vec<Key> = contents.fields.iter().filter(|it| it.1.replaces).map(|it| it.0).collect();
        let replaced =
            if added.is_none() || hidden.is_empty() { Step::Copy } else { self.graph.without(hidden[..].into()) };
        edges.extend(added.map(|added| (added.into(), replaced)));
        for &child in &contents.changed {
            let Some((_, key)) = self.objects[child].parent.filter(|it| !contents.replaces(it.1)) else { continue };
            // Only a child's whole version can leave out what was replaced inside it.
            let is_exact = view != View::Changes && !key.is_wildcard();
            hidden.extend(is_exact.then_some(key));
            if let Some(inner) = self.snapshot(child, if is_exact { View::Whole } else { View::Changes }) {
                edges.push((inner.into(), Step::Store(key)));
            }
        }
        if let Some(initial) = initial {
            hidden.sort_unstable();
            let step = if hidden.is_empty() { Step::Copy } else { self.graph.without(hidden.into()) };
            edges.push((initial.into(), step));
        }
        for (key, field) in contents.fields.iter().filter(|_| view != View::Unlisted) {
            let is_own_child = |part: &&Part| {
                part.object()
                    .is_some_and(|it| self.objects[it].parent == Some((object, *key)) && self.contents(it).is_none())
            };
            let is_new = |part: &&Part| view != View::Changes || !is_own_child(part);
            let value = field.value.parts().iter().filter(is_new).copied().collect();
            self.store(&value, *key, &mut edges);
        }
        self.graph.assembled(edges)
    }

    /// A closure that is kept in a variable has the same variables as whatever captures that one.
    fn store(&mut self, value: &Value<'a>, key: Key, edges: &mut Assembly) {
        let is_sibling = |part: &Part| {
            key.as_capture().is_some() && part.object().is_some_and(|it| self.objects[it].captures.is_some())
        };
        let others = value.parts().iter().copied().filter(|part| !is_sibling(part)).collect();
        edges.extend(self.feeds(&others).into_iter().map(|feed| (feed, Step::Store(key))));
    }

    fn captured(&mut self, captures: &Captures) -> Option<NodeId> {
        let Captures::Only(variables) = captures else {
            let [own, outer] =
                [self.root(Root::Locals), self.input(Input::Closure)].map(|it| self.snapshot(it, View::Whole));
            return self.graph.union(own, outer);
        };
        let mut edges = Assembly::new();
        for &variable in variables {
            let (key, scope) = (Key::capture(variable), self.scope_of(variable));
            let value = self.read_object(scope, key, None);
            self.store(&value, key, &mut edges);
        }
        self.graph.assembled(edges)
    }
}
