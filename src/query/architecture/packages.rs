//! The imports of packages from outside the repo, and the patterns that name them.

use rustc_hash::FxHashSet;

use super::dependencies::Dependency;
use crate::Result;
use crate::config::Glob;
use crate::graph::{ImportKind, MarkKind, Resolution, SiteKind};
use crate::query::conventions::Files;
use crate::query::network::Network;

/// Starts a pattern that is only for packages.
pub(super) const PREFIX: &str = "package:";

pub(super) struct PackageImport<'a> {
    pub dependency: Dependency<'a>,
    /// That of the module and the item, as a path.
    pub name: String,
}

/// Each language's separator becomes `/`.
fn as_path(name: &str) -> String {
    name.trim_start_matches("node:").replace("::", "/").replace('.', "/").trim_matches('/').to_owned()
}

/// What some patterns select of the names of packages. One that starts with a wildcard or `/` is only for files.
pub(super) fn selected_by(globs: &[Glob]) -> Files {
    let for_packages = |glob: &Glob| {
        let bare = Some(glob.as_str()).filter(|it| !it.starts_with(['*', '?', '[', '{', '/', '!', '.']));
        Glob::try_from(format!("/{}", as_path(glob.as_str().strip_prefix(PREFIX).or(bare)?))).ok()
    };
    Files::from(Vec::from_iter(globs.iter().filter_map(for_packages)))
}

impl Network<'_> {
    pub(super) fn package_imports(&self, include_tests: bool) -> Result<Vec<PackageImport<'_>>> {
        let (graph, mut found) = (&self.graph, Vec::new());
        for import in graph.imports()? {
            let site = graph.site(import.site)?;
            let importer = graph.node(site.from)?.file;
            let is_for_tests = import.kind == ImportKind::Test || graph.file(importer)?.is_test;
            let (file, to) = (graph.path(importer)?, graph.text(import.specifier)?);
            let name = as_path(&format!("{to}/{}", graph.text(import.item)?));
            if site.resolution == Resolution::External && (include_tests || !is_for_tests) && !name.is_empty() {
                let kind = if import.kind == ImportKind::Test { ImportKind::Static } else { import.kind };
                let dependency =
                    Dependency { file, line: site.start.line, target: to, from: file, to, kind, is_of_parent: false };
                found.push(PackageImport { dependency, name });
            }
        }
        found.extend(self.package_paths(include_tests)?);
        Ok(found)
    }

    /// A path such as Rust's `std::fs::read` needs no import.
    fn package_paths(&self, include_tests: bool) -> Result<Vec<PackageImport<'_>>> {
        let (graph, mut found, mut imported) = (&self.graph, Vec::new(), FxHashSet::default());
        for import in graph.imports()? {
            let (file, item) = (graph.node(graph.site(import.site)?.from)?.file, graph.text(import.item)?);
            let module = graph.text(import.specifier)?.rsplit_once("::").filter(|(owner, _)| !owner.is_empty());
            imported.insert((file, module.filter(|_| item.is_empty()).map_or(item, |(_, name)| name)));
        }
        let marks = graph.marks()?.into_iter().filter(|mark| mark.kind == MarkKind::TestOnly && !include_tests);
        let for_tests = FxHashSet::from_iter(marks.map(|mark| mark.node));
        for id in graph.file_ids() {
            let (row, file) = (graph.file(id)?, graph.path(id)?);
            if graph.name(row.language_id)? != "rust" || (row.is_test && !include_tests) {
                continue;
            }
            let sites = graph.nodes_in(id)?.filter(|node| !for_tests.contains(node)).map(|node| graph.sites_in(node));
            for (_, site) in sites.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                let mut words = graph.text(site.raw)?.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
                let to = words.next().unwrap_or_default().trim_matches(':');
                let Some((root, _)) = to.split_once("::") else { continue };
                let is_package = root.starts_with(char::is_lowercase)
                    && !matches!(root, "crate" | "self" | "super")
                    && !imported.contains(&(id, root));
                if is_package && site.resolution == Resolution::External && site.kind != SiteKind::Import {
                    let (line, kind) = (site.start.line, ImportKind::Static);
                    let dependency = Dependency { file, line, target: to, from: file, to, kind, is_of_parent: false };
                    found.push(PackageImport { dependency, name: as_path(to) });
                }
            }
        }
        Ok(found)
    }
}
