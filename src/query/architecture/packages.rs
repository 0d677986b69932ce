//! The imports of packages from outside the repo, and the patterns that name them.

use super::dependencies::Dependency;
use crate::Result;
use crate::config::Glob;
use crate::graph::{ImportKind, Resolution};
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
        Ok(found)
    }
}
