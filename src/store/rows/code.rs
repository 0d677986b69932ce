//! Files, chunks and call sites.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, Region, Row, SchemaVersion, halve, halve_text};
use crate::vocabulary::Severity;

/// One source file, whether or not it could be analysed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FileMetaRow {
    pub schema_version: SchemaVersion,
    pub file: String,
    pub language_id: String,
    /// Of the file's bytes. Null for a file that was skipped unread.
    pub hash: Option<String>,
    pub is_test: bool,
    pub status: FileStatus,
    /// Why the file is partial or skipped.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FileStatus {
    Ok,
    Partial,
    Skipped,
}

impl Artifact for FileMetaRow {
    const FILE: &'static str = "file_meta.jsonl";
}

impl Row for FileMetaRow {
    const ORDER: &'static str = "file";

    fn key(&self) -> impl Ord {
        &self.file
    }

    fn trim(&mut self) -> bool {
        self.reason.as_mut().is_some_and(halve_text)
    }
}

/// A function, method, class, type, top-level variable, prose section or a file's top level.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChunkMetaRow {
    pub schema_version: SchemaVersion,
    #[schemars(pattern("^ck:[0-9a-f]{24}$"))]
    pub chunk_uid: String,
    pub symbol_id: String,
    /// SHA-256 of the chunk's text without nested chunks.
    #[schemars(pattern("^[0-9a-f]{64}$"))]
    pub text_hash: String,
    pub file: String,
    pub name: String,
    pub kind: ChunkKind,
    #[schemars(range(min = 1))]
    pub start_line: u32,
    #[schemars(range(min = 1))]
    pub end_line: u32,
    /// Only where the chunk has local risk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub docmeta: Option<Docmeta>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChunkKind {
    Module,
    Function,
    Method,
    Class,
    Type,
    Variable,
    Section,
    Field,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Docmeta {
    pub risk: RiskDocmeta,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RiskDocmeta {
    pub summary: CompactSummary,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CompactSummary {
    pub counts: super::SignalTotals,
    /// Of the chunk's sinks. Null when it has none.
    pub max_severity: Option<Severity>,
    /// The categories of its sinks, worst first, at most three.
    pub top_categories: Vec<String>,
}

impl Artifact for ChunkMetaRow {
    const FILE: &'static str = "chunk_meta.jsonl";
}

impl Row for ChunkMetaRow {
    const ORDER: &'static str = "file, startLine, symbolId";

    fn key(&self) -> impl Ord {
        (&self.file, self.start_line, &self.symbol_id)
    }

    fn trim(&mut self) -> bool {
        halve_text(&mut self.name)
    }
}

/// One call and one of its targets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallSiteRow {
    pub schema_version: SchemaVersion,
    #[schemars(pattern("^callsite:[0-9a-f]{24}$"))]
    pub call_site_id: String,
    pub caller_chunk_uid: String,
    /// Null for a call with no target in the repo, which only `callSites: "all"` lists.
    pub target_chunk_uid: Option<String>,
    pub file: String,
    #[serde(flatten)]
    pub region: Region,
    /// `call`, `new`, or an implicit kind such as `getter`, `decorator` or `callback`.
    pub kind: String,
    /// The callee as written, with whitespace collapsed, cut to 256 bytes.
    pub callee_raw: String,
    /// The qualified name of what is called where it is known, else the callee without layout.
    pub callee_normalized: String,
    /// The first arguments as written, each cut short.
    pub args: Vec<String>,
}

impl CallSiteRow {
    /// The id that the other fields give.
    pub(crate) fn computed_id(&self) -> String {
        let (start, end) = (self.region.start(), self.region.end());
        crate::identity::evidence_id("callsite", &self.file, start, end, &self.kind, &self.callee_raw)
    }
}

impl Artifact for CallSiteRow {
    const FILE: &'static str = "call_sites.jsonl";
}

impl Row for CallSiteRow {
    const ORDER: &'static str = "file, span, callSiteId, targetChunkUid";

    fn key(&self) -> impl Ord {
        (&self.file, self.region, &self.call_site_id, &self.target_chunk_uid)
    }

    fn trim(&mut self) -> bool {
        halve(&mut self.args, 0) || halve_text(&mut self.callee_normalized)
    }
}
