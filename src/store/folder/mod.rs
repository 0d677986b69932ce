//! The folder that holds one mode's index.
//!
//! ```text
//! index-code/
//!   current     the pointer: which build is published, and what it was made from
//!   lock        held by the one process that is building
//!   builds/     a folder for each build, never changed once published
//!   cache/      facts and file hashes; safe to delete
//! ```
//!
//! A build is published by renaming the pointer, so readers never wait and never see half of one.
//! A reader holds a shared lock on its build's manifest, which keeps that build from being pruned.

mod pointer;
mod publish;
pub(crate) mod sealed;

use std::path::{Path, PathBuf};

use crate::config::Mode;
use crate::{Error, ErrorKind, Result};

pub(crate) use pointer::{Current, HeldBuild};
pub(crate) use publish::Writer;

const BUILDS: &str = "builds";
const CACHE: &str = "cache";
const LOCK: &str = "lock";
const POINTER: &str = "current";
pub(crate) const MANIFEST: &str = "manifest.json";

#[derive(Clone)]
pub(crate) struct IndexFolder {
    path: PathBuf,
}

impl IndexFolder {
    pub(crate) fn new(index_root: &Path, mode: Mode) -> Self {
        Self { path: index_root.join(format!("index-{}", mode.name())) }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.path.join(CACHE)
    }

    pub(crate) fn pointer(&self) -> PathBuf {
        self.path.join(POINTER)
    }

    /// A symlink could lead reads to a forged index, and writes to anywhere. Those above the index
    /// root matter only inside the repo, where a commit can put them.
    pub(crate) fn refuse_symlinks(&self, repo_root: &Path) -> Result<()> {
        let own = [BUILDS, CACHE, LOCK, POINTER].map(|name| self.path.join(name));
        let above = (self.path.ancestors().enumerate())
            .take_while(|(height, path)| *height < 2 || path.starts_with(repo_root))
            .map(|(_, path)| path);
        match above.chain(own.iter().map(PathBuf::as_path)).find(|path| path.is_symlink()) {
            Some(link) => Err(untrusted(&format!("{} is a symlink", link.display()), "remove it")),
            None => Ok(()),
        }
    }
}

pub(crate) fn untrusted(cause: &str, remedy: &str) -> Error {
    let message = format!(
        "the index folder is not trusted, since a commit could hide findings with it: {cause}; \
         {remedy}, or give another folder with --index-root"
    );
    Error::new(ErrorKind::IndexMismatch, message)
}
