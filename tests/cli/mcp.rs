//! `mcp`, spoken to as a client would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::shop::{replace, shop};
use crate::support::Project;

const CLOCK: &str = "--now 2026-02-01";

struct Session {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// What the revision without a handshake puts in every request.
    meta: Option<Value>,
}

impl Session {
    fn spawn(project: &Project, flags: &str, meta: Option<Value>) -> Self {
        let mut command = project.command(&format!("mcp {CLOCK} {flags}"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, meta }
    }

    /// Every reply has the whole report.
    fn start(project: &Project, flags: &str) -> Self {
        Self::plain(project, &format!("--detail full {flags}"))
    }

    fn plain(project: &Project, flags: &str) -> Self {
        let mut session = Self::spawn(project, flags, None);
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_eq!(session.request("initialize", hello)["protocolVersion"], "2025-11-25");
        session.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn request(&mut self, method: &str, mut params: Value) -> Value {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params }));
        let mut replies =
            (&mut self.replies).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut reply = replies.find(|reply| reply["id"] == 7).expect("the server has ended");
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// The code of the protocol's error for a line.
    fn error(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        let reply = (&mut self.replies).lines().next().unwrap().unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["error"]["code"].take()
    }

    /// That of a compact reply.
    #[track_caller]
    fn text(&mut self, name: &str, arguments: Value) -> String {
        let result = self.result(name, arguments);
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(false), None), "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["tools"].take()).unwrap()
    }

    fn result(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": name, "arguments": arguments }))
    }

    #[track_caller]
    fn report(&mut self, name: &str, arguments: Value) -> Value {
        let mut result = self.result(name, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    fn refuses(&mut self, name: &str, arguments: Value, cause: &str) {
        let result = self.result(name, arguments);
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None), "{result}");
        assert!(result["content"][0]["text"].as_str().unwrap().contains(cause), "{result}");
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let ending = self.server.wait().unwrap();
        assert!(ending.success() || std::thread::panicking(), "{ending}");
    }
}

#[test]
fn every_tool_keeps_to_its_schemas_and_answers_as_its_command_does() {
    let project = shop();
    let calls = [
        (
            "impact_analyze",
            json!({ "seed": { "kind": "symbol", "symbolId": "shop/tools.py#ping" } }),
            "impact --seed-symbol shop/tools.py#ping",
        ),
        ("tests_suggest", json!({ "seeds": ["ping"] }), "suggest-tests ping"),
        ("graph_context", json!({ "seeds": ["ping"], "caps": { "maxDepth": 1 } }), "graph-context ping --max-depth 1"),
        ("context_pack", json!({ "seeds": ["shop/tools.py:4"] }), "context-pack shop/tools.py:4"),
        ("symbols_search", json!({ "query": "visit" }), "search visit"),
        ("risk_list", json!({ "categories": ["xss"] }), "risk list --category xss"),
        ("risk_explain", json!({ "target": "shop/views.py:19" }), "risk explain shop/views.py:19"),
        ("index_status", json!({}), "index status"),
        ("find", json!({ "what": "callers", "seed": "ping" }), "find callers ping"),
    ];
    let mut session = Session::start(&project, "");
    let tools = session.tools();
    assert_eq!(tools.len(), calls.len() + 1);
    for (tool, (name, arguments, command)) in tools.iter().zip(calls) {
        assert_eq!(tool["name"], name);
        let result = session.result(name, arguments.clone());
        for (schema, value) in
            [(&tool["inputSchema"], &arguments), (&tool["outputSchema"], &result["structuredContent"])]
        {
            assert!(
                schema["type"] == "object" && ["oneOf", "anyOf", "allOf"].iter().all(|key| schema.get(key).is_none())
            );
            jsonschema::validate(schema, value).unwrap_or_else(|error| panic!("{name}: {error} in {result}"));
        }
        assert_eq!(result["structuredContent"], project.json(&format!("{command} {CLOCK}")), "{name}");
        assert_eq!(result["content"][0]["text"].as_str().unwrap().trim(), project.run(command).stdout.trim());
    }
}

