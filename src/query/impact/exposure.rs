//! The entry points and packages that a change reaches, however far away they are.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Analysis, SCOPE};
use crate::graph::Evidence;
use crate::graph::{Budget, Caps, ChunkKind, EdgeFilter, EdgeType, Keep, Plan, SiteKind, Toward, Walk};
use crate::query::seeds;
use crate::store::rows::EntryPointRow;
use crate::{EntryPoint, Result};

impl Analysis<'_> {
    /// Entry points come nearest first.
    pub(super) fn exposure(&self) -> Result<(Vec<EntryPoint>, Vec<String>)> {
        let network = &self.network;
        if !self.request.direction.ways().contains(&Toward::Dependents) {
            return Ok(Default::default());
        }
        let caps = Caps { max_work_units: self.settled.caps.max_work_units, ..Caps::default() };
        let (types, allows_ambiguous) = (&[EdgeType::Call, EdgeType::Usage], self.settled.allows_ambiguous);
        let filter = EdgeFilter { types, allows_ambiguous, least_confidence: 0.0 };
        let plan = Plan { scope: SCOPE, caps, filter, scoring: network.scoring(), keep: Keep::Shortest };
        // A method that overrides the changed one does not run it, unless it also calls it.
        let is_override = |evidence| matches!(evidence, Evidence::Site(site) if network.graph.site(site).is_ok_and(|it| it.kind == SiteKind::Override));
        let walk = Walk::run(&plan, &mut Budget::new(&caps), seeds::numbered(&self.origin.starts), |node| {
            let steps = network.steps(node, Toward::Dependents)?.into_iter();
            Ok(steps.filter(|step| step.edge_type != EdgeType::Usage || !is_override(step.evidence)).collect())
        })?;
        let (mut distances, mut packages) = (FxHashMap::default(), BTreeSet::new());
        for id in walk.nodes().into_iter().filter(|&node| network.removed(node).is_none()) {
            let node = network.graph.node(id)?;
            packages.insert(network.package(node.file)?.strip_suffix('/').unwrap_or("."));
            // A class may be the handler of a route that its methods serve.
            let class = (network.graph.node(node.parent)?.kind == ChunkKind::Class).then_some(node.parent);
            for handler in class.into_iter().chain([id]) {
                let distance = distances.entry(network.graph.symbol_id(handler)?).or_insert(walk.distance(id));
                *distance = walk.distance(id).min(*distance);
            }
        }
        let distance = |entry: &EntryPoint| *distances.get(entry.handler.as_ref()?)?;
        let rows = network.build.rows_if_present::<EntryPointRow>()?.into_iter();
        let mut entries = Vec::from_iter(rows.map(|row| row.entry_point).filter(|entry| distance(entry).is_some()));
        entries.sort_by_key(distance);
        Ok((entries, packages.into_iter().map(str::to_owned).collect()))
    }
}
