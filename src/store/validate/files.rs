//! Checks each file on its own: presence, checksum, schema and order.

use std::collections::BTreeSet;
use std::path::Path;

use jsonschema::Validator;
use memmap2::Mmap;
use rayon::prelude::*;
use serde_json::Value;

use super::{Fault, FaultCode};
use crate::store::reader::{lines, map_regular_file, version_mismatch};
use crate::store::rows::{Artifact, IndexState, MAX_ROW_BYTES, Row};
use crate::store::{GRAPH_FILE, Manifest, output_schema};

/// The rows of a file that could be read, each with its line.
pub(super) struct Rows<R> {
    rows: Vec<(usize, R)>,
    /// Absent when the file is.
    pub line_count: Option<usize>,
}

impl<R> Rows<R> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &R)> {
        self.rows.iter().map(|(line, row)| (*line, row))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &R> {
        self.rows.iter().map(|(_, row)| row)
    }

    /// Whether a row that is not among these is really not in the file. If that is not known, the
    /// file's own fault says enough, and every reference to it would only repeat that.
    pub(super) fn is_whole(&self) -> bool {
        self.line_count == Some(self.rows.len())
    }
}

pub(super) struct Folder<'a> {
    path: &'a Path,
    manifest: Option<Manifest>,
    /// The files that the config left out, once the state has been read.
    absent: Option<BTreeSet<String>>,
    visited: BTreeSet<&'static str>,
    faults: Vec<Fault>,
}

impl<'a> Folder<'a> {
    pub(super) fn open(path: &'a Path) -> Self {
        let mut folder = Self { path, manifest: None, absent: None, visited: BTreeSet::new(), faults: Vec::new() };
        folder.manifest = folder.document();
        if let Some(mismatch) = folder.manifest.as_ref().and_then(version_mismatch) {
            folder.fault(FaultCode::Version, Manifest::FILE, mismatch);
        }
        folder
    }

    pub(super) fn state(&mut self) -> Option<IndexState> {
        let state: IndexState = self.document()?;
        self.absent = Some(state.absent.keys().cloned().collect());
        Some(state)
    }

    pub(super) fn document<A: Artifact>(&mut self) -> Option<A> {
        let content = self.read(A::FILE)?;
        self.check_row_count(A::FILE, Some(1));
        let (document, faults) = parse(&validator::<A>(), &content, 1);
        self.faults.extend(faults);
        document
    }

    pub(super) fn rows<R: Row>(&mut self) -> Rows<R> {
        let Some(content) = self.read(R::FILE) else { return Rows { rows: Vec::new(), line_count: None } };
        let lines: Vec<&[u8]> = lines(&content).collect();
        self.check_row_count(R::FILE, Some(lines.len() as u64));
        let validator = validator::<R>();
        let parsed: Vec<_> =
            lines.par_iter().enumerate().map(|(index, line)| parse::<R>(&validator, line, index + 1)).collect();
        let mut rows: Vec<(usize, R)> = Vec::with_capacity(lines.len());
        for ((number, line), (row, faults)) in (1..).zip(&lines).zip(parsed) {
            self.faults.extend(faults);
            if line.len() >= MAX_ROW_BYTES {
                let message = format!("the row has {} bytes, and the limit is {MAX_ROW_BYTES}", line.len() + 1);
                self.faults.push(Fault::of_row::<R>(FaultCode::RowTooLong, number, message));
            }
            let Some(row) = row else { continue };
            if let Some((earlier, _)) = rows.last().filter(|(_, earlier)| earlier.key() >= row.key()) {
                let message = format!("the row does not come after row {earlier} in order of {}", R::ORDER);
                self.faults.push(Fault::of_row::<R>(FaultCode::Order, number, message));
            }
            rows.push((number, row));
        }
        Rows { rows, line_count: Some(lines.len()) }
    }

