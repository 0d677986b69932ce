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
    files: Table<FileId, FileCells>,
    contents: Table<CellId, Contents>,
    is_settled: bool,
}

/// The commonest cells are found by position, and the rest in a table small enough to stay in cache.
#[derive(Default)]
struct FileCells {
    variables: Vec<Option<CellId>>,
    results: Vec<Option<CellId>>,
    lineages: Vec<Option<CellId>>,
    others: FxHashMap<Cell, CellId>,
}

impl Cells {
    pub(super) fn new(files: usize) -> Self {
        Self { files: (0..files).map(|_| FileCells::default()).collect(), ..Self::default() }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.is_settled
    }

    pub(super) fn settle(&mut self) {
        self.is_settled = true;
    }

    pub(super) fn find(&self, cell: Cell) -> Option<(CellId, &Values)> {
        let file = self.files.rows().get(cell.file().index())?;
        let id = match cell {
            Cell::Variable(variable) => (*file.variables.get(variable.id.index())?)?,
            Cell::Result(function) => (*file.results.get(function.id.index())?)?,
            Cell::Lineage(class) => (*file.lineages.get(class.id.index())?)?,
            _ => *file.others.get(&cell)?,
        };
        Some((id, &self.contents[id].values))
    }

    pub(super) fn get(&self, cell: Cell) -> &[Held] {
        self.find(cell).map_or(&[], |(_, values)| values)
    }

    fn id(&mut self, cell: Cell) -> CellId {
        let (file, make) = (&mut self.files[cell.file()], || self.contents.push(Contents::default()));
        let (ids, index) = match cell {
            Cell::Variable(variable) => (&mut file.variables, variable.id.index()),
            Cell::Result(function) => (&mut file.results, function.id.index()),
            Cell::Lineage(class) => (&mut file.lineages, class.id.index()),
            _ => return *file.others.entry(cell).or_insert_with(make),
        };
        ids.resize(ids.len().max(index + 1), None);
        *ids[index].get_or_insert_with(make)
    }

    /// Must precede the writes of the same batch, or a reader would miss them.
    pub(super) fn subscribe(&mut self, job: JobId, effects: &Effects) {
        effects.reads.iter().for_each(|&id| self.add_reader(id, job));
        for &cell in &effects.absent_reads {
            let id = self.id(cell);
            self.add_reader(id, job);
        }
    }

    fn add_reader(&mut self, cell: CellId, job: JobId) {
        let readers = &mut self.contents[cell].readers;
        if readers.last() != Some(&job) {
            readers.push(job);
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
