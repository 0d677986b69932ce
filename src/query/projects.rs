//! The repo's packages and the configs of its tools, as the tree has them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::network::Network;
use super::suggest::RunnerConfig;
use crate::ir::FileId;
use crate::{Result, text};

/// Languages that share their manifests and test runners.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Ecosystem {
    Python,
    Node,
    Go,
    Jvm,
    Cargo,
}

impl Ecosystem {
    pub(super) const ALL: [Self; 5] = [Self::Python, Self::Node, Self::Go, Self::Jvm, Self::Cargo];

    pub(super) fn of_language(language_id: &str) -> Option<Self> {
        Some(match language_id {
            "python" => Self::Python,
            "javascript" | "typescript" | "vue" | "svelte" => Self::Node,
            "go" => Self::Go,
            "java" => Self::Jvm,
            "rust" => Self::Cargo,
            _ => return None,
        })
    }

    /// The files that make their folder a package.
    pub(super) fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["pyproject.toml", "setup.py", "setup.cfg"],
            Self::Node => &["package.json", "deno.json"],
            Self::Go => &["go.mod"],
            Self::Jvm => &["pom.xml", "build.gradle", "build.gradle.kts"],
            Self::Cargo => &["Cargo.toml"],
        }
    }
}

/// The folders that hold a path, nearest first. Each ends with `/`, but the root is empty.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

pub(super) struct Projects<'a> {
    root: &'a Path,
    read: RefCell<FxHashMap<String, Option<Rc<str>>>>,
    /// By folder.
    pub runner_configs: RefCell<FxHashMap<String, Rc<[RunnerConfig]>>>,
}

impl<'a> Projects<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, read: RefCell::default(), runner_configs: RefCell::default() }
    }

    /// A symlink is not followed, since it may lead out of the repo.
    pub(super) fn read(&self, folder: &str, name: &str) -> Option<Rc<str>> {
        let read = |path: &String| {
            let path = self.root.join(path);
            path.symlink_metadata().ok().filter(|entry| entry.is_file())?;
            text::read(&path).ok().map(Rc::from)
        };
        self.read.borrow_mut().entry(format!("{folder}{name}")).or_insert_with_key(read).clone()
    }

    pub(super) fn has_any(&self, folder: &str, names: &[&str]) -> bool {
        names.iter().any(|name| self.read(folder, name).is_some())
    }

    /// The nearest folder with a manifest of the ecosystem, or of any; else the root.
    pub(super) fn package_of<'p>(&self, path: &'p str, ecosystem: Option<Ecosystem>) -> &'p str {
        let wanted = || Ecosystem::ALL.into_iter().filter(|&it| ecosystem.is_none_or(|wanted| wanted == it));
        folders_above(path).find(|folder| wanted().any(|it| self.has_any(folder, it.manifests()))).unwrap_or_default()
    }
}

impl Network<'_> {
    pub(super) fn ecosystem(&self, file: FileId) -> Result<Option<Ecosystem>> {
        Ok(Ecosystem::of_language(self.graph.name(self.graph.file(file)?.language_id)?))
    }

    pub(super) fn package(&self, file: FileId) -> Result<&str> {
        Ok(self.projects.package_of(self.graph.path(file)?, self.ecosystem(file)?))
    }

    /// The packages in a folder and below it, and those that use their code, however indirectly.
    pub(super) fn packages_depending_on(&self, folder: &str, ecosystem: Ecosystem) -> Result<BTreeSet<&str>> {
        let mut members = FxHashMap::<&str, Vec<FileId>>::default();
        for file in self.graph.file_ids() {
            if self.ecosystem(file)? == Some(ecosystem) {
                members.entry(self.package(file)?).or_default().push(file);
            }
        }
        let homes: FxHashMap<FileId, &str> =
            members.iter().flat_map(|(&package, files)| files.iter().map(move |&file| (file, package))).collect();
        let mut pending = Vec::new();
        for file in self.graph.files_under(folder)? {
            pending.extend(homes.get(&file).copied());
        }
        let mut found = BTreeSet::from_iter(pending);
        let mut pending = Vec::from_iter(found.iter().copied());
        while let Some(package) = pending.pop().filter(|_| found.len() < members.len()) {
            for &file in &members[package] {
                for node in self.graph.nodes_in(file)? {
                    let edges = self.graph.incoming(node)?.into_iter();
                    for edge in edges.filter(|edge| edge.via == crate::Dispatch::Direct) {
                        let user = homes.get(&self.graph.node(edge.other)?.file).copied();
                        pending.extend(user.filter(|&user| found.insert(user)));
                    }
                }
            }
        }
        Ok(found)
    }
}
