//! The source that explains a seed, within a budget.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::find::Relation;
use super::network::Network;
use super::seeds::Start;
use super::{Direction, Place, Seed, Snippet, TouchedFlow};
use crate::graph::{
    Caps, ChunkKind, EdgeFilter, EdgeType, Evidence, Keep, NodeId, Plan, Resolution, Score, Step, Totals, Toward,
    Truncation,
};
use crate::{Error, ErrorKind, Index, Result};

const SCOPE: &str = "pack";
/// Source code has more tokens for its size than prose, whose usual figure is 4.
const BYTES_PER_TOKEN: u64 = 3;
const DEFAULT_MAX_TOKENS: u32 = 8000;
/// A neighbour gets the first of these sizes that fits.
const NEIGHBOR_BYTES: [usize; 2] = [1200, 300];
/// When there are many seeds, the first get this much and the last none.
const LEAST_SEED_BYTES: usize = 1000;
/// A flow's relevance: below a direct caller's and above that of anything further away.
const FLOW_RELEVANCE: f64 = 0.77;
/// This many callers, and as many callees, come before anything else.
const MAIN_NEIGHBORS: u32 = 4;
/// Less than this would not show what a seed is.
const LEAST_SNIPPET_BYTES: usize = 60;
const TEST_DISCOUNT: f64 = 0.8;

/// Asks for the source around some seeds. The whole answer, as it is written out, stays within both limits.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct PackRequest {
    /// At least one.
    pub seeds: Vec<Seed>,
    /// The size of the answer.
    pub max_bytes: Option<u32>,
    /// The size of the answer at 3 bytes a token; 8000 when neither limit is given.
    pub max_tokens: Option<u32>,
    /// Limits on the search for neighbours, as for a neighbourhood.
    pub caps: Caps,
}

impl PackRequest {
    /// The request with every default.
    pub fn new(seeds: impl IntoIterator<Item = Seed>) -> Self {
        Self { seeds: Vec::from_iter(seeds), ..Self::default() }
    }

    /// The tighter limit, as a record with no counts, and in bytes.
    fn limit(&self) -> (Truncation, usize) {
        let tokens = self.max_tokens.or(self.max_bytes.is_none().then_some(DEFAULT_MAX_TOKENS));
        let by_tokens = tokens.map(|limit| ("maxTokens", limit, u64::from(limit) * BYTES_PER_TOKEN));
        let by_bytes = self.max_bytes.map(|limit| ("maxBytes", limit, u64::from(limit)));
        let tighter = by_bytes.into_iter().chain(by_tokens).min_by_key(|&(.., bytes)| bytes);
        let (cap, limit, bytes) = tighter.expect("one of the limits has a default");
        (Truncation::new(SCOPE, cap, limit), bytes as usize)
    }
}

/// The source around some seeds.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ContextPack {
    /// That of the index which answered.
    pub index_signature: String,
    /// The seeds, their main callers and callees in turn, then the rest by relevance.
    pub parts: Vec<PackPart>,
    /// A record for each cap that cut something.
    pub truncation: Vec<Truncation>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// A chunk's source, and why it is there.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PackPart {
    /// What it is to the seed.
    pub role: PackRole,
    /// The chunk. For a flow, the one that holds the sink.
    #[serde(flatten)]
    pub place: Place,
    /// From 0 to 1.
    pub relevance: f64,
    /// How it is tied to the seed, in words.
    pub why: String,
    /// For the role `flow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<TouchedFlow>,
    /// The `languageId` of its file.
    pub language: String,
    /// As much as fitted, around the line that ties it to the seed.
    pub source: Snippet,
}

/// What a part of a pack is to the seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PackRole {
    /// The seed itself.
    Seed,
    /// It calls or uses the seed, or something that does.
    Caller,
    /// A function or variable that the seed relies on.
    Callee,
    /// A class or type that the seed relies on.
    Type,
    /// The sink of a risk flow that passes through the seed.
    Flow,
}

impl Index {
    /// Gathers the seeds' source, then that of their callers, callees, types and risk flows. The limits
    /// apply to the pack as indented JSON.
    pub fn context_pack(&self, request: &PackRequest) -> Result<ContextPack> {
        self.context_pack_as(request, |pack| serde_json::to_string_pretty(pack).map_or(0, |json| json.len() + 1))
    }

    /// `size` gives the bytes that a pack takes when it is written out.
    pub(crate) fn context_pack_as(
        &self,
        request: &PackRequest,
        size: impl Fn(&ContextPack) -> usize,
    ) -> Result<ContextPack> {
        let network = Network::open(self)?;
        let starts = network.resolve_some(&request.seeds)?;
        let mut truncation = network.build_truncation(&[], false);
        let mut candidates = network.seed_candidates(&starts)?;
        let seeds = candidates.len();
        let caps = request.caps.or(network.calibrated_caps(&starts)?);
        candidates.extend(network.main_candidates(&starts, caps)?);
        let (main, mut neighbors) = (candidates.len(), network.neighbor_candidates(&starts, caps, &mut truncation)?);
        neighbors.retain(|neighbor| candidates[seeds..].iter().all(|known| known.node != neighbor.node));
        candidates.extend(neighbors);
        candidates.extend(network.flow_candidates(&starts)?);
        candidates[main..].sort_by(|one, other| other.part.relevance.total_cmp(&one.part.relevance));
        for candidate in &candidates {
            network.sources.get(&network.graph, network.graph.node(candidate.node)?.file)?;
        }
        let (record, room) = request.limit();
        // The record is there from the start and at its longest, so that there is room for it in the end.
        truncation.push(record.observed(candidates.len()).omitted(candidates.len()));
        let index_signature = self.signature().to_owned();
        let pack = ContextPack { index_signature, parts: Vec::new(), truncation, warnings: network.warnings([]) };
        Packer { network: &network, size: &size, pack, room, is_seed_cut: false }.fill(&candidates, seeds, main)
    }
}

