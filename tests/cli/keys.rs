//! Config keys and environment variables as seeds.

use crate::support::{Project, each, set_of};

const APP: &str = r#"
# --- .env.example
API_TOKEN=hunter2
NEVER_READ=1
# --- application.yml
mail:
  host: a
  port: 25
name: shop
# --- Mailer.java
class Mailer {
    @Value("${mail.host:localhost}")
    String server;

    String address() { return server; }
}
# --- site/settings.py
PAGE_SIZE = 10
# --- site/views.py
import os
from django.conf import settings

def page():
    return settings.PAGE_SIZE

def token():
    return os.environ["API_TOKEN"]

def region():
    return os.getenv("REGION")

def port(options):
    return options["mail"]["port"]

def title(row):
    return row["name"]
"#;

#[test]
fn a_key_reaches_what_reads_it_by_name() {
    let project = Project::new(APP);
    for (typed, seed, expected) in [
        ("API_TOKEN", ".env.example#API_TOKEN", &["site/views.py#token"][..]),
        ("REGION", "site/views.py#env:REGION", &["site/views.py#region"]),
        ("mail.host", "application.yml#mail.host", &["Mailer.java#Mailer.address", "Mailer.java#Mailer.server"]),
        ("application.yml:3", "application.yml#mail.port", &["site/views.py#port"]),
        ("PAGE_SIZE", "site/settings.py#PAGE_SIZE", &["site/views.py#page"]),
    ] {
        for typed in [typed, seed] {
            let report = project.report("impact_report", &format!("impact {typed} --edge-types call,usage"));
            assert_eq!(each(&report["seeds"], "/symbolId"), [seed]);
            assert_eq!(set_of(&report["paths"], "/impacted/symbolId"), expected, "{typed}");
        }
    }
    assert_eq!(each(&project.json("find callers REGION")["results"], "/symbolId"), ["site/views.py#region"]);
    for command in ["context-pack", "graph-context", "suggest-tests", "find callees", "find outline", "find unused"] {
        project.run(&format!("{command} REGION")).exits(0);
    }
    project.run("impact NEVER_READ").exits(2);
    project.run("impact name").exits(2);
}

#[test]
fn a_search_finds_a_key_and_never_shows_its_value() {
    let report = Project::new(APP).json("search api token");
    assert_eq!(report["hits"][0]["symbolId"], ".env.example#API_TOKEN");
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn a_change_to_a_config_seeds_its_keys_and_still_counts_as_uncovered() {
    let project = Project::new(APP).committed();
    project.edit("application.yml", "25", "587");
    let report = project.report("impact_report", "impact --since main --max-depth 1");
    assert_eq!(each(&report["changes"]["symbols"], "/symbolId"), ["application.yml#mail.port"]);
    assert_eq!(set_of(&report["paths"], "/impacted/symbolId"), ["site/views.py#port"]);
    assert_eq!(each(&report["changes"]["uncovered"], "/file"), ["application.yml"]);
    project.run("suggest-tests --since main").exits(0);
}
