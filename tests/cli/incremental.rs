//! An incremental build does little, and equals a cold one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::samples::{FLOWS, SINKS};
use crate::support::{Project, files_under};

#[track_caller]
fn build(project: &Project) -> (Value, Value) {
    let report = project.json("index build");
    (report["files"]["parsed"].clone(), report["changed"].clone())
}

#[test]
fn only_what_changed_is_parsed_and_the_build_says_what_that_was() {
    let project = Project::new(FLOWS);
    assert_eq!(build(&project), (json!(4), json!([])));
    let first = project.build_dir();
    assert_eq!(build(&project), (json!(0), json!([])));
    assert_eq!(project.build_dir(), first);

    project.write("app/shell.py", "def run(host):\n    print(host)\n");
    assert_eq!(build(&project), (json!(1), json!(["sources"])));
    project.write(".pairofcleats.json", r#"{"indexing": {"riskRules": {"paths": ["rules.json"]}}}"#);
    project.write("rules.json", "{}");
    assert_eq!(build(&project), (json!(0), json!(["rules"])));
    assert_eq!(project.sinks(), [SINKS[1]]);
    project.write("rules.json", r#"{"sinks": [{"id": "a", "call": "print", "args": [0], "category": "xss"}]}"#);
    assert_eq!(build(&project), (json!(0), json!(["rules"])));
    assert_eq!(project.sinks(), SINKS);
    project.write("web/tsconfig.json", "{}");
    assert_eq!(build(&project), (json!(0), json!(["manifests"])));
    assert_eq!(project.json("index build --full")["files"]["parsed"], 4);
}

#[test]
fn a_fresh_checkout_with_a_restored_cache_parses_nothing() {
    let (first, second) = (Project::new(FLOWS), Project::new(FLOWS));
    first.run("index build").exits(0);
    for (path, content) in files_under(&first.path(".pairofcleats")) {
        second.write(&format!(".pairofcleats/{path}"), content);
    }
    assert_eq!(second.json("index build")["reasons"], json!([]));
    second.write("app/new.py", "");
    assert_eq!(build(&second).0, 1);
}

#[test]
fn a_new_export_satisfies_an_importer_that_did_not_change() {
    let project = Project::new(
        "# --- main.py\nfrom tools import late\nlate()\n# --- tools.py\n# --- decoy.py\ndef late(): pass\n\
         // --- main.js\nimport { late } from './barrel.js';\nlate();\n// --- barrel.js\nexport * from './tools.js';\n\
         // --- tools.js\nexport {};\n// --- decoy.js\nexport function late() {}",
    );
    let resolved_targets = || -> Vec<Value> {
        let calls = project.run("index export calls").exits(0).stdout;
        let calls = calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        calls.filter(|call| call["status"] == "resolved").map(|call| call["targets"][0]["symbolId"].clone()).collect()
    };
    assert!(resolved_targets().is_empty());
    project.write("tools.py", "def late(): pass");
    project.write("tools.js", "export function late() {}");
    assert_eq!(build(&project).0, 2);
    assert_eq!(resolved_targets(), ["tools.js#late", "tools.py#late"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = Project::new(FLOWS);
    let file = project.path("app/shell.py");
    let (text, modified) = (fs::read_to_string(&file).unwrap(), fs::metadata(&file).unwrap().modified().unwrap());
    for (name, sinks) in [("system", &SINKS[..]), ("getenv", &SINKS[1..]), ("system", &SINKS[..])] {
        fs::write(&file, text.replace("system", name)).unwrap();
        fs::File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
        assert_eq!(project.sinks(), sinks);
    }
}

/// Any of a language's texts can stand at any of its paths, so imports come to resolve and cease to.
const SOURCES: [(&[&str], &[&str]); 2] = [
    (
        &["app/views.py", "app/shell.py", "app/shell/__init__.py", "app/extra.py", "tests/test_app.py"],
        &[
            "from flask import request\nfrom app.shell import run\ndef ping():\n    run(request.args['host'])\n",
            "import os\ndef run(host):\n    os.system(host)\n",
            "\n\nimport os, shlex\ndef run(host):\n    os.system(shlex.quote(host))\n",
            "from app.extra import *\n",
            "class Base:\n    def go(self, x): eval(x)\nclass Job(Base): pass\ndef run(x): Job().go(x)\n",
            "def run(host):\n    print(host\n",
        ],
    ),
    (
        &["web/routes.ts", "web/shell.js", "web/shell.ts", "web/extra.js", "web/shell/index.js"],
        &[
            "import { run } from './shell';\nimport express from 'express';\nexpress().get('/', (req) => run(req.query.a));\n",
            "import { exec } from 'child_process';\nexport function run(host) { exec(host); }\n",
            "export * from '@web/extra';\n",
            "exports.run = (host) => eval(host);\n",
            "export function run(host) { print(host); }\nlet = = 1;\n",
        ],
    ),
];
const CONFIGS: &[&str] = &[
    "",
    r#""callSites": "all""#,
    r#""riskInterprocedural": {"summaryOnly": true}"#,
    r#""riskInterprocedural": {"strictness": "conservative", "sanitizerPolicy": "weaken"}"#,
    r#""riskInterprocedural": {"emitArtifacts": "none"}"#,
    r#""graph": {"caps": {"maxEdges": 3}}"#,
];
const RULES: &[&str] = &[
    "{}",
    r#"{"sinks": [{"id": "own.print", "call": "print", "args": [0], "category": "xss"}]}"#,
    r#"{"sanitizers": [{"id": "own.run", "call": "*.run"}]}"#,
];
const MANIFESTS: &[&str] = &["{}", r#"{"compilerOptions": {"paths": {"@web/*": ["./web/*"]}}}"#, "{ broken"];

type Tree = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy)]
enum Change {
    Edit,
    Add,
    Rename,
    Delete,
    Revert,
    Config,
    Rules,
    Manifest,
}

fn config(settings: &str) -> String {
    format!(r#"{{"indexing": {{"riskRules": {{"paths": ["rules.json"]}}, {settings}}}}}"#)
}

impl Change {
    /// `history` ends with the tree as it is.
    fn apply(self, history: &[Tree], [language, first, second]: [Index; 3]) -> Tree {
        let mut tree = history.last().unwrap().clone();
        let (paths, texts) = *language.get(&SOURCES);
        let (taken, free): (Vec<&str>, Vec<&str>) = paths.iter().partition(|path| tree.contains_key(**path));
        let pick = |index: Index, from: &[&str]| (*index.get(if from.is_empty() { paths } else { from })).to_owned();
        let (path, text) = match self {
            Self::Edit => (pick(first, &taken), pick(second, texts)),
            Self::Add => (pick(first, &free), pick(second, texts)),
            Self::Rename => (pick(second, &free), tree.remove(&pick(first, &taken)).unwrap_or_default()),
            Self::Delete => return tree.into_iter().filter(|(path, _)| *path != pick(first, &taken)).collect(),
            Self::Revert => return first.get(history).clone(),
            Self::Config => (".pairofcleats.json".to_owned(), config(first.get::<&str>(CONFIGS))),
            Self::Rules => ("rules.json".to_owned(), pick(first, RULES)),
            Self::Manifest => ("tsconfig.json".to_owned(), pick(first, MANIFESTS)),
        };
        tree.insert(path, text);
        tree
    }
}

/// Every kind of change, in any order.
fn changes() -> impl Strategy<Value = Vec<(Change, [Index; 3])>> {
    use Change::*;
    let kinds = [Edit, Edit, Add, Add, Rename, Delete, Revert, Config, Rules, Manifest];
    kinds.map(|kind| (Just(kind), any::<[Index; 3]>())).to_vec().prop_shuffle()
}

proptest! {
    // `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
    #![proptest_config(ProptestConfig {
        cases: 3,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_change_an_incremental_build_equals_a_cold_one(changes in changes()) {
        let sources = SOURCES.iter().flat_map(|(paths, texts)| paths.iter().zip(&texts[..2]));
        let mut start: Tree = sources.map(|(path, text)| ((*path).to_owned(), (*text).to_owned())).collect();
        start.extend([(".pairofcleats.json".to_owned(), config("")), ("rules.json".to_owned(), RULES[0].to_owned())]);
        let project = Project::new("");
        start.iter().for_each(|(path, text)| project.write(path, text));
        prop_assert_eq!(project.sinks(), SINKS);

        let mut history = vec![start];
        for (change, choices) in changes {
            let (before, after) = (history.last().unwrap(), change.apply(&history, choices));
            before.keys().filter(|path| !after.contains_key(*path)).for_each(|path| fs::remove_file(project.path(path)).unwrap());
            let written: BTreeSet<_> = after.keys().filter(|path| before.get(*path) != after.get(*path)).collect();
            written.iter().for_each(|path| project.write(path, &after[*path]));

            prop_assert_eq!(build(&project).0, written.iter().filter(|path| !path.ends_with(".json")).count());
            project.assert_equals_a_cold_build();
            history.push(after);
        }
        project.run("index validate").exits(0);
    }
}
