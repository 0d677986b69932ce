//! The objects that one function works on, and the nodes that stand for their versions.
//!
//! An [`Object`] is a root (an input, a cell, or something that an instruction made) or what a root
//! holds under some keys. Its `initial` node has the data that it started with. Its [`Contents`] are
//! what the function has done to it since, and differ from block to block. A read of a field that was
//! written here gives the written value, with no edge at all, so aliases and overwrites inside a
//! function cost the solver nothing. An object becomes a node only where it is used whole.
//!
//! A root may have *aliases*: older objects that it may turn out to be, as a getter's result may be a
//! field of the receiver. Later changes to either are copied to the other.

mod changes;
mod fields;
mod lists;
mod persistent;
mod snapshots;
mod state;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::Captures;
use super::graph::*;
use super::limits::{
    MAX_ALIAS_DEPTH, MAX_OBJECTS_IN_VALUE, MAX_ORDERED_EDGES, MAX_ORDERED_EDGES_PER_INSTRUCTION, MAX_PARTS_IN_VALUE,
};
use super::marks::Marks;
use super::policy::Policy;
use crate::ir::*;
pub(super) use fields::Write;
pub(super) use persistent::Persistent;
pub(super) use state::{Change, HeapState, Slot};
use state::{Contents, Field};
pub(super) use value::{Origin, Part, Value};

define_ids! { ObjectId }

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Outer(Base),
    /// The function's own variables that its closures use.
    Locals,
    /// The number tells apart the objects that one instruction makes.
    Site(ValueId, u32),
}

pub(super) struct Object<'a> {
    pub root: Root,
    pub kind: Kind,
    parent: Option<(ObjectId, Key)>,
    depth: u32,
    /// It stands for several objects, so a write to it replaces nothing.
    is_many: bool,
    /// The object that it is after a check.
    version_of: Option<ObjectId>,
    /// The place, in the order of evaluation, of the block that made its root.
    born: u32,
    initial: Initial,
    /// Stands for every version of it where it holds itself.
    cycle: Option<NodeId>,
    /// In a function with a very large graph, takes in all that callees ever put in it.
    intake: Option<NodeId>,
    /// The count of writes when it, or something below it, was last written.
    last_write: u32,
    /// Each with what it held when the two became aliases.
    aliases: Vec<(ObjectId, Option<Rc<Contents<'a>>>)>,
    /// The objects that it is a shallow copy of.
    originals: Vec<ObjectId>,
    /// The objects that it has been stored in.
    holders: SmallVec<[ObjectId; 2]>,
    /// A closure has no fields of its own: it shows these variables.
    captures: Option<&'a Captures>,
}

#[derive(Clone, Copy, PartialEq)]
enum Initial {
    /// Most are never used whole.
    NotMade,
    Made(Option<NodeId>),
}

pub(super) struct Heap<'a> {
    pub graph: GraphWriter<'a>,
    state: HeapState<'a>,
    policy: Policy,
    /// The function, with its file's variables. A dispatch has neither.
    owner: Option<(FunctionRef, &'a Table<VariableId, Variable>)>,
    objects: Table<ObjectId, Object<'a>>,
    roots: FxHashMap<Root, ObjectId>,
    /// The number is that of the last time the parent was emptied.
    children: FxHashMap<(ObjectId, Key, u32), ObjectId>,
    /// The versions of objects that are current. A node is absent while it is being made.
    snapshots: FxHashMap<(ObjectId, snapshots::View), Option<NodeId>>,
    /// The current instruction, and how many objects it has made.
    site: (ValueId, u32),
    /// The current block's place in the order of evaluation, from 1.
    pub position: u32,
    /// Goes up wherever other code may have run.
    pub epoch: u32,
    writes: u32,
    /// The edges past which the order of callees' changes is no longer kept.
    max_ordered_edges: usize,
}

impl<'a> Heap<'a> {
    pub(super) fn new(
        policy: Policy,
        owner: Option<(FunctionRef, &'a Table<VariableId, Variable>)>,
        instructions: usize,
    ) -> Self {
        let max_ordered_edges = MAX_ORDERED_EDGES + MAX_ORDERED_EDGES_PER_INSTRUCTION * instructions;
        let (graph, state, objects, roots, children, snapshots) = Default::default();
        Self {
            graph,
            state,
            policy,
            owner,
            objects,
            roots,
            children,
            snapshots,
            site: (ValueId(0), 0),
            position: 0,
            epoch: 0,
            writes: 0,
            max_ordered_edges,
        }
    }

    /// Starts a new graph. Objects keep their ids, so that what was learnt about loops still applies.
    pub(super) fn restart(&mut self) {
        self.graph = GraphWriter::default();
        self.state = HeapState::default();
        self.forget_snapshots();
        for object in self.objects.rows_mut() {
            (object.initial, object.cycle, object.intake, object.last_write) = (Initial::NotMade, None, None, 0);
            object.aliases.clear();
            object.originals.clear();
            object.holders.clear();
        }
    }

    pub(super) fn start_instruction(&mut self, at: ValueId) {
        self.site = (at, 0);
    }

    pub(super) fn object(&self, object: ObjectId) -> &Object<'a> {
        &self.objects[object]
    }

