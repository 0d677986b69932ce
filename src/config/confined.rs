//! Reads config and rule files. What a commit can write must not be a way to read anything outside the repo.

use std::io;
use std::path::Path;

use crate::text;

#[derive(Clone, Copy)]
pub(crate) struct SettingFiles<'a> {
    /// The root of the git checkout, so that its projects can share rules; without git, the repo's folder.
    pub checkout: &'a Path,
}

impl SettingFiles<'_> {
    /// `named_by` is the config that names the file, if one does.
    pub(crate) fn read(self, path: &Path, named_by: Option<&Path>) -> io::Result<String> {
        let refuse = |why: &str| Err(io::Error::other(format!("{} {why}", path.display())));
        if self.is_entered_by(path) || named_by.is_some_and(|config| self.is_entered_by(config)) {
            // git's own folder can hold a token, and no commit has a say in it.
            let target = fs_err::canonicalize(path)?;
            if !target.strip_prefix(self.checkout).is_ok_and(|inside| inside.iter().all(|part| part != ".git")) {
                return refuse("leads outside the repo");
            }
        }
        if !fs_err::metadata(path)?.is_file() {
            return refuse("is not a regular file");
        }
        text::read(path)
    }

    /// Whether the way to a file passes through the checkout, where any folder may be a symlink.
    fn is_entered_by(self, path: &Path) -> bool {
        path.ancestors().any(|step| step.canonicalize().is_ok_and(|step| step.starts_with(self.checkout)))
    }
}