#[test]
fn names_are_listed_one_way_and_called_either_way() {
    let project = shop();
    for (flags, listed) in [("", "impact_analyze"), ("--dotted-names", "impact.analyze")] {
        let mut session = Session::start(&project, flags);
        assert_eq!(session.tools()[0]["name"], listed);
        let arguments = json!({ "seed": "ping", "direction": null });
        assert_eq!(session.report("impact.analyze", arguments.clone()), session.report("impact_analyze", arguments));
    }
}

#[test]
fn the_revision_without_a_handshake_works() {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let project = shop();
    let mut session = Session::spawn(&project, "", Some(meta));
    assert_eq!(session.report("index_status", json!({ "detail": "full" }))["fresh"], true);
    assert!(session.request("server/discover", json!({}))["capabilities"]["tools"].is_object());
}

#[test]
fn a_bad_call_is_a_tool_error_and_the_server_goes_on() {
    let project = shop();
    let mut session = Session::start(&project, "");
    session.refuses("impact_analyze", json!({ "seed": "pong" }), "shop/tools.py#ping");
    session.refuses("impact_analyze", json!({ "seed": "ping", "maxDept": 1 }), "did you mean `maxDepth`?");
    session.refuses("impact_analyze", json!({ "seed": "ping", "maxDepth": 9 }), "at most 8");
    session.refuses("impact_analyze", json!({}), "seed");
    session.refuses("risk_list", json!({ "maxFindings": "two" }), "`maxFindings`: expected a whole number");
    replace(&project, ".pairofcleats.json", "indexing", "indexin");
    session.refuses("risk_list", json!({}), "bad-config");
    replace(&project, ".pairofcleats.json", "indexin", "indexing");
    assert_eq!(session.report("risk_list", json!({}))["summary"]["total"], 3);
}

#[test]
fn no_argument_reads_outside_the_repo() {
    let project = shop();
    let outside = project.outside("outside.py");
    std::fs::write(&outside, "def secret(): pass\n").unwrap();
    let mut session = Session::start(&project, "");
    for path in ["../outside.py", outside.to_str().unwrap()] {
        session.refuses("impact_analyze", json!({ "seed": { "kind": "file", "fileRelPath": path } }), "seed-not-found");
        session.refuses("risk_explain", json!({ "target": format!("{path}:1") }), "seed-not-found");
        session.refuses("risk_list", json!({ "baseline": path }), "unknown key");
        session.refuses("impact_analyze", json!({ "seed": "ping", "indexRoot": path }), "unknown key");
    }
}

#[test]
fn two_servers_and_a_build_share_an_index_and_follow_edits() {
    let project = shop();
    let mut sessions = [Session::start(&project, ""), Session::start(&project, "")];
    for added in 1..=3 {
        project.write(&format!("shop/new{added}.py"), "import web\nweb.shell(web.param('a'))\n");
        std::thread::scope(|scope| {
            scope.spawn(|| project.run("index build").exits(0));
            for session in &mut sessions {
                scope.spawn(move || assert_eq!(session.report("risk_list", json!({}))["summary"]["total"], 3 + added));
            }
        });
    }
    project.run("index validate").exits(0);
}

#[test]
fn a_large_result_is_cut_to_fit_unless_the_call_sets_its_own_limit() {
    let project = shop();
    let callers =
        (0..300).map(|number| format!("def f{number}():\n    ping(web.param('a'))\n    web.write(web.param('b'))\n"));
    project.write("shop/many.py", format!("import web\nfrom shop.tools import ping\n{}", callers.collect::<String>()));
    let mut session = Session::start(&project, "");
    for (name, arguments, cap) in [
        ("impact_analyze", json!({ "seed": "ping" }), "maxImpacted"),
        ("graph_context", json!({ "seeds": ["shop/tools.py"], "caps": { "maxFanoutPerNode": 500 } }), "maxNodes"),
        ("risk_list", json!({}), "maxFindings"),
    ] {
        let result = session.result(name, arguments);
        assert!((30_000..40_000).contains(&result.to_string().len()), "{name}: {}", result.to_string().len());
        assert!(
            result["structuredContent"]["truncation"].as_array().unwrap().iter().any(|record| record["cap"] == cap)
        );
        assert!(result["content"][0]["text"].as_str().unwrap().ends_with(&format!("{cap} to get more.")));
    }
    assert_eq!(session.report("risk_list", json!({ "maxFindings": 200 }))["findings"].as_array().unwrap().len(), 200);
}

