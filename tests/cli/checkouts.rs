//! Which files count, in checkouts of every kind.

use std::fs;

use crate::samples::{FLOWS, SINKS};
use crate::support::{Project, Run, files_under};

const IGNORING: &str = "# --- .gitignore\nout/\n# --- a.py\n# --- out/b.py\n# --- node_modules/c/index.js\n\
                        # --- env/pyvenv.cfg\n# --- env/d.py";

#[test]
fn ignore_files_apply_with_and_without_git_but_never_hide_what_it_tracks() {
    let project = Project::new(IGNORING);
    assert_eq!(project.indexed_files(), ["a.py"]);
    project.git("init -q");
    assert_eq!(project.indexed_files(), ["a.py"]);
    project.git("add -f out/b.py");
    assert_eq!(project.indexed_files(), ["a.py", "out/b.py"]);
}

#[test]
fn the_users_own_ignore_files_are_not_read() {
    let project = Project::new("# --- a.py\n# --- b.py");
    project.git("init -q");
    project.write(".git/info/exclude", "a.py\n");
    project.write("../home/.config/git/ignore", "b.py\n");
    assert_eq!(project.git("status --porcelain"), "");
    assert_eq!(project.indexed_files(), ["a.py", "b.py"]);
}

#[test]
fn a_checkout_builds_where_git_is_not_installed_and_says_what_that_costs() {
    let project = Project::new(IGNORING);
    project.git("init -q");
    Run::of(project.command("index build").env("PATH", "")).exits(0).says("cannot run git");
}

#[test]
fn a_checkout_that_another_user_owns_is_refused_with_the_remedy() {
    let project = Project::new(FLOWS).committed();
    project.run("index build").exits(0);
    for words in ["index build", "impact --since HEAD"] {
        // git's own switch for this, since only root could give a folder away.
        Run::of(project.command(words).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")).exits(4).says("safe.directory");
    }
}

#[test]
fn the_repo_is_the_enclosing_checkout_and_the_index_stays_out_of_git() {
    let project = Project::new(FLOWS).committed();
    Run::of(project.command("index build").current_dir(project.path("app"))).exits(0);
    assert_eq!(project.json("index status")["files"]["total"], 4);
    project.run("index build --mode prose").exits(0);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_worktree_and_a_submodule_are_ordinary_checkouts() {
    let (library, project) = (Project::new(FLOWS).committed(), Project::new("# --- main.py").committed());
    library.git("worktree add -q ../tree");
    let in_tree =
        Run::of(library.command("index build --json").current_dir(library.outside("tree/app"))).exits(0).json();
    assert!(in_tree["buildDir"].as_str().unwrap().starts_with(library.outside("tree").to_str().unwrap()));
    assert_eq!(in_tree["indexSignature"], library.json("index build")["indexSignature"]);

    project.git(&format!("-c protocol.file.allow=always submodule -q add {} lib", library.root().display()));
    assert_eq!(project.sinks(), SINKS.map(|sink| format!("lib/{sink}")));

    project.git("commit -q -m library");
    project.run("risk list --since HEAD --fail-on low").exits(0);
    project.edit("lib/app/shell.py", "ping ", "trace ");
    project.run("risk list --since HEAD --fail-on low").exits(1);
    project.git("submodule -q deinit -f lib");
    project.run("index build").exits(0).says("the submodule lib/ is not checked out");
}

#[test]
fn with_an_index_root_nothing_is_written_to_the_checkout() {
    let project = Project::new(FLOWS).committed();
    let before = files_under(&project.root());
    project.run("risk list --fail-on low --index-root ../index").exits(1);
    project.run("impact --since HEAD --index-root ../index").exits(0);
    assert!(files_under(&project.root()) == before);
}

#[test]
fn an_index_that_git_tracks_is_not_trusted() {
    let project = Project::new(FLOWS).committed();
    project.run("index build").exits(0);
    project.git("add -f .pairofcleats");
    for command in
        ["index build", "index validate", "index status --path", "risk list", "risk list --no-refresh --loose"]
    {
        project.run(command).exits(3).says("not trusted").says("git rm");
    }
    project.run("risk list --fail-on low --index-root ../index").exits(1);
}

#[cfg(unix)]
#[test]
fn an_index_behind_a_symlink_is_neither_read_nor_written() {
    for link in [".pairofcleats", ".pairofcleats/index-code", ".pairofcleats/index-code/builds"] {
        let project = Project::new(FLOWS);
        fs::create_dir_all(project.path(link).parent().unwrap()).unwrap();
        fs::create_dir(project.outside("elsewhere")).unwrap();
        std::os::unix::fs::symlink(project.outside("elsewhere"), project.path(link)).unwrap();
        project.run("risk list").exits(3).says("not trusted").says("symlink");
        assert_eq!(fs::read_dir(project.outside("elsewhere")).unwrap().count(), 0);
    }
}

#[test]
fn pruning_deletes_only_what_builds_wrote() {
    let project = Project::new("");
    let own = ["kept/notes.txt", "kept/index-code/builds/mine/notes.txt", "kept/index-code/cache/notes.txt"];
    own.iter().for_each(|file| project.write(file, "mine"));
    for number in 0..4 {
        project.write("a.py", format!("x = {number}"));
        project.run("index build --index-root kept").exits(0);
    }
    assert!(own.iter().all(|file| project.path(file).exists()));
    assert!(!project.path("kept/.gitignore").exists());
    assert_eq!(fs::read_dir(project.path("kept/index-code/builds")).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_repo_is_read_through_a_symlink_or_an_import() {
    let project = Project::new(
        "// --- a.js\nimport { hidden } from '../outside/b.js';\nimport * as c from './folder/b.js';\nhidden(); c.hidden();\n\
         // --- tsconfig.json\n{\"extends\": \"../outside/tsconfig.json\"}\n\
         // --- ../outside/b.js\nexport function hidden() {}\n// --- ../outside/tsconfig.json\n{ unreadable",
    );
    for (target, link) in [("outside", "folder"), ("outside/b.js", "link.js"), ("outside/tsconfig.json", "config.json")]
    {
        std::os::unix::fs::symlink(project.outside(target), project.path(link)).unwrap();
    }
    let report = project.json("index build");
    assert_eq!(report["skippedFiles"]["link.js"], "a symlink, which is never followed");
    assert!(report["warnings"].to_string().contains("folder is a symlink to a folder outside the repo"));
    assert!(project.rows("chunk_meta.jsonl").iter().all(|chunk| chunk["file"] == "a.js"));
    assert!(!project.run("index export calls").exits(0).stdout.contains("\"resolved\""));
    project.run("index build --config config.json").exits(2).says("leads outside the repo");
}

#[test]
fn a_revision_never_reaches_git_as_an_option() {
    let project = Project::new(FLOWS).committed();
    for command in ["impact", "risk list"] {
        project.run(&format!("{command} --since=--output=written")).exits(2).says("--output=written");
    }
    assert!(!project.path("written").exists());
}
