//! What the configs of test runners say. Some are code, so only what they spell out is read.

use crate::query::network::Network;
use crate::query::projects::folders_above;

pub(super) const SCRIPT_EXTENSIONS: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "json"];
const CONFIG_STEMS: &[&str] = &["package", "jest.config", "vitest.config", "vite.config"];
/// Each also stands for the longer keys that start so.
const SETUP_KEYS: &[&str] = &["setupFiles", "globalSetup", "globalTeardown"];
pub(super) const PYTEST_CONFIGS: &[&str] = &["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

impl Network<'_> {
    /// Whether a JavaScript runner loads the script with no import: as a manual mock, or as a setup file.
    pub(in crate::query) fn is_loaded_by_runner(&self, path: &str) -> bool {
        script_stem(path).is_some_and(|stem| stem.split('/').any(|part| part == "__mocks__"))
            || self.folder_set_up_by(path).is_some()
    }

    /// The folder of the config that names the script as a setup file.
    pub(super) fn folder_set_up_by<'p>(&self, path: &'p str) -> Option<&'p str> {
        let stem = script_stem(path)?;
        let names =
            || CONFIG_STEMS.iter().flat_map(|stem| SCRIPT_EXTENSIONS.iter().map(move |it| format!("{stem}.{it}")));
        folders_above(stem).find(|folder| {
            let mut configs = names().filter_map(|name| self.projects.read(folder, &name));
            configs.any(|config| names_as_setup(&config, &stem[folder.len()..]))
        })
    }

    /// Whether pytest's `python_files` has the file's name.
    pub(super) fn is_in_python_files(&self, path: &str) -> bool {
        let mut configs = folders_above(path)
            .flat_map(|folder| PYTEST_CONFIGS.iter().filter_map(move |name| self.projects.read(folder, name)));
        let Some(config) = configs.find(|config| config.contains("python_files")) else { return false };
        python_files(&config).any(|pattern| {
            globset::Glob::new(&format!("**/{pattern}")).is_ok_and(|glob| glob.compile_matcher().is_match(path))
        })
    }
}

fn script_stem(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(_, extension)| SCRIPT_EXTENSIONS.contains(extension)).map(|(stem, _)| stem)
}

fn names_as_setup(config: &str, file: &str) -> bool {
    SETUP_KEYS.iter().flat_map(|key| config.split(key).skip(1)).any(|rest| {
        let is_list = rest.split_once(':').is_some_and(|(_, value)| value.trim_start().starts_with('['));
        rest.split(if is_list { ']' } else { ',' }).next().is_some_and(|value| value.contains(file))
    })
}

/// In INI or TOML, on one line or several.
fn python_files(config: &str) -> impl Iterator<Item = &str> {
    let value = config.split_once("python_files").map_or("", |(_, value)| value);
    let words = value.split(|it: char| it.is_whitespace() || "=[],\"'".contains(it)).filter(|word| !word.is_empty());
    words.take_while(|word| word.ends_with(".py") || word.contains('*'))
}
