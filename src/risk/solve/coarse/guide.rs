//! The places in each vertex's value where data may lie on its way from a source to a sink.

use rayon::prelude::*;

use super::demand::{Below, Demand};
use super::*;

/// What a search back from the sinks has borne out. All later work keeps to it.
pub(in crate::risk::solve) struct Guide {
    /// Sorted, so that those of one vertex, and those with one first key, are together.
    demands: Vec<Demand>,
    /// Where each vertex's demands start, and where the last one's end.
    starts: Vec<u32>,
    pub first_keys: Table<VertexId, KeyMask>,
    /// The regions that were too large for any search.
    pub(super) unsearched: FxHashSet<RegionId>,
}

impl Guide {
    pub(super) fn new(mut rows: Vec<(VertexId, Demand)>, vertices: usize) -> Self {
        rows.par_sort_unstable();
        rows.dedup();
        let (mut starts, mut first_keys) = (Vec::new(), Table::from(vec![KeyMask::NONE; vertices]));
        for (index, (vertex, demand)) in (0..).zip(&rows) {
            starts.resize(vertex.index() + 1, index);
            first_keys[*vertex] |= demand.first_keys() | KeyMask::WHOLE;
        }
        starts.resize(vertices + 1, rows.len() as u32);
        Self {
            demands: rows.into_iter().map(|row| row.1).collect(),
            starts,
            first_keys,
            unsearched: FxHashSet::default(),
        }
    }

    /// Lets any data through these vertices.
    pub(super) fn open_at(open: impl Iterator<Item = VertexId>, vertices: usize) -> Self {
        Self::new(open.map(|vertex| (vertex, Demand::new(Below::Anything))).collect(), vertices)
    }

    pub(super) fn at(&self, vertex: VertexId) -> &[Demand] {
        &self.demands[self.starts[vertex.index()] as usize..self.starts[vertex.index() + 1] as usize]
    }

    /// Whether a search that kept fewer keys has found data for what it made of this demand.
    pub(super) fn covers(&self, vertex: VertexId, demand: &Demand) -> bool {
        let (known, keys) = (self.at(vertex), demand.keys());
        let has_prefix = |length: usize| {
            let later = &known[known.partition_point(|it| it.keys() < &keys[..length])..];
            later.iter().take_while(|it| it.keys() == &keys[..length]).any(|it| length == keys.len() || it.is_open())
        };
        !known.is_empty() && (keys.is_empty() || (0..=keys.len()).any(has_prefix))
    }

    pub(in crate::risk::solve) fn admits(&self, vertex: VertexId, paths: &Paths, path: PathId, shape: Shape) -> bool {
        let known = self.at(vertex);
        let is_met = |demand: &Demand| demand.is_met_by(paths.keys(path), shape);
        let starting_with = |first: Option<Key>| {
            let later = &known[known.partition_point(|it| it.keys().first().copied() < first)..];
            later.iter().take_while(move |it| it.keys().first().copied() == first)
        };
        match paths[path].path {
            Path::Under(key, _) if !key.is_wildcard() => {
                [None, Some(key), Some(Key::ANY), Some(Key::ELEMENT)].into_iter().flat_map(starting_with).any(is_met)
            }
            _ => known.iter().any(is_met),
        }
    }
}
