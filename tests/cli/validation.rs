//! `index validate`: each kind of fault, made by damaging a sound build.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::shop::{assert_conforms, shop};
use crate::support::{Project, files_under};

const CHUNKS: &str = "chunk_meta.jsonl";
const FINDINGS: &str = "risk_findings.jsonl";
const FLOWS: &str = "risk_flows.jsonl";
const SITES: &str = "call_sites.jsonl";
const STATS: &str = "risk_interprocedural_stats.json";

struct Built {
    project: Project,
    folder: PathBuf,
}

impl Built {
    fn new() -> Self {
        let project = shop();
        project.run("index build").exits(0);
        Self { folder: project.build_dir(), project }
    }

    fn rows(&self, file: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.folder.join(file)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Mends the manifest too, so that only the content is at fault.
    fn write(&self, file: &str, content: &[u8]) {
        fs::write(self.folder.join(file), content).unwrap();
        let mut manifest = self.rows("manifest.json").remove(0);
        if let Some(entry) = manifest["files"].as_array_mut().unwrap().iter_mut().find(|entry| entry["name"] == file) {
            entry["bytes"] = json!(content.len());
            entry["sha256"] =
                Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
            if !entry["rows"].is_null() {
                entry["rows"] = json!(content.iter().filter(|&&byte| byte == b'\n').count());
            }
        }
        fs::write(self.folder.join("manifest.json"), format!("{manifest}\n")).unwrap();
    }

    fn edit(self, file: &str, change: impl FnOnce(&mut Vec<Value>)) -> Self {
        let mut rows = self.rows(file);
        change(&mut rows);
        self.write(file, rows.iter().map(|row| format!("{row}\n")).collect::<String>().as_bytes());
        self
    }

    /// Each as `code file:row`.
    #[track_caller]
    fn faults(&self) -> Vec<String> {
        let report = self.project.run("index validate --json").exits(1).json();
        assert_conforms("index_validate", &report);
        assert_eq!(report["ok"], false);
        let describe = |fault: &Value| format!("{} {}:{}", fault["code"], fault["file"], fault["row"]);
        let faults = report["faults"].as_array().unwrap().iter().map(describe);
        faults.map(|fault| fault.replace('"', "").replace(":null", "")).collect()
    }

    #[track_caller]
    fn has(&self, fault: &str) {
        let faults = self.faults();
        assert!(faults.iter().any(|found| found == fault), "`{fault}` is not among {faults:#?}");
    }
}

#[test]
fn a_sound_build_is_valid_even_when_the_tree_has_moved_on() {
    let built = Built::new();
    fs::remove_dir_all(built.project.path("shop")).unwrap();
    let before = files_under(&built.project.root());
    assert_eq!(built.project.json("index validate"), json!({ "ok": true, "faults": [] }));
    assert_eq!(files_under(&built.project.root()), before);
}

#[test]
fn no_index_is_not_a_fault_but_a_failure() {
    shop().run("index validate").exits(3).says("pairofcleats index build");
}

#[test]
fn a_missing_file() {
    for file in [CHUNKS, FLOWS, "graph.bin", "index_state.json", "manifest.json"] {
        let built = Built::new();
        fs::remove_file(built.folder.join(file)).unwrap();
        assert_eq!(built.faults(), [format!("missing-file {file}")]);
    }
}

#[test]
fn an_unlisted_file() {
    let built = Built::new();
    fs::write(built.folder.join("extra.jsonl"), "").unwrap();
    assert_eq!(built.faults(), ["unlisted-file extra.jsonl"]);
}

#[test]
fn a_bad_checksum_does_not_hide_the_other_faults() {
    let built = Built::new();
    let text = fs::read_to_string(built.folder.join(SITES)).unwrap();
    fs::write(built.folder.join(SITES), text.replacen("\"calleeRaw\":\"ping", "\"calleeRaw\":\"pong", 1)).unwrap();
    assert_eq!(built.faults(), ["checksum call_sites.jsonl", "id-mismatch call_sites.jsonl:1"]);
    let text = built.project.run("index validate").exits(1).stdout;
    assert!(text.contains("call_sites.jsonl:1: id-mismatch: callSiteId is") && text.contains("2 faults"), "{text}");
}

#[test]
fn a_wrong_row_count_or_version_in_the_manifest() {
    let built = Built::new().edit("manifest.json", |rows| {
        rows[0]["files"][0]["rows"] = json!(99);
        rows[0]["formatVersion"] = json!(0);
    });
    assert_eq!(built.faults(), ["row-count call_sites.jsonl", "version manifest.json"]);
}

#[test]
fn a_row_that_is_not_json() {
    let built = Built::new();
    let text = fs::read_to_string(built.folder.join(CHUNKS)).unwrap();
    built.write(CHUNKS, text.replacen("\n{", "\n", 1).as_bytes());
    assert_eq!(built.faults(), ["bad-json chunk_meta.jsonl:2"]);
}

#[test]
fn a_row_that_breaks_its_schema() {
    let built = Built::new().edit(FLOWS, |rows| {
        rows[0]["confidence"] = json!(2);
        rows[1].as_object_mut().unwrap().remove("notes");
    });
    assert_eq!(built.faults(), ["schema risk_flows.jsonl:1", "schema risk_flows.jsonl:2"]);
}

#[test]
fn a_row_that_is_too_long() {
    let built = Built::new().edit(CHUNKS, |rows| rows[2]["name"] = json!("n".repeat(40_000)));
    assert_eq!(built.faults(), ["row-too-long chunk_meta.jsonl:3"]);
}

#[test]
fn rows_out_of_order() {
    assert_eq!(Built::new().edit(FINDINGS, |rows| rows.swap(0, 1)).faults(), ["order risk_findings.jsonl:2"]);
}

#[test]
fn each_kind_of_id_is_recomputed() {
    Built::new().edit(CHUNKS, |rows| rows[0]["textHash"] = json!("0".repeat(64))).has("id-mismatch chunk_meta.jsonl:1");
    Built::new().edit(SITES, |rows| rows[0]["endCol"] = json!(99)).has("id-mismatch call_sites.jsonl:1");
    Built::new().edit(FLOWS, |rows| rows[0]["source"]["ordinal"] = json!(7)).has("id-mismatch risk_flows.jsonl:1");
    Built::new().edit(FINDINGS, |rows| rows[0]["sinkTextOrdinal"] = json!(7)).has("id-mismatch risk_findings.jsonl:1");
}

#[test]
fn two_rows_with_one_id() {
    Built::new().edit(CHUNKS, |rows| rows.insert(1, rows[0].clone())).has("duplicate-id chunk_meta.jsonl:2");
}

#[test]
fn a_flow_through_a_chunk_or_call_site_that_the_build_lacks() {
    let unknown = json!(format!("ck:{}", "0".repeat(24)));
    Built::new().edit(FLOWS, |rows| rows[0]["path"]["chunkUids"][1] = unknown).has("bad-reference risk_flows.jsonl:1");
    Built::new().edit(SITES, Vec::clear).has("bad-reference risk_flows.jsonl:1");
    Built::new().edit(FINDINGS, Vec::clear).has("bad-reference risk_flows.jsonl:1");
}

#[test]
fn a_call_site_that_does_not_join_its_step() {
    let built = Built::new().edit(FLOWS, |rows| {
        let [first, second] = [0, 1].map(|row| rows[row]["path"]["callSiteIdsByStep"].take());
        rows[0]["path"]["callSiteIdsByStep"] = second;
        rows[1]["path"]["callSiteIdsByStep"] = first;
    });
    assert_eq!(built.faults(), ["broken-path risk_flows.jsonl:1", "broken-path risk_flows.jsonl:2"]);
}

#[test]
fn a_step_of_the_wrong_kind_or_with_no_call_site() {
    let turned = Built::new().edit(FLOWS, |rows| rows[1]["path"]["stepKinds"][0] = json!("return"));
    assert_eq!(turned.faults(), ["broken-path risk_flows.jsonl:2"]);
    Built::new()
        .edit(FLOWS, |rows| rows[1]["path"]["callSiteIdsByStep"][0] = json!([]))
        .has("broken-path risk_flows.jsonl:2");
}

#[test]
fn a_fix_site_that_is_not_in_the_build_or_not_on_the_path() {
    let built = Built::new().edit(FLOWS, |rows| rows[0]["fixSite"]["chunkUid"] = json!(format!("ck:{:024}", 0)));
    built.has("bad-reference risk_flows.jsonl:1");
    built.has("broken-path risk_flows.jsonl:1");
}

#[test]
fn counts_that_the_rows_do_not_bear_out() {
    let built = Built::new().edit(STATS, |rows| rows[0]["counts"]["flowsEmitted"] = json!(99));
    let built = built.edit("index_state.json", |rows| rows[0]["findings"] = json!(0));
    assert_eq!(built.faults(), ["stats index_state.json:1", "stats risk_interprocedural_stats.json:1"]);
}

#[test]
fn a_damaged_graph() {
    let built = Built::new();
    let mut bytes = fs::read(built.folder.join("graph.bin")).unwrap();
    bytes[200] ^= 1;
    built.write("graph.bin", &bytes);
    assert_eq!(built.faults(), ["graph graph.bin"]);
}

#[test]
fn a_damaged_pointer_or_cache_which_a_build_then_replaces() {
    for (code, start) in [("pointer", "current"), ("cache", "cache/")] {
        let built = Built::new();
        let folder = built.project.path(".pairofcleats/index-code");
        let (name, content) = files_under(&folder).into_iter().find(|(name, _)| name.starts_with(start)).unwrap();
        fs::write(folder.join(&name), &content[..content.len() / 2]).unwrap();
        assert_eq!(built.faults(), [format!("{code} {name}")]);
        built.project.run("index build").exits(0);
        built.project.run("index validate").exits(0);
    }
}

#[test]
fn an_entry_point_that_names_nothing_or_that_a_flow_lacks() {
    const ENTRY_POINTS: &str = "entry_points.jsonl";
    let built = || {
        let project = Project::from_fixture("example-app");
        project.run("index build").exits(0);
        Built { folder: project.build_dir(), project }
    };
    built().edit(ENTRY_POINTS, |rows| rows[0]["handler"] = json!("a.py#f")).has("bad-reference entry_points.jsonl:1");
    built().edit(ENTRY_POINTS, Vec::clear).has("bad-reference risk_flows.jsonl:1");
}

#[test]
fn an_origin_that_is_not_its_rows_or_that_a_finding_lacks() {
    const ORIGINS: &str = "risk_origins.jsonl";
    let built = Built::new().edit(ORIGINS, |rows| rows[0]["outermostSymbolId"] = json!("a.py#f"));
    assert_eq!(built.faults(), ["id-mismatch risk_origins.jsonl:1"]);
    Built::new().edit(ORIGINS, Vec::clear).has("bad-reference origin_runs.private:1");
    let built = Built::new().edit("origin_runs.private", Vec::clear);
    built.has("bad-reference risk_findings.jsonl:1");
    built.has("bad-reference witnesses.private:1");
}
