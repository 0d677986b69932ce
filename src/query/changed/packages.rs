//! Ties to a file that need no import of it: a Go or Java package, and a Java or Rust name that is written in full.
//!
//! Languages go by extension here, since a removed file has no row in the index.

use std::collections::BTreeSet;

use super::referrers::{Removal, module_parts};
use crate::Result;
use crate::graph::{NodeId, Resolution, Site, SiteKind};
use crate::ir::FileId;
use crate::query::network::Network;

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub(super) fn is_imported_by_folder(path: &str) -> bool {
    extension(path) == "go"
}

impl Network<'_> {
    /// The files beside this one and, where an import names the folder, those that use any of them.
    pub(super) fn files_sharing_package(&self, path: &str) -> Result<BTreeSet<FileId>> {
        let mut sharing = BTreeSet::new();
        if !matches!(extension(path), "go" | "java") {
            return Ok(sharing);
        }
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        for file in self.graph.files_under(folder)? {
            let name = &self.graph.path(file)?[folder.len()..];
            if !name.contains('/') && extension(name) == extension(path) {
                sharing.extend(if is_imported_by_folder(path) { self.files_tied_to(file)? } else { [file].into() });
            }
        }
        Ok(sharing)
    }

    /// Whether the site, which is in `file`, names the removed code's class or module, as `Store.save` does.
    pub(super) fn spells_out(&self, site: &Site, file: FileId, removal: &Removal) -> Result<bool> {
        let language = extension(&removal.path);
        if !matches!(language, "java" | "rs") || extension(self.graph.path(file)?) != language {
            return Ok(false);
        }
        let raw = self.graph.text(site.raw)?;
        if removal.is_top_level && site.resolution == Resolution::Unresolved && raw.contains("::") {
            return Ok(true);
        }
        let place = self.place(removal.node)?;
        let holders = [place.symbol().split('.').next(), module_parts(&removal.path).pop()];
        let qualifier = raw.rsplit(['.', ':']).filter(|part| !part.is_empty()).take(2).last();
        let Some(qualifier) = qualifier.filter(|_| holders.contains(&qualifier)) else { return Ok(false) };
        Ok(!self.imports_from_outside(file, qualifier)?)
    }

    fn imports_from_outside(&self, file: FileId, name: &str) -> Result<bool> {
        for (_, site) in self.graph.sites_in(NodeId(self.graph.file(file)?.nodes.start))? {
            if (site.kind, site.resolution) == (SiteKind::Import, Resolution::External)
                && self.graph.text(site.raw)?.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
