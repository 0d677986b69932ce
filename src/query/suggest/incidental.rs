//! Imports that come or go with the code that uses them. They leave what else the module's importers do as it was.

use super::fallback::Fallback;
use super::suite::Suite;
use crate::Result;
use crate::graph::{NodeId, Resolution, SiteKind};
use crate::query::changed::Origin;
use crate::query::seeds::Start;

impl Suite<'_> {
    /// Without those that the config ignores, and imports that only follow another change of their file.
    pub(super) fn starts<'o>(&self, origin: &'o Origin, is_safe: bool) -> Result<Vec<&'o Start>> {
        let (is_ignored, file) = (self.ignores(), |start: &'o Start| start.seed.place.file_rel_path.as_str());
        let mut starts = Vec::new();
        for start in origin.starts.iter().filter(|start| origin.changes.is_none() || !is_ignored(file(start))) {
            let is_incidental = !is_safe
                && origin.incidental.contains(&start.nodes[0])
                && origin.starts.iter().filter(|it| file(it) == file(start)).count() > 1
                && !self.may_fail_to_load(start.nodes[0])?;
            starts.extend((!is_incidental).then_some(start));
        }
        Ok(starts)
    }

    /// Whether one of its imports finds nothing, or another file imports a name that it does not define.
    fn may_fail_to_load(&self, module: NodeId) -> Result<bool> {
        let graph = &self.network.graph;
        if graph.sites_in(module)?.any(|(_, it)| (it.kind, it.resolution) == (SiteKind::Import, Resolution::Unresolved))
        {
            return Ok(true);
        }
        let (path, imports) = (graph.path(graph.node(module)?.file)?, graph.imports()?);
        for edge in graph.incoming(module)? {
            let Ok(at) = imports.binary_search_by_key(&edge.site, |import| import.site) else { continue };
            let item = graph.text(imports[at].item)?;
            if !matches!(item, "" | "default") && !path.split(['/', '.']).any(|part| part == item) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A module's own tests see what its imports do when it loads, and may patch the names that they bind.
    pub(super) fn fall_back_for_imports<'s>(&'s self, fallback: &mut Fallback<'s>, origin: &Origin) -> Result<()> {
        let (graph, is_ignored) = (&self.network.graph, self.ignores());
        for &module in &origin.incidental {
            let (file, mut users) = (graph.node(module)?.file, Vec::new());
            for node in graph.nodes_in(file)? {
                users.extend(graph.incoming(node)?.iter().filter(|it| it.kind == SiteKind::Import).map(|it| it.other));
            }
            users.extend(self.chunks_quoting_in(graph.name(graph.file(file)?.importable_name)?)?);
            let (path, mut tests) = (graph.path(file)?, Vec::new());
            for user in users.into_iter().filter(|_| !is_ignored(path)) {
                let file = graph.node(user)?.file;
                tests.extend(self.files.contains(&file).then_some(graph.path(file)?));
            }
            fallback.add(tests, &format!("it loads {path}, whose imports changed"));
        }
        Ok(())
    }
}
