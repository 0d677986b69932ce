//! `index validate`.

use super::{Context, Format, Outcome, output};
use crate::Result;
use crate::render::validation;

/// Check the index's schemas, checksums, order and references; never rebuilds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats index validate
  pairofcleats index validate --index-root /tmp/app-index --json")]
pub(super) struct Validate {}

impl Validate {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let report = context.repo()?.validate()?;
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&validation::text(&report))?,
        }
        Ok(if report.ok { Outcome::Done } else { Outcome::No })
    }
}
