//! Callers and callees.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Relation};
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, EdgeType, NodeId, Resolution, SiteKind, Toward};
use crate::query::network::Network;
use crate::query::seeds::Start;

impl Network<'_> {
    /// A seed's chunks, with the functions that are nested in them.
    pub(super) fn within(&self, start: &Start) -> Result<BTreeSet<NodeId>> {
        let mut inside: BTreeSet<NodeId> = start.nodes.iter().copied().collect();
        let seed = self.graph.node(start.nodes[0])?;
        if seed.kind != ChunkKind::Module {
            for node in self.graph.nodes_in(seed.file)? {
                if inside.contains(&self.graph.node(node)?.parent) {
                    inside.insert(node);
                }
            }
        }
        Ok(inside)
    }

    /// The callers and users of the seeds, or their callees. What a seed does within itself is left out, but for recursion.
    pub(in crate::query) fn adjacent(&self, starts: &[Start], toward: Toward) -> Result<Vec<Entry>> {
        let mut found = BTreeMap::<NodeId, Entry>::new();
        for start in starts {
            for reader in if toward == Toward::Dependents { self.readers_by_name(start.nodes[0])? } else { Vec::new() }
            {
                found.entry(reader.to).or_insert_with(|| Entry::new(reader.to, Relation::Use));
            }
            if self.removed(start.nodes[0]).is_some() {
                continue;
            }
            let (inside, is_inward) = (self.within(start)?, toward == Toward::Dependents);
            let is_function = matches!(self.graph.node(start.nodes[0])?.kind, ChunkKind::Function | ChunkKind::Method);
            for node in if is_inward { start.nodes.clone() } else { inside.iter().copied().collect() } {
                for edge in if is_inward { self.graph.incoming(node)? } else { self.graph.outgoing(node)? } {
                    let relation = match edge.kind.edge_type() {
                        EdgeType::Call if edge.via == Dispatch::Override => Relation::Dispatch,
                        EdgeType::Call if edge.kind == SiteKind::Request => Relation::Request,
                        EdgeType::Call => Relation::Call,
                        _ if is_inward && (edge.kind == SiteKind::Usage || edge.kind.is_field_access()) => {
                            Relation::Use
                        }
                        _ => continue,
                    };
                    let is_recursion = is_function && start.nodes[0] == if is_inward { node } else { edge.other };
                    if inside.contains(&edge.other) && !is_recursion {
                        continue;
                    }
                    let new = || Entry { status: edge.resolution, ..Entry::new(edge.other, relation) };
                    let entry = found.entry(edge.other).or_insert_with(new);
                    (entry.status, entry.relation) = (entry.status, entry.relation).min((edge.resolution, relation));
                    entry.sites.push(edge.site);
                }
            }
        }
        self.in_order(found.into_values())
    }

    pub(super) fn unresolved_callers(&self, starts: &[Start]) -> Result<Option<String>> {
        let namesakes = self.namesakes(starts)?;
        let calls =
            namesakes.iter().filter(|it| it.site.kind.edge_type() == EdgeType::Call || it.site.kind.is_field_access());
        let what = if namesakes.iter().any(|it| it.site.kind.is_field_access()) { "Uses" } else { "Calls" };
        let count = calls.filter(|it| it.site.resolution == Resolution::Unresolved).count();
        let remedy = "`impact --include-unresolved-candidates` lists them";
        Ok((count > 0).then(|| format!("{what} of the same name that could not be resolved: {count}; {remedy}.")))
    }

    pub(super) fn unresolved_callees(&self, starts: &[Start]) -> Result<Option<String>> {
        let (mut outside, mut unresolved) = (0, 0);
        for start in starts {
            for node in self.within(start)? {
                for (_, site) in self.graph.sites_in(node)?.filter(|(_, site)| site.kind.edge_type() == EdgeType::Call)
                {
                    outside += usize::from(site.resolution == Resolution::External);
                    unresolved += usize::from(site.resolution == Resolution::Unresolved);
                }
            }
        }
        Ok((outside + unresolved > 0)
            .then(|| format!("Calls not listed: {outside} of outside code, {unresolved} unresolved.")))
    }
}
