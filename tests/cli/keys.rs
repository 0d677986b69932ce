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

/// The symbols one step from the seeds, without their files.
fn readers(project: &Project, seeds: &str) -> String {
    let report = project.report("impact_report", &format!("impact {seeds} --max-depth 1"));
    let symbols = set_of(&report["paths"], "/impacted/symbolId").into_iter();
    Vec::from_iter(symbols.map(|id| id.split_once('#').unwrap().1)).join(" ")
}

#[test]
fn a_removed_setting_reaches_its_readers() {
    let project = Project::new(APP).committed();
    project.edit("site/settings.py", "PAGE_SIZE", "PER_PAGE");
    // The top level exports the new name.
    assert_eq!(readers(&project, "--since main"), "<module> page");
}

#[test]
fn patterns_members_and_settings_classes_read_keys() {
    let project = Project::new(
        r#"
# --- app.yml
mail:
  host: a
# --- api.json
{"api": {"token": "a"}}
// --- a.js
import data from './api.json';
export function optional() { return process.env?.REGION }
export function pattern() {
  const {
    ZONE = 'a',
    REGION: region,
  } = process.env;
  return region;
}
export function member(config) { return config.mail.host.trim() }
export function part(appConfig) { const { host } = appConfig.mail; return host }
export function imported() { return data.api.token }
export function other(user) { return user.mail.host + user.REGION }
# --- s.py
import os
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

class Plain(BaseSettings):
    db_url: str = ""

class Prefixed(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="APP_")
    key: str = Field(alias="SECRET")

class Heir(Prefixed):
    port: int = 1

def wrapped():
    return os.getenv(
        "LONG_NAME")
"#,
    );
    for (key, expected) in [
        ("REGION", "optional pattern"),
        ("ZONE", "pattern"),
        ("mail.host", "member part"),
        ("api.token", "imported"),
        ("env:DB_URL", "Plain.db_url"),
        ("APP_PORT", "Heir.port"),
        ("SECRET", "Prefixed.key"),
        ("LONG_NAME", "wrapped"),
    ] {
        assert_eq!(readers(&project, key), expected, "{key}");
    }
}

#[test]
fn tags_merges_and_values_of_several_lines_lose_no_key() {
    let project = Project::new(
        r#"
# --- app.yml
base: &base
  port: 1
mail:
  <<: *base
  key: !secret one
web:
  port: 2
# --- a.properties
x.list=first,\
  second
x.spaced third
# --- .env
PEM="begin
middle=
end"
# --- a.py
def port(c): return c.get("mail.port")
def key(c): return c.get("mail.key")
def items(c): return c.get("x.list")
def spaced(c): return c.get("x.spaced")
def pem(c): return c.get("PEM")
def old(c): return c.get("OLD_B")
"#,
    );
    project.write("old.env", "OLD_A=1\rOLD_B=2\r");
    let project = project.committed();
    assert_eq!(readers(&project, "app.yml:5"), "key");
    for (file, from, to, expected) in [
        ("app.yml", "port: 1", "port: 3", "port"),
        ("app.yml", "one", "two", "key"),
        ("a.properties", "second", "last", "items"),
        ("a.properties", "third", "last", "spaced"),
        (".env", "middle", "centre", "pem"),
        ("old.env", "B=2", "B=3", "old"),
    ] {
        project.edit(file, from, to);
        assert_eq!(readers(&project, "--since main"), expected, "{from}");
        project.git("checkout -q .");
    }
}

#[test]
fn an_ignored_config_is_not_read_and_a_broken_one_is_named() {
    let project = Project::new(APP);
    project.write(".gitignore", ".env\n");
    project.write(".env", "REGION=eu\n");
    project.run("impact .env:1").exits(2);
    project.write("application.yml", "mail: [hunter2\n");
    let warnings = project.json("impact REGION")["warnings"].to_string();
    assert!(warnings.contains("application.yml could not be parsed") && !warnings.contains("hunter2"), "{warnings}");
    project.run("impact mail.host").exits(2).says("application.yml could not be parsed");
}
