//! Adjacency tables, caps, and the one bounded traversal.

mod caps;
mod check;
mod encoding;
mod pages;
mod reader;
mod rows;
#[cfg(test)]
mod sketch;
mod tables;
#[cfg(test)]
mod tests;
mod words;

pub use caps::{Caps, Truncation};
pub(crate) use reader::Graph;
pub(crate) use rows::*;
#[cfg(test)]
pub(crate) use sketch::sketch;
pub(crate) use tables::Tables;
pub use words::*;
