//! The steps that a walk may take from a node.

use std::cmp::Reverse;

use super::*;
use crate::Result;

/// Which way a walk follows edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Toward {
    /// Against the edges: callers, users and importers.
    Dependents,
    Dependencies,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Evidence {
    Site(SiteId),
    /// No site stands for the edge, for this reason.
    Missing(&'static str),
}

/// All the edges of one type between two nodes, as the surest of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub to: NodeId,
    pub edge_type: EdgeType,
    pub evidence: Evidence,
    pub resolution: Resolution,
    pub confidence: Confidence,
    pub via: Dispatch,
    pub occurrences: u32,
}

impl Step {
    pub(crate) fn new(to: NodeId, edge_type: EdgeType, evidence: Evidence, confidence: Confidence) -> Self {
        let (resolution, via) = (Resolution::Resolved, Dispatch::Direct);
        Self { to, edge_type, evidence, resolution, confidence, via, occurrences: 1 }
    }

    /// Puts steps in their fixed order, and makes one of those that differ only in evidence.
    pub(crate) fn merge(steps: &mut Vec<Self>) {
        steps.sort_unstable_by_key(|step| {
            (step.to, step.edge_type, step.resolution, Reverse(step.confidence), step.evidence, step.via)
        });
        steps.dedup_by(|later, kept| {
            let is_parallel = (later.to, later.edge_type) == (kept.to, kept.edge_type);
            if is_parallel && later.evidence != kept.evidence {
                kept.occurrences += later.occurrences;
            }
            is_parallel
        });
    }
}

impl From<Edge> for Step {
    fn from(edge: Edge) -> Self {
        let step = Self::new(edge.other, edge.kind.edge_type(), Evidence::Site(edge.site), edge.confidence);
        Self { resolution: edge.resolution, via: edge.via, ..step }
    }
}

impl Graph {
    /// One for each edge.
    pub(crate) fn steps(&self, node: NodeId, toward: Toward) -> Result<Vec<Step>> {
        let edges = match toward {
            Toward::Dependents => self.incoming(node)?,
            Toward::Dependencies => self.outgoing(node)?,
        };
        Ok(edges.into_iter().map(Step::from).collect())
    }
}

/// Which edges a walk follows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct EdgeFilter<'a> {
    pub types: &'a [EdgeType],
    pub allows_ambiguous: bool,
    pub least_confidence: f64,
}
