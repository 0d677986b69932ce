//! What `suggest-tests` leaves out, and what it must not.

use crate::support::{Project, set_of};

fn files(project: &Project, words: &str) -> String {
    let report = project.report("suggest_tests", &format!("suggest-tests {words}"));
    if report["runAll"] == true { "all".to_owned() } else { set_of(&report["tests"], "/file").join(" ") }
}

fn after_edit(tree: &str, file: &str, old: &str, new: &str) -> String {
    let project = Project::new(tree).committed();
    project.edit(file, old, new);
    files(&project, "--since main")
}

const SHAPES: &str = "# --- shapes.py
class Shape:
    def area(self): return 0
class Square(Shape):
    SIDES = 4
    def area(self): return 1
    def name(self): return 'square'
    def __repr__(self): return ''
    def hook(self): pass
class Circle(Shape):
    def area(self): return 3
def total(shape: Shape): return shape.area()
# --- test_circle.py
from shapes import Circle, total
def test_it(): total(Circle())
# --- test_name.py
from shapes import Square
def test_it(): Square().name()
# --- test_square.py
from shapes import Square, total
def test_it(): total(Square())
# --- test_unknown.py
from shapes import Square
def test_it(given):
    Square()
    given.name()";

#[test]
fn a_method_selects_the_tests_that_reach_both_a_call_of_it_and_its_class() {
    let project = Project::new(SHAPES);
    assert_eq!(files(&project, "Square.area"), "test_square.py");
    assert_eq!(files(&project, "Square.name"), "test_name.py test_unknown.py");
}

#[test]
fn a_method_that_outside_code_may_run_stands_for_its_class() {
    let users = "test_name.py test_square.py test_unknown.py";
    let project = Project::new(SHAPES);
    assert_eq!(files(&project, "Square.__repr__"), users);
    assert_eq!(files(&project, "Square.hook"), users);
    for (old, new) in [
        ("class Shape:", "import ast\nclass Shape(ast.NodeVisitor):"),
        ("return 0", "return getattr(self, input())()"),
        ("    def name", "    @validator\n    def name"),
    ] {
        assert_eq!(files(&Project::new(&SHAPES.replace(old, new)), "Square.name"), users, "{new}");
    }
}

#[test]
fn a_method_that_is_passed_as_a_value_may_be_a_subclasss() {
    let tree = SHAPES.replace("return shape.area()", "return map(shape.area, [])");
    let project = Project::new(&tree);
    let report = project.report("impact_report", "impact Square.area");
    assert!(set_of(&report["paths"], "/impacted/symbolId").contains(&"shapes.py#total"));
    assert!(files(&project, "Square.area").contains("test_square.py"));
}

const SITE: &str = "# --- manage.py
os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'store.settings')
# --- store/__init__.py
# --- store/settings.py
USE_TZ = True
MIDDLEWARE = ['store.guards.guard']
AUTHENTICATION_BACKENDS = ['store.guards.Backend']
# --- store/guards.py
def guard(request): pass
class Backend:
    def authenticate(self): pass
Backend().authenticate
# --- store/models.py
from django.db import models
class Shop(models.Model): pass
class Order(models.Model):
    shop = models.ForeignKey('store.Shop')
# --- store/signals.py
from django.db.models.signals import post_save
from django.dispatch import receiver
from store.models import Order
@receiver(post_save, sender=Order)
def on_order(instance): pass
@receiver(post_save)
def on_any(instance): pass
# --- test_guard.py
from store.guards import guard
def test_it(): guard(None)
# --- test_order.py
from store.models import Order
def test_it(): Order().save(), authenticate()
# --- test_shop.py
from store.models import Shop
from store.signals import on_any
def test_it(): on_any(Shop().order_set.create())
# --- test_page.py
def test_it(client): client.get('/')";

#[test]
fn settings_and_listeners_select_the_tests_that_run_them() {
    let (project, all) = (Project::new(SITE), "test_guard.py test_order.py test_page.py test_shop.py");
    assert_eq!(files(&project, "USE_TZ"), all);
    assert_eq!(files(&project, "guards.guard"), "test_guard.py test_page.py");
    assert!(files(&project, "Backend.authenticate").contains("test_order.py"));
    assert_eq!(files(&project, "on_order"), "test_order.py test_shop.py");
    assert_eq!(files(&project, "on_any"), all);
}

#[test]
fn an_import_that_follows_a_functions_last_line_does_not_change_the_top_level() {
    let tree = "# --- m.py\nimport os\ndef f(): pass\ndef g():\n    return os
# --- via.py\nfrom m import f\ndef h(): f()\n# --- test_f.py\nfrom via import h\ndef test_it(): h()\n# --- test_g.py\nfrom m import g\ndef test_it(): g()";
    let old = "import os\ndef f(): pass\ndef g():\n    return os";
    assert_eq!(after_edit(tree, "m.py", old, &old.replace("os", "sys")), "test_g.py");
    let broken = old.replace("import os", "from .gone import os2").replace("n os", "n os2");
    assert_eq!(after_edit(tree, "m.py", old, &broken), "test_f.py test_g.py");
    let patching = format!("{tree}\n# --- test_p.py\ndef test_it(): patch('m.os')");
    assert_eq!(after_edit(&patching, "m.py", old, &old.replace("os", "sys")), "test_g.py test_p.py");
}

