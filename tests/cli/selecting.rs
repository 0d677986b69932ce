//! `suggest-tests` where no call leads to a test, and the commands that it prints.

use serde_json::{Value, json};

use crate::support::{Project, Run, each, set_of};

const SHOP: &str = r#"
# --- README.md
Shop.
# --- pyproject.toml
# --- shop/views.py
def cart(request):
    """Shows it."""
    return 1  # One.

def item(request, key): pass
def middleware(request): pass
# --- shop/urls.py
from django.urls import path
from shop import views
urlpatterns = [path("cart/", views.cart, name="basket"), path("items/<int:key>/", views.item)]
# --- shop/management/commands/purge.py
class Command:
    def handle(self): pass
# --- tests/test_cart.py
def test_cart(client): client.get(reverse("shop:basket"))
# --- tests/test_item.py
def test_item(client, key): client.get(f"/items/{key}/?full=1")
# --- tests/test_purge.py
def test_purge(): call_command("purge")
# --- tests/test_guide.py
def test_guide(): open("../docs/guide.md")
// --- lib/package.json
{"name": "lib"}
// --- lib/sum.js
// Adds.
exports.sum = () => `a
  // b`;
// --- web/package.json
{"dependencies": {"lib": "file:../lib"}, "devDependencies": {"jest": "29"}}
// --- web/sum.test.js
test("adds", () => require("lib/sum").sum());
// --- other/package.json
{"devDependencies": {"vitest": "2"}}
// --- other/a.test.js
test("idles", () => {});
"#;

fn suggest(project: &Project, words: &str) -> Value {
    project.report("suggest_tests", &format!("suggest-tests {words}"))
}

fn files(project: &Project, words: &str) -> String {
    let report = suggest(project, words);
    assert_eq!(report["runAll"], false, "{report}");
    set_of(&report["tests"], "/file").join(" ")
}

const PYTHON_TESTS: &str = "tests/test_cart.py tests/test_guide.py tests/test_item.py tests/test_purge.py";

#[test]
fn a_test_reaches_a_handler_by_its_path_or_its_name() {
    let project = Project::new(SHOP);
    assert_eq!(files(&project, "views.cart"), "tests/test_cart.py");
    assert_eq!(files(&project, "views.item"), "tests/test_item.py");
    assert_eq!(files(&project, "Command.handle"), "tests/test_purge.py");
    project.write("tests/test_any.py", "def test_any(client, name): client.get(reverse(name))");
    assert_eq!(files(&project, "views.item"), "tests/test_any.py tests/test_item.py");
}

#[test]
fn untested_code_under_a_framework_selects_its_package() {
    let project = Project::new(SHOP);
    assert_eq!(files(&project, "middleware"), PYTHON_TESTS);
    assert_eq!(suggest(&project, "middleware views.cart")["untested"], json!(["shop/views.py#middleware"]));
}

#[test]
fn each_kind_of_change_selects_what_it_can_affect() {
    for (file, from, to, selected) in [
        ("README.md", "Shop", "A shop", ""),
        ("shop/views.py", "Shows it", "Shows the cart", ""),
        ("shop/views.py", "1  # One.", "  1", ""),
        ("shop/views.py", "return 1", "import os\n    return os", "tests/test_cart.py"),
        ("lib/sum.js", "Adds.", "Sums.\n\n// Up.", ""),
        ("lib/sum.js", "// b", "// c", "web/sum.test.js"),
        ("lib/sum.js", "  // b", "// b", "web/sum.test.js"),
        ("lib/package.json", "\"lib\"", "\"lib\", \"private\": true", "web/sum.test.js"),
    ] {
        let project = Project::new(SHOP).committed();
        project.edit(file, from, to);
        assert_eq!(files(&project, "--since main"), selected, "{to}");
    }
    for (file, selected) in
        [("docs/guide.md", "tests/test_guide.py"), ("uv.lock", PYTHON_TESTS), ("other/a.csv", "other/a.test.js")]
    {
        let project = Project::new(SHOP).committed();
        project.write(file, "new");
        assert_eq!(files(&project, "--since main"), selected, "{file}");
    }
}

#[test]
fn a_file_selects_its_own_tests_and_test_data_those_beside_it() {
    let packages = "// --- go.mod\nmodule m\n// --- a/x.go\npackage a\n// --- a/x_test.go\npackage a\nfunc TestA() {}
// --- b/x_test.go\npackage b\nfunc TestB() {}";
    for (file, text, selected) in
        [("a/x.go", "package a\nfunc New() {}\n", "a/x_test.go"), ("b/testdata/in.txt", "", "b/x_test.go")]
    {
        let project = Project::new(packages).committed();
        project.write(file, text);
        assert_eq!(files(&project, "--since main"), selected);
    }
}

