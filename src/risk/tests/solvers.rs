//! Neither the survey nor a handover to the coarse solver loses a flow, and the order of work plays no part.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::settings::{fixture, run};
use super::*;
use crate::vocabulary::Approximation;

/// Derivations after which the exact solver hands over. With none, it does nothing.
const HANDOVERS: [u32; 4] = [0, 4, 16, 64];

/// A sink, its category and the source of one of its origins.
type WayIn = (String, String, String);

fn sources_of<'s>(
    state: &'s RiskInterproceduralState,
    runs: &'s [Range<u32>],
) -> impl Iterator<Item = &'s OriginSource> {
    runs.iter().cloned().flatten().filter_map(|number| state.origins[number as usize].source.as_ref())
}

impl Case<'_> {
    fn analyze_with(&self, max_exact_arcs: Option<u32>, shuffle: Option<u64>) -> RiskInterproceduralState {
        self.analyze_under_changed(|mut policy| {
            (policy.max_exact_arcs, policy.shuffle) = (max_exact_arcs.unwrap_or(policy.max_exact_arcs), shuffle);
            policy
        })
    }

    fn analyze_under_changed(&self, change: impl FnOnce(Policy) -> Policy) -> RiskInterproceduralState {
        let settings = &self.config.indexing.risk_interprocedural;
        let policy = change(Policy::new(&self.rules, settings));
        let code = Code::new(&self.fixture.program, &self.fixture.links, &self.rules);
        analyze_under(&code, settings, policy, FurtherFlows::UpToCaps)
    }

    fn ways_in(&self, state: &RiskInterproceduralState) -> BTreeSet<WayIn> {
        let mut ways = BTreeSet::new();
        for Finding { sink, category, origins, .. } in &state.findings {
            let sources = sources_of(state, origins);
            ways.extend(sources.map(|source| (self.place_of(sink), category.clone(), self.place_of(&source.end))));
        }
        ways
    }

    /// Those that have a witness with no coarse step. Others may be false, so another run need not find them.
    fn exact_ways_in(&self, state: &RiskInterproceduralState) -> BTreeSet<WayIn> {
        let way_of = |flow: &Flow| {
            (self.place_of(&flow.sink), state.findings[flow.finding].category.clone(), self.place_of(&flow.source))
        };
        state
            .flows
            .iter()
            .filter(|flow| flow.witness.iter().all(|step| step.approximation != Some(Approximation::Coarse)))
            .map(way_of)
            .collect()
    }

    fn handover_failures(&self) -> Vec<String> {
        let unsurveyed = |mut policy: Policy| {
            policy.surveys = false;
            policy
        };
        let (reference, mut failures) = (self.analyze_under_changed(unsurveyed), Vec::new());
        let is_coarse = reference.stats.caps_hit.iter().any(|hit| hit.cap == Cap::Widening);
        let all = self.ways_in(&reference);
        let exact = if is_coarse { &all & &self.exact_ways_in(&reference) } else { all };
        for handover in HANDOVERS.map(Some).into_iter().chain([None]) {
            let state = self.analyze_with(handover, None);
            let found = self.ways_in(&state);
            failures.extend(exact.difference(&found).map(|lost| format!("after {handover:?}, lost: {lost:?}")));
            let broken = state.flows.iter().filter(|flow| !is_whole(flow));
            failures.extend(broken.map(|flow| format!("after {handover:?}, a broken witness: {flow:#?}")));
            if self.ways_in(&self.analyze_with(handover, Some(7))) != found {
                failures.push(format!("after {handover:?}, another order of work finds something else"));
            }
        }
        failures
    }
}

#[test]
fn no_case_loses_a_way_in_to_the_coarse_solver() {
    check_cases("risk", |fixture| Case::new(fixture).handover_failures());
}

/// `A` and `B` stand for variables, `K` for a field and `F` for a function.
const STATEMENTS: [&str; 20] = [
    "A = source()",
    "sink(A)",
    "sink(A.K)",
    "A = B",
    "A = B.K",
    "A.K = B",
    "A = [B]",
    "A = {'K': B}",
    "A = B[other()]",
    "A[other()] = B",
    "A = F(A, B)",
    "F(B, A)",
    "A = quote(B)",
    "A = other(B)",
    "A = B.strip()",
    "state.K = A",
    "A = state.K",
    "A = lambda: B",
    "A = B()",
    "if A != B:\n        return A",
];
const FUNCTIONS: usize = 4;