    pub(super) fn root(&mut self, root: Root) -> ObjectId {
        let born = if matches!(root, Root::Site(..)) { self.position } else { 0 };
        *self.roots.entry(root).or_insert_with(|| self.objects.push(Object::new(root, born)))
    }

    pub(super) fn input(&mut self, input: Input) -> ObjectId {
        self.root(Root::Outer(Base::Input(input)))
    }

    pub(super) fn shared(&mut self, cell: Cell) -> ObjectId {
        self.root(Root::Outer(Base::Shared(cell)))
    }

    /// A new object, which starts with the data at `initial`.
    pub(super) fn allocate(&mut self, kind: Kind, initial: Option<NodeId>) -> ObjectId {
        self.site.1 += 1;
        let id = self.root(Root::Site(self.site.0, self.site.1));
        let object = &mut self.objects[id];
        *object = Object { kind, initial: Initial::Made(initial), ..Object::new(object.root, self.position) };
        if kind == Kind::List && initial.is_none() {
            self.contents_mut(id).length = Some(0);
        }
        id
    }

    /// A new object that may be any of those in `aliases`, but has none of their present data.
    pub(super) fn allocate_alias(&mut self, kind: Kind, initial: Option<NodeId>, aliases: &Value<'a>) -> ObjectId {
        let id = self.allocate(kind, initial);
        let further = aliases.objects().flat_map(|alias| self.objects[alias].aliases.iter().map(|it| it.0));
        let mut all: SmallVec<[ObjectId; 4]> = aliases.objects().chain(further).collect();
        all.sort_unstable();
        all.dedup();
        self.objects[id].aliases = all.into_iter().map(|alias| (alias, self.contents(alias).cloned())).collect();
        id
    }

    pub(super) fn closure(&mut self, captures: &'a Captures) -> ObjectId {
        let id = self.allocate(Kind::Unknown, None);
        self.objects[id].captures = Some(captures);
        id
    }

    /// The object that has a variable which is not top-level, under its [`Key::capture`].
    pub(super) fn scope_of(&mut self, variable: VariableRef) -> ObjectId {
        match self.owner {
            Some((function, variables))
                if function.file == variable.file && variables[variable.id].owner == function.id =>
            {
                self.root(Root::Locals)
            }
            _ => self.input(Input::Closure),
        }
    }

    pub(super) fn is_outer(&self, object: ObjectId) -> bool {
        matches!(self.objects[object].root, Root::Outer(_))
    }

    /// A module or a global from outside, or a class: its methods have nothing to do with what our code keeps in it.
    pub(super) fn is_namespace(&self, value: &Value<'a>) -> bool {
        let object = value.only_object().filter(|_| value.parts().len() == 1).map(|object| &self.objects[object]);
        matches!(object, Some(Object { root: Root::Outer(Base::Shared(_)), parent: None, .. }))
    }

    /// The one object that this is, or is a later version of.
    pub(super) fn original(&self, id: ObjectId) -> Option<ObjectId> {
        Some(self.objects[id].version_of.unwrap_or(id)).filter(|&original| !self.objects[original].is_many)
    }

    /// The objects of `value` after a check, which has left the data at `initial`.
    pub(super) fn new_version(&mut self, value: &Value<'a>, initial: NodeId) -> ObjectId {
        let kind = value.objects().next().map_or(Kind::Unknown, |first| self.objects[first].kind);
        let id = self.allocate_alias(kind, Some(initial), value);
        self.objects[id].version_of = value.only_object().and_then(|object| self.original(object));
        id
    }

    /// Whether its root was there before the block at this position ran.
    pub(super) fn is_older_than(&self, object: ObjectId, position: u32) -> bool {
        self.objects[self.roots[&self.objects[object].root]].born < position
    }

    pub(super) fn depth(&self, object: ObjectId) -> u32 {
        self.objects[object].depth
    }

    /// Whether the value is exactly one object, so that a write to it replaces and a check of it counts.
    pub(super) fn definite_object(&self, value: &Value<'a>) -> Option<ObjectId> {
        value.only_object().filter(|&object| !self.objects[object].is_many)
    }

