//! Adjacency tables, caps, and the one bounded traversal.

mod budget;
mod caps;
mod check;
mod components;
mod defaults;
mod encoding;
mod pages;
mod reader;
mod rows;
mod score;
#[cfg(test)]
mod sketch;
mod steps;
mod tables;
#[cfg(test)]
mod tests;
mod walk;
mod words;

pub(crate) use budget::Budget;
pub use caps::{Caps, Truncation};
pub(crate) use components::components;
pub(crate) use defaults::*;
#[cfg(any(test, fuzzing))]
pub(crate) use pages::seal;
pub(crate) use reader::Graph;
pub(crate) use rows::*;
pub(crate) use score::*;
#[cfg(test)]
pub(crate) use sketch::sketch;
pub(crate) use steps::*;
pub(crate) use tables::Tables;
pub(crate) use walk::*;
pub use words::*;
