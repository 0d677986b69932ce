//! Carries a change of one object to the objects that it holds, is part of, or may be.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::snapshots::View;
use super::*;

/// The node that takes in one change for each object that it has got to, so that cycles end.
type Intakes = FxHashMap<ObjectId, NodeId>;

impl<'a> Heap<'a> {
    /// Adds what a callee has put in an object.
    pub(in crate::risk) fn absorb(&mut self, object: ObjectId, change: Change) {
        self.spread(vec![(object, change)], Vec::new());
    }

    /// The same for a change whose effects on other objects are known already.
    pub(in crate::risk) fn add_change(&mut self, object: ObjectId, change: Change) {
        self.contents_mut(object).added = self.union(self.added(object), Some(change));
        self.attach(object);
    }

    pub(super) fn propagate_change(&mut self, object: ObjectId) {
        let aliased = self.attach(object);
        if !aliased.is_empty() {
            self.spread(Vec::new(), aliased.into_vec());
        }
    }

    fn spread(&mut self, mut pending: Vec<(ObjectId, Change)>, mut aliased: Vec<ObjectId>) {
        let (mut intakes, mut copied) = (Intakes::default(), FxHashSet::default());
        loop {
            while let Some((object, change)) = pending.pop() {
                aliased.extend(self.take_in(object, change, &mut intakes, &mut pending));
            }
            let Some(object) = aliased.pop() else { return };
            if let Some(change) = copied.insert(object).then(|| self.changes(object)).flatten() {
                pending.extend(self.objects[object].aliases.iter().map(|alias| (alias.0, change)));
            }
        }
    }

    /// Returns the objects whose aliases must hear of it.
    fn take_in(
        &mut self,
        object: ObjectId,
        change: Change,
        intakes: &mut Intakes,
        pending: &mut Vec<(ObjectId, Change)>,
    ) -> SmallVec<[ObjectId; 1]> {
        let is_lasting = self.graph.graph.edges.len() > self.max_ordered_edges;
        if let Some(intake) =
            self.objects[object].intake.filter(|_| self.contents(object).is_some_and(|it| it.has_intake))
        {
            self.graph.connect_once(change.node, intake);
            self.writes += 1;
            self.objects[object].last_write = self.writes;
            return SmallVec::new();
        }
        if let Some(&intake) = intakes.get(&object) {
            self.graph.connect_once(change.node, intake);
            if self.added(object).is_some_and(|added| added.keys.union(change.keys) != added.keys) {
                self.contents_mut(object).added.iter_mut().for_each(|added| added.keys = added.keys.union(change.keys));
            }
            return SmallVec::new();
        }
        let node = if is_lasting {
            *self.objects[object].intake.get_or_insert_with(|| self.graph.node())
        } else {
            self.graph.node()
        };
        self.graph.connect_once(change.node, node);
        intakes.insert(object, node);
        let change = Change { node, keys: if is_lasting { ChangedKeys::ALL } else { change.keys } };
        if let Some(captures) = self.objects[object].captures {
            self.assign_captured(captures, change, pending);
            return SmallVec::new();
        }
        self.contents_mut(object).added = self.union(self.added(object), Some(change));
        let fields = self.contents(object).into_iter().flat_map(|contents| &contents.fields).map(|field| field.0);
        let keys: Vec<Key> = fields.filter(|&key| change.keys.all.meets(KeyMask::read_by(key))).collect();
        keys.into_iter().for_each(|key| self.change_field(object, key, change, pending));
        self.contents_mut(object).has_intake = is_lasting;
        self.attach(object)
    }

    /// Applies the part of a change that lies under a field which this function has written.
    fn change_field(&mut self, object: ObjectId, key: Key, change: Change, pending: &mut Vec<(ObjectId, Change)>) {
        let (mut loaded, held) = (self.graph.after(change.node, Step::Load(key)), self.written(object, key));
        if change.keys.in_place.meets(KeyMask::read_by(key)) && held.objects().next().is_some() {
            let inner = Change { node: self.graph.after(loaded, Step::Held), keys: ChangedKeys::ALL };
            let is_sibling = |held: ObjectId| key.as_capture().is_some() && self.objects[held].captures.is_some();
            pending.extend(held.objects().filter(|&held| !is_sibling(held)).map(|held| (held, inner)));
            // A closure keeps only its variables, so it cannot stand for another that takes its place.
            if held.objects().all(|held| self.objects[held].captures.is_none()) {
                loaded = self.graph.after(loaded, Step::Derive(Extent::Own));
            }
        }
        if self.is_replaced(object, key) {
            self.add_to_field(object, key, &Some(loaded).into());
        }
    }

