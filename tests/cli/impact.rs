//! `impact` from a seed, and `index export`.

use serde_json::{Value, json};

use crate::support::{Project, Run, assert_fits, each, set_of};

const CHAIN: &str = "
# --- src/a.py
from .b import b

def a():
    return b()
# --- src/b.py
from .c import c

def b():
    return c()
# --- src/c.py
def c():
    return 1
# --- src/d.py
from .a import a
# --- src/e.py
from . import b as module

def e():
    return module.b
";

const TWO_CANDIDATES: &str = "
# --- stores.py
class Disk:
    def persist(self): pass

class Cloud:
    def persist(self): pass
# --- user.py
def keep(store):
    store.persist()
";

fn impact(project: &Project, words: &str) -> Value {
    project.report("impact_report", &format!("impact {words}"))
}

fn impacted(report: &Value) -> Vec<&str> {
    set_of(&report["paths"], "/impacted/symbolId")
}

#[test]
fn downstream_reaches_callers_users_and_importers() {
    let project = Project::new(CHAIN);
    let report = impact(&project, "--seed b");
    for symbol in ["src/a.py#a", "src/d.py#<module>", "src/e.py#e"] {
        assert!(impacted(&report).contains(&symbol), "{symbol}");
    }
    assert!(!impacted(&report).contains(&"src/c.py#c"));
    let usages = impact(&project, "b --edge-types usage");
    assert_eq!((impacted(&usages), each(&usages["paths"], "/why/impactReason")), (vec!["src/e.py#e"], vec!["usage"]));
}

#[test]
fn upstream_reaches_callees() {
    let project = Project::new(CHAIN);
    assert_eq!(impacted(&impact(&project, "b --direction upstream")), ["src/c.py#c"]);
    assert_eq!(impacted(&impact(&project, "b --direction both --edgeTypes call")), ["src/a.py#a", "src/c.py#c"]);
}

#[test]
fn a_call_on_what_a_library_gave_back_makes_a_lower_bound() {
    let project = Project::new(
        "
# --- blog.py
from orm import Model, Queue

class Post(Model):
    def publish(self): pass
    def put(self): pass

def view():
    Post.store.fetch(pk=1).publish()
    Queue().put(1)
",
    );
    let [publish, put] = ["Post.publish", "Post.put"].map(|seed| impact(&project, seed)["summary"].clone());
    assert_eq!((&publish["unresolvedCalls"], &publish["isLowerBound"]), (&json!(1), &json!(true)));
    assert_eq!(put["isLowerBound"], false);
}

#[test]
fn an_unresolved_import_of_a_seeds_file_makes_a_lower_bound() {
    let project = Project::new(
        "
// --- package.json
{}
// --- src/lib/limits.ts
export default 3;
// --- src/lib/Button.ts
export default 4;
// --- src/page.ts
import limit from '$shared/limits';
import button from '$lib/Button';
import './Button.css';
",
    );
    assert_eq!(impact(&project, "src/lib/limits.ts")["summary"]["isLowerBound"], true);
    let button = impact(&project, "src/lib/Button.ts");
    assert!(impacted(&button).iter().any(|symbol| symbol.starts_with("src/page.ts")));
    assert_eq!(button["summary"]["isLowerBound"], false);
}

#[test]
fn an_ambiguous_edge_is_counted_when_strict_and_followed_when_loose() {
    let project = Project::new(TWO_CANDIDATES);
    let strict = impact(&project, "Disk.persist --strict");
    assert_eq!(strict["paths"], json!([]));
    assert_eq!([&strict["stats"]["droppedEdges"]["ambiguous"], &strict["summary"]["ambiguousCalls"]], [1, 1]);
    assert_eq!(strict["summary"]["isLowerBound"], true);
    let loose = impact(&project, "Disk.persist --loose --max-depth 1");
    assert_eq!(impacted(&loose), ["user.py#keep"]);
    let candidates =
        json!({"status": "ambiguous", "candidates": ["stores.py#Disk.persist", "stores.py#Cloud.persist"]});
    assert_eq!(loose["paths"][0]["hops"][0]["edge"]["resolution"], candidates);
    let listed = impact(&project, "Disk.persist --include-unresolved-candidates");
    assert_eq!(each(&listed["unresolvedCandidates"], "/excerpt"), ["store.persist()"]);
}

