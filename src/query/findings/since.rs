//! The findings of a merge base, under the names that they would have in the tree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Identity;
use super::origins::Origins;
use super::request::Filter;
use super::stored::Stored;
use crate::identity;
use crate::repo::BaseFindings;
use crate::store::rows::{FindingRows, RiskFindingRow};

/// Those that the same request would have listed there: a finding that leaves the tests, a filter or a comment is new.
pub(super) fn known(base: BaseFindings, stored: &Stored, filter: &Filter<'_>) -> Option<Vec<Identity>> {
    let (FindingRows { findings, mut origins, runs }, include_tests) = (base.rows?, stored.origins.include_tests);
    let renames: FxHashMap<String, String> =
        base.renames.iter().map(|(old, new)| (identity::symbol_id(old, ""), identity::symbol_id(new, ""))).collect();
    let rename = |symbol_id: &mut String| {
        let end = symbol_id.find('#').map_or(0, |hash| hash + 1);
        renames.get(&symbol_id[..end]).into_iter().for_each(|new| symbol_id.replace_range(..end, new));
    };
    for origin in &mut origins {
        rename(&mut origin.outermost_symbol_id);
        origin.source.iter_mut().for_each(|source| rename(&mut source.symbol_id));
        origin.origin = origin.computed_origin(0);
    }
    let origins = Origins::new(origins, runs, include_tests);
    let suppressed: FxHashSet<&String> =
        stored.findings.iter().filter(|row| row.suppressed).map(|row| &row.fingerprint).collect();
    let known = |mut row: RiskFindingRow| {
        rename(&mut row.sink.symbol_id);
        let fingerprint = row.computed_fingerprint();
        let is_listed = (include_tests || !row.is_test)
            && (!row.suppressed || suppressed.contains(&fingerprint))
            && filter.admits(&row);
        is_listed.then(|| Identity { fingerprint, ..origins.identity(&row) })
    };
    Some(findings.into_iter().filter_map(known).collect())
}
