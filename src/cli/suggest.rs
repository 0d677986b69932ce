//! `suggest-tests`.

use super::seeds::{ChangeFlags, SeedFlags, WalkFlags, start_group};
use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::suggestions;
use crate::{Error, ErrorKind, Result, Runner, TestSelection, TestsRequest};

/// List the tests that a symbol, a file or a change may affect, best first
#[derive(clap::Args)]
#[command(group = start_group(), after_help = "\
Examples:
  pairofcleats suggest-tests --since origin/main
  pairofcleats suggest-tests --since origin/main --script > tests.sh && sh tests.sh
  pairofcleats suggest-tests Store.save --explain")]
pub(super) struct SuggestTests {
    /// Also select everything that imports the change, however indirectly
    #[arg(long)]
    safe: bool,
    /// Print only the runner's arguments, one a line; those of every test file when the whole suite should run
    #[arg(long, alias = "runner-args", conflicts_with_all = ["format", "json", "explain"])]
    args: bool,
    /// Print a shell script that runs the tests from the repo's root, each with its runner
    #[arg(long, conflicts_with_all = ["format", "json", "explain", "args"])]
    script: bool,
    /// The runner to write arguments for [default: the one that the repo suggests]
    #[arg(long)]
    runner: Option<Runner>,
    /// List at most this many test files; the runner's arguments still name them all
    #[arg(long, value_name = "N")]
    max_tests: Option<u32>,
    /// Give every case, and each hop with its evidence
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    freshness: FreshnessFlags,
    #[command(flatten)]
    walk: WalkFlags,
    #[command(flatten)]
    seeds: SeedFlags,
    #[command(flatten)]
    changes: ChangeFlags,
}

impl SuggestTests {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let request = TestsRequest {
            diff: self.changes.read_diff()?,
            since: self.changes.since,
            safe: self.safe,
            never_empty: self.args || self.script,
            runner: self.runner,
            max_tests: self.max_tests,
            caps: self.walk.caps(),
            ..TestsRequest::new(self.seeds.into_seeds())
        };
        let index = context.open(&self.freshness)?;
        let report = index.suggest_tests(&request)?;
        context.warn_of_report(&index, &report.warnings);
        for file in report.selection.left_out.iter().filter(|_| self.args || self.script) {
            context.warn(format!(
                "{file} is affected, but no runner's config collects it; name it in tests.rules to run it"
            ));
        }
        if (self.args || self.script) && report.selection.commands.is_empty() && !report.selection.left_out.is_empty() {
            let message = "only tests that no config collects are affected; name them in tests.rules or tests.ignore";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        match format {
            _ if self.args => print_arguments(context, &report.selection, self.runner)?,
            _ if self.script => print_script(context, &report.selection, self.runner)?,
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&suggestions::markdown(&report))?,
            _ => output::print(&suggestions::text(&report, self.explain))?,
        }
        Ok(Outcome::Done)
    }
}

fn print_script(context: &Context, selection: &TestSelection, runner: Option<Runner>) -> Result<()> {
    if selection.total_files == 0 && selection.commands.is_empty() {
        let message = "the index has no test files, so the script would run nothing; see `pairofcleats index status`";
        return Err(Error::new(ErrorKind::Usage, message));
    }
    selection.reasons.iter().for_each(|reason| context.warn(format!("the whole suite should run: {reason}")));
    let wanted = selection.commands.iter().filter(|command| runner.is_none_or(|runner| runner == command.runner));
    output::print(&suggestions::script(wanted))
}

fn print_arguments(context: &Context, selection: &TestSelection, runner: Option<Runner>) -> Result<()> {
    selection.reasons.iter().for_each(|reason| context.warn(format!("the whole suite should run: {reason}")));
    let wanted = selection.commands.iter().filter(|command| runner.is_none_or(|runner| runner == command.runner));
    match Vec::from_iter(wanted).as_slice() {
        [] => Ok(()),
        [command] => output::print(&suggestions::arguments(command)),
        commands => {
            let names: Vec<_> = commands.iter().map(|command| format!("{:?}", command.runner).to_lowercase()).collect();
            let message = format!("the tests need several runners; choose one of {} with --runner", names.join(", "));
            Err(Error::new(ErrorKind::Usage, message))
        }
    }
}
