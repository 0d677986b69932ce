//! Percentiles, seeded sampling and strongly connected components.

use schemars::JsonSchema;
use serde::Serialize;

/// By nearest rank. All are 0 when there are no values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub(crate) struct Percentiles {
    pub p50: u64,
    pub p90: u64,
    pub p95: u64,
    pub p99: u64,
    pub max: u64,
}

impl FromIterator<u64> for Percentiles {
    fn from_iter<Values: IntoIterator<Item = u64>>(values: Values) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        let at =
            |percent: usize| values.get((values.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(0);
        Self { p50: at(50), p90: at(90), p95: at(95), p99: at(99), max: at(100) }
    }
}

/// To three places.
pub(super) fn share(flags: impl IntoIterator<Item = bool>) -> f64 {
    let (hits, all) = flags.into_iter().fold((0, 0), |(hits, all), flag| (hits + u32::from(flag), all + 1_u32));
    (f64::from(hits) * 1000.0 / f64::from(all.max(1))).round() / 1000.0
}

/// The items whose keys hash lowest under the seed, so that a change elsewhere in a repo keeps most of a sample.
pub(super) fn sample<Item: AsRef<str>>(mut items: Vec<Item>, count: usize, seed: u64) -> Vec<Item> {
    items.sort_by_cached_key(|item| xxhash_rust::xxh3::xxh3_64_with_seed(item.as_ref().as_bytes(), seed));
    items.truncate(count);
    items
}

/// The size of each strongly connected component.
pub(super) fn component_sizes(nodes: usize, edges: &[(u32, u32)]) -> Vec<usize> {
    crate::graph::components(nodes, edges).iter().map(Vec::len).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        assert_eq!(Percentiles::from_iter((1..=20).rev()), Percentiles { p50: 10, p90: 18, p95: 19, p99: 20, max: 20 });
        assert_eq!(Percentiles::from_iter([]).max, 0);
    }

    #[test]
    fn components_are_found_in_a_cycle_too_long_to_recurse_over() {
        let mut sizes = component_sizes(6, &[(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 2)]);
        sizes.sort_unstable();
        assert_eq!(sizes, [1, 2, 3]);
        let ring: Vec<_> = (0..100_000).map(|node| (node, (node + 1) % 100_000)).collect();
        assert_eq!(component_sizes(100_000, &ring), [100_000]);
    }
}
