//! The list of entry points, the one that a flow names, and the gate on a framework that has none.

use serde_json::json;

use crate::support::{Project, assert_fits, each};

const GATE: &str = "risk list --fail-on low";
const CONFIG: &str = ".pairofcleats.json";

const APP: &str = r#"
# --- package.json
{ "dependencies": { "express": "5" } }
# --- app.js
const express = require("express");
const { exec } = require("child_process");
const app = express(), api = express.Router();
function login(req, res, next) { next(); }
function run(req) { exec(req.query.line); }
function ping(req, res) { run(req); }
function open(req, res) { exec(req.params.key); }
api.get("/ping", login, ping);
api.post("/items/:key", open);
app.use("/api", api);
"#;

#[test]
fn routes_are_listed_in_every_format_and_stored() {
    let project = Project::new(APP);
    let report = project.report("entry_points_report", "entry-points");
    assert_eq!(each(&report["entryPoints"], "/path"), ["/api/items/{key}", "/api/ping"]);
    let ping = &report["entryPoints"][1];
    assert_eq!(
        [&ping["kind"], &ping["method"], &ping["handler"], &ping["file"], &ping["line"], &ping["middleware"]],
        [&json!("http"), &json!("GET"), &json!("app.js#ping"), &json!("app.js"), &json!(8), &json!(["login"])]
    );
    assert_eq!((&report["coverage"][0]["entryPoints"], &report["coverage"][0]["isGap"]), (&json!(2), &json!(false)));
    assert!(project.run("entry-points").stdout.contains("POST /api/items/{key}  open  app.js:9"));
    assert!(project.run("entry-points --format md").stdout.contains("| `GET /api/ping` | `app.js#ping` | `login` |"));
    assert_eq!(project.json("entry-points --kind job,command")["entryPoints"], json!([]));
    let rows = project.rows("entry_points.jsonl");
    assert_eq!(rows.len(), 2);
    rows.iter().for_each(|row| assert_fits("entry_points", row));
    project.run("index validate").exits(0);
}

#[test]
fn a_flow_names_its_handler_or_the_one_that_calls_its_source() {
    let project = Project::new(APP);
    assert_eq!(
        each(&project.json("risk list")["findings"], "/flows/0/entryPoint/path"),
        ["/api/ping", "/api/items/{key}"]
    );
    assert!(project.run("risk list").stdout.contains("GET /api/ping, behind login"));
    assert!(project.run("risk list --format sarif").stdout.contains("It comes in by `GET /api/ping`, behind `login`."));
}

