//! What an expression may hold.

use smallvec::SmallVec;

use super::{NodeId, TraceId, UnitId};
use crate::ir::{ClassRef, FunctionRef};
use crate::risk::marks::Marks;

/// A value that has two atoms often gets more.
const FIRST_CAPACITY: usize = 6;
const LINEAR_SEARCH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Origin {
    /// An object, or whatever an input holds at some path.
    Node(NodeId),
    /// One of the function's own matches.
    Source(u32),
    /// All the tainted data that leaves a function by one way. This keeps summaries small, however
    /// many sources lie behind them.
    Outlet(UnitId, u32),
    /// The result of a call that has no summary yet. It only asks for more summaries.
    Pending,
}

impl Origin {
    /// Below 2^62, and in the order of the variants. Memory runs out long before 2^28 units.
    #[inline]
    fn number(self) -> u64 {
        match self {
            Self::Node(node) => node.0.into(),
            Self::Source(index) => 1 << 60 | u64::from(index),
            Self::Outlet(unit, index) => 2 << 60 | u64::from(unit.0) << 32 | u64::from(index),
            Self::Pending => 3 << 60,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Mode {
    /// The origin itself, fields and all.
    Exact,
    /// Computed from it, or from anything inside it.
    Deep,
    /// Computed from it, but not from its fields.
    Shallow,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) struct Atom {
    pub origin: Origin,
    pub mode: Mode,
    /// Those gained since the origin.
    pub marks: Marks,
    /// How it got here. An atom that cannot be tainted has none.
    pub trace: Option<TraceId>,
}

impl Atom {
    /// The object that it is, if it is one.
    pub(in crate::risk) fn node(&self) -> Option<NodeId> {
        match (self.origin, self.mode) {
            (Origin::Node(node), Mode::Exact) => Some(node),
            _ => None,
        }
    }

    pub(in crate::risk) fn is_live(&self) -> bool {
        self.trace.is_some()
    }

    /// In the order of origin, mode and marks.
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.origin.number() << 2 | self.mode as u64) << 64 | u128::from(self.marks.bits())
    }
}

/// One witness is as good as another.
impl PartialEq for Atom {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key() && self.is_live() == other.is_live()
    }
}

impl Eq for Atom {}

/// What is certain about a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::risk) enum Known<'a> {
    #[default]
    Nothing,
    /// An argument that was left out.
    Absent,
    Null,
    Boolean(bool),
    Integer(i64),
    Text(&'a str),
    SomeText,
    /// Text that has already fixed the host, if it is a URL.
    Located,
    Function(FunctionRef),
    /// An instance of this very class.
    Instance(ClassRef),
    /// Only in a context: the same object as this earlier parameter.
    SameAs(u32),
}

impl Known<'_> {
    pub(in crate::risk) fn is_constant(self) -> bool {
        matches!(self, Self::Absent | Self::Null | Self::Boolean(_) | Self::Integer(_) | Self::Text(_))
    }

    pub(in crate::risk) fn is_text(self) -> bool {
        matches!(self, Self::Text(_) | Self::SomeText | Self::Located)
    }

    pub(in crate::risk) fn truth(self) -> Option<bool> {
        match self {
            Self::Absent | Self::Null => Some(false),
            Self::Boolean(truth) => Some(truth),
            Self::Integer(number) => Some(number != 0),
            Self::Text(text) => Some(!text.is_empty()),
            _ => None,
        }
    }

    /// Whether text that follows it can no longer choose a URL's host.
    pub(in crate::risk) fn fixes_host(self) -> bool {
        let Self::Text(text) = self else { return self == Self::Located };
        match text.split_once("//") {
            Some((_, authority)) => authority.contains(['/', '?', '#']),
            None => text != "/" && text.contains(['/', '?', '#']),
        }
    }

    /// What indexing gives, where both the text and the index are constants.
    pub(in crate::risk) fn character_at(self, index: Self) -> Option<Self> {
        let (Self::Text(text), Self::Integer(index)) = (self, index) else { return None };
        let index = usize::try_from(index).ok().filter(|_| text.is_ascii());
        Some(index.and_then(|index| text.get(index..=index)).map_or(Self::Nothing, Self::Text))
    }

    fn join(self, other: Self) -> Self {
        match self {
            _ if self == other => self,
            _ if self.fixes_host() && other.fixes_host() => Self::Located,
            _ if self.is_text() && other.is_text() => Self::SomeText,
            _ => Self::Nothing,
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(in crate::risk) struct Value<'a> {
    /// Sorted, without repeats.
    atoms: SmallVec<[Atom; 1]>,
    pub known: Known<'a>,
}

impl Clone for Value<'_> {
    /// A derived one would clone the atoms one by one.
    #[inline]
    fn clone(&self) -> Self {
        let atoms = match *self.atoms {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(&self.atoms),
        };
        Self { atoms, known: self.known }
    }
}

impl<'a> Value<'a> {
    pub(in crate::risk) fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    pub(in crate::risk) fn is_empty(&self) -> bool {
        self.atoms.is_empty()
    }

    pub(in crate::risk) fn is_live(&self) -> bool {
        self.atoms.iter().any(Atom::is_live)
    }

