//! Finds the file that an import means, from the repo's paths and manifests alone.
//!
//! A repo does not state its `sys.path`, so an absolute import is tried against these roots:
//!
//! 1. Each folder above the importer that is not a package, nearest first, with the source folders
//!    of the project there. Running a script or a test puts such folders on the path.
//! 2. The roots of the repo's other projects, which may be installed, but only for packages and for
//!    modules of declared source folders: another project's `utils.py` is nobody else's business.
//!
//! Only the importer's own directory can hide the standard library, and only from a script, since
//! Python searches installed projects after it. As in Python, a folder without `__init__.py` is a
//! namespace package only if nothing else has the name. Since a folder `redis/` says little about
//! `import redis`, it must also hold the module or some name that is imported from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::projects::{Project, find_projects, renamed_packages};
use super::{FAMILY, split_path};
use crate::ir::{Exposure, FileId, ImportItem, Located, ModuleResolver, Program};
use crate::lang::Workspace;

/// The top-level modules of Python 3's standard library.
const STANDARD_LIBRARY: &str = include_str!("standard_library.txt");

pub(super) struct Modules<'a> {
    program: &'a Program,
    /// What each folder holds under each importable name.
    entries: FxHashMap<(&'a str, &'a str), Entry<'a>>,
    projects: Vec<Project>,
    /// The folders that hold a regular package, or a source folder's module, of each top-level name.
    installable: FxHashMap<&'a str, Vec<&'a str>>,
    standard_library: FxHashSet<&'static str>,
}

#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    module: Option<FileId>,
    /// The path of the folder of that name, if there is Python anywhere in it.
    folder: Option<&'a str>,
    /// That folder's `__init__.py`.
    package: Option<FileId>,
}

impl Entry<'_> {
    fn file(self) -> Option<FileId> {
        self.package.or(self.module)
    }

    fn located(self) -> Located {
        match (self.file(), self.folder) {
            (Some(file), _) => Located::File(file),
            (None, Some(folder)) => Located::Package(folder.to_owned()),
            (None, None) => Located::Missing,
        }
    }
}

