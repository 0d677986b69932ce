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
}

/// Where a cell is. Most kinds get a number only once something is kept about them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Address {
    Numbered(CellId),
    Unnumbered(Cell),
}

/// What one evaluation did. Cells stay frozen until a whole batch of these is applied.
#[derive(Default)]
pub(super) struct Effects {
    /// Each with the instruction that read it.
    pub reads: Vec<(CellId, ValueId)>,
    pub unnumbered_reads: Vec<(Cell, ValueId)>,
    /// Each cell with the run of `written` that it gets.
    pub writes: Vec<(Address, Run)>,
    pub written: Vec<Held>,
    /// For the ordered cells, which have one writer.
    pub replacements: Vec<(Cell, Values)>,
}

#[derive(Default)]
pub(super) struct Cells {
    files: Table<FileId, FileCells>,
    contents: Table<CellId, Values>,
    is_settled: bool,
}

/// The commonest cells are numbered by position, and the rest in a table small enough to stay in cache.
struct FileCells {
    first_variable: u32,
    first_result: u32,
    first_lineage: u32,
    others: FxHashMap<Cell, CellId>,
}

impl Cells {
    pub(super) fn new<'a>(files: impl Iterator<Item = &'a FileFacts>) -> Self {
        let mut count = 0;
        let mut reserve = |cells: usize| {
            count += cells as u32;
            count - cells as u32
        };
        let files = files.map(|facts| FileCells {
            first_variable: reserve(facts.variables.len()),
            first_result: reserve(facts.functions.len()),
            first_lineage: reserve(facts.classes.len()),
            others: FxHashMap::default(),
        });
        Self { files: files.collect(), contents: (0..count).map(|_| Values::default()).collect(), is_settled: false }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.is_settled
    }

    pub(super) fn settle(&mut self) {
        self.is_settled = true;
    }

    #[inline]
    pub(super) fn find(&self, cell: Cell) -> Option<(CellId, &Values)> {
        let file = self.files.rows().get(cell.file().index())?;
        let id = match cell {
            Cell::Variable(variable) => CellId(file.first_variable + variable.id.0),
            Cell::Result(function) => CellId(file.first_result + function.id.0),
            Cell::Lineage(class) => CellId(file.first_lineage + class.id.0),
            _ => *file.others.get(&cell)?,
        };
        Some((id, &self.contents[id]))
    }

    pub(super) fn get(&self, cell: Cell) -> &[Held] {
        self.find(cell).map_or(&[], |(_, values)| values)
    }

    pub(super) fn number(&mut self, cell: Cell) -> CellId {
        self.find(cell).map(|(id, _)| id).unwrap_or_else(|| {
            let id = self.contents.push(Values::default());
            self.files[cell.file()].others.insert(cell, id);
            id
        })
    }

    pub(super) fn apply(&mut self, effects: Effects, mut has_changed: impl FnMut(CellId)) {
        for (address, run) in effects.writes {
            let id = match address {
                Address::Numbered(id) => id,
                Address::Unnumbered(cell) => self.number(cell),
            };
            if run.of(&effects.written).iter().fold(false, |is_news, &held| self.contents[id].insert(held) | is_news) {
                has_changed(id);
            }
        }
        for (cell, values) in effects.replacements {
            let id = self.number(cell);
            self.contents[id] = values;
            has_changed(id);
        }
    }

    pub(super) fn widened(&self) -> u64 {
        self.contents.rows().iter().filter(|values| values.has_many()).count() as u64
    }
}
