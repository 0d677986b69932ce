//! The files that a build depends on, each with the hash of its content.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::PathBuf;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::Checkout;
use super::stamps::{Hash, Stamps};
use super::survey::Survey;
use crate::Result;
use crate::discover::{self, Classified, Classifier, Found};
use crate::lang::Language;

#[derive(Clone, Copy)]
pub(super) struct FrontEnd {
    pub language: &'static dyn Language,
    pub language_id: &'static str,
}

pub(super) struct FrontEnds {
    pub languages: &'static [&'static dyn Language],
    /// Manifests whose names do not say so.
    pub extended: BTreeSet<String>,
}

impl FrontEnds {
    fn find(&self, identify: impl Fn(&dyn Language) -> Option<&'static str>) -> Option<FrontEnd> {
        self.languages.iter().find_map(|&language| Some(FrontEnd { language, language_id: identify(language)? }))
    }
}

impl Classifier for FrontEnds {
    type Source = FrontEnd;

    fn source(&self, path: &str) -> Option<FrontEnd> {
        let path = with_lowercase_extension(path);
        self.find(|language| language.language_id(&path))
    }

    fn script(&self, interpreter: &str) -> Option<FrontEnd> {
        self.find(|language| language.language_id_of_interpreter(interpreter))
    }

    fn is_manifest(&self, path: &str) -> bool {
        self.languages.iter().any(|language| language.is_manifest(path) || language.package_of_list(path).is_some())
            || crate::lang::may_describe_api(path)
            || self.extended.contains(path)
    }
}

/// To Windows `MAIN.PY` is Python, and an interpreter runs it anywhere.
pub(super) fn with_lowercase_extension(path: &str) -> Cow<'_, str> {
    match path.rsplit_once('.') {
        Some((stem, extension)) if extension.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            format!("{stem}.{}", extension.to_ascii_lowercase()).into()
        }
        _ => path.into(),
    }
}

pub(super) struct Input {
    pub path: String,
    location: PathBuf,
    pub front_end: Option<FrontEnd>,
    pub is_manifest: bool,
    /// Or else why the file is skipped unread.
    pub hash: Result<Hash, String>,
    /// The bytes that were hashed, unless a stamp stood in for them.
    pub bytes: Option<Vec<u8>>,
}

impl Input {
    fn new(found: Found<FrontEnd>, stamps: &Stamps, max_bytes: u64) -> Self {
        let Found { path, location, source: front_end, is_manifest, metadata } = found;
        let mut bytes = None;
        let hash = metadata.and_then(|metadata| {
            let hash = || Ok(sha256(bytes.insert(read(&location, metadata.len(), max_bytes)?)));
            stamps.hash_or(&path, &metadata, hash).map_err(unreadable)
        });
        Self { path, location, front_end, is_manifest, hash, bytes }
    }

    /// One that is not on disk.
    pub(super) fn held(path: String, found: Classified<FrontEnd>, bytes: Vec<u8>) -> Self {
        let Classified { source: front_end, is_manifest, refusal } = found;
        let hash = refusal.map_or_else(|| Ok(sha256(&bytes)), Err);
        Self { path, location: PathBuf::new(), front_end, is_manifest, hash, bytes: Some(bytes) }
    }

    /// The file may have changed since it was scanned, so `hash` is set to match what is returned.
    pub(super) fn take_bytes(&mut self, max_bytes: u64) -> Result<Vec<u8>, String> {
        self.hash.as_ref().map_err(String::clone)?;
        if let Some(bytes) = self.bytes.take() {
            return Ok(bytes);
        }
        let bytes = read(&self.location, 0, max_bytes).map_err(unreadable);
        self.hash = bytes.as_deref().map(sha256).map_err(String::clone);
        bytes
    }

    /// For a file that is read twice, as a manifest and as source.
    pub(super) fn copy_bytes(&mut self, max_bytes: u64) -> Result<Vec<u8>, String> {
        self.take_bytes(max_bytes).map(|bytes| self.bytes.insert(bytes).clone())
    }
}

pub(super) struct Scan {
    /// Sorted by path.
    pub inputs: Vec<Input>,
    pub survey: Survey,
    pub warnings: Vec<String>,
}

impl Checkout {
    pub(super) fn scan(&self, stamps: &Stamps) -> Result<Scan> {
        let settings = &self.config.indexing;
        let mut front_ends = FrontEnds { languages: self.languages(), extended: BTreeSet::new() };
        let found = loop {
            let found = discover::discover(&self.root, settings, &self.tracked, &front_ends)?;
            let known = front_ends.extended.len();
            front_ends.extended.extend(self.extended_configs(&found.files));
            if front_ends.extended.len() == known {
                break found;
            }
        };
        let inputs = found.files.into_par_iter().map(|file| Input::new(file, stamps, settings.max_file_bytes));
        let other_languages = found.other_languages.into_iter().filter(|_| self.mode == crate::Mode::Code);
        let unsupported = other_languages.map(|(language, count)| (language.to_owned(), count)).collect();
        let is_test = |path: &str| Some(front_ends.source(path)?.language.is_test(path));
        let mut scan = Scan {
            inputs: inputs.collect(),
            survey: Survey::new(found.unread, found.ignored, unsupported, is_test),
            warnings: self.tracked.warning.iter().cloned().chain(found.warnings).collect(),
        };
        if scan.inputs.iter().all(|input| input.front_end.is_none()) {
            scan.warnings.push(self.nothing_to_index(&scan.survey.unsupported));
        }
        Ok(scan)
    }

    /// Those that exist. The walk then decides whether they count, as it does for any file.
    fn extended_configs(&self, files: &[Found<FrontEnd>]) -> Vec<String> {
        let manifests = || files.iter().filter(|file| file.is_manifest && file.metadata.is_ok());
        let paths = Vec::from_iter(manifests().map(|file| file.path.as_str()));
        let text = |file: &Found<FrontEnd>| {
            read(&file.location, 0, self.config.indexing.max_file_bytes).ok().map(crate::text::decode)
        };
        let named = manifests().flat_map(|file| crate::lang::extended_configs(&file.path, || text(file), &paths));
        named.filter(|path| !path.contains("node_modules/") && self.root.join(path).is_file()).collect()
    }

    fn nothing_to_index(&self, unsupported: &BTreeMap<String, usize>) -> String {
        let settings = &self.config.indexing;
        let hint = if !unsupported.is_empty() {
            format!("it holds {}", super::report::list_languages(unsupported))
        } else if settings.include.is_empty() && settings.exclude.is_empty() {
            "check --repo and the .gitignore files".to_owned()
        } else {
            "check indexing.include and indexing.exclude".to_owned()
        };
        format!("no supported source was found in {}, so nothing was analysed; {hint}", self.root.display())
    }
}

pub(super) fn sha256(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

fn read(location: &std::path::Path, expected_bytes: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    std::fs::File::open(location)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes { Err(io::Error::other("it grew past indexing.maxFileBytes")) } else { Ok(bytes) }
}

/// The reason goes into an artifact, so it must not hold an absolute path as `fs_err`'s errors do.
fn unreadable(error: io::Error) -> String {
    format!("cannot be read: {error}")
}
