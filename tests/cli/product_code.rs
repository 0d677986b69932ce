//! A file that product code imports, or that a framework routes to, is no test, whatever its name.

use crate::samples::INJECTION;
use crate::support::{Project, each};

/// Each file that is named like a test says what it is, in a comment.
#[track_caller]
fn assert_classified(files: &str) {
    let project = Project::new(files);
    project.run("index build").exits(0);
    for row in project.rows("file_meta.jsonl") {
        let file = row["file"].as_str().unwrap();
        let is_test = std::fs::read_to_string(project.path(file)).unwrap().contains("a test");
        assert_eq!((row["isTest"].as_bool(), row["status"].as_str()), (Some(is_test), Some("ok")), "{file}");
    }
}

#[test]
fn in_python() {
    assert_classified(
        r#"
# --- site/urls.py
from admin import test_connection
urlpatterns = [include("exams.tests.urls")]
# --- admin/test_connection.py
import admin.ping_test
# --- admin/ping_test.py
# --- admin/test_admin.py
import admin.test_helpers  # a test
# --- admin/test_helpers.py
# a test
# --- exams/__init__.py
# --- exams/tests/__init__.py
# --- exams/tests/urls.py
from . import views
# --- exams/tests/views.py
# --- exams/tests/test_views.py
# a test
# --- exams/tests/templates/grade.html
# --- templates/tests/partials/list.html
# --- tests/templates/list.html
a test
# --- speed_test.py
@app.get("/speed")
def test_speed(): pass
# --- test_routes.py
@app.get("/speed")  # a test
def speed(): pass
def test_speed(): pass
# --- tests/sample_app.py
@app.get("/speed")  # a test
def speed(): pass
# --- runtests.py
import tests.sample_app
"#,
    );
}

#[test]
fn in_javascript() {
    assert_classified(
        r#"
// --- server.js
require("./lib/speed-test"); import("./spec/schema.js");
// --- lib/speed-test.js
// --- spec/schema.ts
export * from "./parts";
// --- spec/parts.ts
// --- app/api/test/route.ts
import "./test";
// --- app/api/test/test.ts
// --- app/api/test/route.test.ts
import "./route"; // a test
// --- src/routes/tests/+server.ts
// --- pages/api/test.ts
export default function handler() {}
// --- pages/test/index.vue
// --- pages/index.test.tsx
it("works", () => {}); export default 1; // a test
// --- pages/__mocks__/api.ts
export default {}; // a test
// --- routes/load-test.js
module.exports = (app) => {};
// --- webhook-test.js
exports.handler = async (event) => {};
// --- ping-test.js
app.get("/ping", (req, res) => {});
// --- ping.test.js
app.get("/ping", (req, res) => {}); test("pings", () => {}); // a test
// --- test/fixtures/app/api/route.ts
export function GET() {} // a test
// --- api/package.json
{}
// --- api/test/helper.ts
export default {}; // a test
// --- jest.config.js
require("./test/setup");
// --- test/setup.js
// a test
"#,
    );
}

#[test]
fn in_go() {
    assert_classified(
        r#"
// --- go.mod
module shop
// --- main.go
package main
import "shop/internal/tests"
// --- internal/tests/grade.go
package tests
import _ "shop/e2e/keys"
// --- internal/tests/other.go
package tests
// --- internal/tests/grade_test.go
package tests // a test
import "shop/test/fakes"
// --- e2e/keys/keys.go
package keys
// --- test/fakes/fakes.go
package fakes // a test
// --- cmd/test/main.go
package main
"#,
    );
}

#[test]
fn in_java() {
    assert_classified(
        r#"
// --- src/shop/Main.java
package shop;
import shop.test.Grader;
import shop.tests.*;
class Main { Quiz quiz; }
// --- src/shop/test/Grader.java
package shop.test;
public class Grader {}
// --- src/shop/test/Scale.java
package shop.test;
class Scale {}
// --- src/shop/test/GraderTest.java
package shop.test;
import org.junit.Test;
class GraderTest {} // a test
// --- src/shop/tests/Quiz.java
package shop.tests;
public class Quiz {}
// --- test/shop/tests/QuizCheck.java
package shop.tests;
class QuizCheck {} // a test
// --- src/shop/web/test/Hook.java
package shop.web.test;
import org.springframework.web.bind.annotation.RestController;
@RestController class Hook {}
// --- test/shop/Stub.java
package shop;
import org.springframework.web.bind.annotation.RestController;
@RestController class Stub {} // a test
"#,
    );
}

#[test]
fn in_rust() {
    assert_classified(
        r#"
// --- Cargo.toml
[package]
name = "shop"
// --- src/lib.rs
mod test;
mod exams;
#[cfg(test)]
mod tests;
#[cfg(all(test, unix))]
mod checks { use crate::tests::helper; }
// --- src/test.rs
// --- src/exams.rs
#[cfg(not(test))]
pub mod tests;
// --- src/exams/tests/mod.rs
mod grade;
// --- src/exams/tests/grade.rs
// --- src/tests.rs
pub fn helper() {} // a test
// --- src/bin/test.rs
// --- tests/whole.rs
// a test
"#,
    );
}

#[test]
fn an_import_elsewhere_changes_what_a_cached_file_is() {
    let project = Project::new(&format!("# --- app.py\n# --- test_connection.py\n{INJECTION}"));
    for (app, exit) in [("", 0), ("import test_connection", 1), ("x = 1", 0)] {
        project.write("app.py", app);
        project.run("risk list --fail-on low").exits(exit);
        let cold = Project::copy_of(&project.root());
        cold.run("index build").exits(0);
        assert!(project.artifacts() == cold.artifacts(), "{app}");
    }
}

#[test]
fn a_test_that_product_code_imports_is_still_run() {
    let project = Project::new(
        "# --- core.py\ndef run(): pass\n# --- demo.py\nimport tests.test_core\n\
         # --- tests/test_core.py\nimport core\ndef test_run():\n    core.run()",
    );
    assert_eq!(each(&project.json("suggest-tests core.run")["tests"], "/file"), ["tests/test_core.py"]);
}
