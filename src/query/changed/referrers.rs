//! Finds what still refers to code that a change removed.
//!
//! The index has no edges to such code. A reference counts when it has the removed name and its file is
//! tied to the file that lost the name. One that has only the name is left to the count of namesakes.

use std::collections::{BTreeMap, BTreeSet};

use super::packages::is_imported_by_folder;
use crate::Result;
use crate::graph::{ChunkKind, Confidence, EdgeType, Evidence, NodeId, Resolution, SiteId, SiteKind, Step};
use crate::ir::FileId;
use crate::query::flows::CONFIDENCE_WITHOUT_EVIDENCE;
use crate::query::network::Network;

/// The names of the files that stand for their folders.
const FOLDER_STEMS: &[&str] = &["index", "__init__", "mod"];
const SOURCE_ROOTS: &[&str] = &["src", "lib", "java"];
const CONFIDENCE_BY_NAME_AND_FILE: f64 = 0.8;

pub(super) struct Removal {
    pub node: NodeId,
    pub path: String,
    /// Absent when the whole file went.
    pub file: Option<FileId>,
    pub name: String,
    pub is_top_level: bool,
}

impl Network<'_> {
    /// The removals of a file are together, and a removed file's top level is the first of them.
    pub(super) fn link_referrers(&mut self, removals: &[Removal]) -> Result<()> {
        let mut edges = Vec::new();
        let loose =
            if removals.iter().any(|removal| removal.file.is_none()) { self.loose_imports()? } else { Vec::new() };
        for removals in removals.chunk_by(|one, other| one.path == other.path) {
            let first = &removals[0];
            let mut tied = first.file.map_or_else(|| Ok(BTreeSet::new()), |file| self.files_tied_to(file))?;
            tied.extend(self.files_sharing_package(&first.path)?);
            let module = module_parts(&first.path);
            for import in
                loose.iter().filter(|import| first.file.is_none() && import.asks_for_file(&first.path, &module))
            {
                edges.push(self.reference(import.site, first.node)?);
                tied.insert(import.file);
            }
            for (removal, import) in self.imports_that_lost_their_item(removals)? {
                edges.push(self.reference(import, removal.node)?);
                tied.insert(self.graph.node(self.graph.site(import)?.from)?.file);
            }
            for removal in removals.iter().filter(|removal| !removal.name.starts_with('<')) {
                edges.extend(self.references_by_name(removal, &tied)?);
                edges.extend(self.former_owner(removal)?);
            }
        }
        edges.into_iter().for_each(|(dependent, step)| self.add_edge(dependent, step));
        self.removed_names.extend(removals.iter().map(|removal| (removal.name.clone(), removal.node)));
        Ok(())
    }

    fn reference(&self, id: SiteId, removed: NodeId) -> Result<(NodeId, Step)> {
        let (site, confidence) = (self.graph.site(id)?, Confidence::new(CONFIDENCE_BY_NAME_AND_FILE));
        Ok((site.from, Step::new(removed, site.kind.edge_type(), Evidence::Site(id), confidence)))
    }

    pub(super) fn files_tied_to(&self, file: FileId) -> Result<BTreeSet<FileId>> {
        let mut tied = BTreeSet::from([file]);
        for node in self.graph.nodes_in(file)? {
            for edge in self.graph.incoming(node)?.iter().filter(|edge| edge.resolution == Resolution::Resolved) {
                tied.insert(self.graph.node(edge.other)?.file);
            }
        }
        Ok(tied)
    }

    /// An import whose item is gone reaches only the module, which may be a barrel. A default has no name to go by.
    fn imports_that_lost_their_item<'r>(&self, removals: &'r [Removal]) -> Result<Vec<(&'r Removal, SiteId)>> {
        let top_level = removals.iter().filter(|removal| removal.is_top_level);
        let by_name: BTreeMap<&str, &Removal> = top_level.map(|removal| (removal.name.as_str(), removal)).collect();
        let mut lost = Vec::new();
        for import in if by_name.is_empty() { Vec::new() } else { self.graph.imports()? } {
            let item = self.graph.text(import.item)?;
            if item != "default" && !by_name.contains_key(item) {
                continue;
            }
            let edges = self.graph.outgoing(self.graph.site(import.site)?.from)?;
            for edge in edges.iter().filter(|edge| edge.site == import.site) {
                let target = self.graph.node(edge.other)?;
                if target.kind != ChunkKind::Module || module_parts(self.graph.path(target.file)?).last() == Some(&item)
                {
                    continue;
                }
                let is_meant = |removal: &&&Removal| {
                    removal.name == item || (item == "default" && removal.file == Some(target.file))
                };
                lost.extend(by_name.values().filter(is_meant).map(|&removal| (removal, import.site)));
            }
        }
        Ok(lost)
    }

    fn references_by_name(&self, removal: &Removal, tied: &BTreeSet<FileId>) -> Result<Vec<(NodeId, Step)>> {
        let mut sites = Vec::new();
        for id in self.graph.mentions(&removal.name)? {
            let site = self.graph.site(id)?;
            sites.push((id, site, self.graph.node(site.from)?.file));
        }
        // An import of the name that now finds nothing ties its file too, as it does through a barrel.
        let mut tied = tied.clone();
        let broken = sites
            .iter()
            .filter(|(_, site, _)| (site.kind, site.resolution) == (SiteKind::Import, Resolution::Unresolved));
        tied.extend(broken.filter(|_| removal.is_top_level).map(|&(.., file)| file));
        for (_, site, file) in &sites {
            tied.extend(self.spells_out(site, *file, removal)?.then_some(*file));
        }
        // What a removed file gave now seems to come from outside the repo.
        let counts = |resolution| resolution != Resolution::External || removal.file.is_none();
        sites.retain(|(_, site, file)| tied.contains(file) && counts(site.resolution));
        let mut edges = sites.iter().map(|&(id, ..)| self.reference(id, removal.node)).collect::<Result<Vec<_>>>()?;
        let by_site: BTreeSet<NodeId> = edges.iter().map(|&(dependent, _)| dependent).collect();
        for &file in tied.iter().filter(|_| removal.is_top_level) {
            let readers = self.readers_of(&removal.name, file)?.into_iter().filter(|node| !by_site.contains(node));
            edges.extend(readers.map(|node| (node, unproven(removal.node, "its text still has the name"))));
        }
        Ok(edges)
    }

    /// A read that finds nothing leaves no site, so it is looked for in the text, unless the name
    /// now means something else there.
    fn readers_of(&self, name: &str, file: FileId) -> Result<Vec<NodeId>> {
        let readers = self.chunks_with_word(file, name)?;
        for node in self.graph.nodes_in(file)?.filter(|_| !readers.is_empty()) {
            for known in self.graph.outgoing(node)?.iter().map(|edge| edge.other).chain([node]) {
                if self.graph.name(self.graph.node(known)?.name)? == name {
                    return Ok(Vec::new());
                }
            }
        }
        Ok(readers)
    }

    /// Calls of a removed method may now reach one that its class inherits.
    fn former_owner(&self, removal: &Removal) -> Result<Option<(NodeId, Step)>> {
        let place = self.place(removal.node)?;
        let owner = place.symbol().rsplit_once('.').filter(|_| place.chunk_kind == ChunkKind::Method);
        let Some((file, (owner, _))) = removal.file.zip(owner) else { return Ok(None) };
        Ok(self.symbols_in(file)?.get(owner).map(|&owner| (owner, unproven(removal.node, "it lost this method"))))
    }

    /// The imports that reach no file of the repo.
    fn loose_imports(&self) -> Result<Vec<LooseImport<'_>>> {
        let (mut loose, mut folders) = (Vec::new(), BTreeMap::new());
        for import in self.graph.imports()? {
            let site = self.graph.site(import.site)?;
            // `from package import module` reaches the package even when the module is gone.
            let (specifier, item) = (self.graph.text(import.specifier)?, self.graph.text(import.item)?);
            let is_loose = site.resolution != Resolution::Resolved;
            if is_loose || (!item.is_empty() && !specifier.contains('/')) {
                let file = self.graph.node(site.from)?.file;
                let path = self.graph.path(file)?;
                let folder =
                    folders.entry(file).or_insert_with(|| path.rsplit_once('/').map_or("", |(folder, _)| folder));
                loose.push(LooseImport::new(import.site, file, folder, specifier, item, site.resolution));
            }
        }
        Ok(loose)
    }
}

