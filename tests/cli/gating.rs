//! Which artifacts each setting leaves, and prose mode.

use serde_json::{Value, json};

use crate::samples::FLOWS;
use crate::support::Project;

const SUMMARIES: [&str; 2] = ["risk_summaries.jsonl", "risk_interprocedural_stats.json"];
const FLOWS_AND_SITES: [&str; 2] = ["risk_flows.jsonl", "call_sites.jsonl"];
const LOCAL_FLOW: &str = "from flask import request\ndef f():\n    eval(request.args['a'])\n";

#[test]
fn each_setting_leaves_its_own_artifacts_and_the_state_says_why() {
    let project = Project::new(FLOWS);
    project.write("local.py", LOCAL_FLOW);
    let interprocedural = |settings: Value| json!({"indexing": {"riskInterprocedural": settings}});
    // The config; summaries, flows, findings and compact summaries; the exit code of a gate.
    let cases = [
        (json!({}), (true, true, Some(3), true), 1),
        (interprocedural(json!({"summaryOnly": true})), (true, false, Some(1), true), 1),
        (interprocedural(json!({"enabled": false})), (false, false, Some(1), false), 1),
        (interprocedural(json!({"emitArtifacts": "none"})), (false, false, None, true), 3),
        (json!({"analysisPolicy": {"risk": {"enabled": false}}}), (false, false, None, false), 3),
    ];
    for (config, expected, exit) in cases {
        project.write(".pairofcleats.json", config.to_string());
        project.run("risk list --fail-on low").exits(exit);
        let (artifacts, state) = (project.artifacts(), project.rows("index_state.json").remove(0));
        let has = |name: &str| {
            assert_eq!(artifacts.contains_key(name), state["absent"][name].is_null(), "{name} under {config}");
            artifacts.contains_key(name)
        };
        assert_eq!((SUMMARIES.map(has), FLOWS_AND_SITES.map(has)), ([expected.0; 2], [expected.1; 2]), "{config}");
        let findings = has("risk_findings.jsonl").then(|| project.rows("risk_findings.jsonl").len());
        let compact = project.rows("chunk_meta.jsonl").iter().any(|row| row["docmeta"]["risk"]["summary"].is_object());
        assert_eq!((findings, compact), (expected.2, expected.3), "{config}");
        assert_eq!(state["features"]["riskInterprocedural"], expected.3, "{config}");
        project.run("index validate").exits(0);
    }
}

#[test]
fn a_gate_does_not_pass_on_an_analysis_that_was_cut_short() {
    let project = Project::new(FLOWS);
    project.write(".pairofcleats.json", r#"{"indexing": {"riskInterprocedural": {"summaryOnly": true}}}"#);
    project.run("risk list --fail-on low").exits(3).says("summaryOnly");
}

#[test]
fn config_show_gives_the_reason_and_prints_a_config_that_loads() {
    let project =
        Project::new("# --- .pairofcleats.json\n{\"indexing\": {\"riskInterprocedural\": {\"summaryOnly\": true}}}");
    let mut shown = project.json("config show");
    assert_eq!(shown["gating"]["propagation"]["reason"], "indexing.riskInterprocedural.summaryOnly is true");
    project.write("shown.json", project.run("config show").exits(0).stdout);
    shown["configFile"] = project.path("shown.json").to_str().into();
    assert_eq!(project.json("config show --config shown.json"), shown);
}

#[test]
fn prose_mode_indexes_headings_and_links_beside_the_code_index() {
    let project = Project::new(FLOWS);
    project.write("README.md", "# Start\n\nSee [the setup](docs/guide.md#setup).\n");
    project.write("docs/guide.md", "# Guide\n\n## Setup\n");
    project.run("index build").exits(0);
    let code = project.artifacts();

    let report = project.json("index build --mode prose");
    assert_eq!((&report["files"]["total"], &report["findings"]), (&json!(2), &Value::Null));
    let edges = project.run("index export edges --mode prose").exits(0).stdout;
    let edges = edges.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let [link] = &edges.filter(|edge| edge["type"] == "usage").collect::<Vec<_>>()[..] else { panic!("not one link") };
    assert_eq!(link["fromId"], "README.md#Start");
    assert!(link["toId"].as_str().unwrap().ends_with("Setup"), "{link}");
    project.run("index validate --mode prose").exits(0);
    project.run("risk list --mode prose").exits(3).says("prose");

    assert!(project.artifacts() == code);
    assert_eq!(project.json("index status")["fresh"], true);
}
