//! The config and rules that a merge base is analysed under.
//!
//! They are its own. Under the tree's, dropping a sanitizer's rule would open the same flow on both sides, and renaming
//! a source along with its rule would make every old flow new. What no commit holds is the same for both.

use std::path::{Path, PathBuf};

use crate::changes::Base;
use crate::config::{self, Config};
use crate::discover::Tracked;
use crate::pipeline::Checkout;
use crate::risk::Rules;
use crate::{Error, ErrorKind, Result, text};

impl Checkout {
    pub(super) fn with_settings_of(&self, base: &Base, warnings: &mut Vec<String>) -> Result<(Self, Rules)> {
        let with_rules = |checkout: Self| checkout.rules().map(|rules| (checkout, rules));
        self.settings_in(base).and_then(with_rules).or_else(|error| {
            if !matches!(error.kind(), ErrorKind::Config | ErrorKind::Rule) {
                return Err(error);
            }
            warnings
                .push(format!("the merge base is analysed with today's config, since its own is unusable: {error}"));
            with_rules(self.with_settings(self.config.clone(), self.rule_files.clone()))
        })
    }

    fn settings_in(&self, base: &Base) -> Result<Self> {
        let path = self.root.join(self.config_file.as_deref().unwrap_or(config::FILE_NAME));
        let is_outside_commits = || self.config_file.is_some() || (self.config.source.is_some() && base.ignores(&path));
        let config = match base.read_setting(&path)? {
            Some(bytes) => Config::parse(path.clone(), text::decode(bytes))?,
            None if is_outside_commits() => self.config.clone(),
            None => Config::default(),
        };
        let [then, now] = [&config, &self.config].map(|config| config.gating(self.mode).propagation);
        if let Some(reason) = then.reason.filter(|_| now.enabled) {
            return Err(Error::new(ErrorKind::Config, reason));
        }
        let folder = path.parent().unwrap_or(&self.root);
        let rule_files = config.indexing.risk_rules.paths.iter().map(|name| self.rule_file_in(base, folder, name));
        let rule_files = rule_files.collect::<Result<_>>()?;
        Ok(self.with_settings(config, rule_files))
    }

    /// An old config gets no file from the disk that today's does not name.
    fn rule_file_in(&self, base: &Base, folder: &Path, name: &str) -> Result<(PathBuf, String)> {
        let path = folder.join(name);
        let on_disk = || self.rule_files.iter().find(|(known, _)| *known == path).map(|(_, text)| text.clone());
        let text = base.read_setting(&folder.join(name.replace('\\', "/")))?.map(text::decode).or_else(on_disk);
        let text = text.ok_or_else(|| Error::new(ErrorKind::Rule, format!("it lacks the rule file `{name}`")))?;
        Ok((path, text))
    }

    fn with_settings(&self, config: Config, rule_files: Vec<(PathBuf, String)>) -> Self {
        let (root, folder, config_file) = (self.root.clone(), self.folder.clone(), self.config_file.clone());
        Self { root, folder, mode: self.mode, config, config_file, rule_files, tracked: Tracked::default() }
    }
}
