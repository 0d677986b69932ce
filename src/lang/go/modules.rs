//! Finds the package that an import path names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::constraints::Constraint;
use super::manifests::{Manifest, join};
use super::{FAMILY, is_test_file, split_path};
use crate::ir::*;
use crate::lang::Workspace;

/// The specifier by which a file reaches its own package, to assign another file's variable.
pub(super) const OWN_PACKAGE: &str = "";

/// The first parts of the standard library's import paths.
const STANDARD_LIBRARY: &str = "archive bufio bytes cmp compress container context crypto database debug embed \
    encoding errors expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect \
    regexp runtime slices sort strconv strings structs sync syscall testing text time unicode unique unsafe weak";

pub(super) struct Modules<'a> {
    program: &'a Program,
    constraints: Table<FileId, Constraint>,
    /// The package that importing each folder gives.
    packages: FxHashMap<&'a str, Package<'a>>,
    /// By folder.
    modules: FxHashMap<&'a str, Manifest>,
    workspaces: FxHashMap<&'a str, Manifest>,
    folders_of_module: FxHashMap<String, Vec<&'a str>>,
    /// The import path of the repo's root, as far as files outside any module reveal it.
    inferred_root: Option<&'a str>,
}

struct Package<'a> {
    name: &'a str,
    files: Vec<FileId>,
    run_by_import: OnceLock<Vec<FileId>>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let program = workspace.program;
        let constraint = |file: &SourceFile| match file.family {
            FAMILY => Constraint::of_file(&file.path, &file.facts.text),
            _ => Constraint::NONE,
        };
        let mut modules = Self {
            program,
            constraints: program.files.rows().iter().map(constraint).collect(),
            packages: FxHashMap::default(),
            modules: FxHashMap::default(),
            workspaces: FxHashMap::default(),
            folders_of_module: FxHashMap::default(),
            inferred_root: None,
        };
        for (path, text) in workspace.manifests {
            modules.read_manifest(path, text, warnings);
        }
        modules.find_packages();
        modules.inferred_root = modules.infer_root();
        modules
    }

    fn read_manifest(&mut self, path: &'a str, text: &str, warnings: &mut Vec<String>) {
        match split_path(path) {
            (folder, "go.work") => _ = self.workspaces.insert(folder, Manifest::read(folder, text)),
            (folder, "go.mod") => {
                let mut manifest = Manifest::read(folder, text);
                let Some(module) = &mut manifest.module else {
                    // An empty one only fences its folder off from the module around it.
                    let is_fence = text.lines().all(|line| line.trim().is_empty() || line.starts_with("//"));
                    return warnings.extend((!is_fence).then(|| format!("{path}: no `module` line, so it is ignored")));
                };
                // The standard library's packages are imported without their module's name.
                if module == "std" {
                    module.clear();
                }
                self.folders_of_module.entry(module.clone()).or_default().push(folder);
                self.modules.insert(folder, manifest);
            }
            _ => {}
        }
    }

    fn sources(&self) -> impl Iterator<Item = (FileId, &'a SourceFile)> + use<'a> {
        self.program.files.iter().filter(|(_, source)| source.family == FAMILY)
    }

    /// Beside its package, a folder may hold tests and scripts that name others.
    fn find_packages(&mut self) {
        let mut named: BTreeMap<(&str, &str), Vec<FileId>> = BTreeMap::new();
        for (file, source) in self.sources().filter(|(_, source)| !is_test_file(&source.path)) {
            named.entry((split_path(&source.path).0, package_name(source))).or_default().push(file);
        }
        let weight = |package: &Package<'_>| {
            let built = package.files.iter().filter(|&&file| self.constraints[file].is_built_by_default());
            (!matches!(package.name, "main" | ""), built.count())
        };
        for ((folder, name), files) in named {
            let package = Package { name, files, run_by_import: OnceLock::new() };
            if self.packages.get(folder).is_none_or(|known| weight(known) < weight(&package)) {
                self.packages.insert(folder, package);
            }
        }
    }

    /// Without a `go.mod`, the root's path is the prefix that makes the most imports name a folder.
    fn infer_root(&self) -> Option<&'a str> {
        let loose = self.sources().filter(|(_, source)| self.module_around(&source.path).is_none());
        let imports: BTreeSet<&str> = loose
            .flat_map(|(_, source)| source.facts.imports.rows().iter().map(|it| &source.facts.names[it.specifier]))
            .filter(|path| !is_standard(path))
            .collect();
        let mut matches: BTreeMap<&str, usize> = BTreeMap::new();
        for (prefix, rest) in imports.into_iter().flat_map(splits) {
            if !prefix.is_empty() && !rest.is_empty() && self.packages.contains_key(rest) {
                *matches.entry(prefix).or_default() += 1;
            }
        }
        // One import of `github.com/pkg/errors` says nothing about a folder called `errors`.
        matches.retain(|prefix, count| *count > 1 || !prefix.contains('.') || prefix.split('/').count() > 2);
        matches.into_iter().max_by_key(|&(prefix, count)| (count, Reverse(prefix))).map(|(prefix, _)| prefix)
    }

    fn module_around<'p>(&self, path: &'p str) -> Option<(&'p str, &Manifest)> {
        splits(path).find_map(|(folder, _)| Some((folder, self.modules.get(folder)?)))
    }

    fn package_in(&self, folder: &str, relative: &str) -> Option<Located> {
        let folder = join(folder, relative)?;
        Some(Located::Package(key(&folder, self.packages.get(folder.as_str())?.name)))
    }

    /// The folders that may hold a module, in the order in which the `go` command would try them.
    /// Other modules of the repo come last: a published copy of one is still that code.
    fn folders_of(&self, module: &str, importer: &str) -> Vec<&str> {
        let own = self.module_around(importer).map(|(_, manifest)| manifest);
        let workspace = splits(importer).find_map(|(folder, _)| self.workspaces.get(folder));
        let replacements = workspace.into_iter().chain(own).flat_map(|manifest| &manifest.replacements);
        let mut declared = self.folders_of_module.get(module).cloned().unwrap_or_default();
        declared.sort_by_cached_key(|&folder| {
            let shared = folder.split('/').zip(importer.split('/')).take_while(|(a, b)| a == b).count();
            let is_own = self.module_around(importer).is_some_and(|(own, _)| own == folder);
            Reverse((is_own, workspace.is_some_and(|it| it.uses.iter().any(|used| used == folder)), shared))
        });
        replacements.filter(|(path, _)| path == module).map(|(_, folder)| folder.as_str()).chain(declared).collect()
    }

    fn in_modules(&self, importer: &str, path: &str) -> Option<Located> {
        let own = self.module_around(importer).map(|(_, manifest)| manifest);
        for (module, rest) in splits(path) {
            let is_own = own.is_some_and(|own| own.module.as_deref() == Some(module));
            // A module that took a name of the standard library's does not hide it.
            if is_standard(path) && !module.is_empty() && !is_own {
                continue;
            }
            let folders = self.folders_of(module, importer);
            if let Some(found) = folders.iter().find_map(|folder| self.package_in(folder, rest)) {
                return Some(found);
            }
            if is_own && !module.is_empty() && !is_standard(path) {
                return Some(Located::Missing);
            }
            if own.is_some_and(|own| own.requires.iter().any(|required| required == module)) {
                return None;
            }
        }
        None
    }

    /// As in the days of `GOPATH`.
    fn without_module(&self, importer: &str, path: &str) -> Option<Located> {
        if is_standard(path) || self.module_around(importer).is_some() {
            return None;
        }
        let under_root = splits(path).find(|&(prefix, _)| Some(prefix) == self.inferred_root);
        let mut search_path = splits(importer).map(|(folder, _)| folder);
        search_path.find_map(|folder| self.package_in(folder, path)).or_else(|| self.package_in("", under_root?.1))
    }
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        let path = &self.program.files[importer].path;
        if specifier == OWN_PACKAGE {
            return self.package_of(importer).map_or(Located::Missing, Located::Package);
        }
        if specifier.starts_with('.') {
            return self.package_in(split_path(path).0, specifier).unwrap_or(Located::Missing);
        }
        let found = self.in_modules(path, specifier).or_else(|| self.without_module(path, specifier));
        found.unwrap_or_else(|| Located::External(without_version(specifier)))
    }

    fn package_of(&self, file: FileId) -> Option<String> {
        let source = &self.program.files[file];
        Some(key(split_path(&source.path).0, package_name(source)))
    }

    fn distance(&self, viewer: FileId, declarer: FileId) -> Option<u32> {
        let [from, to] = [viewer, declarer].map(|file| self.program.files.rows().get(file.index()));
        let (from, to) = (from?.path.as_str(), to?.path.as_str());
        if is_test_file(to) && !(is_test_file(from) && split_path(from).0 == split_path(to).0) {
            return None;
        }
        Some(1 + self.constraints[viewer].distance_to(self.constraints[declarer])?)
    }

    /// A package need not be named as its path suggests.
    fn implicit_import(&self, file: FileId, name: &str) -> Option<Located> {
        let facts = &self.program.files.rows().get(file.index())?.facts;
        if !name.starts_with(char::is_lowercase) || super::lower::is_builtin_function(name) {
            return None;
        }
        let paths = facts.imports.rows().iter().map(|import| &facts.names[import.specifier]);
        let mut packages = paths.filter(|path| *path != OWN_PACKAGE).map(|path| self.resolve(file, path));
        packages.find(|package| matches!(package, Located::Package(key) if split_key(key).1 == name))
    }

    /// Those with an `init` function, and one that stands for the package.
    fn files_run_by_import(&self, key: &str) -> Vec<FileId> {
        let Some(package) = self.packages.get(split_key(key).0) else { return Vec::new() };
        let is_namesake =
            |file: &&FileId| split_path(&self.program.files[**file].path).1.strip_suffix(".go") == Some(package.name);
        let has_init = |file: FileId| {
            let facts = self.program.facts(file);
            facts.definitions.rows().iter().any(|definition| &facts.names[definition.symbol] == "init")
        };
        let find = || {
            let main = package.files.iter().find(is_namesake).or(package.files.first());
            package.files.iter().copied().filter(|file| Some(file) == main || has_init(*file)).collect()
        };
        package.run_by_import.get_or_init(find).clone()
    }

    fn exposure(&self, file: FileId) -> Exposure {
        let source = &self.program.files[file];
        let root = self.module_around(&source.path).map_or("", |(root, _)| root);
        let is_internal = source.path[root.len()..].split('/').any(|folder| folder == "internal");
        if is_internal || package_name(source) == "main" { Exposure::Closed } else { Exposure::Open }
    }

    fn importable_name(&self, file: FileId) -> String {
        let path = &self.program.files[file].path;
        let folder = split_path(path).0;
        let (root, module) = match self.module_around(path) {
            Some((root, manifest)) => (root, manifest.module.as_deref()),
            None => ("", self.inferred_root),
        };
        let parts = [module.unwrap_or_default(), folder[root.len()..].trim_start_matches('/')];
        match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/") {
            name if name.is_empty() => package_name(&self.program.files[file]).to_owned(),
            name => without_version(&name),
        }
    }
}

fn package_name(source: &SourceFile) -> &str {
    source.facts.package.map_or("", |name| &source.facts.names[name])
}

fn key(folder: &str, name: &str) -> String {
    format!("{folder}/{name}")
}

fn split_key(key: &str) -> (&str, &str) {
    split_path(key)
}

fn is_standard(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or(path);
    !first.contains('.') && STANDARD_LIBRARY.split(' ').any(|name| name == first)
}

/// Each way to cut a path in two at a slash, from the whole path down to the empty prefix.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    std::iter::once((path, "")).chain(inner).chain([("", path)])
}

/// Drops `/v2` and `.v2`, so that one rule serves every major version.
pub(super) fn without_version(path: &str) -> String {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok());
    // No module's path ends in `/v1`, so that is a folder, as in `api/core/v1`.
    let parts = path.split('/').filter(|part| !is_version(part) || matches!(*part, "v0" | "v1"));
    let unversioned = parts.map(|part| part.rsplit_once('.').filter(|it| is_version(it.1)).map_or(part, |it| it.0));
    unversioned.collect::<Vec<_>>().join("/")
}
