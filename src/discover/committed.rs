//! Which of a commit's files count: those that the walk would find in a checkout of it.

use rustc_hash::FxHashSet;

use super::patterns::Patterns;
use super::{Classifier, names, walk};
use crate::config::Indexing;

pub(crate) struct Committed<'a, C> {
    patterns: Patterns<'a>,
    max_bytes: u64,
    paths: FxHashSet<&'a str>,
    classifier: &'a C,
}

pub(crate) struct Classified<Source> {
    pub source: Option<Source>,
    pub is_manifest: bool,
    /// Why the file must not be read, if so.
    pub refusal: Option<String>,
}

impl<'a, C: Classifier> Committed<'a, C> {
    pub(crate) fn new(settings: &'a Indexing, paths: impl Iterator<Item = &'a str>, classifier: &'a C) -> Self {
        Self {
            patterns: Patterns::new(settings),
            max_bytes: settings.max_file_bytes,
            paths: paths.collect(),
            classifier,
        }
    }

    /// As far as its path says.
    pub(crate) fn may_count(&self, path: &str) -> bool {
        let may_be_source =
            (self.classifier.source(path).is_some() || may_be_script(path)) && self.patterns.includes(path);
        (may_be_source || self.classifier.is_manifest(path))
            && !path.split('/').any(names::is_version_control)
            && !self.patterns.leaves_out(path, false, |file| self.paths.contains(file))
    }

    /// For a file that may count.
    pub(crate) fn classify(&self, path: &str, content: &[u8]) -> Option<Classified<C::Source>> {
        let script = || self.classifier.script(&may_be_script(path).then(|| names::interpreter_in(content))??);
        let source = self.patterns.includes(path).then(|| self.classifier.source(path).or_else(script)).flatten();
        let (is_manifest, refusal) =
            (self.classifier.is_manifest(path), walk::oversize(content.len() as u64, self.max_bytes));
        (source.is_some() || is_manifest).then_some(Classified { source, is_manifest, refusal })
    }
}

fn may_be_script(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| !name.contains('.'))
}
