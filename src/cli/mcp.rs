//! `mcp`.

use super::{Context, FreshnessFlags, Outcome};
use crate::Result;
use crate::mcp::{self, Detail, Settings};

/// Serve the queries as MCP tools, over standard input and output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats mcp --repo /home/me/app
  pairofcleats mcp --detail full --max-result-bytes 100000")]
pub(super) struct Mcp {
    /// List tools as `impact.analyze` instead of `impact_analyze`; both can always be called
    #[arg(long)]
    dotted_names: bool,
    /// With full, every reply has the whole report as JSON, and every tool an output schema
    #[arg(long, default_value = "compact")]
    detail: Detail,
    /// Lower the limits that a call leaves open until its result is this small
    #[arg(long, value_name = "N", default_value_t = 39_000)]
    max_result_bytes: usize,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl Mcp {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let Self { dotted_names, detail, max_result_bytes, freshness } = self;
        mcp::serve(Settings {
            repo: context.repo()?,
            freshness: freshness.freshness(),
            dotted_names,
            detail,
            max_result_bytes,
        })?;
        Ok(Outcome::Done)
    }
}
