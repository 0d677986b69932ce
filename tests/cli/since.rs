//! `risk list --since`, which compares the tree's analysis with the merge base's.

use std::fs;

use serde_json::json;

use crate::shop::{config, findings, shop};
use crate::support::{Project, Run, files_under};

const NONE: [&str; 0] = [];
const GATE: &str = "risk list --since main --fail-on low";
const FLOW: &str = "import web\nweb.shell(web.param('a'))\n";
const SAFE_VIEW: &str = "xss shop/views.py:19";

fn branched(project: Project) -> Project {
    let project = project.committed();
    project.git("switch -q -c work");
    project
}

fn commit(project: &Project) {
    project.git("add -A");
    project.git("commit -q -m change");
}

fn since(project: &Project) -> Vec<String> {
    findings(project, "--since main")
}

#[test]
fn an_edit_on_an_old_flow_shows_nothing_and_leaves_the_checkout_alone() {
    let project = branched(shop());
    project.edit("shop/views.py", "    ping(host)", "    print(host)\n    ping(host.strip())");
    project.run("index build").exits(0);
    let outside_index =
        || Vec::from_iter(files_under(&project.root()).into_iter().filter(|it| !it.0.starts_with(".pairofcleats/")));
    let before = outside_index();
    let report = project.run(&format!("{GATE} --json")).exits(0).json();
    assert_eq!([&report["summary"]["hidden"]["unchanged"], &report["warnings"]], [&json!(3), &json!([])]);
    assert!(before == outside_index());
}

#[test]
fn a_flow_is_new_wherever_the_change_that_opens_it_lies() {
    let python = r#"
# --- checks.py
import re
PATTERN = r"[a-z.]+"
DEBUG = False
def is_host(text):
    return re.fullmatch(PATTERN, text)
# --- tools.py
from shlex import quote as clean
# --- app.py
import os
from flask import abort, request
from checks import DEBUG, is_host
from tools import clean
def ping():
    host = request.args["host"]
    if not is_host(host):
        abort(400)
    os.system("ping " + host)
def trace():
    os.system("trace " + clean(request.args["host"]))
def debug():
    if DEBUG:
        os.system(request.args["command"])
"#;
    for (file, from, to, line) in [
        ("checks.py", "re.fullmatch(PATTERN, text)", "len(text) < 255", 9),
        ("checks.py", "[a-z.]+", ".+", 9),
        ("app.py", "abort(400)", "pass", 9),
        ("tools.py", "shlex import quote", "os.path import normpath", 11),
        ("checks.py", "False", "True", 14),
    ] {
        let project = branched(Project::new(python));
        project.edit(file, from, to);
        assert_eq!(since(&project), [format!("command-injection app.py:{line}")], "{to}");
    }
}

#[test]
fn only_what_the_branch_did_counts() {
    let project = branched(shop());
    project.git("switch -q main");
    project.edit("shop/tools.py", "web.shell(command)", "pass");
    commit(&project);
    project.git("switch -q work");
    project.write("shop/new.py", FLOW);
    assert_eq!(since(&project), ["command-injection shop/new.py:2"]);
}

#[test]
fn a_moved_file_keeps_its_findings_whether_or_not_git_knows_of_the_move() {
    let project = branched(shop());
    fs::rename(project.path("shop/tools.py"), project.path("shop/helpers.py")).unwrap();
    project.git("mv shop/views.py pages.py");
    project.edit("pages.py", "shop.tools", "shop.helpers");
    assert_eq!(since(&project), NONE);
    project.edit("pages.py", "web.escape", "str");
    commit(&project);
    assert_eq!(since(&project), ["xss pages.py:19"]);
    project.write("copy.py", fs::read(project.path("pages.py")).unwrap());
    assert_eq!(since(&project).len(), 5);
}

