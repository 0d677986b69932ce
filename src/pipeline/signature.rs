//! The build signature: a hash of everything that an index depends on, in parts.

use serde::{Deserialize, Serialize};

use super::Checkout;
use super::inputs::Input;
use crate::config::{Indexing, RiskRules};
use crate::identity::{digest, hex, long_id};

/// Changes with any edit to the product, its built-in rules included: see `build.rs`.
pub(super) const TOOL_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("PAIROFCLEATS_SOURCE_HASH"));

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Signature {
    tool: String,
    config: String,
    rules: String,
    sources: String,
    manifests: String,
}

impl Signature {
    pub(super) fn of(checkout: &Checkout, inputs: &[Input]) -> Self {
        let config = &checkout.config;
        let rules = json(&config.indexing.risk_rules);
        // `retrieval` is left out, since only queries read it.
        let indexing = Indexing { risk_rules: RiskRules::default(), ..config.indexing.clone() };
        Self {
            tool: TOOL_VERSION.to_owned(),
            config: hex(&digest([checkout.mode.name(), &json(&config.analysis_policy), &json(&indexing)])),
            rules: hex(&digest(checkout.rule_files.iter().map(|(_, text)| text).chain([&rules]).map(String::as_str))),
            sources: hash_of_files(inputs.iter().filter(|input| input.front_end.is_some())),
            manifests: hash_of_files(inputs.iter().filter(|input| input.is_manifest)),
        }
    }

    /// The `indexSignature` of artifacts and reports.
    pub(super) fn id(&self) -> String {
        long_id(self.parts().map(|(_, value)| value))
    }

    pub(super) fn parts_changed_since(&self, earlier: &Self) -> Vec<&'static str> {
        let pairs = self.parts().into_iter().zip(earlier.parts());
        pairs.filter(|(now, before)| now != before).map(|((name, _), _)| name).collect()
    }

    fn parts(&self) -> [(&'static str, &str); 5] {
        [
            ("tool", &self.tool),
            ("config", &self.config),
            ("rules", &self.rules),
            ("sources", &self.sources),
            ("manifests", &self.manifests),
        ]
    }
}

fn json(settings: &impl Serialize) -> String {
    serde_json::to_string(settings).expect("settings were read from JSON")
}

fn hash_of_files<'a>(inputs: impl Iterator<Item = &'a Input>) -> String {
    let mut listing = Vec::new();
    for input in inputs {
        let content = input.hash.as_ref().map_or_else(String::as_bytes, |hash| &hash[..]);
        for field in [input.path.as_bytes(), content] {
            listing.extend((field.len() as u64).to_le_bytes());
            listing.extend(field);
        }
    }
    hex(&super::inputs::sha256(&listing))
}
