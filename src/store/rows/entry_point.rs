//! The ways into the code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, Row, SchemaVersion, halve, halve_text};
use crate::vocabulary::EntryKind;

/// One way into the code.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EntryPoint {
    /// What sets it off.
    pub kind: EntryKind,
    /// A route's whole path, with `{name}` for each variable. It is `?` where it is not known, and null for other kinds.
    pub path: Option<String>,
    /// A route's HTTP method in upper case, or `ANY`. Null for other kinds.
    pub method: Option<String>,
    /// The name of a remote call, job, event or command; that of a route, if it has one.
    pub name: Option<String>,
    /// The `symbolId` of the function or class that serves it. Null where that is outside the repo.
    pub handler: Option<String>,
    /// The file that declares it.
    pub file: String,
    /// The line there.
    #[schemars(range(min = 1))]
    pub line: u32,
    /// What stands before the handler, outermost first, as the code writes it.
    pub middleware: Vec<String>,
    /// The code of the parts of its path or name that are not constant. A leading one is not in `path`.
    pub unknown_parts: Vec<String>,
    /// The rule that found it.
    pub rule_id: String,
}

impl EntryPoint {
    pub(crate) const UNKNOWN_PATH: &str = "?";

    /// `GET /items/{key}`, `job send_mail`.
    pub(crate) fn title(&self) -> String {
        let what = if self.kind == EntryKind::Http { &self.path } else { &self.name };
        format!("{} {}", self.method.as_deref().unwrap_or(self.kind.as_str()), what.as_deref().unwrap_or("?"))
    }

    pub(super) fn trim(&mut self) -> bool {
        halve(&mut self.unknown_parts, 1)
            || halve(&mut self.middleware, 8)
            || [&mut self.path, &mut self.name].into_iter().flatten().max_by_key(|it| it.len()).is_some_and(halve_text)
    }
}

/// One way into the code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EntryPointRow {
    pub schema_version: SchemaVersion,
    #[serde(flatten)]
    pub entry_point: EntryPoint,
}

impl Artifact for EntryPointRow {
    const FILE: &'static str = "entry_points.jsonl";
}

impl Row for EntryPointRow {
    const ORDER: &'static str = "kind, path, method, name, handler, file, line";

    fn key(&self) -> impl Ord {
        &self.entry_point
    }

    fn trim(&mut self) -> bool {
        self.entry_point.trim()
    }
}
