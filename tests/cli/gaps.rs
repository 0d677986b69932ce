//! Code that was not read fails a gate, until the printed line of config accepts it.

use std::fs;
use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::samples::INJECTION;
use crate::support::{Project, Run, assert_fits, each};

const GATE: &str = "risk list --fail-on low";
const BROKEN: &str = "def broken(:\n";
const CONFIG: &str = ".pairofcleats.json";

fn app(files: &str) -> Project {
    Project::new(&format!("# --- app.py\nx = 1\n{files}"))
}

#[track_caller]
fn gaps(project: &Project, flags: &str) -> Vec<String> {
    let run = project.run(&format!("{GATE} {flags} --json"));
    let report = run.json();
    let paths: Vec<_> = each(&report["gaps"], "/path").into_iter().map(str::to_owned).collect();
    run.exits(if paths.is_empty() { 0 } else { 3 });
    paths
}

#[track_caller]
fn printed_line(project: &Project) -> String {
    project.run(GATE).exits(3).stderr.lines().last().unwrap().trim().to_owned()
}

/// For a project without a config.
#[track_caller]
fn assert_fails_until_accepted(project: &Project, paths: &[&str]) {
    assert_eq!(gaps(project, ""), paths);
    project.write(CONFIG, printed_line(project));
    assert_eq!(project.run(GATE).exits(0).stderr, "");
}

#[test]
fn a_skipped_or_partial_file_is_a_gap_in_every_language() {
    let files = ["A.java", "a.go", "a.js", "a.py", "a.rs", "a.ts", "a.vue"];
    let project = app("");
    files.iter().for_each(|file| project.write(file, "<script>\n{{ ( ] }}\n</script>\n"));
    project.write("page.ejs", "<%- a b %>");
    project.write("big.py", "#".repeat(5 << 20));
    assert_fails_until_accepted(&project, &[&files[..], &["big.py", "page.ejs"]].concat());
}

#[test]
fn a_bundle_in_a_page_is_listed_and_its_other_scripts_are_read() {
    let project = app("");
    let bundle = "a(function(){});".repeat(60);
    project.write("templates/a.html", format!("<script>{bundle}</script>\n<script>eval(location.hash)</script>\n"));
    let report = project.json("risk list");
    assert_eq!(each(&report["findings"], "/category"), ["code-injection"]);
    assert!(report["partialFiles"]["templates/a.html"].as_str().unwrap().starts_with("minified"));
    assert_eq!(report["complete"], true);
}

#[test]
fn a_page_or_a_mapper_that_is_too_large_is_a_gap_if_it_shows_code() {
    let project = app("");
    for (file, start) in [
        ("dao/notes.xml", "<mapper namespace='a'/>"),
        ("dao/rows.xml", "<rows/>"),
        ("site/manual.html", "<script src='a.js'></script>"),
        ("site/search.html", "<SCRIPT>eval(location.hash)</SCRIPT>"),
        ("site/welcome.html", "{{ name|safe }}"),
    ] {
        project.write(file, start.to_owned() + &" ".repeat(5 << 20));
    }
    assert_fails_until_accepted(&project, &["dao/notes.xml", "site/search.html", "site/welcome.html"]);
}

#[test]
fn tests_vendored_code_and_minified_files_count_only_when_asked_for() {
    let project = app("");
    let files = ["a.min.js", "static/vendor/a.js", "tests/a.py", "third_party/a.py", "types.d.ts", "vendor/a.py"];
    files.iter().for_each(|file| project.write(file, BROKEN));
    project.write("bundle.js", "a=b(c);".repeat(1000));
    assert_eq!(gaps(&project, ""), [""; 0]);
    assert_eq!(gaps(&project, "--include-tests"), ["tests/a.py"]);
    assert_eq!(gaps(&project, "--require-complete").len(), files.len() + 1);
    project.write("shop/vendor/views.py", BROKEN);
    assert_eq!(gaps(&project, ""), ["shop/vendor/views.py"]);
}

#[test]
fn an_unread_file_that_product_code_imports_is_no_test() {
    let project = app("# --- main.py\nimport test_link\n// --- go.mod\nmodule m\n// --- main.go\n\
                       package main\nimport _ \"m/tests\"\n// --- tests/a.go\npackage tests");
    ["test_link.py", "test_other.py", "tests/b.go"].iter().for_each(|file| project.write(file, [0, 1, 2, 3, 4]));
    assert_eq!(gaps(&project, ""), ["test_link.py", "tests/b.go"]);
}

