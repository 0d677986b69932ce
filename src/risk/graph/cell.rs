//! State that functions share without passing it.

use super::Key;
use crate::ir::{ClassRef, FileId, VariableRef, define_ids};

define_ids! {
    /// Packages of one language that import one another. They share what goes by a name alone.
    ServiceId,
}

/// An object that holds whatever any function has left in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Cell {
    /// A top-level variable, under [`Key::CONTENT`].
    Variable(VariableRef),
    /// What a file's closures assign to the variables of the functions around them.
    Captures(FileId),
    /// The class as an object, with its static fields.
    Statics(ClassRef),
    /// What a class's own methods put in the fields of any instance.
    Fields(ClassRef),
    /// The same for all of a file's methods that have no class.
    Receivers(FileId),
    /// A global or module from outside the repo, by the hash of its name.
    Outside(ServiceId, u64),
    /// What has been emitted, by the event's name.
    Events(ServiceId),
    /// What calls share with the functions that they return, by the place of the call.
    States(ServiceId),
    /// What has been written to the database table of this name, by field.
    Table(ServiceId, Key),
}

impl Cell {
    /// The file that declares it.
    pub(in crate::risk) fn file(self) -> Option<FileId> {
        match self {
            Self::Variable(variable) => Some(variable.file),
            Self::Statics(class) | Self::Fields(class) => Some(class.file),
            Self::Captures(file) | Self::Receivers(file) => Some(file),
            Self::Outside(..) | Self::Events(_) | Self::States(_) | Self::Table(..) => None,
        }
    }

    /// Whether it stands for many objects, so that only data under a known key is shared.
    pub(in crate::risk) fn is_keyed(self) -> bool {
        matches!(self, Self::Captures(_) | Self::Statics(_) | Self::Fields(_) | Self::Receivers(_))
    }
}

/// One field of a cell, or all of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct CellRead {
    pub cell: Cell,
    pub key: Option<Key>,
}
