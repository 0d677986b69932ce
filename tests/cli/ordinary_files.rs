//! Files as people really save them give the same answer as clean ones.

use std::fs;

use serde_json::Value;

use crate::samples::{CALLS, FLOWS, SINKS};
use crate::support::{Project, Run, files_under};

type Saving = fn(&str) -> Vec<u8>;

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(to_bytes).collect()
}

/// Ways to save a text that leave every line and column where it was.
const SAVINGS: [(&str, Saving); 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into_bytes()),
    ("a BOM", |text| format!("\u{feff}{text}").into_bytes()),
    ("UTF-16LE", |text| utf16(text, u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("Latin-1", |text| text.chars().map(|character| character as u8).collect()),
    ("no final newline", |text| text.trim_end().into()),
];

fn resaved(files: &str, save: Saving) -> Project {
    let project = Project::new(files);
    for (path, content) in files_under(&project.root()) {
        project.write(&path, save(&String::from_utf8(content).unwrap()));
    }
    project
}

fn calls(project: &Project) -> Vec<Value> {
    let rows = project.run("index export calls").exits(0).stdout;
    rows.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The symbols, edges and findings, each with its position.
fn answer(project: &Project) -> [Vec<Value>; 3] {
    let calls = calls(project);
    let chunks = project.rows("chunk_meta.jsonl");
    let symbols =
        chunks.iter().map(|row| ["symbolId", "startLine", "endLine"].map(|key| row[key].clone()).to_vec().into());
    [symbols.collect(), calls, project.rows("risk_findings.jsonl")]
}

#[test]
fn source_in_any_encoding_gives_the_same_symbols_edges_and_findings() {
    let files = [FLOWS, CALLS].concat();
    let clean = Project::new(&files);
    assert_eq!(clean.sinks(), SINKS);
    let expected = answer(&clean);
    let columns = expected[1]
        .iter()
        .filter(|call| call["kind"] == "call" && call["status"] == "resolved")
        .map(|call| &call["startCol"]);
    assert_eq!(columns.collect::<Vec<_>>(), [17, 28, 18, 31, 21]);
    for (name, save) in SAVINGS {
        assert_eq!(answer(&resaved(&files, save)), expected, "{name}");
    }
}

#[test]
fn tabs_change_no_fingerprint_and_count_as_one_column() {
    let (clean, tabbed) = (Project::new(FLOWS), Project::new(&FLOWS.replace("    ", "\t")));
    let ([.., clean], [.., tabbed]) = (answer(&clean), answer(&tabbed));
    assert_eq!(tabbed.len(), SINKS.len());
    for (clean, tabbed) in clean.iter().zip(&tabbed) {
        assert_eq!(clean["fingerprint"], tabbed["fingerprint"]);
        assert_eq!(clean["sink"]["startCol"].as_u64(), tabbed["sink"]["startCol"].as_u64().map(|column| column + 3));
    }
}

#[test]
fn a_coding_line_and_a_shebang_say_how_to_read_a_file() {
    let project = Project::new("// --- bin/serve\n#!/usr/bin/env node\nfunction serve() {}");
    project.write("bin/tool", b"#!/usr/bin/python3\r\n# coding: cp1251\r\ndef \xe4\xe0(): pass\r\n");
    let [symbols, ..] = answer(&project);
    let symbols: Vec<_> =
        symbols.iter().map(|symbol| (symbol[0].as_str().unwrap(), symbol[1].as_u64().unwrap())).collect();
    assert!(symbols.contains(&("bin/serve#serve", 2)) && symbols.contains(&("bin/tool#да", 3)), "{symbols:?}");
}

#[test]
fn a_uv_script_and_a_wsgi_file_are_python() {
    let project = Project::new("# --- app.wsgi\nx = 1\n# --- tool\n#!/usr/bin/env -S uv run --script\nx = 1");
    assert_eq!(project.indexed_files(), ["app.wsgi", "tool"]);
}

#[test]
fn an_extension_may_be_in_capitals() {
    let project = Project::new(&FLOWS.replace("views.py", "VIEWS.PY").replace("routes.ts", "ROUTES.TS"));
    assert_eq!(project.sinks(), SINKS);
}

#[test]
fn folders_may_have_any_name() {
    let project = Project::new(&FLOWS.replace("--- ", "--- my #1 café 100%/")).committed();
    assert_eq!(project.sinks(), SINKS.map(|sink| format!("my %231 café 100%25/{sink}")));
    Run::of(project.command("impact --seed").arg("my #1 café 100%/app/shell.py:4")).exits(0);
    project.run("index validate").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_percent_encoded() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new(&FLOWS.replace("--- ", "--- cafe/"));
    fs::rename(project.path("cafe"), project.root().join(std::ffi::OsStr::from_bytes(b"caf\xe9"))).unwrap();
    let project = project.committed();
    assert_eq!(project.sinks(), SINKS.map(|sink| format!("caf%E9/{sink}")));
    project.run("index validate").exits(0);
}

#[test]
fn a_broken_file_is_partial_and_yields_all_that_is_outside_the_broken_part() {
    let conflict = "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> other\n";
    let cases = [
        [conflict, conflict],
        ["def broken(:\n    pass\n", "function broken( {\n}\n"],
        ["x = (1 +\n", "const x = [1, (2;\n"],
        ["x = 'open\n", "const x = 'open\n"],
        [
            "print 'old'\ntry:\n    exec 'x'\nexcept Exception, error:\n    pass\n",
            "function f(x: ?{| a: number |}) {}\n",
        ],
    ];
    for [python, javascript] in cases {
        let files = FLOWS.replace("def run", &format!("{python}def run"));
        let project = Project::new(&files.replace("export function run", &format!("{javascript}export function run")));
        assert_eq!(project.sinks(), SINKS, "{python}{javascript}");
        let partial = project.json("index status")["partialFiles"].clone();
        assert_eq!(partial.as_object().unwrap().keys().collect::<Vec<_>>(), ["app/shell.py", "web/shell.js"]);
    }
}

#[test]
fn a_broken_go_java_or_rust_file_keeps_the_calls_outside_the_broken_part() {
    let conflict = |line: &str| format!("<<<<<<< HEAD\n{line}\n=======\n{line}\n>>>>>>> other\n");
    let cases = [
        [conflict("var _ = 1"), conflict("static { }"), conflict("const _: u8 = 1;")],
        ["func broken( {\n}\n", "    void broken( {\n    }\n", "fn broken( {\n}\n"].map(str::to_owned),
        ["func open() {\n", "    void open() {\n", "fn open() {\n"].map(str::to_owned),
        ["var x = (1 +;\n", "int x = (1 +;\n", "const X: u8 = (1 +;\n"].map(str::to_owned),
    ];
    for broken in cases {
        let starts = ["func main()", "    void start()", "fn main()"];
        let files = starts
            .iter()
            .zip(&broken)
            .fold(CALLS.to_owned(), |files, (start, broken)| files.replace(start, &format!("\n{broken}{start}")));
        let project = Project::new(&files);
        let calls = calls(&project).into_iter().filter(|call| call["status"] == "resolved");
        let callers: Vec<_> = calls.map(|call| call["caller"].clone()).collect();
        assert_eq!(callers, ["lib/Main.java#Main.start", "tool/main.go#main", "zero/src/main.rs#main"], "{broken:?}");
        let partial = project.json("index status")["partialFiles"].clone();
        let partial: Vec<_> = partial.as_object().unwrap().keys().collect();
        assert_eq!(partial, ["lib/Main.java", "tool/main.go", "zero/src/main.rs"], "{broken:?}");
    }
}

#[test]
fn settings_manifests_baselines_and_patches_may_be_saved_in_any_way() {
    let files = r#"
// --- .pairofcleats.json
// Café's own rules.
{ "indexing": { "riskRules": { "paths": [".\\ci\\rules.json"], }, }, }
// --- ci/rules.json
{ /* ours */ "sinks": [{ "id": "own.log", "call": "*.audit", "args": [0], "category": "xss" }] }
// --- tsconfig.json
{ "compilerOptions": { "paths": { "@own/*": ["./lib/*"] }, }, } // aliases
// --- lib/log.ts
export function log(text) { console.audit(text); }
export const level = 1;
// --- main.ts
import express from "express";
import { log } from "@own/log";
express().get("/", (req) => log(req.query.text));
// --- change.patch
--- a/lib/log.ts
+++ b/lib/log.ts
@@ -1 +1 @@
-export function log(text) {}
+export function log(text) { console.audit(text); }
"#;
    for (name, save) in SAVINGS {
        let project = resaved(files, save);
        assert_eq!(project.sinks(), ["lib/log.ts#log"], "{name}");
        project.write("baseline.sarif", save(&project.run("risk list --format sarif").exits(0).stdout));
        project.run("risk list --fail-on low --baseline baseline.sarif").exits(0);
        assert_eq!(project.json("impact --diff change.patch")["seeds"][0]["symbolId"], "lib/log.ts#log", "{name}");
    }
}

#[test]
fn a_broken_manifest_is_a_warning_that_names_it() {
    let manifests = ["pyproject.toml", "web/package.json", "web/tsconfig.json", "tool/go.mod", "zero/Cargo.toml"];
    let project = Project::new(&[FLOWS, CALLS].concat());
    manifests.iter().for_each(|manifest| project.write(manifest, "{[ broken"));
    assert_eq!(project.sinks(), SINKS);
    manifests.iter().fold(project.run("index build"), |run, manifest| run.says(manifest));
}

#[test]
fn a_seed_may_be_typed_in_any_way() {
    let project = Project::new(FLOWS).committed();
    let absolute = project.path("app/shell.py");
    let seeds = [
        ("", "./app/shell.py"),
        ("", r"app\shell.py"),
        ("", r".\app\shell.py"),
        ("", absolute.to_str().unwrap()),
        ("app", "shell.py"),
        ("web", "../app/shell.py"),
        ("web", "app/shell.py"),
    ];
    for (folder, seed) in seeds {
        let run =
            Run::of(project.command("impact --json --seed").arg(format!("{seed}:4")).current_dir(project.path(folder)));
        assert_eq!(run.exits(0).json()["seeds"][0]["symbolId"], SINKS[0], "{seed}");
    }
}
