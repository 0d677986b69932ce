//! Finds the tainted data inside a value.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Interpreter, START};
use crate::risk::domain::*;
use crate::risk::limits::{MAX_ARGUMENT_OBJECTS, MAX_ATOMS, MAX_LEAVES, MAX_PATH_DEPTH};
use crate::risk::marks::Marks;

/// Data that may be tainted, and where in a value it lies.
#[derive(Clone)]
pub(super) struct Leaf {
    pub path: Path,
    pub atom: Atom,
    /// The atom's fields that have been overwritten.
    pub except: Path,
}

struct Walk {
    leaves: Vec<Leaf>,
    path: Path,
    open: SmallVec<[NodeId; 8]>,
    depth: usize,
    objects: usize,
}

/// Marks the outlets that widening makes, which are numbered by instruction.
const JUNCTION: u32 = 1 << 31;

impl<'a> Interpreter<'a, '_> {
    fn is_followed(&self, atom: &Atom) -> bool {
        atom.is_live() && self.policy.follows(atom.marks)
    }

    /// What something computed from the value, and from all that it holds, would hold.
    pub(super) fn data_in(&self, value: &Value<'a>) -> Value<'a> {
        self.data_outside(value, &[])
    }

    /// The same without what was written to fields of these names.
    pub(super) fn data_outside(&self, value: &Value<'a>, fields: &[String]) -> Value<'a> {
        let counts = |key: Key| !key.is_hidden() && fields.iter().all(|field| Key::name(field) != key);
        let mut data = Value::default();
        let mut seen = FxHashSet::default();
        let mut pending: SmallVec<[(&Value<'a>, Marks); 4]> = SmallVec::from_slice(&[(value, Marks::NONE)]);
        while let Some((value, outer_marks)) = pending.pop() {
            self.spend(value.atoms().len());
            for &atom in value.atoms() {
                let atom = Atom { marks: self.policy.then(atom.marks, outer_marks), ..atom };
                if self.is_followed(&atom) {
                    data.insert(if atom.node().is_some() { Atom { mode: Mode::Deep, ..atom } } else { atom });
                }
                if let Some(object) =
                    atom.node().and_then(|node| self.object(node)).filter(|_| seen.insert((atom.node(), atom.marks)))
                {
                    pending.extend(
                        object.fields.iter().filter(|field| counts(field.0)).map(|field| (&field.1, atom.marks)),
                    );
                }
            }
        }
        data
    }

    /// The same without what its fields hold.
    pub(super) fn own_data(&self, value: &Value<'a>) -> Value<'a> {
        let own = |&atom: &Atom| match atom.node() {
            Some(node) => {
                (self.nodes[node].liveness == Liveness::Whole).then_some(Atom { mode: Mode::Shallow, ..atom })
            }
            None => Some(atom),
        };
        let mut data: Value<'a> = value.atoms().iter().filter(|atom| self.is_followed(atom)).filter_map(own).collect();
        let is_scalar = |atom: &&Atom| atom.node().is_some_and(|node| self.nodes[node].kind == Kind::Scalar);
        value.atoms().iter().filter(is_scalar).for_each(|&place| data.absorb(self.data_in(&place.into())));
        data
    }

    pub(super) fn holds_taint(&self, value: &Value<'a>) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending: SmallVec<[&Value<'a>; 4]> = SmallVec::from_slice(&[value]);
        while let Some(value) = pending.pop() {
            self.spend(1);
            if value.atoms().iter().any(|atom| self.is_followed(atom)) {
                return true;
            }
            let objects = value.nodes().filter_map(|node| self.object(node).filter(|_| seen.insert(node)));
            pending.extend(objects.flat_map(|object| &object.fields).map(|field| &field.1));
        }
        false
    }

    /// A value with too many leaves is described to a smaller depth.
    pub(super) fn leaves(&self, value: &Value<'a>) -> Vec<Leaf> {
        if !self.holds_taint(value) {
            return Vec::new();
        }
        for depth in [MAX_PATH_DEPTH, 2, 1] {
            let mut walk = Walk { leaves: Vec::new(), path: Path::new(), open: SmallVec::new(), depth, objects: 0 };
            if self.walk(value, Marks::NONE, &[], &mut walk).is_some() {
                return walk.leaves;
            }
            self.is_coarsened.set(true);
        }
        self.flat_leaves(value, &[])
    }

    fn flat_leaves(&self, value: &Value<'a>, path: &[Key]) -> Vec<Leaf> {
        let data = self.flattened(value);
        data.atoms().iter().map(|&atom| Leaf { path: path.into(), atom, except: Path::new() }).collect()
    }

    /// Gives up when there is too much.
    fn walk(&self, value: &Value<'a>, outer_marks: Marks, hidden: &[Key], walk: &mut Walk) -> Option<()> {
        self.spend(value.atoms().len());
        for &atom in value.atoms() {
            let atom = Atom { marks: self.policy.then(atom.marks, outer_marks), ..atom };
            let node = atom.node().filter(|node| !walk.open.contains(node));
            let fields = node.and_then(|node| self.object(node)).map_or(&[][..], |object| &object.fields);
            let written = fields.iter().map(|field| field.0).filter(|key| !key.accumulates());
            if self.is_followed(&atom) {
                let except = hidden.iter().copied().chain(written.clone()).collect();
                walk.leaves.push(Leaf { path: walk.path.clone(), atom, except });
            }
            let Some(node) = node.filter(|_| !fields.is_empty()) else { continue };
            walk.objects += 1;
            (walk.objects <= MAX_ARGUMENT_OBJECTS && walk.leaves.len() <= MAX_LEAVES).then_some(())?;
            if walk.path.len() >= walk.depth {
                walk.leaves.extend(self.flat_leaves(&Atom { trace: None, ..atom }.into(), &walk.path));
                continue;
            }
            walk.open.push(node);
            for (key, inner) in fields {
                if *key == Key::MERGED {
                    self.walk(inner, atom.marks, &written.clone().collect::<Path>(), walk)?;
                } else {
                    walk.path.push(*key);
                    self.walk(inner, atom.marks, &[], walk)?;
                    walk.path.pop();
                }
            }
            walk.open.pop();
        }
        (walk.leaves.len() <= MAX_LEAVES).then_some(())
    }

    /// All the data in a value, in few atoms and without the fields that held it.
    pub(super) fn flattened(&self, value: &Value<'a>) -> Value<'a> {
        self.with_fewer_inputs(self.without_fields(value))
    }

    pub(super) fn without_fields(&self, value: &Value<'a>) -> Value<'a> {
        let has_fields = |node| self.object(node).is_some() || self.nodes[node].liveness == Liveness::Part;
        self.marked(self.data_in(value), if value.nodes().any(has_fields) { Marks::VAGUE } else { Marks::NONE })
    }

    /// Replaces inputs by their ancestors until few are left. `data` holds no objects.
    fn with_fewer_inputs(&self, mut data: Value<'a>) -> Value<'a> {
        let is_input = |atom: &&Atom| matches!(atom.origin, Origin::Node(_));
        for depth in [1, 0] {
            if data.atoms().iter().filter(is_input).count() <= MAX_ATOMS / 2 {
                break;
            }
            let mut fewer: Vec<Atom> = Vec::new();
            for mut atom in data.atoms().iter().copied() {
                if let Origin::Node(mut node) = atom.origin {
                    while let Some(parent) = self.nodes[node].parent.filter(|_| self.nodes[node].path.len() > depth) {
                        (node, atom.marks) = (parent, atom.marks | Marks::VAGUE);
                    }
                    (atom.origin, atom.mode) = (Origin::Node(node), Mode::Deep);
                }
                match fewer.iter_mut().rev().take(MAX_ATOMS).find(|kept| kept.origin == atom.origin) {
                    Some(kept) => kept.marks = (kept.marks & atom.marks) | Marks::VAGUE,
                    None => fewer.push(atom),
                }
            }
            data = fewer.into_iter().collect();
        }
        data
    }

    /// The paths, at most `depth` long, at which a leaf may put tainted data.
    pub(super) fn live_paths(&self, leaf: &Leaf, depth: usize) -> SmallVec<[Path; 2]> {
        let join = |rest: &[Key]| leaf.path.iter().chain(rest).copied().take(depth).collect();
        let part = leaf.atom.node().map(|node| &self.nodes[node]).filter(|node| node.liveness == Liveness::Part);
        match part.and_then(|node| Some(self.live(node.base)?.below(&node.path))) {
            Some(below) => {
                below.filter(|rest| rest.first().is_none_or(|key| !leaf.except.contains(key))).map(join).collect()
            }
            None => SmallVec::from_iter([join(&[])]),
        }
    }

    /// Widens a value that has too many atoms: inputs lose their paths, and other data is gathered
    /// under one origin.
    pub(super) fn bounded(&mut self, value: Value<'a>) -> Value<'a> {
        if value.atoms().len() <= MAX_ATOMS {
            return value;
        }
        let data = self.flattened(&value);
        self.is_widened |= !data.is_empty();
        if data.atoms().len() <= MAX_ATOMS / 2 {
            return data.with(value.known);
        }
        let (junction, mut kept) = (JUNCTION | self.at.0, Value::from(value.known));
        for &atom in data.atoms() {
            let is_given = matches!(atom.origin, Origin::Node(node) if !self.nodes[node].base.is_shared());
            if is_given || atom.origin == Origin::Pending {
                kept.insert(atom);
                continue;
            }
            self.add_edge(atom, Path::new(), (Holder::Outlet(self.unit, junction), Path::new()), None);
            let origin = Origin::Outlet(self.unit, junction);
            kept.insert(Atom { origin, mode: Mode::Deep, marks: Marks::NONE, trace: Some(START) });
        }
        kept
    }
}
