//! Qualified names of what comes from outside the repo.
//!
//! A name is the path by which a value was reached: `sqlite3.connect().cursor().execute`. An
//! instance of an outside class is the result of calling it (`express.Request()`), and `{1}` is
//! parameter 1 of a function handed to the callee before it: `express().get{1}.send`.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::interner::Interner;
use super::limits::MAX_EXTERNAL_DEPTH;
use super::symbol::{Key, Symbol};
use crate::ir::{Table, define_ids};

define_ids! {
    /// Numbers depend on thread timing: compare and hash them, but never sort by them.
    ExternalName,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    /// A member or, at the root, a module or global. Holds no dot, so `os.path` is two segments.
    Member(Box<str>),
    Call,
    /// Any element or key, written `[]`. Awaiting a value leaves its name as it is.
    Element,
    CallbackParameter(u8),
}

impl Segment {
    /// Only tells a name's children apart, so any symbol that no member has will do for the others.
    fn key(&self) -> Symbol {
        match self {
            Self::Member(name) => Symbol::of(name),
            Self::Call => Symbol::ALL,
            Self::Element => Symbol::UNKNOWN_KEY,
            Self::CallbackParameter(index) => Symbol::index((*index).into()),
        }
    }
}

/// A tree of names. A parent's number is lower than its children's.
#[derive(Debug, Default)]
pub(crate) struct ExternalNames {
    nodes: Table<ExternalName, (Option<ExternalName>, Segment)>,
}

impl ExternalNames {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ExternalName, Option<ExternalName>, &Segment)> {
        self.nodes.iter().map(|(name, (parent, segment))| (name, *parent, segment))
    }

    pub(crate) fn text(&self, name: ExternalName) -> String {
        let (parent, segment) = &self.nodes[name];
        let before = parent.map(|parent| self.text(parent)).unwrap_or_default();
        match segment {
            Segment::Member(member) if parent.is_none() => member.to_string(),
            Segment::Member(member) => format!("{before}.{member}"),
            Segment::Call => format!("{before}()"),
            Segment::Element => format!("{before}[]"),
            Segment::CallbackParameter(index) => format!("{before}{{{index}}}"),
        }
    }
}

struct Node {
    parent: Option<ExternalName>,
    segment: Segment,
    /// The segment again, which compares faster than text.
    symbol: Symbol,
    /// Stands for all its segments.
    path: Symbol,
    depth: u8,
}

/// The tree while linking adds to it. A name that would be too long has no children.
#[derive(Default)]
pub(super) struct GrowingNames {
    nodes: Interner<Node>,
}

impl GrowingNames {
    pub(super) fn root(&self, name: Key<'_>) -> ExternalName {
        self.extended(None, name.symbol, || Segment::Member(name.text.into())).expect("a root is short enough")
    }

    pub(super) fn dotted(&self, path: &str) -> ExternalName {
        let mut parts = path.split('.').map(Key::of);
        let root = self.root(parts.next().unwrap_or(Key::of(path)));
        parts.fold(root, |parent, part| self.member(parent, part).unwrap_or(parent))
    }

    pub(super) fn member(&self, parent: ExternalName, name: Key<'_>) -> Option<ExternalName> {
        self.extended(Some(parent), name.symbol, || Segment::Member(name.text.into()))
    }

    pub(super) fn child(&self, parent: ExternalName, segment: Segment) -> Option<ExternalName> {
        self.extended(Some(parent), segment.key(), || segment)
    }

    pub(super) fn existing_child(&self, parent: ExternalName, segment: &Segment) -> Option<ExternalName> {
        let key = (Some(parent), segment.key());
        self.nodes.find(FxBuildHasher.hash_one(key), |node| (node.parent, node.symbol) == key).map(ExternalName)
    }

    pub(super) fn parent(&self, name: ExternalName) -> Option<ExternalName> {
        self.nodes.get(name.0).parent
    }

    /// Orders names the same way in every run, the shortest first.
    pub(super) fn rank(&self, name: ExternalName) -> (u8, Symbol) {
        let node = self.nodes.get(name.0);
        (node.depth, node.path)
    }

    /// `Reader`, for `java.io.Reader()`.
    pub(super) fn last_called(&self, result: ExternalName) -> Option<&str> {
        let Node { parent: Some(callee), segment: Segment::Call, .. } = self.nodes.get(result.0) else { return None };
        if let Segment::Member(name) = &self.nodes.get(callee.0).segment { Some(name) } else { None }
    }

    /// `Manager`, for `models.Manager` and for what `models.Manager.from_queryset()` gives.
    pub(super) fn last_class(&self, name: ExternalName) -> Option<&str> {
        std::iter::successors(Some(name), |&name| self.parent(name)).find_map(|name| {
            match &self.nodes.get(name.0).segment {
                Segment::Member(member) if member.starts_with(char::is_uppercase) => Some(&**member),
                _ => None,
            }
        })
    }

    /// Whether it is a module or a member of one, and so one object for the whole program.
    pub(super) fn is_plain(&self, name: ExternalName) -> bool {
        let mut parts = std::iter::successors(Some(name), |&name| self.parent(name));
        parts.all(|name| matches!(self.nodes.get(name.0).segment, Segment::Member(_)))
    }

    /// Whether the name leads through what a library's function gave back, which may be the repo's own
    /// object. A root that is called is a module or a built-in type, and a capital marks a class.
    pub(super) fn is_behind_result(&self, name: ExternalName) -> bool {
        let node = |name: ExternalName| self.nodes.get(name.0);
        let is_function = |callee: &Node| {
            callee.parent.is_some()
                && matches!(&callee.segment, Segment::Member(it) if it.starts_with(char::is_lowercase))
        };
        std::iter::successors(Some(node(name)), |step| step.parent.map(node))
            .any(|step| step.segment == Segment::Call && step.parent.map(node).is_some_and(is_function))
    }

    /// Whether the name starts with a call of this global.
    pub(super) fn starts_with_call_of(&self, name: ExternalName, global: &str) -> bool {
        let mut steps = std::iter::successors(Some(name), |&name| self.parent(name));
        steps.any(|step| {
            self.last_called(step) == Some(global) && self.parent(step).and_then(|it| self.parent(it)).is_none()
        })
    }

    /// The reverse of [`Self::dotted`].
    pub(super) fn path(&self, name: ExternalName) -> String {
        let Node { parent, segment, .. } = self.nodes.get(name.0);
        let own = if let Segment::Member(member) = segment { member } else { "" };
        parent.map_or_else(|| own.to_owned(), |parent| format!("{}.{own}", self.path(parent)))
    }

    pub(super) fn finish(self) -> ExternalNames {
        ExternalNames { nodes: self.nodes.into_items().map(|node| (node.parent, node.segment)).collect() }
    }

    fn extended(
        &self,
        parent: Option<ExternalName>,
        symbol: Symbol,
        segment: impl FnOnce() -> Segment,
    ) -> Option<ExternalName> {
        let hash = FxBuildHasher.hash_one((parent, symbol));
        let matches = |node: &Node| (node.parent, node.symbol) == (parent, symbol);
        let add = || {
            let depth = parent.map_or(0, |parent| self.nodes.get(parent.0).depth) + 1;
            let path = parent.map_or(symbol, |parent| self.nodes.get(parent.0).path.then(symbol));
            let make = || Node { parent, segment: segment(), symbol, path, depth };
            (depth <= MAX_EXTERNAL_DEPTH).then(|| self.nodes.intern(hash, matches, make))
        };
        self.nodes.find(hash, matches).or_else(add).map(ExternalName)
    }
}
