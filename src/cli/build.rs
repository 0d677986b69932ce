//! `index build`.

use std::num::NonZero;

use super::{Context, Format, Outcome, output};
use crate::render::index::build_text;
use crate::{BuildOptions, Result};

/// Build the index, or bring it up to date
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats index build
  pairofcleats index build --repo ../app --index-root /tmp/app-index --json
  pairofcleats index build --mode prose")]
pub(super) struct Build {
    /// Ignore the cache and the last build
    #[arg(long)]
    full: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

impl Build {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let report = context.repo()?.build(BuildOptions { full: self.full, threads: self.threads })?;
        report.warnings.iter().for_each(|warning| context.warn(warning));
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&build_text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
