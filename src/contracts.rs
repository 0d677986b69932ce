//! Keeps `contracts/` equal to the types. `UPDATE_CONTRACTS=1 cargo test --lib contracts` rewrites it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::store::{self, input_schema, output_schema, rows};

/// Every public JSON format, by the name of its schema's file.
fn registry() -> Vec<(&'static str, Value)> {
    vec![
        ("architecture", output_schema::<crate::ArchitectureReport>()),
        ("calibration_repo", output_schema::<crate::calibrate::results::RepoResult>()),
        ("calibration_repos", input_schema::<crate::calibrate::repos::RepoList>()),
        ("calibration_summary", output_schema::<crate::calibrate::results::Summary>()),
        ("call_sites", output_schema::<rows::CallSiteRow>()),
        ("chunk_meta", output_schema::<rows::ChunkMetaRow>()),
        ("config", input_schema::<crate::config::Config>()),
        ("config_show", output_schema::<crate::config::ConfigReport>()),
        ("context_pack", output_schema::<crate::ContextPack>()),
        ("entry_points", output_schema::<rows::EntryPointRow>()),
        ("entry_points_report", output_schema::<crate::EntryPointsReport>()),
        ("export_calls", output_schema::<crate::query::export::ExportedCall<'_>>()),
        ("export_edges", output_schema::<crate::query::export::ExportedEdge>()),
        ("export_imports", output_schema::<crate::query::export::ExportedImport<'_>>()),
        ("file_meta", output_schema::<rows::FileMetaRow>()),
        ("find", output_schema::<crate::FindReport>()),
        ("graph_caps_defaults", output_schema::<crate::graph::CapDefaults>()),
        ("graph_context", output_schema::<crate::Neighborhood>()),
        ("impact_report", output_schema::<crate::ImpactReport>()),
        ("impact_request", input_schema::<crate::ImpactRequest>()),
        ("index_build", output_schema::<crate::BuildReport>()),
        ("index_state", output_schema::<rows::IndexState>()),
        ("index_status", output_schema::<crate::StatusReport>()),
        ("index_validate", output_schema::<store::Validation>()),
        ("manifest", output_schema::<store::Manifest>()),
        ("risk_explain", output_schema::<crate::Explanation>()),
        ("risk_findings", output_schema::<rows::RiskFindingRow>()),
        ("risk_flows", output_schema::<rows::RiskFlowRow>()),
        ("risk_interprocedural_stats", output_schema::<rows::RiskStats>()),
        ("risk_list", output_schema::<crate::FindingsReport>()),
        ("risk_origins", output_schema::<rows::RiskOriginRow>()),
        ("risk_rules", output_schema::<crate::query::findings::RulesReport>()),
        ("risk_summaries", output_schema::<rows::RiskSummaryRow>()),
        ("rules", input_schema::<crate::risk::RuleFile>()),
        ("search", output_schema::<crate::SearchReport>()),
        ("suggest_tests", output_schema::<crate::TestsReport>()),
    ]
}

#[test]
fn the_contracts_match_the_types() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("contracts");
    let mut expected = BTreeMap::new();
    for (name, schema) in registry() {
        jsonschema::meta::validate(&schema).unwrap_or_else(|error| panic!("{name} is not a valid schema: {error}"));
        expected.insert(format!("{name}.schema.json"), format!("{schema:#}\n"));
    }
    if std::env::var_os("UPDATE_CONTRACTS").is_some() {
        fs_err::create_dir_all(&folder).unwrap();
        expected.iter().for_each(|(name, text)| fs_err::write(folder.join(name), text).unwrap());
    }
    let mut drifted = Vec::new();
    for entry in fs_err::read_dir(&folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if expected.remove(&name) != Some(fs_err::read_to_string(entry.path()).unwrap().replace("\r\n", "\n")) {
            drifted.push(name);
        }
    }
    drifted.extend(expected.into_keys());
    assert!(
        drifted.is_empty(),
        "{drifted:?} differ from the types; run `UPDATE_CONTRACTS=1 cargo test --lib contracts`"
    );
}
