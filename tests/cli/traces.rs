//! What makes a finding quick to judge: its fix sites, shared state, folding, causes and advice.

use serde_json::{Value, json};

use crate::support::{Project, each};

fn listed(files: &str) -> Value {
    Project::new(files).report("risk_list", "risk list")
}

fn place(at: &Value) -> String {
    format!("{}:{}", at["file"].as_str().unwrap(), at["startLine"])
}

fn places(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(place).collect()
}

const SHARED_SINK: &str = r#"# --- db.py
import sqlite3
def run(query):
    sqlite3.connect("a").execute(query + ";")
# --- views.py
from flask import request
from db import run
def by_name():
    name = request.args["first"] + " " + request.args["last"]
    query = "SELECT * FROM t WHERE name = '" + name + "'"
    query += " ORDER BY name"
    run(query)
def by_kind():
    run("DELETE FROM t WHERE kind = {}".format(request.args["kind"]))
"#;

#[test]
fn a_shared_sink_lists_each_fix_site_in_every_format() {
    let project = Project::new(SHARED_SINK);
    let report = project.report("risk_list", "risk list --max-flows 1");
    assert_eq!(places(&report["findings"][0]["fixSites"]), ["views.py:5", "views.py:9"]);
    assert_eq!(place(&report["findings"][0]["flows"][0]["fixSite"]), "views.py:5");
    let stored: Vec<_> = project.rows("risk_flows.jsonl").iter().map(|row| place(&row["fixSite"])).collect();
    assert_eq!(stored, ["views.py:5", "views.py:5", "views.py:9"]);
    project.run("index validate").exits(0);

    let text = project.run("risk list").exits(0).stdout;
    let lead =
        ["  from    views.py:4, in by_name", "  fix at  views.py:5, in by_name", "  fix at  views.py:9, in by_kind"];
    assert_eq!(text.lines().skip(1).take(3).collect::<Vec<_>>(), lead);
    assert!(project.run("risk list --format md").stdout.contains("- **fix at** `views.py:9`, in `by_kind`"));

    let result = project.run("risk list --format sarif").exits(0).json()["runs"][0]["results"][0].take();
    let sites = result["relatedLocations"].as_array().unwrap().iter().filter(|it| it["properties"]["fixSite"] == true);
    let sites: Vec<_> = sites.map(|it| json!([it["id"], it["physicalLocation"]["region"]["startLine"]])).collect();
    assert_eq!(sites, [json!([4, 5]), json!([5, 9])]);
    assert!(result["message"]["text"].as_str().unwrap().contains("Fix it at [views.py:5](4) and [views.py:9](5)."));
}

#[test]
fn one_source_that_is_joined_in_several_places_has_a_fix_site_at_each() {
    let project = Project::new(
        r#"# --- a.py
import os, shlex
from flask import request
def run(command):
    os.system("timeout 5 " + command)
def traced(host):
    return f"traceroute {host}"
def view():
    host = request.args["host"]
    run("ping " + host)
    run(traced(host))
    run("dig {}".format(host))
    run("whois " + shlex.quote(host))"#,
    );
    let finding = project.report("risk_list", "risk list")["findings"][0].take();
    let mut sites = places(&finding["fixSites"]);
    sites.sort();
    assert_eq!(sites, ["a.py:11", "a.py:6", "a.py:9"]);
    assert_eq!(finding["flows"].as_array().unwrap().len(), 1);
    project.run("index validate").exits(0);
}

