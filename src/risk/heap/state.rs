//! What a function has done to its objects so far, and how that is joined where paths meet.

use std::rc::Rc;

use smallvec::SmallVec;

use super::*;

#[derive(Clone, Default)]
pub(in crate::risk) struct HeapState<'a> {
    pub(super) contents: Persistent<Rc<Contents<'a>>>,
    /// The cells whose latest changes other functions cannot see yet.
    pub(super) unpublished: SmallVec<[ObjectId; 2]>,
}

#[derive(Clone, Default)]
pub(super) struct Contents<'a> {
    /// In order of key.
    pub fields: Vec<(Key, Field<'a>)>,
    /// The objects that it started with under some key, and that have been changed since. Sorted.
    pub changed: Vec<ObjectId>,
    /// What callees have put in it.
    pub added: Option<Change>,
    /// That of a list whose every position is known.
    pub length: Option<u32>,
    /// Above 0 once it has been emptied, after which its initial data no longer counts.
    pub generation: u32,
    /// The object's lasting intake is part of `added`, and has been applied to every field.
    pub has_intake: bool,
}

/// Contents are copied when they are written, so those that are not one are taken to differ.
impl PartialEq for Contents<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Field<'a> {
    pub value: Value<'a>,
    /// Whether it hides what the object held there before.
    pub replaces: bool,
    pub epoch: u32,
}

/// Data that is put in an object, at the access paths that it has at `node`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::risk) struct Change {
    pub node: NodeId,
    pub keys: ChangedKeys,
}

/// A part of an object's contents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::risk) enum Slot {
    Length,
    Added,
    Field(Key),
}

impl<'a> Contents<'a> {
    pub(super) fn field(&self, key: Key) -> Option<&Field<'a>> {
        self.fields.binary_search_by_key(&key, |field| field.0).ok().map(|index| &self.fields[index].1)
    }

    pub(super) fn field_mut(&mut self, key: Key) -> &mut Field<'a> {
        self.has_intake = false;
        let index = self.fields.binary_search_by_key(&key, |field| field.0).unwrap_or_else(|index| {
            self.fields.insert(index, (key, Field::default()));
            index
        });
        &mut self.fields[index].1
    }

    pub(super) fn replaces(&self, key: Key) -> bool {
        self.field(key).is_some_and(|field| field.replaces)
    }
}

impl<'a> HeapState<'a> {
    pub(in crate::risk) fn written(&self, object: ObjectId, key: Key) -> Value<'a> {
        self.contents.get(object.0).and_then(|it| it.field(key)).map(|field| field.value.clone()).unwrap_or_default()
    }
}

