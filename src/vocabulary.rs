//! Words that the analysis, the artifacts and the reports all use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much harm a finding can do.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Rarely harmful alone.
    Low,
    /// Harmful in some settings.
    Medium,
    /// Exposes data or other users.
    High,
    /// Lets an attacker run code.
    Critical,
}

impl Severity {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

/// How a flow gets from one chunk to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StepKind {
    /// An argument goes down.
    Call,
    /// A value or a mutated argument comes back up.
    Return,
    /// A global, a field or a captured variable.
    Shared,
}

/// Starts the reason of a file that is skipped for being a minifier's output.
pub(crate) const MINIFIED: &str = "minified";

pub(crate) fn is_named_minified(path: &str) -> bool {
    [".min.js", ".min.mjs", ".min.cjs", "-min.js"].iter().any(|ending| path.ends_with(ending))
}
