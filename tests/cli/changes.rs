//! `impact --since` and `--diff`.

use serde_json::{Value, json};

use crate::support::{Project, Run, each, set_of};

const APP: &str = "
# --- app/__init__.py
# --- app/store.py
LIMIT = 10

class Store:
    def save(self, row):
        return row

    def load(self):
        return sorted([], key=lambda row: row.id)

def connect():
    return Store()
# --- app/views.py
from . import store

def create(row):
    store.connect().save(row)

def page_size():
    return store.LIMIT
# --- tests/test_views.py
from app.views import create

def test_create():
    create(1)
";

fn since(project: &Project) -> Value {
    project.report("impact_report", "impact --since main --max-depth 1")
}

fn changed(report: &Value) -> Vec<String> {
    let symbols = &report["changes"]["symbols"];
    each(symbols, "/change")
        .iter()
        .zip(each(symbols, "/symbolId"))
        .map(|(change, id)| format!("{change} {id}"))
        .collect()
}

fn reaches(report: &Value, symbol: &str) -> bool {
    set_of(&report["paths"], "/impacted/symbolId").contains(&symbol)
}

#[test]
fn a_hunk_maps_to_the_innermost_chunk() {
    for (from, to, expected) in [
        ("return row", "return row + 1", "modified app/store.py#Store.save"),
        ("row.id", "row.name", "modified app/store.py#Store.load.<sorted>"),
        ("sorted([]", "sorted([1]", "modified app/store.py#Store.load"),
        ("    def load", "    def drop(self):\n        pass\n\n    def load", "added app/store.py#Store.drop"),
        ("class Store:", "class Store(dict):", "modified app/store.py#Store"),
        ("LIMIT = 10", "LIMIT = 10\nprint(LIMIT)", "modified app/store.py#<module>"),
    ] {
        let project = Project::new(APP).committed();
        project.edit("app/store.py", from, to);
        assert_eq!(changed(&since(&project)), [expected]);
    }
}

#[test]
fn commits_since_the_merge_base_and_untracked_files_count() {
    let project = Project::new(APP).committed();
    assert_eq!(project.run("impact --since main").exits(0).stdout, "Nothing changed.\n");
    project.git("branch work");
    project.edit("app/views.py", "store.LIMIT", "5");
    project.git("commit -q -a -m elsewhere");
    project.git("checkout -q work");
    project.edit("app/store.py", "return row", "return None");
    project.git("commit -q -a -m change");
    project.write("app/new.py", "def fresh(): pass\n");
    project.write("schema.sql", "select 1");
    let report = since(&project);
    assert_eq!(changed(&report), ["added app/new.py#<module>", "modified app/store.py#Store.save"]);
    assert_eq!(report["changes"]["uncovered"], json!([{"file": "schema.sql", "reason": "it is not indexed"}]));
    assert!(reaches(&report, "app/views.py#create"));
}

#[test]
fn what_still_refers_to_a_removed_symbol_is_impacted() {
    for (from, to, removed, referrer) in [
        ("def save", "def put", "Store.save", "create"),
        ("def connect():\n    return Store()\n", "", "connect", "create"),
        ("LIMIT = 10\n", "", "LIMIT", "page_size"),
    ] {
        let project = Project::new(APP).committed();
        project.edit("app/store.py", from, to);
        let report = since(&project);
        assert!(changed(&report).contains(&format!("removed app/store.py#{removed}")), "{removed}");
        assert!(reaches(&report, &format!("app/views.py#{referrer}")), "{removed}");
    }
}

#[test]
fn what_still_imports_a_deleted_or_renamed_file_is_impacted() {
    let script = "// --- lib/util.js\nexports.pad = () => 1\n// --- main.js\nconst { pad } = require('./lib/util')\nfunction run() { pad() }";
    for (files, git, importer) in [
        (APP, "rm -q app/store.py", "app/views.py#<module>"),
        (APP, "mv app/views.py app/pages.py", "tests/test_views.py#<module>"),
        (script, "rm -q lib/util.js", "main.js#run"),
        (script, "mv lib/util.js lib/text.js", "main.js#<module>"),
    ] {
        let project = Project::new(files).committed();
        project.git(git);
        assert!(reaches(&since(&project), importer), "{git}");
    }
}

