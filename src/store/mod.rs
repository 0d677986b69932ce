//! Writes, publishes, reads and validates the index.
