//! Tests that run the real binary, a module for each topic.

mod building;
mod changes;
mod exploring;
mod impact;
mod suggesting;
mod support;
