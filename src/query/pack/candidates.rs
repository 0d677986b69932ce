//! What may go into a pack, and how relevant it is.

use super::{PackPart, PackRole, SCOPE};
use crate::Result;
use crate::graph::{
    Caps, ChunkKind, EdgeFilter, EdgeType, Evidence, Keep, NodeId, Plan, Resolution, Score, Step, Totals, Toward,
    Truncation,
};
use crate::query::find::Relation;
use crate::query::network::Network;
use crate::query::seeds::Start;
use crate::query::{Direction, Snippet};

/// A flow's relevance: below a direct caller's and above that of anything further away.
const FLOW_RELEVANCE: f64 = 0.77;
/// This many callers, and as many callees, come before anything else.
const MAIN_NEIGHBORS: u32 = 4;
const TEST_DISCOUNT: f64 = 0.8;

/// A part without its source.
pub(super) struct Candidate {
    pub node: NodeId,
    pub focus: u32,
    pub part: PackPart,
}

impl Network<'_> {
    fn candidate_part(&self, node: NodeId, role: PackRole, relevance: f64, why: String) -> Result<Candidate> {
        let (row, place) = (self.graph.node(node)?, self.place(node)?);
        let language = self.graph.name(self.graph.file(row.file)?.language_id)?.to_owned();
        let source = Snippet { start_line: row.start_line, text: String::new(), truncated: true };
        Ok(Candidate {
            node,
            focus: row.name_line,
            part: PackPart { role, place, relevance, why, flow: None, language, source },
        })
    }

    pub(super) fn seed_candidates(&self, starts: &[Start]) -> Result<Vec<Candidate>> {
        starts
            .iter()
            .map(|start| self.candidate_part(start.nodes[0], PackRole::Seed, 1.0, "the seed".to_owned()))
            .collect()
    }

    /// The product code that surely calls the seeds or is called by them: the busiest callers, and the largest callees.
    pub(super) fn main_candidates(&self, starts: &[Start], caps: Caps) -> Result<Vec<Candidate>> {
        let spare = caps.max_nodes.map(|most| most.saturating_sub(starts.len() as u32) / 2);
        let limits = [spare, caps.max_fanout_per_node, caps.max_depth.filter(|&depth| depth == 0)];
        let (count, mut ranked) = (limits.into_iter().flatten().fold(MAIN_NEIGHBORS, u32::min), Vec::new());
        for (toward, role, verb) in
            [(Toward::Dependents, PackRole::Caller, "calls"), (Toward::Dependencies, PackRole::Callee, "called by")]
        {
            let mut weighed = Vec::new();
            for start in starts {
                for entry in self.adjacent(std::slice::from_ref(start), toward)? {
                    let node = self.graph.node(entry.node)?;
                    let is_call = entry.status == Resolution::Resolved && entry.relation != Relation::Use;
                    let is_code = role == PackRole::Caller || !matches!(node.kind, ChunkKind::Class | ChunkKind::Type);
                    if is_call && is_code && entry.node != start.nodes[0] && !self.graph.file(node.file)?.is_test {
                        let lines = (node.end_line - node.start_line) as usize;
                        let weight = if role == PackRole::Caller { self.graph.in_degree(entry.node)? } else { lines };
                        weighed.push((std::cmp::Reverse((entry.relation == Relation::Call, weight)), entry, start));
                    }
                }
            }
            weighed.sort_by_key(|(weight, entry, _)| (*weight, entry.node));
            weighed.dedup_by_key(|(_, entry, _)| entry.node);
            for (rank, (_, entry, start)) in (0..count).zip(weighed) {
                let site = self.graph.site(entry.sites[0])?;
                let step = Step::new(entry.node, EdgeType::Call, Evidence::Site(entry.sites[0]), site.confidence);
                let relevance = Score::fraction(self.scoring().extend(Totals::EMPTY, &step).score().total());
                let candidate =
                    self.candidate_part(entry.node, role, relevance, format!("{verb} {}", start.seed.place.label()))?;
                let focus = if role == PackRole::Caller { site.start.line } else { candidate.focus };
                ranked.push((rank, Candidate { focus, ..candidate }));
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        Ok(ranked.into_iter().map(|(_, candidate)| candidate).collect())
    }

    pub(super) fn neighbor_candidates(
        &self,
        starts: &[Start],
        caps: Caps,
        truncation: &mut Vec<Truncation>,
    ) -> Result<Vec<Candidate>> {
        let filter =
            EdgeFilter { types: &[EdgeType::Call, EdgeType::Usage], allows_ambiguous: false, least_confidence: 0.0 };
        let plan = Plan { scope: SCOPE, caps, filter, scoring: self.scoring(), keep: Keep::Shortest };
        let around = self.around(&plan, starts, Direction::Both)?;
        truncation.extend(around.truncation.iter().cloned());
        let mut candidates = Vec::new();
        for near in &around.nodes {
            let (toward, steps) = around.way_to(near);
            let (Some(&(from, step)), node) = (steps.last(), self.graph.node(near.node)?) else { continue };
            let role = match (toward, node.kind) {
                (Toward::Dependents, _) => PackRole::Caller,
                (_, ChunkKind::Class | ChunkKind::Type) => PackRole::Type,
                _ => PackRole::Callee,
            };
            let discount = if self.graph.file(node.file)?.is_test { TEST_DISCOUNT } else { 1.0 };
            let relevance = Score::fraction((f64::from(near.score) * discount) as u32);
            let verb = self.edge(&step, false)?.verb(Direction::from(toward).reversed());
            let mut candidate =
                self.candidate_part(near.node, role, relevance, format!("{verb} {}", self.place(from)?.label()))?;
            if let (Toward::Dependents, Evidence::Site(site)) = (toward, step.evidence) {
                candidate.focus = self.graph.site(site)?.start.line;
            }
            candidates.push(candidate);
        }
        Ok(candidates)
    }

    /// One for each finding.
    pub(super) fn flow_candidates(&self, starts: &[Start]) -> Result<Vec<Candidate>> {
        let flows = self.flows()?;
        let seeds: rustc_hash::FxHashSet<NodeId> =
            crate::query::seeds::numbered(starts).map(|(node, _)| node).collect();
        let mut touched = flows.through(&self.graph, |node| seeds.contains(&node))?;
        touched.dedup_by(|later, kept| later.fingerprint == kept.fingerprint);
        let mut candidates = Vec::new();
        for flow in touched.into_iter().filter(|flow| !flow.suppressed) {
            let Some(sink) = flows.sink_of(&flow.fingerprint)? else { continue };
            let from = flow.source.as_ref().map(|end| format!(" from {}:{}", end.file, end.line)).unwrap_or_default();
            let why = format!("{} {} flow{from} to line {}", flow.severity.as_str(), flow.category, flow.sink.line);
            let Candidate { node, part, .. } = self.candidate_part(sink, PackRole::Flow, FLOW_RELEVANCE, why)?;
            candidates.push(Candidate { node, focus: flow.sink.line, part: PackPart { flow: Some(flow), ..part } });
        }
        Ok(candidates)
    }
}
