//! The steps of a build in order, the build signature, and the fact cache.
//!
//! `build` decides whether there is work to do, and `steps` does it.

mod base;
mod build;
mod cache;
mod checkout;
mod damage;
mod freshness;
mod inputs;
mod isolation;
mod lower;
mod outline;
pub(crate) mod relations;
mod report;
mod signature;
mod stamps;
mod steps;
mod survey;
pub(crate) mod write;

pub(crate) use base::BaseFindings;
pub use build::BuildOptions;
pub(crate) use build::{Built, Progress};
pub(crate) use checkout::{Checkout, ConfigChoice, check_trust};
pub(crate) use freshness::{Receipt, damaged_private_files, published};
pub(crate) use outline::OutlinedChunk;
pub(crate) use report::list_languages;
pub use report::{BuildReport, FileCounts, Gaps, StatusReport, Timings};
pub(crate) use survey::Survey;
