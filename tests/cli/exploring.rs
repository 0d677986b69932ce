//! `graph-context`, `context-pack` and `search`.

use serde_json::{Value, json};

use crate::support::{Project, each, set_of};

const URLS: &str = "
// --- src/url.ts
export interface Url { host: string }
export function parseUrl(text: string): Url {
  return { host: lower(text) }
}
export function parseUrlStrictly(text: string) { return parseUrl(text) }
export function parseUrlList(text: string) { return parseUrl(text) }
function lower(text: string) { return text }
// --- src/client.ts
import { parseUrl, parseUrlStrictly } from './url'
export function get() { return parseUrl('a') }
export function head() { return parseUrlStrictly('a') }
export function post() { return parseUrlStrictly('b') }
export function retry() { return get() }
";

fn around(project: &Project, words: &str) -> Value {
    project.report("graph_context", &format!("graph-context parseUrl --edge-types call {words}"))
}

fn names(list: &Value) -> Vec<&str> {
    each(list, "/symbolId").into_iter().map(|id| id.split_once('#').unwrap().1).collect()
}

#[test]
fn a_neighbourhood_goes_by_direction_depth_and_confidence() {
    let project = Project::new(URLS);
    assert_eq!(names(&around(&project, "--direction upstream")["nodes"]), ["parseUrl", "lower"]);
    let near = around(&project, "--max-depth 1");
    assert_eq!(names(&near["nodes"]), ["parseUrl", "get", "parseUrlStrictly", "parseUrlList", "lower"]);
    assert_eq!(each(&near["edges"], "/toId").last(), Some(&"src/url.ts#lower"));
    assert_eq!(near["paths"], Value::Null);
    let far = around(&project, "--include-paths");
    assert_eq!(each(&far["paths"][6]["hops"], "/to/symbolId"), ["src/client.ts#get", "src/client.ts#retry"]);

    project.write("guess.js", "class A { lower() {} }\nclass B { lower() {} }\nfunction guess(x) { x.lower() }");
    let count = |words| {
        project.json(&format!("graph-context guess --edge-types call {words}"))["edges"].as_array().unwrap().len()
    };
    assert_eq!([count(""), count("--loose"), count("--loose --min-confidence 0.5")], [0, 2, 0]);
    project.run("graph-context guess --min-confidence 2").exits(2).says("from 0 to 1");
}

#[test]
fn a_neighbourhood_keeps_to_each_cap_and_says_so() {
    let project = Project::new(URLS);
    assert_eq!(around(&project, "")["truncation"], json!([]));
    for (cap, list) in [("maxNodes", "nodes"), ("maxEdges", "edges"), ("maxPaths", "paths"), ("maxWorkUnits", "edges")]
    {
        let report = around(&project, &format!("--include-paths --{cap} 2"));
        assert_eq!((each(&report["truncation"], "/cap"), report[list].as_array().unwrap().len()), (vec![cap], 2));
        let nodes = each(&report["nodes"], "/symbolId");
        assert!(["/fromId", "/toId"].iter().flat_map(|end| each(&report["edges"], end)).all(|id| nodes.contains(&id)));
    }
    assert_eq!(each(&around(&project, "--max-fanout-per-node 1")["truncation"], "/cap"), ["maxFanoutPerNode"]);
}

#[test]
fn names_stay_text_in_every_format() {
    let project = Project::new("// --- a\"]<b>|`.js\nexport function f() {}\napp.get('/\"\\u001b[2J', () => f())");
    let outputs = ["text", "md", "dot", "mermaid"].map(|format| {
        project.run(&format!("graph-context f --edge-types call --paths --format {format}")).exits(0).stdout
    });
    insta::assert_snapshot!("neighbourhood", outputs.join("\n"));
}

#[test]
fn a_pack_has_the_seed_first_and_then_what_bears_on_it() {
    let pack = Project::new(URLS).report("context_pack", "context-pack parseUrl");
    let parts: Vec<_> = names(&pack["parts"]).into_iter().zip(each(&pack["parts"], "/role")).collect();
    assert_eq!(parts[0], ("parseUrl", "seed"));
    assert!(pack["parts"][0]["source"]["text"].as_str().unwrap().ends_with("lower(text) }\n}"));
    let place = |part| parts.iter().position(|&found| found == part).unwrap();
    assert!(
        [("get", "caller"), ("lower", "callee"), ("Url", "type")]
            .iter()
            .all(|&near| place(near) < place(("retry", "caller")))
    );
    assert_eq!(pack["truncation"], json!([]));
}

