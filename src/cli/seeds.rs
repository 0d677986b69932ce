//! The flags that say where a query starts, and which edges it follows.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{Caps, EdgeType, Error, ErrorKind, Result, Seed, text};

#[derive(clap::Args)]
#[command(next_help_heading = "Where to start")]
pub(super) struct SeedFlags {
    /// A name such as Store.save, a file, a folder, a file:line, or any id; each seed flag may be repeated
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

#[derive(clap::Args)]
pub(super) struct ChangeFlags {
    /// What changed since the merge base with this revision, uncommitted and untracked work included
    #[arg(long, value_name = "REV", group = "start")]
    pub since: Option<String>,
    /// What a unified diff changes; - reads it from standard input
    #[arg(long, value_name = "FILE", group = "start", conflicts_with = "since")]
    diff: Option<PathBuf>,
}

impl ChangeFlags {
    pub(super) fn read_diff(&self) -> Result<Option<String>> {
        let Some(file) = &self.diff else { return Ok(None) };
        let mut bytes = Vec::new();
        let read = if file == Path::new("-") {
            std::io::stdin().read_to_end(&mut bytes).map(|_| text::decode(bytes))
        } else {
            text::read(file)
        };
        read.map(Some).map_err(|error| {
            Error::new(ErrorKind::Usage, format!("--diff: {error}; give a patch, or - for standard input"))
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Caps (by default, those of retrieval.graph.caps)")]
pub(super) struct WalkFlags {
    /// Hops from a seed
    #[arg(long, alias = "depth", value_name = "N")]
    max_depth: Option<u32>,
    /// Edges followed from one symbol
    #[arg(long, value_name = "N")]
    max_fanout_per_node: Option<u32>,
    /// Edges examined in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_work_units: Option<u32>,
    /// A last resort, since where it cuts depends on the machine
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_wall_clock_ms: Option<u32>,
}

impl WalkFlags {
    pub(super) fn caps(&self) -> Caps {
        let Self { max_depth, max_fanout_per_node, max_work_units, max_wall_clock_ms } = *self;
        Caps { max_depth, max_fanout_per_node, max_work_units, max_wall_clock_ms, ..Caps::default() }
    }
}

pub(super) fn edge_type_parser() -> impl TypedValueParser<Value = EdgeType> {
    word_parser(EdgeType::ALL, EdgeType::as_str)
}

pub(super) fn word_parser<Word: Copy + Send + Sync>(
    all: &'static [Word],
    spell: fn(Word) -> &'static str,
) -> impl TypedValueParser<Value = Word> {
    let word = move |typed: String| *all.iter().find(|&&word| spell(word) == typed).expect("the parser checked it");
    PossibleValuesParser::new(all.iter().map(|&word| spell(word))).map(word)
}
