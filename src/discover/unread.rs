//! Code that belongs to the repo, but that the walk cannot get at.

use std::path::Path;

use super::patterns::Patterns;
use super::{Classifier, Tracked, names};

/// A folder with more entries than this is taken to hold source.
const MAX_ENTRIES_SEARCHED: usize = 2000;

pub(super) const NOT_CHECKED_OUT: &str = "a submodule that is not checked out; run `git submodule update --init`";
const ABSENT: &str = "git tracks it, but it is not on disk; widen a sparse checkout, or restore or `git rm` the file";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unread {
    pub path: String,
    pub is_folder: bool,
    /// The path itself, or the outermost folder around it of which nothing can be read.
    pub outermost: String,
    pub reason: String,
}

impl Unread {
    pub(crate) fn file(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), is_folder: false, outermost: path.to_owned(), reason: reason.into() }
    }

    pub(super) fn folder(path: &str, reason: impl Into<String>) -> Self {
        Self { is_folder: true, ..Self::file(path, reason) }
    }
}

/// The source and the submodules among `paths`, which git tracks at or under the missing `outermost`.
pub(super) fn absent(
    outermost: &str,
    paths: &[String],
    tracked: &Tracked,
    patterns: &Patterns<'_>,
    classifier: &impl Classifier,
) -> Vec<Unread> {
    let unread = paths.iter().filter_map(|path| {
        let unread = if tracked.is_unlisted_submodule(path) {
            patterns.may_include_within(path).then(|| Unread::folder(path, NOT_CHECKED_OUT))?
        } else {
            (classifier.source(path).is_some() && patterns.includes(path)).then(|| Unread::file(path, ABSENT))?
        };
        let counts = !patterns.leaves_out(path, unread.is_folder, |file| tracked.has_file(file));
        counts.then(|| Unread { outermost: outermost.to_owned(), ..unread })
    });
    unread.collect()
}

/// What a symlink hides, when its own name is not that of a source file. Nothing outside the repo is listed.
pub(super) fn behind_link(root: &Path, path: &str, link: &Path, classifier: &impl Classifier) -> Option<Unread> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let reason = match link.canonicalize() {
        _ if names::is_foreign(name) => return None,
        Ok(target) if target.starts_with(root) => {
            let hides_source = target.is_dir() && holds_source(path, &target, classifier);
            hides_source.then_some("a symlink to a folder of source, and imports do not follow links")?
        }
        Ok(target) if target.is_dir() => "a symlink to a folder outside the repo",
        // With an extension it stands for a file, and that is not source.
        _ if name.contains('.') => return None,
        Ok(_) => "a symlink to a file outside the repo, which may be a script",
        Err(_) => "a symlink whose target is missing",
    };
    Some(Unread::folder(path, reason))
}

/// Whether the folder at `location` would give source if it were walked under the name `path`.
pub(super) fn holds_source(path: &str, location: &Path, classifier: &impl Classifier) -> bool {
    let is_own = |entry: &walkdir::DirEntry| !names::is_foreign(&entry.file_name().to_string_lossy());
    let entries = walkdir::WalkDir::new(location).into_iter().filter_entry(|entry| entry.depth() == 0 || is_own(entry));
    entries.flatten().enumerate().any(|(searched, entry)| {
        let inside = entry.path().strip_prefix(location).unwrap_or(entry.path());
        searched >= MAX_ENTRIES_SEARCHED
            || (entry.file_type().is_file() && classifier.source(&format!("{path}/{}", inside.display())).is_some())
    })
}
