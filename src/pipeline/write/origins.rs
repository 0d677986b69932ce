//! A finding's fingerprint, and the rows of its origins.

use rustc_hash::FxHashMap;

use super::Locator;
use crate::identity;
use crate::risk::{Finding, Origin};
use crate::store::rows::{OriginSourceRow, RiskOriginRow, SchemaVersion};

pub(super) fn text_hash(normalized_text: &str) -> String {
    identity::long_id([normalized_text])
}

pub(super) fn fingerprint(locator: &Locator<'_>, finding: &Finding) -> String {
    let symbol_id = locator.symbol_id(finding.sink.chunk);
    identity::fingerprint(&symbol_id, &finding.category, &text_hash(&finding.normalized_text), finding.text_ordinal)
}

/// In the order of the finding's origins.
pub(super) fn rows(locator: &Locator<'_>, finding: &Finding) -> Vec<RiskOriginRow> {
    let fingerprint = fingerprint(locator, finding);
    let row = |origin: &Origin| RiskOriginRow {
        schema_version: SchemaVersion::default(),
        fingerprint: fingerprint.clone(),
        origin: String::new(),
        source: origin.source.as_ref().map(|source| OriginSourceRow {
            symbol_id: locator.symbol_id(source.end.chunk),
            rule_id: source.end.rule_id.clone(),
            text_hash: text_hash(&source.text),
        }),
        outermost_symbol_id: locator.symbol_id(origin.outermost),
        ordinal: 0,
        is_test: origin.is_test,
        suppressed: origin.is_suppressed,
    };
    let mut rows: Vec<RiskOriginRow> = finding.origins.iter().map(row).collect();
    // Those that count come first, so that their keys depend only on how many they are.
    let mut ranked: Vec<&mut RiskOriginRow> = rows.iter_mut().collect();
    ranked.sort_by_key(|row| (row.suppressed, row.is_test));
    let mut counts = FxHashMap::<String, u32>::default();
    for row in ranked {
        row.origin = row.computed_origin();
        let count = counts.entry(row.origin.clone()).or_default();
        row.ordinal = std::mem::replace(count, *count + 1);
        if row.ordinal > 0 {
            row.origin = row.computed_origin();
        }
    }
    rows
}
