//! The GitHub action's scan script, run as a runner would.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::shop::shop;
use crate::support::{Project, Run};

/// How it ended, the job's summary, and the number of results in the SARIF file that it names.
fn scan(project: &Project, inputs: &[(&str, &str)]) -> (Run, String, usize) {
    let runner = tempfile::tempdir().unwrap();
    let [outputs, summary] = ["outputs", "summary"].map(|name| runner.path().join(name));
    let binaries = Path::new(env!("CARGO_BIN_EXE_pairofcleats")).parent().unwrap();
    let mut script = Command::new("bash");
    script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/action/scan.sh")).current_dir(project.root()).env_clear();
    script.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    script.env("RUNNER_TEMP", runner.path()).env("GITHUB_OUTPUT", &outputs).env("GITHUB_STEP_SUMMARY", &summary);
    script.env("INDEX_ROOT", runner.path().join("index")).env("REPO", ".");
    script.envs(["FAIL_ON", "SINCE", "BASELINE", "REQUIRE_COMPLETE", "CONFIG"].map(|name| (name, "")));
    let run = Run::of(script.envs(inputs.iter().copied()));

    let outputs = fs::read_to_string(outputs).unwrap();
    let sarif = outputs.lines().find_map(|line| line.strip_prefix("sarif-file=")).unwrap();
    let sarif: serde_json::Value = serde_json::from_slice(&fs::read(sarif).unwrap()).unwrap();
    (run, fs::read_to_string(summary).unwrap(), sarif["runs"][0]["results"].as_array().unwrap().len())
}

#[test]
fn a_failed_gate_still_leaves_both_reports() {
    let (run, summary, results) = scan(&shop(), &[("FAIL_ON", "high")]);
    let log = run.exits(1).stdout;
    assert!(summary.starts_with("## 3 findings") && results == 3, "{summary}");
    let token = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert!(log.contains("web.shell(command)") && log.ends_with(&format!("::{token}::\n")), "{log}");
}

#[test]
fn a_baseline_narrows_the_gate_but_not_the_upload() {
    let project = shop();
    project.write("old findings.json", project.run("risk list --json").stdout);
    let (run, summary, results) = scan(&project, &[("FAIL_ON", "low"), ("BASELINE", "old findings.json")]);
    run.exits(0);
    assert!(summary.starts_with("## No new findings") && results == 3, "{summary}");
}

#[test]
fn a_bad_input_fails_with_its_message() {
    scan(&shop(), &[("BASELINE", "gone.json")]).0.exits(2).says("cannot use the baseline gone.json");
}
