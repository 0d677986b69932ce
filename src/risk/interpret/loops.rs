//! A loop that goes on only after checking each element has checked the collection when it runs out.

use super::Interpreter;
use super::guards::{Shown, learn};
use crate::ir::*;
use crate::risk::code::uncopied;
use crate::risk::domain::*;
use crate::risk::marks::Marks;

impl<'a> Interpreter<'a, '_> {
    /// If the edge from `head` to the current block ends such a loop, sets the state to `state`
    /// with what the loop has shown. Returns whether it did.
    pub(super) fn learn_from_loop(&mut self, head: BlockId, state: &State<'a>) -> bool {
        let Some((collection, fact)) = self.checked_by_loop(head) else { return false };
        let mut shown = Shown::new();
        self.state = state.clone();
        self.clear_value(collection, &[], fact, &mut shown);
        learn(&mut self.state, &shown);
        true
    }

    fn checked_by_loop(&self, head: BlockId) -> Option<(ValueId, Fact)> {
        let Exit::Fork(turn, end) = self.body.blocks[head].exit else { return None };
        let mut fetches = self.body.blocks[turn].values().filter(|_| end == self.block);
        let (element, collection) = fetches.find_map(|at| match self.body.op(at) {
            Op::Unary { operator: Unary::Element, value } => Some((at, value)),
            _ => None,
        })?;
        let edges = self.body.predecessors(head).iter().zip(self.flow.incoming(head));
        let turns = edges.filter(|&(&from, _)| from > head).filter_map(|(_, state)| state.as_ref());
        let mut facts = turns.map(|state| self.fact_in(state, element));
        let first = facts.next()??;
        let marks = facts.try_fold(first.marks, |marks, fact| Some(marks & fact?.marks))?;
        (marks != Marks::NONE && !self.is_looked_into(collection)).then_some((collection, Fact { marks, ..first }))
    }

    /// A loop may give only a map's keys, which say nothing of what is read by key or by a method.
    fn is_looked_into(&self, collection: ValueId) -> bool {
        let collection = uncopied(self.body, collection);
        let keys_only = self.code.rules.loops_over_keys(self.code.program.files[self.function.file].family);
        keys_only
            && self.body.instructions.rows().iter().any(|instruction| match instruction.op {
                Op::ReadField { object, .. } | Op::ReadElement { object, .. } => {
                    uncopied(self.body, object) == collection
                }
                _ => false,
            })
    }
}
