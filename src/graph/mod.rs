//! Adjacency tables, caps, and the one bounded traversal.
