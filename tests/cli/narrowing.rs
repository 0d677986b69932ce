//! The repo's own settings cannot narrow a gate in silence, nor reach outside the repo.

use serde_json::json;

use crate::samples::INJECTION;
use crate::support::{Project, each};

const CONFIG: &str = ".pairofcleats.json";

fn app() -> Project {
    Project::new(&format!("# --- app.py\n{INJECTION}\n# --- other.py\nx = 1"))
}

#[test]
fn every_format_names_each_setting_that_hides_a_finding() {
    let rules = |settings| json!({ "riskRules": settings });
    let cases = [
        (json!({ "exclude": ["app.py"] }), "indexing.exclude", "app.py"),
        (json!({ "include": ["other.py"] }), "indexing.include", "other.py"),
        (json!({ "maxFileBytes": 50 }), "indexing.maxFileBytes", "50"),
        (rules(json!({ "disable": ["command-*"] })), "indexing.riskRules.disable", "command-*"),
        (rules(json!({ "threatModels": ["local"] })), "indexing.riskRules.threatModels", "remote"),
        (rules(json!({ "includeDefaults": false })), "indexing.riskRules.includeDefaults", "the built-in rules"),
        (
            rules(json!({ "rules": { "sanitizers": [{ "id": "own.args", "read": "flask.request.args" }] } })),
            "indexing.riskRules",
            "sanitizer own.args",
        ),
    ];
    let project = app();
    assert_eq!(project.json("risk list")["narrowedBy"], json!([]));
    for (indexing, setting, value) in cases {
        project.write(CONFIG, json!({ "indexing": indexing }).to_string());
        let report = project.report("risk_list", "risk list");
        assert_eq!((each(&report["narrowedBy"], "/setting"), &report["configFile"]), (vec![setting], &json!(CONFIG)));
        for format in ["text", "md", "sarif", "html"] {
            let shown = project.run(&format!("risk list --quiet --format {format}")).exits(0).stdout;
            let sentence = shown.split("In the config").nth(1).unwrap_or_else(|| panic!("{setting} in {format}"));
            assert!(sentence.contains(setting) && sentence.contains(value), "{setting} in {format}");
        }
    }
}

#[test]
fn a_report_names_the_source_that_is_ignored_or_in_another_language() {
    let project = app();
    project.write(".gitignore", "app.py\nout\nlogs\ncache\nnode_modules\n");
    for file in ["out/a.js", "logs/a.txt", "cache/CACHEDIR.TAG", "cache/a.py", "node_modules/a.js", "index.php"] {
        project.write(file, "");
    }
    let shown = project.run("risk list --fail-on low").exits(0).stdout;
    assert!(shown.contains("A `.gitignore` leaves out the untracked app.py and out.\n"), "{shown}");
    assert!(shown.contains("Not analysed, in other languages: PHP (1)."), "{shown}");
}

#[test]
fn a_pattern_that_matches_nothing_is_a_warning() {
    let project = app();
    ["gen/a.py", "gen/b.py", "notes.txt", "node_modules/a.js"].iter().for_each(|file| project.write(file, ""));
    let indexing =
        json!({ "include": ["*.py", "scr/**"], "exclude": ["gen/a.py", "gen", "*.txt", "node_modules", "gne"] });
    project.write(CONFIG, json!({ "indexing": indexing }).to_string());
    let report = project.json("risk list --exclude-path ap.py");
    let patterns: Vec<_> = each(&report["warnings"], "").iter().map(|it| it.split('`').nth(1).unwrap()).collect();
    assert_eq!(patterns, ["gne", "scr/**", "ap.py"]);
}

#[cfg(unix)]
#[test]
fn a_config_that_the_repo_holds_reads_nothing_outside_it() {
    let project = app().committed();
    ["../rules.json", ".git/rules.json", "rules.json"].iter().for_each(|file| project.write(file, "{}"));
    std::os::unix::fs::symlink(project.outside(""), project.path("up")).unwrap();
    let naming = |path: &str| json!({ "indexing": { "riskRules": { "paths": [path] } } }).to_string();
    for path in ["../rules.json", project.outside("rules.json").to_str().unwrap(), "up/rules.json", ".git/rules.json"] {
        for config in [CONFIG, "strict.json"] {
            project.write(config, naming(path));
            project.run(&format!("risk list --config {config}")).exits(2).says("leads outside the repo");
        }
    }

    project.write("../trusted/config.json", naming("../repo/up/rules.json"));
    project.run("risk list --config ../trusted/config.json").exits(2).says("leads outside the repo");
    project.write("../trusted/config.json", naming("../rules.json"));
    project.run("risk list --config ../trusted/config.json").exits(0);

    project.write("service/.pairofcleats.json", naming("../rules.json"));
    project.run("risk list --repo service").exits(0);
}

#[test]
fn a_served_copy_of_a_library_gives_no_finding_of_its_own_and_is_named() {
    let rest = "run()\n".repeat(1_000);
    let script =
        format!("export function show(text) {{ document.write(text) }}\ndocument.write(location.hash)\n{rest}");
    let project = Project::new(&format!(
        "// --- static/widget-1.2.3.js\n// MIT license\n{script}\n// --- static/own.js\n{script}\n\
         // --- static/page.js\nimport {{ show }} from './widget-1.2.3.js'\nshow(location.search)"
    ));
    let report = project.json("risk list");
    let sinks = report["findings"].as_array().unwrap().iter().map(|finding| &finding["sink"]);
    let mut places: Vec<_> =
        sinks.map(|sink| format!("{}:{}", sink["file"].as_str().unwrap(), sink["startLine"])).collect();
    places.sort();
    assert_eq!(places, ["static/own.js:2", "static/widget-1.2.3.js:2"]);
    assert_eq!(report["vendoredScripts"], json!(["static/widget-1.2.3.js"]));
    let text = project.run("risk list").exits(0).stdout;
    assert!(text.contains("whose own input is not followed: static/widget-1.2.3.js"), "{text}");
}