    pub(super) fn has_kind(&self, value: &Value<'a>, kind: Kind) -> bool {
        value.objects().any(|object| self.objects[object].kind == kind)
    }

    /// Whether the function has made the value's one object, or written to it.
    pub(super) fn is_built_here(&self, value: &Value<'a>) -> bool {
        let is_made = |object| self.objects[self.roots[&self.objects[object].root]].initial == Initial::Made(None);
        self.definite_object(value)
            .is_some_and(|object| self.contents(object).is_some() || (!self.is_outer(object) && is_made(object)))
    }

    /// Whether the function has done anything to one of its objects.
    pub(super) fn is_written(&self, value: &Value<'a>) -> bool {
        value.objects().any(|object| self.contents(object).is_some())
    }

    /// The way to an object that was there before the function ran.
    pub(super) fn access_path(&self, object: ObjectId) -> Option<AccessPath> {
        let Root::Outer(base) = self.objects[object].root else { return None };
        let parents = std::iter::successors(self.objects[object].parent, |&(parent, _)| self.objects[parent].parent);
        let mut keys: SmallVec<[Key; 2]> = parents.map(|(_, key)| key).collect();
        keys.reverse();
        Some(AccessPath { base, keys })
    }

    /// The objects from before the function ran that a value may be, itself or through aliases.
    pub(super) fn outer_objects(&self, value: &Value<'a>) -> Vec<AccessPath> {
        let mut pending: Vec<(ObjectId, SmallVec<[Key; 2]>)> =
            value.objects().map(|it| (it, SmallVec::new())).collect();
        let (mut found, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        while let Some((id, mut below)) = pending.pop() {
            if below.len() > MAX_ALIAS_DEPTH || !seen.insert((id, below.clone())) {
                continue;
            }
            let object = &self.objects[id];
            pending.extend(object.aliases.iter().map(|alias| (alias.0, below.clone())));
            match (object.parent, object.root) {
                (Some((parent, key)), _) => {
                    below.insert(0, key);
                    pending.push((parent, below));
                }
                (None, Root::Outer(base)) => found.push(AccessPath { base, keys: below }),
                (None, _) => {}
            }
        }
        found
    }

    /// An object keeps its identity even when nothing in it can do harm.
    pub(super) fn marked(&self, value: Value<'a>, marks: Marks) -> Value<'a> {
        if marks == Marks::NONE {
            return value;
        }
        let parts = value.parts().iter().map(|&part| Part { marks: self.policy.then(part.marks, marks), ..part });
        parts
            .filter(|part| part.object().is_some() || self.policy.follows(part.marks))
            .collect::<Value<'a>>()
            .with(value.known)
    }

    pub(super) fn noted(&mut self, mut value: Value<'a>, span: Span, note: Note) -> Value<'a> {
        for (origin, trail) in value.parts_mut() {
            // What is put in a new object later has not been through this.
            let is_blank =
                matches!(origin, Origin::Object(object) if self.objects[object].initial == Initial::Made(None));
            if !is_blank || matches!(note, Note::Returned | Note::Yielded | Note::Thrown | Note::Sanitized(_)) {
                *trail = Some(self.graph.note(*trail, span, note));
            }
        }
        value
    }

    /// Keeps a value small without losing any of it: many objects become one that may be any of them.
    pub(super) fn compact(&mut self, value: Value<'a>) -> Value<'a> {
        if value.parts().len() <= MAX_PARTS_IN_VALUE {
            return value;
        }
        let (objects, data) = value.parts().split_at(value.objects().count());
        let mut compact: Value<'a> = if objects.len() > MAX_OBJECTS_IN_VALUE {
            let objects: Value<'a> = objects.iter().copied().collect();
            let all = self.node_of(&objects);
            let any = self.allocate_alias(Kind::Unknown, all, &objects);
            self.objects[any].is_many = true;
            any.into()
        } else {
            objects.iter().copied().collect()
        };
        let data = data.iter().copied().collect();
        compact.include(&if value.parts().len() - objects.len() > 1 { self.node_of(&data).into() } else { data });
        compact.with(value.known)
    }
}

impl Object<'_> {
    fn new(root: Root, born: u32) -> Self {
        let (aliases, originals, holders) = Default::default();
        let (kind, initial) = (Kind::Unknown, Initial::NotMade);
        Self {
            root,
            kind,
            parent: None,
            depth: 0,
            is_many: false,
            version_of: None,
            born,
            initial,
            cycle: None,
            intake: None,
            last_write: 0,
            aliases,
            originals,
            holders,
            captures: None,
        }
    }
}
