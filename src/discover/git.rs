//! Asks git which files it tracks.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::display_name;
use crate::{Error, ErrorKind, Result};

/// A hook sets these for its own repo, which need not be the one being indexed.
pub(crate) const INHERITED_LOCATIONS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"];

const SUBMODULE_MODE: &[u8] = b"160000";

/// The nearest folder at or above `folder` that holds a git checkout, worktree or submodule.
pub(crate) fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The sorted paths that git tracks under the repo's root. Without git there are none.
#[derive(Debug, Default)]
pub(crate) struct Tracked {
    paths: Vec<String>,
    /// Those of `paths` that are submodules with no files of their own to list.
    unlisted_submodules: Vec<String>,
    /// Why git could not be asked, though the repo looks like a checkout.
    pub warning: Option<String>,
}

impl Tracked {
    pub(crate) fn list(root: &Path) -> Result<Self> {
        let mut tracked = Self::default();
        if git_root(root).is_some() {
            tracked.add_checkout(root, "")?;
        }
        tracked.paths.sort_unstable();
        // A file with a merge conflict is listed once for each side.
        tracked.paths.dedup();
        Ok(tracked)
    }

    /// git's own `--recurse-submodules` says nothing of a submodule that is registered but was never fetched.
    fn add_checkout(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        let listing = match list_stage(folder)? {
            Ok(listing) => listing,
            Err(cause) => {
                self.warning = Some(format!("files that git tracks despite a .gitignore are not indexed ({cause})"));
                return Ok(());
            }
        };
        for entry in listing.split(|&byte| byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
            let name = &entry[tab + 1..];
            let path = [prefix, &display_name(name)].concat();
            if entry.starts_with(SUBMODULE_MODE) {
                let (location, known) = (folder.join(native_path(name)), self.paths.len());
                if name != b"./" && !location.is_symlink() && location.join(".git").exists() {
                    self.add_checkout(&location, &format!("{path}/"))?;
                }
                if self.paths.len() > known {
                    continue;
                }
                self.unlisted_submodules.push(path.clone());
            }
            self.paths.push(path);
        }
        Ok(())
    }

    #[cfg(test)]
    pub(super) fn from_listing(listing: &[u8]) -> Self {
        let mut paths: Vec<_> =
            listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(display_name).collect();
        paths.sort_unstable();
        Self { paths, ..Self::default() }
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
        !self.under(&format!("{path}/")).is_empty()
    }

    pub(super) fn is_unlisted_submodule(&self, path: &str) -> bool {
        self.unlisted_submodules.iter().any(|submodule| submodule == path)
    }

    /// `prefix` is a folder's path with a final `/`, or nothing for the root.
    pub(super) fn under(&self, prefix: &str) -> &[String] {
        let rest = &self.paths[self.paths.partition_point(|tracked| tracked.as_str() < prefix)..];
        &rest[..rest.partition_point(|tracked| tracked.starts_with(prefix))]
    }

    /// The path of each file and folder right inside a folder, with the tracked paths that it stands for.
    pub(super) fn children<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a [String])> {
        let mut rest = self.under(prefix);
        std::iter::from_fn(move || {
            let first = rest.first()?;
            let end = first[prefix.len()..].find('/').map(|slash| prefix.len() + slash);
            let count = end.map_or(1, |end| rest.partition_point(|path| path.starts_with(&first[..=end])));
            Some((&first[..end.unwrap_or(first.len())], rest.split_off(..count)?))
        })
    }
}

/// The inner error is why git could not answer.
fn list_stage(folder: &Path) -> Result<Result<Vec<u8>, String>> {
    let mut git = Command::new("git");
    for name in INHERITED_LOCATIONS {
        git.env_remove(name);
    }
    // A file-system monitor is a program named by the checkout's own settings.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--stage"]);
    let cause = match git.current_dir(folder).env("LC_ALL", "C").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(Ok(output.stdout)),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => format!("cannot run git: {error}"),
    };
    if cause.contains("safe.directory") {
        let checkout = git_root(folder).unwrap_or(folder).display();
        let message = format!(
            "git refuses {checkout} because another user owns it; if you trust it, run \
             `git config --global --add safe.directory {checkout}`"
        );
        return Err(Error::new(ErrorKind::Io, message));
    }
    Ok(Err(cause.lines().next().unwrap_or("git failed").to_owned()))
}

#[cfg(unix)]
fn native_path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn native_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
