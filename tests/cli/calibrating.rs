//! `calibrate`.

use serde_json::{Value, json};

use crate::support::{Project, assert_fits, files_under, set_of};

const RUN: &str = "calibrate --repos repos.json --runId smoke --now 2026-02-01";

fn read(project: &Project, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(project.outside("out/2026-02-01/graph-caps").join(file)).unwrap()).unwrap()
}

#[test]
fn the_harness_writes_the_same_bytes_for_the_same_seed() {
    let bundle = |seed| {
        let project = Project::from_fixture("calibration");
        project.run(&format!("{RUN} --outDir ../out --samples 5 --seed {seed}")).exits(0);
        assert_eq!(files_under(&project.root()).len(), 4, "it wrote into the repos");
        files_under(&project.outside("out/2026-02-01/graph-caps"))
    };
    let first = bundle(1);
    assert_eq!(
        Vec::from_iter(first.keys()),
        ["graph-caps-defaults.json", "repos/hub.json", "repos/ring.json", "summary.json"]
    );
    assert!(first == bundle(1));
    assert!(first["repos/hub.json"] != bundle(2)["repos/hub.json"]);
}

#[test]
fn it_measures_the_graphs_and_recommends_caps() {
    let project = Project::from_fixture("calibration");
    let summary = project.report("calibration_summary", &format!("{RUN} --out-dir ../out --write-defaults"));
    let (ring, hub) = (read(&project, "repos/ring.json"), read(&project, "repos/hub.json"));
    assert_fits("calibration_repo", &ring);
    assert_eq!(ring["graphStats"]["callGraph"]["scc"], json!({"count": 1, "nodes": 2, "largest": 2}));
    assert_eq!(set_of(&ring["expansions"], "/chosenAs"), ["entrypoint", "random", "top-degree"]);
    assert_eq!(hub["graphStats"]["callGraph"]["inDegree"]["max"], 30);
    assert!(summary["tiers"]["problematic"]["expansionStats"]["maxDepth1"]["truncationRate"].as_f64() > Some(0.0));
    assert_eq!(summary["recommendedDefaults"]["python"]["small"], summary["preset"]);
    let few = project.json(&format!("{RUN} --out-dir ../other --only hub --preset huge"));
    assert_eq!((&few["preset"]["maxNodes"], few["tiers"].as_object().unwrap().len()), (&json!(100), 1));
    let defaults = read(&project, "graph-caps-defaults.json");
    assert_fits("graph_caps_defaults", &defaults);
    let fitted = &defaults["languages"]["javascript"]["problematic"];
    assert_eq!((&fitted["caps"]["maxFanoutPerNode"], &fitted["truncationRate"]), (&json!(50), &json!(0.0)));
    assert!(project.path("docs/perf/graph-caps-defaults.json").exists());
}

const WRITE: &str = "calibrate --repos repos.json --out-dir ../out --samples 5 --write-defaults caps.json";

fn written_rows(project: &Project) -> Value {
    serde_json::from_slice::<Value>(&std::fs::read(project.path("caps.json")).unwrap()).unwrap()["languages"].take()
}

#[test]
fn measuring_some_repos_keeps_the_rows_of_the_others() {
    let project = Project::from_fixture("calibration");
    project.run(&format!("{WRITE} --only hub")).exits(0);
    let hub = written_rows(&project)["javascript"].take();
    assert_eq!(hub["problematic"]["repos"], json!(["hub"]));
    project.run(&format!("{WRITE} --only ring")).exits(0);
    let ring = written_rows(&project)["python"]["small"].take();
    assert_eq!(ring["repos"], json!(["ring"]));
    project.edit("repos.json", "\"small\"", "\"large\"");
    project.run(&format!("{WRITE} --only ring")).exits(0);
    assert_eq!(written_rows(&project), json!({"javascript": hub, "python": {"large": ring}}));
}

#[test]
fn rows_that_cannot_be_kept_are_refused_or_reported() {
    let project = Project::from_fixture("calibration");
    let twin = r#"[{ "id": "twin", "tier": "small", "language": "python", "path": "ring" },"#;
    project.edit("repos.json", "[", twin);
    project.run(WRITE).exits(0);
    let before = written_rows(&project);
    project.run(&format!("{WRITE} --only ring")).exits(2).says("also comes from twin; add it to --only");
    project.run(&format!("{WRITE} --only ring,twin")).exits(0);
    project.edit("caps.json", "95th", "90th");
    project.run(&format!("{WRITE} --only hub")).exits(2).says("another version or rule");
    assert_eq!(written_rows(&project), before);
    project.edit("repos.json", twin, "[");
    project.run(WRITE).exits(0).says("no longer has caps from twin");
    project.write("caps.json", "{");
    project.run(&format!("{WRITE} --only hub")).exits(2).says("its rows cannot be kept");
    project.run(WRITE).exits(0).says("held no default caps");
}

#[test]
fn a_missing_repo_or_a_bad_list_is_refused_before_any_work() {
    let project = Project::from_fixture("calibration");
    project.run(&format!("{RUN} --corpora elsewhere")).exits(2).says("the repo ring is not at");
    project.run(&format!("{RUN} --only wheel")).exits(2).says("no repo has the id `wheel`");
    project.run(&format!("{RUN} --config missing.json")).exits(2).says("missing.json");
    project.edit("repos.json", "\"ring\"", "\"../ring\"");
    project.run(RUN).exits(2).says("cannot name a file");
    assert!(!project.path("benchmarks").exists());
}
