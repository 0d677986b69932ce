//! The list of a build's files, with what is needed to detect damage to any of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::rows::{Artifact, SchemaVersion};
use crate::identity;

/// Rises whenever a private layout changes, so that an older index is rebuilt and never misread.
pub(crate) const FORMAT_VERSION: u32 = 3;

pub(crate) const GRAPH_FILE: &str = "graph.bin";

/// Every other file of a build, in order of name.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    pub schema_version: SchemaVersion,
    /// The version of the files whose layout is private.
    pub format_version: u32,
    pub files: Vec<ManifestEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ManifestEntry {
    pub name: String,
    pub bytes: u64,
    /// Null for a binary file.
    pub rows: Option<u64>,
    #[schemars(pattern("^[0-9a-f]{64}$"))]
    pub sha256: String,
}

impl Artifact for Manifest {
    const FILE: &'static str = "manifest.json";
}

impl Manifest {
    pub(crate) fn entry(&self, name: &str) -> Option<&ManifestEntry> {
        self.files.iter().find(|entry| entry.name == name)
    }
}

impl ManifestEntry {
    /// How `content` differs from what was written, if it does.
    pub(super) fn mismatch(&self, content: &[u8]) -> Option<String> {
        if content.len() as u64 != self.bytes {
            return Some(format!("has {} bytes, but manifest.json says {}", content.len(), self.bytes));
        }
        (identity::hex(&Sha256::digest(content)) != self.sha256)
            .then(|| "does not match its SHA-256 in manifest.json".to_owned())
    }
}
