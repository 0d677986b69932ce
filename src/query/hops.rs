//! Chunks, edges and paths as every graph report gives them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Network;
use crate::graph::{ChunkKind, Dispatch, EdgeType, Evidence, NodeId, Resolution, SiteId, SiteKind, Step, Toward};
use crate::{Result, identity};

/// Which way to go from a seed.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// To what depends on the seed: its callers, users and importers.
    #[default]
    Downstream,
    /// To what the seed depends on.
    Upstream,
    /// Each of the two, without turning round on the way.
    Both,
}

impl Direction {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Downstream => Self::Upstream,
            Self::Upstream => Self::Downstream,
            Self::Both => Self::Both,
        }
    }

    pub(super) fn ways(self) -> &'static [Toward] {
        match self {
            Self::Downstream => &[Toward::Dependents],
            Self::Upstream => &[Toward::Dependencies],
            Self::Both => &[Toward::Dependents, Toward::Dependencies],
        }
    }
}

impl From<Toward> for Direction {
    fn from(toward: Toward) -> Self {
        if toward == Toward::Dependents { Self::Downstream } else { Self::Upstream }
    }
}

/// The first and last line of something, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Lines {
    /// The first line.
    pub start: u32,
    /// The last line.
    pub end: u32,
}

/// A chunk, and where it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Place {
    /// The id that survives edits.
    pub symbol_id: String,
    /// Absent for a symbol that only a diff has, and for a config key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunk_uid: Option<String>,
    /// What the chunk is.
    pub chunk_kind: ChunkKind,
    /// Its file, from the repo's root.
    pub file_rel_path: String,
    /// Its lines, with any decorators.
    pub lines: Lines,
}

impl Place {
    pub(crate) fn symbol(&self) -> &str {
        self.symbol_id.split_once('#').map_or(&self.symbol_id, |(_, symbol)| symbol)
    }

    /// What people call it: its symbol or, for a top level, its file.
    pub(crate) fn label(&self) -> &str {
        if self.chunk_kind == ChunkKind::Module { &self.file_rel_path } else { self.symbol() }
    }
}

/// One step of a path. `from` is the end nearer the seed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hop {
    /// The end nearer the seed.
    pub from: Place,
    /// What joins the two.
    pub edge: HopEdge,
    /// The end further from the seed.
    pub to: Place,
}

/// An edge, with its evidence or the reason that it has none.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HopEdge {
    /// The edge's type.
    #[serde(rename = "type")]
    pub edge_type: EdgeType,
    /// From 0 to 1.
    pub confidence: f64,
    /// How sure the target is.
    pub resolution: EdgeResolution,
    /// Why the target is one, on a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Dispatch>,
    /// How many sites give this edge. The evidence is the surest, then the first.
    pub occurrences: u32,
    /// The site that gives the edge.
    #[serde(flatten)]
    pub evidence: Option<EdgeEvidence>,
    /// True when no site gives the edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_missing: Option<bool>,
    /// Why no site gives the edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// How sure an edge's target is.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EdgeResolution {
    /// How far the site could be followed.
    pub status: Resolution,
    /// The `symbolId`s that an ambiguous site may mean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
}

/// A call, usage, import or export in the source.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EdgeEvidence {
    /// For a call, its `callSiteId`.
    pub evidence_id: String,
    /// What the source says there.
    pub kind: SiteKind,
    /// Its file.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// Its first column.
    pub column: u32,
    /// The text of that line, when snippets are on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// For a request, its method and path, with `{}` for each part that is computed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
}

impl HopEdge {
    /// What the end nearer the seed does to the other, or has done to it.
    pub(crate) fn verb(&self, direction: Direction) -> &'static str {
        let (active, passive) = match (self.edge_type, self.evidence.as_ref().map(|evidence| evidence.kind)) {
            (EdgeType::Dataflow, _) => ("gets data from", "sends data to"),
            (EdgeType::Import, _) => ("imports", "imported by"),
            (EdgeType::Export, _) => ("exports", "exported by"),
            (_, Some(SiteKind::Override)) => ("overrides", "overridden by"),
            (_, Some(SiteKind::Decorator)) => ("is decorated by", "decorates"),
            (_, Some(SiteKind::Callback)) => ("hands over", "handed over by"),
            (_, Some(SiteKind::Message)) => ("sends a message to", "gets a message from"),
            (_, Some(SiteKind::Request)) => ("requests", "requested by"),
            (_, Some(SiteKind::Element)) => ("renders", "rendered by"),
            (_, Some(SiteKind::Read)) => ("reads", "read by"),
            (_, Some(SiteKind::Write)) => ("writes", "written by"),
            (EdgeType::Usage, None) => ("depends on", "affects"),
            (EdgeType::Usage, _) => ("uses", "used by"),
            (EdgeType::Call, _) => ("calls", "called by"),
        };
        if direction == Direction::Upstream { active } else { passive }
    }
}

