//! `entry-points`.

use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::entry_points;
use crate::{EntryKind, EntryPointsRequest, Result};

/// List every way into the code: routes, remote calls, jobs, event listeners and commands
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats entry-points
  pairofcleats entry-points --kind http,rpc --json")]
pub(super) struct EntryPoints {
    /// Only these kinds, separated by commas
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    kind: Vec<EntryKind>,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl EntryPoints {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let index = context.open(&self.freshness)?;
        let report = index.entry_points(&EntryPointsRequest { kinds: self.kind })?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&entry_points::markdown(&report))?,
            _ => output::print(&entry_points::text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
