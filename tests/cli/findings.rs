//! Which findings `risk list` selects, and how it ends.

use serde_json::json;

use crate::shop::{assert_conforms, config, findings, replace, shop, shop_with};
use crate::support::Project;

const COMMAND: &str = "command-injection shop/tools.py:5";
const XSS: &str = "xss shop/views.py:12";
const REDIRECT: &str = "open-redirect shop/views.py:16";

#[test]
fn a_sink_is_one_finding_with_its_flows_beneath_it_and_the_worst_come_first() {
    let project = shop();
    assert_eq!(findings(&project, ""), [COMMAND, XSS, REDIRECT]);
    let report = project.json("risk list");
    assert_conforms("risk_list", &report);
    let (finding, flows) = (&report["findings"][0], report["findings"][0]["flows"].as_array().unwrap());
    assert_eq!(
        [&finding["cwe"], &finding["severity"], &finding["sink"]["text"]],
        [&json!(78), &json!("critical"), &json!("web.shell(command)")]
    );
    assert_eq!(flows.iter().map(|flow| &flow["source"]["startLine"]).collect::<Vec<_>>(), [5, 9]);
    assert_eq!(report["summary"]["bySeverity"], json!({ "medium": 1, "high": 1, "critical": 1 }));
}

#[test]
fn filters_narrow_the_list() {
    let project = shop();
    let absolute = format!("--path {}", project.path("shop/tools.py").display());
    for (flags, expected) in [
        ("--severity HIGH", &[COMMAND, XSS][..]),
        ("--min-confidence 0.6", &[COMMAND, XSS]),
        ("--category xss,open-redirect", &[XSS, REDIRECT]),
        ("--path shop", &[COMMAND, XSS, REDIRECT]),
        ("--path . --exclude-path tools.py", &[XSS, REDIRECT]),
        ("--path ./shop/t*.py", &[COMMAND]),
        (r"--path shop\views.py --severity high", &[XSS]),
        (&absolute, &[COMMAND]),
    ] {
        assert_eq!(findings(&project, flags), expected, "{flags}");
    }
    assert_eq!(project.json("risk list --severity critical")["summary"]["hidden"]["filtered"], 2);
}

#[test]
fn a_filter_that_could_match_nothing_is_refused() {
    let project = shop();
    project.run("risk list --category sql-injeciton").exits(2).says("did you mean `sql-injection`?");
    project.run("risk list --path shoop").exits(2).says("no indexed file matches `shoop`");
    project.run("risk list --min-confidence 80").exits(2).says("from 0 to 1");
}

#[test]
fn limits_leave_a_record_and_do_not_open_the_gate() {
    let project = shop();
    let report = project.json("risk list --max-findings 1 --max-flows 1");
    assert_eq!([&report["truncation"][0]["omitted"], &report["findings"][0]["omittedFlows"]], [2, 1]);
    assert_eq!(report["truncation"][1]["cap"], "maxFlows");
    project.run("risk list --max-findings 0 --fail-on critical").exits(1);
}

#[test]
fn what_only_tests_reach_is_left_out_unless_asked_for() {
    let project = shop();
    project.write(
        "tests/test_it.py",
        "import web\nfrom shop.tools import ping\nweb.shell(web.param('a'))\nping(web.param('b'))\n",
    );
    let flows = |flags| project.json(&format!("risk list {flags}"))["findings"][0]["flows"].as_array().unwrap().len();
    assert_eq!(findings(&project, ""), [COMMAND, XSS, REDIRECT]);
    assert_eq!(
        findings(&project, "--include-tests --severity critical"),
        [COMMAND, "command-injection tests/test_it.py:3"]
    );
    assert_eq!([flows(""), flows("--include-tests")], [2, 3]);
}

#[test]
fn a_comment_suppresses_its_own_category_and_that_never_fails_the_gate() {
    let project = shop();
    replace(&project, "shop/tools.py", "(command)", "(command)  # pairofcleats-ignore: command-injection admins only");
    replace(&project, "shop/views.py", "redirect(url)", "redirect(url)  # pairofcleats-ignore: xss another kind");
    assert_eq!(findings(&project, ""), [XSS, REDIRECT]);
    let report = project.json("risk list --include-suppressed --fail-on critical");
    assert_eq!(report["findings"][2]["suppressionReason"], "admins only");
    assert!(project.run("risk list").stdout.contains("Not shown: 1 suppressed"));
}

#[test]
fn the_gate_fails_at_or_above_its_severity() {
    let project = shop();
    project.run("risk list --fail-on critical").exits(1);
    project.run("risk list --category xss --fail-on medium").exits(1);
    project.run("risk list --category xss --fail-on critical").exits(0);
}