#[test]
fn the_report_matches_its_golden_copy() {
    let project = Project::new(CHAIN);
    let mut report = impact(&project, "b --now 2026-01-01 --direction both --explain");
    let signature = report["indexSignature"].take();
    let text = serde_json::to_string_pretty(&report).unwrap().replace(signature.as_str().unwrap(), "SIGNATURE");
    insta::assert_snapshot!("golden_report", text);
    insta::assert_snapshot!("golden_text", project.run("impact b --direction both").exits(0).stdout);
}

#[test]
fn scores_add_up_and_path_ids_survive_line_shifts() {
    let project = Project::new(CHAIN);
    let before = impact(&project, "c");
    for path in before["paths"].as_array().unwrap() {
        let terms: f64 = path["scoreBreakdown"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
        assert!((terms - path["score"].as_f64().unwrap()).abs() < 1e-9);
    }
    assert_eq!(before["paths"][0]["score"], 0.45 + 0.35 / 2.0 + 0.2);
    project.edit("src/a.py", "def a", "\n\ndef a");
    assert_eq!(each(&impact(&project, "c")["paths"], "/pathId"), each(&before["paths"], "/pathId"));
}

#[test]
fn every_cap_that_cuts_leaves_a_record() {
    let project = Project::new(CHAIN);
    assert_eq!(impact(&project, "c --max-paths-per-impacted 20")["truncation"], json!([]));
    for (flag, cap) in
        [("depth", "Depth"), ("impacted", "Impacted"), ("paths", "Paths"), ("paths-per-impacted", "PathsPerImpacted")]
    {
        let report = impact(&project, &format!("c --max-{flag} 1"));
        assert!(each(&report["truncation"], "/cap").contains(&format!("max{cap}").as_str()), "{cap}");
    }
    for cap in ["maxWorkUnits", "maxFanoutPerNode", "maxNodes", "maxEdges"] {
        project.write(".pairofcleats.json", json!({"retrieval": {"graph": {"caps": {cap: 1}}}}).to_string());
        assert!(each(&impact(&project, "c")["truncation"], "/cap").contains(&cap), "{cap}");
    }
    project.run("impact c --max-depth 9").exits(2).says("at most 8");
}

#[test]
fn every_chunk_gets_a_path_before_any_gets_a_second() {
    let project = Project::new(CHAIN);
    let all = impact(&project, "c");
    let count = impacted(&all).len();
    assert!(all["paths"].as_array().unwrap().len() > count);
    assert_eq!(impacted(&impact(&project, &format!("c --max-paths {count}"))), impacted(&all));
}

#[test]
fn seeds_are_read_as_people_type_them() {
    let project = Project::new(CHAIN);
    let symbol = impact(&project, "b");
    let uid = symbol["seed"]["chunkUid"].as_str().unwrap();
    for typed in ["b()", "src/b.py#b", "b.py::b", "src.b.b", "src/b.py:4", r"src\b.py:3:1", uid] {
        assert_eq!(impact(&project, typed)["seed"], symbol["seed"], "{typed}");
    }
    let file = impact(&project, "--seed-file src/b.py");
    assert_eq!(file["seed"]["kind"], "file");
    for typed in ["./src/b.py", r"src\b.py", "b.py", project.path("src/b.py").to_str().unwrap()] {
        assert_eq!(impact(&project, typed)["seed"], file["seed"], "{typed}");
    }
    let from_inside = Run::of(project.command("impact ./b.py --repo .. --json").current_dir(project.path("src")));
    assert_eq!(from_inside.exits(0).json()["seed"], file["seed"]);
    assert_eq!(impact(&project, "src/")["seeds"].as_array().unwrap().len(), 5);
}

#[test]
fn every_symbol_id_is_a_seed_and_a_name_needs_no_signature() {
    let project = Project::new(
        "// --- Store.java
class Store { void save() {} void save(int row) {} }
// --- lib.rs
struct Row;
impl From<(u8, u8)> for Row { fn from(pair: (u8, u8)) -> Row { Row } }
// --- a.test.js
it('reads a::b', () => {});",
    );
    project.run("index build").exits(0);
    for chunk in project.rows("chunk_meta.jsonl") {
        let run = Run::of(project.command("impact --json").arg(chunk["symbolId"].as_str().unwrap()));
        assert_eq!(run.exits(0).json()["seed"]["symbolId"], chunk["symbolId"]);
    }
    assert_eq!(impact(&project, "Row::from")["seed"]["chunkKind"], "method");
    project.run("impact Store.save").exits(2).says("ambiguous").says("Store.save()").says("Store.save(int)");
}

#[test]
fn a_bad_seed_says_what_to_give_instead() {
    let project = Project::new(TWO_CANDIDATES);
    project.write("notes.txt", "text");
    project.run("impact persist").exits(2).says("stores.py#Disk.persist").says("stores.py#Cloud.persist");
    project.run("impact kep").exits(2).says("The nearest are:\n  user.py#keep");
    project.run("impact user.py:99").exits(2).says("no line 99");
    project.run("impact notes.txt").exits(2).says("not in the index");
    assert_eq!(project.run("impact kep --json").exits(2).json()["code"], "seed-not-found");
}

#[test]
fn a_mismatch_fails_when_strict_and_warns_otherwise() {
    let project = Project::new(CHAIN);
    project.run("impact b --no-refresh").exits(3);
    project.run("impact b --index-signature other --strict").exits(3).says("the request is for index other");
    project.run("impact b --index-signature other").exits(0).says("warning");
    project.edit("src/a.py", "b()", "b() + 1");
    project.run("impact b --no-refresh --strict").exits(3).says("stale");
    let stale = project.run("impact b --no-refresh").exits(0).says("no source is shown");
    assert!(!stale.stdout.contains("+ 1"));
}

#[test]
fn a_damaged_graph_is_never_an_answer() {
    let project = Project::new(CHAIN);
    project.run("index build").exits(0);
    let path = project.build_dir().join("graph.bin");
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[200] ^= 1;
    std::fs::write(path, bytes).unwrap();
    project.run("impact b --no-refresh --loose").exits(3).says("index build");
}

#[test]
fn a_caller_of_a_base_method_depends_on_its_overrides() {
    let project = Project::new(
        "// --- shapes.ts
        export class Shape { area() { return 0 } }
        export class Square extends Shape { area() { return 1 } }
        export function total(shape: Shape) { return shape.area() }",
    );
    assert_eq!(impacted(&impact(&project, "Square.area --edge-types call")), ["shapes.ts#total"]);
    assert_eq!(impacted(&impact(&project, "Square --edge-types call")), ["shapes.ts#total"]);
}

#[test]
fn risk_flows_are_dataflow_edges_and_are_listed() {
    let project = Project::new(
        r#"# --- .pairofcleats.json
{"indexing": {"riskRules": {"rules": {
  "sources": [{"id": "app.read", "call": "vendor.read"}],
  "sinks": [{"id": "app.run", "call": "vendor.run", "args": [0], "category": "command-injection"}]
}}}}
# --- app.py
import vendor

def handle():
    execute(vendor.read())

def execute(command):
    vendor.run(command)

def apart():
    pass"#,
    );
    let report = impact(&project, "handle --edge-types dataflow");
    assert_eq!(
        (impacted(&report), each(&report["paths"], "/why/impactReason")),
        (vec!["app.py#execute"], vec!["dataflow"])
    );
    assert_eq!(report["paths"][0]["hops"][0]["edge"]["line"], 4);
    assert_eq!(each(&report["summary"]["risk"], "/category"), ["command-injection"]);
    assert_eq!(impact(&project, "apart --edge-types call")["summary"]["risk"], json!([]));
    assert!(
        project.run("impact handle --format md").stdout.contains("| `command-injection` | `app.py:4` | `app.py:7` |")
    );
    assert!(each(&project.json("context-pack handle")["parts"], "/role").contains(&"flow"));
    assert!(project.run("index export edges").stdout.contains(r#""type":"dataflow","fromId":"app.py#execute""#));
}

#[test]
fn exports_give_every_call_edge_and_import() {
    let project = Project::new(CHAIN);
    let rows = |kind: &str| -> Value {
        let text = project.run(&format!("index export {kind}")).exits(0).stdout;
        let rows = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.inspect(|row| assert_fits(&format!("export_{kind}"), row)).collect()
    };
    assert_eq!(each(&rows("calls"), "/targets/0/symbolId"), ["src/b.py#b", "src/c.py#c"]);
    assert_eq!(set_of(&rows("edges"), "/type"), ["call", "export", "import", "usage"]);
    assert_eq!(set_of(&rows("imports"), "/specifier"), [".", ".a", ".b", ".c"]);
}
