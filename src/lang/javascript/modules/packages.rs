//! The repo's `package.json` files, and which of them a package manager would link together.

use std::collections::BTreeMap;

use globset::GlobBuilder;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::paths::{ancestors, best_match, is_inside, join};
use super::{read_json, split_path, strings};

const DEPENDENCY_FIELDS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// Conditions that hold only for other platforms or for the type checker are tried last.
const LATE_CONDITIONS: [&str; 6] = ["types", "typings", "browser", "react-native", "deno", "worker"];

pub(super) struct Package<'a> {
    pub folder: &'a str,
    manifest: Value,
    /// The root folders of the workspaces that list it.
    workspaces: Vec<&'a str>,
}

pub(super) struct Packages<'a> {
    by_folder: FxHashMap<&'a str, Package<'a>>,
    folders_by_name: FxHashMap<String, Vec<&'a str>>,
}

impl<'a> Packages<'a> {
    pub(super) fn new(manifests: &'a BTreeMap<String, String>, warnings: &mut Vec<String>) -> Self {
        let mut packages = Self { by_folder: FxHashMap::default(), folders_by_name: FxHashMap::default() };
        let mut workspaces: Vec<(&str, &str, Vec<String>)> = Vec::new();
        for (path, text) in manifests {
            let (folder, file) = split_path(path);
            let patterns = match file {
                "pnpm-workspace.yaml" => pnpm_patterns(text),
                "package.json" | "lerna.json" => {
                    let Some(manifest) = read_json(path, text, warnings) else { continue };
                    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &manifest["packages"]];
                    let patterns = lists.into_iter().flat_map(strings).map(str::to_owned).collect();
                    if file == "package.json" {
                        packages.add(folder, manifest);
                    }
                    patterns
                }
                _ => continue,
            };
            workspaces.push((path, folder, patterns));
        }
        for (path, root, patterns) in workspaces {
            if let Err(error) = patterns.iter().try_for_each(|pattern| packages.enlist(root, pattern)) {
                warnings.push(format!("{path} is not fully used to resolve imports: {error}"));
            }
        }
        packages
    }

    fn add(&mut self, folder: &'a str, manifest: Value) {
        if let Some(name) = manifest["name"].as_str() {
            self.folders_by_name.entry(name.to_owned()).or_default().push(folder);
        }
        self.by_folder.insert(folder, Package { folder, manifest, workspaces: Vec::new() });
    }

    fn enlist(&mut self, root: &'a str, pattern: &str) -> Result<(), globset::Error> {
        let Some(folders) = join(root, pattern.trim_start_matches('!')) else { return Ok(()) };
        let matcher = GlobBuilder::new(&folders).literal_separator(true).build()?.compile_matcher();
        for package in self.by_folder.values_mut().filter(|package| matcher.is_match(package.folder)) {
            package.workspaces.retain(|&listed| listed != root);
            package.workspaces.extend((!pattern.starts_with('!')).then_some(root));
        }
        Ok(())
    }

    pub(super) fn at(&self, folder: &str) -> Option<&Package<'a>> {
        self.by_folder.get(folder)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Package<'a>> {
        self.by_folder.values()
    }

    /// Nearest first.
    pub(super) fn enclosing(&self, path: &str) -> impl Iterator<Item = &Package<'a>> {
        ancestors(path).filter_map(|folder| self.at(folder))
    }

    pub(super) fn declares(&self, importer: &str, name: &str) -> bool {
        self.enclosing(importer).any(|package| package.dependency(name).is_some())
    }

    /// The repo's own package that `name` means in `importer`. Sharing a name is not enough: it
    /// must be linked by path or by a workspace, or be the importer's own.
    pub(super) fn find(&self, importer: &str, name: &str) -> Option<&Package<'a>> {
        let declared = self.enclosing(importer).find_map(|package| Some((package, package.dependency(name)?)));
        let mut namesakes = self.folders_by_name.get(name).into_iter().flatten().filter_map(|folder| self.at(folder));
        let is_linked = |package: &Package<'_>| package.workspaces.iter().any(|root| is_inside(importer, root));
        let Some((dependent, range)) = declared else {
            let is_own =
                |package: &Package<'_>| is_inside(importer, package.folder) && !package.manifest["exports"].is_null();
            return namesakes.find(|package| is_linked(package) || is_own(package));
        };
        match range.split_once(':') {
            Some(("file" | "link" | "portal", path)) => self.at(&join(dependent.folder, path)?),
            Some(("workspace", path)) if path.starts_with('.') => self.at(&join(dependent.folder, path)?),
            Some(("workspace", alias)) if let Some((name, _)) = alias.rsplit_once('@') => self
                .folders_by_name
                .get(name)?
                .iter()
                .filter_map(|folder| self.at(folder))
                .min_by_key(|it| !is_linked(it)),
            Some(("workspace", _)) => namesakes.min_by_key(|package| !is_linked(package)),
            Some(_) => None,
            None => namesakes.find(|package| is_linked(package) && package.may_satisfy(range)),
        }
    }
}

