//! A code indexer for CI: a cross-file graph with evidence, per-function risk summaries and
//! interprocedural source-to-sink flows, from a checkout with no build step.

mod calibrate;
mod changes;
mod cli;
mod clock;
mod config;
#[cfg(test)]
mod contracts;
mod discover;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod graph;
mod identity;
mod ir;
mod lang;
#[cfg(test)]
mod layers;
mod link;
mod markup;
mod mcp;
mod pipeline;
mod query;
mod render;
mod repo;
mod risk;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod vendored;
mod vocabulary;

pub use cli::run_command_line;
pub use clock::Clock;
pub use config::Mode;
pub use error::{Error, ErrorKind, Result};
pub use graph::{Caps, ChunkKind, Dispatch, EdgeType, ImportKind, Resolution, SiteKind, Truncation};
pub use pipeline::{BuildOptions, BuildReport, FileCounts, Gaps, StatusReport, Timings};
pub use query::*;
pub use repo::{Freshness, Index, Repo, Tolerance};
pub use store::rows::{EntryPoint, FlowStepKind, Region};
pub use store::{Fault, FaultCode, Validation};
pub use vocabulary::{Approximation, ConfidenceBand, EntryKind, FrameworkUse, Severity, SharedState, SharedStateKind};
