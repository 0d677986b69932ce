//! Keys, positions in lists, and iteration.

use smallvec::SmallVec;

use super::Interpreter;
use super::memory::Write;
use crate::risk::domain::*;
use crate::risk::limits::MAX_FIELDS;

impl<'a> Interpreter<'a, '_> {
    /// The one list that the value is, with its length, if both are certain.
    fn exact_list(&self, list: &Value<'a>) -> Option<(NodeId, u32)> {
        let node = list.only_node()?;
        Some((node, self.object(node)?.length?))
    }

    pub(super) fn is_list(&self, value: &Value<'a>) -> bool {
        value.nodes().any(|node| self.nodes[node].kind == Kind::List)
    }

    /// A negative index counts from the end.
    pub(super) fn key(&self, object: &Value<'a>, key: Known<'a>) -> Key {
        match key {
            Known::Text(text) => {
                text.parse().ok().filter(|_| self.is_list(object)).map_or_else(|| Key::name(text), Key::index)
            }
            Known::Integer(index) => {
                let end = self.exact_list(object).filter(|_| index < 0).map_or(0, |(_, length)| i64::from(length));
                u32::try_from(index + end).map_or(Key::ANY, Key::index)
            }
            _ => Key::ANY,
        }
    }

    pub(super) fn write_element(&mut self, object: &Value<'a>, key: &Value<'a>, value: &Value<'a>, how: Write) {
        self.write(object, self.key(object, key.known), value, how);
        let keys = self.data_in(key);
        self.write(object, Key::KEYS, &keys, Write::Add);
    }

    pub(super) fn push(&mut self, list: &Value<'a>, value: &Value<'a>) {
        match self.exact_list(list) {
            Some((_, length)) => self.write(list, Key::index(length), value, Write::Replace),
            None => self.push_any_number(list, value),
        }
    }

    /// The elements that were there keep their places.
    pub(super) fn push_any_number(&mut self, list: &Value<'a>, value: &Value<'a>) {
        for node in list.nodes().collect::<SmallVec<[NodeId; 2]>>() {
            self.forget_length(node);
            if !value.is_empty() {
                self.add_to_slot(node, Key::ANY, value);
            }
        }
    }

    pub(super) fn forget_length(&mut self, node: NodeId) {
        if let Some(length) = self.object(node).and_then(|object| object.length) {
            let object = self.object_mut(node);
            object.length = None;
            if object.get(Key::ANY).is_none() {
                (0..length).take(MAX_FIELDS / 2).for_each(|index| _ = object.slot(Key::index(index)));
            }
        }
    }

    /// Adds the elements of `items` at the end, each in its own place if that is known.
    pub(super) fn push_all(&mut self, list: &Value<'a>, items: &Value<'a>) {
        match self.exact_list(items).filter(|&(_, length)| items.atoms().len() == 1 && (length as usize) < MAX_FIELDS) {
            Some((_, length)) => (0..length).for_each(|index| {
                let item = self.read(items, Key::index(index));
                self.push(list, &item);
            }),
            None => {
                let item = self.iterate(items);
                self.push_any_number(list, &item);
            }
        }
    }

    pub(super) fn insert(&mut self, list: &Value<'a>, key: Key, value: &Value<'a>) {
        match (self.exact_list(list), key.as_index()) {
            (Some((node, length)), Some(index)) => {
                self.shift(node, index.min(length), 1);
                self.write(list, Key::index(index.min(length)), value, Write::Replace);
            }
            _ => {
                self.reorder(list);
                self.write(list, Key::ANY, value, Write::Add);
            }
        }
    }

    pub(super) fn remove(&mut self, object: &Value<'a>, key: Key) {
        match (self.exact_list(object), key.as_index()) {
            (Some((node, length)), Some(index)) if index < length => {
                self.object_mut(node).fields.retain(|field| field.0 != key);
                self.shift(node, index + 1, -1);
            }
            _ if self.is_list(object) => self.reorder(object),
            _ if key.is_name() => self.write(object, key, &Value::default(), Write::Replace),
            _ => {}
        }
    }

    pub(super) fn clear(&mut self, object: &Value<'a>) {
        if let Some(node) =
            object.only_node().filter(|&node| !self.nodes[node].is_many() && self.object(node).is_some())
        {
            let length = (self.nodes[node].kind == Kind::List).then_some(0);
            *self.object_mut(node) = Object { fields: Vec::new(), length };
        }
    }

    fn shift(&mut self, node: NodeId, from: u32, by: i32) {
        let object = self.object_mut(node);
        object.length = object.length.map(|length| length.saturating_add_signed(by));
        for (key, _) in &mut object.fields {
            *key = key
                .as_index()
                .filter(|&index| index >= from)
                .map_or(*key, |index| Key::index(index.saturating_add_signed(by)));
        }
    }

    /// From here on, any element may be at any index.
    pub(super) fn reorder(&mut self, list: &Value<'a>) {
        for node in list.nodes().filter(|&node| self.object(node).is_some()).collect::<SmallVec<[NodeId; 2]>>() {
            let (object, mut all) = (self.object_mut(node), Value::default());
            object.length = None;
            object.fields.extract_if(.., |field| field.0.as_index().is_some()).for_each(|field| all.add(&field.1));
            self.add_to_slot(node, Key::ANY, &all);
        }
    }

    /// Some of the elements, in a new object that more can be added to.
    pub(super) fn slice(&mut self, whole: &Value<'a>) -> Value<'a> {
        let is_described = whole.nodes().any(|node| self.object(node).is_some());
        let parts = is_described.then(|| [Key::ANY, Key::KEYS].map(|key| (key, self.read(whole, key))));
        let data = if is_described { self.own_data(whole) } else { self.data_in(whole) };
        let mut slice = self.allocate(0, Kind::Unknown);
        parts.iter().flatten().for_each(|(key, part)| self.write(&slice, *key, part, Write::Add));
        slice.add(&data);
        slice
    }

    /// The elements after the first few, each in its own place if that is known.
    pub(super) fn rest(&mut self, list: &Value<'a>, skipped: u32) -> Value<'a> {
        let exact =
            self.exact_list(list).filter(|&(_, length)| list.atoms().len() == 1 && (length as usize) < MAX_FIELDS);
        let Some((_, length)) = exact else { return self.slice(list) };
        let items: Vec<Value<'a>> = (skipped..length).map(|index| self.read(list, Key::index(index))).collect();
        let rest = self.allocate(0, Kind::List);
        items.iter().for_each(|item| self.push(&rest, item));
        rest
    }

    /// Puts a list of pairs in a map.
    pub(super) fn add_entries(&mut self, map: &Value<'a>, pairs: &Value<'a>) {
        let pair = self.read(pairs, Key::ANY);
        let [key, value] = [0, 1].map(|index| self.read(&pair, Key::index(index)));
        self.write_element(map, &key, &value, Write::Add);
    }

    /// Any one of the things that a loop over the value gives.
    pub(super) fn iterate(&mut self, collection: &Value<'a>) -> Value<'a> {
        let is_map = |atom: &Atom| atom.node().is_some_and(|node| self.nodes[node].kind == Kind::Map);
        let maps: Value<'a> = collection.atoms().iter().copied().filter(is_map).collect();
        let others: Value<'a> = collection.atoms().iter().copied().filter(|atom| !is_map(atom)).collect();
        let mut items = self.read(&others, Key::ANY);
        let is_partly_live = |atom: &Atom| atom.node().is_some_and(|node| self.nodes[node].liveness == Liveness::Part);
        let maybe_maps: Value<'a> = others.atoms().iter().copied().filter(is_partly_live).collect();
        items.extend(self.read(&maybe_maps, Key::KEYS).atoms().iter().copied().filter(Atom::is_live));
        if maps.is_empty() {
            return items;
        }
        let keys = self.read(&maps, Key::KEYS);
        if self.code.rules.loops_over_keys(self.code.program.files[self.function.file].family) {
            items.add(&keys);
        } else {
            let (entry, values) = (self.allocate(super::calls::ENTRY, Kind::List), self.read(&maps, Key::ANY));
            [keys, values].iter().for_each(|part| self.push(&entry, part));
            items.add(&entry);
        }
        items
    }
}