#[test]
fn the_fix_site_is_the_join_in_each_language_and_else_the_sink() {
    let report = listed(
        r#"# --- a.py
import os
from flask import request
def a():
    path = os.path.join("/srv", request.args["a"])
    open(path)
    name = request.args["b"].strip()
    os.system(name)
// --- a.js
require("express")().get("/", async (req, res) => {
  const name = await Promise.resolve(req.query.a);
  const page = "<b>NAME</b>".replace("NAME", name);
  res.send(page);
});
// --- a.go
package a
import ("fmt"; "net/http")
func a(r *http.Request) {
    url := fmt.Sprintf("https://%s/", r.FormValue("a"))
    http.Get(url)
}
// --- A.java
class A {
  void a(javax.servlet.http.HttpServletRequest r, java.sql.Statement s) throws Exception {
    StringBuilder query = new StringBuilder("SELECT a FROM t WHERE b = ");
    query.append(r.getParameter("a"));
    query.append(" ORDER BY a");
    s.execute(query.toString());
  }
}
// --- a.rs
use axum::extract::Query;
async fn a(Query(name): Query<String>) {
    let path = format!("/srv/{name}");
    std::fs::read(path);
}"#,
    );
    let findings = report["findings"].as_array().unwrap().iter();
    let mut sites: Vec<String> = findings.map(|it| place(&it["flows"][0]["fixSite"])).collect();
    sites.sort();
    assert_eq!(sites, ["A.java:4", "a.go:4", "a.js:3", "a.py:4", "a.py:7", "a.rs:3"]);
}

const STORED: &str = r#"// --- app.js
const app = require("express")();
const { exec } = require("child_process");
const bus = new (require("events"))();
const Note = require("mongoose").model("Note", {});
let latest;
app.post("/", async (req) => {
  await Note.create({ title: req.body.title });
});
app.get("/", async (req, res) => {
  const note = await Note.findOne();
  res.send("<b>" + note.title);
  bus.emit("shown", note.title);
});
bus.on("shown", (title) => { latest = title; });
setInterval(() => exec("say " + latest), 1000);
"#;

#[test]
fn each_step_through_shared_state_is_named_and_costs_confidence() {
    let project = Project::new(STORED);
    let report = project.report("risk_list", "risk list");
    let states = |key: &str| -> Vec<Value> {
        let steps = report["findings"][0]["flows"][0]["steps"].as_array().unwrap();
        steps.iter().filter_map(|step| step.get(key).cloned()).collect()
    };
    let expected = [
        json!({ "kind": "table", "name": "title", "owner": "Note" }),
        json!({ "kind": "event", "name": "shown", "owner": null }),
        json!({ "kind": "variable", "name": "latest", "owner": null }),
    ];
    assert_eq!([states("writes"), states("reads")], [expected.clone(), expected]);
    assert_eq!(each(&report["findings"], "/confidenceBand"), ["weak", "fair"]);
    let through =
        "  through the column title of the table Note, the event or queue shown and the shared variable latest\n";
    assert!(project.run("risk list").stdout.contains(through));
}

