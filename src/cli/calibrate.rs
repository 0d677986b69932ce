//! `calibrate`.

use std::path::PathBuf;

use super::{Context, Format, Outcome, output};
use crate::Result;
use crate::calibrate::{self, Options};
use crate::graph::{HUGE_PRESET, TYPICAL_PRESET};
use crate::render::calibration;

/// Measure the graphs of a list of repos, and recommend default caps
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats calibrate --corpora ../corpora --write-defaults
  pairofcleats calibrate --repos my-repos.json --out-dir results --run-id ci --now 2026-02-01")]
pub(super) struct Calibrate {
    /// The list of repos, each with an id, a tier and a language
    #[arg(long, value_name = "FILE", default_value = "benchmarks/repos.json")]
    repos: PathBuf,
    /// The folder that holds each repo under its id [default: the list's folder]
    #[arg(long, value_name = "DIR")]
    corpora: Option<PathBuf>,
    /// Only the repos with these ids, separated by commas
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    only: Vec<String>,
    /// The caps to measure under
    #[arg(long, default_value = "typical")]
    preset: Preset,
    /// Decides which symbols are drawn
    #[arg(long, value_name = "N", default_value_t = 12345)]
    seed: u64,
    /// Symbols drawn from each repo
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
    /// Where the results go, in <date>/graph-caps
    #[arg(long, value_name = "DIR", default_value = "benchmarks/results")]
    out_dir: PathBuf,
    /// The run's name in the results [default: its time]
    #[arg(long, value_name = "TEXT")]
    run_id: Option<String>,
    /// Also write the recommended caps here [default: docs/perf/graph-caps-defaults.json]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "docs/perf/graph-caps-defaults.json")]
    write_defaults: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Typical,
    #[value(alias = "problematic")]
    Huge,
}

impl Calibrate {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let scratch = std::env::temp_dir().join(format!("pairofcleats-calibrate-{}", std::process::id()));
        let options = Options {
            repos: self.repos,
            corpora: self.corpora,
            only: self.only,
            defaults_file: self.write_defaults,
            index_root: context.index_root().unwrap_or(&scratch).to_owned(),
            config: context.config_file().map(PathBuf::from),
            preset: if matches!(self.preset, Preset::Huge) { HUGE_PRESET } else { TYPICAL_PRESET },
            seed: self.seed,
            samples: self.samples as usize,
            run_id: self.run_id,
            clock: context.clock()?,
        };
        fs_err::create_dir(&scratch)?;
        let calibration = calibrate::calibrate(&options, |id| context.announce(format!("Measuring {id}")));
        fs_err::remove_dir_all(&scratch)?;
        let mut calibration = calibration?;
        let bundle = calibration.write_bundle(&self.out_dir)?;
        if let Some(warning) = calibration.write_defaults()? {
            context.warn(warning);
        }
        match format {
            Format::Json => output::print_json(&calibration.summary)?,
            _ => output::print(&calibration::text(&calibration.defaults, &bundle))?,
        }
        Ok(Outcome::Done)
    }
}
