//! The paths that a change adds or alters, without a look at their content.

use std::collections::BTreeSet;
use std::path::Path;

use super::git::{Git, UNTRACKED};
use super::path_text;
use crate::Result;

/// A deleted file has nothing left to read, and a moved one may have become product code.
const NAMES: &[&str] =
    &["diff", "--name-only", "-z", "--relative", "--no-renames", "--diff-filter=d", "--ignore-submodules=none"];

pub(crate) struct TouchedPaths(BTreeSet<String>);

impl TouchedPaths {
    /// Nothing for the all-zero revision, since which everything is new.
    pub(crate) fn since(root: &Path, revision: &str) -> Result<Option<Self>> {
        if revision.bytes().all(|digit| digit == b'0') {
            return Ok(None);
        }
        let git = Git { root };
        let base = git.merge_base(revision)?;
        // What is committed or staged counts even where the work tree lacks it.
        let diff = |side: &[&str]| git.output(&[NAMES, side, &["--end-of-options", &base, "--"]].concat());
        let listing = [diff(&[])?, diff(&["--cached"])?, git.output(UNTRACKED)?].concat();
        let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        Ok(Some(Self(paths.map(|path| path_text(path.strip_suffix(b"/").unwrap_or(path))).collect())))
    }

    /// Whether the change has this path, something inside it, or a submodule around it.
    pub(crate) fn overlap(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        folder.match_indices('/').any(|(end, _)| self.0.contains(&folder[..end]))
            || self.0.range(folder.clone()..).next().is_some_and(|touched| touched.starts_with(&folder))
    }
}