#[test]
fn a_framework_without_an_entry_point_fails_the_gate_in_every_kind_of_manifest() {
    let maven = "<project><dependencies><dependency><groupId>org.springframework</groupId>\
                 <artifactId>spring-webmvc</artifactId></dependency></dependencies></project>";
    for (manifest, text, source, rule) in [
        ("package.json", r#"{"dependencies": {"express": "5"}}"#, "a.js", "express.framework"),
        ("pyproject.toml", "[project]\ndependencies = ['Flask[async]>=3']", "a.py", "python.flask.framework"),
        ("requirements.txt", "# web\r\nFlask==3.0\r\n", "a.py", "python.flask.framework"),
        ("requirements/base.txt", "django", "a.py", "python.django.framework"),
        ("setup.py", "setup(install_requires=['a', 'flask>=3'],)", "a.py", "python.flask.framework"),
        ("go.mod", "module a\nrequire gopkg.in/macaron.v1 v1.5.1", "a.go", "go.macaron.framework"),
        ("pom.xml", maven, "A.java", "java.spring.framework"),
        (
            "build.gradle",
            "dependencies {\n  implementation 'org.springframework:spring-webmvc:6'\n}",
            "A.java",
            "java.spring.framework",
        ),
    ] {
        let project = Project::new("");
        project.write(manifest, text);
        project.write(source, if source.ends_with(".go") { "package a\n" } else { "\n" });
        project.run(GATE).exits(3).says(manifest).says(rule);
        project.write(CONFIG, json!({"indexing": {"riskRules": {"disable": [rule]}}}).to_string());
        project.run(GATE).exits(0);
    }
}

#[test]
fn a_framework_that_only_tools_or_other_packages_need_is_no_gap() {
    for (manifest, text, source) in [
        ("package.json", r#"{"devDependencies": {"express": "5"}}"#, "a.js"),
        ("requirements-dev.txt", "flask", "a.py"),
        ("requirements.txt", "flask==3\n    # via mlflow\nmlflow==2\n    # via -r requirements.in\n", "a.py"),
        ("setup.py", "setup(install_requires=needed, keywords=['flask'],)", "a.py"),
        ("docs/requirements.txt", "flask", "docs/conf.py"),
        ("go.mod", "module a\nrequire gopkg.in/macaron.v1 v1.5.1 // indirect", "a.go"),
        ("unused/package.json", r#"{"dependencies": {"express": "5"}}"#, "a.js"),
    ] {
        let project = Project::new("");
        project.write(manifest, text);
        project.write(source, if source.ends_with(".go") { "package a\n" } else { "\n" });
        project.run(GATE).exits(0);
    }
}

#[test]
fn a_librarys_handlers_are_enough_unless_the_package_has_handlers_of_its_own() {
    let manifest = r#"{"dependencies": {"express": "5"}}"#;
    for handler in [r#"express.static("public")"#, r#"require("@apollo/server/express4").expressMiddleware(server)"#] {
        let app = format!("const express = require('express');\nconst app = express();\napp.use({handler});");
        let project = Project::new(&format!("# --- package.json\n{manifest}\n# --- app.js\n{app}\n"));
        project.run(GATE).exits(0);
        project.write("pages/home.js", "exports.show = (req, res) => res.end();\n");
        project.run(GATE).exits(3).says("package.json lists Express");
    }
}

#[test]
fn a_finding_also_names_a_more_open_way_in() {
    let project = Project::new(APP);
    project.edit("app.js", "function run(req) { exec(req.query.line); }", "function run(line) { exec(line); }");
    project.edit("app.js", "{ run(req); }", "{ run(req.query.line); }");
    project.edit("app.js", "{ exec(req.params.key); }", "{ pass(req.params.key); }\nfunction pass(key) { run(key); }");
    let text = project.run("risk list").stdout;
    assert!(
        text.contains("GET /api/ping, behind login") && text.contains("POST /api/items/{key} (another flow)"),
        "{text}"
    );
}

#[test]
fn a_route_that_nothing_mounts_still_has_a_text_as_its_path() {
    let view = "from django.views import View\nclass Page(View):\n    def get(self, request): pass\n";
    let project = Project::new(&format!("# --- views.py\n{view}"));
    assert_eq!(each(&project.json("entry-points")["entryPoints"], "/path"), ["?"]);
    assert!(project.run("entry-points").stdout.contains("The path of 1 route is not known"));
}

#[test]
fn a_page_is_not_enough_for_a_gate_to_pass() {
    let project = Project::new("# --- index.html\n<p>Hello</p>\n# --- index.php\n<?php echo $_GET['a'];\n");
    project.run(GATE).exits(3).says("apart from pages and templates");
}

#[test]
fn under_since_only_a_package_that_the_change_touches_counts() {
    let files = "# --- web/package.json\n{\"dependencies\": {\"express\": \"5\"}}\n# --- web/a.js\nlet a;\n# --- b.js\nlet b;\n";
    let project = Project::new(files).committed();
    project.write("b.js", "let c;\n");
    project.run(&format!("{GATE} --since HEAD")).exits(0);
    project.write("web/a.js", "let c;\n");
    project.run(&format!("{GATE} --since HEAD")).exits(3);
}

#[test]
fn an_id_or_a_category_that_has_become_built_in_still_loads() {
    let project = Project::new(APP);
    let rules = json!({
        "categories": [{"id": "command-injection", "severity": "low"}],
        "sinks": [{"id": "express.handler", "call": "*.audit", "category": "command-injection"}]
    });
    project.write(CONFIG, json!({"indexing": {"riskRules": {"rules": rules}}}).to_string());
    project.edit("app.js", "exec(req.params.key)", "log.audit(req.params.key)");
    let findings = &project.json("risk list")["findings"];
    assert_eq!(each(findings, "/severity"), ["critical", "critical"]);
    assert_eq!(each(findings, "/flows/0/entryPoint/method"), ["GET", "POST"]);
}

#[test]
fn an_openapi_file_that_cannot_be_read_is_a_warning() {
    let app = "# --- app.py\nimport connexion\napp = connexion.App(__name__)\napp.add_api('openapi.yaml')";
    Project::new(app).run("entry-points").says("openapi.yaml, from which app.py takes routes, was not read");
    for (text, warning) in [
        ("paths: [", "openapi.yaml is no valid OpenAPI file"),
        ("title: Shop", "it has no paths"),
        ("paths:\n  /a:\n    get: 3", "the path /a is not valid"),
    ] {
        let project = Project::new(app);
        project.write("openapi.yaml", text);
        project.run("entry-points").says(warning);
    }
}
