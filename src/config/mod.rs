//! The effective config: the file's settings over the defaults, and what they gate.

mod confined;
mod gating;
pub(crate) mod jsonc;
mod keys;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind, Result};

pub(crate) use confined::SettingFiles;
pub use gating::Mode;
pub(crate) use gating::{ConfigReport, Gate, Gating};
pub(crate) use keys::*;

pub(crate) const FILE_NAME: &str = ".pairofcleats.json";

/// The file that a config came from. Its text is kept so that errors in rules can name their line.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Config {
    /// Reads `file`, or else the repo's own config if it has one.
    pub(crate) fn load(root: &Path, file: Option<&Path>, files: SettingFiles<'_>) -> Result<Self> {
        let path = file.map_or_else(|| root.join(FILE_NAME), Path::to_owned);
        if file.is_none() && path.symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let text = files.read(&path, None).map_err(|error| {
            Error::new(
                ErrorKind::Config,
                format!("cannot read the config: {error}; name a readable file with --config"),
            )
        })?;
        Self::parse(path, text)
    }

    /// `path` is only for messages, and to find rule files from.
    pub(crate) fn parse(path: PathBuf, text: String) -> Result<Self> {
        let config: Self = jsonc::parse(&text)
            .map_err(|fault| Error::new(ErrorKind::Config, format!("{}, {fault}", path.display())))?;
        Ok(Self { source: Some(Source { path, text }), ..config })
    }
}
