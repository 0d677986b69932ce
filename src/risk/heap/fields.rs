//! Reads and writes the fields of objects.

use smallvec::SmallVec;

use super::snapshots::View;
use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Write {
    /// Replaces what was there, where the object and the key are certain.
    Replace,
    Add,
}

impl<'a> Heap<'a> {
    pub(in crate::risk) fn read(&mut self, from: &Value<'a>, key: Key) -> Value<'a> {
        let mut found = None;
        for &part in from.parts() {
            let value = match part.origin {
                Origin::Node(node) => {
                    Part { origin: Origin::Node(self.graph.after(node, Step::Load(key))), ..part }.into()
                }
                Origin::Object(object) => {
                    let value = self.read_object(object, key, part.trail);
                    self.marked(value, part.marks)
                }
            };
            value.join_into(&mut found);
        }
        self.compact(found.unwrap_or_default())
    }

    pub(in crate::risk) fn read_path(&mut self, from: &Value<'a>, keys: &[Key]) -> Value<'a> {
        keys.iter().fold(from.clone(), |value, &key| self.read(&value, key))
    }

    /// A closure's variables are where they are declared.
    fn holder_of(&mut self, object: ObjectId, key: Key) -> ObjectId {
        key.as_capture().filter(|_| self.objects[object].captures.is_some()).map_or(object, |it| self.scope_of(it))
    }

    /// `trail` is how the data that the object started with got here.
    pub(super) fn read_object(&mut self, object: ObjectId, key: Key, trail: Option<TrailId>) -> Value<'a> {
        let object = self.holder_of(object, key);
        let contents = self.contents(object).cloned();
        let mut value = Value::default();
        if let Some(field) = contents.as_ref().and_then(|it| it.field(key)).filter(|field| field.replaces) {
            value = field.value.clone();
            if field.epoch != self.epoch {
                value.known = Known::Nothing;
                // A write to shared state does not hide what other code may have written since.
                if matches!(self.objects[object].root, Root::Outer(Base::Shared(_))) {
                    let child = self.child(object, key, 0);
                    value.include(&self.initial(child).into());
                }
            }
            return value;
        }
        let child = self.child(object, key, contents.as_ref().map_or(0, |it| it.generation));
        value.insert(Part { trail, ..Origin::Object(child).into() });
        if let Some(contents) = &contents {
            let wildcards = [Key::ANY, Key::ELEMENT].into_iter().filter(|wildcard| wildcard.overlaps(key));
            if key.is_wildcard() {
                contents.fields.iter().filter(|it| it.0.overlaps(key)).for_each(|it| value.include(&it.1.value));
            } else {
                wildcards.chain([key]).filter_map(|it| contents.field(it)).for_each(|it| value.include(&it.value));
            }
            for &other in contents.changed.iter().filter(|&&other| other != child) {
                if self.objects[other].parent.is_some_and(|(_, under)| under.overlaps(key)) {
                    value.include(&self.snapshot(other, View::Changes).into());
                }
            }
        }
        if let Some(Change { node, keys }) =
            self.inherited(object).filter(|it| it.keys.all.meets(KeyMask::read_by(key)))
        {
            // The child has what was changed in place, where a later write can replace it.
            let loaded = self.graph.after(node, Step::Load(key));
            let is_in_place = keys.in_place.meets(KeyMask::read_by(key));
            value.include(
                &Some(if is_in_place { self.graph.after(loaded, Step::Derive(Extent::Own)) } else { loaded }).into(),
            );
        }
        value
    }

    fn child(&mut self, parent: ObjectId, key: Key, generation: u32) -> ObjectId {
        let child = *self.children.entry((parent, key, generation)).or_insert_with(|| {
            let Object { root, depth, is_many, .. } = self.objects[parent];
            let is_many = is_many || key.is_wildcard();
            self.objects.push(Object { parent: Some((parent, key)), depth: depth + 1, is_many, ..Object::new(root, 0) })
        });
        if generation > 0 {
            self.objects[child].initial = Initial::Made(None);
        }
        if !self.objects[parent].originals.is_empty() && self.objects[child].aliases.is_empty() {
            let originals: Value<'a> =
                self.objects[parent].originals.iter().map(|&it| Origin::Object(it).into()).collect();
            let held = self.read(&originals, key);
            self.objects[child].aliases = held.objects().map(|it| (it, self.contents(it).cloned())).collect();
        }
        child
    }

    /// Whether a read under the key gives just what this function wrote there.
    pub(in crate::risk) fn is_replaced(&self, object: ObjectId, key: Key) -> bool {
        self.contents(object).is_some_and(|contents| contents.replaces(key))
    }

    /// Whether a write that replaces would have any effect besides its own value.
    pub(in crate::risk) fn may_hold_data(&mut self, object: ObjectId, key: Key) -> bool {
        let is_written = |contents: &Rc<Contents<'a>>| {
            let keys = [key, Key::ANY, Key::ELEMENT].into_iter().filter(|it| it.overlaps(key));
            contents.added.is_some()
                || !contents.changed.is_empty()
                || keys.into_iter().any(|it| contents.field(it).is_some())
        };
        let Object { root, parent, initial, ref aliases, captures, .. } = self.objects[object];
        !matches!(root, Root::Site(..))
            || parent.is_some()
            || initial != Initial::Made(None)
            || !aliases.is_empty()
            || captures.is_some()
            || self.contents(object).is_some_and(is_written)
    }

