//! The findings of a merge base, under the names that they would have in the tree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Identity;
use super::request::Filter;
use super::stored::{Stored, counted_origins, identity_of};
use crate::identity;
use crate::repo::BaseFindings;
use crate::store::rows::{RiskFindingRow, RiskOriginRow};

/// Those that the same request would have listed there. So a finding that leaves the tests, a filter or a comment is new.
pub(super) fn known(base: BaseFindings, stored: &Stored, filter: &Filter<'_>) -> Option<Vec<Identity>> {
    let renames: FxHashMap<String, String> =
        base.renames.iter().map(|(old, new)| (identity::symbol_id(old, ""), identity::symbol_id(new, ""))).collect();
    let suppressed: FxHashSet<&String> =
        stored.findings.iter().filter(|row| row.suppressed).map(|row| &row.fingerprint).collect();
    let known = |(mut row, mut origins): (RiskFindingRow, Vec<RiskOriginRow>)| {
        rename(&mut row, &mut origins, &renames);
        let is_listed = (stored.include_tests || !row.is_test)
            && (!row.suppressed || suppressed.contains(&row.fingerprint))
            && filter.admits(&row);
        is_listed.then(|| identity_of(&row, counted_origins(&row, &origins, stored.include_tests)))
    };
    Some(base.findings?.into_iter().filter_map(known).collect())
}

/// `renames` are between the starts of `symbolId`s. The sink's `file` stays, for the filters.
fn rename(row: &mut RiskFindingRow, origins: &mut [RiskOriginRow], renames: &FxHashMap<String, String>) {
    let renamed = |symbol_id: &mut String| {
        let end = symbol_id.find('#').map_or(0, |hash| hash + 1);
        renames.get(&symbol_id[..end]).inspect(|new| symbol_id.replace_range(..end, new)).is_some()
    };
    if renamed(&mut row.sink.symbol_id) {
        row.fingerprint = row.computed_fingerprint();
    }
    for origin in origins {
        if renamed(&mut origin.outermost_symbol_id)
            | origin.source.as_mut().is_some_and(|it| renamed(&mut it.symbol_id))
        {
            origin.origin = origin.computed_origin();
        }
    }
}
