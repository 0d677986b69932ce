//! Writes a build's files, and then the manifest that lists them.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::rows::{Artifact, DroppedRecords, MAX_ROW_BYTES, Row, SchemaVersion};
use super::{FORMAT_VERSION, Manifest, ManifestEntry};
use crate::{Result, identity};

const ROWS_PER_BATCH: usize = 1024;
const PARTS_AT_ONCE: usize = 256;
const BUFFER_BYTES: usize = 1 << 16;

/// Files may be written from several threads, in any order.
pub(crate) struct BuildWriter<'a> {
    folder: &'a Path,
    entries: Mutex<Vec<ManifestEntry>>,
    oversized: Mutex<Vec<DroppedRecords>>,
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    trimmed: u64,
    /// Whether each row was written.
    kept: Vec<bool>,
}

impl<'a> BuildWriter<'a> {
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self { folder, entries: Mutex::default(), oversized: Mutex::default() }
    }

    /// Returns the rows as they were written: sorted, one for each key, and trimmed to fit.
    pub(crate) fn rows<R: Row>(&self, mut rows: Vec<R>) -> Result<Vec<R>> {
        put_in_order(&mut rows);
        let batches: Vec<Batch> = rows.par_chunks_mut(ROWS_PER_BATCH).map(encode).collect();
        let mut kept = batches.iter().flat_map(|batch| &batch.kept);
        rows.retain(|_| kept.next() == Some(&true));
        self.batches::<R>(batches.into_iter())?;
        Ok(rows)
    }

    /// For rows that are too many to hold at once. Those of each part must come before those of the next.
    pub(crate) fn rows_in_parts<R: Row>(&self, parts: usize, part: impl Fn(usize) -> Vec<R> + Sync) -> Result<()> {
        let encode_part = |index| {
            let mut rows = part(index);
            put_in_order(&mut rows);
            encode(&mut rows)
        };
        let encode_from = |first: usize| -> Vec<Batch> {
            (first..parts.min(first + PARTS_AT_ONCE)).into_par_iter().map(encode_part).collect()
        };
        self.batches::<R>((0..parts).step_by(PARTS_AT_ONCE).flat_map(encode_from))
    }

    fn batches<R: Row>(&self, batches: impl Iterator<Item = Batch>) -> Result<()> {
        let (mut trimmed, mut dropped) = (0, 0);
        self.file(R::FILE, |output| {
            let mut written = 0;
            for batch in batches {
                let kept = batch.kept.iter().filter(|&&is_kept| is_kept).count() as u64;
                written += kept;
                trimmed += batch.trimmed;
                dropped += batch.kept.len() as u64 - kept;
                output.write_all(&batch.bytes)?;
            }
            Ok(Some(written))
        })?;
        if trimmed + dropped > 0 {
            lock(&self.oversized).push(DroppedRecords { artifact: R::FILE.to_owned(), trimmed, dropped });
        }
        Ok(())
    }

    /// On one line, so that the file is JSON and JSONL alike.
    pub(crate) fn document<A: Artifact>(&self, document: &A) -> Result<()> {
        let mut bytes = Vec::new();
        append_line(&mut bytes, document);
        self.file(A::FILE, |output| output.write_all(&bytes).map(|()| Some(1)))
    }

    pub(crate) fn binary(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.file(name, |output| write(output).map(|()| None))
    }

    /// The files so far that had rows over the limit, in order of name.
    pub(crate) fn oversized(&self) -> Vec<DroppedRecords> {
        let mut records = lock(&self.oversized).clone();
        records.sort_by(|left, right| left.artifact.cmp(&right.artifact));
        records
    }

    pub(crate) fn row_count(&self, name: &str) -> Option<u64> {
        lock(&self.entries).iter().find(|entry| entry.name == name)?.rows
    }

    pub(crate) fn finish(self) -> Result<()> {
        let mut files = std::mem::take(&mut *lock(&self.entries));
        files.sort_by(|left, right| left.name.cmp(&right.name));
        self.document(&Manifest { schema_version: SchemaVersion::default(), format_version: FORMAT_VERSION, files })
    }

    /// `write` gives the number of rows.
    fn file(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<Option<u64>>) -> Result<()> {
        let file = fs_err::File::create_new(self.folder.join(name))?;
        let mut output = BufWriter::with_capacity(BUFFER_BYTES, Measured { file, hash: Sha256::new(), bytes: 0 });
        let rows = write(&mut output)?;
        let Measured { hash, bytes, .. } = output.into_inner().map_err(io::IntoInnerError::into_error)?;
        let sha256 = identity::hex(&hash.finalize());
        lock(&self.entries).push(ManifestEntry { name: name.to_owned(), bytes, rows, sha256 });
        Ok(())
    }
}

/// A file, with the hash and the length of what was written to it.
struct Measured {
    file: fs_err::File,
    hash: Sha256,
    bytes: u64,
}

impl Write for Measured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hash.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn put_in_order<R: Row>(rows: &mut Vec<R>) {
    rows.par_sort_by(|left, right| left.key().cmp(&right.key()));
    rows.dedup_by(|later, earlier| R::key(later) == R::key(earlier));
}

fn lock<T>(list: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    list.lock().expect("nothing panics while it holds the lock")
}

fn append_line(bytes: &mut Vec<u8>, value: &impl Artifact) {
    serde_json::to_writer(&mut *bytes, value).expect("artifacts have only text keys");
    bytes.push(b'\n');
}

fn encode<R: Row>(rows: &mut [R]) -> Batch {
    let mut batch = Batch::default();
    for row in rows {
        let start = batch.bytes.len();
        let mut append_if_it_fits = |row: &R| {
            append_line(&mut batch.bytes, row);
            let fits = batch.bytes.len() - start <= MAX_ROW_BYTES;
            if !fits {
                batch.bytes.truncate(start);
            }
            fits
        };
        let mut fits = append_if_it_fits(row);
        while !fits && row.trim() {
            fits = append_if_it_fits(row);
            batch.trimmed += u64::from(fits);
        }
        batch.kept.push(fits);
    }
    batch
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::rows::{FileMetaRow, FileStatus};

    fn row(file: &str, reason: &str) -> FileMetaRow {
        FileMetaRow {
            schema_version: SchemaVersion::default(),
            file: file.to_owned(),
            language_id: "python".to_owned(),
            hash: None,
            is_test: false,
            status: FileStatus::Skipped,
            reason: Some(reason.to_owned()),
        }
    }

    #[test]
    fn rows_are_sorted_and_long_ones_are_trimmed_or_dropped_with_a_record() {
        let folder = tempfile::tempdir().unwrap();
        let writer = BuildWriter::new(folder.path());
        let long = "é".repeat(MAX_ROW_BYTES);
        let written = writer.rows(vec![row("b.py", &long), row(&long, "short"), row("a.py", "short")]).unwrap();

        assert_eq!(written.iter().map(|row| &row.file).collect::<Vec<_>>(), ["a.py", "b.py"]);
        let record = DroppedRecords { artifact: FileMetaRow::FILE.to_owned(), trimmed: 1, dropped: 1 };
        assert_eq!(writer.oversized(), [record]);
        let text = fs_err::read_to_string(folder.path().join(FileMetaRow::FILE)).unwrap();
        assert_eq!(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<FileMetaRow>>(), written);
        assert!(text.lines().all(|line| line.len() < MAX_ROW_BYTES));
    }
}
