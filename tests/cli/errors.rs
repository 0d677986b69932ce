//! Every failure names its cause and its remedy, and has its exit code.

use crate::samples::FLOWS;
use crate::support::{Project, Run};

#[track_caller]
fn fails(project: &Project, words: &str, exit: i32, code: &str, parts: [&str; 2]) {
    let run = project.run(&format!("{words} --json")).exits(exit).says(parts[0]).says(parts[1]);
    let failure = run.json();
    assert_eq!((&failure["ok"], &failure["code"]), (&false.into(), &code.into()));
    assert!(failure["message"].as_str().unwrap().contains(parts[0]), "{failure}");
}

#[test]
fn bad_usage_is_exit_2() {
    let project = Project::new(FLOWS);
    fails(&project, "index build --repo nowhere", 2, "repo-not-found", ["nowhere: it does not exist", "--repo"]);
    fails(&project, "index build --repo app/shell.py", 2, "repo-not-found", ["not a folder", "--repo"]);
    fails(&project, "index build --thread 2", 2, "usage", ["--thread", "--threads"]);
    fails(&project, "index build --config absent.json", 2, "bad-config", ["absent.json", "--config"]);
    project.run("index build --format sarif").exits(2).says("text, json");
    Run::of(project.command("index build").env("SOURCE_DATE_EPOCH", "soon")).exits(2).says("SOURCE_DATE_EPOCH");
    assert!(!project.path(".pairofcleats").exists());
}

#[test]
fn a_bad_seed_is_exit_2() {
    let project = Project::new(FLOWS);
    fails(&project, "impact --seed pnig", 2, "seed-not-found", ["pnig", "app/views.py#ping"]);
    fails(&project, "impact --seed run", 2, "seed-ambiguous", ["app/shell.py#run", "web/shell.js#run"]);
}

#[test]
fn a_missing_or_damaged_index_is_exit_3() {
    let project = Project::new(FLOWS);
    for command in ["index status", "index validate", "risk list --no-refresh"] {
        fails(&project, command, 3, "index-missing", ["no index", "pairofcleats index build"]);
    }
    project.run("index build").exits(0);
    std::fs::write(project.build_dir().join("graph.bin"), "").unwrap();
    fails(
        &project,
        "impact --seed ping --no-refresh --loose",
        3,
        "index-corrupt",
        ["graph.bin", "pairofcleats index build"],
    );
}

#[test]
fn an_index_that_cannot_be_written_is_exit_4() {
    let project = Project::new(FLOWS);
    fails(&project, "index build --index-root app/shell.py/index", 4, "io", ["cannot write the index", "--index-root"]);
}

#[test]
fn a_build_that_fails_leaves_the_last_index_in_place() {
    let project = Project::new(FLOWS);
    project.run("index build").exits(0);
    let (folder, artifacts) = (project.build_dir(), project.artifacts());
    project.write("app/new.py", "");

    project.write("bad.json", "{\n\"indexing\": {\"exlude\": []}}");
    fails(&project, "index build --config bad.json", 2, "bad-config", ["line 2: `indexing.exlude`", "`exclude`"]);
    let rules = r#"{"sinks": [{"id": "a", "call": "f", "args": [0], "category": "sql"}]}"#;
    project.write("bad.json", format!(r#"{{"indexing": {{"riskRules": {{"rules": {rules}}}}}}}"#));
    fails(&project, "index build --config bad.json", 2, "bad-rule", ["unknown category `sql`", "sql-injection"]);
    // A limit on the size of files stops the writing halfway, as a full disk does.
    #[cfg(unix)]
    Run::of(&mut project.shell("trap '' XFSZ; ulimit -f 1; exec \"$0\" index build")).exits(4).says("Make room");

    assert_eq!(project.build_dir(), folder);
    assert!(project.artifacts() == artifacts);
    project.run("index validate").exits(0);
    project.run("index build").exits(0);
    project.assert_equals_a_cold_build();
}
