//! Objects, and what is true of them at one point in a function.

use std::rc::Rc;

use super::persistent::Persistent;
use super::{Base, Key, Liveness, NodeId, Path, TraceId, Value};
use crate::ir::{Shape, ValueId};
use crate::risk::marks::Marks;

/// An object's identity. Each key that has not been written leads to a node of its own.
pub(in crate::risk) struct Node {
    pub base: Base,
    pub path: Path,
    pub parent: Option<NodeId>,
    pub kind: Kind,
    pub liveness: Liveness,
    /// The trace of its data as it is before the function runs.
    pub start: Option<TraceId>,
}

impl Node {
    /// Whether it stands for several objects, so that a write to one leaves the others as they were.
    pub(in crate::risk) fn is_many(&self) -> bool {
        self.path.contains(&Key::ANY)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Kind {
    Unknown,
    List,
    Map,
    Generator,
    /// A place that pointers share, which holds no object: what is in it is its own data.
    Scalar,
}

impl From<Shape> for Kind {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::List => Self::List,
            Shape::Map => Self::Map,
            Shape::Object | Shape::Set => Self::Unknown,
        }
    }
}

/// What has been written to an object.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::risk) struct Object<'a> {
    /// Sorted by key.
    pub fields: Vec<(Key, Value<'a>)>,
    pub length: Option<u32>,
}

impl<'a> Object<'a> {
    pub(in crate::risk) fn get(&self, key: Key) -> Option<&Value<'a>> {
        self.fields.binary_search_by_key(&key, |field| field.0).ok().map(|index| &self.fields[index].1)
    }

    pub(in crate::risk) fn slot(&mut self, key: Key) -> &mut Value<'a> {
        let index = self.fields.binary_search_by_key(&key, |field| field.0).unwrap_or_else(|index| {
            self.fields.insert(index, (key, Value::default()));
            index
        });
        &mut self.fields[index].1
    }
}

/// What a check has shown about a value.
#[derive(Debug, Clone, Copy)]
pub(in crate::risk) struct Fact {
    pub marks: Marks,
    pub check: ValueId,
}

impl PartialEq for Fact {
    fn eq(&self, other: &Self) -> bool {
        self.marks == other.marks
    }
}

#[derive(Clone, Default, PartialEq)]
pub(in crate::risk) struct State<'a> {
    /// By node.
    pub heap: Persistent<Rc<Object<'a>>>,
    pub facts: Persistent<Fact>,
}
