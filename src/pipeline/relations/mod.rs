//! The relations step: what linking found becomes the graph's tables.

mod caps;
mod fields;
mod file;
mod literals;
mod marks;
mod requests;
mod shapes;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::graph::{Caps, NodeId, Tables, Truncation};
use crate::ir::{DefinitionId, DefinitionRef, FileId, Program, Table};
use crate::link::Links;
use crate::risk::Request;

pub(super) use file::chunk_kind;

pub(crate) struct Relations {
    pub tables: Tables,
    pub truncation: Vec<Truncation>,
}

/// Each file's part of the graph, before the requests are known.
pub(crate) struct Parts {
    files: Vec<Tables>,
    numbering: Numbering,
}

impl Parts {
    pub(crate) fn new(program: &Program, links: &Links) -> Self {
        let numbering = Numbering::new(program);
        let files = (0..program.files.len() as u32).into_par_iter().map(FileId);
        let fields = fields::Fields::new(program, links, &numbering);
        let files = files.map(|file| file::tables_of(file, &fields)).collect();
        Self { files, numbering }
    }

    /// `caps.max_candidates` is the value that the linker was given.
    pub(crate) fn relate(mut self, program: &Program, links: &Links, requests: &[Request], caps: &Caps) -> Relations {
        for sent in requests.chunk_by(|one, other| one.place.file == other.place.file) {
            requests::add_sites(&mut self.files[sent[0].place.file.0 as usize], sent, program, &self.numbering);
        }
        let mut tables = Tables::join(self.files);
        let mut truncation = Vec::from_iter(caps::candidates_cut(&links.cuts, caps));
        truncation.extend(caps::enforce(&mut tables, caps));
        truncation.extend(caps::linking_cuts(&links.cuts));
        Relations { truncation, tables }
    }
}

/// The node of each definition and field.
struct Numbering(Table<FileId, Table<DefinitionId, NodeId>>);

impl Numbering {
    fn new(program: &Program) -> Self {
        let mut next = (0..).map(NodeId);
        let files = program.files.rows().iter().map(|file| {
            let mut nodes = Table::from(vec![NodeId(0); file.facts.definitions.len()]);
            file.facts.definitions_in_order.iter().zip(&mut next).for_each(|(&id, node)| nodes[id] = node);
            next.by_ref().take(file.facts.fields.len()).for_each(drop);
            nodes
        });
        Self(files.collect())
    }

    fn node(&self, definition: DefinitionRef) -> NodeId {
        self.0[definition.file][definition.id]
    }

    /// `at` is its place among its file's fields.
    fn field(&self, file: FileId, at: usize) -> NodeId {
        NodeId(self.0[file][DefinitionId::TOP_LEVEL].0 + (self.0[file].len() + at) as u32)
    }
}
