//! The paths that a change adds or alters, without a look at their content.

use std::collections::BTreeSet;
use std::path::Path;

use super::git::{Git, UNTRACKED};
use super::{git_prefix, path_text};
use crate::Result;

/// What is committed or staged, even where the work tree lacks it. A moved file may have become product code.
const STAGED: &[&str] = &[
    "diff",
    "--cached",
    "--name-only",
    "-z",
    "--relative",
    "--no-renames",
    "--diff-filter=d",
    "--ignore-submodules=none",
    "--end-of-options",
];

/// Unlike `diff --name-only`, this compares content where only a file's times differ.
const UNSTAGED: &[&str] =
    &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=none", "--", "."];

pub(crate) struct TouchedPaths(BTreeSet<String>);

impl TouchedPaths {
    pub(crate) fn since(root: &Path, revision: &str) -> Result<Self> {
        let git = Git { root };
        let base = git.merge_base(revision)?;
        let listing = [git.output(&[STAGED, &[&base, "--"]].concat())?, git.output(UNTRACKED)?].concat();
        let paths = entries(&listing).map(|path| path.trim_end_matches('/').to_owned());
        let (status, prefix) = (git.output(UNSTAGED)?, git_prefix(root));
        let edited = entries(&status).filter_map(|entry| {
            let (state, path) = entry.split_at_checked("XY ".len())?;
            // A deleted file has nothing left to read.
            path.strip_prefix(&prefix).filter(|_| !state.contains('D')).map(str::to_owned)
        });
        Ok(Self(paths.chain(edited).collect()))
    }

    /// Whether the change has this path, something inside it, or a submodule around it. The root is the empty path.
    pub(crate) fn overlap(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        (path.is_empty() && !self.0.is_empty())
            || folder.match_indices('/').any(|(end, _)| self.0.contains(&folder[..end]))
            || self.0.range(folder.clone()..).next().is_some_and(|touched| touched.starts_with(&folder))
    }
}

fn entries(listing: &[u8]) -> impl Iterator<Item = String> {
    listing.split(|&byte| byte == 0).filter(|entry| !entry.is_empty()).map(path_text)
}
