//! Qualified names of what comes from outside the repo.
//!
//! A name is the path by which a value was reached: `sqlite3.connect().cursor().execute`. An
//! instance of an outside class is the result of calling it (`express.Request()`), and `{1}` is
//! parameter 1 of a function handed to the callee before it: `express().get{1}.send`.

use crate::ir::{Table, define_ids};

define_ids! {
    /// Numbers depend on thread timing: compare and hash them, but never sort by them.
    ExternalName,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Segment {
    /// A member or, at the root, a module or global. Holds no dot, so `os.path` is two segments.
    Member(Box<str>),
    Call,
    /// Any element or key, written `[]`. Awaiting a value leaves its name as it is.
    Element,
    CallbackParameter(u8),
}

/// A tree of names. A parent's number is lower than its children's.
#[derive(Debug, Default)]
pub(crate) struct ExternalNames {
    pub(super) nodes: Table<ExternalName, (Option<ExternalName>, Segment)>,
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
