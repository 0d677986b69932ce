//! Adjacency tables, caps, and the one bounded traversal.

mod caps;

pub use caps::{Caps, Truncation};
