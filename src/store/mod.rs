//! Writes, publishes, reads and validates the index.

mod manifest;
mod reader;
pub(crate) mod rows;

pub(crate) use manifest::{FORMAT_VERSION, GRAPH_FILE, Manifest, ManifestEntry};
pub(crate) use reader::Build;
