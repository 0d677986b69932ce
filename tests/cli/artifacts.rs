//! What a build writes, under each config.

use serde_json::{Value, json};

use crate::shop::{assert_conforms, config, findings, replace, shop, shop_with};
use crate::support::Project;

fn built(project: Project) -> Project {
    project.run("index build").exits(0);
    project.run("index validate").exits(0);
    project
}

fn with_settings(settings: Value) -> Project {
    built(shop_with(json!({ "riskInterprocedural": settings })))
}

fn column(project: &Project, artifact: &str, pointer: &str) -> Vec<Value> {
    project.rows(artifact).iter().filter_map(|row| row.pointer(pointer).cloned()).collect()
}

/// The risk files that exist, the number of findings, and whether chunks have compact summaries.
fn written(project: &Project) -> (String, Option<usize>, bool) {
    let (files, state) = (project.artifacts(), project.rows("index_state.json").remove(0));
    let mut present = Vec::new();
    for (word, file) in [
        ("summaries", "risk_summaries.jsonl"),
        ("stats", "risk_interprocedural_stats.json"),
        ("flows", "risk_flows.jsonl"),
        ("sites", "call_sites.jsonl"),
        ("findings", "risk_findings.jsonl"),
    ] {
        assert_ne!(files.contains_key(file), state["absent"][file].is_string(), "{file} needs rows or a reason");
        present.extend(files.contains_key(file).then_some(word));
    }
    let findings = present.contains(&"findings").then(|| project.rows("risk_findings.jsonl").len());
    (present.join(" "), findings, !column(project, "chunk_meta.jsonl", "/docmeta/risk/summary").is_empty())
}

#[test]
fn the_config_decides_which_artifacts_are_written() {
    for (settings, files, findings, has_compact_summaries, is_feature_on) in [
        (json!({}), "summaries stats flows sites findings", Some(3), true, true),
        (json!({ "summaryOnly": true }), "summaries stats findings", Some(1), true, true),
        (json!({ "enabled": false }), "findings", Some(1), false, false),
        (json!({ "emitArtifacts": "none" }), "", None, true, true),
    ] {
        let project = with_settings(settings.clone());
        assert_eq!(written(&project), (files.to_owned(), findings, has_compact_summaries), "{settings}");
        assert_eq!(column(&project, "index_state.json", "/features/riskInterprocedural"), [is_feature_on]);
    }
}

#[test]
fn with_risk_off_nothing_of_it_is_written_and_a_list_says_why() {
    let (project, mut config) = (shop(), config());
    config["analysisPolicy"] = json!({ "risk": { "enabled": false } });
    project.write(".pairofcleats.json", config.to_string());
    let project = built(project);
    assert_eq!(written(&project), (String::new(), None, false));
    project.run("risk list").exits(3).says("analysisPolicy.risk.enabled is false");
    shop().run("risk list --mode prose").exits(3).says("the mode is prose");
}

#[test]
fn without_artifacts_the_state_is_still_computed() {
    let project = with_settings(json!({ "emitArtifacts": "none" }));
    assert_eq!(column(&project, "index_state.json", "/findings"), [3]);
    project.run("risk list").exits(3).says("emitArtifacts");
}

#[test]
fn the_state_records_the_effective_settings_and_no_rules() {
    let state =
        with_settings(json!({ "maxDepth": 5, "strictness": "conservative" })).rows("index_state.json").remove(0);
    let settings = &state["extensions"]["riskInterprocedural"];
    assert_eq!(
        [&settings["maxDepth"], &settings["strictness"], &settings["maxRoots"]],
        [&json!(5), &json!("conservative"), &json!(50_000)]
    );
    assert!(!state.to_string().contains("web.param"));
}

#[test]
fn every_row_conforms_to_its_published_contract() {
    let project = built(shop());
    let names: Vec<String> = project.artifacts().into_keys().filter(|name| name.contains(".json")).collect();
    assert_eq!(names.len(), 11);
    for name in names {
        let rows = project.rows(&name);
        // The shop has no framework. The tests of entry points hold their rows to the contract.
        assert_eq!(rows.is_empty(), name == "entry_points.jsonl", "{name}");
        rows.iter().for_each(|row| assert_conforms(name.split('.').next().unwrap(), row));
    }
}

