//! The effective configuration, and what it gates.
