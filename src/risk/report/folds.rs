//! Folds the ways into a sink where the coarse solver finds too many to list.
//!
//! In a framework nearly every source may seem to reach every sink. One origin then stands for all of a sink's
//! ways in. Its key changes whenever they do, so a new way in is still new.

use xxhash_rust::xxh3::xxh3_128;

use crate::identity::without_namesakes;
use crate::ir::{DefinitionRef, Table};
use crate::risk::limits::MAX_COARSE_ORIGINS;
use crate::risk::search::{Bundle, Search, SinkId, WayIn};
use crate::risk::sites::MatchRef;
use crate::risk::state::OriginSource;

pub(super) struct Fold {
    pub sink: MatchRef,
    /// Of all the ways in, whatever their order, lines and files.
    pub digest: u128,
    pub example: WayIn,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: usize,
    digest: u128,
    example: Option<WayIn>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.digest = self.digest.wrapping_add(other.digest);
        self.example = self.example.or(other.example);
    }
}

/// For each sink: a fold of what tests supply, and then one of the rest, each only if they are too many.
pub(super) fn folds(search: &Search<'_, '_>, bundles: &[Bundle], sources: &[OriginSource]) -> Table<SinkId, Vec<Fold>> {
    let program = search.analysis.library.code.program;
    let symbol = |chunk: DefinitionRef| without_namesakes(&program.facts(chunk.file).names[program[chunk].symbol]);
    let digest = |way_in: WayIn| {
        let source = way_in.root.map(|root| &sources[root as usize]);
        let source = source.map(|it| format!("{}\0{}\0{}", symbol(it.end.chunk), it.end.rule_id, it.text));
        xxh3_128(format!("{}\0{}", source.unwrap_or_default(), symbol(way_in.outermost)).as_bytes())
    };
    let coarse = search.coarse_arrivals();
    let mut tallies: Table<SinkId, [Tally; 2]> = vec![Default::default(); coarse.len()].into();
    for Bundle { ways_in, sinks } in bundles.iter().filter(|it| it.sinks.iter().any(|&sink| coarse[sink].is_some())) {
        let mut own = [Tally::default(); 2];
        for &way_in in ways_in {
            own[usize::from(!way_in.is_test)].add(Tally { count: 1, digest: digest(way_in), example: Some(way_in) });
        }
        sinks.iter().for_each(|&sink| tallies[sink].iter_mut().zip(own).for_each(|(all, own)| all.add(own)));
    }
    let fold = |(id, tallies): (SinkId, &[Tally; 2])| {
        let fold = |tally: &Tally| Some(Fold { sink: coarse[id]?, digest: tally.digest, example: tally.example? });
        tallies.iter().filter(|tally| tally.count > MAX_COARSE_ORIGINS).filter_map(fold).collect()
    };
    tallies.iter().map(fold).collect()
}
