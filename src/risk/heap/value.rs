//! What an expression may hold.

use smallvec::SmallVec;

use super::ObjectId;
use crate::risk::graph::{Known, NodeId, TrailId};
use crate::risk::marks::Marks;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::risk) enum Origin {
    /// An object as it is whenever the value is used.
    Object(ObjectId),
    /// Data that no write can change.
    Node(NodeId),
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) struct Part {
    pub origin: Origin,
    /// Those gained since the origin.
    pub marks: Marks,
    pub trail: Option<TrailId>,
}

impl Part {
    pub(in crate::risk) fn object(&self) -> Option<ObjectId> {
        if let Origin::Object(object) = self.origin { Some(object) } else { None }
    }

    fn key(&self) -> (Origin, Marks) {
        (self.origin, self.marks)
    }
}

/// One witness is as good as another.
impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl From<Origin> for Part {
    fn from(origin: Origin) -> Self {
        Self { origin, marks: Marks::NONE, trail: None }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(in crate::risk) struct Value<'a> {
    /// Sorted, without repeats.
    parts: SmallVec<[Part; 1]>,
    pub known: Known<'a>,
}

impl Clone for Value<'_> {
    /// A derived one would clone the parts one by one.
    #[inline]
    fn clone(&self) -> Self {
        Self { parts: SmallVec::from_slice(&self.parts), known: self.known }
    }
}

impl<'a> Value<'a> {
    pub(in crate::risk) fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub(in crate::risk) fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub(in crate::risk) fn objects(&self) -> impl Iterator<Item = ObjectId> + '_ {
        self.parts.iter().map_while(Part::object)
    }

    /// The one object that it must be, if it is any.
    pub(in crate::risk) fn only_object(&self) -> Option<ObjectId> {
        let mut objects = self.objects();
        objects.next().filter(|&first| objects.all(|other| other == first))
    }

    pub(in crate::risk) fn insert(&mut self, part: Part) {
        if let Err(index) = self.parts.binary_search_by_key(&part.key(), Part::key) {
            self.parts.insert(index, part);
        }
    }

    /// Adds the parts of another, and keeps what is known.
    pub(in crate::risk) fn include(&mut self, other: &Self) {
        self.extend(other.parts.iter().copied());
    }

    /// Makes `all` either what it was or this value.
    pub(in crate::risk) fn join_into(self, all: &mut Option<Self>) {
        match all {
            Some(all) => {
                all.known = all.known.join(self.known);
                all.include(&self);
            }
            None => *all = Some(self),
        }
    }

    pub(in crate::risk) fn with(self, known: Known<'a>) -> Self {
        Self { known, ..self }
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = (Origin, &mut Option<TrailId>)> {
        self.parts.iter_mut().map(|part| (part.origin, &mut part.trail))
    }
}

impl<'a> From<Known<'a>> for Value<'a> {
    fn from(known: Known<'a>) -> Self {
        Self { parts: SmallVec::new(), known }
    }
}

impl From<Part> for Value<'_> {
    fn from(part: Part) -> Self {
        Self { parts: SmallVec::from_buf([part]), known: Known::Nothing }
    }
}

impl From<ObjectId> for Value<'_> {
    fn from(object: ObjectId) -> Self {
        Part::from(Origin::Object(object)).into()
    }
}

impl From<Option<NodeId>> for Value<'_> {
    fn from(node: Option<NodeId>) -> Self {
        node.map(|node| Part::from(Origin::Node(node)).into()).unwrap_or_default()
    }
}

impl Extend<Part> for Value<'_> {
    fn extend<Parts: IntoIterator<Item = Part>>(&mut self, parts: Parts) {
        parts.into_iter().for_each(|part| self.insert(part));
    }
}

impl FromIterator<Part> for Value<'_> {
    fn from_iter<Parts: IntoIterator<Item = Part>>(parts: Parts) -> Self {
        let mut value = Self::default();
        value.extend(parts);
        value
    }
}
