//! The rows of origins, and of which findings have them.

use rayon::prelude::*;

use super::RiskRows;
use crate::identity;
use crate::risk::Origin;
use crate::store::rows::{OriginRunsRow, OriginSourceRow, RiskOriginRow, SchemaVersion};

impl RiskRows<'_> {
    pub(super) fn origins(&self) -> Vec<RiskOriginRow> {
        let row = |(number, origin): (usize, &Origin)| {
            let row = RiskOriginRow {
                schema_version: SchemaVersion::default(),
                number: number as u32,
                origin: String::new(),
                source: origin.source.as_ref().map(|source| OriginSourceRow {
                    symbol_id: self.locator.symbol_id(source.end.chunk),
                    rule_id: source.end.rule_id.clone(),
                    text_hash: identity::long_id([source.text.as_str()]),
                }),
                outermost_symbol_id: self.locator.symbol_id(origin.outermost),
                is_test: origin.is_test,
            };
            RiskOriginRow { origin: row.computed_origin(0), ..row }
        };
        self.state.origins.par_iter().enumerate().map(row).collect()
    }

    pub(super) fn origin_runs(&self) -> Vec<OriginRunsRow> {
        let mut rows = Vec::new();
        for (finding, row) in self.state.findings.iter().zip(&self.findings) {
            for (suppressed, runs) in [(false, &finding.origins), (true, &finding.suppressed_origins)] {
                let part = |runs: &[_]| OriginRunsRow {
                    fingerprint: row.fingerprint.clone(),
                    suppressed,
                    runs: runs.to_vec(),
                };
                rows.extend(runs.chunks(OriginRunsRow::MAX_RUNS).map(part));
            }
        }
        rows
    }
}
