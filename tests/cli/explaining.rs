//! `risk explain`.

use serde_json::Value;

use crate::shop::{assert_conforms, replace, shop};
use crate::support::Project;

fn explain(project: &Project, target: &str) -> Value {
    let explanation = project.json(&format!("risk explain {target}"));
    assert_conforms("risk_explain", &explanation);
    explanation
}

fn source_lines(explanation: &Value) -> Vec<&Value> {
    let flows = explanation["findings"].as_array().unwrap().iter().flat_map(|found| found["flows"].as_array().unwrap());
    flows.map(|flow| &flow["source"]["startLine"]).collect()
}

#[test]
fn a_flow_is_shown_with_every_step() {
    insta::assert_snapshot!(shop().run("risk explain shop/tools.py:5 --max-flows 1").exits(0).stdout);
}

#[test]
fn a_fingerprint_gives_all_of_a_finding_and_a_flow_id_one_flow() {
    let project = shop();
    let finding = &project.json("risk list")["findings"][0];
    let [fingerprint, flow_id] =
        [&finding["fingerprint"], &finding["flows"][1]["flowId"]].map(|id| id.as_str().unwrap());
    for target in [fingerprint, &fingerprint[7..15], &fingerprint[7..15].to_uppercase(), r".\shop\tools.py:5:9"] {
        assert_eq!(source_lines(&explain(&project, target)), [5, 9], "{target}");
    }
    assert_eq!(source_lines(&explain(&project, &flow_id[..15])), [9]);
}

#[test]
fn a_line_on_the_way_gives_the_flows_through_it() {
    assert_eq!(source_lines(&explain(&shop(), "views.py:6")), [5]);
}

#[test]
fn a_line_with_no_finding_says_what_stopped_the_flow() {
    let project = shop();
    let explanation = explain(&project, "shop/views.py:19");
    assert!(source_lines(&explanation).is_empty());
    let rules: Vec<_> = explanation["remarks"].as_array().unwrap().iter().map(|remark| &remark["ruleId"]).collect();
    assert!(["web.write", "web.escape"].iter().all(|rule| rules.iter().any(|id| id == rule)), "{explanation:#}");
    assert!(project.run("risk explain shop/views.py:19").stdout.contains("No finding at shop/views.py:19"));
    assert!(project.run("risk explain shop/views.py:3").stdout.contains("no rule matches"));
}

#[test]
fn a_suppressed_finding_is_explained_with_its_reason() {
    let project = shop();
    replace(&project, "shop/views.py", "redirect(url)", "redirect(url)  # pairofcleats-ignore: open-redirect signed");
    assert!(project.run("risk explain shop/views.py:16").exits(0).stdout.contains("suppressed: signed"));
}

#[test]
fn a_bad_target_names_the_cause() {
    let project = shop();
    project.run("risk explain shop/views.py").exits(2).says("give a file:line");
    project.run("risk explain 0000000000").exits(2).says("no finding or flow has an id");
    project.run("risk explain shop/viewz.py:5").exits(2).says("shop/views.py");
    project.run("risk explain shop/views.py:500").exits(2).says("has no line 500");
}

#[test]
fn an_id_that_several_start_with_lists_them() {
    let project = shop();
    project.write("shop/many.py", format!("import web\n{}", "web.shell(web.param('a'))\n".repeat(600)));
    let report = project.json("risk list");
    let findings = report["findings"].as_array().unwrap().iter();
    let ids = findings.flat_map(|finding| [&finding["fingerprint"], &finding["flows"][0]["flowId"]]);
    let mut seen = std::collections::BTreeSet::new();
    let shared = ids.map(|id| &id.as_str().unwrap()[7..11]).find(|start| !seen.insert(*start)).unwrap();
    project.run(&format!("risk explain {shared}")).exits(2).says("give more digits");
}

#[test]
fn a_template_is_named_by_its_file_and_says_what_it_escapes() {
    let project = Project::new("");
    project.write("app.js", "module.exports = (req, res) => res.render('page', { name: req.query.name });\n");
    project.write("views/page.njk", "{{ name }}\n{{ name|safe }}\n");
    let found = project.run("risk explain views/page.njk:2").exits(0).stdout;
    assert!(found.contains("Cross-site scripting at views/page.njk:2"), "{found}");
    assert!(found.contains("passed to `views/page.njk`") && !found.contains("<module>"), "{found}");
    let escaped = project.run("risk explain views/page.njk:1").exits(0).stdout;
    assert!(escaped.contains("what the template's engine escapes does not count"), "{escaped}");
}
