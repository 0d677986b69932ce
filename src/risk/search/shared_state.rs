//! Names the shared state that a witness passes through.

use super::Analysis;
use crate::ir::{ClassRef, FileId, VariableRef};
use crate::risk::graph::{Cell, Key};
use crate::risk::prune::Owner;
use crate::risk::solve::FactId;
use crate::risk::sql::{column_name, table_stem};
use crate::risk::state::{SharedState, SharedStateKind};

impl Analysis<'_, '_> {
    /// `fact` lies in a cell, which `reader` reads. A key is a hash, so its name is looked for in `likely`, and then among those of `files`.
    pub(super) fn shared_state(
        &self,
        (fact, reader): (FactId, FactId),
        likely: Option<&str>,
        files: &[FileId],
    ) -> Option<SharedState> {
        let (code, fact) = (self.library.code, self.solution.facts[fact]);
        let Owner::Cell(cell) = self.graph.owners[fact.vertex] else { return None };
        let (cell, reader) = (&self.graph.cells[cell], self.solution.facts[reader].vertex);
        let written = self.solution.paths.keys(fact.data.path).next();
        let read = || cell.readers.iter().find(|it| it.1 == reader)?.0;
        let key = written.filter(|key| !key.is_wildcard()).or_else(read);
        let names = || files.iter().flat_map(|&file| code.names(file).iter());
        // A table or a column may be named only inside SQL text.
        let words = || {
            names()
                .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'))
                .filter(|it| it.contains(char::is_alphanumeric))
        };
        let variable = |it: VariableRef| Some(&code.names(it.file)[code.program[it].name?]);
        let class = |it: ClassRef| Some(code.name_of(it.file.with(code.program[it].definition?)));
        let name = key.and_then(|key| {
            let is_named = |name: &&str| key == Key::name(name) || key == Key::private_name(name);
            match key.as_capture() {
                Some(captured) => variable(captured),
                None if key.is_name() => likely.into_iter().chain(names()).find(is_named),
                None => None,
            }
        });
        let (kind, name, owner) = match cell.cell {
            Cell::Variable(it) => (
                SharedStateKind::Variable,
                variable(it),
                (!files.contains(&it.file)).then_some(&*code.program.files[it.file].path),
            ),
            Cell::Captures(_) | Cell::Outside(..) => (SharedStateKind::Variable, name, None),
            Cell::Statics(it) | Cell::Fields(it) => (SharedStateKind::Field, name, class(it)),
            Cell::Receivers(_) => (SharedStateKind::Field, name, None),
            Cell::Events(_) if key.is_some_and(Key::is_name) => (SharedStateKind::Event, name, None),
            Cell::Events(_) | Cell::States(_) => (SharedStateKind::Library, None, None),
            Cell::Table(_, table) => {
                // A class's name sorts before that of a variable which holds one of its records.
                let spellings = words().filter(|it| Key::name(&table_stem(it)) == table);
                let column = || words().find(|it| key == Some(Key::name(&column_name(it))));
                (SharedStateKind::Table, name.or_else(column), spellings.min())
            }
        };
        Some(SharedState { kind, name: name.map(str::to_owned), owner: owner.map(str::to_owned) })
    }
}