#[test]
fn a_finding_that_leaves_the_tests_a_filter_or_a_comment_is_new() {
    let project = shop();
    project.write("tests/a.py", FLOW);
    project.write("samples/b.py", FLOW.replace("'a'", "'b'"));
    project.write("c.py", FLOW.replace("))", "))  # pairofcleats-ignore: command-injection"));
    project.write("samples/empty.py", "");
    let project = branched(project);
    assert_eq!(findings(&project, "--since main --include-tests --include-suppressed"), NONE);
    project.git("mv tests/a.py samples/b.py .");
    project.write("c.py", FLOW);
    let expected = ["a", "b", "c"].map(|name| format!("command-injection {name}.py:2"));
    assert_eq!(findings(&project, "--since main --exclude-path samples"), expected);
    assert_eq!(findings(&project, "--since main --include-tests --include-suppressed"), expected[2..]);
}

#[test]
fn an_origin_is_new_only_if_both_the_baseline_and_the_base_lack_it() {
    let project = branched(shop());
    project.edit("shop/views.py", "\"host\"", "\"accepted\"");
    project.write("base", project.run("risk list --json").stdout);
    project.edit("shop/views.py", "\"target\"", "\"host\"");
    assert_eq!(findings(&project, "--since main --baseline base").len(), 1);
    project.edit("shop/views.py", "ping(web.param(\"host\"))", "ping(web.param(\"target\"))");
    project.edit("shop/views.py", "    ping(host)", "    ping(host + web.param('host'))");
    assert_eq!([since(&project).len(), findings(&project, "--baseline base").len()], [1, 1]);
    assert_eq!(findings(&project, "--since main --baseline base"), NONE);
}

#[test]
fn the_base_has_its_own_config_and_rules() {
    let project = shop();
    let rules = config()["indexing"]["riskRules"]["rules"].to_string();
    project.write("rules/web.json", &rules);
    let settings =
        json!({ "exclude": ["old.py"], "riskRules": { "includeDefaults": false, "paths": ["rules/web.json"] } });
    project.write(".pairofcleats.json", json!({ "indexing": settings }).to_string());
    project.write("old.py", FLOW);
    let project = branched(project);
    project.edit("rules/web.json", "\"call\":\"web.escape\"", "\"call\":\"web.quote\"");
    assert_eq!(since(&project), [SAFE_VIEW]);
    project.edit("shop/views.py", "web.escape", "web.quote");
    assert_eq!(since(&project), NONE);
    project.edit(".pairofcleats.json", "\"old.py\"", "");
    assert_eq!(since(&project), ["command-injection old.py:2"]);
}

