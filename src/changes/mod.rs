//! Which lines changed, from git or from a patch, and what the files were before.

mod base;
mod git;
mod patch;
mod renames;
#[cfg(test)]
mod tests;
mod touched;
mod versions;

use std::path::Path;

pub(crate) use base::{Base, BaseFile};
pub(crate) use git::since;
pub(crate) use patch::parse_patch;
pub(crate) use renames::renames;
pub(crate) use touched::TouchedPaths;
pub(crate) use versions::Version;

/// Paths are relative to the repo's root, and lines are those of the files as they are now.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Changes {
    pub files: Vec<FileChange>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct FileChange {
    /// Absent for a new file.
    pub old_path: Option<String>,
    /// Absent for a deleted file.
    pub new_path: Option<String>,
    /// In order. A rename or a change of mode may have none.
    pub hunks: Vec<Hunk>,
    /// The text of the hunks' lines, in order.
    pub removed_lines: Vec<String>,
    pub added_lines: Vec<String>,
    /// No hunks say what changed, so all of it counts: an untracked or binary file, or a submodule's folder.
    pub is_whole: bool,
}

/// One run of removed and added lines, with no context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hunk {
    /// The first added line or, if there is none, the line after the gap.
    pub start: u32,
    pub added: u32,
    pub removed: u32,
}

impl Changes {
    /// A patch of a repo inside a larger checkout may name its files from either root.
    pub(crate) fn in_repo(self, root: &Path) -> Self {
        let prefix = git_prefix(root);
        let is_inside = |path: &Option<String>| path.as_ref().is_some_and(|path| path.starts_with(&prefix));
        let is_from_git_root =
            self.files.iter().any(|change| is_inside(&change.old_path) || is_inside(&change.new_path));
        if is_from_git_root && !prefix.is_empty() { self.within(&prefix) } else { self }
    }

    /// Makes paths from the git root relative to the folder `prefix`, and forgets what is outside it.
    pub(crate) fn within(mut self, prefix: &str) -> Self {
        for change in &mut self.files {
            for path in [&mut change.old_path, &mut change.new_path] {
                *path = path.as_deref().and_then(|path| path.strip_prefix(prefix)).map(str::to_owned);
            }
            change.is_whole |= change.old_path.is_none() && change.hunks.is_empty();
        }
        self.files.retain(|change| change.old_path.is_some() || change.new_path.is_some());
        self
    }
}

/// The way from the enclosing git root to `root`, ending in `/`. Empty if they are the same, or there is no git.
pub(crate) fn git_prefix(root: &Path) -> String {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let git_root = root.ancestors().find(|folder| folder.join(".git").exists());
    let way = git_root.and_then(|git_root| root.strip_prefix(git_root).ok());
    way.into_iter().flatten().map(|part| path_text(part.as_encoded_bytes()) + "/").collect()
}

/// A path as the index spells it.
fn path_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}
