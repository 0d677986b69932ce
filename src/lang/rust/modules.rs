//! Follows `mod` declarations and paths to the file that holds a module.
//!
//! An inline module has no file of its own. Its names are exports of the file that it stands in.

use rustc_hash::FxHashMap;
use toml::{Table as Toml, Value};

use super::FAMILY;
use crate::ir::*;
use crate::lang::Workspace;
use crate::lang::paths::{file_at, resolve_from};

/// Starts the specifier of `mod name;`, before a path without its extension.
pub(super) const DECLARED: &str = "mod ";
/// The same with `#[path]`, before the path as written.
pub(super) const DECLARED_AT: &str = "mod at ";

/// Bounds a search through re-exports, and a climb through modules that declare each other.
const MAX_STEPS: usize = 64;

pub(super) struct Modules<'a> {
    program: &'a Program,
    /// The file that declares each module, and the name that it gives it.
    parents: FxHashMap<FileId, (FileId, &'a str)>,
    /// By the path of the manifest's folder, with a slash.
    packages: FxHashMap<&'a str, Package>,
    /// The roots of libraries, by name.
    libraries: FxHashMap<String, Vec<FileId>>,
}

#[derive(Default)]
struct Package {
    name: String,
    /// The real name of each dependency, by the name that code knows it by, and whether it is in the repo.
    dependencies: FxHashMap<String, (String, bool)>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let program = workspace.program;
        let (parents, packages, libraries) = Default::default();
        let mut modules = Self { program, parents, packages, libraries };
        for (path, text) in workspace.manifests {
            let Some(folder) = path.strip_suffix("Cargo.toml") else { continue };
            match text.parse::<Toml>() {
                Ok(manifest) => modules.add_package(folder, path, &manifest),
                Err(error) => warnings.push(format!("{path} is ignored: {}", error.message())),
            }
        }
        for (file, source) in program.files.iter().filter(|(_, source)| source.family == FAMILY) {
            let facts = &source.facts;
            for import in facts.imports.rows() {
                if let Some(child) = modules.declared(file, &facts.names[import.specifier])
                    && let Some(name) = import.variable.and_then(|variable| facts.variables[variable].name)
                {
                    modules.parents.entry(child).or_insert((file, &facts.names[name]));
                }
            }
        }
        modules
    }

    fn add_package(&mut self, folder: &'a str, path: &str, manifest: &Toml) {
        let text = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
        let Some(name) = text("package", "name").map(|name| name.replace('-', "_")) else { return };
        let root = resolve_from(path, text("lib", "path").unwrap_or("src/lib.rs"));
        let root = root.and_then(|root| file_at(self.program, &root));
        let library = text("lib", "name").map_or(name.clone(), str::to_owned);
        if library != name {
            self.libraries.entry(name).or_default().extend(root);
        }
        self.libraries.entry(library.clone()).or_default().extend(root);
        let mut package = Package { name: library, ..Package::default() };
        let tables = ["dependencies", "dev-dependencies", "build-dependencies"].map(|table| manifest.get(table));
        for (alias, dependency) in tables.into_iter().flatten().filter_map(Value::as_table).flatten() {
            let real = dependency.get("package").and_then(Value::as_str).unwrap_or(alias);
            let is_local = dependency.get("path").or(dependency.get("workspace")).is_some();
            package.dependencies.insert(alias.replace('-', "_"), (real.replace('-', "_"), is_local));
        }
        self.packages.insert(folder, package);
    }

    fn path(&self, file: FileId) -> &'a str {
        &self.program.files[file].path
    }

    fn package_around(&self, file: FileId) -> Option<&Package> {
        let path = self.path(file);
        path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""]).find_map(|folder| self.packages.get(folder))
    }

    /// The file of a `mod` declaration. Beside a crate's root or a `mod.rs` lie its children, and
    /// those of any other file are in a folder of that file's name.
    fn declared(&self, file: FileId, specifier: &str) -> Option<FileId> {
        let path = self.path(file);
        let at = |relative: &str| file_at(self.program, &resolve_from(path, relative)?).filter(|&found| found != file);
        let stem = path.rsplit('/').next()?.strip_suffix(".rs")?;
        if let Some(written) = specifier.strip_prefix(DECLARED_AT) {
            return at(written).or_else(|| at(&format!("{stem}/{written}")));
        }
        let name = specifier.strip_prefix(DECLARED)?;
        let bases = [format!("{stem}/{name}"), name.to_owned()];
        let mut bases = bases.iter().skip(usize::from(matches!(stem, "mod" | "lib" | "main")));
        bases.find_map(|base| at(&format!("{base}.rs")).or_else(|| at(&format!("{base}/mod.rs"))))
    }

    /// Where a macro declares a module, its place on disk still shows its parent.
    fn parent(&self, file: FileId) -> Option<FileId> {
        self.parents.get(&file).map(|&(parent, _)| parent).or_else(|| {
            let path = self.path(file);
            let (folder, name) = path.strip_suffix("/mod.rs").unwrap_or(path).rsplit_once('/')?;
            let candidates = [".rs", "/mod.rs", "/lib.rs", "/main.rs"].into_iter();
            let mut found = candidates.filter_map(|ending| file_at(self.program, &format!("{folder}{ending}")));
            found.next().filter(|_| !matches!(name, "lib.rs" | "main.rs" | "build.rs") && !folder.ends_with("/bin"))
        })
    }

    /// The file, then each module around it.
    fn lineage(&self, file: FileId) -> impl Iterator<Item = FileId> {
        std::iter::successors(Some(file), |&file| self.parent(file)).take(MAX_STEPS)
    }

    fn library(&self, user: FileId, name: &str) -> Located {
        let (name, may_be_local) = match self.package_around(user).and_then(|it| it.dependencies.get(name)) {
            Some((real, is_local)) => (real.as_str(), *is_local),
            None => (name, true),
        };
        let shared =
            |root: &&FileId| self.path(**root).bytes().zip(self.path(user).bytes()).take_while(|(a, b)| a == b).count();
        let roots = self.libraries.get(name).filter(|_| may_be_local);
        match roots.and_then(|roots| roots.iter().max_by_key(shared)) {
            Some(&root) => Located::File(root),
            None => Located::External(if matches!(name, "core" | "alloc") { "std" } else { name }.to_owned()),
        }
    }

    fn follow(&self, file: FileId, specifier: &str, steps: &mut usize) -> Located {
        if specifier.starts_with(DECLARED) {
            return self.declared(file, specifier).map_or(Located::Missing, Located::File);
        }
        let mut segments = specifier.split("::");
        let start = match segments.next().unwrap_or_default() {
            "" => self.library(file, segments.next().unwrap_or_default()),
            "self" => Located::File(file),
            "crate" => Located::File(self.lineage(file).last().unwrap_or(file)),
            "super" => self.parent(file).map_or(Located::Missing, Located::File),
            name => self.member(file, name, steps).unwrap_or_else(|| self.library(file, name)),
        };
        segments.fold(start, |module, name| self.step(module, name, steps))
    }

    fn step(&self, module: Located, name: &str, steps: &mut usize) -> Located {
        match module {
            Located::File(file) if name == "super" => self.parent(file).map_or(Located::Missing, Located::File),
            Located::File(file) => self.member(file, name, steps).unwrap_or(Located::Missing),
            Located::External(path) => Located::External(format!("{path}.{name}")),
            other => other,
        }
    }

    /// The module that a name means in a file.
    fn member(&self, file: FileId, name: &str, steps: &mut usize) -> Option<Located> {
        *steps = steps.checked_sub(1)?;
        let facts = self.program.facts(file);
        let binds = |import: &&Import| {
            import.variable.and_then(|it| facts.variables[it].name).is_some_and(|bound| facts.names[bound] == *name)
        };
        // A function may have its module's name, and `use name::name` must not lead back to itself.
        let mut bound = facts.imports.rows().iter().filter(binds);
        let is_circular = |import: &&Import| facts.names[import.specifier].split("::").next() == Some(name);
        let declaration = bound.clone().find(|import| facts.names[import.specifier].starts_with(DECLARED));
        if let Some(import) = declaration.or_else(|| bound.find(|import| !is_circular(import))) {
            let source = self.follow(file, &facts.names[import.specifier], steps);
            return Some(match import.item {
                ImportItem::Named(item) => self.step(source, &facts.names[item], steps),
                _ => source,
            });
        }
        let globs = facts.imports.rows().iter().filter(|import| import.item == ImportItem::All);
        let mut globs =
            globs.map(|import| &facts.names[import.specifier]).filter(|it| it.split("::").next() != Some(name));
        globs.find_map(|glob| match self.follow(file, glob, steps) {
            Located::File(source) if source != file => self.member(source, name, steps),
            _ => None,
        })
    }
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        let is_own = specifier.split("::").next().is_some_and(|first| matches!(first, "std" | "core" | "alloc"));
        self.follow(importer, specifier, &mut if is_own { 1 } else { MAX_STEPS })
    }

    fn sees_private_names(&self, viewer: FileId, declarer: FileId) -> bool {
        self.lineage(viewer).any(|around| around == declarer)
    }

    fn implicit_import(&self, file: FileId, name: &str) -> Option<Located> {
        self.program.files.rows().get(file.index())?;
        Some(self.library(file, name)).filter(|found| !matches!(found, Located::External(same) if same == name))
    }

    fn importable_name(&self, file: FileId) -> String {
        let mut parts: Vec<&str> = self.lineage(file).filter_map(|file| Some(self.parents.get(&file)?.1)).collect();
        parts.push(self.package_around(file).map_or("crate", |package| &package.name));
        parts.reverse();
        parts.join(".")
    }
}
