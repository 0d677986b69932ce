//! What a look at the tree shows beside the files that a build reads. No artifact depends on it.

use std::collections::BTreeMap;

use super::Gaps;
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

    pub(super) fn added_to(&self, built: Gaps) -> Gaps {
        let unread = self.unread.iter().map(|(unread, _)| (unread.outermost.clone(), unread.reason.clone()));
        Gaps { unread_paths: unread.collect(), unsupported: self.unsupported.clone(), ..built }
    }
}