impl<'a> Heap<'a> {
    pub(in crate::risk) fn state(&self) -> &HeapState<'a> {
        &self.state
    }

    pub(in crate::risk) fn set_state(&mut self, state: HeapState<'a>) {
        if !self.state.contents.is_same(&state.contents) {
            self.forget_snapshots();
        }
        self.state = state;
    }

    pub(super) fn contents(&self, object: ObjectId) -> Option<&Rc<Contents<'a>>> {
        self.state.contents.get(object.0)
    }

    pub(super) fn contents_mut(&mut self, object: ObjectId) -> &mut Contents<'a> {
        self.forget_snapshots();
        Rc::make_mut(self.state.contents.slot(object.0).get_or_insert_default())
    }

    pub(in crate::risk) fn writes(&self) -> u32 {
        self.writes
    }

    pub(in crate::risk) fn is_changed_after(&self, object: ObjectId, writes: u32) -> bool {
        self.objects[object].last_write > writes && self.contents(object).is_some()
    }

    /// Whether a field was replaced here, and no other code can have run since.
    pub(in crate::risk) fn is_current(&self, object: ObjectId, key: Key) -> bool {
        self.contents(object)
            .and_then(|it| it.field(key))
            .is_some_and(|field| field.replaces && field.epoch == self.epoch)
    }

    pub(super) fn union(&mut self, a: Option<Change>, b: Option<Change>) -> Option<Change> {
        let Some((a, b)) = a.zip(b) else { return a.or(b) };
        Some(Change { node: self.graph.union(Some(a.node), Some(b.node))?, keys: a.keys.union(b.keys) })
    }

    pub(in crate::risk) fn join(&mut self, a: &HeapState<'a>, b: &HeapState<'a>) -> HeapState<'a> {
        let mut unpublished = b.unpublished.clone();
        unpublished.extend(a.unpublished.iter().copied().filter(|root| !b.unpublished.contains(root)));
        let contents = a.contents.join(&b.contents, |object, a, b| match (a, b) {
            // A new list has contents from the start, so it is simply not there on the other path.
            (Some(only), None) | (None, Some(only)) if self.is_new_list(ObjectId(object)) => Some(only.clone()),
            _ => {
                let nothing = Contents::default();
                Some(Rc::new(self.join_contents(a.map_or(&nothing, |a| a), b.map_or(&nothing, |b| b))))
            }
        });
        HeapState { contents, unpublished }
    }

    fn is_new_list(&self, object: ObjectId) -> bool {
        let object = &self.objects[object];
        object.initial == Initial::Made(None) && object.kind == Kind::List
    }

    fn join_contents(&mut self, a: &Contents<'a>, b: &Contents<'a>) -> Contents<'a> {
        let mut joined = Contents {
            fields: Vec::with_capacity(a.fields.len().max(b.fields.len())),
            changed: [&a.changed[..], &b.changed].concat(),
            added: self.union(a.added, b.added),
            length: a.length.filter(|_| a.length == b.length),
            has_intake: a.has_intake && b.has_intake,
            generation: a.generation.min(b.generation),
        };
        joined.changed.sort_unstable();
        joined.changed.dedup();
        let (mut left, mut right) = (a.fields.iter().peekable(), b.fields.iter().peekable());
        while let Some(key) = [left.peek(), right.peek()].into_iter().flatten().map(|field| field.0).min() {
            let field = match (left.next_if(|it| it.0 == key), right.next_if(|it| it.0 == key)) {
                (Some((_, a)), Some((_, b))) if a == b => a.clone(),
                (Some((_, a)), Some((_, b))) => {
                    let mut value = a.value.clone().with(a.value.known.join(b.value.known));
                    value.include(&b.value);
                    let value = self.with_one_node(value);
                    Field { value, replaces: a.replaces && b.replaces, epoch: a.epoch.min(b.epoch) }
                }
                (only, other) => Field { replaces: false, ..only.or(other).expect("the key is on a side").1.clone() },
            };
            joined.fields.push((key, field));
        }
        joined
    }

    /// Unlike [`Self::compact`], this does not look at any object, so it holds in every state.
    pub(super) fn with_one_node(&mut self, value: Value<'a>) -> Value<'a> {
        let (objects, data) = value.parts().split_at(value.objects().count());
        if data.len() <= MAX_PARTS_IN_VALUE {
            return value;
        }
        let mut fewer = Value::from(self.node_of(&data.iter().copied().collect()));
        fewer.extend(objects.iter().copied());
        fewer.with(value.known)
    }

    /// What has become different since an earlier state.
    pub(in crate::risk) fn slots_changed_since(&self, earlier: &HeapState<'a>) -> Vec<(ObjectId, Slot)> {
        let (mut slots, nothing) = (Vec::new(), Contents::default());
        earlier.contents.differences(&self.state.contents, |object, before, now| {
            let (before, now) = (before.map_or(&nothing, |it| it), now.map_or(&nothing, |it| it));
            let is_new =
                |(key, field): &&(Key, Field<'a>)| before.field(*key).is_none_or(|old| old.value != field.value);
            let fields = now.fields.iter().filter(is_new).map(|field| Slot::Field(field.0));
            let length = (before.length.is_some() && before.length != now.length).then_some(Slot::Length);
            let added = (before.added != now.added).then_some(Slot::Added);
            slots.extend(fields.chain(length).chain(added).map(|slot| (ObjectId(object), slot)));
        });
        slots
    }

    /// What the function itself has written under a key.
    pub(in crate::risk) fn written(&self, object: ObjectId, key: Key) -> Value<'a> {
        self.state.written(object, key)
    }

    pub(in crate::risk) fn added(&self, object: ObjectId) -> Option<Change> {
        self.contents(object)?.added
    }

    /// Each field of an input's, at any depth, that the function has written, and whether it was replaced.
    pub(in crate::risk) fn written_fields(&self, input: ObjectId) -> Vec<(ObjectId, Key, &Value<'a>, bool)> {
        let (mut found, mut pending) = (Vec::new(), vec![input]);
        while let Some(object) = pending.pop() {
            let Some(contents) = self.contents(object) else { continue };
            let is_one = !self.objects[object].is_many;
            found.extend(contents.fields.iter().map(|(key, it)| (object, *key, &it.value, it.replaces && is_one)));
            let is_kept = |&child: &ObjectId| {
                let Object { parent, depth, .. } = self.objects[child];
                (depth as usize) < MAX_ALIAS_DEPTH && parent.is_some_and(|(_, key)| !contents.replaces(key))
            };
            pending.extend(contents.changed.iter().copied().filter(is_kept));
        }
        found
    }

    /// The inputs and cells that the function has written to.
    pub(in crate::risk) fn written_outer_roots(&self) -> Vec<ObjectId> {
        self.roots.values().copied().filter(|&root| self.is_outer(root) && self.contents(root).is_some()).collect()
    }

    /// The inputs that the function has used.
    pub(in crate::risk) fn inputs(&self) -> Vec<(Input, ObjectId)> {
        let input = |(root, &object): (&Root, &ObjectId)| match *root {
            Root::Outer(Base::Input(input)) => Some((input, object)),
            _ => None,
        };
        let mut inputs: Vec<_> = self.roots.iter().filter_map(input).collect();
        inputs.sort_unstable();
        inputs
    }
}
