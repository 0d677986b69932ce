//! What a look at the tree shows beside the files that a build reads. No artifact depends on it.

use std::collections::BTreeMap;

use super::Gaps;
use super::inputs::Input;
use crate::discover::Unread;
use crate::lang;

#[derive(Debug, Clone)]
pub(crate) struct Survey {
    /// Each with whether its path says that it is a test's.
    pub unread: Vec<(Unread, bool)>,
    /// The untracked source files, and folders of them, that a `.gitignore` leaves out.
    pub ignored: Vec<String>,
    /// How many files there are in each language that is not supported.
    pub unsupported: BTreeMap<String, usize>,
    /// What has changed since the build.
    pub(super) changes: Vec<String>,
}

impl Survey {
    /// `is_test` gives nothing for a path whose language is not known.
    pub(super) fn new(
        unread: Vec<Unread>,
        ignored: Vec<String>,
        unsupported: BTreeMap<String, usize>,
        is_test: impl Fn(&str) -> Option<bool>,
    ) -> Self {
        let unread = unread.into_iter().map(|unread| {
            let in_its_language = if unread.is_folder { None } else { is_test(&unread.path) };
            let is_test = in_its_language.unwrap_or_else(|| lang::holds_only_tests(&unread.path));
            (unread, is_test)
        });
        Self { unread: unread.collect(), ignored, unsupported, changes: Vec::new() }
    }

    /// Why the build no longer describes the tree, if it does not.
    pub(crate) fn staleness(&self) -> Option<String> {
        let remedy = "run `pairofcleats index build`, or drop --no-refresh";
        (!self.changes.is_empty()).then(|| format!("the index is stale: {}; {remedy}", self.changes.join(", ")))
    }

    /// Takes in what only the build could tell, and gives the build's gaps with those of the tree.
    pub(super) fn merge(&mut self, built: Gaps) -> Gaps {
        let manifests = built.unread_paths.iter();
        self.unread.extend(manifests.map(|(path, why)| (Unread::file(path, why), lang::holds_only_tests(path))));
        let unread = self.unread.iter().map(|(unread, _)| (unread.outermost.clone(), unread.reason.clone()));
        Gaps { unread_paths: unread.collect(), unsupported: self.unsupported.clone(), ..built }
    }
}

/// Flows are lost with the imports that a manifest resolves. A warning about one starts with its path.
pub(super) fn unread_manifests(inputs: &[Input], warnings: &[String]) -> BTreeMap<String, String> {
    let manifests = inputs.iter().filter(|input| input.is_manifest && !lang::may_be_other_data(&input.path));
    let unread = manifests.filter_map(|Input { path, .. }| {
        let is_about_it = |warning: &&String| warning.strip_prefix(path).is_some_and(|it| it.starts_with([' ', ':']));
        Some((path.clone(), warnings.iter().find(is_about_it)?.clone()))
    });
    unread.collect()
}
