//! Rules as data, risk summaries and taint propagation. Each stage hands the next plain data.
//!
//! 1. [`matching`] finds where each rule matches, and [`sites`] lists that by chunk. [`entry_points`] are found on the way.
//! 2. [`build`] makes a function's facts and its flow [`graph`], with no regard to taint.
//! 3. [`prune`] joins the graphs that data may get to, and keeps what lies between a source and a sink.
//! 4. [`solve`] finds every fact about tainted data there.
//! 5. [`search`] picks the most convincing ways through the facts, and [`report`] makes flows and findings of them.

mod advice;
mod build;
mod code;
mod components;
mod disjoint_sets;
mod entry_points;
mod explain;
mod graph;
mod groups;
mod heap;
mod limits;
mod marks;
mod matching;
mod policy;
mod prune;
mod report;
mod requests;
mod rules;
mod search;
mod sites;
mod solve;
mod sql;
mod state;
mod suppressions;
#[cfg(test)]
mod tests;
mod text;

use crate::config::RiskInterprocedural;
use crate::ir::Program;
use crate::link::Links;
use build::Library;
use code::Code;
use matching::Matches;
use policy::Policy;
use search::Analysis;
use sites::Sites;

pub(crate) use explain::explain_line;
pub(crate) use matching::link_messages;
pub(crate) use report::FurtherFlows;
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
    further: FurtherFlows<'_>,
) -> RiskInterproceduralState {
    let policy = Policy::new(rules, settings);
    analyze_under(&Code::new(program, links, rules), settings, policy, further)
}

fn analyze_under(
    code: &Code<'_>,
    settings: &RiskInterprocedural,
    policy: Policy,
    further: FurtherFlows<'_>,
) -> RiskInterproceduralState {
    let matches = Matches::find(code);
    let sites = Sites::new(code, &matches);
    let follow = |policy| {
        if sites.roots.is_empty() {
            let suppression_faults = suppressions::warnings(code, Some(&Default::default()));
            return Some(RiskInterproceduralState { suppression_faults, ..Default::default() });
        }
        with_analysis(code, &matches, &sites, policy, |analysis| {
            report::flows_and_findings(analysis, settings, further)
        })?
    };
    let mut state = follow(policy).unwrap_or_else(|| {
        let mut state = follow(policy.after_time_out()).expect("there is no deadline");
        state.stats.timed_out = true;
        state
    });
    state.unmatched_rules = report::unmatched_rules(code, &matches);
    sites.complete(&mut state);
    state.frameworks = entry_points::frameworks_in_use(code, &matches.entry_points);
    state.entry_points.clone_from(&matches.entry_points);
    state.route_faults.clone_from(&matches.route_faults);
    state.requests = requests::link(code, &matches.requests, &matches.entry_points);
    entry_points::name_entry_points(code, &mut state);
    state
}

/// Gives nothing if the time budget runs out.
fn with_analysis<T>(
    code: &Code<'_>,
    matches: &Matches,
    sites: &Sites<'_>,
    policy: Policy,
    then: impl FnOnce(Analysis<'_, '_>) -> T,
) -> Option<T> {
    let texts = boxcar::Vec::new();
    let library = Library::new(code, matches, &texts, policy);
    let graph = prune::prune(&library, sites.functions_with_sources())?;
    let solution = solve::solve(&library, &graph)?;
    Some(then(Analysis { library: &library, sites, graph: &graph, solution: &solution }))
}
