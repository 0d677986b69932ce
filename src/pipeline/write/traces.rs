//! Rows of analyses that are made for one query, and never stored.

use rustc_hash::FxHashMap;

use super::{Locator, RiskRows, origins};
use crate::config::RiskInterprocedural;
use crate::ir::Program;
use crate::link::Links;
use crate::risk::{self, Finding, FurtherFlows, RiskInterproceduralState, Rules};
use crate::store::rows::{ExcerptRow, RiskFindingRow, RiskOriginRow, WitnessRow};

pub(crate) fn findings_with_origins(
    program: &Program,
    state: &RiskInterproceduralState,
) -> Vec<(RiskFindingRow, Vec<RiskOriginRow>)> {
    let locator = Locator::new(program);
    let RiskRows { findings, origins, .. } = RiskRows::new(&locator, state);
    findings.into_iter().zip(origins).collect()
}

/// A flow for each of the `wanted` origins, which are by fingerprint.
pub(crate) fn flows_of_origins(
    program: &Program,
    links: &Links,
    rules: &Rules,
    settings: &RiskInterprocedural,
    wanted: &FxHashMap<String, String>,
) -> (Vec<WitnessRow>, Vec<ExcerptRow>) {
    let locator = Locator::new(program);
    let place = |finding: &Finding| {
        let origin = wanted.get(&origins::fingerprint(&locator, finding))?;
        origins::rows(&locator, finding).iter().position(|row| row.origin == *origin)
    };
    let state = risk::analyze(program, links, rules, settings, FurtherFlows::OfOrigin(&place));
    let rows = RiskRows::new(&locator, &state);
    let mut witnesses = rows.witnesses();
    witnesses.retain(|flow| wanted.get(&flow.fingerprint).is_some_and(|origin| flow.origins.contains(origin)));
    (witnesses, rows.excerpts())
}
