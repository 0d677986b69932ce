//! Asks git which files it tracks.

use std::path::Path;
use std::process::{Command, Stdio};

use super::display_name;
use crate::{Error, ErrorKind, Result};

/// A hook sets these for its own repo, which need not be the one being indexed.
const INHERITED_LOCATIONS: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"];

/// The nearest folder at or above `folder` that holds a git checkout, worktree or submodule.
pub(crate) fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The sorted paths that git tracks under the repo's root. Without git there are none.
#[derive(Debug, Default)]
pub(crate) struct Tracked {
    paths: Vec<String>,
    /// Why git could not be asked, though the repo looks like a checkout.
    pub warning: Option<String>,
}

impl Tracked {
    pub(crate) fn list(root: &Path) -> Result<Self> {
        let Some(checkout) = git_root(root) else { return Ok(Self::default()) };
        let mut git = Command::new("git");
        for name in INHERITED_LOCATIONS {
            git.env_remove(name);
        }
        // A file-system monitor is a program named by the checkout's own settings.
        git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--recurse-submodules"]);
        let cause = match git.current_dir(root).env("LC_ALL", "C").stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => return Ok(Self::from_listing(&output.stdout)),
            Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
            Err(error) => format!("cannot run git: {error}"),
        };
        if cause.contains("safe.directory") {
            let checkout = checkout.display();
            let message = format!(
                "git refuses {checkout} because another user owns it; if you trust it, run \
                 `git config --global --add safe.directory {checkout}`"
            );
            return Err(Error::new(ErrorKind::Io, message));
        }
        let cause = cause.lines().next().unwrap_or("git failed");
        let warning = format!("files that git tracks despite a .gitignore are not indexed ({cause})");
        Ok(Self { paths: Vec::new(), warning: Some(warning) })
    }

    pub(super) fn from_listing(listing: &[u8]) -> Self {
        let mut paths: Vec<_> =
            listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(display_name).collect();
        paths.sort_unstable();
        Self { paths, warning: None }
    }

    /// Ignores case, as some file systems do.
    pub(crate) fn first_within(&self, folder: &str) -> Option<&str> {
        self.paths.iter().map(String::as_str).find(|path| {
            path.split_at_checked(folder.len())
                .is_some_and(|(head, rest)| head.eq_ignore_ascii_case(folder) && rest.starts_with('/'))
        })
    }

    pub(super) fn has_file(&self, path: &str) -> bool {
        self.paths.binary_search_by(|tracked| tracked.as_str().cmp(path)).is_ok()
    }

    pub(super) fn has_folder(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        let first = self.paths.partition_point(|tracked| *tracked < prefix);
        self.paths.get(first).is_some_and(|tracked| tracked.starts_with(&prefix))
    }
}
