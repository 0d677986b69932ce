//! `completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Outcome, output};
use crate::Result;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(pairofcleats completions bash)
  pairofcleats completions fish > ~/.config/fish/completions/pairofcleats.fish")]
pub(super) struct Completions {
    /// The shell to complete for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Outcome> {
        // The generator panics when a write fails, so it is not given the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "pairofcleats", &mut script);
        output::stream(|out| out.write_all(&script))?;
        Ok(Outcome::Done)
    }
}