impl Package<'_> {
    fn dependency(&self, name: &str) -> Option<&str> {
        DEPENDENCY_FIELDS.iter().find_map(|&field| self.manifest[field][name].as_str())
    }

    /// A dependency on another major version is fetched from the registry.
    fn may_satisfy(&self, range: &str) -> bool {
        let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
        let wanted = major(range.trim_start_matches(['^', '~'])).filter(|_| !range.contains(['|', ' ']));
        wanted.zip(self.manifest["version"].as_str().and_then(major)).is_none_or(|(wanted, own)| wanted == own)
    }

    pub(super) fn entry_points(&self) -> impl Iterator<Item = &str> {
        ["source", "main", "module", "types", "typings"].into_iter().filter_map(|field| self.manifest[field].as_str())
    }

    /// What `exports` offers for a path inside the package, best first.
    pub(super) fn exported(&self, subpath: &str) -> Vec<String> {
        let exports = &self.manifest["exports"];
        let has_subpaths = exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        match (has_subpaths, subpath) {
            (true, "") => mapped(exports, "."),
            (true, _) => mapped(exports, &format!("./{subpath}")),
            (false, "") => targets(exports, ""),
            (false, _) => Vec::new(),
        }
    }

    /// Every path that `exports` gives, with any `*` left in.
    pub(super) fn export_targets(&self) -> Vec<String> {
        targets(&self.manifest["exports"], "*")
    }

    /// What `imports` offers for `#name`, best first.
    pub(super) fn imported(&self, specifier: &str) -> Vec<String> {
        mapped(&self.manifest["imports"], specifier)
    }
}

fn mapped(map: &Value, key: &str) -> Vec<String> {
    let found = best_match(map.as_object().into_iter().flatten(), key);
    found.map(|(_, value, star)| targets(value, star)).unwrap_or_default()
}

fn targets(value: &Value, star: &str) -> Vec<String> {
    match value {
        Value::String(target) => vec![target.replace('*', star)],
        Value::Array(fallbacks) => fallbacks.iter().flat_map(|it| targets(it, star)).collect(),
        Value::Object(conditions) => {
            let mut conditions: Vec<_> = conditions.iter().collect();
            conditions.sort_by_key(|(name, _)| LATE_CONDITIONS.contains(&name.as_str()));
            conditions.into_iter().flat_map(|(_, it)| targets(it, star)).collect()
        }
        _ => Vec::new(),
    }
}

/// The list under `packages:`, in block or flow style. Nothing else in the file matters.
fn pnpm_patterns(text: &str) -> Vec<String> {
    let mut lines = text.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().map(|line| &line["packages:".len()..]);
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '#', ']']));
    let items = first.into_iter().chain(rest).filter_map(|line| line.split('#').next()).flat_map(|line| {
        let item = line.trim().strip_prefix("- ");
        item.into_iter().chain(line.split(',').filter(move |_| item.is_none()))
    });
    let bare = items.map(|item| item.trim_matches([' ', '\t', '[', ']', '"', '\'']));
    bare.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
