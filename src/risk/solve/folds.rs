//! Keeps access paths short, by setting their far ends aside.
//!
//! A path that is too long is cut after its first name, and ends in a *fold* instead. That stands for every
//! tail that has been cut off under the same name from data of the same shape in the region. A read of the name gives
//! each of them, so the data is still found only in the fields where some data lies, however deep or cyclic the objects are.

use smallvec::SmallVec;

use super::*;

/// Keys that are searched for a name to cut after. Lists of lists have none, and are cut after their first.
const MAX_KEPT_KEYS: usize = 3;

#[derive(Default)]
pub(super) struct Folds {
    by_key: FxHashMap<(RegionId, Key), Fold>,
    /// Each with the shape that its data had.
    known: FxHashMap<(RegionId, Key, PathId), ShapeId>,
    /// The derivations that a new tail has made, and that are still to be carried out.
    pub pending: Vec<(FactId, Fact, Via)>,
}

#[derive(Default)]
struct Fold {
    tails: Vec<PathId>,
    /// The derivations that have got to the fold itself.
    readers: Vec<(FactId, Fact, Via)>,
}

impl Folds {
    pub(super) fn tails(&self, region: RegionId, fold: Key) -> &[PathId] {
        self.by_key.get(&(region, fold)).map_or(&[], |fold| &fold.tails)
    }

    pub(super) fn all_tails(&self) -> impl Iterator<Item = (RegionId, Data)> {
        self.known.iter().map(|(&(region, _, path), &shape)| (region, Data { path, shape }))
    }
}

fn with_path((from, fact, via): (FactId, Fact, Via), path: PathId) -> (FactId, Fact, Via) {
    (from, Fact { data: Data { path, ..fact.data }, ..fact }, via)
}

impl Solver<'_, '_> {
    /// The data as the vertex keeps it.
    pub(super) fn folded(&mut self, vertex: VertexId, data: Data) -> Data {
        let paths = &mut self.solution.paths;
        if paths[data.path].depth <= self.counts.most_keys(vertex) {
            return data;
        }
        let last = paths.keys(data.path).take(MAX_KEPT_KEYS).position(|key| !key.is_element()).unwrap_or(0);
        let kept: SmallVec<[Key; MAX_KEPT_KEYS]> = paths.keys(data.path).take(last + 1).collect();
        let tail = paths.after(data.path, kept.len());
        if paths[tail].depth <= 1 {
            return data;
        }
        let (region, key) =
            (self.graph.regions[vertex], kept[last].fold(data.shape.0, paths[tail].is_hidden, paths[tail].is_elements));
        if self.folds.known.insert((region, key, tail), data.shape).is_none() {
            let fold = self.folds.by_key.entry((region, key)).or_default();
            fold.tails.push(tail);
            self.folds.pending.extend(fold.readers.iter().map(|&reader| with_path(reader, tail)));
        }
        let path = kept.into_iter().chain([key]).rev().fold(PathId::WHOLE, |rest, key| paths.under(key, rest));
        self.note_coarsening(vertex);
        Data { path, ..data }
    }

    /// Derives a fact for each of the fold's tails, now and later.
    pub(super) fn unfold(&mut self, key: Key, reader: (FactId, Fact, Via)) {
        let fold = self.folds.by_key.entry((self.graph.regions[reader.1.vertex], key)).or_default();
        fold.readers.push(reader);
        self.folds.pending.extend(fold.tails.iter().map(|&tail| with_path(reader, tail)));
    }
}
