//! The files of the tree that are no indexed source: configs, manifests, scripts and the source that was left out.

use std::path::Path;

use super::conventions::CONVENTIONS;
use super::network::Network;
use crate::text;

const MAX_BYTES: u64 = 1 << 20;

impl Network<'_> {
    /// The path and text of each that is wanted, in order of folder and name. Prose, large and binary files, and what
    /// a `.gitignore` names are left out.
    pub(super) fn other_files(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (String, String)> {
        let (root, build) = (self.index.root().to_owned(), self.index.build_dir().to_owned());
        let is_entered = move |entry: &ignore::DirEntry| {
            let path = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.depth() == 0
                || !(build.starts_with(entry.path()) || CONVENTIONS.unread_files.has_entry(path, is_folder))
        };
        let mut walk = ignore::WalkBuilder::new(self.index.root());
        walk.standard_filters(false).git_ignore(true).require_git(false).filter_entry(is_entered);
        walk.sort_by_file_path(Path::cmp).build().flatten().filter_map(move |entry| {
            let path = entry.path().strip_prefix(self.index.root()).ok()?.to_string_lossy();
            let path = path.replace(std::path::MAIN_SEPARATOR, "/");
            let is_read = is_wanted(&path)
                && matches!(self.graph.find_file(&path), Ok(None))
                && entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES);
            let content = is_read.then(|| fs_err::read(entry.path()).ok())??;
            memchr::memchr(0, &content).is_none().then(|| (path, text::decode(content)))
        })
    }
}
