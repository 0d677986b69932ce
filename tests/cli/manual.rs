//! The manual's examples give what it says they do.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Run, files_under};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The README and the pages under `docs`, by path.
fn pages() -> Vec<(String, String)> {
    let docs = files_under(&Path::new(ROOT).join("docs")).into_keys().map(|name| format!("docs/{name}"));
    let paths = docs.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// `[..]` stands for any text within a line.
fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((head, rest)) = pattern.split_once("[..]") else { return pattern.trim_end() == line.trim_end() };
    line.strip_prefix(head)
        .is_some_and(|line| (0..=line.len()).any(|at| line.get(at..).is_some_and(|tail| line_matches(rest, tail))))
}

/// A line `...` stands for any lines.
fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match patterns {
        [] => lines.is_empty(),
        [any, rest @ ..] if any.trim() == "..." => (0..=lines.len()).any(|at| lines_match(rest, &lines[at..])),
        [first, rest @ ..] => {
            lines.first().is_some_and(|line| line_matches(first, line)) && lines_match(rest, &lines[1..])
        }
    }
}

#[test]
fn wildcards_match_only_what_they_stand_for() {
    assert!(lines_match(&["a [..] ms", "...", "z"], &["a 12 ms", "b", "c", "z"]));
    assert!(!lines_match(&["a [..] ms"], &["a 12 s"]) && !lines_match(&["a"], &["a", "b"]));
}

#[cfg(unix)]
#[test]
fn console_examples_print_what_they_show() {
    let mut faults = Vec::new();
    for (path, page) in pages() {
        let project = Project::from_fixture("example-app");
        for example in blocks(&page, "console").flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ ")) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let script =
                format!("pairofcleats() {{ \"$0\" \"$@\"; }}; {}", command.replace("fixtures/example-app", "."));
            let run = Run::of(&mut project.shell(&script));
            let (shown, printed): (Vec<_>, Vec<_>) =
                (shown.trim_end().lines().collect(), run.stdout.trim_end().lines().collect());
            if run.code > 1 || !lines_match(&shown, &printed) {
                faults.push(format!(
                    "{path}: `{command}` ends with {} and prints:\n{}{}",
                    run.code, run.stdout, run.stderr
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn configs_and_rule_files_load() {
    let project = Project::new("");
    project.write("rules-only.json", json!({"indexing": {"riskRules": {"paths": ["example.json"]}}}).to_string());
    for (path, page) in pages() {
        for example in blocks(&page, "jsonc") {
            let config = match example.split('"').nth(1) {
                Some("$schema" | "analysisPolicy" | "indexing" | "retrieval") => "example.json",
                Some(
                    "categories" | "frameworks" | "types" | "sources" | "sinks" | "sanitizers" | "guards"
                    | "propagators",
                ) => "rules-only.json",
                _ => continue,
            };
            project.write("example.json", example);
            let named_files = example.split('"').filter(|text| text.ends_with(".json") && !text.contains(".."));
            named_files.for_each(|file| project.write(file, "{}"));
            let run = project.run(&format!("config show --config {config}"));
            assert_eq!(run.code, 0, "{path}: {}", run.stderr);
        }
    }
}

#[test]
fn the_documented_defaults_are_the_real_ones() {
    fn keys(value: &Value) -> Vec<&String> {
        value.as_object().into_iter().flatten().flat_map(|(key, inner)| keys(inner).into_iter().chain([key])).collect()
    }
    let (_, page) = pages().into_iter().find(|(path, _)| path == "docs/configuration.md").unwrap();
    let (project, documented) = (Project::new(""), blocks(&page, "jsonc").last().unwrap());
    project.write("documented.json", documented);
    let [defaults, loaded] = ["config show", "config show --config documented.json"].map(|words| project.json(words));
    for section in ["analysisPolicy", "indexing", "retrieval"] {
        assert_eq!(loaded[section], defaults[section]);
        let missing: Vec<_> =
            keys(&defaults[section]).into_iter().filter(|key| !documented.contains(&format!("\"{key}\""))).collect();
        assert!(missing.is_empty(), "{missing:?} are not documented");
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    let readme = &pages.last().unwrap().1;
    for (path, page) in &pages {
        assert!(path == "README.md" || readme.contains(&format!("]({path})")), "the README does not list {path}");
        let prose: String = page.split("\n```").step_by(2).flat_map(|text| text.split('`').step_by(2)).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.contains("://"))
        {
            assert!(Path::new(ROOT).join(path).parent().unwrap().join(link).exists(), "{path} links to {link}");
        }
    }
}
