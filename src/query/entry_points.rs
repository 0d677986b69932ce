//! Lists the ways into the code.

use schemars::JsonSchema;
use serde::Serialize;

use crate::store::Build;
use crate::store::rows::EntryPointRow;
use crate::{EntryKind, EntryPoint, FrameworkUse, Index, Result};

/// Which entry points to list.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EntryPointsRequest {
    /// All, when empty.
    pub kinds: Vec<EntryKind>,
}

/// Every way into the code, and the frameworks for which none was found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EntryPointsReport {
    /// A hash of everything that the index depends on.
    pub index_signature: String,
    /// In order of kind, path, method and name. Tests have none.
    pub entry_points: Vec<EntryPoint>,
    /// Each web framework that a manifest lists, with what was found of it.
    pub coverage: Vec<FrameworkUse>,
    /// Whatever else the user should know.
    pub warnings: Vec<String>,
}

impl Index {
    /// Lists routes, remote calls, jobs, event listeners and commands.
    pub fn entry_points(&self, request: &EntryPointsRequest) -> Result<EntryPointsReport> {
        let build = Build::open(self.build_dir())?;
        let all = build.rows::<EntryPointRow>()?.into_iter().map(|row| row.entry_point);
        Ok(EntryPointsReport {
            index_signature: self.signature().to_owned(),
            entry_points: all.filter(|it| request.kinds.is_empty() || request.kinds.contains(&it.kind)).collect(),
            coverage: build.state().frameworks.clone(),
            warnings: self.warnings_for_findings(),
        })
    }
}
