//! `impact`.

use super::seeds::{ChangeFlags, SeedFlags, edge_type_parser, start_group};
use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::impact;
use crate::{Direction, EdgeType, GroupBy, ImpactRequest, Result};

/// Show what depends on a symbol, a file or a change, with the path and the evidence for each thing
#[derive(clap::Args)]
#[command(group = start_group(), after_help = "\
Examples:
  pairofcleats impact Store.save                        What may break if it changes
  pairofcleats impact src/db.py:42 --direction upstream What the code at that line relies on
  pairofcleats impact lib/util.js --max-depth 1 --group-by file
  pairofcleats impact --since origin/main --format md   A comment for a pull request")]
pub(super) struct Impact {
    /// Which way to go
    #[arg(long, default_value = "downstream")]
    direction: Direction,
    /// The edges to follow, separated by commas [default: all]
    #[arg(long, value_name = "TYPES", value_delimiter = ',', value_parser = edge_type_parser())]
    edge_types: Vec<EdgeType>,
    /// Hops from a seed, at most 8 [default: 4]
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// Symbols in the report, at most 2000 [default: 100]
    #[arg(long, value_name = "N")]
    max_impacted: Option<u32>,
    /// Paths in the report, at most 5000 [default: 200]
    #[arg(long, value_name = "N")]
    max_paths: Option<u32>,
    /// Paths to one symbol, at most 20 [default: 3]
    #[arg(long, value_name = "N")]
    max_paths_per_impacted: Option<u32>,
    /// Give every path, with each hop and the score in words
    #[arg(long, alias = "include-explain", alias = "includeExplain")]
    explain: bool,
    /// Whether confidence counts in choosing among the paths to a symbol [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    prefer_evidence_rich: Option<bool>,
    /// Whether length counts in choosing among the paths to a symbol [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    prefer_shorter_paths: Option<bool>,
    /// Whether to follow calls that have only candidates [default: under --loose]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    allow_ambiguous_edges: Option<bool>,
    /// List the calls that share a seed's name and are not resolved; under --loose, follow them too
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    include_unresolved_candidates: Option<bool>,
    /// Whether to give source text [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    include_snippets: Option<bool>,
    /// The same as --include-snippets false
    #[arg(long, conflicts_with = "include_snippets")]
    no_snippets: bool,
    /// The size of one snippet, at most 16384 [default: 2048]
    #[arg(long, value_name = "N")]
    snippet_max_bytes: Option<u32>,
    /// Whether to give the tests to run [default: in Markdown, and in text about a change]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    include_tests: Option<bool>,
    /// How to gather the paths
    #[arg(long, default_value = "symbol")]
    group_by: GroupBy,
    /// A label for the report
    #[arg(long, value_name = "TEXT")]
    repo_id: Option<String>,
    /// The signature that the index must have
    #[arg(long, value_name = "HASH")]
    index_signature: Option<String>,
    #[command(flatten)]
    freshness: FreshnessFlags,
    #[command(flatten)]
    seeds: SeedFlags,
    #[command(flatten)]
    changes: ChangeFlags,
}

impl Impact {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md, Format::Html])?;
        let index = context.open(&self.freshness)?;
        let report = index.impact(&self.request(format)?)?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Html => output::print(&impact::html(&report))?,
            Format::Md => output::print(&impact::markdown(&report))?,
            _ => output::print(&impact::text(&report))?,
        }
        Ok(Outcome::Done)
    }

    fn request(self, format: Format) -> Result<ImpactRequest> {
        let mut request = ImpactRequest {
            diff: self.changes.read_diff()?,
            since: self.changes.since,
            repo_id: self.repo_id,
            index_signature: self.index_signature,
            direction: self.direction,
            max_depth: self.max_depth,
            max_paths: self.max_paths,
            max_paths_per_impacted: self.max_paths_per_impacted,
            max_impacted: self.max_impacted,
            include_explain: self.explain,
            ..ImpactRequest::new(self.seeds.into_seeds())
        };
        if !self.edge_types.is_empty() {
            request.edge_types = self.edge_types;
        }
        let (policy, output) = (&mut request.policy, &mut request.output);
        policy.prefer_evidence_rich = self.prefer_evidence_rich.unwrap_or(policy.prefer_evidence_rich);
        policy.prefer_shorter_paths = self.prefer_shorter_paths.unwrap_or(policy.prefer_shorter_paths);
        policy.allow_ambiguous_edges = self.allow_ambiguous_edges;
        policy.include_unresolved_candidates = self.include_unresolved_candidates == Some(true);
        output.include_snippets = self.include_snippets.unwrap_or(!self.no_snippets);
        output.snippet_max_bytes = self.snippet_max_bytes;
        output.group_by = self.group_by;
        let is_about_change = request.since.is_some() || request.diff.is_some();
        output.include_tests =
            self.include_tests.unwrap_or(format == Format::Md || (format == Format::Text && is_about_change));
        Ok(request)
    }
}
