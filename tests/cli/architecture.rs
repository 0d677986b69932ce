//! `architecture`.

use serde_json::{Value, json};

use crate::support::{Project, assert_fits, each};

const LAYERS: &str = "
// --- src/db/rows.ts
import { render } from '../web/views'
export const rows = () => render()
// --- src/db/types.ts
import type { Page } from '../web/pages'
import { Shown } from '../web/pages'
export interface Row { page: Page, shown: Shown }
export const table = 'rows'
// --- src/db/index.ts
export { rows } from './rows'
// --- src/db/rows.test.ts
import { render } from '../web/views'
render()
// --- src/web/views.ts
import { rows } from '../db'
export const render = () => rows()
// --- src/web/pages.ts
import { table } from '../db/types'
export interface Page {}
export class Shown {}
export const name = table
";

fn configured(files: &str, settings: Value) -> Project {
    let project = Project::new(files);
    project.write(".pairofcleats.json", json!({ "architecture": settings }).to_string());
    project
}

#[track_caller]
fn report(project: &Project, flags: &str, code: i32) -> Value {
    let report = project.run(&format!("architecture --json {flags}")).exits(code).json();
    assert_fits("architecture", &report);
    report
}

#[test]
fn a_denied_import_fails_and_one_of_types_is_told_apart() {
    let project = configured(LAYERS, json!({ "rules": [{ "from": "src/db/**", "deny": ["src/web/**"] }] }));
    let found = report(&project, "", 1);
    assert_eq!(each(&found["breaches"], "/file"), ["src/db/rows.ts", "src/db/types.ts"]);
    assert_eq!(each(&found["breaches"], "/kind"), ["static", "type"]);
    assert_eq!(report(&project, "--include-tests", 1)["breaches"].as_array().unwrap().len(), 3);
    let rule =
        json!({ "from": "src/db/**", "deny": ["src/web/**"], "allow": ["src/web/views.ts"], "allowTypes": true });
    report(&configured(LAYERS, json!({ "rules": [rule] })), "", 0);
}

#[test]
fn a_facade_hides_what_it_passes_on_and_an_idle_pattern_is_a_warning() {
    let project =
        configured(LAYERS, json!({ "rules": [{ "from": "src/web/**", "deny": ["src/db/rows.ts", "src/bd/**"] }] }));
    project.run("architecture").exits(0).says("`src/bd/**` in architecture.rules[0] matches no indexed file");
}

#[test]
fn only_a_static_cycle_can_fail() {
    let found = report(&Project::new(LAYERS), "", 0);
    assert_eq!(each(&found["cycles"], "/kind"), ["static", "type"]);
    assert_eq!(each(&found["cycles"][0]["example"], "/to"), ["src/db/rows.ts", "src/web/views.ts", "src/db/index.ts"]);
    let project = configured(LAYERS, json!({ "allowCycles": false }));
    report(&project, "", 1);
    project.write("src/web/views.ts", "export const render = () => import('../db')");
    assert_eq!(each(&report(&project, "", 0)["cycles"], "/kind"), ["deferred", "type"]);
}

#[test]
fn a_baseline_accepts_only_what_it_has() {
    let project =
        configured(LAYERS, json!({ "rules": [{ "from": "src/db/**", "deny": ["src/web/**"] }], "allowCycles": false }));
    project.write("known.json", report(&project, "", 1).to_string());
    project.edit("src/db/rows.ts", "import", "\n\nimport");
    report(&project, "--baseline known.json", 0);
    project.edit("src/db/types.ts", "'rows'", "new Shown()");
    let found = report(&project, "--baseline known.json", 1);
    assert_eq!([&found["breaches"][0]["isNew"], &found["breaches"][1]["isNew"]], [false, true]);
    assert_eq!([&found["cycles"][0]["isNew"], &found["cycles"][1]["isNew"]], [false, true]);
    project.write("known.json", "{}");
    project.run("architecture --baseline known.json").exits(2).says("cannot use the baseline");
}