/// Functions that put objects into one another, and call one another, at random.
fn programs() -> impl Strategy<Value = String> {
    let variable = || prop::sample::select(&["x", "y", "z"][..]);
    let parts = (
        prop::sample::select(&STATEMENTS[..]),
        variable(),
        variable(),
        prop::sample::select(&["a", "b"][..]),
        0..FUNCTIONS,
    );
    let statement = parts.prop_map(|(template, a, b, key, function)| {
        let names = [("A", a), ("B", b), ("K", key), ("F", &format!("f{function}"))];
        names.iter().fold(template.to_owned(), |text, (from, to)| text.replace(from, to))
    });
    prop::collection::vec(prop::collection::vec(statement, 4..14), FUNCTIONS).prop_map(|bodies| {
        let function = |(number, body): (usize, &Vec<String>)| {
            format!(
                "def f{number}(x, y):\n    z = source() if y else other()\n    {}\n    return x\n",
                body.join("\n    ")
            )
        };
        format!("state = other()\n{}", bodies.iter().enumerate().map(function).collect::<String>())
    })
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_random_program_loses_a_way_in_to_the_coarse_solver(program in programs()) {
        prop_assert_eq!(Case::new(&fixture("", &program)).handover_failures(), Vec::<String>::new());
    }
}

#[test]
fn data_in_a_tangle_goes_on_through_objects_and_globals_under_its_own_name() {
    let links: String = (0..12)
        .map(|n| {
            format!("    if other():\n        holder = other()\n        holder.f{n} = node\n        node = holder\n")
        })
        .collect();
    let deep = ".f1.f7.f3.f3.f9.f2.f5.f8";
    let code = format!(
        "STATE = other()
def wrap(node):
{links}    return node
def keep(node):
    STATE.tree = node
def main():
    node = other()
    node.command = source()
    while other():
        node = wrap(node)
    keep(node)
def harmful():
    sink(STATE.tree{deep}.command)
def harmless():
    sink(STATE.tree{deep}.label.text)
    sink(STATE.other.command)"
    );
    let state = run("", &code);
    let [finding] = &state.findings[..] else { panic!("{:#?}", state.findings) };
    assert!(finding.normalized_text.contains("tree") && finding.normalized_text.contains("command"));
    assert_eq!(finding.confidence, limits::THROUGH_COARSE_STEP);
    assert!(state.stats.caps_hit.iter().any(|hit| hit.cap == Cap::Widening));
}

#[test]
fn data_deeper_than_any_search_back_is_found_in_its_own_field_alone() {
    let deep = ".a.b.c.d.e.f.g.h.i";
    let wrap =
        |key: char| format!("def in_{key}(node):\n    holder = other()\n    holder.{key} = node\n    return holder\n");
    let wrapped = ('a'..='i').rev().fold("task".to_owned(), |inner, key| format!("in_{key}({inner})"));
    let code = format!(
        "{}def main():
    task = other()
    task.script = source()
    run({wrapped})
def run(queue):
    sink(queue{deep}.script)
    sink(queue{deep}.folder)",
        ('a'..='i').map(wrap).collect::<String>()
    );
    let state = run("", &code);
    let [finding] = &state.findings[..] else { panic!("{:#?}", state.findings) };
    assert!(finding.normalized_text.contains("script"));
}

#[test]
fn a_field_that_borrows_the_way_of_a_whole_value_is_no_convincing_flow() {
    let fields: String = (0..16).map(|n| format!("    made.f{n} = source()\n")).collect();
    let code = format!(
        "def same(x):
    return x
def make():
    made = source() if other() else other()
{fields}    made.late = same(same(same(same(source()))))
    return made
def read():
    made = make()
    sink(made.unrelated)
    sink(made)"
    );
    let state = run("", &code);
    let is_unrelated = |flow: &&Flow| state.findings[flow.finding].normalized_text.contains("unrelated");
    let confidences: Vec<f32> = state.flows.iter().filter(is_unrelated).map(|flow| flow.confidence).collect();
    assert_eq!(confidences, [1.0, limits::THROUGH_COARSE_STEP]);
}

#[test]
fn very_many_coarse_ways_in_become_one_origin_that_changes_when_they_do() {
    let origins = |views: &[usize]| {
        let views: String = views.iter().map(|n| format!("def view{n}():\n    query(source())\n")).collect();
        let fixture = fixture("", &format!("def query(x):\n    sink(x)\n{views}"));
        let state = Case::new(&fixture).analyze_with(Some(0), None);
        assert!(state.flows.iter().all(|flow| !flow.origins.is_empty()));
        sources_of(&state, &state.findings[0].origins).map(|source| source.text.clone()).collect::<Vec<_>>()
    };
    let mut views: Vec<usize> = (0..=limits::MAX_COARSE_ORIGINS).collect();
    let folded = origins(&views);
    assert_eq!((folded.len(), origins(&views[..20]).len()), (1, 20));
    views.reverse();
    assert_eq!(origins(&views), folded);
    views[7] = 1000;
    assert_ne!(origins(&views), folded);
}
