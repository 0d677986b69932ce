//! What the analysis of one function works with, and what it leaves behind.

mod heap;
mod path;
mod persistent;
mod summary;
mod value;

pub(super) use heap::*;
pub(super) use path::*;
pub(super) use summary::*;
pub(super) use value::*;

crate::ir::define_ids! {
    /// An object that one function's analysis knows of.
    NodeId,
    TraceId,
    /// A function, in one context.
    UnitId,
    SummaryId,
}
