//! `index status`.

use super::{Context, Format, Outcome, output};
use crate::Result;
use crate::render::index::status_text;

/// Say whether the index is fresh, and which files it does not cover; never rebuilds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats index status
  ls \"$(pairofcleats index status --path)\"")]
pub(super) struct Status {
    /// Print only the folder of the current build
    #[arg(long)]
    path: bool,
}

impl Status {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let repo = context.repo()?;
        if self.path && format == Format::Text {
            let build = repo.current_build()?;
            output::stream(|out| out.write_all(&[build.dir.as_os_str().as_encoded_bytes(), b"\n"].concat()))?;
            return Ok(Outcome::Done);
        }
        let report = repo.status()?;
        report.warnings.iter().for_each(|warning| context.warn(warning));
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&status_text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
