//! Fields, constants and enum members as seeds.

use crate::support::{Project, each, set_of};

const APP: &str = r#"
# --- conf.py
import json
from dataclasses import asdict, dataclass

@dataclass
class Settings:
    token_time: int = 48
    host: str = "x"

    def dump(self):
        return asdict(self)

    def address(self):
        return self.host

def expiry(s: Settings):
    return s.token_time

def host_of(s: Settings):
    return s.host

def make():
    return Settings(1, "a")

def vague(thing):
    return thing.token_time

class Base:
    def render(self):
        return self.template

class Page(Base):
    template = "a"
    def __init__(self):
        self.count = 0
    def bump(self):
        self.count += 1
// --- Order.java
class Order {
    static final int LIMIT = 5;
    private int total;
    private String note;
    int total() { return total; }
    String note() { return note; }
    boolean isLarge() { return total() > LIMIT; }
    enum State { OPEN,
        SHUT }
    static int rank(State state) { switch (state) { case SHUT: return 1; default: return 0; } }
    static State first() { return State.OPEN; }
}
class Rush extends Order { void x(Order o) { o.total = Order.LIMIT; } }
// --- user.go
package main

import "encoding/json"

type User struct {
	Name string `json:"name"`
	Age  int
}

type Admin struct{ User }

const (
	Low = iota
	Mid
	High
	deadLast
)

func (u *User) Greet() string { return u.Name }
func (u *User) Old() bool { return u.Age > High }
func Encode(u User) { json.Marshal(u) }
func Title(a Admin) string { return a.Name }
func New() User { return User{"a", 1} }
func main() { u := New(); u.Greet(); u.Old(); Encode(u); Title(Admin{}) }
// --- lib.rs
pub struct Point {
    pub x: i32,
    pub y: i32,
}
pub enum Shape {
    Dot,
    Line(i32),
}
impl Point {
    pub const MAX: i32 = 3;
    pub fn x(&self) -> i32 { self.x }
    pub fn height(&self) -> i32 { self.y }
}
pub fn call(p: &Point) -> i32 { p.x() + Point::MAX }
pub fn dot() { let _ = Shape::Dot; }
pub fn len(s: Shape) -> i32 { match s { Shape::Line(n) => n, _ => 0 } }
// --- cart.ts
export interface Item {
  price: number;
  label: string;
}
export type Opt = {
  tax: number;
};
export enum Size {
  Small,
  Large,
}
export class Cart {
  items: Item[] = [];
  constructor(private owner: string) { this.seen = 0; }
  /** Adds up every line of the basket. */
  total({ tax }: Opt) { return this.items.map((it) => it.price * tax); }
  who() { return this.owner + this.seen; }
}
export function label(it: Item) { return it.label + "out of stock"; }
export function big() { return Size.Large; }
export function small() { return Size.Small + process.env.SHOP_URL; }
"#;

/// The symbols one step from the seeds, without their files.
fn dependents(project: &Project, seeds: &str) -> String {
    let report = project.report("impact_report", &format!("impact {seeds} --max-depth 1"));
    let symbols = set_of(&report["paths"], "/impacted/symbolId").into_iter();
    Vec::from_iter(symbols.map(|id| id.split_once('#').unwrap().1)).join(" ")
}

#[test]
fn a_field_reaches_its_readers_and_writers_and_what_needs_every_field() {
    let project = Project::new(APP);
    for (field, expected) in [
        ("token_time", "Settings.dump expiry make"),
        ("Page.template", "Base.render"),
        ("Page.count", "Page.__init__ Page.bump"),
        ("Order.LIMIT", "Order.isLarge Rush Rush.x"),
        ("Order.note~2", "Order.note Rush"),
        ("State.SHUT", "Order.State Order.first Order.rank"),
        ("User.Name", "Admin Encode New Title User.Greet main"),
        ("Point.y", "Point.height"),
        ("Point.MAX", "call"),
        ("Shape.Line", "len"),
        ("Item.price", "Cart Cart.total.<map>"),
        ("Opt.tax", "Cart.total"),
        ("Size.Large", "big"),
        ("Cart.owner", "Cart.constructor Cart.who"),
        ("Cart.seen", "Cart.constructor Cart.who"),
    ] {
        assert_eq!(dependents(&project, field), expected, "{field}");
    }
    project.run("index validate").exits(0);
}

