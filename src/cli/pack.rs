//! `context-pack`.

use super::seeds::{SeedFlags, WalkFlags, start_group};
use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::pack;
use crate::{Caps, PackRequest, Result};

/// Gather a symbol's source with that of its callers, callees, types and risk flows, within a budget
#[derive(clap::Args)]
#[command(group = start_group(), after_help = "\
Examples:
  pairofcleats context-pack Store.save --max-tokens 2000 --format md
  pairofcleats context-pack src/db.py:42 --max-bytes 16000 --json")]
pub(super) struct ContextPack {
    /// The size of the whole output
    #[arg(long, value_name = "N")]
    max_bytes: Option<u32>,
    /// The size of the whole output, at 3 bytes a token [default: 8000, when neither is given]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    #[command(flatten)]
    freshness: FreshnessFlags,
    #[command(flatten)]
    walk: WalkFlags,
    /// Symbols to choose from, seeds included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_nodes: Option<u32>,
    #[command(flatten)]
    seeds: SeedFlags,
}

impl ContextPack {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let index = context.open(&self.freshness)?;
        let request = PackRequest {
            seeds: self.seeds.into_seeds(),
            max_bytes: self.max_bytes,
            max_tokens: self.max_tokens,
            caps: Caps { max_nodes: self.max_nodes, ..self.walk.caps() },
        };
        let render = if format == Format::Md { pack::markdown } else { pack::text };
        let report = match format {
            Format::Json => index.context_pack(&request)?,
            _ => index.context_pack_as(&request, |pack| render(pack).len())?,
        };
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&render(&report))?,
        }
        Ok(Outcome::Done)
    }
}
