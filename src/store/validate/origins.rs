//! Checks that each origin is what its row gives, and that findings and witnesses have theirs.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::references::{ById, each_row};
use super::{Fault, FaultCode, Tables};
use crate::store::rows::{Artifact, RiskFindingRow, RiskOriginRow};

pub(super) fn check(tables: &Tables, findings: &ById<'_, RiskFindingRow>, faults: &mut Vec<Fault>) {
    each_row(&tables.origins, faults, |check, row| check.id("origin", &row.origin, &row.computed_origin(0)));
    for (line, row) in tables.origins.iter().filter(|(line, row)| row.number as usize + 1 != *line) {
        let message = format!("number is {}, but the row's place gives {}", row.number, line - 1);
        faults.push(Fault::of_row::<RiskOriginRow>(FaultCode::IdMismatch, line, message));
    }
    each_row(&tables.origin_runs, faults, |check, row| {
        check.find(findings, &row.fingerprint);
        if tables.origins.line_count.is_some_and(|count| row.runs.iter().any(|run| run.end as usize > count)) {
            check.fault(FaultCode::BadReference, format!("an origin is not in {}", RiskOriginRow::FILE));
        }
    });
    if !tables.origin_runs.is_whole() {
        return;
    }
    let mut runs = FxHashMap::<&String, Vec<&Range<u32>>>::default();
    tables.origin_runs.values().for_each(|row| runs.entry(&row.fingerprint).or_default().extend(&row.runs));
    each_row(&tables.findings, faults, |check, finding| {
        if !runs.contains_key(&finding.fingerprint) {
            check.fault(FaultCode::BadReference, "the finding has no origin".to_owned());
        }
    });
    each_row(&tables.witnesses, faults, |check, witness| {
        let is_listed = |number| runs.get(&witness.fingerprint).into_iter().flatten().any(|run| run.contains(number));
        if !witness.origins.iter().all(is_listed) {
            check
                .fault(FaultCode::BadReference, format!("the finding {} lacks the flow's origin", witness.fingerprint));
        }
    });
}
