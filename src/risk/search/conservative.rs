//! Adds the calls that each chunk makes, for the strictness that reports mere call paths.

use super::*;
use crate::ir::DefinitionId;
use crate::risk::code::Code;
use crate::risk::marks::Marks;
use crate::risk::rules::Role;

type Calls = Vec<(CallSiteRef, DefinitionRef)>;

impl Search<'_, '_> {
    /// Returns how many places there are now.
    pub(super) fn add_call_paths(&mut self) -> usize {
        let Analysis { library, sites, solution, .. } = self.analysis;
        let (code, mut count) = (library.code, solution.facts.len());
        let mut new_place = || {
            count += 1;
            PlaceId::from_index(count - 1)
        };
        // Each with the categories that its source cannot cause.
        let mut pending = Vec::new();
        for (root, sources) in sites.roots.iter().enumerate() {
            let Role::Source(_, marks) = code.rules[sites.found(sources[0]).rule].role else { continue };
            let place = new_place();
            self.starts[root].push((sources[0], place));
            pending.push((place, sites.chunk(sources[0]), marks & Marks::ALL_CLEARED));
        }
        let (mut files, mut places) = (FxHashMap::default(), FxHashMap::default());
        while let Some((from, chunk, harmless)) = pending.pop() {
            let chunks = files.entry(chunk.file).or_insert_with(|| calls_in(code, chunk.file));
            for &(site, target) in chunks.get(&chunk.id).into_iter().flatten() {
                let to = *places.entry((target, harmless)).or_insert_with(|| {
                    let place = new_place();
                    pending.push((place, target, harmless));
                    self.add_presences(place, target, harmless);
                    place
                });
                let cost = Cost::new(code.links[site.function].calls[site.index as usize].confidence, 1);
                self.add_way(from, Destination::Chunk(to, site, target), cost);
            }
        }
        count
    }

    fn add_presences(&mut self, place: PlaceId, chunk: DefinitionRef, harmless: Marks) {
        let Analysis { library, sites, .. } = self.analysis;
        for &sink in sites.sinks.get(&chunk).into_iter().flatten() {
            if library.code.rules[sites.found(sink).rule]
                .sink()
                .is_some_and(|it| !harmless.contains(Marks::cleared(it.category)))
            {
                self.add_arrival(place, sink, Verdict { is_sanitized: false, is_harmless: false }, None);
            }
        }
    }
}

/// The first call of each target, by chunk.
fn calls_in(code: &Code<'_>, file: FileId) -> FxHashMap<DefinitionId, Calls> {
    let mut chunks = FxHashMap::<DefinitionId, Calls>::default();
    for (id, function) in code.links.files[file].functions.iter() {
        for (index, call) in (0..).zip(&function.calls) {
            let site = CallSiteRef { function: file.with(id), index };
            chunks
                .entry(call.caller)
                .or_default()
                .extend(code.followed(call).map(|(_, target)| (site, target.definition)));
        }
    }
    for calls in chunks.values_mut() {
        calls.sort_unstable_by_key(|&(site, target)| (target, site));
        calls.dedup_by_key(|call| call.1);
    }
    chunks
}
