//! `tsconfig.json` and `jsconfig.json`: aliases, and where builds go.

use std::collections::BTreeMap;

use serde_json::Value;

use super::packages::Packages;
use super::paths::{ancestors, best_match, is_inside, join, split_package};
use super::{read_json, split_path, strings};

const NEAREST: [&str; 3] = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];

/// Also the names that shared configs usually have, which spares a second walk for [`extended_configs`].
pub(super) fn is_config(path: &str) -> bool {
    let (folder, file) = split_path(path);
    let names_config =
        |name: &str| ["tsconfig", "jsconfig", "ts-config", "typescript"].iter().any(|it| name.contains(it));
    let holds_configs = |folder: &str| {
        folder.contains("config") && (names_config(folder) || matches!(file, "base.json" | "paths.json"))
    };
    file.ends_with(".json") && (names_config(file) || holds_configs(split_path(folder).1))
}

/// Whether a manifest is read as a config: by its name, or because another extends it.
fn is_read(path: &str) -> bool {
    let is_json = path.ends_with(".json") || path.ends_with(".jsonc");
    (is_config(path) || (is_json && !super::is_manifest(path))) && split_path(path).1 != "package.json"
}

/// The files that a manifest extends and whose names do not say that they are configs. `read` gives its text, and
/// `manifests` are the paths of all. A package is taken to be named after its folder.
pub(crate) fn extended_configs(path: &str, read: impl FnOnce() -> Option<String>, manifests: &[&str]) -> Vec<String> {
    let text = (is_read(path) && !crate::lang::may_describe_api(path)).then(read).flatten();
    let config = text.filter(|it| it.contains("extends")).and_then(|it| read_json(path, &it, &mut Vec::new()));
    let mut found = Vec::new();
    for specifier in config.iter().flat_map(|config| strings(&config["extends"])) {
        if specifier.starts_with('.') {
            found.extend(join(split_path(path).0, specifier));
            continue;
        }
        let (name, subpath) = split_package(specifier);
        let folders = manifests.iter().filter_map(|it| it.strip_suffix("/package.json"));
        let named = folders.filter(|folder| split_path(folder).1 == split_path(name).1 && !subpath.is_empty());
        found.extend(named.filter_map(|folder| join(folder, subpath)));
    }
    let file = |path: String| if path.ends_with(".json") || path.ends_with(".jsonc") { path } else { path + ".json" };
    found.into_iter().map(file).filter(|it| !is_config(it)).collect()
}

/// A config with what it extends applied. Paths are relative to the repo.
#[derive(Default)]
struct Config {
    base_url: Option<String>,
    /// With the folder of the config that gave them.
    paths: Option<(String, Value)>,
    root_dirs: Vec<String>,
    module_suffixes: Vec<String>,
    root_dir: Option<String>,
    out_dir: Option<String>,
    /// The folders and files that it covers, up to their first wildcard.
    covered: Vec<String>,
    references: Vec<String>,
}

pub(super) struct Configs<'a> {
    by_path: BTreeMap<&'a str, Config>,
}

impl<'a> Configs<'a> {
    pub(super) fn new(
        manifests: &'a BTreeMap<String, String>,
        packages: &Packages<'_>,
        warnings: &mut Vec<String>,
    ) -> Self {
        let texts = manifests.iter().filter(|(path, _)| is_read(path));
        let written =
            texts.filter_map(|(path, text)| Some((path.as_str(), read_json(path, text, warnings)?))).collect();
        let reader = Reader { written, packages };
        Self { by_path: reader.written.keys().map(|&path| (path, reader.config(path, warnings))).collect() }
    }

    /// The config that compiles a file: the nearest, or the project that it refers to for that file.
    fn governing(&self, file: &str) -> Option<&Config> {
        let in_folder = |folder| NEAREST.iter().find_map(|name| self.by_path.get(join(folder, name)?.as_str()));
        let nearest = ancestors(file).find_map(in_folder)?;
        let mut referenced = nearest.references.iter().filter_map(|path| self.by_path.get(path.as_str()));
        let has_aliases = |config: &Config| config.paths.is_some() || config.base_url.is_some();
        referenced.find(|it| has_aliases(it) && it.covered.iter().any(|root| is_inside(file, root))).or(Some(nearest))
    }

    /// Where `paths` and `baseUrl` send a bare specifier. Only an alias that spells out its name
    /// can take the place of an outside package.
    pub(super) fn candidates(&self, importer: &str, specifier: &str, is_outside: bool) -> Vec<String> {
        let Some(config) = self.governing(importer) else { return Vec::new() };
        let mut found = Vec::new();
        if let Some((folder, paths)) = &config.paths
            && let Some((key, targets, star)) = best_match(paths.as_object().into_iter().flatten(), specifier)
            && !(is_outside && key == "*")
        {
            let base = config.base_url.as_ref().unwrap_or(folder);
            let project = ancestors(importer)
                .find(|folder| self.by_path.contains_key(&*join(folder, NEAREST[0]).unwrap_or_default()));
            found.extend(
                strings(targets).filter_map(|it| resolve(base, project.unwrap_or(base), &it.replace('*', star))),
            );
        }
        found.extend(config.base_url.iter().filter(|_| !is_outside).filter_map(|base| join(base, specifier)));
        found
    }

