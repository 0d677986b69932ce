//! Connects each cell that data gets into to the vertices that read it.

use rustc_hash::FxHashMap;

use super::forward::{Walk, Ways, after};
use super::*;
use crate::ir::{FileId, FunctionId};
use crate::risk::code::Readers;
use crate::risk::policy::Reach;

#[derive(Default)]
pub(super) struct Channels {
    /// Made when the first cell needs it.
    readers: Option<Readers>,
    /// A top level runs once, so it does not read what it has written itself: its writes get a cell apart.
    ids: FxHashMap<(Cell, Option<FileId>), CellId>,
    writers: Table<CellId, Writer>,
    views: FxHashMap<Cell, View>,
}

struct Writer {
    top_level: Option<FileId>,
    /// The functions that may read it, and have not been asked for yet.
    idle: Vec<(Option<Key>, FunctionRef)>,
}

/// A cell as functions read it. What is written to several may be seen there.
#[derive(Default)]
struct View {
    written: Vec<CellId>,
    readers: Vec<(Option<Key>, VertexId)>,
}

impl Walk<'_, '_> {
    fn top_level_of(&self, unit: &Unit<'_>) -> Option<FileId> {
        unit.function().filter(|function| function.id == FunctionId::TOP_LEVEL).map(|function| function.file)
    }

    pub(super) fn written_cell(&mut self, unit: UnitId, write: u32) -> CellId {
        self.graph.units[unit].cell(write).unwrap_or_else(|| {
            let cell = self.graph.units[unit].graph().writes[write as usize];
            let top_level = self.top_level_of(&self.graph.units[unit]).filter(|_| matches!(cell, Cell::Variable(_)));
            let id =
                self.channels.ids.get(&(cell, top_level)).copied().unwrap_or_else(|| self.add_cell(cell, top_level));
            *self.graph.units[unit].cells[write as usize].insert(id)
        })
    }

    fn add_cell(&mut self, cell: Cell, top_level: Option<FileId>) -> CellId {
        let (library, id) = (self.library, self.graph.cells.next_id());
        let vertex = self.add_vertices(1, Owner::Cell(id));
        self.graph.cells.push(SharedCell { cell, vertex, readers: Vec::new() });
        self.channels.ids.insert((cell, top_level), id);
        let readers = self.channels.readers.get_or_insert_with(|| Readers::new(library.code, library.matches));
        let views = readers.views_of(library.code, cell);
        let idle = views
            .iter()
            .flat_map(|&view| readers.of(view))
            .filter(|_| library.policy.reach == Reach::Everything)
            .collect();
        self.channels.writers.push(Writer { top_level, idle });
        for view in views {
            let view = self.channels.views.entry(view).or_default();
            view.written.push(id);
            view.readers.clone().into_iter().for_each(|(key, reader)| self.connect(id, key, reader));
        }
        id
    }

    pub(super) fn add_reader(&mut self, read: CellRead, reader: VertexId) {
        let view = self.channels.views.entry(read.cell).or_default();
        view.readers.push((read.key, reader));
        view.written.clone().into_iter().for_each(|cell| self.connect(cell, read.key, reader));
    }

    fn connect(&mut self, cell: CellId, key: Option<Key>, reader: VertexId) {
        let unit = self.graph.unit_of(reader).expect("a unit reads");
        let is_own_write =
            self.channels.writers[cell].top_level.is_some_and(|file| self.top_level_of(unit) == Some(file));
        if !is_own_write && unit.function().is_some_and(|function| self.may_read(function, cell)) {
            self.graph.cells[cell].readers.push((key, reader));
            self.feed_reader(cell, key, reader);
        }
    }

    fn may_read(&self, function: FunctionRef, cell: CellId) -> bool {
        self.takes_product_data(function)
            || self.graph.cells[cell].cell.file().is_some_and(|file| self.library.code.program.files[file].is_test)
    }

    fn keys_in(&self, cell: CellId) -> KeyMask {
        let SharedCell { cell, vertex, .. } = self.graph.cells[cell];
        self.reached[vertex].keys & if cell.is_keyed() { KeyMask::NAMED } else { KeyMask::ALL }
    }

    fn feed_reader(&mut self, cell: CellId, key: Option<Key>, reader: VertexId) {
        let keys = after(key.map_or(Step::Copy, Step::Load), self.keys_in(cell));
        self.reach(reader, keys, Ways::OWN);
    }

    pub(super) fn feed_readers(&mut self, cell: CellId) {
        for index in 0..self.graph.cells[cell].readers.len() {
            let (key, reader) = self.graph.cells[cell].readers[index];
            self.feed_reader(cell, key, reader);
        }
        let keys = self.keys_in(cell);
        let is_reached =
            |(key, _): &mut (Option<Key>, FunctionRef)| keys.meets(key.map_or(KeyMask::ALL, KeyMask::read_by));
        for (_, function) in self.channels.writers[cell].idle.extract_if(.., is_reached).collect::<Vec<_>>() {
            if self.may_read(function, cell) {
                self.unit(&function.into());
            }
        }
    }
}
