//! `find unused`. In each project, the unused names are those with `dead` in them.

use crate::support::{Project, each};

#[track_caller]
fn assert_unused(files: &str, flags: &str, expected: &[&str]) {
    let report = Project::new(files).report("find", &format!("find unused {flags}"));
    assert_eq!(each(&report["results"], "/symbolId"), expected);
}

const PYTHON: &str = "
# --- app/web.py
from flask import Flask
from outside import View, receiver
from app import plugins
from app.tools import Maths, Mixin, Visitor, Plugin

app = Flask(__name__)

@app.get('/a')
def page():
    return Visitor().visit('name'), Plugin.__subclasses__()

MIDDLEWARE = ['app.tools.Middleware']
app.configure(MIDDLEWARE, Maths.twice(), '$$%s')

@receiver('saved')
def on_save(): pass

class Page(Mixin, View):
    def dispatch(self): pass

def dead_caller():
    dead_callee()

# dead_callee is only named in a comment.
def dead_callee(): pass
# --- app/tools.py
class Mixin:
    def get_queryset(self): pass

class Visitor:
    def __init__(self): pass
    def visit(self, kind):
        return getattr(self, f'visit_{kind}')
    def visit_name(self): pass

class Maths:
    @staticmethod
    def twice(): pass
    @staticmethod
    def dead_method(): pass

class Middleware:
    def process_view(self): pass

class Plugin: pass
class Zip(Plugin): pass

def named_in_config(): pass
def only_tested(): pass
# --- app/plugins.py
def searched_for(): pass
# --- app/dead_file.py
def anything(): pass
# --- deploy.yaml
hook: named_in_config
# --- README.md
dead_caller
# --- tests/test_tools.py
from app.tools import only_tested
def test_it(): only_tested()
";

#[test]
fn what_a_decorator_a_base_a_name_or_a_test_uses_is_not_unused() {
    let expected = [
        "app/dead_file.py#<module>",
        "app/tools.py#Maths.dead_method",
        "app/web.py#dead_caller",
        "app/web.py#dead_callee",
    ];
    assert_unused(PYTHON, "", &expected);
    assert_unused(PYTHON, "app/tools.py", &expected[1..2]);
}

#[test]
fn a_librarys_public_api_is_used() {
    let files = "
# --- pyproject.toml
[project]
name = 'kit'
# --- kit/__init__.py
def offered(): pass
def _dead(): pass
";
    assert_unused(files, "", &["kit/__init__.py#_dead"]);
    assert_unused(files, "--public-api ignore", &["kit/__init__.py#offered", "kit/__init__.py#_dead"]);
}

const TYPESCRIPT: &str = r#"
// --- package.json
{ "private": true }
// --- src/main.ts
import { used } from './lib'
import { listen } from 'outside'
const deadBinding = listen(() => used())
import('./lazy')
declare module 'outside' {
  interface Options { extra: string }
}
// --- src/lib/index.ts
export { used, deadPassedOn } from './parts'
// --- src/lib/parts.ts
export function used() { return deadExport() }
export function deadExport() { return 1 }
export function deadPassedOn() {}
// --- src/lazy.ts
export default function Lazy() {}
// --- pages/home.vue
<template><user-card /></template>
// --- components/UserCard.vue
<template><p /></template>
// --- components/DeadCard.vue
<template><p /></template>
"#;

#[test]
fn exports_components_and_files_that_are_loaded_by_place() {
    let expected = [
        "components/DeadCard.vue#<module>",
        "src/lib/parts.ts#deadExport",
        "src/lib/parts.ts#deadPassedOn",
        "src/main.ts#deadBinding",
    ];
    assert_unused(TYPESCRIPT, "", &expected);
}

const COMPILED: &str = r#"
// --- go.mod
module example.com/shop
// --- main.go
package main
import ("net/http"; "example.com/outside")
type user struct{}
func (user) AskedByOutside() {}
func (u user) Name() {}
type store struct{}
func (store) Load() {}
func (store) String() string { return "" }
func (store) DeadSave() {}
func main() {
	u := user{}
	u.Name()
	outside.Begin(u)
	store{}.Load()
	http.HandleFunc("/a", func(w http.ResponseWriter, r *http.Request) {})
}
// --- client/client.go
package client
func ForImporters() {}
// --- App.java
import outside.*;
class App {
    public static void main(String[] words) { new Task(); new Row(); }
    private static void deadHelper() {}
}
class Task implements Runnable { public void run() {} }
class Row { public int getId() { return 1; } }
@Component class Bean { @Scheduled void tick() {} }
class DeadClass { void inside() {} }
// --- src/main.rs
struct Id;
impl Drop for Id { fn drop(&mut self) {} }
fn main() { let _id = Id; }
#[inline]
fn dead() {}
#[test]
fn works() {}
"#;

#[test]
fn what_an_outside_interface_an_annotation_or_a_serializer_uses_is_not_unused() {
    assert_unused(
        COMPILED,
        "",
        &["App.java#App.deadHelper", "App.java#DeadClass", "main.go#store.DeadSave", "src/main.rs#dead"],
    );
}

#[test]
fn a_constant_that_gives_a_used_one_its_value_is_used() {
    let files = "// --- main.go
package main

const (
    none = 1 << iota
    low
    _
    high
    deadLast
)

const (
    deadName = 1
    name = 2
)

func main() { println(high, name) }";
    assert_unused(files, "", &["main.go#deadLast", "main.go#deadName"]);
}
