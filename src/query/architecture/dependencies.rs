//! Which module each file imports, as it is written: a module that passes a name on hides where that is from.

use rustc_hash::FxHashMap;

use super::ModuleImport;
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, Edge, Import, ImportKind, Resolution, SiteKind};
use crate::ir::FileId;
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::query::network::Network;

pub(super) struct Dependency<'a> {
    pub file: &'a str,
    pub line: u32,
    pub target: &'a str,
    /// The modules of the two files.
    pub from: &'a str,
    pub to: &'a str,
    pub kind: ImportKind,
    /// The target declares the file as a part of itself, so the two cannot help knowing each other.
    pub is_of_parent: bool,
}

impl Dependency<'_> {
    pub(super) fn import(&self) -> ModuleImport {
        let Self { file, line, from, to, kind, .. } = *self;
        ModuleImport { from: from.to_owned(), to: to.to_owned(), kind, file: file.to_owned(), line }
    }
}

impl Network<'_> {
    pub(super) fn dependencies(&self, include_tests: bool) -> Result<Vec<Dependency<'_>>> {
        let (graph, imports) = (&self.graph, self.graph.imports()?);
        let (mut found, mut parents) = (Vec::new(), FxHashMap::default());
        for file in graph.file_ids() {
            if graph.file(file)?.is_test && !include_tests {
                continue;
            }
            let by_folder = self.imports_folders(file)?;
            for node in graph.nodes_in(file)? {
                for edges in graph.outgoing(node)?.chunk_by(|one, other| one.site == other.site) {
                    let import =
                        imports.binary_search_by_key(&edges[0].site, |import| import.site).map(|at| imports[at]);
                    let (kind, targets) = match import {
                        Ok(import) => (import.kind, self.imported_files(&import, edges)?),
                        Err(_) if by_folder => (ImportKind::Static, self.named_files(edges)?),
                        Err(_) => continue,
                    };
                    for target in targets.into_iter().filter(|&target| target != file) {
                        let line = graph.site(edges[0].site)?.start.line;
                        match kind {
                            ImportKind::Submodule => _ = parents.insert(target, file),
                            ImportKind::Test if include_tests => found.push((file, line, target, ImportKind::Static)),
                            ImportKind::Test => {}
                            _ => found.push((file, line, target, kind)),
                        }
                    }
                }
            }
        }
        let dependency = |(file, line, target, kind): (FileId, u32, FileId, ImportKind)| {
            let above = std::iter::successors(parents.get(&file), |parent| parents.get(*parent));
            let is_of_parent = above.take(parents.len()).any(|&parent| parent == target);
            let (from, to) = (self.module_of(file)?, self.module_of(target)?);
            Ok(Dependency { file: graph.path(file)?, line, target: graph.path(target)?, from, to, kind, is_of_parent })
        };
        found.into_iter().map(dependency).collect()
    }

    fn imports_folders(&self, file: FileId) -> Result<bool> {
        let language = CONVENTIONS.of(self.graph.name(self.graph.file(file)?.language_id)?);
        Ok(language.is_some_and(|language| language.imports_folders))
    }

    fn module_of(&self, file: FileId) -> Result<&str> {
        let path = self.graph.path(file)?;
        Ok(if self.imports_folders(file)? { path.rfind('/').map_or("./", |slash| &path[..=slash]) } else { path })
    }

    /// The submodule that the import names, or else the module that it takes its item from.
    fn imported_files(&self, import: &Import, edges: &[Edge]) -> Result<Vec<FileId>> {
        let (item, mut ranked) = (self.graph.text(import.item)?, Vec::new());
        for edge in edges {
            let node = self.graph.node(edge.other)?;
            let (folder, name) = split_path(self.graph.path(node.file)?);
            let is_module = node.kind == ChunkKind::Module;
            let is_stem = name.split('.').next() == Some(item);
            let is_folder = !item.is_empty() && split_path(folder).1 == item;
            ranked.push(((is_module, is_module && (is_stem || is_folder)), node.file));
        }
        let best = ranked.iter().map(|&(rank, _)| rank).max();
        Ok(ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, file)| file).collect())
    }

    /// What a name in the source leads to by itself. A type or a value that only flowed there needs no import.
    fn named_files(&self, edges: &[Edge]) -> Result<Vec<FileId>> {
        let is_named = |edge: &&Edge| {
            matches!(edge.kind, SiteKind::Call | SiteKind::New | SiteKind::Usage | SiteKind::Decorator)
                && (edge.resolution, edge.via) == (Resolution::Resolved, Dispatch::Direct)
                && edge.confidence.value() >= 1.0
        };
        edges.iter().filter(is_named).map(|edge| Ok(self.graph.node(edge.other)?.file)).collect()
    }
}
