//! `graph-context`.

use super::seeds::{SeedFlags, WalkFlags, edge_type_parser, start_group};
use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::neighborhood;
use crate::{Caps, Direction, EdgeType, NeighborhoodRequest, Result};

/// Show the part of the graph around a symbol or a file
#[derive(clap::Args)]
#[command(group = start_group(), after_help = "\
Examples:
  pairofcleats graph-context Store.save --max-depth 1
  pairofcleats graph-context src/db.py --edge-types call --format dot | dot -Tsvg > db.svg")]
pub(super) struct GraphContext {
    /// Which way to go
    #[arg(long, default_value = "both")]
    direction: Direction,
    /// The edges to follow, separated by commas [default: all]
    #[arg(long, value_name = "TYPES", value_delimiter = ',', value_parser = edge_type_parser())]
    edge_types: Vec<EdgeType>,
    /// Leave out edges that are less sure than this, from 0 to 1
    #[arg(long, value_name = "N", default_value_t = 0.0)]
    min_confidence: f64,
    /// Also follow calls that have only candidates, as --loose does
    #[arg(long)]
    allow_ambiguous_edges: bool,
    /// Give a path from a seed to each symbol
    #[arg(long, alias = "paths")]
    include_paths: bool,
    #[command(flatten)]
    freshness: FreshnessFlags,
    #[command(flatten)]
    walk: WalkFlags,
    /// Symbols in the answer, seeds included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_nodes: Option<u32>,
    /// Edges in the answer
    #[arg(long, value_name = "N")]
    max_edges: Option<u32>,
    /// Paths in the answer
    #[arg(long, value_name = "N")]
    max_paths: Option<u32>,
    /// Candidates listed for one ambiguous call
    #[arg(long, value_name = "N")]
    max_candidates: Option<u32>,
    #[command(flatten)]
    seeds: SeedFlags,
}

impl GraphContext {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md, Format::Dot, Format::Mermaid])?;
        let index = context.open(&self.freshness)?;
        let Self { max_nodes, max_edges, max_paths, max_candidates, .. } = self;
        let report = index.neighborhood(&NeighborhoodRequest {
            seeds: self.seeds.into_seeds(),
            direction: self.direction,
            edge_types: if self.edge_types.is_empty() { EdgeType::ALL.to_vec() } else { self.edge_types },
            min_confidence: self.min_confidence,
            allow_ambiguous_edges: self.allow_ambiguous_edges || index.tolerance() == crate::Tolerance::Loose,
            include_paths: self.include_paths,
            caps: Caps { max_nodes, max_edges, max_paths, max_candidates, ..self.walk.caps() },
        })?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&neighborhood::markdown(&report))?,
            Format::Dot => output::print(&neighborhood::dot(&report))?,
            Format::Mermaid => output::print(&neighborhood::mermaid(&report))?,
            _ => output::print(&neighborhood::text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