#[test]
fn moving_a_statement_out_of_its_block_is_no_mere_layout() {
    let files_of =
        "# --- m.py\ndef f(a):\n    if a:\n        a()\n        a()\n# --- test_m.py\nimport m\ndef test_f(): m.f(0)";
    let project = Project::new(files_of).committed();
    project.edit("m.py", "a()\n        a()", "a()\n    a()");
    assert_eq!(files(&project, "--since main"), "test_m.py");
}

#[test]
fn the_config_ignores_files_and_names_their_tests() {
    let rules = json!([{"changed": "*.sql", "run": ["test_purge.py"]}, {"changed": "*.csv", "run": ["moved/**"]}]);
    for (file, selected) in [("a.po", ""), ("db/a.sql", "tests/test_purge.py"), ("web/a.csv", "web/sum.test.js")] {
        let project = Project::new(SHOP);
        project.write(".pairofcleats.json", json!({"tests": {"ignore": ["*.po"], "rules": rules}}).to_string());
        let project = project.committed();
        project.write(file, "new");
        assert_eq!(files(&project, "--since main"), selected, "{file}");
    }
}

#[test]
fn any_import_a_table_or_a_setup_file_runs_the_code() {
    let project = Project::new(
        "# --- pytest.ini
[pytest]
python_files = check_*.py
# --- jobs.py
JOBS = {}
def register(job):
    JOBS['a'] = job
    return job
def run(): JOBS['a']()
@register
def total(): pass
# --- rows.py
def fill(): pass
fill()
def size(): pass
# --- check_jobs.py
from jobs import run
def test_run(): run()
# --- check_rows.py
from rows import size
def test_size(): size()
// --- web/package.json
{\"jest\": {\"setupFiles\": [\"<rootDir>/prepare.js\"], \"moduleNameMapper\": {\"^@lib/(.*)$\": \"<rootDir>/lib/$1\"}}}
// --- web/prepare.js
require('@lib/seed').seed();
// --- web/lib/seed.js
exports.seed = () => {};
// --- web/spec.js
test('idles', () => {});",
    );
    for (seed, selected) in [("total", "check_jobs.py"), ("fill", "check_rows.py"), ("web/lib/seed.js", "web/spec.js")]
    {
        assert_eq!(files(&project, seed), selected);
        assert_eq!(suggest(&project, seed)["untested"], json!([]));
    }
}

#[test]
fn a_containers_configuration_affects_the_tests_that_start_it() {
    let project = Project::new(
        "// --- src/main/java/Wiring.java
@Configuration class Wiring { @Bean Object clock() { return null; } }
// --- src/test/java/PagesTests.java
@SpringBootTest class PagesTests { @Test void shows() {} }
// --- src/test/java/PlainTests.java
class PlainTests { @Test void idles() {} }",
    );
    assert_eq!(files(&project, "Wiring.clock"), "src/test/java/PagesTests.java");
}

#[test]
fn each_command_starts_in_its_project() {
    let project = Project::new(
        r#"# --- site/manage.py
import django
# --- site/shop/tests.py
from django.test import TestCase
class Cart(TestCase):
    def test_it(self): pass
// --- web/package.json
{"devDependencies": {"jest": "29", "@playwright/test": "1"}}
// --- web/a.test.js
test("a", () => {});
// --- web/e2e/b.spec.js
require("@playwright/test").test("b", () => {});
// --- svc/go.mod
module example.com/svc
// --- svc/calc/calc_test.go
package calc
func TestAdd() {}
// --- jvm/settings.gradle
// --- jvm/gradlew
// --- jvm/core/build.gradle
// --- jvm/core/src/test/java/SumSpec.java
class SumSpec { @Test void adds() {} }
# --- calc/Cargo.toml
[package]
name = "calc"
[[test]]
name = "api"
path = "tests/public.rs"
// --- calc/src/lib.rs
/// ```
/// calc::add();
/// ```
pub fn add() {}
// --- calc/tests/public.rs
#[test] fn adds() {}"#,
    );
    let script = project.run("suggest-tests site/shop/ web/ svc/ jvm/ calc/ --script").exits(0).stdout;
    let commands = Vec::from_iter(script.lines().filter_map(|line| line.strip_suffix(" || failed=1")));
    let expected = [
        "(cd web && npx jest --runTestsByPath a.test.js)",
        "(cd svc && go test ./calc)",
        "(cd jvm && ./gradlew :core:test '--tests=*SumSpec')",
        "(cd calc && cargo test --test=api)",
        "(cd calc && cargo test --doc)",
        "(cd site && python manage.py test shop.tests)",
        "(cd web && npx playwright test e2e/b.spec.js)",
    ];
    assert_eq!(commands, expected);
    assert_eq!(project.run("suggest-tests web/ --args --runner jest").stdout, "--runTestsByPath\nweb/a.test.js\n");
}

#[test]
fn the_script_cannot_pass_by_running_nothing() {
    let project = Project::new("# --- m.py\ndef f(): pass");
    project.run("suggest-tests f --script").exits(2).says("no test files");
    project.write("test_other.py", "def test_other(): pass");
    assert_eq!(files(&project, "f"), "");
    let recipe = r#"pytest() { echo "$@"; false; }; "$0" suggest-tests f --script > ../tests.sh && . ../tests.sh"#;
    assert_eq!(Run::of(&mut project.shell(recipe)).exits(1).stdout, "test_other.py\n");
}

#[test]
fn impact_leads_with_entry_points_and_packages() {
    let project = Project::new(SHOP);
    let report = project.report("impact_report", "impact views.item sum.js#sum");
    assert_eq!(each(&report["entryPoints"], "/path"), ["/items/{key}/"]);
    assert_eq!(report["packages"], json!([".", "lib", "web"]));
}

#[test]
fn impact_does_not_turn_round_at_a_shared_callee() {
    let project = Project::new(
        "# --- app.py
import os
from flask import request
def shell(line): os.system(line)
def handler(): shell(request.args['c'])
def backup(): shell('sync')",
    );
    let report = project.report("impact_report", "impact handler");
    let reached = set_of(&report["paths"], "/impacted/symbolId");
    assert!(reached.contains(&"app.py#shell") && !reached.contains(&"app.py#backup"), "{reached:?}");
}

#[test]
fn a_change_that_looks_like_prose_or_layout_selects_the_tests_that_may_see_it() {
    let python = "# --- pyproject.toml\n# --- tests/test_m.py\nimport m\ndef test_f(): m.f()\n# --- m.py\n";
    let node = "// --- package.json\n{}\n// --- m.test.js\ntest('f', () => require('./m').f());\n// --- m.js\n";
    let cases = [
        (node, "exports.f = () => '`' + `a\n  b`;", "m.js", "  b", "    b"),
        (node, "exports.f = () => { return /* a */ 1; };", "m.js", "a */", "a\n*/"),
        (
            node,
            "exports.f = () => 1;\n// --- fixtures/one/package.json\n{\"a\": 1}",
            "fixtures/one/package.json",
            "1",
            "2",
        ),
        (
            node,
            "exports.f = () => 1;\n// --- config/tsconfig.base.json\n{\"a\": 1}",
            "config/tsconfig.base.json",
            "1",
            "2",
        ),
        (python, "def f():\n    'Old.'\n    return f.__doc__", "m.py", "Old", "New"),
        (python, "def f(): return 1\nf()\n", "m.py", "def f(): return 1\nf()\n", "f()\ndef f(): return 1\n"),
        (python, "def f(): open(f'{HERE}/hi.md')\n# --- hi.md\nOld.", "hi.md", "Old", "New"),
        (python, "def f(): open(f'{name}.md')\n# --- prompts/hi.md\nOld.", "prompts/hi.md", "Old", "New"),
    ];
    for (start, rest, file, old, new) in cases {
        let project = Project::new(&format!("{start}{rest}")).committed();
        project.edit(file, old, new);
        let script = project.run("suggest-tests --since main --script").exits(0).stdout;
        assert!(script.contains("test"), "{rest}: {script}");
    }
}

#[test]
fn a_comment_that_says_at_least_says_why_before_its_folds() {
    let project = Project::new(SHOP).committed();
    let lead =
        || project.run("impact --since main --format md").exits(0).stdout.split("<details>").next().unwrap().to_owned();
    project.edit("lib/sum.js", "// b", "// c");
    assert!(!lead().contains("at least") && !lead().contains("missing"), "{}", lead());
    project.write("lib/rates.csv", "1");
    assert!(
        lead().contains("at least") && lead().contains("What may be missing: what depends on 1 changed file"),
        "{}",
        lead()
    );
}
