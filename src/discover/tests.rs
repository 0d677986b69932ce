use super::*;
use crate::config::Config;

struct Python;

impl Classifier for Python {
    type Source = ();

    fn source(&self, path: &str) -> Option<()> {
        path.ends_with(".py").then_some(())
    }

    fn script(&self, interpreter: &str) -> Option<()> {
        (interpreter == "python3").then_some(())
    }

    fn is_manifest(&self, path: &str) -> bool {
        path.ends_with("pyproject.toml")
    }
}

/// Each file is `path` or `path=text`, and `+` before it says that git tracks it.
fn discover_among(indexing: &str, files: &[&str]) -> Discovery<()> {
    let root = tempfile::tempdir().unwrap();
    for file in files {
        let file = file.trim_start_matches('+');
        let (path, text) = file.split_once('=').unwrap_or((file, ""));
        std::fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(root.path().join(path), text).unwrap();
    }
    let tracked: Vec<_> = files.iter().filter_map(|file| file.strip_prefix('+')).collect();
    let config = Config::parse(PathBuf::new(), format!("{{indexing: {{{indexing}}}}}")).unwrap();
    discover(root.path(), &config.indexing, &Tracked::from_listing(tracked.join("\0").as_bytes()), &Python).unwrap()
}

fn paths(found: &Discovery<()>) -> Vec<&str> {
    found.files.iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn the_nearest_ignore_file_decides() {
    let files = [
        ".gitignore=\u{feff}*.gen.py\r\n/top.py\r\nout/\r\n{a,b}.py\r\n",
        "top.py",
        "a.py",
        "x.gen.py",
        "out/x.py",
        "sub/.gitignore=!keep.gen.py\n/here.py",
        "sub/top.py",
        "sub/here.py",
        "sub/keep.gen.py",
        "sub/x.gen.py",
    ];
    assert_eq!(paths(&discover_among("", &files)), ["a.py", "sub/keep.gen.py", "sub/top.py"]);
}

#[test]
fn nothing_in_the_repo_can_hide_a_tracked_file() {
    let files =
        [".gitignore=out", "+out/deep/a.py", "out/b.py", "env/pyvenv.cfg", "+env/c.py", "env/d.py", "+.tox/e.py"];
    assert_eq!(paths(&discover_among("", &files)), [".tox/e.py", "env/c.py", "out/deep/a.py"]);
}

#[test]
fn committed_dependencies_are_named_and_left_out_unless_asked_for() {
    let files = ["+node_modules/a.py", "web/node_modules/b.py"];
    let found = discover_among("", &files);
    assert!(found.files.is_empty());
    assert!(matches!(&found.warnings[..], [warning] if warning.starts_with("node_modules holds")));
    assert_eq!(paths(&discover_among("include: ['./node_modules']", &files)), ["node_modules/a.py"]);
}

#[test]
fn globs_choose_sources_but_leave_the_manifests_above_them() {
    let files = ["pyproject.toml", "setup.py", "src/a.py", "src/gen/b.py", "src/c_pb2.py"];
    let found = discover_among(r"include: ['src/**'], exclude: ['src\\gen', '*_pb2.py']", &files);
    assert_eq!(paths(&found), ["pyproject.toml", "src/a.py"]);
}

#[test]
fn scripts_are_known_by_their_first_line_and_other_languages_are_counted() {
    let files = ["a=#!/usr/bin/env -S X=1 python3 -u\r\n", "b=#!/bin/sh", "c=#! /usr/bin/python3", "d.rb", "e.rb"];
    let found = discover_among("", &[&files[..], &["static/page.php"]].concat());
    assert_eq!(paths(&found), ["a", "c"]);
    assert_eq!(found.other_languages, BTreeMap::from([("PHP", 1), ("Ruby", 2)]));
}
