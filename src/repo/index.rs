//! Opens an index for queries, as fresh as the caller asks.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Repo;
use crate::config::Config;
use crate::pipeline::{BaseFindings, Built, Checkout, Receipt, Survey, write};
use crate::risk::Rules;
use crate::store::folder::HeldBuild;
use crate::store::rows::{IndexState, LineRemarks, TracedFlows};
use crate::{BuildOptions, Clock, Error, ErrorKind, Result};

/// What to do about an index that may not match the tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Freshness {
    /// Build or update the index first. Otherwise it is read as it stands, and nothing is written.
    pub refresh: bool,
    /// What a mismatch then leads to.
    pub tolerance: Tolerance,
}

impl Default for Freshness {
    fn default() -> Self {
        Self { refresh: true, tolerance: Tolerance::Warn }
    }
}

/// What a stale tree, or a signature or schema version that does not match, leads to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tolerance {
    /// A failure.
    Strict,
    /// A warning.
    #[default]
    Warn,
    /// Nothing.
    Loose,
}

impl Tolerance {
    /// The warning to give, if any.
    pub(crate) fn mismatch(self, message: impl Into<String>) -> Result<Option<String>> {
        match self {
            Self::Strict => Err(Error::new(ErrorKind::IndexMismatch, message)),
            Self::Warn => Ok(Some(message.into())),
            Self::Loose => Ok(None),
        }
    }
}

/// One build, opened for queries. Later builds neither change nor remove it while this exists.
pub struct Index {
    checkout: Checkout,
    build: HeldBuild,
    signature: String,
    tolerance: Tolerance,
    clock: Clock,
    warnings: Vec<String>,
    risk_warnings: Vec<String>,
    tree: Tree,
}

/// What is known of the tree beside the build.
enum Tree {
    Surveyed(Survey),
    /// Nobody has looked since this build.
    Unseen(Box<Receipt>),
}

impl Repo {
    /// Unless it was given a config file, this uses the one that the last build used.
    pub fn open(&self, Freshness { refresh, tolerance }: Freshness) -> Result<Index> {
        let checkout = self.checkout()?;
        let (build, signature, mut warnings, risk_warnings, tree) = if refresh {
            let Built { build, report, risk_warnings, survey } =
                checkout.build(BuildOptions::default(), self.clock, &*self.progress)?;
            (build, report.index_signature, report.warnings, risk_warnings, Tree::Surveyed(survey))
        } else {
            let (build, mut receipt) = checkout.inspect()?;
            let tree = if tolerance == Tolerance::Loose {
                Tree::Unseen(Box::new(receipt.clone()))
            } else {
                let (survey, warnings) = checkout.survey(&receipt)?;
                receipt.warnings.extend(warnings);
                if let Some(stale) = survey.staleness() {
                    receipt.warnings.extend(tolerance.mismatch(stale)?);
                }
                Tree::Surveyed(survey)
            };
            (build, receipt.index_signature(), receipt.warnings, receipt.risk_warnings, tree)
        };
        if let (None, Some(file)) = (&self.config_file, &checkout.config_file) {
            let remedy = "`pairofcleats index build` goes back to the repo's own";
            warnings.push(format!("using the config {file}, as the last build did; {remedy}"));
        }
        Ok(Index { checkout, build, signature, tolerance, clock: self.clock, warnings, risk_warnings, tree })
    }
}

impl Index {
    /// The repo's folder.
    pub fn root(&self) -> &Path {
        &self.checkout.root
    }

    /// The folder that holds the artifacts.
    pub fn build_dir(&self) -> &Path {
        &self.build.dir
    }

    /// A hash of everything that the index depends on.
    pub fn signature(&self) -> &str {
        &self.signature
    }

    /// What the user should know before trusting an answer, such as that the index is stale.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The same, and then what concerns only the findings.
    pub(crate) fn warnings_for_findings(&self) -> Vec<String> {
        [&self.warnings[..], &self.risk_warnings].concat()
    }

    /// Looks at the tree if opening the index did not.
    pub(crate) fn survey(&self) -> Result<Cow<'_, Survey>> {
        match &self.tree {
            Tree::Surveyed(survey) => Ok(Cow::Borrowed(survey)),
            Tree::Unseen(built) => Ok(Cow::Owned(self.checkout.survey(built)?.0)),
        }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.checkout.config
    }

    pub(crate) fn rules(&self) -> Result<Rules> {
        self.checkout.rules()
    }

    pub(crate) fn tolerance(&self) -> Tolerance {
        self.tolerance
    }

    pub(crate) fn clock(&self) -> Clock {
        self.clock
    }

    /// Nothing, if the tree has no such line. See [`Checkout::reanalyze`].
    pub(crate) fn line_remarks(&self, path: &str, line: u32) -> Result<Option<LineRemarks>> {
        self.checkout.reanalyze(|program, links, rules| write::line_remarks(program, links, rules, path, line))
    }

    /// `wanted` has the number of an origin for each fingerprint. See [`Checkout::reanalyze`].
    pub(crate) fn flows_of_origins(&self, wanted: &FxHashMap<String, u32>) -> Result<TracedFlows> {
        let settings = &self.config().indexing.risk_interprocedural;
        self.checkout
            .reanalyze(|program, links, rules| write::flows_of_origins(program, links, rules, settings, wanted))
    }

    /// See [`Checkout::analyze_base`].
    pub(crate) fn base_findings(&self, revision: &str, built: &IndexState) -> Result<BaseFindings> {
        self.checkout.analyze_base(revision, built)
    }

    /// See [`Checkout::outline`].
    pub(crate) fn outline(
        &self,
        path: &str,
        language_id: Option<&str>,
        text: &str,
    ) -> Option<Vec<super::OutlinedChunk>> {
        self.checkout.outline(path, language_id, text)
    }

    pub(crate) fn exported_settings(&self, path: &str, text: &str) -> serde_json::Value {
        self.checkout.exported_settings(path, text)
    }

    pub(crate) fn is_manifest(&self, path: &str) -> bool {
        self.checkout.is_manifest(path)
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Index").field("build_dir", &self.build.dir).finish_non_exhaustive()
    }
}
