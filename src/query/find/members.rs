//! Outlines and implementations.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Relation};
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, NodeId, SiteKind};
use crate::query::network::Network;
use crate::query::seeds::Start;

impl Network<'_> {
    /// In order of position, but fields first. The inside of a function, and the fields of a class, are listed only when that is the seed.
    pub(super) fn definitions(&self, starts: &[Start]) -> Result<Vec<Entry>> {
        let mut depths = BTreeMap::<NodeId, u32>::new();
        for start in starts {
            let inside = self.within(start)?;
            for &id in &inside {
                let node = self.graph.node(id)?;
                let around = self.graph.node(node.parent)?.kind;
                let is_open =
                    node.parent == start.nodes[0] || !matches!(around, ChunkKind::Function | ChunkKind::Method);
                let depth = match depths.get(&node.parent) {
                    _ if node.kind == ChunkKind::Module => None,
                    _ if around == ChunkKind::Module || !inside.contains(&node.parent) => Some(0),
                    depth => depth.filter(|_| is_open).map(|depth| depth + 1),
                };
                depths.extend(depth.map(|depth| (id, depth)));
            }
        }
        let entry = |(node, depth)| Entry { depth: Some(depth), ..Entry::new(node, Relation::Definition) };
        let mut entries = Vec::from_iter(depths.into_iter().map(entry));
        for start in starts {
            let Some(at) = entries.iter().position(|entry| entry.node == start.nodes[0]) else { continue };
            let depth = entries[at].depth.unwrap_or_default() + 1;
            let fields = self.fields_of(start.nodes[0])?.into_iter().map(|field| entry((field, depth)));
            entries.splice(at + 1..at + 1, fields);
        }
        Ok(entries)
    }

    pub(super) fn implementations(&self, starts: &[Start]) -> Result<Vec<Entry>> {
        let (ancestors, mut found) = (self.graph.ancestors()?, BTreeMap::new());
        for start in starts {
            if matches!(self.graph.node(start.nodes[0])?.kind, ChunkKind::Function | ChunkKind::Method) {
                found.extend(self.overrides(start.nodes[0])?.into_iter().map(|node| (node, Relation::Override)));
                continue;
            }
            let own: BTreeSet<NodeId> = start.nodes.iter().copied().collect();
            let subtypes = ancestors.iter().filter(|row| own.contains(&row.ancestor));
            found.extend(subtypes.map(|row| (row.class, Relation::Subtype)));
            // A type may implement an interface without naming it, or apart from its declaration.
            for &member in &start.nodes[1..] {
                for method in self.overrides(member)? {
                    let is_member = self.graph.node(method)?.kind == ChunkKind::Method;
                    let owner = if is_member { self.owner(method)? } else { None };
                    found.extend([owner.map_or((method, Relation::Override), |owner| (owner, Relation::Subtype))]);
                }
            }
        }
        self.in_order(found.into_iter().map(|(node, relation)| Entry::new(node, relation)))
    }

    /// However indirectly, and with the functions that calls of the method dispatch to.
    fn overrides(&self, method: NodeId) -> Result<BTreeSet<NodeId>> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![method]);
        while let Some(base) = waiting.pop() {
            let edges = self.graph.incoming(base)?.into_iter().filter(|edge| edge.kind == SiteKind::Override);
            waiting.extend(edges.map(|edge| edge.other).filter(|&node| node != method && found.insert(node)));
        }
        if self.graph.node(method)?.kind == ChunkKind::Method {
            for call in self.graph.incoming(method)?.into_iter().filter(|edge| edge.via == Dispatch::Direct) {
                let targets = self.graph.outgoing(call.other)?.into_iter().filter(|edge| edge.site == call.site);
                found.extend(targets.filter(|edge| edge.via == Dispatch::Override).map(|edge| edge.other));
            }
        }
        Ok(found)
    }
}