    /// Applies what a closure has done to its variables.
    fn assign_captured(&mut self, captures: &Captures, change: Change, pending: &mut Vec<(ObjectId, Change)>) {
        let Captures::Only(variables) = captures else {
            return pending.extend([self.root(Root::Locals), self.input(Input::Closure)].map(|scope| (scope, change)));
        };
        for &variable in variables {
            let (key, scope) = (Key::capture(variable), self.scope_of(variable));
            let mask = KeyMask::of(key);
            if change.keys.all.meets(mask) {
                let loaded = self.graph.after(change.node, Step::Load(key));
                let keys = ChangedKeys { all: mask, in_place: change.keys.in_place & mask };
                let own = Change { node: self.graph.after(loaded, Step::Store(key)), keys };
                self.change_field(scope, key, own, pending);
                self.add_change(scope, own);
            }
        }
    }

    /// Lists a changed object in its parents, so that whatever uses them finds the change. Returns
    /// those of them that have aliases.
    fn attach(&mut self, changed: ObjectId) -> SmallVec<[ObjectId; 1]> {
        let (mut object, mut aliased, mut is_held) = (changed, SmallVec::new(), false);
        self.writes += 1;
        loop {
            self.objects[object].last_write = self.writes;
            aliased.extend((!self.objects[object].aliases.is_empty()).then_some(object));
            is_held |= !self.objects[object].holders.is_empty();
            let Some((parent, _)) = self.objects[object].parent else { break };
            let listed = self.contents(parent).map_or(Err(0), |contents| contents.changed.binary_search(&object));
            // An alias notices a change by its contents being new.
            let contents = self.contents_mut(parent);
            listed.err().into_iter().for_each(|index| contents.changed.insert(index, object));
            object = parent;
        }
        if is_held {
            self.note_holders_unpublished(changed)
        } else {
            self.note_unpublished(object)
        }
        aliased
    }

    fn note_holders_unpublished(&mut self, changed: ObjectId) {
        let (mut pending, mut seen) = (vec![changed], FxHashSet::default());
        while let Some(object) = pending.pop() {
            if seen.insert(object) {
                self.note_unpublished(object);
                let Object { parent, ref holders, .. } = self.objects[object];
                pending.extend(holders.iter().copied().chain(parent.map(|parent| parent.0)));
            }
        }
    }

    fn note_unpublished(&mut self, object: ObjectId) {
        if let Object { root: Root::Outer(Base::Shared(_)), parent: None, .. } = self.objects[object]
            && !self.state.unpublished.contains(&object)
        {
            self.state.unpublished.push(object);
        }
    }

    /// The cells that have been changed since this was last asked, each with what has been put in it.
    pub(in crate::risk) fn take_unpublished(&mut self) -> Vec<(Cell, NodeId)> {
        let roots = std::mem::take(&mut self.state.unpublished);
        let change = |root: ObjectId| match self.objects[root].root {
            Root::Outer(Base::Shared(cell)) => Some((cell, self.snapshot(root, View::Changes)?)),
            _ => None,
        };
        roots.into_iter().filter_map(change).collect()
    }

    /// All that the function has put in an object, at any depth.
    pub(in crate::risk) fn changes(&mut self, object: ObjectId) -> Option<Change> {
        let (node, contents) = (self.snapshot(object, View::Changes)?, self.contents(object)?);
        let mut keys = contents.added.map(|added| added.keys).unwrap_or_default();
        contents.fields.iter().filter(|it| !it.1.value.is_empty()).for_each(|it| keys.all |= KeyMask::of(it.0));
        for (_, key) in contents.changed.iter().filter_map(|&child| self.objects[child].parent) {
            keys = keys.union(ChangedKeys { all: KeyMask::of(key), in_place: KeyMask::of(key) });
        }
        Some(Change { node, keys })
    }

    /// The same, if any of it was put there after this count of writes.
    pub(in crate::risk) fn changes_after(&mut self, object: ObjectId, writes: u32) -> Option<Change> {
        self.is_changed_after(object, writes).then(|| self.changes(object)).flatten()
    }

    /// What has been put in an object without being written to it by name: by callees, through its
    /// parent, or through an alias.
    pub(super) fn inherited(&mut self, object: ObjectId) -> Option<Change> {
        let mut all = self.added(object);
        if let Some((parent, key)) = self.objects[object].parent
            && let Some(outer) =
                stacker::maybe_grow(snapshots::STACK_NEEDED, snapshots::STACK_GROWTH, || self.inherited(parent))
            && outer.keys.in_place.meets(KeyMask::read_by(key))
        {
            let loaded = self.graph.after(outer.node, Step::Load(key));
            let node = self.graph.after(loaded, Step::Held);
            all = self.union(all, Some(Change { node, keys: ChangedKeys::ALL }));
        }
        for index in 0..self.objects[object].aliases.len() {
            let (alias, ref then) = self.objects[object].aliases[index];
            if self.contents(alias).map(Rc::as_ptr) != then.as_ref().map(Rc::as_ptr) {
                let change = self.changes(alias);
                all = self.union(all, change);
            }
        }
        all
    }
}
