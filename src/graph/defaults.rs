//! The caps of a neighbourhood when the user sets none.

use super::Caps;

pub(crate) const TYPICAL_PRESET: Caps = Caps {
    max_depth: Some(2),
    max_fanout_per_node: Some(25),
    max_nodes: Some(250),
    max_edges: Some(500),
    max_paths: Some(200),
    max_candidates: Some(25),
    max_work_units: Some(50_000),
    max_wall_clock_ms: None,
};

pub(crate) fn default_caps(_language_id: &str, _chunks: usize) -> Caps {
    TYPICAL_PRESET
}
