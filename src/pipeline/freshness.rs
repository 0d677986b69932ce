//! Compares the published build with the tree.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::damage::{damaged_artifact, damaged_shards};
use super::signature::Signature;
use super::stamps::Stamps;
use super::{Checkout, FileCounts, Gaps, StatusReport, Survey};
use crate::store::folder::{Current, HeldBuild, IndexFolder};
use crate::{Error, ErrorKind, Result};

/// What the pointer remembers of a build, so that one with no change opens no artifact.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub(super) signature: Signature,
    /// The one given with `--config`: relative to the repo's root if it is inside.
    pub(super) config_file: Option<String>,
    pub(super) manifest_hash: String,
    pub(super) timed_out: bool,
    pub(super) files: FileCounts,
    pub(super) gaps: Gaps,
    pub(super) findings: Option<usize>,
    pub warnings: Vec<String>,
    /// Those that concern only the findings.
    pub risk_warnings: Vec<String>,
}

impl Receipt {
    pub(crate) fn index_signature(&self) -> String {
        self.signature.id()
    }

    /// Why this build cannot stand for `signature`. Damage is looked for only when nothing else is wrong.
    pub(super) fn reasons_to_rebuild(
        &self,
        build: &HeldBuild,
        signature: &Signature,
        folder: &IndexFolder,
        stamps: &Stamps,
    ) -> Vec<String> {
        let mut reasons = changes(&signature.parts_changed_since(&self.signature));
        if self.timed_out {
            reasons.push("the last build ran out of indexing.riskInterprocedural.timeBudgetMs".to_owned());
        }
        if reasons.is_empty() {
            let damaged = damaged_artifact(&build.dir, &self.manifest_hash, stamps);
            reasons.extend(damaged.map(|name| format!("{name} is damaged")));
            reasons.extend(damaged_shards(folder, stamps).first().map(|_| "the cache is damaged".to_owned()));
        }
        reasons
    }
}

fn changes(parts: &[&str]) -> Vec<String> {
    parts.iter().map(|part| format!("the {part} changed")).collect()
}

impl Checkout {
    pub(crate) fn status(&self) -> Result<StatusReport> {
        let (build, receipt) = published(&self.folder)?;
        let stamps = Stamps::load(&self.folder);
        let mut scan = self.scan(&stamps)?;
        let reasons = receipt.reasons_to_rebuild(&build, &Signature::of(self, &scan.inputs), &self.folder, &stamps);
        Ok(StatusReport {
            fresh: reasons.is_empty(),
            reasons,
            build_dir: build.dir,
            index_signature: receipt.index_signature(),
            files: receipt.files,
            gaps: scan.survey.merge(receipt.gaps),
            warnings: [scan.warnings, receipt.warnings, receipt.risk_warnings].concat(),
        })
    }

    /// The build as it stands, unless it is damaged.
    pub(crate) fn inspect(&self) -> Result<(HeldBuild, Receipt)> {
        let (build, receipt) = published(&self.folder)?;
        match damaged_artifact(&build.dir, &receipt.manifest_hash, &Stamps::load(&self.folder)) {
            Some(name) => Err(corrupt(build.dir.join(name))),
            None => Ok((build, receipt)),
        }
    }

    /// The tree as it is now against a build, and the warnings about the tree.
    pub(crate) fn survey(&self, built: &Receipt) -> Result<(Survey, Vec<String>)> {
        let mut scan = self.scan(&Stamps::load(&self.folder))?;
        scan.survey.merge(built.gaps.clone());
        let changes = changes(&Signature::of(self, &scan.inputs).parts_changed_since(&built.signature));
        Ok((Survey { changes, ..scan.survey }, scan.warnings))
    }
}

pub(crate) fn published(folder: &IndexFolder) -> Result<(HeldBuild, Receipt)> {
    match folder.current() {
        Current::Published(build, receipt) => Ok((build, receipt)),
        Current::Unreadable => Err(corrupt(folder.pointer())),
        Current::Absent => {
            let message = format!("there is no index in {}; run `pairofcleats index build`", folder.path().display());
            Err(Error::new(ErrorKind::IndexMissing, message))
        }
    }
}

/// The pointer and cache files that fail their checksums.
pub(crate) fn damaged_private_files(folder: &IndexFolder) -> Vec<PathBuf> {
    let stamps = Stamps::load(folder);
    let pointer = matches!(folder.current::<Receipt>(), Current::Unreadable).then(|| folder.pointer());
    let shards = damaged_shards(folder, &Stamps::empty(folder));
    pointer.into_iter().chain(shards).chain(stamps.were_damaged.then_some(stamps.path)).collect()
}

fn corrupt(file: PathBuf) -> Error {
    let message = format!("{} is damaged, or from another version; run `pairofcleats index build`", file.display());
    Error::new(ErrorKind::IndexCorrupt, message)
}