#[test]
fn a_definition_whose_place_matters_changes_when_it_moves() {
    let go = "// --- go.mod\nmodule m\n// --- k/kinds.go\npackage k\nconst (\n\tA = iota\n\tB\n\tC\n)
// --- a/a_test.go\npackage a\nimport \"m/k\"\nfunc TestA() { _ = k.A }
// --- c/c_test.go\npackage c\nimport \"m/k\"\nfunc TestC() { _ = k.C }";
    assert!(after_edit(go, "k/kinds.go", "\tB\n", "\tB\n\tNew\n").contains("c/c_test.go"));
    let (one, two) = ("@add\ndef one(): pass\n", "@add\ndef two(): pass\n");
    let python = format!(
        "# --- m.py\nALL = []\ndef add(f):\n    ALL.append(f)\n    return f\n{one}{two}# --- test_all.py\nimport m\ndef test_it(): m.ALL[0]()"
    );
    assert_eq!(after_edit(&python, "m.py", &format!("{one}{two}"), &format!("{two}{one}")), "test_all.py");
}

#[test]
fn a_test_that_names_a_script_or_a_folder_is_selected_with_it() {
    let tree = "# --- bin/tool.py\ndef main(): return 1\nmain()\n# --- src/app/page.py\nTITLE = 1
# --- test_lint.py\ndef test_it(): walk('src/app')\n# --- test_tool.py\ndef test_it(): run('python bin/tool.py --all')";
    assert_eq!(after_edit(tree, "src/app/page.py", "1", "2"), "test_lint.py");
    assert_eq!(after_edit(tree, "bin/tool.py", "1", "2"), "test_tool.py");
    let project = Project::new(tree).committed();
    project.git("rm -q bin/tool.py");
    assert_eq!(files(&project, "--since main"), "test_tool.py");
}

#[test]
fn what_no_test_can_notice_selects_none() {
    let tree = "# --- requirements.txt\nmypy==1\ntrio==1\n# --- test_a.py\ndef test_it(): pass\n# --- mail/NOTICE_late.txt\nOld.
// --- www/package.json\n{\"version\": \"1\"}\n# --- www/intro.mdx\nOld.\n# --- www/dist/site.css\nOld {}";
    for (file, old, new, selected) in [
        ("requirements.txt", "mypy==1", "mypy==2", ""),
        ("requirements.txt", "trio==1", "trio==2", "all"),
        ("www/package.json", "1", "2", ""),
        ("www/intro.mdx", "Old", "New", ""),
        ("www/dist/site.css", "Old", "New", ""),
        ("mail/NOTICE_late.txt", "Old", "New", "all"),
    ] {
        assert_eq!(after_edit(tree, file, old, new), selected, "{file}: {new}");
    }
}

#[test]
fn a_checker_that_the_code_imports_and_a_class_that_moves_before_its_base_are_changes() {
    let tree = "# --- requirements.txt\nblack==1\n# --- m.py\nimport black\nclass A: pass\nclass B(A): pass
# --- test_m.py\nfrom m import B\ndef test_it(): B()\n# --- test_other.py\ndef test_it(): pass";
    assert_eq!(after_edit(tree, "requirements.txt", "1", "2"), "test_m.py");
    assert_eq!(
        after_edit(tree, "m.py", "class A: pass\nclass B(A): pass", "class B(A): pass\nclass A: pass"),
        "test_m.py"
    );
}

#[test]
fn a_method_is_reached_through_a_macro_reflection_or_a_list_of_subclasses() {
    let rust =
        "# --- Cargo.toml\n[package]\nname = \"a\"\n// --- src/lib.rs\npub struct S;\nimpl S { pub fn area(&self) {} }
macro_rules! run { ($x:expr) => { $x.area() } }\npub fn g() { let s = S; run!(s) }
// --- tests/want.rs\n#[test] fn t() { a::g(); }";
    let java = "// --- src/main/java/S.java\nclass S { public void area() {} }
// --- src/test/java/OwnTest.java\nclass OwnTest { @Test void t() { new S().area(); } }
// --- src/test/java/wantTest.java\nclass wantTest { @Test void t() { S.class.getDeclaredMethods(); } }";
    let python = "# --- m.py\nclass B: pass\nclass S(B):\n    def area(self): pass
def run(): return [c().area() for c in B.__subclasses__()]\n# --- test_want.py\nimport m\ndef test_it(): m.run()";
    for tree in [rust, java, python] {
        assert!(files(&Project::new(tree), "S.area").contains("want"), "{tree}");
    }
}

#[test]
fn a_suite_that_the_default_config_leaves_out_still_runs() {
    let python = "# --- pytest.ini\n[pytest]\ntestpaths = tests/unit\n# --- tests/unit/test_a.py\ndef test_it(): pass
# --- m.py\ndef f(): pass\n# --- tests/slow/test_b.py\nimport m\ndef test_it(): m.f()
# --- examples/test_c.py\ndef test_it(): pass";
    let project = Project::new(python);
    assert_eq!(files(&project, "m.f"), "tests/slow/test_b.py");
    project.run("suggest-tests examples/test_c.py --script").exits(2).says("no config collects");
    let node = "// --- package.json\n{\"devDependencies\": {\"jest\": \"29\"}}\n// --- m.js\nexports.f = () => 1;
// --- jest.config.js\nmodule.exports = { roots: ['<rootDir>/unit'] };
// --- jest.slow.config.js\nmodule.exports = { roots: ['<rootDir>/slow'] };
// --- slow/a.test.js\ntest('f', () => require('../m').f());";
    assert!(Project::new(node).run("suggest-tests f --script").exits(0).stdout.contains("jest.slow.config.js"));
}
