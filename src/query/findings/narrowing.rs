//! What the repo's own settings leave out or switch off. A change can edit them, so every report lists them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Index;
use crate::config::{Glob, Indexing, Mode, ThreatModel};
use crate::repo::Survey;
use crate::risk::Rules;

/// One setting that can hide a finding.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Narrowing {
    /// A key of the config, or `.gitignore`.
    pub setting: &'static str,
    /// What it does, for a person. `values` end the sentence.
    pub effect: &'static str,
    /// The patterns, rules, paths or limit concerned.
    pub values: Vec<String>,
}

pub(super) const IGNORE_FILES: &str = ".gitignore";

impl Narrowing {
    pub(crate) fn is_from_config(&self) -> bool {
        self.setting != IGNORE_FILES
    }
}

/// From the repo's root, if it is inside.
pub(super) fn config_name(index: &Index) -> Option<String> {
    let path = &index.config().source.as_ref()?.path;
    Some(path.strip_prefix(index.root()).unwrap_or(path).display().to_string())
}

pub(super) fn narrowings(index: &Index, rules: &Rules, survey: &Survey) -> Vec<Narrowing> {
    let (indexing, defaults) = (&index.config().indexing, Indexing::default());
    let (selection, flows) = (&indexing.risk_rules, &indexing.risk_interprocedural);
    let globs = |globs: &[Glob]| globs.iter().map(|glob| glob.as_str().to_owned()).collect();
    let when = |applies: bool, what: &str| Vec::from_iter(applies.then(|| what.to_owned()));
    let below = |limit: u64, default: u64| when(limit < default, &limit.to_string());
    let gating = index.config().gating(Mode::Code);
    let all = [
        ("indexing.include", "leaves out all but", globs(&indexing.include)),
        ("indexing.exclude", "leaves out", globs(&indexing.exclude)),
        (
            "indexing.maxFileBytes",
            "skips files of more bytes than",
            below(indexing.max_file_bytes, defaults.max_file_bytes),
        ),
        (
            "indexing.graph.caps.maxCandidates",
            "cuts the targets of an ambiguous call to",
            below(indexing.max_candidates() as u64, defaults.max_candidates() as u64),
        ),
        ("indexing.riskRules.includeDefaults", "switches off", when(!selection.include_defaults, "the built-in rules")),
        (
            "indexing.riskRules.threatModels",
            "switches off",
            when(!selection.threat_models.contains(&ThreatModel::Remote), "remote"),
        ),
        ("indexing.riskRules.disable", "switches off", selection.disable.clone()),
        ("indexing.riskRules", "adds rules that can stop a flow:", rules.own_barriers()),
        ("analysisPolicy.risk.enabled", "switches off", when(!gating.risk.enabled, "the analysis")),
        ("indexing.riskInterprocedural.enabled", "switches off", when(!flows.enabled, "flows between functions")),
        (
            "indexing.riskInterprocedural.summaryOnly",
            "switches off",
            when(flows.summary_only, "flows between functions"),
        ),
        (IGNORE_FILES, "leaves out the untracked", survey.ignored.clone()),
    ];
    let in_force = all.into_iter().filter(|(.., values)| !values.is_empty());
    in_force.map(|(setting, effect, values)| Narrowing { setting, effect, values }).collect()
}
