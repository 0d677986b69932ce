//! Answers questions from what a build wrote.

pub(crate) mod export;
pub(crate) mod findings;
mod flows;
mod hops;
mod impact;
mod namesakes;
mod network;
mod seeds;
mod sources;

pub use findings::*;
pub use flows::{FlowEnd, TouchedFlow};
pub use hops::{Direction, EdgeEvidence, EdgeResolution, Hop, HopEdge, Lines, Place};
pub use impact::*;
pub use seeds::{Extent, ResolvedSeed, Seed};
pub use sources::Snippet;
