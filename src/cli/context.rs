//! The flags that commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::output;
use super::progress::ProgressLine;
use crate::{Clock, Error, ErrorKind, Freshness, Index, Mode, Repo, Result, Tolerance};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Context {
    /// The repo's folder [default: the enclosing git root, else the current folder]
    #[arg(long, global = true, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// Where the index is kept [default: <repo>/.pairofcleats]
    #[arg(long, global = true, value_name = "DIR")]
    index_root: Option<PathBuf>,
    /// The config file [default: <repo>/.pairofcleats.json; for a query, the last build's]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Index source code, or Markdown
    #[arg(long, global = true, default_value = "code", value_parser = mode_parser())]
    mode: Mode,
    /// The format of the result [default: text]
    #[arg(long, global = true)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, global = true, conflicts_with = "format")]
    json: bool,
    /// Print no progress and no warnings
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Fix every timestamp and write timings as 0 [default: SOURCE_DATE_EPOCH, else the clock]
    #[arg(long, global = true, value_name = "ISO")]
    now: Option<Clock>,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["code", "prose"]).map(|name| if name == "prose" { Mode::Prose } else { Mode::Code })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    #[value(alias = "markdown")]
    Md,
    Sarif,
    Html,
    Dot,
    Mermaid,
}

impl Format {
    fn name(&self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Args, Debug, Clone, Copy)]
pub(super) struct FreshnessFlags {
    /// Read the index as it stands, and write nothing
    #[arg(long)]
    no_refresh: bool,
    /// Fail when the index is stale or does not match
    #[arg(long, group = "tolerance")]
    strict: bool,
    /// Warn when it is (the default)
    #[arg(long, group = "tolerance")]
    warn: bool,
    /// Say nothing when it is
    #[arg(long, group = "tolerance")]
    loose: bool,
}

impl FreshnessFlags {
    pub(super) fn freshness(self) -> Freshness {
        let tolerance = match self {
            Self { strict: true, .. } => Tolerance::Strict,
            Self { loose: true, .. } => Tolerance::Loose,
            _ => Tolerance::Warn,
        };
        Freshness { refresh: !self.no_refresh, tolerance }
    }
}

impl Context {
    pub(super) fn repo(&self) -> Result<Repo> {
        let mut repo = self.repo.as_ref().map_or_else(Repo::enclosing, Repo::at)?;
        if let Some(folder) = &self.index_root {
            repo = repo.with_index_root(folder);
        }
        if let Some(file) = &self.config {
            repo = repo.with_config(file);
        }
        if let Some(line) = ProgressLine::on_terminal().filter(|_| !self.quiet) {
            repo = repo.with_progress(line);
        }
        Ok(repo.with_mode(self.mode).with_clock(self.clock()?))
    }

    pub(super) fn clock(&self) -> Result<Clock> {
        self.now.map_or_else(Clock::from_environment, Ok)
    }

    pub(super) fn config_file(&self) -> Option<&std::path::Path> {
        self.config.as_deref()
    }

    pub(super) fn index_root(&self) -> Option<&std::path::Path> {
        self.index_root.as_deref()
    }

    /// A line of progress, on a terminal only.
    pub(super) fn announce(&self, step: String) {
        if !self.quiet && std::io::IsTerminal::is_terminal(&std::io::stderr()) {
            eprintln!("{step}");
        }
    }

    /// Opens the index, and prints its warnings.
    pub(super) fn open(&self, flags: &FreshnessFlags) -> Result<Index> {
        let index = self.repo()?.open(flags.freshness())?;
        index.warnings().iter().for_each(|warning| self.warn(warning));
        Ok(index)
    }

    /// The format asked for, which must be one of `offered`. The first of them is the default.
    pub(super) fn format(&self, offered: &[Format]) -> Result<Format> {
        let asked = if self.json { Format::Json } else { self.format.unwrap_or(offered[0]) };
        if offered.contains(&asked) {
            return Ok(asked);
        }
        let offered = offered.iter().map(Format::name).collect::<Vec<_>>().join(", ");
        Err(Error::new(ErrorKind::Usage, format!("this command has no {} format; use one of: {offered}", asked.name())))
    }

    pub(super) fn wants_json(&self) -> bool {
        self.json || self.format == Some(Format::Json)
    }

    /// Leaves out the index's own warnings, which `open` has printed.
    pub(super) fn warn_of_report(&self, index: &Index, warnings: &[String]) {
        warnings.iter().filter(|warning| !index.warnings().contains(warning)).for_each(|warning| self.warn(warning));
    }

    pub(super) fn warn(&self, message: impl std::fmt::Display) {
        if !self.quiet {
            output::print_warning(message);
        }
    }
}