    pub(in crate::risk) fn write(&mut self, to: &Value<'a>, key: Key, value: &Value<'a>, how: Write) {
        let how = if self.definite_object(to).is_some() && !key.accumulates() { how } else { Write::Add };
        for object in to.objects() {
            let object = self.holder_of(object, key);
            self.write_object(object, key, value, how);
        }
    }

    pub(super) fn write_object(&mut self, object: ObjectId, key: Key, value: &Value<'a>, how: Write) {
        let length = self.contents(object).and_then(|contents| contents.length);
        let new_length = match key.as_index() {
            Some(index) if how == Write::Replace => length.map(|length| length.max(index + 1)),
            Some(_) => None,
            None => length.filter(|_| !key.is_wildcard()),
        };
        if new_length != length {
            self.contents_mut(object).length = new_length;
        }
        if value.is_empty() && (how == Write::Add || !self.may_hold_data(object, key)) {
            return;
        }
        value.objects().for_each(|held| self.note_holder(held, object));
        if how == Write::Replace {
            // Code that is not analysed may change what an object holds, so no constant survives in one.
            let known = if matches!(value.known, Known::Function(_)) { value.known } else { Known::Nothing };
            let field = Field { value: value.clone().with(known), replaces: true, epoch: self.epoch };
            *self.contents_mut(object).field_mut(key) = field;
        } else {
            let hit = |(other, field): &(Key, Field<'a>)| (field.replaces && key.overlaps(*other)).then_some(*other);
            let fields = self.contents(object).filter(|_| key.is_wildcard()).into_iter().flat_map(|it| &it.fields);
            let keys: SmallVec<[Key; 4]> = fields.filter_map(hit).chain([key]).collect();
            keys.into_iter().for_each(|key| self.add_to_field(object, key, value));
        }
        self.propagate_change(object);
    }

    pub(super) fn note_holder(&mut self, held: ObjectId, holder: ObjectId) {
        let holders = &mut self.objects[held].holders;
        holders.extend((holders.last() != Some(&holder)).then_some(holder));
    }

    pub(super) fn add_to_field(&mut self, object: ObjectId, key: Key, value: &Value<'a>) {
        let mut all = self.written(object, key).with(Known::Nothing);
        all.include(value);
        let all = self.compact(all);
        self.contents_mut(object).field_mut(key).value = all;
    }

    /// Gives `to` the fields of `from`, under the same keys.
    pub(in crate::risk) fn merge(&mut self, to: &Value<'a>, from: &Value<'a>) {
        if self.has_kind(from, Kind::List) && self.has_kind(to, Kind::Map) {
            self.add_entries(to, from);
        }
        self.copy_fields(to, from, Step::Spread);
    }

    /// A new place that holds a shallow copy of a value.
    pub(in crate::risk) fn copy(&mut self, value: &Value<'a>, kind: Kind) -> Value<'a> {
        let copy = Value::from(self.allocate(kind, None));
        self.copy_fields(&copy, value, Step::Copy);
        copy
    }

    /// Makes a place hold another value, for every pointer to it.
    pub(in crate::risk) fn overwrite(&mut self, place: &Value<'a>, value: &Value<'a>) {
        // The new value may have been computed from the old one.
        let value = self.copy(value, Kind::Unknown);
        self.clear(place);
        self.copy_fields(place, &value, Step::Copy);
    }

    /// What is written by name is copied by name, so that it keeps its aliases. The rest takes `step`.
    fn copy_fields(&mut self, to: &Value<'a>, from: &Value<'a>, step: Step) {
        let how = if from.parts().len() == 1 { Write::Replace } else { Write::Add };
        let (mut rest, mut fields) = (None, Vec::new());
        for &part in from.parts() {
            let node = match part.origin {
                Origin::Node(node) => Some(node),
                Origin::Object(object) => self.snapshot(object, View::Unlisted),
            };
            if let Some(node) = node.filter(|_| self.policy.follows(part.marks)) {
                self.graph.feed(Feed { node, marks: part.marks, trail: part.trail }, step, &mut rest);
            }
            let listed = part.object().and_then(|it| self.contents(it)).into_iter().flat_map(|it| &it.fields);
            fields.extend(listed.filter(|it| !it.0.is_hidden()).map(|(key, it)| (*key, it.clone(), part.marks)));
        }
        for object in to.objects() {
            let originals = from.objects().filter(|&original| original < object);
            self.objects[object].originals.extend(originals);
            if let Some(node) = rest {
                self.absorb(object, Change { node, keys: ChangedKeys { all: KeyMask::ALL, in_place: KeyMask::NONE } });
            }
        }
        // Wildcards come last in the list, and must not be added to what replaces them.
        for (key, field, marks) in fields.into_iter().rev() {
            let value = self.marked(field.value, marks);
            self.write(to, key, &value, if field.replaces { how } else { Write::Add });
        }
    }

    pub(in crate::risk) fn clear(&mut self, value: &Value<'a>) {
        let Some(object) = self.definite_object(value) else { return };
        let (length, generation) = ((self.objects[object].kind == Kind::List).then_some(0), self.site.0.0 + 1);
        *self.contents_mut(object) = Contents { length, generation, ..Contents::default() };
        self.propagate_change(object);
    }
}
