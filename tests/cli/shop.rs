//! A small app with three findings. It brings its own rules, so that no change to the built-in ones moves it.

use serde_json::{Value, json};

use crate::support::Project;

const FILES: &str = r#"
# --- shop/views.py
import web
from shop.tools import ping, visitor

def status():
    host = web.param("host")
    ping(host)

def check():
    ping(web.param("target"))

def greet():
    web.write("<h1>" + visitor())

def leave():
    url = web.param("next")
    web.redirect(url)

def safe():
    web.write(web.escape(web.param("name")))

# --- shop/tools.py
import web

def ping(host):
    command = "ping " + host
    web.shell(command)

def visitor():
    return web.param("name")
"#;

pub fn shop() -> Project {
    shop_with(json!({}))
}

/// `indexing` is laid over that part of the config.
pub fn shop_with(indexing: Value) -> Project {
    let project = Project::new(FILES);
    let mut config = config();
    config["indexing"].as_object_mut().unwrap().extend(indexing.as_object().unwrap().clone());
    project.write(".pairofcleats.json", config.to_string());
    project
}

pub fn config() -> Value {
    let rules = json!({
        "sources": [{ "id": "web.param", "call": "web.param" }],
        "sinks": [
            { "id": "web.shell", "call": "web.shell", "category": "command-injection" },
            { "id": "web.write", "call": "web.write", "category": "xss" },
            { "id": "web.redirect", "call": "web.redirect", "category": "open-redirect", "confidence": 0.5 },
        ],
        "sanitizers": [{ "id": "web.escape", "call": "web.escape", "categories": "xss" }],
    });
    json!({ "indexing": { "riskRules": { "includeDefaults": false, "rules": rules } } })
}

#[track_caller]
pub fn replace(project: &Project, file: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(project.path(file)).unwrap();
    assert!(text.contains(old), "{file} has no `{old}`");
    project.write(file, text.replacen(old, new, 1));
}

/// Each finding of `risk list` as `category file:line`.
#[track_caller]
pub fn findings(project: &Project, flags: &str) -> Vec<String> {
    let describe = |finding: &Value| {
        let sink = &finding["sink"];
        format!("{} {}:{}", finding["category"], sink["file"], sink["startLine"]).replace('"', "")
    };
    project.json(&format!("risk list {flags}"))["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
pub fn assert_conforms(contract: &str, document: &Value) {
    let path = format!("{}/contracts/{contract}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let schema: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    jsonschema::validate(&schema, document).unwrap_or_else(|error| panic!("{contract}: {error}"));
}
