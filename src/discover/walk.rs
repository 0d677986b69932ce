//! The parallel walk over the repo's folders.

use std::collections::BTreeMap;
use std::fs::{DirEntry, FileType, Metadata};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Classifier, Discovery, Found, Tracked, names};
use crate::config::{Glob, Indexing};
use crate::{Result, text};

pub(super) fn walk<C: Classifier>(
    root: &Path,
    settings: &Indexing,
    tracked: &Tracked,
    classifier: &C,
) -> Result<Discovery<C::Source>> {
    // A folder below that cannot be listed is a warning, but the root must be readable.
    fs_err::read_dir(root)?;
    let walk = Walk {
        root,
        settings,
        tracked,
        classifier,
        include: Glob::matcher(&settings.include),
        exclude: Glob::matcher(&settings.exclude),
        found: Mutex::new(Discovery { files: Vec::new(), other_languages: BTreeMap::new(), warnings: Vec::new() }),
    };
    rayon::scope(|scope| walk.visit(scope, root, Folder::default()));
    Ok(walk.found.into_inner().unwrap_or_else(PoisonError::into_inner))
}

struct Walk<'a, C: Classifier> {
    root: &'a Path,
    settings: &'a Indexing,
    tracked: &'a Tracked,
    classifier: &'a C,
    include: Gitignore,
    exclude: Gitignore,
    found: Mutex<Discovery<C::Source>>,
}

#[derive(Default)]
struct Folder {
    /// Its path with a final `/`, or nothing for the root.
    prefix: String,
    /// Each `.gitignore` from the root down, with the length of its own folder's prefix.
    ignore_files: Vec<(usize, Arc<Gitignore>)>,
    /// Only what git tracks counts in here.
    is_ignored: bool,
}