impl<'a> Modules<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let mut modules = Self {
            program: workspace.program,
            entries: FxHashMap::default(),
            projects: find_projects(workspace, warnings),
            installable: FxHashMap::default(),
            standard_library: STANDARD_LIBRARY.split_whitespace().collect(),
        };
        // Paths are sorted, so `a.py` is added before `a.pyi`.
        for (file, source) in workspace.program.files.iter().filter(|(_, source)| source.family == FAMILY) {
            modules.add_file(file, &source.path);
        }
        for (name, folder) in renamed_packages(workspace) {
            let entry = modules.folder_entry(&folder);
            modules.entries.entry(("", name)).or_insert(entry);
        }
        modules.installable = modules.find_installable();
        modules
    }

    fn add_file(&mut self, file: FileId, path: &'a str) {
        let (mut folder, name) = split_path(path);
        match name.rsplit_once('.') {
            Some(("__init__", _)) => {
                _ = self.entries.entry(split_path(folder)).or_default().package.get_or_insert(file)
            }
            Some((stem, _)) => _ = self.entries.entry((folder, stem)).or_default().module.get_or_insert(file),
            None => {}
        }
        while !folder.is_empty() && self.entries.entry(split_path(folder)).or_default().folder.replace(folder).is_none()
        {
            folder = split_path(folder).0;
        }
    }

    fn find_installable(&self) -> FxHashMap<&'a str, Vec<&'a str>> {
        let project_folders: FxHashSet<&str> = self.projects.iter().map(|project| &*project.folder).collect();
        let source_folders: FxHashSet<&str> =
            self.projects.iter().flat_map(|project| &project.source_folders).map(String::as_str).collect();
        let mut installable: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (&(folder, name), entry) in &self.entries {
            let is_offered =
                source_folders.contains(folder) || (project_folders.contains(folder) && entry.folder.is_some());
            if is_offered && !self.is_package(folder) {
                installable.entry(name).or_default().push(folder);
            }
        }
        installable.values_mut().for_each(|folders| folders.sort_unstable());
        installable
    }

    fn entry(&self, folder: &str, name: &str) -> Entry<'a> {
        self.entries.get(&(folder, name)).copied().unwrap_or_default()
    }

    fn folder_entry(&self, folder: &str) -> Entry<'a> {
        let (parent, name) = split_path(folder);
        self.entry(parent, name)
    }

    /// The repo's root and a project's folder are on the path even with a stray `__init__.py`.
    fn is_package(&self, folder: &str) -> bool {
        !folder.is_empty() && self.folder_entry(folder).package.is_some()
    }

    fn project_at(&self, folder: &str) -> Option<&Project> {
        let position = self.projects.binary_search_by(|project| project.folder.as_str().cmp(folder));
        position.ok().map(|position| &self.projects[position])
    }

    fn folder_of(&self, file: FileId) -> &'a str {
        split_path(&self.program.files[file].path).0
    }

    /// Follows a dotted name down from a folder.
    fn descend(&self, root: &str, dotted: &str) -> Entry<'a> {
        let mut parts = dotted.split('.');
        let first = self.entry(root, parts.next().unwrap_or_default());
        parts.fold(first, |entry, part| entry.folder.map(|folder| self.entry(folder, part)).unwrap_or_default())
    }

    fn relative(&self, importer: FileId, specifier: &str) -> Located {
        let dotted = specifier.trim_start_matches('.');
        let Some(folder) = ancestors(self.folder_of(importer)).nth(specifier.len() - dotted.len() - 1) else {
            return Located::Missing;
        };
        if dotted.is_empty() {
            self.folder_entry(folder).package.map_or_else(|| Located::Package(folder.to_owned()), Located::File)
        } else {
            self.descend(folder, dotted).located()
        }
    }

    fn absolute(&self, importer: FileId, specifier: &str) -> Option<Located> {
        let top = specifier.split('.').next()?;
        let own_folder = self.folder_of(importer);
        if self.standard_library.contains(top) {
            let shadow = self.entry(own_folder, top).file().filter(|&shadow| shadow != importer);
            let is_script = !ancestors(own_folder).any(|folder| self.is_package(folder));
            let found = self.descend(own_folder, specifier).file();
            return found.filter(|_| shadow.is_some() && is_script).map(Located::File);
        }
        let (mut namespace, mut is_missing) = (None, false);
        for root in self.own_roots(own_folder).chain(self.installed_roots(own_folder, top)) {
            // A script named after the library that it uses does not mean itself.
            let first = Some(self.entry(root, top)).filter(|first| first.module != Some(importer)).unwrap_or_default();
            if first.file().is_none() && first.folder.is_none() {
                continue;
            }
            let found = self.descend(root, specifier);
            match (found.file(), found.folder) {
                (Some(file), _) if first.file().is_some() => return Some(Located::File(file)),
                (None, Some(_)) if first.file().is_some() => return Some(found.located()),
                (Some(_), _) if !matches!(namespace, Some(Located::File(_))) => namespace = Some(found.located()),
                (None, Some(folder))
                    if namespace.is_none() && self.is_used_as_namespace(importer, specifier, root, folder) =>
                {
                    namespace = Some(found.located());
                }
                _ => is_missing |= first.package.is_some(),
            }
        }
        namespace.or(is_missing.then_some(Located::Missing))
    }

    fn own_roots(&self, own_folder: &'a str) -> impl Iterator<Item = &str> {
        ancestors(own_folder).flat_map(|folder| {
            let project = self.project_at(folder);
            let is_root = project.is_some() || !self.is_package(folder);
            let source_folders = project.into_iter().flat_map(|project| &project.source_folders).map(String::as_str);
            is_root.then_some(folder).into_iter().chain(source_folders)
        })
    }

    /// The nearest to the importer come first.
    fn installed_roots(&self, own_folder: &str, top: &str) -> impl Iterator<Item = &str> {
        let mut roots = self.installable.get(top).cloned().unwrap_or_default();
        let shared = |root: &str| root.split('/').zip(own_folder.split('/')).take_while(|(a, b)| a == b).count();
        roots.sort_by_key(|root| std::cmp::Reverse(shared(root)));
        roots.into_iter()
    }

    /// Whether the importer names anything that is in `folder`, which `specifier` means under `root`.
    fn is_used_as_namespace(&self, importer: FileId, specifier: &str, root: &str, folder: &str) -> bool {
        let facts = self.program.facts(importer);
        facts.imports.rows().iter().any(|import| {
            match (facts.names[import.specifier].strip_prefix(specifier), import.item) {
                (Some(""), ImportItem::Named(name)) => {
                    self.entry(folder, &facts.names[name]).located() != Located::Missing
                }
                (Some(rest), _) if rest.starts_with('.') => {
                    self.descend(root, &facts.names[import.specifier]).located() != Located::Missing
                }
                _ => false,
            }
        })
    }
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        if specifier.starts_with('.') {
            return self.relative(importer, specifier);
        }
        self.absolute(importer, specifier).unwrap_or_else(|| Located::External(specifier.to_owned()))
    }

    fn submodule(&self, package: &Located, name: &str) -> Option<Located> {
        let folder = match package {
            Located::Package(folder) => folder,
            Located::File(file) if split_path(&self.program.files[*file].path).1.starts_with("__init__.") => {
                self.folder_of(*file)
            }
            _ => return None,
        };
        Some(self.entry(folder, name).located()).filter(|located| *located != Located::Missing)
    }

    fn exposure(&self, file: FileId) -> Exposure {
        let is_private = |part: &str| part.starts_with('_') && !part.ends_with("__");
        match split_path(&self.program.files[file].path).1 {
            _ if self.importable_name(file).split('.').skip(1).any(is_private) => Exposure::Closed,
            "__init__.py" => Exposure::Facade,
            _ => Exposure::Open,
        }
    }

    fn importable_name(&self, file: FileId) -> String {
        let (path, folder) = (&self.program.files[file].path, self.folder_of(file));
        let is_declared_root = |folder: &&str| {
            self.project_at(folder).is_some()
                || ancestors(folder).filter_map(|above| self.project_at(above)).any(|project| {
                    project.source_folders.iter().any(|source| source == folder) && !self.is_package(folder)
                })
        };
        let declared = ancestors(folder).find(is_declared_root).unwrap_or_default();
        let top_package =
            ancestors(folder).take_while(|&above| above != declared).filter(|above| self.is_package(above));
        let root = top_package.last().map_or(declared, |package| split_path(package).0);
        let relative = path[root.len()..].trim_start_matches('/');
        let stem = [".py", ".pyi", ".pyw"].iter().find_map(|ending| relative.strip_suffix(ending)).unwrap_or(relative);
        stem.strip_suffix("/__init__").unwrap_or(stem).replace('/', ".")
    }
}

/// The folder, then each one above it, ending with the repo's root.
fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| split_path(folder).0))
}
