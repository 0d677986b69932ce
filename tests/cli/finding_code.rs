//! `find`, but for `find unused`.

use serde_json::{Value, json};

use crate::support::{Project, each};

const STORES: &str = "
# --- app/stores.py
import os

class Store:
    def save(self, row):
        raise NotImplementedError

class Disk(Store):
    def save(self, row):
        def quoted():
            return clean(row)
        os.system(quoted())

class Cached(Disk):
    def save(self, row):
        pass

def clean(row):
    return clean(row[1:]) if row else row
# --- app/orders.py
from app.stores import Store, clean

def create(store: Store):
    store.save(1)
    store.save(2)

def left(): clean(1)
def right(): clean(2)
def both():
    left()
    right()

CLEANERS = [clean]
# --- tests/test_orders.py
from app.stores import clean

def test_clean():
    clean(3)
";

const OTHERS: &str = "
// --- go.mod
module example.com/shop
// --- saver.go
package shop
type Saver interface { Save() }
type Disk struct{}
func (Disk) Save() {}
// --- Saver.java
interface Keeper { void keep(); }
interface Marker {}
class Vault implements Keeper, Marker { public void keep() {} }
// --- src/lib.rs
pub trait Sink { fn put(&self); }
pub struct Pipe;
impl Sink for Pipe { fn put(&self) {} }
// --- shapes.ts
export interface Shape { area(): number }
export class Square implements Shape { area() { return 1 } }
";

fn find(project: &Project, words: &str) -> Value {
    project.report("find", &format!("find {words}"))
}

fn names(report: &Value) -> Vec<&str> {
    each(&report["results"], "/symbolId").into_iter().map(|id| id.split_once('#').unwrap().1).collect()
}

#[test]
fn callers_come_once_each_with_their_sites_and_tests_come_last() {
    let project = Project::new(STORES);
    let report = find(&project, "callers clean");
    assert_eq!(names(&report), ["left", "right", "Disk.save.quoted", "clean", "CLEANERS", "test_clean"]);
    assert_eq!(report["results"][4]["relation"], "use");
    let through_base = &find(&project, "callers Cached.save")["results"][0];
    assert_eq!((&through_base["relation"], &through_base["sites"][1]["line"]), (&json!("dispatch"), &json!(5)));
}

#[test]
fn callees_include_those_of_nested_functions_and_count_the_rest() {
    let report = find(&Project::new(STORES), "callees Disk.save");
    assert_eq!(names(&report), ["clean"]);
    assert_eq!(report["notes"], json!(["Calls not listed: 1 of outside code, 0 unresolved."]));
}

#[test]
fn pages_join_up_to_the_whole_list() {
    let project = Project::new(STORES);
    let [whole, first, last, beyond] =
        ["", "--limit 4", "--offset 4", "--offset 9"].map(|flags| find(&project, &format!("callers clean {flags}")));
    assert_eq!([names(&first), names(&last)].concat(), names(&whole));
    assert_eq!([&first["nextOffset"], &last["nextOffset"], &beyond["total"]], [&json!(4), &json!(null), &json!(6)]);
    assert!(project.run("find callers clean --limit 4").stdout.contains("The next offset is 4."));
    project.run("find callers nothing").exits(2);
}

#[test]
fn implementations_are_found_in_every_language() {
    let project = Project::new(&[STORES, OTHERS].concat());
    for (seed, expected) in [
        ("Store", &["Disk", "Cached"][..]),
        ("Store.save", &["Disk.save", "Cached.save"]),
        ("saver.go#Saver", &["Disk"]),
        ("Keeper.keep", &["Vault.keep"]),
        ("Marker", &["Vault"]),
        ("Sink", &["Pipe"]),
        ("Shape", &["Square"]),
    ] {
        assert_eq!(names(&find(&project, &format!("implementations {seed}"))), expected, "{seed}");
    }
}

#[test]
fn an_outline_leaves_out_the_inside_of_functions() {
    let project = Project::new(STORES);
    let report = find(&project, "outline app/stores.py");
    assert_eq!(names(&report), ["Store", "Store.save", "Disk", "Disk.save", "Cached", "Cached.save", "clean"]);
    assert_eq!(
        (&report["results"][1]["depth"], &report["results"][1]["excerpt"]),
        (&json!(1), &json!("def save(self, row):"))
    );
    assert_eq!(names(&find(&project, "outline Disk.save")), ["Disk.save", "Disk.save.quoted"]);
}

#[test]
fn a_path_gives_every_shortest_chain_and_follows_calls_one_way() {
    let project = Project::new(STORES);
    let report = find(&project, "path both clean");
    let middles = each(&report["results"], "/hops/0/to/symbolId");
    assert_eq!(middles, ["app/orders.py#left", "app/orders.py#right"]);
    assert_eq!(find(&project, "path both clean --offset 1")["results"][0], report["results"][1]);
    assert_eq!(find(&project, "path create clean")["results"][0]["hops"].as_array().unwrap().len(), 3);
    assert_eq!(find(&project, "path clean clean")["total"], 1);
    assert_eq!(find(&project, "path clean both")["total"], 0);
}