#[test]
fn a_read_of_an_unknown_object_makes_the_answer_a_lower_bound() {
    let project = Project::new(APP);
    let text = project.run("impact token_time").exits(0).stdout;
    assert!(text.contains("at least") && text.contains("1 use of the same name"), "{text}");
    let report = project.json("impact token_time --include-unresolved-candidates");
    assert_eq!(each(&report["unresolvedCandidates"], "/kind"), ["read"]);
    for certain in ["Settings", "Settings.host", "Page.template"] {
        assert_eq!(project.json(&format!("impact {certain}"))["summary"]["isLowerBound"], false, "{certain}");
    }
}

#[test]
fn a_name_means_a_field_only_if_nothing_else_has_it() {
    let project = Project::new(APP);
    let seed = |typed: &str| project.json(&format!("impact {typed}"))["seed"]["symbolId"].clone();
    assert_eq!(seed("label"), "cart.ts#label");
    assert_eq!(seed("Item.label"), "cart.ts#Item.label");
    assert_eq!(seed("Point.x"), "lib.rs#Point.x");
    assert_eq!(seed("lib.rs:2"), "lib.rs#Point.x~2");
    assert_eq!(each(&project.json("find callers Item.label")["results"], "/symbolId"), ["cart.ts#label"]);
    let fields_in = |seed: &str| {
        let outline = project.json(&format!("find outline {seed}"));
        each(&outline["results"], "/chunkKind").into_iter().filter(|&kind| kind == "field").count()
    };
    assert_eq!((fields_in("Settings"), fields_in("conf.py")), (2, 0));
}

#[test]
fn a_change_to_one_field_seeds_only_that_field() {
    let project = Project::new(APP).committed();
    let (first, second) = ("    token_time: int = 48\n", "    host: str = \"x\"\n");
    for (file, from, to, expected) in [
        ("conf.py", "= 48", "= 49", "modified conf.py#Settings.token_time"),
        ("conf.py", first, "", "removed conf.py#Settings.token_time"),
        ("conf.py", &format!("{first}{second}"), &format!("{second}{first}"), "modified conf.py#Settings.token_time"),
        ("conf.py", "@dataclass", "@dataclass(frozen=True)", "modified conf.py#Settings"),
        ("lib.rs", "    pub y", "    pub z: i32,\n    pub y", "added lib.rs#Point.z"),
        ("user.go", "\"name\"", "\"title\"", "modified user.go#User.Name"),
        ("cart.ts", "  Large,", "  Large,\n  Huge,", "added cart.ts#Size.Huge"),
        ("Order.java", "= 5", "= 6", "modified Order.java#Order.LIMIT"),
    ] {
        project.edit(file, from, to);
        let symbols = &project.report("impact_report", "impact --since main")["changes"]["symbols"];
        assert_eq!(
            format!("{} {}", each(symbols, "/change").join(" "), each(symbols, "/symbolId").join(" ")),
            expected
        );
        project.git("checkout -q .");
    }
    project.edit("conf.py", first, "");
    assert_eq!(dependents(&project, "--since main"), "Settings Settings.dump expiry make vague");
}

#[test]
fn a_field_that_only_a_framework_reads_reaches_the_routes_and_their_tests() {
    let project = Project::new(
        "# --- app/views.py
from django.views import View

class Orders(View):
    login_url = '/in'

    def get(self, request):
        return 1
# --- app/urls.py
from django.urls import path
from .views import Orders

urlpatterns = [path('orders/', Orders.as_view())]
# --- tests/test_pages.py
def test_list(client):
    client.get('/orders/')",
    );
    assert_eq!(each(&project.json("impact login_url")["entryPoints"], "/path"), ["/orders/"]);
    assert_eq!(each(&project.json("suggest-tests login_url")["tests"], "/file"), ["tests/test_pages.py"]);
}

