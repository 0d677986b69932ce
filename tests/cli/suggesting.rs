//! `suggest-tests`.

use serde_json::{Value, json};

use crate::support::{Project, each, set_of};

const LIBRARY: &str = "
# --- lib/__init__.py
# --- lib/core.py
def parse(text): return text
def unused(): pass

class Handler:
    def handle(self): pass

class Upload(Handler):
    def handle(self): parse('')

def dispatch(handler: Handler):
    handler.handle()
# --- tests/test_parse.py
from lib.core import parse

def test_direct(): parse('a')
def test_other(): pass
# --- tests/test_upload.py
from lib.core import Upload, dispatch

def test_upload(): dispatch(Upload())
# --- tests/test_base.py
from lib.core import Handler, dispatch

def test_base(): dispatch(Handler())
# --- tests/test_alone.py
def test_alone(): pass
";

fn suggest(project: &Project, words: &str) -> Value {
    project.report("suggest_tests", &format!("suggest-tests {words}"))
}

/// `file::case` for each case, and `file` for each whole file.
fn selected(project: &Project, words: &str) -> Vec<String> {
    let mut found = Vec::new();
    for test in suggest(project, words)["tests"].as_array().unwrap() {
        let file = test["file"].as_str().unwrap().rsplit('/').next().unwrap();
        if test["wholeFile"] == true {
            found.push(file.to_owned());
        } else {
            found.extend(each(&test["cases"], "/name").iter().map(|case| format!("{file}::{case}")));
        }
    }
    found
}

#[test]
fn calls_rank_first_and_dispatch_counts_only_for_the_users_of_a_class() {
    let project = Project::new(LIBRARY);
    assert_eq!(selected(&project, "parse"), ["test_parse.py::test_direct", "test_upload.py::test_upload"]);
    let report = suggest(&project, "parse");
    assert_eq!((&report["runAll"], &report["totalFiles"]), (&json!(false), &json!(4)));
    let path = ["lib/core.py#Upload.handle", "lib/core.py#dispatch", "tests/test_upload.py#test_upload"];
    assert_eq!(each(&report["tests"][1]["path"], "/to/symbolId"), path);
    insta::assert_snapshot!("suggested_tests", project.run("suggest-tests parse").exits(0).stdout);
}

#[test]
fn a_file_that_is_named_after_the_seed_goes_before_its_equals() {
    let project = Project::new(LIBRARY);
    project.write("tests/test_any.py", "from lib.core import parse\ndef test_a(): parse(1)\ndef test_b(): parse(2)");
    assert_eq!(each(&suggest(&project, "parse")["tests"], "/file")[..2], ["tests/test_parse.py", "tests/test_any.py"]);
}

#[test]
fn safe_adds_whatever_imports_the_change() {
    let project = Project::new(LIBRARY);
    assert_eq!(selected(&project, "unused"), [""; 0]);
    assert_eq!(selected(&project, "parse --safe"), ["test_parse.py", "test_upload.py", "test_base.py"]);
    assert_eq!(selected(&project, "lib/__init__.py --safe").len(), 3);
}

#[test]
fn fixtures_reach_the_tests_that_ask_for_them() {
    let project = Project::new(
        "# --- db.py
def connect(): pass
def seed(): pass
def reset(): pass
def configure(): pass
# --- tests/a/conftest.py
import pytest, db

@pytest.fixture(name='session')
def make_session(): return db.connect()

@pytest.fixture
def user(session): return db.seed()

@pytest.fixture(autouse=True)
def clean(): db.reset()

def pytest_configure(): db.configure()
# --- tests/a/test_users.py
import pytest

def test_user(user): pass

@pytest.mark.usefixtures('session')
def test_marked(): pass

def test_plain(): pass
# --- tests/b/test_elsewhere.py
def test_elsewhere(user): pass",
    );
    assert_eq!(selected(&project, "db.connect"), ["test_users.py::test_marked", "test_users.py::test_user"]);
    assert_eq!(selected(&project, "db.seed"), ["test_users.py::test_user"]);
    assert_eq!(selected(&project, "db.reset"), ["test_users.py"]);
    assert_eq!(selected(&project, "db.configure"), ["test_users.py"]);
}

#[test]
fn unittest_hooks_and_inherited_cases_affect_their_classes() {
    let project = Project::new(
        "# --- db.py
def connect(): pass
def query(): pass
# --- tests/mixins.py
import db

class Queries:
    def test_query(self): db.query()
# --- tests/test_db.py
import unittest, db
from .mixins import Queries

class WithSetUpTest(unittest.TestCase):
    def setUp(self): db.connect()
    def test_one(self): pass

class InheritingTest(Queries, unittest.TestCase):
    pass",
    );
    assert_eq!(selected(&project, "connect"), ["test_db.py::WithSetUpTest"]);
    assert_eq!(selected(&project, "query"), ["test_db.py::InheritingTest"]);
    assert_eq!(each(&suggest(&project, "query")["commands"], "/runner"), ["unittest"]);
    project.write("pytest.ini", "");
    assert_eq!(each(&suggest(&project, "query")["commands"], "/runner"), ["pytest"]);
}

