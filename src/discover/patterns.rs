//! The config's `include` and `exclude`, and which of their patterns match nothing.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use ignore::Match;
use ignore::gitignore::Gitignore;
use rustc_hash::FxHashSet;

use super::{Tracked, names};
use crate::config::{Glob, Indexing};

pub(super) struct Patterns<'a> {
    settings: &'a Indexing,
    include: Gitignore,
    exclude: Gitignore,
    /// Those that have decided about some path.
    used: Mutex<FxHashSet<String>>,
}

impl<'a> Patterns<'a> {
    pub(super) fn new(settings: &'a Indexing) -> Self {
        let [include, exclude] = [&settings.include, &settings.exclude].map(|globs| Glob::matcher(globs));
        Self { settings, include, exclude, used: Mutex::default() }
    }

    /// For a path whose folders are known not to be excluded.
    pub(super) fn excludes(&self, path: &str, is_folder: bool) -> bool {
        self.selects(self.exclude.matched(path, is_folder))
    }

    /// For a path that git lists, and that no walk has led to. `has_file` knows the others.
    pub(super) fn leaves_out(&self, path: &str, is_folder: bool, has_file: impl Fn(&str) -> bool) -> bool {
        let is_left_out = |folder: &str| {
            let name = folder.rsplit('/').next().unwrap_or(folder);
            let is_go_vendor = name == "vendor" && has_file(&format!("{folder}/modules.txt"));
            self.excludes(folder, true) || ((names::holds_dependencies(name) || is_go_vendor) && !self.asks_for(name))
        };
        path.match_indices('/').any(|(end, _)| is_left_out(&path[..end])) || self.excludes(path, is_folder)
    }

    pub(super) fn includes(&self, file: &str) -> bool {
        self.include.is_empty() || self.selects(self.include.matched_path_or_any_parents(file, false))
    }

    /// For a folder whose files are not known.
    pub(super) fn may_include_within(&self, folder: &str) -> bool {
        let may_enter = |glob: &Glob| {
            let pattern = glob.as_str().trim_end_matches('/');
            let parts = pattern.trim_start_matches('/').split('/');
            let literal = parts.take_while(|part| !part.contains(['*', '?', '[', '{']));
            !pattern.contains('/') || literal.zip(folder.split('/')).all(|(wanted, part)| wanted == part)
        };
        self.include.is_empty() || self.settings.include.iter().any(may_enter)
    }

    /// Whether `include` names a folder that is otherwise left out for its name.
    pub(super) fn asks_for(&self, name: &str) -> bool {
        self.settings.include.iter().any(|glob| glob.as_str().split('/').any(|part| part == name))
    }

    fn selects(&self, verdict: Match<&ignore::gitignore::Glob>) -> bool {
        if let Some(glob) = verdict.inner() {
            let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
            if !used.contains(glob.original()) {
                used.insert(glob.original().to_owned());
            }
        }
        verdict.is_ignore()
    }

    /// A warning for each pattern that matches nothing. One that decided nothing in the walk may only have been
    /// overruled, or be about files that do not count anyway, so the tree is searched for it.
    pub(super) fn warnings(self, root: &Path, tracked: &Tracked) -> Vec<String> {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        let lists = [("include", &self.settings.include), ("exclude", &self.settings.exclude)];
        let globs = lists.into_iter().flat_map(|(key, globs)| globs.iter().map(move |glob| (key, glob)));
        let mut idle: Vec<_> = (globs.filter(|(_, glob)| !used.contains(glob.as_str())))
            .map(|(key, glob)| (key, glob, Glob::matcher(std::slice::from_ref(glob))))
            .collect();
        let in_git = tracked.under("").iter().map(|path| (path.clone(), false));
        for (path, is_folder) in on_disk(root).chain(in_git) {
            if idle.is_empty() {
                break;
            }
            idle.retain(|(.., matcher)| matcher.matched_path_or_any_parents(&path, is_folder).is_none());
        }
        let warning = |(key, glob, _): (_, &Glob, _)| {
            format!("the pattern `{}` in indexing.{key} matches nothing; correct or remove it", glob.as_str())
        };
        idle.into_iter().map(warning).collect()
    }
}

/// Each path, and whether it is a folder's. Folders of tools and dependencies are not entered.
fn on_disk(root: &Path) -> impl Iterator<Item = (String, bool)> {
    let is_in_sight = |entry: &walkdir::DirEntry| {
        let parent = entry.path().parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        entry.depth() <= 1 || !names::is_foreign(&parent)
    };
    walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_in_sight).flatten().filter_map(move |entry| {
        let path = entry.path().strip_prefix(root).ok()?.as_os_str().as_encoded_bytes();
        Some((names::display_name(path), entry.file_type().is_dir()))
    })
}
