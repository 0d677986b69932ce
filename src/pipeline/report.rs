//! What a build and a status check say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// What a build did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BuildReport {
    /// The folder that holds the artifacts.
    #[serde(serialize_with = "lossy")]
    pub build_dir: PathBuf,
    /// A hash of everything that the index depends on.
    pub index_signature: String,
    /// Why a new build was written. Empty when the index was already fresh.
    pub reasons: Vec<String>,
    /// The parts of the signature that changed: `tool`, `config`, `rules`, `sources` or `manifests`.
    pub changed: Vec<String>,
    /// The source files, counted.
    pub files: FileCounts,
    /// What was not fully analysed.
    #[serde(flatten)]
    pub gaps: Gaps,
    /// How many findings there are, or null when they are gated off.
    pub findings: Option<usize>,
    /// Whatever else the user should know.
    pub warnings: Vec<String>,
    /// Wall-clock time.
    pub timing_ms: Timings,
}

/// Whether the index matches the tree.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StatusReport {
    /// Whether a build would leave the index as it is.
    pub fresh: bool,
    /// Why it would not.
    pub reasons: Vec<String>,
    /// The folder that holds the artifacts.
    #[serde(serialize_with = "lossy")]
    pub build_dir: PathBuf,
    /// The signature of the index as it stands.
    pub index_signature: String,
    /// The source files, as the build that wrote the index counted them.
    pub files: FileCounts,
    /// What was not fully analysed.
    #[serde(flatten)]
    pub gaps: Gaps,
    /// Whatever else the user should know.
    pub warnings: Vec<String>,
}

/// `parsed`, `reused` and `skipped` add up to `total`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileCounts {
    /// Files in a supported language.
    pub total: usize,
    /// Those that this build parsed.
    pub parsed: usize,
    /// Those that it did not have to.
    pub reused: usize,
    /// Parsed or reused, but with a part missing.
    pub partial: usize,
    /// Not analysed at all.
    pub skipped: usize,
}

/// The source that an index does not cover.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Gaps {
    /// The reason for each skipped file, by path.
    pub skipped_files: BTreeMap<String, String>,
    /// The reason for each partial file, by path.
    pub partial_files: BTreeMap<String, String>,
    /// The reason for each other path that was not read, such as a broken manifest or what a sparse checkout lacks.
    #[serde(default)]
    pub unread_paths: BTreeMap<String, String>,
    /// How many files there are in each language that is not supported.
    pub unsupported: BTreeMap<String, usize>,
}

/// Milliseconds in each stage of a build.
#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timings {
    /// The whole build.
    pub total: u64,
    /// Finding and hashing files, and checking the last build.
    pub discover: u64,
    /// Loading the rules.
    pub rules: u64,
    /// Parsing, or reading cached facts.
    pub lower: u64,
    /// Resolving names and calls.
    pub link: u64,
    /// Taint analysis, which runs beside `relations`.
    pub risk: u64,
    /// Building the graph.
    pub relations: u64,
    /// Writing the artifacts.
    pub write: u64,
}

/// The commonest first: `Ruby (12), Shell (1)`.
pub(crate) fn list_languages(counts: &BTreeMap<String, usize>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.iter().map(|(language, count)| format!("{language} ({count})")).collect::<Vec<_>>().join(", ")
}

fn lossy<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}
