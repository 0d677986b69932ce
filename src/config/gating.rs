//! Which parts of the risk analysis run and are written, and why the others do not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, EmitArtifacts};

/// What an index holds. Each mode has its own, and building one leaves the other alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Mode {
    /// Source code.
    #[default]
    Code,
    /// Markdown: a chunk per heading, and an edge per relative link.
    Prose,
}

impl Mode {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Prose => "prose",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gate {
    pub enabled: bool,
    /// The setting that turned it off.
    pub reason: Option<&'static str>,
}

impl Gate {
    const OPEN: Self = Self { enabled: true, reason: None };

    /// The first reason stays, since it is the one to change first.
    fn unless(self, closed: bool, reason: &'static str) -> Self {
        if self.enabled && closed { Self { enabled: false, reason: Some(reason) } } else { self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gating {
    /// Rules are matched, and flows inside one chunk are found.
    pub risk: Gate,
    /// The interprocedural state exists, and chunks carry compact summaries.
    pub interprocedural: Gate,
    /// Flows are followed between chunks.
    pub propagation: Gate,
    /// `risk_findings.jsonl` is written.
    pub findings_artifact: Gate,
    /// `risk_summaries.jsonl` and `risk_interprocedural_stats.json` are written.
    pub summary_artifacts: Gate,
    /// `risk_flows.jsonl` and `call_sites.jsonl` are written.
    pub flow_artifacts: Gate,
}

impl Gating {
    pub(crate) fn named(self) -> [(&'static str, Gate); 6] {
        [
            ("Risk analysis", self.risk),
            ("Interprocedural analysis", self.interprocedural),
            ("Propagation", self.propagation),
            ("Findings artifact", self.findings_artifact),
            ("Summary artifacts", self.summary_artifacts),
            ("Flow artifacts", self.flow_artifacts),
        ]
    }
}

/// The effective config, and what it turns off.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigReport {
    /// Null when there is none.
    pub config_file: Option<String>,
    pub mode: Mode,
    #[serde(flatten)]
    pub config: Config,
    pub gating: Gating,
}

impl Config {
    pub(crate) fn report(mut self, mode: Mode) -> ConfigReport {
        self.indexing.graph.caps = self.indexing.caps();
        let config_file = self.source.as_ref().map(|source| source.path.display().to_string());
        ConfigReport { config_file, mode, gating: self.gating(mode), config: self }
    }

    pub(crate) fn gating(&self, mode: Mode) -> Gating {
        let settings = &self.indexing.risk_interprocedural;
        let risk = Gate::OPEN
            .unless(mode != Mode::Code, "the mode is prose")
            .unless(!self.analysis_policy.risk.enabled, "analysisPolicy.risk.enabled is false");
        let interprocedural = risk.unless(!settings.enabled, "indexing.riskInterprocedural.enabled is false");
        let propagation =
            interprocedural.unless(settings.summary_only, "indexing.riskInterprocedural.summaryOnly is true");
        let written = |gate: Gate| {
            let none = settings.emit_artifacts == EmitArtifacts::None;
            gate.unless(none, "indexing.riskInterprocedural.emitArtifacts is \"none\"")
        };
        Gating {
            risk,
            interprocedural,
            propagation,
            findings_artifact: written(risk),
            summary_artifacts: written(interprocedural),
            flow_artifacts: written(propagation),
        }
    }
}
