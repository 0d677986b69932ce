use std::collections::BTreeSet;
use std::path::Path;

use super::*;
use crate::config::Config;

fn load(settings: &str, file: &str) -> crate::Result<Rules> {
    let config =
        Config::parse("repo/.pairofcleats.json".into(), format!(r#"{{"indexing": {{"riskRules": {settings}}}}}"#))?;
    let read = |path: &Path| match path.to_str() {
        Some("repo/rules.json") => Ok(file.to_owned()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    };
    Rules::load(&config, &read)
}

fn problem_in(file: &str) -> String {
    let error = load(r#"{"paths": ["rules.json"]}"#, file).unwrap_err();
    assert_eq!(error.kind(), crate::ErrorKind::Rule);
    error.to_string()
}

fn ids(settings: &str) -> Vec<String> {
    load(settings, "").unwrap().list().into_iter().map(|rule| rule.id).collect()
}

#[test]
fn a_bad_rule_is_named_by_its_file_and_key() {
    let cases = [
        (r#"{"sinks": [{"id": "a", "cal": "f"}]}"#, "line 1: `sinks[0].cal`: unknown key; did you mean `call`?"),
        (r#"{"sinks": [{"id": "a", "call": "f(x)"}]}"#, "`sinks[0].call`: `f(x)` is not a valid name"),
        (r#"{"sinks": [{"id": "a", "call": "f"}]}"#, "`sinks[0].category`: this key is required"),
        (r#"{"sinks": [{"id": "a", "call": "f", "category": "sql-injektion"}]}"#, "did you mean `sql-injection`?"),
        (r#"{"sources": [{"id": "a"}]}"#, "`sources[0].call`: the rule can match nothing"),
        (r#"{"sources": [{"id": "a", "call": "f"}, {"id": "a", "call": "g"}]}"#, "`sources[1].id`: `a` is already"),
        (r#"{"sources": [{"id": "a", "call": "f", "confidence": 2}]}"#, "`sources[0].confidence`: expected a number"),
        (r#"{"propagators": [{"id": "a", "call": "f", "from": ["argument"]}]}"#, "`propagators[0].from[0]`"),
        (r#"{"propagators": [{"id": "a", "call": "f", "from": ["arg0"]}]}"#, "`propagators[0].to`"),
        (r#"{"propagators": [{"id": "a", "call": "f", "modelOf": "b"}]}"#, "`propagators[0].modelOf`"),
        (r#"{"guards": [{"id": "a", "call": "f", "checks": "arg0.x"}]}"#, "`guards[0].checks`: name a whole"),
        (r#"{"sources": [{"id": "a", "call": "f", "validatedBy": "zodd"}]}"#, "did you mean `zod`?"),
        (r#"{"validators": [{"id": "a", "call": "f"}]}"#, "`validators[0].schema`: unknown schema"),
        (r#"{"schemas": [{"id": "a", "constraints": [{"fixed": true}]}]}"#, "`schemas[0].constraints`: one can match"),
        (r#"{"routes": [{"id": "a", "call": "f", "variables": [{"written": "{}"}]}]}"#, "where the `NAME` goes"),
        (r#"{"runtimes": [{"uses": "f"}]}"#, "`runtimes[0].is`: this key is required"),
        (r#"{"types": [{"name": "f()", "is": "g.*"}]}"#, "`types[0].is`: give one name"),
        (
            r#"{"categories": [{"id": "a", "severity": "low"}, {"id": "a", "severity": "low"}]}"#,
            "the category `a` is already",
        ),
        (r#"{"entryPoints": [{"id": "a", "class": "Base"}]}"#, "`entryPoints[0].members`: say which"),
        (r#"{"entryPoints": [{"id": "a", "kind": "htp", "call": "f"}]}"#, "`entryPoints[0].kind`"),
        (r#"{"routers": [{"id": "a", "call": "f", "is": "arg0"}]}"#, "`routers[0].is`: expected `return`"),
        (r#"{"routers": [{"id": "a", "variable": "ALL"}]}"#, "`routers[0].for`: `variable` needs"),
        (r#"{"mounts": [{"id": "a"}]}"#, "`mounts[0].call`: the rule can match nothing"),
    ];
    for (file, expected) in cases {
        let message = problem_in(file);
        assert!(message.starts_with("rules.json") && message.contains(expected), "{message}");
    }
}

#[test]
fn a_bad_rule_in_the_config_is_named_by_its_whole_key() {
    let message = load(r#"{"rules": {"sources": [{"id": "a"}]}}"#, "").unwrap_err().to_string();
    assert!(message.starts_with(".pairofcleats.json: `indexing.riskRules.rules.sources[0].call`"), "{message}");
}

#[test]
fn a_missing_file_and_an_unknown_disabled_id_are_errors() {
    assert!(load(r#"{"paths": ["gone.json"]}"#, "").unwrap_err().to_string().contains("`gone.json`"));
    assert!(load(r#"{"disable": ["xsss"]}"#, "").unwrap_err().to_string().contains("did you mean `xss`?"));
}

#[test]
fn settings_choose_among_the_rules() {
    let has = |settings, id: &str| ids(settings).iter().any(|known| known == id);
    assert!(has("{}", "python.os.system") && !has("{}", "library.parameter"));
    assert!(has(r#"{"threatModels": ["library"]}"#, "library.parameter"));
    assert!(!has(r#"{"disable": ["python.os.system"]}"#, "python.os.system"));
    assert!(!has(r#"{"disable": ["command-injection"]}"#, "python.os.system"));
    assert_eq!(ids(r#"{"includeDefaults": false}"#), Vec::<String>::new());
}

#[test]
fn the_table_of_libraries_matches_the_rules() {
    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/libraries.md");
    let mut rules = load(r#"{"threatModels": ["remote", "local", "library"]}"#, "").unwrap().list();
    rules.retain(|rule| matches!(rule.kind, "source" | "sink"));
    let mut unlisted: BTreeSet<&str> = rules.iter().map(|rule| rule.id.as_str()).collect();
    let mut rewrite = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let ["", libraries, globs, _, _, ""] = cells[..] else { return None };
        let mut own = Vec::new();
        for glob in globs.strip_prefix('`')?.strip_suffix('`')?.split("`, `") {
            let before = own.len();
            own.extend(rules.iter().filter(|rule| glob_matches(glob, &rule.id)));
            assert!(own.len() > before, "docs/libraries.md: `{glob}` is no source or sink");
        }
        own.iter().for_each(|rule| _ = unlisted.remove(rule.id.as_str()));
        let [sources, sinks] = ["source", "sink"].map(|kind| {
            let labels = own.iter().filter(|rule| rule.kind == kind).map(|rule| rule.category.as_str());
            Vec::from_iter(labels.collect::<BTreeSet<_>>()).join(", ")
        });
        Some(format!("| {libraries} | {globs} | {sources} | {sinks} |").replace("  ", " "))
    };
    let written = fs_err::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let expected: String = written.lines().map(|line| rewrite(line).unwrap_or(line.to_owned()) + "\n").collect();
    assert!(unlisted.is_empty(), "docs/libraries.md has no row for {unlisted:?}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs_err::write(PAGE, expected).unwrap();
    } else {
        assert!(
            written == expected,
            "docs/libraries.md is out of date; run `UPDATE_DOCS=1 cargo test --lib libraries`"
        );
    }
}