    pub(in crate::risk) fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.atoms.iter().filter_map(Atom::node)
    }

    /// The one object that it must be, if it is any.
    pub(in crate::risk) fn only_node(&self) -> Option<NodeId> {
        let mut nodes = self.nodes();
        nodes.next().filter(|&first| nodes.all(|other| other == first))
    }

    #[inline]
    pub(in crate::risk) fn insert(&mut self, atom: Atom) {
        if self.atoms.is_empty() {
            self.atoms.push(atom);
        } else {
            self.insert_from(0, atom);
        }
    }

    /// Whether inserting the atom would change nothing.
    pub(in crate::risk) fn has(&self, atom: &Atom) -> bool {
        let is_as_live = |index: usize| self.atoms[index].is_live() || !atom.is_live();
        self.atoms.binary_search_by_key(&atom.key(), Atom::key).is_ok_and(is_as_live)
    }

    /// Returns where the atom is. Values are short, and mostly built in order.
    fn insert_from(&mut self, start: usize, atom: Atom) -> usize {
        let (key, atoms) = (atom.key(), self.atoms.as_mut_slice());
        let index = match atoms.last() {
            Some(last) if last.key() >= key && atoms.len() - start > LINEAR_SEARCH => {
                start + atoms[start..].partition_point(|known| known.key() < key)
            }
            Some(last) if last.key() >= key => start + atoms[start..].iter().take_while(|it| it.key() < key).count(),
            _ => atoms.len(),
        };
        match atoms.get_mut(index) {
            Some(known) if known.key() == key => known.trace = known.trace.or(atom.trace),
            _ => {
                if !self.atoms.spilled() {
                    self.atoms.grow(FIRST_CAPACITY);
                }
                self.atoms.insert(index, atom);
            }
        }
        index
    }

    /// Adds the atoms of another, and keeps what is known.
    #[inline]
    pub(in crate::risk) fn include(&mut self, other: &Self) {
        if self.atoms.is_empty() {
            self.atoms = other.clone().atoms;
        } else {
            other.atoms.iter().fold(0, |start, &atom| self.insert_from(start, atom));
        }
    }

    /// Makes it either what it was or `other`.
    pub(in crate::risk) fn join(&mut self, other: &Self) {
        self.known = self.known.join(other.known);
        self.include(other);
    }

    /// Like [`Self::join`], for gathering values of which only a function is worth knowing.
    pub(in crate::risk) fn add(&mut self, other: &Self) {
        self.known = self.known_beside(other);
        self.include(other);
    }

    /// The same for a value that is not needed afterwards.
    #[inline]
    pub(in crate::risk) fn absorb(&mut self, other: Self) {
        self.known = self.known_beside(&other);
        if self.atoms.is_empty() { self.atoms = other.atoms } else { self.include(&other) }
    }

    #[inline]
    fn known_beside(&self, other: &Self) -> Known<'a> {
        match (self.known, other.known) {
            (Known::Function(own), Known::Function(function)) if own == function => other.known,
            (_, Known::Function(_)) if self.is_empty() => other.known,
            (Known::Function(_), _) if other.is_empty() => self.known,
            _ => Known::Nothing,
        }
    }

    pub(in crate::risk) fn join_into(self, all: &mut Option<Self>) {
        match all {
            Some(all) => all.join(&self),
            None => *all = Some(self),
        }
    }

    pub(in crate::risk) fn with(self, known: Known<'a>) -> Self {
        Self { known, ..self }
    }

    /// Code that is not analysed may change what an object holds, so no constant survives in one.
    pub(in crate::risk) fn storable(self) -> Self {
        if matches!(self.known, Known::Function(_)) { self } else { self.with(Known::Nothing) }
    }

    pub(in crate::risk) fn traces_mut(&mut self) -> impl Iterator<Item = &mut TraceId> {
        self.atoms.iter_mut().filter_map(|atom| atom.trace.as_mut())
    }
}

impl<'a> From<Known<'a>> for Value<'a> {
    fn from(known: Known<'a>) -> Self {
        Self { atoms: SmallVec::new(), known }
    }
}

impl From<Atom> for Value<'_> {
    fn from(atom: Atom) -> Self {
        Self { atoms: SmallVec::from_buf([atom]), known: Known::Nothing }
    }
}

impl Extend<Atom> for Value<'_> {
    fn extend<Atoms: IntoIterator<Item = Atom>>(&mut self, atoms: Atoms) {
        atoms.into_iter().for_each(|atom| self.insert(atom));
    }
}

impl FromIterator<Atom> for Value<'_> {
    fn from_iter<Atoms: IntoIterator<Item = Atom>>(atoms: Atoms) -> Self {
        let mut value = Self::default();
        value.extend(atoms);
        value
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    fn atoms() -> impl Strategy<Value = Vec<Atom>> {
        let atom = (0..4usize, 0..3u32, 0..3usize, 0..3usize, proptest::option::of(0..9u32));
        let atom = atom.prop_map(|(kind, number, mode, marks, trace)| Atom {
            origin: [
                Origin::Node(NodeId(number)),
                Origin::Source(number),
                Origin::Outlet(UnitId(number / 2), number << 31),
                Origin::Pending,
            ][kind],
            mode: [Mode::Exact, Mode::Deep, Mode::Shallow][mode],
            marks: [Marks::NONE, Marks::TEXT, Marks::VAGUE][marks],
            trace: trace.map(TraceId),
        });
        proptest::collection::vec(atom, 0..60)
    }

    proptest! {
        #[test]
        fn a_union_holds_each_atom_once_with_its_first_trace(first in atoms(), second in atoms()) {
            let describe = |atom: &Atom| format!("{:?}", (atom.origin, atom.mode, atom.marks));
            let mut expected = BTreeMap::<String, Option<TraceId>>::new();
            for atom in first.iter().chain(&second) {
                let trace = expected.entry(describe(atom)).or_default();
                *trace = trace.or(atom.trace);
            }
            let mut union = Value::from_iter(first);
            union.include(&Value::from_iter(second));
            let mut found: Vec<_> = union.atoms().iter().map(|atom| (describe(atom), atom.trace)).collect();
            found.sort();
            prop_assert_eq!(found, Vec::from_iter(expected));
            prop_assert!(union.atoms().is_sorted_by_key(Atom::key));
        }
    }
}