fn unproven(removed: NodeId, reason: &'static str) -> Step {
    Step::new(removed, EdgeType::Usage, Evidence::Missing(reason), Confidence::new(CONFIDENCE_WITHOUT_EVIDENCE))
}

/// A path's folders and stem.
pub(super) fn module_parts(path: &str) -> Vec<&str> {
    let mut parts: Vec<&str> = path.split('/').collect();
    let name = parts.pop().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    parts.extend((!FOLDER_STEMS.contains(&stem)).then_some(stem));
    parts
}

struct LooseImport<'a> {
    site: SiteId,
    file: FileId,
    folder: &'a str,
    /// From the repo's root if `is_relative`, else from some folder.
    parts: Vec<&'a str>,
    is_relative: bool,
    item: &'a str,
    resolution: Resolution,
}

impl<'a> LooseImport<'a> {
    fn new(
        site: SiteId,
        file: FileId,
        folder: &'a str,
        specifier: &'a str,
        item: &'a str,
        resolution: Resolution,
    ) -> Self {
        let is_relative = specifier.starts_with('.');
        let mut parts: Vec<&str> = folder.split('/').filter(|part| is_relative && !part.is_empty()).collect();
        if specifier.contains('/') {
            for part in specifier.split('/') {
                match part {
                    ".." => drop(parts.pop()),
                    "" | "." | "@" | "~" => {}
                    _ => parts.push(part),
                }
            }
        } else {
            let dotted = specifier.trim_start_matches('.');
            parts.truncate(parts.len().saturating_sub((specifier.len() - dotted.len()).saturating_sub(1)));
            parts.extend(dotted.split(['.', ':']).filter(|part| !matches!(*part, "" | "crate")));
        }
        Self { site, file, folder, parts, is_relative, item, resolution }
    }

