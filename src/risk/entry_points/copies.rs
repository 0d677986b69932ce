//! Routers that are values: a copy has what was put on its original before, and goes its own way after.

use super::Finder;
use super::graph::{Graph, Made};
use crate::ir::*;
use crate::risk::code::{Operands, Spot, uncopied};

impl Finder<'_> {
    pub(super) fn copies(&self) -> Vec<Made> {
        self.sites.mounts.iter().filter(|site| site.rule.copies).map(|site| Made::At(site.call)).collect()
    }

    /// Whether the function goes on to use the original, other than to copy it again.
    pub(super) fn keeps_original(&self, copy: Spot) -> bool {
        let (body, copies) = (&self.code.program[copy.function], self.copies());
        let original = self.receiver_of(copy).map(|it| uncopied(body, it.value));
        let is_original = |value: ValueId| Some(uncopied(body, value)) == original;
        let is_use = |at: ValueId| {
            let Operands { receiver, arguments } = Operands::of(body, at);
            matches!(body.op(at), Op::Call(_))
                && !copies.contains(&Made::At(copy.with(at)))
                && receiver.into_iter().chain(arguments.iter().map(|it| it.value)).any(is_original)
        };
        let returns =
            |block: &Block| matches!(block.exit, Exit::Return { value: Some(value), .. } if is_original(value));
        body.instructions.ids().filter(|&at| at > copy.value).any(is_use) || body.blocks.rows().iter().any(returns)
    }
}

impl Graph<'_> {
    /// Of the copies on which nothing is put, those that nothing mounts serve no more than their originals do.
    pub(super) fn forget_idle_copies(&mut self, mut unchanged: Vec<Made>) {
        unchanged.retain(|copy| !self.mounts.contains_key(copy));
        for mounts in self.mounts.values_mut() {
            mounts.retain(|it| !(it.rule.copies && unchanged.contains(&Made::At(it.part.call))));
        }
    }
}
