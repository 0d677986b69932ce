//! Rows of analyses that are made for one query, and never stored.

use rustc_hash::FxHashMap;

use super::{Locator, RiskRows, flows};
use crate::config::RiskInterprocedural;
use crate::ir::Program;
use crate::link::Links;
use crate::risk::{self, Finding, FurtherFlows, RiskInterproceduralState, Rules};
use crate::store::rows::{FindingRows, TracedFlows};

pub(crate) fn finding_rows(program: &Program, state: &RiskInterproceduralState) -> FindingRows {
    let locator = Locator::new(program);
    let rows = RiskRows::new(&locator, state);
    FindingRows { origins: rows.origins(), runs: rows.origin_runs(), findings: rows.findings }
}

/// `wanted` has the number of an origin for each fingerprint.
pub(crate) fn flows_of_origins(
    program: &Program,
    links: &Links,
    rules: &Rules,
    settings: &RiskInterprocedural,
    wanted: &FxHashMap<String, u32>,
) -> TracedFlows {
    let locator = Locator::new(program);
    let origin_of = |finding: &Finding| wanted.get(&flows::fingerprint(&locator, finding)).copied();
    let state = risk::analyze(program, links, rules, settings, FurtherFlows::OfOrigin(&origin_of));
    let rows = RiskRows::new(&locator, &state);
    let mut witnesses = rows.witnesses(0..state.flows.len());
    witnesses.retain(|flow| wanted.get(&flow.fingerprint).is_some_and(|origin| flow.origins.contains(origin)));
    TracedFlows { witnesses, excerpts: rows.excerpts(), origins: rows.origins() }
}
