//! The library's front door: a repo, and its opened index.

mod index;
mod validate;

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::pipeline::{self, Built, Checkout, ConfigChoice, Progress};
use crate::store::folder::{HeldBuild, IndexFolder};
use crate::{BuildOptions, BuildReport, Clock, Error, ErrorKind, Mode, Result, StatusReport};

pub(crate) use crate::pipeline::{BaseFindings, OutlinedChunk, Survey};
pub use index::{Freshness, Index, Tolerance};

const DEFAULT_INDEX_ROOT: &str = ".pairofcleats";

/// A folder of source, and where and how to index it.
#[derive(Clone)]
pub struct Repo {
    root: PathBuf,
    index_root: PathBuf,
    config_file: Option<PathBuf>,
    mode: Mode,
    clock: Clock,
    progress: Arc<dyn Progress>,
}

impl Repo {
    /// Fails unless `root` is a folder. It need not be a git checkout.
    pub fn at(root: impl AsRef<Path>) -> Result<Self> {
        let given = root.as_ref();
        let not_found = |cause: &dyn fmt::Display| {
            let message = format!("cannot open the repo {}: {cause}; give its folder with --repo", given.display());
            Error::new(ErrorKind::RepoNotFound, message)
        };
        let root = given.canonicalize().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => not_found(&"it does not exist"),
            _ => not_found(&error),
        })?;
        if !root.is_dir() {
            return Err(not_found(&"it is not a folder"));
        }
        Ok(Self {
            index_root: root.join(DEFAULT_INDEX_ROOT),
            root,
            config_file: None,
            mode: Mode::Code,
            clock: Clock::default(),
            progress: Arc::new(()),
        })
    }

    /// The git checkout around the current folder, or else that folder.
    pub(crate) fn enclosing() -> Result<Self> {
        let here = std::env::current_dir()?;
        Self::at(crate::discover::git_root(&here).unwrap_or(&here))
    }

    /// Keeps the index in `folder` instead of `.pairofcleats` at the repo's root.
    pub fn with_index_root(self, folder: impl AsRef<Path>) -> Self {
        Self { index_root: self.absolute(folder.as_ref()), ..self }
    }

    /// Reads `file` instead of `.pairofcleats.json` at the repo's root.
    pub fn with_config(self, file: impl AsRef<Path>) -> Self {
        Self { config_file: Some(self.absolute(file.as_ref())), ..self }
    }

    /// Chooses between the code index and the prose index.
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the clock of reports.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    pub(crate) fn with_progress(self, progress: impl Progress + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Builds the index, or brings it up to date. If it fails, the last good index stays.
    pub fn build(&self, options: BuildOptions) -> Result<BuildReport> {
        let checkout = self.checkout_or(ConfigChoice::Own)?;
        let Built { mut report, risk_warnings, .. } = checkout.build(options, self.clock, &*self.progress)?;
        report.warnings.extend(risk_warnings);
        Ok(report)
    }

    /// Says whether the index is fresh, and writes nothing.
    pub fn status(&self) -> Result<StatusReport> {
        self.checkout()?.status()
    }

    /// The repo with the config that queries use.
    pub(crate) fn checkout(&self) -> Result<Checkout> {
        self.checkout_or(ConfigChoice::LastUsed)
    }

    /// The published build, whether or not it is fresh or whole.
    pub(crate) fn current_build(&self) -> Result<HeldBuild> {
        pipeline::check_trust(&self.root, &self.folder())?;
        Ok(pipeline::published(&self.folder())?.0)
    }

    /// The damaged files outside the build's own folder, each with a message.
    pub(crate) fn folder_faults(&self) -> Result<Vec<(String, String)>> {
        let folder = self.folder();
        pipeline::check_trust(&self.root, &folder)?;
        let faults = pipeline::damaged_private_files(&folder).into_iter().map(|path| {
            let file = path.strip_prefix(folder.path()).unwrap_or(&path).display().to_string();
            (file, "it is damaged, or from another version; `pairofcleats index build` replaces it".to_owned())
        });
        Ok(faults.collect())
    }

    pub(crate) fn rules(&self) -> Result<crate::risk::Rules> {
        self.checkout()?.rules()
    }

    fn checkout_or(&self, default: ConfigChoice<'_>) -> Result<Checkout> {
        let choice = self.config_file.as_deref().map_or(default, ConfigChoice::File);
        Checkout::open(&self.root, self.folder(), self.mode, choice)
    }

    fn folder(&self) -> IndexFolder {
        IndexFolder::new(&self.index_root, self.mode)
    }

    /// Resolves symlinks only until the path enters the repo, so that it can be compared with the
    /// root while those that a commit could have made stay in sight.
    fn absolute(&self, path: &Path) -> PathBuf {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let mut resolved = PathBuf::new();
        for part in path.components() {
            if !resolved.starts_with(&self.root) {
                resolved = resolved.canonicalize().unwrap_or(resolved);
            }
            if part == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(part);
            }
        }
        resolved
    }
}

impl fmt::Debug for Repo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Repo").field("root", &self.root).field("index_root", &self.index_root).finish_non_exhaustive()
    }
}
