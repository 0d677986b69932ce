//! Tests that run the real binary, a module for each topic.

mod building;
mod support;
