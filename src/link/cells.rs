//! The places through which values pass from one function to another.

use rustc_hash::FxHashMap;

use super::symbol::Symbol;
use super::value::{Held, Site, Value, Values};
use crate::ir::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Variable(VariableRef),
    Parameter(FunctionRef, u32),
    /// Holds something once a call leaves the parameter to its default.
    Omitted(FunctionRef, u32),
    Receiver(FunctionRef),
    Result(FunctionRef),
    Yield(FunctionRef),
    Field(Holder, Symbol),
    /// The objects whose fields show through this one: prototypes, and what was merged into it.
    Delegates(Holder),
    /// Functions in object literals that implement a member of a declared type.
    Implementations(ClassRef, Symbol),
    /// A class's bases, in order.
    Bases(ClassRef),
    /// Its ancestors in lookup order, without the class itself.
    Lineage(ClassRef),
}

impl Cell {
    pub(super) fn file(self) -> FileId {
        match self {
            Self::Variable(variable) => variable.file,
            Self::Parameter(function, _)
            | Self::Omitted(function, _)
            | Self::Receiver(function)
            | Self::Result(function)
            | Self::Yield(function) => function.file,
            Self::Field(holder, _) | Self::Delegates(holder) => holder.file(),
            Self::Implementations(class, _) | Self::Bases(class) | Self::Lineage(class) => class.file,
        }
    }
}

/// Something with fields. All instances of a class share theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Object(Site),
    Instance(ClassRef),
    Class(ClassRef),
    Function(FunctionRef),
    Constructed(FunctionRef),
}

impl Holder {
    pub(super) fn of(value: Value) -> Option<Self> {
        match value {
            Value::Object(site, _) => Some(Self::Object(site)),
            Value::Instance { class, .. } => Some(Self::Instance(class)),
            Value::Class(class) => Some(Self::Class(class)),
            Value::Function { function, .. } => Some(Self::Function(function)),
            Value::Constructed(function) => Some(Self::Constructed(function)),
            _ => None,
        }
    }

    pub(super) fn file(self) -> FileId {
        match self {
            Self::Object(Site { function, .. }) | Self::Function(function) | Self::Constructed(function) => {
                function.file
            }
            Self::Instance(class) | Self::Class(class) => class.file,
        }
    }
}

define_ids! {
    CellId,
    /// A function or class to evaluate.
    JobId,
}

/// What one evaluation did. Cells stay frozen until a whole batch of these is applied.
#[derive(Default)]
pub(super) struct Effects {
    pub reads: Vec<CellId>,
    /// Cells that were read before anything had touched them.
    pub absent_reads: Vec<Cell>,
    pub writes: Vec<(Cell, Held)>,
    /// For the ordered cells, which have one writer.
    pub replacements: Vec<(Cell, Values)>,
}

#[derive(Default)]
struct Contents {
    values: Values,
    /// Emptied when they are woken, since they will read again.
    readers: smallvec::SmallVec<[JobId; 4]>,
}

#[derive(Default)]
pub(super) struct Cells {
    ids: FxHashMap<Cell, CellId>,
    contents: Table<CellId, Contents>,
}

impl Cells {
    pub(super) fn find(&self, cell: Cell) -> Option<(CellId, &Values)> {
        self.ids.get(&cell).map(|&id| (id, &self.contents[id].values))
    }

    pub(super) fn get(&self, cell: Cell) -> &[Held] {
        self.find(cell).map_or(&[], |(_, values)| values)
    }

    fn id(&mut self, cell: Cell) -> CellId {
        *self.ids.entry(cell).or_insert_with(|| self.contents.push(Contents::default()))
    }

    /// Must precede the writes of the same batch, or a reader would miss them.
    pub(super) fn subscribe(&mut self, job: JobId, effects: &Effects) {
        let absent: Vec<CellId> = effects.absent_reads.iter().map(|&cell| self.id(cell)).collect();
        for &id in effects.reads.iter().chain(&absent) {
            let readers = &mut self.contents[id].readers;
            if readers.last() != Some(&job) {
                readers.push(job);
            }
        }
    }

    pub(super) fn apply(&mut self, effects: Effects, mut wake: impl FnMut(JobId)) {
        for (cell, held) in effects.writes {
            let id = self.id(cell);
            if self.contents[id].values.insert(held) {
                self.contents[id].readers.drain(..).for_each(&mut wake);
            }
        }
        for (cell, values) in effects.replacements {
            let id = self.id(cell);
            self.contents[id].values = values;
            self.contents[id].readers.drain(..).for_each(&mut wake);
        }
    }

    pub(super) fn widened(&self) -> u64 {
        self.contents.rows().iter().filter(|contents| contents.values.has_many()).count() as u64
    }
}