/// A part without its source.
struct Candidate {
    node: NodeId,
    focus: u32,
    part: PackPart,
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

    fn seed_candidates(&self, starts: &[Start]) -> Result<Vec<Candidate>> {
        starts
            .iter()
            .map(|start| self.candidate_part(start.nodes[0], PackRole::Seed, 1.0, "the seed".to_owned()))
            .collect()
    }

    /// The product code that surely calls the seeds or is called by them: the busiest callers, and the largest callees.
    fn main_candidates(&self, starts: &[Start], caps: Caps) -> Result<Vec<Candidate>> {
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

    fn neighbor_candidates(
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
    fn flow_candidates(&self, starts: &[Start]) -> Result<Vec<Candidate>> {
        let flows = self.flows()?;
        let seeds: rustc_hash::FxHashSet<NodeId> = super::seeds::numbered(starts).map(|(node, _)| node).collect();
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

struct Packer<'a> {
    network: &'a Network<'a>,
    size: &'a dyn Fn(&ContextPack) -> usize,
    pack: ContextPack,
    room: usize,
    is_seed_cut: bool,
}

impl Packer<'_> {
    /// The first `seeds` candidates share the room, but for what the others of the first `main` need, up to half of it.
    fn fill(mut self, candidates: &[Candidate], seeds: usize, main: usize) -> Result<ContextPack> {
        let (empty, limit) = (self.pack.clone(), self.room);
        let frame = (self.size)(&empty);
        let too_small = || {
            let message =
                format!("a pack of {limit} bytes has no room for the seed; give a larger maxBytes or maxTokens");
            Error::new(ErrorKind::Usage, message)
        };
        self.room = limit.checked_sub(frame).ok_or_else(too_small)?;
        let cost = |size: &dyn Fn(&ContextPack) -> usize, part: &PackPart| {
            size(&ContextPack { parts: vec![part.clone()], ..empty.clone() }) - frame
        };
        let mut needs = vec![0; main];
        for (need, candidate) in needs.iter_mut().zip(candidates).skip(seeds) {
            *need = self.with_source(candidate, NEIGHBOR_BYTES[1])?.map_or(0, |part| cost(self.size, &part));
        }
        let mut omitted = 0;
        for (position, candidate) in candidates.iter().enumerate() {
            if self.shows(candidate) {
                continue;
            }
            let reserved: usize = needs.iter().skip(position + 1).sum();
            let free = self.room - reserved.min(if position < seeds { self.room / 2 } else { self.room });
            let share = |room: usize| (room / seeds.saturating_sub(position).max(1)).max(LEAST_SEED_BYTES).min(room);
            let mut tries: Vec<_> =
                self.sizes(candidate, share(free)).into_iter().map(|it| (it, share(free))).collect();
            // What comes first is not left out for the sake of what follows.
            let last_resort = self.sizes(candidate, share(self.room)).into_iter().skip(usize::from(position >= seeds));
            tries.extend(last_resort.filter(|_| free < self.room).map(|bytes| (bytes, share(self.room))));
            let mut fitting = None;
            for (bytes, share) in tries {
                let Some(part) = self.with_source(candidate, bytes)? else { break };
                if cost(self.size, &part) <= share {
                    fitting = Some(part);
                    break;
                }
            }
            let Some(part) = fitting else {
                omitted += 1;
                continue;
            };
            self.room -= cost(self.size, &part);
            self.is_seed_cut |= part.role == PackRole::Seed && part.source.truncated;
            self.pack.parts.push(part);
        }
        if self.pack.parts.is_empty() && self.network.sources.warning().is_none() {
            return Err(too_small());
        }
        // Costs were measured one at a time, and a format may also spend bytes between parts.
        while (self.size)(&self.pack) > limit && self.pack.parts.pop().is_some() {
            omitted += 1;
        }
        let record = self.pack.truncation.pop().filter(|_| omitted > 0 || self.is_seed_cut);
        self.pack.truncation.extend(record.map(|record| record.omitted(omitted)));
        Ok(self.pack)
    }

    /// The sizes of source to try, largest first.
    fn sizes(&self, candidate: &Candidate, share: usize) -> Vec<usize> {
        match candidate.part.role {
            PackRole::Seed => {
                std::iter::successors(Some(share), |bytes| (*bytes > LEAST_SNIPPET_BYTES).then(|| bytes * 9 / 10))
                    .collect()
            }
            PackRole::Flow => NEIGHBOR_BYTES[1..].to_vec(),
            _ => NEIGHBOR_BYTES.to_vec(),
        }
    }

    /// Whether the pack already has the line that the candidate is there for.
    fn shows(&self, candidate: &Candidate) -> bool {
        candidate.part.role != PackRole::Flow
            && self.pack.parts.iter().any(|part| {
                let Snippet { start_line, text, .. } = &part.source;
                part.place.file_rel_path == candidate.part.place.file_rel_path
                    && (*start_line..start_line + text.lines().count() as u32).contains(&candidate.focus)
            })
    }

    fn with_source(&self, candidate: &Candidate, bytes: usize) -> Result<Option<PackPart>> {
        let (graph, lines) = (&self.network.graph, candidate.part.place.lines);
        let source = self.network.sources.get(graph, graph.node(candidate.node)?.file)?;
        let snippet = source.map(|source| source.snippet(lines.start, lines.end, candidate.focus, bytes));
        Ok(snippet.map(|source| PackPart { source, ..candidate.part.clone() }))
    }
}
