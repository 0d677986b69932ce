//! The places through which values pass from one function to another.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ExternalName;
use super::fold::{Fold, coarsened, grow};
use super::symbol::Symbol;
use super::value::{Held, Site, Value, Values};
use super::world::{Component, World};
use crate::ir::*;

const CELLS_PER_TASK: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Variable(VariableRef),
    Parameter(FunctionRef, u32),
    /// Holds something once a call leaves the parameter to its default.
    Omitted(FunctionRef, u32),
    Receiver(FunctionRef),
    Result(FunctionRef),
    Yield(FunctionRef),
    /// The literals and functions that connected files throw. Any of their handlers may catch one.
    Thrown(Component),
    Field(Holder, Symbol),
    /// A field of an outside object, with a file that may assign it.
    Outside(FileId, ExternalName),
    /// The objects whose fields show through this one: prototypes, and what was merged into it.
    Delegates(Holder),
    /// Functions in object literals that implement a member of a declared type.
    Implementations(ClassRef, Symbol),
    /// The methods that dispatch may reach in place of a class's own. Only the solver writes it.
    Overrides(ClassRef, Symbol),
    /// Shows nothing. Behind it are the values of an instruction that has too many.
    Folded(Site),
    /// A class's bases, in order.
    Bases(ClassRef),
    /// Its ancestors in lookup order, without the class itself.
    Lineage(ClassRef),
}

impl Cell {
    pub(super) fn file(self) -> FileId {
        match self {
            Self::Variable(variable) => variable.file,
            Self::Outside(file, _) => file,
            Self::Thrown(component) => component.file(),
            Self::Parameter(function, _)
            | Self::Omitted(function, _)
            | Self::Receiver(function)
            | Self::Result(function)
            | Self::Folded(Site { function, .. })
            | Self::Yield(function) => function.file,
            Self::Field(holder, _) | Self::Delegates(holder) => holder.file(),
            Self::Implementations(class, _) | Self::Overrides(class, _) | Self::Bases(class) | Self::Lineage(class) => {
                class.file
            }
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

/// How far the solver has come. An instruction that needs a later stage gives nothing until then.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Names are bound to what they define, and classes get their ancestors.
    Declarations,
    /// Calls are made, and members looked up.
    Flow,
    /// What is still missing is taken to be absent.
    Fallbacks,
    #[default]
    Settled,
}

impl Stage {
    /// An empty cell, whose readers are woken when the stage begins.
    pub(super) fn cell(self) -> CellId {
        CellId(self as u32)
    }
}

/// Where a cell is. Most kinds get a number only once something is kept about them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Address {
    Numbered(CellId),
    Unnumbered(Cell),
}

/// What one evaluation did. Cells stay frozen until a whole round of these is applied.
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
    /// Whether values behind folds were not followed, for being too tangled.
    pub is_cut: bool,
}

#[derive(Default)]
pub(super) struct Cells {
    files: Table<FileId, FileCells>,
    contents: Table<CellId, Values>,
    /// What is behind the fold of each cell that has one.
    folded: FxHashMap<CellId, Values>,
    /// The cells that left derived names out.
    cut: FxHashSet<CellId>,
    /// Every [`Cell::Folded`].
    unshown: FxHashSet<CellId>,
    /// Every [`Cell::Overrides`]. Declarations bound these, and their readers look behind no fold.
    never_folded: FxHashSet<CellId>,
    pub stage: Stage,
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
        let mut count = Stage::Settled.cell().0;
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
        let (files, contents) = (files.collect(), (0..count).map(|_| Values::default()).collect());
        Self {
            files,
            contents,
            folded: FxHashMap::default(),
            cut: FxHashSet::default(),
            unshown: FxHashSet::default(),
            never_folded: FxHashSet::default(),
            stage: Stage::Declarations,
        }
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

    /// All that a fold stands for, and the number of folds that it leads through. Stops when that passes `most`.
    pub(super) fn behind(&self, fold: Fold, most: usize) -> (Values, usize) {
        let (mut found, mut seen, mut pending) = (Values::default(), FxHashSet::from_iter([fold]), vec![fold]);
        while let Some(fold) = pending.pop() {
            let id = fold.instruction_or_cell().map_or_else(Some, |site| Some(self.find(Cell::Folded(site))?.0));
            for &held in id.and_then(|id| self.folded.get(&id)).into_iter().flat_map(|values| values.iter()) {
                match held.value {
                    Value::Folded(inner, _) => pending.extend(seen.insert(inner).then_some(inner)),
                    _ => found.insert(held),
                }
            }
            if seen.len() > most {
                break;
            }
        }
        (found, seen.len())
    }

    /// Grows whenever a value is put behind a fold, which wakes no reader.
    pub(super) fn count_folded(&self) -> usize {
        self.folded.values().map(|values| values.len()).sum()
    }

    pub(super) fn number(&mut self, cell: Cell) -> CellId {
        self.find(cell).map(|(id, _)| id).unwrap_or_else(|| {
            let id = self.contents.push(Values::default());
            self.files[cell.file()].others.insert(cell, id);
            match cell {
                Cell::Folded(_) => _ = self.unshown.insert(id),
                Cell::Overrides(..) => _ = self.never_folded.insert(id),
                _ => {}
            }
            id
        })
    }

    /// Applies all that one round did at once, and gives the cells that changed.
    pub(super) fn apply(&mut self, world: &World<'_>, round: Vec<Effects>) -> Vec<CellId> {
        let (mut changed, mut writes) = (Vec::new(), Vec::new());
        for effects in &round {
            for &(address, run) in &effects.writes {
                let id = match address {
                    Address::Numbered(id) => id,
                    Address::Unnumbered(cell) => self.number(cell),
                };
                writes.push((id, run.of(&effects.written)));
            }
            for (cell, values) in &effects.replacements {
                let id = self.number(*cell);
                self.contents[id] = values.clone();
                changed.push(id);
            }
        }
        writes.par_sort_by_key(|write| write.0);
        let grow = |same: &[(CellId, &[Held])]| {
            let (id, known) = (same[0].0, &self.contents[same[0].0]);
            let news: Values = same.iter().flat_map(|write| write.1).map(|held| held.stored()).collect();
            if self.unshown.contains(&id) {
                return (id, None, news.to_vec());
            }
            let fold = (!self.never_folded.contains(&id)).then(|| Fold::of_cell(id));
            let grown = grow(world, fold, known, &news);
            (id, (*grown.shown != **known).then(|| Values::indexed(&grown.shown)), grown.folded)
        };
        let by_cell: Vec<_> = writes.chunk_by(|a, b| a.0 == b.0).collect();
        let grown: Vec<_> = by_cell.into_par_iter().with_min_len(CELLS_PER_TASK).map(grow).collect();
        for (id, shown, folded) in grown {
            if !folded.is_empty() {
                self.cut.extend(folded.iter().any(|&held| coarsened(held).is_none()).then_some(id));
                self.folded.entry(id).or_default().extend(folded.into_iter().filter_map(coarsened));
            }
            if let Some(shown) = shown {
                self.contents[id] = shown;
                changed.push(id);
            }
        }
        changed
    }

    pub(super) fn count_cut(&self) -> u64 {
        self.cut.len() as u64
    }
}