const LANGUAGES: &str = r#"
# --- py/__init__.py
from . import high
# --- py/low.py
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from . import high
# --- py/high.py
from . import low
// --- go.mod
module example.com/shop
// --- go/low/low.go
package low
import "example.com/shop/go/high"
func Low() { high.High() }
// --- go/high/high.go
package high
func High() {}
// --- java/low/Low.java
package low;
public class Low { high.High field; }
// --- java/high/High.java
package high;
import low.Low;
public class High { Low field; }
// --- Cargo.toml
[package]
name = "shop"
// --- src/lib.rs
mod high;
mod low;
pub use low::low;
pub struct Shared;
// --- src/low.rs
use crate::Shared;
pub fn low(_: Shared) { crate::high::high() }
// --- src/high.rs
pub fn high() {}
#[cfg(test)]
use crate::low::low;
"#;

#[test]
fn every_language_has_its_own_kind_of_module() {
    let found = report(&configured(LANGUAGES, json!({ "rules": [{ "from": "low*", "deny": ["high*"] }] })), "", 1);
    assert_eq!(each(&found["breaches"], "/to"), ["go/high/", "java/high/", "py/high.py", "src/high.rs"]);
    assert_eq!(each(&found["cycles"], "/members/0"), ["java/high/", "py/high.py"]);
    assert_eq!(each(&found["cycles"], "/kind"), ["static", "type"]);
}

#[test]
fn a_rule_may_deny_an_outside_package() {
    let files = r#"
// --- core/a.ts
import axios from 'axios/unsafe/x'
import { readFile } from 'node:fs'
import { S3 } from '@aws-sdk/client-s3'
import { Sts } from '@aws-sdk/client-sts'
import retry from 'axios-retry'
export const all = [axios, readFile, S3, Sts, retry]
# --- core/b.py
from django import db, forms
// --- core/c.go
package core
import "database/sql"
var db *sql.DB
// --- core/D.java
import java.sql.Connection;
class D { Connection db; }
// --- core/lib.rs
use std::process::Command;
// --- web/e.ts
import 'axios'
"#;
    let deny = [
        "axios",
        "fs",
        "@aws-sdk/*",
        "django.db",
        "database/sql",
        "package:java.sql",
        "std::process",
        "package:left-pad",
    ];
    let rule = json!({ "from": "core/**", "deny": deny, "allow": ["@aws-sdk/client-sts"] });
    let found = report(&configured(files, json!({ "rules": [rule] })), "", 1);
    assert_eq!(
        each(&found["breaches"], "/file"),
        ["core/D.java", "core/a.ts", "core/a.ts", "core/a.ts", "core/b.py", "core/c.go", "core/lib.rs"]
    );
    assert_eq!(each(&found["breaches"], "/to")[1..4], ["@aws-sdk/client-s3", "axios/unsafe/x", "node:fs"]);
    assert_eq!(found["warnings"], json!([]));
    report(&configured(files, json!({ "rules": [{ "from": "core/**", "deny": ["**", "/fs"] }] })), "", 0);
}

#[test]
fn an_importer_that_was_not_read_cannot_pass() {
    let project = Project::new("# --- web/views.py\n# --- db/rows.py");
    project.write("db/big.py", "import web.views\n".repeat(100));
    let configure = |from: &str, exclude: &[&str]| {
        let rules = json!({ "rules": [{ "from": from, "deny": ["web/**"] }] });
        let config = json!({ "architecture": rules, "indexing": { "maxFileBytes": 1024, "exclude": exclude } });
        project.write(".pairofcleats.json", config.to_string());
    };
    configure("db/**", &[]);
    let found = report(&project, "", 3);
    assert!(
        found["passed"] == false && each(&found["incomplete"], "")[0].starts_with("db/big.py was skipped"),
        "{found}"
    );
    assert!(project.run("architecture").stdout.contains("indexing.exclude"));
    configure("db/rows.py", &[]);
    report(&project, "", 0);
    configure("db/**", &["db/big.py"]);
    report(&project, "", 0);
}

#[test]
fn a_rust_path_needs_no_import_to_be_denied() {
    let files = "// --- core/lib.rs
use tokio::fs;
fn load() { std::fs::read(\"a\").unwrap(); fs::read(\"a\"); }
#[cfg(test)]
mod tests { fn run() { std::process::exit(0); } }";
    let rule = json!({ "from": "core/**", "deny": ["package:std::fs", "package:fs", "package:std::process"] });
    let found = report(&configured(files, json!({ "rules": [rule] })), "", 1);
    assert_eq!(each(&found["breaches"], "/to"), ["std::fs::read"]);
}
