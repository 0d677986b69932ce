//! What a query for tests asks and answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Runner;
use crate::query::{ChangeSummary, Hop, ResolvedSeed, Seed};
use crate::{Caps, Truncation};

/// Asks which tests a change may affect. It needs a seed, `since` or `diff`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct TestsRequest {
    /// What changed.
    pub seeds: Vec<Seed>,
    /// A git revision: what changed since the merge base, uncommitted and untracked work included.
    pub since: Option<String>,
    /// The text of a unified diff.
    pub diff: Option<String>,
    /// Also select everything that imports the change, however indirectly.
    pub safe: bool,
    /// Select the package's tests for untested code even where nothing could hide a link, if no other test is selected.
    pub never_empty: bool,
    /// The runner for the files of its language, in place of the one that the repo suggests.
    pub runner: Option<Runner>,
    /// The most test files to list. The commands still run them all.
    pub max_tests: Option<u32>,
    /// Limits on the walk. There are none by default, and one that cuts it short sets `runAll`.
    pub caps: Caps,
}

impl TestsRequest {
    /// The request with every default.
    pub fn new(seeds: impl IntoIterator<Item = Seed>) -> Self {
        Self { seeds: Vec::from_iter(seeds), ..Self::default() }
    }
}

/// The tests that a change may affect.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TestsReport {
    /// That of the index which answered.
    pub index_signature: String,
    /// Where the paths start.
    pub seeds: Vec<ResolvedSeed>,
    /// Under `since` or `diff`, what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeSummary>,
    /// The answer.
    #[serde(flatten)]
    pub selection: TestSelection,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// Tests to run.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TestSelection {
    /// Whether `tests` may lack an affected test, so that the whole suite should run.
    pub run_all: bool,
    /// Why the whole suite should run.
    pub reasons: Vec<String>,
    /// How many test files the repo has.
    pub total_files: usize,
    /// Best first.
    pub tests: Vec<SuggestedTest>,
    /// The `symbolId`s of the seeds in product code that no test is known to reach.
    pub untested: Vec<String>,
    /// The affected files that have cases, and that no runner's config collects. No command has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// What runs `tests` or, under `runAll`, every test file.
    pub commands: Vec<TestCommand>,
    /// A record for each cap that cut something.
    pub truncation: Vec<Truncation>,
}

/// A test file that a change may affect.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SuggestedTest {
    /// Its path.
    pub file: String,
    /// The affected cases, and the classes and blocks that are affected as a whole, best first.
    pub cases: Vec<SuggestedCase>,
    /// Whether its other cases may be affected too.
    pub whole_file: bool,
    /// That of `path`, and 0.1 more for a file that is named after its seed, up to 1. It is halved for a file that
    /// only `safe` selects.
    pub score: f64,
    /// The best path from a seed into the file. Empty when the file holds a seed, or has a `reason`.
    pub path: Vec<Hop>,
    /// Why it is selected, where no path leads to it. Its score is then 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A case, or a group of cases, that a change may affect.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SuggestedCase {
    /// Its symbol or, where tests have titles, those of its blocks and its own.
    pub name: String,
    /// Whether it is a class or a block, all of whose cases are affected.
    pub is_group: bool,
    /// The line of its name.
    pub line: u32,
    /// That of `path`, from 0 to 1.
    pub score: f64,
    /// The `symbolId`s from a seed to the case.
    pub path: Vec<String>,
}

/// The tests of one runner.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TestCommand {
    /// The runner.
    pub runner: Runner,
    /// The usual way to start it.
    pub program: Vec<String>,
    /// What selects the tests, in a repo that is one project.
    pub arguments: Vec<String>,
    /// What runs them in any repo: a command for each project.
    pub invocations: Vec<Invocation>,
}

/// A command, and where to run it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Invocation {
    /// From the repo's root, which is `.`.
    pub folder: String,
    /// The program and its arguments.
    pub words: Vec<String>,
}
