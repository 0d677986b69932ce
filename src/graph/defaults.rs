//! The caps of a neighbourhood when the user sets none. `pairofcleats calibrate` writes their file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Caps;

const CALIBRATED: &str = include_str!("../../docs/perf/graph-caps-defaults.json");

pub(crate) const TYPICAL_PRESET: Caps = Caps {
    max_depth: Some(2),
    max_fanout_per_node: Some(25),
    max_nodes: Some(250),
    max_edges: Some(500),
    max_paths: Some(200),
    max_candidates: Some(25),
    max_work_units: Some(50_000),
    max_wall_clock_ms: None,
};

pub(crate) const HUGE_PRESET: Caps = Caps {
    max_depth: Some(1),
    max_fanout_per_node: Some(10),
    max_nodes: Some(100),
    max_edges: Some(200),
    max_paths: Some(50),
    max_candidates: Some(10),
    max_work_units: Some(15_000),
    max_wall_clock_ms: None,
};

/// The kinds of repo that are measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tier {
    Small,
    Typical,
    Large,
    Huge,
    /// Of an awkward shape, whatever its size.
    Problematic,
}

/// Default caps, by `languageId` and tier.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CapDefaults {
    pub version: String,
    /// How the caps follow from the measurements.
    pub rule: String,
    pub languages: BTreeMap<String, BTreeMap<Tier, Calibrated>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Calibrated {
    /// The ids of the repos measured.
    pub repos: Vec<String>,
    /// Their mean size. A repo gets the caps of the tier that is nearest to its own size, by ratio.
    pub chunks: usize,
    pub caps: Caps,
    /// The share of random seeds whose neighbourhoods these caps cut, `maxDepth` aside.
    pub truncation_rate: f64,
}

impl CapDefaults {
    fn nearest(&self, language_id: &str, chunks: usize) -> Option<Caps> {
        let remoteness = |calibrated: &Calibrated| (calibrated.chunks.max(1) as f64 / chunks.max(1) as f64).ln().abs();
        let sizes = self.languages.get(language_id)?.iter().filter(|(tier, _)| **tier != Tier::Problematic);
        sizes
            .min_by(|one, other| remoteness(one.1).total_cmp(&remoteness(other.1)))
            .map(|(_, calibrated)| calibrated.caps)
    }
}

pub(crate) fn default_caps(language_id: &str, chunks: usize) -> Caps {
    let defaults: CapDefaults = serde_json::from_str(CALIBRATED).expect("a test reads the file that is built in");
    defaults.nearest(language_id, chunks).unwrap_or(TYPICAL_PRESET)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gets_its_own_caps_and_none_is_below_the_preset() {
        let defaults: CapDefaults = serde_json::from_str(CALIBRATED).unwrap();
        let floor = serde_json::to_value(TYPICAL_PRESET).unwrap();
        assert!(!defaults.languages.is_empty());
        for (language, tiers) in &defaults.languages {
            for (&tier, calibrated) in tiers {
                assert!(tier == Tier::Problematic || default_caps(language, calibrated.chunks) == calibrated.caps);
                let caps = serde_json::to_value(calibrated.caps).unwrap();
                assert!(floor.as_object().unwrap().iter().all(|(cap, least)| caps[cap].as_u64() >= least.as_u64()));
            }
        }
        assert_eq!(default_caps("markdown", 10), TYPICAL_PRESET);
    }
}
