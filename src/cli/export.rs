//! `index export`.

use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::Result;
use crate::query::export::ExportKind;

/// Stream the whole graph as JSON Lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats index export calls | jq -r 'select(.status == \"unresolved\") | .calleeRaw'
  pairofcleats index export edges > edges.jsonl")]
pub(super) struct Export {
    /// What each row is
    rows: ExportKind,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        context.format(&[Format::Json])?;
        let index = context.open(&self.freshness)?;
        let mut failure = None;
        output::stream(|out| {
            let mut written = Ok(());
            let write = |rows: &[u8]| {
                written = out.write_all(rows);
                written.is_ok()
            };
            failure = index.export(self.rows, write).err();
            written
        })?;
        failure.map_or(Ok(Outcome::Done), Err)
    }
}
