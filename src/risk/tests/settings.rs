//! The settings, the caps and what the analysis reports about itself.

use super::*;

const RULES: &str = r#"{
    "sources": [{"id": "source", "call": "source"}],
    "sinks": [{"id": "sink", "call": "sink", "category": "command-injection"},
              {"id": "shell", "call": "spawn", "when": {"kw:shell": true}, "category": "command-injection"}],
    "sanitizers": [{"id": "quote", "call": "quote"}]
}"#;

pub(super) fn fixture(settings: &str, code: &str) -> Fixture {
    let rules = format!(r#"{{"includeDefaults": false, "rules": {RULES}}}"#);
    let config = format!(r#"{{"indexing": {{"riskRules": {rules}, "riskInterprocedural": {{{settings}}}}}}}"#);
    Fixture::new(&format!("# --- {FILE_NAME}\n{config}\n# --- app.py\n{}", code.trim_start()))
}

pub(super) fn run(settings: &str, code: &str) -> RiskInterproceduralState {
    Case::new(&fixture(settings, code)).analyze()
}

fn caps(state: &RiskInterproceduralState) -> Vec<(Cap, u64)> {
    state.stats.caps_hit.iter().map(|hit| (hit.cap, hit.omitted)).collect()
}

/// Two roots. The first has a local flow, one of one step and one of two.
const FAN: &str = "
def first():
    x = source()
    sink(x)
    near(x)

def second():
    sink(source())

def near(x):
    sink(x)
    far(x)
    far('a')
    far('b')

def far(x):
    sink(x)
";

/// Three roots reach both sinks. The first is the best source of each.
const SHARED_SINKS: &str = "
def first():
    near(source())

def second():
    near(source())

def third():
    relay(source())

def relay(x):
    near(x)

def near(x):
    sink(x)
    far(x)
    far('a')
    far('b')

def far(x):
    sink(x)
";

#[test]
fn each_cap_cuts_only_further_flows_and_leaves_a_record() {
    let whole = run("", SHARED_SINKS);
    assert_eq!((whole.flows.len(), whole.findings.len(), caps(&whole)), (6, 2, vec![]));
    for (settings, flows, cap) in [
        (r#""maxDepth": 1"#, 3, (Cap::MaxDepth, 3)),
        (r#""maxRoots": 1"#, 2, (Cap::MaxRoots, 2)),
        (r#""maxPathsPerRoot": 1"#, 4, (Cap::MaxPathsPerRoot, 2)),
        (r#""maxTotalFlows": 1"#, 2, (Cap::MaxTotalFlows, 4)),
        (r#""maxCallSitesPerEdge": 2"#, 6, (Cap::MaxCallSitesPerEdge, 1)),
    ] {
        let state = run(settings, SHARED_SINKS);
        assert_eq!((state.flows.len(), state.findings.len(), caps(&state)), (flows, 2, vec![cap]), "{settings}");
        let omitted: u32 = state.findings.iter().map(|finding| finding.omitted_flows).sum();
        assert_eq!(omitted as usize, 6 - flows, "{settings}");
        assert!(state.findings.iter().all(|it| it.confidence == 1.0 && !it.flows.is_empty()), "{settings}");
    }
}

#[test]
fn the_witness_s_own_call_site_comes_first_in_the_sample() {
    let code = "def a():\n    b('x')\n    b('y')\n    b(source())\ndef b(x):\n    sink(x)";
    let state = run(r#""maxCallSitesPerEdge": 2"#, code);
    let indexes: Vec<u32> = state.flows[0].steps[0].call_sites.iter().map(|site| site.index).collect();
    assert_eq!(indexes, [3, 0]);
}

#[test]
fn roots_in_tests_cannot_use_up_the_caps() {
    let state = run(
        r#""maxRoots": 1"#,
        "def run(x):\n    sink(x)\n# --- a_test.py\nfrom app import run\nrun(source())\n# --- z.py\nfrom app import run\nrun(source())",
    );
    let summary: Vec<_> = state.findings.iter().map(|it| (it.flows.len(), it.is_test_only)).collect();
    assert_eq!(summary, [(1, false)]);
}

#[test]
fn without_propagation_only_local_flows_are_found() {
    for settings in [r#""summaryOnly": true"#, r#""enabled": false"#] {
        let state = run(settings, FAN);
        assert_eq!((state.flows.len(), state.findings.len(), caps(&state)), (2, 2, vec![]));
        let local_flows: Vec<usize> = state.summaries.iter().map(|summary| summary.local_flows.len()).collect();
        assert_eq!(local_flows, [1, 1, 0, 0]);
    }
}

#[test]
fn a_spent_time_budget_leaves_summaries_and_local_flows() {
    let fixture = fixture("", FAN);
    let case = Case::new(&fixture);
    let settings = &case.config.indexing.risk_interprocedural;
    let policy = Policy::new(&case.rules, settings).until(std::time::Instant::now());
    let state = analyze_under(
        &Code::new(&fixture.program, &fixture.links, &case.rules),
        settings,
        policy,
        FurtherFlows::UpToCaps,
    );
    assert!(state.stats.timed_out && state.flows.iter().all(Flow::is_local));
    assert_eq!((state.flows.len(), state.summaries.len()), (2, 4));
}

#[test]
fn a_sanitized_flow_is_dropped_or_weakened() {
    let code = "def a():\n    b(quote(source()))\ndef b(x):\n    sink(x)";
    assert_eq!(run("", code).findings, []);
    let state = run(r#""sanitizerPolicy": "weaken""#, code);
    assert_eq!((state.flows[0].sanitizer_barriers_hit, state.flows[0].confidence), (1, limits::WEAKENED));
}

#[test]
fn conservative_adds_call_paths_and_keeps_real_flows_as_they_are() {
    let code = "def a():\n    real(source())\n    mere()\ndef real(x):\n    sink(x)\ndef mere():\n    sink('x')\ndef apart():\n    sink('y')";
    assert_eq!(run("", code).flows.len(), 1);
    let state = run(r#""strictness": "conservative""#, code);
    let flows: Vec<_> =
        state.flows.iter().map(|flow| (flow.is_conservative, flow.confidence, is_whole(flow))).collect();
    assert_eq!(flows, [(false, 1.0, true), (true, limits::CONSERVATIVE, true)]);
}

const DETOUR: &str = "
def handler():
    name = source()
    run(wrap(name))

def wrap(text):
    return 'echo ' + text

def run(command):
    sink(command)
";

#[test]
fn a_witness_shows_every_step() {
    let state = run("", DETOUR);
    let messages: Vec<&str> = state.flows[0].witness.iter().map(|step| step.message.as_str()).collect();
    let expected = [
        "`source()` is untrusted (source)",
        "assigned to `name`",
        "passed to `wrap`",
        "arrives as parameter `text` of `wrap`",
        "joined with other text",
        "returned",
        "comes back from `wrap`",
        "passed to `run`",
        "arrives as parameter `command` of `run`",
        "reaches a sink for command-injection (sink)",
    ];
    assert_eq!(messages, expected);
    let kinds: Vec<StepKind> = state.flows[0].steps.iter().map(|step| step.kind).collect();
    assert_eq!(kinds, [StepKind::Call, StepKind::Return, StepKind::Call]);
}

#[test]
fn a_call_that_only_hands_the_value_back_does_not_use_up_the_depth() {
    let state = run(r#""maxDepth": 1"#, DETOUR);
    assert_eq!((state.flows[0].steps.len(), caps(&state)), (1, vec![]));
    assert_eq!(state.flows[0].witness[2].message, "passes through `wrap`");
}

#[test]
fn only_functions_that_taint_reaches_are_analysed() {
    let state = run(
        "",
        "def a():\n    b(source())\n    c('x')\ndef b(x):\n    pass\ndef c(x):\n    sink(x)\ndef d():\n    a()",
    );
    assert_eq!(state.stats.functions_analyzed, 2);
}

#[test]
fn rules_that_match_nothing_are_named() {
    assert_eq!(run("", "sink(source())\nspawn('x')").unmatched_rules, ["shell", "quote"]);
}

#[test]
fn a_sink_s_text_survives_reformatting_and_equal_texts_are_numbered() {
    let texts =
        |code| run("", code).findings.into_iter().map(|it| (it.normalized_text, it.text_ordinal)).collect::<Vec<_>>();
    let expected = [(r#"sink(x,"a")"#.to_owned(), 1)];
    assert_eq!(
        texts("def f(x):\n    sink(x, 'a')\n    x = source()\n    sink(\n        x,\n        \"a\",\n    )"),
        expected
    );
}

#[test]
fn a_line_without_a_flow_is_explained() {
    let code = "def a():\n    x = source()\n    sink(quote(x))\n    spawn(x)\n    sink('ls')\n    if False:\n        sink(x)\n    other(x)\ndef b(y):\n    sink(y)";
    let fixture = fixture("", code);
    let case = Case::new(&fixture);
    for (line, expected) in [
        (3, "data from app.py:2 gets to the sink at app.py:3, but on the way it is checked or made safe by `quote(x)`"),
        (4, "the rule's conditions do not hold"),
        (5, "it is only given constants"),
        (7, "this code never runs"),
        (8, "no rule matches `other`"),
        (10, "no untrusted data gets into this function"),
    ] {
        let remarks = explain_line(&fixture.program, &fixture.links, &case.rules, FileId(0), line);
        assert!(remarks.iter().any(|remark| remark.message.contains(expected)), "{line}: {remarks:#?}");
    }
}

#[test]
fn a_config_may_disable_every_rule_that_was_ever_released() {
    let listed = |disabled: &[&str]| {
        let config = serde_json::json!({ "indexing": { "riskRules": { "disable": disabled } } });
        let rules = Case::new(&Fixture::new(&format!("# --- {FILE_NAME}\n{config}"))).rules.list();
        rules.into_iter().map(|rule| rule.id).collect::<BTreeSet<_>>()
    };
    let released: Vec<&str> = include_str!("../../../fixtures/baselines/0.1.0-rule-ids.txt").lines().collect();
    assert!(released.iter().all({
        let left = listed(&released);
        move |id| !left.contains(*id)
    }));
    assert_eq!(Vec::from_iter(listed(&[]).difference(&listed(&["js.no-parent"]))), ["js.contains"]);
}
