//! Which callees are still entered once the analysis has done much work.
//!
//! In a standard library one call of `toString` or `Read` leads to nearly all the code.

use smallvec::SmallVec;

use super::Interpreter;
use super::invoke::Callee;
use crate::ir::FunctionRef;
use crate::risk::limits::{MAX_NARROW_TARGETS, NEARBY_CALLS};

impl Interpreter<'_, '_> {
    /// Leaves out the callees that are far from both sources and sinks. Returns whether there were any.
    pub(super) fn leave_out_remote(&self, callees: &mut SmallVec<[Callee; 2]>) -> bool {
        let (knowledge, count) = (self.knowledge, callees.len());
        if !knowledge.is_thrifty() {
            return false;
        }
        let is_cheap = |function: FunctionRef| {
            knowledge.units[self.unit].depth < NEARBY_CALLS
                || self.code.links[function].calls.is_empty()
                || !knowledge.units_of(function).is_empty()
        };
        callees.retain(|callee| {
            let function = callee.crossing.callee;
            (count <= MAX_NARROW_TARGETS && is_cheap(function)) || knowledge.is_near_sink(function)
        });
        callees.len() < count
    }
}
