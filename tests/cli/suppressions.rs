//! What a `pairofcleats-ignore` comment suppresses, and when it is a warning.

use serde_json::{Value, json};

use crate::shop::{findings, shop_with};
use crate::support::{Project, each};

const IGNORE: &str = "pairofcleats-ignore: command-injection admins only";
const ONLY: &str = "--category command-injection";

fn project(path: &str, text: &str) -> Project {
    let project = Project::new("");
    project.write(path, text.replace("IGNORE", IGNORE));
    project
}

/// The one finding, and the warnings.
#[track_caller]
fn verdict(project: &Project) -> (Value, Value) {
    let report = project.report("risk_list", &format!("risk list --include-suppressed {ONLY}"));
    assert_eq!(report["summary"]["total"], 1, "{report:#}");
    (report["findings"][0].clone(), report["warnings"].clone())
}

/// Each `@` is a place for the comment, from which it must suppress the flow.
#[track_caller]
fn check_each_place(path: &str, opener: &str, text: &str) {
    let parts: Vec<&str> = text.split('@').collect();
    for place in 1..parts.len() {
        let text = [&parts[..place].concat(), " ", opener, " IGNORE", &parts[place..].concat()].concat();
        let (finding, warnings) = verdict(&project(path, &text));
        assert_eq!((&finding["suppressionReason"], warnings), (&json!("admins only"), json!([])), "{text}");
    }
}

#[test]
fn a_comment_on_the_source_on_any_step_or_on_the_sink_suppresses_the_flow() {
    let python = "import os\nfrom flask import request\ndef given():\n    a = request.args['a']@\n    return a@\n\
        def wrap(a):\n    return 'ping ' + a@\ndef run(a):@\n    os.system(a)@\n\
        def view(e):\n    a = given()@\n    b = a.strip()@\n    c = wrap(b)@\n    d = c@\n    e.f = d@\n    run(e.f)@\n";
    check_each_place("a.py", "#", python);
    let script = "const { exec } = require('child_process');\nconst run = (a) => exec(a);@\n\
        require('express')().get('/', (req) => {\nconst { a } = req.query;@\nconst box = { a };@\nrun(box.a);@\n});\n";
    check_each_place("a.js", "//", script);
    let go = "package p\nimport (\"net/http\"; \"os/exec\")\nfunc h(w http.ResponseWriter, r *http.Request) {\n\
        a := r.FormValue(\"a\")@\nb := \"ping \" + a@\nexec.Command(\"sh\", \"-c\", b).Run()@\n}\n";
    check_each_place("a.go", "//", go);
    let java = "import javax.servlet.http.*;\nclass A { void f(HttpServletRequest r) throws Exception {\n\
        String a = r.getParameter(\"a\");@\nString b = \"ping \" + a;@\nRuntime.getRuntime().exec(b);@\n} }\n";
    check_each_place("A.java", "//", java);
    let rust = "fn f(r: actix_web::HttpRequest) {\nlet a = r.query_string();@\nlet b = format!(\"ping {a}\");@\n\
        std::process::Command::new(b);@\n}\n";
    check_each_place("a.rs", "//", rust);
}

#[test]
fn a_finding_stays_while_data_can_get_round_the_comment() {
    for body in [
        "b = 'x' + a  # IGNORE\n    if c:\n        b = 'y' + a",
        "if c:\n        b = a  # IGNORE\n    else:\n        b = a",
        "if c:\n        b = a\n    else:\n        b = a  # IGNORE",
        "x = a  # IGNORE\n    b = x if c else a",
        "if c:\n        c.x = a  # IGNORE\n    else:\n        c.x = a\n    b = c.x",
        "x = same(a)  # IGNORE\n    b = x + same(a)",
        "if c:\n        c.p.x = a  # IGNORE\n    else:\n        c.p.x = a\n    b = c.p.x",
        "x = [a]  # IGNORE\n    y = [a]\n    b = (x if c else y)[0]",
        "b = []\n    if c:\n        b.append(a)  # IGNORE\n    else:\n        b.append(a)\n    b = b[0]",
        "b = either(a, c)",
    ] {
        let helpers =
            "def same(a):\n    return a\ndef either(a, c):\n    if c:\n        return a  # IGNORE\n    return a";
        let view = format!("def f(c):\n    a = request.args['a']\n    {body}\n    os.system(b)");
        let (finding, _) =
            verdict(&project("a.py", &format!("import os\nfrom flask import request\n{helpers}\n{view}\n")));
        assert_eq!(finding["suppressed"], false, "{body}");
    }
}

#[test]
fn a_finding_stays_while_any_other_way_in_remains_written_or_not() {
    for caps in [json!({}), json!({ "maxTotalFlows": 1 }), json!({ "maxDepth": 0 })] {
        let project = shop_with(json!({ "riskInterprocedural": caps }));
        project.edit("shop/views.py", "(\"target\"))", &format!("(\"target\"))  # {IGNORE}"));
        let (finding, warnings) = verdict(&project);
        assert_eq!(
            [&finding["suppressed"], &finding["suppressedOrigins"], &warnings],
            [&json!(false), &json!(1), &json!([])]
        );
        assert_eq!(each(&finding["flows"], "/source/symbolId"), ["shop/views.py#status"]);
        project.run(&format!("risk list {ONLY} --fail-on high")).exits(1);
        project.run("index validate").exits(0);

        project.edit("shop/views.py", "    ping(host)", &format!("    # {IGNORE}\n    ping(host)"));
        project.run(&format!("risk list {ONLY} --fail-on high")).exits(0);
        project.write("shop/new.py", "import web\nfrom shop.tools import ping\nping(web.param('a'))\n");
        assert_eq!(findings(&project, ONLY), ["command-injection shop/tools.py:5"]);
    }
}

#[test]
fn a_comment_above_a_callback_is_not_about_what_it_captures() {
    let text = "const { exec } = require('child_process');\nrequire('express')().get('/', (req) => {\n\
        const a = req.query.a;\n// IGNORE\n[1].forEach(() => {\nexec(a);\n});\n});\n";
    assert_eq!(verdict(&project("a.js", text)).0["suppressed"], false);
}

#[test]
fn a_comment_in_a_template_suppresses_its_line() {
    let project = Project::new(
        "// --- a.js\nrequire('express')().get('/', (req, res) => res.render('page.ejs', { a: req.query.a }));\n\
         // --- views/page.ejs\n<%# pairofcleats-ignore: xss signed %>\n<%- a %>\n<%- a %>",
    );
    assert_eq!(findings(&project, ""), ["xss views/page.ejs:3"]);
}

#[test]
fn a_mistyped_unknown_or_unused_comment_is_a_warning_with_its_place() {
    for (comment, warning) in [
        ("pairofcleats-ignore command-injection", "this comment suppresses nothing"),
        ("noqa # IGNORE", "this comment suppresses nothing"),
        ("pairofcleats-ignore: comand-injection", "did you mean `command-injection`?"),
        ("pairofcleats-ignore: xss", "`pairofcleats-ignore: xss` is unused"),
    ] {
        let project = project("a.py", &format!("import os, flask\nos.system(flask.request.args['c'])  # {comment}\n"));
        for _ in 0..2 {
            project.run("risk list --fail-on high").exits(1).says("a.py:2: ").says(warning);
        }
    }
    project("a.py", "x = 1  # IGNORE\n").run("risk list").exits(0).says("is unused");
}