#[test]
fn only_chunks_with_local_risk_have_summaries_and_those_hold_no_source() {
    let project = shop();
    project.write("shop/plain.py", "def add(a, b):\n    return a + b\n");
    let project = built(project);
    let sorted = |mut uids: Vec<Value>| {
        uids.sort_by_key(Value::to_string);
        uids
    };
    let compact = project.rows("chunk_meta.jsonl").into_iter().filter(|chunk| chunk["docmeta"].is_object());
    let summarized = sorted(column(&project, "risk_summaries.jsonl", "/chunkUid"));
    assert_eq!(sorted(compact.map(|chunk| chunk["chunkUid"].clone()).collect()), summarized);
    assert_eq!(summarized.len(), 7);

    let summaries = project.rows("risk_summaries.jsonl");
    let leave = summaries.iter().find(|row| row["symbol"]["name"] == "leave").unwrap();
    assert_eq!(leave["totals"], json!({ "sources": 1, "sinks": 1, "sanitizers": 0, "localFlows": 1 }));
    assert!(!json!(summaries).to_string().contains("next"));
}

#[test]
fn flows_cross_chunks_by_calls_and_returns_and_call_sites_are_theirs_alone() {
    let project = built(shop());
    assert_eq!(
        column(&project, "risk_flows.jsonl", "/path/stepKinds"),
        [json!(["return"]), json!(["call"]), json!(["call"])]
    );
    assert_eq!(column(&project, "call_sites.jsonl", "/calleeRaw"), ["ping", "ping", "visitor"]);
    assert_eq!(column(&project, "call_sites.jsonl", "/args")[0], json!(["host"]));
    let counts = &project.rows("risk_interprocedural_stats.json")[0]["counts"];
    assert_eq!([&counts["sourceRoots"], &counts["flowsEmitted"], &counts["uniqueCallSitesReferenced"]], [5, 3, 3]);
}

#[test]
fn all_call_sites_can_be_asked_for() {
    let project = built(shop_with(json!({ "callSites": "all" })));
    let sites = project.rows("call_sites.jsonl");
    let outside = sites.iter().find(|site| site["calleeRaw"] == "web.shell").unwrap();
    assert_eq!((sites.len(), &outside["targetChunkUid"]), (13, &Value::Null));
}

#[test]
fn the_call_sites_of_an_edge_are_sampled_in_order_with_a_record() {
    let project = shop_with(json!({ "riskInterprocedural": { "maxCallSitesPerEdge": 2 } }));
    replace(&project, "shop/views.py", "    ping(host)\n", &"    ping(host)\n".repeat(5));
    let project = built(project);
    assert_eq!(column(&project, "call_sites.jsonl", "/startLine")[..3], [6, 7, 13]);
    assert_eq!(column(&project, "risk_interprocedural_stats.json", "/capsHit"), [json!(["maxCallSitesPerEdge"])]);
    assert_eq!(project.json("risk list")["complete"], true);
}

#[test]
fn a_cap_on_flows_drops_no_finding() {
    let project = with_settings(json!({ "maxTotalFlows": 1 }));
    assert_eq!(findings(&project, ""), findings(&shop(), ""));
    assert_eq!(project.rows("risk_flows.jsonl").len(), 2, "each finding that crosses a call keeps its best flow");
    assert_eq!(column(&project, "index_state.json", "/truncation/0/cap"), ["maxTotalFlows"]);
    assert!(!project.run("risk list").exits(0).stdout.contains("by a flow that a cap left out"));
}

#[test]
fn flow_ids_and_fingerprints_survive_line_shifts_and_reformatting() {
    let ids = |project: &Project| {
        [column(project, "risk_flows.jsonl", "/flowId"), column(project, "risk_findings.jsonl", "/fingerprint")]
    };
    let project = built(shop());
    let before = ids(&project);
    replace(&project, "shop/views.py", "import web\n", "import web\n\n\n");
    replace(&project, "shop/tools.py", "web.shell(command)", "print(1)\n    web.shell(\n        command\n    )");
    assert_eq!(ids(&built(project)), before);
}

#[test]
fn an_oversized_summary_is_trimmed_with_a_record() {
    let project = shop();
    project
        .write("shop/many.py", format!("import web\ndef many():\n{}", "    web.shell(web.param('a'))\n".repeat(150)));
    let project = built(project);
    let summary = project.rows("risk_summaries.jsonl").remove(0);
    assert_eq!([&summary["truncated"], &summary["totals"]["localFlows"]], [&json!(true), &json!(150)]);
    let record = json!([{ "artifact": "risk_summaries.jsonl", "trimmed": 1, "dropped": 0 }]);
    assert_eq!(column(&project, "risk_interprocedural_stats.json", "/droppedRecords"), [record]);
    assert_eq!(findings(&project, "--path many.py").len(), 150);
}
