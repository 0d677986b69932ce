//! Typed 32-bit ids, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use rkyv::{Archive, Deserialize, Serialize};

pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! define_ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        pub(crate) struct $name(pub u32);

        impl $crate::ir::Id for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use define_ids;

define_ids! {
    /// A file's place in a [`Program`](super::Program). Facts never hold one.
    FileId,
    /// An identifier or string constant, interned per file.
    Name,
    DefinitionId,
    VariableId,
    FunctionId,
    ClassId,
    TypeId,
    ImportId,
    BlockId,
    CallId,
    /// An instruction of one function, and the value that it produces.
    ValueId,
}

impl DefinitionId {
    pub(crate) const TOP_LEVEL: Self = Self(0);
}

impl FunctionId {
    pub(crate) const TOP_LEVEL: Self = Self(0);
}

impl BlockId {
    pub(crate) const ENTRY: Self = Self(0);
}

/// A vector that only its own kind of id can index.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Table<I, T> {
    rows: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> Table<I, T> {
    pub(crate) fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::from_index(self.rows.len() - 1)
    }

    pub(crate) fn next_id(&self) -> I {
        I::from_index(self.rows.len())
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.rows.len()).map(I::from_index)
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.rows.iter().enumerate().map(|(index, row)| (I::from_index(index), row))
    }

    pub(crate) fn rows(&self) -> &[T] {
        &self.rows
    }

    pub(crate) fn into_rows(self) -> Vec<T> {
        self.rows
    }

    /// Leaves this table empty with its capacity, and gives one that has none to spare.
    pub(crate) fn move_out(&mut self) -> Self {
        let mut rows = Vec::with_capacity(self.len());
        rows.append(&mut self.rows);
        rows.into()
    }

    pub(crate) fn rows_mut(&mut self) -> &mut [T] {
        &mut self.rows
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    fn from(rows: Vec<T>) -> Self {
        Self { rows, id: PhantomData }
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<Rows: IntoIterator<Item = T>>(rows: Rows) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}

/// A run of rows in one of a function's flat vectors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    pub(crate) fn append<T>(rows: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = rows.len() as u32;
        rows.extend(items);
        Self { start, end: rows.len() as u32 }
    }

    pub(crate) fn of<T>(self, rows: &[T]) -> &[T] {
        &rows[self.start as usize..self.end as usize]
    }
}
