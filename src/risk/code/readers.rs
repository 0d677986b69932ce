//! Which functions may read each piece of shared state.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Code, Spot};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::build::declared_statement;
use crate::risk::graph::{Cell, Key};
use crate::risk::matching::Matches;
use crate::risk::rules::{Role, Root};

pub(in crate::risk) struct Readers {
    /// Sorted, with the key where it is known. A read of any field of a class is under its `Fields`.
    mentions: Vec<(Cell, Option<Key>, FunctionRef)>,
    descendants: FxHashMap<ClassRef, Vec<ClassRef>>,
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
        Self { mentions, descendants }
    }

    /// The cells whose readers see what is written to this one.
    pub(in crate::risk) fn views_of(&self, code: &Code<'_>, written: Cell) -> Vec<Cell> {
        let with_descendants =
            |class| std::iter::once(class).chain(self.descendants.get(&class).into_iter().flatten().copied());
        match written {
            Cell::Statics(class) => {
                with_descendants(class).flat_map(|it| [Cell::Statics(it), Cell::Fields(it)]).collect()
            }
            Cell::Fields(class) => {
                with_descendants(class).chain(code.links[class].ancestors.iter().copied()).map(Cell::Fields).collect()
            }
            _ => vec![written],
        }
    }

    /// Each with the key that it reads, where that is known before its graph is built.
    pub(in crate::risk) fn of(&self, cell: Cell) -> impl Iterator<Item = (Option<Key>, FunctionRef)> {
        let listed = match cell {
            Cell::Statics(class) => Cell::Fields(class),
            // Which table a query reads is only worked out when its graph is built.
            Cell::Table(service, _) => Cell::Table(service, Key::ANY),
            _ => cell,
        };
        let later = &self.mentions[self.mentions.partition_point(|entry| entry.0 < listed)..];
        later.iter().take_while(move |entry| entry.0 == listed).map(|entry| (entry.1, entry.2))
    }
}

fn mentions_in(code: &Code<'_>, matches: &Matches, file: FileId) -> Vec<(Cell, Option<Key>, FunctionRef)> {
    let (mut mentions, mut cells, service) = (Vec::new(), Vec::new(), code.service_of(file));
    for (id, body) in code.program.facts(file).functions.iter() {
        let (function, links) = (file.with(id), &code.links[file.with(id)]);
        for &(at, meaning) in links.all_meanings() {
            match (meaning, body.op(at)) {
                (Meaning::Variable(_), Op::Store { .. }) => {}
                (Meaning::Variable(variable), _) if code.is_global(variable, file) => {
                    cells.push((Cell::Variable(code.first_name_of(variable)), None));
                }
                (Meaning::Variable(variable), _) if code.program[variable].owner != id => {
                    cells.push((Cell::Captures(file), Some(Key::capture(variable))));
                }
                (Meaning::External(name), Op::Load { known: None, .. } | Op::Global(_) | Op::Import(_)) => {
                    cells.push((Cell::Outside(service, matches.hash_of(name)), None));
                }
                _ => {}
            }
        }
        for (at, instruction) in body.instructions.iter() {
            let Op::ReadField { object, name } = instruction.op else { continue };
            let is_called = |next: &Instruction| matches!(next.op, Op::Call(call) if body.calls[call].callee == at);
            if body.instructions.rows().get(at.index() + 1).is_some_and(is_called) && code.is_method(links.meanings(at))
            {
                continue;
            }
            let key = || Some(code.field_key(file, &code.names(file)[name]));
            cells.extend(links.meanings(object).filter_map(|meaning| match meaning {
                Meaning::Instance(class) | Meaning::Class(class) => Some((Cell::Fields(class), key())),
                _ => None,
            }));
        }
        cells.extend((body.receiver == Receiver::Dynamic).then_some((Cell::Receivers(file), None)));
        for model in matches[function].iter().filter_map(|found| code.rules[found.rule].propagator()) {
            cells.extend((!model.shares.is_empty()).then_some((Cell::Events(service), None)));
            cells.extend(model.moves.iter().chain(model.merges.iter()).filter_map(|moved| match moved.from.root {
                Root::Events => Some((Cell::Events(service), None)),
                Root::State => Some((Cell::States(service), None)),
                Root::Stored => Some((Cell::Table(service, Key::ANY), None)),
                _ => None,
            }));
        }
        let mut calls = links.calls.iter().map(|link| Spot { function, value: link.at });
        if calls.any(|call| declared_statement(code, matches, call).is_some()) {
            cells.push((Cell::Table(service, Key::ANY), None));
        }
        if matches[function].iter().any(|found| matches!(code.rules[found.rule].role, Role::Store(_))) {
            cells.push((Cell::Events(service), None));
        }
        cells.sort_unstable();
        cells.dedup();
        mentions.extend(cells.drain(..).map(|(cell, key)| (cell, key, function)));
    }
    mentions
}
