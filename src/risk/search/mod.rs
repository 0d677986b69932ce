//! Follows the edges that the analysis left, from each source to the sinks.
//!
//! A state is a place that holds tainted data, the access path of the data there, and its marks.
//! States do not depend on which source the data came from, so their graph is built once. Each root
//! then searches only the part of it that leads to a sink.

mod conservative;
mod edges;
mod graph;
mod records;
mod routes;
mod sharing;
mod widening;
mod witness;

pub(super) use graph::{Graph, SinkId};
pub(super) use routes::Route;
pub(super) use witness::Witness;
