//! `architecture`.

use std::path::PathBuf;

use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::architecture;
use crate::{ArchitectureRequest, Result};

/// List import cycles and breaches of architecture.rules; exit with 1 on a breach
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats architecture
  pairofcleats architecture --baseline architecture.json")]
pub(super) struct Architecture {
    /// Only what is new since this earlier JSON report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Count the imports of tests too
    #[arg(long)]
    include_tests: bool,
    /// Also list the cycles that only a deferred or type-only import closes
    #[arg(long)]
    all_cycles: bool,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl Architecture {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let index = context.open(&self.freshness)?;
        let report =
            index.architecture(&ArchitectureRequest { baseline: self.baseline, include_tests: self.include_tests })?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&architecture::markdown(&report, self.all_cycles))?,
            _ => output::print(&architecture::text(&report, self.all_cycles))?,
        }
        Ok(match report.passed {
            true => Outcome::Done,
            false if report.is_refused() => Outcome::No,
            false => Outcome::Incomplete,
        })
    }
}
