//! The parallel walk over the repo's folders.

use std::collections::BTreeMap;
use std::fs::{DirEntry, FileType, Metadata};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;

use super::patterns::Patterns;
use super::unread::{self, Unread};
use super::{Classifier, Discovery, Found, Tracked, names};
use crate::config::Indexing;
use crate::{Result, text};

const MAY_BE_TRACKED: &str = "it is ignored, and git could not be asked whether it is committed";

pub(super) fn walk<C: Classifier>(
    root: &Path,
    settings: &Indexing,
    tracked: &Tracked,
    classifier: &C,
) -> Result<Discovery<C::Source>> {
    // A folder below that cannot be listed is a gap, but the root must be readable.
    fs_err::read_dir(root)?;
    let walk = Walk {
        root,
        settings,
        tracked,
        classifier,
        patterns: Patterns::new(settings),
        found: Mutex::new(Discovery {
            files: Vec::new(),
            other_languages: BTreeMap::new(),
            unread: Vec::new(),
            ignored: Vec::new(),
            warnings: Vec::new(),
        }),
    };
    rayon::scope(|scope| walk.visit(scope, root, Folder::default()));
    let mut found = walk.found.into_inner().unwrap_or_else(PoisonError::into_inner);
    found.warnings.extend(walk.patterns.warnings(root, tracked));
    Ok(found)
}

struct Walk<'a, C: Classifier> {
    root: &'a Path,
    settings: &'a Indexing,
    tracked: &'a Tracked,
    classifier: &'a C,
    patterns: Patterns<'a>,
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
        let path = folder.prefix.trim_end_matches('/');
        let entries = match list(location, &folder.prefix) {
            Ok(entries) => entries,
            Err(error) => {
                let warning = format!("{path}/ cannot be listed and is not indexed: {error}");
                return self.miss_folder(Unread::folder(path, format!("cannot be listed: {error}")), warning);
            }
        };
        if self.tracked.is_unlisted_submodule(path) && entries.iter().all(|entry| entry.name().starts_with('.')) {
            let remedy = "run `git submodule update --init`, or name it in indexing.exclude";
            let warning = format!("the submodule {path}/ is not checked out, so it is not indexed; {remedy}");
            return self.miss_folder(Unread::folder(path, unread::NOT_CHECKED_OUT), warning);
        }
        self.find_absent(&folder, &entries);
        let is_root = folder.prefix.is_empty();
        folder.is_ignored |= !is_root && entries.iter().any(|entry| names::TOOL_OUTPUT_MARKS.contains(&entry.name()));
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

    fn find_absent(&self, folder: &Folder, entries: &[Entry]) {
        let listed: FxHashSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        for (child, paths) in self.tracked.children(&folder.prefix) {
            // A file system may list a name in another case, or another normal form, than git does.
            if !listed.contains(child) && self.root.join(child).symlink_metadata().is_err() {
                let absent = unread::absent(child, paths, self.tracked, &self.patterns, self.classifier);
                self.found().unread.extend(absent);
            }
        }
    }

    fn enter(&self, parent: &Folder, entry: &Entry) -> Option<Folder> {
        let (path, name, location) = (&entry.path, entry.name(), entry.handle.path());
        if self.patterns.excludes(path, true) {
            return None;
        }
        if (names::holds_dependencies(name) || names::is_vendored(name, &location)) && !self.patterns.asks_for(name) {
            if self.tracked.has_folder(path) {
                self.warn(format!(
                    "{path} holds committed dependencies and is not indexed; name it in indexing.include or indexing.exclude"
                ));
            }
            return None;
        }
        let is_tool_output = names::is_tool_output(name) && !self.patterns.asks_for(name);
        let is_ignored = is_tool_output || parent.ignores(path, true);
        if !is_ignored || self.tracked.has_folder(path) || self.tracked.is_unlisted_submodule(path) {
            return Some(Folder { prefix: format!("{path}/"), ignore_files: parent.ignore_files.clone(), is_ignored });
        }
        if !is_tool_output
            && self.patterns.may_include_within(path)
            && !names::TOOL_OUTPUT_MARKS.iter().any(|mark| location.join(mark).exists())
            && unread::holds_source(path, &location, self.classifier)
        {
            self.note_ignored(Unread::folder(path, MAY_BE_TRACKED));
        }
        None
    }

    fn consider_file(&self, folder: &Folder, entry: Entry) {
        let (path, is_link) = (entry.path.as_str(), entry.kind.is_symlink());
        let (source, is_manifest) = (self.classifier.source(path), self.classifier.is_manifest(path));
        let other_language = names::other_language(entry.name());
        let may_be_script = entry.kind.is_file() && !entry.name().contains('.');
        let may_matter = source.is_some() || is_manifest || other_language.is_some() || may_be_script || is_link;
        if !may_matter || self.patterns.excludes(path, false) {
            return;
        }
        // Manifests count outside `include` too, since imports inside it resolve through them.
        let is_included = self.patterns.includes(path);
        if folder.ignores(path, false) && !self.tracked.has_file(path) {
            if source.is_some() && is_included {
                self.note_ignored(Unread::file(path, MAY_BE_TRACKED));
            }
            return;
        }
        let location = entry.handle.path();
        let script = || self.classifier.script(&may_be_script.then(|| names::interpreter(&location))??);
        let source = if is_included { source.or_else(script) } else { None };
        if source.is_some() || is_manifest {
            let metadata = self.readable_metadata(&entry);
            self.found().files.push(Found { path: entry.path, location, source, is_manifest, metadata });
        } else if is_included && let Some(language) = other_language {
            *self.found().other_languages.entry(language).or_default() += 1;
        } else if is_link
            && !self.patterns.excludes(path, true)
            && let Some(hidden) = unread::behind_link(self.root, path, &location, self.classifier)
        {
            let warning = format!("{path} is {}, so it is not indexed", hidden.reason);
            self.miss_folder(hidden, warning);
        } else if is_included
            && may_be_script
            && let Err(error) = std::fs::File::open(&location)
        {
            self.found().unread.push(Unread::file(path, format!("cannot be read, and may be a script: {error}")));
        }
    }

    fn miss_folder(&self, folder: Unread, warning: String) {
        if self.patterns.may_include_within(&folder.path) {
            self.warn(warning);
            self.found().unread.push(folder);
        }
    }

    /// Only git can say that what is ignored is not also committed.
    fn note_ignored(&self, ignored: Unread) {
        match self.tracked.warning {
            Some(_) => self.found().unread.push(ignored),
            None => self.found().ignored.push(ignored.path),
        }
    }

    fn readable_metadata(&self, entry: &Entry) -> Result<Metadata, String> {
        let metadata = entry.handle.metadata().map_err(|error| format!("cannot be read: {error}"))?;
        if metadata.is_symlink() {
            Err("a symlink, which is never followed".to_owned())
        } else if !metadata.is_file() {
            Err("not a regular file".to_owned())
        } else {
            oversize(metadata.len(), self.settings.max_file_bytes).map_or(Ok(metadata), Err)
        }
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

/// Why a file of this size must not be read, if so.
pub(super) fn oversize(size: u64, limit: u64) -> Option<String> {
    if size > limit {
        Some(format!("{size} bytes, above indexing.maxFileBytes ({limit})"))
    } else {
        (size > u64::from(u32::MAX / 4)).then(|| format!("{size} bytes, too many for positions to be counted"))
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
