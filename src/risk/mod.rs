//! Rules as data, risk summaries and taint propagation.
//!
//! 1. [`matching`] finds where each rule matches, and [`sites`] lists that by chunk.
//! 2. [`solver`] runs [`interpret`] on the functions that tainted data reaches, until their
//!    summaries settle. Each run also leaves edges: from sources and inputs to sinks, callees and
//!    shared state.
//! 3. [`search`] walks those edges from each source, and [`report`] makes flows and findings of
//!    what it finds.

mod budget;
mod code;
mod domain;
mod explain;
mod interpret;
mod leads;
mod limits;
mod marks;
mod matching;
mod policy;
mod report;
mod rules;
mod search;
mod sites;
mod solver;
mod state;
#[cfg(test)]
mod tests;

use crate::config::RiskInterprocedural;
use crate::ir::Program;
use crate::link::Links;
use code::Code;
use matching::Matches;
use policy::Policy;
use sites::Sites;

pub(crate) use explain::explain_line;
#[cfg(test)]
pub(crate) use rules::RuleFile;
pub(crate) use rules::{Category, RuleListing, Rules};
pub(crate) use state::*;

/// Without `enabled`, or with `summary_only`, only local flows are found.
pub(crate) fn analyze(
    program: &Program,
    links: &Links,
    rules: &Rules,
    settings: &RiskInterprocedural,
) -> RiskInterproceduralState {
    let policy = Policy::new(rules, settings);
    analyze_under(&Code::new(program, links, rules), settings, policy)
}

fn analyze_under(code: &Code<'_>, settings: &RiskInterprocedural, policy: Policy) -> RiskInterproceduralState {
    let matches = Matches::find(code);
    let sites = Sites::new(code, &matches);
    let follow = |policy| {
        if sites.roots.is_empty() {
            return Some(RiskInterproceduralState::default());
        }
        let texts = boxcar::Vec::new();
        let knowledge = solver::solve(code, &matches, sites.functions_with_sources(), &texts, policy)?;
        report::flows_and_findings(&knowledge, &sites, settings)
    };
    let mut state = follow(policy).unwrap_or_else(|| {
        let mut state = follow(policy.after_time_out()).expect("there is no deadline");
        state.stats.timed_out = true;
        state
    });
    state.unmatched_rules = report::unmatched_rules(code, &matches);
    sites.complete(&mut state);
    state
}
