//! Follows `mod` declarations and paths to the file that holds a module.
//!
//! An inline module has no file of its own. Its names are exports of the file that it stands in,
//! with its path before them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::FAMILY;
use super::manifests::{self, Package};
use crate::ir::*;
use crate::lang::Workspace;
use crate::lang::paths::{file_at, resolve_from};

/// Starts the specifier of `mod name;`, before a path without its extension.
pub(super) const DECLARED: &str = "mod ";
/// The same with `#[path]`, before the path as written.
pub(super) const DECLARED_AT: &str = "mod at ";
/// The same for `mod name { ... }`, before what its exports' names start with.
pub(super) const INLINE: &str = "mod in ";
/// Ends the name that a macro is exported under, and the specifier that asks for it: `crate::name!`.
pub(super) const MACRO: &str = "!";

/// Bounds a search through re-exports, and a climb through modules that declare each other.
const MAX_STEPS: usize = 256;

pub(super) struct Modules<'a> {
    program: &'a Program,
    /// The file that declares each module, the name that it gives it, and the specifier.
    declarations: FxHashMap<FileId, (FileId, &'a str, &'a str)>,
    /// The module around each file, which every lookup through a glob asks for.
    parents: FxHashMap<FileId, FileId>,
    /// By the path of the manifest's folder, with a slash.
    packages: FxHashMap<&'a str, Package>,
    /// The roots of libraries, by name.
    libraries: FxHashMap<String, Vec<FileId>>,
    /// The files that declare each macro, and whether they offer it to other crates.
    macros: FxHashMap<&'a str, Vec<(FileId, bool)>>,
}

