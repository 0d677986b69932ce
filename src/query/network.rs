//! An index opened for queries over its graph.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::fields::Classes;
use super::flows::Flows;
use super::keys::KeyUses;
use super::projects::Projects;
use super::sources::Sources;
use crate::graph::{Caps, ChunkKind, EdgeType, Graph, NodeId, Scoring, Step, Toward, Truncation};
use crate::store::{Build, GRAPH_FILE};
use crate::{Index, Result};

const DEFAULT_MAX_WORK_UNITS: u32 = 5_000_000;

pub(super) struct Network<'a> {
    pub index: &'a Index,
    pub build: Build,
    pub graph: Graph,
    pub sources: Sources<'a>,
    pub projects: Projects<'a>,
    /// Edges that `graph.bin` does not hold.
    added: FxHashMap<(NodeId, Toward), Vec<Step>>,
    /// Symbols that a change removed, and config keys with the steps to their readers. Their nodes are numbered after
    /// the graph's.
    absent: boxcar::Vec<(super::Place, Vec<Step>)>,
    pub classes: OnceCell<Classes>,
    pub key_uses: OnceCell<KeyUses>,
    /// The config files whose keys were asked for, and that could not be parsed.
    pub unparsed_configs: RefCell<BTreeSet<String>>,
    /// The names by which calls may still ask for removed symbols.
    pub removed_names: Vec<(String, NodeId)>,
    has_read_flows: Cell<bool>,
}

impl<'a> Network<'a> {
    pub(super) fn open(index: &'a Index) -> Result<Self> {
        Ok(Self {
            index,
            build: Build::open(index.build_dir())?,
            graph: Graph::open(&index.build_dir().join(GRAPH_FILE))?,
            sources: Sources::new(index.root()),
            projects: Projects::new(index.root()),
            added: FxHashMap::default(),
            absent: boxcar::Vec::new(),
            classes: OnceCell::new(),
            key_uses: OnceCell::new(),
            unparsed_configs: RefCell::default(),
            removed_names: Vec::new(),
            has_read_flows: Cell::new(false),
        })
    }

    pub(super) fn flows(&self) -> Result<Flows> {
        self.has_read_flows.set(true);
        Flows::read(&self.build, &self.graph)
    }

    /// Reads the risk flows, and adds their steps as `dataflow` edges.
    pub(super) fn add_flows(&mut self) -> Result<Flows> {
        let flows = self.flows()?;
        for (receiver, step) in flows.edges(&self.graph)? {
            self.add_edge(receiver, step);
        }
        Ok(flows)
    }

    /// `step` leads from `dependent` to what it depends on.
    pub(super) fn add_edge(&mut self, dependent: NodeId, step: Step) {
        self.added.entry((dependent, Toward::Dependencies)).or_default().push(step);
        self.added.entry((step.to, Toward::Dependents)).or_default().push(Step { to: dependent, ..step });
    }

    pub(super) fn add_removed(&mut self, place: super::Place) -> NodeId {
        self.add_absent(place, Vec::new())
    }

    pub(super) fn add_absent(&self, place: super::Place, dependents: Vec<Step>) -> NodeId {
        NodeId((self.graph.node_ids().len() + self.absent.push((place, dependents))) as u32)
    }

    fn absent(&self, node: NodeId) -> Option<&(super::Place, Vec<Step>)> {
        self.absent.get((node.0 as usize).checked_sub(self.graph.node_ids().len())?)
    }

    /// The place of a node that the graph lacks: a removed symbol, or a config key.
    pub(super) fn removed(&self, node: NodeId) -> Option<&super::Place> {
        self.absent(node).map(|(place, _)| place)
    }

    /// The steps to what reads a config key or a setting by its name.
    pub(super) fn readers_by_name(&self, node: NodeId) -> Result<Vec<Step>> {
        match self.absent(node) {
            Some((place, _)) if place.chunk_kind == ChunkKind::Variable => {
                self.setting_steps(&place.file_rel_path, place.symbol())
            }
            Some((_, readers)) => Ok(readers.clone()),
            None => match self.graph.node(node)? {
                node if node.kind == ChunkKind::Variable => {
                    self.setting_steps(self.graph.path(node.file)?, self.graph.name(node.symbol)?)
                }
                _ => Ok(Vec::new()),
            },
        }
    }

    pub(super) fn symbol_id(&self, node: NodeId) -> Result<String> {
        self.removed(node).map_or_else(|| self.graph.symbol_id(node), |place| Ok(place.symbol_id.clone()))
    }

    /// The index's warnings come first. Those of the taint analysis count once its flows have been read.
    pub(super) fn warnings(&self, own: impl IntoIterator<Item = String>) -> Vec<String> {
        let of_index =
            if self.has_read_flows.get() { self.index.warnings_for_findings() } else { self.index.warnings().to_vec() };
        of_index.into_iter().chain(own).chain(self.sources.warning()).chain(self.unparsed_warning()).collect()
    }

    /// The caps that the user set, over the defaults for the first seed's language and the repo's size.
    pub(super) fn calibrated_caps(&self, starts: &[super::seeds::Start]) -> Result<Caps> {
        let file = self.graph.file(self.graph.node(starts[0].nodes[0])?.file)?;
        let defaults = crate::graph::default_caps(self.graph.name(file.language_id)?, self.graph.node_ids().len());
        Ok(self.index.config().retrieval.graph.caps.or(defaults))
    }

    pub(super) fn steps(&self, node: NodeId, toward: Toward) -> Result<Vec<Step>> {
        let mut steps = if self.removed(node).is_some() { Vec::new() } else { self.graph.steps(node, toward)? };
        steps.extend(self.added.get(&(node, toward)).into_iter().flatten());
        if toward == Toward::Dependents {
            steps.extend(self.readers_by_name(node)?);
            steps.extend(self.field_steps(node, &steps)?);
        }
        Ok(steps)
    }

    /// The caps that the user set, and the work budget that every query has.
    pub(super) fn caps(&self) -> Caps {
        let defaults = Caps { max_work_units: Some(DEFAULT_MAX_WORK_UNITS), ..Caps::default() };
        self.index.config().retrieval.graph.caps.or(defaults)
    }

    pub(super) fn scoring(&self) -> Scoring {
        let weights = self.index.config().retrieval.impact.edge_weights;
        Scoring::new([weights.call, weights.usage, weights.import, weights.export, weights.dataflow])
    }

    /// What the build left out of the graph, as far as it bears on a walk over these edges.
    pub(super) fn build_truncation(&self, types: &[EdgeType], follows_ambiguous: bool) -> Vec<Truncation> {
        let bears = |record: &&Truncation| match (record.scope.as_str(), record.cap.as_str()) {
            ("graph", "maxCandidates") => follows_ambiguous && types.contains(&EdgeType::Call),
            (scope, _) => scope == "graph",
        };
        self.build.state().truncation.iter().filter(bears).cloned().collect()
    }
}
