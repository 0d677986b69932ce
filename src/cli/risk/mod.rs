//! The `risk` commands.

mod explain;
mod list;
mod rules;

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum RiskCommand {
    List(list::List),
    Explain(explain::Explain),
    Rules(rules::Rules),
}

impl RiskCommand {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::List(command) => command.run(context),
            Self::Explain(command) => command.run(context),
            Self::Rules(command) => command.run(context),
        }
    }
}