#[test]
fn what_git_tracks_and_the_disk_lacks_is_a_gap() {
    let files = "# --- api/a.py\n# --- api/deep/b.go\n# --- api/tests/c.py\n# --- docs/a.md\n# --- tests/a.py\n\
                 # --- node_modules/a/index.js\n# --- web/a.py\n# --- web/gone.py";
    let project = app(files).committed();
    project.git("sparse-checkout set web");
    fs::remove_file(project.path("web/gone.py")).unwrap();
    assert!(project.run("index build").stdout.contains("unread  api: git tracks it"));
    assert_fails_until_accepted(&project, &["api", "web/gone.py"]);
}

#[test]
fn a_submodule_that_is_not_checked_out_is_a_gap_in_each_of_its_states() {
    let project =
        app("# --- .gitmodules\n[submodule \"registered\"]\npath = registered\nurl = ../elsewhere").committed();
    for folder in ["absent", "empty", "registered", "tests/fixture"] {
        project.git(&format!("update-index --add --cacheinfo 160000,{},{folder}", "1".repeat(40)));
    }
    ["empty", "registered"].iter().for_each(|folder| fs::create_dir(project.path(folder)).unwrap());
    project.git("config submodule.registered.url ../elsewhere");
    project.write("narrow.json", r#"{"indexing": {"include": ["/app.py", "empty/src"]}}"#);
    assert_eq!(gaps(&project, "--config narrow.json --index-root ../index"), ["empty"]);
    assert_fails_until_accepted(&project, &["absent", "empty", "registered"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_a_gap_unless_it_cannot_lead_to_source() {
    let project = app("# --- lib/a.py\n# --- docs/a.md\n# --- ../outside/a.py");
    let links = "ln -s lib alias && ln -s app.py link.py && ln -s ../outside out && ln -s ../nothing dangling && \
                 ln -s docs manual && ln -s docs/a.md README && ln -s ../outside node_modules && ln -s ../none .env";
    Run::of(&mut project.shell(links)).exits(0);
    assert_fails_until_accepted(&project, &["alias", "dangling", "link.py", "out"]);
}

#[test]
fn a_broken_manifest_is_a_gap_since_imports_resolve_through_it() {
    let project = app("// --- web/tsconfig.json\n// --- a.js\n// --- a.rs\n// --- a.go\npackage a");
    let manifests = ["Cargo.toml", "go.mod", "package.json", "pyproject.toml", "tsconfig.json"];
    let others = ["tests/broken/package.json", "typescript-words.json"];
    manifests.iter().chain(&others).for_each(|manifest| project.write(manifest, "{[ broken"));
    project.run("index build").exits(0);
    assert_eq!(gaps(&project, "--no-refresh --loose"), manifests);
    assert_eq!(gaps(&project, ""), manifests);
    project.write(CONFIG, printed_line(&project));
    project.run(GATE).exits(0);
}

#[test]
fn without_git_to_ask_what_is_ignored_may_be_committed() {
    let project = app("# --- .gitignore\nout\n# --- out/a.py").committed();
    Run::of(project.command(GATE).env("PATH", "")).exits(3).says(r#"["/out"]"#);
    project.run(GATE).exits(0);
}

#[test]
fn a_stale_index_cannot_pass() {
    let project = app("");
    project.run(GATE).exits(0);
    project.run(&format!("{GATE} --no-refresh --loose")).exits(0);
    project.write("app.py", INJECTION);
    for flags in ["--no-refresh", "--no-refresh --loose"] {
        project.run(&format!("{GATE} {flags}")).exits(3).says("stale");
    }
}

#[test]
fn a_repo_without_supported_source_cannot_pass() {
    Project::new("# --- index.php").run(GATE).exits(3).says("no file in a supported language");
}

#[test]
fn a_finding_outranks_a_gap() {
    app(&format!("{INJECTION}\n# --- b.py\n{BROKEN}")).run(GATE).exits(1);
}

#[test]
fn under_since_only_the_gaps_that_the_change_touches_count() {
    let project =
        app(&format!("# --- old.py\n{BROKEN}\n# --- gone.py\n# --- api/a.py\n# --- web/a.py\n{BROKEN}")).committed();
    fs::remove_file(project.path("gone.py")).unwrap();
    fs::File::options().append(true).open(project.path("old.py")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    assert_eq!(gaps(&project, "--since HEAD"), [""; 0]);
    assert_eq!(gaps(&project, &format!("--since {}", "0".repeat(40))), ["gone.py", "old.py", "web/a.py"]);

    project.git("checkout -q -b change");
    project.write("api/a.py", "x = 2");
    project.git("commit -q -a -m change");
    project.git("sparse-checkout set web");
    project.write("new.py", BROKEN);
    project.edit("web/a.py", "broken", "still");
    assert_eq!(gaps(&project, "--since main"), ["api", "new.py", "web/a.py"]);
    project.write("web/b.py", "x = 1");
    assert_eq!(gaps(&project, "--since main --repo web"), ["a.py"]);
}

#[test]
fn the_printed_line_fits_the_config_that_is_there() {
    // Each config, with `@` where the line goes and what stands there before.
    let configs = [
        ("@", "// nothing yet"),
        (r#"{ @ "retrieval": {} }"#, ""),
        (r#"{ "indexing": { @ "maxFileBytes": 9000000 } }"#, ""),
        (r#"{ "indexing": { @, "callSites": "all" } }"#, r#""exclude": [".\\gen", "*.go", "!b.py"]"#),
    ];
    for (config, before) in configs {
        let project = app(&format!("# --- b.py\n{BROKEN}"));
        if before.contains("gen") {
            ["gen/a.py", "a.go"].iter().for_each(|file| project.write(file, BROKEN));
        }
        project.write(CONFIG, config.replace('@', before));
        project.write(CONFIG, config.replace('@', &printed_line(&project)));
        project.run(GATE).exits(0);
    }
}

#[cfg(unix)]
#[test]
fn a_pattern_accepts_its_own_file_and_no_other() {
    let project = app("# --- i/a.py\n# --- sub/!a.py\n# --- x.py");
    let names = ["!a.py", "##[a].py", "*.py", "[id]/a.py", "a\"\n\t\u{202e}😀.py", "a\\b.py", "{x,y}.py"];
    names.iter().for_each(|name| project.write(name, BROKEN));
    assert_fails_until_accepted(&project, &names);
    assert_eq!(project.indexed_files(), ["app.py", "i/a.py", "sub/!a.py", "x.py"]);
}

#[test]
fn every_format_names_the_gap_and_the_line() {
    let project = app(&format!("# --- b.py\n{BROKEN}"));
    let report = project.run(&format!("{GATE} --json")).exits(3).json();
    assert_fits("risk_list", &report);
    assert_eq!((&report["gaps"][0]["pattern"], &report["acceptGaps"]["exclude"]), (&json!("/b.py"), &json!(["/b.py"])));
    for format in ["text", "md", "sarif", "html"] {
        let shown = project.run(&format!("{GATE} --format {format}")).exits(3).stdout;
        assert!(shown.contains("To accept the gaps") && shown.contains("/b.py"), "{format}");
    }
}

#[test]
fn the_second_side_of_a_conflict_is_read() {
    let conflict = |line: &str| format!("<<<<<<< HEAD\n||||||| base\n=======\n{line}\n>>>>>>> other");
    let files = [
        (
            "A.java",
            "class A {\nvoid f(javax.servlet.http.HttpServletRequest r) {\n@\n}\n}",
            "Runtime.getRuntime().exec(r.getParameter(\"c\"));",
        ),
        (
            "a.go",
            "package a\nimport (\n\"net/http\"\n\"os/exec\"\n)\n@\n",
            "func f(r *http.Request) {\n\texec.Command(r.FormValue(\"c\"))\n}",
        ),
        ("a.js", "require('express')().get('/', (req) => {\n@\n});", "eval(req.query.c);"),
        ("a.py", "from flask import request\ndef f():\n@\n", "    eval(request.args['c'])"),
        ("a.rs", "fn f(q: axum::extract::Query<String>) {\n@\n}", "std::process::Command::new(q.0);"),
    ];
    let project = Project::new("");
    files.iter().for_each(|(file, text, line)| project.write(file, text.replace('@', &conflict(line))));
    let (report, names) = (project.json("risk list"), files.map(|(file, ..)| file));
    assert_eq!(crate::support::set_of(&report["findings"], "/sink/file"), names);
    assert_eq!(each(&report["gaps"], "/path"), names);
}

#[cfg(unix)]
#[test]
fn under_since_a_gap_counts_when_the_config_or_a_links_target_changes() {
    let project = app(&format!("# --- old.py\n{BROKEN}\n# --- data/views.txt\nx = 1"));
    Run::of(&mut project.shell("ln -s data/views.txt views.py")).exits(0);
    let project = project.committed();
    assert_eq!(gaps(&project, "--since HEAD"), [""; 0]);
    project.write("data/views.txt", "x = 2");
    assert_eq!(gaps(&project, "--since HEAD"), ["views.py"]);
    project.write(CONFIG, "{}");
    assert_eq!(gaps(&project, "--since HEAD"), ["old.py", "views.py"]);
}
