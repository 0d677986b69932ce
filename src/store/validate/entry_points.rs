//! Checks that entry points name files and symbols of the build, and that flows name entry points.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::references::{ById, each_row};
use super::{Fault, FaultCode, Tables};
use crate::store::rows::{Artifact, ChunkMetaRow, EntryPoint, EntryPointRow, FileMetaRow};

pub(super) fn check(
    tables: &Tables,
    files: &ById<'_, FileMetaRow>,
    symbols: &FxHashSet<&String>,
    faults: &mut Vec<Fault>,
) {
    each_row(&tables.entry_points, faults, |check, EntryPointRow { entry_point, .. }| {
        check.find(files, &entry_point.file);
        if let Some(handler) =
            entry_point.handler.as_ref().filter(|it| tables.chunks.is_whole() && !symbols.contains(it))
        {
            check.fault(FaultCode::BadReference, format!("{handler} is not in {}", ChunkMetaRow::FILE));
        }
    });
    // A long row may have been trimmed, but never of these.
    let identity = |it: &EntryPoint| (it.kind, it.method.clone(), it.handler.clone(), it.file.clone(), it.line);
    let listed: BTreeSet<_> = tables.entry_points.values().map(|row| identity(&row.entry_point)).collect();
    each_row(&tables.flows, faults, |check, flow| {
        if let Some(named) =
            flow.entry_point.as_ref().filter(|it| tables.entry_points.is_whole() && !listed.contains(&identity(it)))
        {
            check.fault(FaultCode::BadReference, format!("{} is not in {}", named.title(), EntryPointRow::FILE));
        }
    });
}