/// Each language reaches `gone` from beside it with no import, and from another folder.
const PACKAGES: &str = r#"
// --- go.mod
module example.com/app
// --- db/all.go
package db
func Stays() {}
// --- db/gone.go
package db
func Gone() {}
// --- db/near.go
package db
func near() { Gone() }
// --- main.go
package main
import "example.com/app/db"
func far() { db.Gone() }
// --- src/main/java/db/Store.java
package db;
public class Store { public static void gone() {} }
// --- src/main/java/db/Near.java
package db;
class Near { void near() { Store.gone(); } }
// --- src/main/java/app/Far.java
package app;
import db.*;
class Far { void far() { Store.gone(); } }
// --- src/main/java/app/Stranger.java
package app;
import vendor.Store;
class Stranger { void stranger() { Store.gone(); } }
// --- Cargo.toml
[package]
name = "app"
// --- src/lib.rs
pub mod store;
mod near;
// --- src/store.rs
pub fn gone() {}
// --- src/near.rs
fn near() { crate::store::gone(); }
// --- tests/far.rs
fn far() { app::store::gone(); }
"#;

#[test]
fn what_refers_to_removed_code_without_importing_its_file_is_impacted() {
    let mut missed = Vec::new();
    for (file, name, referrers) in [
        ("db/gone.go", "Gone", ["db/near.go#near", "main.go#far"]),
        (
            "src/main/java/db/Store.java",
            "gone",
            ["src/main/java/db/Near.java#Near.near", "src/main/java/app/Far.java#Far.far"],
        ),
        ("src/store.rs", "gone", ["src/near.rs#near", "tests/far.rs#far"]),
    ] {
        let [renamed, deleted] = [(); 2].map(|()| Project::new(PACKAGES).committed());
        renamed.edit(file, name, "Other");
        deleted.git(&format!("rm -q {file}"));
        for (change, report) in [("renamed in", since(&renamed)), ("deleted with", since(&deleted))] {
            assert!(!reaches(&report, "src/main/java/app/Stranger.java#Stranger.stranger"));
            let lost = referrers.iter().filter(|referrer| !reaches(&report, referrer));
            missed.extend(lost.map(|referrer| format!("{referrer}, of {name} {change} {file}")));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");

    let project = Project::new(PACKAGES).committed();
    project.git("rm -q -r db");
    assert!(reaches(&since(&project), "main.go#far"));
}

#[test]
fn a_comment_or_a_new_import_does_not_stand_for_the_whole_file() {
    let project = Project::new(APP).committed();
    project.edit("app/store.py", "LIMIT", "# Rows.\nimport os\nLIMIT");
    assert!(!reaches(&since(&project), "app/views.py#create"));
    project.edit("app/store.py", "import os", "import os\nos.chdir('/')");
    assert!(reaches(&since(&project), "app/views.py#create"));
}

#[test]
fn a_patch_may_be_applied_or_not_and_come_from_a_file_or_standard_input() {
    let project = Project::new(APP).committed();
    project.edit("app/store.py", "return row", "return row + 1");
    let patch = project.outside("change.patch");
    let utf16 = format!("\u{feff}{}", project.git("diff").replace('\n', "\r\n"));
    std::fs::write(&patch, utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let expected = ["modified app/store.py#Store.save"];
    assert_eq!(changed(&project.json("impact --diff ../change.patch")), expected);
    project.git("checkout -q .");
    let piped = Run::of(project.command("impact --diff - --json").stdin(std::fs::File::open(&patch).unwrap()));
    assert_eq!(changed(&piped.exits(0).json()), expected);
    project.edit("app/store.py", "return row", "return 0");
    project.run("impact --diff ../change.patch").exits(0).says("does not fit app/store.py");
    project.run("impact --diff app/store.py").exits(2).says("not a unified diff");
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch() {
    let project = Project::new(APP).committed();
    project.git("commit -q --allow-empty -m second");
    project.git(&format!("clone -q --depth 1 file://{} ../shallow", project.root().display()));
    project.run("impact --repo ../shallow --since HEAD~1").exits(2).says("git fetch --unshallow");
}

#[test]
fn the_markdown_is_a_pull_request_comment() {
    let project = Project::new(APP).committed();
    project.edit("app/store.py", "return row", "return row + 1");
    insta::assert_snapshot!("pull_request", project.run("impact --since main --format md").exits(0).stdout);
}

#[test]
fn the_markdown_of_a_large_change_fits_a_comment_and_says_what_was_cut() {
    let project = Project::new(APP).committed();
    let long = "x".repeat(200);
    for number in 0..300 {
        project.write(&format!("{long}/{number}|`@all.txt"), "");
        let test = format!("from app.views import create\ndef test_{long}(): create(1)\n");
        project.write(&format!("tests/{long}/test_{number}.py"), test);
    }
    project.edit("app/views.py", "save(row)", "save(1)");
    let comment = project.run("impact --since main --format md --max-impacted 2000").exits(0).stdout;
    assert!(comment.len() < 60_000 && comment.contains("more, which `--json` lists"), "{}", comment.len());
    assert!(comment.lines().filter(|line| line.contains("@all")).all(|line| line.starts_with("- ``")));
}