#[test]
fn settings_that_no_commit_holds_or_that_are_unusable_are_the_trees_for_both() {
    for (old, place, says) in [
        (None, "../outside.json", ""),
        (None, "local.json", ""),
        (None, ".pairofcleats.json", ""),
        (Some("{ broken"), ".pairofcleats.json", "today's config"),
        (Some(r#"{ "analysisPolicy": { "risk": { "enabled": false } } }"#), ".pairofcleats.json", "today's config"),
    ] {
        let project = shop();
        fs::remove_file(project.path(".pairofcleats.json")).unwrap();
        project.write(if old.is_some() { place } else { ".gitignore" }, old.unwrap_or(".pairofcleats.json"));
        let project = branched(project);
        project.write(place, config().to_string());
        project.edit("shop/views.py", "web.escape", "str");
        let flag = if place.starts_with(".p") { String::new() } else { format!("--config {place}") };
        assert_eq!(findings(&project, &format!("--since main {flag}")), [SAFE_VIEW], "{place} after {old:?}");
        project.run(&format!("{GATE} {flag}")).exits(1).says(says);
    }
}

#[test]
fn line_ends_filters_and_flags_in_gits_index_neither_show_nor_hide_a_flow() {
    let project = shop();
    project.write(".gitattributes", "*.py eol=crlf\nviews.py filter=secret\n");
    project.git("init -q -b main");
    project.write("../rotate", "tr a-z n-za-m\n");
    for side in ["clean", "smudge"] {
        let command = format!("sh {}", project.outside("rotate").display());
        Run::of(&mut project.shell(&format!("git config filter.secret.{side} '{command}'"))).exits(0);
    }
    let project = branched(project);
    fs::remove_dir_all(project.path("shop")).unwrap();
    project.git("checkout -q -- .");
    project.edit("shop/tools.py", "import web\r\n", "import web\r\n\r\n");
    assert_eq!(since(&project), NONE);
    for flag in ["assume-unchanged", "skip-worktree"] {
        project.git(&format!("update-index --{flag} shop/views.py"));
        project.edit("shop/views.py", "web.escape", "str");
        assert_eq!(since(&project), [SAFE_VIEW], "{flag}");
        project.edit("shop/views.py", "(str(", "(web.escape(");
        project.git(&format!("update-index --no-{flag} shop/views.py"));
    }
}

#[test]
fn what_a_sparse_checkout_lacks_is_left_out_of_the_base_too() {
    let project = shop();
    project.write("lib/safe.py", "def clean(text):\n    return 'ls'\n");
    project.write("shop/new.py", "import web\nfrom lib.safe import clean\nweb.shell(clean(web.param('a')))\n");
    let project = branched(project);
    project.git("sparse-checkout set shop");
    project.edit("shop/tools.py", "import web\n", "import web\n\n");
    assert_eq!(findings(&project, "").len(), 4);
    project.run(GATE).exits(0);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_base_names() {
    let (library, project) = (shop().committed(), shop());
    project.git("init -q -b main");
    project.git(&format!("-c protocol.file.allow=always submodule add -q {} lib", library.root().display()));
    let project = branched(project);
    project.edit("lib/shop/views.py", "web.escape", "str");
    project.git("-C lib commit -q -a -m weaken");
    assert_eq!(since(&project), ["xss lib/shop/views.py:19"]);
}

#[test]
fn it_works_from_a_subfolder_in_the_hook_of_a_linked_worktree() {
    let project = shop();
    project.write("shop/.pairofcleats.json", r#"{"indexing": {"riskRules": {"paths": ["../rules.json"]}}}"#);
    project.write("rules.json", config()["indexing"]["riskRules"]["rules"].to_string());
    let project = project.committed();
    project.git("worktree add -q ../linked");
    let hook = "cd ../linked; GIT_DIR=$(git rev-parse --absolute-git-dir) \"$0\" risk list --repo shop --since HEAD --fail-on low";
    project.edit("../linked/shop/views.py", "import web\n", "import web\n\n");
    Run::of(&mut project.shell(hook)).exits(0);
    project.edit("../linked/rules.json", "\"call\":\"web.escape\"", "\"call\":\"web.quote\"");
    Run::of(&mut project.shell(hook)).exits(1);
}

#[test]
fn before_the_first_commit_and_on_a_first_push_everything_is_new() {
    let project = Project::new("# --- a.py\nimport os, flask\nos.system(flask.request.args['a'])");
    project.git("init -q");
    project.run("risk list --since HEAD --fail-on high").exits(1);
    commit(&project);
    project.run("risk list --since HEAD --fail-on high").exits(0);
    project.run(&format!("risk list --since {} --fail-on high", "0".repeat(40))).exits(1);
}

#[test]
fn a_missing_base_is_an_error_with_its_remedy() {
    let project = branched(shop());
    project.run("risk list --since nowhere").exits(2).says("no commit `nowhere`");
    project.edit("shop/views.py", "web.escape", "str");
    commit(&project);
    for file in ["shop/views.py", ".pairofcleats.json"] {
        let object = project.git(&format!("rev-parse main:{file}"));
        fs::remove_file(project.path(&format!(".git/objects/{}/{}", &object[..2], object[2..].trim()))).unwrap();
        project.run(GATE).exits(2).says(file).says("fetch-depth: 0");
    }
}

#[test]
fn a_changed_file_that_the_base_could_not_read_is_named() {
    let project = shop();
    project.write("shop/new.py", format!("def f(:\n{FLOW}"));
    let project = branched(project);
    project.write("shop/new.py", FLOW);
    project.run("risk list --since main").exits(0).says("shop/new.py was not fully read in the merge base");
}
