//! Makes a panic cost the file that causes it, and not the build.
//!
//! The stages after lowering see all files at once, so a panic there does not say whose it is. They
//! are pure functions of the facts, so the file can be found by running them on fewer and fewer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::lower::Facts;
use crate::error::panic_message;
use crate::store::rows::FileStatus;

/// With more, the fault is not one file's, and the build fails.
const MAX_FAULTY_FILES: usize = 8;

/// The error is a skipped file's reason.
pub(super) fn attempt<T>(step: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|panic| format!("a fault in pairofcleats: {}", panic_message(&*panic)))
}

impl Facts {
    /// Runs `step`, skipping the files that make it panic.
    pub(super) fn without_faulty_files<T>(&mut self, mut step: impl FnMut(&Self) -> T) -> T {
        for _ in 0..MAX_FAULTY_FILES {
            let mut reason = match attempt(|| step(self)) {
                Ok(result) => return result,
                Err(reason) => reason,
            };
            if self.attempt_with_first(0, &mut step).is_err() {
                break;
            }
            let (mut passing, mut failing) = (0, self.program.files.len());
            while failing - passing > 1 {
                let middle = passing.midpoint(failing);
                match self.attempt_with_first(middle, &mut step) {
                    Ok(_) => passing = middle,
                    Err(why) => (failing, reason) = (middle, why),
                }
            }
            self.skip(passing, reason);
        }
        step(self)
    }

    fn attempt_with_first<T>(&mut self, count: usize, step: &mut impl FnMut(&Self) -> T) -> Result<T, String> {
        let mut files = std::mem::take(&mut self.program.files).into_rows();
        let rest = files.split_off(count);
        self.program.files = files.into();
        let result = attempt(|| step(self));
        self.program.files = std::mem::take(&mut self.program.files).into_rows().into_iter().chain(rest).collect();
        result
    }

    fn skip(&mut self, index: usize, reason: String) {
        let mut files = std::mem::take(&mut self.program.files).into_rows();
        let path = files.remove(index).path;
        self.parsed = self.parsed.min(files.len());
        self.program.files = files.into();
        self.warnings.push(format!("{path} is skipped because of {reason}; please report it"));
        if let Some(row) = self.files.iter_mut().find(|row| row.file == path) {
            (row.status, row.reason) = (FileStatus::Skipped, Some(reason));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::rows::FileMetaRow;
    use crate::testing::Fixture;

    fn facts() -> Facts {
        let program =
            Fixture::new(&["a", "b", "c", "d", "e"].map(|name| format!("# --- {name}.py\n")).concat()).program;
        let rows = program.files.rows().iter().map(|file| FileMetaRow {
            schema_version: Default::default(),
            file: file.path.clone(),
            language_id: file.language_id.to_owned(),
            hash: None,
            is_test: false,
            status: FileStatus::Ok,
            reason: None,
        });
        Facts { files: rows.collect(), program, ..Facts::default() }
    }

    #[test]
    fn only_the_files_that_cause_a_panic_are_skipped() {
        let mut facts = facts();
        let analysed = facts.without_faulty_files(|facts| {
            let paths: Vec<_> = facts.program.files.rows().iter().map(|file| file.path.clone()).collect();
            paths.iter().for_each(|path| assert!(path != "a.py" && path != "d.py", "cannot cope with {path}"));
            paths
        });
        assert_eq!(analysed, ["b.py", "c.py", "e.py"]);
        assert_eq!(facts.files[3].status, FileStatus::Skipped);
        assert_eq!(facts.files[3].reason.as_deref(), Some("a fault in pairofcleats: cannot cope with d.py"));
    }

    #[test]
    #[should_panic(expected = "whatever the files")]
    fn a_panic_that_no_file_causes_fails_the_build() {
        facts().without_faulty_files(|_| panic!("whatever the files"));
    }
}
