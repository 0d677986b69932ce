//! The calls, imports and uses of fields that might reach a seed, for all that the linker could tell.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::network::Network;
use super::seeds::Start;
use crate::Result;
use crate::graph::{
    ChunkKind, Confidence, Dispatch, EdgeType, Evidence, NodeId, Resolution, Site, SiteId, Step, Toward, module_mention,
};

/// A call or import whose target is not certain, with the first seed that shares its name.
pub(super) struct Namesake {
    pub id: SiteId,
    pub site: Site,
    pub seed: NodeId,
}

impl Namesake {
    /// The edge from the call's chunk that the name suggests. Nothing supports it.
    pub(super) fn guess(&self) -> Step {
        let step = Step::new(self.seed, self.site.kind.edge_type(), Evidence::Site(self.id), Confidence::new(0.0));
        Step { resolution: Resolution::Unresolved, via: Dispatch::Candidate, ..step }
    }
}

impl Network<'_> {
    /// In order of site.
    pub(super) fn namesakes(&self, starts: &[Start]) -> Result<Vec<Namesake>> {
        let (mut seeds, mut files) = (BTreeMap::new(), BTreeMap::new());
        for &id in starts.iter().flat_map(|start| &start.nodes).filter(|&&id| self.removed(id).is_none()) {
            let node = self.graph.node(id)?;
            files.entry(node.file).or_insert(id);
            if node.kind != ChunkKind::Module {
                seeds.entry(self.graph.name(node.name)?).or_insert(id);
            }
        }
        for (name, id) in &self.removed_names {
            seeds.entry(name).or_insert(*id);
        }
        let mut found = Vec::new();
        for (name, seed) in seeds {
            let is_linked_by_name = self.removed(seed).is_some() || self.graph.node(seed)?.kind == ChunkKind::Field;
            let linked = if is_linked_by_name { self.steps(seed, Toward::Dependents)? } else { Vec::new() };
            let linked: FxHashSet<Evidence> = linked.iter().map(|step| step.evidence).collect();
            for id in self.graph.mentions(name)?.into_iter().filter(|&id| !linked.contains(&Evidence::Site(id))) {
                let site = self.graph.site(id)?;
                let may_reach = match site.kind.edge_type() {
                    EdgeType::Call => self.may_reach(&site, seed)?,
                    _ => site.kind.is_field_access() && self.may_access(&site, seed)?,
                };
                if may_reach {
                    let is_ambiguous = site.resolution == Resolution::Ambiguous;
                    let resolution = if is_ambiguous { Resolution::Ambiguous } else { Resolution::Unresolved };
                    found.push(Namesake { id, site: Site { resolution, ..site }, seed });
                }
            }
        }
        for (file, seed) in files {
            let file = self.graph.file(file)?;
            for name in [file.path, file.importable_name] {
                for id in self.graph.mentions(&module_mention(self.graph.name(name)?))? {
                    found.push(Namesake { id, site: self.graph.site(id)?, seed });
                }
            }
        }
        found.sort_by_key(|namesake| namesake.id);
        found.dedup_by_key(|namesake| namesake.id);
        Ok(found)
    }

    /// A template may read the fields of any language.
    fn may_access(&self, access: &Site, seed: NodeId) -> Result<bool> {
        let place = self.place(seed)?;
        if place.chunk_kind != ChunkKind::Field {
            return Ok(false);
        }
        let Some(file) = self.graph.find_file(&place.file_rel_path)? else { return Ok(true) };
        let reader = self.ecosystem(self.graph.node(access.from)?.file)?;
        Ok(reader.is_none() || reader == self.ecosystem(file)?)
    }

    /// A call that is only probably external is on an object that may be one of the repo's.
    fn may_reach(&self, call: &Site, seed: NodeId) -> Result<bool> {
        if call.resolution != Resolution::External {
            return Ok(true);
        }
        let is_method = self.removed(seed).is_none() && self.graph.node(seed)?.kind == ChunkKind::Method;
        Ok(is_method && call.confidence.value() < 1.0)
    }
}
