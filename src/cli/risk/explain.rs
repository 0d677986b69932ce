//! `risk explain`.

use crate::cli::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::findings::text;
use crate::{ExplainRequest, Result};

/// Show a flow step by step, or say why a line has no finding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats risk explain 3f2a9c1b7d
  pairofcleats risk explain src/db.py:42 --max-flows 10")]
pub(in crate::cli) struct Explain {
    /// The start of a finding's or a flow's id, or FILE:LINE
    target: String,
    /// Show at most this many flows for each finding [default: 3]
    #[arg(long, value_name = "N")]
    max_flows: Option<u32>,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl Explain {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let request = ExplainRequest { target: self.target, max_flows: self.max_flows };
        let index = context.open(&self.freshness)?;
        let explanation = index.explain(&request)?;
        context.warn_of_report(&index, &explanation.warnings);
        match format {
            Format::Json => output::print_json(&explanation)?,
            _ => output::print(&text::explain(&explanation))?,
        }
        Ok(Outcome::Done)
    }
}
