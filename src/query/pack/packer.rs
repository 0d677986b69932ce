//! Fits candidates into a pack's budget.

use super::candidates::Candidate;
use super::{ContextPack, PackPart, PackRole};
use crate::query::Snippet;
use crate::query::network::Network;
use crate::{Error, ErrorKind, Result};

/// A neighbour gets the first of these sizes that fits.
const NEIGHBOR_BYTES: [usize; 2] = [1200, 300];
/// When there are many seeds, the first get this much and the last none.
const LEAST_SEED_BYTES: usize = 1000;
/// Less than this would not show what a seed is.
const LEAST_SNIPPET_BYTES: usize = 60;

pub(super) struct Packer<'a> {
    pub network: &'a Network<'a>,
    pub size: &'a dyn Fn(&ContextPack) -> usize,
    pub pack: ContextPack,
    pub room: usize,
    pub is_seed_cut: bool,
}

impl Packer<'_> {
    /// The first `seeds` candidates share the room, but for what the others of the first `main` need, up to half of it.
    pub(super) fn fill(mut self, candidates: &[Candidate], seeds: usize, main: usize) -> Result<ContextPack> {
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
