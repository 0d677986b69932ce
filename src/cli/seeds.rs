//! The flags that say where a query starts, and which edges it follows.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{EdgeType, Seed};

#[derive(clap::Args)]
#[command(next_help_heading = "Seeds (each may be repeated)")]
pub(super) struct SeedFlags {
    /// A name such as Store.save, a file, a folder, a file:line, or any id
    #[arg(value_name = "SEED", group = "start")]
    typed: Vec<String>,
    /// The same as SEED
    #[arg(long, value_name = "SEED", group = "start")]
    seed: Vec<String>,
    /// A symbolId, such as src/db.py#Store.save
    #[arg(long, value_name = "ID", group = "start")]
    seed_symbol: Vec<String>,
    /// A chunkUid
    #[arg(long, value_name = "UID", group = "start")]
    seed_chunk: Vec<String>,
    /// Everything in a file or a folder
    #[arg(long, value_name = "PATH", group = "start")]
    seed_file: Vec<String>,
}

/// A command needs at least one of the flags in this group.
pub(super) fn start_group() -> clap::ArgGroup {
    clap::ArgGroup::new("start").required(true).multiple(true)
}

impl SeedFlags {
    pub(super) fn into_seeds(self) -> Vec<Seed> {
        let typed = self.typed.into_iter().chain(self.seed).map(|text| Seed::Text { text });
        (typed.chain(self.seed_symbol.into_iter().map(|symbol_id| Seed::Symbol { symbol_id })))
            .chain(self.seed_chunk.into_iter().map(|chunk_uid| Seed::Chunk { chunk_uid }))
            .chain(self.seed_file.into_iter().map(|file_rel_path| Seed::File { file_rel_path }))
            .collect()
    }
}

pub(super) fn edge_type_parser() -> impl TypedValueParser<Value = EdgeType> {
    PossibleValuesParser::new(EdgeType::ALL.iter().map(|edge_type| edge_type.as_str())).map(|name| {
        *EdgeType::ALL.iter().find(|edge_type| edge_type.as_str() == name).expect("the parser checked the name")
    })
}