#[test]
fn a_change_to_an_enum_seeds_the_members_that_it_renumbers() {
    let project = Project::new(
        "// --- a.ts
export enum Level {
  Low,
  Mid,
  High,
  Top = 99,
}
# --- b.py
from enum import IntEnum, auto
class Level(IntEnum):
    Low = auto()
    Mid = auto()
    Top = 99
// --- lib.rs
pub enum Level {
    Low = 1,
    Mid(u8),
    High,
}
// --- Level.java
enum Level {
    Low(1),
    Mid(2);
    final int code;
    Level(int code) { this.code = code; }
}",
    )
    .committed();
    for (file, from, to, expected) in [
        ("a.ts", "  Low,", "  None,\n  Low,", "High Low Mid None"),
        ("a.ts", "Low,", "Low = 10,", "High Low Mid"),
        ("a.ts", "  Mid,\n", "", "High Mid"),
        ("a.ts", "  Low,\n  Mid,", "  Mid,\n  Low,", "Low Mid"),
        ("a.ts", "99", "98", "Top"),
        ("b.py", "    Low", "    Zero = auto()\n    Low", "Low Mid Zero"),
        ("lib.rs", "= 1", "= 2", "High Low Mid"),
        ("Level.java", "    Low", "    None(0),\n    Low", "Low Mid None"),
    ] {
        project.edit(file, from, to);
        let report = project.json("impact --since main");
        let symbols = set_of(&report["changes"]["symbols"], "/symbolId").into_iter();
        assert_eq!(Vec::from_iter(symbols.map(|id| id.rsplit('.').next().unwrap())).join(" "), expected, "{to}");
        project.git("checkout -q .");
    }
}

#[test]
fn a_property_reaches_the_callers_that_pass_something_of_its_shape() {
    let project = Project::new(
        "// --- m.ts
export interface Opts {
  id: number;
  size?: number;
}
export function take(o: Opts, extra?: object) { return o.id }
export function preset(o: Opts = { id: 1 }) { return o.id }
// --- u.ts
import { take, Opts } from './m';
const shared = { id: 2 };
export function literal() { return take({ id: 1 }) }
export function named() { return take(shared) }
export function passesOn(o: Opts) { return take(o, { id: 1 }) }",
    );
    assert_eq!(dependents(&project, "Opts.size"), "preset literal named");
}

#[test]
fn a_field_reaches_what_uses_an_instance_whole_inside_a_literal_or_a_string() {
    let project = Project::new(
        r#"
# --- a.py
import json
from dataclasses import dataclass

@dataclass
class Bill:
    total: int = 0

def nested(o: Bill): json.dumps({"all": [o]})
def filled(o: Bill):
    data = {}
    data["o"] = o
    json.dumps(data)
def returned(o: Bill): return {"o": o}
def shown(o: Bill): return f"{o}"
def percent(o: Bill): return "%s %s" % (o, 1)
def equal(a: Bill, b: Bill): return a == b
def absent(o: Bill): return o is None
def same(o: Bill): return o
// --- b.go
package b
import "github.com/gin-gonic/gin"
type Order struct {
	Total int
}
func Show(c *gin.Context, o Order) { c.JSON(200, gin.H{"order": o}) }
// --- lib.rs
pub struct Row {
    pub total: u32,
}
pub fn as_json(o: &Row) -> Value { serde_json::json!({"o": o}) }
pub fn debug(o: &Row) -> String { format!("{o:?}") }
pub fn print(o: &Row) { println!("{o:?}"); }
// --- c.tsx
import { Ext } from 'ext';
interface User {
  name: string;
}
export function Card(u: User) { return <Ext user={u} /> }
"#,
    );
    for (field, expected) in [
        ("Bill.total", "equal filled nested percent returned shown"),
        ("Order.Total", "Show"),
        ("Row.total", "as_json debug print"),
        ("User.name", "Card"),
    ] {
        assert_eq!(dependents(&project, field), expected, "{field}");
    }
}
