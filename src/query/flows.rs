//! Risk flows as the graph sees them: `dataflow` edges, and the flows that pass through a set of chunks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::graph::{Confidence, EdgeType, Evidence, Graph, NodeId, SiteId, Step, Uid};
use crate::store::Build;
use crate::store::rows::{EndpointRow, RiskFindingRow, RiskFlowRow};
use crate::{Error, ErrorKind, Result, Severity};

/// The most that an edge without evidence is trusted.
pub(super) const CONFIDENCE_WITHOUT_EVIDENCE: f64 = 0.55;

/// A flow from a source to a sink that passes through the chunks in question.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TouchedFlow {
    /// What `risk explain` takes.
    pub flow_id: String,
    /// That of the flow's finding.
    pub fingerprint: String,
    /// The sink's category.
    pub category: String,
    /// The finding's severity.
    pub severity: Severity,
    /// Whether a comment suppresses the finding.
    pub suppressed: bool,
    /// Absent for a flow that stays in one chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<FlowEnd>,
    /// Where the data ends.
    pub sink: FlowEnd,
    /// The `symbolId`s of the chunks in question that it passes through, in its order.
    pub through: Vec<String>,
}

impl TouchedFlow {
    /// Enough of its id for `risk explain`.
    pub(crate) fn short_id(&self) -> &str {
        let digits = self.flow_id.trim_start_matches("sha256:");
        digits.get(..12).unwrap_or(digits)
    }
}

/// A source or a sink.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowEnd {
    /// The chunk that holds it.
    pub symbol_id: String,
    /// The rule that matched.
    pub rule_id: String,
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u32,
}

impl From<&EndpointRow> for FlowEnd {
    fn from(end: &EndpointRow) -> Self {
        let (symbol_id, rule_id, file) = (end.symbol_id.clone(), end.rule_id.clone(), end.file.clone());
        Self { symbol_id, rule_id, file, line: end.region.start_line }
    }
}

pub(super) struct Flows {
    findings: Vec<RiskFindingRow>,
    rows: Vec<RiskFlowRow>,
    nodes: FxHashMap<Uid, NodeId>,
}

impl Flows {
    pub(super) fn read(build: &Build, graph: &Graph) -> Result<Self> {
        let findings: Vec<RiskFindingRow> = build.rows_if_present()?;
        let rows: Vec<RiskFlowRow> = build.rows_if_present()?;
        let on_paths = rows.iter().flat_map(|flow| &flow.path.chunk_uids);
        let uids = on_paths.chain(findings.iter().map(|finding| &finding.sink.chunk_uid));
        let wanted: FxHashSet<Uid> = uids.filter_map(|uid| Uid::parse(uid)).collect();
        let all = if wanted.is_empty() { Vec::new() } else { graph.uids()? };
        let nodes = all.into_iter().zip(graph.node_ids()).filter(|(uid, _)| wanted.contains(uid)).collect();
        Ok(Self { findings, rows, nodes })
    }

    fn node(&self, chunk_uid: &str) -> Result<NodeId> {
        Uid::parse(chunk_uid).and_then(|uid| self.nodes.get(&uid).copied()).ok_or_else(|| {
            let remedy = "Run `pairofcleats index build --full` to replace it";
            Error::new(ErrorKind::IndexCorrupt, format!("the index has a flow through unknown {chunk_uid}. {remedy}"))
        })
    }

    /// Each receiver of a value with the step to its supplier, once for each such pair.
    pub(super) fn edges(&self, graph: &Graph) -> Result<Vec<(NodeId, Step)>> {
        let mut surest = BTreeMap::<(NodeId, NodeId), (bool, Confidence, Option<&String>)>::new();
        for flow in &self.rows {
            for (pair, sites) in flow.path.chunk_uids.windows(2).zip(&flow.path.call_site_ids_by_step) {
                let found = (!sites.is_empty(), Confidence::new(flow.confidence.into()), sites.first());
                let kept = surest.entry((self.node(&pair[1])?, self.node(&pair[0])?)).or_insert(found);
                *kept = found.max(*kept);
            }
        }
        let mut sites = CallSites::default();
        let edges = surest.into_iter().map(|((receiver, supplier), (_, confidence, call_site_id))| {
            let site = call_site_id.map(|id| sites.find(graph, id, [supplier, receiver])).transpose()?.flatten();
            let unproven = confidence.min(Confidence::new(CONFIDENCE_WITHOUT_EVIDENCE));
            let (evidence, confidence) = match site {
                Some(site) => (Evidence::Site(site), confidence),
                None => (Evidence::Missing("the value passes through shared state"), unproven),
            };
            Ok((receiver, Step::new(supplier, EdgeType::Dataflow, evidence, confidence)))
        });
        edges.collect()
    }

    /// The chunk of the sink, for a `flowId` or a `fingerprint`.
    pub(super) fn sink_of(&self, id: &str) -> Result<Option<NodeId>> {
        let has_id = |row: &&RiskFindingRow| row.fingerprint == id || row.flow_ids.iter().any(|flow| flow == id);
        self.findings.iter().find(has_id).map(|finding| self.node(&finding.sink.chunk_uid)).transpose()
    }

    /// Worst first, then in order of sink.
    pub(super) fn through(&self, graph: &Graph, is_wanted: impl Fn(NodeId) -> bool) -> Result<Vec<TouchedFlow>> {
        let by_id: FxHashMap<&String, &RiskFlowRow> = self.rows.iter().map(|flow| (&flow.flow_id, flow)).collect();
        let mut touched = Vec::new();
        for (finding, flow_id) in self.findings.iter().flat_map(|row| row.flow_ids.iter().map(move |id| (row, id))) {
            let flow = by_id.get(flow_id);
            let path = flow.map_or(std::slice::from_ref(&finding.sink.chunk_uid), |flow| &flow.path.chunk_uids);
            let mut nodes = path.iter().map(|uid| self.node(uid)).collect::<Result<Vec<_>>>()?;
            let mut seen = FxHashSet::default();
            nodes.retain(|&node| is_wanted(node) && seen.insert(node));
            if !nodes.is_empty() {
                touched.push(TouchedFlow {
                    flow_id: flow_id.clone(),
                    fingerprint: finding.fingerprint.clone(),
                    category: finding.category.clone(),
                    severity: finding.severity,
                    suppressed: finding.suppressed,
                    source: flow.map(|flow| (&flow.source).into()),
                    sink: (&finding.sink).into(),
                    through: nodes.into_iter().map(|node| graph.symbol_id(node)).collect::<Result<_>>()?,
                });
            }
        }
        touched.sort_by_key(|flow| (flow.suppressed, Reverse(flow.severity)));
        Ok(touched)
    }
}

/// The ids of call sites, worked out a chunk at a time.
#[derive(Default)]
struct CallSites {
    known_chunks: FxHashSet<NodeId>,
    by_id: FxHashMap<String, SiteId>,
}

impl CallSites {
    fn find(&mut self, graph: &Graph, id: &str, chunks: [NodeId; 2]) -> Result<Option<SiteId>> {
        for chunk in chunks {
            if !self.by_id.contains_key(id) && self.known_chunks.insert(chunk) {
                for (site, row) in graph.sites_in(chunk)? {
                    self.by_id.insert(graph.evidence_id(&row)?, site);
                }
            }
        }
        Ok(self.by_id.get(id).copied())
    }
}
