//! Which functions may read each piece of shared state.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Code;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::domain::{Cell, Key};
use crate::risk::matching::Matches;
use crate::risk::rules::Root;

/// An index by field costs about this many scans, and most cells are asked about less often.
const SCANS_BEFORE_INDEX: u32 = 8;

pub(in crate::risk) struct Readers {
    /// Sorted. Whatever holds an instance of a class is listed under the class's `Fields`.
    mentions: Vec<(Cell, FunctionRef)>,
    descendants: FxHashMap<ClassRef, Vec<ClassRef>>,
    /// The names of the fields that each function reads, sorted.
    fields: Table<FileId, Table<FunctionId, OnceLock<Vec<Key>>>>,
    /// How often a field of each cell has been asked about.
    scans: FxHashMap<Cell, u32>,
    by_field: FxHashMap<Cell, Vec<(Key, FunctionRef)>>,
}

impl Readers {
    pub(in crate::risk) fn new(code: &Code<'_>, matches: &Matches) -> Self {
        let mut mentions: Vec<_> = code.file_ids().flat_map_iter(|file| mentions_in(code, matches, file)).collect();
        mentions.par_sort_unstable();
        let mut descendants = FxHashMap::<ClassRef, Vec<ClassRef>>::default();
        for (file, links) in code.links.files.iter() {
            for (id, class) in links.classes.iter() {
                class
                    .ancestors
                    .iter()
                    .for_each(|&ancestor| descendants.entry(ancestor).or_default().push(file.with(id)));
            }
        }
        let files = code.program.files.rows().iter();
        let fields = files.map(|file| file.facts.functions.ids().map(|_| OnceLock::new()).collect()).collect();
        Self { mentions, descendants, fields, scans: FxHashMap::default(), by_field: FxHashMap::default() }
    }

    /// The classes whose instances may also be instances of this one.
    pub(in crate::risk) fn family<'a>(
        &'a self,
        code: &Code<'a>,
        class: ClassRef,
    ) -> impl Iterator<Item = ClassRef> + use<'a> {
        let relatives = code.links[class].ancestors.iter().chain(self.descendants.get(&class).into_iter().flatten());
        std::iter::once(class).chain(relatives.copied())
    }

    /// `first` is the first key of the part of the cell that is asked about.
    pub(in crate::risk) fn of(&mut self, code: &Code<'_>, cell: Cell, first: Option<Key>) -> Vec<FunctionRef> {
        let has_fields = !matches!(cell, Cell::Outside(_) | Cell::Events | Cell::Stored(_));
        let Some(field) = first.filter(|key| key.is_name() && has_fields) else { return self.of_whole(code, cell) };
        let scans = self.scans.entry(cell).or_default();
        *scans += 1;
        if *scans <= SCANS_BEFORE_INDEX {
            let mut found = self.of_whole(code, cell);
            found.retain(|&function| self.fields_read(code, function).binary_search(&field).is_ok());
            return found;
        }
        if !self.by_field.contains_key(&cell) {
            let reads = |function| self.fields_read(code, function).iter().map(move |&key| (key, function));
            let mut reads: Vec<_> = self.of_whole(code, cell).into_iter().flat_map(reads).collect();
            reads.sort_unstable();
            self.by_field.insert(cell, reads);
        }
        listed_under(&self.by_field[&cell], field).collect()
    }

    fn of_whole(&self, code: &Code<'_>, cell: Cell) -> Vec<FunctionRef> {
        let mentioning = |cell| listed_under(&self.mentions, cell);
        let mut found: Vec<FunctionRef> = match cell {
            Cell::Class(class) | Cell::Fields(class) => {
                let cells = self.family(code, class).flat_map(|class| [Cell::Class(class), Cell::Fields(class)]);
                cells.flat_map(mentioning).collect()
            }
            // Which table a query reads is only worked out when its function is analysed.
            Cell::Stored(_) => mentioning(Cell::Stored(Key::ANY)).collect(),
            _ => mentioning(cell).collect(),
        };
        found.sort_unstable();
        found.dedup();
        found
    }

    fn fields_read(&self, code: &Code<'_>, function: FunctionRef) -> &[Key] {
        self.fields[function.file][function.id].get_or_init(|| {
            let (names, instructions) = (code.names(function.file), code.program[function].instructions.rows());
            let key = |it: &Instruction| {
                if let Op::ReadField { name, .. } = it.op { Some(Key::name(&names[name])) } else { None }
            };
            let mut keys: Vec<Key> = instructions.iter().filter_map(key).collect();
            keys.sort_unstable();
            keys.dedup();
            keys
        })
    }
}

fn listed_under<K: Ord + Copy>(sorted: &[(K, FunctionRef)], key: K) -> impl Iterator<Item = FunctionRef> {
    let later = &sorted[sorted.partition_point(|entry| entry.0 < key)..];
    later.iter().take_while(move |entry| entry.0 == key).map(|entry| entry.1)
}

fn mentions_in(code: &Code<'_>, matches: &Matches, file: FileId) -> Vec<(Cell, FunctionRef)> {
    let (mut mentions, mut cells) = (Vec::new(), Vec::new());
    for (id, body) in code.program.facts(file).functions.iter() {
        cells.extend(code.links[file.with(id)].all_meanings().iter().filter_map(|&(at, meaning)| {
            match (meaning, body.op(at)) {
                (Meaning::Variable(_), Op::Store { .. }) => None,
                (Meaning::Variable(variable), _) => Some(Cell::Variable(code.first_name_of(variable))),
                (Meaning::Class(class), _) => Some(Cell::Class(class)),
                (Meaning::Instance(class), _) => Some(Cell::Fields(class)),
                (Meaning::External(name), Op::Load { known: None, .. } | Op::Global(_) | Op::Import(_)) => {
                    Some(Cell::Outside(matches.hash_of(name)))
                }
                _ => None,
            }
        }));
        cells.extend((body.receiver == Receiver::Dynamic).then_some(Cell::Receivers(file)));
        let models = matches[file.with(id)].iter().filter_map(|found| code.rules[found.rule].propagator());
        cells.extend(models.clone().any(|model| !model.shares.is_empty()).then_some(Cell::Events));
        cells.extend(models.flat_map(|model| model.moves.iter()).filter_map(|moved| match moved.from.root {
            Root::Events | Root::State => Some(Cell::Events),
            Root::Stored => Some(Cell::Stored(Key::ANY)),
            _ => None,
        }));
        cells.sort_unstable();
        cells.dedup();
        mentions.extend(cells.drain(..).map(|cell| (cell, file.with(id))));
    }
    mentions
}
