//! `config show`.

use super::{Context, Format, Outcome, output};
use crate::Result;
use crate::render::index::config_text;

/// Print the effective config, and what it turns off
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats config show
  pairofcleats config show --config ci/strict.json --json")]
pub(super) struct Show {}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let checkout = context.repo()?.checkout()?;
        checkout.rules()?;
        let report = checkout.config.report(checkout.mode);
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&config_text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
