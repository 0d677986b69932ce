//! Checks a build from its own files alone. Every fault is reported: none stops the other checks.

mod entry_points;
mod files;
mod flows;
mod origins;
mod references;

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::rows::*;
use files::{Folder, Rows};

/// What `index validate` found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Validation {
    /// Whether there are no faults.
    pub ok: bool,
    /// In order of file and row.
    pub faults: Vec<Fault>,
}

impl Validation {
    pub(crate) fn new(mut faults: Vec<Fault>) -> Self {
        faults.sort_by(|left, right| (&left.file, left.row).cmp(&(&right.file, right.row)));
        Self { ok: faults.is_empty(), faults }
    }
}

/// One piece of damage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of damage.
    pub code: FaultCode,
    /// A file of the build, or of the index folder around it.
    pub file: String,
    /// The line of the file, from 1. Null when the fault is the whole file's.
    pub row: Option<usize>,
    /// What is wrong.
    pub message: String,
}

/// The kinds of damage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultCode {
    /// A file that the build needs is not there.
    MissingFile,
    /// A file is there that the build should not have.
    UnlistedFile,
    /// A file's size or SHA-256 is not the manifest's.
    Checksum,
    /// A file's number of rows is not the manifest's.
    RowCount,
    /// Another version of the format wrote the build.
    Version,
    /// A row is not JSON.
    BadJson,
    /// A row breaks its schema.
    Schema,
    /// A row is over 32 KiB.
    RowTooLong,
    /// A row is out of order, or repeats the key of the one before it.
    Order,
    /// An id is not the one that its row's fields give.
    IdMismatch,
    /// Two rows have the same id.
    DuplicateId,
    /// A row names a file, chunk, call site, flow or finding that the build lacks, or that says otherwise.
    BadReference,
    /// A flow's path does not lead from its source to its sink.
    BrokenPath,
    /// A count is not that of the rows.
    Stats,
    /// The graph fails its own check.
    Graph,
    /// The pointer to the current build is damaged.
    Pointer,
    /// The cache of parsed files is damaged.
    Cache,
}

impl Fault {
    pub(crate) fn of_file(code: FaultCode, file: &str, message: impl Into<String>) -> Self {
        Self { code, file: file.to_owned(), row: None, message: message.into() }
    }

    fn of_row<A: Artifact>(code: FaultCode, row: usize, message: impl Into<String>) -> Self {
        Self { row: Some(row), ..Self::of_file(code, A::FILE, message) }
    }
}

/// What could be read of a build.
struct Tables {
    state: Option<IndexState>,
    stats: Option<RiskStats>,
    files: Rows<FileMetaRow>,
    chunks: Rows<ChunkMetaRow>,
    entry_points: Rows<EntryPointRow>,
    summaries: Rows<RiskSummaryRow>,
    findings: Rows<RiskFindingRow>,
    origins: Rows<RiskOriginRow>,
    origin_runs: Rows<OriginRunsRow>,
    flows: Rows<RiskFlowRow>,
    call_sites: Rows<CallSiteRow>,
    witnesses: Rows<WitnessRow>,
    excerpts: Rows<ExcerptRow>,
}

pub(crate) fn validate(build_folder: &Path) -> Vec<Fault> {
    let mut folder = Folder::open(build_folder);
    let tables = Tables {
        state: folder.state(),
        stats: folder.document(),
        files: folder.rows(),
        chunks: folder.rows(),
        entry_points: folder.rows(),
        summaries: folder.rows(),
        findings: folder.rows(),
        origins: folder.rows(),
        origin_runs: folder.rows(),
        flows: folder.rows(),
        call_sites: folder.rows(),
        witnesses: folder.rows(),
        excerpts: folder.rows(),
    };
    folder.check_graph();
    let mut faults = folder.finish();
    references::check(&tables, &mut faults);
    faults
}
