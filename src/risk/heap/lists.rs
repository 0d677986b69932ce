//! Keys, positions in lists, and iteration.

use super::*;
use crate::risk::limits::MAX_LIST_POSITIONS;

impl<'a> Heap<'a> {
    /// The one list that the value is, with its length, if both are certain.
    fn exact_list(&self, list: &Value<'a>) -> Option<(ObjectId, u32)> {
        let object = list.only_object()?;
        Some((object, self.contents(object)?.length?))
    }

    /// The same where the value is nothing else, and short enough to copy by position.
    fn short_length(&self, list: &Value<'a>) -> Option<u32> {
        self.exact_list(list).map(|it| it.1).filter(|&length| list.parts().len() == 1 && length < MAX_LIST_POSITIONS)
    }

    pub(in crate::risk) fn is_list(&self, value: &Value<'a>) -> bool {
        self.has_kind(value, Kind::List)
    }

    pub(in crate::risk) fn new_list(&mut self) -> Value<'a> {
        self.allocate(Kind::List, None).into()
    }

    /// A negative index counts from the end.
    pub(in crate::risk) fn key(&self, object: &Value<'a>, key: Known<'a>) -> Key {
        match key {
            Known::Text(text) => {
                text.parse().ok().filter(|_| self.is_list(object)).map_or_else(|| Key::name(text), Key::index)
            }
            Known::Integer(index) => {
                let end = self.exact_list(object).filter(|_| index < 0).map_or(0, |(_, length)| i64::from(length));
                u32::try_from(index + end).map_or(Key::ELEMENT, Key::index)
            }
            _ if self.is_list(object) => Key::ELEMENT,
            _ => Key::ANY,
        }
    }

    pub(in crate::risk) fn write_element(&mut self, to: &Value<'a>, key: &Value<'a>, value: &Value<'a>, how: Write) {
        self.write(to, self.key(to, key.known), value, how);
        if !key.known.is_constant() {
            let keys = self.derived(key, Extent::Opaque);
            self.write(to, Key::KEYS, &keys, Write::Add);
        }
    }

    pub(in crate::risk) fn push(&mut self, list: &Value<'a>, value: &Value<'a>) {
        match self.exact_list(list).filter(|&(_, length)| length < MAX_LIST_POSITIONS) {
            Some((_, length)) => self.write(list, Key::index(length), value, Write::Replace),
            None => self.push_any_number(list, value, Key::ELEMENT),
        }
    }

    /// The elements that were there keep their places.
    pub(in crate::risk) fn push_any_number(&mut self, list: &Value<'a>, value: &Value<'a>, wildcard: Key) {
        for object in list.objects() {
            self.forget_length(object);
            if !value.is_empty() {
                value.objects().for_each(|held| self.note_holder(held, object));
                self.add_to_field(object, wildcard, value);
                self.propagate_change(object);
            }
        }
    }

    pub(in crate::risk) fn forget_length(&mut self, object: ObjectId) {
        let Some(length) = self.contents(object).and_then(|contents| contents.length) else { return };
        let contents = self.contents_mut(object);
        contents.length = None;
        for key in (0..length.min(MAX_LIST_POSITIONS)).map(Key::index) {
            if contents.field(key).is_none() && contents.added.is_none() && contents.changed.is_empty() {
                contents.field_mut(key).replaces = true;
            }
        }
    }

    /// Adds the elements of `items` at the end, each in its own place if that is known.
    pub(in crate::risk) fn push_all(&mut self, list: &Value<'a>, items: &Value<'a>) {
        match self.short_length(items) {
            Some(length) => self.push_range(list, items, 0..length),
            None => {
                let item = self.read(items, Key::ELEMENT);
                self.push_any_number(list, &item, Key::ELEMENT);
            }
        }
    }

    fn push_range(&mut self, list: &Value<'a>, items: &Value<'a>, range: std::ops::Range<u32>) {
        let items: Vec<Value<'a>> = range.map(|index| self.read(items, Key::index(index))).collect();
        items.iter().for_each(|item| self.push(list, item));
    }

    pub(in crate::risk) fn insert(&mut self, list: &Value<'a>, key: Key, value: &Value<'a>) {
        match (self.exact_list(list), key.as_index()) {
            (Some((object, length)), Some(index)) => {
                self.shift(object, index.min(length), 1);
                self.write(list, Key::index(index.min(length)), value, Write::Replace);
            }
            _ => {
                self.reorder(list);
                self.write(list, Key::ELEMENT, value, Write::Add);
            }
        }
    }

    pub(in crate::risk) fn remove(&mut self, from: &Value<'a>, key: Key) {
        match (self.exact_list(from), key.as_index()) {
            (Some((object, length)), Some(index)) if index < length => {
                self.contents_mut(object).fields.retain(|field| field.0 != key);
                self.shift(object, index + 1, -1);
            }
            _ if self.is_list(from) || key.as_index().is_some() => self.reorder(from),
            _ if key.is_name() => self.write(from, key, &Value::default(), Write::Replace),
            _ => {}
        }
    }

    fn shift(&mut self, object: ObjectId, from: u32, by: i32) {
        let contents = self.contents_mut(object);
        contents.length = contents.length.map(|length| length.saturating_add_signed(by));
        for (key, _) in &mut contents.fields {
            let moved = key.as_index().filter(|&index| index >= from);
            *key = moved.map_or(*key, |index| Key::index(index.saturating_add_signed(by)));
        }
    }

    /// From here on, any element may be at any index.
    pub(in crate::risk) fn reorder(&mut self, list: &Value<'a>) {
        for object in list.objects() {
            let all = self.read_object(object, Key::ELEMENT, None);
            let contents = self.contents_mut(object);
            contents.length = None;
            contents.fields.retain(|field| field.0.as_index().is_none());
            let is_own =
                |part: &&Part| part.object().is_some_and(|it| self.objects[it].parent == Some((object, Key::ELEMENT)));
            let mut moved: Value<'a> = all.parts().iter().filter(|part| !is_own(part)).copied().collect();
            let own = all.parts().iter().filter(is_own).copied().collect();
            moved.include(&self.node_of(&own).into());
            self.push_any_number(&object.into(), &moved, Key::ELEMENT);
        }
    }

    /// Some of the elements or characters, in a new object that more can be added to.
    pub(in crate::risk) fn slice(&mut self, whole: &Value<'a>) -> Value<'a> {
        let mut own = None;
        self.derive(whole, Extent::Own, &mut own);
        let slice = Value::from(self.allocate(Kind::Unknown, own));
        for key in [Key::ELEMENT, Key::KEYS] {
            let part = self.read(whole, key);
            self.write(&slice, key, &part, Write::Add);
        }
        slice
    }

    /// The elements after the first few, each in its own place if that is known.
    pub(in crate::risk) fn rest(&mut self, list: &Value<'a>, skipped: u32) -> Value<'a> {
        let Some(length) = self.short_length(list) else { return self.slice(list) };
        let rest = self.new_list();
        self.push_range(&rest, list, skipped..length);
        rest
    }

    /// Puts a list of pairs in a map.
    pub(super) fn add_entries(&mut self, map: &Value<'a>, pairs: &Value<'a>) {
        let pair = self.read(pairs, Key::ANY);
        let [key, value] = [0, 1].map(|index| self.read(&pair, Key::index(index)));
        self.write_element(map, &key, &value, Write::Add);
    }

    /// Any one of the things that a loop over the value gives.
    pub(in crate::risk) fn iterate(&mut self, collection: &Value<'a>, loops_over_keys: bool) -> Value<'a> {
        let of_kind = |is_wanted: &dyn Fn(Kind) -> bool| -> Value<'a> {
            let kind = |part: &Part| part.object().map_or(Kind::Unknown, |it| self.objects[it].kind);
            collection.parts().iter().copied().filter(|part| is_wanted(kind(part))).collect()
        };
        let [maps, others, unknown] = [
            of_kind(&|kind| kind == Kind::Map),
            of_kind(&|kind| kind != Kind::Map),
            of_kind(&|kind| kind == Kind::Unknown),
        ];
        let mut items = self.read(&others, if loops_over_keys { Key::ELEMENT } else { Key::ANY }).with(Known::Nothing);
        let maybe_keys = self.read(&unknown, Key::KEYS);
        items.include(&self.node_of(&maybe_keys).into());
        if maps.is_empty() {
            return items;
        }
        let keys = self.read(&maps, Key::KEYS);
        if loops_over_keys {
            items.include(&keys);
        } else {
            let (entry, values) = (self.new_list(), self.read(&maps, Key::ANY));
            [keys, values].iter().for_each(|part| self.push(&entry, part));
            items.include(&entry);
        }
        items
    }
}
