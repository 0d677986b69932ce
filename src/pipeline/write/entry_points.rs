//! The rows of entry points.

use super::RiskRows;
use crate::store::rows::{EntryPoint, EntryPointRow, SchemaVersion};

impl RiskRows<'_> {
    pub(super) fn entry_points(&self) -> Vec<EntryPointRow> {
        let row =
            |index| EntryPointRow { schema_version: SchemaVersion::default(), entry_point: self.entry_point(index) };
        (0..self.state.entry_points.len()).map(row).collect()
    }

    pub(super) fn entry_point(&self, index: usize) -> EntryPoint {
        let found = self.state.entry_points[index].clone();
        EntryPoint {
            kind: found.kind,
            path: found.path.or_else(|| found.method.as_ref().map(|_| EntryPoint::UNKNOWN_PATH.to_owned())),
            method: found.method,
            name: found.name,
            handler: found.handler.map(|chunk| self.locator.symbol_id(chunk)),
            file: self.locator.path(found.place.file).to_owned(),
            line: self.locator.region(found.place.file, found.place.id).start_line,
            middleware: found.middleware,
            unknown_parts: found.unknown_parts,
            rule_id: found.rule_id,
        }
    }
}
