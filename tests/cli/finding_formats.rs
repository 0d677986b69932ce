//! `risk list` as text, Markdown and SARIF.

use serde_json::{Value, json};

use crate::shop::{config, replace, shop};
use crate::support::Project;

fn sarif_run(project: &Project, flags: &str) -> Value {
    project.run(&format!("risk list --format sarif {flags}")).exits(0).json()["runs"][0].take()
}

fn with_many_findings(count: usize) -> Project {
    let project = shop();
    let functions = (0..count).map(|number| format!("def f{number}():\n    web.redirect(web.param('a'))\n"));
    project.write("shop/many.py", format!("import web\n{}", functions.collect::<String>()));
    project
}

#[test]
fn text() {
    insta::assert_snapshot!(shop().run("risk list").exits(0).stdout);
}

#[test]
fn markdown() {
    insta::assert_snapshot!(shop().run("risk list --format md").exits(0).stdout);
}

#[test]
fn a_list_passes_over_the_inside_of_a_helper_that_only_hands_data_back() {
    let project = shop();
    project.write(
        "shop/new.py",
        "import web\ndef wrap(text):\n    return text.strip()\nweb.shell(wrap(web.param('a')))\n",
    );
    let shows_the_inside = |command| project.run(command).exits(0).stdout.contains("return text");
    assert_eq!(["risk list --path new.py", "risk explain shop/new.py:4"].map(shows_the_inside), [false, true]);
}

#[test]
fn source_text_and_file_names_stay_text() {
    let project = shop();
    project.write("shop/<b>@all|é.py", "import web\nweb.shell('é\x1b[2J\u{202e}```' + web.param('a'))\n");
    let text = crate::support::Run::of(project.command("risk list").env("CLICOLOR_FORCE", "1")).exits(0).stdout;
    assert!(text.contains("\x1b[0m") && !text.contains("\x1b[2J") && !text.contains('\u{202e}'), "{text}");

    let markdown = project.run("risk list --format md").exits(0).stdout;
    assert!(markdown.contains(r"| `shop/<b>@all\|é.py:2` |"), "{markdown}");
    assert!(markdown.contains("<code>shop/&lt;b&gt;@all|é.py:2</code>") && markdown.contains("````text"), "{markdown}");
}

#[test]
fn a_mark_far_along_a_very_long_line_is_still_reported() {
    let project = shop();
    project.write("shop/long.py", format!("import web\nx = '{}'; web.shell(web.param('a'))\n", "é ".repeat(3000)));
    let text = project.run("risk list --path long.py").exits(0).stdout;
    assert!(text.contains("shop/long.py:2") && text.len() < 2000, "{text}");
}

#[test]
fn markdown_fits_a_comment_and_says_what_was_cut() {
    let markdown = with_many_findings(800).run("risk list --format md").exits(0).stdout;
    assert!((55_000..60_000).contains(&markdown.len()), "{}", markdown.len());
    assert!(markdown.contains("of 803 findings") && markdown.contains("`command-injection`"));
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let project = shop();
    let run = sarif_run(&project, "");
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    let (rule, result) = (&run["tool"]["driver"]["rules"][0], &run["results"][0]);
    assert_eq!([&rule["id"], &result["ruleId"], &result["level"]], ["command-injection", "command-injection", "error"]);
    assert_eq!(rule["properties"], json!({ "tags": ["security", "external/cwe/cwe-078"], "security-severity": "9.5" }));
    assert!(["shortDescription", "fullDescription", "help"].iter().all(|key| rule[key]["text"].is_string()));
    let fingerprint = &project.json("risk list")["findings"][0]["fingerprint"];
    assert_eq!(result["partialFingerprints"], json!({ "pairofcleats/v1": fingerprint }));

    let place = |location: &Value| {
        let physical = &location["physicalLocation"];
        format!("{}:{}", physical["artifactLocation"]["uri"].as_str().unwrap(), physical["region"]["startLine"])
    };
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let ends = [&steps[0]["location"], &steps[steps.len() - 1]["location"], &result["locations"][0]];
    assert_eq!(ends.map(place), ["shop/views.py:5", "shop/tools.py:5", "shop/tools.py:5"]);
}

#[test]
fn sarif_uris_are_encoded_and_start_at_the_git_root() {
    let project = Project::new("# --- api/a #é.py\nimport web\nweb.shell(web.param('a'))");
    project.write("api/.pairofcleats.json", config().to_string());
    project.git("init -q");
    let sink = &sarif_run(&project, "--repo api")["results"][0]["locations"][0];
    assert_eq!(sink["physicalLocation"]["artifactLocation"]["uri"], "api/a%20%23%C3%A9.py");
}

#[test]
fn sarif_names_skipped_files_and_holds_suppressed_findings_only_on_request() {
    let project = shop();
    project.write("shop/data.py", [0, 1, 2, 3, 0].repeat(100));
    replace(&project, "shop/tools.py", "(command)", "(command)  # pairofcleats-ignore: command-injection admins only");
    let run = sarif_run(&project, "");
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    assert!(run["invocations"][0]["toolExecutionNotifications"].to_string().contains("shop/data.py"));
    let log = project.run("risk list --format sarif --include-suppressed").says("GitHub ignores suppressions").json();
    assert_eq!(log["runs"][0]["results"][2]["suppressions"][0]["justification"], "admins only");
}

#[test]
fn sarif_keeps_the_worst_five_thousand_and_says_so() {
    let log = with_many_findings(5000).run("risk list --format sarif").exits(0).says("the 3 least severe").json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["ruleId"]), (5000, &json!("command-injection")));
}
