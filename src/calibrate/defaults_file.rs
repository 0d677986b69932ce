//! The file that `--write-defaults` names, and what becomes of the rows that it already has.

use std::path::{Path, PathBuf};

use super::repos::ListedRepo;
use super::{no_defaults, write_json};
use crate::graph::{Calibrated, CapDefaults, Tier};
use crate::{Error, ErrorKind, Result, text};

pub(super) struct DefaultsFile {
    path: PathBuf,
    kept: CapDefaults,
    /// Tells the user what the file is about to lose.
    warning: Option<String>,
}

impl DefaultsFile {
    /// For a run over the whole list, whose rows are all that the file will hold.
    pub(super) fn to_replace(path: &Path, measured: &[&ListedRepo]) -> Self {
        let lost = read(path).map(|earlier| {
            let rows = earlier.languages.values().flat_map(|tiers| tiers.values());
            rows.flat_map(|row| unmeasured(row, measured)).collect::<Vec<_>>().join(", ")
        });
        let warning = match lost {
            Ok(ids) if ids.is_empty() => None,
            Ok(ids) => Some(format!("{} no longer has caps from {ids}, which the list does not name", path.display())),
            Err(problem) => Some(format!("{} was replaced, and held no default caps: {problem}", path.display())),
        };
        Self { path: path.to_owned(), kept: no_defaults(), warning }
    }

    /// For a run over some of the list, which leaves the other repos' rows as they are.
    pub(super) fn to_update(path: &Path, measured: &[&ListedRepo]) -> Result<Self> {
        let refuse = |problem: String| {
            let message = format!("{}: {problem}. Without --only, the whole file is replaced", path.display());
            Error::new(ErrorKind::Usage, message)
        };
        let mut kept = read(path).map_err(|problem| refuse(format!("its rows cannot be kept: {problem}")))?;
        let CapDefaults { version, rule, .. } = no_defaults();
        if kept.version != version || kept.rule != rule {
            return Err(refuse("its rows come from another version or rule, so new ones cannot join them".to_owned()));
        }
        for (language, tiers) in &mut kept.languages {
            let is_outdated = |tier: Tier, row: &Calibrated| {
                let feeds_row = |repo: &ListedRepo| repo.language == *language && repo.tier == tier;
                measured.iter().any(|repo| feeds_row(repo) || row.repos.contains(&repo.id))
            };
            // A row is a percentile over the samples of all its repos, and the file keeps no samples.
            let outdated = tiers.iter().filter(|(tier, row)| is_outdated(**tier, row));
            if let Some(id) = outdated.flat_map(|(_, row)| unmeasured(row, measured)).next() {
                return Err(refuse(format!("the {language} row to replace also comes from {id}; add it to --only")));
            }
            tiers.retain(|tier, row| !is_outdated(*tier, row));
        }
        kept.languages.retain(|_, tiers| !tiers.is_empty());
        Ok(Self { path: path.to_owned(), kept, warning: None })
    }

    /// Returns any warning for the user.
    pub(super) fn write(mut self, measured: &CapDefaults) -> Result<Option<String>> {
        for (language, tiers) in &measured.languages {
            let rows = tiers.iter().map(|(&tier, row)| (tier, Calibrated { repos: row.repos.clone(), ..*row }));
            self.kept.languages.entry(language.clone()).or_default().extend(rows);
        }
        write_json(&self.path, &self.kept).map(|()| self.warning)
    }
}

/// A file that is missing or empty has no rows.
fn read(path: &Path) -> Result<CapDefaults, String> {
    let text = if path.is_file() { text::read(path).map_err(|error| error.kind().to_string())? } else { String::new() };
    if text.trim().is_empty() {
        Ok(no_defaults())
    } else {
        serde_json::from_str(&text).map_err(|error| error.to_string())
    }
}

fn unmeasured<'a>(row: &'a Calibrated, measured: &[&ListedRepo]) -> impl Iterator<Item = &'a str> {
    row.repos.iter().filter(|&id| measured.iter().all(|repo| repo.id != *id)).map(String::as_str)
}