impl Network<'_> {
    pub(super) fn place(&self, id: NodeId) -> Result<Place> {
        if let Some(removed) = self.removed(id) {
            return Ok(removed.clone());
        }
        let node = self.graph.node(id)?;
        Ok(Place {
            symbol_id: self.graph.symbol_id(id)?,
            chunk_uid: Some(self.graph.uid(id)?.to_string()),
            chunk_kind: node.kind,
            file_rel_path: self.graph.path(node.file)?.to_owned(),
            lines: Lines { start: node.start_line, end: node.end_line },
        })
    }

    pub(super) fn hops(&self, steps: &[(NodeId, Step)], with_excerpts: bool) -> Result<Vec<Hop>> {
        let hop = |&(from, step): &(NodeId, Step)| {
            Ok(Hop { from: self.place(from)?, edge: self.edge(&step, with_excerpts)?, to: self.place(step.to)? })
        };
        steps.iter().map(hop).collect()
    }

    pub(super) fn edge(&self, step: &Step, with_excerpt: bool) -> Result<HopEdge> {
        let (site, reason) = match step.evidence {
            Evidence::Site(site) => (Some(site), None),
            Evidence::Missing(reason) => (None, Some(reason.to_owned())),
        };
        let ambiguous_site = site.filter(|_| step.resolution == Resolution::Ambiguous);
        let candidates = ambiguous_site.map(|site| self.candidates(site)).transpose()?.unwrap_or_default();
        Ok(HopEdge {
            edge_type: step.edge_type,
            confidence: step.confidence.value(),
            resolution: EdgeResolution { status: step.resolution, candidates },
            via: (step.edge_type == EdgeType::Call).then_some(step.via),
            occurrences: step.occurrences,
            evidence: site.map(|site| self.evidence(site, with_excerpt)).transpose()?,
            evidence_missing: reason.is_some().then_some(true),
            reason,
        })
    }

    pub(super) fn evidence(&self, site: SiteId, with_excerpt: bool) -> Result<EdgeEvidence> {
        let site = self.graph.site(site)?;
        let file = self.graph.node(site.from)?.file;
        let source = if with_excerpt { self.sources.get(&self.graph, file)? } else { None };
        Ok(EdgeEvidence {
            evidence_id: self.graph.evidence_id(&site)?,
            kind: site.kind,
            file: self.graph.path(file)?.to_owned(),
            line: site.start.line,
            column: site.start.column,
            excerpt: source.map(|source| source.excerpt(site.start.line)),
            request: (site.kind == SiteKind::Request)
                .then(|| self.graph.text(site.raw))
                .transpose()?
                .map(str::to_owned),
        })
    }

    fn candidates(&self, site: SiteId) -> Result<Vec<String>> {
        let edges = self.graph.outgoing(self.graph.site(site)?.from)?;
        edges.iter().filter(|edge| edge.site == site).map(|edge| self.graph.symbol_id(edge.other)).collect()
    }
}

/// Applies `maxCandidates` to the edges of a report.
pub(super) fn limit_candidates<'a>(
    scope: &str,
    limit: Option<u32>,
    edges: impl Iterator<Item = &'a mut HopEdge>,
) -> Option<crate::graph::Truncation> {
    let (limit, mut most) = (limit?, 0);
    for edge in edges {
        most = most.max(edge.resolution.candidates.len());
        edge.resolution.candidates.truncate(limit as usize);
    }
    crate::graph::Truncation::of_list(scope, "maxCandidates", limit, most)
}

/// Hashes each hop as its edge points, so that the two ways between mutual callers differ.
pub(super) fn path_id(hops: &[Hop], direction: Direction) -> String {
    let fields: Vec<String> = (hops.iter())
        .flat_map(|hop| {
            let (from, to) = if direction == Direction::Upstream { (&hop.from, &hop.to) } else { (&hop.to, &hop.from) };
            [from.symbol_id.clone(), hop.edge.edge_type.to_string(), to.symbol_id.clone()]
        })
        .collect();
    identity::long_id(fields.iter().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hop(from: &str, edge_type: EdgeType, to: &str, line: u32) -> Hop {
        let place = |symbol: &str| Place {
            symbol_id: format!("a.py#{symbol}"),
            chunk_uid: Some(format!("ck:{line:024}")),
            chunk_kind: ChunkKind::Function,
            file_rel_path: "a.py".to_owned(),
            lines: Lines { start: line, end: line },
        };
        let edge = HopEdge {
            edge_type,
            confidence: 1.0 / f64::from(line),
            resolution: EdgeResolution { status: Resolution::Resolved, candidates: Vec::new() },
            via: None,
            occurrences: line,
            evidence: None,
            evidence_missing: None,
            reason: None,
        };
        Hop { from: place(from), edge, to: place(to) }
    }

    #[test]
    fn a_path_id_depends_on_symbols_and_edge_types_alone() {
        let id = |hop, direction| path_id(&[hop], direction);
        let original = id(hop("b", EdgeType::Call, "a", 1), Direction::Downstream);
        assert_eq!(original, identity::long_id(["a.py#a", "call", "a.py#b"]));
        assert_eq!(original, id(hop("b", EdgeType::Call, "a", 9), Direction::Downstream));
        assert_ne!(original, id(hop("b", EdgeType::Usage, "a", 1), Direction::Downstream));
        assert_ne!(original, id(hop("b", EdgeType::Call, "a", 1), Direction::Upstream));
    }
}
