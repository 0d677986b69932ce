//! Finds the files that count.
//!
//! A file counts when git tracks it, or when neither a `.gitignore` of the repo's nor its folder's
//! name rules it out. The config's globs apply on top. Symlinks are never followed.

mod committed;
mod git;
mod names;
mod patterns;
#[cfg(test)]
mod tests;
mod unread;
mod walk;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::config::Indexing;

pub(crate) use committed::{Classified, Committed};
pub(crate) use git::{INHERITED_LOCATIONS, Tracked, git_root};
use names::display_name;
pub(crate) use unread::Unread;

/// Tells discovery which files are wanted, so that it need know no language.
pub(crate) trait Classifier: Sync {
    type Source: Send;

    fn source(&self, path: &str) -> Option<Self::Source>;

    fn script(&self, interpreter: &str) -> Option<Self::Source>;

    fn is_manifest(&self, path: &str) -> bool;
}

pub(crate) struct Found<Source> {
    /// Relative to the root, with `/`, and with bytes that are not UTF-8 percent-encoded.
    pub path: String,
    pub location: PathBuf,
    pub source: Option<Source>,
    pub is_manifest: bool,
    /// Or else why the file must not be read.
    pub metadata: Result<Metadata, String>,
}

pub(crate) struct Discovery<Source> {
    /// Sorted by path.
    pub files: Vec<Found<Source>>,
    /// How many files there are in each language that was not wanted.
    pub other_languages: BTreeMap<&'static str, usize>,
    /// Sorted by path. A file that is there but must not be read is among `files` instead.
    pub unread: Vec<Unread>,
    /// The untracked source files, and folders of them, that a `.gitignore` leaves out.
    pub ignored: Vec<String>,
    pub warnings: Vec<String>,
}

pub(crate) fn discover<C: Classifier>(
    root: &Path,
    settings: &Indexing,
    tracked: &Tracked,
    classifier: &C,
) -> Result<Discovery<C::Source>> {
    let mut found = walk::walk(root, settings, tracked, classifier)?;
    found.files.sort_unstable_by(|a, b| (&a.path, &a.location).cmp(&(&b.path, &b.location)));
    found.files.dedup_by(|later, earlier| {
        let collides = later.path == earlier.path;
        if collides {
            found.warnings.push(format!("two files are both written {}, and one is left out; rename it", later.path));
            found.unread.push(Unread::file(&later.path, "another file's name is written the same way; rename it"));
        }
        collides
    });
    found.unread.sort_unstable();
    found.ignored.sort_unstable();
    found.warnings.sort_unstable();
    Ok(found)
}
