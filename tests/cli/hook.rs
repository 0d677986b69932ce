//! The pre-commit hook's script, run as pre-commit would.
#![cfg(unix)]

use crate::samples::INJECTION;
use crate::support::{Project, Run, each};

/// The files whose findings fail the hook.
fn refused(project: &Project, environment: &[(&str, &str)]) -> Vec<String> {
    let mut hook = project.script("tools/hook/gate.sh");
    let run = Run::of(hook.args(["--since=auto", "--fail-on", "high", "--json"]).envs(environment.iter().copied()));
    let files: Vec<_> = each(&run.json()["findings"], "/sink/file").into_iter().map(str::to_owned).collect();
    run.exits(i32::from(!files.is_empty()));
    files
}

#[test]
fn a_commit_and_a_range_are_gated_on_what_is_new_and_any_other_run_on_everything() {
    let project = Project::new(&format!("# --- old.py\n{INJECTION}")).committed();
    assert_eq!(refused(&project, &[]), ["old.py"]);
    assert_eq!(refused(&project, &[("GIT_INDEX_FILE", ".git/index")]), [""; 0]);

    project.write("new.py", INJECTION);
    project.git("add new.py");
    assert_eq!(refused(&project, &[]), ["new.py"]);

    project.git("commit -q -m second");
    assert_eq!(refused(&project, &[("PRE_COMMIT_FROM_REF", "HEAD^")]), ["new.py"]);
}