#[test]
fn findings_of_one_source_and_shared_state_are_shown_together() {
    let project = Project::new(STORED);
    project.write("between.js", "require('express')().get('/', (req) => require('fs').readFile(req.query.a));");
    let report = project.json("risk list");
    assert_eq!(each(&report["findings"], "/category"), ["command-injection", "path-traversal", "xss"]);
    let [cause] = &report["causes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((place(&cause["at"]), &cause["through"]["owner"]), ("app.js:7".to_owned(), &json!("Note")));
    assert_eq!(cause["fingerprints"], json!([0, 2].map(|it| &report["findings"][it]["fingerprint"])));

    let text = project.run("risk list").stdout;
    assert!(text.starts_with("2 findings share a cause: data from app.js:7 passes through the column"), "{text}");
    assert!(text.find("Cross-site").unwrap() < text.find("Path traversal").unwrap(), "{text}");
    assert_eq!(project.run("risk list --format md").stdout.matches("<details>").count(), 2);
    assert_eq!(project.json("risk list --category xss")["causes"], json!([]));
}

#[test]
fn findings_of_one_fix_site_share_a_cause_and_those_of_one_source_alone_do_not() {
    let report = listed(
        "# --- a.py\nimport os\nfrom flask import request\ndef a():\n    name = request.args['a']\n    \
         path = '/srv/' + name\n    open(path)\n    os.remove(path)\n    open('/tmp/' + name)",
    );
    let [cause] = &report["causes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((place(&cause["at"]), cause["fingerprints"].as_array().unwrap().len()), ("a.py:5".to_owned(), 2));
}

#[test]
fn a_long_trace_is_folded_around_its_fix_site_and_json_keeps_every_step() {
    let hop = |n: u32| format!("def f{n}(x):\n    f{}({})\n", n + 1, if n == 15 { "'ping ' + x" } else { "x" });
    let project = Project::new(&format!(
        "# --- a.py\nimport os\nfrom flask import request\ndef view():\n    f0(request.args['a'])\n{}\
         def f30(x):\n    os.system(x)",
        (0..30).map(hop).collect::<String>()
    ));
    for format in ["text", "md"] {
        let shown = project.run(&format!("risk list --format {format}")).exits(0).stdout;
        assert_eq!(shown.matches("passed to").count(), 7, "{shown}");
        assert!(shown.contains("(12 steps later) joined with other text"), "{shown}");
    }
    assert!(project.run("risk list --format html").stdout.contains(r#""folded":true"#));
    let steps = project.json("risk list")["findings"][0]["flows"][0]["steps"].take();
    assert_eq!(each(&steps, "/kind").into_iter().filter(|&kind| kind == "call").count(), 31);
    assert_eq!(project.run("risk explain a.py:66").exits(0).stdout.matches("passed to").count(), 31);
    let log = project.run("risk list --format sarif").json();
    let importances = each(&log["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"], "/importance");
    assert_eq!((importances.len(), importances.iter().filter(|&&it| it == "essential").count()), (65, 3));
}

#[test]
fn a_flow_says_where_it_is_only_inferred_and_comes_after_a_certain_one() {
    let project = Project::new(
        "# --- a.py\nimport os, tools\nfrom flask import request\ndef inferred():\n    \
         run(tools.name_of({'a': request.args['a']}))\ndef certain():\n    relay(request.args['a'])\n\
         def relay(x):\n    run(x)\ndef run(x):\n    os.system(x)",
    );
    let flows = project.json("risk list")["findings"][0]["flows"].take();
    assert_eq!([0, 1].map(|it| place(&flows[it]["source"])), ["a.py:6", "a.py:4"]);
    assert_eq!([0, 1].map(|it| flows[it].to_string().contains(r#""approximation":"inferred""#)), [false, true]);
    assert!(project.run("risk explain a.py:10").stdout.contains("only a part of the object is untrusted at a.py:4"));
}

#[test]
fn advice_is_the_sinks_own_then_the_librarys_then_the_categorys() {
    let project = Project::new(
        "# --- a.py\nimport sqlite3\nfrom flask import request\nsqlite3.connect('a').execute(request.args['a'])\n\
         # --- b.py\nimport psycopg2\nfrom flask import request\npsycopg2.connect().cursor().execute(request.args['a'])\n\
         # --- c.py\nimport store\nfrom flask import request\nstore.ask(request.args['a'])\nstore.tell(request.args['a'])",
    );
    let sinks = json!([
        { "id": "ask", "call": "store.ask", "category": "sql-injection" },
        { "id": "tell", "call": "store.tell", "category": "sql-injection", "fix": "Ask @all for <b>help</b>." },
    ]);
    project.write(
        ".pairofcleats.json",
        json!({ "indexing": { "riskRules": { "rules": { "sinks": sinks } } } }).to_string(),
    );
    let report = project.json("risk list");
    let expected = ["name = ?", "name = %s", "as a bound parameter", "Ask @all"];
    let fixes = each(&report["findings"], "/fix");
    assert!(fixes.len() == 4 && fixes.iter().zip(expected).all(|(fix, part)| fix.contains(part)), "{fixes:#?}");
    assert!(project.run("risk list --format md").stdout.contains("- **fix:** `Ask @all for <b>help</b>.`"));
}
