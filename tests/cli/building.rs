//! `index build` and `index status`.

use serde_json::json;

use crate::samples::FLOWS;
use crate::support::{Project, files_under};

#[test]
fn a_repo_with_no_supported_source_says_so_and_names_what_it_holds() {
    let project = Project::new("# --- a.rb\n# --- b.rb\n# --- c.php");
    project.run("index build").exits(0).says("no supported source").says("Ruby (2), PHP (1)");
    assert_eq!(project.json("index status")["fresh"], true);
}

#[test]
fn an_empty_repo_builds_and_says_that_nothing_was_analysed() {
    let project = Project::new("");
    project.git("init -q");
    project.run("index build").exits(0).says("no supported source");
    project.run("index validate").exits(0);
    assert!(project.run("risk list").exits(0).stdout.contains("No file was analysed"));
}

#[test]
fn builds_are_identical_whatever_the_threads_the_folder_and_the_clock() {
    let project = Project::from_fixture("example-app");
    let report = project.json("index build --threads 2 --now 2001-01-01");
    assert!(report["findings"].as_u64().unwrap() > 0);
    project.assert_equals_a_cold_build();
}

#[test]
fn a_build_counts_and_names_what_it_could_not_analyse() {
    let project = Project::new("# --- good.py\nx = 1\n# --- broken.py\ndef f(:\n# --- other.rb");
    project.write("large.py", "x = 1\n".repeat(100));
    project.write(".pairofcleats.json", r#"{"indexing": {"maxFileBytes": 100}}"#);
    let counts = json!({"total": 3, "parsed": 2, "reused": 0, "partial": 1, "skipped": 1});
    assert_eq!(project.json("index build")["files"], counts);

    let statuses: Vec<_> = project.rows("file_meta.jsonl").iter().map(|row| row["status"].clone()).collect();
    assert_eq!(statuses, ["partial", "ok", "skipped"]);
    for command in ["index build", "index status"] {
        let text = project.run(command).exits(0).stdout;
        for part in
            ["large.py: 600 bytes, above indexing.maxFileBytes", "broken.py: syntax error on line 1", "Ruby (1)"]
        {
            assert!(text.contains(part), "`{part}` is not in:\n{text}");
        }
    }
}

#[test]
fn a_fixed_clock_writes_every_timing_as_zero() {
    let project = Project::new(FLOWS);
    let timings = project.json("index build --now 2026-02-01")["timingMs"].clone();
    assert!(timings.as_object().unwrap().values().all(|milliseconds| milliseconds == 0), "{timings}");
}

#[test]
fn status_says_why_the_index_is_stale_and_writes_nothing() {
    let project = Project::new(FLOWS);
    project.run("index build").exits(0);
    project.write("app/new.py", "");
    let before = files_under(&project.root());
    let status = project.json("index status");
    assert_eq!((&status["fresh"], &status["reasons"]), (&json!(false), &json!(["the sources changed"])));
    assert!(files_under(&project.root()) == before);
}

#[test]
fn without_a_refresh_a_stale_index_fails_warns_or_passes_and_is_left_alone() {
    let project = Project::new(FLOWS);
    project.run("index build").exits(0);
    project.write("app/new.py", "def fresh(): pass");
    let before = files_under(&project.root());
    project.run("impact --seed ping --no-refresh --strict").exits(3).says("stale");
    project.run("impact --seed ping --no-refresh").exits(0).says("stale");
    assert_eq!(project.run("impact --seed ping --no-refresh --loose").exits(0).stderr, "");
    assert!(files_under(&project.root()) == before);
    project.run("impact --seed fresh --strict").exits(0);
}

#[test]
fn a_query_keeps_to_the_config_of_the_last_build() {
    let project = Project::new(FLOWS);
    project.write("ci.json", r#"{"indexing": {"exclude": ["web"]}}"#);
    project.run("index build --config ci.json").exits(0);
    project.write("app/new.py", "");
    assert_eq!(project.json("risk list")["findings"].as_array().unwrap().len(), 1);
    project.run("risk list").exits(0).says("using the config ci.json");
    assert_eq!(project.json("index build")["changed"], json!(["config", "sources"]));

    project.run("index build --config ci.json").exits(0);
    std::fs::remove_file(project.path("ci.json")).unwrap();
    project.run("risk list").exits(2).says("ci.json").says("--config");
}