#[test]
fn a_string_in_a_test_may_name_a_module_or_a_class() {
    let project = Project::new(
        "# --- web/__init__.py
# --- web/urls.py
def home(): pass
class Guard: pass
routes = [home]
# --- tests/test_web.py
def test_routes(settings): settings.routes = 'web.urls'
def test_guard(settings): settings.guards = [\"web.urls.Guard\"]",
    );
    assert_eq!(selected(&project, "home"), ["test_web.py::test_routes"]);
    assert_eq!(selected(&project, "Guard"), ["test_web.py::test_guard"]);
}

#[test]
fn javascript_cases_go_by_their_titles_and_hooks_affect_their_blocks() {
    let project = Project::new(
        "// --- math.js
export function add() {}
export function reset() {}
// --- math.test.js
import { add, reset } from './math.js'
describe('math', () => {
  describe('inner', () => {
    beforeEach(() => reset())
    it('waits', () => {})
  })
  it('adds', () => add())
  it.only('adds again', () => [1].map(() => add()))
  test.each([1])('adds each', () => add())
  it('idles', () => {})
})",
    );
    let cases = ["adds", "adds each", "adds again"].map(|title| format!("math.test.js::math > {title}"));
    assert_eq!(selected(&project, "add"), cases);
    assert_eq!(selected(&project, "reset"), ["math.test.js::math > inner"]);
    for (package, runner) in [("left-pad", "node"), ("jest", "jest"), ("vitest", "vitest"), ("mocha", "mocha")] {
        project.write("package.json", json!({"devDependencies": {package: "1"}}).to_string());
        assert_eq!(each(&suggest(&project, "add")["commands"], "/runner"), [runner]);
    }
    assert_eq!(
        project.run("suggest-tests add --args --runner jest").exits(0).stdout,
        "--runTestsByPath\nmath.test.js\n"
    );
}

#[test]
fn go_tests_run_by_package_and_methods_may_stand_away_from_their_type() {
    let project = Project::new(
        r#"// --- go.mod
module example.com/app
// --- db/db.go
package db
type Row struct{}
func Open() {}
func quote() string { return "" }
// --- db/text.go
package db
func (r Row) String() string { return quote() }
// --- db/main_test.go
package db
import "testing"
func TestMain(m *testing.M) { Open() }
// --- db/row_test.go
package db
import ("fmt"; "testing")
func TestRow(t *testing.T) { t.Run("prints", func(t *testing.T) { fmt.Sprint(Row{}) }) }
func TestOther(t *testing.T) {}"#,
    );
    assert_eq!(selected(&project, "quote"), ["row_test.go::TestRow"]);
    assert!(selected(&project, "Open").contains(&"row_test.go".to_owned()));
    assert_eq!(project.run("suggest-tests Open --args").exits(0).stdout, "./db\n");
}

#[test]
fn junit_cases_go_by_their_annotations() {
    let project = Project::new(
        "// --- src/main/java/app/Pool.java
package app;
public class Pool { public static void open() {} }
// --- src/main/java/app/Text.java
package app;
public class Text { public static void quote() {} }
// --- src/test/java/app/DbTest.java
package app;
import org.junit.jupiter.api.*;
class DbTest {
    @BeforeEach
    void connect() { Pool.open(); }
    @Test
    void quotes() { Text.quote(); }
    @org.junit.jupiter.params.ParameterizedTest void idles() {}
}",
    );
    assert_eq!(selected(&project, "Text"), ["DbTest.java::DbTest.quotes"]);
    assert_eq!(selected(&project, "Pool"), ["DbTest.java::DbTest"]);
    assert!(project.run("suggest-tests Pool --args").exits(0).stdout.starts_with("-Dtest=DbTest\n"));
}

#[test]
fn a_java_test_that_reaches_its_class_through_a_container_goes_by_its_name() {
    let project = Project::new(
        "// --- src/main/java/Orders.java
@RestController class Orders { @GetMapping(\"/orders\") String list() { return Text.quote(); } }
// --- src/main/java/Text.java
class Text { static String quote() { return null; } }
// --- src/test/java/OrdersTest.java
class OrdersTest { @Test void lists() { mvc.perform(get(\"/orders\")); } }
// --- src/test/java/BackOrdersTest.java
class BackOrdersTest { @Test void idles() {} }",
    );
    assert_eq!(selected(&project, "quote"), ["OrdersTest.java"]);
}

#[test]
fn rust_cases_go_by_their_attributes_in_any_file() {
    let project = Project::new(
        "# --- Cargo.toml
[package]
name = 'app'
// --- src/lib.rs
pub mod text;
pub fn open() {}
// --- src/text.rs
pub fn quote() -> u8 { 1 }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn quotes() { assert_eq!(quote(), 1); }
    #[test]
    fn idles() {}
}
// --- tests/db.rs
#[tokio::test]
async fn opens() { app::open(); }
#[test] fn idles() {}",
    );
    assert_eq!(selected(&project, "quote"), ["text.rs::tests.quotes"]);
    assert_eq!(selected(&project, "open"), ["db.rs::opens"]);
    assert_eq!(project.run("suggest-tests open --args").exits(0).stdout, "--workspace\n--test=db\n");
}

#[test]
fn a_rust_test_that_starts_the_program_runs_what_main_does() {
    let project = Project::new(
        r#"# --- Cargo.toml
[package]
name = "app"
// --- src/main.rs
fn main() { greet(); }
fn greet() {}
// --- tests/cli.rs
fn program() -> &'static str { env!("CARGO_BIN_EXE_app") }
#[test]
fn greets() { std::process::Command::new(program()).status(); }
#[test]
fn idles() {}"#,
    );
    assert_eq!(selected(&project, "greet"), ["cli.rs::greets"]);
}

#[test]
fn removed_code_selects_the_tests_that_reached_it_by_any_import_or_as_a_fixture() {
    let files = "// --- a.ts
export function one() {}
export default function other() {}
// --- index.ts
export * from './a';
// --- star.test.ts
import { one } from './index';
it('a', () => { one(); });
// --- default.test.ts
import renamed from './a';
it('a', () => { renamed(); });
# --- tests/conftest.py
import pytest
@pytest.fixture
def db(): pass
# --- tests/test_db.py
def test_db(db): pass";
    for (file, from, to, test) in [
        ("a.ts", "export function one() {}\n", "", "star.test.ts"),
        ("a.ts", "export default function other() {}\n", "", "default.test.ts"),
        ("tests/conftest.py", "def db", "def store", "tests/test_db.py"),
    ] {
        let project = Project::new(files).committed();
        project.edit(file, from, to);
        assert_eq!(set_of(&suggest(&project, "--since main")["tests"], "/file"), [test]);
    }
}

#[test]
fn a_script_that_the_runner_loads_by_itself_says_to_run_everything() {
    let files = "// --- web/jest.config.js
module.exports = { roots: ['src/plain'], setupFilesAfterEnv: ['jest-extended', '<rootDir>/src/prepare.js'] };
// --- web/src/prepare.js
// --- web/src/plain.js
// --- web/src/__mocks__/plain.js";
    for (file, runs_all) in [("prepare.js", true), ("__mocks__/plain.js", true), ("plain.js", false)] {
        let project = Project::new(files).committed();
        project.write(&format!("web/src/{file}"), "function added() {}\n");
        assert_eq!(suggest(&project, "--since main")["runAll"], runs_all, "{file}");
    }
}

#[test]
fn a_route_affects_the_tests_that_use_its_app() {
    let project = Project::new(
        "# --- web.py
from flask import Flask
app = Flask(__name__)
@app.route('/')
def home(): pass
# --- test_web.py
from web import app
def test_home(): app.test_client().get('/')
def test_other(): pass",
    );
    assert_eq!(set_of(&suggest(&project, "home")["tests"], "/file"), ["test_web.py"]);
}

#[test]
fn no_default_cuts_a_long_chain_and_a_cap_that_does_says_to_run_everything() {
    let chain: String = (1..300).map(|number| format!("def f{number}(): f{}()\n", number - 1)).collect();
    let project =
        Project::new(&format!("# --- m.py\ndef f0(): pass\n{chain}# --- test_m.py\nimport m\ndef test_m(): m.f299()"));
    assert_eq!(selected(&project, "f0"), ["test_m.py::test_m"]);
    let capped = suggest(&project, "f0 --max-depth 5");
    assert_eq!((&capped["runAll"], each(&capped["truncation"], "/cap")), (&json!(true), vec!["maxDepth"]));
}

#[test]
fn a_changed_manifest_or_uncovered_file_says_to_run_everything() {
    for file in ["pyproject.toml", "data.csv", "setup.py"] {
        let project = Project::new(LIBRARY).committed();
        project.write(file, "");
        let report = suggest(&project, "--since main");
        assert!(report["runAll"] == true && each(&report["reasons"], "")[0].starts_with(file), "{report}");
        let run = project.run("suggest-tests --since main --args").exits(0).says("the whole suite should run");
        assert_eq!(run.stdout.lines().count(), 4);
    }
}

#[test]
fn a_changed_test_selects_itself_and_odd_names_stay_one_argument() {
    let project = Project::new(LIBRARY).committed();
    project.edit("tests/test_parse.py", "def test_other(): pass", "def test_other(): assert 1");
    assert_eq!(selected(&project, "--since main"), ["test_parse.py::test_other"]);
    project.write("tests/test_$(x) y.py", "def test_x(): pass");
    assert_eq!(set_of(&suggest(&project, "--since main")["tests"], "/file").len(), 2);
    assert!(project.run("suggest-tests --since main --args").stdout.contains("'tests/test_$(x) y.py'\n"));
}
