//! The command line: a file for each command, over the flags and output that they share.

mod architecture;
mod build;
mod calibrate;
mod completions;
mod config;
mod context;
mod entry_points;
mod export;
mod find;
mod impact;
mod mcp;
mod neighborhood;
mod output;
mod pack;
mod progress;
mod risk;
mod search;
mod seeds;
mod status;
mod suggest;
#[cfg(test)]
mod tests;
mod validate;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::panic_message;
use crate::{Error, ErrorKind, Result};
use context::{Context, Format, FreshnessFlags};

const EXAMPLES: &str = "\
Examples:
  pairofcleats risk list --fail-on high      Find flows from untrusted input to dangerous calls
  pairofcleats impact --seed Store.save      See what depends on a symbol
  pairofcleats index build --repo ../app     Build or update an index; queries also do so by themselves

Exit codes: 0 done, 1 the answer is no, 2 bad usage, config, rule or seed,
3 the index is missing, damaged or incomplete, 4 I/O or internal failure.";

/// A code indexer for CI: call graph, blast radius and source-to-sink flows, with no build step.
#[derive(Parser)]
#[command(name = "pairofcleats", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    /// Build, check or export the index
    #[command(subcommand)]
    Index(IndexCommand),
    Impact(Box<impact::Impact>),
    SuggestTests(suggest::SuggestTests),
    GraphContext(neighborhood::GraphContext),
    ContextPack(pack::ContextPack),
    Search(search::Search),
    /// List callers, callees, implementations, an outline, chains of calls or unused code
    #[command(subcommand)]
    Find(find::FindCommand),
    Architecture(architecture::Architecture),
    EntryPoints(entry_points::EntryPoints),
    /// Find and explain flows from untrusted data to dangerous calls
    #[command(subcommand)]
    Risk(risk::RiskCommand),
    Mcp(mcp::Mcp),
    /// Show the settings in force
    #[command(subcommand)]
    Config(ConfigCommand),
    Calibrate(calibrate::Calibrate),
    Completions(completions::Completions),
}

#[derive(Subcommand)]
enum IndexCommand {
    Build(build::Build),
    Status(status::Status),
    Export(export::Export),
    Validate(validate::Validate),
}

#[derive(Subcommand)]
enum ConfigCommand {
    Show(config::Show),
}

impl Command {
    fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Index(IndexCommand::Build(command)) => command.run(context),
            Self::Index(IndexCommand::Status(command)) => command.run(context),
            Self::Index(IndexCommand::Export(command)) => command.run(context),
            Self::Impact(command) => command.run(context),
            Self::Index(IndexCommand::Validate(command)) => command.run(context),
            Self::SuggestTests(command) => command.run(context),
            Self::GraphContext(command) => command.run(context),
            Self::ContextPack(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::Find(command) => command.run(context),
            Self::Architecture(command) => command.run(context),
            Self::EntryPoints(command) => command.run(context),
            Self::Risk(command) => command.run(context),
            Self::Mcp(command) => command.run(context),
            Self::Config(ConfigCommand::Show(command)) => command.run(context),
            Self::Calibrate(command) => command.run(context),
            Self::Completions(command) => command.run(),
        }
    }
}

/// How a command that did its job ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done = 0,
    /// The answer is no: there are findings, or faults.
    No = 1,
    /// A gate found nothing, but the analysis was incomplete.
    Incomplete = 3,
}

/// The whole of the `pairofcleats` binary. It is not part of the library's API.
#[doc(hidden)]
pub fn run_command_line() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let matches = with_aliases(Arguments::command()).try_get_matches_from(&words);
    let Arguments { command, context } = match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => arguments,
        Err(refusal) => return refuse(&refusal, &words),
    };
    report_only_the_first_panic();
    let outcome = catch_unwind(AssertUnwindSafe(|| command.run(&context))).unwrap_or_else(|panic| {
        let message = format!("a fault in pairofcleats, please report it: {}", panic_message(&*panic));
        Err(Error::new(ErrorKind::Internal, message))
    });
    match outcome {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            output::print_error(&error);
            if context.wants_json() {
                output::print_failure(&error);
            }
            ExitCode::from(error.kind().exit_code())
        }
    }
}

/// A build repeats a panic many times while it looks for the file that causes it.
fn report_only_the_first_panic() {
    let (report, first) = (std::panic::take_hook(), std::sync::Once::new());
    std::panic::set_hook(Box::new(move |panic| first.call_once(|| report(panic))));
}

/// Prints help, the version or a usage error. The flags were not parsed, so `--json` is looked for by hand.
fn refuse(refusal: &clap::Error, words: &[OsString]) -> ExitCode {
    refusal.print().ok();
    if !refusal.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let wants_json = words.iter().any(|word| word == "--json" || word == "--format=json")
        || words.windows(2).any(|pair| pair == ["--format", "json"]);
    if wants_json {
        let text = refusal.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\nUsage:").next().unwrap_or_default();
        output::print_failure(&Error::new(ErrorKind::Usage, cause.split_whitespace().collect::<Vec<_>>().join(" ")));
    }
    ExitCode::from(ErrorKind::Usage.exit_code())
}

/// Lets every `--kebab-case` flag be written `--camelCase` too.
fn with_aliases(command: clap::Command) -> clap::Command {
    command.mut_subcommands(with_aliases).mut_args(|flag| {
        let Some((first, rest)) = flag.get_long().and_then(|name| name.split_once('-')) else { return flag };
        let capitalized = rest.split('-').flat_map(|word| [word[..1].to_uppercase(), word[1..].to_owned()]);
        let alias: String = [first.to_owned()].into_iter().chain(capitalized).collect();
        if flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&alias.as_str())) {
            return flag;
        }
        flag.alias(&*alias.leak())
    })
}
