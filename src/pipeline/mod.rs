//! The steps of a build, in order.

pub(crate) mod relations;
pub(crate) mod write;