impl Folder {
    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let mut verdicts = self.ignore_files.iter().rev().map(|(start, file)| file.matched(&path[*start..], is_folder));
        self.is_ignored || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

struct Entry {
    path: String,
    name_start: usize,
    kind: FileType,
    handle: DirEntry,
}

impl Entry {
    fn name(&self) -> &str {
        &self.path[self.name_start..]
    }
}

impl<C: Classifier> Walk<'_, C> {
    fn visit<'s>(&'s self, scope: &rayon::Scope<'s>, location: &Path, mut folder: Folder) {
        let entries = match list(location, &folder.prefix) {
            Ok(entries) => entries,
            Err(error) => return self.warn(format!("{} cannot be listed and is not indexed: {error}", folder.prefix)),
        };
        if entries.is_empty() && self.tracked.has_file(folder.prefix.trim_end_matches('/')) {
            let remedy = "run `git submodule update --init`, or name it in indexing.exclude";
            return self
                .warn(format!("the submodule {} is not checked out, so it is not indexed; {remedy}", folder.prefix));
        }
        let is_root = folder.prefix.is_empty();
        folder.is_ignored |= !is_root && entries.iter().any(|entry| names::marks_tool_output(entry.name()));
        if let Some(entry) = entries.iter().find(|entry| entry.name() == ".gitignore" && entry.kind.is_file()) {
            folder.ignore_files.extend(self.read_ignore_file(entry).map(|file| (entry.name_start, Arc::new(file))));
        }
        for entry in entries.into_iter().filter(|entry| !names::is_version_control(entry.name())) {
            if !entry.kind.is_dir() {
                self.consider_file(&folder, entry);
            } else if let Some(child) = self.enter(&folder, &entry) {
                let location = entry.handle.path();
                scope.spawn(move |scope| self.visit(scope, &location, child));
            }
        }
    }

    fn enter(&self, parent: &Folder, entry: &Entry) -> Option<Folder> {
        let (path, name) = (&entry.path, entry.name());
        if self.exclude.matched(path, true).is_ignore() {
            return None;
        }
        let is_asked_for =
            || self.settings.include.iter().any(|glob| glob.as_str().split('/').any(|part| part == name));
        if (names::holds_dependencies(name) || names::is_vendored(name, &entry.handle.path())) && !is_asked_for() {
            if self.tracked.has_folder(path) {
                self.warn(format!(
                    "{path} holds committed dependencies and is not indexed; name it in indexing.include or indexing.exclude"
                ));
            }
            return None;
        }
        let is_ignored = parent.ignores(path, true) || (names::is_tool_output(name) && !is_asked_for());
        (!is_ignored || self.tracked.has_folder(path)).then(|| Folder {
            prefix: format!("{path}/"),
            ignore_files: parent.ignore_files.clone(),
            is_ignored,
        })
    }

    fn consider_file(&self, folder: &Folder, entry: Entry) {
        let path = entry.path.as_str();
        let (source, is_manifest) = (self.classifier.source(path), self.classifier.is_manifest(path));
        let other_language = names::other_language(entry.name());
        let may_be_script = entry.kind.is_file() && !entry.name().contains('.');
        let may_matter =
            source.is_some() || is_manifest || other_language.is_some() || may_be_script || entry.kind.is_symlink();
        if !may_matter
            || self.exclude.matched(path, false).is_ignore()
            || (folder.ignores(path, false) && !self.tracked.has_file(path))
        {
            return;
        }
        let location = entry.handle.path();
        let script = || self.classifier.script(&may_be_script.then(|| names::interpreter(&location))??);
        // Manifests count outside `include` too, since imports inside it resolve through them.
        let is_included = self.include.is_empty() || self.include.matched_path_or_any_parents(path, false).is_ignore();
        let source = if is_included { source.or_else(script) } else { None };
        if source.is_some() || is_manifest {
            let metadata = self.readable_metadata(&entry);
            self.found().files.push(Found { path: entry.path, location, source, is_manifest, metadata });
        } else if is_included && let Some(language) = other_language {
            *self.found().other_languages.entry(language).or_default() += 1;
        } else if is_included && entry.kind.is_symlink() && location.is_dir() && self.leaves_repo(&location) {
            self.warn(format!("{path} is a symlink to a folder outside the repo, which is not indexed"));
        }
    }

    fn readable_metadata(&self, entry: &Entry) -> Result<Metadata, String> {
        let metadata = entry.handle.metadata().map_err(|error| format!("cannot be read: {error}"))?;
        let (size, limit) = (metadata.len(), self.settings.max_file_bytes);
        if metadata.is_symlink() {
            Err("a symlink, which is never followed".to_owned())
        } else if !metadata.is_file() {
            Err("not a regular file".to_owned())
        } else if size > limit {
            Err(format!("{size} bytes, above indexing.maxFileBytes ({limit})"))
        } else if size > u64::from(u32::MAX / 4) {
            Err(format!("{size} bytes, too many for positions to be counted"))
        } else {
            Ok(metadata)
        }
    }

    fn leaves_repo(&self, link: &Path) -> bool {
        link.canonicalize().is_ok_and(|target| !target.starts_with(self.root))
    }

    fn read_ignore_file(&self, entry: &Entry) -> Option<Gitignore> {
        let unread = |error: &dyn std::fmt::Display| self.warn(format!("{} is not applied: {error}", entry.path));
        let text = std::fs::read(entry.handle.path()).map(text::decode).map_err(|error| unread(&error)).ok()?;
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // git takes braces literally, and a pattern that it cannot read matches nothing.
            builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]")).ok();
        }
        builder.build().map_err(|error| unread(&error)).ok()
    }

    fn warn(&self, message: String) {
        self.found().warnings.push(message);
    }

    fn found(&self) -> MutexGuard<'_, Discovery<C::Source>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn list(location: &Path, prefix: &str) -> io::Result<Vec<Entry>> {
    let entries = std::fs::read_dir(location)?.map(|handle| {
        let handle = handle?;
        let path = [prefix, &names::display_name(handle.file_name().as_encoded_bytes())].concat();
        Ok(Entry { path, name_start: prefix.len(), kind: handle.file_type()?, handle })
    });
    entries.collect()
}
