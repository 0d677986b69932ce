//! The calls that might reach a seed, for all that the linker could tell.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::network::Network;
use super::seeds::Start;
use crate::Result;
use crate::graph::{
    ChunkKind, Confidence, Dispatch, EdgeType, Evidence, NodeId, Resolution, Site, SiteId, Step, Toward,
};

/// An unresolved or ambiguous call, with the first seed that shares its name.
pub(super) struct Namesake {
    pub id: SiteId,
    pub site: Site,
    pub seed: NodeId,
}

impl Namesake {
    /// The edge from the call's chunk that the name suggests. Nothing supports it.
    pub(super) fn guess(&self) -> Step {
        let step = Step::new(self.seed, EdgeType::Call, Evidence::Site(self.id), Confidence::new(0.0));
        Step { resolution: Resolution::Unresolved, via: Dispatch::Candidate, ..step }
    }
}

impl Network<'_> {
    /// In order of site.
    pub(super) fn namesakes(&self, starts: &[Start]) -> Result<Vec<Namesake>> {
        let mut seeds = BTreeMap::new();
        for &id in starts.iter().flat_map(|start| &start.nodes).filter(|&&id| self.removed(id).is_none()) {
            let node = self.graph.node(id)?;
            if node.kind != ChunkKind::Module {
                seeds.entry(self.graph.name(node.name)?).or_insert(id);
            }
        }
        for (name, id) in &self.removed_names {
            seeds.entry(name).or_insert(*id);
        }
        let mut found = Vec::new();
        for (name, seed) in seeds {
            let linked = if self.removed(seed).is_some() { self.steps(seed, Toward::Dependents)? } else { Vec::new() };
            let linked: FxHashSet<Evidence> = linked.iter().map(|step| step.evidence).collect();
            for id in self.graph.mentions(name)?.into_iter().filter(|&id| !linked.contains(&Evidence::Site(id))) {
                let site = self.graph.site(id)?;
                if site.kind.edge_type() == EdgeType::Call && site.resolution != Resolution::External {
                    found.push(Namesake { id, site, seed });
                }
            }
        }
        found.sort_by_key(|namesake| namesake.id);
        Ok(found)
    }
}
