//! A repo with its settings read: all that the steps of a build start from.

use std::path::{Path, PathBuf};

use super::freshness::Receipt;
use crate::config::{Config, Mode, SettingFiles};
use crate::discover::{Tracked, git_root};
use crate::lang::{self, Language};
use crate::risk::Rules;
use crate::store::folder::{Current, IndexFolder, untrusted};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
pub(crate) enum ConfigChoice<'a> {
    File(&'a Path),
    /// The one at the repo's root, if there is one.
    Own,
    /// Whichever the published build used.
    LastUsed,
}

pub(crate) struct Checkout {
    pub root: PathBuf,
    pub folder: IndexFolder,
    pub mode: Mode,
    pub config: Config,
    /// See [`Receipt::config_file`].
    pub config_file: Option<String>,
    /// The text of each of the user's rule files, read once so that the signature covers what is loaded.
    pub(super) rule_files: Vec<(PathBuf, String)>,
    pub(super) tracked: Tracked,
}

impl Checkout {
    /// What a config in JavaScript exports, with null for all that it computes.
    pub(crate) fn exported_settings(&self, path: &str, text: &str) -> serde_json::Value {
        let read = || super::isolation::attempt(|| lang::exported_settings(path, text)).ok();
        (text.len() as u64 <= self.config.indexing.max_file_bytes).then(read).flatten().unwrap_or_default()
    }

    /// `root` and every path in the arguments are absolute.
    pub(crate) fn open(root: &Path, folder: IndexFolder, mode: Mode, choice: ConfigChoice<'_>) -> Result<Self> {
        let tracked = check_trust(root, &folder)?;
        let config_file = match choice {
            ConfigChoice::File(file) => Some(file.to_owned()),
            ConfigChoice::Own => None,
            ConfigChoice::LastUsed => last_used_config(root, &folder)?,
        };
        let files = SettingFiles { checkout: git_root(root).unwrap_or(root) };
        let config = Config::load(root, config_file.as_deref(), files)?;
        Ok(Self {
            rule_files: read_rule_files(root, &config, files)?,
            config_file: config_file.map(|file| file.strip_prefix(root).unwrap_or(&file).display().to_string()),
            root: root.to_owned(),
            folder,
            mode,
            config,
            tracked,
        })
    }

    pub(crate) fn rules(&self) -> Result<Rules> {
        let read = |path: &Path| {
            let file = self.rule_files.iter().find(|(known, _)| known == path);
            Ok(file.ok_or(std::io::ErrorKind::NotFound)?.1.clone())
        };
        Rules::load(&self.config, &read)
    }

    pub(super) fn languages(&self) -> &'static [&'static dyn Language] {
        match self.mode {
            Mode::Code => lang::CODE,
            Mode::Prose => lang::PROSE,
        }
    }
}

/// Refuses an index that a commit could have supplied, and returns what git tracks.
pub(crate) fn check_trust(root: &Path, folder: &IndexFolder) -> Result<Tracked> {
    folder.refuse_symlinks(root)?;
    let tracked = Tracked::list(root)?;
    if let Ok(inside) = folder.path().strip_prefix(root) {
        let inside = inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        if let Some(file) = tracked.first_within(&inside) {
            return Err(untrusted(&format!("git tracks {file}"), &format!("run `git rm -rf {inside}`")));
        }
    }
    Ok(tracked)
}

fn last_used_config(root: &Path, folder: &IndexFolder) -> Result<Option<PathBuf>> {
    let Current::Published(_, Receipt { config_file: Some(file), .. }) = folder.current() else { return Ok(None) };
    if !root.join(&file).exists() {
        let message = format!(
            "the last build used the config {file}, which is gone; give another with --config, \
             or run `pairofcleats index build` to go back to the repo's own"
        );
        return Err(Error::new(ErrorKind::Config, message));
    }
    Ok(Some(root.join(file)))
}

fn read_rule_files(root: &Path, config: &Config, files: SettingFiles<'_>) -> Result<Vec<(PathBuf, String)>> {
    let config_file = config.source.as_ref().map(|source| source.path.as_path());
    let base = config_file.and_then(Path::parent).unwrap_or(root);
    let read = |name: &String| {
        let path = &base.join(name.replace('\\', "/"));
        let text = files.read(path, config_file).map_err(|error| {
            let message = format!("cannot read a rule file: {error}; correct `{name}` in indexing.riskRules.paths");
            Error::new(ErrorKind::Rule, message)
        })?;
        Ok((base.join(name), text))
    };
    config.indexing.risk_rules.paths.iter().map(read).collect()
}
