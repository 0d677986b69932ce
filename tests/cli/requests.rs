//! The links from HTTP requests to routes, as queries show them.

use serde_json::json;

use crate::support::{Project, each, set_of};

const SHOP: &str = r#"
# --- api/pyproject.toml
# --- api/main.py
import os
from fastapi import FastAPI
app = FastAPI()
@app.delete("/api/items/{key}")
def drop_item(key: str): return key
def other(): pass
# --- api/tests/routes.py
def item(key): return f"/api/items/{key}"
# --- api/tests/test_items.py
from routes import item
def test_drop(http): http.delete(item(3))
// --- web/package.json
{"devDependencies": {"vitest": "3", "@playwright/test": "1"}}
// --- web/items.js
export const dropItem = (key) => fetch(`/api/items/${key}`, { method: "DELETE" });
export async function onClick() {
  document.body.innerHTML = await dropItem(location.hash);
}
// --- web/items.test.js
import { dropItem } from "./items.js";
test("drops", () => dropItem(3));
test("mocks", () => fetch("/api/items/3", { method: "DELETE" }));
// --- web/e2e/items.spec.js
import { test } from "@playwright/test";
test("drops", ({ request }) => request.delete("/api/items/3"));
"#;

#[test]
fn impact_and_find_cross_from_a_handler_to_the_front_end_and_back() {
    let project = Project::new(SHOP);
    let report = project.report("impact_report", "impact drop_item");
    let reaches = |path: &&serde_json::Value| path["impacted"]["symbolId"] == "web/items.js#onClick";
    let edge = &report["paths"].as_array().unwrap().iter().find(reaches).unwrap()["hops"][0]["edge"];
    assert_eq!(
        [&edge["kind"], &edge["request"], &edge["line"]],
        [&json!("request"), &json!("DELETE /api/items/{}"), &json!(1)]
    );
    assert!(project.run("impact drop_item").exits(0).stdout.contains("requested by dropItem"));

    let callers = project.json("find callers drop_item");
    assert_eq!(
        [each(&callers["results"], "/symbolId")[0], each(&callers["results"], "/relation")[0]],
        ["web/items.js#dropItem", "request"]
    );
    let upstream = project.json("impact onClick --direction upstream");
    assert!(set_of(&upstream["paths"], "/impacted/symbolId").contains(&"api/main.py#drop_item"));
    project.run("index validate").exits(0);
}

#[test]
fn a_handler_selects_the_tests_that_request_it_but_no_unit_test_of_the_front_end() {
    let project = Project::new(SHOP);
    for words in ["suggest-tests drop_item", "suggest-tests drop_item --safe"] {
        assert_eq!(
            set_of(&project.json(words)["tests"], "/file"),
            ["api/tests/test_items.py", "web/e2e/items.spec.js"]
        );
    }
}

#[test]
fn no_data_follows_a_request() {
    let project = Project::new(SHOP);
    project.edit("api/main.py", "return key", "os.system(key)");
    let linked = project.json("risk list");
    project.write(".pairofcleats.json", json!({"indexing": {"riskRules": {"disable": ["js.request.*"]}}}).to_string());
    assert!(
        !set_of(&project.json("find callers drop_item")["results"], "/symbolId").contains(&"web/items.js#dropItem")
    );
    assert_eq!(project.json("risk list")["findings"], linked["findings"]);
    assert!(each(&linked["findings"], "/category").contains(&"command-injection"));
}

#[test]
fn a_rule_describes_another_client() {
    let project = Project::new(SHOP);
    project.write(
        "web/sdk.js",
        "import { send } from '@shop/sdk';\nexport const viaSdk = () => send({ path: '/items/3', verb: 'delete' });",
    );
    let rule = json!({"id": "shop.client", "call": "@shop/sdk.send", "url": "arg0.path", "methodAt": "arg0.verb"});
    project
        .write(".pairofcleats.json", json!({"indexing": {"riskRules": {"rules": {"requests": [rule]}}}}).to_string());
    assert_eq!(each(&project.json("find callees viaSdk")["results"], "/symbolId"), ["api/main.py#drop_item"]);
    assert_eq!(project.json("entry-points")["warnings"], json!([]));
}