    pub(super) fn module_suffixes(&self, importer: &str) -> &[String] {
        self.governing(importer).map_or(&[], |config| &config.module_suffixes)
    }

    /// The other places that `rootDirs` merges with this path.
    pub(super) fn overlays(&self, importer: &str, path: &str) -> Vec<String> {
        let roots = self.governing(importer).map_or(&[][..], |config| &config.root_dirs);
        let own = roots.iter().filter(|root| is_inside(path, root)).map(String::len).max();
        own.into_iter().flat_map(|own| roots.iter().filter_map(move |root| join(root, &path[own..]))).collect()
    }

    /// What the configs in a package's folder would compile to `output`.
    pub(super) fn sources_of(&self, package: &str, output: &str) -> Vec<String> {
        let nearby = self.by_path.range(package..).take_while(|(path, _)| path.starts_with(package));
        let own = nearby.filter(|(path, _)| split_path(path).0 == package).map(|(_, config)| config);
        let sources = own.flat_map(|config| {
            let built = config.out_dir.as_ref().filter(|folder| is_inside(output, folder));
            let roots = config.root_dir.iter().chain(&config.covered);
            roots.filter_map(move |root| join(root, &output[built?.len()..]))
        });
        sources.collect()
    }
}

/// `${configDir}` is the folder of the config that is in use, even in one that it extends.
fn resolve(folder: &str, project: &str, path: &str) -> Option<String> {
    path.strip_prefix("${configDir}").map_or_else(|| join(folder, path), |rest| join(project, rest))
}

struct Reader<'a, 'p> {
    written: BTreeMap<&'a str, Value>,
    packages: &'p Packages<'p>,
}

impl<'a> Reader<'a, '_> {
    fn config(&self, path: &'a str, warnings: &mut Vec<String>) -> Config {
        // The config itself, then what it extends, each before those that it overrides.
        let (mut chain, mut pending) = (Vec::new(), vec![path]);
        while let Some(next) = pending.pop() {
            if !chain.contains(&next) {
                chain.push(next);
                pending.extend(strings(&self.written[next]["extends"]).filter_map(|base| self.base(next, base)));
            } else if next == path {
                warnings.push(format!("{path} extends itself, directly or through other configs"));
            }
        }
        let project = split_path(path).0;
        let inherited =
            |pointer: &str| chain.iter().find_map(|it| Some((split_path(it).0, self.written[it].pointer(pointer)?)));
        let paths_at = |pointer: &str| -> Vec<String> {
            let (folder, value) = inherited(pointer).unwrap_or((project, &Value::Null));
            let literal = strings(value).filter_map(|path| path.split('*').next());
            literal.filter_map(|path| resolve(folder, project, path)).collect()
        };
        let references = self.written[path]["references"].as_array().into_iter().flatten();
        let has_list = inherited("/include").or(inherited("/files")).is_some();
        Config {
            base_url: paths_at("/compilerOptions/baseUrl").pop(),
            paths: inherited("/compilerOptions/paths").map(|(folder, paths)| (folder.to_owned(), paths.clone())),
            module_suffixes: inherited("/compilerOptions/moduleSuffixes")
                .into_iter()
                .flat_map(|(_, it)| strings(it))
                .map(str::to_owned)
                .collect(),
            root_dirs: paths_at("/compilerOptions/rootDirs"),
            root_dir: paths_at("/compilerOptions/rootDir").pop(),
            out_dir: paths_at("/compilerOptions/outDir").pop(),
            covered: if has_list {
                [paths_at("/include"), paths_at("/files")].concat()
            } else {
                vec![project.to_owned()]
            },
            references: references
                .filter_map(|it| self.named(project, it["path"].as_str()?))
                .map(str::to_owned)
                .collect(),
        }
    }

    /// A base in an outside package cannot be read, and cannot name this repo's folders either.
    fn base(&self, heir: &str, specifier: &str) -> Option<&'a str> {
        if specifier.starts_with('.') {
            return self.named(split_path(heir).0, specifier);
        }
        let (name, subpath) = split_package(specifier);
        self.named(self.packages.find(heir, name)?.folder, subpath)
    }

    fn named(&self, folder: &str, relative: &str) -> Option<&'a str> {
        let path = join(folder, relative)?;
        let spellings = [format!("{path}.json"), join(&path, NEAREST[0])?, path];
        spellings.iter().find_map(|it| self.written.get_key_value(it.as_str())).map(|(&path, _)| path)
    }
}
