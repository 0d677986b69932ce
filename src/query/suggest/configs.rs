//! What the configs of test runners say. Some are code, so only what they spell out is read.

use std::rc::Rc;

use serde_json::{Value, json};

use super::collection::{Collection, Verdict};
use super::runners::{Runner, split_path};
use crate::query::network::Network;
use crate::query::projects::folders_above;

pub(super) const SCRIPT_EXTENSIONS: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "json"];
const CONFIG_STEMS: &[&str] = &["package", "jest.config", "vitest.config", "vite.config"];
/// Each also stands for the longer keys that start so.
const SETUP_KEYS: &[&str] = &["setupFiles", "globalSetup", "globalTeardown"];
pub(super) const PYTEST_CONFIGS: &[&str] = &["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

/// The names under which each runner looks for its config, in its order. One that ends with a dot takes any extension.
const CONFIG_NAMES: &[(Runner, &str, &[&str])] = &[
    (Runner::Vitest, "vitest", &["vitest.workspace.", "vitest.config.", "vite.config."]),
    (Runner::Jest, "jest", &["jest.config.", "package.json"]),
    (Runner::Mocha, "mocha", &[".mocharc.", ".mocharc.jsonc", ".mocharc.yaml", ".mocharc.yml", "package.json"]),
    (Runner::Playwright, "playwright", &["playwright.config."]),
];
const SHARED_CONFIGS: &[&str] = &["base", "shared", "common"];
/// With one of these a package's script collects files that the config does not.
const COLLECTING_FLAGS: &[&str] =
    &["--testMatch", "--testRegex", "--rootDir", "--roots", "--projects", "--root", "--dir", "--workspace"];

/// One config of a runner that starts in some folder.
pub(in crate::query) struct RunnerConfig {
    pub(super) runner: Runner,
    /// Its path from there, where the runner does not find it by itself.
    pub(super) named: Option<String>,
    collection: Collection,
}

/// What the configs above a file say of it.
pub(super) struct Collected<'p> {
    pub verdict: Verdict,
    pub folder: &'p str,
    pub named: Option<String>,
}

