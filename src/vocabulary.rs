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

/// What sets an entry point off.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EntryKind {
    /// A request to a path.
    #[default]
    Http,
    /// A remote call by name.
    Rpc,
    /// A queue or a schedule.
    Job,
    /// An event or a message.
    Event,
    /// A command line.
    Command,
}

impl EntryKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Rpc => "rpc",
            Self::Job => "job",
            Self::Event => "event",
            Self::Command => "command",
        }
    }
}

/// A web framework that a package depends on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FrameworkUse {
    /// The file that lists it.
    pub manifest: String,
    /// Its name, for a person.
    pub framework: String,
    /// The rule that knows it, as `indexing.riskRules.disable` takes it.
    pub rule_id: String,
    /// How many routes and remote calls its rules found in the package, and in those that it shares code with.
    pub entry_points: usize,
    /// Whether the package's input may be unseen, so that a gate cannot pass.
    pub is_gap: bool,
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

/// How far a finding's confidence lets it be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ConfidenceBand {
    /// 0.9 or more.
    Strong,
    /// From 0.7 up to 0.9.
    Fair,
    /// Below 0.7.
    Weak,
}

impl ConfidenceBand {
    pub(crate) fn of(confidence: f32) -> Self {
        match confidence {
            0.9.. => Self::Strong,
            0.7.. => Self::Fair,
            _ => Self::Weak,
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Fair => "fair",
            Self::Weak => "weak",
        }
    }
}

/// Where one function leaves data for another, with no call between them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SharedState {
    /// What sort of place it is.
    pub kind: SharedStateKind,
    /// That of the column, event, variable or field. Null where the code does not show it.
    pub name: Option<String>,
    /// The table of a column, the class of a field, or the file of a variable that both ends import.
    pub owner: Option<String>,
}

/// What sort of place functions share data in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SharedStateKind {
    /// A database table.
    Table,
    /// An event or a queue.
    Event,
    /// A global, or a variable that closures assign.
    Variable,
    /// A field of a class, or of an object that a framework hands around.
    Field,
    /// Anything else that a library keeps, such as a component's state or an event whose name is not known.
    Library,
}

impl SharedState {
    /// `code` marks a name from the repo.
    pub(crate) fn label(&self, code: impl Fn(&str) -> String) -> String {
        use SharedStateKind::*;
        match (self.kind, self.name.as_deref().map(&code), self.owner.as_deref().map(&code)) {
            (Table, Some(name), Some(owner)) => format!("the column {name} of the table {owner}"),
            (Table, Some(name), None) => format!("the column {name} of a table"),
            (Table, None, Some(owner)) => format!("the table {owner}"),
            (Table, None, None) => "a table".to_owned(),
            (Event, Some(name), _) => format!("the event or queue {name}"),
            (Event, None, _) => "an event or queue".to_owned(),
            (Variable, Some(name), Some(owner)) => format!("the variable {name} of {owner}"),
            (Variable, Some(name), None) => format!("the shared variable {name}"),
            (Variable, None, _) => "a shared variable".to_owned(),
            (Field, Some(name), Some(owner)) => format!("the field {name} of {owner}"),
            (Field, Some(name), None) => format!("the shared field {name}"),
            (Field, None, Some(owner)) => format!("a field of {owner}"),
            (Field, None, None) => "a shared field".to_owned(),
            (Library, ..) => "a library's state".to_owned(),
        }
    }
}

/// How the analysis may have taken more to be untrusted than is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Approximation {
    /// A bound was passed, so fields or calls are no longer all told apart.
    Coarse,
    /// Only a part of an object was untrusted, and all that is computed from it is taken to be.
    Inferred,
}

/// Starts the reason of a file that is skipped for being a minifier's output.
pub(crate) const MINIFIED: &str = "minified";

pub(crate) fn is_named_minified(path: &str) -> bool {
    [".min.js", ".min.mjs", ".min.cjs", "-min.js"].iter().any(|ending| path.ends_with(ending))
}

/// The `languageId` of an HTML file outside the folders of templates.
pub(crate) const STATIC_PAGE: &str = "html-page";

/// The `languageId` of an XML file that is named like a MyBatis mapper.
pub(crate) const MAPPER: &str = "mybatis";

/// The front end of pages, templates and mappers.
pub(crate) const TEMPLATE_FAMILY: &str = "template";

/// The marks in the JSON that stands for a config which is code.
pub(crate) mod settings {
    /// A key of an object that may have more keys than the text shows.
    pub(crate) const OPEN: &str = "...";
    /// The one key of an object that stands for a regular expression.
    pub(crate) const REGEX: &str = "<regex>";
    /// Starts a path that is relative to the config's own folder.
    pub(crate) const FOLDER: &str = "<folder>";
}
