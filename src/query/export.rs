//! The whole graph, a row at a time.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::EdgeResolution;
use super::network::Network;
use crate::graph::{Dispatch, Edge, EdgeType, Evidence, Graph, NodeId, Resolution, Site, SiteId, SiteKind, Step};
use crate::ir::FileId;
use crate::store::rows::Region;
use crate::{Index, Result};

/// Files are turned into rows in parallel, this many at a time, so that memory stays flat.
const FILES_PER_BATCH: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ExportKind {
    /// Every call, with its status and its targets.
    Calls,
    /// Every edge between two chunks.
    Edges,
    /// Every import, with its status and its target.
    Imports,
}

/// One call.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExportedCall<'a> {
    call_site_id: String,
    kind: SiteKind,
    file: &'a str,
    /// The whole expression.
    #[serde(flatten)]
    region: Region,
    callee_raw: &'a str,
    /// A `symbolId`.
    caller: String,
    status: Resolution,
    confidence: f64,
    targets: Vec<ExportedTarget<'a>>,
}

/// One import, or one name of an import that has several.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExportedImport<'a> {
    evidence_id: String,
    file: &'a str,
    #[serde(flatten)]
    region: Region,
    specifier: &'a str,
    /// Null when the import names no item.
    item: Option<&'a str>,
    /// A `symbolId`.
    importer: String,
    status: Resolution,
    targets: Vec<ExportedTarget<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportedTarget<'a> {
    symbol_id: String,
    file: &'a str,
    /// The line of the definition's name.
    line: u32,
    via: Dispatch,
}

/// An edge from a dependent to what it depends on. Both are `symbolId`s.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExportedEdge {
    #[serde(rename = "type")]
    edge_type: EdgeType,
    from_id: String,
    to_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence_id: Option<String>,
    confidence: f64,
    resolution: EdgeResolution,
}

impl Index {
    /// Hands JSONL to `write` for as long as that returns true. Rows are in order of file and position, and
    /// `dataflow` edges come last.
    pub(crate) fn export(&self, kind: ExportKind, mut write: impl FnMut(&[u8]) -> bool) -> Result<()> {
        let Network { build, graph, .. } = Network::open(self)?;
        // Damage must fail the export before any of it is written.
        graph.check_pages()?;
        let flows = (kind == ExportKind::Edges).then(|| super::flows::Flows::read(&build, &graph)).transpose()?;
        let exporter = Exporter { graph: &graph, kind, imports: graph.imports()? };
        for batch in Vec::from_iter(graph.file_ids()).chunks(FILES_PER_BATCH) {
            let texts: Vec<Vec<u8>> = batch.par_iter().map(|&file| exporter.file(file)).collect::<Result<_>>()?;
            if !texts.iter().all(|text| write(text)) {
                return Ok(());
            }
        }
        let mut text = Vec::new();
        for (receiver, step) in flows.map(|flows| flows.edges(&graph)).transpose()?.unwrap_or_default() {
            push_row(&mut text, &exporter.edge(receiver, step, Vec::new())?);
        }
        write(&text);
        Ok(())
    }
}

struct Exporter<'a> {
    graph: &'a Graph,
    kind: ExportKind,
    imports: Vec<crate::graph::Import>,
}

fn push_row(text: &mut Vec<u8>, row: &impl Serialize) {
    serde_json::to_writer(&mut *text, row).expect("a row is plain data");
    text.push(b'\n');
}

fn region(site: &Site) -> Region {
    Region {
        start_line: site.start.line,
        start_col: site.start.column,
        end_line: site.end.line,
        end_col: site.end.column,
    }
}

impl<'a> Exporter<'a> {
    fn file(&self, file: FileId) -> Result<Vec<u8>> {
        let (mut sites, mut edges) = (Vec::new(), Vec::new());
        for node in self.graph.nodes_in(file)? {
            sites.extend(self.graph.sites_in(node)?);
            edges.extend(self.graph.outgoing(node)?);
        }
        sites.sort_by_key(|(_, site)| (site.start, site.end));
        let (path, mut text) = (self.graph.path(file)?, Vec::new());
        for (id, site) in sites {
            let edges = &edges[edges.partition_point(|edge| edge.site < id)..];
            let edges = &edges[..edges.partition_point(|edge| edge.site == id)];
            match (self.kind, site.kind.edge_type()) {
                (ExportKind::Calls, EdgeType::Call) => push_row(&mut text, &self.call(path, &site, edges)?),
                (ExportKind::Imports, EdgeType::Import) => push_row(&mut text, &self.import(path, id, &site, edges)?),
                (ExportKind::Edges, _) => self.push_edges(&mut text, &site, edges)?,
                _ => {}
            }
        }
        Ok(text)
    }

    fn call(&self, file: &'a str, site: &Site, edges: &[Edge]) -> Result<ExportedCall<'a>> {
        Ok(ExportedCall {
            call_site_id: self.graph.evidence_id(site)?,
            kind: site.kind,
            file,
            region: region(site),
            callee_raw: self.graph.text(site.raw)?,
            caller: self.graph.symbol_id(site.from)?,
            status: site.resolution,
            confidence: site.confidence.value(),
            targets: self.targets(edges)?,
        })
    }

    fn import(&self, file: &'a str, id: SiteId, site: &Site, edges: &[Edge]) -> Result<ExportedImport<'a>> {
        let import = self.imports.get(self.imports.partition_point(|import| import.site < id));
        let (specifier, item) = match import {
            Some(import) => (self.graph.text(import.specifier)?, self.graph.text(import.item)?),
            None => Default::default(),
        };
        Ok(ExportedImport {
            evidence_id: self.graph.evidence_id(site)?,
            file,
            region: region(site),
            specifier,
            item: Some(item).filter(|item| !item.is_empty()),
            importer: self.graph.symbol_id(site.from)?,
            status: site.resolution,
            targets: self.targets(edges)?,
        })
    }

    fn targets(&self, edges: &[Edge]) -> Result<Vec<ExportedTarget<'a>>> {
        let target = |edge: &Edge| {
            let (node, symbol_id) = (self.graph.node(edge.other)?, self.graph.symbol_id(edge.other)?);
            Ok(ExportedTarget { symbol_id, file: self.graph.path(node.file)?, line: node.name_line, via: edge.via })
        };
        edges.iter().map(target).collect()
    }

    fn push_edges(&self, text: &mut Vec<u8>, site: &Site, edges: &[Edge]) -> Result<()> {
        let guesses = edges.iter().filter(|edge| edge.resolution == Resolution::Ambiguous);
        let candidates = guesses.map(|edge| self.graph.symbol_id(edge.other)).collect::<Result<Vec<_>>>()?;
        for &edge in edges {
            push_row(text, &self.edge(site.from, edge.into(), candidates.clone())?);
        }
        Ok(())
    }

    fn edge(&self, from: NodeId, step: Step, candidates: Vec<String>) -> Result<ExportedEdge> {
        Ok(ExportedEdge {
            edge_type: step.edge_type,
            from_id: self.graph.symbol_id(from)?,
            to_id: self.graph.symbol_id(step.to)?,
            evidence_id: match step.evidence {
                Evidence::Site(site) => Some(self.graph.evidence_id(&self.graph.site(site)?)?),
                Evidence::Missing(_) => None,
            },
            confidence: step.confidence.value(),
            resolution: EdgeResolution { status: step.resolution, candidates },
        })
    }
}
