//! Rules as data, risk summaries and taint propagation.

mod marks;
mod rules;
mod state;

use crate::config::RiskInterprocedural;
use crate::ir::{FileId, Program};
use crate::link::Links;

pub(crate) use rules::{Category, RuleFile, RuleListing, Rules};
pub(crate) use state::*;

/// Without `enabled`, or with `summary_only`, only local flows are found.
pub(crate) fn analyze(
    program: &Program,
    links: &Links,
    rules: &Rules,
    settings: &RiskInterprocedural,
) -> RiskInterproceduralState {
    let _ = (program, links, rules, settings);
    RiskInterproceduralState::default()
}

/// What matched on a line, and what kept tainted data from doing harm there.
pub(crate) fn explain_line(program: &Program, links: &Links, rules: &Rules, file: FileId, line: u32) -> Vec<Remark> {
    let _ = (program, links, rules, file, line);
    Vec::new()
}