impl Network<'_> {
    /// By the nearest config that collects it, or else by the nearest. Nothing, where the runner has none.
    pub(super) fn collected_by<'p>(&self, runner: Runner, path: &'p str) -> Option<Collected<'p>> {
        let best_in = |folder: &'p str| {
            let configs = self.runner_configs(folder);
            let verdicts = configs.iter().filter(|it| it.runner == runner).map(|it| (it.collection.verdict(path), it));
            let (verdict, config) = verdicts.rev().max_by_key(|it| it.0)?;
            Some(Collected { verdict, folder, named: config.named.clone() })
        };
        let mut found = folders_above(path).filter_map(best_in).peekable();
        let nearest = found.next_if(|it| it.verdict != Verdict::Collected);
        found.find(|it| it.verdict == Verdict::Collected).or(nearest)
    }

    fn runner_configs(&self, folder: &str) -> Rc<[RunnerConfig]> {
        let mut known = self.projects.runner_configs.borrow_mut();
        if !known.contains_key(folder) {
            let of_scripts = CONFIG_NAMES
                .iter()
                .flat_map(|&(runner, program, names)| self.script_configs(folder, runner, program, names));
            known.insert(folder.to_owned(), of_scripts.chain(self.pytest_config(folder)).collect());
        }
        known[folder].clone()
    }

    /// The one that the runner finds, and those that the package's scripts name.
    fn script_configs(&self, folder: &str, runner: Runner, program: &str, names: &[&str]) -> Vec<RunnerConfig> {
        let config = |name: &str, named: Option<String>| {
            let (path, text) = (format!("{folder}{name}"), self.projects.read(folder, name)?);
            let settings = match self.settings(&path, &text) {
                manifest if name == "package.json" => manifest.get(program)?.clone(),
                settings if name.starts_with("vite.") && settings.get("test").is_none() && !text.contains("test:") => {
                    return None;
                }
                settings => settings,
            };
            let source = if path.ends_with(".json") { "" } else { &*text };
            Some(RunnerConfig {
                runner,
                named,
                collection: Collection::new(runner, &settings, [split_path(&path).0, folder], source),
            })
        };
        let unknown = |named| RunnerConfig { runner, named, collection: Collection::default() };
        let spellings = |name: &&str| {
            let extensions = if name.ends_with('.') { SCRIPT_EXTENSIONS } else { &[""] };
            Vec::from_iter(extensions.iter().map(|it| format!("{name}{it}")))
        };
        let mut configs = Vec::from_iter(names.iter().flat_map(spellings).find_map(|name| config(&name, None)));
        let manifest =
            self.projects.read(folder, "package.json").map(|it| self.settings("package.json", &it)).unwrap_or_default();
        let scripts = manifest["scripts"].as_object().into_iter().flatten().filter_map(|it| it.1.as_str());
        for command in scripts.flat_map(|script| script.split(['&', ';', '|'])) {
            let words = command.split([' ', '=', '"', '\'']).filter(|it| !it.is_empty());
            let words = Vec::from_iter(
                words.skip_while(|it| it.rsplit('/').next().and_then(|it| it.split('.').next()) != Some(program)),
            );
            let flags: &[&str] = if runner == Runner::Mocha { &["--config"] } else { &["--config", "-c"] };
            let named =
                words.windows(2).find(|pair| flags.contains(&pair[0])).map(|pair| pair[1].trim_start_matches("./"));
            let is_inside = |name: &&str| !name.starts_with('/') && !name.contains("..");
            let own = named.filter(is_inside).and_then(|name| config(name, Some(name.to_owned())));
            // Without a config of its own, the runner is also started with its defaults.
            let uses_defaults = !words.is_empty() && named.is_none() && configs.iter().all(|it| it.named.is_some());
            let is_unread = (named.is_some() && own.is_none()) || words.iter().any(|it| COLLECTING_FLAGS.contains(it));
            configs.extend(own);
            if uses_defaults || is_unread {
                configs.push(unknown(None));
            }
        }
        // A makefile or a workflow may name a further one.
        for name in if configs.is_empty() { Vec::new() } else { self.further_configs(folder, program) } {
            if configs.iter().all(|it| it.named.as_ref() != Some(&name)) {
                configs.extend(config(&name, Some(name.clone())));
            }
        }
        if configs.iter().all(|it| it.named.is_none() && it.collection.is_empty()) { Vec::new() } else { configs }
    }

    /// Those that are named like `jest.integration.config.js`, but for the ones that others only extend.
    fn further_configs(&self, folder: &str, program: &str) -> Vec<String> {
        let is_further = |name: &&str| match Vec::from_iter(name.split('.'))[..] {
            [start, "config", kind, _] | [start, kind, "config", _] => {
                start == program && !SHARED_CONFIGS.contains(&kind)
            }
            _ => false,
        };
        let files = self.graph.files_under(&format!("{folder}{program}.")).into_iter().flatten();
        let names = files.filter_map(|file| self.graph.path(file).ok()?.strip_prefix(folder));
        names.filter(is_further).map(str::to_owned).collect()
    }

    fn settings(&self, path: &str, text: &str) -> Value {
        match path.rsplit('.').next() {
            Some("json" | "jsonc") => crate::config::jsonc::parse(text).unwrap_or_default(),
            Some("yaml" | "yml") => serde_norway::from_str(text).unwrap_or_default(),
            _ => self.index.exported_settings(path, text),
        }
    }

    /// pytest looks everywhere if none of its `testpaths` exists. A project without them has an empty collection.
    fn pytest_config(&self, folder: &str) -> Option<RunnerConfig> {
        let configs = Vec::from_iter(PYTEST_CONFIGS.iter().filter_map(|name| self.projects.read(folder, name)));
        let paths = configs.iter().map(|config| test_paths(config)).find(|it| !it.is_empty()).unwrap_or_default();
        let exists =
            |path: &&str| self.index.root().join(folder).join(path.split('*').next().unwrap_or_default()).exists();
        let collection = match paths.iter().any(exists) {
            true => Collection::new(Runner::Pytest, &json!({ "testpaths": paths }), [folder; 2], ""),
            false => Collection::default(),
        };
        (!configs.is_empty()).then_some(RunnerConfig { runner: Runner::Pytest, named: None, collection })
    }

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
            let is_it = |file: &String| file == path || file == stem;
            self.runner_configs(folder).iter().any(|config| config.collection.setup.iter().any(is_it))
                || configs.any(|config| names_as_setup(&config, &stem[folder.len()..]))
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
fn test_paths(config: &str) -> Vec<&str> {
    let mut lines = config.lines().map(|line| line.split('#').next().unwrap_or_default());
    let Some(first) =
        lines.find_map(|line| line.trim_start().strip_prefix("testpaths")?.trim_start().strip_prefix('='))
    else {
        return Vec::new();
    };
    let (is_list, mut is_closed) = (first.contains('['), first.contains(']'));
    let goes_on = |line: &&str| match is_list {
        true => !std::mem::replace(&mut is_closed, line.contains(']')),
        false => line.starts_with([' ', '\t']) && !line.contains('='),
    };
    let value = [first].into_iter().chain(lines.take_while(goes_on));
    value
        .flat_map(|line| line.split(|it: char| it.is_whitespace() || "[],\"'".contains(it)))
        .filter(|it| !it.is_empty())
        .collect()
}

/// The same.
fn python_files(config: &str) -> impl Iterator<Item = &str> {
    let value = config.split_once("python_files").map_or("", |(_, value)| value);
    let words = value.split(|it: char| it.is_whitespace() || "=[],\"'".contains(it)).filter(|word| !word.is_empty());
    words.take_while(|word| word.ends_with(".py") || word.contains('*'))
}
