//! A file past a limit costs that file only. `tools/faults` runs the same cases under caps on time and memory.

use crate::samples::{FLOWS, SINKS};
use crate::support::{Project, Run};

/// Builds, and expects each file to be skipped for a reason that holds its text.
#[track_caller]
fn assert_skips(project: &Project, reasons: &[(&str, &str)]) {
    assert_eq!(project.sinks(), SINKS);
    let skipped = project.json("index status")["skippedFiles"].clone();
    for (file, reason) in reasons {
        assert!(skipped[file].as_str().is_some_and(|given| given.contains(reason)), "{file} in {skipped}");
    }
    assert_eq!(skipped.as_object().unwrap().len(), reasons.len(), "{skipped}");
    project.run("index validate").exits(0);
}

#[test]
fn absurd_nesting_is_skipped() {
    let project = Project::new(FLOWS);
    let deep = format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let files = [
        ("deep.py", format!("x = {deep}")),
        ("deep.js", format!("x = {deep}")),
        ("deep.ts", format!("x = {deep}")),
        ("deep.go", format!("package p\nvar x = {deep}\n")),
        ("Deep.java", format!("class Deep {{ int x = {deep}; }}")),
        ("deep.rs", format!("const X: u8 = {deep};")),
        ("generic.ts", "f<(a = ".repeat(40)),
    ];
    files.iter().for_each(|(file, text)| project.write(file, text));
    assert_skips(&project, &files.map(|(file, _)| (file, "nest")));
}

#[test]
fn a_very_long_sum_costs_at_most_its_file() {
    let project = Project::new(FLOWS);
    ["sum.py", "sum.js"].iter().for_each(|file| project.write(file, format!("y = (a{})\n", " +\n a".repeat(100_000))));
    assert_eq!(project.sinks(), SINKS);
}

#[cfg(unix)]
#[test]
fn what_is_not_source_text_is_skipped_unread() {
    let project = Project::new(FLOWS);
    std::fs::File::create(project.path("huge.py")).unwrap().set_len(1 << 30).unwrap();
    project.write("binary.py", (0..=255).cycle().take(4096).collect::<Vec<u8>>());
    Run::of(&mut project.shell("mkfifo pipe.py script && ln -s loop.py loop.py && ln -s . again")).exits(0);
    let reasons = [
        ("huge.py", "maxFileBytes"),
        ("binary.py", "binary"),
        ("pipe.py", "not a regular file"),
        ("loop.py", "symlink"),
    ];
    assert_skips(&project, &reasons);
}

#[test]
fn cycles_of_inheritance_imports_and_manifests_end() {
    let cycles = r#"
# --- a.py
from b import *
class A(B):
    def f(self): self.g(); super().f()
class Own(Own): pass
A().f(); Own().f(); nowhere()
# --- b.py
from a import *
class B(A): pass
// --- a.ts
import { B } from "./b";
export * from "./b";
export { again } from "./b";
export class A extends B { f() { this.g(); super.f(); } }
interface I extends J {} interface J extends I {} type T = U; type U = T;
export function use(i: I, t: T) { new A().f(); i.f(); t.f(); }
// --- b.ts
import { A, nowhere } from "./a";
export * from "./a";
export { again } from "./a";
export class B extends A {}
nowhere();
// --- tsconfig.json
{ "extends": "./tsconfig.base.json" }
// --- tsconfig.base.json
{ "extends": "./tsconfig.json" }
"#;
    assert_skips(&Project::new(&[FLOWS, cycles].concat()), &[]);
}

#[test]
fn the_linkers_bounds_leave_a_record() {
    let kinds: String = (0..20).map(|n| format!("def f{n}(it): pass\ndef g{n}(): take(f{n})\n")).collect();
    let heirs: String = (0..1024).map(|n| format!("class C{}(C{n}): pass\n", n + 1)).collect();
    let project = Project::new(FLOWS);
    project.write("heirs.py", format!("class C0: pass\n{heirs}"));
    project
        .write("walk.py", "import far\ndef walk(node):\n    walk(node.left)\n    walk(node.right)\nwalk(far.root)\n");
    project.write("kinds.py", format!("def take(thing):\n    thing(thing)\n{kinds}"));
    project.run("risk list").exits(0);
    let state: serde_json::Value = serde_json::from_slice(&project.artifacts()["index_state.json"]).unwrap();
    let record = |cap, limit| serde_json::json!({ "scope": "link", "cap": cap, "limit": limit, "omitted": 1 });
    assert_eq!(
        state["truncation"],
        serde_json::json!([record("outsideNames", 12), record("folds", 4), record("ancestors", 1024)])
    );
    project.run("index validate").exits(0);
}
