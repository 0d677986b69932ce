//! Reads one build's folder. Only the files asked for are touched, and each is checked against the manifest.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use rayon::prelude::*;

use super::rows::{Artifact, IndexState, Row, SchemaVersion};
use super::{FORMAT_VERSION, Manifest};
use crate::{Error, ErrorKind, Result};

/// Below this many rows, starting the thread pool costs more than it saves.
const PARALLEL_ROWS: usize = 2000;

#[derive(Debug)]
pub(crate) struct Build {
    folder: PathBuf,
    manifest: Manifest,
    state: IndexState,
}

impl Build {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let manifest: Manifest = parse(folder, &map_file(folder, Manifest::FILE)?)?;
        let state = parse(folder, &map_verified(folder, &manifest, IndexState::FILE)?).map_err(|error| {
            version_mismatch(&manifest).map_or(error, |mismatch| {
                Error::new(ErrorKind::IndexMismatch, format!("{mismatch}. Run `pairofcleats index build`."))
            })
        })?;
        Ok(Self { folder: folder.to_owned(), manifest, state })
    }

    pub(crate) fn state(&self) -> &IndexState {
        &self.state
    }

    /// A file's verified bytes. One that the config left out is [`ErrorKind::IndexMissing`], with the reason.
    pub(crate) fn map(&self, name: &str) -> Result<Mmap> {
        match self.state.absent.get(name) {
            Some(reason) => Err(Error::new(
                ErrorKind::IndexMissing,
                format!("the index has no {name}, because {reason}. Change that, then run `pairofcleats index build`."),
            )),
            None => map_verified(&self.folder, &self.manifest, name),
        }
    }

    pub(crate) fn rows<R: Row>(&self) -> Result<Vec<R>> {
        let content = self.map(R::FILE)?;
        let lines: Vec<&[u8]> = lines(&content).collect();
        let parse_row = |(index, line): (usize, &&[u8])| {
            serde_json::from_slice(line)
                .map_err(|error| corrupt(&self.folder, R::FILE, format!("has a bad row {}: {error}", index + 1)))
        };
        if lines.len() < PARALLEL_ROWS {
            lines.iter().enumerate().map(parse_row).collect()
        } else {
            lines.par_iter().enumerate().map(parse_row).collect()
        }
    }

    /// Like [`Self::rows`], but a file that the config left out has no rows.
    pub(crate) fn rows_if_present<R: Row>(&self) -> Result<Vec<R>> {
        if self.state.absent.contains_key(R::FILE) { Ok(Vec::new()) } else { self.rows() }
    }
}

/// The lines of a JSONL file, without their endings.
pub(super) fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = content;
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', rest).or((!rest.is_empty()).then_some(rest.len()))?;
        let line = &rest[..end];
        rest = rest.get(end + 1..).unwrap_or_default();
        Some(line)
    })
}

/// Refuses links and special files: a build holds none, and opening a pipe would block.
pub(super) fn map_regular_file(path: &Path) -> io::Result<Mmap> {
    if !fs_err::symlink_metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "not a regular file"));
    }
    // SAFETY: a build's files are never changed once written; a new build goes to a new folder.
    unsafe { Mmap::map(fs_err::File::open(path)?.file()) }
}

pub(super) fn version_mismatch(manifest: &Manifest) -> Option<String> {
    let found = (manifest.schema_version.0, manifest.format_version);
    let known = (SchemaVersion::default().0, FORMAT_VERSION);
    (found != known).then(|| {
        format!(
            "the index has schema version {} and format {}, but this pairofcleats reads version {} and format {}",
            found.0, found.1, known.0, known.1
        )
    })
}

fn map_file(folder: &Path, name: &str) -> Result<Mmap> {
    map_regular_file(&folder.join(name)).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => corrupt(folder, name, "is missing"),
        _ => error.into(),
    })
}

fn map_verified(folder: &Path, manifest: &Manifest, name: &str) -> Result<Mmap> {
    let entry = manifest.entry(name).ok_or_else(|| corrupt(folder, name, "is not in the manifest"))?;
    let content = map_file(folder, name)?;
    entry.mismatch(&content).map_or(Ok(content), |mismatch| Err(corrupt(folder, name, mismatch)))
}

fn parse<A: Artifact>(folder: &Path, content: &[u8]) -> Result<A> {
    serde_json::from_slice(content).map_err(|error| corrupt(folder, A::FILE, format!("cannot be read: {error}")))
}

fn corrupt(folder: &Path, name: &str, problem: impl Display) -> Error {
    let path = folder.join(name);
    Error::new(
        ErrorKind::IndexCorrupt,
        format!("the index is damaged: {} {problem}. Run `pairofcleats index build` to replace it.", path.display()),
    )
}