    pub(super) fn check_graph(&mut self) {
        if self.read(GRAPH_FILE).is_none() {
            return;
        }
        self.check_row_count(GRAPH_FILE, None);
        if let Err(error) = crate::graph::Graph::open(&self.path.join(GRAPH_FILE)).and_then(|graph| graph.check()) {
            self.fault(FaultCode::Graph, GRAPH_FILE, error.to_string());
        }
    }

    /// Adds the files that no check asked for, from the manifest and from the folder.
    pub(super) fn finish(mut self) -> Vec<Fault> {
        let listed = self.manifest.iter().flat_map(|manifest| &manifest.files).map(|entry| entry.name.clone());
        let entries = fs_err::read_dir(self.path).into_iter().flatten().flatten();
        let names: BTreeSet<_> =
            listed.chain(entries.map(|entry| entry.file_name().to_string_lossy().into())).collect();
        for name in names {
            if !self.visited.contains(name.as_str()) {
                self.fault(FaultCode::UnlistedFile, &name, "a build has no such file");
            }
        }
        self.faults
    }

    fn read(&mut self, name: &'static str) -> Option<Mmap> {
        self.visited.insert(name);
        let entry = self.manifest.as_ref().map(|manifest| manifest.entry(name).cloned());
        let is_left_out = self.absent.as_ref().map(|absent| absent.contains(name));
        let content = match map_regular_file(&self.path.join(name)) {
            Ok(content) => content,
            Err(error) => {
                let is_needed = is_left_out == Some(false) || [Manifest::FILE, IndexState::FILE].contains(&name);
                if is_needed || entry.flatten().is_some() {
                    self.fault(FaultCode::MissingFile, name, format!("the file cannot be read: {}", error.kind()));
                }
                return None;
            }
        };
        if is_left_out == Some(true) {
            self.fault(FaultCode::UnlistedFile, name, format!("{} says that the file is absent", IndexState::FILE));
        }
        match entry.map(|entry| entry.map(|entry| entry.mismatch(&content))) {
            Some(None) => self.fault(FaultCode::UnlistedFile, name, "the file is not in the manifest"),
            Some(Some(Some(mismatch))) => self.fault(FaultCode::Checksum, name, format!("the file {mismatch}")),
            _ => {}
        }
        Some(content)
    }

    fn check_row_count(&mut self, name: &str, found: Option<u64>) {
        let Some(entry) = self.manifest.as_ref().and_then(|manifest| manifest.entry(name)) else { return };
        if entry.rows != found {
            let [found, listed] =
                [found, entry.rows].map(|count| count.map_or("no".to_owned(), |count| count.to_string()));
            self.fault(FaultCode::RowCount, name, format!("the file has {found} rows, but the manifest says {listed}"));
        }
    }

    fn fault(&mut self, code: FaultCode, file: &str, message: impl Into<String>) {
        self.faults.push(Fault::of_file(code, file, message));
    }
}

fn validator<A: Artifact>() -> Validator {
    jsonschema::validator_for(&output_schema::<A>()).expect("generated schemas are valid")
}

/// A row that breaks its schema is still returned if it can be read, so that the other checks see it.
fn parse<A: Artifact>(validator: &Validator, bytes: &[u8], row: usize) -> (Option<A>, Vec<Fault>) {
    let value: Value = match serde_json::from_slice(bytes) {
        Ok(value) => value,
        Err(error) => return (None, vec![Fault::of_row::<A>(FaultCode::BadJson, row, format!("not JSON: {error}"))]),
    };
    let schema_fault = |message: String| Fault::of_row::<A>(FaultCode::Schema, row, message);
    let mut faults = Vec::new();
    if !validator.is_valid(&value) {
        faults.extend(validator.iter_errors(&value).map(|error| match error.instance_path().as_str() {
            "" => schema_fault(error.masked_with("the row").to_string()),
            path => schema_fault(error.masked_with(path).to_string()),
        }));
    }
    match A::deserialize(&value) {
        Ok(artifact) => (Some(artifact), faults),
        Err(error) if faults.is_empty() => (None, vec![schema_fault(error.to_string())]),
        Err(_) => (None, faults),
    }
}