#[test]
fn an_incomplete_analysis_cannot_pass_the_gate() {
    for settings in [json!({ "summaryOnly": true }), json!({ "enabled": false })] {
        let project = shop_with(json!({ "riskInterprocedural": settings }));
        assert_eq!(project.json("risk list")["complete"], false, "{settings}");
        project.run("risk list --fail-on low").exits(1);
        let gate = "risk list --category open-redirect --fail-on critical --json";
        let failure = project.run(gate).exits(3).says("indexing.riskInterprocedural").json();
        assert_eq!(
            [&failure["ok"], &failure["code"], &failure["summary"]["total"]],
            [&json!(false), &json!("incomplete"), &json!(1)]
        );
    }
}

#[test]
fn a_cap_on_flows_keeps_every_finding_and_its_trace() {
    let whole = shop().json("risk list");
    let capped = shop_with(json!({ "riskInterprocedural": { "maxDepth": 0 } })).json("risk list");
    assert_eq!((&capped["complete"], &capped["summary"]["total"]), (&json!(true), &whole["summary"]["total"]));
    for finding in capped["findings"].as_array().unwrap() {
        assert_ne!(finding["flows"].as_array().unwrap().len(), 0, "{finding}");
    }
}

#[test]
fn a_skipped_file_is_always_named_and_fails_a_gate() {
    let project = shop_with(json!({ "maxFileBytes": 1000 }));
    project.write("shop/big.py", "x = 1\n".repeat(1000));
    assert!(project.run("risk list").exits(0).stdout.contains("skipped  shop/big.py"));
    project.run("risk list --category xss --fail-on critical").exits(3).says("1 file or folder was not fully read");
    project.run("risk list --require-complete").exits(3);
}

#[test]
fn no_findings_is_never_said_bare_when_nothing_was_looked_at() {
    let empty = Project::new("# --- a.rb");
    assert!(empty.run("risk list").exits(0).stdout.contains("No file was analysed"));
    empty.run("risk list --require-complete").exits(3);
    assert!(Project::new("# --- a.py\nx = 1").run("risk list").exits(0).stdout.contains("threatModels"));
}

#[test]
fn a_baseline_in_either_format_leaves_only_new_findings() {
    for format in ["json", "sarif"] {
        let project = shop();
        let report = project.run(&format!("risk list --format {format}")).exits(0).stdout;
        let as_powershell_saves_it = format!("\u{feff}{}", report.replace('\n', "\r\n"));
        project.write("base", as_powershell_saves_it.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        project.run("risk list --baseline base --fail-on low").exits(0);

        replace(&project, "shop/views.py", "web.redirect(url)", "web.write(url)");
        replace(&project, "shop/tools.py", "import web\n", "import web\n\n");
        assert_eq!(findings(&project, "--baseline base"), ["xss shop/views.py:16"]);
        let summary = &project.run("risk list --baseline base --fail-on low --json").exits(1).json()["summary"];
        assert_eq!([&summary["hidden"]["baseline"], &summary["fixed"]], [2, 1]);
    }
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_run() {
    shop().run("risk list --baseline gone.json").exits(2).says("gone.json").says("risk list --json");
}

#[test]
fn a_rule_that_matches_nothing_is_a_warning_on_every_run_that_concerns_findings() {
    let (project, mut config) = (shop(), config());
    assert_eq!(project.run("risk list").stderr, "");
    let slip = json!({ "id": "app.slip", "call": "web.shel", "category": "xss" });
    config["indexing"]["riskRules"]["rules"]["sinks"].as_array_mut().unwrap().push(slip);
    project.write(".pairofcleats.json", config.to_string());
    for _ in 0..2 {
        project.run("risk list").exits(0).says("the rule `app.slip` matches nothing");
    }
    project.run("index build").exits(0).says("the rule `app.slip` matches nothing");
    assert_eq!(project.run("search shell").stderr, "");
    for command in ["impact --seed ping", "context-pack --seed ping"] {
        project.run(command).exits(0).says("the rule `app.slip` matches nothing");
    }
}

#[test]
fn the_rules_in_force_are_listed_without_an_index() {
    let project = shop();
    let ids = |flags: &str| {
        let report = project.json(&format!("risk rules {flags}"));
        assert_conforms("risk_rules", &report);
        report["rules"].as_array().unwrap().iter().map(|rule| rule["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(ids("").len(), 5);
    assert_eq!(ids("--category xss"), ["web.write", "web.escape"]);
    assert_eq!(ids("--kind sink --custom SHELL"), ["web.shell"]);
    assert!(project.run("risk rules").stdout.contains("5 rules, 5 of them your own"));
    assert!(!project.path(".pairofcleats").exists());
    Project::new("").run("risk rules --language cobol").exits(2).says("python");
}