    fn asks_for_file(&self, path: &str, module: &[&str]) -> bool {
        let is_lost_package =
            || self.resolution == Resolution::Unresolved && self.parts.last() == module.iter().nth_back(1);
        self.asks_for(module) || (is_imported_by_folder(path) && is_lost_package())
    }

    fn asks_for(&self, module: &[&str]) -> bool {
        let names_it = |parts: &[&str], module: &[&str]| match module.strip_suffix(parts) {
            Some([]) => true,
            None => false,
            Some(_) if self.is_relative || parts.is_empty() => false,
            // `import json` does not mean `serializers/json.py`.
            Some(above @ [.., last]) => {
                self.resolution != Resolution::External || SOURCE_ROOTS.contains(last) || above.join("/") == self.folder
            }
        };
        let as_item =
            module.split_last().is_some_and(|(last, package)| *last == self.item && names_it(&self.parts, package));
        let as_file = || {
            let Some((name, folders)) = self.parts.split_last() else { return false };
            names_it(&[folders, &module_parts(name)].concat(), module)
        };
        as_item || (self.resolution != Resolution::Resolved && (names_it(&self.parts, module) || as_file()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_specifier_is_matched_with_the_path_that_it_would_have_found() {
        let asks = |specifier, item, resolution, path| {
            LooseImport::new(SiteId(0), FileId(0), "src/app", specifier, item, resolution).asks_for(&module_parts(path))
        };
        let (unresolved, external) = (Resolution::Unresolved, Resolution::External);
        assert!(asks("./db.js", "", unresolved, "src/app/db.ts"));
        assert!(asks("./user.model", "", unresolved, "src/app/user.model.ts"));
        assert!(asks("../db", "", unresolved, "src/db/index.js"));
        assert!(asks("@/app/db", "", unresolved, "src/app/db.ts"));
        assert!(asks("..db", "save", unresolved, "src/db.py"));
        assert!(asks(".", "db", Resolution::Resolved, "src/app/db.py"));
        assert!(asks("app.db", "", external, "src/app/db.py"));
        assert!(!asks("./db", "", unresolved, "lib/src/app/db.js"));
        assert!(!asks("json", "", external, "src/formats/json.py"));
    }
}
