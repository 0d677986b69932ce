//! The ways into a finding, and how a baseline tells new ones from old.

use serde_json::{Value, json};

use crate::shop::{findings, shop, shop_with};
use crate::support::{Project, each};

const COMMAND: &str = "command-injection shop/tools.py:5";
const NONE: [&str; 0] = [];

fn origins(project: &Project) -> Vec<Value> {
    let report = project.report("risk_list", "risk list --max-flows 0");
    report["findings"].as_array().unwrap().iter().map(|finding| finding["origins"].clone()).collect()
}

fn accept(project: &Project, format: &str) {
    project.write("base", project.run(&format!("risk list --max-flows 0 --format {format}")).exits(0).stdout);
}

/// The one new finding.
#[track_caller]
fn new_finding(project: &Project) -> Value {
    let report = project.run("risk list --baseline base --fail-on low --json").exits(1).json();
    assert_eq!((&report["summary"]["total"], &report["warnings"]), (&json!(1), &json!([])));
    report["findings"][0].clone()
}

fn first_flow_files(finding: &Value) -> Vec<&str> {
    let mut files = each(&finding["flows"][0]["steps"], "/file");
    files.dedup();
    files
}

#[test]
fn origins_do_not_depend_on_caps_layout_order_or_other_code() {
    let project = shop();
    let expected = origins(&project);
    assert_eq!(expected.iter().map(|keys| keys.as_array().unwrap().len()).collect::<Vec<_>>(), [2, 1, 1]);
    for caps in [json!({ "maxDepth": 0 }), json!({ "maxRoots": 1 }), json!({ "maxTotalFlows": 1 })] {
        assert_eq!(origins(&shop_with(json!({ "riskInterprocedural": caps }))), expected, "{caps}");
    }
    let check = "def check():\n    ping(web.param(\"target\"))\n";
    project.edit("shop/views.py", check, "");
    project.edit(
        "shop/views.py",
        "def status():",
        &format!("{}\ndef status():", check.replace('"', " ' ").replace("' target '", "'target'")),
    );
    project.edit("shop/views.py", "    host =", "    web.param('unrelated')\n    host =");
    project.write("shop/a.py", "import web\nx = web.param('host')\n");
    assert_eq!(origins(&project), expected);
    project.run("index validate").exits(0);
}

#[test]
fn a_new_source_for_an_accepted_sink_is_new_and_its_flow_comes_first() {
    for (format, caps) in [("json", json!({})), ("sarif", json!({})), ("json", json!({ "maxTotalFlows": 1 }))] {
        let project = shop_with(json!({ "riskInterprocedural": caps }));
        accept(&project, format);
        project.edit("shop/views.py", "    ping(host)\n", "");
        assert_eq!(findings(&project, "--baseline base"), NONE);

        project.write("shop/zoo.py", "import web\nfrom shop.tools import ping\nping(web.param('target'))\n");
        let finding = new_finding(&project);
        assert_eq!(first_flow_files(&finding), ["shop/zoo.py", "shop/tools.py"]);
        assert_eq!(finding["flows"][0]["origins"], finding["newOrigins"]);
        let text = project.run("risk list --baseline base").stdout;
        assert!(text.contains("ping(web.param('target'))") && text.contains("new ways in: 1 of 2"), "{text}");
    }
}

#[test]
fn a_new_caller_of_a_shared_source_is_new_unless_it_is_a_test() {
    let project = shop();
    let caller = "from shop.tools import ping, visitor\ndef route():\n    ping(visitor())\n";
    project.write("shop/admin.py", caller);
    accept(&project, "json");
    project.write("tests/test_ping.py", format!("import web\n{caller}    ping(web.param('a'))\n"));
    assert_eq!(findings(&project, "--baseline base"), NONE);
    assert_eq!(findings(&project, "--baseline base --include-tests"), [COMMAND]);
    project.write("shop/public.py", caller);
    assert_eq!(first_flow_files(&new_finding(&project)), ["shop/tools.py", "shop/public.py", "shop/tools.py"]);
}

#[test]
fn a_new_writer_or_reader_of_shared_state_is_new() {
    let writer = "from shop import state, tools\ndef save():\n    state.kept['a'] = tools.visitor()\n";
    let reader = "from shop import state, tools\ndef use():\n    tools.ping(state.kept['a'])\n";
    for added in [writer, reader] {
        let project = shop();
        [("state", "kept = {}"), ("a", writer), ("b", reader)]
            .iter()
            .for_each(|(name, text)| project.write(&format!("shop/{name}.py"), text));
        accept(&project, "json");
        project.write("shop/c.py", added);
        let finding = new_finding(&project);
        assert_eq!(finding["newOrigins"].as_array().unwrap().len(), 1);
        assert!(first_flow_files(&finding).contains(&"shop/c.py"), "{finding:#}");
    }
}