/// One search for a module.
struct Search {
    /// The steps that it may still take.
    left: usize,
    /// A hash of each glob that has been asked for a name.
    tried: FxHashSet<u64>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let program = workspace.program;
        let (declarations, parents, libraries, macros) = Default::default();
        let packages = manifests::packages(workspace.manifests, warnings);
        let mut modules = Self { program, declarations, parents, packages: FxHashMap::default(), libraries, macros };
        for (folder, package) in packages {
            let root = resolve_from(&format!("{folder}Cargo.toml"), &package.root).and_then(|it| file_at(program, &it));
            modules.libraries.entry(package.name.clone()).or_default().extend(root);
            if package.library != package.name {
                modules.libraries.entry(package.library.clone()).or_default().extend(root);
            }
            modules.packages.insert(folder, package);
        }
        let files = || program.files.iter().filter(|(_, source)| source.family == FAMILY);
        for (file, source) in files() {
            let facts = &source.facts;
            for import in facts.imports.rows() {
                if let Some(child) = modules.declared(file, &facts.names[import.specifier])
                    && let Some(name) = import.variable.and_then(|variable| facts.variables[variable].name)
                {
                    modules.declarations.entry(child).or_insert((
                        file,
                        &facts.names[name],
                        &facts.names[import.specifier],
                    ));
                }
            }
            for export in facts.exports.iter().filter(|export| facts.names[export.name].ends_with(MACRO)) {
                let is_public = export.visibility != Visibility::Private;
                modules.macros.entry(&facts.names[export.name]).or_default().push((file, is_public));
            }
        }
        modules.parents = files().filter_map(|(file, _)| Some((file, modules.find_parent(file)?))).collect();
        modules
    }

    fn path(&self, file: FileId) -> &'a str {
        &self.program.files[file].path
    }

    fn package_around(&self, file: FileId) -> Option<&Package> {
        manifests::folders_around(self.path(file)).find_map(|folder| self.packages.get(folder))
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
        let name = specifier.strip_prefix(DECLARED).filter(|_| !specifier.starts_with(INLINE))?;
        let bases = [format!("{stem}/{name}"), name.to_owned()];
        let mut bases = bases.iter().skip(usize::from(matches!(stem, "mod" | "lib" | "main")));
        bases.find_map(|base| at(&format!("{base}.rs")).or_else(|| at(&format!("{base}/mod.rs"))))
    }

    /// Where a macro declares a module, its place on disk still shows its parent.
    fn find_parent(&self, file: FileId) -> Option<FileId> {
        self.declarations.get(&file).map(|&(parent, ..)| parent).or_else(|| {
            let path = self.path(file);
            let (folder, name) = path.strip_suffix("/mod.rs").unwrap_or(path).rsplit_once('/')?;
            let candidates = [".rs", "/mod.rs", "/lib.rs", "/main.rs"].into_iter();
            let mut found = candidates.filter_map(|ending| file_at(self.program, &format!("{folder}{ending}")));
            found.next().filter(|_| !matches!(name, "lib.rs" | "main.rs" | "build.rs") && !folder.ends_with("/bin"))
        })
    }

    /// What `super` means in a file, which an inline module of its parent may have declared.
    fn enclosing(&self, file: FileId) -> Located {
        let Some(&parent) = self.parents.get(&file) else { return Located::Missing };
        let specifier = self.declarations.get(&file).map(|it| it.2).filter(|it| !it.starts_with(DECLARED_AT));
        match specifier.and_then(|it| it.strip_prefix(DECLARED)?.rsplit_once('/')) {
            Some((folders, _)) => Located::Inline(parent, format!("{}::", folders.replace('/', "::"))),
            None => Located::File(parent),
        }
    }

    /// The file, then each module around it.
    fn lineage(&self, file: FileId) -> impl Iterator<Item = FileId> {
        std::iter::successors(Some(file), |file| self.parents.get(file).copied()).take(MAX_STEPS)
    }

    fn root(&self, file: FileId) -> FileId {
        self.lineage(file).last().unwrap_or(file)
    }

    fn library(&self, user: FileId, name: &str) -> Located {
        let (name, may_be_local) = match self.package_around(user).and_then(|it| it.dependencies.get(name)) {
            Some(dependency) => (dependency.package.as_str(), dependency.is_local),
            None => (name, true),
        };
        let roots = self.libraries.get(name).filter(|_| may_be_local);
        match roots.and_then(|roots| roots.iter().max_by_key(|&&root| self.nearness(root, user))) {
            Some(&root) => Located::File(root),
            None => Located::External(if matches!(name, "core" | "alloc") { "std" } else { name }.to_owned()),
        }
    }

    /// In the first edition a path starts at the crate's root, where later ones name another crate.
    fn library_or_top_module(&self, file: FileId, name: &str, search: &mut Search) -> Located {
        let root = self.root(file);
        let is_old = root != file && self.package_around(file).is_some_and(|package| package.is_first_edition);
        is_old.then(|| self.member(root, "", name, search)).flatten().unwrap_or_else(|| self.library(file, name))
    }

    fn follow(&self, file: FileId, specifier: &str, search: &mut Search) -> Located {
        if let Some(prefix) = specifier.strip_prefix(INLINE) {
            return Located::Inline(file, prefix.to_owned());
        }
        if specifier.starts_with(DECLARED) {
            return self.declared(file, specifier).map_or(Located::Missing, Located::File);
        }
        let mut segments = specifier.split("::");
        let start = match segments.next().unwrap_or_default() {
            "" => self.library_or_top_module(file, segments.next().unwrap_or_default(), search),
            "self" => Located::File(file),
            "crate" => Located::File(self.root(file)),
            "super" => self.enclosing(file),
            name @ ("std" | "core" | "alloc") if self.import_of(file, name, |_| true).is_none() => {
                self.library(file, name)
            }
            name => (self.member(file, "", name, search))
                .or_else(|| self.imported(file, self.import_of(file, name, |_| true)?, search))
                .unwrap_or_else(|| self.library_or_top_module(file, name, search)),
        };
        segments.fold(start, |module, name| self.step(module, name, search))
    }

    fn step(&self, module: Located, name: &str, search: &mut Search) -> Located {
        match module {
            Located::File(file) if name == "super" => self.enclosing(file),
            Located::Inline(file, prefix) if name == "super" => match prefix.trim_end_matches(':').rsplit_once("::") {
                Some((outer, _)) => Located::Inline(file, format!("{outer}::")),
                None => Located::File(file),
            },
            Located::External(path) => Located::External(format!("{path}.{name}")),
            module => self.member_of(&module, name, search).unwrap_or(Located::Missing),
        }
    }

    fn member_of(&self, module: &Located, name: &str, search: &mut Search) -> Option<Located> {
        match module {
            Located::File(file) => self.member(*file, "", name, search),
            Located::Inline(file, prefix) => self.member(*file, prefix, name, search),
            _ => None,
        }
    }

    /// The module that a name means in a file, or in the inline module that has this prefix.
    fn member(&self, file: FileId, prefix: &str, name: &str, search: &mut Search) -> Option<Located> {
        search.left = search.left.checked_sub(1)?;
        let facts = self.program.facts(file);
        let is_exported = |variable| {
            let mut exports = facts.exports.iter().filter(|export| export.variable == variable);
            exports.any(|export| facts.names[export.name].strip_prefix(prefix) == Some(name))
        };
        if let Some(import) = self.import_of(file, name, is_exported) {
            return self.imported(file, import, search);
        }
        let globs = facts.imports.rows().iter().filter(|import| import.item == ImportItem::All);
        let mut globs =
            globs.map(|import| &facts.names[import.specifier]).filter(|it| it.split("::").next() != Some(name));
        globs.find_map(|glob| self.globbed((file, glob), name, search))
    }

    /// What a glob brings under a name. A search that comes back to the same glob finds nothing there.
    fn globbed(&self, (file, glob): (FileId, &'a str), name: &str, search: &mut Search) -> Option<Located> {
        if !search.tried.insert(FxBuildHasher.hash_one((file, glob, name))) {
            return None;
        }
        let source = self.follow(file, glob, search);
        self.member_of(&source, name, search)
    }

    /// The import that binds a name, in any of the file's scopes whose variable is accepted.
    fn import_of(&self, file: FileId, name: &str, accepts: impl Fn(VariableId) -> bool) -> Option<&'a Import> {
        let facts = self.program.facts(file);
        let is_named = |variable: VariableId| facts.variables[variable].name.is_some_and(|it| facts.names[it] == *name);
        let mut bound =
            facts.imports.rows().iter().filter(|it| it.variable.is_some_and(|it| is_named(it) && accepts(it)));
        // A function may have its module's name, and `use name::name` must not lead back to itself.
        let is_circular = |import: &&Import| facts.names[import.specifier].split("::").next() == Some(name);
        let declaration = bound.clone().find(|import| facts.names[import.specifier].starts_with(DECLARED));
        declaration.or_else(|| bound.find(|import| !is_circular(import)))
    }

    fn imported(&self, file: FileId, import: &Import, search: &mut Search) -> Option<Located> {
        search.left = search.left.checked_sub(1)?;
        let names = &self.program.facts(file).names;
        let source = self.follow(file, &names[import.specifier], search);
        Some(match import.item {
            ImportItem::Named(item) => self.step(source, &names[item], search),
            _ => source,
        })
    }

    /// The nearest file of a crate that declares a macro. A bare name may also be another crate's, by `#[macro_use]`.
    fn macro_file(&self, user: FileId, krate: &str, name: &str) -> Located {
        let root = match krate {
            "crate" => self.root(user),
            _ => match self.library(user, krate) {
                Located::File(root) => root,
                outside => return outside,
            },
        };
        let declarers = self.macros.get(name).map_or(&[][..], Vec::as_slice);
        let own = declarers.iter().map(|it| it.0).filter(|&file| self.root(file) == root);
        let is_usable = |file: FileId| {
            self.package_around(file).zip(self.package_around(user)).is_some_and(|(declarer, user)| {
                declarer.name == user.name
                    || user.dependencies.values().any(|it| it.is_local && it.package == declarer.name)
            })
        };
        let offered =
            || declarers.iter().find(|&&(file, is_public)| is_public && (krate != "crate" || is_usable(file)));
        match own.max_by_key(|&file| self.nearness(file, user)).or_else(|| offered().map(|it| it.0)) {
            Some(file) => Located::File(file),
            None if krate == "crate" => Located::External("macro".to_owned()),
            None => Located::Missing,
        }
    }

    fn nearness(&self, file: FileId, other: FileId) -> usize {
        self.path(file).bytes().zip(self.path(other).bytes()).take_while(|(a, b)| a == b).count()
    }
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        match specifier.split_once("::").filter(|_| specifier.ends_with(MACRO)) {
            Some((krate, name)) => self.macro_file(importer, krate, name),
            None => self.follow(importer, specifier, &mut Search { left: MAX_STEPS, tried: FxHashSet::default() }),
        }
    }

    fn sees_private_names(&self, viewer: FileId, declarer: FileId) -> bool {
        self.lineage(viewer).any(|around| around == declarer)
    }

    fn implicit_import(&self, file: FileId, name: &str) -> Option<Located> {
        self.program.files.rows().get(file.index())?;
        Some(self.library(file, name)).filter(|found| !matches!(found, Located::External(same) if same == name))
    }

    /// The root of a library passes on its `pub mod`s. Without one, nothing says what is meant for other crates.
    fn exposure(&self, file: FileId) -> Exposure {
        let roots = self.package_around(file).and_then(|package| self.libraries.get(&package.name));
        match roots.filter(|roots| !roots.is_empty()) {
            Some(roots) if roots.contains(&file) => Exposure::Open,
            // A macro declares it.
            Some(roots) if roots.contains(&self.root(file)) && !self.declarations.contains_key(&file) => Exposure::Open,
            Some(_) => Exposure::Closed,
            None => Exposure::Open,
        }
    }

    fn importable_name(&self, file: FileId) -> String {
        let mut parts: Vec<&str> =
            self.lineage(file).filter_map(|file| Some(self.declarations.get(&file)?.1)).collect();
        parts.push(self.package_around(file).map_or("crate", |package| &package.library));
        parts.reverse();
        parts.join(".")
    }
}
