//! Writes, publishes, reads and validates the index.

pub(crate) mod folder;
mod manifest;
mod reader;
pub(crate) mod rows;
mod schema;
mod validate;
mod writer;

pub(crate) use manifest::{FORMAT_VERSION, GRAPH_FILE, Manifest, ManifestEntry};
pub(crate) use reader::Build;
#[cfg(test)]
pub(crate) use schema::input_schema;
pub(crate) use schema::output_schema;
pub(crate) use validate::validate;
pub use validate::{Fault, FaultCode, Validation};
pub(crate) use writer::BuildWriter;
