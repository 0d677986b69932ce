//! A code indexer for CI: a cross-file graph with evidence, per-function risk summaries and
//! interprocedural source-to-sink flows, from a checkout with no build step.

mod changes;
mod cli;
mod config;
#[cfg(test)]
mod contracts;
mod discover;
mod error;
mod graph;
mod identity;
mod ir;
mod lang;
mod link;
mod pipeline;
mod query;
mod render;
mod risk;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod vocabulary;

pub use error::{Error, ErrorKind, Result};
pub use store::{Fault, FaultCode, Validation};
pub use vocabulary::Severity;
