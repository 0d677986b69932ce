//! Checks that each origin is what its row gives, and that findings and witnesses have theirs.

use rustc_hash::FxHashSet;

use super::references::{ById, each_row};
use super::{Fault, FaultCode, Tables};
use crate::store::rows::{Artifact, RiskFindingRow, RiskOriginRow};

pub(super) fn check(tables: &Tables, findings: &ById<'_, RiskFindingRow>, faults: &mut Vec<Fault>) {
    each_row(&tables.origins, faults, |check, row| {
        check.id("origin", &row.origin, &row.computed_origin());
        check.find(findings, &row.fingerprint);
    });
    if !tables.origins.is_whole() {
        return;
    }
    let origins: FxHashSet<_> = tables.origins.values().map(|row| (&row.fingerprint, &row.origin)).collect();
    let entered: FxHashSet<_> = origins.iter().map(|origin| origin.0).collect();
    each_row(&tables.findings, faults, |check, finding| {
        if !entered.contains(&finding.fingerprint) {
            check.fault(FaultCode::BadReference, format!("the finding has no row in {}", RiskOriginRow::FILE));
        }
    });
    each_row(&tables.witnesses, faults, |check, witness| {
        for origin in witness.origins.iter().filter(|&origin| !origins.contains(&(&witness.fingerprint, origin))) {
            check.fault(FaultCode::BadReference, format!("{origin} is not in {}", RiskOriginRow::FILE));
        }
    });
}