#[test]
fn a_client_that_leaves_at_once_is_no_failure() {
    assert_eq!(shop().run("mcp").exits(0).stdout, "");
}

#[test]
fn a_cut_list_of_tests_still_has_the_command_for_all() {
    let project = shop();
    for number in 0..120 {
        project
            .write(&format!("tests/test_{number}.py"), "from shop.tools import ping\ndef test_it():\n    ping('a')\n");
    }
    let result = Session::start(&project, "").result("tests_suggest", json!({ "seeds": ["ping"] }));
    let report = &result["structuredContent"];
    assert!(result.to_string().len() < 40_000 && report["tests"].as_array().unwrap().len() < 120);
    assert_eq!(report["commands"], project.json("suggest-tests ping")["commands"]);
    assert!(result["content"][0]["text"].as_str().unwrap().starts_with("Run 120 of 120 test files. The first"));
}

#[test]
fn a_fault_of_protocol_has_the_specifications_code() {
    let project = shop();
    let mut session = Session::plain(&project, "");
    let request = |method, params| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    assert_eq!(session.error("{not json"), -32700);
    assert_eq!(session.error(json!({ "jsonrpc": "2.0", "id": 1 })), -32600);
    assert_eq!(session.error(request("tools/cull", json!({}))), -32601);
    assert_eq!(session.error(request("tools/call", json!({ "name": "impact_analyse" }))), -32602);
    assert_eq!(session.error(request("tools/call", json!({ "name": 3 }))), -32602);
    assert!(session.text("symbols_search", json!({ "query": "ping" })).starts_with("ping"));
}

#[test]
fn seeds_go_under_either_key_in_every_tool() {
    let project = shop();
    let mut session = Session::plain(&project, "");
    for (name, seed) in [
        ("impact_analyze", "ping"),
        ("tests_suggest", "ping"),
        ("graph_context", "ping"),
        ("context_pack", "ping"),
        ("risk_explain", "shop/views.py:19"),
    ] {
        assert_eq!(session.text(name, json!({ "seed": seed })), session.text(name, json!({ "seeds": [seed] })));
    }
    let both =
        session.report("impact_analyze", json!({ "seed": "ping", "seeds": ["shop/views.py"], "detail": "full" }));
    assert_eq!(both["seeds"].as_array().unwrap().len(), 2);
}

#[test]
fn replies_are_short_by_default_and_long_lists_have_pages() {
    let project = Project::new("# --- shop/tools.py\ndef ping(host): pass");
    let routes = (0..300).map(|n| format!("@app.get('/r{n}')\ndef route_number_{n}():\n    ping('a')\n"));
    let head = "import flask\nfrom shop.tools import ping\napp = flask.Flask(__name__)\n";
    project.write("shop/many.py", format!("{head}{}", routes.collect::<String>()));
    let mut session = Session::plain(&project, "--max-result-bytes 15000");
    let tools = session.tools();
    assert!(json!(tools).to_string().len() < 12_000 && tools.iter().all(|tool| tool.get("outputSchema").is_none()));
    assert!(session.result("impact_analyze", json!({ "seed": "ping" })).to_string().len() < 8000);

    let callers = session.text("find", json!({ "what": "callers", "seed": "ping" }));
    assert!(callers.lines().count() > 100 && callers.contains("The next offset is 100."), "{callers}");
    let routes = session.report("entry_points", json!({ "query": "/r2", "limit": 5, "offset": 108, "detail": "full" }));
    assert_eq!((&routes["total"], routes["entryPoints"].as_array().unwrap().len()), (&json!(111), 3));

    let search = |page| json!({ "query": "route number", "maxResults": 300, "page": page });
    let pages = [1, 2].map(|page| session.text("symbols_search", search(page)));
    assert!(pages[0].ends_with("Repeat the call with page 2 for more.") && pages[1].ends_with("Page 2 of 2."));
    assert_eq!(pages.concat().matches("def route_number_").count(), 300);
    session.refuses("symbols_search", search(3), "from 1 to 2");
}
