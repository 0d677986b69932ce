//! The GitHub action's scripts, run as a runner would.
#![cfg(unix)]

use std::fs;

use crate::samples::INJECTION;
use crate::shop::shop;
use crate::support::{Project, Run};

/// How it ended, the job's summary, and the number of results in the SARIF file that it names.
fn scan(project: &Project, inputs: &[(&str, &str)]) -> (Run, String, usize) {
    let runner = tempfile::tempdir().unwrap();
    let [outputs, summary] = ["outputs", "summary"].map(|name| runner.path().join(name));
    let mut script = project.script("tools/action/scan.sh");
    script.env("RUNNER_TEMP", runner.path()).env("GITHUB_OUTPUT", &outputs).env("GITHUB_STEP_SUMMARY", &summary);
    script.env("INDEX_ROOT", runner.path().join("index")).env("REPO", ".");
    script.envs(["FAIL_ON", "SINCE", "BASELINE", "REQUIRE_COMPLETE", "CONFIG"].map(|name| (name, "")));
    let run = Run::of(script.envs(inputs.iter().copied()));
    if !outputs.exists() {
        return (run, String::new(), 0);
    }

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

const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// Commits a file with one finding, and returns the commit.
fn commit_finding(project: &Project, file: &str) -> String {
    project.write(file, INJECTION);
    project.git("add -A");
    project.git("commit -q -m change");
    project.git("rev-parse HEAD").trim().to_owned()
}

/// A clone's `main`, with a finding in `old.py`, and its last commit.
fn cloned_main() -> (Project, String) {
    let project = Project::new("# --- app.py").committed();
    let base = commit_finding(&project, "old.py");
    project.git("update-ref refs/remotes/origin/main HEAD");
    (project, base)
}

/// The files whose findings fail the gate.
#[track_caller]
fn gated(project: &Project, event: &[(&str, &str)]) -> Vec<String> {
    let inputs = [("FAIL_ON", "high"), ("SINCE", "auto"), ("DEFAULT_BRANCH", "main")];
    let (run, summary, _) = scan(project, &[&inputs, event].concat());
    run.exits(1);
    let rows = summary.lines().filter_map(|row| row.strip_prefix("| **")?.split('`').nth(3)?.split_once(':'));
    rows.map(|(file, _)| file.to_owned()).collect()
}

#[test]
fn a_pull_request_is_compared_with_what_it_was_merged_into() {
    let (project, base) = cloned_main();
    project.git("checkout -q -b change");
    let head = commit_finding(&project, "new.py");
    let event = [("GITHUB_EVENT_NAME", "pull_request"), ("PULL_BASE", &base), ("PULL_HEAD", &head)];
    assert_eq!(gated(&project, &event), ["new.py"]);

    project.git("checkout -q main");
    commit_finding(&project, "later.py");
    scan(&project, &[&event[..], &[("SINCE", "auto")]].concat()).0.exits(2).says("does not hold the pull request");

    project.git("merge -q --no-ff -m merge change");
    assert_eq!(gated(&project, &event), ["new.py"]);
    assert_eq!(gated(&project, &[&event[..], &[("SINCE", &base)]].concat()), ["new.py"]);
}

#[test]
fn a_push_is_compared_with_what_was_there_or_else_with_the_default_branch() {
    let (project, _) = cloned_main();
    project.git("checkout -q -b change");
    let first = commit_finding(&project, "first.py");
    commit_finding(&project, "second.py");
    let push = |branch: &str, before: &str| {
        let reference = format!("refs/heads/{branch}");
        gated(&project, &[("GITHUB_EVENT_NAME", "push"), ("GITHUB_REF", &reference), ("BEFORE", before)])
    };
    assert_eq!(push("change", &first), ["second.py"]);
    for before in [NO_COMMIT, &"1".repeat(40)] {
        assert_eq!(push("change", before), ["first.py", "second.py"]);
    }
    project.git("update-ref refs/remotes/origin/main HEAD");
    for before in [NO_COMMIT, &"1".repeat(40)] {
        assert_eq!(push("main", before), ["first.py", "old.py", "second.py"]);
    }
}

#[test]
fn a_merge_queue_has_its_own_base_and_other_events_gate_everything() {
    let (project, base) = cloned_main();
    commit_finding(&project, "new.py");
    assert_eq!(gated(&project, &[("GITHUB_EVENT_NAME", "merge_group"), ("QUEUE_BASE", &base)]), ["new.py"]);
    assert_eq!(gated(&project, &[("GITHUB_EVENT_NAME", "schedule")]), ["new.py", "old.py"]);
}

#[test]
fn a_shallow_checkout_is_an_error_with_the_remedy() {
    let (project, base) = cloned_main();
    commit_finding(&project, "new.py");
    project.git(&format!("clone -q --depth 1 file://{} ../shallow", project.root().display()));
    let push = [("GITHUB_EVENT_NAME", "push"), ("GITHUB_REF", "refs/heads/main"), ("BEFORE", &base)];
    scan(&project, &[&push[..], &[("SINCE", "auto"), ("REPO", "../shallow")]].concat())
        .0
        .exits(2)
        .says("fetch-depth: 0");
}

/// After a scan: how it ended, the job's summary, and the script of tests that it names.
fn follow(project: &Project, inputs: &[(&str, &str)]) -> (Run, String, String) {
    let runner = project.outside("runner");
    fs::create_dir_all(&runner).unwrap();
    let [outputs, summary] = ["outputs", "summary"].map(|name| runner.join(name));
    [&outputs, &summary].iter().for_each(|file| fs::write(file, "").unwrap());
    project.run("index build --index-root ../runner/index").exits(0);
    let mut script = project.script("tools/action/change.sh");
    script.env("RUNNER_TEMP", &runner).env("GITHUB_OUTPUT", &outputs).env("GITHUB_STEP_SUMMARY", &summary);
    script.env("INDEX_ROOT", runner.join("index")).env("REPO", ".").env("SINCE", "").env("CONFIG", "");
    let run = Run::of(script.env("IMPACT", "summary").env("SELECT_TESTS", "true").envs(inputs.iter().copied()));
    let outputs = fs::read_to_string(outputs).unwrap();
    let tests = outputs.lines().find_map(|line| line.strip_prefix("tests-script=")).unwrap_or_default();
    (run, fs::read_to_string(summary).unwrap(), tests.to_owned())
}

/// The recipe's last step, with a pytest that prints its arguments and fails.
fn run_tests(project: &Project, script: &str) -> Run {
    let step = r#"cd / && bash -c 'pytest() { echo "$@"; false; }; export -f pytest; bash "$TESTS"'"#;
    Run::of(project.shell(step).env("TESTS", script))
}

#[test]
fn the_selected_tests_run_and_the_recipe_cannot_pass_by_running_nothing() {
    let files = "# --- m.py\ndef f(): pass\ndef g(): pass\n# --- test_f.py\nfrom m import f\ndef test_f(): f()
# --- test_other.py\ndef test_other(): pass";
    let project = Project::new(files).committed();
    let base = project.git("rev-parse HEAD");
    let queue = [("GITHUB_EVENT_NAME", "merge_group"), ("QUEUE_BASE", base.trim())];
    project.edit("m.py", "f(): pass", "f(): return 1");
    let (run, summary, script) = follow(&project, &queue);
    run.exits(0);
    assert!(summary.contains("This change reaches"), "{summary}");
    assert_eq!(run_tests(&project, &script).exits(1).stdout, "test_f.py\n");

    let (_, summary, script) = follow(&project, &[("GITHUB_EVENT_NAME", "schedule")]);
    assert!(summary.contains("no base"), "{summary}");
    assert_eq!(run_tests(&project, &script).exits(1).stdout, "test_f.py test_other.py\n");

    let (run, _, script) = follow(&project, &[("SINCE", "gone"), ("IMPACT", "false")]);
    run.exits(2);
    run_tests(&project, &script).exits(127);
    follow(&Project::new("# --- m.py").committed(), &[]).0.exits(2).says("no test files");
    follow(&project, &[("IMPACT", "yes")]).0.exits(2).says("give false, summary or comment");
}

#[test]
fn the_comment_is_posted_once_and_a_token_that_cannot_write_is_a_warning() {
    let project = Project::new("# --- impact.md\n## Impact");
    let post = |earlier: &str, status: &str| {
        let stand_in = format!(
            r#"() {{ case "$*" in *--paginate*) echo {earlier} ;; *--method*) echo "$4 $5"; cat "${{7#body=@}}"; return {status} ;; *) false ;; esac; }}"#
        );
        let mut script = project.script("tools/action/comment.sh");
        script.env("BASH_FUNC_gh%%", stand_in).env("RUNNER_TEMP", project.root()).env("REPORT", "impact.md");
        Run::of(script.envs([("REPO", "."), ("GITHUB_REPOSITORY", "o/r"), ("PULL_NUMBER", "7")])).exits(0).stdout
    };
    let first = post("", "0");
    assert!(
        first.starts_with("POST repos/o/r/issues/7/comments\n<!-- pairofcleats impact ") && first.contains("## Impact"),
        "{first}"
    );
    assert!(post("42", "0").starts_with("PATCH repos/o/r/issues/comments/42\n"));
    assert!(post("", "1").contains("::warning::"));
}
