//! `search`.

use super::seeds::word_parser;
use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::search;
use crate::{ChunkKind, Result, SearchRequest};

/// Find symbols by name, prefix or words, then by their strings and docs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats search parse url
  pairofcleats search Store --kind class,type --path src/")]
pub(super) struct Search {
    /// A name, the start of one, or its words in any order
    #[arg(required = true)]
    query: Vec<String>,
    /// Only these kinds of symbol, separated by commas
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = word_parser(ChunkKind::ALL, ChunkKind::as_str))]
    kind: Vec<ChunkKind>,
    /// Only files whose paths hold this text
    #[arg(long, value_name = "TEXT")]
    path: Option<String>,
    /// Hits in the answer [default: 20]
    #[arg(long, alias = "limit", value_name = "N")]
    max_results: Option<u32>,
    /// Give the terms of each score
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl Search {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let index = context.open(&self.freshness)?;
        let Self { path, max_results, explain, .. } = self;
        let report = index.search(&SearchRequest {
            query: self.query.join(" "),
            kinds: self.kind,
            path,
            max_results,
            explain,
        })?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&search::markdown(&report))?,
            _ => output::print(&search::text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
