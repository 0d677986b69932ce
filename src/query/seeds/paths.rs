//! Paths as people type them.

use std::path::{Component, Path, PathBuf};

use super::{Network, ambiguous, likeness, not_found};
use crate::ir::FileId;
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::{Error, ErrorKind, Result};

/// Splits `file:line` and `file:line:column`.
pub(in crate::query) fn split_line(text: &str) -> Option<(&str, u32)> {
    fn split(text: &str) -> Option<(&str, u32)> {
        let (path, number) = text.rsplit_once(':')?;
        Some((path, number.parse().ok()?))
    }
    split(text).map(|(path, number)| split(path).unwrap_or((path, number)))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The paths from the root that `typed` may mean, likeliest first.
fn readings(typed: &str, root: &Path, current: Option<&Path>) -> Vec<String> {
    let mut readings = Vec::new();
    for spelling in [typed.to_owned(), typed.replace('\\', "/")] {
        let mut bases: Vec<&Path> = std::iter::once(root).chain(current).collect();
        if spelling.starts_with('.') && Path::new(&spelling).components().next().is_some_and(is_dots) {
            bases.reverse();
        }
        for path in bases.into_iter().map(|base| without_dots(&base.join(&spelling))) {
            let inside = |path: &Path| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned());
            // The way to the repo may pass through a symlink.
            let found = inside(&path).or_else(|| inside(&path.canonicalize().ok()?));
            readings.extend(found.map(|path| path.replace(std::path::MAIN_SEPARATOR, "/")));
        }
    }
    readings
}

fn is_dots(component: Component<'_>) -> bool {
    matches!(component, Component::CurDir | Component::ParentDir)
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Network<'_> {
    fn readings(&self, typed: &str) -> Vec<String> {
        let root = self.index.root().canonicalize().unwrap_or_else(|_| self.index.root().to_owned());
        readings(typed, &root, std::env::current_dir().ok().as_deref())
    }

    fn files_where(&self, matches: impl Fn(&str) -> bool) -> Result<Vec<FileId>> {
        let mut files = Vec::new();
        for file in self.graph.file_ids() {
            files.extend(matches(self.graph.path(file)?).then_some(file));
        }
        Ok(files)
    }

    pub(super) fn file_at(&self, typed: &str) -> Result<Option<FileId>> {
        self.readings(typed).iter().find_map(|path| self.graph.find_file(path).transpose()).transpose()
    }

    /// The file at a path or, if the path has a separator, the files under it. A bare word is a name first.
    pub(super) fn files_at(&self, typed: &str) -> Result<Vec<FileId>> {
        if let Some(file) = self.file_at(typed)? {
            return Ok(vec![file]);
        }
        if typed.contains(['/', '\\']) || typed == "." { self.files_under(typed) } else { Ok(Vec::new()) }
    }

    fn files_under(&self, typed: &str) -> Result<Vec<FileId>> {
        for folder in self.readings(typed) {
            let files = self.files_where(|path| Path::new(path).starts_with(&folder))?;
            if !files.is_empty() {
                return Ok(files);
            }
        }
        Ok(Vec::new())
    }

    /// The files whose paths end with `typed`, or that an importer would call so.
    pub(super) fn files_called(&self, typed: &str) -> Result<Vec<FileId>> {
        let ending = format!("/{}", typed.replace('\\', "/"));
        let mut files = self.files_where(|path| path.ends_with(&ending))?;
        for file in self.graph.file_ids() {
            let is_named = self.graph.name(self.graph.file(file)?.importable_name)? == typed;
            files.extend((is_named && !files.contains(&file)).then_some(file));
        }
        Ok(files)
    }

    /// A file, or the files in a folder.
    pub(super) fn find_files(&self, typed: &str) -> Result<Vec<FileId>> {
        let files = if typed.is_empty() { Vec::new() } else { self.files_under(typed)? };
        if files.is_empty() { Ok(vec![self.find_file(typed)?]) } else { Ok(files) }
    }

    pub(in crate::query) fn find_file(&self, typed: &str) -> Result<FileId> {
        if let Some(file) = self.file_at(typed)? {
            return Ok(file);
        }
        match self.files_called(typed)?.as_slice() {
            [] => Err(self.why_no_file(typed)?),
            [file] => Ok(*file),
            files => {
                let paths = files.iter().map(|&file| self.graph.path(file).map(str::to_owned));
                Err(ambiguous(typed, &paths.collect::<Result<Vec<_>>>()?))
            }
        }
    }

    fn why_no_file(&self, typed: &str) -> Result<Error> {
        let nearest = || Ok(not_found("file", typed, self.files_like(typed)?));
        self.why_not_indexed(typed)?.map_or_else(nearest, Ok)
    }

    /// Nothing, unless the repo has such a file.
    pub(super) fn why_not_indexed(&self, typed: &str) -> Result<Option<Error>> {
        let Some(path) = self.readings(typed).into_iter().find(|path| self.index.root().join(path).is_file()) else {
            return Ok(None);
        };
        let rows = self.build.rows::<FileMetaRow>()?;
        let skipped = rows.into_iter().find(|row| row.file == path && row.status == FileStatus::Skipped);
        let message = match skipped.and_then(|row| row.reason) {
            Some(reason) => format!("{path} was skipped: {reason}"),
            None => format!("{path} is not in the index: it is ignored, excluded or not in a supported language"),
        };
        Ok(Some(Error::new(ErrorKind::SeedNotFound, format!("{message}. `pairofcleats index status` says more"))))
    }

    pub(super) fn files_like(&self, typed: &str) -> Result<Vec<(f64, String)>> {
        let mut scored = Vec::new();
        for file in self.graph.file_ids() {
            let path = self.graph.path(file)?;
            if let Some(of_names) = likeness(base_name(typed), base_name(path)) {
                scored.push((0.9 * of_names + 0.1 * strsim::jaro(typed, path), path.to_owned()));
            }
        }
        Ok(scored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_read_from_the_root_and_from_the_current_folder() {
        let read = |typed| {
            let mut found = readings(typed, Path::new("/nowhere/repo"), Some(Path::new("/nowhere/repo/src")));
            found.retain(|path| !path.contains('\\'));
            found.into_iter().next()
        };
        assert_eq!(read("a.ts").as_deref(), Some("a.ts"));
        assert_eq!(read("./a.ts").as_deref(), Some("src/a.ts"));
        assert_eq!(read(r"..\lib\a.ts").as_deref(), Some("lib/a.ts"));
        assert_eq!(read("/nowhere/repo/lib//a.ts").as_deref(), Some("lib/a.ts"));
        assert_eq!(read("../../a.ts"), None);
    }

    #[test]
    fn a_column_after_the_line_is_ignored() {
        assert_eq!(
            [split_line("a.ts:7"), split_line("a.ts:7:3"), split_line("a:b")],
            [Some(("a.ts", 7)), Some(("a.ts", 7)), None]
        );
    }
}