#[test]
fn neither_a_long_seed_nor_many_callers_crowd_the_main_callee_out_of_a_pack() {
    let project = Project::new(URLS);
    project.edit("src/url.ts", "  return { host", &format!("{}  return {{ host", "  text += 'a'\n".repeat(400)));
    let callers = (0..40).map(|number| format!("export function a{number}() {{ parseUrl('a') }}\n"));
    project.write("src/a.ts", format!("import {{ parseUrl }} from './url'\n{}", callers.collect::<String>()));
    let pack = project.run("context-pack parseUrl --max-tokens 600").exits(0).stdout;
    let headings: Vec<_> = pack.lines().filter_map(|line| line.strip_prefix("== ")?.split(" (").next()).collect();
    assert_eq!(headings[..3], ["Seed parseUrl", "Caller parseUrlStrictly", "Callee lower"]);
}

#[test]
fn a_pack_is_never_over_its_limit_in_any_format() {
    let project = Project::new(URLS);
    project.edit("src/url.ts", "  return { host", &format!("{}  return {{ host", "  text += \"é\\n\"\n".repeat(40)));
    for format in ["text", "md", "json"] {
        for limit in [800, 1000, 1300] {
            let pack =
                project.run(&format!("context-pack parseUrl --format {format} --max-bytes {limit}")).exits(0).stdout;
            assert!((limit / 2..=limit).contains(&pack.len()), "{format}: {} of {limit}", pack.len());
            assert!(
                pack.contains("function parseUrl(") && (pack.contains("--max-bytes") || pack.contains("maxBytes")),
                "{pack}"
            );
        }
    }
    assert!(project.run("context-pack parseUrl --max-tokens 100 --max-bytes 9999").exits(0).stdout.len() <= 300);
    project.run("context-pack parseUrl --max-bytes 10").exits(2).says("no room for the seed");
}

#[test]
fn search_finds_names_prefixes_words_and_files() {
    let project = Project::new(URLS);
    let search = |words| project.report("search", &format!("search {words}"));
    assert_eq!(names(&search("parse url")["hits"]), ["parseUrl", "parseUrlList", "parseUrlStrictly"]);
    assert_eq!(names(&search("strict parse")["hits"]), ["parseUrlStrictly"]);
    assert_eq!(names(&search("url --kind type")["hits"]), ["Url"]);
    assert_eq!(each(&search("client")["hits"], "/fileRelPath"), ["src/client.ts"]);
    assert_eq!(search("parse --max-results 1")["truncation"][0]["omitted"], 2);
    assert_eq!(project.run("search zebra").exits(0).stdout, "No symbol matches `zebra`.\n");
}

#[test]
fn graph_ranking_reorders_the_hits_and_never_changes_which_there_are() {
    let project = Project::new(URLS);
    let plain = project.json("search parseU --max-results 2");
    let rank = |settings: Value| {
        project.write(".pairofcleats.json", json!({"retrieval": {"graphRanking": settings}}).to_string())
    };
    rank(json!({"enabled": true}));
    let ranked = project.report("search", "search parseU --explain");
    assert_eq!(names(&ranked["hits"]), ["parseUrl", "parseUrlStrictly", "parseUrlList"]);
    assert_eq!(ranked["hits"][0]["explain"]["graph"]["linkedHits"], 2);
    assert_eq!(
        set_of(&project.json("search parseU --max-results 2")["hits"], "/symbolId"),
        set_of(&plain["hits"], "/symbolId")
    );
    rank(json!({"enabled": true, "maxGraphWorkUnits": 1}));
    let starved = project.json("search parseU");
    assert_eq!((names(&starved["hits"])[1], each(&starved["truncation"], "/scope")), ("parseUrlList", vec!["ranking"]));
}

#[test]
fn search_puts_a_public_name_first_and_takes_a_qualified_one() {
    let project = Project::new("# --- shell/out.py\ndef _echo(): pass\ndef echo(): pass");
    for query in ["ECHO", "shell.out.echo", "shell/out.py#echo"] {
        assert_eq!(project.json(&format!("search {query}"))["hits"][0]["symbolId"], "shell/out.py#echo", "{query}");
    }
}