#[test]
fn another_key_of_one_source_is_another_origin() {
    let project = Project::new("# --- a.py\nimport os\nfrom flask import request\ndef f():\n    os.system(x)");
    project.edit("a.py", "    os.", "    x = request.args['a']\n    os.");
    accept(&project, "json");
    project.edit("a.py", "args['a']", "args.get('a', '').strip()");
    assert_eq!(findings(&project, "--baseline base"), NONE);
    project.edit("a.py", "    os.", "    x += request.args['b']\n    os.");
    assert_eq!(new_finding(&project)["flows"][0]["source"]["startLine"], 5);
}

#[test]
fn of_two_sinks_with_the_same_text_the_new_one_is_named() {
    let project = shop();
    accept(&project, "sarif");
    project.edit("shop/views.py", "    url =", "    url = web.param('back')\n    web.redirect(url)\n    url =");
    assert_eq!(findings(&project, "--baseline base"), ["open-redirect shop/views.py:16"]);
}

#[test]
fn a_callback_of_the_same_name_shifts_nothing_and_hides_nothing() {
    let callback = |body: &str| format!("app.use((req) => {{ {body} }});\n");
    let header = "const app = require('express')();\nconst { exec } = require('child_process');\n";
    let old = [callback("exec(req.query.a)"), callback("run(req.query.a)"), "function run(x) { exec(x) }\n".to_owned()];
    let project = Project::new("");
    project.write("a.js", header.to_owned() + &old.concat());
    accept(&project, "json");
    project.write("a.js", [header, &callback(""), &old.concat()].concat());
    assert_eq!(findings(&project, "--baseline base"), NONE);
    for twin in &old[..2] {
        project.write("a.js", [header, twin, &old.concat()].concat());
        new_finding(&project);
    }
}

#[test]
fn a_baseline_without_origins_matches_by_fingerprint_and_asks_to_be_written_again() {
    for file in ["0.1.0.json", "0.1.0.sarif"] {
        let project = shop();
        project
            .write("base", std::fs::read(format!("{}/fixtures/baselines/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        project.write("shop/new.py", "import web\nfrom shop.tools import ping\nping(web.param('a'))\n");
        project.run("risk list --baseline base --fail-on low").exits(0).says("write it again");
        project.edit("shop/new.py", "ping(web", "web.shell(web");
        assert_eq!(findings(&project, "--baseline base"), ["command-injection shop/new.py:3"]);
    }
}

#[test]
fn another_key_of_a_source_is_another_origin_however_it_is_spelled() {
    let app = |reads: &[&str]| {
        let calls: String = reads.iter().map(|read| format!("  run({read});\n")).collect();
        format!(
            "import express from 'express';\nconst ID = 'id', CMD = 'cmd';\nfunction run(text) {{ eval(text); }}\n\
             express().post('/', async (req) => {{\n{calls}}});"
        )
    };
    let project = Project::new(&format!("// --- app.ts\n{}", app(&["req.body.id", "req.body.options.id"])));
    accept(&project, "json");
    for spelling in
        ["(req.body as any).@", "(req.body).@", "(req.body || {}).@", "(await req.body).@", "req.body.options.@"]
    {
        for (key, exit) in [("id.split(',')", 0), ("cmd", 1)] {
            project.write("app.ts", app(&[&spelling.replace('@', key)]));
            project.run("risk list --baseline base --fail-on low").exits(exit);
        }
    }
    for (constant, exit) in [("ID", 0), ("CMD", 1)] {
        project.write("app.ts", app(&[&format!("req.body[{constant}]")]));
        project.run("risk list --baseline base --fail-on low").exits(exit);
    }
}

#[test]
fn a_new_caller_of_a_shared_source_is_new_however_deep_the_data_lies() {
    let app = |first: &str| {
        let deep = |key: &str| format!("{}req.query.{key}{}", "{ k: ".repeat(8), " }".repeat(8));
        format!(
            "const app = require('express')();\nconst a = (req) => ({});\nconst b = (req) => ({});\n\
             function run(box) {{ eval(box{}); }}\nfunction one(req) {{ {first} }}\nfunction two(req) {{ run(b(req)); }}\n\
             app.get('/one', one);\napp.get('/two', two);",
            deep("a"),
            deep("b"),
            ".k".repeat(8)
        )
    };
    let project = Project::new(&format!("// --- app.js\n{}", app("run(a(req));")));
    accept(&project, "json");
    project.write("app.js", app("run(a(req)); run(b(req));"));
    assert_eq!(new_finding(&project)["newOrigins"].as_array().unwrap().len(), 1);
}
