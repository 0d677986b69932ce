//! The source that explains a seed, within a budget.

mod candidates;
mod packer;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::network::Network;
use super::{Place, Seed, Snippet, TouchedFlow};
use crate::graph::{Caps, Truncation};
use crate::{Index, Result};
use packer::Packer;

const SCOPE: &str = "pack";
/// Source code has more tokens for its size than prose, whose usual figure is 4.
const BYTES_PER_TOKEN: u64 = 3;
const DEFAULT_MAX_TOKENS: u32 = 8000;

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
