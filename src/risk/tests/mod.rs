//! Runs the cases under `fixtures/cases/risk`.
//!
//! A case is several files in one, as [`crate::testing`] reads them. A file `.pairofcleats.json` in
//! it is its config, and may hold or name rules. Each finding is announced on its sink's first line:
//!
//! - `flow: CATEGORY`, `flow: CATEGORY from LINE` or `flow: CATEGORY from FILE:LINE`;
//! - `missed: ...` for a flow that should be found and is not, which fails once it is;
//! - `false: ...` for a false alarm, which fails once it is gone.
//!
//! A case with any `entry:` comment announces each of its entry points, as [`entry_points`] says.
//! So it is with `request:` and [`requests`].
//!
//! Where a sink's comments name sources, they name all of them.

mod coverage;
mod entry_points;
mod laws;
mod requests;
mod settings;
mod shapes;
mod solvers;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::*;
use crate::config::{Config, FILE_NAME};
use crate::ir::{FileId, LineIndex};
use crate::testing::{Expectation, Fixture, check_cases};

struct Case<'a> {
    fixture: &'a Fixture,
    config: Config,
    rules: Arc<Rules>,
}

impl<'a> Case<'a> {
    fn new(fixture: &'a Fixture) -> Self {
        let (config, rules) = fixture.settings();
        Self { fixture, config, rules }
    }

    fn analyze(&self) -> RiskInterproceduralState {
        analyze(
            &self.fixture.program,
            &self.fixture.links,
            &self.rules,
            &self.config.indexing.risk_interprocedural,
            FurtherFlows::UpToCaps,
        )
    }

    fn place(&self, file: FileId, line: u32) -> String {
        format!("{}:{line}", self.fixture.program.files[file].path)
    }

    fn place_of(&self, end: &Endpoint) -> String {
        self.place(
            end.chunk.file,
            LineIndex::new(&self.fixture.program.facts(end.chunk.file).text).line(end.span.start),
        )
    }

    fn claim(&self, expectation: &Expectation<'_>) -> Claim {
        let (category, source) =
            expectation.text.split_once(" from ").map_or((expectation.text, None), |(a, b)| (a, Some(b)));
        let source =
            source.map(|source| source.parse().map_or(source.to_owned(), |line| self.place(expectation.file, line)));
        Claim { sink: self.place(expectation.file, expectation.line), category: category.to_owned(), source }
    }

    fn failures(&self) -> Vec<String> {
        let state = self.analyze();
        let mut found = BTreeSet::new();
        for finding in &state.findings {
            let sources = finding.flows.iter().map(|&flow| Some(self.place_of(&state.flows[flow].source)));
            let claim =
                |source| Claim { sink: self.place_of(&finding.sink), category: finding.category.clone(), source };
            found.extend(sources.chain(finding.flows.is_empty().then_some(None)).map(claim));
        }
        let claims = |marker| self.fixture.expectations(marker).iter().map(|it| self.claim(it)).collect::<Vec<_>>();
        let (flows, false_alarms, misses) = (claims("flow"), claims("false"), claims("missed"));
        let is_found = |claim: &&Claim| found.iter().any(|flow| claim.covers(flow));
        let is_unexpected =
            |flow: &&Claim| !flows.iter().chain(&false_alarms).chain(&misses).any(|claim| claim.covers(flow));
        let mut failures: Vec<String> =
            found.iter().filter(is_unexpected).map(|flow| flow.report("unexpected")).collect();
        failures.extend(flows.iter().filter(|it| !is_found(it)).map(|claim| claim.report("not found")));
        failures.extend(
            false_alarms.iter().filter(|it| !is_found(it)).map(|claim| claim.report("no longer a false alarm")),
        );
        failures.extend(misses.iter().filter(is_found).map(|claim| claim.report("no longer missed")));
        failures.extend(
            state.flows.iter().filter(|flow| !is_whole(flow)).map(|flow| format!("a broken witness: {flow:#?}")),
        );
        failures.extend(self.wrong_entry_points(&state));
        failures.extend(self.wrong_requests(&state));
        failures
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    sink: String,
    category: String,
    source: Option<String>,
}

impl Claim {
    fn covers(&self, flow: &Self) -> bool {
        (&self.sink, &self.category) == (&flow.sink, &flow.category)
            && (self.source.is_none() || self.source == flow.source)
    }

    fn report(&self, problem: &str) -> String {
        format!("{}: {problem}: {} from {}", self.sink, self.category, self.source.as_deref().unwrap_or("any source"))
    }
}

fn is_whole(flow: &Flow) -> bool {
    (flow.chunks.first(), flow.chunks.last()) == (Some(&flow.source.chunk), Some(&flow.sink.chunk))
        && flow.steps.len() + 1 == flow.chunks.len()
        && flow.steps.iter().all(|step| step.call_sites.is_empty() == (step.kind == StepKind::Shared))
}

#[test]
fn cases_have_exactly_the_flows_that_their_comments_name() {
    check_cases("risk", |fixture| Case::new(fixture).failures());
}
