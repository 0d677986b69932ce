//! Answers questions from what a build wrote.

mod architecture;
mod changed;
mod conventions;
mod entry_points;
pub(crate) mod export;
mod find;
pub(crate) mod findings;
mod flows;
mod hops;
mod impact;
mod members;
mod namesakes;
mod neighborhood;
mod network;
mod pack;
mod projects;
mod search;
mod seeds;
mod sources;
mod suggest;

pub use architecture::*;
pub use changed::{ChangeKind, ChangeSummary, ChangedSymbol, UncoveredFile};
pub use entry_points::{EntryPointsReport, EntryPointsRequest};
pub use find::*;
pub use findings::*;
pub use flows::{FlowEnd, TouchedFlow};
pub use hops::{Direction, EdgeEvidence, EdgeResolution, Hop, HopEdge, Lines, Place};
pub use impact::*;
pub use neighborhood::*;
pub use pack::*;
pub use search::*;
pub use seeds::{Extent, ResolvedSeed, Seed};
pub use sources::Snippet;
pub use suggest::*;
