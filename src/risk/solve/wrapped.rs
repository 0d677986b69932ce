//! What outside code makes of an object that only holds tainted data in a field.
//!
//! The result may be text with the data in it, as a serializer's is. Or it may be an object, as a copy, a
//! validated form or a model is: then the data is still under its own name, perhaps further down. So the
//! result counts as tainted where it is used as it is, and of its fields only those of that name do.

use smallvec::SmallVec;

use super::*;
use crate::risk::limits::MAX_WRAPPED_NAMES;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Wrapped {
    /// The fields that the data lay under, without the positions in lists.
    pub names: PathId,
    /// Another field has been read since. That may hold the data, and is not the data.
    pub is_buried: bool,
}

impl Solver<'_, '_> {
    pub(super) fn wrapping(&self, data: Data) -> Option<Wrapped> {
        self.solution.shapes[data.shape].wrapped
    }

    pub(super) fn is_buried(&self, data: Data) -> bool {
        self.wrapping(data).is_some_and(|wrapped| wrapped.is_buried)
    }

    pub(super) fn with_wrapping(&mut self, data: Data, wrapped: Option<Wrapped>) -> Data {
        let shape = self.solution.shapes[data.shape];
        if shape.wrapped == wrapped { data } else { Data { shape: self.shape(Shape { wrapped, ..shape }), ..data } }
    }

    fn wrapped_under(&mut self, names: &[Key], is_buried: bool) -> Option<Wrapped> {
        let paths = &mut self.solution.paths;
        let names = names.iter().rev().fold(PathId::WHOLE, |rest, &name| paths.under(name, rest));
        (names != PathId::WHOLE).then_some(Wrapped { names, is_buried })
    }

    /// What [`Extent::Opaque`] makes of data that a value holds.
    pub(super) fn wrap(&mut self, data: Data) -> Data {
        let (paths, inner) = (&self.solution.paths, self.wrapping(data).map_or(PathId::WHOLE, |it| it.names));
        let names = paths.keys(data.path).filter(|key| key.is_name()).chain(paths.keys(inner));
        let names: SmallVec<[Key; 2]> = names.take(MAX_WRAPPED_NAMES).collect();
        let wrapped = self.wrapped_under(&names, self.is_buried(data));
        self.with_wrapping(Data { path: PathId::WHOLE, ..data }, wrapped)
    }

    /// What a read gives of a value that counts as tainted itself.
    pub(super) fn unwrap(&mut self, key: Key, data: Data) -> Data {
        let Some(wrapped) = self.wrapping(data) else { return data };
        let names: SmallVec<[Key; 2]> = self.solution.paths.keys(wrapped.names).collect();
        let wrapped = match names.iter().position(|&name| name == key) {
            Some(found) => self.wrapped_under(&names[found + 1..], false),
            None if key.is_name() => Some(Wrapped { is_buried: true, ..wrapped }),
            None => Some(Wrapped { is_buried: wrapped.is_buried && key != Key::ANY, ..wrapped }),
        };
        self.with_wrapping(data, wrapped)
    }

    /// The same data, where the value is known to be an object with the fields that were handed over.
    pub(super) fn as_held(&mut self, data: Data) -> Data {
        match self.wrapping(data).filter(|_| data.path == PathId::WHOLE) {
            Some(wrapped) => self.with_wrapping(Data { path: wrapped.names, ..data }, None),
            None => data,
        }
    }
}
